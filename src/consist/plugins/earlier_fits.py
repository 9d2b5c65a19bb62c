"""A classifier may have been fitted before the run. No replicate should carry on from those data unnoticed."""

import dis
import inspect
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from types import FunctionType
from typing import Any

import numpy as np

from consist.messages import note
from consist.plugins.seeds import parts, users_classes
from consist.plugins.usercode import seeded_globals

_GROWING = ("append", "extend", "insert", "add", "update", "setdefault")


def forget(model: object) -> None:
    """Undo an earlier fit if the next could carry on from it. Any other is overwritten, or was made on purpose."""
    stepwise = any(step.argval == "partial_fit" for part in parts(model) for step in _steps_of_fit(part))
    for part in parts(model):
        goes_on = getattr(part, "warm_start", False) is True or (stepwise and hasattr(part, "partial_fit"))
        if goes_on and _learnt(part):
            from sklearn.base import clone

            part.__dict__ = vars(clone(part))
        elif names := _blanked(part):
            _warn("stored.forgotten", f"{type(part).__name__}.{names[0]}")


@contextmanager
def refitting(model: object) -> Iterator[None]:
    """Around a fit. It warns of each fitted estimator that the fit leaves as it was."""
    before = [(part, learnt, _contents(learnt)) for part in parts(model) if (learnt := _learnt(part))]
    yield
    kept = {id(part) for part in parts(model)} if before else set()
    for part, _, contents in before:  # it holds the old values, so that no new one gets the same id
        if id(part) in kept and _contents(_learnt(part)) == contents:
            _warn("stored.fitted_before", type(part).__name__)


def _warn(code: str, name: str) -> None:
    warnings.warn(note(code, name=name).words("en"), stacklevel=1)


def _learnt(part: object) -> dict[str, object]:
    """By scikit-learn's convention, in an estimator of its kind."""
    held = getattr(part, "__dict__", {}) if hasattr(type(part), "fit") and hasattr(type(part), "get_params") else {}
    return {n: v for n, v in held.items() if n.endswith("_") and not n.startswith("_") and v is not None}


def _contents(learnt: dict[str, object]) -> list[tuple[int, bytes]]:
    return [(id(value), value.tobytes() if isinstance(value, np.ndarray) else b"") for value in learnt.values()]


def _blanked(part: Any) -> list[str]:
    """Empty what the user's fit fills, wherever a new object of that class has nothing yet."""
    steps, held = _steps_of_fit(part), getattr(part, "__dict__", {})
    filled = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    filled |= {step.argval for step, then in pairwise(steps) if step.opname == "LOAD_ATTR" and then.argval in _GROWING}
    if not (names := [name for name in held if name in filled and not _is_blank(held[name])]):
        return []
    new, blanked = _new_like(part), []
    looks_first = any(step.argval in ("hasattr", "getattr") for step in steps)
    for name in names:
        if name in getattr(new, "__dict__", {}) and _is_blank(vars(new)[name]):
            held[name] = vars(new)[name]
        elif new is not None and name not in vars(new) and (looks_first or hasattr(new, name)):
            del held[name]
        else:
            continue
        blanked.append(name)
    return blanked


def _is_blank(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return not value.any()
    return value is None or (isinstance(value, int | float | list | dict | set | deque) and not value)


def _new_like(part: object) -> Any:
    """From the attributes that have the names of its arguments, as scikit-learn's clone does. None if that fails."""
    with suppress(Exception), seeded_globals(np.random.default_rng(0)):
        return type(part)(**{name: getattr(part, name) for name in inspect.signature(type(part)).parameters})
    return None


def _steps_of_fit(part: object) -> list[dis.Instruction]:
    """The bytecode of the user's fit, and of the methods that it names."""
    members = [pair for kind in users_classes(part) for pair in vars(kind).items() if isinstance(pair[1], FunctionType)]
    steps, named = list[dis.Instruction](), ["fit"]
    for name in named:
        for method in (inspect.unwrap(method) for own, method in members if own == name):
            steps += dis.get_instructions(method)
            named += [called for called in method.__code__.co_names if called not in named and called != "__init__"]
    return steps
