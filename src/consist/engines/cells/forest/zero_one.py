"""The chance that a tree or a forest, given its cells at x, votes against the Bayes rule there.

One tree has a formula. A forest is simulated by importance sampling. Its pivotal tree, the one that completes a
majority, says which verdict is likely and roughly bounds the chance of the other. Points are simulated in proportion
to that bound, and the labels are tilted towards the unlikely verdict. All weights are exact, so the constants here
affect only the variance and the warning. They were set by hand, and `make calibrate-forests` checks them.

A tree's score z is signed as its likely vote, and the other vote has a chance of about e^(−z²/2) or less.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY, systematic_sample
from consist.engines.cells.forest.resampling import chernoff_rate
from consist.engines.cells.forest.tallies import AFFORDABLE, LabelTilt, Tallies, tally
from consist.engines.cells.forest.trees import CellsAround, Trees
from consist.engines.cells.tilts import Tilt
from consist.problems.product import ProductProblem

_TILTED_TREES = 16  # A larger forest errs near the boundary, and gains too little from rare cells.
_TOTAL_TILT = 1.75  # A smaller one shares this θ among its trees.
_SMALL_CELL_TILTS = 0.6, 1.5, 3  # With no boundary, each of n trees gets these shares of one tree's θ, over √n,
_MAJORITY = 0.6  # with this chance, so that a little over half of the cells are small.
_VISITS = 1 / 3, 1  # The least and the most simulations for each point, on average.
_DRAWS = 8  # Of the labels, in each simulation. Resampled trees take half as many.
_SETTLED = 5.0  # A tree's vote needs no draw if its score is so far beyond the pivotal tree's, or below 0.
_DECIDING = 1.5  # A tree helps to decide the majority if its score is this near the pivotal tree's.
_TURNED = 1.2  # The tilt works on trees whose score is up to so many times the pivotal tree's.
_RESAMPLE_RELIEF = 1.5  # So many of the n trees are taken to turn by the luck of their own resample.
_STRAINED = 0.1  # Beyond this strain on the normal law, more training points are drawn.
_AFFORDABLE_IF_STRAINED = 8 * AFFORDABLE
_ERROR_IN_SIGNS, _ERROR_IN_SHARES = 0.06, 0.5  # About the normal law's relative error, for each unit of strain.
_LEAST_SCORE = 1e-9  # It keeps a ratio of scores finite.
_TIE = 1e-13  # An average within this of the threshold is a tie, which votes +1.


class ErrorChance(NamedTuple):
    """The estimated chance of a wrong vote at each point, and how much of it is approximate. Shapes are (points,)."""

    chance: Array  # of a wrong vote
    gaussian: Array  # the part of it that was computed with a normal approximation to some label sums
    gaussian_error: Array  # a rough size of that law's error


def tilts(trees: Trees, one_sided: bool) -> tuple[list[Tilt], int]:
    """Return the exponential tilts of the cells' law that make a wrong vote common, and how many cells share a tilt.

    They favour very long or very small cells, for importance sampling. `one_sided` says that η was seen on only one
    side of the threshold.
    """
    small = trees.law.theta_for(1 / trees.sample.effective_size)
    if trees.n <= 2:  # one rare cell can mislead one or two trees
        return [Tilt(1), Tilt(2), Tilt(small)], 1
    # More trees err only together, so they share a milder tilt.
    if one_sided:  # only noise can mislead, and a majority of small cells is enough
        return [Tilt(small * min(size / trees.n**0.5, 1), _MAJORITY) for size in _SMALL_CELL_TILTS], int(trees.n)
    strength = _TOTAL_TILT / trees.n if trees.n <= _TILTED_TREES else 0.0
    return [Tilt(strength), Tilt(2 * strength), Tilt(small * strength)], int(trees.n)


def error_chance(
    trees: Trees, problem: ProductProblem, cells: CellsAround, mean: Array, g: Array, cost: Array,
    rng: np.random.Generator,
) -> ErrorChance:  # fmt: skip
    """Return an unbiased estimate of the chance of a wrong vote at each point, given its cells.

    `mean` is η̄ in the cells, (points, trees). At each point, g has the sign of the Bayes rule, and `cost` is what an
    error would add to the excess, which only directs the effort.
    """
    threshold = trees.threshold
    if trees.n == 1:
        upset, none = trees.sample.upset_chance(cells.p[:, 0], mean[:, 0], threshold, rng), np.zeros(len(g))
        return ErrorChance(np.where((mean[:, 0] >= threshold.tau) == (g >= 0), upset, 1 - upset), none, none)

    z, pivot = _scores(trees, cells, mean)
    likely_plus = pivot >= 0
    points, weight = _visits(cost * np.exp(-(pivot**2) / 2), rng)
    side = np.where(likely_plus, 1.0, -1.0)[points, None]
    visited, lean, z, pivot = cells.take(points), threshold.margin(mean[points]), side * z[points], abs(pivot[points])
    strain = _strain(trees, visited, lean, z, pivot)
    tilt = _label_tilt(trees, visited, z, pivot, side, strain.sum(axis=1) > _STRAINED)
    found = tally(trees, problem, visited, lean, tilt, _DRAWS // 2 if trees.resampled else _DRAWS, rng)
    upset = weight * np.mean(found.weight * (_says_plus(trees, found) != (side > 0)), axis=1)

    error = _ERROR_IN_SHARES if trees.average or trees.resampled else _ERROR_IN_SIGNS
    shares = 1, found.gaussian.any(axis=1), np.minimum(error * np.sum(strain * found.gaussian, axis=1), 1)
    upsets, gaussian, gaussian_error = (np.bincount(points, upset * share, len(g)) for share in shares)
    return ErrorChance(np.where(likely_plus == (g >= 0), upsets, 1 - upsets), gaussian, gaussian_error)


def rough_error_chance(trees: Trees, cells: CellsAround, mean: Array, g: Array) -> Array:
    """Return a rough chance of a vote against the Bayes rule at each point, (points,), from a normal approximation.

    `mean` is η̄ in the cells, (points, trees), and g has the sign of the Bayes rule. It draws nothing, so it shows what
    a change in the means does.
    """
    from scipy.special import ndtr

    return np.asarray(ndtr(np.where(g >= 0, -1, 1) * _scores(trees, cells, mean)[1]))


def _scores(trees: Trees, cells: CellsAround, mean: Array) -> tuple[Array, Array]:
    """Return a z score for each tree's vote, (points, trees), and one for the forest's vote, (points,).

    A score is positive if +1 is the likely vote, and the other vote has a chance of about e^(−z²/2) or less, by
    Chernoff's bound. `mean` is η̄ in the cells. Under a majority vote the forest's score is its median tree's.
    """
    size, threshold = trees.sample.effective_size, trees.threshold
    z = np.copysign(np.sqrt(-2 * size * np.log1p(-chernoff_rate(cells.p, mean, threshold))), mean - threshold.tau)
    if trees.average:
        expected, overall = size * cells.p, mean.mean(axis=1)
        score = np.sum(threshold.margin(mean) * -np.expm1(-expected), axis=1) / np.sum((1 + expected) ** -0.5, axis=1)
        # Under unequal costs, labels can be noisier than at the threshold.
        surety = (np.abs(threshold.even_margin(overall)) + TINY) / (np.abs(threshold.margin(overall)) + TINY)
        return z, score * np.minimum(surety, 1)
    rank = int(trees.n) // 2
    return z, np.partition(z, rank, axis=1)[:, rank]


def _visits(score: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the indices of points sampled in proportion to `score`, some repeatedly, and a weight for each index.

    A point's weights sum to 1 in expectation. There are more indices if the scores are even.
    """
    relative = score / max(score.mean(), TINY)
    expected = relative * np.clip(2 / max(np.mean(relative**2), 1), *_VISITS)
    rare = expected < 1
    times = np.where(rare, systematic_sample(rare * expected, rng), np.rint(expected)).astype(np.int64)
    points = np.repeat(np.arange(len(score)), times)
    return points, 1 / np.where(rare, expected, times)[points]


