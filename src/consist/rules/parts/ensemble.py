"""Trees and forests: a partitioner, a resampler, a number of trees, and a way to combine them.

Each tree votes in the cell of x, or gives that cell's η̂, and the forest takes the mean. A lone tree, and the partition
rule, are ensembles of one. A majority errs only where half of the trees do, so a vote's excess is at most twice theirs
(the textbook's Lemma 6.5). Under squared loss a mean is never worse than its terms, by Jensen's inequality.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import TIE, Combine, Loss
from consist.problems.responses import Classes
from consist.records.plan import Conditions, TheoryValue, Verdict
from consist.rules.parts.cell_law import CellLaw
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import Ending
from consist.rules.parts.learner import Cost, Learner, NeighborhoodLaw, Prediction, Schedule, TreeMeans
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.resamplers import Bootstrap, Resampler
from consist.rules.parts.sums import Cells, Leaves
from consist.rules.parts.trial import DESCRIBED_TREES, Trial

_LITTLE_OF_THE_CUBE = 0.1  # a coordinate that spans less of its side wastes nine cuts in ten


@dataclass(frozen=True)
class ForestLaw(NeighborhoodLaw):
    """Trees with independent cells from one law, which share a training set. The fields are as in `Ensemble`."""

    cells: CellLaw
    resampler: Resampler
    n_trees: float
    combine: Combine
    forest: bool


@dataclass(frozen=True)
class Ensemble(Learner):
    """One tree or a forest of them."""

    partitioner: Partitioner
    resampler: Resampler
    n_trees: int  # or math.inf, which only the `cells` engine takes
    forest: bool  # its trees' own excess is reported too, even if it has only one
    combine: Combine
    loss: Loss

    def predict(self, trial: Trial) -> Prediction:
        """Return the mean of the trees' votes or estimates at the test points, reusing a smaller forest's trees."""
        parts, n = (self.partitioner, self.resampler, self.combine, self.loss), self.n_trees
        if (grown := trial.cached(_RunningTotals, *parts)).trees > n:
            grown = _RunningTotals(trial, *parts)
        grown.extend_to(n, trial)
        return grown.prediction(self.forest, self.partitioner.steady and n == 1)

    def cells(self, trial: Trial) -> list[Cells]:
        """Return the test points' cells in each of the first few trees, which the diagnostics describe."""
        described = range(min(self.n_trees, DESCRIBED_TREES))
        return [leaves.cells() for leaves in self.partitioner.grow(trial, described, self.resampler)]

    def stone_conditions(self, trial: Trial) -> dict[str, float]:
        return self.partitioner.stone_conditions(trial, range(self.n_trees), self.resampler)

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        seen, response = self.resampler.size(m), self.loss.response
        seconds, memory = self.partitioner.cost(d, m, seen, self.n_trees, test_points)
        if isinstance(response, Classes):  # each has totals at the test points, and in a fitted tree's nodes
            memory += 50 * response.k * (test_points + (0 if self.partitioner.data_independent else seen))
        return Cost(seconds, memory)

    def cannot_fit(self) -> Note | None:
        """Return why it cannot be fitted (infinitely many trees, or the partitioner's reason), or None if it can."""
        return note("engines.infinite_forest") if self.n_trees == math.inf else self.partitioner.cannot_fit()

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        return self.partitioner.lost_digits(crowding, self.resampler.size(m))

    def advice(self, problem: Problem) -> Iterator[Note]:
        """Yield a warning if the cuts ignore the data, and an unbounded coordinate fills little of the cube."""
        if self.partitioner.data_independent and not problem.bounded:
            filled = np.ptp(problem.cube(problem.draw(stream("probe"), 256)[0]), axis=1)
            filled[problem.atoms()] = 1  # the user placed those, and a rare one may not have been drawn
            if filled.min() < _LITTLE_OF_THE_CUBE:
                yield note("advice.little_of_the_cube", filled=float(filled.min()))

    def neighborhood_law(self, d: int) -> NeighborhoodLaw | Note:
        """Return the law of the trees' cells, or of an infinite forest's weights, or else why neither is known."""
        if cells := self.partitioner.law(d):
            return ForestLaw(cells, self.resampler, self.n_trees, self.combine, self.forest)
        if weights := self.partitioner.infinite_forest(self.resampler):
            return weights if self.n_trees == math.inf else note("balls.finite_bagging")
        known_to_look = not (self.partitioner.data_independent or self.partitioner.steady)
        return note("engines.follows_the_data" if known_to_look else "engines.no_cell_law")

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the partitioner's verdict on whether the schedule meets the conditions of a consistency theorem.

        The proofs show that E|η̂ − η| → 0, which serves both losses. But each tree's vote then tends to the Bayes rule,
        so a share of votes tends to 0 or 1 and not to η. A forest that votes under squared loss therefore gets "not
        met", unless each leaf holds one label.
        """
        verdict = self.partitioner.conditions(schedule, problem)
        votes_as_estimate = self.combine is Combine.VOTE and self.loss.combine is Combine.AVERAGE
        if verdict.conditions is Conditions.MET and votes_as_estimate and not self.partitioner.has_pure_leaves(problem):
            return Verdict(Conditions.NOT_MET, note("theory.votes_are_no_estimate"))
        return verdict

    def limit(self, schedule: Schedule, problem: Problem) -> Ending:
        return self.partitioner.limit(self, schedule, problem)

    @property
    def independent_labels(self) -> bool:
        return self.partitioner.data_independent and self.resampler != Bootstrap()

    def theory_values(self, problem: Problem, m: int) -> dict[str, TheoryValue]:
        """Return the exact values and bounds of one tree's diagnostics, by name, for a training set of m points."""
        independent = self.partitioner.ignores_voters and self.resampler != Bootstrap()
        return self.partitioner.theory_values(problem, self.resampler.size(m), independent)


