"""All of a run's tables, and their text as CSV or for a terminal."""

import csv
import io
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from consist.analysis import points, reported
from consist.analysis.rates import BENDS
from consist.analysis.rows import LABELS, Row, worded
from consist.analysis.summary import replicates
from consist.messages import Note, joined, note
from consist.records import versions
from consist.records.plan import Plan
from consist.records.stored import StoredRun

USUAL_FILES = ("summary.csv", "replicates.csv", "diagnostics.csv", "rates.csv", "differences.csv")
FILES = (*USUAL_FILES, "points.csv", "estimates.csv")  # the last two are of a run with `at`
_MOST_NAMED = 4  # curves in one warning


@dataclass(eq=False)
class Tables:
    """A run's records, and the rows of each table. `experiment.measures.tables` makes it."""

    stored: StoredRun
    summary: list[Row]
    rates: list[Row]
    diagnostics: list[Row]
    differences: list[Row]
    points: list[Row]
    failures: list[Row]

    @property
    def plan(self) -> Plan:
        """Return the plan of the run."""
        return self.stored.plan

    @cached_property
    def replicates(self) -> list[Row]:
        """Return the rows of replicates.csv. They are made only when asked for, since there can be millions."""
        return replicates(self.stored)

    @cached_property
    def estimates(self) -> list[Row]:
        """Return the rows of estimates.csv: each replicate's estimate of η at each point that the key `at` names."""
        return points.estimates(self.stored)

    def files(self) -> dict[str, str]:
        """Return the CSV text of each table that has rows, by the name of its file."""
        tables = {name: getattr(self, name.removesuffix(".csv")) for name in FILES}
        return {name: as_csv(worded(rows)) for name, rows in tables.items() if rows}

    def warnings(self) -> list[Note]:
        """Return a warning for each note that calls for care, with the curves and values of m where it stands."""
        sizes: dict[Note, dict[str, list[str]]] = {}
        for row in self.summary:
            for remark in (remark for remark in row["note"] if remark.code not in LABELS):
                sizes.setdefault(remark, {}).setdefault(row["curve"], []).append(f"{row['m']:g}")
        for row in self.rates:
            if BENDS in row["note"]:
                sizes.setdefault(BENDS, {})[row["curve"]] = []
        found = [note("summary.warning", note=remark, where=_places(curves)) for remark, curves in sizes.items()]
        return [*found, *reported.warnings(self.stored), *versions.warnings(self.stored.unlike)]


def _places(sizes: dict[str, list[str]]) -> Note:
    """Return a phrase that lists curves, each with its values of m if it has any."""
    named = [
        note("summary.place", curve=curve, m=", ".join(m)) if m else note("common.verbatim", text=curve)
        for curve, m in sizes.items()
    ]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [note("summary.more_curves", n=len(named) - _MOST_NAMED + 1)]
    return joined("common.semicolons", named)


def as_csv(rows: list[Row]) -> str:
    """Return the rows as CSV text. The first row's keys are the header."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, rows[0]))
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Return a value as it is written to CSV, where text must never be read as a spreadsheet's formula."""
    if isinstance(value, bool | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # or a spreadsheet would run it as a formula
    return value


def brief(value: Any) -> str:
    """Return a value as short text for people to read, with three significant digits for a float."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value) if abs(value) < 10**7 else f"{value:.4g}"
    return f"{value:.3g}" if isinstance(value, float) else " ".join(str(value).split())


def columns_of(text: str) -> int:
    """Return the width of text on a terminal. A Chinese character takes two columns, and the hat of η̂ takes none."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def headings(code: str) -> list[str]:
    """Return a table's headings, which are worded together under one code with | between them."""
    return str(note(code)).split("|")


def aligned(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Return a table as text for a terminal, with its columns aligned on the left."""
    lines = [list(header), *([brief(value) for value in row] for row in rows)]
    widths = [max(map(columns_of, column)) for column in zip(*lines, strict=True)]
    padded = (
        [text + " " * (room - columns_of(text)) for text, room in zip(line, widths, strict=True)] for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)
