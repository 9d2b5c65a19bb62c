"""What figures and the report show in place of a part of a label. The CSV tables keep labels as they are."""

import re
from collections.abc import Mapping
from itertools import count

from consist.messages import Note, catalogue, note
from consist.records.plan import Plan


def display_names(plan: Plan) -> dict[str, Note]:
    """Return, for each part of a label that is shown otherwise, what is shown.

    A rule's name is translated, and a long number rounded. A part that also stands in the user's own text is left
    alone.
    """
    rules = {c.rule for c in plan.curves if c.base == c.rule and f"rule_{c.rule}" in catalogue("figures")}
    own = [*plan.params, *(g.label for g in plan.guides), *({c.base for c in plan.curves} - rules)]
    found = {rule: note(f"figures.rule_{rule}") for rule in sorted(rules)} | _rounded_settings(plan)
    return {part: words for part, words in found.items() if not any(part in text for text in own)}


def with_names(text: object, names: Mapping[str, Note]) -> object:
    """Return a label, or a note whose values may hold labels, with each word in `names` replaced."""
    if isinstance(text, Note):
        return Note(text.code, tuple((key, with_names(value, names)) for key, value in text.values))
    if isinstance(text, str) and names:
        return re.sub(rf"\b({'|'.join(map(re.escape, names))})\b", lambda found: str(names[found[0]]), text)
    return text


def _rounded_settings(plan: Plan) -> dict[str, Note]:
    """Return each setting with eight or more decimals, rounded to as few digits from three on as tell all apart."""
    texts = {text for curve in plan.curves for text in curve.settings.values()}
    reals = {text: float(text) for text in texts if re.fullmatch(r"-?\d+(\.\d+)?([eE]-\d+)?", text)}
    apart = len(set(reals.values()))
    digits = next(n for n in count(3) if len({f"{value:.{n}g}" for value in reals.values()}) == apart)
    long = sorted((text for text in reals if re.search(r"\.\d{8}", text)), key=lambda text: (-len(text), text))
    return {text: note("common.verbatim", text=repr(float(f"{reals[text]:.{digits}g}"))) for text in long}
