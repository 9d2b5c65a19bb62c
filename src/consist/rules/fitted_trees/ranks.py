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
from consist.messages import note
from consist.problems.base import Problem
from consist.records.plan import Conditions, Verdict
from consist.rules.fitted_trees.growth import FittedCuts, TrainingPoints
from consist.rules.parts.learner import Schedule
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees
from consist.rules.parts.theorems import deepens_slowly, grows_slowly, subsamples_differ

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree


@dataclass(frozen=True)
class MedianCuts(FittedCuts):
    """Every cell is cut at the median of a uniform coordinate, to this depth, or with None to single points."""

    depth: int | None

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        from consist.rules.fitted_trees.tree_kernels import grow_by_rank

        return grow_by_rank(points.x, points.lists, math.inf if self.depth is None else self.depth, True, rng)

    def leaves(self, points: int) -> int:
        return points if self.depth is None else min(1 << min(self.depth, 64), points)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        if self.depth is None:
            return _without_atoms(subsamples_differ(note("theory.full_median"), schedule), problem)
        return _without_atoms(deepens_slowly(schedule), problem)

    def has_pure_leaves(self, problem: Problem) -> bool:
        return self.depth is None


@dataclass(frozen=True)
class RankCuts(FittedCuts):
    """k times, a uniform leaf is cut at a uniform rank along a uniform coordinate."""

    k: int

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        from consist.rules.fitted_trees.tree_kernels import grow_by_rank

        return grow_by_rank(points.x, points.lists, self.k, False, rng)

    def leaves(self, points: int) -> int:
        return min(self.k + 1, points)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        return _without_atoms(grows_slowly(note("theory.scale_invariant"), schedule, "k"), problem)


def _without_atoms(verdict: Verdict, problem: Problem) -> Verdict:
    """Return the verdict, or `unknown` if X has atoms: a cut by rank cannot part them, and the proofs assume none."""
    if verdict.conditions is Conditions.MET and (atoms := problem.atoms()):
        return Verdict(Conditions.UNKNOWN, note("laws.needs_no_atoms", name=f"x{atoms[0] + 1}"))
    return verdict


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
