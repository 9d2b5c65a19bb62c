"""Which modules are libraries, known by name and version, and which are the user's own, known by their code."""

import csv
import site
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType


def is_installed(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    if file is None:
        return getattr(module, "__name__", "").partition(".")[0] in sys.stdlib_module_names
    path = Path(file).resolve()
    # A cluster's modules put libraries on PYTHONPATH. So do users with their own code, which no installer lists.
    return any(path.is_relative_to(folder) for folder in _homes()) or _installer_version(Path(file)) is not None


def release(module: str) -> str:
    package = sys.modules.get(module.partition(".")[0])
    version, file = getattr(package, "__version__", None), getattr(package, "__file__", None)
    if version is None and file and not any(Path(file).resolve().is_relative_to(folder) for folder in _homes()):
        version = _installer_version(Path(file))
    return "" if version is None else str(version)


@cache
def _homes() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in (*folders, str(Path(__file__).parents[1]))]


def _installer_version(file: Path) -> str | None:
    """The version of the distribution that this file came with, if it came with one."""
    searched = {Path(entry).absolute() for entry in sys.path}
    for folder in file.parents:
        if folder in searched and folder.is_dir():
            listed = _listed(folder, folder.stat().st_mtime_ns)
            if version := listed.get(file.relative_to(folder).as_posix()):
                return version
        if folder.name in ("site-packages", "dist-packages"):  # Debian and Nix leave the lists out
            return ""
    return None


@cache
def _listed(folder: Path, changed: int) -> dict[str, str]:
    """Only RECORD counts: an editable install lists the user's sources too, but in SOURCES.txt."""
    versions: dict[str, str] = {}
    for distribution in metadata.distributions(path=[str(folder)]):
        if record := distribution.read_text("RECORD"):
            versions |= dict.fromkeys((row[0] for row in csv.reader(record.splitlines()) if row), distribution.version)
    return versions
