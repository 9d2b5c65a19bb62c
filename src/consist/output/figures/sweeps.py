"""Figures of sweeps: the excess risk against a setting that the config gives several values, with a line for each m."""

import math
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.excess_plot import ExcessPlot
from consist.output.figures.looks import dashed, legend_key, line_look, markers_only
from consist.output.figures.series import Series, flag_approximate, numbers
from consist.output.figures.text_layout import say
from consist.output.notation import notation

_MOST_SIZES = 7  # values of m in one panel: as many as there are colours
# The settings that have a figure of their own. They may be formulas in m, so their values are read from the rows.
LABELS = {"k": note("figures.cuts"), "n_trees": note("figures.trees"), "d": note("figures.dimension")}


class SweepSlice(NamedTuple):
    """One line of a sweep's figure: the summary's rows at one m, in the order of the swept value `x`."""

    axes: Axes
    x: Array
    rows: list[Row]
    colour: Any
    group: list[Series]


def _sweeps(series: list[Series], name: str, also: tuple[str, ...] = ()) -> dict[str, list[Series]]:
    """Return the groups of curves over which the setting `name` is swept, keyed by the title of a panel for each.

    Within a group, the curves differ only in `name` and the settings in `also`. There are at most twelve groups.
    """
    groups: dict[tuple[object, ...], list[Series]] = {}
    for one in series:
        if one.curve.settings.get(name, "null") != "null" and one.curve.cv != name:
            others = tuple(pair for pair in one.curve.settings.items() if pair[0] not in (name, *also))
            groups.setdefault((one.curve.base, one.curve.rule, others), []).append(one)
    titled = {}
    for group in groups.values():
        if len({one.curve.settings[name] for one in group}) > 1:
            title = group[0].curve.series + f" d={group[0].curve.d}" * (name != "d")
            for setting in (name, *also):
                title = title.replace(f" {setting}={group[0].curve.settings.get(setting)}", "", 1)
            titled[flag_approximate(title, (row for one in group for row in one.rows))] = group
    return dict(list(titled.items())[: canvas.MOST_PANELS])


def swept_values(group: list[Series], name: str) -> list[tuple[float, Row]]:
    """Return (value of the setting `name`, row) for each summary row of the group's curves, sorted by that value."""
    pairs = ((float((row if name in LABELS else one.curve.settings)[name]), row) for one in group for row in one.rows)
    return sorted(pairs, key=lambda pair: pair[0])


def _excess_against(
    tables: Tables, groups: dict[str, list[Series]], name: str, caption: str,
    decorate: Callable[[SweepSlice, ExcessPlot], None] | None = None,
) -> Drawing | None:  # fmt: skip
    """Return a figure of the excess against the setting `name`, with a panel for each group and a line for each m.

    With no groups there is no figure. `caption` is a code in the catalogue, and `decorate` adds marks to each line.
    """
    if not groups:
        return None
    sizes, plot = tables.plan.m, ExcessPlot()
    chosen = sorted({sizes[round(i)] for i in np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SIZES))})
    grid = canvas.panels(tables.plan.title, list(groups), sharey=True)
    placed = [swept_values(group, name) for group in groups.values()]
    swept = np.array([x for pairs in placed for x, row in pairs if row["m"] in chosen] or [1])
    finite = swept[np.isfinite(swept)]
    infinity_at = max(finite) * max(max(finite) / min(finite), 32) ** 0.2 if len(finite) < len(swept) else None
    for axes, group, pairs in zip(grid, groups.values(), placed, strict=True):
        for rank, m in enumerate(chosen):
            if not (ordered := [(x, row) for x, row in pairs if row["m"] == m]):
                continue
            look, size = line_look(rank, len(chosen)), f"m = {canvas.tick_text(m)}"
            values, rows = zip(*ordered, strict=True)
            line = SweepSlice(axes, np.array(values), list(rows), look["color"], group)
            if n := int(np.isfinite(line.x).sum()):
                plot.add(axes, line.x[:n], line.rows[:n], look, size)
            if n < len(ordered):  # no line leads to ∞
                plot.add(axes, np.full(len(ordered) - n, infinity_at), line.rows[n:], look | {"linestyle": ""}, size)
            if decorate:
                decorate(line, plot)
    wide = infinity_at is not None or 0 < 10 * min(finite) <= max(finite)
    canvas.logarithmic(grid, "x" * bool(wide) + "y" * plot.finish(grid))
    for axes in grid:
        if infinity_at:
            _tick_infinity(axes, finite, infinity_at)
        elif min(finite) == 0 and max(finite) >= 100:
            _tick_zero(axes, max(finite))
        elif not wide:
            axes.locator_params("x", nbins=canvas.most_ticks(axes, "x"), integer=bool((finite % 1 == 0).all()))
    figure = canvas.finish(grid, "", LABELS.get(name, name), notation(tables.plan).fill("figures.excess"), plot.entries)
    return Drawing(figure, note(caption, name=name))


def _tick_infinity(axes: Axes, finite: Array, place: float) -> None:
    """Put a tick for ∞ on the x axis at `place`, beyond a dotted line to the right of the `finite` values."""
    ticks = [x for x in axes.get_xticks() if min(finite) <= x <= max(finite)]
    ticks = ticks if len(ticks) > 1 and max(finite) >= 10 * min(finite) else sorted({min(finite), max(finite)})
    axes.set_xticks([*ticks, place], [*map(canvas.tick_text, ticks), "∞"])
    axes.axvline((max(finite) * place) ** 0.5, color=canvas.ink(0.4), linewidth=canvas.thin(), linestyle=":")


