"""Whether a schedule such as k = m^0.6 meets a theorem's conditions as m → ∞."""

import operator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from consist.formula import Tree, canonical
from consist.messages import Note, note
from consist.records.plan import Conditions, Verdict

_LONGEST = 300  # characters; sympy can take very long over a large expression


class Requirement(NamedTuple):
    """One thing that a theorem asks of a schedule."""

    text: str
    of: Tree
    target: str


def grows(text: str, size: Tree) -> Requirement:
    return Requirement(f"{text} → ∞", size, "oo")


def vanishes(text: str, size: Tree, against: Tree = "m", power: int = 1) -> Requirement:
    """size^power / against → 0."""
    return Requirement(f"{text} → 0", ("/", ("^", size, Decimal(power)), against), "0")


def asks(theorem: Note, *limits: Requirement) -> Verdict:
    """Every theorem here asks that some sizes grow, and that the last does so slowly."""
    for limit in limits:
        holds = _tends_to(limit.of, limit.target)
        if holds is None:
            return Verdict(Conditions.UNKNOWN, note("theory.no_limit", theorem=theorem))
        if not holds:
            return Verdict(Conditions.NOT_MET, note("theory.not_met", theorem=theorem, needs=limit.text))
    *first, last = (limit.text for limit in limits)
    return Verdict(Conditions.MET, note("theory.met", grows=", ".join(first), fills=last, theorem=theorem))


def unbounded(size: Tree) -> bool | None:
    return _tends_to(size, "oo")


def finite_limit(size: Tree) -> float | None:
    """None if it has none, or if it cannot be found."""
    limit = _limit_of(size)
    return float(limit) if limit is not None and limit.is_finite else None


def _tends_to(tree: Tree, target: str) -> bool | None:
    if isinstance(tree, Decimal):
        return False
    return None if (limit := _limit_of(tree)) is None else str(limit) == target


@cache
def _limit_of(tree: Tree) -> Any:
    if len(canonical(tree)) > _LONGEST:
        return None
    try:
        return _limit(_expression(tree))
    except Exception:  # sympy gives up in many ways, and all of them mean that we do not know
        return None


def _limit(expression: Any) -> Any:
    import sympy

    limit = sympy.limit(expression, sympy.Symbol("m", positive=True), sympy.oo)
    if not limit.is_extended_real or not limit.is_number:
        raise NotImplementedError
    return limit


def _expression(tree: Tree) -> Any:
    """Equal to the formula for large m, but for the rounding of a growing value."""
    import sympy

    if isinstance(tree, Decimal):
        near = Fraction(tree).limit_denominator(10**6)  # so that 0.333… is 1/3 again
        return sympy.Rational(near if abs(near - Fraction(tree)) < abs(near) / 10**40 else Fraction(tree))
    if isinstance(tree, str):
        return sympy.Symbol("m", positive=True)
    name, arguments = tree[0], [_expression(argument) for argument in tree[1:]]
    a, b = arguments[0], arguments[-1]

    def less(left: Any, right: Any) -> bool:
        return bool(_limit(sympy.sign(right - left)) > 0)

    match name:
        case "floor" | "ceil" if _limit(a) == sympy.oo:
            return a
        case "floor" | "ceil":
            return _limit(sympy.floor(a) if name == "floor" else sympy.ceiling(a))
        case "minimum" | "maximum":
            return a if less(a, b) == (name == "minimum") else b
        case "clip":
            return b if less(b, a) else arguments[1] if less(a, arguments[1]) else a
        case "<" | ">=":
            return sympy.Integer(int(less(a, b) == (name == "<")))
        case ">" | "<=":
            return sympy.Integer(int(less(b, a) == (name == ">")))
        case "where" if a.is_number:
            return arguments[1] if a else b
        case "log2" | "log10":
            return sympy.log(a, int(name[3:]))
        case "^" if b.is_number and abs(b) > 1000:
            raise NotImplementedError
    operations = {
        "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
        "neg": operator.neg, "abs": abs, "sqrt": sympy.sqrt, "exp": sympy.exp, "log": sympy.log,
    }  # fmt: skip
    return operations[name](*arguments)
