"""Figures with one line for each curve: against m, against k/m, and as differences."""

from collections.abc import Callable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.series import (
    SIZE,
    ExcessPlot,
    Look,
    Series,
    band,
    dashed,
    excess_label,
    labelled,
    mark_doubts,
    numbers,
    squared,
)
from consist.output.figures.sheet import Sheet
from consist.output.figures.text_layout import fit, say
from consist.records.measurements import Risks

_GUIDE_DASHES = [(0, (6, 3)), (0, (1, 2)), (0, (5, 2, 1, 2)), (0, (2, 2))]
_MOST_PANELS = 12


def by_dimension(title: str, series: list[Series]) -> tuple[Sheet, dict[int, Axes]]:
    dimensions = sorted({one.curve.d for one in series})[: 2 * _MOST_PANELS]
    names = [canvas.panel_name(f"d = {d}", len(dimensions)) for d in dimensions]
    figure, grid = canvas.panels(title, names, sharex=True, sharey=True)
    return figure, dict(zip(dimensions, grid, strict=True))


def _excess(
    tables: Tables, series: list[Series], x: Callable[[Series], Array], extras: bool, name: Note
) -> tuple[Sheet, list[Axes]]:
    (figure, panel), plot = by_dimension(tables.plan.title, series), ExcessPlot()
    for one in series:
        if one.curve.d in panel:
            plot.add(panel[one.curve.d], x(one), one.rows, one.style, one.name)
    for d, axes in panel.items() if extras else ():
        _guides(tables, [one for one in series if one.curve.d == d], axes, plot)
    grid = list(panel.values())
    ends = np.concatenate([x(one) for one in series])
    for axes in grid:
        axes.update_datalim([(ends.min(), 1), (ends.max(), 1)], updatey=False)
    logarithmic = plot.finish(grid)
    canvas.logarithmic(grid, "xy" if logarithmic else "x")
    for axes in () if logarithmic else grid:
        why = fit(_why_empty(tables), 0.75 * figure.get_figwidth() * axes.get_position().width, lines=6)
        axes.text(0.5, 0.55, why, transform=axes.transAxes, ha="center", va="center", color=canvas.ink(0.7))
    canvas.label(grid, name, excess_label(tables.plan))
    canvas.legend(figure, plot.entries)
    return figure, grid


def _why_empty(tables: Tables) -> Note:
    if all(row["excess_risk"] is None for row in tables.summary):
        return note("figures.nothing_finished")
    if all(map(tables.plan.indifferent, tables.plan.curves)):
        return note("figures.exactly_zero")
    return note("figures.unresolved")


def guide_look(i: int) -> Look:
    return dashed(canvas.ink(0.6)) | {"linestyle": _GUIDE_DASHES[i % 4]}


def _guides(tables: Tables, series: list[Series], axes: Axes, plot: ExcessPlot) -> None:
    m = np.array(tables.plan.m, float)
    for i, guide in enumerate(guide for guide in tables.plan.guides if guide.d == series[0].curve.d):
        given = np.isfinite(guide.values)  # a guide of one run may not reach another's m
        x, heights = m[given], np.array(guide.values)[given]
        if len(x) == 1 and not guide.level:  # no slope shows at one m
            continue
        if start := max((row["excess_risk"] or 0 for one in series for row in one.rows if row["m"] == x[0]), default=0):
            heights *= 1 if guide.level else 1.25 * start / heights[0]
            look = guide_look(i)
            line = axes.plot(x, heights, zorder=1, **look)[0] if len(x) > 1 else axes.axhline(heights[0], **look)
            plot.entries.setdefault(guide.label if guide.level else say("figures.guide", label=guide.label), line)
            plot.include(heights[:1])
    for one in series if not squared(tables.plan) else ():
        risks = tables.stored.single(Risks, tables.plan.problems[one.curve.problem].key)
        if risks and one.curve.settings.get("neighbors") == "1" and one.curve.rule == "knn":
            plot.entries.setdefault(say("figures.cover_hart"), axes.axhline(risks.cover_hart, zorder=1, **dashed()))
            plot.include([risks.cover_hart])


def excess_risk(tables: Tables, series: list[Series]) -> Drawing:
    lone, names = len(tables.plan.m) == 1, list(dict.fromkeys(one.name for one in series))

    def sizes(one: Series) -> Array:
        """At a single m the curves stand side by side, or their bars would hide one another."""
        return np.asarray(numbers(one.rows, "m") * 2 ** (lone * ((2 * names.index(one.name) + 1) / len(names) - 1)))

    figure, grid = _excess(tables, series, sizes, True, SIZE)
    for axes in grid if lone else ():
        m = float(tables.plan.m[0])
        axes.set(xlim=(m / 2, 2 * m), xticks=[m], xticklabels=[canvas.power(m)])
        axes.tick_params("x", length=0, grid_alpha=0)
    if lone:
        return Drawing(figure, note("captions.excess_at_one_m"))
    return Drawing(figure, note("captions.excess_squared" if squared(tables.plan) else "captions.excess"))


