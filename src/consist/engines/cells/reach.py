"""How far a rule's cells reach and how many points they hold, tabulated from a few thousand of them.

All of it is rough. It only guides the search, whose weights are exact.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import sobol
from consist.engines.cells.forest import zero_one
from consist.engines.cells.forest.trees import Trees
from consist.engines.cells.tails import Tails, expit, logit
from consist.engines.cells.tilts import draw_mixed
from consist.problems.product import ProductProblem
from consist.rules.parts.cell_law import Tilting

_CELLS = 2048
_BINS = 96  # of the logarithm of a cell's volume
_KNOTS = np.linspace(-36.5, 36.5, 2049)  # logits of quantiles
_SHORTEST = 1e-12  # a shorter stretch has too few digits, so its mass is scaled down from this one's


class Extent(NamedTuple):
    """The masses below and above some points, within their typical cells, on each axis that η reads."""

    below: Array
    above: Array


def majority(chance: Array, n_trees: float) -> Array:
    """The chance that most of n independent trees do what one does with this chance."""
    from scipy.special import betainc

    half = (min(n_trees, 1e4) + 1) // 2
    return chance if half == 1 else np.asarray(betainc(half, half, np.clip(chance, 0, 1)))


class Reach:
    def __init__(self, problem: ProductProblem, trees: Trees, rng: np.random.Generator) -> None:
        self.problem, self.trees, self.fixed, self.m = problem, trees, trees.law.fixed, trees.sample.worth
        axes, curved, m, n_trees = problem.axes, problem.marginal.curved(problem.d), self.m, trees.n
        self._rng = rng  # which a fixed law never uses
        self.tails = Tails(curved[axes], m)
        self.other_tails = Tails(curved & ~np.isin(np.arange(problem.d), axes), m)
        self._knots = problem.cube(problem.marginal.at_quantile(np.tile(expit(_KNOTS), (problem.d, 1))))[axes]

        v = sobol(rng, problem.d, _CELLS)
        weight = self.other_tails.stretch(v, rng)
        u = problem.cube(problem.marginal.at_quantile(v))
        (below, above, *_), tilt = draw_mixed(trees.law, u, zero_one.tilts(trees.alone, False)[0], axes, 1, rng)
        weight = weight * tilt / (weight @ tilt)
        masses = problem.marginal.mass(u, -below) + problem.marginal.mass(u, above)
        masses[axes] = (below + above)[axes]  # on these axes the density is the box's own
        self._tabulate_noise(np.log(np.maximum(masses, 1e-300)).sum(axis=0), weight, n_trees)

        # A flat boundary misleads a cell whose centre lies beyond it. It is taken to be oblique.
        offset, each = np.abs(np.sum((above - below)[axes], axis=0)) / (2 * len(axes) ** 0.5), weight / 2
        below, above, weight = below[axes].ravel(), above[axes].ravel(), np.tile(weight, len(axes)) / len(axes)
        self._distances = np.geomspace(1e-40, 1, 400)
        both = np.r_[weight, weight] / 2  # one long cell can move an average, but not a vote
        self._reaching = majority(_beyond(np.r_[below, above], both, self._distances), 1 if trees.average else n_trees)
        swept = np.cumsum(self._reaching * self._distances**3)
        self.farthest = 1.3 * float(self._distances[np.searchsorted(swept, 0.999 * swept[-1])])
        self._misled = majority(_beyond(offset, each, self._distances), n_trees)
        if trees.average and n_trees > 1:
            spread = float(2 * each @ offset**2 / min(n_trees, 1e4)) ** 0.5
            self._misled = np.exp(-np.minimum(self._distances / (spread + 1e-40), 700) * 1.2) / 2
        self.band = max(2 * float(np.trapezoid(self._misled, self._distances)), 1e-40)
        self.side = max(_median(below + above, weight), self.band)
        self.typical = float(weight @ (below + above) ** 2) ** 0.5

    def _tabulate_noise(self, log_volume: Array, weight: Array, n_trees: float) -> None:
        log_volume = np.maximum(log_volume, -200)
        held, edges = np.histogram(
            log_volume, _BINS, (log_volume.min() - 1e-6, log_volume.max() + 1e-6), weights=weight
        )
        centres = (edges[1:] + edges[:-1]) / 2
        self._log_rates = np.linspace(-centres[-1] - 12, -centres[0] + 6, 1024)

        def chance(log_volume: Array | float) -> Array:
            exponent = np.exp(self._log_rates[:, None] + log_volume)
            return np.asarray(np.exp(-exponent) / np.sqrt(1 + 4 * exponent))

        self._tree = chance(centres) @ held
        self._inverse_count = 1 / (1 + np.exp(self._log_rates[:, None] + centres)) @ held
        # A forest's trees share their data, so together they are at best as steady as a typical one.
        self._forest = np.maximum(2 * majority(self._tree / 2, n_trees), chance(_median(log_volume, weight))[:, 0])
        self.volume = float(np.exp(_median(log_volume, weight)))
        self._chances = np.r_[0, np.geomspace(1e-150, 0.01, 300), np.linspace(0.011, 1, 400)]
        self._majority = majority(self._chances, n_trees)

    def reaching(self, distance: Array) -> Array:
        """The chance that most cells of a point reach this far."""
        return np.asarray(np.interp(distance, self._distances, self._reaching))

    def misled(self, distance: Array) -> Array:
        """The chance that a smooth boundary so far away misleads the vote."""
        return np.asarray(np.interp(distance, self._distances, self._misled))

    def _noise(self, table: Array, g: Array | float, density: Array) -> Array:
        """A wrong majority among N points has a chance of about exp(−N·(1 − √(1 − g²))), by Chernoff's bound."""
        rate = float(self.m) * density * g**2 / (1 + np.sqrt(1 - g**2))
        at = (np.log(rate + 1e-300) - self._log_rates[0]) / (self._log_rates[1] - self._log_rates[0])
        return np.asarray(table[np.clip(at + 0.5, 0, len(table) - 1).astype(np.intp)])

    def noise_at_most(self, g: Array, density: Array) -> Array:
        """The chance that label noise turns the vote, where cells have this |2η̄ − 1| and this density of X."""
        return self._noise(self._forest, g, density)

    def noise_at_least(self, g: Array, density: Array) -> Array:
        """The same from below, with the sign of g: an empty cell votes +1."""
        tree = (self._noise(self._tree, g, density) - np.sign(g) * self._noise(self._tree, 1.0, density)) / 2
        return np.asarray(self._majority[np.searchsorted(self._chances, tree, side="right").clip(1) - 1])

    def variance(self, density: Array) -> tuple[Array, Array]:
        """About E 1/(1 + N), and the chance of an empty cell."""
        beyond = np.maximum(self.m * density / np.exp(self._log_rates[-1]), 1)  # the table's end
        return self._noise(self._inverse_count, 1.0, density) / beyond, self._noise(self._tree, 1.0, density)

    def extent(self, v: Array) -> Extent:
        read = self.problem.read
        if self.fixed:
            u = read.cube(read.at_quantile(v))
            below, above, *_ = self.trees.law.draw(u, Tilting.none(v.shape[1]), self._rng)
            return Extent(read.mass(u, -below), read.mass(u, above))
        extent = Extent(*np.full((2, *v.shape), self.side / 2))
        for j in np.flatnonzero(self.tails.curved):
            here = logit(v[j])
            u, side = (
                np.interp(here, _KNOTS, self._knots[j]),
                np.where(here > 0, -1, 1),
            )  # the nearer tail has the digits
            here = np.interp(u, self._knots[j], _KNOTS)
            for masses, sign in zip(extent, (-1, 1), strict=True):
                stretch = np.maximum(masses[j], _SHORTEST * np.minimum(u + 1e-200, 1))
                there = np.interp(u + sign * stretch, self._knots[j], _KNOTS)
                masses[j] *= np.abs(expit(side * there) - expit(side * here)) / stretch
        return extent

    def middle(self, axis: Array, low: Array, high: Array) -> Array:
        """Where to halve these sides. In a grid that is at a face, so that a jump on a face ends up in no box."""
        middle = self.tails.middle(axis, low, high)
        if not self.fixed:
            return middle
        below, above = (
            masses[axis, np.arange(len(axis))] for masses in self.extent(np.tile(middle, (len(self._knots), 1)))
        )
        face, margin = np.where(below < above, middle - below, middle + above), (high - low) * 1e-6
        return np.where((low + margin < face) & (face < high - margin), face, middle)


def _beyond(values: Array, weight: Array, distances: Array) -> Array:
    order = np.argsort(values)
    tail = np.r_[np.cumsum(weight[order][::-1])[::-1], 0]
    return np.asarray(tail[np.searchsorted(values[order], distances)])


def _median(values: Array, weight: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weight, method="inverted_cdf"))
