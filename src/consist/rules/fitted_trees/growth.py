"""What all trees whose cuts follow the data share: the points that a tree sees, and the sums in its leaves.

An honest tree lets one half of its points choose the cuts and the other half vote, so that no label does both (Wager
and Athey 2018). Its leaves with no voter are pruned, as in the R package grf. `greedy` and `ranks` each add ways to
cut.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.rules.parts.digits import Crowding
from consist.rules.parts.learner import Cost
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.sums import Cells, Leaves, LocalSums
from consist.rules.parts.trial import DESCRIBED_TREES, Sample, Trial

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree

_SORT_OVER_SIFT = 4  # to sort a point takes at least so many times as long as to look it up in a sorted list; measured


@dataclass(frozen=True)
class TrainingPoints:
    """Training points, in the order in which they were drawn."""

    x: Array  # (d, n)
    y: Array  # (n,) responses
    times: Array  # (n,): how often each counts
    source: "tuple[TrainingPoints, Array] | None" = None  # the points that these were chosen from, and their indices

    @cached_property
    def lists(self) -> Array:
        """Return the (d, n) indices that sort the points along each coordinate."""
        from consist.rules.fitted_trees.tree_kernels import sublists

        if self.source and _SORT_OVER_SIFT * len(self.y) > len(self.source[0].y):
            return sublists(self.source[0].lists, self.source[1])
        return np.argsort(self.x, axis=1).astype(np.uint32, order="C")

    def only(self, chosen: Array, times: Array) -> "TrainingPoints":
        """Return the points with the indices `chosen`, of which the ith counts times[i] times."""
        source = (self.source[0], self.source[1][chosen]) if self.source else (self, chosen)
        return TrainingPoints(self.x.take(chosen, axis=1), self.y[chosen], times, source)


def _all_points(sample: Sample) -> TrainingPoints:
    """Return the whole training set, with each point counted once."""
    return TrainingPoints(*sample.whole, np.ones(sample.m, np.int64))


def _points_seen(sample: Sample, resampler: Resampler, rng: np.random.Generator) -> TrainingPoints:
    """Return the training points that one tree sees."""
    points = sample.cached(_all_points)
    return points if resampler == ALL_POINTS else points.only(*resampler.draw(sample.m, rng))


class FittedCuts(Partitioner):
    """A tree whose cuts follow the data. A subclass says how to grow one."""

    honest: bool = False

    @abstractmethod
    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree":
        """Return one tree grown on these points."""

    @abstractmethod
    def leaves(self, points: int) -> int:
        """Return the most leaves that a tree on so many points can have."""

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        from consist.rules.fitted_trees.tree_kernels import leaves_of

        sample, test = trial.sample, np.ascontiguousarray(trial.test)
        for i in trees:
            tree, sums = sample.kept(_fit, i, self, resampler, i)
            yield Leaves(sums.count, sums.total, leaves_of(tree, test), partial(_with_boxes, tree, trial.problem))

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        tree = 1e-4 + 1e-9 * math.log(seen + 1) * (8 * test_points + seen * (8 + 3 * d))
        nodes = 2 * self.leaves(seen) * (40 + 32 * min(n_trees, DESCRIBED_TREES))
        return Cost(n_trees * tree, (12 * d + 9) * m + (16 * d + 60) * seen + nodes)

    def lost_digits(self, crowding: Crowding, seen: int) -> Note | None:
        """Return a warning if a tree on `seen` points needs more digits of X than 64 bits hold, and else None."""
        blocked = crowding.blocks_cuts(np.spacing(np.abs(crowding.x)), self.leaves(seen))
        return note("fitting.doubles") if blocked else None

    @property
    def ignores_voters(self) -> bool:
        return self.honest


def _fit(sample: Sample, cuts: FittedCuts, resampler: Resampler, i: int) -> tuple["FittedTree", LocalSums]:
    """Return tree number i, with the count and the total response of the points that vote in each of its nodes.

    All points that the tree sees vote, or in an honest tree the half that did not choose the cuts. Only leaves hold
    any.
    """
    from consist.rules.fitted_trees.tree_kernels import leaves_of, prune

    rng = sample.stream("fitted", i)
    cutters = voters = _points_seen(sample, resampler, rng)
    if cuts.honest:  # the copies of a point stay together
        halves = np.array_split(rng.permutation(len(voters.y)), 2)
        cutters, voters = (voters.only(half, voters.times[half]) for half in reversed(halves))
    tree = cuts.tree(cutters, rng)
    sums = LocalSums.of(leaves_of(tree, voters.x), voters.y, sample.problem.response, len(tree.axis), voters.times)
    if cuts.honest:
        prune(tree, sums.count)
    return tree, sums


def _with_boxes(tree: "FittedTree", problem: Problem, cells: Cells) -> Cells:
    """Return the test points' cells in this tree, with their corners and sides in the unit cube, and their depths."""
    from consist.rules.fitted_trees.tree_kernels import boxes

    assert cells.name is not None
    low, high, depth = boxes(tree, cells.name, problem.d)
    low = np.where(np.isinf(low), 0.0, problem.cube(np.nan_to_num(low, neginf=0)))
    high = np.where(np.isinf(high), 1.0, problem.cube(np.nan_to_num(high, posinf=0)))
    return replace(cells, low=low, width=high - low, depth=depth)
