"""Where a sampled rule needs more digits of X than it has.

Random trees compare 32 binary digits of a position in the cube, scikit-learn's trees about 7 decimal digits of X, and
everything else 53 binary digits. That does harm only where two things meet: points that differ lie within one step of
each other, and the rule would have parted them. Equal points, as on an atom, lose nothing. A probe of the law of X
measures how much of it is affected.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import Note, note
from consist.plugins.estimators import EstimatorLearner
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.problems.product import ProductProblem
from consist.rules.fitted_trees.greedy import GreedyCuts
from consist.rules.fitted_trees.ranks import MedianCuts, RankCuts
from consist.rules.grid import Grid
from consist.rules.neighbors.bagged import Voronoi
from consist.rules.neighbors.knn import Neighbors
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Rule
from consist.rules.random_trees.growth import Cut, RandomCuts

LATTICE = 2.0**-32
_LONGEST = 2**12  # steps
_NARROW = 4  # steps; a wider cell keeps its shape
_MERGED, _TIED = 0.001, 0.01  # harmless shares of X: in cells that are merged, and at cuts that only move
_FARTHEST = 1e154  # its square, and that of its inverse, are the last that 64 bits hold
_SKLEARN_STEP = 1e-7  # its trees never cut between values closer than this
_SKLEARN_TREES = {  # with their default max_depth
    "DecisionTreeClassifier": None, "ExtraTreeClassifier": None, "RandomForestClassifier": None,
    "ExtraTreesClassifier": None, "BaggingClassifier": None, "GradientBoostingClassifier": 3, "AdaBoostClassifier": 1,
}  # fmt: skip


class Crowding:
    """Points of X, and how crowded they are."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n = problem, min(2**13, 2**16 // problem.d)
        self.on_lattice = cache(lambda others: self.crowded(self.u, LATTICE, others))  # many rules ask the same

    @cached_property
    def x(self) -> Array:
        rng = stream("resolution")
        match self.problem:  # with no labels, so that a user's η is not called
            case ProductProblem(marginal=marginal):
                return marginal.draw(rng, (self.problem.d, self.n))
            case GeneralProblem(law=law):
                return law.draw(rng, self.n)
        return self.problem.draw(rng, self.n)[0]

    @cached_property
    def u(self) -> Array:
        return self.problem.cube(self.x)

    @cached_property
    def _sorted(self) -> list[tuple[Array, Array]]:
        """For each coordinate: the points in order, and how many are equal to each."""
        return [(order, _within(x[order], 0.0)) for x, order in zip(self.x, np.argsort(self.x, axis=1), strict=True)]

    def crowded(self, position: Array, step: Array | float, others: float) -> Array:
        """For each coordinate of each point, the chance that one of `others` points differs, but by under a step."""
        # More points than the probe has are met as often as its own are within a longer reach. That holds only while
        # the reach is short: atoms that lie far apart are never crowded.
        reach = np.broadcast_to(step * np.clip(others / self.n, 1, _LONGEST), position.shape)
        near = np.empty(position.shape)
        for j, (order, equal) in enumerate(self._sorted):
            near[j, order] = _within(position[j, order], reach[j, order]) - equal
        return np.asarray(-np.expm1(-near * others / self.n / np.clip(others / self.n, 1, _LONGEST)))


def _within(ordered: Array, reach: Array | float) -> Array:
    return np.asarray(np.searchsorted(ordered, ordered + reach, "right") - np.searchsorted(ordered, ordered - reach))


def lost_digits(rule: Rule, probe: Crowding) -> Note | None:
    """Under the `sample` engine."""
    match rule.learner:
        case Ensemble(RandomCuts() as cuts, resampler):
            crowded = probe.on_lattice(resampler.size(rule.m))
            if _share(crowded) > _MERGED and _share(crowded * (_sides(cuts, probe.u) < _NARROW * LATTICE)) > _MERGED:
                return note("fitting.lattice")
        case Ensemble(Grid(bins)) if bins > 2**49:
            step = np.spacing(probe.u)
            if _share(probe.crowded(probe.u, step, rule.m) * (1 / bins < _NARROW * step)) > _MERGED:
                return note("fitting.doubles")
        case Ensemble(GreedyCuts() | MedianCuts() | RankCuts() as fitted, resampler):
            if _tied(probe, np.spacing(np.abs(probe.x)), fitted.leaves(resampler.size(rule.m))) > _TIED:
                return note("fitting.doubles")
        case Neighbors() | Ensemble(Voronoi()):
            if _share(np.abs(probe.x) > _FARTHEST) > _MERGED or _too_near(probe, rule.m) > _MERGED:
                return note("fitting.squares")
        case EstimatorLearner(unfitted=unfitted) if rule.name in ("sklearn", *_SKLEARN_TREES):
            step, leaves = np.maximum(np.abs(probe.x) * 2.0**-24, _SKLEARN_STEP), _sklearn_leaves(unfitted(), rule.m)
            if leaves and _tied(probe, step, leaves) > _TIED:
                return note("fitting.singles")
    return None


def _share(affected: Array) -> float:
    """Of the points, in any of their coordinates."""
    return float(affected.max(axis=0).mean())


def _too_near(probe: Crowding, m: int) -> float:
    """The share of X with a neighbour that differs, but by too little in every coordinate."""
    varying = np.ptp(probe.x, axis=1) > 0
    tiny = (np.abs(probe.x[varying]) < 1e16 / _FARTHEST).all(axis=0)  # larger numbers do not lie so close
    return _share(probe.crowded(probe.x, 1 / _FARTHEST, m) * tiny) if tiny.any() else 0.0


def _tied(probe: Crowding, step: Array, leaves: int) -> float:
    """The share of X at which a tree with these leaves would cut where it cannot."""
    varying = max(1, int(np.count_nonzero(np.ptp(probe.x, axis=1))))
    return float(probe.crowded(probe.x, step, leaves ** (1 / varying)).mean(axis=1).max())


def _sides(cuts: RandomCuts, u: Array) -> Array:
    """Of a random cell for each point."""
    rng, (d, n) = stream("resolution", "cells"), u.shape
    if cuts.cut is Cut.MONDRIAN:
        below, above = rng.exponential(1 / max(cuts.budget, 1e-9), (2, d, n))
        return np.asarray(np.minimum(below, u) + np.minimum(above, 1 - u))
    low, high, left = np.zeros((d, n)), np.ones((d, n)), np.full(n, float(cuts.budget))
    while len(live := np.flatnonzero(left)):
        at = rng.integers(d, size=len(live)), live
        cut = low[at] + (high[at] - low[at]) * (0.5 if cuts.cut is Cut.CENTERED else rng.random(len(live)))
        low[at], high[at] = np.where(u[at] < cut, (low[at], cut), (cut, high[at]))
        left[live] = np.floor(left[live] * rng.random(len(live)))
    return np.asarray(high - low)


def _sklearn_leaves(model: Any, m: int) -> int:
    """The most that each of its trees can have, or 0 if it has no trees."""
    name, params = type(model).__name__, model.get_params(deep=False)
    if name not in _SKLEARN_TREES or params.get("estimator") is not None:
        return 0
    depth, least = params.get("max_depth", _SKLEARN_TREES[name]), params.get("min_samples_leaf", 1)
    most = min(m / (least if least >= 1 else least * m), params.get("max_leaf_nodes") or m, 2 ** min(depth or 64, 64))
    return int(max(most, 2))
