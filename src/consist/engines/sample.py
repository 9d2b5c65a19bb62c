"""The `sample` engine: draw a training set, fit the rule, and take its mean excess over the test points."""

from dataclasses import replace
from functools import partial

import numpy as np

from consist.common.arrays import Array
from consist.engines import diagnostics
from consist.engines.base import Engine
from consist.messages import Note
from consist.problems.base import Problem
from consist.problems.losses import Loss
from consist.problems.responses import Classes, Real
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells, Leaves
from consist.rules.parts.trial import CHUNK, Trial


class SampleEngine(Engine):
    """Plain Monte Carlo: a replicate is one training set, and its value is the excess risk of the rule fitted to it."""

    version = 1

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        return rule.learner.cannot_fit()

    def cost(self, rule: Rule, test_points: int) -> Cost:
        return rule.learner.cost(rule.d, rule.m, test_points)

    def measure(self, rule: Rule, trial: Trial) -> Measurement:
        """Return the mean excess loss over the test points of the rule fitted to the trial's training set.

        Where they apply, it comes with the excess of a forest's single trees, the value that cross-validation chose,
        and the rough effects of rare flipped votes and rare empty cells.
        """
        eta, loss, prediction = trial.eta, rule.loss, rule.learner.predict(trial)
        trees, steady, real = prediction.trees, prediction.steady, isinstance(loss.response, Real)
        return Measurement(
            float(loss.excess(prediction.decision(loss), eta).mean()),
            float(loss.tree_excess(prediction.estimate, *trees, eta).mean()) if trees else None,
            _vote_variance(steady, loss, eta) if steady else None,
            empty_loss=_empty_loss(steady, eta) if steady and real and rule.learner.independent_labels else None,
            chosen=prediction.chosen,
        )

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis:
        view, rng = trial.cached(_diagnosed), trial.stream("diagnostics", "cell means")
        partitions = [_with_means(cells, view, rng) for cells in rule.learner.cells(view)]
        if any(cells.mean is None for cells in partitions):
            partitions = [replace(cells, mean=None) for cells in partitions]
        found = diagnostics.describe(partitions, view.eta, rule.loss)
        return replace(found, means=found.means | rule.learner.stone_conditions(view))

    def at_points(self, rule: Rule, trial: Trial, x: Array) -> dict[str, Array]:
        """Return {"estimate": the fitted rule's η̂ at the (d, n) points x}."""
        return {"estimate": rule.learner.predict(trial.at(x)).estimate}


def data_cost(problem: Problem, m: int, test_points: int) -> Cost:
    """Return the cost of drawing the training set and the test points, which all rules of a replicate share."""
    d, response = problem.d, problem.response
    seconds = 5e-4 + d * (5e-9 * m + 1e-8 * test_points)
    at_work = 40 * d + 60 + (32 * response.k if isinstance(response, Classes) else 0)  # bytes a point, to evaluate η
    return Cost(seconds, (8 * d + response.bytes_per_point) * m + at_work * (test_points + min(m, CHUNK)))


def _vote_variance(leaves: Leaves, loss: Loss, eta: Array) -> float | None:
    """Return roughly the variance of the excess that label noise alone causes, or None if the loss takes no vote.

    With fixed cells, a vote that flips in one replicate in fifty can carry most of the variance, and a short run that
    sees no flip looks far more precise than it is. The chance of a flip is from a normal approximation. `leaves` are
    the cells of a fixed partition, and `eta` is η at the test points.
    """
    from scipy.special import ndtr

    leaf = leaves.in_order(leaves.leaf)
    points = np.bincount(leaf)
    met = np.flatnonzero(points)
    mean = np.apply_along_axis(partial(np.bincount, leaf), -1, eta)[..., met] / points[met]
    if (call := loss.closest_call(mean)) is None:
        return None
    (gap, variance), n = call, leaves.count[met]
    flip = ndtr(-gap * np.sqrt(n / np.maximum(variance, 1e-12)))
    return float(np.sum(flip * (1 - flip) * (n > 0) * (gap * points[met] / len(leaf)) ** 2))


def _empty_loss(leaves: Leaves, f: Array) -> float | None:
    """Return roughly the expected loss from empty cells of a fixed partition, or None if a test point is in one.

    An empty cell predicts 0 and costs f², where f is the regression function at the test points. So one that is too
    rare to be seen can still make up most of the excess. A cell's mass is taken to be its share of the test points.
    """
    leaf = leaves.in_order(leaves.leaf)
    mass = np.bincount(leaf) / len(leaf)
    counts = leaves.count[np.flatnonzero(mass)]
    return float(np.mean((1 - mass[leaf]) ** counts.sum() * f**2)) if counts.all() else None


def _diagnosed(trial: Trial) -> Trial:
    """Return the trial's training set with the few test points at which the diagnostics look."""
    return trial.at(trial.problem.sobol_points(trial.stream("diagnostics"), diagnostics.POINTS))


def _with_means(cells: Cells, view: Trial, rng: np.random.Generator) -> Cells:
    """Return the cells of the test points of `view`, with η̄, the mean of η over each cell, filled in.

    They come back unchanged if they have η̄ already, are not boxes, or over a tenth of the means cannot be found.
    """
    if cells.mean is not None or cells.name is None or cells.low is None or cells.width is None:
        return cells
    _, first, back = np.unique(cells.name, return_index=True, return_inverse=True)
    sd = 0.5  # of a label, at most
    if isinstance(view.problem.response, Real):  # the noise, and the change of f within a cell
        error = np.where(cells.count > 0, cells.estimate(0) - view.eta, 0)
        sd = np.sqrt(np.mean(view.problem.variance(view.test) + error**2))
    noise = sd / np.sqrt(cells.count[first] + 1)
    mean = view.problem.cell_means(cells.low[:, first], cells.width[:, first], noise, rng)[..., back]
    unknown = np.isnan(mean)  # for a few cells, which are too small to meet, η at their own point stands in
    return cells if unknown.mean() > 0.1 else replace(cells, mean=np.where(unknown, view.eta, mean))
