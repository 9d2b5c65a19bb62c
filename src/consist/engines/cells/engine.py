"""One replicate of the `cells` engine."""

import math
from typing import Any, cast

import numpy as np

from consist.arrays import Array, slices
from consist.engines import diagnostics
from consist.engines.cells import boundary, laws, votes
from consist.problems.integration import FINER_PAIRS, PAIRS, box_means
from consist.problems.product import ProductProblem
from consist.rules.base import Cells, Rule
from consist.rules.trial import Trial
from consist.streams import sobol

VERSION = 1
SPARSE = 3  # expected points, below which a cell's sum is far from Gaussian
_AUDITED = 32  # one point in so many is integrated again, more finely
_TILTED_TREES = 4  # a larger forest errs near the boundary, not through rare cells


def _points(n_trees: int, test_points: int) -> int:
    """A point costs n_trees cells, so a forest takes fewer."""
    return max(test_points // min(2 * n_trees, 16), min(test_points, 64))


def resolution(n_trees: int, test_points: int, replicates: int) -> float:
    """A region with more mass than this is met, with 95% chance, by the points that are not moved."""
    return 3 / (boundary.UNMOVED * _points(n_trees, test_points) * replicates)


def measure(rule: Rule, trial: Trial) -> dict[str, Any]:
    rng = trial.stream("cells", rule.identity())
    n_trees = rule.values.get("n_trees", 1)
    record = _excess(rule, trial, _points(n_trees, trial.test_points), rng)
    if "n_trees" in rule.values:
        tree = type(rule)(rule.d, rule.m, rule.values | {"n_trees": 1})
        record["tree_excess"] = _excess(tree, trial, _points(n_trees, trial.test_points), rng)["excess"]
    return record


def _excess(rule: Rule, trial: Trial, points: int, rng: np.random.Generator) -> dict[str, Any]:
    problem, n_trees = cast(ProductProblem, trial.problem), rule.values.get("n_trees", 1)
    v, weight = sobol(rng, problem.d, points), np.ones(points)
    if laws.band(rule) < 0.05 and problem.constant is None:
        moved = v[problem.axes]
        weight = boundary.draw_towards(problem.eta_at_quantiles, moved, laws.band(rule), rng)
        v[problem.axes] = moved
    x = problem.marginal.at_quantile(v)
    g, u = 2 * problem.eta(x) - 1, problem.cube(x)

    totals = np.zeros(3)
    for part in slices(points, 2**17 // (n_trees * problem.d)):
        totals += _Batch(rule, problem, u[:, part], rng).losses(g[part], weight[part])
    excess, error, sparse = (totals / points).tolist()
    record = {
        "excess": excess,
        "integration_error": error,
        "sides": int((g > 0).any()) + 2 * int((g < 0).any()),
    }
    return record | ({"sparse_excess": sparse} if n_trees > 1 else {})


class _Batch:
    """Some points with their cells, as (d, points, trees) masses between each point and each face."""

    def __init__(self, rule: Rule, problem: ProductProblem, u: Array, rng: np.random.Generator) -> None:
        self.m, self.problem, self.rng, self.grid = rule.m, problem, rng, rule.values.get("bins")
        n_trees, marginal = rule.values.get("n_trees", 1), problem.marginal
        self.u, shape = u, (*u.shape, n_trees)
        cells = laws.draw(rule, np.repeat(u, n_trees, axis=1), problem.axes if n_trees <= _TILTED_TREES else [], rng)
        self.below = marginal.mass(u[..., None], -cells.below.reshape(shape))
        self.above = marginal.mass(u[..., None], cells.above.reshape(shape))
        self.weight = cells.weight.reshape(shape[1:]).prod(axis=1)
        self.p = np.minimum((self.below + self.above).prod(axis=0), 1)

    def means(self, points: Any, levels: tuple[int, ...]) -> Array:
        """η̄ of these points' cells, refined until the vote no longer feels its error."""
        problem, axes, p = self.problem, self.problem.axes, self.p[points]
        below = self.below[axes][:, points]
        low = (problem.marginal.quantile_of(self.u[axes][:, points])[..., None] - below).reshape(len(axes), -1)
        width = (below + self.above[axes][:, points]).reshape(len(axes), -1)
        noise = 0.5 / np.sqrt(1 + float(self.m) * p.ravel())
        back: Any = slice(None)
        if self.grid:  # many points share a cell
            from consist.kernels.groups import Groups

            group = Groups(np.floor(self.u[axes][:, points] * float(self.grid))).group
            first, back = np.unique(group, return_inverse=True)
            np.minimum.at(noise, group, noise.copy())
            low, width, noise = low[:, first], width[:, first], noise[first]

        def good_enough(i: Array, mean: Array, error: Array) -> Array:
            gap = np.abs(mean - 0.5)
            return np.asarray((gap - 4 * error > 6 * noise[i]) | (error * (1 + gap / noise[i]) < noise[i] / 4))

        return box_means(problem.eta_at_quantiles, low, width, good_enough, self.rng, levels)[back].reshape(p.shape)

    def losses(self, g: Array, weight: Array) -> Array:
        """Sums of the weighted loss, of its integration error, and of the loss due to sparse cells."""
        stake, n_trees = np.abs(g) * weight * self.weight, self.p.shape[1]
        eta = self.means(slice(None), PAIRS)
        audited = np.flatnonzero(self.rng.random(len(g)) < 1 / _AUDITED)
        finer = self.means(audited, FINER_PAIRS) if len(audited) else eta[audited]
        if n_trees == 1:
            p, h = self.p[:, 0], g[audited]
            wrong = _wrong(votes.minority(self.m, p, eta[:, 0], self.rng), eta[:, 0], g)
            # The normal law stands in for both, so that only the integration differs.
            rough, fine = (
                _wrong(votes.normal_minority(self.m, p[audited], mean), mean, h)
                for mean in (eta[audited, 0], finer[:, 0])
            )
        else:
            from consist.kernels.gaussian_vote import DRAWS, plus_share

            normals = self.rng.standard_normal((4096 + n_trees, DRAWS))
            offsets = self.rng.integers(4096, size=len(g))

            def forest(points: Array, mean: Array) -> Array:
                cells = self.below.take(points, axis=1), self.above.take(points, axis=1)
                plus = plus_share(float(self.m), *cells, 2 * mean - 1, normals, offsets[points])
                return np.where(g[points] >= 0, 1 - plus, plus)

            wrong = forest(np.arange(len(g)), eta)
            rough, fine = wrong[audited], forest(audited, finer)
        loss, sparse = stake * wrong, np.mean(float(self.m) * self.p < SPARSE, axis=1)
        return np.array([loss.sum(), _AUDITED * np.sum(stake[audited] * (rough - fine)), np.sum(loss * sparse)])


def _wrong(minority: Array, eta: Array, g: Array) -> Array:
    return np.where((eta >= 0.5) == (g >= 0), minority, 1 - minority)


def diagnose(rule: Rule, trial: Trial) -> dict[str, Any]:
    """From untilted cells, each with a drawn count and drawn labels."""
    problem, rng = cast(ProductProblem, trial.problem), trial.stream("cells", "diagnostics", rule.identity())
    x = problem.spread(rng, 4 * diagnostics.POINTS)
    u, marginal = problem.cube(x), problem.marginal
    cells = laws.draw(rule, u, [], rng)
    p = np.minimum((marginal.mass(u, -cells.below) + marginal.mass(u, cells.above)).prod(axis=0), 1)
    count, low, width = votes.draw_counts(rule.m, p, rng), u - cells.below, cells.below + cells.above
    # η̂ is drawn around this η̄, so only the approximation error feels its accuracy.
    mean = problem.cell_means(low, width, width.max(axis=0) / 10, rng)
    found = Cells(count, votes.draw_share(count, mean, rng), None, low, width, cells.depth, mean=mean)
    return diagnostics.describe([found], problem.eta(x), rng)


def shared_cost(d: int, m: int, test_points: int) -> tuple[float, float]:
    return 0.0, 0.0


def cost(rule: Rule, test_points: int) -> tuple[float, float]:
    n = rule.values.get("n_trees", 1)
    points = _points(n, test_points)
    cell = 5e-7 * rule.d + 5e-8 * math.log(2 + rule.values.get("k", 0)) + 5e-11 * n * n
    return 2e-3 + points * n * cell, 5e7 + 8 * n * n + points * (60 * rule.d + 1000)
