"""The limits of rules that copy the labels of points near x. Those labels end as draws at x (Cover and Hart 1967).

A tree that holds a share q of the points copies the ith nearest with probability q(1 − q)^(i−1). On a line a fully
grown tree is such a tree, since each cut falls halfway between two neighbours (Biau, Devroye and Lugosi 2008).
"""

import math

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note
from consist.problems.losses import Combine
from consist.records.plan import Limit, Outlook
from consist.rules.parts.endings import NO_DERIVATION, Ending, Integral, TestPoints
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.limits import trees_and_share
from consist.rules.parts.resamplers import Bootstrap
from consist.rules.parts.schedules import bounds, limit
from consist.rules.parts.theorems import points_seen

_MOST_TREES = 200  # whose votes are summed exactly; the work grows as their cube
_LAST_LOGIT = 30  # of η, in the table of that sum


def of_knn(schedule: Schedule, weighted: bool) -> Ending:
    """Return the limit of the nearest-neighbour rule where Stone's conditions fail."""
    k = schedule["neighbors"]
    fewest, most = bounds(k)
    if fewest == most < math.inf and not weighted:
        return _as_neighbors(int(most))
    if limit(("/", k, "m")) == 0:
        return _without_noise(note("outlook.few_neighbors"))
    fewest, most = bounds(("-", "m", k))  # left out; even a vanishing share of those could decide a tie
    if 0 <= fewest <= most < math.inf and not weighted:
        return Integral(note("outlook.all_points"), _as_constant)
    return NO_DERIVATION


def _as_neighbors(n: int) -> Integral:
    """Return the limit of the n-nearest-neighbour rule."""
    return Integral(note("outlook.cover_hart", neighbors=n), lambda at: at.of_neighbors(n))


def _as_constant(at: TestPoints) -> Array:
    """Return the excess at the points of the mean of η over them."""
    return at.excess(np.broadcast_to(at.eta.mean(axis=-1, keepdims=True), at.eta.shape))


def _without_noise(reason: Note) -> Integral:
    """Return the limit of any rule that averages labels ever nearer to x. It is known where one label is enough."""
    return Integral(reason, lambda at: np.where(at.of_neighbors(1) > 0, np.nan, 0))


def of_copying_trees(forest: Ensemble, schedule: Schedule, nearest: bool) -> Ending:
    """Return the limit of trees that each copy one label near x: with `nearest`, that of the nearest point it holds."""
    (n, q), squared = trees_and_share(schedule), forest.loss.combine is Combine.AVERAGE
    q = 1 - 1 / math.e if forest.resampler == Bootstrap() else q
    if limit(points_seen(schedule)[1]) != math.inf:
        return NO_DERIVATION
    if n == 1 or (nearest and q == 1):
        return _as_neighbors(1)
    if n is not None and q == 0:  # no two trees copy the same point
        return _as_neighbors(int(n)) if n < math.inf else Outlook(Limit.VANISHES, note("outlook.many_neighbors"))
    if n is None or q is None or not nearest:
        return _without_noise(note("outlook.few_neighbors"))
    reason = note("outlook.bagged", share=q)
    if squared:  # two trees copy the same point with probability q/(2 − q)
        return Integral(reason, lambda at: (1 / n + (1 - 1 / n) * q / (2 - q)) * at.of_neighbors(1))
    if n == math.inf and q > 0.5:  # the nearest point has the majority
        return _as_neighbors(1)
    return _by_votes(forest, int(n), q, reason) if n <= _MOST_TREES else _without_noise(reason)


def _by_votes(forest: Ensemble, n: int, q: float, reason: Note) -> Integral:
    """Return the limit of n trees with binary labels, from the exact law of their votes on a grid of η."""
    from scipy.interpolate import PchipInterpolator
    from scipy.special import expit

    # Near 0 and 1 a vote's chance is a power of η or 1 − η, so its logarithm is straight in the logit.
    knots, logits = (_LAST_LOGIT * np.sinh(np.linspace(-3, 3, size)) / np.sinh(3) for size in (257, 2**13 + 1))
    votes = PchipInterpolator(knots, np.log(_votes(n, q, expit(knots)) + 1e-300), axis=1)(logits)
    grid, shares = expit(logits), np.arange(n + 1)[:, None] / n
    excess = np.sum(np.exp(votes) * forest.loss.excess(shares, grid), axis=0)
    return Integral(reason, lambda at: at.of_neighbors(1), [lambda at, _: np.interp(at.eta, grid, excess)])


def _votes(n: int, q: float, eta: Array) -> Array:
    """Return the law of the number of +1 votes among n trees, shape (n + 1, len(eta)).

    Each neighbour in turn is copied by a binomial number of the trees that hold no nearer one.
    """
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
