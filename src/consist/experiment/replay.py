"""One replicate again, in the caller's process and thread, where a debugger can follow it."""

from dataclasses import replace
from decimal import Decimal

from consist.experiment import memory
from consist.experiment.planning import Experiment
from consist.experiment.tasks import Item, Task
from consist.messages import ConfigError, mistake, unknown
from consist.records.measurements import Background, Diagnosis, Measurement, Risks
from consist.records.plan import Plan
from consist.records.stored import StoredRun, entries


def replay(experiment: Experiment, label: str, m: object, replicate: object) -> StoredRun:
    """All that a run computes for it, from the same seeds. Nothing is stored, and nothing that it raises is caught."""
    if not str(replicate).isdecimal():
        raise mistake("replay.number", replicate=str(replicate))
    number = int(str(replicate))
    # A failure of the Bayes risk names no curve.
    plan = _narrowed(experiment.plan, label, m) if label else experiment.plan
    memory.check(replace(experiment, plan=plan), memory.largest(here=True))
    stored = StoredRun.read(plan, lambda key: {})
    for key, kind, curve, point in entries(plan):
        stored.wanted[curve.label, point.m] = number + 1
        own = number if kind in (Measurement, Diagnosis) else 0
        wanted = kind in (Risks, Background) or (label and own == number)
        if wanted and own not in stored.records[key]:
            work = [(own, [Item(key, kind, experiment.rules[point.key], curve.engine)])]
            problem = experiment.problems[curve.problem]
            task = Task(problem, point.m, plan.seed, plan.test_points, work, bool(point.path), catching=False)
            try:
                (outcome,) = task()
            except ConfigError as error:
                raise (error.__cause__ or error) from None  # what the user's η raised
            assert outcome.record is not None
            stored.records[key][own] = outcome.record
    return stored


def _narrowed(plan: Plan, label: str, m: object) -> Plan:
    curves = {curve.label: curve for curve in plan.curves}
    if label not in curves:
        raise unknown("replay.curve", label, curves)
    points = {Decimal(point.m): point for point in curves[label].points}
    try:
        point = points[Decimal(str(m))]
    except (KeyError, ArithmeticError):
        raise mistake("replay.size", curve=label, m=str(m), choices=", ".join(map(str, points))) from None
    return replace(plan, curves=[replace(curves[label], points=[point])], m=[point.m], baseline="", guides=[])
