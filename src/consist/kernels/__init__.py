"""Compiled loops. Importing this package loads numba, so other layers import it only when they compute.

Numba's disk cache notices a change in a kernel's own file only: a kernel calls no helper from another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # nowhere to write a cache
        return cast(F, numba.njit(**options)(function))


def inlined(function: F) -> F:
    """For a helper that takes arrays inside a hot loop, where a call would count their references."""
    return cast(F, numba.njit(_nrt=False, error_model="numpy", forceinline=True)(function))
