"""Figures of the proof of Theorem 6.4: its two conditions, its split of the error, and Lemma 6.4."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from consist.analysis.bounds import cell_deviation_bound
from consist.analysis.diagnostics import kept
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.curves import by_dimension
from consist.output.figures.series import SIZE, Look, Series, band, dashed, key, numbers, squared, style
from consist.output.figures.text_layout import say

_MOST_PANELS = 12
_ROUNDING = 1e-14


def quantity(axes: Axes, rows: list[Row], look: Look, x: str = "m", floor: float = 0) -> Line2D:
    """Rows of the diagnostics on a logarithmic axis, with two standard errors. Up to `floor`, a value counts as 0."""
    y, error = numbers(rows, "value"), 2 * numbers(rows, "std_error")
    y[y <= floor] = np.nan
    return band(axes, numbers(rows, x), y, np.maximum(y - error, y / 3), y + error, look)


def some(series: list[Series], most: int) -> list[Series]:
    return [series[round(i)] for i in np.linspace(0, len(series) - 1, min(len(series), most))]


def of_some(caption: Note, shown: list[Series], series: list[Series]) -> Note:
    if len(shown) == len(series):
        return caption
    return note("captions.some", caption=caption, shown=len(shown), curves=len(series))


def partitions(series: list[Series]) -> list[Series]:
    """Without the forests whose trees another curve has already described."""
    first: dict[object, Series] = {}
    for one in series:
        curve, known = one.curve, [tuple(point.known.items()) for point in one.curve.points]
        settings = {pair for pair in curve.settings.items() if pair[0] not in ("n_trees", "combine")}
        first.setdefault((curve.problem, frozenset(settings), *known) if any(known) else curve.label, one)
    return list(first.values())


def conditions(tables: Tables, series: list[Series]) -> Drawing | None:
    series = [one for one in series if "cell_count_median" in one.quantities]
    dimensions = sorted({one.curve.d for one in series})[: _MOST_PANELS // 2]
    if not series or len(tables.plan.m) < 2:
        return None
    n, questions = len(dimensions), (say("figures.shrink"), say("figures.fill"))
    names = [f"d = {d}: " * (n > 1) + question for question in questions for d in dimensions]
    figure, grid = canvas.panels(tables.plan.title, names, columns=max(n, 2), sharex=True)
    entries: dict[str, Artist] = {}
    for one in (one for one in series if one.curve.d in dimensions):
        column = dimensions.index(one.curve.d)
        if "diameter" in one.quantities:
            quantity(grid[column], one.quantities["diameter"], one.style)
        levels = (numbers(one.quantities[f"cell_count_{level}"], "value") + 1 for level in ("median", "q10", "q90"))
        m = numbers(one.quantities["cell_count_median"], "m")
        (median, low, high) = levels
        if len(series) > 4 * n:  # many bands hide one another
            low = high = median
        entries[one.curve.series] = band(grid[n + column], m, median, low, high, one.style)
    canvas.logarithmic([axes for axes in grid if axes.lines], "xy")
    canvas.label(grid, SIZE)
    for i, axes in enumerate(grid):
        if i % n == 0 or axes.get_position().x0 == grid[0].get_position().x0:
            canvas.label_y(axes, note("figures.diameter" if i < n else "figures.median_count"))
    if len(series) <= 4 * n:
        entries[say("figures.count_range")] = Patch(color=canvas.ink(0.15))
    canvas.legend(figure, entries)
    return Drawing(figure, note("captions.conditions"))


def _error(tables: Tables, difference: str) -> str:
    return f"E({difference})²" if squared(tables.plan) else f"E|{difference}|"


def error_split(tables: Tables, series: list[Series]) -> Drawing | None:
    series = [one for one in series if "estimation_error" in one.quantities]
    if not series or len(tables.plan.m) < 2:
        return None
    shown = some(series, _MOST_PANELS)
    figure, grid = canvas.panels(tables.plan.title, [one.trees for one in shown], sharex=True, sharey=True)
    entries: dict[str, Artist] = {}
    whole: Look = {"color": canvas.ink(0.62), "linewidth": 4.5 * canvas.thin()}  # broad, since a part often covers it
    parts = {
        "plug_in_error": (say("figures.whole_error", error=_error(tables, "η̂ − η")), whole),
        "estimation_error": (say("figures.estimation", error=_error(tables, "η̂ − η̄")), style(0, 2)),
        "approximation_error": (say("figures.approximation", error=_error(tables, "η̄ − η")), style(1, 2)),
    }
    for axes, one in zip(grid, shown, strict=True):
        for column, (name, look) in parts.items():
            entries[name] = quantity(axes, one.quantities[column], look, floor=_ROUNDING ** (1 + squared(tables.plan)))
        m, bound = (numbers(one.quantities["estimation_error"], name) for name in ("m", "bound"))
        if np.isfinite(bound).any():
            (entries[say("figures.estimation_bound")],) = axes.plot(m, bound, **dashed(style(0, 2)["color"]))
    drawn = any((numbers(one.quantities["plug_in_error"], "value") > 0).any() for one in shown)
    canvas.logarithmic(grid, "xy" if drawn else "x")
    canvas.label(grid, SIZE, note("figures.error_squared" if squared(tables.plan) else "figures.error"))
    canvas.legend(figure, entries)
    caption = note("captions.split_squared" if squared(tables.plan) else "captions.split")
    return Drawing(figure, of_some(caption, shown, series))


def lemma_6_4(tables: Tables, series: list[Series]) -> Drawing | None:
    """Given its N points, a cell's labels are N flips of a coin with the bias η̄, if the cells ignore the labels."""
    series = partitions([one for one in series if one.curve.blind and "estimation_error" in one.quantities])
    if not series or len(tables.plan.m) < 2:
        return None
    shown = some(series, _MOST_PANELS)
    figure, panel = by_dimension(tables.plan.title, shown)
    entries: dict[str, Artist] = {}
    bounds: dict[str, Artist] = {}
    for one in shown:
        axes, rows = panel[one.curve.d], one.quantities["estimation_error"]
        p, power = tables.plan.problems[one.curve.problem].constant, 2 if squared(tables.plan) else 1
        counts = [kept(own, "counts") for at in one.curve.points if (own := tables.stored.diagnostics(one.curve, at))]
        bound = [np.mean(cell_deviation_bound(n, p) ** power) for n in counts]
        entries[one.curve.series] = quantity(axes, rows, one.style | {"linestyle": "-"})
        axes.plot(numbers(rows, "m"), bound, **dashed(one.style["color"]))
        formula = [["1/(2√N)", "1/(4N)"], ["√(p(1 − p)/N)", "p(1 − p)/N"]][p is not None][power - 1]
        bounds[say("figures.lemma_6_4", bound=formula)] = key(dashed())
    grid = list(panel.values())
    drawn = any((numbers(one.quantities["estimation_error"], "value") > 0).any() for one in shown)
    canvas.logarithmic(grid, "xy" if drawn else "x")
    canvas.label(grid, SIZE, note("figures.estimation", error=_error(tables, "η̂ − η̄")))
    canvas.legend(figure, entries | bounds)
    caption = note("captions.lemma_6_4_squared" if squared(tables.plan) else "captions.lemma_6_4")
    return Drawing(figure, of_some(caption, shown, series))
