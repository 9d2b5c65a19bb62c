"""The user's function from points to the names of their cells, held to what counting needs of it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.messages import note
from consist.plugins.isolation import IsolatedState, Shared
from consist.plugins.recording import users_rule
from consist.rules.parts.trial import Sample

_LOOKED_AT, _ASKED_AGAIN = 1024, 16  # points


class UserNaming:
    """Training and test points are named in separate calls, so a name must not depend on the rest of its call."""

    def __init__(self, fit: Callable[..., Any], shared: Shared, sample: Sample, rng: np.random.Generator) -> None:
        self._stream, self._private = sample.stream, IsolatedState(shared, sample.stream("shared"))
        self._form: Array | None = None  # the length and the type of the first name
        with users_rule(self._stream("globals")), self._private:
            self._by_rows = fit(*sample.rows(), rng)

    def __call__(self, x: Array) -> Array:
        names = self._ask(x)
        if self._form is None:
            self._form = np.empty(len(names), float if names.dtype.kind == "f" else np.int64)
            self._ask_again(x[:, :_LOOKED_AT], names[:, :_LOOKED_AT])
        alike = names.astype(self._form.dtype, copy=False)  # 1 and 1.0 are one name
        _require(len(names) == len(self._form) and (names.dtype.kind != "f" or np.array_equal(alike, names)))
        return alike

    def _ask(self, x: Array) -> Array:
        with users_rule(self._stream("globals")), self._private:
            names = np.asarray(self._by_rows(x.T.copy()))
        if names.dtype.kind not in "biuf" or names.ndim not in (1, 2) or len(names) != x.shape[1]:
            raise ValueError(note("stored.bad_cells").words("en"))
        if np.isnan(names).any():
            raise ValueError(note("stored.nan_cell").words("en"))
        return np.atleast_2d(names.T)

    def _ask_again(self, x: Array, names: Array) -> None:
        """Renumbering, centring and scaling show most in the points with the highest or the lowest names."""
        order = np.lexsort(names)
        for some in order[-_ASKED_AGAIN:], order[:_ASKED_AGAIN], order[::-4]:
            _require(np.array_equal(self._ask(x[:, some]), names[:, some]))


def _require(steady: bool) -> None:
    if not steady:
        raise ValueError(note("stored.unsteady_cells").words("en"))
