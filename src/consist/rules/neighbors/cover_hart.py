"""Rules that end with a fixed number of neighbours, whose labels are then coin flips at x (Cover and Hart 1967).

On a line, a fully grown tree copies the label of its nearest point, since each cut falls halfway between two
neighbours (Biau, Devroye and Lugosi 2008). So its forest is bagged 1-NN.
"""

import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.formula import Tree, variables
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import Loss, ZeroOne
from consist.rules.fitted_trees.greedy import GreedyCuts
from consist.rules.fitted_trees.ranks import MedianCuts
from consist.rules.neighbors.bagged import Voronoi
from consist.rules.neighbors.knn import Neighbors
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Rule
from consist.rules.parts.resamplers import Bootstrap
from consist.rules.parts.schedules import finite_limit, unbounded

_MOST_TREES = 200  # the work grows as their cube
_LAST_LOGIT = 30


class Ending(NamedTuple):
    excess: Callable[[Array], Array]  # the limit at a point, from its η
    reason: Note


def ending(rule: Rule, schedule: Mapping[str, Tree], problem: Problem) -> Ending | None:
    match rule.learner:
        case Neighbors(neighbors, weighted=False) if not variables(schedule["neighbors"]):
            return _as_knn(neighbors, rule.loss)
        case Ensemble(Voronoi()):
            return _bagged(rule.learner, schedule, rule.loss)
        case Ensemble(MedianCuts(None) | GreedyCuts(None, honest=False)) if rule.d == 1:
            if schedule.get("min_leaf", 1) == 1 and not problem.atoms():  # on an atom, all of its labels vote
                return _bagged(rule.learner, schedule, rule.loss)
    return None


def _as_knn(neighbors: int, loss: Loss) -> Ending:
    return Ending(partial(loss.knn_limit_excess, neighbors), note("outlook.cover_hart", neighbors=neighbors))


def _bagged(forest: Ensemble, schedule: Mapping[str, Tree], loss: Loss) -> Ending | None:
    a, n_trees = schedule.get("subsample") or "m", schedule.get("n_trees", Decimal(1))
    q = 1 - 1 / math.e if forest.resampler == Bootstrap() else finite_limit(("/", a, "m"))  # of the points, in a tree
    if q is None or not unbounded(a):
        return None
    if q == 1 or n_trees == 1 or (q > 0.5 and loss == ZeroOne() and unbounded(n_trees)):  # the nearest point decides
        return _as_knn(1, loss)
    if variables(n_trees):
        return None
    if q == 0:  # no two trees copy the same point
        return _as_knn(forest.n_trees, loss)
    if forest.n_trees > _MOST_TREES:
        return None
    from scipy.interpolate import PchipInterpolator
    from scipy.special import expit

    # Near 0 and 1 a vote's chance is a power of η or 1 − η, so its logarithm is straight in the logit.
    knots, logits = (_LAST_LOGIT * np.sinh(np.linspace(-3, 3, n)) / np.sinh(3) for n in (257, 2**13 + 1))
    votes = PchipInterpolator(knots, np.log(_votes(forest.n_trees, q, expit(knots)) + 1e-300), axis=1)(logits)
    grid, shares = expit(logits), np.arange(forest.n_trees + 1)[:, None] / forest.n_trees
    excess = np.sum(np.exp(votes) * loss.excess(shares, grid), axis=0)
    return Ending(lambda eta: np.interp(eta, grid, excess), note("outlook.bagged", share=q))


def _votes(n: int, q: float, eta: Array) -> Array:
    """(n + 1, η): the law of the number of +1 votes. Each neighbour in turn is copied by a binomial number of the
    trees that hold no nearer one."""
    from scipy.stats import binom

    laws = [np.ones((1, len(eta)))]
    for left in range(1, n + 1):
        law, chances = np.zeros((left + 1, len(eta))), binom.pmf(np.arange(left + 1), left, q) / binom.sf(0, left, q)
        for taken in np.flatnonzero(chances[1:] > 1e-12) + 1:
            rest = chances[taken] * laws[left - taken]
            law[taken:] += eta * rest
            law[:-taken] += (1 - eta) * rest
        laws.append(law)
    return laws[n]
