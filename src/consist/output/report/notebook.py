"""A result as a notebook shows it. The notebook's own theme styles the tables."""

import base64
from collections.abc import Iterable
from importlib import resources

import jinja2
from matplotlib.figure import Figure

from consist.analysis.tables import Tables, brief
from consist.messages import note
from consist.output import terminal
from consist.output.figures.sheet import render


def html(tables: Tables, figure: Figure | None, warnings: Iterable[str]) -> str:
    """Return the HTML that a notebook shows for a result: the main figure, the tables and the warnings."""
    remarks = [str(note("progress.warning", warning=warning)) for warning in warnings]
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True)
        .from_string(resources.files(__package__).joinpath("notebook.html").read_text("utf-8"))
        .render(
            title=tables.plan.title,
            png=figure and base64.b64encode(render(figure, "png")).decode(),
            inches=figure and figure.get_figwidth(),
            tables=terminal.overview(tables.summary, tables.rates),
            remarks=[*remarks, terminal.failures(tables.failures)] if tables.failures else remarks,
            brief=brief,
        )
    )
