"""How lines are drawn: colours, markers and dashes, and a line with its interval."""

from typing import Any, TypedDict

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from consist.analysis.rows import Row
from consist.common.arrays import Array
from consist.output.figures import canvas

MARKERS = "os^DPX<>ph*"  # with no v, which marks a 0
DASHES: list[Any] = ["-", (0, (3, 1.8)), (0, (1, 1.3)), (0, (5, 1.5, 1, 1.5)), (0, (9, 2))]
_GUIDE_DASHES = [(0, (6, 3)), (0, (1, 2)), (0, (5, 2, 1, 2)), (0, (2, 2))]


class Look(TypedDict, total=False):
    """Keyword arguments of matplotlib's Line2D."""

    color: Any
    marker: str
    markersize: float
    markerfacecolor: Any
    markeredgecolor: Any
    markeredgewidth: float
    linestyle: Any
    linewidth: float


def colours() -> list[Any]:
    """Return the colours of the style in force, in their order."""
    return list(rcParams["axes.prop_cycle"].by_key().get("color", []))


def line_look(i: int, count: int, dashes: int = 0) -> Look:
    """Return the style of the i-th of `count` lines: its own colour and marker, and the dashes `DASHES[dashes]`."""
    colour = colours()[i] if count <= len(colours()) else colormaps["viridis"](0.9 * i / (count - 1))
    return {"color": colour, "marker": MARKERS[i % len(MARKERS)], "linestyle": DASHES[dashes % len(DASHES)]}


def dashed(colour: Any = None) -> Look:
    """Return the line style of a bound or a limit: thin, dashed, and grey unless a colour is given."""
    return {"color": canvas.ink() if colour is None else colour, "linewidth": canvas.thin(), "linestyle": (0, (4, 2))}


def total_look() -> Look:
    """Return the line style of a total that is drawn with its parts. It is broad, since a part often covers it."""
    width = 4.5 * canvas.thin()
    return {"color": canvas.ink(0.62), "linewidth": width, "markeredgewidth": width, "markersize": 4 * width}


def guide_look(i: int) -> Look:
    """Return the line style, grey and dashed, of the config's i-th reference line."""
    return dashed(canvas.ink(0.6)) | {"linestyle": _GUIDE_DASHES[i % len(_GUIDE_DASHES)]}


def markers_only(marker: str, scale: float = 1, colour: Any = None) -> Look:
    """Return the style of markers with no line between them, at `scale` times the usual size, grey by default."""
    size, colour = scale * rcParams["lines.markersize"], canvas.ink(0.7) if colour is None else colour
    return {"marker": marker, "markersize": size, "linestyle": "", "color": colour}


def legend_key(look: Look) -> Line2D:
    """Return a line with no data and the style `look`, to serve as a legend's sample."""
    return Line2D([], [], **look)


def band(axes: Axes, x: Array, y: Array, low: Array, high: Array, look: Look) -> Line2D:
    """Draw y against x in the style `look`, with the interval from low to high, all (n,), and return the line.

    The interval is a shaded band, or a bar at a point that no line joins. NaN leaves a gap.
    """
    joined = np.isfinite(y).sum() > 1 and look.get("linestyle") != ""
    (line,) = axes.plot(x, y, **look if joined else look | {"marker": look.get("marker") or "_"})
    if joined:
        axes.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
    drawn = np.pad(np.isfinite(y), 1)
    if (alone := drawn[1:-1] & ~(joined & (drawn[:-2] | drawn[2:]))).any():
        axes.vlines(x[alone], low[alone], high[alone], color=look["color"], linewidth=canvas.thin())
    return line


def log_band(
    axes: Axes, rows: list[Row], look: Look, floor: float | Array = 0, x: str = "m", column: str = "value"
) -> Line2D:
    """Draw the rows' `column` against `x` with two standard errors, for a logarithmic y axis, and return the line.

    A value up to `floor` counts as 0 and is left out. The band stops at a third of the value, so as to stay positive.
    """
    error_column = f"{column}_std_error".removeprefix("value_")
    across, y, error = (np.array([row[name] for row in rows], float) for name in (x, column, error_column))
    y[y <= floor] = np.nan
    return band(axes, across, y, np.maximum(y - 2 * error, y / 3), y + 2 * error, look)
