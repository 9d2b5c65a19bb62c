"""Squared loss E(η̂(x) − η(x))² of averaged trees, as a squared bias and a variance, with no approximation.

Given its cell A, a tree's error has mean b(A) = P(empty)·(½ − η(x)) + P(not empty)·(η̄ − η(x)). For n trees,

    squared bias = (E b)²,    variance = (one tree's variance)/n + (1 − 1/n)·E cov(A, B),

where cov is that of two trees with independent cells A and B, on one training set. Every term is a product of
means over cells, so a product of independent random nodes estimates it without bias, and no integral needs to
be accurate. (E b)² comes from all pairs of distinct cells at the point.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.counts import multinomial, none_of
from consist.engines.cells.forest.samples import Whole
from consist.engines.cells.forest.trees import Drawn, Sites, Trees, eta_at
from consist.engines.cells.tilts import Tilt
from consist.problems.product import ProductProblem

_CELLS = 32  # at each point of a forest
_PAIRS = 4  # of them, whose covariance is worked out
_EMPTIED = 0.1  # the share of those pairs whose counts are tilted


class Split(NamedTuple):
    """At each point."""

    squared_bias: Array
    tree_variance: Array
    covariance: Array  # of two trees

    def variance(self, n_trees: float) -> Array:
        return self.tree_variance / n_trees + (1 - 1 / n_trees) * self.covariance


def cells_per_point(trees: Trees) -> int:
    return 2 if trees.law.fixed else 4 if trees.n == 1 else _CELLS


def mean_over_pairs(first: Array, second: Array) -> Array:
    """The mean of first[i]·second[j] over i ≠ j on the last axis: unbiased for the product of their means."""
    n = first.shape[-1]
    before = np.cumsum(first, axis=-1)[..., :-1] * second[..., 1:]
    after = np.cumsum(second, axis=-1)[..., :-1] * first[..., 1:]
    return np.asarray(np.sum(before + after, axis=-1) / (n * (n - 1)))


def tilts(trees: Trees) -> list[Tilt]:
    """Long cells carry the bias, cells weighed by 1/volume the variance, and the smallest are empty."""
    empty = trees.law.theta_for(1 / trees.sample.worth)
    tree = [Tilt(2), Tilt(max(empty, -1)), Tilt(empty if empty < -1 else 0)]
    return tree if trees.n == 1 else [*tree, Tilt(1), Tilt(max(empty, -0.5))]


def split(trees: Trees, problem: ProductProblem, v: Array, rng: np.random.Generator) -> Split:
    drawn = trees.draw(problem, v, cells_per_point(trees), tilts(trees), 1, rng)
    sites, weight = drawn.sites, drawn.weight
    eta = eta_at(problem, v)[:, None]
    # Two independent estimates of each cell's η̄ and of its chance to be empty.
    mean, other = _cell_mean(problem, sites, rng), _cell_mean(problem, sites, rng)
    empty, other_empty = trees.sample.empty(sites.p, rng), trees.sample.empty(sites.p, rng)
    error, other_error = mean - eta + empty * (0.5 - mean), other - eta + other_empty * (0.5 - other)

    errors = weight * (error + other_error) / 2 - _control(trees, problem, drawn, eta[:, 0])
    squared_bias = mean_over_pairs(errors, errors)
    within = empty * (1 - other_empty) * (0.5 - mean) * (0.5 - other)
    within += mean * (1 - other) * trees.sample.noise(sites.p, rng)
    between = 0 if trees.law.fixed else np.mean(weight * error * other_error, axis=1) - squared_bias
    tree_variance = np.mean(weight * within, axis=1) + between
    shared = covariance(trees, problem, sites, weight, rng) if trees.n > 1 else tree_variance
    return Split(squared_bias, tree_variance, shared)


def _cell_mean(problem: ProductProblem, sites: Sites, rng: np.random.Generator) -> Array:
    """From a random node and its mirror image, so that a linear η is exact."""
    centre = sites.v[..., None] + (sites.above - sites.below) / 2
    step = (rng.random(centre.shape) - 0.5) * (sites.above + sites.below)
    return np.asarray((eta_at(problem, centre + step) + eta_at(problem, centre - step)) / 2)


def _control(trees: Trees, problem: ProductProblem, drawn: Drawn, eta: Array) -> Array | float:
    """The linear part of each cell's weighted error, less its known mean: most of the noise, and no bias."""
    u = problem.cube(problem.marginal.at_quantile(drawn.sites.v))
    drift = trees.law.drift(u)
    if drift is None:
        return 0.0
    step = max(drift.reach, 1e-7)
    control = np.zeros_like(drawn.weight)
    for axis in problem.axes:
        # A jump shows in the wide step only, and a fast wave in the narrow one only. Neither is a slope to trust.
        (wide, _), (narrow, even) = (_slope(problem, drawn.sites.v, u, eta, axis, size) for size in (step, step / 64))
        slope = np.where(np.abs(wide) < np.abs(narrow), wide, narrow) * even
        control += slope[:, None] * (drawn.weight * drawn.offset[axis] - drift.offset[axis, :, None])
    return control


