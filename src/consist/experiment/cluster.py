"""Workers of a running Dask scheduler. They may come and go, so each result says what computed it."""

import asyncio
import importlib
import logging
import math
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from consist import __version__
from consist.common.console import say, warn
from consist.common.streams import digest
from consist.experiment import serialization
from consist.experiment.pool import Workers
from consist.experiment.tasks import Outcome, Task
from consist.messages import Note, RunError, foreign, mistake, note
from consist.records.versions import Unlike, Versions, warnings

# These draw, round or compile what goes into a value.
_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "numba": "numba", "llvmlite": "llvmlite", "scikit-learn": "sklearn"}


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    """Yield the workers of the Dask scheduler at this address, once there is one and all have our version."""
    try:
        from distributed import Client
    except ImportError:
        raise mistake("workers.no_dask") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise mistake("workers.no_scheduler", address=str(address), cause=str(error)) from None
    with _quiet_once_stopped(client), client:
        cluster = _Cluster(client)
        largest = cluster.check_workers()
        yield Workers(cluster.submit, cluster.slots, math.inf, largest, cluster.collect, unlike=cluster.unlike)


@contextmanager
def _quiet_once_stopped(client: Any) -> Iterator[None]:
    """Within the block, drop the tracebacks that a client logs as it loses its scheduler. Our error names the cause."""
    log, running = logging.getLogger("distributed.client"), lambda record: client.status == "running"
    log.addFilter(running)
    try:
        yield
    finally:
        log.removeFilter(running)


class _Cluster:
    """A Dask client that runs tasks, and notes which workers have other versions of our libraries."""

    def __init__(self, client: Any) -> None:
        """Wrap a client that is connected to its scheduler."""
        self._client, self._waiting = client, False
        self._address = client.scheduler.address
        self.unlike: Unlike = {}

    @contextmanager
    def _scheduler_errors(self) -> Iterator[None]:
        """Turn a failure to reach the scheduler into a `RunError` that says so.

        A client that has lost its scheduler takes itself apart, and may then raise anything.
        """
        from distributed.client import FutureCancelledError

        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | FutureCancelledError):
                raise
            raise RunError(note("workers.lost_scheduler", address=self._address, cause=foreign(error))) from None

    def check_workers(self) -> float:
        """Wait for a worker, check the versions of all, and return the bytes that a task can count on."""
        self.slots()
        with self._scheduler_errors():
            if self._waiting:
                self._client.submit(int, pure=False).result()  # an adaptive cluster starts workers only for a task
            answers = self._client.run(_environment, on_error="return")
            present = self._client.scheduler_info(n_workers=-1)["workers"].values()
        for worker, answer in answers.items():
            _same_build(build(), note("workers.no_consist") if isinstance(answer, Exception) else answer[0], worker)
        self._compare({worker: theirs for worker, (_, theirs) in answers.items()})
        return min(((each["memory_limit"] or math.inf) / each["nthreads"] for each in present), default=math.inf)

    def slots(self) -> int:
        """Return how many tasks can run at once, but at least 1. Say so when the cluster is left with no worker."""
        with self._scheduler_errors():
            threads: int = sum(self._client.nthreads().values())
        if not threads and not self._waiting:
            say(note("workers.waiting", address=self._address))
        self._waiting = not threads
        return max(1, threads)

    def submit(self, task: Task) -> "Future[Any]":
        """Send a task to the cluster, and return its future."""
        with self._scheduler_errors():
            remote = self._client.submit(_run, serialization.pack(task), build(), pure=False)
            # Dask's own executor would log a failure to fetch the result, and leave its future pending for ever.
            fetch = self._client.gather(remote, asynchronous=True)
            return asyncio.run_coroutine_threadsafe(fetch, self._client.loop.asyncio_loop)

    def collect(self, future: "Future[tuple[str, Versions, list[Outcome]]]") -> list[Outcome]:
        """Return the outcomes of a finished task, and note the versions of the worker that computed them."""
        with self._scheduler_errors():
            worker, theirs, outcomes = future.result()
        self._compare({worker: theirs})
        return outcomes

    def _compare(self, workers: dict[str, Versions]) -> None:
        """Record in `unlike` the workers, given by address, whose library versions differ from ours, and warn."""
        differing = {
            worker: {library: version for library, version in theirs.items() if version != versions()[library]}
            for worker, theirs in workers.items()
        }
        unlike = {worker: theirs for worker, theirs in differing.items() if theirs}
        unseen = {worker: theirs for worker, theirs in unlike.items() if theirs not in self.unlike.values()}
        for warning in warnings(unseen):
            warn(warning)
        self.unlike.update(unlike)


@cache
def versions() -> Versions:
    """Return the versions of Python and of the libraries as imported, which need not be those that pip lists."""
    found = {library: importlib.import_module(module).__version__ for library, module in _LIBRARIES.items()}
    return {"python": f"{sys.version_info.major}.{sys.version_info.minor}"} | found


@cache
def build() -> str:
    """Return consist's version with a hash of its source, since a checkout changes between releases."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    source = [file.read_text("utf-8") for file in files if file.parent.name != "examples"]
    return f"consist {__version__} ({digest(source)[:8]})"


def _environment() -> tuple[str, Versions]:
    """Return the build of consist and the versions of the libraries in the process that calls this."""
    return build(), versions()


def _same_build(ours: str, theirs: str | Note, worker: str) -> None:
    """Raise a ConfigError if the `build` of consist on the worker at this address, `theirs`, differs from ours."""
    if ours != theirs:
        raise mistake("workers.other_build", worker=worker, theirs=theirs, ours=ours)


def _run(task: bytes, driver: str) -> tuple[str, Versions, list[Outcome]]:
    """On a worker, return its address, its versions and the outcomes of a pickled task.

    `driver` is the sender's build.
    """
    from distributed import get_worker

    worker = get_worker().address
    _same_build(driver, build(), worker)
    return worker, versions(), serialization.run(task)
