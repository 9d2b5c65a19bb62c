"""What a row of the `cells` engine says about a forest's Gaussian step: nothing, a label, or a warning too."""

from consist.analysis.replicates import column
from consist.analysis.rows import GAUSSIAN
from consist.messages import Note, note
from consist.records.measurements import Measurement

_LABELLED_SHARE = 1e-3  # of the excess
_DOUBTFUL_ERROR = 0.05  # docs/cells.md has the measurements behind it


def notes(records: dict[int, Measurement]) -> list[Note]:
    first, mean = next(iter(records.values())), column(records, "excess").mean()
    if first.sparse_excess is not None:
        return [GAUSSIAN, *_first_release(records, mean)]
    if first.gaussian_excess is None or column(records, "gaussian_excess").mean() <= _LABELLED_SHARE * abs(mean):
        return []
    doubtful = first.gaussian_error is not None and column(records, "gaussian_error").mean() > _DOUBTFUL_ERROR * mean
    return [GAUSSIAN, note("summary.tails")] if doubtful else [GAUSSIAN]


def _first_release(records: dict[int, Measurement], mean: float) -> list[Note]:
    """Its folders still open, and it took the step in every cell."""
    if column(records, "sparse_excess").mean() > 0.1 * mean:
        return [note("summary.sparse")]
    one_sided = not {1, 2} <= {side for record in records.values() for side in (1, 2) if (record.sides or 0) & side}
    return [note("summary.tails")] if one_sided and 0 < mean < 1e-3 else []
