"""Pilot runs: the replicates that choose each `best` value, before the curves themselves are measured.

`search.py` or `ladder.py` says which values to try next, and this module has them measured. Pilots have random streams
of their own.
"""

from collections.abc import Iterable, Mapping
from contextlib import closing

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import column, excess
from consist.common.arrays import Array
from consist.experiment import best, ladder, search
from consist.experiment.driver import Driver, Request
from consist.experiment.measures import ExcessRisk
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.experiment.probes import Pilot
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.experiment.tasks import Design, Item
from consist.messages import note
from consist.records.measurements import Measurement
from consist.records.stored import StoredRun

_FIRST_PILOTS = {"sample": 16, "cells": 8}  # replicates of a value when it is first tried; set by hand
_PAIRED_PILOTS = 256  # replicates that decide between an odd and an even number of neighbours; set by hand
_WORST = 1e130  # stands for a value at which the rule raises; above the square of any real response

Step = dict[float, int]  # values to try, each with the number of replicates that it should have
Records = dict[int, Measurement]  # by replicate


def run_pilots(experiment: Experiment, store: Store, workers: Workers, quiet: bool) -> Experiment:
    """Return the experiment in which each parameter set to `best` has, at each m, the value of least excess risk.

    The values are found from pilot replicates, which the workers compute and the store keeps.
    """
    with closing(Progress(quiet)) as progress:
        driver = Driver(experiment, StoredRun(experiment.plan, {}), store, workers, progress)
        progress.purpose = note("progress.searching")
        return choose(experiment, best.searches(experiment), driver)


def chosen_again(experiment: Experiment, label: str, m: object, store: Store, workers: Workers) -> Experiment:
    """Return the experiment with `best` resolved only for the curve `label` at sample size m, as `--debug` needs."""
    drafts = [
        draft for draft, curve in zip(experiment.drafts, experiment.plan.curves, strict=True) if curve.label == label
    ]
    wanted = [
        one for one in best.searches(experiment) if one.draft in drafts and str(m) in (str(one.m), str(float(one.m)))
    ]
    with closing(Progress(quiet=True)) as progress:
        return choose(experiment, wanted, Driver(experiment, StoredRun(experiment.plan, {}), store, workers, progress))


def choose(experiment: Experiment, searches: Iterable[best.ParameterSearch], driver: Driver) -> Experiment:
    """Run these searches for `best` values, and return the experiment with the values that they choose.

    They advance together, round by round, to keep the driver's workers busy.
    """
    ranges = {one: one.range() for one in searches}
    tried: dict[best.ParameterSearch, dict[float, Records]] = {one: {} for one in ranges}
    steps = {one: _next_step(one, where, {}) for one, where in ranges.items()}
    while steps := {one: step for one, step in steps.items() if step}:
        for one, records in _measured(driver, steps).items():
            tried[one] |= records
            steps[one] = _next_step(one, ranges[one], tried[one])
    return best.chosen(experiment, {one: _concluded(one, where, tried[one], driver) for one, where in ranges.items()})


def _next_step(one: best.ParameterSearch, where: search.SearchRange, tried: Mapping[float, Records]) -> Step:
    """Return the parameter values that the search `one` measures next, each with its number of replicates; {} means
    stop.

    `tried` has the replicates of each value so far.
    """
    if one.by_ladder:
        return ladder.next_step(where, _scores(tried))
    first = _FIRST_PILOTS[one.draft.entry.engine]
    return search.next_step(where, _means(tried), first) if tried else search.first_step(where, first)


def _concluded(
    one: best.ParameterSearch, where: search.SearchRange, tried: Mapping[float, Records], driver: Driver
) -> search.Minimum:
    """Return the parameter value that the finished search `one` chooses, given the replicates of each value `tried`.

    An even number of voting neighbours can tie, so a chosen k is last compared with k + 1 in further replicates. They
    share random streams, which makes the gap far more exact than either mean.
    """
    if one.by_ladder:
        return ladder.conclude(where, _scores(tried))
    found = search.conclude(where, _means(tried))
    if not one.counts_votes or found.value in (1, where.high):
        return found
    pair = _means(_measured(driver, {one: dict.fromkeys([found.value, found.value + 1], _PAIRED_PILOTS)})[one])
    return found._replace(value=min(pair, key=lambda value: pair[value].mean))


def _measured(
    driver: Driver, steps: Mapping[best.ParameterSearch, Step]
) -> dict[best.ParameterSearch, dict[float, Records]]:
    """Run pilot replicates, and return their records by search, parameter value and replicate.

    `steps` gives each search's values with their numbers of replicates. A value at which the rule raises gets the
    excess `_WORST`.
    """
    pilots, requests = {one: {value: one.probe(value) for value in step} for one, step in steps.items()}, []
    for one, own in pilots.items():
        measure = ladder.ExcessAmong([p.rule for p in own.values()]) if one.by_ladder else ExcessRisk()
        for value, p in own.items():
            design = Design(p.problem, p.rule.m, p.seed, p.test_points)
            requests.append(Request(design, Item(p.key, measure, p.rule, p.engine), steps[one][value]))
    driver.compute(requests, open_ended=True)

    def records(pilot: Pilot, n: int) -> Records:
        """Return a pilot's first n records by replicate, or n records of the excess `_WORST` if any of them failed."""
        found = driver.stored.first(Measurement, pilot.key, n)
        return found if len(found) == n else dict.fromkeys(range(n), Measurement(_WORST))

    return {one: {value: records(p, steps[one][value]) for value, p in own.items()} for one, own in pilots.items()}


def _means(tried: Mapping[float, Records]) -> dict[float, Estimate]:
    """Return the mean excess risk and its standard error for each parameter value, from the value's replicates."""
    return {value: excess(records) for value, records in tried.items()}


def _scores(tried: Mapping[float, Records]) -> dict[float, Array]:
    """Return the excess risks, shape (replicates,), of each parameter value that was tried."""
    return {value: column(records, "excess") for value, records in tried.items()}
