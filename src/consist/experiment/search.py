"""The value of one parameter that has the least mean, from noisy replicates.

An excess is a bias that falls with the parameter plus a variance that rises, so in log-log axes it is a U. The search
walks downhill until it has seen both walls, and halves the gaps until the bottom is well covered. A parabola through
the bottom then places the least value far better than any one noisy point. Whole numbers that are few, or whose curve
is jagged, race instead: each gets more replicates for as long as it may beat the leader.

Each step is a function of the values so far, so a resumed search retraces its steps.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from consist.analysis.estimates import Estimate

_WALL = 1.2  # times the least mean; lower values are the bottom of the U
_COVERED = 4  # values in the bottom
_FOR_A_PARABOLA = 0.04  # relative standard error
_REGRET = 0.02  # a rival that cannot be better by more than this leaves the race
_MOST_REPLICATES, _MOST_VALUES = 4096, 160
_STEEPEST = 2  # slope of a smooth U, in log-log axes, near its bottom
_FEW, _SCANNED = 12, 32  # whole numbers

Tried = Mapping[float, Estimate]


@dataclass(frozen=True)
class SearchRange:
    """Where to search. Steps are taken in t, which is the logarithm of the value unless that is `linear`."""

    low: float
    high: float
    start: float
    step: float  # in t; it must reach the next whole number
    whole: bool
    linear: bool = False
    may_be_jagged: bool = False  # at any size; small whole numbers always may be

    def t(self, value: float) -> float:
        return value if self.linear else math.log(value + (self.low == 0))

    def value(self, t: float) -> float:
        if not self.t(self.low) < t < self.t(self.high):
            return self.low if t <= self.t(self.low) else self.high
        value = float(f"{t if self.linear else math.exp(t) - (self.low == 0):.5g}")
        return min(max(round(value) if self.whole else value, self.low), self.high)


class Minimum(NamedTuple):
    value: float
    error: float  # of its t
    at_edge: bool  # no rise was seen between it and an end of the range
    jagged: bool  # so a lower value may lie between those that were tried


def first_step(where: SearchRange, replicates: int) -> dict[float, int]:
    return {where.value(where.t(where.start) + i * where.step): replicates for i in (-1, 0, 1)}


def next_step(where: SearchRange, tried: Tried, replicates: int) -> dict[float, int]:
    """The replicates to have next of some values. Nothing means stop."""
    if not tried[_leader(tried)].mean:
        return {}
    bottom = _bottom(tried)
    if noisy := [value for value in bottom if not tried[value].meets(_FOR_A_PARABOLA) and _open(tried[value])]:
        return {value: 2 * tried[value].n for value in noisy}
    for propose in _outwards, _inwards, _whole_numbers:
        if (new := propose(where, tried, bottom) - tried.keys()) and len(tried) < _MOST_VALUES:
            return dict.fromkeys(sorted(new), replicates)
    if not _races(where, tried, bottom):
        return {}
    rivals = _rivals(tried)
    return {value: 2 * tried[value].n for value in [_leader(tried), *rivals] if rivals and _open(tried[value])}


def conclude(where: SearchRange, tried: Tried) -> Minimum:
    bottom, leader = _bottom(tried), _leader(tried)
    found = None if not tried[leader].mean or _races(where, tried, bottom) else _vertex(where, tried, bottom)
    value, error = found or (leader, _scatter(where, tried))
    at_edge = bool(tried[leader].mean) and (_ties(tried, min(tried)) or _ties(tried, max(tried)))
    unseen = where.whole and len([own for own in tried if own <= max(bottom)]) <= max(bottom) - where.low
    return Minimum(value, error, at_edge, unseen and _jagged(where, tried))


def _leader(tried: Tried) -> float:
    """Of several with the same mean, which can only be 0, the middle one."""
    least = min(estimate.mean for estimate in tried.values())
    equal = sorted(value for value, estimate in tried.items() if estimate.mean == least)
    return equal[len(equal) // 2]


def _open(estimate: Estimate) -> bool:
    return estimate.n < _MOST_REPLICATES


def _bottom(tried: Tried) -> list[float]:
    wall = _WALL * tried[_leader(tried)].mean
    return sorted(value for value, estimate in tried.items() if estimate.mean - 2 * estimate.error <= wall)


def _gap(tried: Tried, value: float, other: float, errors: float) -> float:
    """How far one mean lies above another, less so many standard errors, as a share of the other."""
    ours, theirs = tried[value], tried[other]
    return (ours.mean - theirs.mean - errors * math.hypot(ours.error, theirs.error)) / (theirs.mean or math.ulp(0))


def _ties(tried: Tried, value: float) -> bool:
    return _gap(tried, value, _leader(tried), 2) <= 0


def _rivals(tried: Tried) -> list[float]:
    """A value leaves for good, so it gets more benefit of the doubt while its error comes from few replicates."""
    leader = _leader(tried)
    return [v for v in tried if v != leader and _gap(tried, v, leader, 2 + 16 / tried[v].n) < -_REGRET]


def _outwards(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Beyond an end that is no wall yet, in growing steps."""
    values, new = sorted(tried), set()
    for end, sign in (values[0], -1), (values[-1], 1):
        if end in bottom:
            t = where.t(end) + sign * max(where.step, abs(where.t(end) - where.t(where.start)) / 2)
            new.add(where.value(t))
    return new


