"""Damage to a store is noticed, and format 1 migrates without loss."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

from consist import ConfigError
from consist.experiment.store import Store
from consist.experiment.store_format import FORMAT

PATH = Path("store.sqlite")
RECORDS = {key: {i: {"excess": 0.125 + i / 7} for i in range(40)} for key in ("a1" * 16, "b2" * 16)}
META = {"plan": {"seed": 12345, "title": "实验"}, "files": ["summary.csv"]}


def write():
    with closing(Store(PATH)) as store:
        store.add((key, i, record) for key, own in RECORDS.items() for i, record in own.items())
        for name, value in META.items():
            store.set(name, value)


def read(**options):
    with closing(Store(PATH, **options)) as store:
        return {key: store.records(key) for key in RECORDS}, {name: store.get(name) for name in META}


def sql(statement):
    with closing(sqlite3.connect(PATH)) as db, db:
        return db.execute(statement).fetchall()


def everything():
    return sql("SELECT key, replicate, value FROM records"), sql("SELECT name, value FROM meta ORDER BY name")


def assert_refused(cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for read_only in False, True:
        with pytest.raises(ConfigError, match=f"store.sqlite is damaged.*{cause}"):
            read(read_only=read_only)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE records SET value = replace(value, '0.125', '0.126')", "2 of its records.*records/a1a1"),
        ("UPDATE records SET key = 'c3' WHERE key LIKE 'b%' AND replicate = 7", "1 of its records.*records/c3/7"),
        ("UPDATE records SET replicate = 40 WHERE replicate = 39", "/40"),
        ("UPDATE records SET checksum = NULL", "80 of"),
        ("UPDATE meta SET value = replace(value, '12345', '12346')", "meta/plan"),
        ("UPDATE meta SET name = 'plam' WHERE name = 'plan'", "meta/plam"),
        ("PRAGMA user_version = 1", ""),  # or the migration would vouch for whatever the rows say
        ("PRAGMA user_version = 0", ""),
        ("DROP TABLE meta", "meta"),
    ],
)
def test_a_change_is_named(change, cause):
    write()
    sql(change)
    assert_refused(cause)


def test_an_empty_file_is_named_and_its_log_is_kept():
    PATH.touch()
    Path("store.sqlite-wal").write_bytes(b"work")
    assert_refused("empty")


def test_no_flipped_bit_changes_what_is_read():
    write()
    whole, rng, refused = PATH.read_bytes(), np.random.default_rng(0), 0
    for place in [*range(100), *rng.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 600)]:
        PATH.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :])
        try:
            assert read(read_only=True) == (RECORDS, META)
        except ConfigError:
            refused += 1
    assert refused > 300


def format_1():
    shutil.copyfile(ROOT / "tests/data/format_1/store.sqlite", PATH)


def test_format_1_is_read_as_it_stands_and_migrates_when_written():
    format_1()
    before, data = everything(), PATH.read_bytes()
    assert read(read_only=True)[1]["plan"]["curves"]
    assert PATH.read_bytes() == data
    read()
    assert (sql("PRAGMA user_version"), everything()) == ([(FORMAT,)], before)
    sql("UPDATE records SET value = replace(value, '0.0', '0.1')")
    assert_refused("changed")


def test_a_broken_record_of_format_1_is_not_migrated():
    format_1()
    sql("UPDATE records SET value = '#' || value WHERE replicate = 1")
    assert_refused("changed")


def test_a_migration_that_is_killed_loses_nothing():
    format_1()
    # Enough rows that SQLite has put part of the transaction on disk.
    many = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
    sql(f"{many} INSERT INTO records SELECT 'filler', i, '\"{'x' * 300}\"' FROM n")
    before = everything()
    dying = (
        "import os, pathlib; from consist.experiment import store, store_format as f; real = f.checksum\n"
        "f.checksum = lambda *row: os._exit(9) if row[0] == 'plan' else real(*row)\n"
        "store.Store(pathlib.Path('store.sqlite'))"
    )
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    assert Path("store.sqlite-wal").stat().st_size > 10**6
    assert read(read_only=True) == read()
    assert (sql("PRAGMA user_version"), everything()) == ([(FORMAT,)], before)


def test_a_reader_sees_the_work_of_a_run_that_goes_on():
    with closing(Store(PATH)) as store:
        store.add([("a1" * 16, 0, 0.5)])
        before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
        assert read(read_only=True)[0]["a1" * 16] == {0: 0.5}
        assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before


def test_a_new_store_ignores_the_log_of_one_that_was_moved_away():
    with closing(Store(PATH)) as store:
        store.set("plan", "old")
        log = Path("store.sqlite-wal").read_bytes()
    PATH.unlink()
    Path("store.sqlite-wal").write_bytes(log)
    assert read()[1]["plan"] is None


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
int fcntl64(int file, int command, void *argument) {
    if (command >= 5 && command <= 7) { errno = REFUSAL; return -1; }  /* F_GETLK, F_SETLK and F_SETLKW */
    return syscall(SYS_fcntl, file, command, argument);
}
int fcntl(int file, int command, void *argument) { return fcntl64(file, command, argument); }
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="stands in for the file system in C")
@pytest.mark.parametrize("refusal", ["ENOLCK", "ENOSYS"], ids=["nfs", "lustre"])
def test_a_file_system_without_locks_gets_advice_and_can_be_read(refusal):
    write()
    Path("shim.c").write_text(NO_LOCKS)
    subprocess.run(["cc", "-shared", "-fPIC", f"-DREFUSAL={refusal}", "shim.c", "-o", "shim.so"], check=True)
    script = (
        "from pathlib import Path; from consist.experiment.store import Store\n"
        "print(Store(Path('store.sqlite'), read_only=True).get('files')); Store(Path('store.sqlite'))"
    )
    done = subprocess.run([sys.executable, "-c", script], env={"LD_PRELOAD": "./shim.so"}, capture_output=True)
    assert b"summary.csv" in done.stdout
    assert b"without file locks" in done.stderr
    assert b"local disk" in done.stderr


def test_a_lost_plan_is_named():
    write()
    with closing(Store(PATH)) as store:
        store.set("config", "config.yaml")
    sql("DELETE FROM meta WHERE name = 'plan'")
    with pytest.raises(ConfigError, match="plan is missing"):
        read()
