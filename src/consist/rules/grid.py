"""The partition rule on a regular grid.

More bins shrink the cells and leave fewer points in each, which is the trade of the textbook's Theorem 6.4.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.formula import Tree
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules import exact
from consist.rules.parts.cell_law import CellDraws, CellLaw, Tilting
from consist.rules.parts.digits import NARROW, Crowding, harmful
from consist.rules.parts.endings import Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Cost, Schedule
from consist.rules.parts.limits import poisson_counts, settled_by_size
from consist.rules.parts.named_cells import tally
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.recipe import K, Recipe, trees
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.schedules import asks, grows, vanishes
from consist.rules.parts.sums import Cells, Leaves
from consist.rules.parts.theorems import PARTITION_THEOREM
from consist.rules.parts.trial import Trial


def in_bin(u: Array, bins: Array | float) -> tuple[Array, Array]:
    """Return the distances from each u down and up to the ends of its bin, among equal bins of [0, 1]."""
    place = np.where(u < 1, u * bins - np.floor(u * bins), 1.0)
    return place / bins, (1 - place) / bins


@dataclass(frozen=True)
class GridLaw(CellLaw):
    """The cell of x in a regular grid, which is not random at all."""

    bins: float
    depth: int | None = None  # if it is a tree that has no choice of cuts
    fixed = True

    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        """Return the grid cell of each of the (d, n) points u. Nothing is random, so all density ratios are 1."""
        depth = None if self.depth is None else np.full(u.shape[1], self.depth)
        return CellDraws(*in_bin(u, self.bins), np.ones((len(tilting.compared), *u.shape)), depth)

    def names(self, u: Array) -> Array:
        """Return the (d, n) numbers, from 0, of the bins that hold the (d, n) points u on each axis."""
        return np.asarray(np.minimum(np.floor(u * self.bins), self.bins - 1))


@dataclass(frozen=True)
class Grid(Partitioner):
    """The unit cube, with every side divided into `bins` equal parts."""

    bins: int
    data_independent = steady = True

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        def names(x: Array) -> Array:
            """Return the (d, n) numbers of the bins that hold the points."""
            return self.law(trial.problem.d).names(trial.problem.cube(x))

        def with_shapes(cells: Cells) -> Cells:
            """Return the test points' cells with their corners and sides."""
            low = names(trial.test) / float(self.bins)
            return replace(cells, low=low, width=np.full_like(low, 1 / self.bins))

        return (tally(trial.sample, trial.test, names, with_shapes) for _ in trees)

    def law(self, d: int) -> GridLaw:
        return GridLaw(d, float(self.bins))

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        return Cost(5e-9 * (m + 2 * test_points) * d, (100.0 + 24 * d) * test_points)

    def lost_digits(self, crowding: Crowding, seen: int) -> Note | None:
        """Return a warning if the bins are too narrow for 64-bit floats where points crowd together, and else None."""
        if self.bins <= 2**51 / NARROW:  # a bin is then wide beside the gap between any two floats of the cube
            return None
        step = np.spacing(crowding.u)
        merged = crowding.crowded(crowding.u, step, seen) * (1 / self.bins < NARROW * step)
        return note("fitting.doubles") if harmful(merged) else None

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on the conditions for a consistent partition rule: bins → ∞ and bins^d/m → 0."""
        bins = _bins(schedule, problem.d)
        return asks(PARTITION_THEOREM, grows("bins", bins), vanishes("bins^d/m", bins, power=problem.d))

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞: that of a fixed grid, or else from the Poisson count in a cell."""
        bins = _bins(schedule, problem.d)
        settled = settled_by_size(forest, schedule, problem, bins, lambda last: Grid(int(last)))
        return settled or poisson_counts(forest, schedule, problem, ("^", bins, Decimal(problem.d)))

    def mean_leaves(self, d: int) -> float:
        return float(min(self.bins**d, 10**300))

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        """Return by name the exact sizes of a cell, and what is known of how many of the `seen` points it holds."""
        d, side = problem.d, 1 / self.bins
        sizes = {"side": side, "side_squared": side**2, "volume": side**d, "diameter": d**0.5 * side}
        counts = exact.equal_cells(min(self.bins**d, 10**200), seen, problem.uniform)
        return counts | {name: TheoryValue(size) for name, size in sizes.items()}


def _bins(schedule: Schedule, d: int) -> Tree:
    """Return the number of bins along an axis as a formula in m. If the schedule gives k, it is ⌊(k + 1)^(1/d)⌋."""
    if "bins" in schedule:
        return schedule["bins"]
    return ("floor", ("^", ("+", schedule["k"], Decimal(1)), ("/", Decimal(1), Decimal(d))))


def _integer_root(n: int, d: int) -> int:
    """Return the largest r with r^d ≤ n. It is found bit by bit, because a float cannot hold n."""
    root = 0
    for bit in range(n.bit_length() // d, -1, -1):
        if (root | 1 << bit) ** d <= n:
            root |= 1 << bit
    return root


PARTITION = Recipe(
    "partition",
    "choices.partition",
    (Parameter("bins", "count", None, "choices.bins", 1, limits.K + 1, replaces="k", search_start="m^(1/(d+2))"), K),
    trees(lambda bins, k=None: Grid(bins)),
    complete=lambda at, values: {**values, "bins": values.get("bins") or _integer_root(values["k"] + 1, at.d)},
    identity=lambda values: {"bins": values["bins"]},
    warnings=lambda rules: [note("advice.one_bin", d=rules[0].d)] * all(rule.values["bins"] == 1 for rule in rules),
    searches_bins=True,
)
