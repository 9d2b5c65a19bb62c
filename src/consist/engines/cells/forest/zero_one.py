"""The chance that a tree or a forest, given its cells at x, differs from the Bayes rule there.

One tree has a formula. A forest is simulated, but only where that is worth it: its pivotal tree, the one that
completes a majority, says which verdict is likely and bounds the chance of the other. Points are visited in
proportion to that bound, and the labels are pushed towards the unlikely verdict. All weights are exact.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.samples import chernoff_rate
from consist.engines.cells.forest.tallies import AFFORDABLE, Aim, Tallies, tally
from consist.engines.cells.forest.trees import Sites, Trees
from consist.engines.cells.tilts import Tilt
from consist.problems.product import ProductProblem

_TILTED_TREES = 16  # a larger forest errs near the boundary, and gains too little from rare cells
_VISITS = 1 / 3, 1  # for each point: more when the doubt is spread over all of them
DRAWS = 8
_SETTLED = 5.0  # standard deviations beyond the pivotal tree
_STRAINED = 0.1  # beyond this strain on a Gaussian step, more training points are drawn
_AFFORDABLE_IF_STRAINED = 8 * AFFORDABLE
# About the step's relative error for each unit of strain. `make calibrate-forests` checks the warning that follows.
_ERROR_IN_SIGNS, _ERROR_IN_SHARES = 0.06, 0.5


class Wrong(NamedTuple):
    """Unbiased estimates at each point."""

    chance: Array
    gaussian: Array  # the part that rests on a Gaussian step
    doubt: Array  # a rough size of that step's error


def tilts(trees: Trees, one_sided: bool) -> tuple[list[Tilt], int]:
    """The tilts, and how many cells share one."""
    small = trees.law.theta_for(1 / trees.sample.worth)
    if trees.n <= 2:  # one rare cell can mislead one or two trees
        return [Tilt(1), Tilt(2), Tilt(small)], 1
    # More trees err only together, so they share a milder tilt.
    if one_sided:  # only noise can mislead, and a majority of small cells is enough
        return [Tilt(small * min(size / trees.n**0.5, 1), share=0.6) for size in (0.6, 1.5, 3)], int(trees.n)
    strength = 1.75 / trees.n if trees.n <= _TILTED_TREES else 0.0
    return [Tilt(strength), Tilt(2 * strength), Tilt(small * strength)], int(trees.n)


def wrong(
    trees: Trees, problem: ProductProblem, sites: Sites, mean: Array, g: Array, stake: Array, rng: np.random.Generator
) -> Wrong:
    """`mean` is η̄ in each cell, g is 2η(x) − 1, and `stake` is what an error at x would add to the excess."""
    none = np.zeros(len(g))
    if trees.n == 1:
        minority = trees.sample.minority(sites.p[:, 0], mean[:, 0], rng)
        return Wrong(np.where((mean[:, 0] >= 0.5) == (g >= 0), minority, 1 - minority), none, none)

    z, pivot = _scores(trees, sites, mean)
    likely_plus = pivot >= 0
    points, weight = _visits(stake * np.exp(-(pivot**2) / 2), rng)
    side = np.where(likely_plus, 1.0, -1.0)[points, None]
    visited, lean, z, pivot = sites.take(points), 2 * mean[points] - 1, side * z[points], np.abs(pivot[points])
    strain = _strain(trees, visited, lean, z, pivot)
    aim = _aim(trees, visited, z, pivot, side, strain.sum(axis=1) > _STRAINED)
    found = tally(trees, problem, visited, lean, aim, DRAWS // 2 if trees.resampled else DRAWS, rng)
    upset = weight * np.mean(found.weight * (_says_plus(trees, found) != (side > 0)), axis=1)

    error = _ERROR_IN_SHARES if trees.average or trees.resampled else _ERROR_IN_SIGNS
    shares = 1, found.gaussian.any(axis=1), np.minimum(error * np.sum(strain * found.gaussian, axis=1), 1)
    upsets, gaussian, doubt = (np.bincount(points, upset * share, len(g)) for share in shares)
    return Wrong(np.where(likely_plus == (g >= 0), upsets, 1 - upsets), gaussian, doubt)


def roughly_wrong(trees: Trees, sites: Sites, mean: Array, g: Array) -> Array:
    """A normal law for the pivotal tree. It draws nothing, so it shows what a change in the means does."""
    from scipy.special import ndtr

    return np.asarray(ndtr(np.where(g >= 0, -1, 1) * _scores(trees, sites, mean)[1]))


def _scores(trees: Trees, sites: Sites, mean: Array) -> tuple[Array, Array]:
    """Each tree's z and the forest's, signed as the likely vote. The other has a chance of about e^(−z²/2) or less."""
    expected = trees.sample.worth * sites.p
    z = np.copysign(np.sqrt(-2 * trees.sample.worth * np.log1p(-chernoff_rate(sites.p, mean))), mean - 0.5)
    if trees.average:
        return z, np.sum((2 * mean - 1) * -np.expm1(-expected), axis=1) / np.sum((1 + expected) ** -0.5, axis=1)
    rank = int(trees.n) // 2
    return z, np.partition(z, rank, axis=1)[:, rank]


def _visits(score: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Points chosen in proportion to their scores, some more than once, and the weight of each visit."""
    relative = score / max(score.mean(), 1e-300)
    expected = relative * np.clip(2 / max(np.mean(relative**2), 1), *_VISITS)
    ends = np.floor(np.cumsum(np.r_[0, np.where(expected < 1, expected, 0)]) + rng.random())
    times = np.where(expected < 1, np.diff(ends), np.rint(expected)).astype(np.int64)
    points = np.repeat(np.arange(len(score)), times)
    return points, 1 / np.where(expected < 1, expected, times)[points]


def _strain(trees: Trees, sites: Sites, lean: Array, z: Array, pivot: Array) -> Array:
    """Each tree's part in z²g², with which a normal law's error in a tail grows, among the trees that decide."""
    deciding = (1 + trees.sample.m * sites.p) ** -0.5 if trees.average else np.abs(z - pivot[:, None]) < 1.5
    return np.asarray((pivot[:, None] * lean) ** 2 * deciding / deciding.sum(axis=1, keepdims=True))


def _aim(trees: Trees, sites: Sites, z: Array, pivot: Array, side: Array, strained: Array) -> Aim:
    """At the unlikely verdict. Here z is positive for the trees that favour the likely one, `side`."""
    # Independent resamples add noise that a large forest averages away, which leaves more to the shared labels.
    noisier = trees.sample.m / trees.sample.worth
    needed = np.where(pivot > 1, pivot, 0) * noisier**0.5 / (1 + 1.5 * (noisier - 1) / trees.n)
    if trees.average:
        direction, settled = (1 + trees.sample.m * sites.p) ** -0.5, np.zeros(z.shape, bool)
    else:
        relative = np.maximum(z, 0) / np.maximum(pivot, 1e-9)[:, None]
        direction = np.where(relative <= 1.2, relative, 0)
        settled = (z > pivot[:, None] + _SETTLED) | (z < -_SETTLED)
    affordable = np.where(strained, _AFFORDABLE_IF_STRAINED, AFFORDABLE)
    return Aim(-side * direction, needed * direction.sum(axis=1), settled, affordable)


def _says_plus(trees: Trees, found: Tallies) -> Array:
    if trees.average:  # the margin lets a tie be +1 in spite of rounding
        return np.asarray(np.sum(found.sums / np.maximum(found.count, 1), axis=1) >= -1e-13)
    return np.asarray(2 * np.count_nonzero(found.votes(), axis=1) >= trees.n)
