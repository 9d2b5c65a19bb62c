"""Centred trees, which cut a uniform axis at its midpoint. After c cuts, a side is a bin among 2^c.

With k cuts in all, the cell of x is cut at step i with chance 1/i. In a balanced tree it is cut `depth`
times, so that the cuts on the axes are multinomial. The tilt by side^θ makes an axis 2^−θ times as likely.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.grid_law import in_bin
from consist.rules.parts.cell_law import CellDraws, CellLaw, Tilting

_HIGHEST_RATE = 3


def _share_out(cuts: Array | int, rates: Array, rng: np.random.Generator) -> Array:
    """The (d, n) cuts on each axis."""
    return np.asarray(rng.multinomial(cuts, (rates / rates.sum(axis=0)).T).T)


@dataclass(frozen=True)
class MidpointCutsLaw(CellLaw):
    k: int

    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        from consist.rules.random_trees.cut_kernels import count_cuts

        rates, compared = 2 ** -pull.by_axis(self.d), 2 ** -np.array(pull.compared, float)[:, None, None]
        later, waited = count_cuts(float(self.k), rates.mean(axis=0), rng)
        cuts = _share_out(later, rates, rng)
        ratios = np.exp(np.log(compared) * cuts + (1 - compared) * waited / self.d)
        cuts += rng.integers(self.d, size=len(later)) == np.arange(self.d)[:, None]  # the first is never tilted
        return CellDraws(*in_bin(u, np.ldexp(1.0, cuts)), ratios, cuts.sum(axis=0))

    @property
    def cuts(self) -> float:
        return 1 + math.log(self.k + 1)

    def theta_for(self, volume: float) -> float:
        rate = -math.log2(volume) / math.log(self.k + 2)
        return -math.log2(min(max(rate, 1), _HIGHEST_RATE))


@dataclass(frozen=True)
class BalancedLaw(CellLaw):
    depth: int

    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        cuts = _share_out(self.depth, 2 ** -pull.by_axis(self.d), rng)
        # All cells have one volume, so a tilt on every axis changes nothing.
        compared = 2 ** -np.maximum(pull.compared, 0.0)[:, None, None]
        ratios = np.exp(np.log(compared) * cuts - self.depth * np.log1p((compared - 1) / self.d))
        return CellDraws(*in_bin(u, np.ldexp(1.0, cuts)), ratios, cuts.sum(axis=0))
