"""Trees whose cuts follow the labels: each cut lowers the Gini impurity most (Breiman 2001).

With a limit of k cuts the best are made first. Without one a tree grows until each leaf has one label.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from consist.common.parameters import Parameter, Values
from consist.messages import mistake
from consist.rules.fitted_trees.growth import FittedCuts, TrainingPoints
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, K, Recipe, Setting, trees
from consist.rules.parts.resamplers import Bootstrap

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree


@dataclass(frozen=True)
class GreedyCuts(FittedCuts):
    k: int | None
    min_leaf: int
    max_features: int
    honest: bool = False

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        from consist.rules.fitted_trees.tree_kernels import grow_greedy

        return grow_greedy(
            points.x, points.lists, points.y, points.times, self.k, self.min_leaf, self.max_features, rng
        )

    def leaves(self, points: int) -> int:
        return max(1, min(points // self.min_leaf, points if self.k is None else self.k + 1))


def _checked(at: Setting, values: Values) -> Values:
    if values["max_features"] > at.d:
        raise mistake("rules.too_many_features", d=at.d)
    return values


_K = replace(K, doc="choices.greedy_k", nullable=True)
_MIN_LEAF = Parameter("min_leaf", "count", 1, "choices.min_leaf", low=1, high=10**18)
_MAX_FEATURES = Parameter("max_features", "count", "d", "choices.max_features", low=1)
_HONEST = Parameter("honest", "flag", False, "fitting.honest", optional=True)
CART = Recipe(
    "cart",
    "choices.cart",
    (_K, _MIN_LEAF, _MAX_FEATURES, SUBSAMPLE, _HONEST),
    trees(GreedyCuts),
    complete=_checked,
    version=2,
)
BREIMAN_FOREST = Recipe(
    "breiman_forest",
    "choices.breiman_forest",
    (_K, N_TREES, _MIN_LEAF, replace(_MAX_FEATURES, default="floor(sqrt(d))"), SUBSAMPLE, _HONEST, COMBINE),
    trees(GreedyCuts, resampler=Bootstrap()),
    complete=_checked,
    version=2,
)
