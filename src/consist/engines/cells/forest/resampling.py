"""What one tree sees of the m training points, told through the totals in its cell.

The cell has mass p and mean η̄, and it holds N training points, where N is Binomial(m, p). The tree sees M of them,
counted with repeats. Given the training set, trees resample independently and only these totals matter, so no point
needs a weight of its own. All arrays have one shape, with an entry for each cell.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.cells.forest.counts import MANY, NEGLIGIBLE, binomial, hypergeometric, multinomial, none_of

_STIRLING_ABOVE = 1e5  # For a larger m, a ratio of gamma functions runs out of digits.
_HOPELESS_EXPONENT = 2000  # A bootstrapped vote whose Chernoff exponent is larger has no chance to be upset.
_LEAST_CHANCE = 1e-12  # For the tilt alone, the rarer label is given at least this chance.
_NEWTON_STEPS = 3  # The tilt need not be exact, since its weight is.


def _normal_upset_chance(m: float, p: Array, eta: Array) -> Array:
    """Return the chance of a vote against the sign of η̄ − ½, if the sum of the cell's ±1 labels were normal."""
    from scipy.special import ndtr

    g, mean = 2 * eta - 1, m * p
    with np.errstate(divide="ignore"):
        z = (mean * g + 0.5) / np.sqrt(mean * (1 - p * g * g))
    return np.asarray(ndtr(np.where(g >= 0, -z, z)))


def chernoff_rate(p: Array, eta: Array) -> Array:
    """Return r = p(1 − ρ), with ρ = 2√(η̄(1 − η̄)). A vote against η̄ has a chance of at most E ρ^N = (1 − r)^m."""
    return np.asarray(np.minimum(p * (2 * eta - 1) ** 2 / (1 + 2 * np.sqrt(eta * (1 - eta))), np.nextafter(1, 0)))


