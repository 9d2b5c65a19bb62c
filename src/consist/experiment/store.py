"""Finished work, in one SQLite file.

A writer holds an exclusive lock, which also keeps a second run out of the folder. A reader takes none.
"""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from consist.experiment import store_format
from consist.experiment.store_format import FORMAT, SCHEMA, damaged, with_checksum
from consist.messages import RunError, foreign, mistake, note

NAME = "store.sqlite"
_LOGS = ("-wal", "-journal")
_LOCK = "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;"


class Store:
    """Records by key and replicate, and named JSON values such as the plan."""

    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        """Open the store, check it for damage, and bring an old format up to date.

        With no path, the store lives in memory. One that is read only leaves its folder as it is.
        """
        self.path = path
        with self._explaining_errors(), ExitStack() as held:
            if path is None:
                self._db = held.enter_context(closing(sqlite3.connect(":memory:")))
                self._db.executescript(SCHEMA)
            elif path.is_file() and not path.stat().st_size:  # SQLite would take it for a new one, and drop its log
                raise damaged(path, note("store.empty"))
            elif read_only:
                self._db = held.enter_context(_snapshot(path))
                store_format.check(self._db, path)
            else:
                self._db = held.enter_context(_locked(path))
                version = store_format.check(self._db, path)
                self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
                if version < FORMAT:
                    store_format.migrate(self._db)
            self._held = held.pop_all()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn an error of SQLite or of the file system into one that names the cause and the remedy."""
        path = str(self.path)
        try:
            yield
        except OSError as error:
            raise mistake("store.cannot_open", path=path, cause=foreign(error.strerror)) from None
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise mistake("store.read_only", path=path, cause=foreign(error)) from None
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise RunError(note("store.full", path=path, cause=foreign(error))) from None
            raise damaged(self.path, foreign(error)) from None
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
            raise damaged(self.path, note("store.fails_check")) from None

    def records(self, key: str) -> dict[int, Any]:
        """Return the fields of each record under this key, by replicate."""
        with self._explaining_errors():
            rows = self._db.execute("SELECT replicate, value FROM records WHERE key = ?", (key,))
            return {replicate: json.loads(value) for replicate, value in rows}

    def add(self, records: Iterable[tuple[str, int, Any]]) -> None:
        """Commit these (key, replicate, fields) in one transaction."""
        rows = [with_checksum(key, replicate, json.dumps(value)) for key, replicate, value in records]
        with self._explaining_errors(), self._db:
            self._db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", rows)

    def get(self, name: str, default: Any = None) -> Any:
        """Return the stored JSON value of this name, such as "plan", or the default if there is none."""
        with self._explaining_errors():
            row = self._db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
            return json.loads(row[0]) if row else default

    def set(self, name: str, value: Any) -> None:
        """Commit a value that JSON can hold under this name."""
        with self._explaining_errors(), self._db:
            self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?, ?)", with_checksum(name, json.dumps(value)))

    def close(self) -> None:
        """Close the file and release its lock."""
        self._held.close()


@contextmanager
def _locked(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection that holds the file's exclusive lock. Make the file if there is none."""
    if not path.exists():
        _create(path)
    with closing(sqlite3.connect(path, timeout=0.5)) as db:
        if not _lock(db):
            # A file system without locks can give the same answer as a lock that is taken. Nobody holds a new file.
            with TemporaryDirectory(dir=path.parent) as spare, closing(sqlite3.connect(Path(spare, NAME))) as new:
                new.execute("PRAGMA busy_timeout = 0")
                raise mistake("store.in_use" if _lock(new) else "store.no_locks", folder=str(path.parent))
        yield db


def _lock(db: sqlite3.Connection) -> bool:
    """Try to take the database's exclusive lock, and return whether that worked."""
    try:
        db.executescript(_LOCK)
    except sqlite3.OperationalError as error:
        if not any(word in error.sqlite_errorname for word in ("BUSY", "LOCK", "PERM")):
            raise
        return False
    return True


def _connect(path: Path, option: str) -> sqlite3.Connection:
    """Return a connection to the file, opened with one of SQLite's URI options."""
    # Path.as_uri would make a host of a Windows share, which SQLite refuses.
    return sqlite3.connect(f"file:{quote(os.fsencode(path), safe='')}?{option}", uri=True)


def _create(path: Path) -> None:
    """Make a store with no records in one write, so that a file of 0 bytes means damage and not a killed run."""
    with TemporaryDirectory() as spare:
        with closing(_connect(Path(spare, NAME), "nolock=1")) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
        blank = Path(spare, NAME).read_bytes()
    try:
        with suppress(FileExistsError), path.open("xb") as file:
            for log in _LOGS:  # of a store that was moved away
                Path(f"{path}{log}").unlink(missing_ok=True)
            file.write(blank)
    except OSError:
        if path.exists():
            path.unlink()
        raise


@contextmanager
def _snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection that reads the store as it is now, and changes nothing in its folder.

    A run that was killed, or still goes on, has its latest work in a log. SQLite reads that only by writing, so a copy
    is opened.
    """
    if not any(Path(f"{path}{log}").exists() for log in _LOGS):
        with closing(_connect(path, "immutable=1")) as db:
            yield db
        return
    with TemporaryDirectory() as spare:
        copied = None
        while copied != (copied := path.stat().st_mtime_ns):  # again, if the log was folded in meanwhile
            for suffix in "", *_LOGS:
                Path(spare, NAME + suffix).unlink(missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{suffix}", Path(spare, NAME + suffix))
        with closing(sqlite3.connect(Path(spare, NAME))) as db:
            yield db
