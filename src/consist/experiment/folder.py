"""A run's folder. We replace or delete only files that we wrote, and write each whole or not at all."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from consist.experiment import store
from consist.messages import RunError, foreign, mistake, note

_PARTIAL = ".consist-partial"


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file whole or not at all, by writing a temporary file and renaming it."""
    data = content.encode() if isinstance(content, str) else content
    partial = path.with_name(_PARTIAL)
    with _changing(path):
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except PermissionError:
            if not (path.is_file() and path.read_bytes() == data):  # an open table that is up to date may stay
                raise
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    """Turn a failure to write or delete this file into a `RunError` that says what to do."""
    try:
        yield
    except OSError as error:
        # Windows lets nobody replace or delete a file that Excel has open.
        code = "folder.held_open" if isinstance(error, PermissionError) and path.exists() else "folder.cannot_write"
        raise RunError(note(code, path=str(path), cause=foreign(error.strerror))) from None


def make(path: Path) -> None:
    """Make a folder and its parents, or raise a `ConfigError` with the cause."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except (OSError, UnicodeError) as error:
        cause = foreign(error.strerror) if isinstance(error, OSError) else note("folder.unspellable")
        raise mistake("folder.cannot_make", path=str(path), cause=cause) from None


class Folder:
    """A run's folder with its open store, which lists the files that consist wrote there."""

    def __init__(self, path: Path, outputs: Iterable[str] = (), source: Path | None = None) -> None:
        """Open or make the folder. Refuse it if a user's file has a name in `outputs`.

        `source` is the config being run, which is never replaced.
        """
        self.path, self._source, self._ours = path, source, set[str]()
        make(path)
        if not (path / store.NAME).exists():
            with suppress(OSError, ValueError, TypeError, KeyError):  # a folder whose store was moved away
                manifest = json.loads((path / "manifest.json").read_bytes())
                self._ours = set(manifest["files"]) if manifest["program"] == "consist" else set()
            self.claim(outputs)
        self.store = store.Store(path / store.NAME)
        try:
            self._ours |= set(self.store.get("files", []))
            self._ours = {name for name in self._ours if Path(name).name == name and (path / name).is_file()}
            config, plan = self.store.get("config"), self.store.get("plan")
            if config in self._ours and (path / config).read_bytes() != plan["config"].encode():
                self._ours.remove(config)  # it was edited, so it is theirs now
            self.claim(outputs)
        except BaseException:
            self.store.close()
            raise

    def _is_source(self, name: str) -> bool:
        """Return whether the file of this name is the config being run."""
        file = self.path / name
        return self._source is not None and file.exists() and file.samefile(self._source)

    def free(self, name: str) -> bool:
        """Return whether we may write a file of this name: there is none, or it is one that we wrote."""
        return not os.path.lexists(self.path / name) or (name in self._ours and not self._is_source(name))

    def claim(self, names: Iterable[str]) -> None:
        """Raise a `ConfigError` if any of these names belongs to a user's file."""
        if theirs := [name for name in names if not self.free(name)]:
            raise mistake("folder.not_ours", path=str(self.path), names=", ".join(theirs))

    @property
    def files(self) -> list[str]:
        """Return the sorted names of the files that we wrote."""
        return sorted(self._ours)

    def write(self, name: str, content: str | bytes) -> None:
        """Write one file and list it as ours. Refuse to replace a user's file."""
        self.claim([name])
        self._ours.add(name)
        self.store.set("files", self.files)  # first, so that a kill leaves no file of ours unlisted
        write_whole(self.path / name, content)

    def write_config(self, text: str) -> str:
        """Write the resolved config and return its file's name, which is config.yaml unless the user has that."""
        for n in count():
            name = "config.yaml" if n == 0 else f"config.resolved{'' if n == 1 else f'-{n}'}.yaml"
            if self.free(name):
                self.write(name, text)
                break
            if (self.path / name).is_file() and (self.path / name).read_bytes() == text.encode():
                break
            self._ours.discard(name)  # it is being run with changes, so it is theirs now
        return name

    def clear(self) -> None:
        """Delete the files that we wrote, except the config being run: all of them, or none if one is held open."""
        stale = [self.path / name for name in self.files if not self._is_source(name)]
        for file in stale:
            with _changing(file):
                file.rename(file)  # changes nothing, and fails where deleting would
        for file in stale:
            with _changing(file):
                file.unlink()
            self._ours.remove(file.name)
        self.store.set("files", self.files)
