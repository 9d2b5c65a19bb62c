"""What is said of each curve: the row that opens the report and ends the terminal's output, and the longer account.

The verdict comes from `analysis.verdicts`, which derives it from the schedule. This module sets the measurements
beside it, and marks each that is in doubt with the reason.
"""

from collections.abc import Callable
from typing import NamedTuple

from consist.analysis import verdicts
from consist.analysis.rates import BENDS
from consist.analysis.rows import GAUSSIAN, Row, in_doubt, named
from consist.analysis.slopes import Trend
from consist.analysis.tables import Tables, brief
from consist.messages import Note, joined, note
from consist.records.plan import Conditions, Curve, Limit, Plan

_DOUBTS_OF_A_SLOPE = (BENDS.code, "rates.unreliable", "rates.failed")


class CurveAnswer(NamedTuple):
    """All that a reader is told of one curve."""

    label: str
    limit: Limit
    verdict: verdicts.Answer
    reasons: list[Note]  # why it has that verdict, and then what theory says of other problems
    number: Note  # the level that it tends to, or else its slope, or else its last value
    number_in_doubt: bool
    doubt: Note | None  # the reasons to doubt that number, or else the values of m at which the excess is in doubt
    caveats: list[Note]  # what else must stand beside its numbers
    findings: list[Note]  # sentences on what was measured
    notes: list[Note]  # all other notes on its rows, with their m


def answers(tables: Tables) -> list[CurveAnswer]:
    """Return each curve's verdict on consistency, with its headline number and caveats, in the order of the plan."""
    rows: dict[str, list[Row]] = {}
    for row in tables.summary:
        rows.setdefault(row["curve"], []).append(row)
    return [_answer(tables.plan, c, rows[c.label], r) for c, r in zip(tables.plan.curves, tables.rates, strict=True)]


def _answer(plan: Plan, curve: Curve, rows: list[Row], rate: Row) -> CurveAnswer:
    """Return a curve's verdict on consistency, with its headline number, reasons and caveats.

    `rows` are its rows of summary.csv, one for each m, and `rate` is its row of rates.csv, with the fitted slope.
    """
    measured = [row for row in rows if row["excess_risk"] is not None]
    slope_doubts = [remark for remark in rate["note"] if remark.code in _DOUBTS_OF_A_SLOPE]
    if rate["level"]:
        number, doubts = note("answers.level", level=rate["level"]), []
    elif rate["slope"] is not None:
        number, doubts = _slope(curve, rate, Trend.FLAT), slope_doubts
    elif measured:
        number, doubts = _value(measured[-1]), doubts_of(measured[-1])
    else:
        number, doubts = note("answers.nothing_measured"), doubts_of(rows[-1])
    caveats = _notes_with_sizes(rows, lambda remark: remark == GAUSSIAN)
    notes = _notes_with_sizes(rows, lambda remark: remark != GAUSSIAN)
    notes += [remark for remark in rate["note"] if remark not in slope_doubts and len(rows) > 1]
    # Nearly every schedule of k is rounded down to a grid. A fixed k is a number that the user expects to see.
    (caveats if len({row["k"] for row in rows}) == 1 else notes).extend(_fewer_cells(curve))
    sizes = ", ".join(brief(row["m"]) for row in rows if in_doubt(row))
    doubt = with_semicolons(doubts) or (note("answers.in_doubt_at", m=sizes) if sizes else None)
    verdict, findings = verdicts.answer(plan, curve), _findings(plan, curve, measured, rate, slope_doubts)
    reasons = [verdict.theorem] if curve.conditions is Conditions.MET else [verdict.sentence, verdict.theorem]
    label, limit = curve.label, rate["outlook"]
    return CurveAnswer(label, limit, verdict, reasons, number, bool(doubts), doubt, caveats, findings, notes)


def with_semicolons(remarks: list[Note]) -> Note | None:
    """Return the remarks with semicolons between them, or None if there are none."""
    return joined("common.semicolons", remarks) if remarks else None


def _is_doubt(remark: Note) -> bool:
    """Return whether a note on a row says that the value may lie outside its interval."""
    return in_doubt({"note": (remark,)})


def doubts_of(row: Row) -> list[Note]:
    """Return those of a row's notes which say that the true value may lie outside its interval."""
    return list(filter(_is_doubt, row["note"]))


