"""The nearest-neighbour rule. A point's cell is the ball that holds its neighbours.

One neighbour's label is as noisy as the test point's own (Cover and Hart 1967). With more and more neighbours, but a
vanishing share of the sample, the rule is consistent for every law (Stone 1977). Weights that fall with the rank
keep that, and on a smooth problem lower the excess by a constant factor (Samworth 2012).
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note, mistake, note
from consist.problems.base import Problem
from consist.records.plan import Verdict
from consist.rules.neighbors.cover_hart import of_knn
from consist.rules.parts.digits import Crowding, harmful
from consist.rules.parts.endings import Ending
from consist.rules.parts.learner import Cost, Learner, Prediction, Schedule
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.sums import Cells
from consist.rules.parts.theorems import grows_slowly
from consist.rules.parts.trial import Sample, Trial

if TYPE_CHECKING:
    from consist.rules.neighbors.kd_tree import KdTree


_FARTHEST = 1e154  # its square, and that of its inverse, are the last that 64 bits hold


@dataclass(frozen=True)
class Neighbors(Learner):
    neighbors: int
    weighted: bool = False

    def predict(self, trial: Trial) -> Prediction:
        (cells,) = self.cells(trial)
        return Prediction(cells.total / cells.count)

    def cells(self, trial: Trial) -> list[Cells]:
        from consist.rules.neighbors.search_kernels import count_nearest

        k, sample = self.neighbors, trial.sample
        weights = optimal_weights(k, trial.problem.d) if self.weighted else None
        plus, radius = count_nearest(sample.cached(sample_tree), sample.whole[1], trial.cached(walk), k, weights)
        # Weights can tie exactly, and a tie votes +1 whichever way their sum was rounded.
        total = k * plus.round(10) if self.weighted else plus
        return [Cells(np.full(trial.test_points, k), total, diameter=2 * radius)]

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        ranked = 1e-8 * self.neighbors if self.weighted or d > 2 else 1e-7 * math.sqrt(self.neighbors)
        visited = min(m, 64 * 1.9 ** min(d, 60))
        seconds = 2e-8 * m * d + test_points * (ranked + 3e-10 * visited * d)
        return Cost(seconds, (24 * d + 100.0) * m + 100 * d * test_points)

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        return lost_distances(crowding, m)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        return grows_slowly(note("theory.stone"), schedule, "neighbors")

    def limit(self, schedule: Schedule, problem: Problem) -> Ending:
        return of_knn(schedule, partial(optimal_weights, d=problem.d) if self.weighted else None)


def lost_distances(crowding: Crowding, m: int) -> Note | None:
    """Return a warning if distances among m points are too large or too small to square in 64 bits, and else None."""
    size, varying = np.abs(crowding.x), np.ptp(crowding.x, axis=1) > 0
    tiny = (size[varying] < 1e16 / _FARTHEST).all(axis=0)  # larger numbers do not lie so close
    too_near = tiny.any() and harmful(crowding.crowded(crowding.x, 1 / _FARTHEST, m) * tiny)
    return note("fitting.squares") if too_near or harmful(size > _FARTHEST) else None


def optimal_weights(k: int, d: int) -> Array:
    """The ith weight is the integral of (1 + d/2)(1 − t^(2/d)) from (i − 1)/k to i/k. They add up to 1."""
    t = np.arange(k + 1) / k
    return np.diff((1 + d / 2) * t - d / 2 * t ** (1 + 2 / d))


def sample_tree(sample: Sample) -> "KdTree":
    from consist.rules.neighbors.kd_tree import build

    return build(sample.whole[0])


def walk(trial: Trial) -> "KdTree":
    """The test points, in an order that takes short steps."""
    from consist.rules.neighbors.kd_tree import build

    return build(trial.test, leaf_size=4)


def _knn(at: Setting, neighbors: int, weights: str = "uniform") -> Neighbors:
    if neighbors > at.m:
        raise mistake("rules.too_many_neighbors", neighbors=neighbors, m=at.m)
    return Neighbors(neighbors, weights == "optimal")


KNN = Recipe(
    "knn",
    "choices.knn",
    (
        Parameter("neighbors", "count", "m^(4/(d+4))", "choices.neighbors", low=1, high=10**18),
        Parameter("weights", "text", "uniform", "fitting.weights", optional=True, choices=("uniform", "optimal")),
    ),
    _knn,
    caveat=note("rules.ball"),
)
