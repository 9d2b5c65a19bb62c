"""scikit-learn's set_config holds for one thread, so each task carries the caller's settings."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache

_FOR_SHOW = ("display", "print_changed_only")


def changed() -> dict[str, object]:
    """The settings that differ from the defaults, and could change a result."""
    if "sklearn" not in sys.modules:
        return {}
    from sklearn import get_config

    return {name: v for name, v in get_config().items() if v != _defaults()[name] and name not in _FOR_SHOW}


@cache
def _defaults() -> dict[str, object]:
    from sklearn import get_config

    try:
        with ThreadPoolExecutor(1) as thread:  # a new thread starts from the defaults
            return dict(thread.submit(get_config).result())
    except RuntimeError:  # a browser has no threads, and so no workers to tell
        return dict(get_config())


def applied(settings: Mapping[str, object]) -> AbstractContextManager[object]:
    if not settings:
        return nullcontext()
    from sklearn import config_context

    context: AbstractContextManager[object] = config_context(**settings)
    return context
