"""The nearest-neighbour rule. A point's cell is the ball that holds its neighbours.

One neighbour's label is as noisy as the test point's own (Cover and Hart 1967). With more and more neighbours, but a
vanishing share of the sample, the rule is consistent for every law (Stone 1977). Weights that fall with the rank
keep that, and on a smooth problem lower the excess by a constant factor (Samworth 2012).
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import mistake, note
from consist.rules.fitted_trees.growth import all_points
from consist.rules.parts.learner import Cells, Learner, Prediction
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.trial import Sample, Trial

if TYPE_CHECKING:
    from consist.rules.neighbors.kd_tree import KdTree


@dataclass(frozen=True)
class Neighbors(Learner):
    neighbors: int
    weighted: bool = False

    def predict(self, trial: Trial) -> Prediction:
        (cells,) = self.cells(trial)
        return Prediction(cells.positive / cells.count)

    def cells(self, trial: Trial) -> list[Cells]:
        from consist.rules.neighbors.search_kernels import count_nearest

        k, sample = self.neighbors, trial.sample
        weights = optimal_weights(k, trial.problem.d) if self.weighted else None
        plus, radius = count_nearest(
            sample.cached(sample_tree), sample.cached(all_points).y, trial.cached(walk), k, weights
        )
        # Weights can tie exactly, and a tie votes +1 whichever way their sum was rounded.
        positive = k * plus.round(10) if self.weighted else plus
        return [Cells(np.full(trial.test_points, k), positive, diameter=2 * radius)]


def optimal_weights(k: int, d: int) -> Array:
    """The ith weight is the integral of (1 + d/2)(1 − t^(2/d)) from (i − 1)/k to i/k. They add up to 1."""
    t = np.arange(k + 1) / k
    return np.diff((1 + d / 2) * t - d / 2 * t ** (1 + 2 / d))


def sample_tree(sample: Sample) -> "KdTree":
    from consist.rules.neighbors.kd_tree import build

    return build(sample.cached(all_points).x)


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
