"""Find what the store lacks, have the workers compute it, and commit each result as it arrives.

The curves' own replicates and the pilot replicates of a search both pass through `Driver.compute`, so an interrupted
run computes neither again.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

from consist.experiment import stopping, tasks
from consist.experiment.measures import Measure, StoreKey, store_keys
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.experiment.tasks import Design, Item, Outcome, Task
from consist.messages import ConfigError, EtaError, RunError, note
from consist.records.measurements import Measurement, Record, as_json
from consist.records.plan import Plan
from consist.records.stored import StoredRun

_POLL_SECONDS = 0.5  # between updates of the progress bar while no task ends
_NONE_UNLIKE: dict[str, Any] = {"workers": {}, "keys": []}


class Request(NamedTuple):
    """A request for the first `replicates` replicates of one measure of one rule (`item`), on the data of `design`."""

    design: Design
    item: Item
    replicates: int


def request(experiment: Experiment, entry: StoreKey, replicates: int) -> Request:
    """Return the request for the first `replicates` replicates of the measure, curve and m that `entry` names."""
    plan, (key, measure, curve, point) = experiment.plan, entry
    design = Design(experiment.problems[curve.problem], point.m, plan.seed, plan.test_points, bool(point.path))
    return Request(design, Item(key, measure, experiment.rules[point.key], curve.engine), replicates)


def _records(store: Store, key: str, measure: Measure) -> dict[int, Record]:
    """Return the records that the store holds under a key, by replicate."""
    return {replicate: measure.record(**fields) for replicate, fields in store.records(key).items()}


def read(plan: Plan, store: Store) -> StoredRun:
    """Return the plan with all of its records that the store holds."""
    by_key = {entry.key: entry.measure for entry in store_keys(plan)}
    stored = StoredRun(plan, {key: _records(store, key, measure) for key, measure in by_key.items()})
    unlike = store.get("unlike", _NONE_UNLIKE)
    if stored.records.keys() & set(unlike["keys"]):
        stored.unlike = unlike["workers"]
    return stored


@dataclass
class Driver:
    """Computes an experiment's missing records, and puts each both in `store` and in `stored`."""

    experiment: Experiment
    stored: StoredRun
    store: Store
    workers: Workers
    progress: Progress

    def run(self, show: Callable[[StoredRun], None] = lambda stored: None) -> None:
        """Compute all records that the plan lacks, and call `show` as soon as the excess risks are known.

        If the config sets a `precision`, replicates are added in rounds until it is met or `max_replicates` is reached.
        """
        plan = self.experiment.plan
        first = [entry for entry in store_keys(plan) if not entry.is_deferred(plan)]
        while self.compute(self._needed(first), open_ended=bool(plan.precision)):
            pass
        self.progress.finish()
        show(self.stored)
        self.compute(self._needed(store_keys(plan)), open_ended=False)

    def _needed(self, entries: Iterable[StoreKey]) -> Iterator[Request]:
        """Yield a request for each of these keys, for as many replicates as the values so far call for."""
        stopping.decide(self.stored)
        for entry in entries:
            wanted = entry.measure.replicates_wanted(self.stored, entry.curve, entry.point)
            yield request(self.experiment, entry, wanted or 1)

    def compute(self, requests: Iterable[Request], *, open_ended: bool) -> bool:
        """Compute the requested records that are missing, and return whether there were any.

        `open_ended` tells the progress bar that more requests may follow.
        """
        todo = self._missing(requests)
        if len(todo) > 1 and not self.experiment.plan.own_code:
            # On a first run, two workers then compile different kernels, and load each other's from the disk.
            todo[1].work[0][1].reverse()
        self.progress.expect(sum(task.seconds for task in todo), open_ended)
        for task, outcomes in completed(todo, self.workers, self.experiment.places, self.progress):
            self._keep_unlike_workers()
            self.store.add((key, replicate, as_json(record)) for key, replicate, record, _ in outcomes if record)
            for key, replicate, record, error in outcomes:
                if record is None:
                    self.stored.failures[key, replicate] = error
                else:
                    self.stored.records[key][replicate] = record
            measured = sum(isinstance(outcome.record, Measurement) for outcome in outcomes)
            self.progress.advance(task.seconds, measured, task.design.m)
        return bool(todo)

    def _missing(self, requests: Iterable[Request]) -> list[Task]:
        """Return tasks for the requested records that are neither stored nor known to fail, smallest m first."""
        work: dict[Design, dict[int, list[Item]]] = {}
        records, taken = self.stored.records, set(self.stored.failures)
        for design, item, replicates in requests:
            if item.key not in records:
                records[item.key] = _records(self.store, item.key, item.measure)
            for replicate in range(replicates):
                if replicate not in records[item.key] and (item.key, replicate) not in taken:
                    taken.add((item.key, replicate))
                    work.setdefault(design, {}).setdefault(replicate, []).append(item)
        return [task for design in sorted(work, key=lambda own: own.m) for task in tasks.batches(design, work[design])]

    def _keep_unlike_workers(self) -> None:
        """Store the names of workers whose libraries differ from ours, since their values outlive this run."""
        if self.workers.unlike.keys() - self.stored.unlike.keys():
            before = self.store.get("unlike", _NONE_UNLIKE)
            self.stored.unlike = before["workers"] | self.workers.unlike
            keys = sorted({*before["keys"], *self.stored.records})
            self.store.set("unlike", {"workers": self.stored.unlike, "keys": keys})


def completed(
    todo: list[Task], workers: Workers, places: dict[str, str], progress: Progress
) -> Iterator[tuple[Task, list[Outcome]]]:
    """Run the tasks in `todo`, and yield each with its outcomes as it ends.

    Each worker has a second task waiting, as far as memory allows. `places` gives the lines of "eta" and "noise" in the
    config, for an error that only a worker can find.
    """
    queue = deque(todo)
    running: dict[Future[Any], Task] = {}
    while queue or running:
        slots = workers.slots()
        while queue and len(running) < 2 * slots:
            peak = sum(sorted((task.memory for task in (queue[0], *running.values())), reverse=True)[:slots])
            if running and peak > workers.memory:
                break
            running[workers.submit(queue[0])] = queue[0]
            queue.popleft()
        finished = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        progress.show(workers.compiling())
        for future in finished:
            task = running.pop(future)
            try:
                outcomes = workers.collect(future)
            except EtaError as error:
                raise ConfigError(
                    note(
                        "common.about",
                        subject=places["noise" if error.note.code == "problems.bad_noise" else "eta"],
                        note=error.note,
                    )
                ) from None
            except (ConfigError, RunError) as error:
                raise error from None
            except Exception as error:
                if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                    raise RunError(note("run.worker_died", m=task.design.m)) from error
                raise RunError(note("run.task_failed", error=repr(error), m=task.design.m)) from error
            yield task, outcomes
