"""summary.csv and replicates.csv: the mean excess risk at each curve and m with its interval, and each replicate."""

import math
from collections.abc import Iterable

from consist.analysis import bounds, choices, gaussian_step, unseen_loss
from consist.analysis.estimates import Estimate
from consist.analysis.replicates import column, excess
from consist.analysis.rows import ERROR_PARTS, Row, start_of_row
from consist.messages import Note, note
from consist.records.measurements import Measurement, Risks
from consist.records.plan import Curve, Point
from consist.records.stored import StoredRun, plan_points

_COLUMNS = [
    "curve", "rule", "d", "m", "k", "n_trees", "engine", "replicates", "excess_risk", "std_error", "ci_low",
    "ci_high", "risk", "bayes_risk", "tree_excess", "integration_error", "note",
]  # fmt: skip
_OF_REPLICATE = ("curve", "rule", "d", "m", "replicate", "excess_risk", "error", "engine", "chosen")


def summary(stored: StoredRun) -> list[Row]:
    """Return the rows of summary.csv: each curve's parameters and mean excess risk at each m, with its 95% interval.

    All rows have the same columns, with None where one does not apply.
    """
    curves = stored.plan.curves
    own = [name for curve in curves for point in curve.points for name in point.values]
    loss = {} if stored.plan.loss == "zero_one" else {"loss": stored.plan.loss}
    taken = {*_COLUMNS, *own, *loss, *(ERROR_PARTS if loss else ())}
    rows = []
    for curve in curves:
        columns = dict.fromkeys(stored.plan.params) | dict(curve.columns)
        params = {f"param_{name}" if name in taken else name: value for name, value in columns.items()}
        for point in curve.points:
            values = {name: v for name, v in point.values.items() if name not in _COLUMNS or name in ("k", "n_trees")}
            measured = _measured(stored.at(curve, point), curve, point)
            rows.append(start_of_row(curve) | {"m": point.m} | loss | values | params | measured)
    return _filled(rows, [*_COLUMNS[:-1], *(name for row in rows for name in row if name != "note"), "note"])


def _filled(rows: list[Row], names: Iterable[str]) -> list[Row]:
    """Return the rows with the named columns first, and with None where a row had no such column."""
    blank = dict.fromkeys(names)
    return [blank | row for row in rows]


def _measured(stored: StoredRun, curve: Curve, point: Point) -> Row:
    """Return the measured columns of summary.csv for `curve` at `point.m`: excess risk, interval, risk and notes."""
    plan, records = stored.plan, stored.replicates(curve, point)
    problem, wanted = plan.problems[curve.problem], stored.wanted[curve.label, point.m]
    bayes = risks.bayes_risk if (risks := stored.single(Risks, problem.key)) else None
    row: Row = {"engine": curve.engine, "replicates": len(records), "bayes_risk": bayes}
    notes = [point.doubt] if point.doubt else []
    if failed := sum((point.key, i) in stored.failures for i in range(wanted)):
        notes.append(note("summary.failed" if records else "summary.all_failed", failed=failed, wanted=wanted))
    if len(records) + failed < wanted:
        notes.append(note("summary.incomplete"))
    if records:
        estimate = excess(records)
        row |= {"excess_risk": estimate.mean, "risk": None if bayes is None else bayes + estimate.mean}
        worst = bounds.largest_excess(plan, bayes or 0)
        if column(records, "excess").max() > worst:  # a user's estimate of η may leave [0, 1]
            worst = math.inf
        if plan.indifferent(curve):
            row |= {"std_error": 0.0, "ci_low": 0.0, "ci_high": 0.0}
        else:
            row |= _interval(estimate, worst, curve.engine == "cells" and problem.constant is not None, notes)
            if plan.precision and not estimate.meets(plan.precision) and len(records) == wanted:
                notes.append(note("summary.imprecise"))
        if next(iter(records.values())).tree_excess is not None:
            row["tree_excess"] = float(column(records, "tree_excess").mean())
        notes += gaussian_step.notes(records)
        if next(iter(records.values())).variance is not None:  # noise can put an estimate of a tiny part below 0
            row |= {name: max(float(column(records, name).mean()), 0.0) for name in ERROR_PARTS}
        row |= choices.chosen(records)
        notes += unseen_loss.empty_cells(records, row)
        if curve.engine == "cells":
            notes += unseen_loss.allow_for(plan, curve, point, records, row)
    return row | {"note": (*notes, *choices.notes(curve, point))}


def _interval(estimate: Estimate, worst: float, summable: bool, notes: list[Note]) -> Row:
    """Return the columns std_error, ci_low and ci_high of a mean excess risk, and append any reason for doubt to
    `notes`.

    One replicate gives {}. `worst` is the largest possible excess. `summable` says that the engine may compute the
    excess exactly, so that equal replicates are no cause for doubt.
    """
    if estimate.n == 1:
        notes.append(note("summary.one_replicate"))
        return {}
    if estimate.mean == 0:
        notes.append(note("summary.zero"))
        interval = {"ci_low": 0.0, "ci_high": worst * (1 - 0.025 ** (1 / estimate.n))} if worst < math.inf else {}
        return {"std_error": 0.0} | interval
    if estimate.mean < 0:  # a forest's squared bias is a product of independent estimates
        notes.append(note("summary.unreliable", why=note("summary.below_zero")))
        return {"std_error": estimate.std_error, "ci_low": 0.0, "ci_high": estimate.interval()[1] - estimate.mean}
    doubt = estimate.doubt or (note("summary.all_equal") if estimate.std_error == 0 and not summable else None)
    if doubt:
        notes.append(note("summary.unreliable", why=doubt))
    low, high = estimate.interval()
    return {"std_error": estimate.std_error, "ci_low": max(low, 0.0), "ci_high": max(min(high, worst), estimate.mean)}


def replicates(stored: StoredRun) -> list[Row]:
    """Return a row for each replicate of each curve at each m, with its excess risk or the error that it raised.

    The value that cross-validation chose, and whatever a user's rule recorded, are further columns.
    """
    rows = []
    for curve, point in plan_points(stored.plan):
        have, start = stored.replicates(curve, point), start_of_row(curve) | {"m": point.m}
        for i in range(stored.wanted[curve.label, point.m]):
            error = stored.failures.get((point.key, i))
            if i in have or error:
                row = start | {"replicate": i, "excess_risk": None, "error": error, "engine": curve.engine}
                rows.append(row | _of_replicate(have[i]) if i in have else row)
    return _filled(rows, (name for row in rows for name in row))


def _of_replicate(record: Measurement) -> Row:
    """Return a replicate's measured columns. A recorded name that is one of our own columns gains the prefix own_."""
    own = {f"own_{name}" if name in _OF_REPLICATE else name: value for name, value in (record.recorded or {}).items()}
    return {"excess_risk": record.excess} | ({} if record.chosen is None else {"chosen": record.chosen}) | own
