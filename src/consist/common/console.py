"""Printing to a stream whose encoding may lack our symbols, as a pipe on Windows does. They are then spelt out."""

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
    "∛": "cbrt ", "✓": "yes", "✗": "no", "⚠": "(!)",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "_hat", "\N{COMBINING MACRON}": "_bar",
}  # fmt: skip
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def _script(character: str) -> str:
    """Return "^" for a superscript character, "_" for a subscript, and "" for any other."""
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "") if character else ""


def _spelt(character: str, previous: str = "") -> str:
    """Return a character spelt in ASCII, as eta for η. `previous` is the one before, so that ²³ gets only one ^."""
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if (name := unicodedata.name(character, "")).startswith("GREEK") and "LETTER" in name and "WITH" not in name:
        return name.split()[-1].title() if "CAPITAL" in name else name.split()[-1].lower()
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        mark = "" if _script(character) == _script(previous) else _script(character)
        return mark + "".join(map(_spelt, plain))
    return character.encode("ascii", "backslashreplace").decode()


def _spell(error: UnicodeError) -> tuple[str | bytes, int]:
    """Return a replacement for the character that could not be encoded, and where to go on: a codec's handler."""
    assert isinstance(error, UnicodeEncodeError)
    text, at = error.object, error.start
    if "\udc80" <= text[at] <= "\udcff":  # part of a file's name that the locale could not decode
        return text[at].encode(errors="surrogateescape"), at + 1
    return _spelt(text[at], text[at - 1 : at]), at + 1


codecs.register_error(_ERRORS, _spell)


def legible(text: str, stream: TextIO | None) -> str:
    """Return the text as the stream can show it. η becomes eta only if its encoding has no η."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, _ERRORS).decode(encoding, "backslashreplace")


def say(message: object) -> None:
    """Print a line on standard error, spelt as it can show it. The settings of a caller's stream are left alone."""
    fit_language()
    print(legible(str(message), sys.stderr), file=sys.stderr, flush=True)


def warn(warning: Note | str) -> None:
    """Print a warning on standard error, after the word for "warning" in the current language."""
    say(note("progress.warning", warning=warning))


def take_over() -> None:
    """Make standard output and error spell out what they cannot encode. Only the command, which owns them, may."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERRORS)


def fit_language() -> None:
    """Switch the command's streams to UTF-8 if messages are in Chinese and their encoding lacks it."""
    for stream in (sys.stdout, sys.stderr) if language() == "zh" else ():
        if isinstance(stream, io.TextIOWrapper) and stream.errors == _ERRORS and legible("们", stream) != "们":
            stream.reconfigure(encoding="utf-8", errors=_ERRORS)
