"""The style of a set of figures. Our defaults give way to the user's matplotlib settings, and those to named styles."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.rcsetup import cycler

from consist.messages import mistake, unknown
from consist.output.figures import fonts

# Okabe and Ito's colours for colour-blind readers, less the yellow, which is too pale for a line.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_TEXT_SIZES = {
    "axes.titlesize": "medium", "axes.labelsize": "medium", "xtick.labelsize": "medium", "ytick.labelsize": "medium",
    "figure.titlesize": "large", "legend.fontsize": "medium",
}  # fmt: skip
_DEFAULTS: dict[Any, Any] = _TEXT_SIZES | {
    "font.size": 9.5, "axes.spines.top": False, "axes.spines.right": False, "axes.titley": 1.0, "axes.axisbelow": True,
    "axes.grid": True, "grid.color": "0.91", "grid.linewidth": 0.6, "legend.frameon": False, "lines.linewidth": 1.4,
    "lines.markersize": 4.2, "axes.prop_cycle": cycler(color=COLOURS), "savefig.dpi": 200,
}  # fmt: skip
_NAMED: dict[str, dict[Any, Any]] = {
    "slides": _TEXT_SIZES | {
        "figure.figsize": (40 / 3, 7.5), "savefig.dpi": 144, "font.size": 20, "lines.linewidth": 3,
        "lines.markersize": 9, "lines.markeredgewidth": 1.8, "axes.linewidth": 1.4, "grid.linewidth": 1.2,
        "xtick.major.size": 6, "ytick.major.size": 6, "xtick.major.width": 1.4, "ytick.major.width": 1.4,
        "axes.titlepad": 10, "axes.labelpad": 8, "figure.constrained_layout.h_pad": 0.09,
        "figure.constrained_layout.w_pad": 0.14,
    },
    "column": _TEXT_SIZES | {
        "figure.figsize": (3.3, 2.4), "savefig.dpi": 400, "font.size": 8, "figure.titlesize": "medium",
        "lines.linewidth": 1, "lines.markersize": 3, "lines.markeredgewidth": 0.7, "axes.linewidth": 0.6,
        "grid.linewidth": 0.4, "xtick.major.size": 2.5, "ytick.major.size": 2.5, "xtick.major.width": 0.6,
        "ytick.major.width": 0.6, "xtick.major.pad": 2, "ytick.major.pad": 2, "axes.titlepad": 4, "axes.labelpad": 2,
        "figure.constrained_layout.h_pad": 0.025, "figure.constrained_layout.w_pad": 0.025,
    },
}  # fmt: skip
_WIDTHS = 2, 50  # the least and the greatest that a user may ask for, in inches


@dataclass(frozen=True)
class Style:
    """What the user asks of the figures."""

    sheets: tuple[str | Path | Mapping[str, Any], ...] = ()  # ours by name, matplotlib's, files or settings
    width: float | None = None  # inches
    title: bool = True
    math: bool = False  # $...$ in users' text is a formula

    def __post_init__(self) -> None:
        """Raise ConfigError for a width out of range or a style that cannot be read, before anything is drawn."""
        low, high = _WIDTHS
        if self.width is not None and not (isinstance(self.width, int | float) and low <= self.width <= high):
            raise mistake("styles.bad_width", width=str(self.width), low=low, high=high)
        for sheet in self.sheets:
            _settings(sheet)


@dataclass(frozen=True)
class Frame:
    """The size in inches that a figure must have, and whether it has a title. Where a size is None, any will do."""

    width: float | None = None
    height: float | None = None
    title: bool = True


PLAIN = Style()
FRAME = ContextVar[Frame]("frame")


def _settings(sheet: str | Path | Mapping[str, Any]) -> Mapping[Any, Any]:
    """Return the matplotlib settings of a style, which is given as a name, a file or a mapping."""
    known: dict[str, Mapping[Any, Any]] = {"default": {}, **matplotlib.style.library, **_NAMED}
    try:
        if isinstance(sheet, Mapping):
            return matplotlib.RcParams(sheet)
        if isinstance(sheet, str) and sheet in known:
            return known[sheet]
        if (file := Path(sheet).expanduser()).suffix or file.is_file():
            return matplotlib.rc_params_from_file(file, fail_on_error=True, use_default_template=False)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise mistake("styles.bad_style", style=str(sheet), cause=str(error)) from None
    raise unknown("styles.style", str(sheet), [name for name in (*_NAMED, *known) if name[0] != "_"])


@contextmanager
def styled(style: Style) -> Iterator[None]:
    """Apply the style to the figures that are made within the block."""
    own, default = matplotlib.rcParams, matplotlib.rcParamsDefault
    ours = {name: value for name, value in _DEFAULTS.items() if own[name] == default[name]}
    asked = {name: value for sheet in style.sheets for name, value in _settings(sheet).items()}
    width = style.width or asked.get("figure.figsize", [None])[0]
    token = FRAME.set(Frame(width, width * 9 / 16 if "slides" in style.sheets else None, style.title))
    try:
        with matplotlib.style.context([ours, asked]):
            # Users' text stays text, and TeX could not set η as it is typed.
            own.update({"text.usetex": False, "text.parse_math": style.math})
            if own["savefig.facecolor"] != "auto":  # a style's grey may be meant for the screen alone
                own["figure.facecolor"] = own["savefig.facecolor"]
            own["font.family"] = fonts.installed(own["font.family"])
            yield
    finally:
        FRAME.reset(token)
