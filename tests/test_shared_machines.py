"""What a cluster's node does to a run: limits on memory, libraries in odd places, and a shared cache of kernels."""

import importlib
import math
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SMALL, SMALL_YAML, finish, run, start

from consist.experiment import memory_limit
from consist.plugins.fingerprints import fingerprint

GB = 10**9
V1_FREE = 9223372036854771712


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(str(text))


@pytest.mark.parametrize(
    ("groups", "mounts", "files", "left"),
    [
        pytest.param(
            "0::/slurm/job_7/step_0/task_0",
            ["/ {} rw shared:4 - cgroup2 cgroup2 rw"],
            {
                "slurm/job_7/step_0/task_0/memory.max": "max",
                "slurm/job_7/step_0/memory.max": 8 * GB,
                "slurm/job_7/memory.max": 4 * GB,
                "slurm/job_7/memory.stat": f"anon {GB}\nfile {2 * GB}",
                "slurm/job_8/memory.max": 1,
            },
            3 * GB,
            id="slurm v2",
        ),
        pytest.param(
            "5:cpu,cpuacct:/other\n4:memory:/slurm/uid_1/job_7/step_0\n0::/",
            ["/ {}/cpu rw - cgroup cgroup rw,cpu,cpuacct", "/ {}/memory rw - cgroup cgroup rw,memory"],
            {
                "memory/memory.limit_in_bytes": V1_FREE,
                "memory/slurm/uid_1/job_7/memory.limit_in_bytes": 4 * GB,
                "memory/slurm/uid_1/job_7/memory.stat": f"rss 0\ntotal_cache {2 * GB}\ntotal_rss {GB}",
                "memory/slurm/uid_1/job_7/step_0/memory.limit_in_bytes": V1_FREE,
                "memory/other/memory.limit_in_bytes": 1,
            },
            3 * GB,
            id="slurm v1",
        ),
        pytest.param(
            "4:memory:/docker/f00",
            ["/docker/f00 {} ro - cgroup cgroup rw,memory"],
            {"memory.limit_in_bytes": GB},
            GB,
            id="container",
        ),
        pytest.param("0::/", ["/ {} rw - cgroup2 none rw"], {"memory.max": "max"}, math.inf, id="no limit"),
    ],
)
def test_the_tightest_cgroup_counts(groups, mounts, files, left):
    root = Path("c group").absolute()
    lines = [f"30 20 0:26 {mount.format(root)}".replace("c group", r"c\040group") for mount in mounts]
    write({"proc/cgroup": groups, "proc/mountinfo": "\n".join(lines)} | {root / name: files[name] for name in files})
    assert memory_limit.in_cgroup(Path("proc")) == left


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ulimit_v_refuses_what_would_not_fit_and_runs_what_does(jobs):
    def limited(*words):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2 * GB, 2 * GB))

        env = {"OPENBLAS_NUM_THREADS": "1"}  # or it maps a buffer for each core
        return finish(start("simulate", "c.yaml", "--jobs", jobs, *words, env=env, preexec_fn=limit))

    Path("c.yaml").write_text(SMALL_YAML + "rules: partition\ndiagnostics: no\n")
    status, _, err = limited("--set", "m=1e8")
    assert (status, "of memory" in err) == (2, True)
    assert limited()[0] == 0


@pytest.mark.parametrize(
    ("listing", "is_library"), [("far-1.0.dist-info/RECORD", True), ("far.egg-info/SOURCES.txt", False), ("x", False)]
)
def test_on_pythonpath_a_library_counts_by_version_and_the_users_code_by_content(listing, is_library, monkeypatch):
    def stamp(version, code):
        site = Path(f"site-{version}-{len(code)}").absolute()
        write({site / "far/__init__.py": f"def cells(Z): return {code}", site / listing: "far/__init__.py,,"})
        write({site / "far-1.0.dist-info/METADATA": f"Name: far\nVersion: {version}"})
        monkeypatch.syspath_prepend(site)
        try:
            return fingerprint(importlib.import_module("far").cells)
        finally:
            del sys.modules["far"]

    first, edited, upgraded = stamp("1.0", "Z"), stamp("1.0", "2 * Z"), stamp("1.1", "Z")
    assert (first == edited, first == upgraded) == (is_library, not is_library)


JIT_PLUGIN = """
import numba, consist, jit_helper
@numba.njit(cache=True)
def slab(x):
    return int(jit_helper.bins() * x)
@consist.partition_rule()
def slabs(X, y, rng):
    return lambda Z: [slab(x) for x in Z[:, 0]]
"""


def test_a_plugin_may_ask_numba_to_cache_and_never_gets_stale_code():
    config, found = SMALL | {"d": 1, "m": 60}, []
    for bins, jobs in (2, 1), (2, 1), (13, 1), (13, 2):
        helper = f"import numba\n@numba.njit(cache=True)\ndef bins(): return {bins}"
        write({"own/p.py": JIT_PLUGIN, "own/jit_helper.py": helper})
        result = run(config | {"rules": ["slabs"]}, plugins=["own/p.py"], jobs=jobs)
        assert not result.failures
        found.append(result.summary[0]["excess_risk"])
    assert found[0] == found[1] != found[2] == found[3]


KERNEL = """
from consist.common.jit import kernel
@kernel
def scaled(x):
    return 0x12345678 * x
"""


@pytest.mark.parametrize(
    ("files", "harm"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[: len(data) // 2]),
        ("*.nbi", lambda data: data.replace(b".1.nbc", b".x").replace(b".2.nbc", b".1.nbc").replace(b".x", b".2.nbc")),
        ("*.nbc", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: data.replace(b"\x78\x56\x34\x12", b"\x79\x56\x34\x12")),
    ],
)
def test_a_damaged_cache_of_kernels_is_rebuilt(files, harm, monkeypatch):
    def compilations():
        scaled = importlib.import_module("one_kernel").scaled
        assert (scaled(2), scaled(0.1)) == (0x12345678 * 2, 0x12345678 * 0.1)
        del sys.modules["one_kernel"]
        return scaled.stats.cache_misses.total(), Path(scaled.stats.cache_path)

    write({"one_kernel.py": KERNEL})
    monkeypatch.syspath_prepend(Path().absolute())
    count, cache = compilations()
    assert (count, compilations()[0]) == (2, 0)
    for file in cache.glob(files):
        file.write_bytes(harm(file.read_bytes()))
    assert compilations()[0] > 0
    assert compilations()[0] == 0


@pytest.mark.parametrize("jobs", [1, 2])
def test_compiling_is_announced_once_and_only_when_it_happens(jobs):
    config = SMALL | {"rules": ["partition"], "diagnostics": False}
    command = [sys.executable, "-c", f"import consist; consist.simulate({config}, jobs={jobs})"]
    env = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").absolute())}
    logs = [subprocess.run(command, env=env, capture_output=True, check=True).stderr for _ in range(2)]
    assert [log.count(b"compiling") for log in logs] == [1, 0]
