"""Carrying the user's `sklearn.set_config` to the workers, since it holds only in the thread that called it."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module

_DISPLAY_ONLY = ("display", "print_changed_only")


def changed() -> dict[str, object]:
    """Return, by name, scikit-learn's global settings that differ from its defaults and could change a result.

    The result is empty if scikit-learn has not been imported.
    """
    if "sklearn" not in sys.modules:
        return {}
    from sklearn import get_config

    return {name: v for name, v in get_config().items() if v != _defaults()[name] and name not in _DISPLAY_ONLY}


@cache
def _defaults() -> dict[str, object]:
    """Return scikit-learn's default settings."""
    from sklearn import get_config

    try:
        with ThreadPoolExecutor(1) as thread:  # a new thread starts from the defaults
            return dict(thread.submit(get_config).result())
    except RuntimeError:  # a browser has no threads, and so no workers to tell
        return dict(get_config())


def applied(settings: Mapping[str, object]) -> AbstractContextManager[object]:
    """Return a context in which scikit-learn has these settings. With none, scikit-learn is not imported."""
    return import_module("sklearn").config_context(**settings) if settings else nullcontext()
