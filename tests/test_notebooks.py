"""consist inside other programs: a notebook, a Pool, a debugger, and configs that are not dicts."""

import base64
import io
import multiprocessing
import os
import re
import subprocess
import sys
import threading
from collections import UserDict, UserList, deque
from pathlib import Path
from types import MappingProxyType

import nbclient
import nbformat
import numpy as np
import pytest
from helpers import SMALL, SMALL_YAML, invoke, run
from omegaconf import OmegaConf
from PIL import Image

import consist
from consist import ConfigError

GRID = SMALL | {"rules": ["partition"], "diagnostics": False}


def test_a_notebook_shows_the_table_and_the_picture():
    label = "<b>$5 & $6</b>"
    config = GRID | {"rules": [{"partition": {"label": label}}]}
    cells = [
        f"import consist\nresult = consist.simulate({config}, out='out', jobs=2)\nresult",
        "consist.load('out')",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",  # consist imported matplotlib first
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(book, kernel_name="python3", timeout=300).execute()
    ran, loaded, plotted = (cell.outputs[-1].data for cell in book.cells)
    page = ran["text/html"]
    assert page == loaded["text/html"]
    assert f"<td>{run(config).summary[0]['excess_risk']:.3g} (!)</td>" in page  # four replicates are too few
    assert "<b>consistent</b>" in page
    assert label not in page
    assert "&lt;b&gt;$5 &amp; $6" in page
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', page)[1])))
    assert np.asarray(picture.convert("HSV"))[..., 1].max() > 100  # the curve has a colour
    assert "image/png" in plotted


def test_a_script_runs_under_any_backend_and_code_page():
    script = f"import consist, os; r = consist.simulate({GRID}, jobs=1); r.figures; print(r, os.environ['MPLBACKEND'])"
    env = os.environ | {"MPLBACKEND": "absent", "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert re.search(rb"(?s)R - R\*.*absent", done.stdout)


@pytest.mark.usefixtures("no_figures")
def test_load_gives_the_run_and_writes_nothing():
    folder = Path("a run #1?%20")
    ran = run(GRID | {"precision": 0.2}, out=folder)
    (folder / "summary.csv").unlink()
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())}
    for path in before:
        path.chmod(0o555)
    loaded = consist.load(folder)
    assert (loaded.summary, loaded.replicates, loaded.warnings) == (ran.summary, ran.replicates, ran.warnings)
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())} == before
    with pytest.raises(ConfigError, match="not a run's folder"):
        consist.load("absent")
    assert not Path("absent").exists()


@pytest.mark.parametrize(
    "sizes",
    [
        np.logspace(1, 2, 4),
        list(np.logspace(1, 2, 4)),
        np.geomspace(10, 100, 4, dtype="f4"),
        np.r_[9.5, 10, 22, 46, 100],
    ],
)
def test_counts_from_numpy_are_rounded_as_a_range_is(sizes):
    assert run(GRID | {"m": sizes}).summary == run(GRID | {"m": {"from": 10, "to": 100, "points": 4}}).summary


def test_only_counts_from_numpy_are_rounded():
    rows = run(GRID | {"m": 20, "rules": ["random_tree"], "k": np.array([0, 2.5]), "params": {"s": np.array([0.4])},
                       "eta": "s*x1"}).summary  # fmt: skip
    assert [(row["k"], row["s"]) for row in rows] == [(0, 0.4), (3, 0.4)]
    for sizes in [20.5], np.array([np.nan]), np.array([-3.2]):
        with pytest.raises(ConfigError):
            run(GRID | {"m": sizes})


def test_any_mapping_or_sequence_is_a_config():
    plain = GRID | {"rules": ["knn", {"partition": {"bins": [2, 3]}}], "test_points": 60}
    others = [
        OmegaConf.create(plain | {"test_points": "${m[1]}"}),
        MappingProxyType(plain | {"m": deque([20, 60]), "rules": UserList(plain["rules"])}),
        UserDict(plain | {"m": dict.fromkeys([20, 60]).keys()}),
    ]
    expected = run(plain).summary
    assert all(consist.simulate(config, jobs=1).summary == expected for config in others)
    assert run(plain | {"m": 5}, overrides=OmegaConf.create({"m": [20, 60]})).summary == expected
    with pytest.raises(ConfigError, match=r"config\['m'\]"):
        consist.simulate(OmegaConf.create(plain | {"m": "???"}))


def summary_with(jobs):
    return run(GRID, jobs=jobs).summary


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_it_runs_inside_a_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(summary_with, [None, 2]) == [summary_with(1)] * 2


def test_debug_reruns_one_replicate_here_and_lets_it_raise():
    calls = []

    @consist.partition_rule()
    def moody(X, y, rng):
        calls.append((os.getpid(), threading.get_ident()))
        if rng.random() < 0.5:
            raise ZeroDivisionError("no luck")
        return lambda Z: Z[:, 0] > 0.4

    config = GRID | {"rules": ["partition", moody], "replicates": 16}
    result = run(config)
    calls.clear()
    with pytest.raises(ZeroDivisionError) as raised:
        run(config, debug=result.failures[-1], jobs=2, out="out")
    assert raised.traceback[-1].name == "moody"
    assert calls == [(os.getpid(), threading.get_ident())]
    assert not list(Path().iterdir())
    for row in [row for row in result.replicates if not row["error"]][::9]:
        assert run(config, debug=(row["curve"], row["m"], row["replicate"])).replicates == [row]
    for wrong in ("mody", 20, 0), ("moody", 21, 0), ("moody", 20, -1), 3, {"m": 20}:
        with pytest.raises(ConfigError):
            run(config, debug=wrong)


def test_debug_on_the_command_line():
    Path("c.yaml").write_text(SMALL_YAML)
    done = invoke("simulate", "c.yaml", "--debug", "partition", "6e1", 3)
    assert done.stdout.split()[-1] == str(run(GRID).replicates[-1]["excess_risk"])
    assert not Path("results").exists()


def test_a_result_stands_for_its_folder(no_figures):
    assert consist.report(run(SMALL, out="out"), format="tex").folder == Path("out")
    for unwritten in (result := run(SMALL)), result.folder:
        with pytest.raises(consist.ConfigError, match="out="):
            consist.report(unwritten)
    with pytest.raises(consist.ConfigError, match="mapping"):
        run(SMALL, overrides=["m=[20, 30]"])
