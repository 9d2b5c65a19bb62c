"""The mean η̄ of η in many cells, by adaptive quadrature, each only as exactly as its vote needs.

1. Interval arithmetic's enclosure of η and one antithetic pair of nodes settle most cells.
2. The others get more and more quasi-random nodes. What the enclosure allows beyond linear counts towards the error,
   as if one node more or less had fallen on it.
3. If the nodes show little of what the enclosure allows, they may have missed a spike. Then the cell is halved until
   the spike shows.

The constants were set by hand, and `make gauntlet` checks them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import off_the_faces
from consist.engines.cells.tolerances import Tolerance, Votes
from consist.problems import splitting
from consist.problems.integration import PAIRS, Means, box_means
from consist.problems.product import ProductProblem

_INSIDE = 1e-9  # This share of each side is left out at both ends, since a jump on a cell's face is not in the cell.
_SPIKE_OVER_PAIRS = 24  # A spike is suspected if the enclosure allows so many times the deviation of the pairs,
_SPIKE_OVER_NODE = 4  # and so many times that of a single node.
_FEW_CELLS = 64  # So few cells cannot average out each other's errors,
_EXTRA_LEVEL = 8  # so they get a last level with so many times the nodes.
_FIRST_PAIRS = 32  # A Python function has no enclosure, so every cell starts with so many pairs of nodes.
_EARLY_LEVELS = 3  # Of nodes, before any cell is halved. On a line, where halving is cheap, it is one fewer.
_FEWEST_PIECES = 8  # In a round of halving, a cell gets at least so many pieces, and at most one in so many of all.
_SHARED_ABOVE = 1e-10  # A narrower cell would be lost in the rounding of a sum along the whole line.
_REFUTED = 6  # Halving overrules the nodes if their means differ by so many times its error.


class Effort(NamedTuple):
    """A budget for the quadrature."""

    pairs: tuple[int, ...]  # of nodes in a cell, level by level
    pieces: int  # that a round of halving may make, in all cells together. With 0 no cell is halved
    screened: bool  # whether a cell whose first estimate is exact enough gets no more nodes


USUAL = Effort(PAIRS, 2**14, True)
ROUGH = Effort(PAIRS[:2], 0, True)  # for a first look at several classes, each of which sets the others' threshold
FINER = Effort((128, 1024, 8192), 2**14, False)  # for the few cells that measure the bias of the usual effort


class CellMeans:
    """The means of η over n boxes, which are refined in place."""

    def __init__(
        self, problem: ProductProblem, low: Array, width: Array, extremes: tuple[Array, Array], rng: np.random.Generator
    ) -> None:
        """Take a first estimate in boxes whose lower corners and widths are (axes, n), in quantiles.

        Quantiles are values of each coordinate's distribution function. `extremes` holds the points at which the least
        and the greatest η were seen, and those values. They reveal what the nodes miss if η is not a formula.
        """
        self.problem, self.extremes, self.rng, self.n = problem, extremes, rng, low.shape[1]
        self.low = np.clip(low + _INSIDE * width, 0, 1)
        self.width = np.minimum(width * (1 - 2 * _INSIDE), 1 - self.low)
        self.high = self.low + self.width
        if problem.tree is None:
            self.remainder, self.rise = np.zeros((2, self.n))
            self.found = Means(*np.zeros((3, self.n)))
            self._add_nodes(np.arange(self.n), (_FIRST_PAIRS,), lambda so_far: np.ones(self.n, bool))
        else:
            plane = problem.affine_enclosure(self.low, self.high)
            self.remainder, self.rise = plane.remainder.sum(axis=0), np.abs(plane.slope).sum(axis=0)
            pair = splitting.mirrored_pair(problem, self.low, self.high, rng)
            self.found = Means(pair, self.remainder / 2, self.remainder.copy())

    def refined(self, votes: Votes, effort: Effort) -> tuple[Means, Array]:
        """Return the means as exactly as the votes need, and how far a spike that stayed unresolved could move each.

        Both have shape (n,). The work stops at the budget `effort`, even if some means are not yet exact enough.
        """
        found, enclosed, met = self.found, self.problem.tree is not None, votes.tolerance(self.found)

        def unsettled(cells: Array) -> Array:
            """Return those of these cells whose means are not yet exact enough."""
            return np.asarray(cells[~met(Means(*(part[cells] for part in found)), cells)])

        def add_nodes(cells: Array, pairs: tuple[int, ...]) -> Array:
            """Give the cells with these indices more `pairs` of nodes, in turn, and return those still inexact."""

            def enough(so_far: Means) -> Array:
                """Return which cells need no more nodes, by a tolerance that is updated with their new means."""
                nonlocal met
                found.mean[cells], found.error[cells] = np.clip(so_far.mean, 0, 1), so_far.error
                met = votes.tolerance(found)
                return met(so_far, cells)

            if len(cells) and pairs:
                self._add_nodes(cells, pairs, enough)
            return unsettled(cells)

        todo = unsettled(np.arange(self.n)) if effort.screened else np.arange(self.n)
        pairs = tuple(level for level in effort.pairs if enclosed or level > _FIRST_PAIRS) or effort.pairs[-1:]
        if self.n <= _FEW_CELLS:
            pairs = (*pairs, _EXTRA_LEVEL * pairs[-1])
        on_a_line, spiky = enclosed and len(self.low) == 1, np.zeros(self.n, bool)
        early = _EARLY_LEVELS - on_a_line
        todo = add_nodes(todo, pairs[:early])
        spiky[todo] = self._spiky(todo)
        if on_a_line:
            shared = self.width[0, todo] > _SHARED_ABOVE
            self._halve(todo[shared], splitting.line_means, effort.pieces, met)
        apart = todo[~shared] if on_a_line else todo[spiky[todo]]
        pieces = np.clip(effort.pieces // (len(apart) + 1), _FEWEST_PIECES, effort.pieces // _FEWEST_PIECES)
        self._halve(apart, splitting.split_means, pieces, met)
        met = votes.tolerance(found)
        todo = unsettled(todo)
        # More nodes help only where the last level could beat the present error.
        add_nodes(todo[found.error[todo] > self.remainder[todo] / (2 * pairs[-1])], pairs[early:])
        todo, unresolved = unsettled(todo), np.zeros(self.n)
        unresolved[todo] = (spiky * found.error)[todo]
        return found, unresolved

    def _spiky(self, cells: Array) -> Array:
        """Return whether each of these cells may hide a spike: its enclosure allows far more than its nodes show.

        `cells` holds indices, and the enclosure is the bound on η that interval arithmetic gives.
        """
        # Mirrored pairs are blind to a jump through a cell's centre, but a single node shows it.
        node = self.low[:, cells] + self.width[:, cells] * self.rng.random((len(self.low), len(cells)))
        stray = np.abs(self.problem.eta_at_quantiles(off_the_faces(node)) - self.found.mean[cells]) - self.rise[cells]
        shown = np.maximum(_SPIKE_OVER_PAIRS * self.found.deviation[cells], _SPIKE_OVER_NODE * stray)
        return np.asarray(self.remainder[cells] > shown)

    def _add_nodes(self, cells: Array, pairs: tuple[int, ...], enough: Callable[[Means], Array]) -> None:
        """Replace these cells' means by quasi-Monte Carlo ones, with more pairs of nodes until they are `enough`.

        `cells` holds indices, and `pairs` the number of antithetic pairs at each level. `enough` maps the means so far
        to a mask of the cells that may stop.
        """
        boxes, known = (self.low[:, cells], self.width[:, cells]), self.extremes if self.problem.tree is None else None
        better = box_means(self.problem.eta_at_quantiles, *boxes, enough, self.rng, pairs, known, self.remainder[cells])
        for part, values in zip(self.found, better._replace(mean=np.clip(better.mean, 0, 1)), strict=True):
            part[cells] = values

    def _halve(self, cells: Array, method: Callable[..., tuple[Array, Array]], most: int, met: Tolerance) -> None:
        """Integrate the cells with these indices by repeated halving, and keep each mean that beats or refutes the old.

        `method` is a function of `problems.splitting`. It halves within a budget of `most` pieces, until the test `met`
        finds the means exact enough.
        """
        found = self.found

        def pending(mean: Array, error: Array) -> Array:
            """Return which cells need more halving, allowing for twice the error that is claimed."""
            return ~met(Means(np.clip(mean, 0, 1), 2 * error, found.deviation[cells]), cells)

        if len(cells) and most:
            mean, error = method(self.problem, self.low[:, cells], self.high[:, cells], pending, most, self.rng)
            better = (error < found.error[cells]) | (np.abs(mean - found.mean[cells]) > _REFUTED * error)
            found.mean[cells[better]], found.error[cells[better]] = np.clip(mean[better], 0, 1), error[better]
