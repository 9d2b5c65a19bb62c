"""What the commands print: a run's tables, the preview of a dry run, and the list of failures."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from consist.analysis import outlooks
from consist.analysis.rows import GAUSSIAN, Row, named
from consist.analysis.slopes import Trend
from consist.analysis.tables import Tables, aligned, brief, headings
from consist.messages import Note, foreign, joined, note
from consist.records.plan import Conditions, Curve, Limit, Plan, Point

_MOST_ROWS = 40  # of a table; a longer summary is cut to the largest m


class Table(NamedTuple):
    """A table to print, with a line of text under it."""

    header: list[str]
    rows: list[list[object]]
    footnote: str = ""


def _interval(row: Row, low: str, high: str) -> str:
    """Return "[low, high]" from the two named columns of a row, or "" if it has no interval."""
    return "" if row[low] is None else f"[{brief(row[low])}, {brief(row[high])}]"


def outcome(tables: Tables) -> str:
    """Return the text of a whole run: its numbers, and then its verdicts."""
    return f"{numbers(tables)}\n\n{verdicts(tables)}"


def numbers(tables: Tables) -> str:
    """Return the table of each curve's excess risk at each m, in aligned columns."""
    return _text(overview(tables.summary, tables.rates)[0])


def verdicts(tables: Tables) -> str:
    """Return the table that ends a run: whether each curve is consistent."""
    return _text(_rates(tables.rates))


def _text(table: Table) -> str:
    """Return a table in aligned columns, with its footnote."""
    return f"{aligned(table.header, table.rows)}\n{table.footnote}".rstrip()


def overview(summary: list[Row], rates: list[Row]) -> list[Table]:
    """Return the tables that a terminal or a notebook shows of a run."""
    shown = summary if len(summary) <= _MOST_ROWS else list({row["curve"]: row for row in summary}.values())
    rows = [
        [r["curve"], r["m"], r["replicates"], r["excess_risk"], _interval(r, "ci_low", "ci_high"), r["risk"], _mark(r)]
        for r in shown
    ]
    footnote = "" if shown is summary else str(note("terminal.largest_only"))
    header = headings("terminal.summary")
    if any((best := {rate["curve"]: rate.get("best") for rate in rates}).values()):
        header.insert(2, str(note("terminal.best")))
        for row, cells in zip(shown, rows, strict=True):
            cells.insert(2, (name := best[row["curve"]]) and f"{name}={brief(row[name])}")
    return [Table(header, rows, footnote), _rates(rates)]


def _rates(rates: list[Row]) -> Table:
    """Return the table of each curve's slope, trend and outlook."""
    header, rows = headings("terminal.rates"), []
    for r in rates:
        verdicts = named(r["trend"]), named(r["conditions"]), outlooks.in_words(r)
        exponent = [r["exponent"], _interval(r, "exponent_low", "exponent_high")] if "best" in r else []
        rows.append([r["curve"], r["slope"], _interval(r, "slope_low", "slope_high"), *exponent, *verdicts])
    header[3:3] = headings("terminal.exponent") if "best" in rates[0] else []
    if all(r["slope"] is None for r in rates):  # as with a single m
        kept = [0, -2, -1] if all(r["trend"] is Trend.INCONCLUSIVE for r in rates) else [0, -3, -2, -1]
        header, rows = [header[i] for i in kept], [[row[i] for i in kept] for row in rows]
    # The theorem needs no footnote, since the conditions stand beside it.
    known = [r for r in rates if r["outlook"] is not Limit.UNKNOWN and r["conditions"] is not Conditions.MET]
    reasons: dict[Note, list[str]] = {}
    for r in known:
        reasons.setdefault(r["outlook_reason"], []).append(r["curve"])
    lines = [note("terminal.outlook", curves=", ".join(curves), reason=reason) for reason, curves in reasons.items()]
    return Table(header, rows, "\n".join(map(str, lines[:_MOST_ROWS])))


def _mark(row: Row) -> Note | None:
    """Return the words that flag a row of the summary which has a note, or None."""
    if not row["note"]:
        return None
    return note("terminal.approximation" if row["note"] == (GAUSSIAN,) else "terminal.see_note")


def preview(plan: Plan, memory: Callable[[Curve, Point], str]) -> str:
    """Return what --dry-run prints: each point with the `memory` that it needs, and each curve's conditions."""
    rows = [
        [curve.label, point.m, _values(curve, point), curve.engine, curve.replicates, memory(curve, point)]
        for curve in plan.curves
        for point in curve.points
    ]
    verdicts = [[curve.label, named(curve.conditions), curve.reason] for curve in plan.curves]
    return aligned(headings("terminal.points"), rows) + "\n\n" + aligned(headings("terminal.conditions"), verdicts)


def _values(curve: Curve, point: Point) -> str:
    """Return a point's parameters as `name=value` pairs."""
    if curve.best:  # the other values may follow from it
        return f"{curve.best}=best"
    return " ".join(f"{name}={v if type(v) is int else brief(v) or 'null'}" for name, v in point.values.items())


def failures(failed: list[Row]) -> Note:
    """Return a line for each group of replicates that failed with one error at one point, for up to twenty groups."""
    lines = []
    for _key, group in groupby(failed, lambda row: (row["curve"], row["m"], row["part"], row["error"])):
        first, *_ = rows = list(group)
        numbers = ", ".join(str(row["replicate"]) for row in rows[:12]) + ", …" * (len(rows) > 12)
        where = note("terminal.failed_at", curve=first["curve"], rule=first["rule"], m=first["m"], numbers=numbers)
        what = note("terminal.failed", part=foreign(first["part"], "stored"), error=foreign(first["error"], "stored"))
        lines.append(note("common.about", subject=where, note=what) if first["m"] else what)
    return joined("common.lines", lines[:20] + [note("terminal.more_failures")] * (len(lines) > 20))
