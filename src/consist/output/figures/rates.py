"""Figures of rates: the slope as it changes with m, and what a search for the best parameter found."""

from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist

from consist.analysis import slopes
from consist.analysis.rates import to_fit
from consist.analysis.replicates import paths
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.curves import by_dimension, guide_look
from consist.output.figures.series import SIZE, ExcessPlot, Look, Series, band, excess_label, key, marks, numbers, style
from consist.output.figures.text_layout import say


def local_slope(tables: Tables, series: list[Series]) -> Drawing | None:
    found = {}
    for one in series:
        if len(local := slopes.local(to_fit(tables.stored, one.curve), paths(tables.stored, one.curve))) > 1:
            found[one.curve.label] = np.array(
                [(np.sqrt(1.0 * s.m_from * s.m_to), s.value, s.low, s.high) for s in local]
            )
    if not (series := [one for one in series if one.curve.label in found]):
        return None
    figure, panel = by_dimension(tables.plan.title, series)
    entries: dict[str, Artist] = {}
    for one in (one for one in series if one.curve.d in panel):
        m, slope, low, high = found[one.curve.label].T
        entries.setdefault(one.name, band(panel[one.curve.d], m, slope, low, high, one.style))
    seen = [*np.concatenate(list(found.values()))[:, 1], 0]
    log_m = np.log(np.array(tables.plan.m, float))
    for d, axes in panel.items():
        axes.axhline(0, color=canvas.ink(), linewidth=canvas.thin(), zorder=1)
        for i, guide in enumerate(guide for guide in tables.plan.guides if guide.d == d):
            if not guide.level:
                given = np.isfinite(guide.values)
                slope = np.gradient(np.log(guide.values)[given], log_m[given])
                (line,) = axes.plot(np.exp(log_m[given]), slope, zorder=1, **guide_look(i))
                entries.setdefault(guide.label, line)
                seen += list(slope)
    grid, margin = list(panel.values()), 0.12 * max(np.ptp(seen), 0.2)
    grid[0].set_ylim(min(seen) - margin, max(seen) + margin)  # a wide band must not squash the rest
    canvas.logarithmic(grid, "x")
    canvas.label(grid, SIZE, note("best.local_slope"))
    canvas.legend(figure, entries)
    return Drawing(figure, note("best.caption_of_slopes"))


def best(tables: Tables, series: list[Series]) -> Drawing | None:
    if not (series := [one for one in series if one.curve.best and len(one.rows) > 1]):
        return None
    figure, (least, chosen) = canvas.panels(tables.plan.title, [note("best.least"), note("best.chosen")], sharex=True)
    rates, plot = {row["curve"]: row for row in tables.rates}, ExcessPlot()
    depths_only = all(one.curve.best == "depth" for one in series)
    for one in _told_apart(series):
        m, value = numbers(one.rows, "m"), np.array([float(p.values[one.curve.best]) for p in one.curve.points])
        plot.add(least, m, one.rows, one.style, _with_slopes(one, rates[one.curve.label]))
        value = 2**value if one.curve.best == "depth" and not depths_only else value
        chosen.plot(m, value, **one.style)
        if (edge := np.array([bool(point.choice and point.choice.at_edge) for point in one.curve.points])).any():
            chosen.plot(m[edge], value[edge], **marks("x", 2, one.style["color"]))
            plot.marks[say("best.edge")] = key(marks("x", 1.5))
    canvas.logarithmic([least], "xy" if plot.finish([least]) else "x")
    positive = all((np.asarray(line.get_ydata()) > 0).all() for line in chosen.lines)
    canvas.logarithmic([chosen], "xy" if positive and not depths_only else "x")
    canvas.label([least, chosen], SIZE)
    names = ("2^depth" if one.curve.best == "depth" and not depths_only else one.curve.best for one in series)
    canvas.label_y(least, excess_label(tables.plan))
    canvas.label_y(chosen, ", ".join(dict.fromkeys(names)))
    canvas.legend(figure, plot.entries)
    return Drawing(figure, note("best.caption"))


def _told_apart(series: list[Series]) -> list[Series]:
    """Other figures give each d a panel. Here it gets dashes, or a colour if nothing else needs those."""
    ds, alone = sorted({one.curve.d for one in series}), len({one.curve.series for one in series}) == 1
    if len(ds) == 1:
        return series
    looks = {d: style(i, len(ds)) if alone else Look(linestyle=style(0, 1, i)["linestyle"]) for i, d in enumerate(ds)}
    return [replace(one, style=one.style | looks[one.curve.d]) for one in series]


def _with_slopes(one: Series, rate: Row) -> str:
    def shown(name: str) -> str:
        return f"{rate[name]:.3f} ± {max(rate[f'{name}_high'] - rate[name], 0.001):.3f}".replace("-", "−")

    name = one.name + one.curve.label.removeprefix(one.curve.series)
    if rate["exponent"] is None:
        return name
    return say("best.with_slopes", curve=name, slope=shown("slope"), exponent=shown("exponent"))
