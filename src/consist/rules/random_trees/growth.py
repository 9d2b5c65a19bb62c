"""What all trees whose cuts ignore the data share: growing them around the test points.

A tree is a function of one seed, so the same tree can be grown around any other points. `uniform`, `centered` and
`mondrian` each add one way to cut, with its cell law and its theorem.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.streams import stream
from consist.messages import Note, note
from consist.problems.responses import Real
from consist.rules.parts.digits import LATTICE, NARROW, Crowding, harmful
from consist.rules.parts.learner import Cost
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.sums import Cells, Leaves
from consist.rules.parts.trial import CHUNK, Trial
from consist.rules.random_trees.leaf_sums import label_sums, real_sums

if TYPE_CHECKING:
    from consist.rules.random_trees.tree_kernels import Nodes


class Cut(IntEnum):
    """The ways to choose a cut. The kernel knows each by its number, and the random streams by its name."""

    UNIFORM, CENTERED, MONDRIAN, BALANCED = range(4)


@dataclass(frozen=True)
class RandomCuts(Partitioner):
    """A tree that cuts the unit cube at random until its budget is spent."""

    budget: float  # k, a Mondrian tree's lifetime, or a balanced tree's depth
    cut: ClassVar[Cut]
    budget_name: ClassVar[str]  # in a config
    largest_budget: ClassVar[float]  # whose cells the kernel's 32 binary digits resolve
    data_independent = True

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        from consist.rules.random_trees.tree_kernels import grow

        coordinates, present, place = trial.cached(_packed_test)
        names = self.cut.name, self.budget
        seeds = trial.stream("trees", *names).integers(2**64, size=trees.stop, dtype=np.uint64)
        sums_in = real_sums if isinstance(trial.problem.response, Real) else label_sums
        # Several trees see a chunk while it is in the cache.
        for part in slices(len(trees), min(32, int(2**20 / self.nodes(trial.problem.d, trial.test_points)))):
            grown = [grow(self.cut.value, float(self.budget), seeds[i], coordinates, present) for i in trees[part]]
            rngs = [None if resampler == ALL_POINTS else trial.stream("bootstrap", *names, i) for i in trees[part]]
            sums = sums_in([nodes for nodes, _ in grown], trial.sample, resampler, rngs)
            for (nodes, leaf), own in zip(grown, sums, strict=True):
                shapes = partial(_with_boxes, nodes, trial.problem.d)
                yield Leaves(own.count, own.total, leaf[: trial.test_points], shapes, place)

    @abstractmethod
    def mean_leaves(self, d: int) -> float:
        """Return the expected number of leaves of a tree in d dimensions."""

    @abstractmethod
    def sides(self, u: Array, rng: np.random.Generator) -> Array:
        """Return the (d, n) sides of one random cell around each of the (d, n) points u, using no compiled code."""

    def nodes(self, d: int, test_points: int) -> float:
        """Return roughly how many nodes of one tree are grown, given that a branch with no test point is skipped."""
        return 2 * min(self.mean_leaves(d), test_points * (1 + math.log(self.mean_leaves(d))))

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        nodes, walk = self.nodes(d, test_points), 1e-10 * m * d**0.5 * math.log(2 + self.mean_leaves(d))
        tree = 2e-5 + 4e-9 * test_points + 2e-8 * nodes * (1 + m / CHUNK) + walk
        memory = 4.2 * d * m + 200 * nodes + (8 * d + 160) * test_points
        return Cost(3e-9 * (m + test_points) * d + n_trees * tree, memory)

    def cannot_fit(self) -> Note | None:
        """Return a refusal if the tree's cells would be too fine for 32 binary digits, and else None."""
        too_fine = self.budget > self.largest_budget
        return note("engines.too_fine", name=self.budget_name, limit=self.largest_budget) if too_fine else None

    def lost_digits(self, crowding: Crowding, seen: int) -> Note | None:
        """Return a warning if cells too narrow for 32 binary digits would often hold distinct points, and else None."""
        if not harmful(crowded := crowding.on_lattice(seen)):
            return None
        narrow = self.sides(crowding.u, stream("resolution", "cells")) < NARROW * LATTICE
        return note("fitting.lattice") if harmful(crowded * narrow) else None


def _packed_test(trial: Trial) -> tuple[Array, Array, Array]:
    """Return the test points sorted into blocks of 64 by `tree_kernels.pack`, as three arrays.

    They are the blocks' coordinates, each block's bit mask of the points that it holds, and each test point's place in
    the sorted order.
    """
    from consist.rules.random_trees.tree_kernels import pack

    coordinates, present, order = pack(trial.problem.cube(trial.test))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order))
    return coordinates, present, place


def _with_boxes(nodes: "Nodes", d: int, cells: Cells) -> Cells:
    """Return the cells with their corners, sides and depths, read from the tree's nodes."""
    from consist.rules.random_trees.tree_kernels import boxes

    assert cells.name is not None
    low, high, depth = boxes(nodes.axis, nodes.cut, nodes.child, nodes.child + 1, cells.name, d)
    return replace(cells, low=low, width=high - low, depth=depth)
