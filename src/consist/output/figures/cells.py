"""Pictures of fitted rules for d ≤ 2, beside the truth. They are drawn from what `engines.pictures` stored.

Under a loss that counts wrong labels, a picture shows each predicted class, and where that differs from the Bayes
rule's. Under squared loss it shows the estimate, in the same colours as the truth.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.patches import Patch
from numpy.lib.stride_tricks import sliding_window_view

from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.messages import note
from consist.output.figures import canvas
from consist.output.figures.canvas import Drawing, Legend, em
from consist.output.figures.looks import Look, legend_key
from consist.output.figures.series import Series
from consist.output.figures.sheet import Sheet
from consist.output.figures.styles import COLOURS, FRAME
from consist.output.figures.text_layout import fit, say
from consist.output.notation import Notation, notation
from consist.records.measurements import Background, Picture, decode

# Classes are pale and mistakes dark, so that the mistakes stand out in grey print too. The first two are −1 and +1.
_PALE = to_rgba_array(["#A9D3F2", "#FFD596", "#A8E0C4", "#D5C6F0", "#F5F0A0", "#D9BFA8", "#F9C9D9", "#CFCFCF"])[:, :3]
_STRONG = to_rgba_array(["#0072B2", "#E69F00", "#009E73", "#7E57C2", "#B8B000", "#8C564B", "#E377A2", "#666666"])[:, :3]
_WRONG = to_rgba_array("#B0246E")[0, :3]
_PROBABILITY = LinearSegmentedColormap.from_list("probability", [COLOURS[0], "#F4F4F4", COLOURS[1]])
_ROUNDING = 1e-7  # of a stored η, within which two classes tie
_MOST_CURVES = 6  # merged runs may have more pictures than fit
_CROWDED = 0.45  # the share of nearby pixels on an edge at which the edges would hide the cells; set by eye


class Truth(NamedTuple):
    """E[Y | x] on a grid of pixels."""

    values: Array  # (columns, *pixels): one column, or one for each class; NaN where X cannot be
    window: list[list[float]]  # the ends of each axis
    offset: float  # that was taken off each estimate before it was stored

    @property
    def outside(self) -> Array:
        """Return a boolean image, shape (*pixels,), that is True outside the support of X."""
        return np.asarray(np.isnan(self.values[0]))

    @property
    def x(self) -> Array:
        """Return the first coordinate x1 of the centre of each column of pixels, shape (width,)."""
        low, high = self.window[0]
        return np.linspace(low, high, 2 * self.values.shape[-1] + 1)[1::2]


def cells(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return pictures of one fit of each curve at several m, beside the truth, or None if the run stored none."""
    stored, symbols = tables.stored, notation(tables.plan)
    rows: dict[str, tuple[Truth, dict[int, Picture]]] = {}
    for one in series:
        ground = stored.single(Background, tables.plan.problems[one.curve.problem].background)
        pictures = {point.m: found for point in one.curve.points if (found := stored.single(Picture, point.picture))}
        if ground and pictures and len(rows) < _MOST_CURVES:
            values = decode(ground.eta, "<f4", [-1, *ground.shape]).astype(float) + (ground.offset or 0)
            rows[one.curve.label] = Truth(values, ground.window, ground.offset or 0), pictures
    if not rows:
        return None
    truths, sizes = [truth for truth, _ in rows.values()], sorted({m for _, own in rows.values() for m in own})
    heads = [symbols.truth, *(f"m = {canvas.tick_text(m)}" for m in sizes)]
    figure, grid = _grid(tables.plan.title, list(rows), heads)
    estimated = all(picture.estimate for _, own in rows.values() for picture in own.values())
    scale = _scale(truths, tables.plan.response)
    paint = partial(_paint_estimate, scale=scale) if estimated else partial(_paint_decision, t=symbols.threshold)
    for row, (truth, pictures) in zip(grid, rows.values(), strict=True):
        for axes, m in zip(row, [0, *sizes], strict=True):
            axes.set(xticks=[], yticks=[], xlim=truth.window[0], box_aspect=1, frame_on=not m or m in pictures)
            axes.spines[:].set(visible=True, color=canvas.ink(0.4))
            for axis in axes.xaxis, axes.yaxis:
                axis.set_visible(not m or bool(axis.get_label_text()))  # even an empty axis takes time to lay out
            if not m or m in pictures:
                paint(axes, truth, pictures.get(m))
        for axis, ends in zip((row[0].xaxis, row[0].yaxis), truth.window, strict=False):
            if ends != [0, 1]:
                axis.set_ticks(ends, [f"{end:.2g}".replace("-", "−") for end in ends], fontsize="x-small")
        if truth is not truths[0] and truth.window == truths[0].window:
            row[0].set(xticks=[], yticks=[])  # the first panel's serve for all
    two_dimensional, classes = any(len(truth.window) == 2 for truth in truths), len(truths[0].values)
    entries = (_estimate_keys if estimated else _decision_keys)(symbols, classes, two_dimensional)
    if not entries:
        beyond = "both" if tables.plan.response == "real" else "neither"
        label = str(symbols.fill("figures.estimate"))
        figure.colorbar(scale, ax=figure.axes, label=label, fraction=0.03, pad=0.02, aspect=30, extend=beyond)
    canvas.legend(figure, entries, beside=len(rows) > 2 and len(sizes) > 1)
    # An older folder has no estimates, and shows on which side of ½ they were.
    kind = "estimate" if estimated else "sides" if tables.plan.loss == "squared" else "decision"
    caption = symbols.fill(f"captions.cells_{kind}" + "_of_classes" * (classes > 1))
    caption = note("captions.cells_plane" if two_dimensional else "captions.cells_line", caption=caption)
    gaps = any(truth.outside.any() for truth in truths)
    return Drawing(figure, note("captions.off_support", caption=caption) if gaps else caption)


