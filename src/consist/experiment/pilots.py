"""Pilot runs: the replicates that choose each `best` value, before the curves themselves are measured.

`search.py` says which values to try next, and this module has them measured. Pilots have random streams of their own.
"""

from collections.abc import Iterable
from contextlib import closing

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import excess
from consist.experiment import best, search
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
_WORST = 1.0  # the excess that stands for a value at which the rule raises


def run_pilots(experiment: Experiment, store: Store, workers: Workers, quiet: bool) -> Experiment:
    """Return the experiment with a value in place of each `best`."""
    with closing(Progress(quiet)) as progress:
        driver = Driver(experiment, StoredRun(experiment.plan, {}), store, workers, progress)
        progress.purpose = note("progress.searching")
        return choose(experiment, best.searches(experiment), driver)


def chosen_again(experiment: Experiment, label: str, m: object, store: Store, workers: Workers) -> Experiment:
    """Return the experiment after only the search for this curve and m, which is all that `--debug` needs."""
    drafts = [
        draft for draft, curve in zip(experiment.drafts, experiment.plan.curves, strict=True) if curve.label == label
    ]
    wanted = [
        one for one in best.searches(experiment) if one.draft in drafts and str(m) in (str(one.m), str(float(one.m)))
    ]
    with closing(Progress(quiet=True)) as progress:
        return choose(experiment, wanted, Driver(experiment, StoredRun(experiment.plan, {}), store, workers, progress))


def choose(experiment: Experiment, searches: Iterable[best.ParameterSearch], driver: Driver) -> Experiment:
    """Return the experiment with the values that these searches choose.

    They step together, to keep the workers busy.
    """
    ranges = {one: one.range() for one in searches}
    first = {one: _FIRST_PILOTS[one.draft.entry.engine] for one in ranges}
    steps = {one: search.first_step(where, first[one]) for one, where in ranges.items()}
    tried: dict[best.ParameterSearch, dict[float, Estimate]] = {one: {} for one in ranges}
    while asked := [(one, value, n) for one, step in steps.items() for value, n in step.items()]:
        estimates = _estimates(driver, [(one.probe(value), n) for one, value, n in asked])
        for (one, value, n), estimate in zip(asked, estimates, strict=True):
            tried[one][value] = estimate or Estimate(n, _WORST, 0)
        steps = {one: search.next_step(ranges[one], tried[one], first[one]) for one in steps if steps[one]}
    found = {one: search.conclude(where, tried[one]) for one, where in ranges.items()}
    for one in (one for one in ranges if one.counts_votes and found[one].value not in (1, ranges[one].high)):
        found[one] = _by_parity(one, found[one], driver)
    return best.chosen(experiment, found)


def _by_parity(one: best.ParameterSearch, found: search.Minimum, driver: Driver) -> search.Minimum:
    """Return the better of the number of neighbours that was found and the next, since an even number can tie.

    On the same training sets the gap between the two is far more exact than either mean.
    """
    pair = found.value, found.value + 1
    estimates = _estimates(driver, [(one.probe(value), _PAIRED_PILOTS) for value in pair])
    means = {value: estimate.mean for value, estimate in zip(pair, estimates, strict=True) if estimate}
    return found._replace(value=min(means, key=means.__getitem__, default=found.value))


def _estimates(driver: Driver, wanted: list[tuple[Pilot, int]]) -> list[Estimate | None]:
    """Return the mean excess of the first n replicates of each (pilot, n), or None where one of them raised."""
    requests = [
        Request(Design(p.problem, p.rule.m, p.seed, p.test_points), Item(p.key, ExcessRisk(), p.rule, p.engine), n)
        for p, n in wanted
    ]
    driver.compute(requests, open_ended=True)
    found = ((driver.stored.first(Measurement, pilot.key, n), n) for pilot, n in wanted)
    return [excess(records) if len(records) == n else None for records, n in found]
