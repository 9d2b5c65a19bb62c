"""A real Dask scheduler and real workers, on loopback."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import wait
from pathlib import Path

import pytest
import scipy
from distributed import Client, LocalCluster
from helpers import ROOT, SMALL, SMALL_YAML, finish, invoke, run, start, wait_for_work, wait_until

import consist
from consist.experiment.cluster import _Cluster

PLUGIN = "import consist, steps\n@consist.partition_rule()\ndef slabs(X, y, rng):\n    return steps.slab\n"
CONFIG = (
    "eta: x1\nd: 3\nm: [100, 30000]\nreplicates: 200\nn_trees: 20\nrules: [random_forest, slabs]\ndiagnostics: no\n"
)


@pytest.fixture
def cluster(tmp_path):
    home, processes = tmp_path / "elsewhere", []
    home.mkdir()

    def launch(program, *words, env=None):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", *words]
        processes.append(subprocess.Popen(command, cwd=home, env=os.environ | (env or {}), stderr=subprocess.DEVNULL))
        return processes[-1]

    def add_worker(env=None):
        with Client(address, set_as_default=False) as client:
            wanted = len(client.nthreads()) + 1
            worker = launch("worker", address, "--nthreads", "1", "--no-nanny", env=env)
            client.wait_for_workers(wanted, timeout=120)
        return worker

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", "s.json")
        wait_until(lambda: (home / "s.json").exists() and (home / "s.json").read_text().endswith("}"))
        address = json.loads((home / "s.json").read_text())["address"]
        yield address, add_worker
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_gives_the_local_bytes_with_a_plugin_and_a_killed_worker(cluster):
    address, add_worker = cluster
    victim, _ = add_worker(), add_worker()
    Path("p.py").write_text(PLUGIN)
    Path("steps.py").write_text("def slab(Z):\n    return (Z[:, 0] * 7).astype(int)\n")
    Path("c.yaml").write_text(CONFIG)
    remote = start("simulate", "c.yaml", "--plugin", "p.py", "--out", "remote", "--scheduler", address)
    wait_for_work(Path("remote"))
    victim.kill()
    assert not Path("remote/summary.csv").exists()
    status, _, err = finish(remote)
    assert status == 0, err
    assert finish(start("simulate", "c.yaml", "--plugin", "p.py", "--out", "local"))[0] == 0
    for name in "summary.csv", "replicates.csv":
        assert Path("remote", name).read_bytes() == Path("local", name).read_bytes()


def test_a_worker_with_another_version_is_refused(cluster):
    address, add_worker = cluster
    shutil.copytree(ROOT / "src/consist", "other/consist", ignore=shutil.ignore_patterns("__pycache__"))
    with Path("other/consist/__init__.py").open("a") as file:
        file.write('__version__ = "0.0.1"\n')
    add_worker({"PYTHONPATH": str(Path("other").resolve())})
    Path("c.yaml").write_text(SMALL_YAML)
    done = invoke("simulate", "c.yaml", "--scheduler", address)
    assert done.exit_code == 2
    assert "has consist 0.0.1" in done.stderr
    assert not Path("results").exists()


def test_waiting_says_so_and_a_late_worker_with_other_libraries_is_named(cluster):
    address, add_worker = cluster
    Path("c.yaml").write_text(CONFIG.replace(", slabs", "").replace("200", "100"))
    remote = start("simulate", "c.yaml", "--out", "remote", "--scheduler", address, "--quiet")
    assert "waiting for a Dask worker" in remote.stderr.readline()
    first = add_worker()
    wait_for_work(Path("remote"))
    first.kill()
    assert "waiting for a Dask worker" in remote.stderr.readline()
    Path("other").mkdir()
    Path("other/sitecustomize.py").write_text("import scipy\nscipy.__version__ += '.post9'")
    add_worker({"PYTHONPATH": str(Path("other").resolve())})
    status, _, err = finish(remote)
    assert status == 0, err
    ((worker, versions),) = json.loads(Path("remote/manifest.json").read_bytes())["unlike_workers"].items()
    assert versions == {"scipy": f"{scipy.__version__}.post9"}
    assert all(worker in line and ".post9" in line for line in err.splitlines()[-2:])  # at once, and at the end
    # Its values stay in the store, and so does its name.
    assert any(worker in warning for warning in consist.simulate("c.yaml", out="remote", jobs=1).warnings)
    assert worker in Path("remote/manifest.json").read_text()


def test_the_end_of_the_scheduler_is_named(cluster):
    address, add_worker = cluster
    add_worker()
    Path("c.yaml").write_text(CONFIG.replace(", slabs", ""))
    remote = start("simulate", "c.yaml", "--out", "remote", "--scheduler", address)
    wait_for_work(Path("remote"))
    with Client(address, set_as_default=False) as client:
        client.shutdown()
    status, _, err = finish(remote)
    assert (status, "no longer answers" in err, "Traceback" in err) == (1, True, False), err


@pytest.fixture
def in_process():
    """A scheduler and one worker in this process, where a test can choose the moment at which the scheduler ends."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options) as local:
        yield local
        local.scheduler_comm.timeout = 0.1  # or closing would call the scheduler that has ended for half a minute


def test_the_scheduler_may_end_between_a_task_and_the_fetch_of_its_result(in_process, monkeypatch, caplog):
    fetch, fetches = Client._gather_remote, []

    async def after_the_end(client, *arguments):
        fetches.append(client)
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(in_process.scheduler.close(), loop))
        return await fetch(client, *arguments)

    loop = in_process.loop.asyncio_loop
    monkeypatch.setattr(Client, "_gather_remote", after_the_end)
    with Client(in_process.scheduler_address, timeout=1, set_as_default=False) as client:
        workers = _Cluster(client)
        future = workers.submit(list)
        assert wait([future], timeout=60).done
        with pytest.raises(consist.RunError, match="no longer answers"):
            workers.collect(future)
    assert fetches
    assert not [record for record in caplog.records if record.exc_info and record.name.startswith("tornado")]


def test_a_client_that_has_closed_itself_means_a_lost_scheduler(in_process):
    with Client(in_process.scheduler_address, timeout=1, set_as_default=False) as client:
        workers = _Cluster(client)
        with pytest.raises(ZeroDivisionError):  # while it runs, a task's error is the task's
            workers.collect(workers.submit(lambda: 1 / 0))
        in_process.sync(in_process.scheduler.close)
        wait_until(lambda: client.scheduler is None)
        for call in workers.slots, lambda: workers.submit(list):
            with pytest.raises(consist.RunError, match="no longer answers"):
                call()


def test_dask_jobqueue_starts_workers_on_demand(monkeypatch):
    """Slurm's two commands are stand-ins, which run the real job script on this machine."""
    from dask_jobqueue import SLURMCluster  # here, since importing it takes over Ctrl-C

    submit = 'cp "$1" job.sh; setsid bash job.sh > job.log 2>&1 & echo $!'
    for name, body in {"sbatch": submit, "scancel": 'kill -- "-$1"'}.items():
        Path(name).write_text(f"#!/bin/bash\n{body}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path().absolute()}{os.pathsep}{os.environ['PATH']}")
    config = SMALL | {"rules": ["partition"]}
    with SLURMCluster(
        cores=1,
        memory="2GB",
        scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    ) as jobs:
        jobs.adapt(minimum=0, maximum=1, wait_count=60)
        assert run(config, scheduler=jobs.scheduler_address).summary == run(config).summary
        with pytest.raises(consist.ConfigError, match="of memory"):
            run(config | {"m": 1e8}, scheduler=jobs.scheduler_address)
