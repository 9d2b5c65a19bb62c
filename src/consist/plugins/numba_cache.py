"""Turning off numba's disk cache for a plugin that says `njit(cache=True)`, which is then compiled in each run.

The cache misses an edit to a helper in another file, so stale code would be stored under the new fingerprint. Nor can
it load a function whose module cannot be imported, and a plugin's cannot.
"""

import sys
from pathlib import Path
from typing import Any

from consist.plugins.libraries import is_installed

PLUGIN_FOLDERS: set[Path] = set()  # those of the plugin files that this process has loaded


def ignore_disk_cache() -> None:
    """Turn off numba's disk cache for functions in a plugin's folder, and for any whose module is not loaded."""
    from numba.core import caching

    def new_cache(kind: type, function: Any) -> Any:
        """Return a cache that stores nothing if `function` is a plugin's, and otherwise numba's own cache."""
        module = sys.modules.get(function.__module__)
        beside_a_plugin = PLUGIN_FOLDERS & set(Path(function.__code__.co_filename).resolve().parents)
        if module is None or (beside_a_plugin and not is_installed(module)):
            return caching.NullCache()
        return object.__new__(kind)

    caching.Cache.__new__ = staticmethod(new_cache)
