"""A schedule gives a rule's parameters as formulas in m, such as k = m^0.6. This module asks where they go as m → ∞.

The answers come from `consist.formula.asymptotics`, and are exact. Where it cannot tell, they say so.
"""

import math
from decimal import Decimal
from typing import NamedTuple

from consist.formula import Tree
from consist.formula.asymptotics import expand
from consist.messages import Note, note
from consist.records.plan import Conditions, Verdict


def bounds(formula: Tree) -> tuple[float, float]:
    """Return a lower bound on a formula's liminf as m → ∞, and an upper bound on its limsup. Equal ones are its limit.

    A bound is 0 or infinite only if it is so exactly, and never through rounding. (−∞, ∞) means that nothing is known.
    """
    try:
        expansion = expand(formula)
        if limits := expansion.limits():
            low, high = (math.copysign(min(max(abs(float(c)), 1e-300), 1e300), float(c)) if c else 0.0 for c in limits)
            return low, high
        sign = expansion.sign()
    except ArithmeticError:
        sign = None
    return (sign * math.inf, sign * math.inf) if sign else (-math.inf, math.inf)


def limit(formula: Tree) -> float | None:
    """Return a formula's limit as m → ∞, which may be infinite, or None if it has none or none was found."""
    low, high = bounds(formula)
    return low if low == high else None


def rounded(formula: Tree) -> Tree:
    """Return a formula whose value is this one's, rounded to a whole number with halves up, and at least 1."""
    whole = formula if _is_whole(formula) else ("floor", ("+", formula, Decimal("0.5")))
    return ("maximum", whole, Decimal(1))


def _is_whole(formula: Tree) -> bool:
    """Return True if the way a formula is written shows that its value is a whole number."""
    if isinstance(formula, tuple):
        closed = formula[0] in ("+", "-", "*", "minimum", "maximum") and all(map(_is_whole, formula[1:]))
        return closed or formula[0] in ("floor", "ceil")
    return isinstance(formula, str) or formula == formula.to_integral_value()


class Requirement(NamedTuple):
    """One thing that a theorem asks of a schedule."""

    text: str
    holds: bool | None  # None if we cannot tell


def grows(text: str, formula: Tree) -> Requirement:
    """Return the requirement that a formula tend to ∞ with m, and whether it holds. Messages show it as `text`."""
    low, high = bounds(formula)
    return Requirement(f"{text} → ∞", True if low == math.inf else False if high < math.inf else None)


def vanishes(text: str, size: Tree, against: Tree = "m", power: int = 1) -> Requirement:
    """Return the requirement that size^power/against tend to 0 as m → ∞, and whether it holds.

    `size` and `against` are formulas in m, and messages show the ratio as `text`.
    """
    low, high = bounds(("/", ("^", size, Decimal(power)), against))
    return Requirement(f"{text} → 0", True if low == high == 0 else None if low <= 0 <= high else False)


def asks(theorem: Note, *requirements: Requirement) -> Verdict:
    """Return the verdict on a theorem's two or more requirements: met, not met if one fails, and else unknown.

    Its reason names the theorem, and any first requirement that fails.
    """
    if failed := next((one for one in requirements if one.holds is False), None):
        return Verdict(Conditions.NOT_MET, note("theory.not_met", theorem=theorem, needs=failed.text))
    if not all(one.holds for one in requirements):
        return Verdict(Conditions.UNKNOWN, note("theory.no_limit", theorem=theorem))
    *first, last = (one.text for one in requirements)
    return Verdict(Conditions.MET, note("theory.met", grows=", ".join(first), fills=last, theorem=theorem))


def assuming(assumption: Note, holds: bool, verdict: Verdict) -> Verdict:
    """Return a theorem's verdict on a schedule, amended for an `assumption` that it also makes about the problem.

    A verdict of met stays so if the assumption `holds`, and else becomes unknown. Other verdicts are unchanged.
    """
    if verdict.conditions is not Conditions.MET:
        return verdict
    if holds:
        return Verdict(Conditions.MET, note("theory.assuming", reason=verdict.reason, assumption=assumption))
    return Verdict(Conditions.UNKNOWN, note("theory.not_shown", assumption=assumption))
