"""Losses: which decision follows from an estimate of η, and what is its excess risk?

Since η is known, the excess risk is a mean over X alone. No test labels are drawn, and no value is negative.
An estimate has the shape of η, with the points along its last axis.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

import numpy as np

from consist.common.arrays import Array


class Combine(StrEnum):
    """What each tree of a forest reports: its vote, or its estimate of η. The forest takes the mean of that."""

    VOTE = "vote"
    AVERAGE = "average"


class Loss(ABC):
    """A way to score a rule's predictions."""

    name: ClassVar[str]  # as a config gives it
    combine: ClassVar[Combine]  # for a forest whose config does not say
    power: ClassVar[int]  # the diagnostics measure an error in η as |error|^power
    empty = 0.5  # the estimate in a cell that holds no training point

    def vote(self, count: Array | int, total: Array) -> Array:
        """Return whether cells with `count` labels, `total` of them +1, vote +1. A tie, and an empty cell, do."""
        return np.asarray(2 * total >= count)

    @abstractmethod
    def decide(self, estimate: Array) -> Array:
        """Return what a rule with this estimate of η predicts, in the shape of the estimate."""

    @abstractmethod
    def bayes(self, eta: Array) -> Array:
        """Return the least possible risk at each of n points, as an (n,) array. Its mean is R*."""

    @abstractmethod
    def excess(self, estimate: Array, eta: Array) -> Array:
        """Return the excess risk, at each of n points, of the decision that follows from the estimate."""

    @abstractmethod
    def tree_excess(self, estimate: Array, votes: Array, spread: Array, eta: Array) -> Array:
        """Return the mean excess risk of a forest's single trees at each of n points.

        `estimate` is the forest's, `votes` is the mean of the trees' votes, and `spread` is the variance over the
        trees of what they report.
        """

    @abstractmethod
    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        """Return the expected excess at each point of a rule that sees n labels drawn at that very point.

        Its mean over X is the limit of the n-nearest-neighbour rule (Cover and Hart 1967).
        """


@dataclass(frozen=True)
class ZeroOne(Loss):
    """The chance of a wrong label. A vote against the Bayes rule costs |2η − 1| (the textbook's Lemma 6.1)."""

    name, combine, power = "zero_one", Combine.VOTE, 1

    def decide(self, estimate: Array) -> Array:
        return np.asarray(estimate >= 0.5)

    def bayes(self, eta: Array) -> Array:
        return np.asarray(np.minimum(eta, 1 - eta))

    def excess(self, estimate: Array, eta: Array) -> Array:
        return np.asarray(np.abs(2 * eta - 1) * (self.decide(estimate) != self.decide(eta)))

    def tree_excess(self, estimate: Array, votes: Array, spread: Array, eta: Array) -> Array:
        return np.asarray(np.abs((2 * eta - 1) * (votes - self.decide(eta))))

    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        from scipy.special import betainc

        needed, eta = (n + 1) // 2, np.clip(eta, 0, 1)  # a tie votes +1
        plus = eta if n == 1 else betainc(needed, n - needed + 1, eta)
        return np.asarray(np.abs((2 * eta - 1) * (plus - self.decide(eta))))


@dataclass(frozen=True)
class Squared(Loss):
    """The Brier score. With labels 0 and 1, E(η̂ − Y)² = E(η̂ − η)² + E η(1 − η), and the first term is the excess."""

    name, combine, power = "squared", Combine.AVERAGE, 2

    def decide(self, estimate: Array) -> Array:
        return estimate

    def bayes(self, eta: Array) -> Array:
        return np.asarray(eta * (1 - eta))

    def excess(self, estimate: Array, eta: Array) -> Array:
        return np.asarray((estimate - eta) ** 2)

    def tree_excess(self, estimate: Array, votes: Array, spread: Array, eta: Array) -> Array:
        return np.asarray(self.excess(estimate, eta) + spread)

    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        return self.bayes(eta) / n


LOSSES: dict[str, Loss] = {loss.name: loss for loss in (ZeroOne(), Squared())}
