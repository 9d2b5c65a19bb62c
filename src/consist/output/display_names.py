"""What figures and the report show in place of a part of a label or a point's number. The CSV tables keep those."""

import re
from collections.abc import Mapping
from itertools import count

from consist.analysis.rows import Row
from consist.messages import Note, catalogue, note
from consist.records.plan import Plan

_MOST_COORDINATES = 5  # of a point, that fit in a legend


def display_names(plan: Plan) -> dict[str, Note]:
    """Return the replacements that figures and the report make in curves' labels, as {part of a label: shown text}.

    A rule's name is translated, and a long number rounded. A part that also stands in the user's own text is left
    alone.
    """
    rules = {c.rule for c in plan.curves if c.base == c.rule and f"rule_{c.rule}" in catalogue("figures")}
    own = [*plan.params, *(g.label for g in plan.guides), *({c.base for c in plan.curves} - rules)]
    found = {rule: note(f"figures.rule_{rule}") for rule in sorted(rules)} | _rounded_settings(plan)
    return {part: words for part, words in found.items() if not any(part in text for text in own)}


def with_names(text: object, names: Mapping[str, Note]) -> object:
    """Return a text or a note with each whole word that is a key of `names` replaced. Other values are unchanged."""
    if isinstance(text, Note):
        return Note(text.code, tuple((key, with_names(value, names)) for key, value in text.values))
    if isinstance(text, str) and names:
        return re.sub(rf"\b({'|'.join(map(re.escape, names))})\b", lambda found: str(names[found[0]]), text)
    return text


def _rounded_settings(plan: Plan) -> dict[str, Note]:
    """Return, for the text of each parameter value with eight or more decimals, a rounded form to show instead.

    It has the fewest significant digits, three at least, that keep all the plan's values distinct.
    """
    texts = {text for curve in plan.curves for text in curve.settings.values()}
    reals = {text: float(text) for text in texts if re.fullmatch(r"-?\d+(\.\d+)?([eE]-\d+)?", text)}
    apart = len(set(reals.values()))
    digits = next(n for n in count(3) if len({f"{value:.{n}g}" for value in reals.values()}) == apart)
    long = sorted((text for text in reals if re.search(r"\.\d{8}", text)), key=lambda text: (-len(text), text))
    return {text: note("common.verbatim", text=repr(float(f"{reals[text]:.{digits}g}"))) for text in long}


def named_points(plan: Plan, rows: list[Row]) -> list[Row]:
    """Return copies of rows of points.csv or estimates.csv, with the number in `point` replaced by its coordinates.

    They read as "(0.5, 0.2)", followed by any class. A point with many coordinates is named by its number and the first
    two.
    """
    texts = [[f"{coordinate:g}" for coordinate in x] for x in plan.at]
    names = [
        f"({', '.join(x)})" if len(x) <= _MOST_COORDINATES else f"#{i} ({x[0]}, {x[1]}, …)"
        for i, x in enumerate(texts, 1)
    ]
    shown = [row | {"point": names[row["point"] - 1]} for row in rows]
    for row in (row for row in shown if "class" in row):
        row["point"] = str(note("answers.point_of_class", point=row["point"], number=row.pop("class")))
    return shown
