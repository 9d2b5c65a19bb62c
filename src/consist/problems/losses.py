"""Losses: which decision follows from an estimate of η, and what is its excess risk?

Since η is known, the excess risk is a mean over X alone. No test labels are drawn, and no value is negative.
An estimate has the shape of η, with the points along its last axis.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.problems.responses import BINARY, Classes, Response

TIE = 1e-13  # relative rounding within which two averages tie: the mean of 1/3 and 2/3 is ½


class Combine(StrEnum):
    """What each tree of a forest reports: its vote, or its estimate of η. The forest takes the mean of that."""

    VOTE = "vote"
    AVERAGE = "average"


@dataclass(frozen=True)
class Loss(ABC):
    """A way to score a rule's predictions of one kind of response."""

    response: Response = BINARY

    name: ClassVar[str]  # as a config gives it
    combine: ClassVar[Combine]  # for a forest whose config does not say
    power: ClassVar[int]  # the diagnostics measure an error in η as |error|^power

    @property
    @abstractmethod
    def empty(self) -> float:
        """Return the estimate of η in a cell with no training point: a tie between the labels, or 0 for a real Y."""

    @property
    def needs_estimate(self) -> bool:
        """Return whether a rule must estimate η, because the most likely label is not the best prediction."""
        return True

    def vote(self, count: Array | int, total: Array) -> Array:
        """Return the label for which each cell votes, as booleans in the shape of `total`.

        A cell holds `count` training points, of which `total` have the label +1; for K classes `total` has a row for
        each. A binary vote is True for +1, and a vote among K classes is True in one of K rows. A tie, and so an empty
        cell, goes to +1 or to the last of the tied classes.
        """
        return _last_largest(total) if isinstance(self.response, Classes) else np.asarray(2 * total >= count)

    def majority(self, votes: Array) -> Array:
        """Return the label that wins among a forest's trees, as booleans like those of `vote`. Costs play no part.

        `votes` is the share of trees that say +1, shape (n,), or each class, shape (K, n).
        """
        return Loss.vote(self, 1, votes)

    def decide(self, estimate: Array) -> Array:
        """Return what a rule with this estimate of η predicts, in its shape. A label is coded as in `vote`."""
        return self.vote(1, estimate)

    @abstractmethod
    def bayes(self, eta: Array, variance: Array) -> Array:
        """Return the least possible risk at each of n points, from the mean and variance of Y. Its mean is R*."""

    @abstractmethod
    def expected_excess(self, votes: Array, eta: Array) -> Array:
        """Return the expected excess risk, shape (n,), of a random prediction at n points whose true values are `eta`.

        `votes` is the probability of predicting +1, shape (n,), or each class, shape (K, n).
        """

    def excess(self, estimate: Array, eta: Array) -> Array:
        """Return the excess risk, at each of n points, of the decision that follows from the estimate."""
        return self.expected_excess(self.decide(estimate), eta)

    def tree_excess(self, estimate: Array, votes: Array, spread: Array, eta: Array) -> Array:
        """Return the mean excess risk of a forest's single trees at each of n points.

        `estimate` is the forest's, `votes` is the mean of the trees' votes, and `spread` is the variance over the
        trees of what they report.
        """
        return self.expected_excess(votes, eta)

    @abstractmethod
    def knn_limit_excess(self, n: Array | int, eta: Array, variance: Array) -> Array:
        """Return the expected excess at each point of a rule that averages n ≥ 1 responses drawn at that very point.

        Its mean over X is the limit of the n-nearest-neighbour rule (Cover and Hart 1967).
        """

    def closest_call(self, eta: Array) -> tuple[Array, Array] | None:
        """Return the cost of predicting the second best label, and how noisy the choice between the best two is.

        Both have shape (n,). The first is the mean, and the second the variance, of the difference between those two
        predictions' losses on one label Y. So N labels favour the wrong one with a chance near Φ(−mean·√(N/variance)).
        Squared loss returns None.
        """
        return None


