"""Sentences that reach us in English: from the system, from libraries, and from stored records."""

import re

from consist.messages.note import Note, catalogue, note


def foreign(sentence: object, area: str = "foreign") -> Note:
    """The entry of the area that words this sentence, or else the sentence as it stands."""
    for name, entry in catalogue(area).items():
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(entry["en"]))
        if match := re.fullmatch(pattern, str(sentence), re.DOTALL):
            values = {key: foreign(text, area) if key == "cause" else text for key, text in match.groupdict().items()}
            return note(f"{area}.{name}", **values)
    return note("common.verbatim", text=str(sentence))
