"""The cell of x in a regular grid, which is not random at all."""

from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.cell_law import CellDraws, CellLaw, Tilting


def in_bin(u: Array, bins: Array | float) -> tuple[Array, Array]:
    """The distances from u down and up to the ends of its bin, among equal bins of [0, 1]."""
    place = np.where(u < 1, u * bins - np.floor(u * bins), 1.0)
    return place / bins, (1 - place) / bins


@dataclass(frozen=True)
class GridLaw(CellLaw):
    bins: float
    depth: int | None = None  # if it is a tree that has no choice of cuts
    fixed = True

    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        depth = None if self.depth is None else np.full(u.shape[1], self.depth)
        return CellDraws(*in_bin(u, self.bins), np.ones((len(pull.compared), *u.shape)), depth)

    def names(self, u: Array) -> Array:
        return np.asarray(np.minimum(np.floor(u * self.bins), self.bins - 1))
