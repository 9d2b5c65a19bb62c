import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, SMALL, SMALL_YAML, invoke, run, table

import consist
from consist import ConfigError
from consist.config.registry import RULES
from consist.experiment.store import Store

pytestmark = pytest.mark.usefixtures("no_figures")
OUT = Path("out")


def computed(config):
    run(config, out=OUT)
    return json.loads((OUT / "manifest.json").read_bytes())["replicates_computed"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_what_is_new_is_computed(monkeypatch):
    assert computed(SMALL) == 24
    first = (OUT / "summary.csv").read_bytes()
    assert computed(SMALL | {"eta": "1/5 + 3/4 * x1", "title": "again", "diagnostics": True}) == 0
    assert computed(SMALL | {"m": [20, 40, 60]}) == 12
    assert computed(SMALL | {"rules": ["knn", {"partition": {"label": "grid"}}]}) == 8
    assert computed(SMALL | {"replicates": 5}) == 6
    for change in {"eta": "0.2 + 0.7*x1"}, {"seed": 1}, {"test_points": 32}, {"engine": "cells"}:
        assert computed(SMALL | change) == 24
    assert computed(SMALL) == 0
    assert (OUT / "summary.csv").read_bytes() == first
    monkeypatch.setitem(RULES, "partition", replace(RULES["partition"], version=99))
    assert computed(SMALL) == 8


def test_precision_ignores_spare_replicates_in_the_store():
    run(SMALL | {"replicates": 300}, out=OUT)
    assert run(SMALL | {"precision": 0.1}, out=OUT).summary == run(SMALL | {"precision": 0.1}).summary


def test_the_api_writes_nothing_unless_asked():
    assert run(SMALL).folder is None
    assert not list(Path().iterdir())


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'{"excess"', b'#"excess"')), "damaged"),
        (newer, "newer"),
        (foreign, "not a store"),
    ],
)
def test_a_bad_store_is_named_and_left_untouched(harm, cause):
    run(SMALL, out=OUT)
    harm(OUT / "store.sqlite")
    before = contents(OUT)
    for action in lambda: run(SMALL, out=OUT), lambda: consist.report(OUT):
        with pytest.raises(ConfigError, match=f"store.sqlite.*{cause}"):
            action()
    assert contents(OUT) == before
    (OUT / "store.sqlite").unlink()  # as the message advises
    assert computed(SMALL) == 24


def test_a_folder_in_use_is_refused():
    run(SMALL, out=OUT)
    with closing(Store(OUT / "store.sqlite")), pytest.raises(ConfigError, match="in use"):
        run(SMALL, out=OUT)


def test_the_users_files_survive():
    OUT.mkdir()
    (OUT / "summary.csv").write_text("mine")
    with pytest.raises(ConfigError, match=r"summary\.csv"):
        run(SMALL, out=OUT)
    assert contents(OUT) == {"summary.csv": b"mine"}

    (OUT / "summary.csv").rename(OUT / "notes.csv")
    (OUT / "config.yaml").write_text(SMALL_YAML)
    for seed in 0, 1:
        assert (
            invoke("simulate", OUT / "config.yaml", "--out", OUT, "--jobs", 1, "--set", f"seed={seed}").exit_code == 0
        )
    assert (OUT / "notes.csv").read_text() == "mine"
    assert (OUT / "config.yaml").read_text() == SMALL_YAML
    assert "seed: 1" in (OUT / "config.resolved.yaml").read_text()


def test_the_resolved_config_runs_as_it_stands_and_an_edit_to_it_is_kept():
    assert computed(SMALL) == 24
    summary, resolved = (OUT / "summary.csv").read_bytes(), OUT / "config.yaml"
    consist.simulate(resolved, out=OUT, jobs=1)
    assert (OUT / "summary.csv").read_bytes() == summary
    edited = resolved.read_text() + "# my note\n"
    resolved.write_text(edited)
    run(SMALL | {"seed": 5}, out=OUT)
    consist.simulate(resolved, out=OUT, jobs=1)
    assert resolved.read_text() == edited


@pytest.mark.parametrize("fixture", sorted(ROOT.glob("tests/data/format_*")), ids=lambda path: path.name)
def test_a_released_format_opens_and_resumes(fixture):
    shutil.copytree(fixture, OUT)
    assert [row["excess_risk"] for row in consist.load(OUT).replicates] == [
        float(row["excess_risk"]) for row in table(fixture / "replicates.csv")
    ]
    assert contents(OUT) == contents(fixture)
    assert {"excess_risk", "conditions", "differences", "cells"} <= consist.report(OUT).figures.keys()
    for name in "summary.csv", "replicates.csv", "diagnostics.csv", "rates.csv", "differences.csv":
        assert_holds(table(OUT / name), table(fixture / name))
    consist.simulate(OUT / "config.yaml", out=OUT, overrides={"replicates": 4}, jobs=1)
    added = json.loads((OUT / "manifest.json").read_bytes())["replicates_computed"]
    # Format 1 was written by a cells engine that could miss errors, so a resume measures its points again.
    points = table(fixture / "summary.csv")
    redone = [row["curve"] for row in points if row["engine"] == "cells" and fixture.name == "format_1"]
    assert added == len(points) + 3 * len(redone)
    kept, old = (
        [row for row in table(folder / "replicates.csv") if row["replicate"] != "3" and row["curve"] not in redone]
        for folder in (OUT, fixture)
    )
    assert_holds(kept, old)


def assert_holds(new, old):
    """Later versions may add columns and reword notes, and platforms differ in the last digits."""
    for ours, theirs in zip(new, old, strict=True):
        for name in theirs.keys() - {"note", "reason", "outlook_reason", "level_std_error"}:
            tolerance = 1e-6 if name == "level" else 1e-9  # a level is integrated anew
            assert ours[name] == theirs[name] or float(ours[name]) == pytest.approx(float(theirs[name]), rel=tolerance)