def _last_largest(totals: Array) -> Array:
    """Return booleans in the shape (K, n) of `totals` that mark each column's largest entry, or the last of several."""
    tied = totals >= totals.max(axis=0) * (1 - TIE)
    return np.asarray(tied & (tied[::-1].cumsum(axis=0)[::-1] == 1))


@dataclass(frozen=True)
class ZeroOne(Loss):
    """The cost of a wrong binary label: p for a false positive and n for a false negative, which by default are 1.

    The Bayes rule says +1 where η ≥ p/(p + n), and a vote against it costs |(p + n)η − p| (the textbook's Lemma 6.1).
    """

    false_positive: float = 1
    false_negative: float = 1
    name, combine, power = "zero_one", Combine.VOTE, 1

    @cached_property
    def ratio(self) -> tuple[float, float]:
        """Return (a, b), where a/b is the threshold false_positive/(false_positive + false_negative).

        They are whole numbers if possible, so that ties are exact.
        """
        share = self.false_positive / (self.false_positive + self.false_negative)
        near = Fraction(share).limit_denominator(10**6)
        return (float(near.numerator), float(near.denominator)) if abs(near - share) <= TIE * share else (share, 1.0)

    @property
    def threshold(self) -> float:
        """Return the value of η from which on the Bayes rule says +1."""
        return self.ratio[0] / self.ratio[1]

    @property
    def empty(self) -> float:
        """Return the estimate of η in an empty cell, which is the Bayes threshold, so that the cell votes +1."""
        return self.threshold

    @property
    def needs_estimate(self) -> bool:
        """Return whether the costs are unequal, so that a rule must estimate η and not just the likelier label."""
        return self.threshold != 0.5

    def stake(self, eta: Array) -> Array:
        """Return the expected loss of predicting −1 less that of predicting +1, in the shape of η: 2η − 1 for unit
        costs.
        """
        return np.asarray((self.false_positive + self.false_negative) * (eta - self.threshold))

    def vote(self, count: Array | int, total: Array) -> Array:
        """Return True, for +1, where `total` labels +1 among a cell's `count` reach the Bayes threshold, or it is
        empty.
        """
        return np.asarray(self.ratio[1] * total >= self.ratio[0] * count)

    def decide(self, estimate: Array) -> Array:
        """Return True, for the label +1, where the estimate of η is at least the Bayes threshold."""
        return np.asarray(estimate >= self.threshold)

    def bayes(self, eta: Array, variance: Array) -> Array:
        """Return the Bayes rule's expected cost at each point, min(n·η, p·(1 − η)). `variance` is not used."""
        return np.asarray(np.minimum(self.false_negative * eta, self.false_positive * (1 - eta)))

    def expected_excess(self, votes: Array, eta: Array) -> Array:
        """Return the expected excess risk at each point, shape (n,), of predicting +1 with the probability `votes`."""
        return np.asarray(np.abs(self.stake(eta)) * np.where(self.decide(eta), 1.0 - votes, votes))

    def knn_limit_excess(self, n: Array | int, eta: Array, variance: Array) -> Array:
        """Return the expected excess risk at each point of a vote among n Bernoulli(η) labels, by the binomial law."""
        from scipy.special import betainc

        needed, eta = np.ceil(n * self.ratio[0] / self.ratio[1]), np.clip(eta, 0, 1)  # labels +1, to vote +1
        return self.expected_excess(eta if np.all(n == 1) else betainc(needed, n - needed + 1, eta), eta)

    def closest_call(self, eta: Array) -> tuple[Array, Array]:
        """Return at each point the excess risk of the wrong label, and the variance of that loss difference over Y."""
        return np.abs(self.stake(eta)), (self.false_positive + self.false_negative) ** 2 * eta * (1 - eta)


