"""A matplotlib figure that keeps its style and its symbols however it is saved. It needs no pyplot and no display."""

import io
from functools import partial
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from consist.output.figures import fonts

_READ_LATE = ("font.", "text.", "mathtext.", "axes.", "grid.", "xtick.", "ytick.", "svg.fonttype")  # while drawing
_OWN_FONTS: Any = {"pdf.use14corefonts": False, "ps.useafm": False}  # the core fonts have no η
_TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}  # journals refuse Type 3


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
        """Draw text with the renderer's own `as_text` if it can be embedded as TrueType, and else as outlines."""
        embedded = self._embeds_truetype and fonts.is_truetype(text, font.get_family())
        (as_text if embedded else partial(RendererBase.draw_text, renderer))(gc, x, y, text, font, *rest, **options)

    def _repr_png_(self) -> bytes:
        """Return a PNG, so that a notebook shows the figure even if pyplot was never imported."""
        return render(self, "png")

    def freeze_layout(self) -> None:
        """Place the panels once and for all, so that saving does not draw the figure twice."""
        if engine := self.get_layout_engine():
            with matplotlib.rc_context(self._settings):
                engine.execute(self)
                with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
                    self.set_layout_engine(None)


def render(figure: Figure, kind: str) -> bytes:
    """Return the figure as the bytes of a png, pdf or svg file. It has no date, so equal figures give equal bytes."""
    buffer = io.BytesIO()
    undated: Any = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[kind]
    dpi = figure.saved_dpi if isinstance(figure, Sheet) else "figure"
    with matplotlib.rc_context({"svg.hashsalt": "consist", "savefig.bbox": None}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=undated, facecolor="auto")
    return buffer.getvalue()
