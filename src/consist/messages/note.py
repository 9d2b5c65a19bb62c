"""A note is a code and its values. The code `area.name` is worded under `[name]` in `words/area.toml`."""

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
    code: str
    values: tuple[tuple[str, object], ...] = ()  # numbers, text or other notes, by name

    def __str__(self) -> str:
        return self.words(LANGUAGE.get())

    def words(self, lang: str) -> str:
        """Tables ask for English, so that their bytes do not depend on the language."""
        area, name = self.code.split(".")
        entry = catalogue(area)[name]
        values = {key: value.words(lang) if isinstance(value, Note) else value for key, value in self.values}
        text = entry[lang].format_map(values)
        if hint := entry.get(f"{lang}_hint"):
            return note("common.hinted", cause=text, hint=hint.format_map(values)).words(lang)
        return text

    @staticmethod
    def from_json(data: Any) -> "Note":
        """The first release stored sentences, which show as they stand."""
        if isinstance(data, str):
            return note("common.verbatim", text=data)
        return note(data["code"], **{n: Note.from_json(v) if isinstance(v, dict) else v for n, v in data["values"]})


def note(code: str, /, **values: object) -> Note:
    return Note(code, tuple(values.items()))


def described(doc: str) -> Note:
    """What a rule, a parameter or an option says of itself: a code, or while it is being written, plain text."""
    return note(doc) if re.fullmatch(r"\w+\.\w+", doc) else note("common.verbatim", text=doc)


def joined(pair: str, notes: Iterable[Note]) -> Note:
    """One or more notes in a row. `pair` is the code that words two of them, as `first` and `second`."""
    return reduce(lambda first, second: note(pair, first=first, second=second), notes)


@cache
def catalogue(area: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files(__package__).joinpath("words", f"{area}.toml").read_text("utf-8"))