def _slope(problem: ProductProblem, v: Array, u: Array, eta: Array, axis: int, step: float) -> tuple[Array, Array]:
    """Of η along an axis of the cube, and whether both sides agree on it. A sliver at a face is no slope."""
    down, up = np.minimum(step, 0.9 * u), np.minimum(step, 0.9 * (1 - u))
    low, high = v.copy(), v.copy()
    low[axis] -= problem.marginal.mass(u, -down)[axis]
    high[axis] += problem.marginal.mass(u, up)[axis]
    below, above = eta - eta_at(problem, low), eta_at(problem, high) - eta
    left, right = below * up[axis], above * down[axis]
    return (below + above) / (down + up)[axis], np.abs(left - right) <= 0.9 * (np.abs(left) + np.abs(right))


def covariance(trees: Trees, problem: ProductProblem, sites: Sites, weight: Array, rng: np.random.Generator) -> Array:
    """E cov(A, B), from drawn counts in A∩B, A∖B and B∖A.

    Given the counts, a tree's mean η̂ follows from η in those parts, and the two trees share the noise of the
    labels in A∩B. A resample only changes the chance that the cell is seen to be empty.
    """
    from consist.engines.cells.forest.pairs import choose_pairs, nodes_apart

    sample = trees.sample
    a, b, pair_weight = choose_pairs(sites.below, sites.above, weight, sample.m, _PAIRS, rng)
    (p_both, p_a, p_b), nodes = nodes_apart(sites.below, sites.above, a, b, rng)
    in_both, in_both_again, in_a, in_b = (eta_at(problem, sites.v[..., None] + node) - 0.5 for node in nodes)
    (n_both, n_a, n_b), count_weight = _counts(sample, np.array([p_both, p_a, p_b]), rng)

    def tree(n_own: Array, p_own: Array, in_own: Array, in_shared: Array) -> tuple[Array, Array]:
        """How far its mean η̂ given the counts lies from its mean, and the weight of one point in η̂."""
        each = sample.occupied(n_both + n_own) / np.maximum(n_both + n_own, 1)
        p = np.clip(p_both + p_own, 1e-300, 1)
        expected = (1 - sample.empty(p, rng)) * (p_both * in_shared + p_own * in_own) / p
        return each * (n_both * in_shared + n_own * in_own) - expected, each

    (shift_a, each_a), (shift_b, each_b) = tree(n_a, p_a, in_a, in_both), tree(n_b, p_b, in_b, in_both_again)
    labels = each_a * each_b * n_both * (0.25 - in_both * in_both_again)
    return np.asarray(np.sum(pair_weight * count_weight * (shift_a * shift_b + labels), axis=1))


def _counts(sample: Whole, masses: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """In A∩B, A∖B and B∖A, with a weight.

    Without label noise all of the covariance comes from the rare sample in which both trees see an empty cell.
    So some counts are drawn under the tilt by the chance of that, which is about missed^(N_A + N_B).
    """
    factors = sample.missed ** np.array([2, 1, 1]).reshape(3, 1, 1)
    lost = np.minimum(np.sum(masses * (1 - factors), axis=0), 1)
    mean_tilt = none_of(sample.m, lost)
    share = _EMPTIED * (mean_tilt > 1e-100)
    tilted = rng.random(lost.shape) < share
    counts = multinomial(sample.m, np.where(tilted, masses * factors / np.maximum(1 - lost, 1e-300), masses), rng)
    return counts, 1 / (1 - share + share * np.prod(factors**counts, axis=0) / np.maximum(mean_tilt, 1e-100))
