"""diagnostics.csv: each quantity of the proof, beside its exact value and its bound."""

import math

import numpy as np

from consist.analysis import bounds, reported
from consist.analysis.estimates import Estimate
from consist.analysis.rows import ERROR_PARTS, Row, quantity, start_of_row
from consist.common.arrays import Array
from consist.messages import note
from consist.problems.losses import LOSSES
from consist.records.measurements import Diagnosis, ErrorParts
from consist.records.plan import Curve, Plan, Point, TheoryValue
from consist.records.stored import StoredRun, plan_points

_ERRORS = ("estimation_error", "approximation_error", "plug_in_error")
_PARTS_VERSION = 1
_QUANTILES = {"cell_count_q10": 0.1, "cell_count_median": 0.5, "cell_count_q90": 0.9}


def diagnostics(stored: StoredRun) -> list[Row]:
    """Return a row for each curve, m and quantity, including the quantities that users' rules recorded."""
    rows = []
    for curve, point in plan_points(stored.plan):
        start, caveats = _start(curve, point), (curve.caveat,) if curve.caveat else ()
        if records := stored.diagnostics(curve, point):
            for row in _rows(stored.plan, curve, point, records):
                of_trees = row["quantity"] in _ERRORS and point.values.get("n_trees", 1) > 1
                rows.append(start | row | {"note": caveats + (note("summary.of_trees"),) * of_trees})
        rows += [start | row for row in reported.measurements(stored, curve, point).values()]
    return rows


def parts_key(point: Point) -> str:
    """Return the store's key for the squared bias and the variance of a curve at the sample size `point.m`."""
    return f"{point.key} bias_variance {_PARTS_VERSION}"


def error_parts(stored: StoredRun) -> list[Row]:
    """Return a row for the squared bias and one for the variance, at each curve and m, with `bias_variance`.

    They are from the two fits, or from the engine's own measurement of the excess if that has them.
    """
    rows = []
    for curve, point in plan_points(stored.plan) if stored.plan.bias_variance else ():
        fitted = stored.first(ErrorParts, parts_key(point), stored.wanted[curve.label, point.m]).values()
        records = fitted or [own for own in stored.replicates(curve, point).values() if own.variance is not None]
        for name in ERROR_PARTS if records else ():
            found = Estimate.of(np.array([getattr(record, name) for record in records]))
            notes = (note("summary.unreliable", why=found.doubt),) if found.doubt else ()
            rows.append(_start(curve, point) | quantity(name, found.mean, found.std_error) | {"note": notes})
    return rows


def _start(curve: Curve, point: Point) -> Row:
    """Return the columns that say which curve and m a row is of."""
    return start_of_row(curve) | {"m": point.m, "k": point.values.get("k")}


def by_replicate(point: Point, records: list[Diagnosis]) -> dict[str, Array]:
    """Return by name the values, shape (replicates,), of each diagnostic that all `records` of one curve and m have.

    The variance of the depth is added if `point` has the depth's exact mean.
    """
    means = [record.means for record in records]
    found = {name: np.array([own[name] for own in means]) for name in means[0] if all(name in own for own in means)}
    if "depth_variance" in point.known:
        found["depth_variance"] = np.mean((sampled_cells(records, "depths") - point.known["depth"][0]) ** 2, axis=1)
    return found


def sampled_cells(records: list[Diagnosis], name: str) -> Array:
    """Return the field `name` of the records, shape (replicates, values): "counts" of points in sampled cells, or their
    "depths" in the tree.
    """
    return np.array([getattr(record, name) for record in records], float)


def _rows(plan: Plan, curve: Curve, point: Point, records: list[Diagnosis]) -> list[Row]:
    """Return a row with the value, standard error, exact value and bound of each diagnostic of `curve` at `point.m`.

    An error in η is measured as |error|, or squared under squared loss. The proof's bound on the estimation error is
    for binary labels only.
    """
    measured = {name: Estimate.of(values) for name, values in by_replicate(point, records).items()}
    counts = sampled_cells(records, "counts")
    known, power = dict(point.known), LOSSES[plan.loss].power
    if "estimation_error" in measured:
        # Minkowski's inequality, which for the power 1 is the triangle inequality.
        both = sum(measured[name].mean ** (1 / power) for name in ("estimation_error", "approximation_error"))
        known["plug_in_error"] = TheoryValue(bound=both**power)
        if curve.blind and plan.response == "binary":
            known["estimation_error"] = TheoryValue(bound=bounds.least_estimation_bound(counts, point.m, power))
    values = {name: (estimate.mean, estimate.std_error) for name, estimate in measured.items()}
    values |= {name: _quantile(counts, level) for name, level in _QUANTILES.items()}
    return [quantity(name, value, error, *known.get(name, ())) for name, (value, error) in values.items()]


def _quantile(counts: Array, level: float) -> tuple[float, float]:
    """Return the quantile at `level` of all the cell counts, which have shape (replicates, values), and its standard
    error.

    The error is that of the distribution function there, read back through the quantile function (Woodruff's method).
    """
    ordered = np.sort(counts, axis=None)

    def at(share: float) -> float:
        """Return the least count that has at least this share of all counts at or below it."""
        return float(ordered[min(max(math.ceil(share * len(ordered)) - 1, 0), len(ordered) - 1)])

    error = Estimate.of(np.mean(counts <= at(level), axis=1)).std_error
    return at(level), error if math.isnan(error) else (at(level + 2 * error) - at(level - 2 * error)) / 4
