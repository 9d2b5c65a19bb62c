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
    """The exponential tilt, for importance sampling, under which each of n cells is to be drawn."""

    theta: Array  # (n,): 0 for the true law
    axis: Array  # (n,): the one that θ acts on, or EVERY_AXIS
    compared: tuple[float, ...]  # the values of θ whose density ratios are wanted

    @staticmethod
    def none(n: int) -> "Tilting":
        """Return the request for n cells from their true law, with no importance sampling and no density ratios."""
        return Tilting(np.zeros(n), np.full(n, EVERY_AXIS), ())

    def by_axis(self, d: int) -> Array:
        """Return the (d, n) powers θ of the tilt on each axis of each cell, with 0 where an axis is not tilted."""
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
    reach: float  # a guess at the side of the cells that cause a forest's bias


@dataclass(frozen=True)
class CellLaw(ABC):
    """The law of the cell of a point in the d-dimensional unit cube."""

    d: int
    fixed: ClassVar[bool] = False  # every tree has the same cells

    @abstractmethod
    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        """Return one independent random cell around each of the (d, n) points u of the unit cube.

        `tilting` gives the importance-sampling law of each cell. The result holds the distances from the points to
        their cells' faces, the ratios of tilted densities to the true one, and the cells' depths if they are known.
        """

    @property
    def cuts(self) -> float:
        """Return about how many steps it takes to draw a cell, for the forecast of the cost."""
        return 1.0

    def names(self, u: Array) -> Array | None:
        """Return a (d, n) array whose columns are equal for those of the (d, n) points u that share a cell.

        Only a fixed partition has such names, so a law of random cells returns None.
        """
        return None

    def theta_for(self, volume: float) -> float:
        """Return the power θ ≤ 0 of the importance-sampling tilt under which cells of this small volume are common.

        It is 0, the true law, if they are common already or the law has no tilt. A law may limit how low θ goes.
        """
        return 0.0

    def drift(self, u: Array) -> MeanOffset | None:
        """Return where the centre of the cell of each of the (d, n) points u lies on average, or None if not known.

        The result has two fields. `offset` is the (d, n) mean of the centre less the point, which serves as a control
        variate for a forest's bias. `reach` is a rough side of the cells that cause that bias, and is the step over
        which the engine takes the slope of η.
        """
        return None
