"""Squared loss E(η̂(x) − η(x))² of averaged trees, as a squared bias and a variance, with no approximation.

Given its cell A, a tree's error has mean b(A) = P(empty)·(e − η(x)) + P(not empty)·(η̄ − η(x)), where e is what an
empty cell predicts. For n trees,

    squared bias = (E b)²,    variance = (one tree's variance)/n + (1 − 1/n)·E cov(A, B),

where cov is that of two trees with independent cells A and B, on one training set. Every term is a product of
means over cells, so a product of independent random nodes estimates it without bias, and no integral needs to
be accurate. (E b)² comes from all pairs of distinct cells at the point.

The response enters only through e and the variance of Y in a cell. All else is a difference from η(x), which keeps its
digits however large η is.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.cells.forest.counts import NEGLIGIBLE, multinomial, none_of
from consist.engines.cells.forest.resampling import WholeSample
from consist.engines.cells.forest.trees import CellsAround, Trees, WeightedCells, eta_at
from consist.engines.cells.tilts import Tilt
from consist.problems.product import ProductProblem

# These affect only the variance. They were set by hand, and `make gauntlet` checks them.
_GRID_CELLS, _TREE_CELLS, _FOREST_CELLS = 2, 4, 32  # So many cells are drawn at each point.
_PAIRS = 4  # The covariance is worked out for so many pairs of them.
_EMPTIED = 0.1  # This share of those pairs has its counts tilted towards 0.
_SHORTEST_STEP = 1e-7  # A shorter finite difference of η has too few digits.
_NARROWER = 64  # A slope is checked over a step so many times shorter.
_TO_FACE = 0.9  # A step goes at most this share of the way to the cube's face.
_DISAGREE = 0.9  # The slopes to the left and right must differ by no more than this share of their sum.


class BiasVariance(NamedTuple):
    """Unbiased estimates of the bias, its square, one tree's variance and two trees' covariance, each (points,)."""

    bias: Array
    squared_bias: Array
    tree_variance: Array
    covariance: Array  # of two trees

    def variance(self, n_trees: float) -> Array:
        """Return the variance of the mean of so many trees, at each point."""
        return self.tree_variance / n_trees + (1 - 1 / n_trees) * self.covariance


def cells_per_point(trees: Trees) -> int:
    """Return how many cells `bias_variance` draws at each point."""
    return _GRID_CELLS if trees.law.fixed else _TREE_CELLS if trees.n == 1 else _FOREST_CELLS


def mean_over_pairs(first: Array, second: Array) -> Array:
    """Return the mean of first[i]·second[j] over i ≠ j on the last axis: a U-statistic for the product of two means."""
    n = first.shape[-1]
    before = np.cumsum(first, axis=-1)[..., :-1] * second[..., 1:]
    after = np.cumsum(second, axis=-1)[..., :-1] * first[..., 1:]
    return np.asarray(np.sum(before + after, axis=-1) / (n * (n - 1)))


def tilts(trees: Trees) -> list[Tilt]:
    """Return the exponential tilts of the cells' law under which cells with a large squared error are common.

    They serve for importance sampling. Long cells (θ > 0) carry the bias, cells weighed by 1/volume (θ = −1) the
    variance, and the smallest are empty. Two trees share each of these, so a forest gets half of each θ too.
    """
    empty = trees.law.theta_for(1 / trees.sample.effective_size)
    tree = [Tilt(2), Tilt(max(empty, -1)), Tilt(empty if empty < -1 else 0)]
    return tree if trees.n == 1 else [*tree, Tilt(1), Tilt(max(empty, -0.5))]


def bias_variance(
    trees: Trees, problem: ProductProblem, drawn: WeightedCells, eta: Array, pointwise: bool, rng: np.random.Generator
) -> BiasVariance:
    """Return estimates of the bias, its square, a tree's variance and two trees' covariance, where η is `eta`.

    If `pointwise`, they are unbiased at each point. Otherwise only their integrals over X need be.
    """
    cells, weight, eta = drawn.cells, drawn.weight, eta[:, None]
    # Two independent estimates of each cell's η̄ and of its chance to be empty.
    mean, other = _cell_mean(problem, cells, rng), _cell_mean(problem, cells, rng)
    empty, other_empty = trees.sample.empty_chance(cells.p, rng), trees.sample.empty_chance(cells.p, rng)
    gap, other_gap = trees.empty - mean, trees.empty - other
    error, other_error = mean - eta + empty * gap, other - eta + other_empty * other_gap

    errors = weight * (error + other_error) / 2 - _control_variate(trees, problem, drawn, eta[:, 0])
    squared_bias = mean_over_pairs(errors, errors)
    if pointwise:
        node = rng.random(cells.below.shape) * (cells.below + cells.above) - cells.below
    spread = _variance_of_y(problem, cells.v, mean, other, node if pointwise else None)
    within = empty * (1 - other_empty) * gap * other_gap + spread * trees.sample.variance_factor(cells.p, rng)
    between = 0 if trees.law.fixed else np.mean(weight * error * other_error, axis=1) - squared_bias
    tree_variance = np.mean(weight * within, axis=1) + between
    shared = covariance(trees, problem, cells, weight, pointwise, rng) if trees.n > 1 else tree_variance
    return BiasVariance(errors.mean(axis=1), squared_bias, tree_variance, shared)


def _variance_of_y(problem: ProductProblem, v: Array, mean: Array, other: Array, node: Array | None) -> Array:
    """Return an estimate of the variance of Y in (points, n) boxes around test points.

    `mean` and `other` are independent estimates of each box's mean η̄. The quantiles v are each coordinate's
    distribution function at the points. For a label the variance is η̄(1 − η̄). For a real response it is the mean of
    σ² + (f − η̄)² over the box, which is taken at one point.

    If `node` is None, that is the test point. Within its box it has the law of X, and the sampler takes it to any spike
    of σ or f, so it serves in an integral over X. Otherwise `node` gives a random point of each box as an offset from
    v, and that point may be the one from which `mean` came.
    """
    if problem.noise is None:
        return np.asarray(mean * (1 - other))
    here = v[..., None]
    z, level = (here, mean) if node is None else (here + node, eta_at(problem, here))
    f = eta_at(problem, z)
    return np.asarray(eta_at(problem.noise, z) ** 2 + (f - level) * (f - other))


def _cell_mean(problem: ProductProblem, cells: CellsAround, rng: np.random.Generator) -> Array:
    """Return an unbiased estimate of η̄ in each cell, (points, cells), from a random node and its mirror image."""
    centre = cells.v[..., None] + (cells.above - cells.below) / 2
    step = (rng.random(centre.shape) - 0.5) * (cells.above + cells.below)
    return np.asarray((eta_at(problem, centre + step) + eta_at(problem, centre - step)) / 2)


def _control_variate(trees: Trees, problem: ProductProblem, drawn: WeightedCells, eta: Array) -> Array | float:
    """Return a control variate of mean 0 for each cell's weighted error, (points, cells), or 0 if the law has none.

    It is the slope of η times the offset of the cell's centre, less the known mean of that offset.
    """
    drift = trees.law.drift(u := drawn.u)
    if drift is None:
        return 0.0
    step = max(drift.reach, _SHORTEST_STEP)
    control = np.zeros_like(drawn.weight)
    for axis in problem.axes:
        # A jump shows in the wide step only, and a fast wave in the narrow one only. Neither is a slope to trust.
        wide, _ = _slope(problem, drawn.cells.v, u, eta, axis, step)
        narrow, even = _slope(problem, drawn.cells.v, u, eta, axis, step / _NARROWER)
        slope = np.where(np.abs(wide) < np.abs(narrow), wide, narrow) * even
        control += slope[:, None] * (drawn.weight * drawn.offset[axis] - drift.offset[axis, :, None])
    return control


def _slope(problem: ProductProblem, v: Array, u: Array, eta: Array, axis: int, step: float) -> tuple[Array, Array]:
    """Return the finite-difference slope of η along an axis, and whether the left and right slopes roughly agree.

    Both are (points,). u holds the points' places in the unit cube, where `step` is measured, and the quantiles v are
    each coordinate's distribution function at them. Both are (d, points), and `eta` is η there.
    """
    down, up = np.minimum(step, _TO_FACE * u), np.minimum(step, _TO_FACE * (1 - u))
    low, high = v.copy(), v.copy()
    low[axis] -= problem.marginal.interval_mass(u, -down)[axis]
    high[axis] += problem.marginal.interval_mass(u, up)[axis]
    below, above = eta - eta_at(problem, low), eta_at(problem, high) - eta
    left, right = below * up[axis], above * down[axis]
    return (below + above) / (down + up)[axis], np.abs(left - right) <= _DISAGREE * (np.abs(left) + np.abs(right))


def covariance(
    trees: Trees, problem: ProductProblem, cells: CellsAround, weight: Array, pointwise: bool, rng: np.random.Generator
) -> Array:
    """Return an unbiased estimate of the covariance of two trees' η̂ at each point, with shape (points,).

    It takes a few pairs A, B of the point's cells, whose importance weights are `weight`, and draws the counts in A∩B,
    A∖B and B∖A. Given the counts, a tree's mean η̂ follows from η in those parts, and the two trees share the noise of
    the labels in A∩B. A resample only changes the chance that the cell is seen to be empty. Unless `pointwise`, only
    the integral over X need be unbiased.
    """
    from consist.engines.cells.forest.pairs import choose_pairs, nodes_apart

    sample, eta = trees.sample, eta_at(problem, cells.v)[:, None]
    a, b, pair_weight = choose_pairs(cells.below, cells.above, weight, sample.m, _PAIRS, rng)
    (p_both, p_a, p_b), nodes = nodes_apart(cells.below, cells.above, a, b, rng)
    in_both, in_both_again, in_a, in_b = (eta_at(problem, cells.v[..., None] + node) for node in nodes)
    (n_both, n_a, n_b), count_weight = _counts(sample, np.array([p_both, p_a, p_b]), rng)

    def tree(n_own: Array, p_own: Array, in_own: Array, in_shared: Array) -> tuple[Array, Array]:
        """Return how far a tree's mean η̂ given the counts lies from its mean, and the weight of one point in η̂.

        The part of the cell outside A∩B has the count `n_own` and the mass `p_own`. `in_own` and `in_shared` are η at a
        random point of that part and of A∩B.
        """
        occupied, p = sample.occupied_chance(n_both + n_own), np.clip(p_both + p_own, TINY, 1)
        each, empty = occupied / np.maximum(n_both + n_own, 1), sample.empty_chance(p, rng)
        shift = (each * n_both - (1 - empty) * p_both / p) * (in_shared - eta)
        shift += (each * n_own - (1 - empty) * p_own / p) * (in_own - eta)
        return shift + (occupied - 1 + empty) * (eta - trees.empty), each

    (shift_a, each_a), (shift_b, each_b) = tree(n_a, p_a, in_a, in_both), tree(n_b, p_b, in_b, in_both_again)
    one = _variance_of_y(problem, cells.v, in_both, in_both_again, nodes[0] if pointwise else None)
    other = _variance_of_y(problem, cells.v, in_both_again, in_both, nodes[1] if pointwise else None)
    labels = each_a * each_b * n_both * (one + other) / 2
    return np.asarray(np.sum(pair_weight * count_weight * (shift_a * shift_b + labels), axis=1))


def _counts(sample: WholeSample, masses: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return drawn counts in A∩B, A∖B and B∖A, in the shape (3, points, pairs) of their masses, and their weights.

    The importance weights are (points, pairs). Without label noise all of the covariance comes from the rare sample in
    which both trees see an empty cell. So some counts are drawn from their law times the chance of that, which is about
    `sample.missed` to the power N_A + N_B.
    """
    factors = sample.missed ** np.array([2, 1, 1]).reshape(3, 1, 1)
    lost = np.minimum(np.sum(masses * (1 - factors), axis=0), 1)
    mean_tilt = none_of(sample.m, lost)
    share = _EMPTIED * (mean_tilt > NEGLIGIBLE)
    tilted = rng.random(lost.shape) < share
    counts = multinomial(sample.m, np.where(tilted, masses * factors / np.maximum(1 - lost, TINY), masses), rng)
    return counts, 1 / (1 - share + share * np.prod(factors**counts, axis=0) / np.maximum(mean_tilt, NEGLIGIBLE))
