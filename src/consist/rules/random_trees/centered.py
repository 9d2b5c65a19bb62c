"""Centred forests, whose trees cut a uniform axis at its midpoint (Biau, Devroye and Lugosi 2008; Klusowski 2021).

After c cuts on an axis, a side is one bin among 2^c. With k cuts in all, the cell of x is cut at step i with chance
1/i. In a balanced tree it is cut `depth` times, so that the cuts on the axes are multinomial. The tilt by side^θ makes
an axis 2^−θ times as likely to be cut.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules import exact
from consist.rules.grid import Grid, GridLaw, in_bin
from consist.rules.parts.cell_law import CellDraws, CellLaw, Tilting
from consist.rules.parts.endings import Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.limits import poisson_counts, settled_by_size
from consist.rules.parts.recipe import BOOTSTRAP, COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees
from consist.rules.parts.resamplers import ALL_POINTS
from consist.rules.parts.theorems import deepens_slowly
from consist.rules.random_trees.counted import CountedCuts
from consist.rules.random_trees.growth import Cut, RandomCuts

_HIGHEST_RATE = 3  # a tilt makes cuts at most so many times as frequent; set by hand


def _share_out(cuts: Array | int, rates: Array, rng: np.random.Generator) -> Array:
    """Draw the (d, n) numbers of cuts on each axis of n cells, which have `cuts` cuts each (one number, or n).

    A cut chooses its axis in proportion to its cell's column of the (d, n) `rates`.
    """
    return np.asarray(rng.multinomial(cuts, (rates / rates.sum(axis=0)).T).T)


@dataclass(frozen=True)
class MidpointCutsLaw(CellLaw):
    """The cell of x after k ≥ 1 cuts at midpoints."""

    k: int

    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        from consist.rules.random_trees.cut_kernels import count_cuts

        rates, compared = 2 ** -tilting.by_axis(self.d), 2 ** -np.array(tilting.compared, float)[:, None, None]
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
    """The cell of x in a balanced tree of this depth."""

    depth: int

    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        cuts = _share_out(self.depth, 2 ** -tilting.by_axis(self.d), rng)
        # All cells have one volume, so a tilt on every axis changes nothing.
        compared = 2 ** -np.maximum(tilting.compared, 0.0)[:, None, None]
        ratios = np.exp(np.log(compared) * cuts - self.depth * np.log1p((compared - 1) / self.d))
        return CellDraws(*in_bin(u, np.ldexp(1.0, cuts)), ratios, cuts.sum(axis=0))


def _halving(d: int) -> dict[str, float]:
    """Return by name the expected share of a cell's side, squared side and volume that one midpoint cut removes."""
    return {"side": 1 / (2 * d), "side_squared": 3 / (4 * d), "volume": 1 / 2}


@dataclass(frozen=True)
class MidpointCuts(CountedCuts):
    """Each of k cuts halves a uniform leaf along a uniform axis."""

    cut = Cut.CENTERED
    log_shrinkage = ("log", Decimal(2)), ("^", ("log", Decimal(2)), Decimal(2))

    def law(self, d: int) -> CellLaw:
        """Return the law of the cell of x after k cuts at midpoints, which for k = 0 is the whole cube."""
        return MidpointCutsLaw(d, int(self.budget)) if self.budget else GridLaw(d, 1.0, depth=0)

    def sizes(self, problem: Problem) -> dict[str, TheoryValue]:
        return {name: TheoryValue(exact.product(c, int(self.budget))) for name, c in _halving(problem.d).items()}


@dataclass(frozen=True)
class BalancedCuts(RandomCuts):
    """Every cell is halved along a uniform axis, down to a given depth."""

    cut, budget_name, largest_budget = Cut.BALANCED, "depth", limits.DEPTH_SAMPLED

    def law(self, d: int) -> CellLaw:
        """Return the law of the cell of x in a balanced tree, which is a fixed grid if d = 1 or the depth is 0."""
        depth = int(self.budget)
        return BalancedLaw(d, depth) if depth and d > 1 else GridLaw(d, 2.0**depth, depth=depth)

    def mean_leaves(self, d: int) -> float:
        return math.exp2(self.budget)

    def sides(self, u: Array, rng: np.random.Generator) -> Array:
        return np.asarray(0.5 ** _share_out(int(self.budget), np.ones(u.shape), rng))

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on consistency: depth → ∞, and 2^depth/a → 0 for a tree that sees a points."""
        return deepens_slowly(schedule)

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞: that at a fixed depth, or else from the Poisson count in a cell."""
        if problem.d == 1 and schedule.get("subsample") is None and forest.resampler == ALL_POINTS:
            schedule = {**schedule, "n_trees": Decimal(1)}  # on a line all trees are the same
        settled = settled_by_size(forest, schedule, problem, schedule["depth"], BalancedCuts)
        cells = ("^", Decimal(2), schedule["depth"])  # two trees halve an axis about √depth times more or less often
        return settled or poisson_counts(forest, schedule, problem, cells, apart=problem.d > 1, with_side=Grid)

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        depth = int(self.budget)
        counts = exact.equal_cells(2**depth, seen, problem.uniform)
        sizes = {name: TheoryValue((1 - c) ** depth) for name, c in _halving(problem.d).items()}
        return {name: value for name, value in counts.items() if independent or name == "cell_count"} | sizes


_DEPTH = Parameter(
    "depth", "count", None, "choices.balanced_depth", high=limits.DEPTH, replaces="k", search_start="log2(m)/2"
)
CENTERED_FOREST = Recipe(
    "centered_forest",
    "choices.centered_forest",
    (K, _DEPTH, N_TREES, BOOTSTRAP, SUBSAMPLE, COMBINE),
    trees(lambda k=0, depth=None: MidpointCuts(k) if depth is None else BalancedCuts(depth)),
)
