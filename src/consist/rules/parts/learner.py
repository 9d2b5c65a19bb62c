"""Learner: what does a rule, fitted to a training set, say at the test points?

A local rule looks at the cell Ω(x), which holds N(x) training points, and says +1 if at least half of their
labels are +1 (the textbook, section 6.3). Trees and forests are `Ensemble`s; neighbours and classifiers from
outside are learners of their own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.trial import Trial


@dataclass(frozen=True)
class Cells:
    """The cell Ω(x) of each test point. A rule leaves out what it does not have."""

    count: Array  # N(x)
    positive: Array  # its +1 labels
    name: Array | None = None  # equal for points in one cell
    low: Array | None = None  # the box, in the cube
    width: Array | None = None
    depth: Array | None = None
    diameter: Array | None = None  # for cells that are not boxes
    mean: Array | None = None  # η̄, if the rule knows it better than from the box


@dataclass(frozen=True)
class Leaves:
    """One fitted partition. Only the cells of test points need be told apart."""

    leaf: Array  # the number of each test point's cell
    count: Array  # N, by that number
    positive: Array
    with_shapes: Callable[[Cells], Cells]  # called only for diagnostics and pictures
    place: Array | slice  # of each test point in `leaf`, which a kernel may keep in an order of its own

    def cells(self) -> Cells:
        leaf = self.leaf[self.place]
        return self.with_shapes(Cells(self.count[leaf], self.positive[leaf], leaf))


@dataclass(frozen=True)
class TreeMeans:
    """Means over a forest's trees at each test point, which give the trees' own excess."""

    votes: Array  # for +1
    squares: Array  # of what each says


@dataclass(frozen=True)
class Prediction:
    estimate: Array  # of η; the rule says +1 where it is at least ½
    trees: TreeMeans | None = None
    steady: Leaves | None = None  # of a lone partition that may be the same in every replicate


class Learner(Protocol):
    def predict(self, trial: Trial) -> Prediction: ...

    def cells(self, trial: Trial) -> list[Cells]:
        """One entry for each partition that the diagnostics describe."""
        return []


def vote(count: Array, positive: Array) -> Array:
    """The majority label is +1. A tie, and so an empty cell, votes +1."""
    return np.asarray(2 * positive >= count)


def share(count: Array, positive: Array) -> Array:
    """η̂: the share of +1 labels, and ½ in an empty cell."""
    return np.asarray(np.where(count > 0, positive / np.maximum(count, 1), 0.5))


class Combine(StrEnum):
    """What each tree says. A forest's estimate is the mean of that."""

    VOTE = "vote"
    AVERAGE = "average"
