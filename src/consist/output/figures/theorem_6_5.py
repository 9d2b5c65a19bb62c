"""Figures of the proof of the textbook's Theorem 6.5, that a purely random tree is consistent.

They show three properties of a test point's cell, each against its bound: the number N of training points in it, the
number T of cuts that made it, and the length L of its side.
"""

import numpy as np

from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import Look, band, dashed, legend_key, line_look, log_band, markers_only
from consist.output.figures.series import Series, at_most, numbers, with_count
from consist.output.figures.text_layout import say
from consist.output.figures.theorem_6_4 import distinct_partitions

_MOST_LINES = 7  # as many as there are colours
_COUNTS = {"empty_cell": "t = 1", "count_below_10": "t = 10", "count_below_100": "t = 100"}
_STEPS = {
    "depth": ("E T ≥ ln k", note("figures.depth")),
    "depth_variance": ("Var T ≤ ln k + 1", note("figures.depth_variance")),
    "side": ("E L ≤ Π(1 − 1/(4di))", note("figures.side")),
}


def _with_bound(series: list[Series], quantity: str) -> list[Series]:
    """Return the curves that have a theoretical bound on this diagnostic, keeping one of any with the same trees."""
    bounded = [one for one in series if np.isfinite(numbers(one.quantities.get(quantity, []), "bound")).any()]
    return distinct_partitions(bounded)


def _solid_look(shown: list[Series], i: int) -> Look:
    """Return a solid line style for `shown[i]`, since dashes here mean a bound.

    It keeps its usual colour unless two of the curves shown share one.
    """
    if len({str(one.look["color"]) for one in shown}) < len(shown):
        return line_look(i, len(shown))
    return shown[i].look | {"linestyle": "-", "marker": shown[i].look["marker"] or "o"}


def cell_counts(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of P(N(x) < t) and its bound against m, or None if no curve has that bound at two m.

    N(x) is the number of training points in a test point's cell. There is a panel for each of t = 1, 10 and 100.
    """
    series = _with_bound(series, "empty_cell")
    if len({row["m"] for one in series for row in one.quantities["empty_cell"]}) < 2:
        return None
    shown, entries = at_most(series, _MOST_LINES), Legend()
    # A panel for each t: in one, the values for a t would lie on the bound for the t before, and seem to break it.
    grid = canvas.panels(tables.plan.title, list(_COUNTS.values()), sharex=True, sharey=True)
    rows = [row for one in shown for name in _COUNTS for row in one.quantities[name]]
    floor = min(0.01, *(v for row in rows for v in (row["value"], row["bound"]) if v)) / 3
    for axes, column in zip(grid, _COUNTS, strict=True):
        for i, one in enumerate(shown):
            look, own = _solid_look(shown, i), one.quantities[column]
            entries[one.name_of_trees], m = log_band(axes, own, look), numbers(own, "m")
            axes.plot(m, numbers(own, "bound"), **dashed(look["color"]))
            never = m[numbers(own, "value") == 0]
            mark = markers_only("v", 1.7 - i / len(shown), look["color"])
            axes.plot(never, np.full(len(never), floor), clip_on=False, in_layout=False, **mark)
        axes.set(yscale="log", ylim=(floor, 2.2))
    trees = all("depth" in one.quantities and one.rows[0]["k"] is not None for one in shown)
    entries[say("figures.counts_bound_trees" if trees else "figures.counts_bound")] = legend_key(dashed())
    if any(row["value"] == 0 for row in rows):
        entries[say("figures.never_seen")] = legend_key(markers_only("v"))
    figure = canvas.finish(grid, "xy", SIZE, "P(N(x) < t)", entries)
    return Drawing(figure, with_count(note("captions.counts"), shown, series))


def depth_and_side(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of E T, Var T and E L against k, or None if no random tree was measured at two k.

    In a tree of k cuts, T is the depth of a test point's cell and L the length of its side. They depend on k and not on
    m, so the curves of one rule and problem lie on one line.
    """
    groups: dict[tuple[int, str], list[Series]] = {}
    for one in _with_bound(series, "depth"):
        groups.setdefault((one.curve.problem, one.curve.rule), []).append(one)
    lines = [group for group in groups.values() if len({row["k"] for row in _rows_by_k(group, "depth")}) > 1]
    if not (lines := lines[:_MOST_LINES]):
        return None
    statements, labels = zip(*_STEPS.values(), strict=True)
    grid, entries = canvas.panels(tables.plan.title, statements, sharex=True), Legend()
    for i, group in enumerate(lines):
        curve, look = group[0].curve, _solid_look([line[0] for line in lines], i) | {"linestyle": ""}
        for axes, quantity in zip(grid, _STEPS, strict=True):
            rows = _rows_by_k(group, quantity)
            k, value, error = (numbers(rows, name) for name in ("k", "value", "std_error"))
            theory = dashed(look["color"] if quantity == "side" else None)  # T has one law for every d and kind of cut
            axes.plot(k, numbers(rows, "exact"), **theory | {"linestyle": "-"}, zorder=1)
            axes.plot(k, numbers(rows, "bound"), **theory, zorder=1)
            band(axes, k, value, value - 2 * error, value + 2 * error, look)
        bases = dict.fromkeys(one.curve.base for one in group)
        entries[curve.label if len(group) == 1 else f"{' / '.join(bases)} d={curve.d}"] = legend_key(look)
    entries[say("figures.exact")] = legend_key(dashed() | {"linestyle": "-"})
    entries[say("figures.bound")] = legend_key(dashed())
    canvas.logarithmic(grid[2:], "y")
    figure = canvas.finish(grid, "x", note("figures.cuts"), list(labels), entries)
    return Drawing(figure, note("captions.depth_and_side"))


def _rows_by_k(group: list[Series], quantity: str) -> list[Row]:
    """Return these curves' rows of diagnostics.csv for one quantity, sorted by the number of cuts k, without k = 0."""
    rows = (row for one in group for row in one.quantities.get(quantity, []) if row["k"])
    return sorted(rows, key=lambda row: row["k"])
