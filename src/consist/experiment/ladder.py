"""The best whole number, where one fit scores many values at once, as one search for neighbours does.

All values then share each training set, so their differences are far more exact than their means. The search scores a
ladder of values, and lengthens it until both ends are on the walls of the U. It then doubles the replicates of the
values in the bottom, until the bootstrap over replicates shows that the leader is nearly as good as the best.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from consist.analysis.estimates import Estimate
from consist.common.arrays import Array
from consist.common.streams import stream
from consist.experiment.measures import ExcessRisk
from consist.experiment.search import MOST_REPLICATES, Minimum, SearchRange, bottom_of
from consist.records.measurements import Measurement
from consist.rules.parts.learner import Learner
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial

_RUNGS = 8  # in a doubling: the nearest is within 4.5% of the best value, which costs about 0.2% of the excess
_EVERY = 32  # up to here every whole number is a rung, since ties make neighbouring values differ
_WALLS = 1.5  # the ladder reaches beyond the bottom by this factor; set by hand
_FIRST_REPLICATES, _RESAMPLES = 32, 400  # set by hand
_REGRET = 0.005  # of the least excess, which the interval of a slope allows for

Scores = Mapping[float, Array]  # each value's excess in its replicates


@dataclass(frozen=True, eq=False)
class ExcessAmong(ExcessRisk):
    """The excess risk of one of several `rules` that one fit scores together. The first request computes them all."""

    rules: list[Rule]

    def compute(self, engine: str, rule: Rule, trial: Trial) -> Measurement:
        """Return the excess risk of `rule`, which is one of `rules`, in the replicate whose data are in `trial`."""
        return Measurement(trial.cached(_excesses, self)[rule.learner])


def _excesses(trial: Trial, among: ExcessAmong) -> dict[Learner, float]:
    """Return the excess of each of the rules' learners in this replicate."""
    learners, loss = [rule.learner for rule in among.rules], among.rules[0].loss
    found = (loss.excess(one.decision(loss), trial.eta).mean() for one in learners[0].predict_each(learners, trial))
    return dict(zip(learners, map(float, found), strict=True))


def next_step(where: SearchRange, scores: Scores) -> dict[float, int]:
    """Return the values to measure next, each with the number of replicates that it should have. Empty means stop.

    `scores` has the excess risks, shape (replicates,), of each parameter value tried so far.
    """
    if not scores:
        return dict.fromkeys(_rungs(where, where.start / 2, 2 * where.start), _FIRST_REPLICATES)
    bottom, n = bottom_of({v: Estimate.of(own) for v, own in scores.items()}), max(map(len, scores.values()))
    _, means, winners = _resampled(scores)
    if not means.min():
        return {}
    inside, around = _rungs(where, bottom[0], bottom[-1]), _rungs(where, bottom[0] / _WALLS - 1, bottom[-1] * _WALLS)
    if wanted := [v for v in around if v not in scores or (v in inside and len(scores[v]) < n)]:
        return dict.fromkeys(wanted, n)
    unsure = means[winners].mean() > (1 + _REGRET) * means.min() and n < MOST_REPLICATES
    return dict.fromkeys(inside, 2 * n) if unsure else {}


def conclude(where: SearchRange, scores: Scores) -> Minimum:
    """Return the parameter value with the least mean excess, given each value's excess risks by replicate.

    The error of its logarithm comes from the bootstrap and from the spacing of the values tried.
    """
    values, means, winners = _resampled(scores)
    leaders = values[means == means.min()]
    error = math.hypot(np.log(values[winners]).std(), math.log(2) / _RUNGS / 12**0.5)
    at_edge = means.min() > 0 and np.isin(values[winners], [where.low, where.high]).mean() > 0.025
    return Minimum(int(leaders[len(leaders) // 2]), error, bool(at_edge), False)


def _rungs(where: SearchRange, low: float, high: float) -> list[int]:
    """Return in order the candidate whole numbers from `low` to `high` that lie in the range `where`.

    The candidates are all numbers up to `_EVERY`, then `_RUNGS` in each doubling, and the end of the range.
    """
    spaced = (round(2 ** (i / _RUNGS)) for i in range(_RUNGS * int(where.high).bit_length()))
    every = {int(min(value, where.high)) for value in (*range(_EVERY), *spaced, where.high)}
    return sorted(value for value in every if max(low, where.low) <= value <= high)


def _resampled(scores: Scores) -> tuple[Array, Array, Array]:
    """Return the parameter values that have the most replicates, their mean excess risks, and the bootstrap's winners.

    The shapes are (values,), (values,) and (_RESAMPLES,). A winner is the index of the least mean in one resample of
    the replicates.
    """
    n = max(map(len, scores.values()))
    values = sorted(value for value, own in scores.items() if len(own) == n)
    table = np.array([scores[value] for value in values])
    times = stream("ladder").multinomial(n, np.full(n, 1 / n), _RESAMPLES)
    return np.array(values), table.mean(axis=1), (table @ times.T).argmin(axis=0)
