"""Measures: what does a replicate record, and which rows of the tables does that give?

A measure names its key in the store, says how many replicates it needs, computes one of them, and turns the stored
records into rows. The driver, the workers and `--debug` treat all measures alike. To add one, write its record in
`records/measurements.py`, its statistics in `analysis/` and a subclass of `Measure` here, and list it in `measures`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from consist.analysis import diagnostics, differences, points, rates, summary
from consist.analysis.rows import Row
from consist.analysis.tables import Tables
from consist.common.arrays import Array
from consist.engines import ENGINES, pictures
from consist.messages import EtaError, note
from consist.plugins.recording import recording
from consist.problems.base import Problem
from consist.problems.risks import risks
from consist.records import measurements as records
from consist.records.plan import Curve, Plan, Point
from consist.records.stored import StoredRun, plan_points
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Sample, Trial


class Measure(ABC):
    """A quantity that a run computes for each curve at each m. By default it is computed once and gives no rows."""

    record: ClassVar[type[records.Record]]  # what one replicate stores
    name: ClassVar[str]  # the code of its name in the list of failures
    of_problem: ClassVar[bool] = False  # it is the same for every rule and m
    engine: ClassVar[str] = ""  # the engine that it always uses, if that is not the curve's own
    effort: ClassVar[float] = 0.2  # its time as a share of the excess risk's; set by hand, and used only for batching
    for_figures: ClassVar[bool] = False  # the table that the command prints does not need it
    training_sets: ClassVar[int] = 1  # that are in memory at once

    @abstractmethod
    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for this measure of `curve` at the sample size `point.m`, or "" if not wanted."""

    def replicates_wanted(self, stored: StoredRun, curve: Curve, point: Point) -> int | None:
        """Return how many replicates of this measure `curve` needs at `point.m`, or None if it is computed once."""
        return None

    @abstractmethod
    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Record:
        """Return this measure of `rule` in the replicate whose data are in `trial`, by the engine of this name."""

    def rows(self, stored: StoredRun) -> dict[str, list[Row]]:
        """Return the rows that this measure adds to each table, by the table's name, such as "summary"."""
        return {}


class BayesRisk(Measure):
    """The least possible risk R* of a problem."""

    record, name, of_problem = records.Risks, "stored.bayes_risk", True

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the Bayes risk of the curve's problem, which is the same at every m."""
        return plan.problems[curve.problem].key

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Risks:
        """Return the Bayes risk of the trial's problem under the rule's loss, with its standard error."""
        return risks(trial.problem, rule.loss)


class ProblemPicture(Measure):
    """η on a grid of pixels, which is the background of each rule's picture."""

    record, name, of_problem, for_figures = records.Background, "stored.picture", True, True

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the picture of η of the curve's problem, or "" if none is drawn."""
        return plan.problems[curve.problem].background

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Background:
        """Return η of the trial's problem on a grid of pixels. The engine and the rule play no part."""
        return pictures.background(trial.problem)


class _OfEveryFit(Measure):
    """A measure that is computed in every replicate of the excess risk, including those that `precision` adds."""

    effort = 1.0

    def replicates_wanted(self, stored: StoredRun, curve: Curve, point: Point) -> int:
        """Return the number of replicates that the stopping rule has so far chosen for `curve` at `point.m`."""
        return stored.wanted[curve.label, point.m]


class ExcessRisk(_OfEveryFit):
    """The excess risk of the fitted rule, with whatever a user's rule warned of or recorded meanwhile."""

    record, name = records.Measurement, "stored.excess_risk"

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the excess risk of `curve` at `point.m`."""
        return point.key

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Measurement:
        """Return the rule's excess risk in one replicate, as the engine of this name measures it on `trial`."""
        with recording() as report:
            found = ENGINES[engine].measure(rule, trial)
        return replace(found, warnings=report.warnings or None, recorded=report.means() or None)

    def rows(self, stored: StoredRun) -> dict[str, list[Row]]:
        """Return the rows of the tables "summary", "rates" and "differences", by those names."""
        means = summary.summary(stored)
        gaps = differences.differences(stored, means)
        return {"summary": means, "rates": rates.rates(stored, means), "differences": gaps}


class Diagnostics(Measure):
    """The quantities in the proof of consistency, such as the diameter of a cell and its count of points."""

    record, name, for_figures = records.Diagnosis, "stored.diagnostics", True

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the diagnostics of `curve` at `point.m`, or "" if they are not measured."""
        return point.diagnostics

    def replicates_wanted(self, stored: StoredRun, curve: Curve, point: Point) -> int:
        """Return the curve's initial number of replicates, since `precision` adds none for diagnostics."""
        return curve.replicates

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Diagnosis:
        """Return one replicate's means of the proof's quantities, with a sample of its cells' counts and depths."""
        return ENGINES[engine].diagnose(rule, trial)

    def rows(self, stored: StoredRun) -> dict[str, list[Row]]:
        """Return {"diagnostics": rows}, with a row for each curve, m and quantity."""
        return {"diagnostics": diagnostics.diagnostics(stored)}


