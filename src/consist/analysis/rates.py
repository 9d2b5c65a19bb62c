"""rates.csv: each curve's slope and trend, beside what the theorem says of its schedule."""

import math
from dataclasses import replace

from consist.analysis import choices, slopes, verdicts
from consist.analysis.estimates import Estimate
from consist.analysis.replicates import excess, paths
from consist.analysis.rows import Row, in_doubt, start_of_row
from consist.analysis.slopes import Trend
from consist.messages import note
from consist.records.plan import Curve
from consist.records.stored import StoredRun

BENDS = note("rates.bends")
_REGRET = 0.005  # the typical share by which a search misses the least excess; set by hand


def rates(stored: StoredRun, summary: list[Row]) -> list[Row]:
    """Return a row for each curve, with the log-log slope of its excess risk in m, its trend and its verdict.

    `summary` supplies the notes on unreliable intervals.
    """
    doubtful = {(row["curve"], row["m"]) for row in summary if in_doubt(row)}
    return [start_of_row(curve) | _rate(stored, curve, doubtful) for curve in stored.plan.curves]


def to_fit(stored: StoredRun, curve: Curve) -> dict[int, Estimate]:
    """Return a curve's mean excess risk at each m, with its standard error, for fitting the slope.

    If a parameter is `best`, the errors are widened: a chosen value is not quite the best, which no number of its
    replicates would show.
    """
    records = {point.m: stored.replicates(curve, point) for point in curve.points}
    found, regret = {m: excess(own) for m, own in records.items() if own}, _REGRET * bool(curve.best)
    return {m: replace(e, std_error=math.hypot(e.std_error, regret * e.mean)) for m, e in found.items()}


def _rate(stored: StoredRun, curve: Curve, doubtful: set[tuple[str, int]]) -> Row:
    """Return one curve's columns of rates.csv. `doubtful` holds each (label, m) whose interval is unreliable."""
    estimates = to_fit(stored, curve)
    row: Row = dict.fromkeys(["slope", "slope_low", "slope_high", "m_from", "m_to"])
    trend, notes = Trend.INCONCLUSIVE, []
    if slope := slopes.fit(estimates, paths(stored, curve)):
        row = dict(zip(row, (slope.value, slope.low, slope.high, slope.m_from, slope.m_to), strict=True))
        trend = slope.trend
        if slope.bends:
            notes.append(BENDS)
        if slope.m_to < curve.points[-1].m:
            notes.append(note("rates.unresolved"))
        if any((curve.label, m) in doubtful for m in estimates if slope.m_from <= m <= slope.m_to):
            notes.append(note("rates.unreliable"))
        if len(sizes := {point.values.get("n_trees", 1) for point in curve.points}) == 1 and not sizes & {1, math.inf}:
            notes.append(note("rates.fixed_trees"))
    elif estimates and not any(estimate.mean for estimate in estimates.values()):
        trend = Trend.ZERO
        if not stored.plan.indifferent(curve):
            notes.append(note("rates.zero"))
    else:
        notes.append(note("rates.too_few"))
    if any(key == point.key for key, _ in stored.failures for point in curve.points):
        notes.append(note("rates.failed"))
    verdict: Row = {"trend": trend, "conditions": curve.conditions, "reason": curve.reason}
    if curve.best == "depth":
        notes.append(note("best.of_cells"))
    if any(other.best for other in stored.plan.curves):
        verdict |= choices.exponent(curve, row["m_from"], row["m_to"])
    return row | verdict | verdicts.columns(stored.plan, curve) | {"note": tuple(notes)}