class _RunningTotals:
    """Sums at each test point over the trees grown so far. A larger forest of the same trial goes on from here."""

    last: Leaves  # of the latest tree

    def __init__(
        self, trial: Trial, partitioner: Partitioner, resampler: Resampler, combine: Combine, loss: Loss
    ) -> None:
        """Start with no trees, and with sums of 0 at each of the trial's test points."""
        self.partitioner, self.resampler, self.combine, self.loss = partitioner, resampler, combine, loss
        self.trees = 0
        self.level = float(trial.sample.chunks[0][1][0])  # squares around a response keep the digits of 10⁶ + x
        shape = (*trial.problem.response.columns(trial.sample.chunks[0][1][:0]).shape[:-1], trial.test_points)
        self.votes: Array = np.zeros(shape, np.int32)
        self.moments: Array = np.zeros((2, *shape))  # of η̂ and (η̂ − level)²

    def extend_to(self, n_trees: int, trial: Trial) -> None:
        """Grow trees, and add what they report to the sums, until there are `n_trees`."""
        for leaves in self.partitioner.grow(trial, range(self.trees, n_trees), self.resampler):
            if Combine.VOTE in (self.combine, self.loss.combine):
                self.votes += self.loss.vote(leaves.count, leaves.total).astype(np.int32).take(leaves.leaf, axis=-1)
            if self.combine is Combine.AVERAGE:
                estimate = leaves.estimate(self.loss.empty)
                self.moments += np.array([estimate, (estimate - self.level) ** 2]).take(leaves.leaf, axis=-1)
            self.trees, self.last = self.trees + 1, leaves

    def prediction(self, forest: bool, steady: bool) -> Prediction:
        """Return the prediction at the test points of the trees grown so far.

        With `forest` it also holds the mean and the variance of what single trees report. With `steady` it also holds
        the leaves of the one tree, whose cells may be the same in every replicate.
        """
        votes, majority = self.last.in_order(self.votes) / self.trees, None
        if self.combine is Combine.VOTE:
            estimate, spread = votes, votes * (1 - votes)
            majority = self.loss.majority(votes) if self.loss.combine is Combine.VOTE else None
        else:
            estimate, squares = self.last.in_order(self.moments) / self.trees
            spread = np.maximum(squares - (estimate - self.level) ** 2, 0)
            estimate[np.abs(estimate - self.loss.empty) < 2 * TIE * self.loss.empty] = self.loss.empty
        trees = TreeMeans(votes, np.atleast_2d(spread).sum(axis=0)) if forest else None
        return Prediction(estimate, trees, self.last if steady else None, majority)
