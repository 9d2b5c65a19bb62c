"""A series is a curve's rows, with the colour and marker that it keeps in every figure."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes

from consist.analysis.rows import GAUSSIAN, Row, has
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import Note, note
from consist.output.figures import canvas
from consist.output.figures.looks import DASHES, MARKERS, Look, colours, line_look, markers_only
from consist.output.figures.text_layout import say
from consist.records.plan import Curve

T = TypeVar("T")


@dataclass(eq=False)
class Series:
    """What the figures draw of one curve."""

    curve: Curve
    rows: list[Row]  # of the summary, one for each m
    look: Look
    quantities: dict[str, list[Row]]  # rows of the diagnostics, by quantity

    @property
    def name(self) -> str:
        """Return the curve's name in a legend, which flags any Gaussian approximation. The panel's title gives d."""
        return flag_approximate(self.curve.series, self.rows)

    @property
    def name_of_trees(self) -> str:
        """Return its name in a figure that describes single trees: its label, with "’s trees" if it is a forest."""
        forest = (numbers(self.rows, "n_trees") > 1).any()
        return say("figures.trees_of", curve=self.curve.label) if forest else self.curve.label


def flag_approximate(name: str, rows: Iterable[Row]) -> str:
    """Return the name, followed by "(Gaussian approximation)" if any of the rows was computed with one."""
    return say("figures.approximate", curve=name) if any(has(row, GAUSSIAN.code) for row in rows) else name


def numbers(rows: Iterable[Row], name: str) -> Array:
    """Return the named column as floats, (rows,), with NaN for an empty cell."""
    return np.array([row[name] for row in rows], float)


def all_series(tables: Tables) -> list[Series]:
    """Return a series for each curve of the run. No two have the same colour and marker.

    Each has its own colour while the colours last. After that, the colour shows the swept values, and the marker and
    dashes the rule. A rule that both engines ran has one colour: markers for `sample`, and a line for `cells`.
    """
    curves = tables.plan.curves
    found = {curve.label: Series(curve, [], {}, {}) for curve in curves}
    for row in tables.summary:
        found[row["curve"]].rows.append(row)
    for row in tables.diagnostics:
        found[row["curve"]].quantities.setdefault(row["quantity"], []).append(row)
    name_of = {curve.label: curve.series.replace(f" engine={curve.engine}", "") for curve in curves}
    names, bases = list(dict.fromkeys(name_of.values())), list(dict.fromkeys(curve.base for curve in curves))
    variants = list(dict.fromkeys(name_of[curve.label].removeprefix(curve.base) for curve in curves))
    for curve in curves:
        name, rule = name_of[curve.label], bases.index(curve.base)
        look = line_look(names.index(name), len(names))
        if len(names) > len(colours()) and len(bases) <= len(DASHES):
            look = line_look(variant := variants.index(name.removeprefix(curve.base)), len(variants), rule)
            shades = len(variants) > len(colours())  # neighbouring shades are alike, so their markers differ too
            look["marker"] = MARKERS[(rule + shades * variant * len(bases)) % len(MARKERS)]
        if len({other.engine for other in curves if name_of[other.label] == name}) > 1:
            look |= {"marker": ""} if curve.engine == "cells" else markers_only(look["marker"], 1.3, look["color"])
        found[curve.label].look = look
    return list(found.values())


def in_one_panel(series: list[Series]) -> list[Series]:
    """Return the curves restyled, so that those of different dimension d can be told apart in a single panel.

    They differ by colour if d is all that differs between them, and otherwise by dashes and markers.
    """
    ds, only_d = sorted({one.curve.d for one in series}), len({one.curve.series for one in series}) == 1
    if len(ds) == 1:
        return series
    if only_d:
        return [replace(one, look=line_look(ds.index(one.curve.d), len(ds))) for one in series]
    dashes = {d: DASHES[i % len(DASHES)] for i, d in enumerate(ds)}
    looks = (Look(linestyle=dashes[one.curve.d], marker=MARKERS[i % len(MARKERS)]) for i, one in enumerate(series))
    return [replace(one, look=one.look | look) for one, look in zip(series, looks, strict=True)]


def panels_by_dimension(title: str, series: list[Series]) -> dict[int, Axes]:
    """Return the panels of a new figure by their d, one for each d of the series, with shared axes."""
    dimensions = sorted({one.curve.d for one in series})[: 2 * canvas.MOST_PANELS]
    names = [canvas.panel_name(f"d = {d}", len(dimensions)) for d in dimensions]
    return dict(zip(dimensions, canvas.panels(title, names, sharex=True, sharey=True), strict=True))


def at_most(series: Sequence[T], most: int = canvas.MOST_PANELS) -> list[T]:
    """Return all the series, or if there are more than `most`, that many at even steps."""
    return [series[round(i)] for i in np.linspace(0, len(series) - 1, min(len(series), most))]


def with_count(caption: Note, shown: Sized, series: Sized) -> Note:
    """Return the caption, with a sentence on how many curves are shown if some of `series` are not."""
    some = note("captions.some", caption=caption, shown=len(shown), curves=len(series))
    return some if len(shown) < len(series) else caption
