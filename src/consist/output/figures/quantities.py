"""Figures with a panel for each of some quantities of diagnostics.csv: Stone's conditions, and users' own numbers.

A local average Σ Wᵢ(x)·Yᵢ is consistent for every law if its weights meet three conditions (Stone 1977).
"""

from collections.abc import Mapping

import numpy as np

from consist.analysis import reported
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import band
from consist.output.figures.series import Series, in_one_panel, numbers
from consist.output.figures.sheet import Sheet
from consist.records.stored import plan_points

_LOGARITHMIC_RANGE = 8  # positive values that differ by a larger factor get a logarithmic axis
_STONE = {
    "stone_ratio": "E Σ Wᵢ g(Xᵢ) / E g(X)",
    "weighted_distance": "E Σ Wᵢ min(‖Xᵢ − X‖, 1)",
    "largest_weight": "E max Wᵢ",
}


def stone(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of Stone's three conditions against m, or None if they were not measured at two m.

    For weights Wᵢ(x) on the training points, they ask that Σ Wᵢ g(Xᵢ) be bounded in mean by a multiple of E g(X), that
    the weight on distant points vanish, and that the largest weight vanish.
    """
    if not any(_STONE.keys() <= one.quantities.keys() for one in series) or len(tables.plan.m) < 2:
        return None
    titles = {quantity: note(f"figures.{quantity}") for quantity in _STONE}
    figure = _against_m(tables, series, titles, list(_STONE.values()))
    for axes in (axes for axes in figure.axes if axes.get_yscale() == "linear"):
        axes.set_ylim(0, 1.1 * axes.dataLim.y1)  # or noise about a constant would fill the panel
    return Drawing(figure, note("captions.stone"))


def measurements(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the numbers that users' rules recorded with `consist.record`, or None if there are none."""
    found = (reported.measurements(tables.stored, curve, point) for curve, point in plan_points(tables.plan))
    if not (names := {row["quantity"]: name for rows in found for name, row in rows.items()}):
        return None
    shown, caption = dict(list(names.items())[: canvas.MOST_PANELS]), note("own.caption")
    if len(shown) < len(names):
        caption = note("own.caption_of_some", caption=caption, shown=len(shown), count=len(names))
    return Drawing(_against_m(tables, series, shown, note("own.mean")), caption)


def _against_m(tables: Tables, series: list[Series], titles: Mapping[str, object], y_label: object) -> Sheet:
    """Return a figure with a panel for each diagnostic, of each curve's mean ± 2 standard errors against m.

    `titles` maps the name of each quantity in diagnostics.csv to the title of its panel.
    """
    grid, entries = canvas.panels(tables.plan.title, list(titles.values()), sharex=True), Legend()
    for axes, quantity in zip(grid, titles, strict=True):
        own = [one for one in in_one_panel(series) if quantity in one.quantities]
        values = np.concatenate([numbers(one.quantities[quantity], "value") for one in own])
        wide = 0 < _LOGARITHMIC_RANGE * values.min() < values.max()
        for one in own:
            m, y, error = (numbers(one.quantities[quantity], column) for column in ("m", "value", "std_error"))
            low = np.maximum(y - 2 * error, y / 3) if wide else y - 2 * error
            entries.setdefault(one.curve.label, band(axes, m, y, low, y + 2 * error, one.look))
        canvas.logarithmic([axes], "y" if wide else "")
    return canvas.finish(grid, "x", SIZE, y_label, entries)