def by_ratio(tables: Tables, series: list[Series]) -> Drawing | None:
    def ratio(one: Series) -> Array:
        return np.asarray(numbers(one.rows, "k") / numbers(one.rows, "m"))

    moving = [one for one in series if (ratio(one) > 0).all() and ratio(one).max() > 1.2 * ratio(one).min()]
    if not moving:
        return None
    figure, grid = _excess(tables, moving, ratio, False, note("figures.ratio"))
    grid[0].invert_xaxis()
    return Drawing(figure, note("captions.ratio"))


def risk(tables: Tables, series: list[Series]) -> Drawing | None:
    """The definition of consistency, as it stands: R settles on R*. Each problem has its own R*, and so its panel."""
    groups: dict[int, list[Series]] = {}
    for one in series:
        if np.isfinite(numbers(one.rows, "risk")).sum() > 1:
            groups.setdefault(one.curve.problem, []).append(one)
    if not (groups := dict(list(groups.items())[:_MOST_PANELS])):
        return None
    problems = [tables.plan.problems[number] for number in groups]
    names = [", ".join(f"{name} = {value}" for name, value in ({"d": p.d} | p.swept).items()) for p in problems]
    floors = [group[0].rows[0]["bayes_risk"] for group in groups.values()]
    names = [canvas.panel_name(name, len(names)) for name in names]
    figure, grid = canvas.panels(tables.plan.title, names, sharex=True, sharey=bool(np.ptp(floors) < 1e-3))
    entries: dict[str, Artist] = {}
    doubts: dict[str, Artist] = {}
    for axes, group, floor in zip(grid, groups.values(), floors, strict=True):
        for one in group:
            m, y, low, high = (numbers(one.rows, name) for name in ("m", "risk", "ci_low", "ci_high"))
            entries.setdefault(one.name, band(axes, m, y, floor + low, floor + high, one.style))
            doubts |= mark_doubts(axes, m, y, one.rows, one.style)
    for axes, floor, top in zip(grid, floors, [axes.get_ylim()[1] for axes in grid], strict=True):
        _floor(axes, floor, top)
    canvas.logarithmic(grid, "x")
    canvas.label(grid, SIZE, note("figures.risk_squared" if squared(tables.plan) else "figures.risk"))
    canvas.legend(figure, entries | doubts)
    return Drawing(figure, note("captions.risk_squared" if squared(tables.plan) else "captions.risk"))


def _floor(axes: Axes, bayes_risk: float, highest: float) -> None:
    """The line at R*, over a shaded strip that no rule can enter."""
    depth = np.clip(1.1 / canvas.most_ticks(axes, "y"), 0.14, 0.3) * (highest - bayes_risk) or 0.01
    axes.axhspan(bayes_risk - depth, bayes_risk, color=canvas.ink(0.08), linewidth=0, zorder=0.6)
    axes.axhline(bayes_risk, zorder=1, **dashed())
    name = say("figures.bayes_risk", value=f"{bayes_risk:.4g}")
    below = axes.get_yaxis_transform() + ScaledTranslation(0, -0.4 * canvas.em(), axes.figure.dpi_scale_trans)
    axes.text(0.02, bayes_risk, name, transform=below, va="top", fontsize="small", in_layout=False)
    axes.collections[0].sticky_edges.y.append(bayes_risk - depth)
    axes.locator_params("y", nbins=min(canvas.most_ticks(axes, "y"), 7))
    axes.ticklabel_format(axis="y", useOffset=False)


def differences(tables: Tables, series: list[Series]) -> Drawing | None:
    if not tables.differences:
        return None
    figure, panel = by_dimension(tables.plan.title, series)
    entries: dict[str, Artist] = {}
    doubts: dict[str, Artist] = {}
    for one in series:
        rows = [row for row in tables.differences if row["curve"] == one.curve.label]
        if rows and one.curve.d in panel:
            m, gap, low, high = (numbers(rows, name) for name in ("m", "difference", "ci_low", "ci_high"))
            entries[labelled(one.curve.series, rows)] = band(panel[one.curve.d], m, gap, low, high, one.style)
            doubts |= mark_doubts(panel[one.curve.d], m, gap, rows, one.style)
    labels = {row["baseline"] for row in tables.differences}
    baselines = [one.curve for one in series if one.curve.label in labels]
    names = dict.fromkeys(curve.series for curve in baselines)
    name = ", ".join(names if len(names) == 1 else dict.fromkeys(curve.base for curve in baselines))
    grid = list(panel.values())
    for axes in grid:
        zero = axes.axhline(0, color=canvas.ink(), linewidth=canvas.thin(), zorder=1)
        entries[say("figures.baseline" if len(names) == 1 else "figures.matching_baseline", curve=name)] = zero
    canvas.logarithmic(grid, "x")
    canvas.label(grid, SIZE, note("figures.difference"))
    canvas.legend(figure, entries | doubts)
    return Drawing(figure, note("captions.differences"))
