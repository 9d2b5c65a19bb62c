"""η̄ in many cells, each only as exactly as its vote needs.

1. The enclosure and one pair of nodes settle most cells.
2. The others get more and more nodes. What the enclosure allows beyond a plane counts towards the error, as if one
   node more or less had fallen on it.
3. If the nodes fill little of the enclosure they may have missed a spike, so the cell is halved until it shows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.needs import Need, Votes
from consist.problems import splitting
from consist.problems.integration import Means, box_means
from consist.problems.product import ProductProblem

_SPIKY = 24  # the enclosure's rest over what the nodes show of it
_INSIDE = 1e-9  # of a side: a jump on a cell's face is not in the cell
_FEW_CELLS = 64
_SHARED_ABOVE = 1e-10  # the width below which a cell would be lost in the rounding of a sum over the line


class Effort(NamedTuple):
    pairs: tuple[int, ...]  # of nodes, level by level
    pieces: int  # that a round of halving takes, in all cells together
    screened: bool


USUAL = Effort((8, 32, 128, 512, 2048), 2**14, True)
AUDIT = Effort((128, 1024, 8192), 2**14, False)


class CellMeans:
    """Of boxes in quantiles. `extremes` are the points where η was seen to be least and greatest."""

    def __init__(
        self, problem: ProductProblem, low: Array, width: Array, extremes: tuple[Array, Array], rng: np.random.Generator
    ) -> None:
        self.problem, self.extremes, self.rng, self.n = problem, extremes, rng, low.shape[1]
        self.low = np.clip(low + _INSIDE * width, 0, 1)
        self.width = np.minimum(width * (1 - 2 * _INSIDE), 1 - self.low)
        self.high = self.low + self.width
        if problem.tree is None:
            self.hidden, self.rise = np.zeros((2, self.n))
            self.found = Means(*np.zeros((3, self.n)))
            self._add_nodes(np.arange(self.n), (32,), lambda so_far: np.ones(self.n, bool))
        else:
            plane = problem.affine_enclosure(self.low, self.high)
            self.hidden, self.rise = plane.remainder.sum(axis=0), np.abs(plane.slope).sum(axis=0)
            pair = splitting.mirrored_pair(problem, self.low, self.high, rng)
            self.found = Means(pair, self.hidden / 2, self.hidden.copy())

    def refined(self, votes: Votes, effort: Effort) -> tuple[Means, Array]:
        """The means, and how far a spike that stayed unresolved could move each."""
        found, enclosed, need = self.found, self.problem.tree is not None, votes.need(self.found)

        def unsettled(cells: Array) -> Array:
            return np.asarray(cells[~need.met(Means(*(part[cells] for part in found)), cells)])

        def add_nodes(cells: Array, pairs: tuple[int, ...]) -> Array:
            def enough(so_far: Means) -> Array:
                nonlocal need
                found.mean[cells], found.error[cells] = np.clip(so_far.mean, 0, 1), so_far.error
                need = votes.need(found)
                return need.met(so_far, cells)

            if len(cells) and pairs:
                self._add_nodes(cells, pairs, enough)
            return unsettled(cells)

        todo = unsettled(np.arange(self.n)) if effort.screened else np.arange(self.n)
        pairs, on_a_line = effort.pairs[0 if enclosed else 2 * effort.screened :], enclosed and len(self.low) == 1
        if self.n <= _FEW_CELLS:  # no other cells average out their errors
            pairs = (*pairs, 8 * pairs[-1])
        early = 2 if on_a_line else 3
        todo = add_nodes(todo, pairs[:early])
        spiky = np.zeros(self.n, bool)
        spiky[todo] = self._spiky(todo)
        if on_a_line:
            shared = self.width[0, todo] > _SHARED_ABOVE
            self._halve(todo[shared], splitting.line_means, effort.pieces, need)
        apart = todo[~shared] if on_a_line else todo[spiky[todo]]
        self._halve(
            apart, splitting.split_means, np.clip(effort.pieces // (len(apart) + 1), 8, effort.pieces // 8), need
        )
        need = votes.need(found)
        todo = unsettled(todo)
        add_nodes(todo[found.error[todo] > self.hidden[todo] / (2 * pairs[-1])], pairs[early:])
        todo, unresolved = unsettled(todo), np.zeros(self.n)
        unresolved[todo] = (spiky * found.error)[todo]
        return found, unresolved

    def _spiky(self, cells: Array) -> Array:
        """Mirrored pairs are blind to a jump through a cell's centre, but a single node shows it."""
        node = self.low[:, cells] + self.width[:, cells] * self.rng.random((len(self.low), len(cells)))
        stray = np.abs(self.problem.eta_at_quantiles(np.clip(node, 1e-300, 1 - 1e-16)) - self.found.mean[cells])
        shown = np.maximum(_SPIKY * self.found.deviation[cells], 4 * (stray - self.rise[cells]))
        return np.asarray(self.hidden[cells] > shown)

    def _add_nodes(self, cells: Array, pairs: tuple[int, ...], enough: Callable[[Means], Array]) -> None:
        boxes, known = (self.low[:, cells], self.width[:, cells]), self.extremes if self.problem.tree is None else None
        better = box_means(self.problem.eta_at_quantiles, *boxes, enough, self.rng, pairs, known, self.hidden[cells])
        for part, values in zip(self.found, better, strict=True):
            part[cells] = values

    def _halve(self, cells: Array, method: Callable[..., tuple[Array, Array]], most: int, need: Need) -> None:
        found = self.found

        def pending(mean: Array, error: Array) -> Array:
            return ~need.met(Means(np.clip(mean, 0, 1), 2 * error, found.deviation[cells]), cells)

        if len(cells):
            mean, error = method(self.problem, self.low[:, cells], self.high[:, cells], pending, most, self.rng)
            better = (error < found.error[cells]) | (np.abs(mean - found.mean[cells]) > 6 * error)
            found.mean[cells[better]], found.error[cells[better]] = np.clip(mean[better], 0, 1), error[better]
