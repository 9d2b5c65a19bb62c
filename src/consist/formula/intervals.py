"""Interval arithmetic: from a range for each argument to a range that holds every value of the result.

The idea is R. E. Moore's. Each end is computed by the operation that evaluates the formula, so a range holds the
values that numpy gives, up to the rounding of its library functions. A range is about the values that are not NaN.
A comparison turns NaN into a number, so whether NaN can occur is carried along.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

NEVER, MAYBE, ALWAYS = 0, 1, 2  # how often a value is NaN on a box


class Interval(NamedTuple):
    """The range of a value on some boxes. Each field is one number, or one for each box."""

    low: Any
    high: Any
    nan: Any = NEVER
    whole: bool = False  # every value is an integer


def constant(value: float) -> Interval:
    """Return the interval that holds just this number."""
    if np.isnan(value):
        return Interval(np.float64(0), np.float64(0), ALWAYS)
    return Interval(np.float64(value), np.float64(value), NEVER, float(value).is_integer())


def _nan(*levels: Any) -> Any:
    """Return how often a result is NaN on each box: the largest of these levels, each NEVER, MAYBE or ALWAYS.

    A boolean counts as NEVER or MAYBE.
    """
    return reduce(np.maximum, levels)


def _hull(values: list[Any], nan: Any, whole: bool = False) -> Interval:
    """Return the least interval that holds the values. A NaN among them, such as ∞ − ∞, gives the whole line.

    `nan` says how often the result is NaN for other reasons, and `whole` that all its values are integers.
    """
    low, high = reduce(np.minimum, values), reduce(np.maximum, values)
    if (unknown := np.isnan(low)).any():
        return Interval(np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high), _nan(nan, unknown))
    return Interval(low, high, nan, whole)


def _corners(function: Callable[[Any, Any], Any], a: Interval, b: Interval) -> list[Any]:
    """Return the function's values at each pair of an end of a and an end of b, of which there are up to four."""
    first, second = ([side.low] if side.low is side.high or _is_fixed(side) else side[:2] for side in (a, b))
    return [function(x, y) for x in first for y in second]


def _is_fixed(a: Interval) -> bool:
    """Return whether the interval is one number, the same for all boxes."""
    return bool(np.ndim(a.low) == 0 and a.low == a.high)


def holds_zero(a: Interval) -> Any:
    """Return whether 0 lies in the interval, for each box."""
    return (a.low <= 0) & (a.high >= 0)


def _infinite(a: Interval) -> Any:
    """Return whether an end of the interval is infinite, for each box."""
    return (a.low == -np.inf) | (a.high == np.inf)


def negate(a: Interval) -> Interval:
    """Return the range of −a."""
    return a._replace(low=-a.high, high=-a.low)


def add(a: Interval, b: Interval) -> Interval:
    """Return the range of a + b."""
    total = _hull([a.low + b.low, a.high + b.high], _nan(a.nan, b.nan), a.whole and b.whole)
    return total._replace(nan=_nan(total.nan, _infinite(a) & _infinite(b))) if _infinite(a).any() else total


def multiply(a: Interval, b: Interval) -> Interval:
    """Return the range of a·b."""
    corners, nan = _corners(np.multiply, a, b), _nan(a.nan, b.nan)
    if _infinite(a).any() or _infinite(b).any():  # 0·∞ is NaN, and beside it 0 times a number is 0
        corners = [np.where(np.isnan(corner), 0.0, corner) for corner in corners]
        nan = _nan(nan, _infinite(a) & holds_zero(b), _infinite(b) & holds_zero(a))
    return _hull(corners, nan, a.whole and b.whole)


def divide(a: Interval, b: Interval) -> Interval:
    """Return the range of a/b, which is the whole line where b can be 0."""
    quotient = _hull(_corners(np.divide, a, b), _nan(a.nan, b.nan))
    if not (pole := holds_zero(b)).any():
        return quotient
    # A 0 at the end of a range can have either sign, and so can the infinity that it gives.
    low, high = np.where(pole, -np.inf, quotient.low), np.where(pole, np.inf, quotient.high)
    return Interval(low, high, _nan(quotient.nan, pole & holds_zero(a)))


def periods(a: Interval, b: Interval) -> Interval:
    """Return the range of floor(a/b), the number of times that b goes into a."""
    return _hull(_corners(np.floor_divide, a, b), NEVER)


