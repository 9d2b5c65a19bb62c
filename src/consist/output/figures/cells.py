"""Pictures of fitted rules for d ≤ 2, beside the truth. They are drawn from what `engines.pictures` stored."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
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
from consist.output.figures.styles import FRAME
from consist.output.figures.text_layout import fit, say
from consist.output.notation import notation
from consist.records.measurements import Background, Picture, decode

# One colour for each meaning. The mistakes are the darkest, so that they stand out in grey print too.
_MINUS, _PLUS, _WRONG = (np.array(to_rgb(colour)) for colour in ("#A9D3F2", "#FFD596", "#B0246E"))
_MOST_CURVES = 6
_CROWDED = 0.45  # the share of nearby pixels on an edge at which the edges would hide the cells


def cells(tables: Tables, series: list[Series]) -> Drawing | None:
    """Return the figure of one fit of each curve at several m, or None if the run stored no picture."""
    stored = tables.stored
    rows: dict[str, tuple[Background, dict[int, Picture]]] = {}
    for one in series:
        ground = stored.single(Background, tables.plan.problems[one.curve.problem].background)
        pictures = {point.m: found for point in one.curve.points if (found := stored.single(Picture, point.picture))}
        if ground and pictures and len(rows) < _MOST_CURVES:
            rows[one.curve.label] = ground, pictures
    if not rows:
        return None
    sizes = sorted({m for _, pictures in rows.values() for m in pictures})
    figure, grid = _grid(tables.plan.title, list(rows), ["η", *(f"m = {canvas.tick_text(m)}" for m in sizes)])
    for row, (ground, pictures) in zip(grid, rows.values(), strict=True):
        eta = decode(ground.eta, "<f4", ground.shape)
        _panel(row[0], _shaded(eta), eta, ground.window)
        for axis, ends in zip((row[0].xaxis, row[0].yaxis), ground.window, strict=False):
            if ends != [0, 1]:
                axis.set_ticks(ends, [f"{end:.2g}".replace("-", "−") for end in ends], fontsize="x-small")
        for axes, m in zip(row[1:], sizes, strict=True):
            if m in pictures:
                _panel(axes, _votes(decode(pictures[m].pixels, "u1", ground.shape), eta), eta, ground.window)
            else:
                axes.set(xticks=[], yticks=[], frame_on=False, box_aspect=1)
    colours = {"figures.votes_plus": _PLUS, "figures.votes_minus": _MINUS, "figures.wrong": _WRONG}
    entries: Legend = {say(code): Patch(color=tuple(colour)) for code, colour in colours.items()}
    outline = Look(color=canvas.ink(1), linewidth=canvas.thin())
    flat = all(len(ground.shape) == 1 for ground, _ in rows.values())
    entries["η(x)" if flat else say("figures.boundary")] = legend_key(outline)
    canvas.legend(figure, entries, beside=len(rows) > 2 and len(sizes) > 1)
    caption = note("captions.cells_squared" if notation(tables.plan).squared else "captions.cells")
    gaps = any(np.isnan(decode(ground.eta, "<f4", ground.shape)).any() for ground, _ in rows.values())
    return Drawing(figure, note("captions.off_support", caption=caption) if gaps else caption)


def _grid(title: str, curves: list[str], sizes: list[str]) -> tuple[Sheet, Any]:
    """Return a new figure and its square panels, as (curves, sizes). The curves run down, or across if that fits
    better.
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
    heads, names = ([fit(name, 0.97 * side, size) for name in texts] for texts in (across, down))
    figure = canvas.sheet(title, width, side * len(down) + (1.2 * max(head.count("\n") for head in heads) + 2) * em())
    figure.set_layout_engine("compressed", wspace=0.01, hspace=0.01)
    grid = figure.subplots(len(down), len(across), squeeze=False)
    for axes, head in zip(grid[0], heads, strict=True):
        axes.set_title(head, fontsize=size)
    for axes, name in zip(grid[:, 0], names, strict=True):
        axes.set_ylabel(name, fontsize=size)
    return figure, grid.T if turned else grid


def _shaded(eta: Array) -> Array:
    """Return an RGB image of η, (*pixels, 3): white at ½, and a stronger colour for +1 or −1 away from it."""
    strength = np.minimum(np.abs(2 * eta - 1), 1)[..., None] ** 0.6
    return np.asarray(1 - np.nan_to_num(strength) * (1 - np.where(eta[..., None] >= 0.5, _PLUS, _MINUS)))


def _votes(pixels: Array, eta: Array) -> Array:
    """Return an RGB image of a stored fit, (*pixels, 3): its votes, its mistakes and the edges of its cells."""
    plus, edge = pixels & 1 > 0, pixels & 2 > 0
    image = np.where(plus[..., None], _PLUS, _MINUS)
    image[np.where(plus, eta < 0.5, eta > 0.5)] = _WRONG
    image[np.isnan(eta)] = 0.6 + 0.4 * image[np.isnan(eta)]  # where X cannot be
    nearby = sliding_window_view(np.pad(edge, 4, "reflect"), (9,) * edge.ndim).reshape(*edge.shape, -1).mean(axis=-1)
    shown = edge & (nearby < _CROWDED)
    image[shown] = 0.75 + 0.25 * image[shown]
    return image


def _panel(axes: Axes, image: Array, eta: Array, window: list[list[float]]) -> None:
    """Show an image over the window of X, with the Bayes boundary or, if d = 1, the graph of η."""
    extent: Any = (*window[0], *(window[1] if eta.ndim == 2 else (0, 1)))
    axes.imshow(image if eta.ndim == 2 else image[None], extent=extent, origin="lower", aspect="auto")
    if eta.ndim == 1:
        axes.plot(np.linspace(extent[0], extent[1], len(eta)), eta, color="k", linewidth=canvas.thin())
        axes.axhline(0.5, color="k", linewidth=canvas.thin() / 2, linestyle=":")
    elif (eta < 0.5).any() and (eta >= 0.5).any():
        axes.contour(eta, [0.5 - 1e-9], colors="k", linewidths=0.9 * canvas.thin(), extent=extent, origin="lower")
    axes.set(xticks=[], yticks=[], xlim=extent[:2], ylim=extent[2:], box_aspect=1)
    axes.spines[:].set_visible(True)
    axes.spines[:].set_color(canvas.ink(0.4))
