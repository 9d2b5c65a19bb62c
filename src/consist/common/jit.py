"""Decorators that compile a loop with numba. Importing numba is slow, so import a file of kernels only to compute.

Numba's disk cache notices a change in a kernel's own file only, so a kernel calls no helper from another file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from consist.common.jit_cache import Cache

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}  # no C code calls a kernel


def kernel(function: F) -> F:
    """Return the function compiled at its first call and cached on disk. Dividing by 0 gives inf or NaN in it."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write a cache
        compiled._cache = Cache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """Return the function compiled by numba to be inlined in the kernels that call it. Python cannot call it."""
    return cast(F, numba.njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
