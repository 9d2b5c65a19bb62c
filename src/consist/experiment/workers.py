"""Workers on this computer: a thread, or processes. `cluster.py` has those of a Dask cluster.

This module imports nothing slow, so that the command can start the processes before it does anything else.
"""

import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from multiprocessing import resource_tracker
from queue import SimpleQueue
from typing import Any

import loky
import loky.backend.resource_tracker

from consist.common import compiling
from consist.experiment import memory_limit, serialization, worker_process
from consist.experiment.pool import Workers
from consist.messages import mistake

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "BLIS")}
# Or glibc hands each replicate's arrays back to the system, and the next one pays to fault them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


def local(jobs: int | None) -> AbstractContextManager[Workers]:
    """Return a context that yields `jobs` worker processes, by default one for each core, or fewer if memory is short.

    A single worker is a thread of this process. No process starts until there is a task or `warm_up` is called.
    """
    jobs = loky.cpu_count() if jobs is None else jobs
    if jobs < 1:
        raise mistake("workers.jobs", jobs=jobs)
    free = memory_limit.available()
    jobs = min(jobs, int(free / (2 * memory_limit.WORKER)))
    if jobs <= 1 or multiprocessing.current_process().daemon:  # a Pool's worker may have no children
        return _thread(free)
    return _processes(jobs, free)


class _Compilations:
    """Counts the compilations under way, from the +1 and −1 that the workers put in a queue."""

    def __init__(self, queue: Any) -> None:
        """Listen to this queue."""
        self.queue, self._count = queue, 0

    def __call__(self) -> bool:
        """Return whether any worker has been compiling since the last call."""
        before = self._count
        changes = []
        while not self.queue.empty():
            changes.append(self.queue.get())
        self._count += sum(changes)
        return bool(before or changes)


@contextmanager
def _thread(free: float) -> Iterator[Workers]:
    """Yield one worker that is a thread of this process, with `free` bytes of memory."""
    thread = ThreadPoolExecutor(1)  # not the main thread, which stays free to hear Ctrl-C
    compilations = _Compilations(SimpleQueue())
    compiling.listeners.append(compilations.queue.put)
    try:
        largest = memory_limit.largest(here=True)
        yield Workers(thread.submit, lambda: 1, free - memory_limit.WORKER, largest, compiling=compilations)
    finally:
        compiling.listeners.remove(compilations.queue.put)
        thread.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(jobs: int, free: float) -> Iterator[Workers]:
    """Yield `jobs` worker processes that share `free` bytes of memory, and kill them afterwards."""
    _start_quiet_tracker()
    compilations = _Compilations(loky.backend.get_context().SimpleQueue())
    setup = {"initializer": worker_process.set_up, "initargs": (os.getpid(), compilations.queue)}
    pool = loky.ProcessPoolExecutor(jobs, env=_ONE_THREAD | _KEEP_MEMORY, **setup)

    def call(function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        """Return the future of this call in a worker. The first call starts the processes."""
        with _children_ignoring_interrupts():
            future: Future[Any] = pool.submit(function, *arguments)
        return future

    def warm_up(*modules: str) -> None:
        """Have the workers import these modules, and do not wait for them."""
        for _ in range(jobs):
            call(worker_process.import_all, modules)

    def spread(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        """Return the function's value for each item. This process takes the first item, and the workers the others."""
        packed = pickle.dumps(function)
        futures = [call(worker_process.apply, packed, item) for item in items[1:]]
        first = function(items[0])
        try:
            return [first, *(future.result() for future in futures)]
        except BrokenExecutor:  # a worker was killed, perhaps for lack of memory
            return [first, *map(function, items[1:])]

    try:
        yield Workers(
            lambda task: call(serialization.run, serialization.pack(task)), lambda: jobs,
            free - jobs * memory_limit.WORKER, memory_limit.largest(here=False), compiling=compilations,
            warm_up=warm_up, map=spread,
        )  # fmt: skip
    finally:
        pool.shutdown(kill_workers=True)
        compilations.queue.close()


def _start_quiet_tracker() -> None:
    """Start loky's clean-up process with its warnings off, or it would warn of each semaphore that Ctrl-C leaves."""
    sys.warnoptions.append("ignore")  # a new interpreter inherits these
    try:
        loky.backend.resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


@contextmanager
def _children_ignoring_interrupts() -> Iterator[None]:
    """A process started here does not hear Ctrl-C, not even while Python is starting. The driver ends it."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        resource_tracker.ensure_running()  # loky would start it, and that unblocks the signal
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
