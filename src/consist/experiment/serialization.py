"""How a task travels to another process, with the user's code in it."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle

from consist.messages import mistake
from consist.plugins import numba_cache
from consist.plugins.libraries import is_installed


def run(task: bytes) -> Any:
    """On a worker, unpickle a task and return its outcomes."""
    numba_cache.ignore_disk_cache()
    return pickle.loads(task)()


def pack(task: Callable[[], Any]) -> Any:
    """Return the task as bytes, with any functions of the user's that it holds."""
    try:
        return cloudpickle.dumps(task)
    except (pickle.PicklingError, TypeError) as error:
        raise mistake("workers.cannot_send", cause=str(error)) from None


@contextmanager
def by_value(own_code: bool) -> Iterator[None]:
    """While this is open, pickle the user's modules whole and not by name: a worker may lack them, or find a newer
    edit.

    It does nothing unless `own_code` says that the run uses code of the user's.
    """
    modules = [
        module
        for name, module in list(sys.modules.items() if own_code else ())
        if str(vars(module).get("__file__")).endswith(".py") and module.__name__ == name and not is_installed(module)
        and name not in cloudpickle.list_registry_pickle_by_value()
    ]  # fmt: skip
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