@dataclass(frozen=True)
class WholeSample:
    """The tree sees every point once."""

    m: float

    @property
    def effective_size(self) -> float:
        """Return the size of a sample that, if it were not resampled, would have equally noisy label sums."""
        return self.m

    @property
    def missed(self) -> float:
        """Return about the chance that the tree does not see a given training point."""
        return 0.0

    def empty_chance(self, p: Array, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of P(M = 0), for cells of mass p."""
        return none_of(self.effective_size, p)

    def occupied_chance(self, count: Array) -> Array:
        """Return P(M > 0 | N), for cells that hold N = `count` training points."""
        return np.asarray(count > 0, float)

    def variance_factor(self, p: Array, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of E[1{M > 0}·Var(η̂ | N, M)] over the variance of one label.

        Without repeats that is E[1{M > 0}/M]. One point is put in the cell, so that no draw is wasted on an empty one:
        E f(M) = m·p·E[f(1 + M′)/(1 + M′)], where M′ counts the other m − 1 points.
        """
        return np.asarray(self.effective_size * p / (1 + binomial(self.effective_size - 1, p, rng)) ** 2)

    def resample(self, count: Array, sums: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a draw of M and of the sum of the ±1 labels that the tree sees, given N and their whole sum."""
        return count, sums

    def upset_chance(self, p: Array, eta: Array, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of the chance that the tree votes against the sign of η̄ − ½, where η̄ = `eta`.

        Such votes come from unusually empty cells. So M is drawn from its law tilted by ρ^M (see `chernoff_rate`), and
        the tilt is divided out. Given M, the chance is a binomial tail. Very full cells take a normal law.
        """
        from scipy.special import bdtr

        m, chance = self.effective_size, _normal_upset_chance(self.effective_size, p, eta)
        rho, lost = 2 * np.sqrt(eta * (1 - eta)), chernoff_rate(p, eta)
        bound = none_of(m, lost)
        chance[bound < NEGLIGIBLE] = 0
        i = np.flatnonzero((bound >= NEGLIGIBLE) & (m * p <= MANY))
        n = binomial(m, p[i] * rho[i] / (1 - lost[i]), rng).astype(np.int64)
        plus = eta[i] >= 0.5
        most = np.where(plus, (n + 1) // 2 - 1, n // 2)  # of the likelier label, if it is to lose
        tail = np.where(most < 0, 0, bdtr(np.maximum(most, 0), n, np.where(plus, eta[i], 1 - eta[i])))
        chance[i] = bound[i] * tail / np.maximum(rho[i] ** n, TINY)
        return chance


@dataclass(frozen=True)
class Subsampled(WholeSample):
    """The tree sees `size` points, drawn without replacement. Alone, it is a tree on so many points."""

    size: float

    @property
    def effective_size(self) -> float:
        return self.size

    @property
    def missed(self) -> float:
        return 1 - self.size / self.m

    def occupied_chance(self, count: Array) -> Array:
        from scipy.special import gammaln

        # P(M = 0 | N) is the product over i < fewer of 1 − more/(m − i). For a large m the gamma functions run
        # out of digits, but the middle factor can stand for all, with an error under 1/m.
        fewer, more = np.minimum(count, self.size), np.maximum(count, self.size)
        if self.m > _STIRLING_ABOVE:
            with np.errstate(divide="ignore", invalid="ignore"):
                missed = fewer * np.log1p(-np.minimum(more / (self.m - (fewer - 1) / 2), 1))
        else:
            rest = self.m + 1 - more
            missed = gammaln(rest) - gammaln(np.maximum(rest - fewer, 0))
            missed += gammaln(self.m + 1 - fewer) - gammaln(self.m + 1)
        return np.where(count > 0, -np.expm1(missed), 0.0)

    def resample(self, count: Array, sums: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        drawn = hypergeometric(self.m, count, self.size, rng)
        plus = hypergeometric(count, np.clip(np.rint((count + sums) / 2), 0, count), drawn, rng)
        return drawn, 2 * plus - drawn


@dataclass(frozen=True)
class Bootstrapped(WholeSample):
    """The tree sees m points, drawn with replacement. That adds as much variance as the sample itself has."""

    @property
    def effective_size(self) -> float:
        return self.m / 2

    @property
    def missed(self) -> float:
        return math.exp(-1)

    def empty_chance(self, p: Array, rng: np.random.Generator) -> Array:
        # P(M = 0 | N) is near e^−N, so N is drawn from its law tilted by that.
        lost = p * (1 - self.missed)
        count = binomial(self.m, p * self.missed / (1 - lost), rng)
        with np.errstate(divide="ignore"):
            return none_of(self.m, lost) * np.exp(np.minimum(count + self.m * np.log1p(-count / self.m), 0))

    def occupied_chance(self, count: Array) -> Array:
        return 1 - none_of(self.m, count / self.m)

    def variance_factor(self, p: Array, rng: np.random.Generator) -> Array:
        count = 1 + binomial(self.m - 1, p, rng)
        drawn = binomial(self.m, count / self.m, rng)
        return np.asarray(self.m * p / count * (drawn > 0) * (1 / count + (1 - 1 / count) / np.maximum(drawn, 1)))

    def resample(self, count: Array, sums: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        drawn = binomial(self.m, count / self.m, rng)
        return drawn, 2 * binomial(drawn, (1 + sums / np.maximum(count, 1)) / 2, rng) - drawn

    def upset_chance(self, p: Array, eta: Array, rng: np.random.Generator) -> Array:
        """Return the same chance, from a sample and a resample drawn under the tilt e^(−t·sum) that makes it even."""
        chance = _normal_upset_chance(self.effective_size, p, eta)
        i = np.flatnonzero((self.m * p <= MANY) & (self.m * chernoff_rate(p, eta) < _HOPELESS_EXPONENT))
        likelier = np.maximum(eta[i], 1 - eta[i])
        log_odds = np.log(likelier / np.maximum(1 - likelier, _LEAST_CHANCE))
        t = np.arcsinh(log_odds / 4)
        for _ in range(_NEWTON_STEPS):  # Newton's steps to 2t + 2 sinh t = log odds
            t -= (t + np.sinh(t) - log_odds / 2) / (1 + np.cosh(t))
        resampled = np.exp([-t, t])
        masses = p[i] * np.array([likelier, 1 - likelier])
        counts, first = self._tilted_counts(masses, np.exp(resampled - 1), rng)
        drawn, second = self._tilted_counts(counts / self.m, resampled, rng)
        lost = np.where(eta[i] >= 0.5, drawn[0] < drawn[1], drawn[0] <= drawn[1])
        chance[i] = np.exp(np.where(lost, first + second, -np.inf))
        return chance

    def _tilted_counts(self, masses: Array, factors: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return how many of m points fall in two sets, (2, n), and the logarithm of that draw's weight, (n,).

        The sets have these (2, n) masses, and their odds are multiplied by `factors` for the draw.
        """
        gain = np.sum(masses * (factors - 1), axis=0)
        counts = multinomial(self.m, masses * factors / (1 + gain), rng)
        return counts, self.m * np.log1p(gain) - np.sum(counts * np.log(factors), axis=0)
