"""How much memory there is: what is free, within a container's or a Slurm job's cgroup and `ulimit -v`."""

import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

# For each kind of mount: the file with the limit, and the line of memory.stat with what the kernel cannot reclaim.
_FILES = {"cgroup2": ("memory.max", "anon"), "cgroup": ("memory.limit_in_bytes", "total_rss")}
# Bytes that a worker maps before its first task, most of them never touched: in all, and as data.
_MAPPED, _MAPPED_DATA = 700e6, 300e6
WORKER = 250e6  # bytes of a Python process with our libraries loaded, rounded up
_USABLE = 0.9  # of the free memory, since the estimates are rough; set by hand


def available() -> float:
    """Return the bytes that the whole run may use. This process counts as one of its workers."""
    own = min(WORKER, psutil.Process().memory_info().rss)
    return _USABLE * min(float(psutil.virtual_memory().available), in_cgroup() + own)


def largest(here: bool) -> float:
    """Return the bytes that one task and its worker may use.

    The worker is this process if `here`, or else a new one.
    """
    return min(available(), WORKER + in_process(here))


def in_cgroup(proc: Path = Path("/proc/self")) -> float:
    """Return the bytes left under the tightest limit of this process's cgroups, or infinity if there is none.

    Slurm sets its limit on the job, some levels above the task's own group.
    """
    left = math.inf
    with suppress(OSError):  # not Linux
        for kind, folder in _groups(proc):
            limit, used = _FILES[kind]
            with suppress(OSError, ValueError):  # no such file, or "max"
                size = int((folder / limit).read_text())
                left = min(left, size)
                usage = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                left = min(left, size - int(usage.get(used, 0)))
    return max(left, 0)


def _groups(proc: Path) -> Iterator[tuple[str, Path]]:
    """Yield the kind and the folder of this process's memory cgroup and of each above it.

    See cgroups(7) and proc(5).
    """
    paths = {}
    for line in (proc / "cgroup").read_text(errors="replace").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in (proc / "mountinfo").read_text(errors="replace").splitlines():
        fields = [re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field) for field in line.split(" ")]
        root, mount, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        if kind in paths and (kind == "cgroup2" or "memory" in options):
            # A container's mount starts at its own group.
            own = paths[kind].relative_to(root) if paths[kind].is_relative_to(root) else PurePosixPath()
            yield from ((kind, Path(mount, group)) for group in (own, *own.parents))


def in_process(this_one: bool) -> float:
    """Return the bytes that a worker's tasks may map under `ulimit -v` and `ulimit -d`, which hold for each process.

    The worker is this process if `this_one`, or else a new one.
    """
    if sys.platform != "linux":  # macOS does not enforce them
        return math.inf
    process, left = psutil.Process(), math.inf
    usage = process.memory_info()
    for kind, mapped, libraries in (
        (psutil.RLIMIT_AS, usage.vms, _MAPPED),
        (psutil.RLIMIT_DATA, usage.data, _MAPPED_DATA),
    ):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            left = min(left, limit - max(libraries, mapped if this_one else 0))
    return max(left, 0)
