"""differences.csv: each curve minus its baseline, replicate by replicate.

Rules share their training sets, so pairing narrows the interval.
"""

import math
from dataclasses import replace

import numpy as np

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import excess
from consist.analysis.rows import GAUSSIAN, Row, has, in_doubt, start_of_row
from consist.messages import note
from consist.records.plan import Curve, Plan
from consist.records.stored import StoredRun


def _baseline(plan: Plan, curve: Curve) -> Curve | None:
    """Return the curve on the same problem that the config's `baseline` names, or None if there is none or it is this
    one.

    If it names several, return the one that shares most settings with this curve.
    """
    named = [c for c in plan.curves if c.problem == curve.problem and plan.baseline in (c.base, c.series)]
    if any(other is curve for other in named):
        return None
    return max(named, key=lambda other: len(other.settings.items() & curve.settings.items()), default=None)


def differences(stored: StoredRun, summary: list[Row]) -> list[Row]:
    """Return a row for each curve and m with its mean excess risk less the baseline curve's, and a paired 95% interval.

    The notes on the rows of `summary` carry over. A curve with no baseline has no rows.
    """
    summaries, rows = {(row["curve"], row["m"]): row for row in summary}, []
    for curve in stored.plan.curves:
        if not (baseline := _baseline(stored.at(curve, curve.points[0]).plan, curve)):
            continue
        others = {point.m: point for point in baseline.points}
        for point, other in ((point, others[point.m]) for point in curve.points if point.m in others):
            ours, theirs = stored.replicates(curve, point), stored.replicates(baseline, other)
            gaps = np.array([ours[i].excess - theirs[i].excess for i in ours if i in theirs])
            if len(gaps) < 2:
                continue
            gap, pair = Estimate.of(gaps), [summaries[one.label, point.m] for one in (curve, baseline)]
            # Rare flips of a vote that one curve has not seen are missing from the gaps too.
            unseen = math.hypot(*(own.expected_error for own in map(excess, (ours, theirs)) if own.misses_variance))
            gap = replace(gap, expected_error=unseen)
            low, high = gap.interval() if gap.error else (None, None)
            remarks = {
                note("summary.equal_pairs"): not gap.error,
                note("summary.unreliable", why=gap.doubt): bool(gap.doubt),
                note("rates.failed"): any(has(row, "summary.failed") for row in pair),
                note("rates.doubtful_pair"): not gap.doubt and any(map(in_doubt, pair)),
                GAUSSIAN: any(has(row, GAUSSIAN.code) for row in pair),
            }
            row = {"m": point.m, "baseline": baseline.label, "replicates": gap.n, "difference": gap.mean}
            row |= {"std_error": gap.std_error, "ci_low": low, "ci_high": high}
            rows.append(start_of_row(curve) | row | {"note": tuple(filter(remarks.get, remarks))})
    return rows
