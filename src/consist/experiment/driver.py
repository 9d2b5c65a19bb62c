"""Find what the store lacks, have the workers compute it, and commit it as it arrives."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from typing import Any

from consist.experiment import stopping, tasks
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.experiment.tasks import Item, Outcome, Task
from consist.messages import ConfigError, EtaError, RunError, note
from consist.records.measurements import Diagnosis, Measurement, as_json
from consist.records.plan import Plan
from consist.records.stored import StoredRun, entries


def missing(experiment: Experiment, stored: StoredRun) -> list[Task]:
    """The next round's tasks. All rules at one (problem, m, replicate) share a task, and so its data."""
    plan, growing = experiment.plan, experiment.options.growing_sample
    work: dict[tuple[int, int], dict[int, list[Item]]] = {}
    taken: set[tuple[str, int]] = set(stored.failures)
    stopping.decide(stored)
    for key, kind, curve, point in entries(plan):
        item, have = Item(key, kind, experiment.rules[point.key], curve.engine), stored.records[key]
        needed = {Measurement: stored.wanted[curve.label, point.m], Diagnosis: curve.replicates}.get(kind, 1)
        for replicate in range(needed):
            if replicate not in have and (key, replicate) not in taken:
                taken.add((key, replicate))
                work.setdefault((point.m, curve.problem), {}).setdefault(replicate, []).append(item)
    return [
        task
        for (m, problem), items in sorted(work.items())
        for task in tasks.batches(experiment.problems[problem], m, plan.seed, plan.test_points, items, growing)
    ]


def read(plan: Plan, store: Store) -> StoredRun:
    stored = StoredRun.read(plan, store.records)
    unlike = store.get("unlike", {"workers": {}, "keys": []})
    if stored.records.keys() & set(unlike["keys"]):
        stored.unlike = unlike["workers"]
    return stored


def _note_unlike(stored: StoredRun, store: Store, workers: Workers) -> None:
    """Their values outlive this run, so their names must too."""
    if workers.unlike.keys() - stored.unlike.keys():
        before = store.get("unlike", {"workers": {}, "keys": []})
        stored.unlike = before["workers"] | workers.unlike
        store.set("unlike", {"workers": stored.unlike, "keys": sorted({*before["keys"], *stored.records})})


def run(experiment: Experiment, stored: StoredRun, store: Store, workers: Workers, quiet: bool) -> int:
    """Returns the number of replicates computed."""
    with closing(Progress(quiet)) as progress:
        while round_ := missing(experiment, stored):
            progress.expect(sum(task.seconds for task in round_), open_ended=bool(experiment.plan.precision))
            for task, outcomes in completed(round_, workers, experiment.places["eta"], progress):
                _note_unlike(stored, store, workers)
                store.add((key, replicate, as_json(record)) for key, replicate, record, _ in outcomes if record)
                for key, replicate, record, error in outcomes:
                    if record is None:
                        stored.failures[key, replicate] = error
                    else:
                        stored.records[key][replicate] = record
                measured = sum(isinstance(outcome.record, Measurement) for outcome in outcomes)
                progress.advance(task.seconds, measured, task.m)
        progress.finish()
    return progress.replicates


def completed(
    todo: list[Task], workers: Workers, place: str, progress: Progress
) -> Iterator[tuple[Task, list[Outcome]]]:
    """Keep a task in hand for each slot, as far as memory allows."""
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
        finished = wait(running, 0.5, FIRST_COMPLETED).done
        progress.show(workers.compiling())
        for future in finished:
            task = running.pop(future)
            try:
                outcomes = workers.collect(future)
            except EtaError as error:
                raise ConfigError(note("common.about", subject=place, note=error.note)) from None
            except (ConfigError, RunError) as error:
                raise error from None
            except Exception as error:
                if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                    raise RunError(note("run.worker_died", m=task.m)) from error
                raise RunError(note("run.task_failed", error=repr(error), m=task.m)) from error
            yield task, outcomes
