"""Several configs in one command: which files they are, and where each one's results go."""

import os
from collections.abc import Sequence
from pathlib import Path

from consist.commands.steps import warn
from consist.messages import mistake, note


def configs(paths: Sequence[Path]) -> list[Path]:
    """Return the config files that these paths name, each once. A folder stands for the YAML files directly in it."""
    found: dict[str, Path] = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            # macOS leaves a ._ file beside each one that it copies to a USB stick or a zip.
            files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml"))
            twins = sorted(path.glob("[!.]*.y*ml.txt"))  # as Notepad saves them
            warn(note("batch.twin", path=str(twin)) for twin in twins)
            if not files:
                raise mistake("batch.no_configs", folder=str(path))
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def folders(names: dict[Path, str], out: Path | None, several: bool) -> dict[Path, Path]:
    """Return each config's output folder, given its run's name.

    `out` is the folder of one, or the parent of `several`.
    """
    if out and not several:
        return dict.fromkeys(names, out.expanduser())
    taken: dict[str, Path] = {}
    for config, name in names.items():
        if (other := taken.setdefault(name.casefold(), config)) != config:  # as Windows and macOS compare them
            raise mistake("batch.same_name", first=str(other), second=str(config), name=name)
    parent = out.expanduser() if out else Path("results")
    return {config: parent / os.fsdecode(name.encode()) for config, name in names.items()}
