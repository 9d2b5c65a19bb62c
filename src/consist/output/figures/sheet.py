"""A matplotlib figure that keeps its style and its symbols however it is saved. It needs no pyplot and no display."""

import io
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from consist.common.arrays import Array
from consist.output.figures import fonts

_READ_LATE = ("font.", "text.", "mathtext.", "axes.", "grid.", "xtick.", "ytick.", "svg.fonttype")  # while drawing
_OWN_FONTS: Any = {"pdf.use14corefonts": False, "ps.useafm": False}  # the core fonts have no η
_TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}  # journals refuse Type 3
_BOX = 0xFCFCFCFC  # colours that differ only in the two lowest bits of each channel look the same


class Sheet(Figure):
    """A figure that remembers the settings under which it was made, since users may save it much later."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Make a matplotlib figure, and keep those of the current settings that matplotlib reads only when drawing."""
        super().__init__(*arguments, **options)
        settings = matplotlib.rcParams
        self._settings: Any = {name: settings[name] for name in settings if name.startswith(_READ_LATE)} | _OWN_FONTS
        self._embeds_truetype = False
        self.saved_dpi = settings["savefig.dpi"]

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure under its own settings, with TrueType fonts in a PDF or EPS."""
        # PdfPages embeds its fonts when it is closed, under settings that are not ours.
        self._embeds_truetype = not hasattr(fname, "get_pagecount")
        try:
            with matplotlib.rc_context(self._settings | _TRUETYPE):
                super().savefig(fname, **options)
        finally:
            self._embeds_truetype = False

    def draw(self, renderer: Any) -> None:
        """Draw the figure under its own settings. In a PDF or EPS, text goes through `_draw_text`."""
        if self.canvas.get_default_filetype() in ("pdf", "ps") and "draw_text" not in vars(renderer):
            renderer.draw_text = partial(self._draw_text, renderer, renderer.draw_text)
        with matplotlib.rc_context(self._settings):
            super().draw(renderer)

    def _draw_text(
        self, renderer: Any, as_text: Any, gc: Any, x: float, y: float, text: str, font: Any, *rest: Any, **options: Any
    ) -> None:
        """Draw text with the renderer's own `as_text` if it can be embedded as TrueType, and else as outlines.

        The arguments from `gc` on are those of matplotlib's `draw_text`.
        """
        embedded = self._embeds_truetype and fonts.is_truetype(text, font.get_family())
        (as_text if embedded else partial(RendererBase.draw_text, renderer))(gc, x, y, text, font, *rest, **options)

    def _repr_png_(self) -> bytes:
        """Return a PNG, so that a notebook shows the figure even if pyplot was never imported."""
        return render(self, "png")

    def finish(self) -> bytes:
        """Lay the figure out for good at the resolution of its files, and return it as a PNG of 256 colours.

        It is laid out once and drawn once, and any later saving keeps that layout.
        """
        self.set_dpi(self.saved_dpi)
        for spine in (spine for axes in self.axes for spine in axes.spines.values()):
            spine.set_in_layout(False)  # it lies within its tick labels, and to measure it takes a fifth of the layout
        canvas = FigureCanvasAgg(self)
        canvas.draw()  # type: ignore[no-untyped-call]
        with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            self.set_layout_engine(None)
        buffer = io.BytesIO()
        _with_palette(np.asarray(canvas.buffer_rgba())).save(buffer, "png", dpi=(self.dpi, self.dpi), compress_level=3)  # type: ignore[no-untyped-call]
        return buffer.getvalue()


def _with_palette(rgba: Array) -> Image.Image:
    """Return an image of bytes, (height, width, 4), in 256 colours. Its PNG is a third of the size, and made sooner.

    The palette holds the most frequent colours, at most one from each small box of similar ones, and any other pixel
    gets the nearest: Heckbert's (1982) popularity algorithm. So lines, bands and the background keep their exact
    colours. Pillow's fast method would merge a pale band with the background.
    """
    pixels = rgba.view("<u4").ravel()
    starts = np.flatnonzero(np.r_[True, pixels[1:] != pixels[:-1]])  # runs of one colour are handled as one
    lengths = np.diff(starts, append=len(pixels))
    colours, which = np.unique(pixels[starts], return_inverse=True)
    by_frequency = colours[np.argsort(-np.bincount(which, lengths), kind="stable")]
    first_of_box = np.unique(by_frequency & _BOX, return_index=True)[1]
    palette = by_frequency[np.sort(first_of_box)[:256]].astype("<u4")
    ours, theirs = (each.view("u1").reshape(-1, 4).astype("f4") for each in (colours, palette))
    distances = ours @ (-2 * theirs.T)  # squared, but for a term that is the same along each row
    distances += (theirs**2).sum(axis=1)
    nearest = distances.argmin(axis=1).astype("u1")
    image = Image.fromarray(np.repeat(nearest[which], lengths).reshape(rgba.shape[:2]))
    image.putpalette(palette.tobytes(), "RGBX" if theirs[:, 3].min() == 255 else "RGBA")
    return image


def render(figure: Figure, kind: str) -> bytes:
    """Return the figure as the bytes of a png, pdf or svg file. It has no date, so equal figures give equal bytes."""
    buffer = io.BytesIO()
    undated: Any = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[kind]
    dpi = figure.saved_dpi if isinstance(figure, Sheet) else "figure"
    with matplotlib.rc_context({"svg.hashsalt": "consist", "savefig.bbox": None}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=undated, facecolor="auto")
    return buffer.getvalue()
