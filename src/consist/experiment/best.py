"""`best` as a parameter's value: where to search at each m, and the plan once the searches have ended."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from consist.common.streams import digest
from consist.config.options import Options
from consist.experiment.curves import point_of
from consist.experiment.drafts import CurveSpec
from consist.experiment.planning import Experiment
from consist.experiment.probes import Pilot
from consist.experiment.search import Minimum, SearchRange
from consist.messages import ConfigError
from consist.problems.losses import ZeroOne
from consist.records.plan import Choice
from consist.rules.parts.digits import Crowding

_MOST_TREES = 1000  # more are never worse, so that search would only end at the limit


@dataclass(frozen=True, eq=False)
class ParameterSearch:
    """The search for the best value of one curve's parameter at one m."""

    draft: CurveSpec
    options: Options
    m: int

    @property
    def _by_bins(self) -> bool:
        """Return whether the search steps through the bins of a grid, whichever parameter is to be found."""
        return self.draft.entry.recipe.searches_bins

    @property
    def by_ladder(self) -> bool:
        """Return whether one fit scores many values at once, so that `ladder.py` leads the search, not `search.py`."""
        return self.draft.entry.engine == "sample" and self.draft.rules[0].learner.predicts_together

    @property
    def counts_votes(self) -> bool:
        """Return whether the parameter is a number of votes. Ties say +1, so odd and even values lie on two curves."""
        return self.draft.best == "neighbors" and self.draft.rules[0].loss == ZeroOne()

    def value(self, searched: float) -> float:
        """Return the parameter's value for the value `searched`. They differ only for a grid's k, which is searched as
        bins per axis: k = bins^d − 1.
        """
        return searched**self.draft.variant.problem.d - 1 if self._by_bins and self.draft.best == "k" else searched

    def probe(self, searched: float) -> Pilot:
        """Return the pilot run that measures the excess risk at one searched value.

        It has random streams apart from the final run's, as the least of noisy values is biased low.
        """
        draft, options = self.draft, self.options
        rule, engine = draft.rule(self.m, options, self.value(searched)), draft.entry.engine
        # A replicate of `cells` has no training set to pay for, so small ones cost no more for the same error.
        # Below a few hundred points, though, a replicate is all overhead, and a search would need thousands.
        # On a ladder the test points are shared, so most of their noise cancels.
        few = engine == "cells" or self.by_ladder
        points = max(options.test_points // 4, 1024) if few else max(options.test_points, 256)
        seed = int(digest(options.seed, "pilot"), 16)
        key = f"{draft.key(rule, options)} {'rung' if self.by_ladder else 'pilot'}"
        return Pilot(key, rule, draft.variant.problem, engine, seed, points)

    def range(self) -> SearchRange:
        """Return where to search: the ends, the start and the first step. docs/best.md lists them by parameter."""
        m, name, d = self.m, self.draft.best, self.draft.variant.problem.d
        parameter = self.draft.entry.sweeps.parameters[name]
        start = self.draft.rule(m, self.options).values["bins" if self._by_bins else name]
        if self._by_bins:
            found = SearchRange(1, max(2 * round(m ** (1 / d)), start), start, 1.0, whole=True, may_be_jagged=True)
        elif name == "depth" and parameter.kind == "count":
            found = SearchRange(
                parameter.low, 2 * m.bit_length() + start, start, 1 + m.bit_length() // 12, True, linear=True
            )
        elif parameter.kind == "count":
            high = {"k": m * m, "n_trees": _MOST_TREES}.get(name, m)
            found = SearchRange(parameter.low, max(high, 4 * start), start, max(1.0, math.log(m) / 12), whole=True)
        elif start > 0:
            reach = max(m, 1000) if parameter.low >= 0 else 1000
            found = SearchRange(max(start / reach, parameter.low), start * reach, start, 1.0, whole=False)
        else:
            step = max(-start / 2, 0.25)
            found = SearchRange(
                max(start - 64 * step, parameter.low), start + 64 * step, start, step, False, linear=True
            )
        return replace(found, low=self._furthest(found, found.low), high=self._furthest(found, found.high))

    def _furthest(self, where: SearchRange, end: float) -> float:
        """Return the value between `where.start` and `end` that is nearest to `end` and that the rule and its engine
        accept, by bisection.
        """
        good, tried = where.start, end
        for _ in range(64):
            try:
                self.draft.rule(self.m, self.options, self.value(tried))
                good = tried
            except ConfigError:
                end = tried
            if (tried := where.value((where.t(good) + where.t(end)) / 2)) in (good, end) or good == end:
                break
        return good


def searches(experiment: Experiment) -> Iterator[ParameterSearch]:
    """Yield a search for each m of each curve that has `best` as a value."""
    for draft in (draft for draft in experiment.drafts if draft.best):
        yield from (ParameterSearch(draft, experiment.options, rule.m) for rule in draft.rules)


def chosen(experiment: Experiment, outcomes: Mapping[ParameterSearch, Minimum]) -> Experiment:
    """Return the experiment with each `best` replaced, at each m, by the value that its search found in `outcomes`."""
    curves, rules = [], dict(experiment.rules)
    for draft, curve in zip(experiment.drafts, experiment.plan.curves, strict=True):
        points, probe = {point.m: point for point in curve.points}, Crowding(draft.variant.problem)
        for search, found in ((search, found) for search, found in outcomes.items() if search.draft is draft):
            rule = draft.rule(search.m, experiment.options, search.value(found.value))
            point = point_of(draft, rule, experiment.options, probe, pictured=bool(points[search.m].picture))
            points[search.m], rules[point.key] = replace(point, choice=_choice(search, found)), rule
        curves.append(replace(curve, points=list(points.values())))
    return replace(experiment, plan=replace(experiment.plan, curves=curves), rules=rules)


def _choice(search: ParameterSearch, found: Minimum) -> Choice:
    """Return the record of a finished search: the logarithm of the chosen value, its error, and any doubts.

    For a depth it is the logarithm of the 2^depth cells, and for a value ≤ 0 it is None.
    """
    value, where = search.value(found.value), search.range()
    if search.draft.best == "depth" and where.linear:
        return Choice(value * math.log(2), found.error * math.log(2), found.at_edge, found.jagged)
    if value <= 0:
        return Choice(None, 0, found.at_edge, found.jagged)
    power = search.draft.variant.problem.d if value != found.value else 1
    return Choice(math.log(value), found.error / value if where.linear else found.error * power, *found[2:])
