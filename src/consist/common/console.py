"""Text for a stream whose code page may lack our symbols, as a pipe on Windows does."""

import codecs
import io
import sys
import unicodedata
from typing import TextIO

from consist.messages import Note, language, note

_ERRORS = "consist.spell"
_SPELLINGS = {
    "−": "-", "–": "-", "—": "-", "→": "->", "←": "<-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "∞": "inf",
    "×": "x", "·": "*", "÷": "/", "⁄": "/", "±": "+-", "√": "sqrt ", "∈": "in", "∫": "int", "∝": "~",
    "‘": "'", "’": "'", "“": '"', "”": '"', "‖": "||", "λ": "lambda", "Σ": "sum", "Π": "prod",
    "∛": "cbrt ", "✓": "yes", "✗": "no", "\N{COMBINING CIRCUMFLEX ACCENT}": "_hat", "\N{COMBINING MACRON}": "_bar",
}  # fmt: skip
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def _script(character: str) -> str:
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "") if character else ""


def _spelt(character: str, previous: str = "") -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if (name := unicodedata.name(character, "")).startswith("GREEK") and "LETTER" in name and "WITH" not in name:
        return name.split()[-1].title() if "CAPITAL" in name else name.split()[-1].lower()
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        mark = "" if _script(character) == _script(previous) else _script(character)
        return mark + "".join(map(_spelt, plain))
    return character.encode("ascii", "backslashreplace").decode()


def _spell(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    text, at = error.object, error.start
    if "\udc80" <= text[at] <= "\udcff":  # part of a file's name that the locale could not decode
        return text[at].encode(errors="surrogateescape"), at + 1
    return _spelt(text[at], text[at - 1 : at]), at + 1


codecs.register_error(_ERRORS, _spell)


def legible(text: str, stream: TextIO | None) -> str:
    """The text as that stream can show it. η becomes eta only where there is no η."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, _ERRORS).decode(encoding, "backslashreplace")


def say(message: object) -> None:
    """A line on standard error. A library leaves the settings of its caller's streams alone."""
    fit_language()
    print(legible(str(message), sys.stderr), file=sys.stderr, flush=True)


def warn(warning: Note | str) -> None:
    """Print a warning on standard error, after the word for "warning" in the current language."""
    say(note("progress.warning", warning=warning))


def take_over() -> None:
    """For the command, which owns its streams: whatever it prints is spelt out where it must be."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERRORS)


def fit_language() -> None:
    """Chinese cannot be spelt out, so a stream of the command's whose code page lacks it changes to UTF-8."""
    for stream in (sys.stdout, sys.stderr) if language() == "zh" else ():
        if isinstance(stream, io.TextIOWrapper) and stream.errors == _ERRORS and legible("们", stream) != "们":
            stream.reconfigure(encoding="utf-8", errors=_ERRORS)
