"""Calling the function that a user's `partition_rule` returns, which gives the name of each point's cell.

Training and test points are named in separate calls and matched by name. So a name must depend on its point alone,
and we check that by asking about some points twice.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.messages import note
from consist.plugins.isolation import IsolatedState, Shared
from consist.plugins.predictions import refusal
from consist.plugins.recording import running_users_rule
from consist.rules.parts.trial import Sample

_LOOKED_AT, _ASKED_AGAIN = 1024, 16  # points; set by hand, and tested on six ways of naming that depend on the call


class UserCellNames:
    """A user's partition, fitted to one training set."""

    def __init__(self, fit: Callable[..., Any], shared: Shared, sample: Sample, rng: np.random.Generator) -> None:
        """Fit the partition by calling the user's `fit(X, y, rng)`, which returns a function from points to cells.

        `shared` lists the user's global objects, of which this fit gets its own copy.
        """
        self._stream, self._private = sample.stream, IsolatedState(shared, sample.stream("shared"))
        self._first_name: Array | None = None  # only its length and its type matter
        with running_users_rule(self._stream("globals")), self._private:
            self._by_rows = fit(*sample.rows(), rng)

    def __call__(self, x: Array) -> Array:
        """Return an identifier of the cell of each of the (d, n) points x, shape (numbers in an identifier, n).

        Two points share a cell if their columns are equal. A ValueError is raised if the user's function is found to
        give a point different identifiers in different calls.
        """
        names = self._names(x)
        if self._first_name is None:
            self._first_name = np.empty(len(names), float if names.dtype.kind == "f" else np.int64)
            self._ask_again(x[:, :_LOOKED_AT], names[:, :_LOOKED_AT])
        alike = names.astype(self._first_name.dtype, copy=False)  # 1 and 1.0 are one name
        _require_same(len(names) == len(self._first_name) and (names.dtype.kind != "f" or (alike == names).all()))
        return alike

    def _names(self, x: Array) -> Array:
        """Return the user's identifier of the cell of each of the (d, n) points x, shape (numbers in an identifier, n).

        A wrong shape, a NaN or a value that is not a number raises a ValueError.
        """
        with running_users_rule(self._stream("globals")), self._private:
            names = np.asarray(self._by_rows(x.T.copy()))
        if names.ndim not in (1, 2) or len(names) != x.shape[1]:
            said = note("stored.returned_array", cause=note("stored.bad_cells"), shape=str(names.shape))
            raise ValueError(said.words("en"))
        if names.dtype.kind not in "biuf":
            raise refusal(note("stored.bad_cells"), repr(names.tolist()[0]))
        if np.isnan(names).any():
            raise ValueError(note("stored.nan_cell").words("en"))
        return np.atleast_2d(names.T)

    def _ask_again(self, x: Array, names: Array) -> None:
        """Raise a ValueError unless subsets of the (d, n) points x get the same cells, `names`, as in the full call.

        Renumbering, centring and scaling show most in the points with the highest or the lowest names.
        """
        order = np.lexsort(names)
        for some in order[-_ASKED_AGAIN:], order[:_ASKED_AGAIN], order[::-4]:
            _require_same(np.array_equal(self._names(x[:, some]), names[:, some]))


def _require_same(same: bool) -> None:
    """Unless `same`, fail with the message that a cell's name changed from one call to another."""
    if not same:
        raise ValueError(note("stored.unsteady_cells").words("en"))
