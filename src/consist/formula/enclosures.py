"""What a formula can do on a box: a range that holds all its values, and a plane that it stays close to.

Ranges alone forget that two x1 are the same number, so x1 − x1 gets the range [−w, w]. Each part of the formula
therefore also carries a plane, as in affine arithmetic (Comba and Stolfi 1993, not checked against the paper):

    value = centre + Σ slope_j·t_j ± Σ remainder_j,   where t_j runs from −1 to 1 along side j of the box.

Planes cancel where ranges cannot. The remainder bounds all that is not linear: curvature, a jump, or a spike that no
point has met. It is shared among the axes that cause it, which tells a search where to split.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.formula import intervals
from consist.formula.intervals import Interval
from consist.formula.tree import REDUCTIONS, Tree

_HUGE = 1e100  # beyond it a product of two planes could overflow, so only the range counts
_ROUNDING = 1e-15  # a few units in the last place, relative to the operands
_TINY = 1e-200  # keeps a share defined when all causes are 0

ByAxis = dict[int, Any]  # a number, or one for each box, by axis; an axis that is left out has 0


class Enclosure(NamedTuple):
    """What a function can do on each of n boxes. All its values lie between `low` and `high`, of shape (n,)."""

    low: Array
    high: Array
    slope: Array  # (axes, n): the plane's rise from the box's centre to a face
    remainder: Array  # (axes, n): the sum over axes bounds the distance from the plane


class Plane(NamedTuple):
    """An affine form: the value lies within Σ remainder of centre + Σ slope·t, on each box."""

    centre: Any
    slope: ByAxis
    remainder: ByAxis

    def times(self, factor: Any) -> "Plane":
        """Return the form multiplied by a factor that is constant on each box."""
        return Plane(self.centre * factor, _scaled(self.slope, factor), _scaled(self.remainder, np.abs(factor)))

    def plus(self, other: "Plane") -> "Plane":
        """Return the form of the sum. Slopes can cancel, and remainders add up."""
        remainder = _added(self.remainder, other.remainder)
        return Plane(self.centre + other.centre, _added(self.slope, other.slope), remainder)

    def minus(self, other: "Plane") -> "Plane":
        """Return the form of the difference."""
        return self.plus(other.times(-1.0))

    def sizes(self) -> ByAxis:
        """Return how far each axis can move the value from the centre."""
        return _added({j: np.abs(s) for j, s in self.slope.items()}, self.remainder)


class _Enclosed(NamedTuple):
    """The range and the plane of one part of a formula."""

    range: Interval
    plane: Plane
    overflowed: Any = False  # where the range is too large for the plane to hold


def enclose(tree: Tree, axes: Sequence[int], low: Array, high: Array) -> Enclosure:
    """Return the enclosures of a formula on n boxes, whose corners `low` and `high` have shape (len(axes), n).

    Row i is the coordinate axes[i]. Where the formula uses x, that stands for all the rows.
    """
    names, repeated = [f"x{j + 1}" for j in axes], _repeated(tree)
    known: dict[Tree, _Enclosed] = {
        name: _Enclosed(Interval(low[i], high[i]), Plane((low[i] + high[i]) / 2, {i: (high[i] - low[i]) / 2}, {}))
        for i, name in enumerate(names)
    }

    def visit(node: Tree, x: str) -> _Enclosed:
        """Return the enclosure of one node. Inside a reduction, `x` names the coordinate that x now stands for."""
        if isinstance(node, Decimal):
            return _constant(float(node))
        if isinstance(node, str):
            return known[x if node == "x" else node]
        if node in known:
            return known[node]
        if node[0] in REDUCTIONS:
            known[node] = _reduce(node[0], [visit(node[1], name) for name in names])
            return known[node]
        found = _apply(node[0], *(visit(argument, x) for argument in node[1:]))
        return known.setdefault(node, found) if node in repeated else found

    with np.errstate(all="ignore"):
        whole = visit(tree, "")
    slope, remainder = np.zeros(low.shape), np.zeros(low.shape)
    for rows, found in (slope, whole.plane.slope), (remainder, whole.plane.remainder):
        for j, row in found.items():
            rows[j] = row
    n = low.shape[1]
    return Enclosure(np.full(n, whole.range.low), np.full(n, whole.range.high), slope, remainder)


@lru_cache(256)
def _repeated(tree: Tree) -> set[Tree]:
    """Return the parts that occur more than once outside any reduction, as the weights of several classes do."""
    seen: Counter[Tree] = Counter()
    waiting = [tree]
    while waiting:
        seen[node := waiting.pop()] += 1
        if seen[node] == 1 and isinstance(node, tuple) and node[0] not in REDUCTIONS:
            waiting += node[1:]
    return {node for node, times in seen.items() if times > 1}


def _constant(value: float) -> _Enclosed:
    """Return the enclosure of a number."""
    overflowed = not abs(value) < _HUGE
    return _Enclosed(intervals.constant(value), Plane(0.0 if overflowed else value, {}, {}), overflowed)


def _reduce(name: str, parts: list[_Enclosed]) -> _Enclosed:
    """Return the enclosure of a reduction such as sum or norm, from those of each coordinate's term."""
    if name == "norm":
        return _apply("sqrt", _reduce("sum", [_apply("^", part, _constant(2)) for part in parts]))
    if name == "mean":
        return _apply("/", _reduce("sum", parts), _constant(len(parts)))
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2  # by halves, so that a plane is copied log d times and not d times
    operation = {"sum": "+", "prod": "*", "min": "minimum", "max": "maximum"}[name]
    return _apply(operation, _reduce(name, parts[:half]), _reduce(name, parts[half:]))


