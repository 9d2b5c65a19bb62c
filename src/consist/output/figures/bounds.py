"""Figures of the proof of Theorem 6.5: the counts N, the depth T and the side L, each against its bound."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing
from consist.output.figures.proof import of_some, partitions, quantity, some
from consist.output.figures.series import SIZE, Look, Series, band, dashed, key, marks, numbers, style
from consist.output.figures.text_layout import say

_MOST_LINES = 7
_COUNTS = {"empty_cell": "t = 1", "count_below_10": "t = 10", "count_below_100": "t = 100"}
_STEPS = {
    "depth": ("E T ≥ ln k", "figures.depth"),
    "depth_variance": ("Var T ≤ ln k + 1", "figures.depth_variance"),
    "side": ("E L ≤ Π(1 − 1/(4di))", "figures.side"),
}


def _bounded(series: list[Series], name: str) -> list[Series]:
    return partitions([one for one in series if np.isfinite(numbers(one.quantities.get(name, []), "bound")).any()])


def _look(shown: list[Series], i: int) -> Look:
    """That of the other figures, unless they tell these curves apart by panels or dashes, which are taken here."""
    if len({str(one.style["color"]) for one in shown}) < len(shown):
        return style(i, len(shown))
    return shown[i].style | {"linestyle": "-", "marker": shown[i].style["marker"] or "o"}


def cell_counts(tables: Tables, series: list[Series]) -> Drawing | None:
    series = _bounded(series, "empty_cell")
    if len({row["m"] for one in series for row in one.quantities["empty_cell"]}) < 2:
        return None
    shown = some(series, _MOST_LINES)
    # A panel for each t: in one, the values for a t would lie on the bound for the t before, and seem to break it.
    figure, grid = canvas.panels(tables.plan.title, list(_COUNTS.values()), sharex=True, sharey=True)
    rows = [row for one in shown for name in _COUNTS for row in one.quantities[name]]
    floor = min(0.01, *(v for row in rows for v in (row["value"], row["bound"]) if v)) / 3
    entries: dict[str, Artist] = {}
    for axes, column in zip(grid, _COUNTS, strict=True):
        for i, one in enumerate(shown):
            look, own = _look(shown, i), one.quantities[column]
            entries[one.trees], m = quantity(axes, own, look), numbers(own, "m")
            axes.plot(m, numbers(own, "bound"), **dashed(look["color"]))
            never = m[numbers(own, "value") == 0]
            mark = marks("v", 1.7 - i / len(shown), look["color"])
            axes.plot(never, np.full(len(never), floor), clip_on=False, in_layout=False, **mark)
        axes.set(yscale="log", ylim=(floor, 2.2))
    trees = all("depth" in one.quantities and one.rows[0]["k"] is not None for one in shown)
    entries[say("figures.counts_bound_trees" if trees else "figures.counts_bound")] = key(dashed())
    if any(row["value"] == 0 for row in rows):
        entries[say("figures.never_seen")] = key(marks("v"))
    canvas.logarithmic(grid, "xy")
    canvas.label(grid, SIZE, "P(N(x) < t)")
    canvas.legend(figure, entries)
    return Drawing(figure, of_some(note("captions.counts"), shown, series))


def depth_and_side(tables: Tables, series: list[Series]) -> Drawing | None:
    """T and L depend on k and not on m, so the curves of one rule and problem lie on one line."""
    groups: dict[tuple[int, str], list[Series]] = {}
    for one in _bounded(series, "depth"):
        groups.setdefault((one.curve.problem, one.curve.rule), []).append(one)
    lines = [group for group in groups.values() if len({row["k"] for row in _by_k(group, "depth")}) > 1]
    if not (lines := lines[:_MOST_LINES]):
        return None
    figure, grid = canvas.panels(tables.plan.title, [statement for statement, _ in _STEPS.values()], sharex=True)
    entries: dict[str, Artist] = {}
    for i, group in enumerate(lines):
        curve, look = group[0].curve, _look([line[0] for line in lines], i)
        bases = dict.fromkeys(one.curve.base for one in group)
        name = curve.label if len(group) == 1 else f"{' / '.join(bases)} d={curve.d}"
        for axes, column in zip(grid, _STEPS, strict=True):
            shared = column != "side"  # the law of T is the same for every d and every kind of cut
            _step(axes, _by_k(group, column), look, canvas.ink() if shared else look["color"])
        entries[name] = key(look | {"linestyle": ""})
    entries |= {say("figures.exact"): key(dashed() | {"linestyle": "-"}), say("figures.bound"): key(dashed())}
    canvas.logarithmic(grid[:2], "x")
    canvas.logarithmic(grid[2:], "xy")
    canvas.label(grid, note("figures.cuts"))
    for axes, (_, code) in zip(grid, _STEPS.values(), strict=True):
        canvas.label_y(axes, note(code))
    canvas.legend(figure, entries)
    return Drawing(figure, note("captions.depth_and_side"))


def _by_k(group: list[Series], name: str) -> list[Row]:
    return sorted((row for one in group for row in one.quantities.get(name, []) if row["k"]), key=lambda row: row["k"])


def _step(axes: Axes, rows: list[Row], look: Look, colour: object) -> None:
    k, value, error = (numbers(rows, name) for name in ("k", "value", "std_error"))
    axes.plot(k, numbers(rows, "exact"), **dashed(colour) | {"linestyle": "-"}, zorder=1)
    axes.plot(k, numbers(rows, "bound"), **dashed(colour), zorder=1)
    band(axes, k, value, value - 2 * error, value + 2 * error, look | {"linestyle": ""})
