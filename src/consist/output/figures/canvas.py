"""What all figures share: panels, axes and legends, sized for the style in force.

Sizes are reckoned in ems, so that one layout serves a slide and a narrow column alike. Their values were set by eye,
and `tests/test_figures.py` checks that each style holds all its text.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from consist.messages import Note, note
from consist.output.figures.sheet import Sheet
from consist.output.figures.styles import FRAME
from consist.output.figures.text_layout import fit, inches, legible

Legend = dict[str, Artist]  # each entry's text, and the line or patch that it names

SIZE = note("figures.size")  # the label of an axis of m
MOST_PANELS = 12  # in one figure; more would be too small to read
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_ENTRIES = 48  # of a legend
_GAP, _PITCH = 1.3, 1.5  # in ems: between the columns of a legend, and from one of its rows to the next
_HANDLE, _DASHED_HANDLE = 2.2, 4.5  # in ems: a legend's sample of a line, and one whose dashes must show by a marker


class Drawing(NamedTuple):
    """A figure, and the caption that the report puts under it."""

    figure: Sheet
    caption: Note


def em(size: float | str = "medium") -> float:
    """Return a font size, given in points or by matplotlib's name, in inches. The default is that of ordinary text."""
    return float(FontProperties(size=size).get_size_in_points()) / 72


def ink(strength: float = 0.8) -> tuple[float, float, float]:
    """Return a grey as RGB, between the style's background at strength 0 and its text at 1."""
    paper, text = (np.array(to_rgb(rcParams[name])) for name in ("figure.facecolor", "text.color"))
    red, green, blue = paper + strength * (text - paper)
    return red, green, blue


def thin() -> float:
    """Return the width in points of a line that is not data, such as a bound."""
    return float(0.72 * rcParams["lines.linewidth"])


def sheet(title: object, width: float, height: float) -> Sheet:
    """Return an empty figure under a title. Sizes are in inches, and `height` leaves out the title and the legend."""
    frame, size = FRAME.get(), rcParams["figure.titlesize"]
    heading = fit(title, 0.97 * width, size, is_label=False) if frame.title and legible(str(title)) else ""
    height += 1.3 * em(size) * len(heading.splitlines())
    figure = Sheet((width, frame.height or height), layout="constrained")
    if heading:
        figure.suptitle(heading)
    return figure


def panel_name(name: str, panels: int) -> str:
    """Return `name` as a panel's title, or "" if the number of `panels` is 1 and the user asked for no titles."""
    return name if panels > 1 or FRAME.get().title else ""


def panels(title: object, names: Sequence[object], columns: int = 0, **shared: Any) -> list[Axes]:
    """Return the panels of a new figure, one titled with each name, row by row.

    The figure is wider than tall, with `columns` columns if that is given, unless the style's width forbids it.
    `shared` holds matplotlib's `sharex` and `sharey`.
    """
    n, frame = len(names), FRAME.get()
    columns = min(n, columns or (3 if n == 3 else math.ceil(n**0.5 + 0.1 * (n > 4))))
    if frame.height and n > 2:
        rcParams["font.size"] *= 0.9 if n == 3 else 0.8 if n <= 6 else 0.65  # for this figure only
    if frame.width and not frame.height:
        fitting = int((frame.width / em() - 4) / (11 if shared.get("sharey") else 16))
        columns = 1 if n == 3 and fitting < 3 else max(1, min(columns, fitting))
    rows = math.ceil(n / columns)
    width = frame.width or em() * (50 if columns == 1 else max(60, 21 * columns))
    shape = 0.58 if n == 1 else 0.45 if columns == 1 else 0.7
    height = rows * (np.clip(shape * width / columns, 9 * em(), 30 * em()) + 2 * em()) + 2.5 * em()
    grid = list(sheet(title, width, height).subplots(rows, columns, squeeze=False, **shared).flat)
    for axes, name in zip(grid, names, strict=False):
        axes.set_title(fit(name, (width - 5 * em()) / columns - em(), rcParams["axes.titlesize"]))
    for i in range(n, len(grid)):
        grid[i].remove()
        grid[i - columns].tick_params(labelbottom=True)
    return grid[:n]


def sheet_of(axes: Axes) -> Sheet:
    """Return the figure that a panel belongs to."""
    return cast(Sheet, axes.figure)


def _shape(axes: Axes) -> tuple[Sheet, int, int]:
    """Return a panel's figure, and that figure's numbers of rows and columns."""
    spec: Any = axes.get_gridspec()
    return sheet_of(axes), spec.nrows, spec.ncols


def finish(grid: Sequence[Axes], log: str, x: object, y: object, entries: Legend) -> Sheet:
    """Add scales, axis labels and the legend's `entries` to the panels in `grid`, and return their figure.

    `log` names the logarithmic axes: "x", "y", "xy" or "". The label `x` goes under the lowest panels and `y` beside
    the whole figure, unless they are lists with a label for each panel.
    """
    logarithmic(grid, log)
    (figure, rows, columns), size = _shape(grid[0]), rcParams["axes.labelsize"]
    for axes, text in zip(grid, x, strict=True) if isinstance(x, list) else ((axes, x) for axes in grid[-columns:]):
        axes.set_xlabel(fit(text, (figure.get_figwidth() - 4 * em()) / columns, size))
    if isinstance(y, list) or rows == 1:
        labels = y if isinstance(y, list) else [y]
        room = (figure.get_figheight() - 5 * em()) / rows - (rows > 1) * em()
        for i, text in enumerate(labels):
            if i % columns == 0 or text != labels[i - 1]:
                grid[i].set_ylabel(fit(text, room, size))
    else:
        figure.supylabel(fit(y, 0.8 * figure.get_figheight(), size), fontsize=size)
    legend(figure, entries)
    return figure


