"""Collecting what a user's rule says while it runs: its warnings, and the values that it gives to `consist.record`."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from consist.messages import note
from consist.plugins.generators import seeded_globals

_MOST_WARNINGS, _LONGEST = 5, 160  # what a replicate stores: kinds of warning, and characters of each
_FOR_DEVELOPERS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)  # Python hides them


@dataclass
class Recording:
    """The warnings and the recorded values of one rule in one replicate."""

    warnings: list[str] = field(default_factory=list)
    recorded: dict[str, list[float]] = field(default_factory=dict)

    def means(self) -> dict[str, float]:
        """Return the mean of the values that were recorded under each name."""
        return {name: math.fsum(values) / len(values) for name, values in self.recorded.items()}


_CURRENT: ContextVar[Recording | None] = ContextVar("recording", default=None)


@contextmanager
def recording() -> Iterator[Recording]:
    """Yield a `Recording`, which collects what users' rules warn of and record inside the block."""
    token = _CURRENT.set(current := Recording())
    try:
        yield current
    finally:
        _CURRENT.reset(token)


@contextmanager
def running_users_rule(rng: np.random.Generator) -> Iterator[None]:
    """Within the block, seed `np.random` and `random` from `rng`, and record warnings instead of printing them.

    The warnings go to the current `Recording`, or are dropped if there is none.
    """
    with seeded_globals(rng), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if current := _CURRENT.get():
        heard = [_first_line(warning) for warning in caught if not issubclass(warning.category, _FOR_DEVELOPERS)]
        current.warnings = list(dict.fromkeys(current.warnings + heard))[:_MOST_WARNINGS]


def _first_line(warning: warnings.WarningMessage) -> str:
    """Return a warning's category and the start of its first line."""
    line = str(warning.message).strip().partition("\n")[0].rstrip(":")
    return f"{warning.category.__name__}: {line[:_LONGEST]}{'…' * (len(line) > _LONGEST)}"


def record(**measurements: float) -> None:
    """Call it inside your rule, as `record(leaves=tree.get_n_leaves())`, to measure something of your own.

    Each name becomes a quantity of diagnostics.csv and a panel of a figure. A replicate that records a name several
    times counts with their mean. A NaN or an infinite value is left out, with a warning. Outside a run it does nothing.
    """
    if (current := _CURRENT.get()) is None:
        return
    for name, value in measurements.items():
        number = np.asarray(value)
        if number.dtype.kind not in "biuf" or number.size != 1:
            raise ValueError(note("stored.bad_measurement", name=name, value=repr(value)[:60]).words("en"))
        if np.isfinite(number):
            current.recorded.setdefault(name, []).append(float(number.item()))
        else:
            warnings.warn(note("stored.left_out", name=name, value=str(number.item())).words("en"), stacklevel=2)
