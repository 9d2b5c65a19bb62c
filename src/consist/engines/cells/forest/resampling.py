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
from consist.engines.cells.threshold import Threshold

_STIRLING_ABOVE = 1e5  # For a larger m, a ratio of gamma functions runs out of digits.
_HOPELESS_EXPONENT = 2000  # A bootstrapped vote whose Chernoff exponent is larger has no chance to be upset.
_LEAST_CHANCE = 1e-12  # For the tilt alone, the rarer label is given at least this chance.
_NEWTON_STEPS = 3  # The tilt need not be exact, since its weight is.


def _normal_upset_chance(m: float, p: Array, eta: Array, threshold: Threshold) -> Array:
    """Return the chance of a vote against the sign of η̄ − τ, if the sum of the cell's labels were normal.

    The cell has mass p and the mean η̄ = `eta`, τ is the vote's threshold, and there are m training points in all.
    """
    from scipy.special import ndtr

    z = threshold.normal_score(m, p, threshold.margin(eta))
    return np.asarray(ndtr(np.where(eta >= threshold.tau, -z, z)))


def chernoff_rate(p: Array, eta: Array, threshold: Threshold) -> Array:
    """Return the r for which a cell of mass p, among m points, votes against its mean `eta` with a chance ≤ (1 − r)^m.

    N labels do so with a chance of at most ρ^N, by Chernoff's bound. So r = p(1 − ρ), since E ρ^N = (1 − r)^m.
    """
    return np.asarray(np.minimum(p * threshold.chernoff(eta), np.nextafter(1, 0)))


