"""Local sums: what does a cell or a neighbourhood hold?

Every built-in rule is a local average (Stone 1977). It looks at the cell Ω(x), which holds N(x) training points, and
estimates η(x) by the mean of their responses. So all that matters of a cell is a count and a total.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.problems.responses import BINARY, Response


@dataclass(frozen=True)
class LocalSums:
    """The contents of n cells. The cells run along the last axis of each array."""

    count: Array  # N, the number of training points, or their total weight
    total: Array  # the sum of their responses; a binary label counts 1 or 0, and K classes have a row each

    @staticmethod
    def of(cell: Array, y: Array, response: Response, cells: int, times: Array | None = None) -> "LocalSums":
        """Return the count and the total response in each of `cells` cells.

        `cell` holds each training point's cell number, and y its response. `times` says how often each point counts,
        which by default is once.
        """
        if response == BINARY and times is None:  # one pass counts both labels
            minus, plus = np.bincount(2 * cell + y, minlength=2 * cells).reshape(-1, 2).T
            return LocalSums(minus + plus, plus)
        columns = response.columns(y) if times is None else response.columns(y) * times
        totals = np.array([np.bincount(cell, column, cells) for column in np.atleast_2d(columns)])
        return LocalSums(np.bincount(cell, times, cells), totals if columns.ndim == 2 else totals[0])

    def __add__(self, other: "LocalSums") -> "LocalSums":
        """Return the sums of the same cells for two sets of training points together."""
        return LocalSums(self.count + other.count, self.total + other.total)

    def estimate(self, empty: float) -> Array:
        """Return η̂, the mean response in each cell, in the shape of `total`. An empty cell gets `empty`."""
        return np.where(self.count > 0, self.total / np.where(self.count > 0, self.count, 1), empty)


@dataclass(frozen=True)
class Cells(LocalSums):
    """The cell Ω(x) of each of n test points, for the diagnostics. A rule leaves out what it does not know."""

    name: Array | None = None  # (n,), equal for points in one cell
    low: Array | None = None  # (d, n): the lowest corner of the cell, in the unit cube
    width: Array | None = None  # (d, n): its sides
    depth: Array | None = None  # (n,): the number of cuts that made it
    diameter: Array | None = None  # (n,), for cells that are not boxes
    mean: Array | None = None  # η̄, the mean of η over the cell, if the rule knows it better than from the box
    stone: dict[str, float] | None = None  # the quantities of Stone's theorem, if they come from the same draw


@dataclass(frozen=True)
class Leaves(LocalSums):
    """The numbered cells of one fitted partition. Only the cells that hold test points need be told apart."""

    leaf: Array  # the number of each test point's cell
    with_shapes: Callable[[Cells], Cells]  # adds the cells' geometry; only diagnostics and pictures call it
    place: Array | None = None  # of each test point in `leaf`, if a kernel keeps them in an order of its own

    def in_order(self, values: Array) -> Array:
        """Return `values` in the order of the test points. Along their last axis, they come in the order of `leaf`."""
        return values if self.place is None else values.take(self.place, axis=-1)

    def cells(self) -> Cells:
        """Return the cell of each test point, with its geometry."""
        leaf = self.in_order(self.leaf)
        return self.with_shapes(Cells(self.count[leaf], self.total[..., leaf], leaf))
