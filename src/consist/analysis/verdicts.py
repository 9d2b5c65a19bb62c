"""The answer to "is this rule consistent?" for each curve, as columns of rates.csv and as sentences.

Two questions are kept apart. The curve's outlook says where its excess risk goes on the problem at hand. Its
conditions say whether a theorem makes the rule consistent on every problem. Both were derived when the run was
planned, and no measurement enters them.
"""

import math
from typing import NamedTuple

from consist.analysis.rows import Row
from consist.messages import Note, note
from consist.records.plan import Conditions, Curve, Limit, Outlook, Plan

_WORDS = {
    Limit.VANISHES: "outlook.consistent",
    Limit.LEVELS_OFF: "outlook.not_consistent",
    Limit.UNKNOWN: "outlook.not_known",
}
# By the code of a reason. The figure `conditions` shows whether the cells shrink and whether they fill.
_FIGURES = dict.fromkeys(
    ["outlook.theorem", "outlook.shrink_and_fill", "outlook.same_cells", "outlook.end_empty", "outlook.full_or_empty",
     "outlook.few_points", "outlook.swings", "outlook.windows"],
    "conditions",
)  # fmt: skip
_LEAST_LEVEL = 1e-30  # sums over the law of N(x) leave out tails of this size
_WRITTEN_OUT = range(-4, 3)  # the powers of ten that Python's format `.3g` shows without an exponent


class Answer(NamedTuple):
    """What a reader is told about one curve."""

    word: Note  # consistent, not consistent or not known, for this problem
    sentence: Note  # where the excess goes, and why
    theorem: Note  # whether a theorem makes the rule consistent for every problem
    figure: str  # the name of the figure that shows the reason; a run may lack the data to draw it


def answer(plan: Plan, curve: Curve) -> Answer:
    """Return in words whether the curve's rule is consistent on its problem, why, and whether a theorem covers it."""
    found = _outlook(plan, curve)
    word = note(_WORDS[found.limit])
    return Answer(word, _sentence(found), _theorem(curve), _FIGURES.get(found.reason.code, "excess_risk"))


def columns(plan: Plan, curve: Curve) -> Row:
    """Return the columns of rates.csv on the excess's limit: outlook, level, level_std_error and outlook_reason."""
    found = _outlook(plan, curve)
    return {
        "outlook": found.limit,
        "level": found.level,
        "level_std_error": found.error,
        "outlook_reason": found.reason,
    }


def _outlook(plan: Plan, curve: Curve) -> Outlook:
    """Return the limit that was derived for a curve, or else the one that its conditions imply."""
    if plan.indifferent(curve):
        return Outlook(Limit.VANISHES, note("outlook.indifferent"))
    if curve.conditions is Conditions.MET:
        return Outlook(Limit.VANISHES, note("outlook.theorem"))
    return curve.outlook or Outlook(Limit.UNKNOWN, note("outlook.no_way"))


def _sentence(found: Outlook) -> Note:
    """Return the sentence that says where the excess goes, and why."""
    level, error, reason = found.level or 0.0, found.error or 0.0, found.reason
    if found.limit is Limit.UNKNOWN:
        return note("outlook.not_derived", reason=reason)
    if reason.code == "outlook.costs_nothing":
        return note("outlook.vanishes_anyway", reason=reason)
    if found.limit is Limit.LEVELS_OFF and level <= max(_LEAST_LEVEL, 2 * (error - found.swing)):
        return note("outlook.tends_to", level=note("outlook.tiny"), reason=reason)
    if found.swing:
        return note("outlook.stays_between", low=level - found.swing, high=level + found.swing, reason=reason)
    return note("outlook.tends_to", level=_with_error(level, error) if level else "0", reason=reason)


def _with_error(level: float, error: float) -> str:
    """Return a positive level to three digits, with its standard error if that reaches the last of them."""
    power = math.floor(math.log10(level))
    shift = 0 if power in _WRITTEN_OUT else power
    value, off = (f"{number / 10**shift:.{2 - power + shift}f}" for number in (level, error))
    if not float(off):
        return f"{level:.3g}"
    return f"({value} ± {off})e{shift:+03}" if shift else f"{value} ± {off}"


def _theorem(curve: Curve) -> Note:
    """Return the sentence that says whether a theorem covers the rule on every problem."""
    if curve.conditions is not Conditions.MET:
        return note("outlook.no_guarantee", reason=curve.reason)
    if curve.reason.code == "theory.assuming":
        return Note("outlook.guarantee_if", curve.reason.values)
    return note("outlook.guarantee", reason=curve.reason)
