"""Single paths of one growing sample.

Consistency asks that the mean excess tend to 0. Strong consistency asks that almost every path does, which is to say
that a path's largest excess from m on tends to 0 in probability.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from consist.analysis.replicates import paths
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import dashed, legend_key
from consist.output.figures.series import Series, at_most, with_count
from consist.output.figures.text_layout import say

_SINGLE_PATHS = 5  # drawn in each panel
_FEWEST_PATHS = 10  # for a quantile of 90%
_BANDS = {"growing.middle_80": (0.1, 0.9, 0.16), "growing.middle_50": (0.25, 0.75, 0.22)}  # quantiles, opacity


def single_paths(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess along single growing samples, or None if the run has no growing sample."""
    whole = {one.curve.label: _whole_paths(tables, one) for one in series}
    if not (series := [one for one in series if len(one.rows) > 1 and whole[one.curve.label].any()]):
        return None
    shown, entries = at_most(series), Legend()
    grid = canvas.panels(tables.plan.title, [one.curve.label for one in shown], sharex=True, sharey=True)
    values = np.concatenate([whole[one.curve.label].ravel() for one in shown])
    floor = np.quantile(values[values > 0], 0.005) / 2
    for axes, one in zip(grid, shown, strict=True):
        entries |= _draw_paths(axes, one, np.maximum(whole[one.curve.label], floor))
        axes.set(yscale="log", ylim=(floor / 1.15, 1.3 * values.max()))
    for axes in grid if values.min() < floor else ():
        entries[say("growing.floor", floor=float(floor))] = axes.axhline(floor, **dashed() | {"linestyle": ":"})
    figure = canvas.finish(grid, "xy", SIZE, note("growing.excess"), entries)
    return Drawing(figure, with_count(note("growing.caption"), shown, series))


def _whole_paths(tables: Tables, one: Series) -> Array:
    """Return the excess risk of the curve `one` along growing samples, shape (samples, values of m).

    Each row is one replicate, whose training set is extended from one m to the next. One that lacks some m is left out.
    """
    first, *_ = points = list(paths(tables.stored, one.curve).values()) or [{}]
    return np.array([[point[path] for point in points] for path in first if all(path in point for point in points)])


def _draw_paths(axes: Axes, one: Series, excess: Array) -> Legend:
    """Draw the first paths of `excess`, (paths, values of m), and the quantiles of all. Return the legend's entries.

    A path is one growing sample of the curve `one`. With ten or more, it adds their median, their middle 50% and 80%,
    and the 90% quantile of a path's largest excess from m on.
    """
    m, colour = [float(point.m) for point in one.curve.points], one.look["color"]
    single = axes.plot(m, excess[:_SINGLE_PATHS].T, color=canvas.ink(0.6), linewidth=0.55 * canvas.thin())
    entries: Legend = {say("growing.single"): single[0]}
    if len(excess) < _FEWEST_PATHS:
        return entries
    shade = 0.0
    for code, (low, high, alpha) in _BANDS.items():
        axes.fill_between(m, *np.quantile(excess, [low, high], axis=0), color=colour, alpha=alpha, linewidth=0)
        entries[say(code)] = Patch(color=canvas.ink(), alpha=(shade := shade + alpha), linewidth=0)
    axes.plot(m, np.median(excess, axis=0), color=colour)
    largest = np.maximum.accumulate(excess[:, ::-1], axis=1)[:, ::-1]
    axes.plot(m, np.quantile(largest, 0.9, axis=0), **dashed(colour))
    entries[say("growing.median")] = legend_key({"color": canvas.ink()})
    return entries | {say("growing.from_here_on"): legend_key(dashed())}
