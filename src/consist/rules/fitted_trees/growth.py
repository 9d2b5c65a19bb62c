"""What the rules that look at the data share: the points that a tree sees, and the votes in its leaves.

An honest tree lets one half of its points choose the cuts and the other half vote, so that no label does both
(Wager and Athey 2018).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from consist.common.arrays import Array
from consist.problems.base import Problem
from consist.rules.parts.learner import Cells, Leaves
from consist.rules.parts.partitioner import DESCRIBED_TREES, Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.trial import Sample, Trial

if TYPE_CHECKING:
    from consist.rules.fitted_trees.tree_kernels import FittedTree


@dataclass(frozen=True)
class TrainingPoints:
    """Training points, in the order in which they were drawn."""

    x: Array
    y: Array  # whether the label is +1
    times: Array  # how often each counts

    @cached_property
    def lists(self) -> Array:
        """The points in order along each coordinate."""
        return np.argsort(self.x, axis=1).astype(np.uint32, order="C")

    def only(self, chosen: Array, times: Array) -> "TrainingPoints":
        return TrainingPoints(self.x.take(chosen, axis=1), self.y[chosen], times)


def all_points(sample: Sample) -> TrainingPoints:
    x, y = zip(*sample.chunks, strict=True)
    return TrainingPoints(np.ascontiguousarray(np.hstack(x)), np.concatenate(y), np.ones(sample.m, np.int64))


def seen(sample: Sample, resampler: Resampler, rng: np.random.Generator) -> TrainingPoints:
    points = sample.cached(all_points)
    return points if resampler == ALL_POINTS else points.only(*resampler.draw(sample.m, rng))


class FittedCuts(Partitioner, Protocol):
    """A tree whose cuts follow the data. It need only say how to grow one."""

    honest: bool = False

    def tree(self, points: TrainingPoints, rng: np.random.Generator) -> "FittedTree": ...

    def leaves(self, points: int) -> int:
        """The most that it can have."""

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        from consist.rules.fitted_trees.tree_kernels import leaves_of

        sample, test = trial.sample, np.ascontiguousarray(trial.test)
        for i in trees:
            fit = sample.cached(_fit, self, resampler, i) if i < DESCRIBED_TREES else _fit(sample, self, resampler, i)
            tree, count, positive = fit
            yield Leaves(leaves_of(tree, test), count, positive, partial(_with_boxes, tree, trial.problem), slice(None))


def _fit(sample: Sample, cuts: FittedCuts, resampler: Resampler, i: int) -> tuple["FittedTree", Array, Array]:
    """Tree i, with each leaf's number of voters and of +1 labels."""
    from consist.rules.fitted_trees.tree_kernels import leaves_of

    rng = sample.stream("fitted", i)
    cutters = voters = seen(sample, resampler, rng)
    if cuts.honest:  # the copies of a point stay together
        halves = np.array_split(rng.permutation(len(voters.y)), 2)
        cutters, voters = (voters.only(half, voters.times[half]) for half in reversed(halves))
    tree = cuts.tree(cutters, rng)
    leaf, nodes = leaves_of(tree, voters.x), len(tree.axis)
    return tree, np.bincount(leaf, voters.times, nodes), np.bincount(leaf, voters.times * voters.y, nodes)


def _with_boxes(tree: "FittedTree", problem: Problem, cells: Cells) -> Cells:
    from consist.rules.fitted_trees.tree_kernels import boxes

    assert cells.name is not None
    low, high, depth = boxes(tree, cells.name, problem.d)
    low = np.where(np.isinf(low), 0.0, problem.cube(np.nan_to_num(low, neginf=0)))
    high = np.where(np.isinf(high), 1.0, problem.cube(np.nan_to_num(high, posinf=0)))
    return replace(cells, low=low, width=high - low, depth=depth)
