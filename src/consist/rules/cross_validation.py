"""Cross-validation: choose one of a rule's numbers from the training set, and refit on all of it.

The training set is divided into folds. Each candidate is fitted to all folds but one, and scored on that one by the
run's loss, for each fold in turn. The candidate with the least total loss wins. The points are independent draws, so
runs of consecutive points serve as folds, as in scikit-learn's `KFold`.
"""

from collections.abc import Sequence
from contextvars import Context
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import TIE
from consist.records.plan import Conditions, Verdict
from consist.rules.parts.digits import Crowding
from consist.rules.parts.learner import Cost, Learner, Prediction, Schedule
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells
from consist.rules.parts.trial import Sample, Trial


@dataclass(frozen=True, eq=False)
class CrossValidated(Learner):
    """The one of some rules, which differ in one parameter, that does best on the folds of the training set."""

    candidates: Sequence[Rule]
    parameter: str
    folds: int
    judge: "CrossValidated | None" = None  # the same candidates under another loss, if that loss is to choose

    def predict(self, trial: Trial) -> Prediction:
        """Return the prediction of the best candidate, refitted to all training points, with its parameter's value."""
        rule = self._chosen(trial.sample)
        return replace(rule.learner.predict(trial), steady=None, chosen=rule.values[self.parameter])

    def cells(self, trial: Trial) -> list[Cells]:
        """Return the test points' cells under the candidate that cross-validation chooses."""
        return self._chosen(trial.sample).learner.cells(trial)

    def stone_conditions(self, trial: Trial) -> dict[str, float]:
        """Return by name the quantities of Stone's theorem for the candidate that cross-validation chooses."""
        return self._chosen(trial.sample).learner.stone_conditions(trial)

    def _chosen(self, sample: Sample) -> Rule:
        """Return the candidate with the least cross-validated loss on this training set."""
        # What a user's rule records in the folds stays in a context of its own, and so out of the results.
        return self.candidates[Context().run(sample.cached, _winner, self.judge or self)]

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        """Return rough seconds and bytes for fitting every candidate on every fold, and refitting the slowest."""
        seconds, memory = zip(*(rule.learner.cost(d, m, m // self.folds) for rule in self.candidates), strict=True)
        refit = max(rule.learner.cost(d, m, test_points) for rule in self.candidates)
        return Cost(self.folds * sum(seconds) + refit.seconds, max(memory) + refit.memory + (8 * d + 8) * m)

    def cannot_fit(self) -> Note | None:
        """Return the first reason why a candidate cannot be fitted, or None if all can."""
        return next(filter(None, (rule.learner.cannot_fit() for rule in self.candidates)), None)

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        """Return the first candidate's warning that a fit to m points needs more digits of X than it has, or None."""
        return next(filter(None, (rule.learner.lost_digits(crowding, m) for rule in self.candidates)), None)

    def neighborhood_law(self, d: int) -> Note:
        """Return the reason why the `cells` engine cannot run it: the choice needs an actual training set."""
        return note("cv.needs_sample", name=self.parameter)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict "unknown", since a parameter that the data choose follows no schedule in m."""
        return Verdict(Conditions.UNKNOWN, note("cv.conditions", name=self.parameter))


def cross_validated(candidates: Sequence[Rule], parameter: str, folds: int) -> Rule:
    """Return the rule that chooses among `candidates`, which differ in `parameter`, by cross-validation.

    Its `values` are those parameters on which all candidates agree.
    """
    first = candidates[0]
    shared = {n: v for n, v in first.values.items() if n != parameter and all(v == r.values[n] for r in candidates)}
    identity = {"cv": [(rule.values[parameter], rule.identity) for rule in candidates], "folds": folds}
    return replace(first, values=shared, identity=identity, learner=CrossValidated(candidates, parameter, folds))


def candidates_of(rule: Rule) -> Sequence[Rule]:
    """Return the rules among which this one chooses by cross-validation, or else a list of itself alone."""
    return rule.learner.candidates if isinstance(rule.learner, CrossValidated) else [rule]


def _winner(sample: Sample, contest: CrossValidated) -> int:
    """Return the number of the candidate with the least loss on the held-out points. Of several it is the first."""
    (x, y), loss = sample.whole, contest.candidates[0].loss
    learners, losses = [rule.learner for rule in contest.candidates], np.zeros(len(contest.candidates))
    size, longer = divmod(sample.m, contest.folds)
    for fold, ends in enumerate(pairwise(i * size + min(i, longer) for i in range(contest.folds + 1))):
        out = slice(*ends)
        rest = sample.holding(np.ascontiguousarray(np.delete(x, out, axis=1)), np.delete(y, out), "fold", fold)
        predictions = learners[0].predict_each(learners, Trial(rest, 0).at(x[:, out].copy()))
        seen = loss.response.columns(y[out]).astype(float)  # with this in place of η, the excess is the loss itself
        losses += [loss.excess(prediction.decision(loss), seen).sum() for prediction in predictions]
    return int(np.argmax(losses <= losses.min() * (1 + TIE)))
