"""Figures of the proof of the textbook's Theorem 6.4: its two conditions, its split of the error, and Lemma 6.4.

A partition rule is consistent if the cell Ω(x) of a test point shrinks and the number N(x) of training points in it
grows. With η̄ the mean of η over the cell, the first sends η̄ − η to 0, and the second η̂ − η̄.
"""

import numpy as np
from matplotlib.patches import Patch

from consist.analysis.bounds import cell_deviation_bound
from consist.analysis.diagnostics import sampled_cells
from consist.analysis.tables import Tables
from consist.common.arrays import ROUNDING
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import band, dashed, legend_key, line_look, log_band, total_look
from consist.output.figures.series import Series, at_most, numbers, panels_by_dimension, with_count
from consist.output.figures.text_layout import say
from consist.output.notation import notation

_MOST_COUNT_BANDS = 4  # in one panel; more of these wide bands hide one another


def distinct_partitions(series: list[Series]) -> list[Series]:
    """Return the curves, keeping only the first of any whose trees are alike.

    Such curves have the same problem and parameters, apart from the number of trees and how they are combined, and the
    same theoretical values. So they have the same diagnostics of cells.
    """
    first: dict[object, Series] = {}
    for one in series:
        curve, known = one.curve, [tuple(point.known.items()) for point in one.curve.points]
        settings = {pair for pair in curve.settings.items() if pair[0] not in ("n_trees", "combine")}
        first.setdefault((curve.problem, frozenset(settings), *known) if any(known) else curve.label, one)
    return list(first.values())


def conditions(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the diameter of Ω(x) and of N(x) against m, or None without diagnostics at two m.

    Ω(x) is a test point's cell, and N(x) the number of training points in it. These are the two conditions of Theorem
    6.4: the first must tend to 0, and the second to infinity.
    """
    series = [one for one in series if "cell_count_median" in one.quantities]
    if not series or len(tables.plan.m) < 2:
        return None
    dimensions = sorted({one.curve.d for one in series})[: canvas.MOST_PANELS // 2]
    n, questions = len(dimensions), (say("figures.shrink"), say("figures.fill"))
    names = [f"d = {d}: " * (n > 1) + question for question in questions for d in dimensions]
    grid = canvas.panels(tables.plan.title, names, columns=max(n, 2), sharex=True)
    entries, with_bands = Legend(), len(series) <= _MOST_COUNT_BANDS * n
    for one in (one for one in series if one.curve.d in dimensions):
        column = dimensions.index(one.curve.d)
        if "diameter" in one.quantities:
            log_band(grid[column], one.quantities["diameter"], one.look)
        levels = ("median", "q10", "q90") if with_bands else ("median",) * 3
        median, low, high = (numbers(one.quantities[f"cell_count_{level}"], "value") + 1 for level in levels)
        m = numbers(one.quantities["cell_count_median"], "m")
        entries[one.curve.series] = band(grid[n + column], m, median, low, high, one.look)
    if with_bands:
        entries[say("figures.count_range")] = Patch(color=canvas.ink(0.15))
    canvas.logarithmic([axes for axes in grid if axes.lines], "xy")
    labels = [note("figures.diameter")] * n + [note("figures.median_count")] * n
    return Drawing(canvas.finish(grid, "", SIZE, labels, entries), note("captions.conditions"))


def error_split(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the error of η̂ and of its two parts against m, with a panel for each curve, or None.

    With η̄ the mean of η over a cell, the parts are the estimation error η̂ − η̄ and the approximation error η̄ − η.
    There is no figure unless they were measured, at two or more m.
    """
    series = [one for one in series if "estimation_error" in one.quantities]
    if not series or len(tables.plan.m) < 2:
        return None
    shown, symbols, entries = at_most(series), notation(tables.plan), Legend()
    grid = canvas.panels(tables.plan.title, [one.name_of_trees for one in shown], sharex=True, sharey=True)
    squared = tables.plan.loss == "squared"
    estimate, mean, truth = symbols.estimate, symbols.cell_mean, symbols.truth
    parts = {
        "plug_in_error": (say("figures.whole_error", error=symbols.error(estimate, truth)), total_look()),
        "estimation_error": (say("figures.estimation", error=symbols.error(estimate, mean)), line_look(0, 2)),
        "approximation_error": (say("figures.approximation", error=symbols.error(mean, truth)), line_look(1, 2)),
    }
    for axes, one in zip(grid, shown, strict=True):
        for column, (name, look) in parts.items():
            entries[name] = log_band(axes, one.quantities[column], look, floor=ROUNDING ** (1 + squared))
        m, bound = (numbers(one.quantities["estimation_error"], name) for name in ("m", "bound"))
        if np.isfinite(bound).any():
            (entries[say("figures.estimation_bound")],) = axes.plot(m, bound, **dashed(line_look(0, 2)["color"]))
    y_label = symbols.fill("figures.error_squared" if squared else "figures.error")
    figure = canvas.finish(grid, _log_axes(shown, "plug_in_error"), SIZE, y_label, entries)
    caption = symbols.fill("captions.split_squared" if squared else "captions.split")
    return Drawing(figure, with_count(caption, shown, series))


def _log_axes(series: list[Series], quantity: str) -> str:
    """Return which axes can be logarithmic: "xy" if the quantity is ever positive, and else "x"."""
    return "xy" if any((numbers(one.quantities[quantity], "value") > 0).any() for one in series) else "x"


def lemma_6_4(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the estimation error E|η̂ − η̄| and Lemma 6.4's bound against m, or None if it does not apply.

    If the cells ignore the labels, then a cell's N labels are N flips of a coin whose chance of heads is η̄, which
    gives the bound 1/(2√N). Under squared loss both are squared. It needs a binary label, and equal costs, with which
    an empty cell estimates ½.
    """
    series = distinct_partitions([one for one in series if one.curve.blind and "estimation_error" in one.quantities])
    if not series or len(tables.plan.m) < 2 or tables.plan.response != "binary" or tables.plan.costs:
        return None
    shown, symbols, squared = at_most(series), notation(tables.plan), tables.plan.loss == "squared"
    entries, bounds = Legend(), Legend()
    panel, power = panels_by_dimension(tables.plan.title, shown), 2 if squared else 1
    for one in shown:
        axes, rows = panel[one.curve.d], one.quantities["estimation_error"]
        p = tables.plan.problems[one.curve.problem].constant
        counts = [
            sampled_cells(own, "counts") for at in one.curve.points if (own := tables.stored.diagnostics(one.curve, at))
        ]
        bound = [np.mean(cell_deviation_bound(n, p) ** power) for n in counts]
        entries[one.curve.series] = log_band(axes, rows, one.look | {"linestyle": "-"})
        axes.plot(numbers(rows, "m"), bound, **dashed(one.look["color"]))
        formula = [["1/(2√N)", "1/(4N)"], ["√(p(1 − p)/N)", "p(1 − p)/N"]][p is not None][power - 1]
        bounds[say("figures.lemma_6_4", bound=formula)] = legend_key(dashed())
    y_label = note("figures.estimation", error=symbols.error(symbols.estimate, symbols.cell_mean))
    figure = canvas.finish(list(panel.values()), _log_axes(shown, "estimation_error"), SIZE, y_label, entries | bounds)
    caption = note("captions.lemma_6_4_squared" if squared else "captions.lemma_6_4")
    return Drawing(figure, with_count(caption, shown, series))
