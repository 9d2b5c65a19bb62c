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

# These are set by hand. tests/test_best.py holds the choices that they give to the least excess of known curves.
_WALL = 1.2  # a mean above this multiple of the least one is on a wall of the U, and a lower one is in its bottom
_COVERED = 4  # values that the bottom must hold: one more than a parabola has coefficients
_FOR_A_PARABOLA = 0.04  # the relative standard error that each of them must reach
_REGRET = 0.02  # a rival that cannot be better than the leader by more than this share leaves the race
MOST_REPLICATES, _MOST_VALUES = 4096, 160  # of one value, and in one search
_STEEPEST = 2  # the slope of a smooth U, in log-log axes, near its bottom
_FEW = 12  # whole numbers in the bottom, up to which they race and get no parabola
_SCANNED = 32  # whole numbers that are tried on each side of the leader of a jagged curve
_IN_A_ROW = 7  # whole numbers in a row that show whether a curve is jagged
_FINEST_GAP = 1 / 64  # of the first step; a narrower gap is not halved
_TIE, _CLEAR = 2, 4  # standard errors within which two means tie, and beyond which they clearly differ
_WORST_MISFIT = 3  # standard errors by which a point may miss the parabola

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
        """Return a value's position on the search's axis: the value itself if `linear`, and else its logarithm.

        A range that starts at 0 takes log(value + 1).
        """
        return value if self.linear else math.log(value + (self.low == 0))

    def value(self, t: float) -> float:
        """Return the allowed value that is nearest to the position t, with five significant digits."""
        if not self.t(self.low) < t < self.t(self.high):
            return self.low if t <= self.t(self.low) else self.high
        value = float(f"{t if self.linear else math.exp(t) - (self.low == 0):.5g}")
        return min(max(round(value) if self.whole else value, self.low), self.high)


class Minimum(NamedTuple):
    """The value that a search chose, and how far to trust it."""

    value: float
    error: float  # of its t
    at_edge: bool  # no rise was seen between it and an end of the range
    jagged: bool  # so a lower value may lie between those that were tried


def first_step(where: SearchRange, replicates: int) -> dict[float, int]:
    """Return the first values to try, which are the start and one step to each side, with the replicates of each."""
    return {where.value(where.t(where.start) + i * where.step): replicates for i in (-1, 0, 1)}


def next_step(where: SearchRange, tried: Tried, replicates: int) -> dict[float, int]:
    """Return the values to measure next, each with the number of replicates that it should have. Empty means stop.

    `tried` has the mean excess of each value so far, and a new value gets `replicates`.
    """
    if not tried[_leader(tried)].mean:
        return {}
    bottom = bottom_of(tried)
    if noisy := [value for value in bottom if not tried[value].meets(_FOR_A_PARABOLA) and _can_double(tried[value])]:
        return {value: 2 * tried[value].n for value in noisy}
    for propose in _outwards, _inwards, _whole_numbers:
        if (new := propose(where, tried, bottom) - tried.keys()) and len(tried) < _MOST_VALUES:
            return dict.fromkeys(sorted(new), replicates)
    if not _races(where, tried, bottom):
        return {}
    rivals = _rivals(tried)
    return {value: 2 * tried[value].n for value in [_leader(tried), *rivals] if rivals and _can_double(tried[value])}


def conclude(where: SearchRange, tried: Tried) -> Minimum:
    """Return the parameter value of least excess risk, with its error, from the mean excess of each value `tried`.

    It is the vertex of a parabola through the lowest means if one fits, or else the value with the least mean.
    """
    bottom, leader = bottom_of(tried), _leader(tried)
    found = None if not tried[leader].mean or _races(where, tried, bottom) else _vertex(where, tried, bottom)
    value, error = found or (leader, _scatter(where, tried))
    at_edge = bool(tried[leader].mean) and (
        _ties_with_leader(tried, min(tried)) or _ties_with_leader(tried, max(tried))
    )
    unseen = where.whole and len([own for own in tried if own <= max(bottom)]) <= max(bottom) - where.low
    return Minimum(value, error, at_edge, unseen and _jagged(where, tried))


