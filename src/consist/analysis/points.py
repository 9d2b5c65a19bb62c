"""points.csv and estimates.csv: the bias and the variance of a rule's estimate at each point that `at` names.

Under `sample` a replicate gives one estimate, and the variance is the sample variance of those, with the jackknife's
standard error. Under `cells` a replicate gives an unbiased estimate of each column directly.
"""

import math
from collections.abc import Iterator

import numpy as np

from consist.analysis.estimates import Estimate
from consist.analysis.rows import Row, start_of_row
from consist.common.arrays import Array
from consist.common.streams import digest
from consist.messages import note
from consist.records.measurements import PointValues
from consist.records.plan import Plan, Point
from consist.records.stored import StoredRun, plan_points

VERSION = 1
_ESTIMATED = ("mean", "bias", "variance", "squared_error")


def key(plan: Plan, point: Point) -> str:
    """Return the store's key for a curve's estimates at the points `plan.at` and the sample size `point.m`, or "" if
    `plan.at` is empty.
    """
    return f"{point.key} at_points {digest(plan.at)} {VERSION}" if plan.at else ""


def _series(stored: StoredRun) -> Iterator[tuple[Row, list[int], float, dict[str, Array]]]:
    """Yield a tuple for each curve, m, point x in `plan.at` and class.

    It holds the columns that identify the row, the replicates' numbers, the true η(x), and each recorded quantity by
    name, with shape (replicates,).
    """
    for curve, point in plan_points(stored.plan):
        records = stored.first(PointValues, key(stored.plan, point), stored.wanted[curve.label, point.m])
        if first := next(iter(records.values()), None):
            truth = np.transpose(first.truth)  # of shape (points,) or (points, classes)
            values = {name: np.transpose([own.values[name] for own in records.values()]) for name in first.values}
            for place in np.ndindex(truth.shape):
                numbers = {name: i + 1 for name, i in zip(("point", "class"), place, strict=False)}
                own = {name: array[place] for name, array in values.items()}
                yield start_of_row(curve) | {"m": point.m} | numbers, list(records), float(truth[place]), own


def points(stored: StoredRun) -> list[Row]:
    """Return the rows of points.csv, one for each curve, m, point x in `plan.at` and class.

    A row has η(x) and the estimate's mean, bias, variance and squared error, with standard errors. What is undefined is
    None.
    """
    rows = []
    for start, _, truth, values in _series(stored):
        if "estimate" in values:
            values = _from_estimates(values["estimate"], truth)
        found = {name: Estimate.of(own) for name, own in ({"mean": truth + values["bias"]} | values).items()}
        row = {"truth": truth}
        for name in _ESTIMATED:
            row |= {name: found[name].mean, f"{name}_std_error": found[name].std_error}
        doubt = next(filter(None, (own.doubt for own in found.values())), None)
        notes = (note("summary.unreliable", why=doubt),) if doubt else ()
        defined = {name: None if math.isnan(value) else value for name, value in row.items()}
        rows.append(start | defined | {"note": notes})
    return rows


def _from_estimates(estimate: Array, truth: float) -> dict[str, Array]:
    """Return arrays whose means estimate the "mean", "bias", "variance" and "squared_error" of an estimator without
    bias.

    `estimate` holds n independent estimates of `truth`, and each array has shape (n,). Those of the variance are the
    jackknife's pseudo-values; for n < 3 there is just the sample variance.
    """
    n, deviation = len(estimate), estimate - estimate.mean()
    variance = np.sum(deviation**2) / (n - 1) if n > 1 else math.nan
    pseudo = (n * deviation**2 - variance) / (n - 2) if n > 2 else np.array([variance])
    return {"mean": estimate, "bias": estimate - truth, "variance": pseudo, "squared_error": (estimate - truth) ** 2}


def estimates(stored: StoredRun) -> list[Row]:
    """Return a row for each replicate's estimate at each point. The `cells` engine fits no rule, and gives none."""
    return [
        start | {"replicate": replicate, "estimate": estimate}
        for start, replicates, _, values in _series(stored)
        if "estimate" in values
        for replicate, estimate in zip(replicates, values["estimate"].tolist(), strict=True)
    ]
