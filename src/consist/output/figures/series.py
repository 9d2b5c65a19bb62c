"""A curve's numbers, with the colour and marker that it keeps in every figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from consist.analysis.rows import GAUSSIAN, Row, has, in_doubt
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.text_layout import say
from consist.records.plan import Curve, Plan

SIZE = note("figures.size")
_MARKERS = "os^DvPX<>*h"
_DASHES: list[Any] = ["-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (7, 1.5, 1, 1.5, 1, 1.5))]


class Look(TypedDict, total=False):
    color: Any
    marker: str
    markersize: float
    markerfacecolor: Any
    markeredgecolor: Any
    markeredgewidth: float
    linestyle: Any
    linewidth: float


@dataclass
class Series:
    curve: Curve
    rows: list[Row]
    style: Look
    quantities: dict[str, list[Row]]

    @property
    def name(self) -> str:
        return labelled(self.curve.series, self.rows)

    @property
    def trees(self) -> str:
        """Its label where a figure describes a forest by its single trees."""
        forest = (numbers(self.rows, "n_trees") > 1).any()
        return say("figures.trees_of", curve=self.curve.label) if forest else self.curve.label


def labelled(name: str, rows: Iterable[Row]) -> str:
    """Marked as an approximation if any of the rows is one."""
    return say("figures.approximate", curve=name) if any(has(row, GAUSSIAN.code) for row in rows) else name


def squared(plan: Plan) -> bool:
    return plan.loss == "squared"


def excess_label(plan: Plan) -> Note:
    return note("figures.excess_squared" if squared(plan) else "figures.excess")


def numbers(rows: Iterable[Row], name: str) -> Array:
    return np.array([np.nan if row[name] is None else float(row[name]) for row in rows])


def style(variant: int, variants: int, dashes: int = 0) -> Look:
    """Colour and marker tell variants apart, and dashes rules, so that a figure survives grey print."""
    own = _colours()
    colour = own[variant] if variants <= len(own) else matplotlib.colormaps["viridis"](0.9 * variant / (variants - 1))
    return {"color": colour, "marker": _MARKERS[variant % len(_MARKERS)], "linestyle": _DASHES[dashes % len(_DASHES)]}


def _colours() -> list[Any]:
    return list(matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", []))


def dashed(colour: Any = None) -> Look:
    """The look of a bound or a limit."""
    return {"color": canvas.ink() if colour is None else colour, "linewidth": canvas.thin(), "linestyle": (0, (4, 2))}


def marks(marker: str, scale: float = 1, colour: Any = None) -> Look:
    """The look of points with no line between them."""
    size, colour = scale * matplotlib.rcParams["lines.markersize"], canvas.ink(0.7) if colour is None else colour
    return {"marker": marker, "markersize": size, "linestyle": "", "color": colour}


def key(look: Look) -> Line2D:
    """For a legend."""
    return Line2D([], [], **look)


def all_series(tables: Tables) -> list[Series]:
    curves = tables.plan.curves
    rows: dict[str, list[Row]] = {curve.label: [] for curve in curves}
    quantities: dict[str, dict[str, list[Row]]] = {curve.label: {} for curve in curves}
    for row in tables.summary:
        rows[row["curve"]].append(row)
    for row in tables.diagnostics:
        quantities[row["curve"]].setdefault(row["quantity"], []).append(row)

    def twin(curve: Curve) -> str:
        """The same rule under both engines gets one colour."""
        return curve.series.replace(f" engine={curve.engine}", "")

    names = list(dict.fromkeys(map(twin, curves)))
    bases = list(dict.fromkeys(curve.base for curve in curves))
    variants = list(dict.fromkeys(twin(curve).removeprefix(curve.base) for curve in curves))
    by_variant = len(names) > len(_colours()) and len(bases) <= len(_DASHES)
    integrated = {twin(curve) for curve in curves if curve.engine == "cells"}
    sampled = {twin(curve) for curve in curves if curve.engine == "sample"}
    found = []
    for curve in curves:
        look = style(names.index(twin(curve)), len(names))
        if by_variant:
            look = style(variants.index(twin(curve).removeprefix(curve.base)), len(variants), bases.index(curve.base))
            if len(tables.plan.m) == 1:  # there is no line to dash
                look["marker"] = _MARKERS[bases.index(curve.base)]
        if twin(curve) in integrated & sampled:
            look |= {"marker": ""} if curve.engine == "cells" else marks(look["marker"], 1.3, look["color"])
        found.append(Series(curve, rows[curve.label], look, quantities[curve.label]))
    return found


def band(axes: Axes, x: Array, y: Array, low: Array, high: Array, look: Look) -> Line2D:
    """A line with its interval; bars where there is no line."""
    joined = np.isfinite(y).sum() > 1 and look.get("linestyle") != ""
    (line,) = axes.plot(x, y, **look if joined else look | {"marker": look.get("marker") or "_"})
    if joined:
        axes.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
    drawn = np.pad(np.isfinite(y), 1)
    if (alone := drawn[1:-1] & ~(joined & (drawn[:-2] | drawn[2:]))).any():
        axes.vlines(x[alone], low[alone], high[alone], color=look["color"], linewidth=canvas.thin())
    return line


def mark_doubts(axes: Axes, x: Array, y: Array, rows: list[Row], look: Look) -> dict[str, Artist]:
    """An open marker wherever the value may lie outside its interval. Returns its entry in the legend."""
    doubtful = np.array([in_doubt(row) for row in rows]) & np.isfinite(y)
    if not doubtful.any():
        return {}
    hollow: Look = {"linestyle": "", "markerfacecolor": axes.get_facecolor(), "markeredgewidth": canvas.thin()}
    axes.add_line(Line2D(x[doubtful], y[doubtful], **look | hollow | {"marker": look["marker"] or "o"}))
    return {say("figures.doubtful"): key(marks("o") | hollow)}


class ExcessPlot:
    """Draws rows of the summary, and keeps the legend and the range that they need."""

    def __init__(self) -> None:
        self.entries: dict[str, Artist] = {}
        self.marks: dict[str, Artist] = {}
        self._zeros: list[tuple[Axes, Array, Look]] = []
        self._range: list[float] = []

    def add(self, axes: Axes, x: Array, rows: list[Row], look: Look, name: str) -> None:
        y, low, high = (numbers(rows, column) for column in ("excess_risk", "ci_low", "ci_high"))
        shown = np.where(y > 0, y, np.nan)
        low, high = np.maximum(low, shown / 100), np.where(y > 0, high, np.nan)
        self.entries.setdefault(name, band(axes, x, shown, low, high, look))
        self._range += [v for v in (*shown, *np.maximum(low, shown / 3), *np.minimum(high, shown * 10)) if v > 0]
        self._zeros.append((axes, x[y == 0], look))
        self.marks |= mark_doubts(axes, x, shown, rows, look)

    def include(self, values: Iterable[float]) -> None:
        self._range += [value for value in values if value > 0]

    def finish(self, grid: list[Axes]) -> bool:
        """Set the range and mark the zeros. Returns whether the y axis can be logarithmic."""
        for axes in grid:
            for shade in axes.collections if len(axes.collections) > 6 else ():  # or the bands merge into one
                shade.set_alpha(0.09 if isinstance(shade, PolyCollection) else 1)
            if self._range:
                axes.set_yscale("log")
                low, high = np.log([min(self._range), max(self._range)])
                margin = max(0.06 * (high - low), 0.05)
                axes.set_ylim(
                    np.exp(low - margin * (1 + any(len(x) for _, x, _ in self._zeros))), np.exp(high + margin)
                )
            else:
                axes.set(ylim=(-0.02, 0.5))
        for axes, x, look in self._zeros:
            if len(x):
                floor = axes.get_ylim()[0] if self._range else 0
                mark: Look = {"marker": "v", "linestyle": ""} if self._range else {}
                axes.plot(x, np.full(len(x), floor), clip_on=False, **look | mark)
                if self._range:
                    self.marks[say("figures.all_zero")] = key(marks("v"))
        self.entries |= self.marks
        return bool(self._range)
