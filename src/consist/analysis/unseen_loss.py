"""What the error bar of a row of the `cells` engine does not show. It widens the interval, with a note."""

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import column
from consist.analysis.rows import Row
from consist.engines.cells.engine import resolution
from consist.messages import Note, note
from consist.records.measurements import Measurement
from consist.records.plan import Curve, Plan, Point

_NOTICEABLE = 0.05  # of the excess


def allow_for(plan: Plan, curve: Curve, point: Point, records: dict[int, Measurement], row: Row) -> list[Note]:
    """Changes the row, and returns its notes."""
    first, notes = next(iter(records.values())), []
    if first.integration_error is not None:
        notes += _integration(records, row)
    if first.unresolved is not None:
        notes += _unresolved(float(column(records, "unresolved").mean()), row)
    if first.unseen is not None:
        return notes + _unseen(3 * float(column(records, "unseen").mean()) / len(records), row)
    if plan.problems[curve.problem].constant is None:
        mass = resolution(point.values.get("n_trees", 1), plan.test_points, len(records))
        notes += _no_guarantee(mass, records, row)
    return notes


def _matters(size: float, row: Row) -> bool:
    return bool(size > max(row.get("std_error") or 0, 1e-3 * row["excess_risk"]))


def _widen(row: Row, below: float, above: float) -> None:
    if row.get("ci_high") is not None:
        row["ci_low"], row["ci_high"] = max(row["ci_low"] - below, 0.0), min(row["ci_high"] + above, 1.0)


def _integration(records: dict[int, Measurement], row: Row) -> list[Note]:
    bias = Estimate.of(column(records, "integration_error"))
    row["integration_error"] = bias.mean
    if not (abs(bias.mean) > 2 * bias.std_error and _matters(2 * abs(bias.mean), row)):
        return []
    _widen(row, 2 * max(bias.mean, 0), 2 * max(-bias.mean, 0))
    return [note("summary.integration")]


def _unresolved(size: float, row: Row) -> list[Note]:
    _widen(row, size, size)
    return [note("summary.unresolved", size=size)] if _matters(size, row) else []


def _unseen(size: float, row: Row) -> list[Note]:
    """A loss larger than this would have been met, with 95% chance, in the part of the search that was sampled."""
    if size <= max(2 * row.get("std_error", 1), _NOTICEABLE * row["excess_risk"]):
        return []
    _widen(row, 0, size)
    return [note("summary.unsearched", size=size)]


def _no_guarantee(mass: float, records: dict[int, Measurement], row: Row) -> list[Note]:
    """η is a function, which has no enclosures, or the folder is from a release that used none."""
    if row["excess_risk"] >= mass:
        return []
    sides = {record.sides for record in records.values()}
    if sides <= {0, 1} or sides <= {0, 2}:
        _widen(row, 0, mass)
        return [note("summary.no_boundary")]
    return [note("summary.unseen", mass=mass)]
