"""The expected loss at x, given the shells of its ball.

Squared loss needs only the counts in the shells to be drawn: given those, the mean and the variance of the estimate
are sums. Under 0-1 loss the labels are drawn too, by exponential tilting towards the less likely vote, so that a chance
of 10⁻⁵⁰ is measured as well as one of ½. No normal law stands in for the estimate, except in the `Summary` that decides
how many nodes a ball gets.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.balls.geometry import solve
from consist.engines.balls.shells import Shells, shares
from consist.engines.balls.weights import ByDistance, Groups, Weights
from consist.engines.cells.forest.counts import binomial, none_of
from consist.problems.losses import TIE, Loss, ZeroOne

_STRONGEST_TILT = 30  # In the logit of a label's chance. Any tilt is valid, and a stronger one would lose its digits.
_TILT_TOLERANCE, _TILT_STEPS = 0.02, 8  # The tilt is solved for roughly, since it affects only the variance.


class Summary(NamedTuple):
    """The mean and variance of η̂(x) in n balls that are not empty, if each shell held its expected count.

    Each array has shape (n,).
    """

    vacancy: Array  # the chance that the ball is empty after all
    offset: Array  # the estimate's mean, less η(x)
    variance: Array
    error: Array  # of the quadrature in `offset`: half the gap between two halves of the nodes
    spread: Array  # the weighted standard deviation of the shells' means
    nodes: Array  # the effective number of shells, 1/Σ share²

    @staticmethod
    def of(weights: Weights, shells: Shells) -> "Summary":
        """Return the bias and the variance of η̂(x) in n balls that are not empty, and their chances to be empty.

        Each field has shape (n,). `shells` cuts each ball into thin layers, each of which is taken to hold its expected
        count.
        """
        groups = weights.expected(shells)
        share = groups.share
        offset, squares = np.sum(share * shells.offset, axis=1), np.sum(share * groups.each, axis=1)
        half = shells.pair < share.shape[1] // 2
        first, second = (np.sum(shares(share * own) * shells.offset, axis=1) for own in (half, ~half))
        between = (shells.offset - offset[:, None]) ** 2
        variance = np.sum(share * groups.each * (shells.variance + between), axis=1)
        # With one point in the ball, an error in its mean moves the variance as much the other way.
        error = np.abs(first - second) / 2 * np.sqrt(np.maximum(1 - squares, 0))
        spread, nodes = np.sqrt(np.sum(share * between, axis=1)), 1 / np.maximum(np.sum(share**2, axis=1), TINY)
        return Summary(weights.vacancy(shells.mass), offset, variance, error, spread, nodes)

    def loss(self, loss: Loss, eta: Array, empty: float = 0) -> Array:
        """Return the (n,) expected excess loss if the estimate were normal, at points where η is `eta`.

        `empty` is the estimate of an empty ball, which is needed only under squared loss.
        """
        from scipy.special import ndtr

        if isinstance(loss, ZeroOne):
            stake = loss.stake(eta)
            z = np.sign(stake) * (eta - loss.threshold + self.offset) / np.sqrt(self.variance + TINY)
            return np.asarray(np.abs(stake) * ((1 - self.vacancy) * ndtr(-z) + self.vacancy * (stake < 0)))
        full = self.offset**2 - self.error**2 + self.variance
        return np.asarray((1 - self.vacancy) * full + self.vacancy * (empty - eta) ** 2)


def moments(weights: Weights, shells: Shells, empty: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the (n,) mean and variance of η̂(x) − η(x) in each ball, given one draw of the counts in its shells.

    The counts are those of a ball that is not empty. The chance of an empty ball, whose error is `empty`, is then mixed
    in.
    """
    shells = shells.pooled() if weights.law.flat else shells
    groups, vacancy = weights.draw(shells, rng), weights.vacancy(shells.mass)
    held = shells.take(groups.shell)
    mean, variance = (np.sum(groups.share * part, axis=1) for part in (held.offset, groups.each * held.variance))
    return mean + vacancy * (empty - mean), (1 - vacancy) * (variance + vacancy * (empty - mean) ** 2)


