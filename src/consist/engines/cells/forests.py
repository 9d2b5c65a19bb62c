"""The integrator for grids, trees and forests: one replicate of each loss, from weighted points and their cells."""

import math
from dataclasses import dataclass, replace

import numpy as np

from consist.common import limits
from consist.common.arrays import Array, slices
from consist.engines.cells.batch import Batch, PluralityBatch, extremes_of
from consist.engines.cells.forest import squared, squared_votes, zero_one
from consist.engines.cells.forest.trees import Trees, columns, eta_at, forest_law
from consist.engines.cells.heuristics.squared import SquaredBounder
from consist.engines.cells.heuristics.zero_one import ZeroOneBounder
from consist.engines.cells.integrator import Integrator
from consist.engines.cells.points import WeightedPoints, draw_points
from consist.messages import Note, note
from consist.problems.losses import Plurality, Squared, ZeroOne
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes
from consist.records.measurements import Measurement
from consist.records.point_budget import FEWEST_POINTS, points_for
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells

_BATCH = 2**17  # The points are taken in batches whose cells have about so many sides, which bounds the memory.
_COST_RATIO = 100  # With costs that differ more, a forest's vote needs too many training points drawn.
# Rough costs, which were fitted to timings: of a replicate, and of one point for each coordinate and each class.
_START_SECONDS, _START_BYTES, _COORDINATE_BYTES, _CLASS_BYTES = 2e-3, 5e7, 60, 200


