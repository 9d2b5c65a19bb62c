"""The figure of what users' rules recorded."""

import numpy as np
from matplotlib.artist import Artist

from consist.analysis import reported
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.series import SIZE, Series, band, numbers, style

_MOST_PANELS = 12


def measurements(tables: Tables, series: list[Series]) -> Drawing | None:
    lines: dict[str, dict[int, list[Row]]] = {}
    for i, one in enumerate(series):
        for point in one.curve.points:
            for name, row in reported.measurements(tables.stored, one.curve, point).items():
                lines.setdefault(name, {}).setdefault(i, []).append(row | {"m": point.m})
    if not (names := list(lines)[:_MOST_PANELS]):
        return None
    figure, grid = canvas.panels(tables.plan.title, names, sharex=True)
    dimensions = sorted({one.curve.d for one in series})
    entries: dict[str, Artist] = {}
    for axes, name in zip(grid, names, strict=True):
        values = np.concatenate([numbers(rows, "value") for rows in lines[name].values()])
        wide = values.min() > 0 and values.max() > 8 * values.min()
        for i, rows in lines[name].items():
            one, (m, y, error) = series[i], (numbers(rows, column) for column in ("m", "value", "std_error"))
            look = one.style.copy()
            if len(dimensions) > 1:  # the curves of one rule share a colour
                look["linestyle"] = style(0, 1, dimensions.index(one.curve.d))["linestyle"]
            low = np.maximum(y - 2 * error, y / 3) if wide else y - 2 * error
            entries.setdefault(one.curve.label, band(axes, m, y, low, y + 2 * error, look))
        canvas.logarithmic([axes], "xy" if wide else "x")
    canvas.label(grid, SIZE, note("own.mean"))
    canvas.legend(figure, entries)
    caption = note("own.caption")
    if len(names) < len(lines):
        caption = note("own.caption_of_some", caption=caption, shown=len(names), count=len(lines))
    return Drawing(figure, caption)
