"""The HTML report with the files of its figures, and a result as a notebook shows it."""

from collections.abc import Collection
from functools import partial
from typing import Any

from consist.analysis.tables import Tables
from consist.messages import language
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
    names = list(figures.FIGURES)  # the last is the slowest, so they are drawn in reverse
    results = list(map(partial(figures.rendered, tables, formats, style, language()), names[::-1]))[::-1]
    drawn = {name: result for name, result in zip(names, results, strict=True) if result}
    images = [(f"{name}.{kind}", content) for name, (_, own) in drawn.items() for kind, content in own.items()]
    return [*images, ("report.html", page.page(tables, drawn, config))]
