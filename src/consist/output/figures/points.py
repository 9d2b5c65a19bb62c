"""The figure of a rule's estimate at the points that `at` names: how fast its error falls, and whether it is normal.

The second panel is a normal quantile plot of the replicates' estimates.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from consist.analysis import slopes
from consist.analysis.estimates import Estimate
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.messages import note
from consist.output.answers import plus_minus
from consist.output.display_names import named_points
from consist.output.figures import canvas
from consist.output.figures.canvas import SIZE, Drawing, Legend
from consist.output.figures.excess_plot import mark_doubts
from consist.output.figures.looks import Look, dashed, line_look, log_band, markers_only
from consist.output.figures.series import Series, at_most, numbers, with_count
from consist.output.figures.text_layout import say
from consist.output.notation import notation

_MOST_QUANTILES = 200  # of one curve at one point; more would not show


def points(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of the squared error at each point against m, beside a normal quantile plot, or None.

    The error is that of the estimate of E[Y | x] at each point x that the key `at` names. There is no figure if none is
    positive, and no quantile plot with only one replicate.
    """
    errors, estimates = _by_line(tables, tables.points), _by_line(tables, tables.estimates)
    if not (lines := [line for line, rows in errors.items() if (numbers(rows, "squared_error") > 0).any()]):
        return None
    shown, symbols, entries, last_entries = at_most(lines), notation(tables.plan), Legend(), Legend()
    with_quantiles = any(row["replicate"] > 1 for row in tables.estimates)
    titles = [note("figures.error_at_points"), note("figures.is_normal")][: 1 + with_quantiles]
    grid, by_label = canvas.panels(tables.plan.title, titles), {one.curve.label: one for one in series}
    for i, line in enumerate(shown):
        rows, look = errors[line], line_look(i, len(shown))
        name = say("figures.at_point", curve=line[0], point=line[1])
        if slope := _slope(by_label[line[0]], rows, estimates[line]):
            name = say("figures.with_slope", curve=name, slope=plus_minus(slope.value, slope.high))
            name = say("figures.bends", curve=name) if slope.bends else name
        entries[name] = log_band(grid[0], rows, look, column="squared_error")
        last_entries |= mark_doubts(grid[0], numbers(rows, "m"), numbers(rows, "squared_error"), rows, look)
        if with_quantiles:
            _draw_quantiles(grid[1], [row for row in estimates[line] if row["m"] == rows[-1]["m"]], look)
    canvas.logarithmic(grid[:1], "xy")
    caption, x_labels, y_labels = symbols.fill("captions.points"), [SIZE], [symbols.fill("figures.error_squared")]
    if with_quantiles:
        last_entries[say("figures.normal")] = grid[1].axline((0, 0), slope=1, zorder=1, **dashed())
        caption = note("captions.quantiles", caption=caption)
        x_labels.append(note("figures.normal_quantile"))
        y_labels.append(symbols.fill("figures.standardised"))
    figure = canvas.finish(grid, "", x_labels, y_labels, entries | last_entries)
    return Drawing(figure, with_count(caption, shown, lines))


def _by_line(tables: Tables, rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """Return rows of points.csv or estimates.csv, grouped by (the curve's label, the point's coordinates as text)."""
    lines = defaultdict(list)
    for row in named_points(tables.plan, rows):
        lines[row["curve"], row["point"]].append(row)
    return lines


def _slope(one: Series, rows: list[Row], estimates: list[Row]) -> slopes.Slope | None:
    """Return the log-log slope against m of the curve's squared error at one point, or None if it cannot be fitted.

    `rows` are that point's rows of points.csv, one for each m. `estimates` are its rows of estimates.csv, which give
    the dependence between the values of m along a growing sample.
    """
    n, paths = {row["m"]: row["replicates"] for row in one.rows}, defaultdict[int, dict[Hashable, float]](dict)
    for row in estimates if one.curve.points[0].path else ():  # along a growing sample the errors are dependent
        paths[row["m"]][row["replicate"]] = (row["estimate"] - rows[0]["truth"]) ** 2
    rows = [row for row in rows if row["squared_error_std_error"] is not None]
    return slopes.fit(
        {r["m"]: Estimate(n[r["m"]], r["squared_error"], r["squared_error_std_error"]) for r in rows}, paths
    )


def _draw_quantiles(axes: Axes, rows: list[Row], look: Look) -> None:
    """Draw the rows' estimates, sorted and standardised, against Blom's approximation to the normal scores."""
    from scipy.special import ndtri

    estimates = np.sort(numbers(rows, "estimate"))
    if (n := len(estimates)) > 2 and np.ptp(estimates):
        ranks, marks = np.array(at_most(range(n), _MOST_QUANTILES)), markers_only(look["marker"], 0.6, look["color"])
        standardised = (estimates[ranks] - estimates.mean()) / estimates.std(ddof=1)
        axes.plot(ndtri((ranks + 5 / 8) / (n + 1 / 4)), standardised, **marks)
