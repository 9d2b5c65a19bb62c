"""The figure of the numbers that users' rules recorded with `consist.record`."""

import numpy as np

from consist.analysis import reported
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import band
from consist.output.figures.series import Series, in_one_panel, numbers

_LOGARITHMIC_RANGE = 8  # positive values that differ by a larger factor get a logarithmic axis


def measurements(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return a figure with a panel for each recorded name, of its mean against m, or None if nothing was recorded."""
    lines: dict[str, dict[int, list[Row]]] = {}
    for i, one in enumerate(series := in_one_panel(series)):
        for point in one.curve.points:
            for name, row in reported.measurements(tables.stored, one.curve, point).items():
                lines.setdefault(name, {}).setdefault(i, []).append(row | {"m": point.m})
    if not (names := list(lines)[: canvas.MOST_PANELS]):
        return None
    grid, entries = canvas.panels(tables.plan.title, names, sharex=True), Legend()
    for axes, name in zip(grid, names, strict=True):
        values = np.concatenate([numbers(rows, "value") for rows in lines[name].values()])
        wide = 0 < _LOGARITHMIC_RANGE * values.min() < values.max()
        for i, rows in lines[name].items():
            m, y, error = (numbers(rows, column) for column in ("m", "value", "std_error"))
            low = np.maximum(y - 2 * error, y / 3) if wide else y - 2 * error
            entries.setdefault(series[i].curve.label, band(axes, m, y, low, y + 2 * error, series[i].look))
        canvas.logarithmic([axes], "y" if wide else "")
    caption = note("own.caption")
    if len(names) < len(lines):
        caption = note("own.caption_of_some", caption=caption, shown=len(names), count=len(lines))
    return Drawing(canvas.finish(grid, "x", SIZE, note("own.mean"), entries), caption)