def tick_text(value: float, position: Any = None) -> str:
    """Return a short text for a tick of a logarithmic axis, such as 300, 10⁴ or 2·10⁻⁵. `position` is unused."""
    if value <= 0 or value == math.inf:
        return {0: "0", math.inf: "∞"}.get(value, "")
    exponent = math.floor(math.log10(value) + 1e-9)
    front = f"{value / 10.0**exponent:.3g}"
    if exponent in (0, 1) or (front != "1" and -4 < exponent < 4):
        return f"{value:.3g}" if exponent < 3 else f"{value:.0f}"
    return ("" if front == "1" else front + "·") + "10" + str(exponent).translate(_SUPERSCRIPTS)


def most_ticks(axes: Axes, name: str) -> int:
    """Return how many tick labels the axis named "x" or "y" has room for."""
    figure, rows, columns = _shape(axes)
    if name == "x":
        return int(np.clip((figure.get_figwidth() / em() - 5) / columns / 3.4, 3, 10))
    return int(np.clip((figure.get_figheight() / em() - 6) / rows / 2.3, 3, 10))


def logarithmic(grid: Iterable[Axes], which: str) -> None:
    """Make the axes in `which` ("x", "y" or both) logarithmic. Call it last, as the ticks depend on the range.

    A wide range has ticks at powers of ten, a narrow one also at 2 and 5, and one under a factor of 5 at even steps.
    """
    each = [(axes, name) for axes in grid for name in which]
    for axes, name in each:
        getattr(axes, f"set_{name}scale")("log")
    for axes, name in each:
        axis, most = getattr(axes, f"{name}axis"), most_ticks(axes, name)
        low, high = sorted(axis.get_view_interval())
        decades = math.log10(high / low)
        powers = math.floor(math.log10(high)) - math.ceil(math.log10(low)) + 1  # one label alone gives no scale
        narrow = powers < 2 or decades < min(2.6 if name == "y" else 1.8, max(most / 3, 1.2))
        axis.set_minor_locator(ticker.NullLocator())
        if decades < 0.7:
            axis.set_major_locator(ticker.MaxNLocator(min(most, 5), steps=[1, 2, 5, 10]))
        elif narrow:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if most > 3 else (1, 3), numticks=10))
        else:
            axis.set_major_locator(ticker.LogLocator(numticks=most + 1))
        axis.set_major_formatter("{x:g}" if narrow and 1e-4 < low < high < 1e4 else tick_text)


def _arrange_legend(
    names: Iterable[object], room: float, size: float, handle: float, beside: bool
) -> tuple[list[str], int, float]:
    """Lay out a legend of these `names` in the fewest rows, and return (wrapped texts, columns, height in inches).

    `room` is its greatest width in inches, `size` the font size in points, and `handle` the length of a sample line in
    ems. A legend `beside` the panels has one column.
    """
    texts = [fit(name, room - (handle + 1.8) * em(size), size) for name in names]
    widths = np.array([inches(text, size) for text in texts]) + (handle + 0.8 + _GAP) * em(size)
    heights = np.array([_PITCH + 1.2 * text.count("\n") for text in texts]) * em(size)
    fitting = (n for n in range(1, len(texts) + 1) if sum(map(max, np.array_split(widths, n))) <= room and not beside)
    columns = min(fitting, key=lambda n: math.ceil(len(texts) / n), default=1)
    return texts, columns, float(max(map(sum, np.array_split(heights, columns))))


def legend(figure: Sheet, entries: Mapping[str, Artist], beside: bool | None = None) -> None:
    """Add a legend outside the panels, where it hides no data. `entries` maps each text to its line or patch.

    It goes under the panels, and the figure grows to make room. A slide cannot grow, so there the type shrinks, and the
    legend goes to the right if `beside` is true. None decides that from the numbers of panels and entries.
    """
    if not (entries := dict(list(entries.items())[:_MOST_ENTRIES])):
        return
    frame, (width, height) = FRAME.get(), figure.get_size_inches()
    beside = bool(frame.height) and (len(figure.axes) == 1 and 3 < len(entries) < 20 if beside is None else beside)
    room, tallest = (0.36 * width, 0.8 * height) if beside else (width, 0.26 * height if frame.height else math.inf)
    lines = [line for line in entries.values() if isinstance(line, Line2D)]
    handle = _DASHED_HANDLE if any(line.is_dashed() and line.get_marker() != "None" for line in lines) else _HANDLE
    for shrunk in 0.9 ** np.arange(1, 12):
        size = float(shrunk * 72 * em(rcParams["legend.fontsize"]))
        texts, columns, tall = _arrange_legend(entries, room, size, handle, beside)
        if tall <= tallest:
            break
    if not frame.height:
        height += tall + 0.8 * em()
        figure.set_size_inches(frame.width or max(width, 1.1 * height), height)
    place: Any = "outside center right" if beside else "outside lower center"  # not shown
    # Matplotlib drops a label that starts with an underscore, so the texts are set afterwards.
    made = figure.legend(
        entries.values(), ["x"] * len(texts), loc=place, ncols=columns, fontsize=size, handlelength=handle,
        columnspacing=_GAP, labelspacing=0.4, handletextpad=0.6, borderpad=0.2, borderaxespad=0.3,
    )  # fmt: skip
    for text, name in zip(made.get_texts(), texts, strict=True):
        text.set_text(name)
