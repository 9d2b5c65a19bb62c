"""What a local worker process does, apart from its tasks."""

import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import Any

import psutil

from consist.common import compiling

_WATCH_SECONDS = 0.25  # between looks at whether the driver is still there
_unpickled = lru_cache(1)(pickle.loads)


def set_up(driver: int, compilations: Any) -> None:
    """Make a new worker ignore Ctrl-C, and end when the process with the id `driver` does.

    The worker puts +1 in the queue `compilations` as it starts to compile, and −1 as it finishes.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    compiling.listeners.append(compilations.put)
    threading.Thread(target=_end_with, args=[driver], daemon=True).start()


def _end_with(driver: int) -> None:
    """Wait until the process `driver` has ended, however it ends, and then end this one."""
    try:
        parent = psutil.Process(driver)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    finally:
        os._exit(1)


def import_all(modules: Iterable[str]) -> None:
    """Import these modules before the work that needs them arrives.

    An import makes many objects and no garbage, so the collector is spared looking at them, now and later.
    """
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()


def apply(function: bytes, item: Any) -> Any:
    """Return the value of a pickled function at this item. The function is unpickled once for all items."""
    return _unpickled(function)(item)
