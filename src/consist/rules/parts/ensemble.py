"""Ensemble: a partitioner, a resampler, a way to combine, and a number of trees.

Each tree votes in the cell of x, or gives that cell's η̂, and the forest takes the mean. A lone tree, and the partition
rule, are ensembles of one. A majority errs only where half of the trees do, so a vote's excess is at most twice theirs
(the textbook's Lemma 6.5). Under squared loss a mean is never worse than its terms, by Jensen's inequality.
"""

from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.learner import Cells, Combine, Learner, Leaves, Prediction, TreeMeans, share, vote
from consist.rules.parts.partitioner import DESCRIBED_TREES, Partitioner
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.trial import Trial

_TIE = 1e-13  # the mean of 1/3 and 2/3 is ½, whatever the rounding


@dataclass(frozen=True)
class Ensemble(Learner):
    partitioner: Partitioner
    resampler: Resampler
    n_trees: int  # or math.inf, which only the cells engine takes
    forest: bool  # its trees' own excess is reported too, even if it has only one
    combine: Combine

    def predict(self, trial: Trial) -> Prediction:
        parts, n = (self.partitioner, self.resampler, self.combine), self.n_trees
        if (ballot := trial.cached(_Ballot, *parts)).trees > n:
            ballot = _Ballot(trial, *parts)
        ballot.extend_to(n, trial)
        estimate = squares = votes = ballot.plus[ballot.last.place] / n
        if self.combine is Combine.AVERAGE:
            estimate, squares = ballot.sums[ballot.last.place].T / n
            estimate[np.abs(estimate - 0.5) < _TIE] = 0.5
        steady = ballot.last if self.partitioner.steady and n == 1 else None
        return Prediction(estimate, TreeMeans(votes, squares) if self.forest else None, steady)

    def cells(self, trial: Trial) -> list[Cells]:
        described = range(min(self.n_trees, DESCRIBED_TREES))
        return [leaves.cells() for leaves in self.partitioner.grow(trial, described, self.resampler)]


class _Ballot:
    """The votes of the trees grown so far. A larger forest of the same trial goes on from here."""

    last: Leaves

    def __init__(self, trial: Trial, partitioner: Partitioner, resampler: Resampler, combine: Combine) -> None:
        self.partitioner, self.resampler, self.combine = partitioner, resampler, combine
        self.trees = 0
        self.plus: Array = np.zeros(trial.test_points, np.int32)
        self.sums: Array = np.zeros((trial.test_points, 2))  # of η̂ and η̂²

    def extend_to(self, n_trees: int, trial: Trial) -> None:
        for leaves in self.partitioner.grow(trial, range(self.trees, n_trees), self.resampler):
            self.plus += vote(leaves.count, leaves.positive).astype(np.int32).take(leaves.leaf)
            if self.combine is Combine.AVERAGE:
                estimate = share(leaves.count, leaves.positive)
                self.sums += np.column_stack([estimate, estimate**2]).take(leaves.leaf, axis=0)
            self.trees, self.last = self.trees + 1, leaves
