"""What the trees of k cuts share, wherever in a leaf those cuts fall: their theorem, and the sums in its proof."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.formula import Tree
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules import exact
from consist.rules.parts.endings import NO_LIMIT, Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.limits import full_or_empty, settled_by_size
from consist.rules.parts.schedules import bounds
from consist.rules.parts.theorems import TREE_THEOREM, grows_slowly, points_seen
from consist.rules.random_trees.growth import Cut, RandomCuts

_MOST_DEVIATIONS = 7  # beyond which a normal probability is lost beside 1


@dataclass(frozen=True)
class CountedCuts(RandomCuts):
    """k cuts, each of a uniform leaf. The cell of x is then cut at step i with probability 1/i."""

    budget_name, largest_budget = "k", limits.K_SAMPLED
    log_shrinkage: ClassVar[tuple[Tree, Tree]]  # the mean and the mean square of what a cut takes from the log volume

    @abstractmethod
    def sizes(self, problem: Problem) -> dict[str, TheoryValue]:
        """Return by name the exact values or bounds of the mean side, squared side, volume or diameter of X's cell.

        A cut multiplies the mean of a side, of its square or of the volume by some 1 − c, so after k steps that mean is
        Π(1 − c/i) (the proof of the textbook's Theorem 6.5).
        """

    def mean_leaves(self, d: int) -> float:
        return self.budget + 1

    def sides(self, u: Array, rng: np.random.Generator) -> Array:
        d, n = u.shape
        low, high, left = np.zeros((d, n)), np.ones((d, n)), np.full(n, float(self.budget))
        while len(live := np.flatnonzero(left)):
            at = rng.integers(d, size=len(live)), live
            cut = low[at] + (high[at] - low[at]) * (rng.random(len(live)) if self.cut is Cut.UNIFORM else 0.5)
            low[at], high[at] = np.where(u[at] < cut, (low[at], cut), (cut, high[at]))
            left[live] = np.floor(left[live] * rng.random(len(live)))
        return np.asarray(high - low)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on the conditions of Theorem 6.5: k → ∞, and k/a → 0 for a tree that sees a points."""
        # The bootstrap too: given multiplicities w, Lemma 6.4's argument gives E|η̂ − η̄| ≤ ½·√(Σw²)/Σw ≈ 1/√(2N).
        return grows_slowly(TREE_THEOREM, schedule, "k")

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞, from the volume V of the cell of x, whose logarithm is near normal.

        The cell is cut about Poisson(log k) times, so −log V has the mean μ·log k and the variance ν·log k, where μ and
        ν are `log_shrinkage`. With a points, a·V then tends to 0 or to ∞, and never stays in between.
        """
        if settled := settled_by_size(forest, schedule, problem, schedule["k"], type(self)):
            return settled
        mean, variance = (("*", moment, ("log", schedule["k"])) for moment in self.log_shrinkage)
        low, high = bounds(("/", ("-", mean, ("log", points_seen(schedule)[1])), ("sqrt", variance)))
        if low != high or _MOST_DEVIATIONS < abs(low) < math.inf:
            return NO_LIMIT
        return full_or_empty(forest, schedule, problem, NormalDist().cdf(low))

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        k = int(self.budget)
        found = exact.depth(k) | self.sizes(problem) | (exact.counts(k + 1, seen) if independent else {})
        if problem.uniform:
            volume = found["volume"].exact or 0.0
            found["cell_count"] = TheoryValue(seen * volume)
            if independent and (seen == 1 or (k == 1 and self.cut is Cut.UNIFORM)):
                empty = 1 - volume if seen == 1 else 2 / ((seen + 1) * (seen + 2))
                found["empty_cell"] = found["empty_cell"]._replace(exact=empty)
        return found
