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
        """Return the excess risk estimated from so many weighted test points, and its approximations' sizes."""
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
        return _with_missed_loss(found, contests[0], drawn, threshold.unit)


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
        """Return one replicate's estimate of the excess, its squared bias and variance, and one tree's excess."""
        trees, each = replace(trees, empty=trees.empty - problem.level), columns(problem)
        drawn = draw_points(each, trees, SquaredBounder, _squared_points(trees, test_points), rng)
        totals = [self._loss_parts(trees, column, drawn.v, drawn.weight, rng) for column in each]
        _, bias, variance, tree, normal = np.sum(totals, axis=0).tolist()
        found = Measurement(bias + variance, bias + tree, squared_bias=bias, variance=variance, gaussian_excess=normal)
        return _with_missed_loss(found, each[0], drawn)

    def at_point(
        self, trees: Trees, problem: ProductProblem, x: Array, test_points: int, rng: np.random.Generator
    ) -> Array:
        """Return unbiased estimates of the bias of η̂ at the (d, 1) point x, of its square and of the variance of η̂.

        These are the three rows of the result. It has a column for each class if there are several, and else one
        column. They are means over random cells around x, about two for each of `test_points`.
        """
        trees, x = replace(trees, empty=trees.empty - problem.level), x.repeat(_squared_points(trees, test_points), 1)
        v, weight = problem.marginal.cdf(problem.cube(x)), np.ones(x.shape[1])
        return np.transpose([self._loss_parts(trees, column, v, weight, rng, x)[:3] for column in columns(problem)])

    def _loss_parts(
        self, trees: Trees, problem: ProductProblem, v: Array, weight: Array, rng: np.random.Generator,
        x: Array | None = None,
    ) -> Array:  # fmt: skip
        """Draw the trees' cells around n test points, and return five means over the points, weighted by `weight`.

        The result holds the forest's bias, squared bias and variance, one tree's variance, and the part of the loss
        that was computed with a normal approximation. The points are given by their (d, n) quantiles v, which are each
        coordinate's distribution function at them. If the points x are given too, the estimates are unbiased at each
        point, and not only on average over X.
        """
        totals = np.zeros(5)
        for part in slices(len(weight), _BATCH // (_n_cells(trees) * problem.d)):
            tilts = squared.tilts(trees) if trees.average else zero_one.tilts(trees.alone, one_sided=False)[0]
            cells = trees.draw(problem, v[:, part], _n_cells(trees), tilts, 1, rng, None if x is None else x[:, part])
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


def _n_cells(trees: Trees) -> int:
    """Return how many cells are drawn at each point under squared loss."""
    return squared.cells_per_point(trees) if trees.average else squared_votes.CELLS


def _squared_points(trees: Trees, test_points: int) -> int:
    """Return how many points x are drawn under squared loss, so that there are about 2·`test_points` cells in all."""
    return max(2 * test_points // _n_cells(trees), min(test_points, FEWEST_POINTS))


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


def _with_missed_loss(
    found: Measurement, problem: ProductProblem, drawn: WeightedPoints, unit: float = 1
) -> Measurement:
    """Return the measurement with estimates of the loss that its test points, `drawn`, may have missed.

    `unresolved` gains the loss in places too fine for floating point. If the problem is given by formulas, `unseen` is
    the loss that the points could well have missed by chance. Otherwise a real response gets `squared_range`, the
    squared range of f over the points. `unit` converts the losses in `drawn` to those of the rule.
    """
    found = replace(found, unresolved=(found.unresolved or 0.0) + unit * drawn.unresolved)
    if problem.tree is not None and (problem.noise is None or problem.noise.tree is not None):
        return replace(found, unseen=unit * drawn.unseen)
    return replace(found, squared_range=float(np.ptp(eta_at(problem, drawn.v)) ** 2)) if problem.noise else found