def _leader(tried: Tried) -> float:
    """Return the parameter value with the least mean excess so far. Of several that tie, return the middle one."""
    least = min(estimate.mean for estimate in tried.values())
    equal = sorted(value for value, estimate in tried.items() if estimate.mean == least)
    return equal[len(equal) // 2]


def _can_double(estimate: Estimate) -> bool:
    """Return whether the estimate has fewer than `MOST_REPLICATES` replicates, so that it may get more."""
    return estimate.n < MOST_REPLICATES


def bottom_of(tried: Tried) -> list[float]:
    """Return in order the parameter values whose mean excess, less `_TIE` standard errors, is at most `_WALL` times the
    least. They are the bottom of the U-shaped curve.
    """
    wall = _WALL * tried[_leader(tried)].mean
    return sorted(value for value, estimate in tried.items() if estimate.mean - _TIE * estimate.error <= wall)


def _gap(tried: Tried, value: float, other: float, errors: float) -> float:
    """Return (mean at `value` − mean at `other` − `errors` standard errors of that difference) / mean at `other`.

    `tried` has the mean excess of each parameter value.
    """
    ours, theirs = tried[value], tried[other]
    return (ours.mean - theirs.mean - errors * math.hypot(ours.error, theirs.error)) / (theirs.mean or math.ulp(0))


def _ties_with_leader(tried: Tried, value: float) -> bool:
    """Return whether the mean excess at this parameter value is within `_TIE` standard errors of the least one."""
    return _gap(tried, value, _leader(tried), _TIE) <= 0


def _rivals(tried: Tried) -> list[float]:
    """Return the parameter values whose true mean excess may still be below the least so far by the share `_REGRET`.

    A value that is dropped never returns, so it gets more benefit of the doubt while it has few replicates.
    """
    leader = _leader(tried)
    return [v for v in tried if v != leader and _gap(tried, v, leader, _TIE + 16 / tried[v].n) < -_REGRET]


def _outwards(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Return new parameter values that extend the search beyond the smallest and the largest value tried.

    An end is extended only if it is in `bottom`, the values of nearly least mean. Steps grow with the distance from the
    start.
    """
    values, new = sorted(tried), set()
    for end, sign in (values[0], -1), (values[-1], 1):
        if end in bottom:
            t = where.t(end) + sign * max(where.step, abs(where.t(end) - where.t(where.start)) / 2)
            new.add(where.value(t))
    return new


def _inwards(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Return new parameter values halfway between the best value so far and the tried values next to it.

    A gap is left alone if it is very narrow, or if `bottom`, the values of nearly least mean, has both its ends and
    `_COVERED` values in all.
    """
    leader, new = _leader(tried), set()
    for pair in (pair for pair in pairwise(sorted(tried)) if leader in pair):
        first, second = map(where.t, pair)
        if (len(bottom) < _COVERED or not set(pair) <= set(bottom)) and second - first > where.step * _FINEST_GAP:
            new.add(where.value((first + second) / 2))
    return new


def _whole_numbers(where: SearchRange, tried: Tried, bottom: list[float]) -> set[float]:
    """Return consecutive whole values to try around the best so far: a few to test for jaggedness, or many if it is
    seen.

    `bottom` lists the values of nearly least mean. The set is empty for a real parameter, or one known to be smooth.
    """
    leader = int(_leader(tried))
    if not where.whole or not (where.may_be_jagged or leader <= _SCANNED) or leader > 2**53:
        return set()
    if _jagged(where, tried):
        wanted = {*range(leader - _SCANNED, leader + _SCANNED), *range(_SCANNED * where.may_be_jagged)}
        wanted = {value for value in wanted if where.may_be_jagged or leader / 2 <= value <= 2 * leader}
    elif bottom[-1] - bottom[0] <= _FEW:
        wanted = set(range(int(bottom[0]) - 1, int(bottom[-1]) + 2))
    elif any(all(value + i in tried for i in range(_IN_A_ROW)) for value in bottom):
        wanted = set()
    else:
        wanted = set(range(leader - _IN_A_ROW // 2, leader + _IN_A_ROW // 2 + 1))
    return {value for value in wanted if where.low <= value <= where.high}


def _jagged(where: SearchRange, tried: Tried) -> bool:
    """Return whether the mean excess has a significant peak or sharp dip at some whole value of the parameter."""

    def peak(value: float, sign: int) -> bool:
        """Return whether the mean excess here is clearly above that at a value just below (`sign` −1) or above (+1)."""
        nearby = (value + sign * i for i in range(1, _IN_A_ROW))
        return any(_gap(tried, value, near, _CLEAR) > _REGRET for near in nearby if near in tried)

    def pit(value: float, sign: int) -> bool:
        """Return whether the mean excess rises from `value` to `value + sign` by more than a smooth curve allows."""
        steepest = _STEEPEST * abs(where.t(value + sign) - where.t(value)) if value + sign in tried else math.inf
        return steepest < 1 and _gap(tried, value + sign, value, _CLEAR) > _REGRET + steepest

    return any(shape(value, -1) and shape(value, 1) for value in tried for shape in (peak, pit))


def _races(where: SearchRange, tried: Tried, bottom: list[float]) -> bool:
    """Return whether the best value must be found by comparing means directly, and not from a fitted parabola.

    That is so if `bottom`, the values of nearly least mean, spans few whole numbers, if the means are jagged, or if no
    parabola fits.
    """
    few_or_jagged = where.whole and (bottom[-1] - bottom[0] <= _FEW or _jagged(where, tried))
    return few_or_jagged or not _vertex(where, tried, bottom)


def _vertex(where: SearchRange, tried: Tried, bottom: list[float]) -> tuple[float, float] | None:
    """Return the parameter value that minimises a parabola fitted at the values `bottom`, and its standard error on the
    search's axis t. Return None if no parabola fits.

    The fit is by weighted least squares of the log mean excess on t, and the error comes from the delta method.
    """
    if len(bottom) < _COVERED:
        return None
    centre = where.t(_leader(tried))
    t = np.array([where.t(value) - centre for value in bottom])
    mean, error = np.array([(tried[value].mean, tried[value].error) for value in bottom]).T
    error = np.hypot(error / mean, _REGRET / 2)  # the U is no exact parabola
    (a, b, c), covariance = np.polyfit(t, np.log(mean), 2, w=1 / error, cov="unscaled")
    misfit = np.abs(np.polyval([a, b, c], t) - np.log(mean)) / error
    if a <= 2 * covariance[0, 0] ** 0.5 or not t[0] < -b / (2 * a) < t[-1] or misfit.max() > _WORST_MISFIT:
        return None
    gradient = np.array([b / (2 * a * a), -1 / (2 * a), 0])
    return where.value(centre - b / (2 * a)), float(gradient @ covariance @ gradient) ** 0.5


def _scatter(where: SearchRange, tried: Tried) -> float:
    """Return the standard error of the best value's position on the search's axis, where no parabola gives one.

    The position is taken as uniform over the values whose means tie with the least, and halfway to the next on each
    side.
    """
    values = sorted(tried)
    tied = [i for i, value in enumerate(values) if _ties_with_leader(tried, value)]
    ends = [values[i] for i in (max(tied[0] - 1, 0), tied[0], tied[-1], min(tied[-1] + 1, len(values) - 1))]
    before, first, last, after = map(where.t, ends)
    return (last + after - before - first) / 2 / 12**0.5
