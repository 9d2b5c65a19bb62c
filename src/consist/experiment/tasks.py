"""The unit of work that a worker does: some replicates of one problem at one m.

All rules of a replicate share one task, and so one training set. Quick replicates are batched, by an estimate of their
time, so that the overhead of sending a task stays small.
"""

import traceback
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from consist.common.threads import one_thread
from consist.engines import ENGINES
from consist.engines.sample import data_cost
from consist.experiment.measures import Measure
from consist.messages import ConfigError, note
from consist.plugins import sklearn_settings
from consist.plugins.generators import seeded_globals
from consist.problems.base import Problem
from consist.records.measurements import Record
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import GrowingSample, Sample, Trial

_BATCH_SECONDS = 0.15  # set by hand: long enough to hide a task's overhead, short enough to lose little at Ctrl-C
_ITEM_SECONDS = 5e-4  # roughly what Python itself spends on one record


class Design(NamedTuple):
    """All that decides a replicate's training set and test points, apart from the replicate's number."""

    problem: Problem
    m: int
    seed: int
    test_points: int
    growing: bool = False  # the training set is the start of one endless sample

    def trial(self, replicate: int) -> Trial:
        """Return the data of one replicate, which are drawn when a rule first asks for them."""
        sample = (GrowingSample if self.growing else Sample)(self.problem, self.m, self.seed, replicate)
        return Trial(sample, self.test_points)


class Item(NamedTuple):
    """One measure of one rule, to be computed in a replicate and stored under `key`."""

    key: str
    measure: Measure
    rule: Rule
    engine: str


class Outcome(NamedTuple):
    """An item's record in one replicate, or else the error that it raised."""

    key: str
    replicate: int
    record: Record | None
    error: str = ""


@dataclass
class Task:
    """Some replicates of one design, with estimates of their total seconds and their peak bytes."""

    design: Design
    work: list[tuple[int, list[Item]]]  # replicate, and what to compute on its data
    seconds: float = 0
    memory: float = 0
    catching: bool = True  # what a replicate raises, so that the others finish
    settings: dict[str, object] = field(default_factory=sklearn_settings.changed)

    def __call__(self) -> list[Outcome]:
        """Return the outcome of every item in every replicate, computed on one thread."""
        with one_thread(), sklearn_settings.applied(self.settings):
            return [outcome for replicate, items in self.work for outcome in self._replicate(replicate, items)]

    def _replicate(self, replicate: int, items: list[Item]) -> Iterator[Outcome]:
        """Yield the outcome of each item on this replicate's data.

        If `catching`, an exception becomes an outcome with its text and no record. A ConfigError is always raised.
        """
        trial = self.design.trial(replicate)
        for key, measure, rule, engine in items:
            try:
                with seeded_globals(trial.stream("globals")) if trial.problem.code else nullcontext():
                    outcome = Outcome(key, replicate, measure.compute(engine, rule, trial))
            except ConfigError:
                raise
            except (Exception, SystemExit) as error:
                if not self.catching:
                    raise
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = {"function": frame.name, "line": frame.lineno}
                raised = note("stored.raised", kind=type(error).__name__, cause=str(error), **place)
                outcome = Outcome(key, replicate, None, raised.words("en"))
            yield outcome


def cost(items: list[Item], design: Design) -> Cost:
    """Return the rough seconds and peak bytes of these items in one replicate. Rules of one name reuse their memory."""
    seconds, data, sets = 0.0, data_cost(design.problem, design.m, design.test_points), 0
    memory: dict[str, float] = {}
    for _, measure, rule, curves_engine in items:
        if (engine := measure.engine or curves_engine) == "sample":
            sets = max(sets, measure.training_sets)
        own = ENGINES[engine].cost(rule, design.test_points)
        seconds += (_ITEM_SECONDS + own.seconds) * measure.effort
        memory[rule.name] = max(measure.training_sets * own.memory, memory.get(rule.name, 0))
    return Cost(sets * data.seconds + seconds, sets * data.memory + sum(memory.values()))


def batches(design: Design, work: dict[int, list[Item]]) -> list[Task]:
    """Return the replicates in `work`, which maps each one's number to its items, grouped into tasks.

    A task takes replicates until its estimated time would exceed `_BATCH_SECONDS`.
    """
    tasks: list[Task] = []
    known: dict[tuple[str, ...], Cost] = {}
    for replicate, items in sorted(work.items()):
        items.sort(key=lambda item: item.rule.n_trees)  # a forest extends a smaller one
        keys = tuple(item.key for item in items)
        seconds, memory = known.get(keys) or known.setdefault(keys, cost(items, design))
        if not tasks or tasks[-1].seconds + seconds > _BATCH_SECONDS:
            tasks.append(Task(design, []))
        tasks[-1].work.append((replicate, items))
        tasks[-1].seconds += seconds
        tasks[-1].memory = max(tasks[-1].memory, memory)
    return tasks
