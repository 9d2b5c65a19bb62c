"""The integrator for grids, trees and forests: one replicate of each loss, from weighted points and their cells."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from consist.common import limits
from consist.common.arrays import Array, slices
from consist.engines.cells.batch import Batch
from consist.engines.cells.forest import squared, squared_votes, zero_one
from consist.engines.cells.forest.trees import Trees, eta_at, forest_law
from consist.engines.cells.heuristics.squared import SquaredBounder
from consist.engines.cells.heuristics.zero_one import ZeroOneBounder
from consist.engines.cells.integrator import Integrator
from consist.engines.cells.points import WeightedPoints, draw_points
from consist.messages import Note, note
from consist.problems.product import ProductProblem
from consist.records.measurements import Measurement
from consist.records.point_budget import FEWEST_POINTS, points_for
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells

_BATCH = 2**17  # The points are taken in batches whose cells have about so many sides, which bounds the memory.
_EXTREMES = 8  # So many of the lowest and the highest values of η are kept, to reveal features that nodes miss.
# Rough costs, which were fitted to timings: of a replicate, and of one point for each coordinate.
_START_SECONDS, _START_BYTES, _COORDINATE_BYTES = 2e-3, 5e7, 60


class LossIntegrator(Protocol):
    """Integrates one loss for trees. Its methods return what those of `Integrator` do."""

    def refusal(self, rule: Rule, trees: Trees, problem: ProductProblem) -> Note | None:
        """Return the reason why it cannot take these trees, or None if it can."""

    def cost(self, trees: Trees, test_points: int) -> Cost:
        """Return the rough seconds and bytes of one replicate."""

    def measure(self, trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        """Return one replicate's estimate of the expected excess, with that of a single tree if they are a forest."""


