"""Trees whose cuts ignore the data.

The purely random tree cuts k times: a uniform leaf, on a uniform coordinate, at a uniform place (the textbook's
Theorem 6.5; Biau, Devroye and Lugosi 2008). The centred tree cuts at the midpoint instead, and the balanced one cuts
every leaf so, down to a given depth (Klusowski 2021). A Mondrian tree cuts a cell at a rate
equal to the sum of its sides, until its lifetime ends (Mourtada, Gaïffas and Scornet 2020).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from consist.common import limits
from consist.common.arrays import Array, slices
from consist.common.parameters import Parameter
from consist.rules.grid_law import GridLaw
from consist.rules.parts.cell_law import CellLaw
from consist.rules.parts.learner import Cells, Leaves
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.recipe import BOOTSTRAP, COMBINE, N_TREES, SUBSAMPLE, K, Recipe, trees
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.trial import Sample, Trial
from consist.rules.random_trees.centered import BalancedLaw, MidpointCutsLaw
from consist.rules.random_trees.mondrian import MondrianLaw
from consist.rules.random_trees.uniform import UniformCutsLaw

if TYPE_CHECKING:
    from consist.rules.random_trees.tree_kernels import Nodes


class Cut(IntEnum):
    """The kernel knows each by its number, and the random streams by its name."""

    UNIFORM, CENTERED, MONDRIAN, BALANCED = range(4)


@dataclass(frozen=True)
class RandomCuts(Partitioner):
    cut: Cut
    budget: float  # k, a Mondrian tree's lifetime, or a balanced tree's depth
    data_independent = True

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        from consist.rules.random_trees.tree_kernels import count, grow

        coordinates, present, place = trial.cached(_packed_test)
        seeds = trial.stream("trees", self.cut.name, self.budget).integers(2**64, size=trees.stop, dtype=np.uint64)
        # Several trees see a chunk while it is in the cache.
        for part in slices(len(trees), min(32, int(2**20 / self.nodes(trial.problem.d, trial.test_points)))):
            grown = [grow(self.cut.value, float(self.budget), seeds[i], coordinates, present) for i in trees[part]]
            tallies = [np.zeros((len(nodes.axis), 2), np.int64) for nodes, _ in grown]
            for chunk in trial.sample.cached(_packed_sample):
                for (nodes, _), tally in zip(grown, tallies, strict=True):
                    count(nodes, *chunk, tally)
            for i, (nodes, leaf), tally in zip(trees[part], grown, tallies, strict=True):
                if resampler != ALL_POINTS:
                    tally = _resampled(tally, resampler, trial.stream("bootstrap", self.cut.name, self.budget, i))
                shapes = partial(_with_boxes, nodes, trial.problem.d)
                yield Leaves(leaf[: trial.test_points], tally[:, 0], tally[:, 1], shapes, place)

    def law(self, d: int) -> CellLaw:
        match self.cut:
            case Cut.MONDRIAN:
                return MondrianLaw(d, self.budget) if self.budget > 1e-100 else GridLaw(d, 1.0, depth=0)
            case Cut.UNIFORM if self.budget:
                return UniformCutsLaw(d, int(self.budget))
            case Cut.CENTERED if self.budget:
                return MidpointCutsLaw(d, int(self.budget))
            case Cut.BALANCED if self.budget and d > 1:
                return BalancedLaw(d, int(self.budget))
        return GridLaw(d, 2.0**self.budget, depth=int(self.budget))

    def mean_leaves(self, d: int) -> float:
        if self.cut is Cut.BALANCED:
            return math.exp2(self.budget)
        return math.exp(min(d * math.log1p(self.budget), 600)) if self.cut is Cut.MONDRIAN else self.budget + 1

    def nodes(self, d: int, test_points: int) -> float:
        """Roughly how many are grown, since a branch with no test point is skipped."""
        return 2 * min(self.mean_leaves(d), test_points * (1 + math.log(self.mean_leaves(d))))


def _packed_sample(sample: Sample) -> list[tuple[Array, Array, Array]]:
    from consist.rules.random_trees.tree_kernels import pack

    return [pack(sample.problem.cube(x), y)[:3] for x, y in sample.chunks]


def _packed_test(trial: Trial) -> tuple[Array, Array, Array]:
    from consist.rules.random_trees.tree_kernels import pack

    coordinates, present, _, order = pack(trial.problem.cube(trial.test), np.zeros(trial.test_points, bool))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order))
    return coordinates, present, place


def _resampled(tally: Array, resampler: Resampler, rng: np.random.Generator) -> Array:
    labels = np.column_stack([tally[:, 0] - tally[:, 1], tally[:, 1]])
    present = labels > 0
    labels[present] = resampler.totals(labels[present], rng)
    return np.column_stack([labels.sum(axis=1), labels[:, 1]])


def _with_boxes(nodes: "Nodes", d: int, cells: Cells) -> Cells:
    from consist.rules.random_trees.tree_kernels import boxes

    assert cells.name is not None
    low, high, depth = boxes(nodes.axis, nodes.cut, nodes.child, nodes.child + 1, cells.name, d)
    return replace(cells, low=low, width=high - low, depth=depth)


RANDOM_TREE = Recipe(
    "random_tree",
    "choices.random_tree",
    (K, BOOTSTRAP, SUBSAMPLE),
    trees(lambda k: RandomCuts(Cut.UNIFORM, k)),
    replicates=128,  # it is cheap and noisy
)
RANDOM_FOREST = Recipe(
    "random_forest",
    "choices.random_forest",
    (K, N_TREES, BOOTSTRAP, SUBSAMPLE, COMBINE),
    RANDOM_TREE.build,
)
_DEPTH = Parameter("depth", "count", None, "choices.balanced_depth", high=limits.DEPTH, replaces="k")
CENTERED_FOREST = Recipe(
    "centered_forest",
    "choices.centered_forest",
    (K, _DEPTH, N_TREES, BOOTSTRAP, SUBSAMPLE, COMBINE),
    trees(lambda k=0, depth=None: RandomCuts(Cut.CENTERED, k) if depth is None else RandomCuts(Cut.BALANCED, depth)),
)
MONDRIAN_FOREST = Recipe(
    "mondrian_forest",
    "choices.mondrian_forest",
    (
        Parameter("lifetime", "real", "m^(1/(d+2))", "choices.lifetime", high=limits.LIFETIME),
        N_TREES,
        replace(BOOTSTRAP, optional=True),  # so that the first release's keys hold
        SUBSAMPLE,
        COMBINE,
    ),
    trees(lambda lifetime: RandomCuts(Cut.MONDRIAN, lifetime)),
)
