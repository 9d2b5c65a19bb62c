"""Shared ways to run consist. Statistical tests allow four standard errors, which any seed should meet."""

import contextlib
import csv
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import consist
from consist.cli import main

ROOT = Path(__file__).parents[1]
SMALL = {"eta": "0.2 + 0.75*x1", "d": 3, "m": [20, 60], "n_trees": 3, "replicates": 4, "test_points": 64}
SMALL_YAML = "eta: 0.2 + 0.75*x1\nd: 3\nm: [20, 60]\nn_trees: 3\nreplicates: 4\ntest_points: 64\n"


def run(config, **options):
    """In this process, and without diagnostics or outlooks unless the config asks for them."""
    return consist.simulate({"diagnostics": False, "outlook": False} | config, **{"jobs": 1, "quiet": True} | options)


def slow_if(slow, *values):
    """One case of a parametrised test, which only `make test-slow` runs if `slow`."""
    return pytest.param(*values, marks=[pytest.mark.slow] * slow)


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def start(*words, env=None, **options):
    """The real command, in a process group of its own."""
    return subprocess.Popen(
        [sys.executable, "-m", "consist", *map(str, words)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
        **options,
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def wait_for_work(folder):
    """Until a running command has committed some replicates."""
    log = folder / "store.sqlite-wal"
    wait_until(lambda: log.exists() and log.read_bytes().count(b'"excess"') > 40)


def stored_replicates(folder):
    with contextlib.closing(sqlite3.connect(folder / "store.sqlite")) as db:
        return db.execute("SELECT count(*) FROM records WHERE value LIKE '{\"excess\"%'").fetchone()[0]


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def agrees(row, expected, error=0.0, name="excess_risk"):
    return abs(row[name] - expected) <= 4 * np.hypot(row["std_error"], error) + 1e-9 * abs(expected)


def mean_agrees(values, expected):
    return abs(np.mean(values) - expected) <= 4 * np.std(values) / len(values) ** 0.5
