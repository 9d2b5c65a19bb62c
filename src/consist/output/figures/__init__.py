"""Figures and the HTML page, from stored results alone.

To add a figure, write a function from the tables and their series to a `Drawing`, or None if the run has no data for
it, and list it here. Its words go in `messages/words/figures.toml` and `captions.toml`.
"""

from collections.abc import Callable, Iterable, Iterator

from consist.analysis.tables import Tables
from consist.output.figures import (
    backend,  # noqa: F401
    bounds,
    cells,
    curves,
    paths,
    proof,
    rates,
    recorded,
    sweeps,
)
from consist.output.figures.canvas import Drawing
from consist.output.figures.series import Series, all_series
from consist.output.figures.sheet import render
from consist.output.figures.stand_ins import stand_ins
from consist.output.figures.styles import PLAIN, Style, restoring, styled
from consist.output.figures.text_layout import lettered, mend_formulas
from consist.output.report import page

# By the names of their files, in the order of the page.
FIGURES: dict[str, Callable[[Tables, list[Series]], Drawing | None]] = {
    "excess_risk": curves.excess_risk,
    "paths": paths.single_paths,
    "best": rates.best,
    "local_slope": rates.local_slope,
    "risk": curves.risk,
    "differences": curves.differences,
    "excess_by_k": sweeps.by_k,
    "excess_by_param": sweeps.by_param,
    "excess_by_n_trees": sweeps.by_n_trees,
    "excess_by_d": sweeps.by_d,
    "excess_by_ratio": curves.by_ratio,
    "conditions": proof.conditions,
    "error_split": proof.error_split,
    "lemma_6_4": proof.lemma_6_4,
    "cell_counts": bounds.cell_counts,
    "depth_and_side": bounds.depth_and_side,
    "measurements": recorded.measurements,
    "cells": cells.cells,
}


def draw(tables: Tables, style: Style = PLAIN) -> dict[str, Drawing]:
    """The figures that this run has data for."""
    plan, drawings = tables.plan, {}
    texts = [plan.title * style.title, *plan.params, *(c.label for c in plan.curves), *(g.label for g in plan.guides)]
    with styled(style), lettered(texts, {curve.base: curve.rule for curve in plan.curves}, stand_ins(plan)):
        series = all_series(tables)
        for name, figure in FIGURES.items():
            with restoring():  # a crowded figure may shrink its own type
                if drawing := figure(tables, series):
                    mend_formulas(drawing.figure)
                    drawings[name] = drawing
    return drawings


def files(
    tables: Tables, formats: Iterable[str], config: str, style: Style = PLAIN
) -> Iterator[tuple[str, bytes | str]]:
    shown = []
    for name, drawing in draw(tables, style).items():
        drawing.figure.settle()
        png = render(drawing.figure, "png")
        shown.append((name, drawing.caption, png))
        yield f"{name}.png", png
        yield from ((f"{name}.{kind}", render(drawing.figure, kind)) for kind in sorted(set(formats) - {"png"}))
    yield "report.html", page.page(tables, shown, config)
