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
    return np.array([getattr(record, name) for record in records.values()], float)


def excess(records: Mapping[int, Measurement]) -> Estimate:
    variance = float(np.mean([record.vote_variance or 0 for record in records.values()]))
    return Estimate.of(column(records, "excess"), variance)


def paths(stored: StoredRun, curve: Curve) -> Paths:
    """Each point's values by the growing sample that they come from. A curve of several runs may have several."""
    if not any(point.path for point in curve.points):
        return {}
    return {
        point.m: {(point.path or point.key, i): record.excess for i, record in stored.replicates(curve, point).items()}
        for point in curve.points
    }
