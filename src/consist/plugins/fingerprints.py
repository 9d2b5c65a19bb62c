"""A hash of a user's code, which is part of the key of its stored results, so that an edit recomputes them.

The object is pickled, with two changes. The user's functions, classes and modules are written out by their contents:
bytecode, closures and the globals that they read. A library's are written by name and version. Comments and line
numbers play no part. A change to what is written here changes every key, and so discards users' stored results.
"""

import dis
import gc
import hashlib
import importlib
import io
import os
import pickle
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from consist.plugins.generators import GENERATORS
from consist.plugins.libraries import is_exported, is_installed, is_library, version_of

_NAME_IN_KEYS = {"consist.plugins.recording": "consist.common.reports"}  # stored keys name the module of `record` so


def fingerprint(thing: object) -> str:
    """Return a hash of an object with all the user's code and data that it reaches.

    If some part cannot be read, the answer is new every time, so that nothing stale is ever reused.
    """
    try:
        _ContentPickler(buffer := io.BytesIO()).dump(thing)
    except Exception:
        return uuid.uuid4().hex
    return hashlib.blake2b(buffer.getvalue(), digest_size=16).hexdigest()


def shared_objects(thing: object) -> list[Any]:
    """Return the user's classes, random generators and estimators that `thing`, usually a function, can reach.

    They outlive a call of it, as globals, defaults or closures, so they could carry data from one replicate to the
    next.
    """
    pickler = _ContentPickler(io.BytesIO())
    with suppress(Exception):  # then these are the ones that it met before the part that cannot be read
        pickler.dump(thing)
    return list({id(one): one for one in pickler.shared}.values())


class _ContentPickler(pickle.Pickler):
    """Pickles the user's code by content, and a library's by name and version. The bytes are never loaded back."""

    def __init__(self, file: io.BytesIO) -> None:
        """Write to `file`, and collect in `shared` the objects that `shared_objects` returns."""
        super().__init__(file)
        self.shared: list[Any] = []

    def persistent_id(self, thing: Any) -> Any:
        """Return a set as its items' sorted fingerprints, since its order differs between processes. Otherwise None."""
        return sorted(map(fingerprint, thing)) if type(thing) in (set, frozenset) else None

    def reducer_override(self, thing: Any) -> Any:
        """Return what to pickle in the place of `thing`, or NotImplemented to pickle it as usual."""
        is_users = isinstance(thing, FunctionType | type) and not is_library(thing)
        if type(thing) in GENERATORS or (is_users and isinstance(thing, type)):
            self.shared.append(thing)
        contents = self._function(thing) if is_users and isinstance(thing, FunctionType) else _contents(thing)
        return NotImplemented if contents is None else (list, (), contents)  # as a state, it may refer to itself

    def _function(self, function: FunctionType) -> Any:
        """Return what to hash for a user's function: (code, defaults, keyword defaults, closure, globals, attributes).

        Only the globals that it reads count. Any estimators among these values are added to `shared`.
        """
        if isinstance(registry := getattr(function, "registry", None), MappingProxyType):  # of functools.singledispatch
            return list(registry.items())
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults, keywords = function.__defaults__, function.__kwdefaults__
        read = list(_globals_read(function.__code__, function.__globals__))
        self.shared += filter(_is_estimator, [*closure, *(defaults or ()), *(keywords or {}).values(), *read])
        return function.__code__, defaults, keywords, closure, read, vars(function)


def _is_estimator(thing: object) -> bool:
    """Return whether `thing` is an instance with a method `fit` and with attributes of its own."""
    return callable(getattr(type(thing), "fit", None)) and isinstance(getattr(thing, "__dict__", None), dict)


def _contents(thing: Any) -> Any:
    """Return what to hash in place of a module, class, code object or wrapper, or None if its usual pickle will do."""
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, thing.co_exceptiontable
    if isinstance(thing, ModuleType):
        if is_installed(thing):
            return thing.__name__, version_of(thing.__name__)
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
    if isinstance(thing, type) and not is_library(thing):
        return thing.__bases__, _members(thing), *([] if is_library(type(thing)) else [type(thing)])
    if isinstance(thing, FunctionType | type) and thing is not list:  # `reducer_override` writes all else as a list
        return _NAME_IN_KEYS.get(thing.__module__, thing.__module__), thing.__qualname__, version_of(thing.__module__)
    return _wrapped(thing)


def _wrapped(wrapper: Any) -> Any:
    """Return a tuple of what a cache, a compiled function or another wrapper calls, or None if this is no wrapper.

    Their usual pickle holds only a name or a random id, and so would miss an edit.
    """
    if hasattr(type(wrapper), "cache_info"):  # a later `wraps` can replace __wrapped__, but not what the cache calls
        called = [held for held in gc.get_referents(wrapper) if isinstance(held, FunctionType)]
        return wrapper.__wrapped__, *(function for function in called if function is not wrapper.__wrapped__)
    if type(wrapper).__module__.startswith("numba.core.registry"):
        return (wrapper.__wrapped__,)
    wraps = "__wrapped__" in getattr(wrapper, "__dict__", ()) and not is_exported(wrapper)
    return (type(wrapper), vars(wrapper)) if wraps and isinstance(wrapper.__reduce_ex__(4), str) else None


def _members(owner: Any) -> list[tuple[str, Any]]:
    """Return the names and values in a class or a module, without Python's own data such as `__doc__`."""
    return [
        (name, member)
        for name, member in vars(owner).items()
        if name not in ("_abc_impl", "__dict__", "__weakref__")
        if not name.startswith("__") or callable(member) or hasattr(type(member), "__get__")
    ]


def _globals_read(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Yield the globals and environment variables that some code reads, and the modules that it imports as it runs."""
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
            yield from _globals_read(name, namespace)
