"""The figure of the two parts of the excess under squared loss: E(η̂ − η)² = E(E[η̂ | X] − η)² + E Var(η̂ | X)."""

import numpy as np

from consist.analysis.tables import Tables
from consist.output.figures import canvas, sweeps
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.looks import line_look, log_band, total_look
from consist.output.figures.series import Series, at_most, numbers
from consist.output.figures.text_layout import say
from consist.output.notation import notation

_PARTS = {"squared_bias": "figures.squared_bias", "variance": "figures.variance"}
_MOST_PANELS = 6  # of each kind: against a swept setting, and against m


def bias_variance(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the squared bias and the variance against a swept setting and against m.

    Of the curves of a sweep, only the lowest is drawn against m. The result is None if no curve has both parts measured
    and a positive excess.
    """
    series = [one for one in series if _PARTS.keys() <= one.quantities.keys()]
    if not any((numbers(one.rows, "excess_risk") > 0).any() for one in series):
        return None
    name, groups = sweeps.first_sweep(tables, series)
    panels = {}  # by its title: the label of its x axis, and each x with its row of the summary
    for title, group in list(groups.items())[:_MOST_PANELS]:
        m = min(one.rows[-1]["m"] for one in group)
        if placed := [(x, row) for x, row in sweeps.swept_values(group, name) if row["m"] == m and np.isfinite(x)]:
            panels[f"{title}, m = {canvas.tick_text(m)}"] = sweeps.LABELS.get(name, name), placed
    if len(tables.plan.m) > 1 or not panels:
        swept = [one for group in groups.values() for one in group]
        lowest = [min(group, key=lambda one: one.rows[-1]["excess_risk"] or np.inf) for group in groups.values()]
        for one in at_most(lowest + [one for one in series if one not in swept], _MOST_PANELS):
            panels[one.curve.label] = SIZE, [(float(row["m"]), row) for row in one.rows]
    grid, entries = canvas.panels(tables.plan.title, list(panels), sharey=True), Legend()
    symbols, parts = notation(tables.plan), {(r["curve"], r["m"], r["quantity"]): r for r in tables.diagnostics}
    for axes, (_, placed) in zip(grid, panels.values(), strict=True):
        rows = [row | {"x": x, "value": row["excess_risk"]} for x, row in placed]
        entries[say("figures.whole_error", error=symbols.excess)] = log_band(axes, rows, total_look(), x="x")
        for i, (quantity, code) in enumerate(_PARTS.items()):
            own = [row | parts.get((row["curve"], row["m"], quantity), {"value": None}) for row in rows]
            entries[say(code)] = log_band(axes, own, line_look(i, len(_PARTS)), 2 * numbers(own, "std_error"), "x")
        canvas.logarithmic([axes], "x" if 0 < 10 * rows[0]["x"] <= rows[-1]["x"] else "")
        if len(rows) == 1:
            axes.set_xticks([rows[0]["x"]], [canvas.tick_text(rows[0]["x"])])
    x_labels = [label for label, _ in panels.values()]
    figure = canvas.finish(grid, "y", x_labels, symbols.fill("figures.error_squared"), entries)
    return Drawing(figure, symbols.fill("captions.bias_variance"))
