"""The figure of the two parts of the excess under squared loss: E(η̂ − η)² = E(E[η̂ | X] − η)² + E Var(η̂ | X)."""

from typing import NamedTuple

import numpy as np

from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.output.figures import canvas, sweeps
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import band, line_look, log_band, total_look
from consist.output.figures.series import Series, at_most, numbers
from consist.output.figures.text_layout import say
from consist.output.notation import notation

_PARTS = {"squared_bias": "figures.squared_bias", "variance": "figures.variance"}
_MOST_PANELS = 6  # of each kind: against a swept setting, and against m


class Panel(NamedTuple):
    """The points of one panel: the value on its x axis, and the curve and the row of the summary that it is from."""

    title: str
    x_label: object
    x: Array
    points: list[tuple[Series, Row]]


def bias_variance(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the squared bias and the variance against a swept setting and against m, or None."""
    if not (series := [one for one in series if _PARTS.keys() <= one.quantities.keys()]):
        return None
    panels = _against_sweep(tables, series)
    if len(tables.plan.m) > 1 or not panels:
        for one in at_most(series, _MOST_PANELS // 2 if panels else _MOST_PANELS):
            panels.append(Panel(one.curve.label, SIZE, numbers(one.rows, "m"), [(one, row) for row in one.rows]))
    grid, entries = canvas.panels(tables.plan.title, [panel.title for panel in panels], sharey=True), Legend()
    symbols = notation(tables.plan)
    for axes, (_, _, x, points) in zip(grid, panels, strict=True):
        y, low, high = (numbers([row for _, row in points], name) for name in ("excess_risk", "ci_low", "ci_high"))
        y[y <= 0] = np.nan
        total = say("figures.whole_error", error=symbols.excess)
        entries[total] = band(axes, x, y, np.maximum(low, y / 3), high, total_look())
        for i, (quantity, code) in enumerate(_PARTS.items()):
            rows = [_part(one, quantity, row["m"]) for one, row in points]
            entries[say(code)] = log_band(axes, rows, line_look(i, len(_PARTS)), x=x)
        canvas.logarithmic([axes], "x" if 0 < 10 * x.min() <= x.max() else "")
    positive = any((numbers(one.rows, "excess_risk") > 0).any() for one in series)
    labels = [panel.x_label for panel in panels]
    figure = canvas.finish(grid, "y" * positive, labels, symbols.fill("figures.error_squared"), entries)
    return Drawing(figure, symbols.fill("captions.bias_variance"))


def _against_sweep(tables: Tables, series: list[Series]) -> list[Panel]:
    """Return a panel for each group of curves that differ in the first swept number, at the largest m of the group."""
    name, groups = sweeps.first_sweep(tables, series)
    panels = []
    for title, group in list(groups.items())[:_MOST_PANELS]:
        m = min(one.rows[-1]["m"] for one in group)
        placed = [(x, one, row) for one in group for x, row in sweeps.swept_values([one], name) if row["m"] == m]
        if placed := sorted((each for each in placed if np.isfinite(each[0])), key=lambda each: each[0]):
            x, points = np.array([x for x, _, _ in placed]), [(one, row) for _, one, row in placed]
            panels.append(Panel(f"{title}, m = {canvas.tick_text(m)}", sweeps.LABELS.get(name, name), x, points))
    return panels


def _part(one: Series, quantity: str, m: int) -> Row:
    """Return a curve's row of the diagnostics for this quantity and m, or an empty one if it was not measured."""
    return next((row for row in one.quantities[quantity] if row["m"] == m), {"value": None, "std_error": None})
