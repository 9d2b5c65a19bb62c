"""The quantities of the proof, averaged over a replicate's cells. Both engines report them this way."""

import numpy as np

from consist.common.arrays import Array
from consist.problems.losses import Loss
from consist.records.measurements import Diagnosis
from consist.rules.exact import THRESHOLDS
from consist.rules.parts.sums import Cells

VERSION = 1
POINTS = 128  # test points whose cells a replicate describes
KEPT = 32  # values of N and of T that a record keeps, since quantiles do not average


def describe(partitions: list[Cells], eta: Array, loss: Loss) -> Diagnosis:
    """Return the means over test points and partitions of the quantities in the proof of consistency.

    Each of `partitions` holds one tree's cells at the same n test points, where E[Y | x] is `eta`. The record also
    keeps `KEPT` single values of a cell's number N of training points and, if it is known, of its depth T.
    """
    each = [_quantities(cells, eta, loss) for cells in partitions]
    pooled = {name: np.concatenate([quantities[name] for quantities in each]) for name in each[0]}
    # The first points of a Sobol sequence are themselves well spread. They take the partitions in turn.
    kept = np.arange(KEPT) % len(partitions) * eta.shape[-1] + np.arange(KEPT)
    means = {name: float(values.mean()) for name, values in pooled.items()}
    depths = [int(value) for value in pooled["depth"][kept]] if "depth" in pooled else None
    return Diagnosis(means, [int(value) for value in pooled["cell_count"][kept]], depths)


def _quantities(cells: Cells, eta: Array, loss: Loss) -> dict[str, Array]:
    """Return each quantity that these cells allow, by name, as an array with a value for each of the n test points.

    They are the cell's size and depth, its count of training points, whether that is small, and the errors η̂ − η̄, η̄
    − η and η̂ − η, where η̄ is the cell's mean of η. An error is given as its absolute value to the loss's power,
    summed over the classes if there are several.
    """
    n, found = cells.count, {}
    if cells.width is not None:
        squares = cells.width**2
        found["diameter"] = np.sqrt(squares.sum(axis=0))
        found["side"], found["side_squared"] = cells.width.mean(axis=0), squares.mean(axis=0)
        found["volume"] = cells.width.prod(axis=0)
    if cells.diameter is not None:
        found["diameter"] = cells.diameter
    if cells.depth is not None:
        found["depth"] = cells.depth
    found |= {"cell_count": n, "empty_cell": n == 0} | {f"count_below_{t}": n < t for t in THRESHOLDS}
    estimate = cells.estimate(loss.empty)
    errors = {"plug_in_error": estimate - eta}
    if cells.mean is not None:
        errors = {"estimation_error": estimate - cells.mean, "approximation_error": cells.mean - eta} | errors
    return found | {name: np.atleast_2d(np.abs(error) ** loss.power).sum(axis=0) for name, error in errors.items()}
