"""What a formula can do on a box: a range that holds all its values, and a plane that it stays close to.

Ranges alone forget that two x1 are the same number, so x1 − x1 gets the range [−w, w]. Each part of the formula
therefore also carries a plane, its affine form (Comba and Stolfi 1993, not checked against the paper):

    value = centre + Σ slope_j·t_j ± Σ remainder_j,   where t_j runs from −1 to 1 along side j of the box.

Slopes cancel where ranges cannot. The remainder bounds all that is not linear: curvature, a jump, or a spike that no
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

_HUGE = 1e100  # beyond it a product of two affine forms could overflow, so only the range counts
_ROUNDING = 1e-15  # a few units in the last place, relative to the operands
_TINY = 1e-200  # keeps a share defined when all causes are 0

ByAxis = dict[int, Any]  # a number, or one for each box, by axis; an axis that is left out has 0


class Enclosure(NamedTuple):
    """Bounds on a function on each of n boxes: a range from `low` to `high`, each (n,), and a plane it stays near."""

    low: Array
    high: Array
    slope: Array  # (axes, n): the plane's rise from the box's centre to a face
    remainder: Array  # (axes, n): the sum over axes bounds the distance from the plane


class Affine(NamedTuple):
    """An affine form: on each box, the value lies within Σ remainder of centre + Σ slope·t, with each t in [−1, 1]."""

    centre: Any
    slope: ByAxis
    remainder: ByAxis

    def times(self, factor: Any) -> "Affine":
        """Return the affine form multiplied by a factor that is constant on each box."""
        return Affine(self.centre * factor, _scaled(self.slope, factor), _scaled(self.remainder, np.abs(factor)))

    def plus(self, other: "Affine") -> "Affine":
        """Return the affine form of the sum. Slopes can cancel, and remainders add up."""
        remainder = _added(self.remainder, other.remainder)
        return Affine(self.centre + other.centre, _added(self.slope, other.slope), remainder)

    def minus(self, other: "Affine") -> "Affine":
        """Return the affine form of the difference. Slopes can cancel, and remainders add up."""
        return self.plus(other.times(-1.0))

    def sizes(self) -> ByAxis:
        """Return by axis how far that axis can move the value from the centre: |slope| + remainder."""
        return _added({j: np.abs(s) for j, s in self.slope.items()}, self.remainder)


class _Enclosed(NamedTuple):
    """The range and the affine form of one subexpression of a formula, on each box."""

    range: Interval
    form: Affine
    overflowed: Any = False  # where the range is too large for the affine form to hold


def enclose(tree: Tree, axes: Sequence[int], low: Array, high: Array) -> Enclosure:
    """Return a range that holds a formula's values on each of n boxes, and a linear approximation with its error bound.

    The corners `low` and `high` have shape (len(axes), n), and row i is the coordinate axes[i]. Where the formula uses
    x, that stands for all the rows.
    """
    names, repeated = [f"x{j + 1}" for j in axes], _repeated(tree)
    known: dict[Tree, _Enclosed] = {
        name: _Enclosed(Interval(low[i], high[i]), Affine((low[i] + high[i]) / 2, {i: (high[i] - low[i]) / 2}, {}))
        for i, name in enumerate(names)
    }

    def visit(node: Tree, x: str) -> _Enclosed:
        """Return the range and affine form of a subexpression. In a reduction, x stands for the coordinate `x`."""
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
    for rows, found in (slope, whole.form.slope), (remainder, whole.form.remainder):
        for j, row in found.items():
            rows[j] = row
    n = low.shape[1]
    return Enclosure(np.full(n, whole.range.low), np.full(n, whole.range.high), slope, remainder)


@lru_cache(256)
def _repeated(tree: Tree) -> set[Tree]:
    """Return the subexpressions that occur more than once outside any reduction, and so are worth computing once."""
    seen: Counter[Tree] = Counter()
    waiting = [tree]
    while waiting:
        seen[node := waiting.pop()] += 1
        if seen[node] == 1 and isinstance(node, tuple) and node[0] not in REDUCTIONS:
            waiting += node[1:]
    return {node for node, times in seen.items() if times > 1}


def _constant(value: float) -> _Enclosed:
    """Return the range and the affine form of a number, which is marked as overflowed if it is huge or NaN."""
    overflowed = not abs(value) < _HUGE
    return _Enclosed(intervals.constant(value), Affine(0.0 if overflowed else value, {}, {}), overflowed)


def _reduce(name: str, terms: list[_Enclosed]) -> _Enclosed:
    """Return the range and affine form of the reduction `name`, such as sum or norm, from each coordinate's `terms`."""
    if name == "norm":
        return _apply("sqrt", _reduce("sum", [_apply("^", part, _constant(2)) for part in terms]))
    if name == "mean":
        return _apply("/", _reduce("sum", terms), _constant(len(terms)))
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2  # by halves, so that a form is copied log d times and not d times
    operation = {"sum": "+", "prod": "*", "min": "minimum", "max": "maximum"}[name]
    return _apply(operation, _reduce(name, terms[:half]), _reduce(name, terms[half:]))


