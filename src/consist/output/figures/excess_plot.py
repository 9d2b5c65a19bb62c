"""Excess risks on a logarithmic axis, which has no place for a 0 or for an interval that reaches 0."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from consist.analysis.rows import Row, in_doubt
from consist.common.arrays import Array
from consist.output.figures.canvas import Legend, thin
from consist.output.figures.looks import Look, band, legend_key, markers_only
from consist.output.figures.series import numbers
from consist.output.figures.text_layout import say

_MOST_FULL_BANDS = 6  # more bands in one panel are drawn paler, or they would merge into one


def mark_doubts(axes: Axes, x: Array, y: Array, rows: list[Row], look: Look) -> Legend:
    """Draw an open marker at (x, y), both (rows,), for each row whose interval is in doubt, in the style `look`.

    Return the legend's entry for such markers, or {} if none was drawn.
    """
    doubtful = np.array([in_doubt(row) for row in rows]) & np.isfinite(y)
    if not doubtful.any():
        return {}
    hollow: Look = {"linestyle": "", "markerfacecolor": axes.get_facecolor(), "markeredgewidth": thin()}
    axes.add_line(Line2D(x[doubtful], y[doubtful], **look | hollow | {"marker": look["marker"] or "o"}))
    return {say("figures.doubtful"): legend_key(markers_only("o") | hollow)}


class ExcessPlot:
    """Draws rows of the summary, and collects the legend and the range of y that they need."""

    def __init__(self) -> None:
        """Start with nothing drawn."""
        self.entries = Legend()
        self.last_entries = Legend()  # of marks and bounds, which follow the curves
        self._zeros: list[tuple[Axes, Array, Look]] = []
        self._range: list[float] = []

    def add(self, axes: Axes, x: Array, rows: list[Row], look: Look, name: str) -> None:
        """Draw the summary rows' excess risk against x, shape (rows,), with 95% intervals, in the line style `look`.

        `name` is its entry in the legend. An excess of 0 has no place on a logarithmic axis, and is drawn by `finish`.
        """
        y, low, high = (numbers(rows, column) for column in ("excess_risk", "ci_low", "ci_high"))
        shown = np.where(y > 0, y, np.nan)
        low, high = np.maximum(low, shown / 100), np.where(y > 0, high, np.nan)
        self.entries.setdefault(name, band(axes, x, shown, low, high, look))
        # A very wide interval runs off the panel, so that it does not squash the curves.
        self.include([*shown, *np.maximum(low, shown / 3), *np.minimum(high, shown * 10)])
        if (y == 0).any():
            self._zeros.append((axes, x[y == 0], look))
        self.last_entries |= mark_doubts(axes, x, shown, rows, look)

    def include(self, values: Iterable[float]) -> None:
        """Widen the range of y so that it holds those of the values that are positive."""
        self._range += [value for value in values if value > 0]

    def finish(self, grid: list[Axes]) -> bool:
        """Set the panels' range of y, draw the zeros at its bottom, and return whether anything positive is shown."""
        for axes in grid:
            for shade in axes.collections if len(axes.collections) > _MOST_FULL_BANDS else ():
                shade.set_alpha(0.09 if isinstance(shade, PolyCollection) else 1)
            if self._range:
                low, high = np.log([min(self._range), max(self._range)])
                margin = max(0.06 * (high - low), 0.05)
                axes.set(yscale="log", ylim=np.exp([low - margin * (2 if self._zeros else 1), high + margin]))
            else:
                axes.set(ylim=(-0.02, 0.5))
        for axes, x, look in self._zeros:
            if self._range:
                look = look | {"marker": "v", "linestyle": ""}
                self.last_entries[say("figures.all_zero")] = legend_key(markers_only("v"))
            axes.plot(x, np.full(len(x), axes.get_ylim()[0] if self._range else 0), clip_on=False, **look)
        self.entries |= self.last_entries
        return bool(self._range)
