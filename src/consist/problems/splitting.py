"""The mean of a function over boxes, by halving wherever its enclosure says that something can hide.

Each piece is measured at a random pair of points, mirrored through its centre, and halving a piece replaces its
measurement by those of its halves. If a box has too many pieces to halve, a random subset stands for them with
exact weights. So a spike is found however narrow it is.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from consist.common.arrays import Array
from consist.formula.enclosures import Enclosure

_ROUNDS = 200
_NARROWEST = 2.0**-48  # of a side, relative to its place
_RIVALS = 8  # a piece is halved if its doubt is within this factor of the largest


class Enclosed(Protocol):
    """A function of quantiles."""

    def eta_at_quantiles(self, v: Array) -> Array: ...

    def affine_enclosure(self, low: Array, high: Array) -> Enclosure:
        """With a rest that bounds its distance from a plane in the quantiles."""


# From the means so far and their errors, to which boxes need more work.
Pending = Callable[[Array, Array], Array]


class _Pieces(NamedTuple):
    low: Array
    high: Array
    box: Array
    weight: Array
    share: Array  # of its box
    value: Array  # its measured mean
    doubt: Array  # a bound on the error that it puts into its box's mean
    axis: Array  # to halve, or −1 if it cannot be

    def take(self, indices: Array) -> "_Pieces":
        return _Pieces(*(field.take(indices, axis=-1) for field in self))


def mirrored_pair(f: Enclosed, low: Array, high: Array, rng: np.random.Generator) -> Array:
    """An unbiased mean of each box, which is exact for a plane."""
    centre, step = (low + high) / 2, (high - low) * (rng.random(low.shape) - 0.5)
    pair = f.eta_at_quantiles(np.clip(np.hstack([centre - step, centre + step]), 1e-300, 1 - 1e-16))
    return np.asarray(np.clip(pair.reshape(2, -1).mean(axis=0), 0, 1))


def _measured(
    f: Enclosed, low: Array, high: Array, box: Array, weight: Array, share: Array, rng: np.random.Generator
) -> _Pieces:
    width, each = high - low, np.arange(len(box))
    rest = f.affine_enclosure(low, high).remainder
    axis = (rest * np.sqrt(np.sqrt(width))).argmax(axis=0)
    axis[width[axis, each] <= _NARROWEST * high[axis, each]] = -1
    value = mirrored_pair(f, low, high, rng)
    return _Pieces(low, high, box, weight, share, value, weight * share * rest.sum(axis=0), axis)


def split_means(
    f: Enclosed, low: Array, high: Array, pending: Pending, most: int, rng: np.random.Generator, *, pooled: bool = False
) -> tuple[Array, Array]:
    """Means and their errors. A round halves at most about `most` pieces of each box, or of all if `pooled`."""
    n = low.shape[1]
    pieces = _measured(f, low, high, np.arange(n), np.ones(n), np.ones(n), rng)
    mean, settled = pieces.value.copy(), np.zeros(n)  # the variance that no further halving can take away
    scale = (high - low).prod(axis=0) if pooled else np.ones(n)
    for _ in range(_ROUNDS):
        unsettled = np.bincount(pieces.box, pieces.doubt**2, n)
        wanted = pending(mean, np.sqrt(settled + unsettled)) & (unsettled > settled / 16)
        done = ~wanted[pieces.box] | (pieces.axis < 0) | (pieces.doubt == 0)
        settled += np.bincount(pieces.box, done * pieces.doubt**2, n)
        pieces = pieces.take(np.flatnonzero(~done))
        if not len(pieces.box):
            break
        group, doubt, largest = pieces.box * (not pooled), pieces.doubt * scale[pieces.box], np.zeros(n)
        np.maximum.at(largest, group, doubt)
        ripe = doubt * _RIVALS >= largest[group]
        parents = _thinned(pieces.take(np.flatnonzero(ripe)), group[ripe], doubt[ripe], most, rng)
        waiting = pieces.take(np.flatnonzero(~ripe))
        if not len(parents.box):
            pieces = waiting
            continue
        halves = _halves(f, parents, rng)
        change = parents.weight * parents.share * (halves.value.reshape(-1, 2).mean(axis=1) - parents.value)
        mean += np.bincount(parents.box, change, n)
        settled += np.bincount(parents.box, change**2 * (1 - 1 / parents.weight), n)
        pieces = _Pieces(*(np.concatenate(fields, axis=-1) for fields in zip(waiting, halves, strict=True)))
    return mean, np.sqrt(settled + np.bincount(pieces.box, pieces.doubt**2, n))


def _thinned(pieces: _Pieces, group: Array, doubt: Array, most: int, rng: np.random.Generator) -> _Pieces:
    crowded = np.bincount(group)[group] > most
    if not crowded.any():
        return pieces
    chance = np.where(crowded, np.minimum(most * doubt / np.bincount(group, doubt)[group], 1), 1)
    order = np.argsort(group, kind="stable")
    kept = order[np.diff(np.floor(np.cumsum(np.r_[rng.random(), chance[order]]))) > 0]
    return pieces._replace(weight=pieces.weight / chance).take(kept)


def _halves(f: Enclosed, parents: _Pieces, rng: np.random.Generator) -> _Pieces:
    axis, each = parents.axis, np.arange(len(parents.box))
    twice = parents.take(np.repeat(each, 2))
    middle = (parents.low[axis, each] + parents.high[axis, each]) / 2
    twice.high[axis, 2 * each] = twice.low[axis, 2 * each + 1] = middle
    return _measured(f, twice.low, twice.high, twice.box, twice.weight, twice.share / 2, rng)


def line_means(
    f: Enclosed, low: Array, high: Array, pending: Pending, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The same in one dimension, where boxes that overlap can share the stretches between all their ends."""
    ends, place = np.unique(np.r_[low[0], high[0]], return_inverse=True)
    (first, last), lengths = place.reshape(2, -1), np.diff(ends)

    def covered(chosen: Array) -> Array:
        marks = np.bincount(first, chosen, len(ends)) - np.bincount(last, chosen, len(ends))
        return np.asarray(np.cumsum(marks)[:-1] > 0)

    used, width = covered(np.ones(len(first))), (high - low)[0]

    def totals(values: Array) -> tuple[Array, Array]:
        """Over each box, and the rounding error of that."""
        spread = np.zeros(len(ends))
        spread[1:][used] = values
        running = np.cumsum(spread)
        return running[last] - running[first], 1e-15 * np.abs(running[last])

    def whole(mean: Array, error: Array) -> tuple[Array, Array]:
        total, rounding = totals((mean - 0.5) * lengths[used])
        variance = np.add(*totals((error * lengths[used]) ** 2))
        return 0.5 + total / width, (np.sqrt(variance) + rounding) / width

    def stretch_pending(mean: Array, error: Array) -> Array:
        return np.asarray(covered(pending(*whole(mean, error)))[used])

    stretches = ends[None, :-1][:, used], ends[None, 1:][:, used]
    return whole(*split_means(f, *stretches, stretch_pending, most, rng, pooled=True))