def _apply(operation: str, *parts: _Enclosed) -> _Enclosed:
    """Return the enclosure of an operation's result, from those of its arguments.

    Where two arguments depend on a shared axis, their planes may cancel, and the result's plane then narrows its range.
    """
    if operation == "clip":
        return _apply("minimum", _apply("maximum", *parts[:2]), parts[2])
    shared = len(parts) == 2 and bool(_axes(parts[0]) & _axes(parts[1]))
    if shared and operation in ("<", "<=", ">", ">=", "==", "!="):
        difference = _apply("-", *parts)
        if not np.any(difference.overflowed):
            return _apply(operation, difference, _constant(0))
    image = intervals.OPERATIONS[operation](*(part.range for part in parts))
    plane = _PLANES[operation](image, *parts) if operation in _PLANES and any(map(_axes, parts)) else None
    unusable = reduce(np.logical_or, [part.overflowed for part in parts])
    if plane is not None and shared:
        image = _narrowed(image, plane, parts, unusable)
    overflowed = ~(np.maximum(-image.low, image.high) < _HUGE)
    if plane is None:
        return _Enclosed(image, _flat_plane(image, overflowed, parts), overflowed)
    # A plane that leaves more open than the range does is worth nothing.
    useless = unusable | overflowed | ~(_total(plane.remainder) <= (image.high - image.low) / 2)
    if np.any(useless):
        plane = _either(useless, _flat_plane(image, overflowed, parts), plane)
    return _Enclosed(image, plane, overflowed)


def _narrowed(image: Interval, plane: Plane, parts: Sequence[_Enclosed], unusable: Any) -> Interval:
    """Return the range `image`, cut to the values that the plane allows, except where the plane is `unusable`."""
    size = sum(np.maximum(-part.range.low, part.range.high) for part in parts) + np.abs(plane.centre)
    reach = np.where(unusable, np.inf, _total(plane.sizes()) + _ROUNDING * size)
    low = np.fmin(np.fmax(image.low, plane.centre - reach), image.high)
    return image._replace(low=low, high=np.fmax(np.fmin(image.high, plane.centre + reach), low))


def _flat_plane(image: Interval, overflowed: Any, parts: Sequence[_Enclosed]) -> Plane:
    """Return the plane with no slope, whose remainder covers the whole range `image`."""
    centre, radius = (image.low + image.high) / 2, (image.high - image.low) / 2
    if np.any(overflowed):
        centre, radius = np.where(overflowed, 0, centre), np.where(overflowed, _HUGE, radius)
    return Plane(centre, {}, _shared_out(radius, reduce(_added, [part.plane.sizes() for part in parts])))


