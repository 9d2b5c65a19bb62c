"""Telling libraries, which a name and a version identify, from the user's own code, which may change at any time."""

import csv
import site
import sys
import sysconfig
from functools import cache, reduce
from importlib import metadata
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any


def is_installed(module: ModuleType | None) -> bool:
    """Return whether a module is part of Python, of consist, or of a package that an installer put in place."""
    file = getattr(module, "__file__", None)
    if file is None:
        return getattr(module, "__name__", "").partition(".")[0] in sys.stdlib_module_names
    return _installed_version(Path(file)) is not None


def is_library(thing: type | FunctionType) -> bool:
    """Return whether this class or function belongs to an installed library, and so is not the user's own code.

    A user's function that takes a library's name through `functools.wraps` is still the user's.
    """
    if not is_installed(sys.modules.get(thing.__module__)) or "<" in thing.__qualname__:
        return False
    if isinstance(thing, type):
        return thing.__module__ not in ("types", "abc") or is_exported(thing)  # these two make classes for others
    written_there = is_installed(sys.modules.get(thing.__globals__.get("__name__", "")))
    return written_there and (is_exported(thing) or "<" not in thing.__code__.co_qualname)


def is_exported(thing: Any) -> bool:
    """Return whether importing the name of `thing` from its installed module gives this very object."""
    module, path = sys.modules.get(thing.__module__), getattr(thing, "__qualname__", "").split(".")
    return is_installed(module) and reduce(lambda owner, name: getattr(owner, name, None), path, module) is thing


def version_of(module: str) -> str:
    """Return the version of the imported package that holds the module of this name, or "" if it is not known.

    For `consist` and the module of `consist.record` it is fixed.
    """
    if module in ("consist", "consist.plugins.recording"):
        return "0.2.0"  # `consist.record` decides no value, so a rule that calls it keeps its stored keys
    package = sys.modules.get(module.partition(".")[0])
    version, file = getattr(package, "__version__", None), getattr(package, "__file__", None)
    if version is None and file:
        version = _installed_version(Path(file))
    return "" if version is None else str(version)


@cache
def _in_library_folder(file: str) -> bool:
    """Return whether a file is in the folder of the standard library, of site packages, or of consist itself."""
    return any(map(Path(file).resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    """Return the folders of the standard library, of site packages, and of consist itself."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in (*folders, str(Path(__file__).parents[1]))]


def _installed_version(file: Path) -> str | None:
    """Return the version of the package that installed a file, "" if it is a library's anyway, or None for a user's.

    No version is looked up for a file in the standard library, in site packages or in consist.

    A cluster's modules put libraries on PYTHONPATH. So do users with their own code, but no installer lists that.
    """
    if _in_library_folder(str(file)):
        return ""
    searched = {Path(entry).absolute() for entry in sys.path}
    for folder in file.parents:
        if folder in searched and folder.is_dir():
            listed = _installed_files(folder, folder.stat().st_mtime_ns)
            if version := listed.get(file.relative_to(folder).as_posix()):
                return version
        if folder.name in ("site-packages", "dist-packages"):  # Debian and Nix leave the lists out
            return ""
    return None


@cache
def _installed_files(folder: Path, modified: int) -> dict[str, str]:
    """Return the version of each file that an installer put in `folder`. The time `modified` only renews the cache.

    Only RECORD counts: an editable install lists the user's sources too, but in SOURCES.txt.
    """
    versions: dict[str, str] = {}
    for distribution in metadata.distributions(path=[str(folder)]):
        if record := distribution.read_text("RECORD"):
            versions |= dict.fromkeys((row[0] for row in csv.reader(record.splitlines()) if row), distribution.version)
    return versions
