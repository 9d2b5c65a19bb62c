"""Keeping BLAS and OpenMP to one thread, since the replicates already fill the cores."""

import sys
from functools import lru_cache
from typing import Any


def one_thread() -> Any:
    """Return a context in which every numerical library that is loaded by now uses one thread."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(1)
def _thread_pools(modules: int) -> Any:
    """Return the controller of BLAS and OpenMP threads, cached until the number of imported `modules` changes."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
