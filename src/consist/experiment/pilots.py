"""Pilot runs: the replicates that choose each `best` value, before the curves themselves are measured.

`search.py` says which values to try next, and this module has them measured. Pilots have random streams of their own.
"""

import math
from collections.abc import Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from statistics import fmean

import numpy as np

from consist.analysis.estimates import Estimate
from consist.analysis.replicates import excess
from consist.experiment import best, outlook, search
from consist.experiment.drafts import CurveSpec
from consist.experiment.driver import Driver, Request
from consist.experiment.far import far_probes
from consist.experiment.measures import ExcessRisk
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.experiment.probes import Pilot
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.experiment.tasks import Design, Item
from consist.messages import ConfigError, note
from consist.plugins.generators import seeded_globals
from consist.problems import risks
from consist.records.measurements import Measurement
from consist.records.plan import Conditions, Curve, Limit, Outlook
from consist.records.stored import StoredRun
from consist.rules.neighbors.cover_hart import Ending, ending

_FIRST_PILOTS = {"sample": 16, "cells": 8}  # replicates of a value when it is first tried; set by hand
_PAIRED_PILOTS = 256  # replicates that decide between an odd and an even number of neighbours; set by hand
_FAR_REPLICATES = 16, 128  # the second, if the first leave it open
_WORST = 1.0  # the excess that stands for a value at which the rule raises


def run_pilots(experiment: Experiment, store: Store, workers: Workers, quiet: bool) -> Experiment:
    """Return the experiment with a value in place of each `best`, and with each curve's outlook."""
    with closing(Progress(quiet)) as progress:
        driver = Driver(experiment, StoredRun(experiment.plan, {}), store, workers, progress)
        progress.purpose = note("progress.searching")
        experiment = choose(experiment, best.searches(experiment), driver)
        progress.purpose = note("progress.far")
        return _with_outlooks(experiment, driver) if experiment.options.outlook else experiment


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


def _hidden(stored: StoredRun, pilot: Pilot, n: int) -> float:
    """Return how much excess `cells` may have missed in a pilot's first n replicates."""
    have = stored.first(Measurement, pilot.key, n)
    if have[0].unseen is None:
        return math.inf if pilot.problem.code else 0
    return fmean((record.unresolved or 0) + 3 * (record.unseen or 0) / n for record in have.values())


def _with_outlooks(experiment: Experiment, driver: Driver) -> Experiment:
    curves = list(experiment.plan.curves)
    far: dict[int, list[Pilot]] = {}
    for i, (draft, curve) in enumerate(zip(experiment.drafts, curves, strict=True)):
        if curve.conditions is Conditions.MET or curve.best or experiment.plan.indifferent(curve):
            continue
        if known := ending(draft.rules[0], draft.schedule(), draft.variant.problem):
            curves[i] = _with_ending(curve, draft, known)
        elif probes := far_probes(draft, experiment.options):
            far[i] = probes
    for n in _FAR_REPLICATES:
        _estimates(driver, [(probe, n) for probes in far.values() for probe in probes])
        for i, probes in list(far.items()):
            means, draft = [e for e in _estimates(driver, [(probe, n) for probe in probes]) if e], experiment.drafts[i]
            if len(means) == len(probes):
                rules, hidden = [probe.rule for probe in probes], _hidden(driver.stored, probes[-1], n)
                found = outlook.from_far(rules, means, draft.schedule(), hidden)
                curves[i] = replace(curves[i], outlook=found)
                if found.limit is Limit.UNKNOWN and not all(e.meets(0.02) for e in means):
                    continue
            del far[i]
    return replace(experiment, plan=replace(experiment.plan, curves=curves))


def _with_ending(curve: Curve, draft: CurveSpec, known: Ending) -> Curve:
    problem, loss = draft.variant.problem, draft.rules[0].loss
    functions = known.excess, (lambda eta: loss.knn_limit_excess(1, eta))
    try:
        with seeded_globals(np.random.default_rng(0)) if problem.code else nullcontext():
            level, noise = map(Estimate.of, risks.means(problem, *functions))
    except ConfigError:  # the run itself meets the same points, and says where
        return curve
    if noise.mean == 0:
        return replace(curve, outlook=Outlook(Limit.VANISHES, note("outlook.no_noise")))
    return replace(curve, outlook=Outlook(Limit.LEVELS_OFF, known.reason, level.mean, level.std_error))
