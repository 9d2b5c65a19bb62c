"""The unit of work that a worker does: some replicates of one problem at one m."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from consist.engines import ENGINES, pictures
from consist.experiment import costs
from consist.messages import ConfigError, note
from consist.plugins import sklearn_settings
from consist.plugins.recording import reporting
from consist.plugins.usercode import seeded_globals
from consist.problems.base import Problem
from consist.problems.risks import risks
from consist.records.measurements import Background, Diagnosis, Measurement, Picture, Record
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import GrowingSample, Sample, Trial

_BATCH_SECONDS = 0.15  # long enough to hide a task's overhead, short enough to lose little


class Item(NamedTuple):
    """One record to compute for a replicate."""

    key: str
    kind: type[Record]
    rule: Rule
    engine: str

    def compute(self, trial: Trial) -> Record:
        if self.kind is Measurement:
            with reporting() as report:
                found = ENGINES[self.engine].measure(self.rule, trial)
            return replace(found, warnings=report.warnings or None, recorded=report.means() or None)
        if self.kind is Diagnosis:
            return ENGINES[self.engine].diagnose(self.rule, trial)
        if self.kind is Picture:
            return pictures.picture(self.rule, trial)
        return pictures.background(trial.problem) if self.kind is Background else risks(trial.problem, self.rule.loss)


class Outcome(NamedTuple):
    key: str
    replicate: int
    record: Record | None
    error: str = ""


@lru_cache(1)
def _thread_pools(modules: int) -> Any:
    """Finding the BLAS and OpenMP libraries is slow, so look again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@dataclass
class Task:
    problem: Problem
    m: int
    seed: int
    test_points: int
    work: list[tuple[int, list[Item]]]  # replicate, and what to compute on its data
    growing: bool = False
    seconds: float = 0
    memory: float = 0
    catching: bool = True  # what a replicate raises, so that the others finish
    settings: dict[str, object] = field(default_factory=sklearn_settings.changed)

    def __call__(self) -> list[Outcome]:
        with _thread_pools(len(sys.modules)).limit(limits=1), sklearn_settings.applied(self.settings):
            return [outcome for replicate, items in self.work for outcome in self._replicate(replicate, items)]

    def _replicate(self, replicate: int, items: list[Item]) -> Iterator[Outcome]:
        sample = (GrowingSample if self.growing else Sample)(self.problem, self.m, self.seed, replicate)
        trial = Trial(sample, self.test_points)
        for item in items:
            try:
                with seeded_globals(trial.stream("globals")) if self.problem.code else nullcontext():
                    outcome = Outcome(item.key, replicate, item.compute(trial))
            except ConfigError:
                raise
            except (Exception, SystemExit) as error:
                if not self.catching:
                    raise
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = {"function": frame.name, "line": frame.lineno}
                raised = note("stored.raised", kind=type(error).__name__, cause=str(error), **place)
                outcome = Outcome(item.key, replicate, None, raised.words("en"))
            yield outcome


def cost(items: list[Item], test_points: int) -> costs.Cost:
    """Of one replicate. Rules of one name reuse their memory."""
    seconds, shared = 0.0, costs.Cost(0, 0)
    memory: dict[str, float] = {}
    for _, kind, rule, engine in items:
        if kind is Picture or engine == "sample":
            engine, shared = "sample", costs.data(rule.d, rule.m, test_points)
        own = costs.BY_ENGINE[engine](rule, test_points)
        seconds += (5e-4 + own.seconds) * (1 if kind is Measurement else 0.2)
        memory[rule.name] = max(own.memory, memory.get(rule.name, 0))
    return costs.Cost(shared.seconds + seconds, shared.memory + sum(memory.values()))


def batches(
    problem: Problem, m: int, seed: int, test_points: int, work: dict[int, list[Item]], growing: bool = False
) -> list[Task]:
    tasks: list[Task] = []
    known: dict[tuple[str, ...], costs.Cost] = {}
    for replicate, items in sorted(work.items()):
        items.sort(key=lambda item: item.rule.n_trees)  # a forest extends a smaller one
        kind = tuple(item.key for item in items)
        seconds, memory = known.get(kind) or known.setdefault(kind, cost(items, test_points))
        if not tasks or tasks[-1].seconds + seconds > _BATCH_SECONDS:
            tasks.append(Task(problem, m, seed, test_points, [], growing))
        tasks[-1].work.append((replicate, items))
        tasks[-1].seconds += seconds
        tasks[-1].memory = max(tasks[-1].memory, memory)
    return tasks
