"""Running plugin files."""

import inspect
import runpy
import traceback
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from consist.messages import mistake
from consist.plugins.rules import UserRule
from consist.plugins.usercode import import_afresh_from, seeded_globals
from consist.problems.base import NamedProblem

Plugin = UserRule | NamedProblem


def load(plugins: Iterable[Any]) -> Iterator[Plugin]:
    """The rules and problems that are given, or that the given files define at their top level."""
    for file in [plugins] if isinstance(plugins, str | Path) else plugins:
        if isinstance(file, Plugin):
            yield file
            continue
        if not isinstance(file, str | Path) or not Path(file).is_file():
            raise mistake("plugins.no_file", file=str(file))
        import_afresh_from(Path(file).resolve().parent)
        try:
            with seeded_globals(np.random.default_rng(0)):
                namespace = runpy.run_path(str(file), run_name="consist_plugin")
        except Exception as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)]
            line = f":{frames[-1].lineno}" if frames else ""
            raise mistake(
                "plugins.raised", where=f"{file}{line}", kind=type(error).__name__, error=str(error)
            ) from error
        own = [thing for thing in namespace.values() if isinstance(thing, Plugin)]
        if not own:
            raise mistake("plugins.empty", file=str(file))
        yield from own


def place(plugin: Plugin) -> str:
    """The file and line of its function."""
    made = plugin.function if isinstance(plugin, UserRule) else plugin.build
    code = getattr(inspect.unwrap(made.args[0] if isinstance(made, partial) and made.args else made), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else plugin.name