def _strain(trees: Trees, cells: CellsAround, lean: Array, z: Array, pivot: Array) -> Array:
    """Return each tree's part of z²·g², to which a normal tail's relative error is proportional: (points, trees).

    `lean` is g, each cell's mean standardised label. z holds the trees' z scores, and `pivot` the forest's, (points,),
    which is the one that is squared. Only the trees that decide the forest's vote have a part.
    """
    deciding = (1 + trees.sample.m * cells.p) ** -0.5 if trees.average else np.abs(z - pivot[:, None]) < _DECIDING
    return np.asarray((pivot[:, None] * lean) ** 2 * deciding / deciding.sum(axis=1, keepdims=True))


def _label_tilt(trees: Trees, cells: CellsAround, z: Array, pivot: Array, side: Array, strained: Array) -> LabelTilt:
    """Return the exponential tilt of the labels that makes the forest's less likely vote common.

    `side` is the likely vote, ±1, (points, 1). z holds the trees' z scores, (points, trees), positive for those that
    favour it, and `pivot` the size of the forest's score, (points,). `strained` marks the points at which a normal
    approximation is poor, so that more training points may be drawn.
    """
    # Independent resamples add noise that a large forest averages away, which leaves more to the shared labels.
    noisier = trees.sample.m / trees.sample.effective_size
    needed = np.where(pivot > 1, pivot, 0) * noisier**0.5 / (1 + _RESAMPLE_RELIEF * (noisier - 1) / trees.n)
    if trees.average:
        direction, settled = (1 + trees.sample.m * cells.p) ** -0.5, np.zeros(z.shape, bool)
    else:
        relative = np.maximum(z, 0) / np.maximum(pivot, _LEAST_SCORE)[:, None]
        direction = np.where(relative <= _TURNED, relative, 0)
        settled = (z > pivot[:, None] + _SETTLED) | (z < -_SETTLED)
    affordable = np.where(strained, _AFFORDABLE_IF_STRAINED, AFFORDABLE)
    return LabelTilt(-side * direction, needed * direction.sum(axis=1), settled, affordable)


def _says_plus(trees: Trees, found: Tallies) -> Array:
    """Return whether the forest's verdict is +1 in each draw, with shape (points, draws)."""
    if trees.average:
        return np.asarray(np.sum(found.sums / np.maximum(found.count, 1), axis=1) >= -_TIE)
    return np.asarray(2 * np.count_nonzero(found.votes(trees.threshold), axis=1) >= trees.n)
