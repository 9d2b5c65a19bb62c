"""The kinds of response. Each is made from a profile η, and its excess in a cell follows from the sums in `exact`.

Every mean is an affine function of g = 2η − 1, and every Bayes boundary lies at g = 0. Nothing here uses consist.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from gauntlet import exact
from gauntlet.profiles import decades, number

HOPELESS = 250  # an event with a larger Chernoff exponent has no chance


@dataclass
class Binary:
    loss: str
    name = "binary"
    factor = 1  # the excess of a rule that knows its cells' means, over that for a binary label
    least_m = 10  # for which `losses` is right
    forests = True  # whether `cells` takes them
    votes = True  # whether it takes combine: vote

    def keys(self, eta):
        return {"eta": eta}

    def losses(self, cells, m):
        """What each kind of cell adds to the excess."""
        p, g = np.maximum(cells.p, 1e-60), cells.plus - cells.minus
        if self.loss == "zero_one":
            lesser = np.minimum(cells.plus, cells.minus)  # or only the rounding of a jump on a face
            sure = np.where(lesser > 1e-13 * np.abs(g), lesser, 0)
            return cells.count * p * (self.factor * sure + self.upsets_by_kind(m, p, g))
        empty = np.exp(float(m) * np.log1p(-np.minimum(p, 1 - 1e-16)))
        spread = self.factor / 4 * np.where(cells.square - g * g > 1e-15 * cells.square, cells.square - g * g, 0)
        if_empty, variance = self.moments(g, cells.square, spread)
        return cells.count * p * (spread + empty * if_empty + variance * exact.inverse_count(m, p))

    def upsets_by_kind(self, m, p, g):
        """Cells whose p and g agree to one part in 2000 are taken as one kind."""
        digits = np.rint(2000 * np.log([p, np.abs(g) + 1e-300]))
        kind = np.unique((digits[0] * 1e7 + digits[1]) * 2 + (g < 0), return_inverse=True)[1]
        return self.upsets(m, *(np.bincount(kind, part) / np.bincount(kind) for part in (p, g)))[kind]

    def upsets(self, m, p, g):
        """The expected cost of a vote against the cell's mean."""
        return np.abs(g) * exact.minority(m, p, g)

    def moments(self, g, square, spread):
        """The squared distance from the cell's mean to what an empty cell predicts, and the variance of Y in it."""
        return g * g / 4, (1 - g * g) / 4


class Real(Binary):
    """f = level + scale·g. The noise is constant, or in proportion to |g| or √η, and so has the profile's spikes."""

    name, votes = "real", False

    def __init__(self, rng, noise_matters):
        self.loss, self.scale = "squared", decades(rng, -4, 4)
        self.sd = self.scale * decades(rng, -2, 1) * (rng.random() < 0.75)
        self.level = self.scale * float(rng.choice([0, 1, -3, 1e6]))
        self.shape = rng.choice(["1", "abs(2*ETA - 1)", "sqrt(abs(ETA))"], p=[0.5, 0.3, 0.2])
        if noise_matters and self.sd and rng.random() < 0.2:
            self.scale = 0
        self.factor = 4 * self.scale**2

    def keys(self, eta):
        noise = f"{self.sd}*{self.shape}".replace("ETA", f"({eta})")
        return {"f": f"{self.level} + {self.scale}*(2*({eta}) - 1)", "noise": noise}

    def moments(self, g, square, spread):
        shape = {"1": 1, "a": square, "s": (1 + g) / 2}[self.shape[0]]
        return (self.level + self.scale * g) ** 2, spread + self.sd**2 * shape


