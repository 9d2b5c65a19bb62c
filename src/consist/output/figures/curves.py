"""Figures with one line for each curve: its excess or risk against m or k/m, and its difference from a baseline."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.canvas import MOST_PANELS, SIZE, Drawing, Legend
from consist.output.figures.excess_plot import ExcessPlot, mark_doubts
from consist.output.figures.looks import band, dashed, guide_look, legend_key, markers_only
from consist.output.figures.series import Series, flag_approximate, numbers, panels_by_dimension
from consist.output.figures.text_layout import fit, say
from consist.output.notation import notation
from consist.records.measurements import Risks

_GUIDE_LIFT = 1.25  # a guide starts this factor above the highest curve, so that it hides none
_FARTHEST_LIMIT = 30  # a limit this many times below its curve is left out, or it would squash the curves
_LEAST_RATIO_RANGE = 1.2  # a k/m that changes by a smaller factor is taken to change by rounding alone


def _excess_against(
    tables: Tables, series: list[Series], x: Callable[[Series], Array], x_label: Note, with_guides: bool
) -> list[Axes]:
    """Draw each curve's excess risk against `x(curve)` in a new figure, and return its panels, one for each d.

    `x` gives a value for each m of a curve. `with_guides` adds the config's reference lines and the curves' limits.
    """
    panel, plot = panels_by_dimension(tables.plan.title, series), ExcessPlot()
    grid, ends = list(panel.values()), np.concatenate([x(one) for one in series])
    for d, axes in panel.items():
        for one in (own := [one for one in series if one.curve.d == d]):
            plot.add(axes, x(one), one.rows, one.look, one.name)
        if with_guides:
            _draw_guides(tables, own, axes, plot)
            _draw_limits(tables, own, axes, plot)
        axes.update_datalim([(ends.min(), 1), (ends.max(), 1)], updatey=False)
    any_positive = plot.finish(grid)
    for axes in () if any_positive else grid:
        why = fit(_why_empty(tables), 0.75 * canvas.sheet_of(axes).get_figwidth() * axes.get_position().width, lines=6)
        axes.text(0.5, 0.55, why, transform=axes.transAxes, ha="center", va="center", color=canvas.ink(0.7))
    canvas.finish(
        grid, "xy" if any_positive else "x", x_label, notation(tables.plan).fill("figures.excess"), plot.entries
    )
    return grid


def _why_empty(tables: Tables) -> Note:
    """Return the sentence that stands in a figure which has no positive excess to draw."""
    if all(row["excess_risk"] is None for row in tables.summary):
        return note("figures.nothing_finished")
    return note("figures.exactly_zero" if all(map(tables.plan.indifferent, tables.plan.curves)) else "figures.all_0")


def _draw_guides(tables: Tables, series: list[Series], axes: Axes, plot: ExcessPlot) -> None:
    """Draw the config's reference lines, such as m^-0.5, in `axes`, the panel of `series`, which all have one d.

    One that depends on m is scaled to start just above the curves. `plot` collects the legend and the range of y.
    """
    m = np.array(tables.plan.m, float)
    for i, guide in enumerate(guide for guide in tables.plan.guides if guide.d == series[0].curve.d):
        given = np.isfinite(guide.values)  # a guide of one run may not reach another's m
        x, heights = m[given], np.array(guide.values)[given]
        if len(x) == 1 and not guide.level:  # no slope shows at one m
            continue
        if start := max((row["excess_risk"] or 0 for one in series for row in one.rows if row["m"] == x[0]), default=0):
            heights *= 1 if guide.level else _GUIDE_LIFT * start / heights[0]
            look = guide_look(i)
            line = axes.plot(x, heights, zorder=1, **look)[0] if len(x) > 1 else axes.axhline(heights[0], **look)
            plot.entries.setdefault(guide.label if guide.level else say("figures.guide", label=guide.label), line)
            plot.include(heights[:1])


def _draw_limits(tables: Tables, series: list[Series], axes: Axes, plot: ExcessPlot) -> None:
    """Draw a faint horizontal line at the excess risk that each curve tends to, if that is known and positive.

    For 1-nearest neighbour it is Cover and Hart's limit. One far below its curve is left out. `plot` collects the
    legend and the range of y.
    """
    plan, levels = tables.plan, {rate["curve"]: rate["level"] for rate in tables.rates}
    plain_votes = (plan.response, plan.loss, plan.costs) == ("binary", "zero_one", None)
    for one in series:
        level, name = levels[one.curve.label], say("figures.limit")
        if one.curve.rule == "knn" and one.curve.settings.get("neighbors") == "1" and plain_votes:
            risks = tables.stored.single(Risks, plan.problems[one.curve.problem].key)
            level, name = risks and risks.cover_hart, say("figures.cover_hart")
        if level and level > np.nanmin(numbers(one.rows, "excess_risk"), initial=np.inf) / _FARTHEST_LIMIT:
            look = markers_only(one.look["marker"] or "o", 1.2, one.look["color"])
            place = axes.get_yaxis_transform() + ScaledTranslation(canvas.em(), 0, axes.figure.dpi_scale_trans)
            axes.plot(1, level, transform=place, clip_on=False, **look)
            axes.axhline(level, color=one.look["color"], linewidth=canvas.thin() / 2, alpha=0.5, zorder=1)
            plot.last_entries[name] = legend_key(markers_only("o") | {"linestyle": "-", "linewidth": canvas.thin() / 2})
            plot.include([level])


def excess_risk(tables: Tables, series: list[Series]) -> Drawing:
    """Return the main figure: the excess risk against m on log-log axes, with a panel for each d."""
    one_m, names = len(tables.plan.m) == 1, list(dict.fromkeys(one.name for one in series))

    def sizes(one: Series) -> Array:
        """Return the curve's values of m. At a single m the curves are spread from m/2 to 2m, to hide no bar."""
        return np.asarray(numbers(one.rows, "m") * 2 ** (one_m * ((2 * names.index(one.name) + 1) / len(names) - 1)))

    grid = _excess_against(tables, series, sizes, SIZE, with_guides=True)
    for axes in grid if one_m else ():
        m = float(tables.plan.m[0])
        axes.set(xlim=(m / 2, 2 * m), xticks=[m], xticklabels=[canvas.tick_text(m)])
        axes.tick_params("x", length=0, grid_alpha=0)
    caption = note("captions.excess_at_one_m" if one_m else "captions.excess", excess=notation(tables.plan).excess)
    return Drawing(canvas.sheet_of(grid[0]), caption)


