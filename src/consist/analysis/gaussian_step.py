"""The notes on a row of the `cells` engine whose forest took a normal law for the label sums of its full cells."""

from consist.analysis.replicates import column
from consist.analysis.rows import GAUSSIAN
from consist.messages import Note, note
from consist.records.measurements import Measurement

# These shares of the excess were set by hand, and `make calibrate-forests` checks them.
_LABELLED_SHARE = 1e-3  # A row is labelled if more than this rests on the normal law,
_DOUBTFUL_ERROR = 0.05  # and it warns if that law's estimated error is larger than this.
_SPARSE_SHARE = 0.1  # A row of format 1 warns if more than this comes from nearly empty cells,
_FAR_TAIL = 1e-3  # or if it met no Bayes boundary and the excess itself is below this.


def notes(records: dict[int, Measurement]) -> list[Note]:
    """Return a note that the excess is approximate, if a noticeable part of it took a cell's label sum as normal, or
    [].

    `records` are the replicates of one curve at one m. Those in the store's format 1 may get a warning too.
    """
    first, mean = next(iter(records.values())), column(records, "excess").mean()
    if first.sparse_excess is not None:
        return [GAUSSIAN, *_of_format_1(records, mean)]
    if first.gaussian_excess is None or column(records, "gaussian_excess").mean() <= _LABELLED_SHARE * abs(mean):
        return []
    return [GAUSSIAN]


def doubtful_error(records: dict[int, Measurement]) -> float:
    """Return the estimated error in these replicates' mean excess from taking cells' label sums as normal.

    It is 0 if none was recorded, or if it is at most `_DOUBTFUL_ERROR` times the excess.
    """
    if next(iter(records.values())).gaussian_error is None:
        return 0.0
    error = float(column(records, "gaussian_error").mean())
    return error if error > _DOUBTFUL_ERROR * column(records, "excess").mean() else 0.0


def _of_format_1(records: dict[int, Measurement], mean: float) -> list[Note]:
    """Return a warning, or [], for old records (format 1), whose label sums were taken as normal in every cell.

    It warns if much of their `mean` excess comes from nearly empty cells, or from the normal law's far tail.
    """
    if column(records, "sparse_excess").mean() > _SPARSE_SHARE * mean:
        return [note("summary.sparse")]
    one_sided = not {1, 2} <= {side for record in records.values() for side in (1, 2) if (record.sides or 0) & side}
    return [note("summary.tails")] if one_sided and 0 < mean < _FAR_TAIL else []
