"""The limits of rules that copy the labels of points near x. Those labels end as draws at x (Cover and Hart 1967).

A tree that holds a share q of the points copies the ith nearest with probability q(1 − q)^(i−1). On a line a fully
grown tree is such a tree, since each cut falls halfway between two neighbours (Biau, Devroye and Lugosi 2008).
"""

import math
from collections.abc import Callable

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note
from consist.problems.losses import Combine
from consist.problems.responses import BINARY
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
_MOST_LABELS = 1000  # drawn at each point, which takes about a second
_TAIL = 12  # the neighbours beyond number 12/q are left out, as together they weigh under e^−12


def of_knn(schedule: Schedule, weights: Callable[[int], Array] | None) -> Ending:
    """Return the limit of k-NN's excess as m → ∞, for a schedule of k that fails Stone's conditions.

    `weights(k)` gives the (k,) weights by rank, and `weights` is None if they are equal. The result may be "unknown".
    """
    k = schedule["neighbors"]
    fewest, most = bounds(k)
    if fewest == most < math.inf and not weights:
        return as_neighbors(int(most))
    if fewest == most <= _MOST_LABELS and weights:
        return _weighted(note("outlook.few_neighbors"), lambda at: at.of_weights(weights(int(most))[:, None]))
    if limit(("/", k, "m")) == 0:
        return _zero_if_noiseless(note("outlook.few_neighbors"))
    fewest, most = bounds(("-", "m", k))  # left out; even a vanishing share of those could decide a tie
    return AS_CONSTANT if 0 <= fewest <= most < math.inf and not weights else NO_DERIVATION


def as_neighbors(n: int) -> Integral:
    """Return the limit of the n-nearest-neighbour rule's excess as m → ∞, as an integral over X.

    It is positive wherever that of 1-NN is.
    """
    return Integral(note("outlook.cover_hart", neighbors=n), _one_nn_excess, [lambda at: at.of_neighbors(n)])


def _one_nn_excess(at: TestPoints) -> Array:
    """Return the limit of 1-NN's excess at the points. It is 0 where one response is enough for the Bayes rule."""
    return at.of_neighbors(1)


def _weighted(reason: Note, level: Callable[[TestPoints], Array]) -> Integral:
    """Return the limit of the excess of a weighted mean of a few responses near x, as an integral over X.

    `level` draws an unbiased estimate of that excess at each test point, and `reason` is shown to the user.
    """
    return Integral(reason, _one_nn_excess, [level], drawn=True)


def _zero_if_noiseless(reason: Note) -> Integral:
    """Return the limit of the excess of any rule that averages labels ever nearer to x, as an integral over X.

    The integrand is 0 where one label is enough for the Bayes decision, and NaN, for unknown, elsewhere.
    """
    return Integral(reason, lambda at: np.where(_one_nn_excess(at) > 0, np.nan, 0))


def _as_constant(at: TestPoints) -> Array:
    """Return the (n,) excess of the constant estimate that is η's mean over the points. It is 0 if η is constant."""
    first = at.eta[..., :1]
    return at.excess(0 * at.eta + first + (at.eta - first).mean(axis=-1, keepdims=True))


AS_CONSTANT = Integral(note("outlook.all_points"), _as_constant)


def of_copying_trees(forest: Ensemble, schedule: Schedule, nearest: bool) -> Ending:
    """Return the limit as m → ∞ of the excess of a forest whose trees each predict the label of one point near x.

    With `nearest`, that is the nearest point that the tree sees. The result may be "unknown".
    """
    (n, q), squared = trees_and_share(schedule), forest.loss.combine is Combine.AVERAGE
    q = 1 - 1 / math.e if forest.resampler == Bootstrap() else q
    if limit(points_seen(schedule)[1]) != math.inf:
        return NO_DERIVATION
    if n == 1 or (nearest and q == 1):
        return as_neighbors(1)
    if n is not None and q == 0:  # no two trees copy the same point
        return as_neighbors(int(n)) if n < math.inf else Outlook(Limit.VANISHES, note("outlook.many_neighbors"))
    if n is None or q is None or not nearest:
        return _zero_if_noiseless(note("outlook.few_neighbors"))
    reason = note("outlook.bagged", share=q)
    if squared:  # two trees copy the same point with probability q/(2 − q)
        return Integral(reason, lambda at: (1 / n + (1 - 1 / n) * q / (2 - q)) * _one_nn_excess(at))
    if n == math.inf and q > 0.5 and not forest.loss.needs_estimate:  # the nearest point has the majority
        return as_neighbors(1)
    if n <= _MOST_TREES and forest.loss.response == BINARY:
        return Integral(reason, _one_nn_excess, [_by_votes(forest, int(n), q)])
    if _TAIL / q > _MOST_LABELS:
        return _zero_if_noiseless(reason)
    chances = q * (1 - q) ** np.arange(math.ceil(_TAIL / q))

    def level(at: TestPoints) -> Array:
        """Return the (n,) excess for one draw of how many trees copy the label of each of x's neighbours."""
        copies = chances[None] if n == math.inf else at.rng.multinomial(int(n), chances, at.x.shape[1])
        return at.of_weights(copies.T)

    return _weighted(reason, level)


def _by_votes(forest: Ensemble, n: int, q: float) -> Callable[[TestPoints], Array]:
    """Return the function that gives, at test points, the limiting excess of n bagged 1-NN rules with binary labels.

    Each sees a share q of the points. The excess is interpolated in η from the exact law of their votes.
    """
    from scipy.interpolate import PchipInterpolator
    from scipy.special import expit, logit

    # Near 0 and 1 a vote's chance is a power of η or 1 − η, so its logarithm is straight in the logit.
    knots = _LAST_LOGIT * np.sinh(np.linspace(-3, 3, 257)) / np.sinh(3)
    law, plus = _law_of_votes(n, q, expit(knots)), forest.loss.decide(np.arange(n + 1) / n)
    chances = np.array([law[plus].sum(axis=0), law[~plus].sum(axis=0)]) + 1e-300
    log_odds = PchipInterpolator(knots, np.subtract(*np.log(chances)))
    return lambda at: at.loss.expected_excess(expit(log_odds(logit(at.eta.clip(0, 1)).clip(*knots[[0, -1]]))), at.eta)


def _law_of_votes(n: int, q: float, eta: Array) -> Array:
    """Return the law of the number of +1 votes among n bagged 1-NN rules at each η, with shape (n + 1, len(eta)).

    Each rule sees a share q of the points. So each neighbour in turn is copied by a binomial number of the rules that
    see no nearer one.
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
