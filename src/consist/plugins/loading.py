"""Running the plugin files that `--plugin` names, and collecting the rules and problems that they define."""

import importlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from consist.messages import mistake
from consist.plugins.generators import seeded_globals
from consist.plugins.libraries import is_installed
from consist.plugins.numba_cache import PLUGIN_FOLDERS, ignore_disk_cache
from consist.plugins.rules import UserRule
from consist.problems.base import NamedProblem

Plugin = UserRule | NamedProblem


def load(plugins: Iterable[Any]) -> Iterator[Plugin]:
    """Yield the user's rules and problems. Each item of `plugins` is one, or is a Python file that defines some."""
    for given in [plugins] if isinstance(plugins, str | Path) else plugins:
        yield from [given] if isinstance(given, Plugin) else _run_file(given)


def _run_file(file: object) -> list[Plugin]:
    """Run a plugin file, and return the rules and problems that it defines."""
    if not isinstance(file, str | Path) or not Path(file).is_file():
        raise mistake("plugins.no_file", file=str(file))
    _import_afresh_from(Path(file).resolve().parent)
    try:
        with seeded_globals(np.random.default_rng(0)):
            namespace = runpy.run_path(str(file), run_name="consist_plugin")
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        where = f"{file}:{frames[-1].lineno}" if frames else str(file)
        raise mistake("plugins.raised", where=where, kind=type(error).__name__, error=str(error)) from error
    if not (defined := [thing for thing in namespace.values() if isinstance(thing, Plugin)]):
        raise mistake("plugins.empty", file=str(file))
    return defined


def _import_afresh_from(folder: Path) -> None:
    """Put `folder` first on the import path, and forget the modules of earlier plugins, which may have been edited."""
    for name, module in list(sys.modules.items() if PLUGIN_FOLDERS else ()):
        file = vars(module).get("__file__") if name != "__main__" else None
        if file and PLUGIN_FOLDERS & set(Path(file).parents) and not is_installed(module):
            del sys.modules[name]
    PLUGIN_FOLDERS.add(folder)
    ignore_disk_cache()
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


def source_line(plugin: Plugin) -> str:
    """Return the file and line of a plugin's function, as in `voronoi.py:6`."""
    made = plugin.function if isinstance(plugin, UserRule) else plugin.build
    code = getattr(inspect.unwrap(made.args[0] if isinstance(made, partial) and made.args else made), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else plugin.name
