"""The stored replicates of a point, as arrays and estimates."""

from collections.abc import Mapping

import numpy as np

from consist.analysis.estimates import Estimate
from consist.analysis.slopes import Paths
from consist.common.arrays import Array
from consist.records.measurements import Measurement
from consist.records.plan import Curve
from consist.records.stored import StoredRun


def column(records: Mapping[int, Measurement], name: str) -> Array:
    """Return one field of these records, as an array of shape (replicates,)."""
    return np.array([getattr(record, name) for record in records.values()], float)


def excess(records: Mapping[int, Measurement]) -> Estimate:
    """Return the mean excess risk of these replicates, allowing for the variance that rare changes of vote add."""
    variance = float(np.mean([record.vote_variance or 0 for record in records.values()]))
    return Estimate.of(column(records, "excess"), variance)


def paths(stored: StoredRun, curve: Curve) -> Paths:
    """Return a curve's excess risks as {m: {path: excess}}, or {} unless the run has `growing_sample`.

    A path is one replicate's sequence of nested training sets, so values of one path are dependent across m.
    """
    if not any(point.path for point in curve.points):
        return {}
    return {
        point.m: {(point.path or point.key, i): record.excess for i, record in stored.replicates(curve, point).items()}
        for point in curve.points
    }
