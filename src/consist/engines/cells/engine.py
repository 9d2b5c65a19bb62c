"""One replicate of the `cells` engine, for any ensemble whose partitioner has a cell law."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from consist.common import limits
from consist.common.arrays import Array, slices
from consist.engines import diagnostics
from consist.engines.base import Engine
from consist.engines.cells.batch import Batch
from consist.engines.cells.forest import squared, squared_votes, zero_one
from consist.engines.cells.forest.trees import Trees, eta_at
from consist.engines.cells.judges import SquaredErrors, WrongVotes
from consist.engines.cells.placement import EVEN, Points, place
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.problems.losses import ZeroOne
from consist.problems.product import ProductProblem
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial


def points_for(n_trees: float, test_points: int) -> int:
    """A point costs n_trees cells, so a large forest takes fewer, down to an eighth."""
    return max(6 * test_points // int(min(max(n_trees, 6), 48)), min(test_points, 64))


def resolution(n_trees: float, test_points: int, replicates: int) -> float:
    """A region with more mass than this is met, with 95% chance, by the points that follow the law of X."""
    return 3 / (EVEN * points_for(n_trees, test_points) * replicates)


class CellsEngine(Engine):
    version = 5

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        learner = rule.learner
        if isinstance(problem, GeneralProblem):
            return note("laws.not_by_cells")
        if not isinstance(problem, ProductProblem):
            return note("engines.dependent_coordinates")
        if not isinstance(learner, Ensemble) or not learner.partitioner.data_independent:
            return note("engines.follows_the_data")
        if learner.partitioner.law(rule.d) is None:
            return note("engines.no_cell_law")
        if rule.loss == ZeroOne() and learner.n_trees == math.inf:
            return note("engines.infinite_vote", limit=limits.N_TREES_INTEGRATED)
        if rule.loss == ZeroOne() and learner.n_trees > limits.N_TREES_INTEGRATED:
            return note("engines.too_many_trees", limit=limits.N_TREES_INTEGRATED)
        return None

    def measure(self, rule: Rule, trial: Trial) -> Measurement:
        trees, problem = Trees.of(rule), cast(ProductProblem, trial.problem)
        rng, forest = trial.stream("cells", rule.identity), cast(Ensemble, rule.learner).forest
        if rule.loss != ZeroOne():
            found = _squared(trees, problem, trial.test_points, rng)
            return found if forest else replace(found, tree_excess=None)
        points = points_for(trees.n, trial.test_points)
        found = _zero_one(trees, problem, points, rng)
        if forest:
            alone = found if trees.n == 1 else _zero_one(trees.alone, problem, points, rng)
            return replace(found, tree_excess=alone.excess)
        return found

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis:
        rng = trial.stream("cells", "diagnostics", rule.identity)
        x = trial.problem.sobol_points(rng, 4 * diagnostics.POINTS)
        cells = Trees.of(rule).one_tree(cast(ProductProblem, trial.problem), x, rng)
        return diagnostics.describe([cells], trial.problem.eta(x), rule.loss)


def _extremes(problem: ProductProblem, v: Array, eta: Array) -> tuple[Array, Array]:
    ranks = np.argsort(eta)[np.r_[0 : min(8, len(eta)), -min(8, len(eta)) : 0]]
    return v[problem.axes][:, ranks], eta[ranks]


def _zero_one(trees: Trees, problem: ProductProblem, points: int, rng: np.random.Generator) -> Measurement:
    placed = place(problem, trees, WrongVotes, points, rng)
    eta, n = eta_at(problem, placed.v), int(trees.n)
    g, extremes, totals = 2 * eta - 1, _extremes(problem, placed.v, eta), np.zeros(5)
    sides = int((g > 0).any()) + 2 * int((g < 0).any())
    for part in slices(points, 2**17 // (n * problem.d)):
        drawn = trees.draw(problem, placed.v[:, part], n, *zero_one.tilts(trees, one_sided=sides != 3), rng)
        stakes = np.maximum([g[part], -g[part]], 0) * placed.weight[part]
        totals += Batch(trees, problem, drawn, stakes, extremes, rng).losses(g[part])
    excess, error, gaussian, doubt, unresolved = (totals / points).tolist()
    found = Measurement(excess, integration_error=error, sides=sides, gaussian_excess=gaussian, gaussian_error=doubt)
    return _searched(found, problem, placed, unresolved)


def _squared(trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
    cells = squared.cells_per_point(trees) if trees.average else squared_votes.CELLS
    points = max(2 * test_points // cells, min(test_points, 64))
    placed, totals = place(problem, trees, SquaredErrors, points, rng), np.zeros(4)
    for part in slices(points, 2**17 // (cells * problem.d)):
        v, weight = placed.v[:, part], placed.weight[part]
        if trees.average:
            split, gaussian = squared.split(trees, problem, v, rng), np.zeros(1)
        else:
            drawn = trees.draw(problem, v, cells, *zero_one.tilts(trees.alone, one_sided=False), rng)
            eta = eta_at(problem, v)
            stakes = weight * np.array([eta, 1 - eta]) ** 2
            means, _ = Batch(trees, problem, drawn, stakes, _extremes(problem, v, eta), rng).means(together=False)
            split, gaussian = squared_votes.split(trees, problem, drawn, means.mean, rng)
        bias, variance = split.squared_bias, split.variance(trees.n)
        totals += np.array([bias, variance, split.tree_variance, gaussian * (bias + variance)]) @ weight
    bias, variance, tree, rested = (totals / points).tolist()
    found = Measurement(bias + variance, bias + tree, squared_bias=bias, variance=variance, gaussian_excess=rested)
    return _searched(found, problem, placed, 0.0)


def _searched(found: Measurement, problem: ProductProblem, placed: Points, unresolved: float) -> Measurement:
    enclosed = problem.tree is not None
    return replace(found, unresolved=unresolved + placed.unresolved, unseen=placed.unseen if enclosed else None)
