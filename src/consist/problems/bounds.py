"""Enclosures of η on boxes: the range of its values, and a linear function that it stays close to.

The `cells` engine uses them to find where η may hide a jump or a spike. For a formula they are guaranteed, by affine
arithmetic (see `formula.enclosures`). For a Python function they are only estimated, from its values at a few points.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.streams import stream
from consist.formula import Tree
from consist.formula.enclosures import Enclosure, enclose

Span = tuple[float, float]  # in which the values are known to lie, as those of a probability lie in [0, 1]

_ALL_CORNERS = 5  # axes, up to which every corner is probed, so that no plane can cut a box unseen
_INNER_PROBES = 8  # random points in each box, besides its corners; set by hand
_EDGE = 1e-13  # probes keep this far from the faces of the cube, where a function need not be defined
_BOXES, _VALUES = 2**13, 2**18  # enclosed or probed at a time, so that the arrays stay in the processor's cache


def _in_parts(work: Callable[[slice], Enclosure], n: int, size: int, span: Span) -> Enclosure:
    """Return bounds on η in each of n boxes, by calling `work` on slices of `size` boxes and joining the results.

    The lower and upper bounds are clipped to the interval `span`.
    """
    found = [work(part) for part in slices(n, size)]
    low, high, slope, remainder = (np.concatenate(field, axis=-1) for field in zip(*found, strict=True))
    return Enclosure(np.clip(low, *span), np.clip(high, *span), slope, remainder)


def from_tree(tree: Tree, axes: Sequence[int], low: Array, high: Array, span: Span) -> Enclosure:
    """Return guaranteed bounds on the formula `tree` in n boxes: its range, and a linear approximation with its error.

    The corners `low` and `high` have shape (len(axes), n), and row i is the coordinate axes[i]. The range is clipped to
    the interval `span`.
    """
    found = _in_parts(lambda part: enclose(tree, axes, low[:, part], high[:, part]), low.shape[1], _BOXES, span)
    # Cutting the range can leave it narrower than the remainder. A constant is then the tighter one.
    radius = (found.high - found.low) / 2
    if (loose := found.remainder.sum(axis=0) > radius).any():
        sizes = np.abs(found.slope[:, loose]) + found.remainder[:, loose]
        found.slope[:, loose], found.remainder[:, loose] = 0, sizes * (radius[loose] / sizes.sum(axis=0))
    return found


@cache
def _corners(axes: int) -> Array:
    """Return corners of [−1, 1]^axes, shape (axes, corners): all of them if they are few, or else random opposite
    pairs.
    """
    if axes <= _ALL_CORNERS:
        return np.array(list(product((-1.0, 1.0), repeat=axes))).T
    half = stream("corners").choice((-1.0, 1.0), (axes, 2 ** (_ALL_CORNERS - 1)))
    return np.hstack([half, -half])


def from_probes(
    eta: Callable[[Array], Array], low: Array, high: Array, span: Span, rng: np.random.Generator
) -> Enclosure:
    """Return estimated bounds on `eta` in n boxes: its range, and a linear approximation with its error.

    `eta` takes the coordinates' quantiles, in which the corners `low` and `high`, of shape (axes, n), are given. The
    linear part is the least-squares fit at the corners. The range, clipped to `span`, and the error are those seen at
    the corners and at a few random points, so a narrow feature can be missed.
    """
    corners = _corners(len(low))
    t = np.hstack([corners, rng.uniform(-1, 1, (len(low), _INNER_PROBES))])
    fit = np.linalg.pinv(corners)

    def probed(part: slice) -> Enclosure:
        """Return the estimated range and linear approximation of `eta` in the boxes that the slice `part` selects."""
        centre, radius = (low[:, part] + high[:, part]) / 2, (high[:, part] - low[:, part]) / 2
        v = np.clip(centre[..., None] + radius[..., None] * t[:, None], _EDGE, 1 - _EDGE)
        values = eta(v.reshape(len(v), -1)).reshape(v.shape[1:])
        slope = values[:, : corners.shape[1]] @ fit
        remainder = np.ptp(values - slope @ t, axis=1) / 2
        # Steep axes and long sides are the likeliest causes of the remainder.
        share = np.abs(slope.T) + (remainder + 1e-300) * radius / radius.sum(axis=0)
        return Enclosure(values.min(axis=1), values.max(axis=1), slope.T, share / share.sum(axis=0) * remainder)

    return _in_parts(probed, low.shape[1], _VALUES // t.size, span)