def _tilted_multinomial(m: float, masses: Array, factors: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return how many of m points fall in K sets, (K, n), and the logarithm of that draw's weight, (n,).

    The sets have these (K, n) masses, and their odds are multiplied by `factors` for the draw.
    """
    gain = np.sum(masses * (factors - 1), axis=0)
    counts = multinomial(m, masses * factors / (1 + gain), rng)
    return counts, m * np.log1p(gain) - np.sum(counts * np.log(factors), axis=0)


@dataclass(frozen=True)
class WholeSample:
    """What a tree sees of m training points if it does not resample: every point once. Subclasses resample."""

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
        """Return an unbiased estimate of the chance that the tree sees no training point in a cell of mass p."""
        return none_of(self.effective_size, p)

    def occupied_chance(self, count: Array) -> Array:
        """Return the chance that the tree sees any of the `count` training points that each cell holds."""
        return np.asarray(count > 0, float)

    def variance_factor(self, p: Array, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of the variance that label noise gives η̂ in a cell of mass p, over one label's.

        That is E[1{M > 0}·Var(η̂ | N, M)]/Var(Y), where the cell holds N training points and the tree sees M. Without
        repeats it is E[1{M > 0}/M]. One point is put in the cell, so that no draw is wasted on an empty one: E f(M) =
        m·p·E[f(1 + M′)/(1 + M′)], where M′ counts the other m − 1 points.
        """
        return np.asarray(self.effective_size * p / (1 + binomial(self.effective_size - 1, p, rng)) ** 2)

    def resample(self, count: Array, plus: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a draw of how many points the tree sees in each cell, and of how many of those are labelled +1.

        Before resampling, the cell holds `count` training points, of which `plus` are labelled +1.
        """
        return count, plus

    def tilted_counts(self, masses: Array, tilt: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return how many points the tree sees in K sets, (K, n), and the logarithm of that draw's weight, (n,).

        The sets have these (K, n) masses. The draw makes their counts about e^tilt times as large as they would be.
        """
        return _tilted_multinomial(self.effective_size, masses, np.exp(tilt), rng)

    def upset_chance(self, p: Array, eta: Array, threshold: Threshold, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of the chance that the tree votes against the sign of η̄ − τ, in each cell.

        The cells have the masses p and the means η̄ = `eta`, and τ is the threshold. Such votes come from unusually
        empty cells. So the count M is drawn from its law tilted by ρ^M (see `chernoff_rate`), and the tilt is divided
        out. Given M, the chance is a binomial tail. Cells with very many points take a normal approximation.
        """
        from scipy.special import betainc

        m, chance = self.effective_size, _normal_upset_chance(self.effective_size, p, eta, threshold)
        lost = chernoff_rate(p, eta, threshold)
        bound = none_of(m, lost)
        chance[bound < NEGLIGIBLE] = 0
        i = np.flatnonzero((bound >= NEGLIGIBLE) & (m * p <= MANY * threshold.rarity))
        rho, plus = np.maximum(1 - threshold.chernoff(eta[i]), 0), eta[i] >= threshold.tau
        n = binomial(m, p[i] * rho / (1 - lost[i]), rng)
        fewest = np.where(plus, n + 1 - threshold.needed(n), threshold.needed(n))  # of the other label, to win
        tail = np.where(n > 0, betainc(fewest, n + 1 - fewest, np.where(plus, 1 - eta[i], eta[i])), ~plus)
        chance[i] = bound[i] * tail / np.maximum(rho**n, TINY)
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

    def resample(self, count: Array, plus: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        drawn = hypergeometric(self.m, count, self.size, rng)
        return drawn, hypergeometric(count, np.clip(np.rint(plus), 0, count), drawn, rng)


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

    def resample(self, count: Array, plus: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        drawn = binomial(self.m, count / self.m, rng)
        return drawn, binomial(drawn, plus / np.maximum(count, 1), rng)

    def tilted_counts(self, masses: Array, tilt: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        from scipy.special import wrightomega

        return self._twice_tilted(masses, wrightomega(1 + tilt), rng)  # this factor ω solves ω·e^(ω − 1) = e^tilt

    def upset_chance(self, p: Array, eta: Array, threshold: Threshold, rng: np.random.Generator) -> Array:
        """Return an unbiased estimate of the chance that the tree votes against the sign of η̄ − τ, in each cell.

        The cells have the masses p and the means η̄ = `eta`, and τ is the threshold. The sample and its resample are
        drawn under the exponential tilt that gives the label sum the mean 0, and weighted back. Cells with very many
        points, or with next to no such chance, take a normal approximation.
        """
        chance, rate = _normal_upset_chance(self.effective_size, p, eta, threshold), chernoff_rate(p, eta, threshold)
        i = np.flatnonzero((self.m * p <= MANY * threshold.rarity) & (self.m * rate < _HOPELESS_EXPONENT))
        plus, (low, high) = eta[i] >= threshold.tau, threshold.labels
        # The label that η̄ favours has the size a, and the other has the size b.
        favoured, a, b = np.where(plus, eta[i], 1 - eta[i]), np.where(plus, high, -low), np.where(plus, -low, high)
        log_odds = np.log(a * favoured / (b * np.maximum(1 - favoured, _LEAST_CHANCE)))
        t = np.arcsinh(log_odds / 4) * 2 / (a + b)
        for _ in range(_NEWTON_STEPS):  # Newton's steps to the t under which the resample's sum has the mean 0
            down, up = np.exp(-a * t), np.exp(b * t)
            t -= ((a + b) * t + up - down - log_odds) / (a + b + a * down + b * up)
        drawn, log_weight = self._twice_tilted(p[i] * np.array([favoured, 1 - favoured]), np.exp([-a * t, b * t]), rng)
        says_plus = np.where(plus, *drawn) >= threshold.needed(drawn.sum(axis=0))
        chance[i] = np.exp(np.where(says_plus != plus, log_weight, -np.inf))
        return chance

    def _twice_tilted(self, masses: Array, factors: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a bootstrap sample's counts in K sets, (K, n), and the logarithm of that draw's weight, (n,).

        The sets have these (K, n) masses, and their odds in the resample are multiplied by `factors`. A training point
        is drawn a Poisson number of times, so its own odds are multiplied by e^(factor − 1).
        """
        counts, first = _tilted_multinomial(self.m, masses, np.exp(factors - 1), rng)
        drawn, second = _tilted_multinomial(self.m, counts / self.m, factors, rng)
        return drawn, first + second
