"""Code pages, progress, Ctrl-C, open tables and several configs. `make wine` tries them on Windows's own API."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, SMALL, SMALL_YAML, finish, invoke, run, start, table, wait_until

from consist import RunError
from consist.common.console import legible
from consist.experiment.progress import Progress
from consist.messages import catalogue

QUICK = SMALL_YAML + "rules: partition\ndiagnostics: no\n"


def stream(encoding):
    return io.TextIOWrapper(io.BytesIO(), encoding)


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [
        ("utf-8", "R(hₘ) − η̂² ≤ 10⁻¹² 树"),
        ("cp936", "R(h_m) - η_hat^2 ≤ 10^-12 树"),
        ("ascii", "R(h_m) - eta_hat^2 <= 10^-12 \\u6811"),
    ],
)
def test_only_what_a_code_page_lacks_is_spelt_out(encoding, shown):
    assert legible("R(hₘ) − η̂² ≤ 10⁻¹² 树", stream(encoding)) == shown


@pytest.mark.parametrize(("lang", "encoding"), [("en", "ascii"), ("zh", "cp936")])
def test_every_symbol_of_ours_has_a_spelling(lang, encoding):
    entries = [
        entry for file in (ROOT / "src/consist/messages/words").iterdir() for entry in catalogue(file.stem).values()
    ]
    symbols = {c for entry in entries for key, text in entry.items() if key.startswith(lang) for c in text}
    symbols = {c for c in symbols - {"\\"} if not "\u3000" <= c <= "\u9fff"}
    assert {c for c in symbols if "\\" in legible(c, stream(encoding))} == set()


@pytest.mark.parametrize("encoding", ["cp936", "cp1252", "cp437"])
def test_help_is_legible(encoding):
    env = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([sys.executable, "-m", "consist", "--help"], env=env, capture_output=True, check=True)
    assert "R(h_m) - R*" in done.stdout.decode(encoding)
    assert b"\\u" not in done.stdout


def test_a_piped_run_under_a_notebooks_backend_is_plain_and_legible():
    Path("c.yaml").write_text(QUICK)
    env = os.environ | {"PYTHONIOENCODING": "cp1252", "MPLBACKEND": "no such backend"}
    done = subprocess.run([sys.executable, "-m", "consist", "simulate", "c.yaml"], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"R - R*" in done.stdout
    assert b"computed 8 replicates" in done.stderr
    assert not re.search(rb"\r(?!\n)|\\u", done.stdout + done.stderr)


def test_progress_forecasts_from_steady_work_alone_in_a_few_lines(capsys):
    now = 0
    progress = Progress(quiet=False, clock=lambda: now)
    progress.expect(1800, open_ended=False)
    for now in range(1, 3661):  # a minute of compiling, then an hour at half the estimated pace
        if now > 60:
            progress.advance(0.5, 1, 100)
        progress.show(compiling=now <= 60)
    lines = capsys.readouterr().err.splitlines()
    assert "compiling" in lines[0]
    assert "left" not in lines[0] + lines[1]
    assert 4 < len(lines) < 10
    for line in lines[2:]:
        spent, left = (60 * int(minutes) + int(seconds) for minutes, seconds in re.findall(r"(\d+):(\d+)", line))
        assert spent + left == pytest.approx(3660, abs=1)


def has_loaded(process, library):
    return library in Path(f"/proc/{process.pid}/maps").read_text()


def workers_have_begun(process):
    children = psutil.Process(process.pid).children()
    return any("LokyProcess" in " ".join(child.cmdline()) and has_loaded(child, "numpy") for child in children)


@pytest.mark.skipif(sys.platform != "linux", reason="watches the imports through /proc")
@pytest.mark.parametrize("moment", ["_multiarray_umath", "_sqlite3", "workers", "ft2font"])
def test_ctrl_c_is_quiet_during_any_import_and_when_pressed_twice(moment):
    Path("c.yaml").write_text(QUICK)
    process = start("simulate", "c.yaml", "--jobs", 1 + (moment == "workers"))
    wait_until(lambda: workers_have_begun(process) if moment == "workers" else has_loaded(process, moment))
    for _ in range(2):
        os.killpg(process.pid, signal.SIGINT)
        time.sleep(0.01)
    status, _, err = finish(process)
    assert status == 130
    assert err.splitlines()[-1].startswith("Interrupted.")
    assert not re.search("Traceback|Error|Warning|KeyboardInterrupt", err)


def test_the_command_imports_nothing_slow_before_it_listens_for_ctrl_c():
    script = "import sys, consist.__main__; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {name for name in modules if name.startswith(("consist", "numpy", "click"))} == {
        "consist",
        "consist.__main__",
    }


@pytest.mark.usefixtures("no_figures")
def test_a_table_that_is_held_open_is_named_and_nothing_is_lost(monkeypatch):
    def refusing(real):
        def change(path, *others, **options):
            if "summary.csv" in {Path(each).name for each in (path, *others)}:
                raise PermissionError(13, "Access is denied")
            return real(path, *others, **options)

        return change

    def outputs():
        return {path.name: path.read_bytes() for path in Path("out").glob("*.csv")}

    run(SMALL, out="out")
    before = outputs()
    with monkeypatch.context() as windows:
        for name in "replace", "rename", "unlink":
            windows.setattr(Path, name, refusing(getattr(Path, name)))
        run(SMALL, out="out")
        with pytest.raises(RunError, match=r"(?s)summary\.csv.*Excel"):
            run(SMALL | {"seed": 1}, out="out")
    assert outputs() == before
    assert run(SMALL | {"seed": 1}, out="out").summary == run(SMALL | {"seed": 1}).summary


@pytest.mark.usefixtures("no_figures")
def test_several_configs_and_folders_of_them_get_a_folder_each():
    Path("some").mkdir()
    for seed, name in enumerate(["some/a.yaml", "some/b.YML", "c.yaml"]):
        Path(name).write_text(f"{QUICK}seed: {seed}\n")
    Path("some/._a.yaml").write_bytes(b"\0\5\26\7")
    assert invoke("simulate", "some", "c.yaml", "some/a.yaml", "--jobs", 1).exit_code == 0
    assert invoke("simulate", "some", "--out", "both", "--jobs", 1).exit_code == 0
    assert invoke("simulate", "some/b.YML", "--out", "alone", "--jobs", 1).exit_code == 0
    assert sorted(path.name for path in Path("results").iterdir()) == ["a", "b", "c"]
    a, b, also_b, b_alone = (table(Path(name, "summary.csv")) for name in ("results/a", "results/b", "both/b", "alone"))
    assert a != b == also_b == b_alone


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.yaml": QUICK, "b.yaml": "eta: x9\nd: 1\nm: 5"}, "b.yaml:1"),
        ({"a.yaml": QUICK, "b.yaml": QUICK + "name: A"}, "share a folder"),
        ({"notes.txt": ""}, "no .yaml"),
    ],
)
def test_nothing_runs_until_every_config_is_right(files, cause):
    for name, text in files.items():
        Path(name).write_text(text)
    done = invoke("simulate", ".")
    assert (done.exit_code, cause in done.stderr, Path("results").exists()) == (2, True, False)


@pytest.mark.usefixtures("no_figures")
def test_the_first_example_ends_without_a_warning():
    invoke("init")
    done = invoke("simulate", "config.yaml", "--jobs", 1)
    assert (done.exit_code, "warning" in done.stderr, done.stdout.count("  consistent  slope")) == (0, False, 3)
