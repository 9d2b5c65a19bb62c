"""The threshold τ of a binary vote, and the law of a cell's labels as seen from it.

A cell votes +1 if its share of +1 labels is at least τ, which is ½ unless the two errors have unequal costs. So the
engine works with the standardised labels L = (Y − τ)/√(τ(1 − τ)), where Y is 1 or 0. A cell votes +1 if their sum is
not negative, and where η = τ they have mean 0 and variance 1. For τ = ½ they are the usual ±1.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.problems.losses import Loss, ZeroOne

_NO_LATTICE = 1e-9  # The step of the sums, if τ is no simple fraction. It only lets a sum of 0 vote +1.


@dataclass(frozen=True)
class Threshold:
    """The share τ = numerator/denominator of +1 labels from which a cell votes +1.

    Both are whole numbers, unless the denominator is 1.
    """

    numerator: float = 1.0
    denominator: float = 2.0
    unit: float = 1.0  # the mean of the two costs

    @staticmethod
    def of(loss: Loss) -> "Threshold":
        """Return the threshold at which cells vote under this loss."""
        if isinstance(loss, ZeroOne):
            return Threshold(*loss.ratio, (loss.false_positive + loss.false_negative) / 2)
        return EQUAL_COSTS

    @property
    def tau(self) -> float:
        """Return τ, the share of +1 labels from which a cell votes +1."""
        return self.numerator / self.denominator

    @property
    def sd(self) -> float:
        """Return the standard deviation of Y where η = τ."""
        return math.sqrt(self.tau * (1 - self.tau))

    @property
    def skew(self) -> float:
        """Return the skewness κ of the standardised label L = (Y − τ)/√(τ(1 − τ)) where η = τ.

        Where L has the mean g, its mean square is 1 + κg.
        """
        return (1 - 2 * self.tau) / self.sd

    @property
    def step(self) -> float:
        """Return the gap between the values that a sum of standardised labels (Y − τ)/√(τ(1 − τ)) can take.

        If τ is not a simple fraction, a tiny number stands in.
        """
        return 1 / (self.denominator * self.sd) if self.denominator > 1 else _NO_LATTICE

    @property
    def labels(self) -> tuple[float, float]:
        """Return the two values of the standardised label (Y − τ)/√(τ(1 − τ)), the negative one first."""
        return -self.tau / self.sd, (1 - self.tau) / self.sd

    @property
    def rarity(self) -> float:
        """Return 1/(2·min(τ, 1 − τ)), which says how many times rarer than ½ the rarer label is where η = τ."""
        return 0.5 / min(self.tau, 1 - self.tau)

    def stake(self, eta: Array) -> Array:
        """Return 2(η − τ): how much more a vote for −1 costs than one for +1, in units of the mean of the two costs."""
        return 2 * (eta - self.tau)

    def margin(self, eta: Array) -> Array:
        """Return g = (η − τ)/√(τ(1 − τ)), the mean of the standardised label, in the shape of η."""
        return (eta - self.tau) / self.sd

    def needed(self, count: Array | float) -> Array:
        """Return the fewest +1 labels with which a cell of so many points votes +1."""
        return np.asarray(np.ceil(count * self.numerator / self.denominator))

    def chernoff(self, eta: Array) -> Array:
        """Return 1 − ρ, where N labels of mean η vote against η with a chance of at most ρ^N (Chernoff's bound).

        −log ρ is the Kullback–Leibler divergence of τ from η. For τ = ½ that gives ρ = 2√(η(1 − η)).
        """
        if (tau := self.tau) == 0.5:
            return np.asarray((2 * eta - 1) ** 2 / (1 + 2 * np.sqrt(eta * (1 - eta))))
        lead = np.clip(eta, 0, 1) - tau
        with np.errstate(divide="ignore"):
            return np.asarray(np.abs(np.expm1(tau * np.log1p(lead / tau) + (1 - tau) * np.log1p(-lead / (1 - tau)))))

    def even_margin(self, eta: Array) -> Array:
        """Return the value of 2η − 1 at which a vote with τ = ½ is as sure as this one is, by Chernoff's bound."""
        if self.tau == 0.5:
            return self.margin(eta)
        return np.asarray(np.copysign(np.sqrt((gap := self.chernoff(eta)) * (2 - gap)), eta - self.tau))

    def normal_score(self, m: float, p: Array, g: Array) -> Array:
        """Return the z for which Φ(z) is the normal approximation to the chance that a cell votes +1.

        The cell has mass p and the mean standardised label g (see `margin`), and there are m training points in all. z
        has a correction for continuity, and within one standard deviation Cornish and Fisher's for the skew.
        """
        sd = np.sqrt(np.maximum(m * p * (1 + self.skew * g - p * g * g), TINY))
        z = (m * p * g + self.step / 2) / sd
        return np.asarray(z + self.skew * (np.clip(z, -1, 1) ** 2 - 1) / (6 * sd))


EQUAL_COSTS = Threshold()
