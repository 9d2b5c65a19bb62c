"""Formulas of plain numbers, in 60-digit decimals, because k = m² can have 36 digits."""

import math
import operator
from collections.abc import Callable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal, localcontext
from functools import reduce
from typing import Any

from consist.formula.tree import Tree, variables

# No traps: 9^9^9^9 is Infinity at once, and the caller refuses it.
_CONTEXT = Context(prec=60, Emax=9999, Emin=-9999, traps=[])


def _snapped(a: Decimal, rounding: str) -> Decimal:
    """Return the floor or the ceiling of a, as the decimal mode `rounding` says.

    If a misses an integer only by rounding error, as 1000^(1/3) does, the result is that integer.
    """
    nearest = a.to_integral_value(ROUND_HALF_UP)
    return nearest if abs(a - nearest) <= abs(a) * Decimal("1e-12") else a.to_integral_value(rounding)


def _in_floats(function: Callable[[float], float]) -> Callable[[Decimal], float]:
    """Return a form of the function that takes a decimal, works in floats, and gives NaN at infinity."""
    return lambda a: function(float(a)) if math.isfinite(a) else math.nan


def _keeping_nan(function: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Decimal, Decimal], Decimal]:
    """Return a form of min or max that gives NaN if either argument is NaN, as NumPy does."""
    return lambda a, b: a + b if a.is_nan() or b.is_nan() else function(a, b)


_minimum, _maximum = _keeping_nan(min), _keeping_nan(max)
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "neg": operator.neg,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "not": operator.not_,
    "abs": abs, "minimum": _minimum, "maximum": _maximum,
    "sqrt": Decimal.sqrt, "exp": Decimal.exp, "log": Decimal.ln, "log10": Decimal.log10,
    "sin": _in_floats(math.sin), "cos": _in_floats(math.cos), "tan": _in_floats(math.tan), "tanh": math.tanh,
    "^": lambda a, b: a**b if b else 1,
    "%": lambda a, b: a - b * (a / b).to_integral_value(ROUND_FLOOR),
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "sign": lambda a: a.compare(0),
    "floor": lambda a: _snapped(a, ROUND_FLOOR),
    "ceil": lambda a: _snapped(a, ROUND_CEILING),
    "log2": lambda a: a.ln() / Decimal(2).ln(),
    "sigmoid": lambda a: 1 / (1 + (-a).exp()),
    "where": lambda condition, a, b: a if condition else b,
    "clip": lambda a, low, high: _minimum(_maximum(a, low), high),
}  # fmt: skip


def bind(tree: Tree, values: Mapping[str, Decimal | int]) -> Tree:
    """Return the formula with the given variables put in, and with every part that then has none worked out."""
    if isinstance(tree, str):
        return Decimal(values[tree]) if tree in values else tree
    if isinstance(tree, Decimal):
        return tree
    arguments = [bind(argument, values) for argument in tree[1:]]
    if tree[0] in _OPERATIONS and all(isinstance(argument, Decimal) for argument in arguments):
        with localcontext(_CONTEXT):
            return Decimal(_OPERATIONS[tree[0]](*arguments))
    return (tree[0], *arguments)


def minus(tree: Tree, amount: Decimal) -> Tree:
    """Return the formula minus `amount`, with its added constants gathered first, so that they cancel exactly."""
    constant: Tree = ("neg", amount)
    varying = []
    for term in _terms(tree):
        if variables(term):
            varying.append(term)
        else:
            constant = ("+", constant, term)
    return bind(reduce(lambda total, term: ("+", total, term), [*varying, constant]), {})


def _terms(tree: Tree) -> list[Tree]:
    """Return formulas whose sum is this one, by opening its outermost additions and subtractions."""
    match tree:
        case ("+", left, right):
            return _terms(left) + _terms(right)
        case ("-", left, right):
            return _terms(left) + [("neg", term) for term in _terms(right)]
    return [tree]


def number(tree: Tree, **values: int) -> Decimal:
    """Return the value of a formula, given the values of all its variables."""
    value = bind(tree, values)
    assert isinstance(value, Decimal), "the parser admits only the names that its caller binds"
    return value


def count(value: Decimal) -> int:
    """Return the nearest integer, with halves rounded up, and at least 1."""
    settled = Context(prec=50).plus(value)  # so that 5/3 * 1.5 is a half
    return max(1, int(settled.to_integral_value(ROUND_HALF_UP)))