@dataclass(frozen=True)
class Plurality(Loss):
    """0-1 loss among K classes. The Bayes rule says the most likely class, and class h costs max η_j − η_h more."""

    response: Classes
    name, combine, power = "zero_one", Combine.VOTE, 1

    @property
    def empty(self) -> float:
        """Return 1/K, the estimate of each class's probability in a cell that holds no training point."""
        return 1 / self.response.k

    @property
    def needs_estimate(self) -> bool:
        return False

    def bayes(self, eta: Array, variance: Array) -> Array:
        """Return 1 − max η_j at each point, shape (n,), from η of shape (K, n). `variance` is not used."""
        return np.asarray(1 - eta.max(axis=0))

    def expected_excess(self, votes: Array, eta: Array) -> Array:
        """Return the expected excess, shape (n,), of predicting each class with the (K, n) probabilities `votes`."""
        return np.asarray(np.sum(votes * (eta.max(axis=0) - eta), axis=0))

    def knn_limit_excess(self, n: Array | int, eta: Array, variance: Array) -> Array:
        """Return the expected excess risk at each point of a plurality vote among n labels drawn from its η.

        It is exact for n = 1, and otherwise an unbiased estimate from one multinomial draw at each point.
        """
        if np.all(n == 1):
            return self.expected_excess(eta, eta)
        counts = stream("plurality", float(eta[0].sum())).multinomial(np.asarray(n, np.int64), eta.T)
        return self.excess(counts.T, eta)

    def closest_call(self, eta: Array) -> tuple[Array, Array]:
        """Return η₁ − η₂ of the two likeliest classes at each point, and the variance of 1{Y = 1st} − 1{Y = 2nd}."""
        second, first = np.sort(eta, axis=0)[-2:]
        return first - second, first + second - (first - second) ** 2


@dataclass(frozen=True)
class Squared(Loss):
    """Squared error, summed over the classes if there are several. For labels it is the Brier score.

    E(η̂ − Y)² = E(η̂ − η)² + E Var(Y | X), and the first term is the excess.
    """

    name, combine, power = "squared", Combine.AVERAGE, 2

    @property
    def empty(self) -> float:
        """Return the estimate in an empty cell: ½ for a binary label, 1/K for K classes, and 0 for a real response."""
        return 1 / self.response.k if isinstance(self.response, Classes) else 0.5 * (self.response == BINARY)

    def decide(self, estimate: Array) -> Array:
        """Return the estimate itself, which is the prediction under squared loss."""
        return estimate

    def bayes(self, eta: Array, variance: Array) -> Array:
        """Return `variance`, Var(Y | X = x), which is the least possible squared error at each point."""
        return variance

    def expected_excess(self, votes: Array, eta: Array) -> Array:
        """Return E(V − η)², shape (n,), where V is the indicator of a label drawn with the probabilities `votes`."""
        return self.excess(votes, eta) + self.response.variance(votes)

    def excess(self, estimate: Array, eta: Array) -> Array:
        """Return (estimate − η)² at each point, shape (n,), summed over the classes if there are several."""
        squares = (estimate - eta) ** 2
        return np.asarray(squares.sum(axis=0) if isinstance(self.response, Classes) else squares)

    def tree_excess(self, estimate: Array, votes: Array, spread: Array, eta: Array) -> Array:
        """Return the mean squared error of single trees at each point: their forest's, plus their variance `spread`."""
        return np.asarray(self.excess(estimate, eta) + spread)

    def knn_limit_excess(self, n: Array | int, eta: Array, variance: Array) -> Array:
        """Return Var(Y | X = x)/n at each point, the squared error of a mean of n responses drawn there."""
        return variance / n


LOSSES: dict[str, Loss] = {loss.name: loss for loss in (ZeroOne(), Squared())}  # of a binary response


def loss_for(name: str, response: Response, costs: tuple[float, float] | None = None) -> Loss:
    """Return the loss of this name for a response. `costs` are those of a false positive and of a false negative."""
    if name == Squared.name:
        return Squared(response)
    return Plurality(response) if isinstance(response, Classes) else ZeroOne(response, *costs or ())
