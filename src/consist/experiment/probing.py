"""Replicates of probes. They are kept in the store like any others, so a resumed run computes none again."""

import math
from statistics import fmean
from typing import cast

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import excess
from consist.experiment import driver, tasks
from consist.experiment.pool import Workers
from consist.experiment.probes import Pilot
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.records.measurements import Measurement, as_json


class PilotRunner:
    def __init__(self, store: Store, workers: Workers, progress: Progress, place: str) -> None:
        self._store, self._workers, self._progress = store, workers, progress
        self._place = place  # of η in the config
        self._records: dict[str, dict[int, Measurement]] = {}
        self._failed: set[str] = set()

    def measure(self, wanted: list[tuple[Pilot, int]]) -> None:
        """Make sure of so many replicates of each. Probes at one m share their training sets."""
        work: dict[tuple[object, ...], tuple[Pilot, dict[int, list[tasks.Item]]]] = {}
        taken: set[tuple[str, int]] = set()
        for probe, n in wanted:
            if probe.key not in self._records:
                self._records[probe.key] = {
                    i: Measurement(**data) for i, data in self._store.records(probe.key).items()
                }
            items = work.setdefault((probe.problem, probe.rule.m, probe.seed, probe.test_points), (probe, {}))[1]
            for i in range(n if probe.key not in self._failed else 0):
                if i not in self._records[probe.key] and (probe.key, i) not in taken:
                    taken.add((probe.key, i))
                    items.setdefault(i, []).append(tasks.Item(probe.key, Measurement, probe.rule, probe.engine))
        todo = [
            task
            for probe, items in work.values()
            for task in tasks.batches(probe.problem, probe.rule.m, probe.seed, probe.test_points, items)
        ]
        self._progress.expect(sum(task.seconds for task in todo), open_ended=True)
        for task, outcomes in driver.completed(todo, self._workers, self._place, self._progress):
            self._store.add((key, i, as_json(record)) for key, i, record, _ in outcomes if record)
            for key, i, record, _ in outcomes:
                if record:
                    self._records[key][i] = cast(Measurement, record)
                else:
                    self._failed.add(key)
            self._progress.advance(task.seconds, len(outcomes), task.m)

    def estimate(self, probe: Pilot, n: int) -> Estimate | None:
        """From the first n replicates, unless one of them raised."""
        have = self._records[probe.key]
        return excess({i: have[i] for i in range(n)}) if all(i in have for i in range(n)) else None

    def hidden(self, probe: Pilot, n: int) -> float:
        """How much excess `cells` may have missed in them. With no enclosures of η, any."""
        have = [self._records[probe.key][i] for i in range(n)]
        if have[0].unseen is None:
            return math.inf if probe.problem.code else 0
        return fmean((record.unresolved or 0) + 3 * (record.unseen or 0) / n for record in have)
