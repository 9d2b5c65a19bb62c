"""Errors that the standard error does not show, nearly all of `cells`. Each widens the interval, with a note.

Every replicate records what it knows of its own limits: the bias of its quadrature, the error of a normal law for the
labels, the loss in features of η that were too fine to resolve, and the loss that its search could have missed.
docs/cells.md lists the notes and their causes.
"""

import math

from consist.analysis import gaussian_step
from consist.analysis.bounds import largest_excess
from consist.analysis.estimates import Estimate
from consist.analysis.replicates import column
from consist.analysis.rows import Row
from consist.messages import Note, note
from consist.records.measurements import Measurement
from consist.records.plan import Curve, Plan, Point
from consist.records.point_budget import DEFENSIVE_SHARE, points_for

_RULE_OF_THREE = 3  # An event that is expected so many times is met with 95% chance, since e⁻³ = 0.05.
# These shares of the excess were set by hand, and `make gauntlet` checks them.
_NEGLIGIBLE = 1e-3  # A smaller bias gets no note, however small the standard error is.
_NOTICEABLE = 0.05  # A smaller loss that could have been missed gets no note.


def allow_for(plan: Plan, curve: Curve, point: Point, records: dict[int, Measurement], row: Row) -> list[Note]:
    """Widen the interval in `row`, the summary of `curve` at `point.m`, by the numerical errors of the `cells` engine.

    `records` are the replicates, which estimate those errors. Return a note for each error that matters.
    """
    first, notes = next(iter(records.values())), []
    if first.integration_error is not None:
        notes += _quadrature_bias(records, row)
    if size := gaussian_step.doubtful_error(records):
        _widen(row, 2 * size, 2 * size)
        notes.append(note("summary.gaussian_error", size=2 * size))
    if first.unresolved is not None:
        notes += _unresolved(float(column(records, "unresolved").mean()), row)
    if first.unseen is not None:
        notes += _unsearched(_RULE_OF_THREE * float(column(records, "unseen").mean()) / len(records), row)
    elif plan.problems[curve.problem].constant is None:
        defensive = DEFENSIVE_SHARE * points_for(point.values.get("n_trees", 1), plan.test_points) * len(records)
        notes += _without_enclosure(
            _RULE_OF_THREE / defensive, first.squared_range or largest_excess(plan, 0), records, row
        )
    if row.get("ci_high") is not None:
        row["ci_high"] = min(row["ci_high"], max(largest_excess(plan, 0), row["excess_risk"]))
    return notes


def empty_cells(records: dict[int, Measurement], row: Row) -> list[Note]:
    """Widen the interval in `row` upwards by the expected loss from empty cells, if none of the replicates met one.

    Return a note that says so, or [] and change nothing if that loss is too small to matter.
    """
    size = float(column(records, "empty_loss").mean())  # NaN if any replicate lacks it
    if not _matters(size, row):
        return []
    _widen(row, 0, size)
    return [note("summary.empty_cells", size=size)]


def _matters(size: float, row: Row) -> bool:
    """Return whether an error of this size is larger than the row's standard error, and not negligible."""
    return bool(size > max(row.get("std_error") or 0, _NEGLIGIBLE * row["excess_risk"]))


def _widen(row: Row, below: float, above: float) -> None:
    """Move the ends of the row's interval outwards by these amounts, if it has one."""
    if row.get("ci_high") is not None:
        row["ci_low"], row["ci_high"] = max(row["ci_low"] - below, 0.0), row["ci_high"] + above


def _quadrature_bias(records: dict[int, Measurement], row: Row) -> list[Note]:
    """Put the bias from inexact cell means of η, as the replicates measured it, in the summary's `row`.

    If it is significant, widen the row's interval by twice the bias and return a note. Otherwise return [].
    """
    bias = Estimate.of(column(records, "integration_error"))
    row["integration_error"] = bias.mean
    # Under squared loss this estimate is as noisy as the excess, so two standard errors would warn of 5% of good rows.
    significant = 3 if "variance" in row else 2
    if not (abs(bias.mean) > significant * bias.std_error and _matters(2 * abs(bias.mean), row)):
        return []
    _widen(row, 2 * max(bias.mean, 0), 2 * max(-bias.mean, 0))
    return [note("summary.integration")]


def _unresolved(size: float, row: Row) -> list[Note]:
    """Widen the row's interval both ways by `size`, the possible loss in features of η too fine to resolve.

    Return a note if that matters, and else [].
    """
    _widen(row, size, size)
    return [note("summary.unresolved", size=size)] if _matters(size, row) else []


def _unsearched(size: float, row: Row) -> list[Note]:
    """Widen the row's interval upwards by `size`, a loss that the random search for features of η could have missed.

    Return a note that says so, or [] and change nothing if it is small beside the excess or its standard error.
    """
    if size <= max(2 * row.get("std_error", math.inf), _NOTICEABLE * row["excess_risk"]):
        return []
    _widen(row, 0, size)
    return [note("summary.unsearched", size=size)]


def _without_enclosure(mass: float, stake: float, records: dict[int, Measurement], row: Row) -> list[Note]:
    """Return a note if a region that all test points missed could hold more than the row's excess risk, and else [].

    This is for an η that cannot be bounded on boxes. `mass` is that region's probability, and `stake` the largest loss
    in it. If no replicate saw both sides of the Bayes boundary, the interval grows by mass·stake.
    """
    if row["excess_risk"] >= mass * stake:
        return []
    sides = {record.sides for record in records.values()}
    if sides <= {0, 1} or sides <= {0, 2}:
        _widen(row, 0, mass * stake)
        return [note("summary.no_boundary")]
    return [note("summary.unseen", mass=mass)]
