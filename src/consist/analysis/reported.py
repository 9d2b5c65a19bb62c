"""What users' rules reported: their warnings, and their own measurements."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from consist.analysis.estimates import Estimate
from consist.analysis.rows import ERROR_PARTS, Row, quantity
from consist.messages import Note, foreign, note
from consist.records.plan import Curve, Point
from consist.records.stored import StoredRun, plan_points

_MOST_WARNINGS = 5  # kinds of warning that are shown
# Users may well record a depth or a diameter, and the figures find consist's own quantities by their names.
_BUILT_IN = re.compile(
    r"diameter|side|side_squared|volume|depth|depth_variance|cell_count(_q10|_median|_q90)?|empty_cell|count_below_\d+"
    r"|(estimation|approximation|plug_in)_error"
)


def warnings(stored: StoredRun) -> Iterator[Note]:
    """Yield each kind of warning that users' rules gave, with the number of replicates that gave it.

    Warnings that differ only in their numbers are of one kind.
    """
    counts: dict[str, Counter[str]] = {}
    first: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for curve, point in plan_points(stored.plan):
        for record in stored.replicates(curve, point).values():
            totals[curve.base] += 1
            for kind, text in {re.sub(r"[\d.eE+-]*\d", "0", text): text for text in record.warnings or ()}.items():
                first.setdefault(kind, text)
                counts.setdefault(kind, Counter())[curve.base] += 1
    for kind in sorted(counts, key=lambda kind: -counts[kind].total())[:_MOST_WARNINGS]:
        rules, total = ", ".join(counts[kind]), sum(totals[rule] for rule in counts[kind])
        yield note(
            "own.warned", rules=rules, count=counts[kind].total(), total=total, warning=foreign(first[kind], "stored")
        )
    if len(counts) > _MOST_WARNINGS:
        yield note("own.more_warnings", count=len(counts) - _MOST_WARNINGS)


def measurements(stored: StoredRun, curve: Curve, point: Point) -> dict[str, Row]:
    """Return by name the columns of diagnostics.csv for each quantity that a user's rule recorded at `point.m`."""
    records = [record.recorded or {} for record in stored.replicates(curve, point).values()]
    rows = {}
    for name in dict.fromkeys(name for record in records for name in record):
        estimate = Estimate.of(np.array([record[name] for record in records if name in record]))
        some = note("own.recorded_in_some", count=estimate.n, total=len(records))
        taken = _BUILT_IN.fullmatch(name) or (stored.plan.bias_variance and name in ERROR_PARTS)
        row = quantity(f"own_{name}" if taken else name, estimate.mean, estimate.std_error)
        rows[name] = row | {"note": (some,) if estimate.n < len(records) else ()}
    return rows
