"""What a classifier holds, and the seeds in it. A fixed one would hide its randomness from the error bars."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from consist.plugins.states import data_of, seeded, swap
from consist.plugins.usercode import GENERATORS, is_library

_LEAVES = (int, float, complex, str, bytes, np.generic, type(None), type, ModuleType, FunctionType)


class Place(NamedTuple):
    owner: Any
    name: object
    value: Any
    put: Callable[[Any], object] = id  # replaces the value


def own_classes(model: object) -> list[type]:
    return list(dict.fromkeys(kind for part in parts(model) for kind in users_classes(part)))


def reseed(model: Any, rng: np.random.Generator) -> None:
    done = _seed_parameters(model, rng)
    for owner, name, value, put in _places(model):
        if type(value) in GENERATORS:
            swap(value, seeded(value, rng))
        elif _is(name, "random_state") and _is_seed(value, owner) and value not in done:
            put(int(rng.integers(2**32)))
        elif _is(name, "random_state") and isinstance(value, list) and all(isinstance(v, Integral) for v in value):
            put(rng.integers(2**32, size=len(value)).tolist())  # of a grid search
        elif isinstance(value, tuple) and "random_state" in getattr(value, "_fields", ()):
            put(value._replace(random_state=int(rng.integers(2**32))))  # type: ignore[attr-defined]
        elif _is(name, "n_jobs") and isinstance(value, Integral):
            put(1)


def _seed_parameters(model: Any, rng: np.random.Generator) -> list[int]:
    """Those that it shows, through its own `set_params` if it has one. Returns the new seeds."""
    full, changes = hasattr(model, "set_params"), {}
    for name, value in sorted((model.get_params() if full else getattr(model, "__dict__", {})).items()):
        if _is(name, "random_state") and (full or not hasattr(value, "random")):
            changes[name] = int(rng.integers(2**32))
        elif _is(name, "n_jobs") and value is not None:
            changes[name] = 1
    if changes:
        (model.set_params if full else vars(model).update)(**changes)
    return [seed for name, seed in changes.items() if _is(name, "random_state")]


def _is(name: object, parameter: str) -> bool:
    return isinstance(name, str) and name.rpartition("__")[2].lstrip("_") == parameter


def _is_seed(value: object, owner: object) -> bool:
    """To scikit-learn, None is the global generator, which is seeded already. To others it may be any seed."""
    if value is None:
        return not isinstance(owner, dict) and not type(owner).__module__.startswith("sklearn.")
    return isinstance(value, Integral)


def users_classes(thing: object) -> list[type]:
    return [kind for kind in type(thing).__mro__ if not is_library(kind)]


def parts(model: object) -> list[Any]:
    held = (place.value for place in _places(model) if not isinstance(place.value, _LEAVES))
    return list({id(part): part for part in (model, *held)}.values())


def _places(model: object) -> Iterator[Place]:
    """Everything that a classifier holds, through attributes, containers and the user's classes."""
    places, seen = deque(_within(model)), {id(model): model}
    while places:
        yield (place := places.popleft())
        if not isinstance(place.value, _LEAVES) and id(place.value) not in seen:
            seen[id(place.value)] = place.value
            places.extend(_within(place.value))


def _within(thing: Any) -> Iterator[Place]:
    if isinstance(thing, MethodType):
        yield Place(thing, None, thing.__self__)
        return
    if isinstance(thing, dict):
        yield from (Place(thing, name, value, partial(thing.__setitem__, name)) for name, value in thing.items())
    if isinstance(thing, list | tuple | set | deque) or (isinstance(thing, np.ndarray) and thing.dtype == object):
        for i, item in enumerate(thing.flat if isinstance(thing, np.ndarray) else thing):
            if not isinstance(item, _LEAVES):
                yield Place(thing, None, item, partial(thing.__setitem__, i) if isinstance(thing, list) else id)
    slots = (n for kind in type(thing).__mro__ for n, v in vars(kind).items() if isinstance(v, MemberDescriptorType))
    held = {name: getattr(thing, name, None) for name in slots if name[:2] != "__"} | getattr(thing, "__dict__", {})
    yield from (Place(thing, name, value, partial(object.__setattr__, thing, name)) for name, value in held.items())
    for kind in users_classes(thing):
        yield from (Place(kind, name, value, partial(setattr, kind, name)) for name, value in data_of(kind).items())
