"""What users' code tells us while it runs: the warnings that it gives, and the measurements that it records."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from consist.messages import note
from consist.plugins.usercode import seeded_globals

_MOST_WARNINGS, _LONGEST = 5, 160
_FOR_DEVELOPERS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)  # Python hides them


@dataclass
class Recording:
    """Of one rule in one replicate."""

    warnings: list[str] = field(default_factory=list)
    recorded: dict[str, list[float]] = field(default_factory=dict)

    def means(self) -> dict[str, float]:
        return {name: math.fsum(values) / len(values) for name, values in self.recorded.items()}


_REPORT: ContextVar[Recording | None] = ContextVar("report", default=None)


@contextmanager
def reporting() -> Iterator[Recording]:
    token = _REPORT.set(report := Recording())
    try:
        yield report
    finally:
        _REPORT.reset(token)


@contextmanager
def users_rule(rng: np.random.Generator) -> Iterator[None]:
    """Run a user's rule with seeded global generators, and put its warnings in the report instead of printing them."""
    with seeded_globals(rng), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if report := _REPORT.get():
        heard = [_brief(warning) for warning in caught if not issubclass(warning.category, _FOR_DEVELOPERS)]
        report.warnings = list(dict.fromkeys(report.warnings + heard))[:_MOST_WARNINGS]


def _brief(warning: warnings.WarningMessage) -> str:
    line = str(warning.message).strip().partition("\n")[0].rstrip(":")
    return f"{warning.category.__name__}: {line[:_LONGEST]}{'…' * (len(line) > _LONGEST)}"


def record(**measurements: float) -> None:
    """Call it inside your rule, as `record(leaves=tree.get_n_leaves())`, to measure something of your own.

    Each name becomes a quantity of diagnostics.csv and a panel of a figure. A replicate that records a name several
    times counts with their mean. Outside a run it does nothing.
    """
    if (report := _REPORT.get()) is None:
        return
    for name, value in measurements.items():
        number = np.asarray(value)
        if number.dtype.kind not in "biuf" or number.size != 1 or not np.isfinite(number):
            raise ValueError(note("stored.bad_measurement", name=name, value=repr(value)[:60]).words("en"))
        report.recorded.setdefault(name, []).append(float(number.item()))
