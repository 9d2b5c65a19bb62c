"""The real command, in real processes."""

import os
import resource
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, SMALL_YAML, finish, run, start, stored_replicates, table, wait_for_work, wait_until

import consist
from consist.experiment import driver, workers
from consist.experiment.progress import Progress
from consist.experiment.tasks import Task

LONG = {"eta": "(1 + x2 - x1^2)/2", "d": 3, "m": [100, 20000], "n_trees": 20, "replicates": 150, "precision": 0.03}
OUT = Path("out")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run(LONG | {"diagnostics": True}, out=folder)
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def simulate(*words, **options):
    Path("c.yaml").write_text(repr(LONG))
    return start("simulate", "c.yaml", "--out", OUT, *words, **options)


def tables():
    return {path.name: path.read_bytes() for path in OUT.glob("*.csv")}


def gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))


def test_kill_9_leaves_no_worker_and_two_jobs_resume_to_the_bytes_of_one(expected):
    process = simulate("--jobs", 2)
    wait_for_work(OUT)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    assert finish(process)[0] == -signal.SIGKILL
    assert children
    wait_until(lambda: gone(children), 30)
    assert not tables()
    assert stored_replicates(OUT) > 0
    assert any("incomplete" in row["note"] for row in consist.report(OUT).summary if row["note"])
    assert finish(simulate("--jobs", 2))[0] == 0
    assert tables() == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_work_and_says_how_to_resume(jobs):
    process = simulate("--jobs", jobs, "--set", "m=[100, 1e7]")
    wait_for_work(OUT)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    status, _, err = finish(process)
    assert (status, "resume" in err, "Traceback" in err) == (130, True, False)
    assert stored_replicates(OUT) > 0
    wait_until(lambda: gone(children), 30)


def test_a_full_disk_leaves_a_store_that_resumes(expected):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    status, _, err = finish(simulate("--jobs", 1, preexec_fn=little_room))
    assert (status, "cannot write" in err, "Traceback" in err) == (1, True, False)
    assert not tables()
    run(LONG | {"diagnostics": True}, out=OUT)
    assert tables() == expected


def test_a_failing_replicate_is_reported_and_the_rest_finish():
    Path("p.py").write_text(
        "import consist\n"
        "@consist.partition_rule()\n"
        "def moody(X, y, rng):\n"
        "    if len(y) == 60 and rng.random() < 0.5:\n"
        "        raise ZeroDivisionError('no luck')\n"
        "    return lambda Z: Z[:, 0] > 0.5\n"
    )
    Path("c.yaml").write_text(SMALL_YAML + "rules: [partition, moody: {replicates: 30}]\n")
    status, _, err = finish(start("simulate", "c.yaml", "--plugin", "p.py", "--out", OUT, "--jobs", 2))
    failed = [row for row in table(OUT / "replicates.csv") if row["error"]]
    assert status == 1
    assert f"(rule moody), m = 60, replicate {failed[0]['replicate']}," in err
    assert "ZeroDivisionError: no luck (in moody, line 5)" in err
    summary = table(OUT / "summary.csv")
    assert [int(row["replicates"]) for row in summary] == [4, 4, 30, 30 - len(failed)]
    assert f"{len(failed)} of 30 replicates failed" in summary[-1]["note"]


def test_an_ascii_locale_no_display_and_nowhere_to_cache():
    shutil.copytree(ROOT / "src/consist", "site/consist", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(Path("site").rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # a file, so that not even root can cache there
    Path("实验 一.yaml").write_bytes(("# 注释\n" + SMALL_YAML + "rules: partition\ndiagnostics: no\n").encode())
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], os.devnull)
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    env = nowhere | locale | {"PYTHONPATH": str(Path("site").resolve()), "MPLBACKEND": "TkAgg", "DISPLAY": ""}
    status, _, err = finish(start("simulate", "实验 一.yaml", "--jobs", 1, env=env))
    assert (status, "Traceback" in err) == (0, False)
    assert "<h1>实验 一</h1>" in Path("results/实验 一/report.html").read_text("utf-8")


def test_tasks_wait_for_memory():
    held, peaks = [], []

    def submit(task):
        held.append(task)
        peaks.append(len(held))
        future = driver.Future()
        future.set_result([])
        return future

    tasks = [Task(None, [], memory=size) for size in (6, 6, 6, 1, 1, 1)]
    for _ in driver.completed(tasks, workers.Workers(submit, lambda: 2, memory=10, largest=10), {}, Progress(True)):
        held.pop()
    assert peaks[:3] == [1, 1, 1]
    assert max(peaks) > 1
