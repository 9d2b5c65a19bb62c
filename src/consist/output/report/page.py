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
from consist.output.answers import answers, doubts_of, with_semicolons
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
    main_column: str  # the one that holds the estimate, beside which a doubt is marked
    rows: list[tuple[Row, Note | None]]  # each with the reasons to doubt it


def page(tables: Tables, figures: Mapping[str, tuple[Note, dict[str, bytes]]], config: str) -> str:
    """Return the HTML of the run's report, with its figures embedded.

    `figures` maps each figure's name to (caption, bytes of its file by format). `config` is the name of the config file
    that reproduces the run.
    """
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
    """Return the Jinja template in this file of the package, with any extra `filters`. It escapes all text given."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"brief": brief, "heading": _heading, "cell": _cell, "method": _method} | filters
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode()}
    return environment.from_string(resources.files(__package__).joinpath(file).read_text("utf-8"), {"note": note})


def _problem_settings(plan: Plan) -> dict[Note, dict[str, str]]:
    """Return {description of a problem: {d or a swept parameter: its distinct values, with commas between}}."""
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
    """Return the words to show for the name of a column or a diagnostic. A symbol or a user's name is unchanged."""
    if name in catalogue("columns"):
        return note(f"columns.{name}")
    if found := re.fullmatch(r"count_below_(\d+)", name):
        return f"P(N(x) < {found[1]})"
    if (found := re.fullmatch(r"(\w+?)_(low|high|std_error)", name)) and found[1] in catalogue("columns"):
        return note("common.about", subject=_heading(found[1]), note=_heading(_PARTS[found[2]]))
    return name


def _cell(value: object, column: str) -> object:
    """Return what the report shows for a value in this column: our own terms in words, and anything else unchanged."""
    if isinstance(value, Enum):
        return named(value)
    return _heading(value) if column in ("quantity", "engine") and isinstance(value, str) else value


def _tables(tables: Tables) -> list[PageTable]:
    """Return those of the run's tables that have something to show, and its failures if there are any."""
    found = []
    for file, (code, main_column) in _TABLES.items():
        rows = getattr(tables, file.removesuffix(".csv"))
        if file == "points.csv":
            rows = named_points(tables.plan, rows)
        if any(row[main_column] is not None for row in rows):
            found.append(_table(note(code), file, rows, main_column))
    if rows := [row | {name: foreign(row[name], "stored") for name in ("part", "error")} for row in tables.failures]:
        found.append(_table(note("page.failures"), "manifest.json", [row | {"note": ()} for row in rows], "error"))
    return found


def _table(title: Note, file: str, rows: list[Row], main_column: str) -> PageTable:
    """Return a table for the report, from the first `_MOST_ROWS` rows of the named `file`, without empty columns.

    `main_column` is the column of the table's estimate, such as `excess_risk`. It comes straight after the columns that
    identify a row, and is followed by its standard error and interval. Notes that cast doubt on the estimate are moved
    out of each row's `note`, and paired with the row.
    """
    shown = []
    for row in rows[:_MOST_ROWS]:
        # The notes of the diagnostics say what was measured, and cast no doubt on it.
        doubts = [] if main_column == "value" else doubts_of(row)
        others = [remark for remark in row["note"] if remark not in doubts]
        shown.append((row | {"note": with_semicolons(others)}, with_semicolons(doubts)))
    errors = [f"{main_column}_{part}" for part in ("std_error", "low", "high")]
    first = ["curve", "m", "point", "quantity", main_column, *errors, "ci_low", "ci_high"]
    names = [name for name in dict.fromkeys([*first, *rows[0]]) if name in rows[0] and name not in ("rule", "loss")]
    return PageTable(title, file, [n for n in names if any(row[n] is not None for row, _ in shown)], main_column, shown)
