"""Undoing a fit that was made before the run, so that no replicate learns from those data unnoticed.

scikit-learn's `clone` is not enough. It does not know a plain class, and it would also empty a part that the user
trained on purpose. So we empty only what the user's `fit` would add to, which we read from its bytecode. Fitting a
second copy would show the same, but would double the time of a replicate and run the user's code twice.
"""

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
from consist.plugins.attributes import parts, users_classes
from consist.plugins.generators import seeded_globals

_ADDING = ("append", "extend", "insert", "add", "update", "setdefault")  # the methods that add to a container


def undo_earlier_fit(model: object) -> None:
    """Reset each part of `model` whose next fit would carry on from an earlier one.

    Any other fitted part stays: the next fit overwrites it, or it was trained on purpose.
    """
    incremental = any(step.argval == "partial_fit" for part in parts(model) for step in _bytecode_of_fit(part))
    for part in parts(model):
        carries_on = getattr(part, "warm_start", False) is True or (incremental and hasattr(part, "partial_fit"))
        if carries_on and _fitted_attributes(part):
            from sklearn.base import clone

            part.__dict__ = vars(clone(part))
        elif names := _empty_what_fit_fills(part):
            warnings.warn(note("stored.forgotten", name=f"{type(part).__name__}.{names[0]}").words("en"), stacklevel=1)


@contextmanager
def warn_unless_refitted(model: object) -> Iterator[None]:
    """Warn of each estimator inside `model` that is fitted before the block, and that the block leaves unchanged."""
    before = [(part, fitted, _snapshot(fitted)) for part in parts(model) if (fitted := _fitted_attributes(part))]
    yield
    kept = {id(part) for part in parts(model)} if before else set()
    for part, _, snapshot in before:  # it holds the old values, so that no new one gets the same id
        if id(part) in kept and _snapshot(_fitted_attributes(part)) == snapshot:
            warnings.warn(note("stored.fitted_before", name=type(part).__name__).words("en"), stacklevel=1)


def _fitted_attributes(part: object) -> dict[str, object]:
    """Return what a scikit-learn estimator has learnt: its attributes that end in `_`. For other objects it is {}."""
    held = getattr(part, "__dict__", {}) if hasattr(type(part), "fit") and hasattr(type(part), "get_params") else {}
    return {n: v for n, v in held.items() if n.endswith("_") and not n.startswith("_") and v is not None}


def _snapshot(fitted: dict[str, object]) -> list[tuple[int, bytes]]:
    """Return a value that changes if one of these attributes is replaced, or if an array among them is overwritten."""
    return [(id(value), value.tobytes() if isinstance(value, np.ndarray) else b"") for value in fitted.values()]


def _empty_what_fit_fills(part: Any) -> list[str]:
    """Clear what an earlier call of a user's own `fit` left in the object `part`, and return the attributes' names.

    These are the attributes that `fit` sets or appends to, and that are empty or absent in a new object of its class.
    """
    steps, held = _bytecode_of_fit(part), getattr(part, "__dict__", {})
    filled = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    filled |= {step.argval for step, then in pairwise(steps) if step.opname == "LOAD_ATTR" and then.argval in _ADDING}
    names = [name for name in held if name in filled and not _is_empty(held[name])]
    if not names or (new := _new_instance(part)) is None:
        return []
    looks_first = any(step.argval in ("hasattr", "getattr") for step in steps)
    emptied = {name: vars(new)[name] for name in names if name in vars(new) and _is_empty(vars(new)[name])}
    removed = [name for name in names if name not in vars(new) and (looks_first or hasattr(new, name))]
    held.update(emptied)
    for name in removed:
        del held[name]
    return [name for name in names if name in emptied or name in removed]


def _is_empty(value: object) -> bool:
    """Return whether a value is None, zero, an empty container or an array of zeros."""
    if isinstance(value, np.ndarray):
        return not value.any()
    return value is None or (isinstance(value, int | float | list | dict | set | deque) and not value)


def _new_instance(part: object) -> Any:
    """Return a new object of the same class as `part`, or None if that fails.

    Each argument of the constructor is taken from the attribute of `part` that has the same name.
    """
    with suppress(Exception), seeded_globals(np.random.default_rng(0)):
        return type(part)(**{name: getattr(part, name) for name in inspect.signature(type(part)).parameters})
    return None


def _bytecode_of_fit(part: object) -> list[dis.Instruction]:
    """Return the instructions of a `fit` that the user wrote, and of the user's methods that it calls."""
    members = [pair for kind in users_classes(part) for pair in vars(kind).items() if isinstance(pair[1], FunctionType)]
    steps, named = list[dis.Instruction](), ["fit"]
    for name in named:
        for method in (inspect.unwrap(method) for own, method in members if own == name):
            steps += dis.get_instructions(method)
            named += [called for called in method.__code__.co_names if called not in named and called != "__init__"]
    return steps
