"""Text in figures: in a font that has it, never as empty boxes, and broken to fit."""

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

_STAND_INS = ContextVar[Mapping[str, str]]("stand_ins")
_UNBROKEN = "\0"  # holds the place of a space inside a formula
_FORMULA = re.compile(r"((?<!\\)\$.*?(?<!\\)\$)")
_BREAKS = re.compile(r"( )|(?<=[一-鿿，。、：；）])(?=[一-鿿（])")
_BREAKS_OR_UNDERSCORES = re.compile(_BREAKS.pattern + "|(?<=_)(?=[a-z]{3})")  # as in random_forest
_IN_A_TERM = re.compile(r" (?=[-−+=±] )|(?<= [-−+=±]) |(?<=\bE) ")


def say(code: str, /, **values: object) -> str:
    return str(note(code, **values))


@contextmanager
def lettered(texts: Iterable[str], rules: Mapping[str, str], names: Mapping[str, Note]) -> Iterator[None]:
    """Find fonts for our words and for the user's `texts`. `rules` names the rule behind each of their labels.

    Without a font, our words are drawn in English, and a label gives way to its rule's name. `names` words those,
    and other parts of labels.
    """
    ours = {c for entry in catalogue("figures").values() for c in entry[language()]}
    needed, families = ours.union(*texts, *rules), rcParams["font.family"]
    rcParams["font.family"] = families = [*families, *fonts.covering(frozenset(fonts.lacking(needed, families)))]
    if missing := fonts.lacking(needed, families):
        examples = "".join(sorted(missing, key=lambda c: (not c.isalpha(), c))[:4])
        chinese = any("一" <= c <= "鿿" for c in missing)
        warning = note("styles.no_font" if chinese else "styles.no_glyph", characters=examples)
        console.say(note("progress.warning", warning=warning))
    lost = {label: rule for label, rule in rules.items() if not legible(label)}
    shared = {rule for label, rule in lost.items() if list(rules.values()).count(rule) > 1}
    numbered = {label: rule + f" #{i}" * (rule in shared) for i, (label, rule) in enumerate(lost.items(), 1)}
    lang = "en" if missing & ours else language()
    worded = {rule: name.words(lang) for rule, name in names.items()}
    token = _STAND_INS.set(worded | dict(sorted(numbered.items(), key=lambda pair: -len(pair[0]))))
    try:
        with speaking(lang):
            yield
    finally:
        _STAND_INS.reset(token)


def legible(text: str) -> bool:
    """Whether all of its letters can be drawn."""
    return not any(c.isalpha() for c in fonts.lacking(text, rcParams["font.family"]))


def _drawable(text: str) -> str:
    for label, rule in _STAND_INS.get({}).items():
        text = text.replace(label, rule)
    for c in fonts.lacking(text, rcParams["font.family"]):
        plain = unicodedata.normalize("NFKC", c)  # a full-width bracket has a narrow twin
        text = text.replace(c, plain if plain.isascii() and plain.isprintable() else "?")
    return text


def _is_math(text: str) -> bool:
    return bool(rcParams["text.parse_math"] and cbook.is_math_text(text))


def _font(text: str, font: FontProperties) -> FontProperties:
    """A line with a formula has no fallback, so the family goes first that has what the formulas' own font lacks."""
    if _is_math(text):
        font, foreign = font.copy(), fonts.lacking(text, [fonts.DEFAULT])
        font.set_family(sorted(font.get_family(), key=lambda family: len(fonts.lacking(foreign, [family]))))
    return font


def _as_mathtext(text: str) -> str:
    """Matplotlib's formulas know less than LaTeX's, and have fonts of their own."""
    parts = _FORMULA.split(text)
    if lacking := fonts.lacking("".join(parts[1::2]), fonts.OF_FORMULAS):
        raise mistake("styles.text_in_math", text=text, characters="".join(c for c in text if c in lacking))
    parts[1::2] = [re.sub(r"\\[lg]e(?![A-Za-z])", r"\g<0>q", part) for part in parts[1::2]]
    return "".join(parts)


def _with_symbols_as_formulas(text: str) -> str:
    """Those that the line's one font lacks, and letters with a mark, which a Chinese font misplaces."""
    family, parts = _font(text, FontProperties()).get_family()[:1], _FORMULA.split(text)

    def drawn(letter: re.Match[str]) -> str:
        return rf"$\mathrm{{{letter[0]}}}$" if letter[0][1:] or fonts.lacking(letter[0], family) else letter[0]

    parts[::2] = [re.sub(".[\u0300-\u036f]*", drawn, part) for part in parts[::2]]
    return "".join(parts)


@cache
def _points(line: str, font: FontProperties, math: bool) -> float:
    try:
        return float(text_to_path.get_text_width_height_descent(line, font, math)[0])
    except ValueError as error:
        raise mistake("styles.bad_math", text=line, cause=str(error).strip().splitlines()[-1]) from None


def inches(text: str, size: float | str = "medium") -> float:
    """The width of its longest line."""
    font = _font(text, FontProperties(size=size))
    return max(_points(line, font, _is_math(line)) for line in text.split("\n")) / 72


def fit(text: object, room: float, size: float | str = "medium", lines: int = 3) -> str:
    """As it is to be drawn, in lines of at most `room` inches. All of a user's text passes through here."""
    whole = _drawable(" ".join(str(text).split()))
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


def mend_formulas(figure: Figure) -> None:
    for text in figure.findobj(Text) if rcParams["text.parse_math"] else ():
        text.set_fontproperties(_font(text.get_text(), text.get_fontproperties()))
