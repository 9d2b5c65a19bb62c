"""Notes: messages held as a code and its values, so that they can be stored, compared, and worded in any language.

The code `area.name` is worded under `[name]` in `words/area.toml`.
"""

import re
import tomllib
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, reduce
from importlib import resources
from typing import Any

LANGUAGES = ("en", "zh")
LANGUAGE = ContextVar("language", default="en")  # each thread has its own; `speaking` sets it


@dataclass(frozen=True)
class Note:
    """A message that is not yet in words: the code of its entry in the catalogue, and the values to fill in."""

    code: str
    values: tuple[tuple[str, object], ...] = ()  # numbers, text or other notes, by name

    def __str__(self) -> str:
        """Return the message in the language now in use."""
        return self.words(LANGUAGE.get())

    def words(self, lang: str) -> str:
        """Return the message in the given language, with its hint, if it has one, on a second line."""
        area, name = self.code.split(".")
        entry = catalogue(area)[name]
        values = {key: value.words(lang) if isinstance(value, Note) else value for key, value in self.values}
        text = entry[lang].format_map(values)
        if hint := entry.get(f"{lang}_hint"):
            return note("common.hinted", cause=text, hint=hint.format_map(values)).words(lang)
        return text

    @staticmethod
    def from_json(data: Any) -> "Note":
        """Return the note that was stored as this JSON value. A plain sentence, as format 1 stores, is kept as is."""
        if isinstance(data, str):
            return note("common.verbatim", text=data)
        return note(data["code"], **{n: Note.from_json(v) if isinstance(v, dict) else v for n, v in data["values"]})


def note(code: str, /, **values: object) -> Note:
    """Return the message whose code is `area.name`, with these values for the placeholders in its template."""
    return Note(code, tuple(values.items()))


def described(doc: str) -> Note:
    """Return the description of a rule, a parameter or an option as a note.

    `doc` is either the code of a message, such as `choices.m`, or plain text, which is shown untranslated.
    """
    return note(doc) if re.fullmatch(r"\w+\.\w+", doc) else note("common.verbatim", text=doc)


def joined(pair: str, notes: Iterable[Note]) -> Note:
    """Return one note that shows all of `notes` in turn. There must be at least one.

    `pair` is the code of the template that joins two of them, such as `common.commas` for "first, second".
    """
    return reduce(lambda first, second: note(pair, first=first, second=second), notes)


@cache
def catalogue(area: str) -> dict[str, dict[str, str]]:
    """Return the entries of `words/<area>.toml` by name. Each maps `en` and `zh`, and any hints, to a template."""
    return tomllib.loads(resources.files(__package__).joinpath("words", f"{area}.toml").read_text("utf-8"))
