"""Trees whose cuts follow the labels: each cut lowers the Gini impurity most (Breiman 2001).

With a limit of k cuts the best are made first. Without one a tree grows until each leaf has one label.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from consist.common.parameters import Parameter, Values
from consist.messages import mistake, note
from consist.problems.base import Problem
from consist.problems.losses import Combine
from consist.records.plan import Conditions, TheoryValue, Verdict
from consist.rules import exact
from consist.rules.fitted_trees.growth import FittedCuts, TrainingPoints
from consist.rules.neighbors.cover_hart import of_copying_trees
from consist.rules.parts.endings import NO_DERIVATION, Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, K, Recipe, Setting, trees
from consist.rules.parts.resamplers import Bootstrap
from consist.rules.parts.theorems import subsamples_differ

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree


@dataclass(frozen=True)
class GreedyCuts(FittedCuts):
    """At most k cuts, each the best on `max_features` random coordinates that leaves `min_leaf` points a side."""

    k: int | None
    min_leaf: int
    max_features: int
    honest: bool = False

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        """Return one CART tree grown on these points: each cut lowers the impurity, or the sum of squares, most."""
        from consist.rules.fitted_trees.tree_kernels import grow_greedy

        return grow_greedy(
            points.x, points.lists, points.y, points.times, self.k, self.min_leaf, self.max_features, rng
        )

    def leaves(self, points: int) -> int:
        return max(1, min(points // self.min_leaf, points if self.k is None else self.k + 1))

    def _copies_the_nearest(self, schedule: Schedule, problem: Problem) -> bool:
        """Return whether each tree is the 1-NN rule on its points, as a fully grown one on a line is."""
        return self.k is None and schedule["min_leaf"] == 1 and not self.honest and problem.d == 1

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return "unknown", as the cuts follow the labels, except for subsampled, fully grown trees in one dimension.

        Those are bagged 1-NN, and get the verdict of its theorem.
        """
        if self._copies_the_nearest(schedule, problem) and schedule.get("subsample") is not None:
            return subsamples_differ(note("theory.bagging"), schedule)
        return Verdict(Conditions.UNKNOWN, note("theory.may_not_shrink" if self.honest else "theory.follows_labels"))

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞ if each tree is the 1-NN rule on its points, and else "unknown"."""
        if self._copies_the_nearest(schedule, problem) and not problem.atoms():  # on an atom, all of its labels vote
            return of_copying_trees(forest, schedule, nearest=True)
        return NO_DERIVATION

    @property
    def fully_grown(self) -> bool:
        return self.k is None and self.min_leaf == 1 and not self.honest

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        """Return by name bounds on the chance that a leaf holds few voting points, or nothing unless `independent`.

        Only an honest tree has voting points that are independent of its cells. They are half of the `seen` points.
        """
        return exact.counts(self.leaves(seen // 2), seen - seen // 2) if independent else {}


def _checked(at: Setting, values: Values) -> Values:
    """Return the values as they are. Raises ConfigError if `max_features` is more than d."""
    if values["max_features"] > at.d:
        raise mistake("rules.too_many_features", d=at.d)
    return values


def _forest_values(at: Setting, values: Values) -> Values:
    """Return the checked values of a forest. Unless they say otherwise, honest trees are averaged, as in grf.

    Their small leaves often tie. A tie votes +1, and would tip a majority of trees wherever η is a little below ½.
    """
    averaged = {COMBINE.name: str(Combine.AVERAGE)} if values.get("honest") else {}
    return {**averaged, **_checked(at, values)}


def _identity(values: Values) -> Values:
    """Return the parameters that go into a stored result's key: all of them, and for honest trees a version number."""
    return {**values, "version": 2} if values.get("honest") else values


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
    identity=_identity,
    version=2,
)
BREIMAN_FOREST = Recipe(
    "breiman_forest",
    "choices.breiman_forest",
    (_K, N_TREES, _MIN_LEAF, replace(_MAX_FEATURES, default="floor(sqrt(d))"), SUBSAMPLE, _HONEST, COMBINE),
    trees(GreedyCuts, resampler=Bootstrap()),
    surprising=("k",),  # Breiman's own trees are fully grown
    complete=_forest_values,
    identity=_identity,
    version=2,
)