def by_ratio(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the excess risk against k/m, the cuts per training point, or None if that never changes."""

    def ratio(one: Series) -> Array:
        """Return k/m at each of the curve's points."""
        return np.asarray(numbers(one.rows, "k") / numbers(one.rows, "m"))

    if not (moving := [one for one in series if 0 < _LEAST_RATIO_RANGE * ratio(one).min() < ratio(one).max()]):
        return None
    axes, *_ = _excess_against(tables, moving, ratio, note("figures.ratio"), with_guides=False)
    axes.invert_xaxis()
    return Drawing(canvas.sheet_of(axes), note("captions.ratio"))


def risk(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the risk against m, above the Bayes risk R*, or None if no curve has a risk at two m.

    It has a panel for each problem.
    """
    groups: dict[int, list[Series]] = {}
    for one in series:
        if np.isfinite(numbers(one.rows, "risk")).sum() > 1:
            groups.setdefault(one.curve.problem, []).append(one)
    if not (groups := dict(list(groups.items())[:MOST_PANELS])):
        return None
    problems = [tables.plan.problems[number] for number in groups]
    names = [", ".join(f"{name} = {value}" for name, value in ({"d": p.d} | p.swept).items()) for p in problems]
    floors = [group[0].rows[0]["bayes_risk"] for group in groups.values()]
    names = [canvas.panel_name(name, len(names)) for name in names]
    grid = canvas.panels(tables.plan.title, names, sharex=True, sharey=bool(np.ptp(floors) < 1e-3))
    entries, doubts = Legend(), Legend()
    for axes, group, floor in zip(grid, groups.values(), floors, strict=True):
        for one in group:
            m, y, low, high = (numbers(one.rows, name) for name in ("m", "risk", "ci_low", "ci_high"))
            entries.setdefault(one.name, band(axes, m, y, floor + low, floor + high, one.look))
            doubts |= mark_doubts(axes, m, y, one.rows, one.look)
    for axes, floor, top in zip(grid, floors, [axes.get_ylim()[1] for axes in grid], strict=True):
        _draw_bayes_risk(axes, floor, top)
    y_label = note("figures.risk_squared" if tables.plan.loss == "squared" else "figures.risk")
    figure = canvas.finish(grid, "x", SIZE, y_label, entries | doubts)
    return Drawing(figure, notation(tables.plan).fill("captions.risk"))


def _draw_bayes_risk(axes: Axes, bayes_risk: float, highest: float) -> None:
    """Draw and name the line at R*, over a shaded strip that no rule can enter. `highest` is the top of the panel."""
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
    """Return the figure of each curve's paired difference from the baseline, or None if the run has no baseline."""
    if not tables.differences:
        return None
    panel = panels_by_dimension(tables.plan.title, series)
    entries, doubts = Legend(), Legend()
    for one in series:
        rows = [row for row in tables.differences if row["curve"] == one.curve.label]
        if rows and (axes := panel.get(one.curve.d)):
            m, gap, low, high = (numbers(rows, name) for name in ("m", "difference", "ci_low", "ci_high"))
            entries[flag_approximate(one.curve.series, rows)] = band(axes, m, gap, low, high, one.look)
            doubts |= mark_doubts(axes, m, gap, rows, one.look)
    labels = {row["baseline"] for row in tables.differences}
    baselines = [one.curve for one in series if one.curve.label in labels]
    names = dict.fromkeys(curve.series for curve in baselines)
    name = ", ".join(names if len(names) == 1 else dict.fromkeys(curve.base for curve in baselines))
    for axes in panel.values():
        zero = axes.axhline(0, color=canvas.ink(), linewidth=canvas.thin(), zorder=1)
        entries[say("figures.baseline" if len(names) == 1 else "figures.matching_baseline", curve=name)] = zero
    figure = canvas.finish(list(panel.values()), "x", SIZE, note("figures.difference"), entries | doubts)
    return Drawing(figure, note("captions.differences"))
