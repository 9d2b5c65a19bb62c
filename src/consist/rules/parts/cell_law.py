"""CellLaw: what is the cell of x, with no data? It is all that the `cells` engine needs to know of a partition.

A cell is held as the distances from x to its faces, so that it keeps its digits however small it is.

Errors often hide in rare cells, so a law can be tilted by a power θ. A positive θ favours cells in
proportion to about side^θ on one axis, and a negative one in proportion to about volume^θ. A law need only
report the exact ratio of each tilted density to the true one: `laws/tilts.py` turns those into weights.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from consist.common.arrays import Array

EVERY_AXIS = -1


class Tilting(NamedTuple):
    """How each of n cells is to be tilted."""

    theta: Array  # 0 for the true law
    axis: Array  # the one that θ acts on, or EVERY_AXIS
    compared: tuple[float, ...]  # the values of θ whose density ratios are wanted

    @staticmethod
    def none(n: int) -> "Tilting":
        return Tilting(np.zeros(n), np.full(n, EVERY_AXIS), ())

    def by_axis(self, d: int) -> Array:
        """θ as a (d, n) array."""
        return np.where((self.axis == EVERY_AXIS) | (self.axis == np.arange(d)[:, None]), self.theta, 0.0)


class CellDraws(NamedTuple):
    """One cell around each of n points of the cube."""

    below: Array  # (d, n) distances to the faces
    above: Array
    ratios: Array  # (compared θ, d, n): each axis's factor in the tilted density over the true one
    depth: Array | None = None


class MeanOffset(NamedTuple):
    offset: Array  # the mean offset of a cell's centre from its point
    reach: float  # a guess at the length of the cells that cause the bias


@dataclass(frozen=True)
class CellLaw(ABC):
    d: int
    fixed: ClassVar[bool] = False  # every tree has the same cells

    @abstractmethod
    def draw(self, u: Array, pull: Tilting, rng: np.random.Generator) -> CellDraws:
        """Independent cells, one for each column of u."""

    @property
    def cuts(self) -> float:
        """About how many steps it takes to draw a cell."""
        return 1.0

    def names(self, u: Array) -> Array | None:
        """Where the cells are fixed, a column of numbers that is equal for points in one cell."""
        return None

    def theta_for(self, volume: float) -> float:
        """The θ ≤ 0 under which cells of this volume are common, as far as a tilt can make them so."""
        return 0.0

    def drift(self, u: Array) -> MeanOffset | None:
        """It makes a forest's bias cheaper to measure, where that is far below a tree's."""
        return None
