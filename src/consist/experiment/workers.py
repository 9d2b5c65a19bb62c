"""Where tasks run: in a thread, in local processes, or on a Dask cluster."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from multiprocessing import resource_tracker
from queue import SimpleQueue
from typing import Any

import loky
import loky.backend.resource_tracker
import psutil

from consist.common import compiling
from consist.experiment import cluster, memory, serialization
from consist.experiment.pool import Workers
from consist.experiment.tasks import Task
from consist.messages import mistake

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "BLIS")}
# Or glibc hands each replicate's arrays back to the system, and the next one pays to fault them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


@contextmanager
def start(jobs: int | None, scheduler: str | None, own_code: bool) -> Iterator[Workers]:
    """Yield the workers of the Dask scheduler, or else `jobs` local ones, by default one for each core.

    `own_code` says that the tasks hold code of the user's. No process starts until there is a task.
    """
    jobs = loky.cpu_count() if jobs is None else jobs
    if jobs < 1:
        raise mistake("workers.jobs", jobs=jobs)
    with cluster.connect(scheduler) if scheduler else _local(jobs) as workers, serialization.by_value(own_code):
        yield workers


def _local(jobs: int) -> AbstractContextManager[Workers]:
    """Return local processes, as many of `jobs` as the memory holds, or a thread if there can be only one."""
    free = memory.available()
    jobs = min(jobs, int(free / (2 * memory.WORKER)))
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
        largest = memory.largest(here=True)
        yield Workers(thread.submit, lambda: 1, free - memory.WORKER, largest, compiling=compilations)
    finally:
        compiling.listeners.remove(compilations.queue.put)
        thread.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(jobs: int, free: float) -> Iterator[Workers]:
    """Yield `jobs` worker processes that share `free` bytes of memory, and kill them afterwards."""
    _start_quiet_tracker()
    compilations = _Compilations(loky.backend.get_context().SimpleQueue())
    pool = loky.ProcessPoolExecutor(
        jobs, initializer=_set_up_worker, initargs=(os.getpid(), compilations.queue), env=_ONE_THREAD | _KEEP_MEMORY
    )
    release = partial(pool.shutdown, kill_workers=True)

    def submit(task: Task) -> "Future[Any]":
        """Send a task to the processes, and return its future."""
        packed = serialization.pack(task)
        with _children_ignoring_interrupts():
            future: Future[Any] = pool.submit(serialization.run, packed)
        return future

    try:
        room, largest = free - jobs * memory.WORKER, memory.largest(here=False)
        yield Workers(submit, lambda: jobs, room, largest, compiling=compilations, release=release)
    finally:
        release()
        compilations.queue.close()


def _start_quiet_tracker() -> None:
    """Start loky's tracker with its warnings off. It would warn of each semaphore that Ctrl-C leaves behind."""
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


def _set_up_worker(driver: int, compilations: Any) -> None:
    """Make a new worker ignore Ctrl-C, tell of compiling through the queue, and end when the process `driver` does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    compiling.listeners.append(compilations.put)

    def watch() -> None:
        """Wait until the driver has ended, however it ends, and then end this process."""
        try:
            parent = psutil.Process(driver)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
