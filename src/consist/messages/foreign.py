"""Translation of sentences that reach us as English text, with no code.

They come from the operating system, Python's parser, PyYAML, click and SQLite, and from records that store a sentence.
Each entry of the catalogue is used as a pattern, in which a placeholder matches any text.
"""

import re

from consist.messages.note import Note, catalogue, note


def foreign(sentence: object, area: str = "foreign") -> Note:
    """Return a translatable note for an English sentence that comes from outside, such as a library's error.

    It is the entry of `words/<area>.toml` whose English matches the sentence. If none does, the note repeats the
    sentence untranslated.
    """
    for name, entry in catalogue(area).items():
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(entry["en"]))
        if match := re.fullmatch(pattern, str(sentence), re.DOTALL):
            values = {key: foreign(text, area) if key == "cause" else text for key, text in match.groupdict().items()}
            return note(f"{area}.{name}", **values)
    return note("common.verbatim", text=str(sentence))
