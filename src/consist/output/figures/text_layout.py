"""Text in figures: it is set in a font that has its characters, and broken into lines that fit.

With `--math`, text between dollars is a formula for matplotlib's mathtext, which has its own fonts and limits.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from matplotlib import cbook, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from consist.common import console
from consist.messages import Note, catalogue, language, mistake, note, speaking
from consist.output.figures import fonts

_REPLACEMENTS = ContextVar[Mapping[str, str]]("replacements")  # what is drawn in place of a part of a text
_UNBROKEN = "\0"  # holds the place of a space inside a formula
_FORMULA = re.compile(r"((?<!\\)\$.*?(?<!\\)\$)")
_BREAKS = re.compile(r"( )|(?<=[一-鿿，。、：；）])(?=[一-鿿（])")
_BREAKS_OR_UNDERSCORES = re.compile(_BREAKS.pattern + "|(?<=_)(?=[a-z]{3})")  # as in random_forest
_IN_A_TERM = re.compile(r" (?=[-−+=±] )|(?<= [-−+=±]) |(?<=\bE) ")  # a space at which no line is broken


def say(code: str, /, **values: object) -> str:
    """Return the catalogue's entry for this code as text, in the current language."""
    return str(note(code, **values))


@contextmanager
def fonts_for(
    texts: Iterable[str], rules: Mapping[str, str] = {}, names: Mapping[str, Note] = {}, warn: bool = True
) -> Iterator[None]:
    """Within the block, draw with fonts that have the characters of our own words and of the user's `texts`.

    `names` maps parts of labels to what is drawn instead, and `rules` maps each label to the name of its rule. If no
    font has some character, our words fall back to English and a label to its rule's name, with a warning if `warn`.
    """
    ours = {c for entry in catalogue("figures").values() for c in entry[language()]}
    needed, families = ours.union(*texts, *rules), rcParams["font.family"]
    rcParams["font.family"] = families = [*families, *fonts.covering(frozenset(fonts.lacking(needed, families)))]
    if (missing := fonts.lacking(needed, families)) and warn:
        examples = "".join(sorted(missing, key=lambda c: (not c.isalpha(), c))[:4])
        chinese = any("一" <= c <= "鿿" for c in missing)
        warning = note("styles.no_font" if chinese else "styles.no_glyph", characters=examples)
        console.warn(warning)
    lost = {label: rule for label, rule in rules.items() if not legible(label)}
    shared = {rule for label, rule in lost.items() if list(rules.values()).count(rule) > 1}
    numbered = {label: rule + f" #{i}" * (rule in shared) for i, (label, rule) in enumerate(lost.items(), 1)}
    lang = "en" if missing & ours else language()
    worded = {rule: name.words(lang) for rule, name in names.items()}
    token = _REPLACEMENTS.set(worded | dict(sorted(numbered.items(), key=lambda pair: -len(pair[0]))))
    try:
        with speaking(lang):
            yield
    finally:
        _REPLACEMENTS.reset(token)


def legible(text: str) -> bool:
    """Return whether the current fonts can draw every letter of the text."""
    return not any(c.isalpha() for c in fonts.lacking(text, rcParams["font.family"]))


def _drawable(text: str) -> str:
    """Return the text with a plain twin or ? for each character that no font has."""
    for c in fonts.lacking(text, rcParams["font.family"]):
        plain = unicodedata.normalize("NFKC", c)  # a full-width bracket has a narrow twin
        text = text.replace(c, plain if plain.isascii() and plain.isprintable() else "?")
    return text


def _is_math(text: str) -> bool:
    """Return whether the text is to be set as holding a formula."""
    return bool(rcParams["text.parse_math"] and cbook.is_math_text(text))