def _grid(title: str, curves: list[str], sizes: list[str]) -> tuple[Sheet, Any]:
    """Return a new figure and its square panels, as an array of shape (len(curves), len(sizes)).

    `curves` and `sizes` are the headings. On the page the curves are rows or columns, whichever fits better.
    """
    frame = FRAME.get()
    narrow = bool(frame.width and not frame.height and frame.width < 40 * em())
    turned = len(curves) < len(sizes) and len(curves) > 2 if narrow else len(curves) >= len(sizes)
    down, across = (sizes, curves) if turned else (curves, sizes)
    if frame.height and len(down) > 2:
        rcParams["font.size"] *= 0.8  # for this figure only
    width = frame.width or max(11.7 * len(across) + 4, 46) * em()
    side = min((width - 3 * em()) / len(across), (frame.height or np.inf) * 0.75 / len(down), 18 * em())
    size = float(72 * np.clip(side / 9, 0.75 * em(), em()))
    heads, names = ([fit(name, 0.9 * side, size) for name in texts] for texts in (across, down))
    figure = canvas.sheet(title, width, side * len(down) + (1.2 * max(head.count("\n") for head in heads) + 2) * em())
    figure.set_layout_engine("compressed", wspace=0.01, hspace=0.01)
    grid = figure.subplots(len(down), len(across), squeeze=False)
    for axes, head in zip(grid[0], heads, strict=True):
        axes.set_title(head, fontsize=size)
    for axes, name in zip(grid[:, 0], names, strict=True):
        axes.set_ylabel(name, fontsize=size)
    return figure, grid.T if turned else grid


def _show(axes: Axes, image: Array, truth: Truth, picture: Picture | None) -> None:
    """Fill a panel with an RGB image, (*pixels, 3), which is altered in place.

    For a fitted rule, `picture` gives the edges of its cells. These are drawn paler, as is the outside of the support
    of X, which `truth` gives. If `picture` is None the image shows the truth, and that outside is white.
    """
    image[truth.outside] = 0.6 + 0.4 * image[truth.outside] if picture else 1
    if picture:
        edge = decode(picture.pixels, "u1", list(truth.outside.shape)) & 2 > 0
        nearby = np.pad(edge, 4, "reflect")
        for axis in range(edge.ndim):  # the mean over a square of 9 by 9, one axis at a time
            nearby = sliding_window_view(nearby, 9, axis).mean(axis=-1)
        shown = edge & (nearby < _CROWDED)
        image[shown] = 0.75 + 0.25 * image[shown]
    extent: Any = [*np.ravel(truth.window), 0, 1][:4]  # at d = 1 the image fills the height
    pixels = np.round(255 * image).astype("u1").reshape(-1, len(truth.x), 3)
    axes.imshow(pixels, extent=extent, origin="lower", aspect="auto", interpolation="nearest")


def _class_colours(palette: Array, count: int) -> Array:
    """Return an RGB colour for each of so many classes, (count, 3). They repeat when the palette ends."""
    return np.asarray(palette[np.arange(count) % len(palette)])


def _outline(dashes: str = "-") -> Look:
    """Return the line style that shows the truth. It is black, since the panels are pale in every style."""
    return Look(color="k", linewidth=0.8 * canvas.thin(), linestyle=dashes)


def _class_keys(palette: Array, count: int) -> Legend:
    """Return a legend's entry for each of so many classes."""
    colours = enumerate(_class_colours(palette, count), 1)
    return {say("figures.class", number=number): Patch(color=tuple(colour)) for number, colour in colours}


def _decision_keys(symbols: Notation, classes: int, two_dimensional: bool) -> Legend:
    """Return the legend for pictures of predicted classes: their colours, the mistakes, and the Bayes boundary.

    `classes` is the number of classes, but 1 for a binary label. Unless `two_dimensional`, a binary label gets entries
    for η(x) and its threshold in place of the boundary.
    """
    entries, level = _class_keys(_PALE, max(classes, 2)), f"η = {symbols.threshold:.3g}"
    if classes == 1:
        entries = dict(zip((say("figures.votes_minus"), say("figures.votes_plus")), entries.values(), strict=True))
    entries[say("figures.wrong")] = Patch(color=tuple(_WRONG))
    if two_dimensional:
        entries[say("figures.boundary") + f" {level}" * (classes == 1)] = legend_key(_outline())
    elif classes == 1:
        entries |= {"η(x)": legend_key(_outline()), level: legend_key(_outline(":"))}
    return entries