class BiasVariance(_OfEveryFit):
    """The two parts of the excess under squared loss, from two independent fits a and b at the same test points.

    E (a − η)(b − η) is the squared bias, and E (a − b)²/2 is the variance. The `cells` engine has both in its own
    measurement of the excess, and needs no fit.
    """

    record, name, engine, training_sets = records.ErrorParts, "stored.bias_variance", "sample", 2

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the two parts at `point.m`, or "" unless `bias_variance` is set and the curve's
        engine is `sample`.
        """
        return diagnostics.parts_key(point) if plan.bias_variance and curve.engine == self.engine else ""

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.ErrorParts:
        """Return the squared bias and the variance, averaged over the test points, from fits to two training sets."""
        a, b = (rule.learner.predict(own).estimate - trial.eta for own in (trial, trial.cached(_second_trial)))
        squared_bias, variance = np.sum(a * b), np.sum((a - b) ** 2) / 2  # over the test points and any classes
        return records.ErrorParts(squared_bias / trial.test_points, variance / trial.test_points)

    def rows(self, stored: StoredRun) -> dict[str, list[Row]]:
        """Return {"diagnostics": rows}, with rows for the squared bias and the variance at each curve and m."""
        return {"diagnostics": diagnostics.error_parts(stored)}


def _second_trial(trial: Trial) -> Trial:
    """Return a trial with the same test points, and with a training set and random streams of its own."""
    seed = int(trial.stream("second fit").integers(2**63))
    return Trial(Sample(trial.problem, trial.sample.m, seed, 0), 0).at(trial.test)


@dataclass
class AtPoints(_OfEveryFit):
    """The rule's estimate of η, or its bias and variance, at each of the points that the key `at` names."""

    at: Sequence[Sequence[float]]
    record, name = records.PointValues, "stored.at_points"

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the curve's estimates at the sample size `point.m`, or "" if `at` is empty."""
        return points.key(plan, point)

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.PointValues:
        """Return the true η at the points `at`, and one replicate's estimates there, or their bias and variance."""
        x = np.array(self.at, float).T.copy()
        found = ENGINES[engine].at_points(rule.under_squared_loss or rule, trial, x)
        values = {name: np.asarray(own, float).tolist() for name, own in found.items()}
        return records.PointValues(_truth(trial.problem, x).tolist(), values)

    def rows(self, stored: StoredRun) -> dict[str, list[Row]]:
        """Return {"points": rows}, with a row for each curve, m, point of `at` and class."""
        return {"points": points.points(stored)}


def _truth(problem: Problem, x: Array) -> Array:
    """Return η at the (d, n) points x, with NaN where it is undefined, as it may be where X cannot be."""
    try:
        return problem.eta(x)
    except EtaError:
        if x.shape[1] == 1:
            return np.nan * problem.probe()[..., :1]
        return np.concatenate([_truth(problem, one) for one in np.hsplit(x, x.shape[1])], axis=-1)


class RulePicture(Measure):
    """One fitted rule on a grid of pixels. It needs a training set, whichever engine measures the curve."""

    record, name, engine, for_figures = records.Picture, "stored.picture", "sample", True

    def key(self, plan: Plan, curve: Curve, point: Point) -> str:
        """Return the store's key for the picture of the rule fitted at `point.m`, or "" if none is drawn."""
        return point.picture

    def compute(self, engine: str, rule: Rule, trial: Trial) -> records.Picture:
        """Return on a grid of pixels the predictions and cell edges of the rule fitted to the trial's data."""
        return pictures.picture(rule, trial)


def measures(plan: Plan) -> list[Measure]:
    """Return one instance of each kind of `Measure`, in the order in which a replicate computes them."""
    of_problem = [BayesRisk(), ProblemPicture()]
    return [*of_problem, ExcessRisk(), Diagnostics(), BiasVariance(), AtPoints(plan.at), RulePicture()]


class StoreKey(NamedTuple):
    """A key of the store, with the measure stored under it, and the curve and sample size that use it."""

    key: str
    measure: Measure
    curve: Curve
    point: Point

    def is_deferred(self, plan: Plan) -> bool:
        """Return whether this measure is put off until the table of results has been printed.

        It is if only figures need it and a second fit of the rule is cheap: the engine draws no training set, or that
        set is no larger than the test set and the rule's cells ignore the labels.
        """
        cheap = self.curve.engine != "sample" or (self.curve.blind and self.point.m <= plan.test_points)
        return self.measure.for_figures and cheap


def store_keys(plan: Plan) -> Iterator[StoreKey]:
    """Yield the store's key of each wanted measure of each curve at each m. A key that several share is repeated."""
    every = measures(plan)
    for curve, point in plan_points(plan):
        for measure in every:
            if key := measure.key(plan, curve, point):
                yield StoreKey(key, measure, curve, point)


def tables(stored: StoredRun) -> Tables:
    """Return all the tables of a run, with the rows that each measure gives."""
    rows = {"failures": _failures(stored)}
    for measure in measures(stored.plan):
        for name, own in measure.rows(stored).items():
            rows.setdefault(name, []).extend(own)
    return Tables(stored, **rows)


def _failures(stored: StoredRun) -> list[Row]:
    """Return a row for each replicate that raised an exception, in the order of curve, m, measure and replicate."""
    by_key = {entry.key: entry for entry in store_keys(stored.plan)}
    rows: list[Row] = []
    for (key, replicate), error in stored.failures.items():
        if key in by_key:  # where runs are merged, a picture may have given way to another run's
            _, measure, curve, point = by_key[key]
            label, rule, m = ("", "", None) if measure.of_problem else (curve.label, curve.rule, point.m)
            place: Row = {"curve": label, "rule": rule, "m": m, "part": note(measure.name).words("en")}
            rows.append(place | {"replicate": replicate, "error": error})
    return sorted(rows, key=lambda row: (row["curve"], row["m"] or 0, row["part"], row["replicate"]))
