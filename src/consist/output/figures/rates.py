"""Figures of rates of convergence: the slope as it changes with m, and the values of a parameter that are chosen."""

import numpy as np

from consist.analysis import slopes
from consist.analysis.rates import BENDS, to_fit
from consist.analysis.replicates import paths
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.answers import plus_minus
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.excess_plot import ExcessPlot
from consist.output.figures.looks import band, guide_look, legend_key, markers_only
from consist.output.figures.series import Series, in_one_panel, numbers, panels_by_dimension
from consist.output.figures.text_layout import say
from consist.output.notation import notation


def local_slope(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the log-log slope between nearby values of m, or None if no curve has two such slopes."""
    found = {}
    for one in series:
        if len(local := slopes.local(to_fit(tables.stored, one.curve), paths(tables.stored, one.curve))) > 1:
            found[one.curve.label] = np.array([((s.m_from * s.m_to) ** 0.5, s.value, s.low, s.high) for s in local])
    if not (series := [one for one in series if one.curve.label in found]):
        return None
    panel, entries = panels_by_dimension(tables.plan.title, series), Legend()
    for one in (one for one in series if one.curve.d in panel):
        m, slope, low, high = found[one.curve.label].T
        entries.setdefault(one.name, band(panel[one.curve.d], m, slope, low, high, one.look))
    seen = [*np.concatenate(list(found.values()))[:, 1], 0]
    log_m = np.log(np.array(tables.plan.m, float))
    for d, axes in panel.items():
        axes.axhline(0, color=canvas.ink(), linewidth=canvas.thin(), zorder=1)
        for i, guide in enumerate(guide for guide in tables.plan.guides if guide.d == d):
            if not guide.level:
                given = np.isfinite(guide.values)
                slope = np.gradient(np.log(guide.values)[given], log_m[given])
                entries.setdefault(guide.label, axes.plot(np.exp(log_m[given]), slope, zorder=1, **guide_look(i))[0])
                seen += list(slope)
    grid, margin = list(panel.values()), 0.12 * max(np.ptp(seen), 0.2)
    grid[0].set_ylim(min(seen) - margin, max(seen) + margin)  # a wide band must not squash the rest
    return Drawing(canvas.finish(grid, "x", SIZE, note("best.local_slope"), entries), note("best.caption_of_slopes"))


def best(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the curves whose parameter is `best` or `cv`, or None if there is none with two m.

    One panel shows their excess risk against m, and the other the value that the search or cross-validation chose.
    """
    if not (series := [one for one in series if (one.curve.best or one.curve.cv) and len(one.rows) > 1]):
        return None
    any_cv = any(one.curve.cv for one in series)
    titles = ("figures.excess_of_choice", "figures.choice") if any_cv else ("best.least", "best.chosen")
    least, chosen = grid = canvas.panels(tables.plan.title, [note(code) for code in titles], sharex=True)
    plot, rates = ExcessPlot(), {row["curve"]: row for row in tables.rates}
    names = dict.fromkeys(one.curve.best or one.curve.cv for one in series)
    depths_only = list(names) == ["depth"]
    for one in in_one_panel(series):
        m, name = numbers(one.rows, "m"), one.curve.best or one.curve.cv
        plot.add(least, m, one.rows, one.look, _name_with_slopes(one, rates[one.curve.label]))
        columns = ("chosen_median", "chosen_q25", "chosen_q75") if one.curve.cv else (name,) * 3
        values = np.array([[row.get(column) for row in one.rows] for column in columns], float)
        value, low, high = 2**values if name == "depth" and not depths_only else values  # to share an axis with k
        band(chosen, m, value, low, high, one.look)
        if (edge := np.array([bool(point.choice and point.choice.at_edge) for point in one.curve.points])).any():
            chosen.plot(m[edge], value[edge], **markers_only("x", 2, one.look["color"]))
            plot.last_entries[say("best.edge")] = legend_key(markers_only("x", 1.5))
    canvas.logarithmic([least], "y" * plot.finish([least]))
    canvas.logarithmic([chosen], "y" if chosen.dataLim.y0 > 0 and not depths_only else "")
    y_label = ", ".join("2^depth" if name == "depth" and not depths_only else name for name in names)
    figure = canvas.finish(grid, "x", SIZE, [notation(tables.plan).fill("figures.excess"), y_label], plot.entries)
    return Drawing(figure, note("captions.cross_validated" if any_cv else "best.caption"))


def _name_with_slopes(one: Series, rate: Row) -> str:
    """Return a curve's name for a legend, with two fitted powers of m: those of its excess and of its best parameter.

    `rate` is its row of rates.csv. If that has no exponent of the parameter, the name comes alone.
    """
    name = one.name + one.curve.label.removeprefix(one.curve.series)
    if rate.get("exponent") is None:
        return name
    slope, exponent = (plus_minus(rate[column], rate[f"{column}_high"]) for column in ("slope", "exponent"))
    name = say("best.with_slopes", curve=name, slope=slope, exponent=exponent)
    return say("figures.bends", curve=name) if BENDS in rate["note"] else name
