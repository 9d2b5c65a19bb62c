"""The `sample` engine: draw a training set, fit the rule, and take its mean excess over the test points."""

import math
from dataclasses import replace

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.engines import diagnostics
from consist.engines.base import Engine
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import ZeroOne
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Cells, Leaves
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial
from consist.rules.random_trees.growth import Cut, RandomCuts


class SampleEngine(Engine):
    version = 1

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        match rule.learner:
            case Ensemble(n_trees=math.inf):
                return note("engines.infinite_forest")
            case Ensemble(RandomCuts(Cut.MONDRIAN, lifetime)) if lifetime > limits.LIFETIME_SAMPLED:
                return note("engines.too_fine", name="lifetime", limit=limits.LIFETIME_SAMPLED)
            case Ensemble(RandomCuts(Cut.BALANCED, depth)) if depth > limits.DEPTH_SAMPLED:
                return note("engines.too_fine", name="depth", limit=limits.DEPTH_SAMPLED)
            case Ensemble(RandomCuts(budget=k)) if k > limits.K_SAMPLED:
                return note("engines.too_fine", name="k", limit=limits.K_SAMPLED)
        return None

    def measure(self, rule: Rule, trial: Trial) -> Measurement:
        eta, prediction = trial.eta, rule.learner.predict(trial)
        loss, estimate, trees, steady = rule.loss, prediction.estimate, prediction.trees, prediction.steady
        return Measurement(
            float(loss.excess(estimate, eta).mean()),
            float(loss.tree_excess(estimate, trees, eta).mean()) if trees else None,
            _vote_variance(steady, 2 * eta - 1) if steady and loss == ZeroOne() else None,
        )

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis:
        view, rng = trial.cached(_diagnosed), trial.stream("diagnostics", "cell means")
        partitions = [_with_means(cells, view, rng) for cells in rule.learner.cells(view)]
        if any(cells.mean is None for cells in partitions):
            partitions = [replace(cells, mean=None) for cells in partitions]
        return diagnostics.describe(partitions, view.eta, rule.loss)


def _vote_variance(leaves: Leaves, g: Array) -> float:
    """Roughly the excess's variance from label noise alone, where g = 2η − 1.

    With fixed cells, a vote that flips in one replicate in fifty can carry most of the variance, and a short
    run that sees no flip looks far more precise than it is.
    """
    from scipy.special import ndtr

    leaf = leaves.leaf[leaves.place]
    points = np.bincount(leaf)
    met = np.flatnonzero(points)
    cost_of_flip = np.bincount(leaf, g)[met]
    mean_g, n = cost_of_flip / points[met], leaves.count[met]
    flip = ndtr(-np.abs(mean_g) * np.sqrt(n / np.maximum(1 - mean_g**2, 1e-12)))
    return float(np.sum(flip * (1 - flip) * (n > 0) * (cost_of_flip / len(g)) ** 2))


def _diagnosed(trial: Trial) -> Trial:
    return trial.at(trial.problem.sobol_points(trial.stream("diagnostics"), diagnostics.POINTS))


def _with_means(cells: Cells, view: Trial, rng: np.random.Generator) -> Cells:
    if cells.mean is not None or cells.name is None or cells.low is None or cells.width is None:
        return cells
    _, first, back = np.unique(cells.name, return_index=True, return_inverse=True)
    noise = 0.5 / np.sqrt(cells.count[first] + 1)
    mean = view.problem.cell_means(cells.low[:, first], cells.width[:, first], noise, rng)[back]
    unknown = np.isnan(mean)  # for a few cells, which are too small to meet, η at their own point stands in
    return cells if unknown.mean() > 0.1 else replace(cells, mean=np.where(unknown, view.eta, mean))
