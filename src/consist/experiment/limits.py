"""Each curve's outlook: the limit of its excess risk as m → ∞.

A trend cannot give it, since a rule that stalls falls at first too. So the rule derives it from its schedule (see
`consist.rules.parts.limits`), and this module does the computation that is left: one integral over X by randomised
quasi-Monte Carlo, or a few replicates of the `cells` engine at m = ∞. Nothing is extrapolated.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from statistics import fmean

import numpy as np
import yaml

from consist.analysis.estimates import Estimate
from consist.common.arrays import Array
from consist.common.streams import stream
from consist.engines import ENGINES
from consist.experiment import planning
from consist.experiment.curves import schedule_of
from consist.experiment.drafts import CurveSpec
from consist.experiment.planning import Experiment
from consist.messages import ConfigError, note
from consist.plugins.generators import seeded_globals
from consist.problems.base import Problem
from consist.problems.losses import Combine, Loss, Plurality
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes
from consist.problems.risks import SCRAMBLES
from consist.records.measurements import Measurement
from consist.records.plan import Conditions, Curve, Limit, Outlook, Plan
from consist.rules.parts.endings import NO_DERIVATION, TOO_CLOSE, AtInfinity, Integral, TestPoints, unknown
from consist.rules.parts.learner import NO_THEOREM
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Sample, Trial

# The sizes of the computations, set by hand so that most levels have an error under 1% and take under a second.
_POINTS, _POINTS_FOR_SUMS = 2**14, 2**12  # in a scramble; a sum over the law of N(x) costs more at each
_REPLICATES, _FEWEST_POINTS = 16, 256  # at m = ∞
_SECONDS = 0.02  # for one of those, by the engine's forecast, which is a formula and the same on every machine
_BOXES, _HALVINGS = 32, 36  # the search for slivers keeps 3 × 32 boxes, and halves each side to 1e-11
# What floating point can tell from 0.
_ROUNDING = 1e-14  # an excess at a point that is no larger may come from the rounding of η alone
_CHANCE = 1e-20  # of the variance of Y: 10⁴ times what chance leaves in the full cells of m = ∞
_MOST_CELLS = 1e6  # along an axis: the approximation error of more may be below that
_LARGEST_M = 1e250
_SLIVER = 1e-9  # the most excess that the `cells` engine may have missed, if its 0 is to count

_MEASURED_FAR = ("outlook.zero_far", "outlook.falls_far", "outlook.flat_far", "outlook.undecided")  # in old plans


def derived(experiment: Experiment) -> Experiment:
    """Return the experiment with the limit of the excess as m → ∞ worked out for each curve that no theorem settles.

    Curves with `best` are left alone, and so are all if the config turns `outlook` off.
    """
    plan, curves = experiment.plan, []
    for draft, curve in zip(experiment.drafts, plan.curves, strict=True):
        settled = curve.outlook or curve.conditions is Conditions.MET or curve.best or plan.indifferent(curve)
        curves.append(curve if settled or not experiment.options.outlook else replace(curve, outlook=outlook(draft)))
    return replace(experiment, plan=replace(plan, curves=curves))


def rederived(plan: Plan) -> Plan:
    """Return a stored plan with its verdicts on consistency derived anew, if it is so old that they were extrapolated.

    They are derived from the config that the plan holds. That cannot be done for a curve that needs users' code.
    """
    if plan.derived_verdicts:
        return plan
    config = {key: value for key, value in yaml.safe_load(plan.config).items() if key != "baseline"}
    ours = {curve.rule for curve in plan.curves if curve.reason != NO_THEOREM.reason}
    config["rules"] = [entry for entry in config["rules"] if ours & ({entry} if isinstance(entry, str) else {*entry})]
    try:
        fresh = derived(planning.load(config)).plan
    except ConfigError:
        fresh = replace(plan, curves=[])
    twins = {(curve.label, fresh.problems[curve.problem].key): curve for curve in fresh.curves}
    curves = [_corrected(curve, twins.get((curve.label, plan.problems[curve.problem].key))) for curve in plan.curves]
    return replace(plan, curves=curves)


def _corrected(stored: Curve, fresh: Curve | None) -> Curve:
    """Return a stored curve with the verdicts of `fresh`, the same curve planned anew.

    If that is None, a limit that was only extrapolated from measurements becomes "unknown".
    """
    if fresh:
        return replace(stored, conditions=fresh.conditions, reason=fresh.reason, outlook=fresh.outlook)
    if stored.outlook and stored.outlook.reason.code in _MEASURED_FAR:
        return replace(stored, outlook=unknown(note("outlook.only_measured", measured=stored.outlook.reason)))
    return stored


def outlook(draft: CurveSpec) -> Outlook:
    """Return whether a curve's excess risk tends to 0, to a positive level or to an unknown limit as m → ∞, and why."""
    rule, problem = draft.rules[0], draft.variant.problem
    try:
        with seeded_globals(np.random.default_rng(0)) if problem.code else nullcontext():
            match ending := rule.learner.limit(schedule_of(draft), problem):
                case Integral():
                    return _limit_by_integration(ending, problem, rule)
                case AtInfinity():
                    return _limit_of_fixed_cells(ending, problem, rule)
            return ending
    except ConfigError:  # η has a bad value somewhere. The run itself meets it, and says where
        return NO_DERIVATION