def wrong_vote(weights: Weights, shells: Shells, eta: Array, threshold: float, rng: np.random.Generator) -> Array:
    """Return an unbiased estimate of the (n,) chance of a vote against the Bayes rule, where η(x) is `eta`.

    The rule votes +1 if its weighted mean of the labels in the ball reaches `threshold`, or if the ball is empty. The
    labels are drawn by importance sampling.
    """
    chance, vacancy = np.clip(eta[:, None] + shells.offset, 0, 1), weights.vacancy(shells.mass)
    if isinstance(weights, ByDistance):  # an unlikely vote comes with unusual counts, so those are tilted too
        tilt, likely_plus = _tilt(weights.expected(shells), chance, threshold, with_counts=True)
        log_factor, m = _log_generating(chance, tilt) - threshold * tilt, float(weights.m)
        gained = np.sum(shells.mass * np.expm1(log_factor), axis=1).clip(TIE - 1)
        tilted = shells._replace(mass=shells.mass * np.exp(log_factor) / (1 + gained[:, None]))
        groups = weights.draw(tilted, rng)
        chance, tilt, log_factor = (np.take_along_axis(part, groups.shell, 1) for part in (chance, tilt, log_factor))
        log_ratio = m * np.log1p(gained) - np.sum(groups.counts * log_factor, axis=1)
        occupied = 1 - none_of(m, tilted.mass.sum(axis=1))  # under the tilt, even a Gaussian's ball may be empty
    else:
        groups, log_ratio, occupied = weights.draw(shells, rng), np.zeros(len(eta)), 1 - vacancy
        chance = np.take_along_axis(chance, groups.shell, axis=1)
        tilt, likely_plus = _tilt(groups, chance, threshold, with_counts=False)

    plus = binomial(groups.counts, _tilted(chance, tilt), rng)
    each_label = plus * _log_generating(1 - chance, -tilt) + (groups.counts - plus) * _log_generating(chance, tilt)
    says_plus = np.sum(groups.each * plus, axis=1) >= threshold * (1 - TIE)
    upset = occupied * np.exp(np.where(says_plus == likely_plus, -np.inf, log_ratio + each_label.sum(axis=1)))
    right = eta >= threshold
    return np.asarray(np.where(likely_plus == right, upset, 1 - vacancy - upset) + vacancy * ~right)


def _log_generating(chance: Array, tilt: Array) -> Array:
    """Return log E exp(tilt·Y), for a label Y that is 1 with this chance and else 0."""
    return np.asarray(np.log1p(chance * np.expm1(tilt)))


def _tilted(chance: Array, tilt: Array) -> Array:
    """Return the chance of Y = 1 when the law of Y is multiplied by exp(tilt·Y)."""
    return np.asarray(chance * np.exp(tilt) / (1 + chance * np.expm1(tilt)))


def _tilt(groups: Groups, chance: Array, threshold: float, with_counts: bool) -> tuple[Array, Array]:
    """Return the exponential tilt of each group's labels that moves the mean estimate to the threshold, (n, groups).

    The second result, (n,), says whether +1 is the likely vote without the tilt. `chance` is P(Y = 1) in each group.
    The tilts are in proportion to the points' weights, which is Chernoff's choice. `with_counts` says that the counts
    follow the tilt too.
    """
    weight = groups.share / (groups.counts + TINY) * (groups.counts > 0)
    relative = weight / (np.sum(groups.share * weight, axis=1, keepdims=True) + TINY)
    mean = np.sum(groups.share * chance, axis=1)
    towards, gap = np.where(mean >= threshold, -1, 1), np.abs(mean - threshold) + TIE

    def tilts(i: Array | slice, strength: Array) -> Array:
        """Return the exponential tilts of the groups in the balls i, given a `strength` for each ball."""
        return np.asarray(towards[i, None] * np.minimum(strength[:, None] * relative[i], _STRONGEST_TILT))

    def moved(i: Array, strength: Array) -> Array:
        """Return how far the tilts move the mean estimate in the balls i."""
        tilt, share = tilts(i, strength), groups.share[i]
        if with_counts:
            share = shares(share * np.exp(_log_generating(chance[i], tilt) - threshold * tilt))
        return np.asarray(np.abs(np.sum(share * _tilted(chance[i], tilt), axis=1) - mean[i]))

    start = gap / (threshold * (1 - threshold))
    return tilts(slice(None), solve(moved, gap, start, 1, _TILT_TOLERANCE, _TILT_STEPS)), towards < 0