class ZeroOneIntegrator(LossIntegrator):
    """The 0-1 loss, as the mean over x of the margin |2η − 1| times the chance of a wrong vote."""

    def refusal(self, rule: Rule, trees: Trees, problem: ProductProblem) -> Note | None:
        if (n_trees := forest_law(rule).n_trees) > limits.N_TREES_INTEGRATED:
            code = "engines.infinite_vote" if n_trees == math.inf else "engines.too_many_trees"
            return note(code, limit=limits.N_TREES_INTEGRATED)
        return None

    def cost(self, trees: Trees, test_points: int) -> Cost:
        n, d, points = trees.n, trees.law.d, points_for(trees.n, test_points)
        cell = 5e-7 * d + 5e-8 * trees.law.cuts + 5e-11 * n * n  # to integrate, to draw, and to factor n × n
        memory = 8 * n * n + points * (_COORDINATE_BYTES * d + 1000)
        return Cost(_START_SECONDS + points * n * cell, _START_BYTES + memory)

    def measure(self, trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        points = points_for(trees.n, test_points)
        found = self._excess(trees, problem, points, rng)
        alone = found if trees.n == 1 else self._excess(trees.alone, problem, points, rng)
        return replace(found, tree_excess=alone.excess)

    def _excess(self, trees: Trees, problem: ProductProblem, points: int, rng: np.random.Generator) -> Measurement:
        """Return the estimate from so many test points, with what is known of its approximations."""
        drawn = draw_points(problem, trees, ZeroOneBounder, points, rng)
        eta, n = eta_at(problem, drawn.v), int(trees.n)
        g, extremes = 2 * eta - 1, _extremes(problem, drawn.v, eta)
        plus, minus, totals = bool((g > 0).any()), bool((g < 0).any()), []
        for part in slices(points, _BATCH // (n * problem.d)):
            cells = trees.draw(problem, drawn.v[:, part], n, *zero_one.tilts(trees, not (plus and minus)), rng)
            costs = np.maximum([g[part], -g[part]], 0) * drawn.weight[part]
            totals.append(Batch(trees, problem, cells, costs, extremes, rng).losses(g[part]))
        excess, bias, gaussian, gaussian_error, unresolved = (np.sum(totals, axis=0) / points).tolist()
        found = Measurement(excess, integration_error=bias, sides=plus + 2 * minus, unresolved=unresolved)
        return _with_limits(replace(found, gaussian_excess=gaussian, gaussian_error=gaussian_error), problem, drawn)


class SquaredIntegrator(LossIntegrator):
    """The squared loss, as the mean over x of a squared bias and a variance. Only pairs of trees matter."""

    def cost(self, trees: Trees, test_points: int) -> Cost:
        d = trees.law.d
        cell = 2e-7 * d + 1e-7 * trees.law.cuts  # to evaluate η, and to draw
        return Cost(_START_SECONDS + 2 * test_points * cell, _START_BYTES + test_points * _COORDINATE_BYTES * d)

    def refusal(self, rule: Rule, trees: Trees, problem: ProductProblem) -> Note | None:
        return None

    def measure(self, trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        cells = squared.cells_per_point(trees) if trees.average else squared_votes.CELLS
        points = max(2 * test_points // cells, min(test_points, FEWEST_POINTS))
        drawn, totals = draw_points(problem, trees, SquaredBounder, points, rng), []
        for part in slices(points, _BATCH // (cells * problem.d)):
            parts, gaussian = self.parts(trees, problem, drawn.v[:, part], drawn.weight[part], rng)
            bias, variance = parts.squared_bias, parts.variance(trees.n)
            each = [bias, variance, parts.tree_variance, gaussian * (bias + variance)]
            totals.append(np.array(each) @ drawn.weight[part])
        bias, variance, tree, rested = (np.sum(totals, axis=0) / points).tolist()
        found = Measurement(bias + variance, bias + tree, squared_bias=bias, variance=variance, gaussian_excess=rested)
        return _with_limits(found, problem, drawn)

    def parts(
        self, trees: Trees, problem: ProductProblem, v: Array, weight: Array, rng: np.random.Generator
    ) -> tuple[squared.BiasVariance, Array]:
        """Return the parts of the loss at the (d, n) quantiles v, and a mask of where they rest on a normal law.

        The points' weights only direct the effort of the quadrature, which a share of votes needs.
        """
        if trees.average:
            return squared.bias_variance(trees, problem, v, rng), np.zeros(1)
        cells = trees.draw(problem, v, squared_votes.CELLS, *zero_one.tilts(trees.alone, one_sided=False), rng)
        eta = eta_at(problem, v)
        batch = Batch(trees, problem, cells, weight * np.array([eta, 1 - eta]) ** 2, _extremes(problem, v, eta), rng)
        return squared_votes.bias_variance(trees, problem, cells, batch.means(together=False)[0].mean, rng)


LOSSES: dict[str, LossIntegrator] = {"zero_one": ZeroOneIntegrator(), "squared": SquaredIntegrator()}


class ForestIntegrator(Integrator):
    """The integrator for a `ForestLaw`. It takes the losses in `LOSSES`, and refuses any other by name."""

    def refusal(self, rule: Rule, problem: ProductProblem) -> Note | None:
        if rule.loss.name not in LOSSES:
            return note("engines.unknown_loss", loss=rule.loss.name)
        return LOSSES[rule.loss.name].refusal(rule, Trees.of(rule), problem)

    def cost(self, rule: Rule, test_points: int) -> Cost:
        return LOSSES[rule.loss.name].cost(Trees.of(rule), test_points)

    def measure(self, rule: Rule, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        found = LOSSES[rule.loss.name].measure(Trees.of(rule), problem, test_points, rng)
        return found if forest_law(rule).forest else replace(found, tree_excess=None)

    def cells(self, rule: Rule, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        return Trees.of(rule).one_tree(problem, x, rng)


def _extremes(problem: ProductProblem, v: Array, eta: Array) -> tuple[Array, Array]:
    """Return the few quantiles among v at which η is lowest and highest, (axes, few), and η there."""
    few = min(_EXTREMES, len(eta))
    ranks = np.argsort(eta)[np.r_[0:few, -few:0]]
    return v[problem.axes][:, ranks], eta[ranks]


def _with_limits(found: Measurement, problem: ProductProblem, drawn: WeightedPoints) -> Measurement:
    """Return the measurement with the loss that its points could not resolve, and that they could have missed."""
    unseen = None if problem.tree is None else drawn.unseen
    return replace(found, unresolved=(found.unresolved or 0.0) + drawn.unresolved, unseen=unseen)