def _apply(operation: str, *operands: _Enclosed) -> _Enclosed:
    """Return the range and the affine form of an operation's result on each box, from those of its operands.

    Where two operands depend on a shared axis, their slopes may cancel, and the result's form then narrows its range.
    """
    if operation == "clip":
        return _apply("minimum", _apply("maximum", *operands[:2]), operands[2])
    shared = len(operands) == 2 and bool(_axes(operands[0]) & _axes(operands[1]))
    if shared and operation in ("<", "<=", ">", ">=", "==", "!="):
        difference = _apply("-", *operands)
        if not np.any(difference.overflowed):
            return _apply(operation, difference, _constant(0))
    image = intervals.OPERATIONS[operation](*(part.range for part in operands))
    form = _FORMS[operation](image, *operands) if operation in _FORMS and any(map(_axes, operands)) else None
    unusable = reduce(np.logical_or, [part.overflowed for part in operands])
    if form is not None and shared:
        image = _narrowed(image, form, operands, unusable)
    overflowed = ~(np.maximum(-image.low, image.high) < _HUGE)
    if form is None:
        return _Enclosed(image, _flat_form(image, overflowed, operands), overflowed)
    # A form that leaves more open than the range does is worth nothing.
    useless = unusable | overflowed | ~(_total(form.remainder) <= (image.high - image.low) / 2)
    if np.any(useless):
        form = _either(useless, _flat_form(image, overflowed, operands), form)
    return _Enclosed(image, form, overflowed)


def _narrowed(image: Interval, form: Affine, operands: Sequence[_Enclosed], unusable: Any) -> Interval:
    """Return an operation's range `image`, intersected with the values that the result's affine `form` allows.

    The sizes of the operation's `operands` set an allowance for rounding. On the boxes marked `unusable`, where an
    operand overflowed, the range stays as it is.
    """
    size = sum(np.maximum(-part.range.low, part.range.high) for part in operands) + np.abs(form.centre)
    reach = np.where(unusable, np.inf, _total(form.sizes()) + _ROUNDING * size)
    low = np.fmin(np.fmax(image.low, form.centre - reach), image.high)
    return image._replace(low=low, high=np.fmax(np.fmin(image.high, form.centre + reach), low))


def _flat_form(image: Interval, overflowed: Any, operands: Sequence[_Enclosed]) -> Affine:
    """Return the affine form with no slope, whose remainder covers the whole range `image` of an operation's result.

    The remainder is shared among the axes as they move the `operands`. It is huge on the boxes that `overflowed`.
    """
    centre, radius = (image.low + image.high) / 2, (image.high - image.low) / 2
    if np.any(overflowed):
        centre, radius = np.where(overflowed, 0, centre), np.where(overflowed, _HUGE, radius)
    return Affine(centre, {}, _shared_out(radius, reduce(_added, [part.form.sizes() for part in operands])))


def _axes(part: _Enclosed) -> set[int]:
    """Return the axes on which a subexpression depends."""
    return part.form.slope.keys() | part.form.remainder.keys()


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
    """Return `amount` divided among the axes, in proportion to their sizes in `causes`, or equally if all are 0."""
    if len(causes) == 1:
        return dict.fromkeys(causes, amount)
    total = _total(causes) + len(causes) * _TINY
    return {j: amount * ((size + _TINY) / total) for j, size in causes.items()}


def _either(condition: Any, first: Affine, second: Affine) -> Affine:
    """Return the affine form that is `first` on the boxes where the condition holds, and `second` on the others."""

    def pick(a: ByAxis, b: ByAxis) -> ByAxis:
        """Return the amounts of a where the condition holds, and those of b elsewhere."""
        return {j: np.where(condition, a.get(j, 0.0), b.get(j, 0.0)) for j in a.keys() | b.keys()}

    centre = np.where(condition, first.centre, second.centre)
    return Affine(centre, pick(first.slope, second.slope), pick(first.remainder, second.remainder))


def _product(a: Affine, b: Affine) -> Affine:
    """Return the affine form of a·b. The product of the two deviations from the centres goes into the remainder."""
    if not (a.slope or a.remainder):
        return b.times(a.centre)
    if not (b.slope or b.remainder):
        return a.times(b.centre)
    first, second = a.sizes(), b.sizes()
    cross = _added(_scaled(first, _total(second) / 2), _scaled(second, _total(first) / 2))
    return a.times(b.centre).plus(b.times(a.centre)).plus(Affine(-a.centre * b.centre, {}, cross))


