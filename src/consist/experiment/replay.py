"""One replicate again, in the caller's process and thread, where a debugger can follow it."""

from dataclasses import replace
from decimal import Decimal

from consist.experiment import memory, memory_limit
from consist.experiment.driver import request
from consist.experiment.measures import store_keys
from consist.experiment.planning import Experiment
from consist.experiment.tasks import Task
from consist.messages import ConfigError, mistake, unknown
from consist.records.plan import Plan
from consist.records.stored import StoredRun, plan_points


def replay(experiment: Experiment, label: str, m: object, replicate: object) -> StoredRun:
    """Return all that a run computes for one replicate of the curve `label` at m, from the same seeds.

    Nothing is stored, and no exception is caught. With an empty label, only the problems' own measures are computed.
    """
    if not str(replicate).isdecimal():
        raise mistake("replay.number", replicate=str(replicate))
    number = int(str(replicate))
    # A failure of the Bayes risk names no curve.
    plan = _narrowed(experiment.plan, label, m) if label else experiment.plan
    memory.check(replace(experiment, plan=plan), memory_limit.largest(here=True))
    stored = StoredRun(plan, {}, wanted={(curve.label, point.m): number + 1 for curve, point in plan_points(plan)})
    for entry in store_keys(plan):
        own = number if entry.measure.replicates_wanted(stored, entry.curve, entry.point) else 0
        if (entry.measure.of_problem or (label and own == number)) and entry.key not in stored.records:
            design, item, _ = request(experiment, entry, 1)
            try:
                (outcome,) = Task(design, [(own, [item])], catching=False)()
            except ConfigError as error:
                raise (error.__cause__ or error) from None  # what the user's η raised
            assert outcome.record is not None
            stored.records[entry.key] = {own: outcome.record}
    return stored


def _narrowed(plan: Plan, label: str, m: object) -> Plan:
    """Return the plan with only one curve's point at m, or raise a `ConfigError` that lists the choices."""
    curves = {curve.label: curve for curve in plan.curves}
    if label not in curves:
        raise unknown("replay.curve", label, curves)
    points = {Decimal(point.m): point for point in curves[label].points}
    try:
        point = points[Decimal(str(m))]
    except (KeyError, ArithmeticError):
        raise mistake("replay.size", curve=label, m=str(m), choices=", ".join(map(str, points))) from None
    return replace(plan, curves=[replace(curves[label], points=[point])], m=[point.m], baseline="", guides=[])