def _axes(part: _Enclosed) -> set[int]:
    """Return the axes on which this part of the formula depends."""
    return part.plane.slope.keys() | part.plane.remainder.keys()


def _added(first: ByAxis, second: ByAxis) -> ByAxis:
    """Return the sum of two amounts, axis by axis."""
    return first | second | {j: first[j] + second[j] for j in first.keys() & second.keys()}


def _scaled(amounts: ByAxis, factor: Any) -> ByAxis:
    """Return each axis's amount times the factor."""
    return {j: amount * factor for j, amount in amounts.items()}


def _total(amounts: ByAxis) -> Any:
    """Return the sum of the amounts over the axes."""
    return sum(amounts.values(), np.float64(0))


def _shared_out(amount: Any, causes: ByAxis) -> ByAxis:
    """Return `amount` divided among the axes, in proportion to `causes`."""
    if len(causes) == 1:
        return dict.fromkeys(causes, amount)
    total = _total(causes) + len(causes) * _TINY
    return {j: amount * ((size + _TINY) / total) for j, size in causes.items()}


def _either(condition: Any, first: Plane, second: Plane) -> Plane:
    """Return the plane that is `first` on the boxes where the condition holds, and `second` on the others."""

    def pick(a: ByAxis, b: ByAxis) -> ByAxis:
        """Return the amounts of a where the condition holds, and those of b elsewhere."""
        return {j: np.where(condition, a.get(j, 0.0), b.get(j, 0.0)) for j in a.keys() | b.keys()}

    centre = np.where(condition, first.centre, second.centre)
    return Plane(centre, pick(first.slope, second.slope), pick(first.remainder, second.remainder))


def _product(a: Plane, b: Plane) -> Plane:
    """Return the plane of a·b. The product of the two deviations from the centres goes into the remainder."""
    if not (a.slope or a.remainder):
        return b.times(a.centre)
    if not (b.slope or b.remainder):
        return a.times(b.centre)
    first, second = a.sizes(), b.sizes()
    cross = _added(_scaled(first, _total(second) / 2), _scaled(second, _total(first) / 2))
    return a.times(b.centre).plus(b.times(a.centre)).plus(Plane(-a.centre * b.centre, {}, cross))


def _tangent(a: _Enclosed, function: Callable[[Any], Any], derivative: Sequence[Any] | Array) -> Plane:
    """Return the plane of function(a) by the mean value theorem, from the two ends of the range of the derivative."""
    middle, radius = (a.range.low + a.range.high) / 2, (a.range.high - a.range.low) / 2
    slope, at_middle = (derivative[0] + derivative[1]) / 2, function(middle)
    remainder = np.abs(derivative[1] - derivative[0]) / 2 * radius + 0 * at_middle  # NaN outside the domain
    line = a.plane._replace(centre=a.plane.centre - middle).times(slope)
    return line.plus(Plane(at_middle, {}, _shared_out(remainder, a.plane.sizes())))


def _smooth(function: Callable[[Any], Any], derivative: Callable[[Interval, Interval], Any]) -> Callable[..., Plane]:
    """Return the rule that gives the plane of a smooth function of one argument.

    `derivative` gets the ranges of the argument and of the result, and returns the two ends of its own range.
    """
    return lambda image, a: _tangent(a, function, derivative(a.range, image))


def _logarithm(function: Callable[[Any], Any]) -> Callable[..., Plane]:
    """Return the rule that gives the plane of a logarithm to any base."""
    return _smooth(function, lambda x, y: (function(np.e) / np.maximum(x.low, 0), function(np.e) / x.high))


def _absolute_ends(a: Interval) -> Array:
    """Return the least and the largest absolute value in the interval, as the two rows of an array."""
    return np.array(intervals.absolute(a)[:2])


def _quotient(image: Interval, a: _Enclosed, b: _Enclosed) -> Plane:
    """Return the plane of a/b, as a times the reciprocal of b."""
    inverse = intervals.divide(intervals.constant(1), b.range)
    return _product(a.plane, _tangent(b, np.reciprocal, -(_absolute_ends(inverse) ** 2)))


