"""The layout of store.sqlite, how damage to it is noticed, and the migration. docs/results.md describes it.

SQLite checks its own structure, but not what the rows say. So since format 2 a row ends in a checksum of the rest.
"""

import json
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from consist.messages import ConfigError, Note, mistake, note

FORMAT = 2
_APPLICATION = int.from_bytes(b"cnst")
_COLUMNS = {"records": ["key", "replicate", "value"], "meta": ["name", "value"]}
SCHEMA = f"""
CREATE TABLE records (
    key TEXT, replicate INTEGER, value TEXT, checksum INTEGER, PRIMARY KEY (key, replicate)
) WITHOUT ROWID;
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT, checksum INTEGER);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
"""


def checksum(*fields: object) -> int:
    """Return the CRC-32 of a row's fields, joined by tabs."""
    return zlib.crc32("\t".join(map(str, fields)).encode())


def with_checksum(*fields: object) -> tuple[object, ...]:
    """Return a row's fields followed by their checksum."""
    return *fields, checksum(*fields)


def damaged(path: Path | None, how: Note) -> ConfigError:
    """Return the error that says that the store is damaged, and how."""
    return mistake("store.damaged", path=str(path), how=how)


def check(db: sqlite3.Connection, path: Path | None) -> int:
    """Return the number of the store's format, or raise a `ConfigError` if it is damaged, too new or not ours.

    Every row is read, since no query for a key would find one whose key has changed.
    """

    def ask(pragma: str) -> Any:
        """Return the value of one of SQLite's pragmas."""
        return db.execute(f"PRAGMA {pragma}").fetchone()[0]

    version: int = ask("user_version")
    if ask("application_id") != _APPLICATION:
        raise mistake("store.not_ours", path=str(path))
    if version > FORMAT:
        raise mistake("store.newer", path=str(path), theirs=version, ours=FORMAT)
    if version < 1 or ask("integrity_check") != "ok":
        raise damaged(path, note("store.fails_check"))
    for table, columns in _COLUMNS.items():
        rows = db.execute(f"SELECT * FROM {table}")
        if [column[0] for column in rows.description] != columns + ["checksum"] * (version > 1):
            raise damaged(path, note("store.fails_check"))
        if bad := [row for row in rows if not _intact(row, version)]:
            first = "/".join(map(str, (table, *bad[0][: len(columns) - 1])))
            raise damaged(path, note("store.changed_rows", count=len(bad), first=first[:80]))
    names = {name for (name,) in db.execute("SELECT name FROM meta")}
    if "config" in names and "plan" not in names:  # the plan is written first
        raise damaged(path, note("store.no_plan"))
    return version


def _intact(row: tuple[Any, ...], version: int) -> bool:
    """Return whether a row matches its checksum or, in format 1, which has none, whether it holds valid JSON."""
    if version > 1:
        return row == with_checksum(*row[:-1])
    try:
        json.loads(row[-1])
    except (ValueError, TypeError):
        return False
    return True


def migrate(db: sqlite3.Connection) -> None:
    """Bring a store of format 1 to format 2, in one transaction, so that a kill leaves the old format whole."""
    db.create_function("checksum_of", -1, checksum)
    steps = [
        f"ALTER TABLE {table} ADD COLUMN checksum INTEGER;"
        f"UPDATE {table} SET checksum = checksum_of({', '.join(columns)});"
        for table, columns in _COLUMNS.items()
    ]
    db.executescript(f"BEGIN; {' '.join(steps)} PRAGMA user_version = 2; COMMIT;")
