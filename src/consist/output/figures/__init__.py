"""A run's figures, drawn with matplotlib from its tables and stored records alone.

To add a figure, write a function from the tables and their series to a `Drawing`, or to None if the run has no data
for it, and list it in `FIGURES`. Its words go in `messages/words/figures.toml` and `captions.toml`.
"""

from collections.abc import Callable, Collection

from consist.analysis.tables import Tables
from consist.messages import Note, speaking
from consist.output.display_names import display_names
from consist.output.figures import backend  # noqa: F401

# isort: split
import matplotlib

from consist.output.figures import (
    bias_variance,
    cells,
    curves,
    paths,
    points,
    quantities,
    rates,
    sweeps,
    theorem_6_4,
    theorem_6_5,
)
from consist.output.figures.canvas import Drawing
from consist.output.figures.series import Series, all_series
from consist.output.figures.sheet import render
from consist.output.figures.styles import PLAIN, Style, styled
from consist.output.figures.text_layout import choose_formula_fonts, fonts_for

# By the names of their files, in the order of the report.
FIGURES: dict[str, Callable[[Tables, list[Series]], Drawing | None]] = {
    "excess_risk": curves.excess_risk,
    "paths": paths.single_paths,
    "best": rates.best,
    "bias_variance": bias_variance.bias_variance,
    "points": points.points,
    "local_slope": rates.local_slope,
    "risk": curves.risk,
    "differences": curves.differences,
    "excess_by_k": sweeps.by_k,
    "excess_by_param": sweeps.by_param,
    "excess_by_n_trees": sweeps.by_n_trees,
    "excess_by_d": sweeps.by_d,
    "excess_by_ratio": curves.by_ratio,
    "conditions": theorem_6_4.conditions,
    "stone": quantities.stone,
    "error_split": theorem_6_4.error_split,
    "lemma_6_4": theorem_6_4.lemma_6_4,
    "cell_counts": theorem_6_5.cell_counts,
    "depth_and_side": theorem_6_5.depth_and_side,
    "measurements": quantities.measurements,
    "cells": cells.cells,
}


def draw(tables: Tables, style: Style = PLAIN, names: Collection[str] = ()) -> dict[str, Drawing]:
    """Return, by name, the figures that this run has data for: those in `names`, or else all of them."""
    plan, drawings, names = tables.plan, {}, names or FIGURES
    texts = [plan.title * style.title, *plan.params, *(c.label for c in plan.curves), *(g.label for g in plan.guides)]
    rules = {curve.base: curve.rule for curve in plan.curves}
    # Every run has the main figure, so a run that is drawn in parts warns once of a missing font.
    with styled(style), fonts_for(texts, rules, display_names(plan), warn="excess_risk" in names):
        series = all_series(tables)
        for name in names:
            with matplotlib.rc_context():  # a crowded figure may shrink its own type
                if drawing := FIGURES[name](tables, series):
                    choose_formula_fonts(drawing.figure)
                    drawings[name] = drawing
    return drawings


def rendered(
    tables: Tables, formats: Collection[str], style: Style, lang: str, name: str
) -> tuple[Note, dict[str, bytes]] | None:
    """Draw the named figure in the language `lang`, and return (its caption, the bytes of its file by format).

    The formats are png and those in `formats`. The result is None if the run has no data for the figure. The arguments
    and the result are plain data, so a worker can be asked for it.
    """
    with speaking(lang):
        if not (drawing := draw(tables, style, [name]).get(name)):
            return None
    png = drawing.figure.finish()
    return drawing.caption, {"png": png} | {kind: render(drawing.figure, kind) for kind in sorted({*formats} - {"png"})}
