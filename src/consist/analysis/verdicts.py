"""The answer to "is this rule consistent?" for each curve, as columns of rates.csv and as sentences.

Two questions are kept apart. The curve's outlook says where its excess risk goes on the problem at hand. Its
conditions say whether a theorem makes the rule consistent on every problem. Both were derived when the run was
planned, and no measurement enters them.
"""

from typing import NamedTuple

from consist.analysis.rows import Row
from consist.messages import Note, note
from consist.records.plan import Conditions, Curve, Limit, Outlook, Plan


class Answer(NamedTuple):
    """What a reader is told about one curve."""

    word: Note  # consistent, not consistent or not known, for this problem
    sentence: Note  # that word with its reason, and with the level if the excess has one
    theorem: Note  # whether a theorem makes the rule consistent for every problem
    figure: str  # the name of the figure that shows the reason; a run may lack the data to draw it


def answer(plan: Plan, curve: Curve) -> Answer:
    """Return the verdict on a curve in the user's words."""
    found = _outlook(plan, curve)
    match found.limit:
        case Limit.VANISHES:
            word, sentence = note("outlook.consistent"), note("outlook.is_consistent", reason=found.reason)
        case Limit.LEVELS_OFF:
            word = note("outlook.not_consistent")
            sentence = note("outlook.is_not_consistent", reason=found.reason, level=found.level)
        case Limit.UNKNOWN:
            word, sentence = note("outlook.not_known"), note("outlook.is_not_known", reason=found.reason)
    return Answer(word, sentence, _theorem(curve), "excess_risk")


def columns(plan: Plan, curve: Curve) -> Row:
    """Return the columns of rates.csv that give a curve's limit."""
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


def _theorem(curve: Curve) -> Note:
    """Return the sentence that says whether a theorem covers the rule on every problem."""
    if curve.conditions is not Conditions.MET:
        return note("outlook.no_guarantee", reason=curve.reason)
    return note("outlook.if_continuous" if curve.needs_continuity else "outlook.guarantee", reason=curve.reason)
