"""The two ways in which a command ends badly: bad input, and work that failed."""

import difflib
import unicodedata
from collections.abc import Iterable

from consist.messages.glossary import NAMES
from consist.messages.note import Note, note


class NotedError(Exception):
    """An error that carries a note, so that it can be worded in either language when it is shown."""

    lang: str | None = None  # of the call that it ended

    def __init__(self, *args: object) -> None:
        """Keep the first argument as `note`. If it is plain text, the note shows that text as it stands."""
        super().__init__(*args)
        self.note = args[0] if args and isinstance(args[0], Note) else note("common.verbatim", text=str(self))


class ConfigError(NotedError, ValueError):
    """Bad input: a config, an option or an output folder. The command exits with 2."""


class EtaError(ConfigError):
    """η is not a probability somewhere. A worker may be the first to see that, and knows no line of the config."""


class RunError(NotedError, RuntimeError):
    """The work itself failed. The command exits with 1."""


def mistake(code: str, /, **values: object) -> ConfigError:
    """Return a ConfigError, for the caller to raise, whose message is the note with this code and these values."""
    return ConfigError(note(code, **values))


def unknown(kind: str, name: str, choices: Iterable[str]) -> ConfigError:
    """Return the ConfigError for a name that is not among the choices. It suggests the closest, or lists them.

    `kind` is the code of the word for what was to be named, such as `kinds.rule`.
    """
    known = {choice.lower(): choice for choice in choices}
    what = note(kind)
    meant = NAMES.get(unicodedata.normalize("NFKC", name).lower().replace(" ", ""))
    if close := [meant] if meant in known else difflib.get_close_matches(name.lower(), known, n=1):
        return mistake("common.misspelt", kind=what, name=name, close=known[close[0]])
    if known:
        return mistake("common.unknown", kind=what, name=name, choices=", ".join(known.values()))
    return mistake("common.unwanted", kind=what, name=name)