def _scrambles(problem: Problem, loss: Loss, points: int) -> list[TestPoints]:
    """Return `SCRAMBLES` independently scrambled Sobol samples of X, each of size `points`, or an eighth of it if d >
    50.
    """
    rngs, points = [stream("limit", i) for i in range(SCRAMBLES)], points if problem.d <= 50 else points // 8
    return [TestPoints(problem, loss, problem.sobol_points(rng, points), rng) for rng in rngs]


def _limit_by_integration(ending: Integral, problem: Problem, rule: Rule) -> Outlook:
    """Return the limit of a rule's excess risk as m → ∞, where `ending` gives the limiting excess at each point x.

    Its mean over X is taken by randomised quasi-Monte Carlo. The limit counts as 0 only if the excess is 0 at every
    point that we try. If the excess oscillates for ever, the result has the middle and the half-width of its range.
    """
    reduced, loss = problem.in_fewest_dimensions(), rule.loss
    sets = _scrambles(reduced, loss, _POINTS)
    excess = np.array([ending.excess(at) for at in sets])
    if np.isnan(excess).any():
        return unknown(note("outlook.not_everywhere", reason=ending.reason))
    if not excess.max() > _ROUNDING:
        if excess.any() or any(ending.excess(replace(sets[0], x=x)).any() for x in _rare_points(reduced)):
            return TOO_CLOSE
        return Outlook(Limit.VANISHES, note("outlook.costs_nothing", reason=ending.reason))
    sets = _scrambles(problem, loss, _POINTS_FOR_SUMS) if ending.on_all_axes else sets

    def replicates(level: Callable[[TestPoints], Array] | AtInfinity) -> list[float]:
        """Return independent estimates of one limit point of the excess risk, or [] if it cannot be computed."""
        if isinstance(level, AtInfinity):
            return [one.excess for one in _measured(level, problem, rule)]
        return [level(at).mean() for at in sets]

    if not all(found := [replicates(level) for level in ending.levels]):
        return unknown(note("outlook.beyond_cells", reason=ending.reason))
    levels = sorted((Estimate.of(np.array(row)) for row in found or [excess.mean(axis=1)]), key=lambda e: e.mean)
    # A wrong label goes unseen if it is rarer than one in all the draws, or in an exact sum than rounding.
    rarest = 1 / sum(at.x.shape[1] for at in sets) if ending.drawn or isinstance(loss, Plurality) else _ROUNDING
    missed = rarest * excess.max() if found and loss.combine is Combine.VOTE else 0
    low, high = levels[0], levels[-1]
    swing, error = (high.mean - low.mean) / 2, math.hypot(high.std_error, missed)
    return Outlook(Limit.LEVELS_OFF, ending.reason, max(low.mean + swing, 0), error + swing, swing)