def _estimate_keys(symbols: Notation, classes: int, two_dimensional: bool) -> Legend:
    """Return the legend for pictures of estimates of E[Y | x]. It is empty if they need a colour bar instead.

    `classes` is the number of classes, but 1 for a binary or real response, which needs the bar if `two_dimensional`.
    """
    if classes > 1:
        return _class_keys(_STRONG, classes)
    looks = {} if two_dimensional else {"figures.truth": _outline(), "figures.estimate": Look(color=_STRONG[0])}
    return {str(symbols.fill(code)): legend_key(look) for code, look in looks.items()}


def _draw_graphs(axes: Axes, truth: Truth) -> None:
    """Draw E[Y | x] against x, for d = 1. With several classes, each has a line in its own colour."""
    for column, colour in zip(truth.values, _class_colours(_STRONG, len(truth.values)), strict=True):
        axes.plot(truth.x, column, **_outline() | ({"color": colour} if len(truth.values) > 1 else {}))


def _paint_decision(axes: Axes, truth: Truth, picture: Picture | None, t: float) -> None:
    """Paint the class that the fitted rule in `picture` predicts at each pixel, and mark where it is not optimal.

    `t` is the η above which the Bayes rule predicts +1. With no picture, paint the Bayes rule, in a colour that fades
    to white at its boundary.
    """
    eta, binary = np.nan_to_num(truth.values), len(truth.values) == 1
    scores = np.concatenate([t * (1 - eta), (1 - t) * eta]) / max(t, 1 - t) if binary else eta  # higher is better
    colours, (second, first) = _class_colours(_PALE, len(scores)), np.sort(scores, axis=0)[-2:]
    if picture:
        pixels = decode(picture.pixels, "u1", list(first.shape))
        predicted = pixels & 1 if binary else pixels >> 2
        image = colours[predicted]
        image[(np.take_along_axis(scores, predicted[None], 0)[0] < first - _ROUNDING) & ~truth.outside] = _WRONG
    else:
        image = 1 - (first - second)[..., None] ** 0.6 * (1 - colours[scores.argmax(axis=0)])
    _show(axes, image, truth, picture)
    if len(truth.window) == 1:
        _draw_graphs(axes, truth)
        axes.axhline(t, visible=binary, **_outline(":"))
        return
    for score in scores[1:]:
        # How far this class is ahead of the best of the others. A tie counts as ahead.
        lead = np.where(truth.outside, np.nan, score - np.where(score == first, second, first) + _ROUNDING)
        if (lead < 0).any() and (lead > 0).any():
            extent, width = np.ravel(truth.window), _outline()["linewidth"]
            axes.contour(lead, [0], colors="k", linewidths=width, extent=extent, origin="lower")


def _scale(truths: list[Truth], response: str) -> ScalarMappable:
    """Return the colour scale that all panels share: over the range of f if `response` is "real", and else 0 to 1."""
    if response != "real":
        return ScalarMappable(Normalize(0, 1), _PROBABILITY)
    values = np.concatenate([truth.values[0][~truth.outside] for truth in truths])
    room = 0 if np.ptp(values) else 1
    return ScalarMappable(Normalize(values.min() - room, values.max() + room), "viridis")


def _paint_estimate(axes: Axes, truth: Truth, picture: Picture | None, scale: ScalarMappable) -> None:
    """Paint a fit's estimate, or with no picture the truth: as a graph if d = 1, and in colour if d = 2."""
    values, colours = truth.values, _class_colours(_STRONG, len(truth.values))
    if picture and picture.estimate:
        values = decode(picture.estimate, "<f4", list(values.shape)).astype(float) + truth.offset
    if len(truth.window) == 2:
        mixed = np.tensordot(np.clip(np.nan_to_num(values), 0, 1), colours, (0, 0)).clip(0, 1)
        _show(axes, mixed if len(values) > 1 else scale.to_rgba(values[0])[..., :3], truth, picture)
        return
    _draw_graphs(axes, truth)
    for estimate, colour in zip(values, colours, strict=True) if picture else ():
        axes.plot(truth.x, np.where(truth.outside, np.nan, estimate), color=colour, alpha=0.8, zorder=1)
    low, high = scale.get_clim()
    axes.set_ylim(low - 0.15 * (high - low), high + 0.15 * (high - low))
    if not picture:
        axes.set_yscale("linear")  # which brings its ticks back
        axes.locator_params("y", nbins=4)
        axes.tick_params("y", labelsize="x-small")
