"""Cell laws: what is the cell of x, when the cuts ignore the data? The `cells` engine needs no more of a partition.

A cell is held as the distances from x to its faces, so that it keeps its digits however small it is.

Errors often come from rare cells, so a law may offer importance sampling by exponential tilting with a power θ. A
positive θ favours cells in proportion to about side^θ on one axis, and a negative one in proportion to about volume^θ.
The law reports the exact ratio of each tilted density to the true one, and the engine turns those into weights. A law
that offers no tilt ignores θ and reports ratios of 1.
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
        """Return the request for n cells from the true law."""
        return Tilting(np.zeros(n), np.full(n, EVERY_AXIS), ())

    def by_axis(self, d: int) -> Array:
        """Return the θ that acts on each axis of each cell, as a (d, n) array."""
        return np.where((self.axis == EVERY_AXIS) | (self.axis == np.arange(d)[:, None]), self.theta, 0.0)


class CellDraws(NamedTuple):
    """One cell around each of n points of the cube."""

    below: Array  # (d, n) distances to the faces
    above: Array
    ratios: Array  # (compared θ, d, n): each axis's factor in the tilted density over the true one
    depth: Array | None = None  # (n,): the number of cuts that made each cell


class MeanOffset(NamedTuple):
    """Where the centre of a cell lies on average, as seen from its point."""

    offset: Array  # (d, n): the mean offset of a cell's centre from its point
    reach: float  # a guess at the length of the cells that cause the bias


@dataclass(frozen=True)
class CellLaw(ABC):
    """The law of the cell of a point in the d-dimensional unit cube."""

    d: int
    fixed: ClassVar[bool] = False  # every tree has the same cells

    @abstractmethod
    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        """Return one independent cell around each of the (d, n) points u, each from the law with its own tilt."""

    @property
    def cuts(self) -> float:
        """Return about how many steps it takes to draw a cell, for the forecast of the cost."""
        return 1.0

    def names(self, u: Array) -> Array | None:
        """Return a column of numbers for each of the (d, n) points, equal within a cell. Random cells give None."""
        return None

    def theta_for(self, volume: float) -> float:
        """Return the θ ≤ 0 under which cells of this volume are common, as far as a tilt can make them so."""
        return 0.0

    def drift(self, u: Array) -> MeanOffset | None:
        """Return the mean offset of the cell's centre from each of the (d, n) points, or None if it is not known.

        It serves as a control variate for a forest's bias, where that is far below a tree's.
        """
        return None
