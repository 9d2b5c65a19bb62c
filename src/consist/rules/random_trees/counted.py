"""What the trees of k cuts share, wherever in a leaf those cuts fall: their theorem, and the sums in its proof."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules import exact
from consist.rules.parts.learner import Schedule
from consist.rules.parts.theorems import TREE_THEOREM, grows_slowly
from consist.rules.random_trees.growth import Cut, RandomCuts


@dataclass(frozen=True)
class CountedCuts(RandomCuts):
    """k cuts, each of a uniform leaf. The cell of x is then cut at step i with probability 1/i."""

    budget_name, largest_budget = "k", limits.K_SAMPLED

    @abstractmethod
    def sizes(self, problem: Problem) -> dict[str, TheoryValue]:
        """Return what is known of the mean side, volume and diameter of the cell of X, by quantity.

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
        # The bootstrap too: given multiplicities w, Lemma 6.4's argument gives E|η̂ − η̄| ≤ ½·√(Σw²)/Σw ≈ 1/√(2N).
        return grows_slowly(TREE_THEOREM, schedule, "k")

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