def remainder(a: Interval, b: Interval) -> Interval:
    """Return the range of a % b, which has the sign of b."""
    count, whole = periods(a, b), a.whole and b.whole
    undefined = holds_zero(b) | _infinite(a)
    unbroken = (count.low == count.high) & ~undefined
    within = _hull(_corners(np.mod, a, b), NEVER)
    low = np.where(unbroken, within.low, np.minimum(b.low + whole, 0))
    high = np.where(unbroken, within.high, np.maximum(b.high - whole, 0))
    return Interval(low, high, _nan(a.nan, b.nan, undefined), whole)


def absolute(a: Interval) -> Interval:
    """Return the range of |a|."""
    return a._replace(low=np.maximum(np.maximum(a.low, -a.high), 0), high=np.maximum(-a.low, a.high))


def power(a: Interval, b: Interval) -> Interval:
    """Return the range of a^b, with NumPy's conventions for a negative base and for NaN."""
    if _is_fixed(b) and b.whole and b.low > 0 and not np.any(b.nan):
        base = a if b.low % 2 else absolute(a)
        return a._replace(low=base.low**b.low, high=base.high**b.low)
    plus = _hull(_corners(np.power, Interval(np.maximum(a.low, 0), np.maximum(a.high, 0)), b), NEVER)
    low, high, nan = plus.low, plus.high, _nan(a.nan, b.nan)
    if ((a.low < 0) | ((a.low == 0) & (b.low < 0))).any():
        # A negative base has a value only at whole exponents, and its sign is their parity.
        size = _hull(_corners(np.power, absolute(Interval(np.minimum(a.low, 0), np.minimum(a.high, 0))), b), NEVER)
        single = b.low == b.high
        even, odd = single & (b.low % 2 == 0), single & (b.low % 2 == 1)
        fraction = single & ~even & ~odd & np.isfinite(b.low) & (a.low > -np.inf)
        negative, positive = (a.low <= 0) & ~fraction, (a.high >= 0) | fraction
        least, most = np.where(even, size.low, -size.high), np.where(odd, -size.low, size.high)
        low = np.minimum(np.where(positive, low, np.inf), np.where(negative, least, np.inf))
        high = np.maximum(np.where(positive, high, -np.inf), np.where(negative, most, -np.inf))
        nan = _nan(nan, (a.low < 0) & ~(even | odd | b.whole), ALWAYS * (fraction & (a.high < 0)))
    # NaN^0 and 1^NaN are 1.
    one = ((a.nan > NEVER) & (holds_zero(b) | (b.nan > NEVER))) | ((b.nan > NEVER) & (a.low <= 1) & (a.high >= 1))
    if np.any(one):
        low, high = np.where(one, np.minimum(low, 1), low), np.where(one, np.maximum(high, 1), high)
        nan = np.where(one, MAYBE, nan)
    return Interval(low, high, nan)


def _increasing(function: Callable[[Any], Any], whole: bool = False) -> Callable[[Interval], Interval]:
    """Return the function that maps a range to its image under an increasing `function`, integer-valued if `whole`."""
    return lambda a: Interval(function(a.low), function(a.high), a.nan, whole)


def _increasing_from_zero(function: Callable[[Any], Any]) -> Callable[[Interval], Interval]:
    """Return the function that maps a range to its image under an increasing `function` that is NaN below 0."""

    def image(a: Interval) -> Interval:
        """Return the range of the function on the part of a that is not negative."""
        nan = _nan(a.nan, a.low < 0, ALWAYS * (a.high < 0))
        return Interval(function(np.maximum(a.low, 0)), function(np.maximum(a.high, 0)), nan)

    return image


def _meets(a: Interval, phase: float, period: float) -> Any:
    """Return for each box whether a holds phase + j·period for some integer j. An interval of one point gives False.

    A little slack covers the rounding of π.
    """
    first, last = (a.low - phase) / period, (a.high - phase) / period
    slack = 1e-15 * (1 + np.abs(first))
    return ~(np.ceil(first - slack) > last + slack) & (a.low != a.high)


def _wave(function: Callable[[Any], Any], peak: float) -> Callable[[Interval], Interval]:
    """Return the function that maps a range to its image under the sine or cosine, which has a maximum at `peak`."""

    def image(a: Interval) -> Interval:
        """Return the range between the values at the ends of a, widened to ±1 if a holds a crest or a trough."""
        ends = function(a.low), function(a.high)
        low = np.where(_meets(a, peak + np.pi, 2 * np.pi), -1.0, np.fmin(np.fmin(*ends), 1))
        high = np.where(_meets(a, peak, 2 * np.pi), 1.0, np.fmax(np.fmax(*ends), low))
        return Interval(low, high, _nan(a.nan, _infinite(a)))

    return image


