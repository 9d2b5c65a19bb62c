"""Living with code that we did not write: noticing its edits, and fencing in its global seeds."""

import dis
import gc
import hashlib
import importlib
import io
import os
import pickle
import random
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, reduce
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from consist.plugins import plugin_jit
from consist.plugins.libraries import is_installed, release

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_GLOBAL_STATE = threading.RLock()  # a Dask worker may run several tasks at once
_PLUGIN_FOLDERS: set[Path] = set()


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Make code that draws from np.random or random repeatable, and undo whatever it seeds."""
    with _GLOBAL_STATE:
        before = np.random.get_state(), random.getstate()
        np.random.seed(rng.integers(2**32))
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            np.random.set_state(before[0])
            random.setstate(before[1])


def fingerprint(thing: object) -> str:
    """A hash of an object with all the user's code and data that it reaches.

    If some part cannot be read, the answer is new every time, so that nothing stale is ever reused.
    """
    buffer = io.BytesIO()
    try:
        _Describer(buffer).dump(thing)
    except Exception:
        return uuid.uuid4().hex
    return hashlib.blake2b(buffer.getvalue(), digest_size=16).hexdigest()


def shared_by(thing: object) -> list[Any]:
    """The user's classes, generators and named estimators that an object reaches, and which so outlive a call of it."""
    describer = _Describer(io.BytesIO())
    with suppress(Exception):  # then these are the ones that it met before the part that cannot be read
        describer.dump(thing)
    return list({id(one): one for one in describer.shared}.values())


def is_library(thing: type | FunctionType) -> bool:
    """Its name alone says what it is. `functools.wraps` can give the user's code a library's name."""
    if not is_installed(sys.modules.get(thing.__module__)) or "<" in thing.__qualname__:
        return False
    if isinstance(thing, type):
        return thing.__module__ not in ("types", "abc") or _is_at_home(thing)  # these two make classes for others
    written_there = is_installed(sys.modules.get(thing.__globals__.get("__name__", "")))
    return written_there and (_is_at_home(thing) or "<" not in thing.__code__.co_qualname)


def _is_at_home(thing: Any) -> bool:
    """It is what a library holds under its name."""
    home, path = sys.modules.get(thing.__module__), getattr(thing, "__qualname__", "").split(".")
    return is_installed(home) and reduce(lambda owner, name: getattr(owner, name, None), path, home) is thing


def import_afresh_from(folder: Path) -> None:
    """Let a plugin import its helpers, as a script would: its own, and as they are now."""
    for name, module in list(sys.modules.items() if _PLUGIN_FOLDERS else ()):
        file = vars(module).get("__file__") if name != "__main__" else None
        if file and _PLUGIN_FOLDERS & set(Path(file).parents) and not is_installed(module):
            del sys.modules[name]
    _PLUGIN_FOLDERS.add(folder)
    plugin_jit.ignore_disk_cache(folder)
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


class _Describer(pickle.Pickler):
    """Pickles the user's code by content, and a library's by name and version. Never loaded back."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[Any] = []

    def persistent_id(self, thing: Any) -> Any:
        return sorted(map(fingerprint, thing)) if type(thing) in (set, frozenset) else None

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) in GENERATORS or (isinstance(thing, type) and not is_library(thing)):
            self.shared.append(thing)
        state = _describe(thing)
        if isinstance(thing, FunctionType) and not is_library(thing):
            self.shared += filter(_is_estimator, _named_by(thing))
        return NotImplemented if state is None else (list, (), state)  # as state, it may refer to itself


def _named_by(function: FunctionType) -> Iterator[Any]:
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    yield from _reached(function.__code__, function.__globals__)


def _is_estimator(thing: object) -> bool:
    return callable(getattr(type(thing), "fit", None)) and isinstance(getattr(thing, "__dict__", None), dict)


def _describe(thing: Any) -> Any:
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, thing.co_exceptiontable
    if isinstance(thing, ModuleType):
        if is_installed(thing):
            return thing.__name__, release(thing.__name__)
        file = getattr(thing, "__file__", None)
        return Path(file).read_bytes() if file else b"", _members(thing)
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, cached_property):
        return (thing.func,)
    if isinstance(thing, staticmethod | classmethod):
        return (thing.__func__,)
    if isinstance(thing, MethodType) and isinstance(thing.__func__, FunctionType):
        return None if is_library(thing.__func__) else (thing.__func__, thing.__self__)
    if not isinstance(thing, FunctionType | type):
        return _inside(thing)
    if thing is list:
        return None
    if is_library(thing):
        return thing.__module__, thing.__qualname__, release(thing.__module__)
    if isinstance(thing, type):
        return thing.__bases__, _members(thing), *([] if is_library(type(thing)) else [type(thing)])
    if isinstance(registry := getattr(thing, "registry", None), MappingProxyType):  # of functools.singledispatch
        return list(registry.items())
    closure = [cell.cell_contents for cell in thing.__closure__ or ()]
    reached = list(_reached(thing.__code__, thing.__globals__))
    return thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, reached, vars(thing)


def _inside(wrapper: Any) -> Any:
    """A cache, like other wrappers, pickles by name, and a compiled function by a random id."""
    if hasattr(type(wrapper), "cache_info"):  # a later `wraps` can replace __wrapped__, but not what the cache calls
        called = [held for held in gc.get_referents(wrapper) if isinstance(held, FunctionType)]
        return wrapper.__wrapped__, *(function for function in called if function is not wrapper.__wrapped__)
    if type(wrapper).__module__.startswith("numba.core.registry"):
        return (wrapper.__wrapped__,)
    wraps = "__wrapped__" in getattr(wrapper, "__dict__", ()) and not _is_at_home(wrapper)
    return (type(wrapper), vars(wrapper)) if wraps and isinstance(wrapper.__reduce_ex__(4), str) else None


def _members(owner: Any) -> list[tuple[str, Any]]:
    """Of those with special names only the code, since Python keeps its own books under such names."""
    return [
        (name, member)
        for name, member in vars(owner).items()
        if name not in ("_abc_impl", "__dict__", "__weakref__")
        if not name.startswith("__") or callable(member) or hasattr(type(member), "__get__")
    ]


def _reached(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The globals and environment variables that some code reads, and the modules that it imports when it runs."""
    if {"environ", "getenv"} & set(code.co_names):
        names = (*code.co_consts, *map(namespace.get, code.co_names))
        yield [os.environ.get(name) for name in names if isinstance(name, str) and name.isidentifier()]
    module = ""
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in namespace:
            yield namespace[name]
        elif instruction.opname == "LOAD_GLOBAL" and name in ("globals", "eval", "exec"):
            raise LookupError("what this code reads cannot be seen")
        elif instruction.opname == "IMPORT_NAME":
            yield importlib.import_module(module := name)
        elif instruction.opname == "IMPORT_FROM":
            with suppress(ImportError):  # then it is an attribute, not a submodule
                yield importlib.import_module(f"{module}.{name}")
        elif isinstance(name, CodeType):
            yield from _reached(name, namespace)
