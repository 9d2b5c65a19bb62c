"""What the tables say of a parameter that was `best`, or was chosen by cross-validation."""

import numpy as np

from consist.analysis.rows import Row
from consist.messages import Note, note
from consist.records.measurements import Measurement
from consist.records.plan import Curve, Point

_NORMAL = 1.96  # the 97.5% point of the standard normal law
_QUARTILES = {"chosen_median": 0.5, "chosen_q25": 0.25, "chosen_q75": 0.75}


def chosen(records: dict[int, Measurement]) -> Row:
    """Return the columns chosen_median, chosen_q25 and chosen_q75 of the parameter values that cross-validation chose
    in these replicates, or {} if it chose none.
    """
    if not (values := [record.chosen for record in records.values() if record.chosen is not None]):
        return {}
    return {name: np.quantile(values, level, method="inverted_cdf").item() for name, level in _QUARTILES.items()}


def notes(curve: Curve, point: Point) -> list[Note]:
    """Return notes on the search for the curve's `best` value at `point.m`: that it ended at the edge of its range, or
    that the excess was jagged in the parameter.
    """
    if not point.choice:
        return []
    remarks = {"best.at_edge": point.choice.at_edge, "best.jagged": point.choice.jagged}
    return [note(code, name=curve.best) for code, holds in remarks.items() if holds]


def exponent(curve: Curve, m_from: int | None, m_to: int | None) -> Row:
    """Return the slope of log(best parameter value) on log m, from m_from to m_to, as columns of rates.csv.

    They are best (the parameter's name), exponent, exponent_low and exponent_high; the last three are None with fewer
    than three sizes. The searches' errors give the 95% interval, which is scaled up if a χ² test shows more scatter.
    """
    from scipy.special import chdtrc, stdtrit

    row: Row = {"best": curve.best or None, "exponent": None, "exponent_low": None, "exponent_high": None}
    used = [
        (point.m, point.choice.logarithm, point.choice.error)
        for point in curve.points
        if point.choice and point.choice.logarithm is not None and (m_from or 0) <= point.m <= (m_to or 0)
    ]
    if len(used) < 3:
        return row
    m, y, error = np.array(used, float).T
    x = np.log(m) - np.log(m).mean()
    weight = x / (x @ x)
    slope, freedom = float(weight @ y), len(x) - 2
    reach = _NORMAL * np.linalg.norm(weight * error)
    misfit = y - y.mean() - slope * x
    if chdtrc(freedom, np.sum((misfit / np.maximum(error, 1e-9)) ** 2)) < 0.05:
        reach = max(reach, stdtrit(freedom, 0.975) * np.linalg.norm(misfit) / np.sqrt(freedom * (x @ x)))
    return row | {"exponent": slope, "exponent_low": float(slope - reach), "exponent_high": float(slope + reach)}
