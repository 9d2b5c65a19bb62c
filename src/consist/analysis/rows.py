"""A table is a list of rows. Their notes stay notes until the table is shown or written."""

import math
from enum import Enum
from typing import Any

from consist.messages import Note, joined, note
from consist.records.plan import Curve

Row = dict[str, Any]  # users' parameters are columns too

ERROR_PARTS = ("squared_bias", "variance")  # of the excess under squared loss
GAUSSIAN = note("summary.gaussian")
LABELS = (GAUSSIAN.code, "summary.unseen")  # they describe a method, and call for no warning
_NO_DOUBT = (*LABELS, "summary.imprecise", "best.at_edge", "best.jagged")


def start_of_row(curve: Curve) -> Row:
    """Return the columns that every table starts with: curve, rule and d."""
    return {"curve": curve.label, "rule": curve.rule, "d": curve.d}


def quantity(name: str, value: float, error: float, exact: float | None = None, bound: float | None = None) -> Row:
    """Return the columns of diagnostics.csv for one quantity. A standard error of NaN is left out."""
    std_error = None if math.isnan(error) else error
    return {"quantity": name, "value": value, "std_error": std_error, "exact": exact, "bound": bound}


def has(row: Row, *codes: str) -> bool:
    """Return whether the row has a note with one of these codes."""
    return any(remark.code in codes for remark in row["note"])


def in_doubt(row: Row) -> bool:
    """Return whether a note on this row of the summary says that the value may lie outside its interval."""
    return any(remark.code not in _NO_DOUBT for remark in row["note"])


def named(member: Enum | None) -> Note | None:
    """Return the words that users see for a trend or a verdict, or None for None."""
    return None if member is None else note(f"members.{type(member).__name__}_{member.name}".lower())


def worded(rows: list[Row], lang: str = "en") -> list[Row]:
    """Return the rows with plain text in place of notes and enums. Files are always in English."""

    def words(value: object) -> object:
        """Return one cell's value as text if it is a note, several notes or an enum, and otherwise as it is."""
        if isinstance(value, tuple):
            return joined("common.semicolons", value).words(lang) if value else None
        if isinstance(value, Note):
            return value.words(lang)
        return value.value if isinstance(value, Enum) else value

    return [{name: words(value) for name, value in row.items()} for row in rows]
