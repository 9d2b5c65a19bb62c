"""A figure that keeps its look and its symbols however it is saved. pyplot is not used, so no display is."""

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
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        settings = matplotlib.rcParams
        self._look: Any = {name: settings[name] for name in settings if name.startswith(_READ_LATE)} | _OWN_FONTS
        self._embeds_truetype = False
        self.saved_dpi = settings["savefig.dpi"]

    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages embeds its fonts when it is closed, under settings that are not ours.
        self._embeds_truetype = not hasattr(fname, "get_pagecount")
        try:
            with matplotlib.rc_context(self._look | _TRUETYPE):
                super().savefig(fname, **options)
        finally:
            self._embeds_truetype = False

    def draw(self, renderer: Any) -> None:
        if self.canvas.get_default_filetype() in ("pdf", "ps") and "draw_text" not in vars(renderer):
            renderer.draw_text = partial(self._draw_text, renderer, renderer.draw_text)
        with matplotlib.rc_context(self._look):
            super().draw(renderer)

    def _draw_text(
        self, renderer: Any, as_text: Any, gc: Any, x: float, y: float, text: str, font: Any, *rest: Any, **options: Any
    ) -> None:
        """What cannot be embedded as TrueType is drawn as outlines, which need no font."""
        embedded = self._embeds_truetype and fonts.is_truetype(text, font.get_family())
        (as_text if embedded else partial(RendererBase.draw_text, renderer))(gc, x, y, text, font, *rest, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows it even if pyplot was never imported."""
        return render(self, "png")

    def settle(self) -> None:
        """Lay it out once and for all, which halves the time of each saving."""
        if engine := self.get_layout_engine():
            with matplotlib.rc_context(self._look):
                engine.execute(self)
                with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
                    self.set_layout_engine(None)


def render(figure: Figure, kind: str) -> bytes:
    """At its own size, and the same bytes each time."""
    buffer = io.BytesIO()
    undated: Any = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[kind]
    dpi = figure.saved_dpi if isinstance(figure, Sheet) else "figure"
    with matplotlib.rc_context({"svg.hashsalt": "consist", "savefig.bbox": None}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=undated, facecolor="auto")
    return buffer.getvalue()
