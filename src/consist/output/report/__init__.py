"""The HTML report with the files of its figures, and a result as a notebook shows it."""

from collections.abc import Collection
from typing import Any

from consist.analysis.tables import Tables
from consist.output import figures
from consist.output.figures.styles import PLAIN, Style
from consist.output.report import page


def files(
    tables: Tables, formats: Collection[str], config: str, style: Style = PLAIN, map: Any = map
) -> list[tuple[str, bytes | str]]:
    """Return the name and content of each figure's file, as a PNG and in `formats`, and of report.html.

    `config` names the file that reproduces the run. `map` works like the builtin. It is given a picklable function
    that draws one figure, and the figures' names, so a pool's `map` draws them in its workers.
    """
    drawn = figures.rendered(tables, formats, style, map)
    images = [(f"{figure.name}.{kind}", content) for figure in drawn for kind, content in figure.contents.items()]
    return [
        *images,
        ("report.html", page.page(tables, {f.name: (f.caption, f.contents["png"]) for f in drawn}, config)),
    ]
