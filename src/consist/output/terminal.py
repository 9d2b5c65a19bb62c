"""What the commands print: a run's tables, the preview of a dry run, and the list of failures."""

import textwrap
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from consist.analysis.rows import GAUSSIAN, Row, in_doubt, named
from consist.analysis.tables import Tables, aligned, brief, headings
from consist.messages import Note, foreign, joined, note
from consist.output.answers import answers, doubts_of, with_semicolons
from consist.output.display_names import named_points
from consist.records.plan import Curve, Plan, Point

_MOST_ROWS = 40  # of the summary; a longer one is cut to the largest m
_MOST_REASONS = 12  # with more curves, each verdict is one line and its doubts
_WIDTH = 100  # of a line of prose
_AT_A_POINT = ("bias", "variance", "squared_error")
_DOUBT = "(!)"  # a sign that any terminal can print


class Table(NamedTuple):
    """A table to print, with a line of text under it."""

    header: list[str]
    rows: list[list[object]]
    footnote: str = ""


def outcome(tables: Tables) -> str:
    """Return the text that the terminal shows after a run: its tables, then whether each curve is consistent."""
    return f"{numbers(tables)}\n\n{verdicts(tables)}"


def numbers(tables: Tables) -> str:
    """Return the text of the run's main tables, in aligned columns."""
    return "\n\n".join(
        f"{aligned(header, rows)}\n{footnote}".rstrip() for header, rows, footnote in main_tables(tables)
    )


def main_tables(tables: Tables) -> list[Table]:
    """Return what a terminal or a notebook shows: the excess risks, and the errors at any points that `at` names."""
    return [_summary_table(tables), _points_table(tables)] if tables.points else [_summary_table(tables)]


def _points_table(tables: Tables) -> Table:
    """Return the table of the estimates' errors at the points x that the key `at` names, at each curve's largest m.

    A row has the curve, m, the point, the true value, the bias, variance and squared error with their standard errors,
    and any reason for doubt.
    """
    rows = []
    for row in {(row["curve"], row["point"]): row for row in named_points(tables.plan, tables.points)}.values():
        found = [f"{brief(row[name])} ± {brief(row[f'{name}_std_error'])}".strip(" ±") for name in _AT_A_POINT]
        doubt = f"{_DOUBT} {with_semicolons(doubts_of(row))}" * in_doubt(row)
        rows.append([row["curve"], row["m"], row["point"], row["truth"], *found, doubt])
    return Table(headings("terminal.at_points"), rows[:_MOST_ROWS], str(note("terminal.more_points")))


def _summary_table(tables: Tables) -> Table:
    """Return the table of excess risks, with a row for each curve and m, or for each curve's largest m if too many.

    A row has the curve, m, any chosen parameter, the replicates, the excess risk, its 95% interval, the risk, and the
    reasons for any doubt.
    """
    shown = tables.summary
    if cut := len(shown) > _MOST_ROWS:
        shown = list({row["curve"]: row for row in shown}.values())
    header, rows = headings("terminal.summary"), list[list[Any]]()
    for row in shown:
        interval = "" if row["ci_low"] is None else f"[{brief(row['ci_low'])}, {brief(row['ci_high'])}]"
        excess = brief(row["excess_risk"]) + f" {_DOUBT}" * in_doubt(row)
        why = with_semicolons(doubts_of(row) + [note("terminal.approximation")] * (GAUSSIAN in row["note"]))
        rows.append([row["curve"], row["m"], row["replicates"], excess, interval, row["risk"], why])
    curves = {curve.label: curve for curve in tables.plan.curves}
    if any(chosen := [_chosen(curves[row["curve"]], row) for row in shown]):
        for cells, text in zip([header, *rows], [note("terminal.chosen"), *chosen], strict=True):
            cells.insert(2, str(text))
    return Table(header, rows, str(note("terminal.largest_only")) * cut)


def _chosen(curve: Curve, row: Row) -> str:
    """Return, as text, the parameter value that was chosen in this row of the summary, or "" if none was.

    It is the value that a search found best, or the median over replicates of those that cross-validation chose.
    """
    if curve.cv:
        return str(note("terminal.median_choice", name=curve.cv, value=brief(row.get("chosen_median"))))
    return curve.best and f"{curve.best}={brief(row[curve.best])}"


def verdicts(tables: Tables) -> str:
    """Return the text that says of each curve whether it is consistent, its limiting excess or slope, and why."""
    every, lines = answers(tables), [str(note("answers.question"))]
    heads = [[one.label, one.verdict.word, f"{one.number}" + f" {_DOUBT}" * one.number_in_doubt] for one in every]
    for one, head in zip(every, aligned([""] * 3, heads).split("\n")[1:], strict=True):
        reasons = [*one.reasons, *one.caveats] * (len(every) <= _MOST_REASONS)
        lines.append(head)
        for text in [*map(str, reasons), *[f"{_DOUBT} {one.doubt}"] * bool(one.doubt)]:
            lines += textwrap.wrap(text, _WIDTH, initial_indent="    ", subsequent_indent="      ")
    return "\n".join(lines)


def preview(plan: Plan, memory: Callable[[Curve, Point], str]) -> str:
    """Return what --dry-run prints: a table of the planned work, and one of each curve's conditions of consistency.

    The first has a row for each curve and m. `memory(curve, point)` gives the text for the memory needed at that m.
    """
    rows = [
        [curve.label, point.m, _values(curve, point), curve.engine, curve.replicates, memory(curve, point)]
        for curve in plan.curves
        for point in curve.points
    ]
    conditions = [[curve.label, named(curve.conditions), curve.reason] for curve in plan.curves]
    return aligned(headings("terminal.points"), rows) + "\n\n" + aligned(headings("terminal.conditions"), conditions)


def _values(curve: Curve, point: Point) -> str:
    """Return the rule's parameters at one m of a curve, `point`, as `name=value` pairs with spaces between them."""
    if curve.best:  # the other values may follow from it
        return f"{curve.best}=best"
    values = {**point.values, curve.cv: "cv"} if curve.cv else point.values
    return " ".join(f"{name}={v if type(v) is int else brief(v) or 'null'}" for name, v in values.items())


def failures(failed: list[Row]) -> Note:
    """Return a message with a line for each group of replicates that failed with one error at one curve and m.

    `failed` has a row for each failure. At most twenty groups are shown.
    """
    lines = []
    for _key, group in groupby(failed, lambda row: (row["curve"], row["m"], row["part"], row["error"])):
        first, *_ = rows = list(group)
        numbers = ", ".join(str(row["replicate"]) for row in rows[:12]) + ", …" * (len(rows) > 12)
        where = note("terminal.failed_at", curve=first["curve"], rule=first["rule"], m=first["m"], numbers=numbers)
        what = note("terminal.failed", part=foreign(first["part"], "stored"), error=foreign(first["error"], "stored"))
        lines.append(note("common.about", subject=where, note=what) if first["m"] else what)
    return joined("common.lines", lines[:20] + [note("terminal.more_failures")] * (len(lines) > 20))
