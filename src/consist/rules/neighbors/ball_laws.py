"""The weights of nearest neighbours, bagged 1-NN and kernels, in the form that the `cells` engine integrates."""

from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.rules.parts.ball_law import DistanceWeights, RankWeights
from consist.rules.parts.resamplers import Resampler

_BAGGED_RANKS = 14  # In units of m/a. The later ranks weigh at most e⁻¹⁴ < 10⁻⁶ together.
_EXACT_FACTORIALS = 10**6  # Up to this m, a difference of two log factorials keeps 8 digits.


@dataclass(frozen=True)
class EqualRanks(RankWeights):
    """Each of the k nearest points weighs 1/k."""

    k: int
    flat = True

    def last_rank(self, m: int) -> int:
        """Return k, the last rank with any weight, whatever m is."""
        return self.k

    def cumulative(self, ranks: Array, m: int) -> Array:
        """Return i/k, the total weight of the i nearest points, for each rank i ≤ k."""
        return ranks / float(self.k)


@dataclass(frozen=True)
class OptimalRanks(RankWeights):
    """Samworth's weights: the integrals of (1 + d/2)(1 − t^(2/d)) between the multiples of 1/k."""

    k: int
    d: int

    def last_rank(self, m: int) -> int:
        return self.k

    def cumulative(self, ranks: Array, m: int) -> Array:
        """Return the total of Samworth's weights on the i nearest points, for each rank i ≤ k."""
        t = ranks / float(self.k)
        return (1 + self.d / 2) * t - self.d / 2 * t ** (1 + 2 / self.d)


@dataclass(frozen=True)
class BaggedRanks(RankWeights):
    """Infinitely bagged 1-NN: a point weighs its chance to be the nearest in a subsample of a of the m points."""

    subsample: Resampler

    def one_tree(self, m: int) -> tuple[EqualRanks, int]:
        """Return the weights of one member of the bagged rule, which is 1-NN, and the size a of its subsample of m."""
        return EqualRanks(self.max_norm, 1), self.subsample.size(m)

    def core(self, d: int) -> float:
        """Return the share of the neighbourhood's radius that holds the first 3m/a points, and so 95% of the weight."""
        return float((3 / _BAGGED_RANKS) ** (1 / d))

    def last_rank(self, m: int) -> int:
        """Return the rank beyond which the weights are 0 or together under 10⁻⁶, in a training set of m points."""
        a = self.subsample.size(m)
        return min(m - a + 1, _BAGGED_RANKS * m // a)

    def cumulative(self, ranks: Array, m: int) -> Array:
        """Return 1 − C(m − i, a)/C(m, a) for each rank i: the chance that the subsample holds one of the first i."""
        from scipy.special import gammaln

        a = self.subsample.size(m)
        if m <= _EXACT_FACTORIALS:
            left = np.maximum(m - a + 1 - ranks, 0)
            return np.asarray(-np.expm1(gammaln(left + a) - gammaln(left) - gammaln(m + 1) + gammaln(m - a + 1)))
        # The ratio is a product of min(i, a) factors, here all replaced by the middle one. The error is about 1/m.
        few, many = np.minimum(ranks, float(a)), np.maximum(ranks, float(a))
        factor = np.maximum(-many / (float(m) - (few - 1) / 2), np.nextafter(-1, 0))
        return np.asarray(-np.expm1(few * np.log1p(factor)))


@dataclass(frozen=True)
class Window(DistanceWeights):
    """Equal weights within one bandwidth."""

    flat = True

    def weight(self, distance: Array, nearest: Array) -> Array:
        """Return the weight 1 for each of these distances, which lie within one bandwidth. `nearest` is not used."""
        return np.ones_like(distance)


@dataclass(frozen=True)
class Epanechnikov(DistanceWeights):
    """The weight 1 − u² at u ≤ 1 bandwidths."""

    def weight(self, distance: Array, nearest: Array) -> Array:
        """Return 1 − (distance/bandwidth)² for each distance, kept just above 0. `nearest` is not used."""
        return np.asarray(np.maximum(1 - (distance / self.bandwidth) ** 2, np.finfo(float).eps))


@dataclass(frozen=True)
class Gaussian(DistanceWeights):
    """The weight exp(−u²/2) at u bandwidths, relative to that of the nearest point."""

    reach, never_empty = 6, True  # For d ≤ 5, under 10⁻⁵ of the weight and of its second moment lies farther out.

    def core(self, d: int) -> float:
        """Return the share of the neighbourhood's radius, √(d + 3) bandwidths, within which most of the weight lies."""
        return float((d + 3) ** 0.5 / self.reach)

    def weight(self, distance: Array, nearest: Array) -> Array:
        """Return the Gaussian weight at each distance, divided by that at `nearest`, the nearest point's distance."""
        return np.asarray(np.exp(np.minimum(nearest**2 - distance**2, 0) / (2 * self.bandwidth**2)))
