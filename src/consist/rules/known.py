"""Exact values and bounds of each rule's diagnostics.

A cut multiplies the mean of a side, of its square or of the volume by some 1 − c. The cell of x is cut at step i with
probability 1/i, so after k steps that mean is Π(1 − c/i) (the proof of the textbook's Theorem 6.5).
"""

import math

from consist.records.plan import TheoryValue
from consist.rules import exact
from consist.rules.fitted_trees.greedy import GreedyCuts
from consist.rules.grid import Grid
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Learner
from consist.rules.parts.recipe import Rule
from consist.rules.parts.resamplers import Bootstrap
from consist.rules.random_trees.growth import Cut, RandomCuts


def independent_labels(learner: Learner) -> bool:
    """The cells ignore the points that vote, and none is repeated, so the bounds on counts and on estimation hold."""
    match learner:
        case Ensemble(cuts, resampler) if resampler != Bootstrap():
            return cuts.data_independent or (isinstance(cuts, GreedyCuts) and cuts.honest)
    return False


def known(rule: Rule, uniform: bool) -> dict[str, TheoryValue]:
    """By the names of the quantities. `uniform` says whether X is."""
    match rule.learner:
        case Ensemble(Grid(bins)):
            return _grid(bins, rule.d, rule.m, uniform)
        case Ensemble(RandomCuts(Cut.MONDRIAN, lifetime) as cuts, resampler):
            counts = exact.counts(cuts.mean_leaves(rule.d), resampler.size(rule.m))
            return (counts if independent_labels(rule.learner) else {}) | _mondrian_side(lifetime, uniform)
        case Ensemble(RandomCuts(Cut.BALANCED, depth), resampler):
            return _balanced(rule, int(depth), resampler.size(rule.m), uniform)
        case Ensemble(RandomCuts(cut, k), resampler):
            return _tree(rule, cut, int(k), resampler.size(rule.m), uniform)
        case Ensemble(GreedyCuts() as greedy, resampler) if independent_labels(rule.learner):
            cutters = resampler.size(rule.m) // 2
            return exact.counts(greedy.leaves(cutters), resampler.size(rule.m) - cutters)
    return {}


def _grid(bins: int, d: int, m: int, uniform: bool) -> dict[str, TheoryValue]:
    cells = min(bins**d, 10**200)
    found = exact.counts(cells, m)
    if uniform:
        empty = math.exp(m * math.log1p(-1 / cells)) if cells > 1 else 0.0
        found["empty_cell"] = found["empty_cell"]._replace(exact=empty)
        found["cell_count"] = TheoryValue(m / cells)
    side = 1 / bins
    sizes = {"side": side, "side_squared": side**2, "volume": side**d, "diameter": d**0.5 * side}
    return found | {name: TheoryValue(size) for name, size in sizes.items()}


def _mondrian_side(lifetime: float, uniform: bool) -> dict[str, TheoryValue]:
    """Each face lies an exponential distance from x, or at the cube's edge if that is nearer."""
    if lifetime <= 1e-3:
        return {}
    side = 2 / lifetime * (1 + math.expm1(-lifetime) / lifetime)
    return {"side": TheoryValue(side if uniform else None, 2 / lifetime)}


def _balanced(rule: Rule, depth: int, m: int, uniform: bool) -> dict[str, TheoryValue]:
    """Its cells have one volume, so they fill as those of a grid on a line do."""
    line = _grid(2**depth, 1, m, uniform)
    shapes = ("side", "side_squared", "diameter") if independent_labels(rule.learner) else line.keys() - {"cell_count"}
    sizes = {name: TheoryValue((1 - c) ** depth) for name, c in _halving(rule.d).items()}
    return {name: value for name, value in line.items() if name not in shapes} | sizes


def _tree(rule: Rule, cut: Cut, k: int, m: int, uniform: bool) -> dict[str, TheoryValue]:
    """m counts the points that one tree sees."""
    independent = independent_labels(rule.learner)
    sizes = _uniform_sizes(k, rule.d, uniform) if cut is Cut.UNIFORM else _centred_sizes(k, rule.d)
    found = exact.depth(k) | sizes | (exact.counts(k + 1, m) if independent else {})
    if uniform:
        volume = found["volume"].exact or 0.0
        found["cell_count"] = TheoryValue(m * volume)
        if independent and (m == 1 or (k == 1 and cut is Cut.UNIFORM)):
            empty = 1 - volume if m == 1 else 2 / ((m + 1) * (m + 2))
            found["empty_cell"] = found["empty_cell"]._replace(exact=empty)
    return found


def _uniform_sizes(k: int, d: int, uniform: bool) -> dict[str, TheoryValue]:
    shrink = {"side": 1 / (3 * d), "side_squared": 1 / (2 * d), "volume": 1 / 3}
    found = {name: TheoryValue(exact.product(c, k)) for name, c in shrink.items() if uniform}
    bound = exact.product(1 / (4 * d), k)
    found["side"] = found.get("side", TheoryValue())._replace(bound=bound)
    return found | {"diameter": TheoryValue(found["side"].exact if d == 1 else None, min(d * bound, d**0.5))}


def _centred_sizes(k: int, d: int) -> dict[str, TheoryValue]:
    return {name: TheoryValue(exact.product(c, k)) for name, c in _halving(d).items()}


def _halving(d: int) -> dict[str, float]:
    return {"side": 1 / (2 * d), "side_squared": 3 / (4 * d), "volume": 1 / 2}
