"""A result as a notebook shows it. The notebook's own theme styles the table."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from consist.analysis.tables import Tables
from consist.messages import note
from consist.output import terminal
from consist.output.answers import answers
from consist.output.figures.sheet import render
from consist.output.report.page import template


def html(tables: Tables, figure: Figure | None, warnings: Iterable[str]) -> str:
    """Return the HTML that a notebook shows for a result: the main figure, the numbers, the warnings, the verdicts."""
    remarks = [note("progress.warning", warning=warning) for warning in warnings]
    if tables.failures:
        remarks.append(terminal.failures(tables.failures))
    return template("notebook.html").render(
        title=tables.plan.title, figure=figure, png=figure and render(figure, "png"), remarks=remarks,
        tables=terminal.main_tables(tables), answers=answers(tables),
    )  # fmt: skip
