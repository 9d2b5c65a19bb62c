"""Enclosures of η on boxes of quantiles: guaranteed for a formula, and guessed from probes for a function."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.streams import stream
from consist.formula import Tree
from consist.formula.enclosures import Enclosure, enclose

_ALL_CORNERS = 5  # axes, up to which every corner is probed, so that no plane can cut a box unseen
_INNER_PROBES = 8
_EDGE = 1e-13  # a function need not be defined on the faces of the cube


def _in_parts(work: Callable[[slice], Enclosure], n: int, size: int) -> Enclosure:
    """Parts that fit the processor's cache."""
    found = [work(part) for part in slices(n, size)]
    low, high, slope, rest = (np.concatenate(field, axis=-1) for field in zip(*found, strict=True))
    return Enclosure(np.clip(low, 0, 1), np.clip(high, 0, 1), slope, rest)


def from_tree(tree: Tree, axes: Sequence[int], low: Array, high: Array) -> Enclosure:
    """`low` and `high` are values of x."""
    found = _in_parts(lambda part: enclose(tree, axes, low[:, part], high[:, part]), low.shape[1], 2**13)
    # η is a probability wherever it is used, whatever its parts might do.
    radius, rest = (found.high - found.low) / 2, found.remainder.sum(axis=0)
    if (loose := rest > radius).any():
        sizes = np.abs(found.slope[:, loose]) + found.remainder[:, loose]
        found.slope[:, loose], found.remainder[:, loose] = 0, sizes * (radius[loose] / sizes.sum(axis=0))
    return found


@cache
def _corners(axes: int) -> Array:
    if axes <= _ALL_CORNERS:
        return np.array(list(product((-1.0, 1.0), repeat=axes))).T
    half = stream("corners").choice((-1.0, 1.0), (axes, 2 ** (_ALL_CORNERS - 1)))
    return np.hstack([half, -half])


def from_probes(eta: Callable[[Array], Array], low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
    """What corners and a few random points show. `eta` takes quantiles."""
    corners = _corners(len(low))
    t = np.hstack([corners, rng.uniform(-1, 1, (len(low), _INNER_PROBES))])
    fit = np.linalg.pinv(corners)

    def probed(part: slice) -> Enclosure:
        centre, radius = (low[:, part] + high[:, part]) / 2, (high[:, part] - low[:, part]) / 2
        v = np.clip(centre[..., None] + radius[..., None] * t[:, None], _EDGE, 1 - _EDGE)
        values = eta(v.reshape(len(v), -1)).reshape(v.shape[1:])
        slope = values[:, : corners.shape[1]] @ fit
        rest = np.ptp(values - slope @ t, axis=1) / 2
        blame = np.abs(slope.T) + (rest + 1e-300) * radius / radius.sum(axis=0)
        return Enclosure(values.min(axis=1), values.max(axis=1), slope.T, blame / blame.sum(axis=0) * rest)

    return _in_parts(probed, low.shape[1], 2**18 // t.size)