class Costs(Binary):
    """η = τ + c·g, where c is as large as the threshold τ allows."""

    name = "costs"

    def __init__(self, rng, summed):
        ratios = [(1, 2), (2, 3), (1, 4), (1, 9), (7, 30), (1, 99)] + [(1, 2000)] * summed
        self.loss, (self.a, self.b) = "zero_one", map(int, rng.permutation(ratios[rng.integers(len(ratios))]))
        self.unit, self.tau = float(rng.choice([0.01, 1, 1, 50])), self.a / (self.a + self.b)
        self.c, self.factor = min(self.tau, 1 - self.tau), self.unit * min(self.a, self.b)

    def keys(self, eta):
        costs = {"false_positive": self.unit * self.a, "false_negative": self.unit * self.b}
        return {"eta": f"({self.a} + {min(self.a, self.b)}*(2*({eta}) - 1))/{self.a + self.b}", "costs": costs}

    def upsets(self, m, p, g):
        """The vote is +1 if b·N₊ ≥ a·N₋. That is summed over the rarer label, or else found by a saddle point."""
        a, b, tau, lead, p = self.a, self.b, self.tau, self.c * g * (1 - 1e-15), np.minimum(p, 1)
        log_rho = tau * np.log1p(lead / tau) + (1 - tau) * np.log1p(-lead / (1 - tau))
        exponent, tilted = -float(m) * np.log1p(p * np.expm1(log_rho)), p * np.exp(log_rho)
        tilted /= 1 - p + tilted
        # The saddle point needs so many of the rarer label that the other's noise hides its long steps.
        enough = 30 + max(a / b, b / a) / 2
        chance, few = np.zeros(len(p)), m * tilted * self.c < enough
        rare, common = (p * np.array([tau + lead, 1 - tau - lead]))[:: 1 if a < b else -1]
        centre, possible = m * tilted * self.c, few & (exponent < HOPELESS)
        for k in range(min(m, int(enough + 7 * enough**0.5)) + 1):
            most = k * b // a if a < b else -(-k * a // b) - 1  # of the common label, if the rare one is to win
            near = possible & (np.abs(k - centre) < 3 + 5 * np.sqrt(centre))
            for rare_favoured in False, True:
                i = np.flatnonzero(near & (((g >= 0) == (a < b)) == rare_favoured))
                if m < 10**7:
                    weight, rest = stats.binom.pmf(k, m, rare[i]), (m - k, np.minimum(common[i] / (1 - rare[i]), 1))
                else:
                    weight, rest = stats.poisson.pmf(k, m * rare[i]), (m * common[i],)
                law = stats.binom if m < 10**7 else stats.poisson
                chance[i] += weight * (law.sf if rare_favoured else law.cdf)(most, *rest)
        i = np.flatnonzero(~few & (exponent < HOPELESS))
        w, sd = np.sqrt(2 * np.abs(exponent[i])), np.sqrt(float(m) * tilted[i] * a * b)
        theta = np.abs(np.log1p(lead[i] / tau) - np.log1p(-lead[i] / (1 - tau))) / (a + b)
        with np.errstate(all="ignore"):
            level = np.where(g[i] < 0, 1, -1) * (a - b) / (6 * sd)
            skew = np.where(w > 1e-3, 1 / (2 * np.tanh(theta / 2) * sd) - 1 / w, level)
        chance[i] = stats.norm.sf(w) + stats.norm.pdf(w) * (skew + np.where(g[i] < 0, 0.5, -0.5) / sd)
        return self.factor * np.abs(g) * chance


class Classes(Binary):
    """Three classes with η = base + slope·g. Two take turns to be likeliest, and the third can win by chance."""

    name, votes = "classes", False

    def __init__(self, rng, loss):
        tied, order = 1 / 3 if rng.random() < 0.4 else number(rng, 0.34, 0.45), rng.permutation(3)
        up = tied * number(rng, 0.5, 1)
        down = min(up * number(rng, 0.8, 1.25), tied)
        self.base, self.slope = np.array([[tied, tied, 1 - 2 * tied], [up, -down, down - up]])[:, order, None]
        self.loss, self.forests, self.least_m = loss, loss == "squared", 10 if loss == "squared" else 10**7
        self.factor = 4 * np.sum(self.slope**2) if loss == "squared" else up + down

    def keys(self, eta):
        pairs = zip(self.base.ravel(), self.slope.ravel(), strict=True)
        return {"classes": [f"{3 * base} + {3 * slope}*(2*({eta}) - 1)" for base, slope in pairs]}

    def moments(self, g, square, spread):
        eta = self.base + self.slope * g
        return np.sum((eta - 1 / 3) ** 2, axis=0), 1 - np.sum(eta**2, axis=0)

    def upsets(self, m, p, g):
        """The counts of the classes are independent and Poisson. The sum is over the count of the one that wins."""
        leads = self.base - self.base.max() + self.slope * g
        counts, total = np.maximum(float(m) * p * (self.base + self.slope * g), 1e-300), np.zeros(len(p))
        for h in range(3):
            gap, most = leads.max(axis=0) - leads[h], counts.max(axis=0)
            i = np.flatnonzero((gap > 0) & ((most**0.5 - counts[h] ** 0.5) ** 2 < HOPELESS))
            centre = np.maximum(np.sqrt(most[i] * counts[h, i]), np.cbrt(counts[:, i]).prod(axis=0))
            stride = np.maximum(np.ceil(centre**0.5 / 2.5), 1)
            k = np.rint(centre) + stride * np.arange(-16, 17)[:, None]
            chance = stride * _poisson(k, counts[h, i])
            for rival in {0, 1, 2} - {h}:
                chance *= _at_most(k - (rival > h), counts[rival, i])
            total[i] += gap[i] * chance.sum(axis=0)
        return total


def _poisson(k, mean):
    """P(N = k), by Stirling's formula for a large k."""
    large = np.maximum(k, 1e4)
    u = np.maximum(mean / large - 1, 1e-9 - 1)
    stirling = np.exp(-large * (u - np.log1p(u))) / np.sqrt(2 * np.pi * large)
    return np.where(k < 1e4, stats.poisson.pmf(np.minimum(k, 1e4), mean), stirling)


def _at_most(k, mean):
    """P(N ≤ k), by Wilson and Hilferty's formula for a large k."""
    n = np.maximum(k, 1e4) + 1
    large = special.ndtr(3 * np.sqrt(n) * (1 - np.cbrt(mean / n) - 1 / (9 * n)))
    return np.where(k < 1e4, (k >= 0) * special.pdtr(np.clip(k, 0, 1e4), mean), large)


def draw(rng, loss, summed):
    """A response. Unless its excess is `summed` over cells, the noise is left out of it or found by `sample`."""
    kind = rng.choice(4, p=[0.4, 0.24, 0.18, 0.18])
    if kind == 3:
        return Classes(rng, loss)
    return [Binary(loss), Real(rng, summed), Costs(rng, summed)][kind]