@dataclass
class ZeroOneIntegrator:
    """The 0-1 loss, as the mean over x of the stake, such as |2η − 1|, times the chance of a wrong vote."""

    batch: type[Batch]  # for the kind of label

    def refusal(self, rule: Rule, trees: Trees) -> Note | None:
        """Return the reason why it cannot take these trees, or None if it can."""
        if trees.n > 1 and isinstance(rule.loss.response, Classes):
            return note("engines.vote_among_classes")
        if (n_trees := forest_law(rule).n_trees) > limits.N_TREES_INTEGRATED:
            code = "engines.infinite_vote" if n_trees == math.inf else "engines.too_many_trees"
            return note(code, limit=limits.N_TREES_INTEGRATED)
        cost_ratio = round(2 * trees.threshold.rarity - 1, 6)
        return note("engines.cost_ratio", limit=_COST_RATIO) if trees.n > 1 and cost_ratio > _COST_RATIO else None

    def cost(self, trees: Trees, test_points: int) -> Cost:
        """Return the rough seconds and bytes of one replicate."""
        n, d, points = trees.n, trees.law.d, points_for(trees.n, test_points)
        cell = 5e-7 * d + 5e-8 * trees.law.cuts + 5e-11 * n * n  # to integrate, to draw, and to factor n × n
        memory = 8 * n * n + points * (_COORDINATE_BYTES * d + 1000)
        return Cost(_START_SECONDS + points * n * cell, _START_BYTES + memory)

    def measure(self, trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        """Return one replicate's estimate of the expected excess, with that of a single tree."""
        points = points_for(trees.n, test_points)
        found = self._excess(trees, problem, points, rng)
        alone = found if trees.n == 1 else self._excess(trees.alone, problem, points, rng)
        return replace(found, tree_excess=alone.excess)

    def _excess(self, trees: Trees, problem: ProductProblem, points: int, rng: np.random.Generator) -> Measurement:
        """Return the estimate from so many test points, with what is known of its approximations."""
        contests, n, threshold = self.batch.contests(problem), int(trees.n), trees.threshold
        drawn = draw_points(contests, trees, ZeroOneBounder, points, rng)
        eta = eta_at(problem, drawn.v)
        stakes, extremes, totals = self.batch.stakes(trees, eta), extremes_of(problem, drawn.v, eta), []
        wrong = [bool(stake.any()) for stake in stakes]  # every label is wrong somewhere, if there is a boundary
        for part in slices(points, int(_BATCH / (n * problem.d * (threshold.rarity if n > 1 else 1)))):
            cells = trees.draw(problem, drawn.v[:, part], n, *zero_one.tilts(trees, not all(wrong)), rng)
            costs = stakes[:, part] * drawn.weight[part]
            totals.append(self.batch(trees, problem, cells, costs, extremes, rng).losses(eta[..., part]))
        excess, gaussian, gaussian_error, bias, unresolved = (np.sum(totals, axis=0) / points).tolist()
        sides = 3 if all(wrong) else 1 if wrong[0] else 2 * any(wrong)
        found = Measurement(excess, integration_error=bias, sides=sides, unresolved=unresolved)
        found = replace(found, gaussian_excess=gaussian, gaussian_error=gaussian_error)
        return _with_limits(found, contests[0], drawn, threshold.unit)


class SquaredIntegrator:
    """The squared loss, as the mean over x of a squared bias and a variance. Only pairs of trees matter."""

    def cost(self, trees: Trees, test_points: int) -> Cost:
        """Return the rough seconds and bytes of one replicate."""
        d = trees.law.d
        cell = 2e-7 * d + 1e-7 * trees.law.cuts  # to evaluate η, and to draw
        return Cost(_START_SECONDS + 2 * test_points * cell, _START_BYTES + test_points * _COORDINATE_BYTES * d)

    def refusal(self, rule: Rule, trees: Trees) -> Note | None:
        """Return the reason why it cannot take these trees, or None if it can."""
        voting = isinstance(rule.loss.response, Classes) and not trees.average
        return note("engines.vote_among_classes") if voting else None

    def measure(self, trees: Trees, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        """Return one replicate's estimate of the expected excess and its two parts, with that of a single tree."""
        trees, each = replace(trees, empty=trees.empty - problem.level), columns(problem)
        drawn = draw_points(each, trees, SquaredBounder, _squared_points(trees, test_points), rng)
        totals = [self._means(trees, column, drawn.v, drawn.weight, rng) for column in each]
        _, bias, variance, tree, rested = np.sum(totals, axis=0).tolist()
        found = Measurement(bias + variance, bias + tree, squared_bias=bias, variance=variance, gaussian_excess=rested)
        return _with_limits(found, each[0], drawn)

    def at_point(
        self, trees: Trees, problem: ProductProblem, x: Array, test_points: int, rng: np.random.Generator
    ) -> Array:
        """Return estimates of the bias, its square and the variance at the (d, 1) point x, as a (3, columns) array."""
        trees, x = replace(trees, empty=trees.empty - problem.level), x.repeat(_squared_points(trees, test_points), 1)
        v, weight = problem.marginal.quantile_of(problem.cube(x)), np.ones(x.shape[1])
        return np.transpose([self._means(trees, column, v, weight, rng, x)[:3] for column in columns(problem)])

    def _means(
        self, trees: Trees, problem: ProductProblem, v: Array, weight: Array, rng: np.random.Generator,
        x: Array | None = None,
    ) -> Array:  # fmt: skip
        """Return five weighted means over the (d, n) quantiles v, whose points are x if those are given.

        They are of the bias, its square, the variance, one tree's variance, and the loss that rests on a normal law.
        """
        totals = np.zeros(5)
        for part in slices(len(weight), _BATCH // (_cells(trees) * problem.d)):
            tilts = squared.tilts(trees) if trees.average else zero_one.tilts(trees.alone, one_sided=False)[0]
            cells = trees.draw(problem, v[:, part], _cells(trees), tilts, 1, rng, None if x is None else x[:, part])
            eta = eta_at(problem, v[:, part]) if x is None else problem.eta(x[:, part])
            if trees.average:
                parts, gaussian = squared.bias_variance(trees, problem, cells, eta, x is not None, rng), np.zeros(1)
            else:  # a share of votes needs accurate means, and the weights direct that effort
                costs, extremes = weight[part] * np.array([eta, 1 - eta]) ** 2, extremes_of(problem, v[:, part], eta)
                mean = Batch(trees, problem, cells, costs, extremes, rng).means(together=False)[0].mean
                parts, gaussian = squared_votes.bias_variance(trees, problem, cells, eta, mean, rng)
            bias, variance = parts.squared_bias, parts.variance(trees.n)
            each = [parts.bias, bias, variance, parts.tree_variance, gaussian * (bias + variance)]
            totals += np.array(each) @ weight[part]
        return totals / len(weight)


def _cells(trees: Trees) -> int:
    """Return how many cells are drawn at each point under squared loss."""
    return squared.cells_per_point(trees) if trees.average else squared_votes.CELLS


def _squared_points(trees: Trees, test_points: int) -> int:
    """Return the number of points under squared loss, at which there are two cells for each of `test_points`."""
    return max(2 * test_points // _cells(trees), min(test_points, FEWEST_POINTS))


LOSSES: dict[type, ZeroOneIntegrator | SquaredIntegrator] = {
    ZeroOne: ZeroOneIntegrator(Batch),
    Plurality: ZeroOneIntegrator(PluralityBatch),
    Squared: SquaredIntegrator(),
}


class ForestIntegrator(Integrator):
    """The integrator for a `ForestLaw`. It takes the losses in `LOSSES`, and refuses any other by name."""

    def refusal(self, rule: Rule, problem: ProductProblem) -> Note | None:
        if type(rule.loss) not in LOSSES:
            return note("engines.unknown_loss", loss=rule.loss.name)
        return LOSSES[type(rule.loss)].refusal(rule, Trees.of(rule))

    def cost(self, rule: Rule, test_points: int) -> Cost:
        seconds, memory = LOSSES[type(rule.loss)].cost(Trees.of(rule), test_points)
        k = rule.loss.response.k if isinstance(rule.loss.response, Classes) else 1
        return Cost(k * k * seconds, memory + k * test_points * _CLASS_BYTES)  # each class evaluates all weights

    def measure(self, rule: Rule, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        found = LOSSES[type(rule.loss)].measure(Trees.of(rule), problem, test_points, rng)
        return found if forest_law(rule).forest else replace(found, tree_excess=None)

    def at_point(
        self, rule: Rule, problem: ProductProblem, x: Array, test_points: int, rng: np.random.Generator
    ) -> Array:
        return SquaredIntegrator().at_point(Trees.of(rule), problem, x, test_points, rng)

    def cells(self, rule: Rule, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        return Trees.of(rule).one_tree(problem, x, rng)


def _with_limits(found: Measurement, problem: ProductProblem, drawn: WeightedPoints, unit: float = 1) -> Measurement:
    """Return the measurement with the loss that its points could not resolve, and that they could have missed.

    The points' bounder measured loss in this `unit`.
    """
    found = replace(found, unresolved=(found.unresolved or 0.0) + unit * drawn.unresolved)
    if problem.tree is not None and (problem.noise is None or problem.noise.tree is not None):
        return replace(found, unseen=unit * drawn.unseen)
    return replace(found, squared_range=float(np.ptp(eta_at(problem, drawn.v)) ** 2)) if problem.noise else found