def _tangent(a: _Enclosed, function: Callable[[Any], Any], derivative: Sequence[Any] | Array) -> Affine:
    """Return the affine form of function(a), by the mean value theorem.

    `derivative` holds the two ends of the range of the function's derivative over the range of a, on each box.
    """
    middle, radius = (a.range.low + a.range.high) / 2, (a.range.high - a.range.low) / 2
    slope, at_middle = (derivative[0] + derivative[1]) / 2, function(middle)
    remainder = np.abs(derivative[1] - derivative[0]) / 2 * radius + 0 * at_middle  # NaN outside the domain
    line = a.form._replace(centre=a.form.centre - middle).times(slope)
    return line.plus(Affine(at_middle, {}, _shared_out(remainder, a.form.sizes())))


def _smooth(function: Callable[[Any], Any], derivative: Callable[[Interval, Interval], Any]) -> Callable[..., Affine]:
    """Return a function that gives the affine form of `function`(a), from the result's range and the operand a.

    `derivative` gets the ranges of the operand and of the result, and returns the two ends of the derivative's range.
    """
    return lambda image, a: _tangent(a, function, derivative(a.range, image))


def _logarithm(function: Callable[[Any], Any]) -> Callable[..., Affine]:
    """Return a function that gives the affine form of the logarithm `function`(a), from the result's range and a."""
    return _smooth(function, lambda x, y: (function(np.e) / np.maximum(x.low, 0), function(np.e) / x.high))


def _absolute_ends(a: Interval) -> Array:
    """Return the least and the largest absolute value in the interval, as the two rows of an array."""
    return np.array(intervals.absolute(a)[:2])


def _quotient(image: Interval, a: _Enclosed, b: _Enclosed) -> Affine:
    """Return the affine form of a/b, as a times the reciprocal of b. The result's range `image` is not needed."""
    inverse = intervals.divide(intervals.constant(1), b.range)
    return _product(a.form, _tangent(b, np.reciprocal, -(_absolute_ends(inverse) ** 2)))


def _power(image: Interval, a: _Enclosed, b: _Enclosed) -> Affine:
    """Return the affine form of a^b: by the mean value theorem if b is constant, and otherwise as exp(b·log a).

    In the second case it says nothing on boxes where a may be 0 or less. The result's range `image` is not needed.
    """
    if not _axes(b):
        p = b.range.low
        lowered = intervals.power(a.range._replace(nan=intervals.NEVER), intervals.constant(p - 1))
        return _tangent(a, lambda x: x**p, (p * lowered.low, p * lowered.high))
    result = _apply("exp", _apply("*", b, _apply("log", a)))
    return _either((a.range.low > 0) & ~result.overflowed, result.form, _no_form(a, b))


def _modulo(image: Interval, a: _Enclosed, b: _Enclosed) -> Affine:
    """Return the affine form of a % b, which is a − c·b on the boxes where ⌊a/b⌋ is one number c throughout.

    On other boxes its remainder is infinite. The result's range `image` is not needed.
    """
    count = intervals.periods(a.range, b.range)
    unbroken = (count.low == count.high) & ~intervals.holds_zero(b.range)
    return _either(unbroken, a.form.minus(b.form.times(count.low)), _no_form(a, b))


def _no_form(*operands: _Enclosed) -> Affine:
    """Return an affine form that says nothing: its remainder is infinite on every axis that the operands depend on."""
    return Affine(0.0, {}, {j: np.inf for part in operands for j in _axes(part)})


def _extreme(sign: float) -> Callable[..., Affine]:
    """Return a function that gives the affine form of max(a, b) if `sign` is 1, or of min(a, b) if it is −1."""

    def form(image: Interval, a: _Enclosed, b: _Enclosed) -> Affine:
        """Return the affine form of (a + b ± |a − b|)/2, or that of a or b where it is the result on the whole box."""
        difference = _apply("-", a, b)
        lead = difference.range if sign > 0 else intervals.negate(difference.range)
        mixed = a.form.plus(b.form).plus(_apply("abs", difference).form.times(sign)).times(0.5)
        return _either(lead.low >= 0, a.form, _either(lead.high <= 0, b.form, mixed))

    return form


def _where(image: Interval, condition: _Enclosed, a: _Enclosed, b: _Enclosed) -> Affine:
    """Return the affine form of where(condition, a, b). Where the condition may change, the jump is a remainder."""
    test, gap = intervals.truth(condition.range), intervals.absolute(_apply("-", a, b).range).high
    causes = condition.form.sizes()
    mixed = a.form.plus(b.form).times(0.5).plus(Affine(0.0, {}, _shared_out(gap / 2, causes)))
    return _either(test.low == 1, a.form, _either(test.high == 0, b.form, mixed))


# An operation that is not listed is a step function, which only has its range.
_FORMS: dict[str, Callable[..., Affine]] = {
    "+": lambda image, a, b: a.form.plus(b.form),
    "-": lambda image, a, b: a.form.minus(b.form),
    "*": lambda image, a, b: _product(a.form, b.form),
    "neg": lambda image, a: a.form.times(-1.0),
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