def _power(image: Interval, a: _Enclosed, b: _Enclosed) -> Plane:
    """Return the plane of a^b: a tangent if b is constant, and otherwise that of exp(b·log a)."""
    if not _axes(b):
        p = b.range.low
        lowered = intervals.power(a.range._replace(nan=intervals.NEVER), intervals.constant(p - 1))
        return _tangent(a, lambda x: x**p, (p * lowered.low, p * lowered.high))
    result = _apply("exp", _apply("*", b, _apply("log", a)))
    return _either((a.range.low > 0) & ~result.overflowed, result.plane, _no_plane(a, b))


def _modulo(image: Interval, a: _Enclosed, b: _Enclosed) -> Plane:
    """Return the plane of a % b, which is linear on the boxes where b goes into a equally often throughout."""
    count = intervals.periods(a.range, b.range)
    unbroken = (count.low == count.high) & ~intervals.holds_zero(b.range)
    return _either(unbroken, a.plane.minus(b.plane.times(count.low)), _no_plane(a, b))


def _no_plane(*parts: _Enclosed) -> Plane:
    """Return a plane that says nothing: its remainder is infinite on every axis of these parts."""
    return Plane(0.0, {}, {j: np.inf for part in parts for j in _axes(part)})


def _extreme(sign: float) -> Callable[..., Plane]:
    """Return the rule that gives the plane of a maximum if `sign` is 1, or of a minimum if it is −1."""

    def plane(image: Interval, a: _Enclosed, b: _Enclosed) -> Plane:
        """Return the plane of (a + b ± |a − b|)/2, or that of a or b where it wins on the whole box."""
        difference = _apply("-", a, b)
        lead = difference.range if sign > 0 else intervals.negate(difference.range)
        mixed = a.plane.plus(b.plane).plus(_apply("abs", difference).plane.times(sign)).times(0.5)
        return _either(lead.low >= 0, a.plane, _either(lead.high <= 0, b.plane, mixed))

    return plane


def _where(image: Interval, condition: _Enclosed, a: _Enclosed, b: _Enclosed) -> Plane:
    """Return the plane of where(condition, a, b). Where the condition may change, the jump joins the remainder."""
    test, gap = intervals.truth(condition.range), intervals.absolute(_apply("-", a, b).range).high
    causes = condition.plane.sizes()
    mixed = a.plane.plus(b.plane).times(0.5).plus(Plane(0.0, {}, _shared_out(gap / 2, causes)))
    return _either(test.low == 1, a.plane, _either(test.high == 0, b.plane, mixed))


# An operation that is not listed is a step function, which only has its range.
_PLANES: dict[str, Callable[..., Plane]] = {
    "+": lambda image, a, b: a.plane.plus(b.plane),
    "-": lambda image, a, b: a.plane.minus(b.plane),
    "*": lambda image, a, b: _product(a.plane, b.plane),
    "neg": lambda image, a: a.plane.times(-1.0),
    "/": _quotient,
    "^": _power,
    "%": _modulo,
    "minimum": _extreme(-1.0),
    "maximum": _extreme(1.0),
    "where": _where,
    "abs": _smooth(np.abs, lambda x, y: (np.where(x.low < 0, -1.0, 1.0), np.where(x.high > 0, 1.0, -1.0))),
    "sqrt": _smooth(np.sqrt, lambda x, y: (0.5 / y.low, 0.5 / y.high)),
    "exp": _smooth(np.exp, lambda x, y: y),
    "log": _logarithm(np.log),
    "log2": _logarithm(np.log2),
    "log10": _logarithm(np.log10),
    "sin": _smooth(np.sin, lambda x, y: intervals.cosine(x)),
    "cos": _smooth(np.cos, lambda x, y: intervals.negate(intervals.sine(x))),
    "tan": _smooth(np.tan, lambda x, y: 1 + _absolute_ends(y) ** 2),
    "arctan": _smooth(np.arctan, lambda x, y: 1 / (1 + _absolute_ends(x) ** 2)),
    "tanh": _smooth(np.tanh, lambda x, y: np.cosh(_absolute_ends(x)) ** -2),
    "sigmoid": _smooth(intervals.sigmoid, lambda x, y: np.cosh(_absolute_ends(x) / 2) ** -2 / 4),
}
