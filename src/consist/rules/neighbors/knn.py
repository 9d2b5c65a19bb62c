"""The nearest-neighbour rule. A point's cell is the ball that holds its neighbours.

One neighbour's label is as noisy as the test point's own (Cover and Hart 1967). With more and more neighbours, but a
vanishing share of the sample, the rule is consistent for every law (Stone 1977). Weights that fall with the rank
keep that, and on a smooth problem lower the excess by a constant factor (Samworth 2012).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note, mistake, note
from consist.problems.base import Problem
from consist.problems.losses import Loss
from consist.problems.responses import Real
from consist.records.plan import Verdict
from consist.rules.neighbors import stone
from consist.rules.neighbors.ball_laws import EqualRanks, OptimalRanks
from consist.rules.neighbors.cover_hart import of_knn
from consist.rules.neighbors.distances import EUCLIDEAN, NORM, in_shape_of_eta, is_tie, lost_distances, search_inputs
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import AtInfinity, Ending
from consist.rules.parts.learner import Cost, Learner, Prediction, Schedule
from consist.rules.parts.limits import FULL
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.schedules import limit
from consist.rules.parts.sums import Cells
from consist.rules.parts.theorems import grows_slowly
from consist.rules.parts.trial import Trial

_MOST_RANKED = 1024  # neighbours; in a plane or on a line, counting more takes less time than ranking them (measured)


@dataclass(frozen=True)
class Neighbors(Learner):
    """The mean response of the nearest training points, with equal weights or with Samworth's."""

    neighbors: int
    weighted: bool
    norm: str
    loss: Loss
    predicts_together = True

    def predict(self, trial: Trial) -> Prediction:
        return Prediction(self._search(trial)[0])

    @classmethod
    def predict_each(cls, learners: Sequence[Self], trial: Trial) -> Iterator[Prediction]:
        """Yield the prediction of each of `learners`, k-NN rules that differ in k, from one search for the largest k.

        A k so large that a search of its own is quicker gets one.
        """
        from consist.rules.neighbors.search_kernels import weigh_nearest

        d, totals = trial.problem.d, {}
        if ranked := [one for one in learners if one.weighted or d > 2 or one.neighbors <= _MOST_RANKED]:
            weights = np.zeros((len(ranked), max(one.neighbors for one in ranked)))
            for row, one in zip(weights, ranked, strict=True):
                row[: one.neighbors] = one._weights(d)
            totals = dict(zip(ranked, weigh_nearest(*search_inputs(trial, ranked[0].norm), weights)[0], strict=True))
        return (Prediction(one._estimate(totals[one])) if one in totals else one.predict(trial) for one in learners)

    def cells(self, trial: Trial) -> list[Cells]:
        """Return one entry: for each test point the ball of its k neighbours, with their count, total and diameter."""
        k, (estimate, radius) = self.neighbors, self._search(trial)
        return [Cells(np.full(trial.test_points, k), k * estimate, diameter=2 * np.sqrt(radius))]

    def stone_conditions(self, trial: Trial) -> dict[str, float]:
        """Return one replicate's `stone_ratio`, `weighted_distance` and `largest_weight`: see `stone`."""
        weights = self._weights(trial.problem.d)
        return stone.of_nearest(trial, self.norm, self.neighbors, lambda distance: weights)

    def _search(self, trial: Trial) -> tuple[Array, Array]:
        """Return the estimates at the n test points, and the (n,) squared distances of their farthest neighbours."""
        from consist.rules.neighbors.search_kernels import count_nearest, weigh_nearest

        if self.weighted:
            (total,), radius = weigh_nearest(*search_inputs(trial, self.norm), self._weights(trial.problem.d)[None])
        else:
            total, radius = count_nearest(*search_inputs(trial, self.norm), self.neighbors)
        return self._estimate(total), radius

    def _weights(self, d: int) -> Array:
        """Return the (k,) weights by rank in d dimensions: Samworth's, or all 1, so that label totals are exact."""
        return optimal_weights(self.neighbors, d) if self.weighted else np.ones(self.neighbors)

    def _estimate(self, total: Array) -> Array:
        """Return the estimate of η at n points, from the (C, n) totals of their neighbours' responses under `_weights`.

        C is the number of classes, or 1 for a binary or real response.
        """
        if not self.weighted:
            total = total / self.neighbors
        elif not isinstance(self.loss.response, Real):  # labels can tie exactly, whichever way their sums were rounded
            total = np.where(is_tie(total, self.loss), self.loss.empty, total.round(10))
        return in_shape_of_eta(total)

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        ranked = 1e-8 * self.neighbors if self.weighted or d > 2 else 1e-7 * math.sqrt(self.neighbors)
        visited = min(m, 64 * 1.9 ** min(d, 60))
        seconds = 2e-8 * m * d + test_points * (ranked + 3e-10 * visited * d)
        return Cost(seconds, (24 * d + 100.0) * m + 100 * d * test_points)

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        return lost_distances(crowding, m)

    def neighborhood_law(self, d: int) -> EqualRanks | OptimalRanks:
        """Return its weights as a function of a neighbour's rank, which the `cells` engine integrates."""
        k, max_norm = self.neighbors, self.norm != EUCLIDEAN
        return OptimalRanks(max_norm, k, d) if self.weighted else EqualRanks(max_norm, k)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on Stone's conditions for k neighbours: k → ∞ and k/m → 0."""
        return grows_slowly(note("theory.stone"), schedule, "neighbors")

    def limit(self, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞ where Stone's conditions fail, as when k or k/m is constant."""
        if (share := limit(("/", schedule["neighbors"], "m"))) and 0 < share < 1:  # the ball of x stays the same
            return AtInfinity(replace(self, neighbors=FULL), int(FULL / share), 1 / share)
        return of_knn(schedule, partial(optimal_weights, d=problem.d) if self.weighted else None)


def optimal_weights(k: int, d: int) -> Array:
    """Return Samworth's (k,) weights, which add up to 1. The ith is ∫ (1 + d/2)(1 − t^(2/d)) from (i − 1)/k to i/k."""
    t = np.arange(k + 1) / k
    return np.diff((1 + d / 2) * t - d / 2 * t ** (1 + 2 / d))


def _knn(at: Setting, neighbors: int, weights: str = "uniform", norm: str = EUCLIDEAN) -> Neighbors:
    """Return the k-NN rule with these parameters, or raise a ConfigError if `neighbors` exceeds the sample size."""
    if neighbors > at.m:
        raise mistake("rules.too_many_neighbors", neighbors=neighbors, m=at.m)
    return Neighbors(neighbors, weights == "optimal", norm, at.loss)


KNN = Recipe(
    "knn",
    "choices.knn",
    (
        Parameter("neighbors", "count", "m^(4/(d+4))", "choices.neighbors", low=1, high=10**18),
        Parameter("weights", "text", "uniform", "fitting.weights", optional=True, choices=("uniform", "optimal")),
        NORM,
    ),
    _knn,
    caveat=note("rules.ball"),
)