def _tick_zero(axes: Axes, largest: float) -> None:
    """Make the x axis logarithmic from 1 to `largest`, with a linear piece to the left that holds 0."""
    decades = math.log10(largest)
    step = math.ceil(decades / max(min(canvas.most_ticks(axes, "x") - 2, 5), 1))
    axes.set_xscale("symlog", linthresh=1, linscale=max(1, decades / 7))
    axes.set_xticks([0, *10.0 ** np.arange(0, decades + 1e-9, step)])
    axes.xaxis.set_major_formatter(canvas.tick_text)
    axes.set_xlim(-0.4, largest**1.06)


def _mark_lowest(line: SweepSlice, plot: ExcessPlot) -> None:
    """Mark the least excess risk along a sweep at one m with a star, and with rings those not significantly higher.

    The least is picked after the fact, so the one-sided tests share their level of 5% (Bonferroni). The legend's
    entries go to `plot`. Nothing is marked unless there are two or more values, all positive.
    """
    from scipy.special import ndtri

    y, error = numbers(line.rows, "excess_risk"), numbers(line.rows, "std_error")
    if len(y) < 2 or not (y > 0).all():
        return
    best = int(np.argmin(y))
    tied = ~(y - y[best] > ndtri(1 - 0.05 / max(len(y) - 1, 1)) * np.hypot(error, error[best]))
    tied[best] = False
    ring = markers_only("o", 2.4) | {"markerfacecolor": "none", "markeredgewidth": canvas.thin()}
    star = markers_only("*", 3.1) | {"markeredgecolor": line.axes.get_facecolor(), "markeredgewidth": canvas.thin() / 2}
    for code, which, look in ("figures.lowest", [best], star), ("figures.tied", tied, ring):
        line.axes.plot(line.x[which], y[which], zorder=4, **look | {"color": line.colour})
        plot.last_entries |= {say(code): legend_key(look)} if len(y[which]) else {}


def by_k(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess against the number of cuts k, or None if k is not swept."""
    return _excess_against(tables, _sweeps(series, "k"), "k", "captions.tuning", _mark_lowest)


def by_param(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess against a swept number other than k, n_trees and d, or None if there is none.

    It is the first setting that has three or more values.
    """
    name, groups = first_sweep(tables, series, fewest=3, but=LABELS)
    if all(len({one.curve.problem for one in group}) == 1 for group in groups.values()):
        return _excess_against(tables, groups, name, "captions.tuning", _mark_lowest)
    return _excess_against(tables, groups, name, "captions.sweep")


def first_sweep(
    tables: Tables, series: list[Series], fewest: int = 2, but: Collection[str] = ("d",)
) -> tuple[str, dict[str, list[Series]]]:
    """Return (name, groups of curves) for the first numeric setting that is swept over at least `fewest` values.

    Settings in `but` are skipped. The curves of a group differ in that setting, and its key is a title for its panel.
    If there is no such setting, the result is ("", {}).
    """
    for name in dict.fromkeys(name for one in series for name in (*tables.plan.params, *one.curve.settings)):
        numeric = [one for one in series if name in LABELS or _is_number(one.curve.settings.get(name, ""))]
        groups = _sweeps(numeric, name, tuple(column for one in numeric for column in one.curve.columns))
        if name not in but and any(len(group) >= fewest for group in groups.values()):
            return name, _sweeps(numeric, name) or groups
    return "", {}


def _is_number(text: str) -> bool:
    """Return whether a setting is a plain number such as 0.5 or 1e-3, and not a formula."""
    return bool(re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", text))


def by_d(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess against the dimension, or None if d is not swept."""
    follows = {name for one in series for name in one.curve.columns if name not in tables.plan.params}
    swept = {name for problem in tables.plan.problems for name in problem.swept}
    groups = _sweeps(series, "d") or _sweeps(series, "d", tuple(swept & follows))
    return _excess_against(tables, groups, "d", "captions.dimension")


def by_n_trees(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess against the number of trees, with its bound, or None if that is not swept.

    A vote is at most twice as bad as its trees (Lemma 6.5), and under squared loss a mean is no worse than they are
    (Jensen). Under 0-1 loss neither bounds a forest that averages, nor a vote among several classes.
    """
    squared = tables.plan.loss == "squared"
    factor, name = (1, "figures.jensen") if squared else (2, "figures.lemma_6_5")

    def bounded(group: list[Series]) -> bool:
        """Return whether these forests combine their trees in the way that the bound for this loss needs."""
        combine = group[0].curve.settings.get("combine")
        return combine != "vote" if squared else combine != "average" and tables.plan.response == "binary"

    def draw_bound(line: SweepSlice, plot: ExcessPlot) -> None:
        """Draw the bound on a line's forests as a level, from the measured excess of their single trees."""
        trees = [row["tree_excess"] for row in line.rows if row["tree_excess"]]
        if trees and bounded(line.group):  # the largest forest has the most trees to average
            line.axes.axhline(factor * trees[-1], **dashed(line.colour))
            plot.last_entries[say(name)] = legend_key(dashed())
            plot.include([factor * trees[-1]])

    groups = _sweeps(series, "n_trees")
    of_labels = "captions.trees" if any(map(bounded, groups.values())) else "captions.trees_averaged"
    return _excess_against(tables, groups, "n_trees", "captions.trees_squared" if squared else of_labels, draw_bound)
