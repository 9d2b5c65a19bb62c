"""The textbook's purely random tree: k times, a uniform leaf is cut on a uniform axis at a uniform place.

The cell of x is cut at step i with chance 1/i, and a cut keeps a share w of the side with density about 2w.
So E volume^θ ≈ k^(−θ/(2+θ)), and the tilt by volume^θ makes cuts 2/(2+θ) times as frequent. Under θ > 0 each of
the few cuts favours w^θ. Under θ < 0 there are many, and their weights would drift apart. So those favour
(below·above)^(θ/2), which makes a cell's weight depend only on where its faces end up.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.cell_law import CellDraws, CellLaw, MeanOffset, Tilting

_SMALLEST_THETA = -1.5


@dataclass(frozen=True)
class UniformCutsLaw(CellLaw):
    k: int

    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        from consist.rules.random_trees.cut_kernels import uniform_cuts

        thetas = np.array(pull.compared, float)
        below, above, depth, waited, ratios = uniform_cuts(u, float(self.k), pull.axis, pull.theta, thetas, rng)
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
        from scipy.special import poch

        # A cut halves the expected offset on its axis, wherever x lies in the side. That leaves Π(1 − c/i).
        c = 1 / (2 * self.d)
        left = float(poch(float(self.k + 1), -c) / math.gamma(1 - c))
        return MeanOffset((0.5 - u) * left, (self.k + 1) ** (-c / 2))
