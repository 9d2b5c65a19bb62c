"""Everything that an estimator holds, found by a breadth-first search of its attributes and containers.

scikit-learn's `get_params` shows only the arguments of `__init__`, and users' own classes need not have it.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from consist.plugins.libraries import is_library

_NOT_SEARCHED = (int, float, complex, str, bytes, np.generic, type(None), type, ModuleType, FunctionType)


class Attribute(NamedTuple):
    """A value that an object holds: an attribute, an entry of a dict, or an item of a sequence (with no name)."""

    owner: Any
    name: object
    value: Any
    replace: Callable[[Any], object] = id  # puts another value in its place; `id` does nothing, as in a tuple


def attributes(model: object) -> Iterator[Attribute]:
    """Yield an `Attribute` for each attribute, dict entry or list item inside `model`, at any depth, nearest first."""
    queue, seen = deque(_held_directly(model)), {id(model): model}
    while queue:
        yield (held := queue.popleft())
        if not isinstance(held.value, _NOT_SEARCHED) and id(held.value) not in seen:
            seen[id(held.value)] = held.value
            queue.extend(_held_directly(held.value))


def parts(model: object) -> list[Any]:
    """Return `model` and each object inside it once, leaving out numbers, strings, classes and functions."""
    inside = (held.value for held in attributes(model) if not isinstance(held.value, _NOT_SEARCHED))
    return list({id(part): part for part in (model, *inside)}.values())


def users_classes(thing: object) -> list[type]:
    """Return the class of `thing` and its base classes, without those that come from a library."""
    return [kind for kind in type(thing).__mro__ if not is_library(kind)]


def class_variables(kind: type) -> dict[str, Any]:
    """Return the data that a class defines, by name: no methods, no properties, and nothing of Python's own."""
    members = vars(kind).items()
    return {n: v for n, v in members if not n.startswith(("__", "_abc_")) and not hasattr(type(v), "__get__")}


def _held_directly(thing: Any) -> Iterator[Attribute]:
    """Yield the items, the attributes and the class variables of one object, or the object of a bound method."""
    if isinstance(thing, MethodType):
        yield Attribute(thing, None, thing.__self__)
        return
    if isinstance(thing, dict):
        yield from (Attribute(thing, name, value, partial(thing.__setitem__, name)) for name, value in thing.items())
    if isinstance(thing, list | tuple | set | deque) or (isinstance(thing, np.ndarray) and thing.dtype == object):
        for i, item in enumerate(thing.flat if isinstance(thing, np.ndarray) else thing):
            if not isinstance(item, _NOT_SEARCHED):
                yield Attribute(thing, None, item, partial(thing.__setitem__, i) if isinstance(thing, list) else id)
    slots = (n for kind in type(thing).__mro__ for n, v in vars(kind).items() if isinstance(v, MemberDescriptorType))
    held = {name: getattr(thing, name, None) for name in slots if name[:2] != "__"} | getattr(thing, "__dict__", {})
    yield from (Attribute(thing, n, value, partial(object.__setattr__, thing, n)) for n, value in held.items())
    for kind in users_classes(thing):
        yield from (Attribute(kind, n, value, partial(setattr, kind, n)) for n, value in class_variables(kind).items())
