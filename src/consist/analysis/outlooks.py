"""Each curve's outlook, for rates.csv: what the run found out, or else what the theorem says."""

from consist.analysis.rows import Row, named
from consist.messages import Note, note
from consist.records.plan import Conditions, Curve, Limit, Outlook, Plan


def columns(plan: Plan, curve: Curve) -> Row:
    found = _outlook(plan, curve)
    return {
        "outlook": found.limit,
        "level": found.level,
        "level_std_error": found.error,
        "outlook_reason": found.reason,
    }


def _outlook(plan: Plan, curve: Curve) -> Outlook:
    if plan.indifferent(curve):
        return Outlook(Limit.VANISHES, note("outlook.indifferent"))
    if curve.conditions is Conditions.MET:
        return Outlook(Limit.VANISHES, note("outlook.theorem"))
    return curve.outlook or Outlook(Limit.UNKNOWN, note("outlook.no_way"))


def in_words(rate: Row) -> Note | None:
    outlook = named(rate["outlook"])
    return outlook if rate["level"] is None else note("outlook.at_level", outlook=outlook, level=f"{rate['level']:.3g}")
