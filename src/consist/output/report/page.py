"""report.html: one file that needs no network and runs no script.

It opens with the problem, the main figure and a verdict for each curve. The details follow, and the figures of the
proof and the full tables are folded.
"""

import base64
import re
from collections.abc import Mapping
from enum import Enum
from functools import partial
from importlib import resources
from typing import Any, NamedTuple

import jinja2

from consist import __version__
from consist.analysis.rows import Row, named
from consist.analysis.tables import Tables, brief
from consist.messages import Note, catalogue, foreign, language, note
from consist.output.answers import answers, doubts_of, in_a_row
from consist.output.display_names import display_names, named_points, with_names
from consist.output.notation import notation
from consist.records.measurements import Risks
from consist.records.plan import Plan

_MOST_ROWS = 1500  # of a table, beyond which a browser grows slow
# Every run has these figures, so they are folded. One that the config asked for, such as a sweep's, is not.
_FOLDED = {
    "page.more_views": ("local_slope", "risk", "excess_by_ratio"),
    "page.proof": ("conditions", "stone", "error_split", "lemma_6_4", "cell_counts", "depth_and_side"),
}
# The tables that are shown, by their files. A doubt is marked in the column named here, which follows curve and m.
_TABLES = {
    "summary.csv": ("page.summary", "excess_risk"),
    "rates.csv": ("page.rates", "slope"),
    "differences.csv": ("page.differences", "difference"),
    "points.csv": ("page.points", "squared_error"),
    "diagnostics.csv": ("page.diagnostics", "value"),
}
_IN_THEOREMS = ("bins", "depth", "lifetime", "subsample", "neighbors", "bandwidth")  # translated in their conditions
_PARTS = {"low": "ci_low", "high": "ci_high", "std_error": "std_error"}  # of an estimate, as in slope_low


class PageTable(NamedTuple):
    """A table as the page shows it."""

    title: Note
    file: str  # that holds all of it
    columns: list[str]
    marked: str  # the column in which a doubt is marked
    rows: list[tuple[Row, Note | None]]  # each with the reasons to doubt it


def page(tables: Tables, figures: Mapping[str, tuple[Note, dict[str, bytes]]], config: str) -> str:
    """Return report.html. `figures` holds each figure's caption and files by name. `config` names the config's file."""
    plan, names = tables.plan, display_names(tables.plan)
    folded = {code: [name for name in group if name in figures] for code, group in _FOLDED.items()}
    unfolded = [name for name in figures if name != "excess_risk" and not any(name in g for g in folded.values())]
    warnings = [w for w in plan.warnings + tables.warnings() if w.code != "summary.warning"]  # those are with the curve
    settings = {name: note(f"columns.{name}") for name in _IN_THEOREMS if language() != "en"}
    shown, worded = partial(with_names, names=names), partial(with_names, names=settings)
    return template("report.html", shown=shown, worded=worded).render(
        plan=plan, symbols=notation(plan), runs=tables.stored.runs, config=config, version=__version__,
        problems=[(problem, tables.stored.single(Risks, problem.key)) for problem in plan.problems],
        settings=_problem_settings(plan), answers=answers(tables), warnings=warnings,
        figures=figures, folded=folded, unfolded=unfolded, tables=_tables(tables), most_rows=_MOST_ROWS,
    )  # fmt: skip


def template(file: str, **filters: Any) -> jinja2.Template:
    """Return one of this package's HTML templates, which escapes all text that it is given."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"brief": brief, "heading": _heading, "cell": _cell, "method": _method} | filters
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode()}
    return environment.from_string(resources.files(__package__).joinpath(file).read_text("utf-8"), {"note": note})


def _problem_settings(plan: Plan) -> dict[Note, dict[str, str]]:
    """Return, for each distinct description of a problem, the values that d and its swept parameters take."""
    found: dict[Note, dict[str, list[str]]] = {}
    for problem in plan.problems:
        for name, value in ({"d": str(problem.d)} | problem.swept).items():
            found.setdefault(problem.text, {}).setdefault(name, []).append(value)
    return {text: {name: ", ".join(dict.fromkeys(v)) for name, v in own.items()} for text, own in found.items()}


def _method(risks: Risks) -> Note:
    """Return how the Bayes risk was computed, in brackets."""
    method = foreign(risks.method, "stored")
    return note("page.method_with_error" if risks.std_error else "page.method", method=method, error=risks.std_error)


def _heading(name: str) -> Note | str:
    """Return the words for a column or a quantity of ours. A symbol, or a name of the user's, stays as it is."""
    if name in catalogue("columns"):
        return note(f"columns.{name}")
    if found := re.fullmatch(r"count_below_(\d+)", name):
        return f"P(N(x) < {found[1]})"
    if (found := re.fullmatch(r"(\w+?)_(low|high|std_error)", name)) and found[1] in catalogue("columns"):
        return note("common.about", subject=_heading(found[1]), note=_heading(_PARTS[found[2]]))
    return name


def _cell(value: object, column: str) -> object:
    """Return what a table shows for a value: a note for one of our own words, and else the value."""
    if isinstance(value, Enum):
        return named(value)
    return _heading(value) if column in ("quantity", "engine") and isinstance(value, str) else value


def _tables(tables: Tables) -> list[PageTable]:
    """Return those of the run's tables that have something to show, and its failures if there are any."""
    found = []
    for file, (code, marked) in _TABLES.items():
        rows = (
            named_points(tables.plan, tables.points)
            if file == "points.csv"
            else getattr(tables, file.removesuffix(".csv"))
        )
        if any(row[marked] is not None for row in rows):
            found.append(_table(note(code), file, rows, marked))
    if rows := [row | {name: foreign(row[name], "stored") for name in ("part", "error")} for row in tables.failures]:
        found.append(_table(note("page.failures"), "manifest.json", [row | {"note": ()} for row in rows], "error"))
    return found


def _table(title: Note, file: str, rows: list[Row], marked: str) -> PageTable:
    """Return a table whose estimate comes first, with no empty column. A row's doubts are taken out of its `note`."""
    shown = []
    for row in rows[:_MOST_ROWS]:
        # The notes of the diagnostics say what was measured, and cast no doubt on it.
        doubts = [] if marked == "value" else doubts_of(row)
        shown.append((row | {"note": in_a_row([r for r in row["note"] if r not in doubts])}, in_a_row(doubts)))
    first = [
        "curve",
        "m",
        "point",
        "quantity",
        marked,
        f"{marked}_std_error",
        f"{marked}_low",
        f"{marked}_high",
        "ci_low",
        "ci_high",
    ]
    names = [name for name in dict.fromkeys([*first, *rows[0]]) if name in rows[0] and name not in ("rule", "loss")]
    return PageTable(title, file, [n for n in names if any(row[n] is not None for row, _ in shown)], marked, shown)
