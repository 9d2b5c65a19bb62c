"""A plugin may say `njit(cache=True)`. It is compiled anew in each run all the same.

Numba's disk cache misses an edit to a helper in another file, so stale code would be stored under the new fingerprint.
Nor can it load a function whose module cannot be imported, and a plugin's cannot.
"""

import sys
from pathlib import Path
from typing import Any

from consist.plugins.libraries import is_installed

_folders: set[Path] = set()


def ignore_disk_cache(*plugin_folders: Path) -> None:
    """For functions in these folders, and for those that came to a worker without their module."""
    from numba.core import caching

    def new_cache(kind: type, function: Any) -> Any:
        module = sys.modules.get(function.__module__)
        beside_a_plugin = _folders & set(Path(function.__code__.co_filename).resolve().parents)
        if module is None or (beside_a_plugin and not is_installed(module)):
            return caching.NullCache()
        return object.__new__(kind)

    _folders.update(plugin_folders)
    if "__new__" not in vars(caching.Cache):
        caching.Cache.__new__ = staticmethod(new_cache)
