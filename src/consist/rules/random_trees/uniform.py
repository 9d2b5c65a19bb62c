"""The purely random tree and its forest (the textbook's Theorem 6.5; Biau, Devroye and Lugosi 2008).

k times, a uniform leaf is cut on a uniform axis at a uniform place.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from consist.common.arrays import Array
from consist.problems.base import Problem
from consist.records.plan import TheoryValue
from consist.rules import exact
from consist.rules.grid import GridLaw
from consist.rules.parts.cell_law import CellDraws, CellLaw, MeanOffset, Tilting
from consist.rules.parts.recipe import BOOTSTRAP, COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees
from consist.rules.random_trees.counted import CountedCuts
from consist.rules.random_trees.growth import Cut

_SMALLEST_THETA = -1.5  # cuts are then four times as frequent; at −2 the tilted law does not exist


@dataclass(frozen=True)
class UniformCutsLaw(CellLaw):
    """The cell of x after k ≥ 1 uniform cuts.

    It is cut at step i with chance 1/i, and a cut keeps a share w of the side with density about 2w. So E volume^θ ≈
    k^(−θ/(2+θ)), and the tilt by volume^θ makes cuts 2/(2+θ) times as frequent. Under θ > 0 each of the few cuts
    favours w^θ. Under θ < 0 there are many, and their weights would drift apart. So those favour (below·above)^(θ/2),
    which makes a cell's weight depend only on where its faces end up.
    """

    k: int

    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        from consist.rules.random_trees.cut_kernels import uniform_cuts

        thetas = np.array(tilting.compared, float)
        below, above, depth, waited, ratios = uniform_cuts(u, float(self.k), tilting.axis, tilting.theta, thetas, rng)
        ratios *= np.exp(np.outer(thetas / (2 + thetas), waited / self.d))[:, None]
        return CellDraws(below, above, ratios, depth)

    @property
    def cuts(self) -> float:
        return 1 + math.log(self.k + 1)

    def theta_for(self, volume: float) -> float:
        # Under θ, the mean of −log volume is 2·log k/(2 + θ)².
        theta = math.sqrt(2 * math.log(self.k + 2) / max(-math.log(volume), 1e-9)) - 2
        return min(max(theta, _SMALLEST_THETA), 0.0)

    def drift(self, u: Array) -> MeanOffset:
        """Return the (d, n) mean offsets of the cells' centres from the points u, and a rough side of the larger cells.

        The offset is (½ − u)·Π(1 − 1/(2d·i)) over the k steps i. The side is the step for taking the slope of η.
        """
        from scipy.special import poch

        # A cut halves the expected offset on its axis, wherever x lies in the side. That leaves Π(1 − c/i).
        c = 1 / (2 * self.d)
        left = float(poch(float(self.k + 1), -c) / math.gamma(1 - c))
        return MeanOffset((0.5 - u) * left, (self.k + 1) ** (-c / 2))


@dataclass(frozen=True)
class UniformCuts(CountedCuts):
    """Each cut falls at a uniform place on a uniform axis."""

    cut = Cut.UNIFORM
    log_shrinkage = Decimal("0.5"), Decimal("0.5")  # the share that x keeps has density 2w, so −log w is Exp(2)

    def law(self, d: int) -> CellLaw:
        """Return the law of the cell of x after k uniform cuts, which for k = 0 is the whole cube."""
        return UniformCutsLaw(d, int(self.budget)) if self.budget else GridLaw(d, 1.0, depth=0)

    def sizes(self, problem: Problem) -> dict[str, TheoryValue]:
        k, d = int(self.budget), problem.d
        shrink = {"side": 1 / (3 * d), "side_squared": 1 / (2 * d), "volume": 1 / 3}
        found = {name: TheoryValue(exact.product(c, k)) for name, c in shrink.items() if problem.uniform}
        bound = exact.product(1 / (4 * d), k)
        found["side"] = found.get("side", TheoryValue())._replace(bound=bound)
        return found | {"diameter": TheoryValue(found["side"].exact if d == 1 else None, min(d * bound, d**0.5))}


RANDOM_TREE = Recipe(
    "random_tree",
    "choices.random_tree",
    (K, BOOTSTRAP, SUBSAMPLE),
    trees(lambda k: UniformCuts(k)),
    replicates=128,  # it is cheap and noisy
)
RANDOM_FOREST = Recipe(
    "random_forest", "choices.random_forest", (K, N_TREES, BOOTSTRAP, SUBSAMPLE, COMBINE), RANDOM_TREE.build
)
