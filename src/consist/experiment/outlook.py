"""Where a curve goes as m → ∞. Its trend cannot say, since a rule that stalls falls at first too.

Conditions that are met prove that the excess vanishes. A fixed number of neighbours has a known limit (Cover and Hart
1967). Elsewhere the theorems are silent, but a rule with a cell law can be measured far out. That is evidence, and the
schedule can veto it: cells that stay as they are cannot keep a curve falling, and cells that shrink and fill do not
stall, however slow they are.
"""

import math
from collections.abc import Mapping, Sequence

from consist.analysis.estimates import Estimate
from consist.formula import Tree
from consist.messages import note
from consist.records.plan import Limit, Outlook
from consist.rules.grid import Grid
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Rule
from consist.rules.parts.schedules import unbounded
from consist.rules.random_trees.growth import Cut, RandomCuts

_FALLING, _FLAT = 0.1, 0.08  # changes of the log excess from one far size to the next
_ROUGH = 0.15  # an error of that change, beyond which it says nothing
_SLIVER = 1e-6
_ROUNDING = 1e-28  # the square of what floating point makes of η̄ − η = 0
_FULL = 1000  # points in a cell
# The cell of x has a volume near k^(−p): it is cut about ln k times, and a cut takes p from its log on average.
_VOLUME_POWER = {Cut.UNIFORM: 0.5, Cut.CENTERED: math.log(2)}


def from_far(rules: Sequence[Rule], excess: Sequence[Estimate], schedule: Mapping[str, Tree], hidden: float) -> Outlook:
    """From three sizes. A small excess says nothing if more than a sliver may be `hidden` from the engine."""
    span = {"low": rules[0].m, "high": rules[-1].m}
    moving = {name: rules[0].values[name] != rules[-1].values[name] for name in schedule if name in rules[0].values}
    formulas = [name for name in moving if isinstance(schedule[name], tuple) or schedule[name] == "m"]
    if all(unbounded(schedule[name]) == moving[name] for name in formulas):  # or else the far sizes are not far enough
        first, middle, last = excess
        fixed = same_cells(rules)
        if abs(last.mean) <= _ROUNDING * fixed and hidden < _SLIVER:
            return Outlook(Limit.VANISHES, note("outlook.zero_far", high=rules[-1].m))
        if all(estimate.mean > 0 for estimate in excess):  # noise can put a forest's squared loss below 0
            before, fall = math.log(first.mean / middle.mean), math.log(middle.mean / last.mean)
            error = math.hypot(middle.error / middle.mean, last.error / last.mean)
            if not fixed and fall - 4 * error > _FALLING and fall > before / 2 and hidden < max(last.mean, _SLIVER):
                return Outlook(Limit.VANISHES, note("outlook.falls_far", **span, first=first.mean, last=last.mean))
            waiting = _yet_to_fill(rules[0], rules[-1]) if fixed else _shrinks_and_fills(rules[0], rules[-1])
            if abs(fall) < _FLAT + 3 * error and error < _ROUGH and not waiting:
                return Outlook(Limit.LEVELS_OFF, note("outlook.flat_far", **span), last.mean, last.error)
    return Outlook(Limit.UNKNOWN, note("outlook.undecided", **span))


def same_cells(rules: Sequence[Rule]) -> bool:
    return len({rule.learner.partitioner for rule in rules if isinstance(rule.learner, Ensemble)}) == 1


def _yet_to_fill(first: Rule, last: Rule) -> bool:
    """Very many cells are flat while they are empty."""
    seen = [rule.values.get("subsample", rule.m) for rule in (first, last)]
    match last.learner:
        case Ensemble(Grid(bins)):
            return bool(seen[0] < seen[1] < bins**last.d * _FULL)
        case Ensemble(RandomCuts() as cuts):
            return bool(seen[0] < seen[1] < cuts.mean_leaves(last.d) * _FULL)
    return False


def _shrinks_and_fills(first: Rule, last: Rule) -> bool:
    match first.learner, last.learner:
        case Ensemble(RandomCuts(cut, fewer)), Ensemble(RandomCuts(_, more)) if cut in _VOLUME_POWER and more > fewer:
            seen = last.values.get("subsample", last.m) / first.values.get("subsample", first.m)
            return bool(((more + 1) / (fewer + 1)) ** _VOLUME_POWER[cut] < 0.99 * seen)
    return False
