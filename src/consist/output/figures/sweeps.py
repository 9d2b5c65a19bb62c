"""Figures across curves: the excess against something that is swept, with a line for each m."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.series import (
    ExcessPlot,
    Look,
    Series,
    dashed,
    excess_label,
    key,
    labelled,
    marks,
    numbers,
    squared,
    style,
)
from consist.output.figures.sheet import Sheet
from consist.output.figures.text_layout import say

_MOST_PANELS, _MOST_SIZES = 12, 7


@dataclass
class SweepSlice:
    """One line: the rows at one m, in the order of the swept value."""

    axes: Axes
    x: Array
    rows: list[Row]
    colour: Any
    group: list[Series]


def _groups(series: list[Series], name: str, also: tuple[str, ...] = ()) -> dict[str, list[Series]]:
    """The curves that differ only in one setting (and in what follows from it), by a title."""
    groups: dict[tuple[object, ...], list[Series]] = {}
    for one in series:
        if one.curve.settings.get(name, "null") != "null":
            others = tuple(pair for pair in one.curve.settings.items() if pair[0] not in (name, *also))
            groups.setdefault((one.curve.base, one.curve.rule, others), []).append(one)
    titled = {}
    for group in groups.values():
        if len({one.curve.settings[name] for one in group}) > 1:
            title = group[0].curve.series + f" d={group[0].curve.d}" * (name != "d")
            for setting in (name, *also):
                title = title.replace(f" {setting}={group[0].curve.settings.get(setting)}", "", 1)
            titled[labelled(title, (row for one in group for row in one.rows))] = group
    return dict(list(titled.items())[:_MOST_PANELS])


def _against(
    tables: Tables, groups: dict[str, list[Series]], value: Callable[[Series, Row], float], name: Note | str,
    decorate: Callable[[SweepSlice, ExcessPlot], None] | None = None,
) -> Sheet:  # fmt: skip
    sizes, plot = tables.plan.m, ExcessPlot()
    chosen = sorted({sizes[round(i)] for i in np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SIZES))})
    figure, grid = canvas.panels(tables.plan.title, list(groups), sharey=True)
    placed = [[(float(value(one, row)), row) for one in group for row in one.rows] for group in groups.values()]
    swept = np.array([x for pairs in placed for x, row in pairs if row["m"] in chosen] or [1])
    finite = swept[np.isfinite(swept)]
    endless = max(finite) * max(max(finite) / min(finite), 32) ** 0.2 if len(finite) < len(swept) else None
    for axes, group, pairs in zip(grid, groups.values(), placed, strict=True):
        for rank, m in enumerate(chosen):
            if not (ordered := sorted(((x, row) for x, row in pairs if row["m"] == m), key=lambda pair: pair[0])):
                continue
            look, size = style(rank, len(chosen)), f"m = {canvas.power(m)}"
            cut = SweepSlice(axes, np.array([x for x, _ in ordered]), [row for _, row in ordered], look["color"], group)
            if n := int(np.isfinite(cut.x).sum()):
                plot.add(axes, cut.x[:n], cut.rows[:n], look, size)
            if n < len(ordered):  # no line leads to ∞
                plot.add(axes, np.full(len(ordered) - n, endless), cut.rows[n:], look | {"linestyle": ""}, size)
            if decorate:
                decorate(cut, plot)
    wide = endless is not None or (min(finite) > 0 and max(finite) >= 10 * min(finite))
    canvas.logarithmic(grid, "x" * bool(wide) + "y" * plot.finish(grid))
    for axes in grid:
        if endless:
            _show_infinity(axes, finite, endless)
        elif min(finite) == 0 and max(finite) >= 100:
            _show_zero(axes, max(finite))
        elif not wide:
            axes.locator_params("x", nbins=canvas.most_ticks(axes, "x"), integer=bool((finite % 1 == 0).all()))
    canvas.label(grid, name, excess_label(tables.plan))
    canvas.legend(figure, plot.entries)
    return figure


def _show_infinity(axes: Axes, finite: Array, place: float) -> None:
    ticks = [x for x in axes.get_xticks() if min(finite) <= x <= max(finite)]
    ticks = ticks if len(ticks) > 1 and max(finite) >= 10 * min(finite) else sorted({min(finite), max(finite)})
    axes.set_xticks([*ticks, place], [*map(canvas.power, ticks), "∞"])
    axes.axvline((max(finite) * place) ** 0.5, color=canvas.ink(0.4), linewidth=canvas.thin(), linestyle=":")


def _show_zero(axes: Axes, largest: float) -> None:
    decades = math.log10(largest)
    step = math.ceil(decades / max(min(canvas.most_ticks(axes, "x") - 2, 5), 1))
    axes.set_xscale("symlog", linthresh=1, linscale=max(1, decades / 7))
    axes.set_xticks([0, *10.0 ** np.arange(0, decades + 1e-9, step)])
    axes.xaxis.set_major_formatter(canvas.power)
    axes.set_xlim(-0.4, largest**1.06)


def _mark_best(cut: SweepSlice, plot: ExcessPlot) -> None:
    """The lowest of many noisy points is picked after the fact, so the comparisons share their 5%."""
    from scipy.special import ndtri

    y, error = numbers(cut.rows, "excess_risk"), numbers(cut.rows, "std_error")
    if len(y) < 2 or not (y > 0).all():
        return
    best = int(np.argmin(y))
    tied = ~(y - y[best] > ndtri(1 - 0.05 / max(len(y) - 1, 1)) * np.hypot(error, error[best]))
    tied[best] = False
    ring: Look = marks("o", 2.4) | {"markerfacecolor": "none", "markeredgewidth": canvas.thin()}
    star: Look = marks("*", 3.1) | {"markeredgecolor": cut.axes.get_facecolor(), "markeredgewidth": canvas.thin() / 2}
    for code, which, look in ("figures.lowest", [best], star), ("figures.tied", tied, ring):
        cut.axes.plot(cut.x[which], y[which], zorder=4, **look | {"color": cut.colour})
        plot.marks[say(code)] = key(look)


def by_k(tables: Tables, series: list[Series]) -> Drawing | None:
    if groups := _groups(series, "k"):
        figure = _against(tables, groups, lambda one, row: row["k"], note("figures.cuts"), _mark_best)
        return Drawing(figure, note("captions.tuning", name="k"))
    return None


def by_param(tables: Tables, series: list[Series]) -> Drawing | None:
    """Against the first numeric setting with three or more values that has no figure of its own."""
    for name in dict.fromkeys(name for one in series for name in (*tables.plan.params, *one.curve.settings)):
        numeric = [one for one in series if _is_number(one.curve.settings.get(name, ""))]
        groups = _groups(numeric, name, tuple(column for one in numeric for column in one.curve.columns))
        if name not in ("k", "n_trees", "d") and any(len(group) > 2 for group in groups.values()):
            groups = _groups(numeric, name) or groups
            tuning = all(len({one.curve.problem for one in group}) == 1 for group in groups.values())
            figure = _against(tables, groups, _setting(name), name, _mark_best if tuning else None)
            return Drawing(figure, note("captions.tuning" if tuning else "captions.sweep", name=name))
    return None


def _setting(name: str) -> Callable[[Series, Row], float]:
    return lambda one, row: float(one.curve.settings[name])


def _is_number(text: str) -> bool:
    return text.replace("e", "", 1).strip("+-.0123456789") == "" and text[-1:].isdigit()


def by_d(tables: Tables, series: list[Series]) -> Drawing | None:
    follows = tuple(name for one in series for name in one.curve.columns if name not in tables.plan.params)
    swept = {name for problem in tables.plan.problems for name in problem.swept}
    if groups := _groups(series, "d") or _groups(series, "d", tuple(name for name in follows if name in swept)):
        figure = _against(tables, groups, lambda one, row: one.curve.d, note("figures.dimension"))
        return Drawing(figure, note("captions.dimension"))
    return None


def by_n_trees(tables: Tables, series: list[Series]) -> Drawing | None:
    """A vote is at most twice as bad as its trees (Lemma 6.5), and under squared loss a mean is no worse (Jensen).

    Under 0-1 loss nothing bounds a forest that averages.
    """
    factor, name = (1, "figures.jensen") if squared(tables.plan) else (2, "figures.lemma_6_5")

    def bounded(group: list[Series]) -> bool:
        return group[0].curve.settings.get("combine") != ("vote" if squared(tables.plan) else "average")

    def bound(cut: SweepSlice, plot: ExcessPlot) -> None:
        trees = [row["tree_excess"] for row in cut.rows if row["tree_excess"]]
        if trees and bounded(cut.group):  # the largest forest has the most trees to average
            cut.axes.axhline(factor * trees[-1], **dashed(cut.colour))
            plot.marks[say(name)] = key(dashed())
            plot.include([factor * trees[-1]])

    if not (groups := _groups(series, "n_trees")):
        return None
    figure = _against(tables, groups, lambda one, row: row["n_trees"], note("figures.trees"), bound)
    if squared(tables.plan):
        return Drawing(figure, note("captions.trees_squared"))
    return Drawing(figure, note("captions.trees" if any(map(bounded, groups.values())) else "captions.trees_averaged"))
