"""Compiled loops. Importing this package loads numba, so other layers import it only when they compute.

Numba's disk cache notices a change in a kernel's own file only: a kernel calls no helper from another.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from consist.common.jit_cache import Cache

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # nowhere to write a cache
        compiled._cache = Cache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """For a helper that takes arrays inside a hot loop, where a call would count their references."""
    return cast(F, numba.njit(_nrt=False, error_model="numpy", forceinline=True)(function))
