"""Loss: what is the excess of these predictions?

Since η is known, the excess risk is a mean over X alone. No test labels are drawn, and no value is negative.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.learner import Combine, TreeMeans


class Loss(Protocol):
    name: ClassVar[str]
    combine: ClassVar[Combine]  # of a forest that does not say
    power: ClassVar[int]  # the diagnostics measure an error in η as |error|^power

    def bayes(self, eta: Array) -> Array:
        """The least risk at each point. Its mean is R*."""

    def excess(self, estimate: Array, eta: Array) -> Array:
        """At each test point."""

    def tree_excess(self, estimate: Array, trees: TreeMeans, eta: Array) -> Array:
        """At each test point, the mean over a forest's trees of their own excess."""

    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        """The expected excess from n labels drawn at the point itself: the limit of n-NN (Cover and Hart 1967)."""


@dataclass(frozen=True)
class ZeroOne(Loss):
    """A vote against the Bayes rule costs |2η − 1| (the textbook's Lemma 6.1)."""

    name, combine, power = "zero_one", Combine.VOTE, 1

    def bayes(self, eta: Array) -> Array:
        return np.asarray(np.minimum(eta, 1 - eta))

    def excess(self, estimate: Array, eta: Array) -> Array:
        return np.asarray(np.abs(2 * eta - 1) * ((estimate >= 0.5) != (eta >= 0.5)))

    def tree_excess(self, estimate: Array, trees: TreeMeans, eta: Array) -> Array:
        return np.asarray(np.abs((2 * eta - 1) * (trees.votes - (eta >= 0.5))))

    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        from scipy.special import betainc

        needed, eta = (n + 1) // 2, np.clip(eta, 0, 1)  # a tie votes +1
        plus = eta if n == 1 else betainc(needed, n - needed + 1, eta)
        return np.asarray(np.abs((2 * eta - 1) * (plus - (eta >= 0.5))))


@dataclass(frozen=True)
class Squared(Loss):
    """With labels 0 and 1, E(η̂ − Y)² = E(η̂ − η)² + E η(1 − η). The first term is the excess Brier score."""

    name, combine, power = "squared", Combine.AVERAGE, 2

    def bayes(self, eta: Array) -> Array:
        return np.asarray(eta * (1 - eta))

    def excess(self, estimate: Array, eta: Array) -> Array:
        return np.asarray((estimate - eta) ** 2)

    def tree_excess(self, estimate: Array, trees: TreeMeans, eta: Array) -> Array:
        return np.asarray(self.excess(estimate, eta) + np.maximum(trees.squares - estimate**2, 0))

    def knn_limit_excess(self, n: int, eta: Array) -> Array:
        return self.bayes(eta) / n


LOSSES: dict[str, Loss] = {loss.name: loss for loss in (ZeroOne(), Squared())}