def _inwards(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Halve the gaps beside the leader, until it has a neighbour in the bottom on each side."""
    leader, new = _leader(tried), set()
    for pair in (pair for pair in pairwise(sorted(tried)) if leader in pair):
        first, second = map(where.t, pair)
        if (len(bottom) < _COVERED or not set(pair) <= set(bottom)) and second - first > where.step / 64:
            new.add(where.value((first + second) / 2))
    return new


def _whole_numbers(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Some in a row, to see whether the curve is jagged. If it is, many more, and the smallest."""
    leader = int(_leader(tried))
    if not where.whole or not (where.may_be_jagged or leader <= _SCANNED) or leader > 2**53:
        return set()
    if _jagged(where, tried):
        wanted = {*range(leader - _SCANNED, leader + _SCANNED), *range(_SCANNED * where.may_be_jagged)}
        wanted = {value for value in wanted if where.may_be_jagged or leader / 2 <= value <= 2 * leader}
    elif bottom[-1] - bottom[0] <= _FEW:
        wanted = set(range(int(bottom[0]) - 1, int(bottom[-1]) + 2))
    elif any(all(value + i in tried for i in range(7)) for value in bottom):
        wanted = set()
    else:
        wanted = set(range(leader - 3, leader + 4))
    return {value for value in wanted if where.low <= value <= where.high}


def _jagged(where: SearchRange, tried: Tried) -> bool:
    """A whole number is clearly worse than some close by on both sides, or better by far. No smooth U allows either."""

    def peak(value: float, sign: int) -> bool:
        return any(_gap(tried, value, near, 4) > _REGRET for i in range(1, 7) if (near := value + sign * i) in tried)

    def pit(value: float, sign: int) -> bool:
        steepest = _STEEPEST * abs(where.t(value + sign) - where.t(value)) if value + sign in tried else math.inf
        return steepest < 1 and _gap(tried, value + sign, value, 4) > _REGRET + steepest

    return any(shape(value, -1) and shape(value, 1) for value in tried for shape in (peak, pit))


def _races(where: SearchRange, tried: Tried, bottom: list[float]) -> bool:
    return (where.whole and (bottom[-1] - bottom[0] <= _FEW or _jagged(where, tried))) or not _vertex(
        where, tried, bottom
    )


def _vertex(where: SearchRange, tried: Tried, bottom: list[float]) -> tuple[float, float] | None:
    """The lowest point of a parabola through the bottom, with the error of its t, if a parabola fits."""
    if len(bottom) < _COVERED:
        return None
    centre = where.t(_leader(tried))
    t = np.array([where.t(value) - centre for value in bottom])
    mean, error = np.array([(tried[value].mean, tried[value].error) for value in bottom]).T
    error = np.hypot(error / mean, _REGRET / 2)  # the U is no exact parabola
    (a, b, c), covariance = np.polyfit(t, np.log(mean), 2, w=1 / error, cov="unscaled")
    misfit = np.abs(np.polyval([a, b, c], t) - np.log(mean)) / error
    if a <= 2 * covariance[0, 0] ** 0.5 or not t[0] < -b / (2 * a) < t[-1] or misfit.max() > 3:
        return None
    gradient = np.array([b / (2 * a * a), -1 / (2 * a), 0])
    return where.value(centre - b / (2 * a)), float(gradient @ covariance @ gradient) ** 0.5


def _scatter(where: SearchRange, tried: Tried) -> float:
    """The error of the leader's t: the best value is anywhere among those that tie with it, or halfway to the next."""
    values = sorted(tried)
    tied = [i for i, value in enumerate(values) if _ties(tried, value)]
    ends = [values[i] for i in (max(tied[0] - 1, 0), tied[0], tied[-1], min(tied[-1] + 1, len(values) - 1))]
    before, first, last, after = map(where.t, ends)
    return (last + after - before - first) / 2 / 12**0.5
