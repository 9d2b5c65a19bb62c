"""Trees whose cuts follow the ranks of the points and ignore their labels.

A median tree halves the points of every cell along a uniform coordinate (Duroux and Scornet 2018). A scale-invariant
tree is the purely random tree with a uniform rank in place of a uniform position (Biau, Devroye and Lugosi 2008).
Either spends its cuts where the points are, whatever the scale of X.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from consist.common.parameters import Parameter
from consist.rules.fitted_trees.growth import FittedCuts, TrainingPoints
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree


@dataclass(frozen=True)
class MedianCuts(FittedCuts):
    depth: int | None

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        from consist.rules.fitted_trees.tree_kernels import grow_by_rank

        return grow_by_rank(points.x, points.lists, math.inf if self.depth is None else self.depth, True, rng)

    def leaves(self, points: int) -> int:
        return points if self.depth is None else min(1 << min(self.depth, 64), points)


@dataclass(frozen=True)
class RankCuts(FittedCuts):
    k: int

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        from consist.rules.fitted_trees.tree_kernels import grow_by_rank

        return grow_by_rank(points.x, points.lists, self.k, False, rng)

    def leaves(self, points: int) -> int:
        return min(self.k + 1, points)


_DEPTH = Parameter("depth", "count", "log2(m)/2", "fitting.depth", nullable=True)
MEDIAN_FOREST = Recipe(
    "median_forest",
    "fitting.median_forest",
    (_DEPTH, N_TREES, SUBSAMPLE, COMBINE),
    trees(MedianCuts),
)
SCALE_INVARIANT_FOREST = Recipe(
    "scale_invariant_forest",
    "fitting.scale_invariant_forest",
    (K, N_TREES, SUBSAMPLE, COMBINE),
    trees(RankCuts),
)