def _notes_with_sizes(rows: list[Row], wanted: Callable[[Note], bool]) -> list[Note]:
    """Return each distinct note of a curve's rows for which `wanted` is true, naming its m unless every row has it."""
    sizes: dict[Note, list[str]] = {}
    for row in rows:
        for remark in filter(wanted, row["note"]):
            sizes.setdefault(remark, []).append(brief(row["m"]))
    found = []
    for remark, m in sizes.items():
        text = remark if len(m) == len(rows) else note("answers.at_sizes", note=remark, m=", ".join(m))
        found.append(note("answers.doubt", note=text) if _is_doubt(remark) else text)
    return found


def _fewer_cells(curve: Curve) -> list[Note]:
    """Return a list of one remark if the histogram rule has fewer cells than the k + 1 asked for, and otherwise [].

    A grid has bins^d cells, so k is rounded down. The remark describes the largest m at which that happens.
    """
    for point in reversed(curve.points):
        k, bins = point.values.get("k"), point.values.get("bins")
        if curve.rule == "partition" and k and bins and brief(cells := int(bins) ** curve.d) != brief(int(k) + 1):
            remark = note("answers.fewer_cells", k=brief(k), asked=brief(int(k) + 1), cells=brief(cells))
            steady = all(other.values.get("k") == k for other in curve.points)
            return [remark if steady else note("answers.at_sizes", note=remark, m=brief(point.m))]
    return []


def plus_minus(value: float, high: float) -> str:
    """Return an estimate as text, such as −0.37 ± 0.06, where ± is the distance to `high`, the top of its interval."""
    error = max(high - value, 0.001)
    decimals = 3 if error < 0.03 else 2
    return f"{value:.{decimals}f} ± {error:.{decimals}f}".replace("-", "−")


def _slope(curve: Curve, rate: Row, *trends: Trend) -> Note:
    """Return the words for a curve's log-log slope of excess risk against m, from `rate`, its row of rates.csv.

    Its trend, such as "flat", comes first if it is one of `trends`. If a parameter was searched, the power of m at
    which its best value grows comes last.
    """
    parts = [named(rate["trend"])] * (rate["trend"] in trends)
    parts.append(note("answers.slope", slope=plus_minus(rate["slope"], rate["slope_high"])))
    if rate.get("exponent") is not None:
        name = "2^depth" if curve.best == "depth" else curve.best
        parts.append(note("answers.exponent", name=name, exponent=plus_minus(rate["exponent"], rate["exponent_high"])))
    return joined("common.commas", filter(None, parts))


def _value(row: Row) -> Note:
    """Return the words that give the excess risk and the m of a row of the summary."""
    return note("answers.value", excess=brief(row["excess_risk"]), m=brief(row["m"]))


def _marked(quoted: Note, doubts: list[Note]) -> Note:
    """Return a quoted number, followed by a warning sign and the reasons if there are any to doubt it."""
    return note("answers.marked", value=quoted, why=with_semicolons(doubts)) if doubts else quoted


def _findings(plan: Plan, curve: Curve, measured: list[Row], rate: Row, slope_doubts: list[Note]) -> list[Note]:
    """Return the sentences on a curve's first and last values and its slope, and on any seeming clash with theory.

    `measured` are its rows of the summary that have an excess risk, `rate` is its row of rates.csv, and `slope_doubts`
    are the reasons to doubt the slope.
    """
    if not measured:
        return [note("answers.none_finished")]
    if rate["trend"] is Trend.ZERO:
        return [note("answers.exactly_zero" if plan.indifferent(curve) else "answers.all_zero")]
    first, last = (_marked(_value(row), doubts_of(row)) for row in (measured[0], measured[-1]))
    found = [note("answers.goes", first=first, last=last) if measured[1:] else note("answers.stands", value=last)]
    if rate["slope"] is not None:
        slope = _marked(_slope(curve, rate, Trend.DECREASING, Trend.FLAT, Trend.INCREASING), slope_doubts)
        found.append(note("answers.fitted", start=brief(rate["m_from"]), end=brief(rate["m_to"]), slope=slope))
    if rate["outlook"] is Limit.VANISHES and rate["trend"] in (Trend.FLAT, Trend.INCREASING):
        found.append(note("answers.falls_later"))
    if rate["outlook"] is not Limit.VANISHES and rate["trend"] is Trend.DECREASING:
        found.append(note("answers.stops_later" if rate["outlook"] is Limit.LEVELS_OFF else "answers.may_stop"))
    return found
