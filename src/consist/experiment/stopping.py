"""How many replicates each point gets. That follows from the values alone, so resuming changes nothing."""

import math

import numpy as np

from consist.analysis.estimates import FEWEST, Estimate
from consist.analysis.replicates import column, excess
from consist.common.arrays import Array
from consist.records.measurements import Measurement
from consist.records.plan import Curve, Point
from consist.records.stored import StoredRun, plan_points

# These are set by hand. `make calibrate-precision` measures the bias and coverage that they give.
_PER_SQUARED_SKEW = 16  # replicates; Cochran's rule of thumb for a normal mean has this form
_MARGIN = 1.1  # on the replicates that seem to be needed, so that the next round is likely to be the last
_LEAST_GROWTH, _MOST_GROWTH = 1.2, 4  # of the replicates, in one round


def decide(stored: StoredRun) -> StoredRun:
    """Set `stored.wanted`, each curve's number of replicates at each m, from the records so far. Return `stored`."""
    for curve, point in plan_points(stored.plan):
        stored.wanted[curve.label, point.m] = _wanted(stored, curve, point)
    return stored


def _wanted(stored: StoredRun, curve: Curve, point: Point) -> int:
    """Return how many replicates `curve` needs at `point.m`, by applying `next_round` to its stored values in rounds.

    Without a target `precision` it is the curve's fixed number.
    """
    n, plan = curve.replicates, stored.plan
    if not plan.precision or plan.indifferent(curve):
        return n
    while n < plan.max_replicates and len(records := stored.first(Measurement, point.key, n)) == n:
        more = next_round(column(records, "excess"), excess(records), plan.precision)
        if more == n:
            break
        n = min(more, plan.max_replicates)
    return n


def next_round(values: Array, estimate: Estimate, precision: float) -> int:
    """Return the number of replicates to have next, for a relative standard error of `precision`.

    `values` are the replicates so far, and to return their number means to stop. A sample that has missed the rare
    large values looks both low and precise, so stopping at the first chance is biased low. We stop only when the skew
    is small for n, and with a margin for the error of the standard error.
    """
    n = estimate.n
    if n < FEWEST or estimate.mean <= 0:
        return max(FEWEST, 2 * n)
    kurtosis = float(np.mean(((values - estimate.mean) / (estimate.std_error or 1)) ** 4)) / n**2
    cautious = estimate.error / estimate.mean * (1 + math.sqrt(max(kurtosis - 1, 0) / (4 * n)))
    needed = max(n * (cautious / precision) ** 2, _PER_SQUARED_SKEW * estimate.skew**2)
    return n if needed <= n else math.ceil(min(max(_MARGIN * needed, _LEAST_GROWTH * n), _MOST_GROWTH * n))
