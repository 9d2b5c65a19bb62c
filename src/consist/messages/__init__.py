"""What the user should know: warnings, caveats, verdicts and errors.

Code makes and compares notes. Only output turns them into sentences, from the files in `words/`.
"""

from consist.messages.errors import ConfigError, EtaError, RunError, mistake, unknown
from consist.messages.foreign import foreign
from consist.messages.language import language, speaking
from consist.messages.note import LANGUAGES, Note, catalogue, described, joined, note

__all__ = [
    "LANGUAGES", "ConfigError", "EtaError", "Note", "RunError", "catalogue", "described", "foreign", "joined",
    "language", "mistake", "note", "speaking", "unknown",
]  # fmt: skip