sine, cosine = _wave(np.sin, np.pi / 2), _wave(np.cos, 0.0)


def tangent(a: Interval) -> Interval:
    """Return the range of tan a, which is the whole line where a holds a pole."""
    pole = _meets(a, np.pi / 2, np.pi) | _infinite(a)
    low, high = np.where(pole, -np.inf, np.tan(a.low)), np.where(pole, np.inf, np.tan(a.high))
    return Interval(low, high, _nan(a.nan, _infinite(a)))


def _increasing_in_both(function: Callable[[Any, Any], Any]) -> Callable[[Interval, Interval], Interval]:
    """Return the function that maps two ranges to their image under a `function` that increases in both."""
    return lambda a, b: Interval(
        function(a.low, b.low), function(a.high, b.high), _nan(a.nan, b.nan), a.whole and b.whole
    )


def _indicator(surely: Any, possibly: Any, nan: Any) -> Interval:
    """Return the range, within {0, 1}, of a comparison that is false for NaN.

    `surely` and `possibly` say on which boxes it holds for all numbers and for some. `nan` says how often an operand is
    NaN: NEVER, MAYBE or ALWAYS.
    """
    return Interval((surely & (nan == NEVER)) * 1.0, (possibly & (nan != ALWAYS)) * 1.0, NEVER, True)


def less(a: Interval, b: Interval) -> Interval:
    """Return the range of the indicator of a < b."""
    return _indicator(a.high < b.low, a.low < b.high, _nan(a.nan, b.nan))


def at_most(a: Interval, b: Interval) -> Interval:
    """Return the range of the indicator of a ≤ b."""
    return _indicator(a.high <= b.low, a.low <= b.high, _nan(a.nan, b.nan))


def equal(a: Interval, b: Interval) -> Interval:
    """Return the range of the indicator of a = b."""
    return multiply(at_most(a, b), at_most(b, a))


def _opposite(test: Interval) -> Interval:
    """Return the range of 1 − test, for an indicator."""
    return test._replace(low=1 - test.high, high=1 - test.low)


def truth(a: Interval) -> Interval:
    """Return the range of the indicator of a ≠ 0. NaN counts as true."""
    return _opposite(equal(a, constant(0)))


def where(condition: Interval, a: Interval, b: Interval) -> Interval:
    """Return the range of the value that is a where the condition is not 0, and b elsewhere."""
    test = truth(condition)

    def pick(first: Any, second: Any, either: Any) -> Any:
        """Return `first` where the condition surely holds, `second` where it surely fails, and else `either`."""
        return np.where(test.low == 1, first, np.where(test.high == 0, second, either))

    low, high = pick(a.low, b.low, np.minimum(a.low, b.low)), pick(a.high, b.high, np.maximum(a.high, b.high))
    nan = pick(a.nan, b.nan, np.minimum(_nan(a.nan, b.nan), MAYBE))
    return Interval(low, high, nan, a.whole and b.whole)


def sigmoid(x: Any) -> Any:
    """Return the logistic function 1/(1 + exp(−x)) of each entry."""
    return 1 / (1 + np.exp(-x))


OPERATIONS: dict[str, Callable[..., Interval]] = {
    "+": add, "*": multiply, "/": divide, "%": remainder, "^": power, "neg": negate,
    "<": less, "<=": at_most, "==": equal, "where": where, "abs": absolute,
    "-": lambda a, b: add(a, negate(b)),
    ">": lambda a, b: less(b, a),
    ">=": lambda a, b: at_most(b, a),
    "!=": lambda a, b: _opposite(equal(a, b)),
    "not": lambda a: _opposite(truth(a)),
    "and": lambda a, b: _increasing_in_both(np.minimum)(truth(a), truth(b)),
    "or": lambda a, b: _increasing_in_both(np.maximum)(truth(a), truth(b)),
    "minimum": _increasing_in_both(np.minimum), "maximum": _increasing_in_both(np.maximum),
    "sign": _increasing(np.sign, True), "floor": _increasing(np.floor, True), "ceil": _increasing(np.ceil, True),
    "exp": _increasing(np.exp), "tanh": _increasing(np.tanh), "sigmoid": _increasing(sigmoid),
    **{name: _increasing_from_zero(getattr(np, name)) for name in ("sqrt", "log", "log2", "log10")},
    "sin": sine, "cos": cosine, "tan": tangent,
    "arctan": _increasing(np.arctan),  # for Friedman's third problem; the parser does not take it
}  # fmt: skip
