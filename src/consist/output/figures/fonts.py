"""Finds which of the machine's fonts can draw a text, so that no figure shows an empty box for a character."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties

DEFAULT = "DejaVu Sans"  # ships with matplotlib, and has the textbook's symbols
OF_FORMULAS = (DEFAULT, "STIXGeneral")
# Matplotlib's Computer Modern has TeX's encoding, where ² is a ligature and _ a dot. The last always stands in.
_TEX_ENCODED = ("cmr10", "cmb10", "cmss10", "cmtt10", "cmti10")
_LIKE_TEX = ("CMU Serif", "Latin Modern Roman", "STIXGeneral")
_CHINESE = ("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans", "PingFang SC", "Microsoft YaHei", "CJK", "Hei")


def _file(family: str) -> str:
    """Return the path of a family's regular font. Raise ValueError if the machine has no such family."""
    return font_manager.findfont(FontProperties(family=[family]), fallback_to_default=False)


def installed(families: Iterable[str]) -> list[str]:
    """Return the families that the machine has, and then the default. An alias such as `serif` becomes a real name."""
    found = []
    for family in families:
        with suppress(ValueError):
            name = font_manager.get_font(_file(family)).family_name
            found.append(installed(_LIKE_TEX)[0] if name in _TEX_ENCODED else name)
    return list(dict.fromkeys([*found, DEFAULT]))


def _lacking_in_file(characters: Iterable[str], file: str) -> set[str]:
    """Return the characters, other than spaces, that a font file has no glyph for."""
    font = font_manager.get_font(file)
    return {c for c in characters if not c.isspace() and not font.get_char_index(ord(c))}


def lacking(characters: Iterable[str], families: Iterable[str]) -> set[str]:
    """Return the characters that none of the families can draw."""
    rest = set(characters)
    for family in families:
        rest = _lacking_in_file(rest, _file(family))
    return rest


def _preference(font: FontEntry) -> tuple[int, bool, str, str]:
    """Return a key for sorting that puts well-known Chinese fonts first, and the regular weight before others."""
    rank = next((i for i, name in enumerate(_CHINESE) if name in font.name), len(_CHINESE))
    return rank, font.weight != 400, font.name, font.fname


@cache
def covering(characters: frozenset[str]) -> list[str]:
    """Return a few families that together draw as many of the characters as this machine can, ready for matplotlib."""
    useful = []
    for file in font_manager.findSystemFonts() if characters else ():  # matplotlib's own list may be out of date
        with suppress(RuntimeError, OSError, NotImplementedError):  # a font that FreeType cannot draw from
            if _lacking_in_file(characters, file) != characters and "LastResort" not in file:  # that one is all boxes
                useful.append(font_manager.ttfFontProperty(font_manager.get_font(file)))
    rest, families = set(characters), []
    for font in sorted(useful, key=_preference):
        if (still := _lacking_in_file(rest, font.fname)) != rest:
            font_manager.fontManager.addfont(font.fname)
            faces = (face for face in font_manager.fontManager.ttflist if face.fname == font.fname)
            families.append(min(faces, key=_preference).name)  # one file may hold Japanese and Chinese shapes
            rest = still
    return families


def is_truetype(text: str, families: Sequence[str]) -> bool:
    """Return whether only TrueType fonts draw the text.

    Matplotlib embeds any other font in a PDF as if it were one, and then some readers lose the text.
    """
    rest = set(text)
    for family in installed(families):
        still = _lacking_in_file(rest, file := _file(family))
        profile = font_manager.get_font(file).get_sfnt_table("maxp")
        if any(not c.isspace() for c in rest - still) and not (profile and profile["version"][0] == 1):
            return False
        rest = still
    return True
