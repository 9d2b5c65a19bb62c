"""How far a rule's cells reach and how many training points they hold, tabulated from a few thousand drawn cells.

Distances are in the unit cube in which the rule cuts, and a density is that of X in this cube.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.common.sobol import sobol
from consist.engines.cells.forest import zero_one
from consist.engines.cells.forest.trees import Trees
from consist.engines.cells.tails import Tails, expit, logit
from consist.engines.cells.tilts import draw_mixed
from consist.problems.product import ProductProblem
from consist.rules.parts.cell_law import Tilting

_CELLS = 2048  # So many cells are drawn for the tables.
_MOST_TREES = 1e4  # A larger forest is treated as one of this size.
_SMALLEST_DISTANCE = 1e-40  # It is below the side of the finest cell that a config may ask for.
# The grids of the tables: distances, chances, and the logits of all quantiles that floating point can name.
_DISTANCES = np.geomspace(_SMALLEST_DISTANCE, 1, 400)
_CHANCES = np.r_[0, np.geomspace(1e-150, 0.01, 300), np.linspace(0.011, 1, 400)]
_LOGITS = np.linspace(-36.5, 36.5, 2049)
_VOLUME_BINS, _RATE_STEPS = 96, 1024  # The sizes of the grids of log volume and of log Chernoff exponent.
_LOG_EMPTY, _LOG_FULL = -12, 6  # That exponent runs from e⁻¹² in the largest cell to e⁶ in the smallest.
_LEAST_LOG_VOLUME = -200  # A smaller cell is as empty as this one.
_REACH_QUANTILE, _REACH_MARGIN = 0.999, 1.3  # `farthest` is this quantile of the reach, times this margin.
_AVERAGE_DECAY = 1.2  # A boundary misleads an averaged forest e^this times less often for each standard deviation.
_SHORTEST, _LEAST_PLACE = 1e-12, 1e-200  # A stretch under this share of its place has too few digits for its mass.
_OFF_END = 1e-6  # A grid's face must be this share of a side from its ends, for the side to be halved there.
_LARGEST_EXPONENT = 700  # e^−this is near the least positive float.


class CellScales:
    """The typical sizes of one rule's cells on one problem. Its attributes are distances:

    side       the median side of a cell
    rms_side   the root mean square side
    band       the width of the band along a flat Bayes boundary in which the vote is wrong
    farthest   the distance beyond which a feature of η hardly affects the rule
    """

    def __init__(self, problem: ProductProblem, trees: Trees, rng: np.random.Generator) -> None:
        """Draw weighted cells around points of the law of X, and tabulate them."""
        self.problem, self.trees, self.fixed, self.m = problem, trees, trees.law.fixed, trees.sample.effective_size
        axes, curved = problem.axes, problem.marginal.curved(problem.d)
        self._rng = rng  # which a fixed law never uses
        self.tails = Tails(curved[axes], self.m)  # of the coordinates that η reads
        self.other_tails = Tails(curved & ~np.isin(np.arange(problem.d), axes), self.m)
        self._places = problem.cube(problem.marginal.at_quantile(np.tile(expit(_LOGITS), (problem.d, 1))))[axes]

        v = sobol(rng, problem.d, _CELLS)
        weight = self.other_tails.stretch(v, rng)
        u = problem.cube(problem.marginal.at_quantile(v))
        (below, above, *_), tilt = draw_mixed(trees.law, u, zero_one.tilts(trees.alone, False)[0], axes, 1, rng)
        weight = weight * tilt / (weight @ tilt)
        masses = problem.marginal.interval_mass(u, -below) + problem.marginal.interval_mass(u, above)
        masses[axes] = (below + above)[axes]  # on these axes each box brings its own density
        self._tabulate_noise(np.log(np.maximum(masses, TINY)).sum(axis=0), weight)
        self._tabulate_reach(below[axes], above[axes], weight)

    def _tabulate_reach(self, below: Array, above: Array, weight: Array) -> None:
        """Set `side`, `rms_side`, `band` and `farthest`, and the tables that `reaching` and `misled` read.

        `below` and `above` are the (axes, cells) distances from points to the faces of their drawn cells, and `weight`
        holds the cells' importance weights, which sum to 1.
        """
        axes, n_trees, average = len(below), self.trees.n, self.trees.average
        # A flat boundary misleads a cell whose centre lies beyond it. The boundary is taken to be oblique.
        offset, each = np.abs(np.sum(above - below, axis=0)) / (2 * axes**0.5), weight / 2
        below, above, weight = below.ravel(), above.ravel(), np.tile(weight, axes) / axes
        # One long cell can move an average, but not a vote.
        reaching = _survival(np.r_[below, above], np.r_[weight, weight] / 2)
        self._reaching = _majority(reaching, 1 if average else n_trees)
        swept = np.cumsum(self._reaching * _DISTANCES**3)  # a squared error, integrated over a geometric grid
        self.farthest = _REACH_MARGIN * float(_DISTANCES[np.searchsorted(swept, _REACH_QUANTILE * swept[-1])])
        self._misled = _majority(_survival(offset, each), n_trees)
        if average and n_trees > 1:
            spread = float(2 * each @ offset**2 / min(n_trees, _MOST_TREES)) ** 0.5 + _SMALLEST_DISTANCE
            self._misled = np.exp(-np.minimum(_DISTANCES / spread, _LARGEST_EXPONENT) * _AVERAGE_DECAY) / 2
        self.band = max(2 * float(np.trapezoid(self._misled, _DISTANCES)), _SMALLEST_DISTANCE)
        self.side = max(_median(below + above, weight), self.band)
        self.rms_side = float(weight @ (below + above) ** 2) ** 0.5

    def _tabulate_noise(self, log_volume: Array, weight: Array) -> None:
        """Tabulate the chance that label noise turns a tree's or the forest's vote, and the mean of 1/(1 + count).

        The entries are means over drawn cells, with these logarithms of volume and importance weights. `_look_up` reads
        them.
        """
        log_volume = np.maximum(log_volume, _LEAST_LOG_VOLUME)
        span = log_volume.min() - _OFF_END, log_volume.max() + _OFF_END
        held, edges = np.histogram(log_volume, _VOLUME_BINS, span, weights=weight)
        centres = (edges[1:] + edges[:-1]) / 2
        self._log_rates = np.linspace(_LOG_EMPTY - centres[-1], _LOG_FULL - centres[0], _RATE_STEPS)

        def chance(log_volume: Array | float) -> Array:
            """Return about twice the chance of a wrong vote, (rates, volumes), by a sharpened Chernoff bound."""
            exponent = np.exp(self._log_rates[:, None] + log_volume)
            return np.asarray(np.exp(-exponent) / np.sqrt(1 + 4 * exponent))

        self._tree = chance(centres) @ held
        self._inverse_count = 1 / (1 + np.exp(self._log_rates[:, None] + centres)) @ held
        # A forest's trees share their data, so together they are at best as steady as a typical one.
        typical = chance(_median(log_volume, weight))[:, 0]
        self._forest = np.maximum(2 * _majority(self._tree / 2, self.trees.n), typical)
        self._majority = _majority(_CHANCES, self.trees.n)

    def reaching(self, distance: Array) -> Array:
        """Return the chance that a point's cells extend so far in one direction along an axis, for each distance.

        For a forest that votes, most of the trees' cells must do so. For one that averages, it is the chance for one
        cell.
        """
        return np.asarray(np.interp(distance, _DISTANCES, self._reaching))

    def misled(self, distance: Array) -> Array:
        """Return the chance that a flat Bayes boundary at each distance turns the forest's vote."""
        return np.asarray(np.interp(distance, _DISTANCES, self._misled))

    def _look_up(self, table: Array, g: Array | float, density: Array) -> Array:
        """Return the table's entries for cells with the margin g = |2η̄ − 1| and this density of X.

        By Chernoff's bound, a wrong majority in a cell has a chance of about exp(−rate × volume), where the rate is
        m·density·(1 − √(1 − g²)). The tables are indexed by its logarithm.
        """
        rate = float(self.m) * density * g**2 / (1 + np.sqrt(1 - g**2))
        at = (np.log(rate + TINY) - self._log_rates[0]) / (self._log_rates[1] - self._log_rates[0])
        return np.asarray(table[np.clip(at + 0.5, 0, len(table) - 1).astype(np.intp)])

    def noise_at_most(self, g: Array, density: Array) -> Array:
        """Return a high estimate of the chance that label noise turns the forest's vote.

        g is |2η̄ − 1| for the cells' mean η̄ of η, and `density` is that of X. Both have the shape of the result.
        """
        return self._look_up(self._forest, g, density)

    def noise_at_least(self, g: Array, density: Array) -> Array:
        """Return a low estimate of the chance that label noise turns the forest's vote, at this density of X.

        g is 2η̄ − 1 for the cells' mean η̄ of η. It keeps its sign, because an empty cell votes +1.
        """
        tree = (self._look_up(self._tree, g, density) - np.sign(g) * self._look_up(self._tree, 1.0, density)) / 2
        return np.asarray(self._majority[np.searchsorted(_CHANCES, tree, side="right").clip(1) - 1])

    def occupancy(self, density: Array) -> tuple[Array, Array]:
        """Return about E 1/(1 + N) and P(N = 0), for the number N of training points in a cell at each density."""
        beyond = np.maximum(self.m * density / np.exp(self._log_rates[-1]), 1)  # the table's end
        return self._look_up(self._inverse_count, 1.0, density) / beyond, self._look_up(self._tree, 1.0, density)

    def extent(self, v: Array) -> Array:
        """Return the mass from each point down to and up to the faces of a typical cell, along each axis: (2, axes, n).

        The points are given by their (axes, n) quantiles v, which are each coordinate's distribution function at them.
        For a grid the cell is the point's own.
        """
        read = self.problem.read
        if self.fixed:
            u = read.cube(read.at_quantile(v))
            below, above, *_ = self.trees.law.draw(u, Tilting.none(v.shape[1]), self._rng)
            return np.array([read.interval_mass(u, -below), read.interval_mass(u, above)])
        extent = np.full((2, *v.shape), self.side / 2)
        for j in np.flatnonzero(self.tails.curved):
            u = np.interp(logit(v[j]), _LOGITS, self._places[j])
            tail = np.where(v[j] > 0.5, -1, 1)  # the nearer tail has the digits
            here = np.interp(u, self._places[j], _LOGITS)
            for masses, sign in zip(extent, (-1, 1), strict=True):
                stretch = np.maximum(masses[j], _SHORTEST * np.minimum(u + _LEAST_PLACE, 1))
                there = np.interp(u + sign * stretch, self._places[j], _LOGITS)
                masses[j] *= np.abs(expit(tail * there) - expit(tail * here)) / stretch
        return extent

    def middle(self, axis: Array, low: Array, high: Array) -> Array:
        """Return the quantiles at which to halve n sides, which run from `low` to `high` on these axes.

        Quantiles are values of each coordinate's distribution function. In a grid the cut moves to the nearest face of
        a cell if the side holds one, so that a jump on a face ends up inside no box.
        """
        middle = self.tails.middle(axis, low, high)
        if not self.fixed:
            return middle
        below, above = self.extent(np.tile(middle, (len(self._places), 1)))[:, axis, np.arange(len(axis))]
        face, margin = np.where(below < above, middle - below, middle + above), (high - low) * _OFF_END
        return np.where((low + margin < face) & (face < high - margin), face, middle)


def _majority(chance: Array, n_trees: float) -> Array:
    """Return the chance that most of n independent trees do what each does with this chance: a binomial tail."""
    from scipy.special import betainc

    half = (min(n_trees, _MOST_TREES) + 1) // 2
    return chance if half == 1 else np.asarray(betainc(half, half, np.clip(chance, 0, 1)))


def _survival(values: Array, weight: Array) -> Array:
    """Return the total weight of the values that are at least each of `_DISTANCES`."""
    order = np.argsort(values)
    tail = np.r_[np.cumsum(weight[order][::-1])[::-1], 0]
    return np.asarray(tail[np.searchsorted(values[order], _DISTANCES)])


def _median(values: Array, weight: Array) -> float:
    """Return the weighted median of the values."""
    return float(np.quantile(values, 0.5, weights=weight, method="inverted_cdf"))