def _font_for(text: str, font: FontProperties) -> FontProperties:
    """Return the font for a text: `font`, but with its families reordered if the text has a formula.

    Such a text is set in the first family alone, which must have what the default font lacks.
    """
    if _is_math(text):
        font, foreign = font.copy(), fonts.lacking(text, [fonts.DEFAULT])
        font.set_family(sorted(font.get_family(), key=lambda family: len(fonts.lacking(foreign, [family]))))
    return font


def _as_mathtext(text: str) -> str:
    """Return the text with LaTeX's `le` and `ge` as mathtext spells them. Raise ConfigError if it cannot be drawn."""
    parts = _FORMULA.split(text)
    if lacking := fonts.lacking("".join(parts[1::2]), fonts.OF_FORMULAS):
        raise mistake("styles.text_in_math", text=text, characters="".join(c for c in text if c in lacking))
    parts[1::2] = [re.sub(r"\\[lg]e(?![A-Za-z])", r"\g<0>q", part) for part in parts[1::2]]
    return "".join(parts)


def _with_symbols_as_formulas(text: str) -> str:
    """Return the text with dollars around each symbol that its font lacks, and around each letter with an accent.

    A Chinese font would misplace the accent of η̂.
    """
    family, parts = _font_for(text, FontProperties()).get_family()[:1], _FORMULA.split(text)

    def drawn(letter: re.Match[str]) -> str:
        """Return the matched letter, as a formula if it has an accent or is not in the font."""
        return rf"$\mathrm{{{letter[0]}}}$" if letter[0][1:] or fonts.lacking(letter[0], family) else letter[0]

    parts[::2] = [re.sub(".[\u0300-\u036f]*", drawn, part) for part in parts[::2]]
    return "".join(parts)


@cache
def _width_in_points(line: str, font: FontProperties, math: bool) -> float:
    """Return the width of one line of text. With `math` it holds a formula, and a bad one raises a ConfigError."""
    try:
        return float(text_to_path.get_text_width_height_descent(line, font, math)[0])
    except ValueError as error:
        raise mistake("styles.bad_math", text=line, cause=str(error).strip().splitlines()[-1]) from None


def inches(text: str, size: float | str = "medium") -> float:
    """Return the width in inches of a text's longest line, at this font size."""
    font = _font_for(text, FontProperties(size=size))
    return max(_width_in_points(line, font, _is_math(line)) for line in text.split("\n")) / 72


def fit(text: object, room: float, size: float | str = "medium", lines: int = 3, is_label: bool = True) -> str:
    """Return the text wrapped to at most `lines` lines of at most `room` inches at this font `size`, cut if need be.

    All of a user's text passes through here, and characters that no font has are replaced. If `is_label`, rules' names
    are replaced by their display names.
    """
    whole = " ".join(str(text).split())
    for part, shown in _REPLACEMENTS.get({}).items() if is_label else ():
        whole = whole.replace(part, shown)
    whole = _drawable(whole)
    if math := _is_math(whole):
        whole = _with_symbols_as_formulas(_as_mathtext(whole))
    if not whole or (width := inches(whole, size)) <= room:
        return whole
    held = _FORMULA.sub(lambda found: found[0].replace(" ", _UNBROKEN), whole) if math else whole
    held = _IN_A_TERM.sub(_UNBROKEN, held)
    wrapper = textwrap.TextWrapper(max_lines=lines, placeholder="…", break_long_words=not math)
    wrapper.wordsep_re = _BREAKS if math else _BREAKS_OR_UNDERSCORES
    for wrapper.width in range(int(len(whole) * room / width) + 2, 1, -1):
        broken = wrapper.fill(held).replace(_UNBROKEN, " ")
        if inches(broken, size) <= room and broken != "…":
            return broken
    return whole if math else "…"  # a formula cannot be cut


def choose_formula_fonts(figure: Figure) -> None:
    """Give each text of the figure that has a formula the font that can draw the rest of it."""
    for text in figure.findobj(Text) if rcParams["text.parse_math"] else ():
        text.set_fontproperties(_font_for(text.get_text(), text.get_fontproperties()))
