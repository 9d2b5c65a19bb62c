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
from consist.problems.densities import has_density
from consist.records.plan import Conditions, Verdict
from consist.rules.fitted_trees.growth import FittedCuts, TrainingPoints
from consist.rules.neighbors.cover_hart import of_copying_trees
from consist.rules.parts.endings import NO_DERIVATION, Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.limits import full_or_empty
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees
from consist.rules.parts.schedules import assuming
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
        """Return the verdict on a median forest's consistency, for which X must have a density.

        Trees of a given depth need depth → ∞ and 2^depth/a → 0, where each sees a points. Fully grown ones need a → ∞,
        a/m → 0, ever more trees, and a continuous η.
        """
        dense = _on_a_line(problem) or has_density(problem)
        if self.depth is not None:
            return assuming(note("theory.has_density"), dense, deepens_slowly(schedule))
        verdict = subsamples_differ(note("theory.full_median"), schedule)
        return assuming(note("theory.density_and_continuity"), dense and bool(problem.continuous), verdict)

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞, if the trees are consistent or fully grown, and else "unknown"."""
        if self.depth is not None:
            return _if_met(self.conditions(schedule, problem), forest, schedule, problem)
        if _on_a_line(problem) or has_density(problem):
            return of_copying_trees(forest, schedule, nearest=problem.d == 1)
        return NO_DERIVATION

    @property
    def fully_grown(self) -> bool:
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
        """Return the verdict on consistency: k → ∞ and k/a → 0 for trees that see a points, and X without atoms."""
        verdict = grows_slowly(note("theory.scale_invariant"), schedule, "k")
        return assuming(note("theory.no_atoms"), not problem.atoms(), verdict)

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞ if the conditions for consistency are met, and else "unknown"."""
        return _if_met(self.conditions(schedule, problem), forest, schedule, problem)


def _on_a_line(problem: Problem) -> bool:
    """Return whether X is a number with no atoms. Its rank then has a density, and cuts by rank see nothing else."""
    return problem.d == 1 and not problem.atoms()


def _if_met(verdict: Verdict, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
    """Return the limit of the excess for cells that shrink and fill, if the `verdict` is met, and else "unknown"."""
    return full_or_empty(forest, schedule, problem, 0) if verdict.conditions is Conditions.MET else NO_DERIVATION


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
    version=2,
)