def _rare_points(problem: Problem) -> Iterator[Array]:
    """Yield sets of points, each of shape (d, n), that seek tiny regions in which η or the noise has a value of its
    own.

    Boxes are halved again and again. We keep those whose bounds on η are widest, lowest or highest, and take a random
    point in each. The problem must be in its fewest dimensions. Nothing is yielded unless its coordinates are
    independent.
    """
    if not isinstance(problem, ProductProblem):
        return
    rng, response = stream("slivers"), problem.response
    parts = map(problem.one_class, range(response.k)) if isinstance(response, Classes) else [problem, problem.noise]
    for part in filter(None, parts):
        low, width, found = np.zeros((problem.d, 1)), np.ones((problem.d, 1)), []
        for step in range(_HALVINGS * min(problem.d, 4)):
            width[axis := step % problem.d] /= 2
            low = np.hstack([low, low + width * (np.arange(problem.d) == axis)[:, None]])
            found.append(low + width * rng.random(low.shape))
            eta = part.enclose(low, low + width, rng)
            keys = eta.low - eta.high, eta.low, -eta.high
            low = low[:, np.unique([np.lexsort([rng.random(len(key)), key])[:_BOXES] for key in keys])]
        yield problem.marginal.at_quantile(np.hstack(found))


def _measured(ending: AtInfinity, problem: Problem, rule: Rule) -> list[Measurement]:
    """Return replicates of the excess risk of `ending.learner` at `ending.m`, a sample size that stands for m = ∞.

    They come from the `cells` engine or else from quadrature. The list is empty if neither can compute them.
    """
    engine, rule, numbers = ENGINES["cells"], replace(rule, learner=ending.learner, m=ending.m), range(_REPLICATES)
    if ending.m <= _LARGEST_M and not engine.refusal(rule, problem):
        points = int(np.clip(_POINTS * _SECONDS / engine.cost(rule, _POINTS).seconds, _FEWEST_POINTS, _POINTS))
        return [engine.measure(rule, Trial(Sample(problem, rule.m, 0, i), points)) for i in numbers]
    trials = (Trial(Sample(problem, 1, 0, i), _POINTS) for i in numbers)
    return [Measurement(ending.quadrature(trial), unseen=0) for trial in trials] if ending.quadrature else []


def _limit_of_fixed_cells(ending: AtInfinity, problem: Problem, rule: Rule) -> Outlook:
    """Return the limit of the excess risk of a rule whose cells do not shrink, which is their approximation error.

    It is measured at a sample size that stands for m = ∞, and is unknown if it can be shown neither positive nor 0.
    """
    reason = note("outlook.same_cells")
    if not (found := _measured(ending, problem, rule)):
        return unknown(note("outlook.beyond_cells", reason=reason))
    level = Estimate.of(np.array([record.excess for record in found]))
    points = _scrambles(problem, rule.loss, _POINTS_FOR_SUMS)[0]
    chance = _CHANCE * float(points.variance.mean() + points.eta.var(axis=-1).sum())
    bias = fmean((one.unresolved or 0) + abs(one.integration_error or 0) + (one.gaussian_error or 0) for one in found)
    if level.mean > max(chance, 4 * level.std_error + bias):
        return Outlook(Limit.LEVELS_OFF, reason, level.mean, math.hypot(level.std_error, bias))
    missed = fmean((one.unresolved or 0) + (math.inf if one.unseen is None else one.unseen) for one in found)
    if abs(level.mean) <= chance and missed <= _SLIVER and ending.cells ** (1 / problem.d) <= _MOST_CELLS:
        return Outlook(Limit.VANISHES, note("outlook.costs_nothing", reason=reason))
    return TOO_CLOSE
