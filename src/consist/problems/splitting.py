"""The mean of a function over boxes, by adaptive bisection wherever its enclosure says that something can hide.

Each piece is measured at a random pair of points, mirrored through its centre, and halving a piece replaces its
measurement by those of its halves. If a box has too many pieces to halve, a random subset stands for them with
Horvitz–Thompson weights. So a spike is found however narrow it is. Corners of boxes have shape (axes, n).
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import off_the_faces, systematic_sample
from consist.formula.enclosures import Enclosure

# These were set by hand, and `make gauntlet` checks them.
_ROUNDS = 200  # Of halving, at most.
_NARROWEST = 2.0**-48  # A side this short, relative to its place, spans only about 16 floating-point numbers.
_RIVALS = 8  # A piece is halved if its error bound is within this factor of the largest.
_FUTILE = 16  # Halving ends once the variance that it cannot remove is so many times that which it can.
_ROUNDING = 1e-15  # The relative error of a running sum.


class Enclosed(Protocol):
    """A function of quantiles that can bound its own values on a box."""

    def eta_at_quantiles(self, v: Array) -> Array:
        """Return its values at the (axes, n) quantiles v."""

    def affine_enclosure(self, low: Array, high: Array) -> Enclosure:
        """Return its range in each box, and a linear approximation whose error is at most the `remainder`.

        The corners `low` and `high` are quantiles, of shape (axes, n).
        """


# From the means so far and their errors, to which boxes need more work.
Pending = Callable[[Array, Array], Array]


class _Pieces(NamedTuple):
    """The n pieces into which some boxes have been cut. Shapes are (n,) unless given."""

    low: Array  # (axes, n)
    high: Array
    box: Array  # the index of the box that it is part of
    weight: Array  # how many pieces it stands for
    share: Array  # of its box
    value: Array  # its measured mean
    bound: Array  # a bound on the error that it puts into its box's mean
    axis: Array  # to halve, or −1 if it cannot be

    def take(self, indices: Array) -> "_Pieces":
        """Return the pieces at these indices."""
        return _Pieces(*(field.take(indices, axis=-1) for field in self))


def axis_to_halve(gain: Array, width: Array) -> Array:
    """Return the axis along which to halve each of n boxes, shape (n,).

    `gain` is the part of a box's error bound that is due to each axis, and `width` its sides, both (axes, n). A jump
    would have its own axis halved for ever, so the gain is weighed by the fourth root of the width.
    """
    return np.asarray((gain * np.sqrt(np.sqrt(width))).argmax(axis=0))


def halves(low: Array, high: Array, axis: Array, middle: Callable[[Array, Array, Array], Array]) -> tuple[Array, Array]:
    """Return the (axes, 2n) corners of the halves of n boxes, each cut on its `axis` at `middle(axis, start, stop)`.

    The results are the lower and the upper corners, and box i becomes the boxes 2i and 2i + 1.
    """
    each = np.arange(len(axis))
    cut = middle(axis, low[axis, each], high[axis, each])
    low, high = np.repeat(low, 2, axis=1), np.repeat(high, 2, axis=1)
    high[axis, 2 * each] = low[axis, 2 * each + 1] = cut
    return low, high


def mirrored_pair(f: Enclosed, low: Array, high: Array, rng: np.random.Generator) -> Array:
    """Return an unbiased estimate of f's mean over each box, shape (n,), from an antithetic pair of random points.

    The corners have shape (axes, n). f lies in [0, 1], and the estimate is exact if f is linear.
    """
    centre, step = (low + high) / 2, (high - low) * (rng.random(low.shape) - 0.5)
    pair = f.eta_at_quantiles(off_the_faces(np.hstack([centre - step, centre + step])))
    return np.asarray(np.clip(pair.reshape(2, -1).mean(axis=0), 0, 1))


def _measured(
    f: Enclosed, low: Array, high: Array, box: Array, weight: Array, share: Array, rng: np.random.Generator
) -> _Pieces:
    """Return the n sub-boxes with these corners, each with f's estimated mean, an error bound and the axis to halve
    next.

    `box` is the index of the box that each is part of, `share` its fraction of that box's volume, and `weight` its
    Horvitz–Thompson weight. All three have shape (n,).
    """
    width, each = high - low, np.arange(len(box))
    remainder = f.affine_enclosure(low, high).remainder
    axis = axis_to_halve(remainder, width)
    axis[width[axis, each] <= _NARROWEST * high[axis, each]] = -1
    value = mirrored_pair(f, low, high, rng)
    return _Pieces(low, high, box, weight, share, value, weight * share * remainder.sum(axis=0), axis)


def split_means(
    f: Enclosed, low: Array, high: Array, pending: Pending, most: int, rng: np.random.Generator, *, pooled: bool = False
) -> tuple[Array, Array]:
    """Return f's mean over each of n boxes and the size of its error, both of shape (n,), by adaptive bisection.

    The corners have shape (axes, n). `pending(means, errors)` returns a mask of the boxes that need more work. A round
    halves at most about `most` pieces of each box, or of all boxes together if `pooled`.
    """
    n = low.shape[1]
    pieces = _measured(f, low, high, np.arange(n), np.ones(n), np.ones(n), rng)
    mean, settled = pieces.value.copy(), np.zeros(n)  # the variance that no further halving can take away
    scale = (high - low).prod(axis=0) if pooled else np.ones(n)
    for _ in range(_ROUNDS):
        unsettled = np.bincount(pieces.box, pieces.bound**2, n)
        wanted = pending(mean, np.sqrt(settled + unsettled)) & (unsettled > settled / _FUTILE)
        done = ~wanted[pieces.box] | (pieces.axis < 0) | (pieces.bound == 0)
        settled += np.bincount(pieces.box, done * pieces.bound**2, n)
        pieces = pieces.take(np.flatnonzero(~done))
        if not len(pieces.box):
            break
        group, bound, largest = pieces.box * (not pooled), pieces.bound * scale[pieces.box], np.zeros(n)
        np.maximum.at(largest, group, bound)
        ripe = bound * _RIVALS >= largest[group]
        parents = _thinned(pieces.take(np.flatnonzero(ripe)), group[ripe], bound[ripe], most, rng)
        waiting = pieces.take(np.flatnonzero(~ripe))
        if not len(parents.box):
            pieces = waiting
            continue
        corners = halves(parents.low, parents.high, parents.axis, lambda axis, start, stop: (start + stop) / 2)
        box, weight, share = (np.repeat(field, 2) for field in (parents.box, parents.weight, parents.share / 2))
        children = _measured(f, *corners, box, weight, share, rng)
        change = parents.weight * parents.share * (children.value.reshape(-1, 2).mean(axis=1) - parents.value)
        mean += np.bincount(parents.box, change, n)
        settled += np.bincount(parents.box, change**2 * (1 - 1 / parents.weight), n)
        pieces = _Pieces(*(np.concatenate(fields, axis=-1) for fields in zip(waiting, children, strict=True)))
    return mean, np.sqrt(settled + np.bincount(pieces.box, pieces.bound**2, n))


def _thinned(pieces: _Pieces, group: Array, bound: Array, most: int, rng: np.random.Generator) -> _Pieces:
    """Return a random subset of the pieces, at most about `most` of each group, with Horvitz–Thompson weights.

    `group` has each piece's group number, and its chance of being kept is proportional to its error `bound`.
    """
    crowded = np.bincount(group)[group] > most
    if not crowded.any():
        return pieces
    chance = np.where(crowded, np.minimum(most * bound / np.bincount(group, bound)[group], 1), 1)
    order = np.argsort(group, kind="stable")
    kept = order[systematic_sample(chance[order], rng)]
    return pieces._replace(weight=pieces.weight / chance).take(kept)


def line_means(
    f: Enclosed, low: Array, high: Array, pending: Pending, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return f's mean over each of n intervals of a line and the size of its error, both of shape (n,).

    The ends `low` and `high` have shape (1, n). The line is cut at all of them, and each stretch between two cuts is
    integrated once, by `split_means`, which explains `pending` and `most`.
    """
    ends, place = np.unique(np.r_[low[0], high[0]], return_inverse=True)
    (first, last), lengths = place.reshape(2, -1), np.diff(ends)

    def covered(chosen: Array) -> Array:
        """Return whether each stretch between consecutive ends lies in one of the intervals that the mask `chosen`
        marks.
        """
        marks = np.bincount(first, chosen, len(ends)) - np.bincount(last, chosen, len(ends))
        return np.asarray(np.cumsum(marks)[:-1] > 0)

    used, width = covered(np.ones(len(first))), (high - low)[0]

    def totals(values: Array) -> tuple[Array, Array]:
        """Return the sum of the stretches' values over each interval, and the rounding error of that sum."""
        spread = np.zeros(len(ends))
        spread[1:][used] = values
        running = np.cumsum(spread)
        return running[last] - running[first], _ROUNDING * np.abs(running[last])

    def whole(mean: Array, error: Array) -> tuple[Array, Array]:
        """Return each interval's mean and error, from those of the stretches."""
        total, rounding = totals((mean - 0.5) * lengths[used])
        variance = np.add(*totals((error * lengths[used]) ** 2))
        return 0.5 + total / width, (np.sqrt(variance) + rounding) / width

    def stretch_pending(mean: Array, error: Array) -> Array:
        """Return whether each stretch lies in an interval that needs more work."""
        return np.asarray(covered(pending(*whole(mean, error)))[used])

    stretches = ends[None, :-1][:, used], ends[None, 1:][:, used]
    return whole(*split_means(f, *stretches, stretch_pending, most, rng, pooled=True))
