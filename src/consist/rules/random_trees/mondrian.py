"""The Mondrian tree of lifetime λ: each face lies an independent Exp(1)/λ from x, or at the cube's own face.

So before clipping a side is Gamma(2)/λ with x uniform in it, and the tilt by side^θ makes it Gamma(2 + θ)/λ.
The law is from Mourtada, Gaïffas and Scornet (2020).
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.cell_law import CellDraws, CellLaw, MeanOffset, Tilting

_SMALLEST_THETA = -1.95
_DIGAMMA_OF_2 = 1 - np.euler_gamma


@dataclass(frozen=True)
class MondrianLaw(CellLaw):
    lifetime: float

    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        side = np.maximum(rng.standard_gamma(2 + pull.by_axis(self.d)), 1e-100)
        place, length = rng.random(u.shape), side / self.lifetime
        ratios = np.array([side**theta / math.gamma(2 + theta) for theta in pull.compared]).reshape(-1, *u.shape)
        return CellDraws(np.minimum(place * length, u), np.minimum((1 - place) * length, 1 - u), ratios)

    def theta_for(self, volume: float) -> float:
        # The mean of log Gamma(a) is the digamma function, whose inverse is near 1/log(1 + e^−y).
        wanted = math.log(volume) / self.d + math.log(self.lifetime)
        return 0.0 if wanted >= _DIGAMMA_OF_2 else max(1 / math.log1p(math.exp(-wanted)) - 2, _SMALLEST_THETA)

    def drift(self, u: Array) -> MeanOffset:
        offset = (np.expm1(-self.lifetime * u) - np.expm1(-self.lifetime * (1 - u))) / (2 * self.lifetime)
        return MeanOffset(offset, 0.5 / (1 + self.lifetime))
