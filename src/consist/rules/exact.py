"""The sums and bounds in the proofs of the textbook's Theorems 6.4 and 6.5.

The cell of x is cut at step i with probability 1/i, so its depth T is a sum of independent Bernoulli variables. Sums
and products run over i = 1..k in closed form, since k can have 36 digits.
"""

import math

import numpy as np

from consist.records.plan import TheoryValue

THRESHOLDS = (2, 5, 10, 100)  # the t of the reported P(N < t)


def harmonic(k: int) -> float:
    """Return 1 + 1/2 + … + 1/k, which is E T."""
    from scipy.special import digamma

    return float(digamma(float(k + 1)) + np.euler_gamma) if k else 0.0


def product(c: float, k: int) -> float:
    """Return the product of 1 − c/i over i = 1..k, which is E(1 − c)^T."""
    from scipy.special import poch

    return float(poch(float(k + 1), -c) / math.gamma(1 - c)) if k else 1.0


def depth(k: int) -> dict[str, TheoryValue]:
    """Return the mean and the variance of T after k cuts, with their bounds. That of the mean is a lower bound."""
    from scipy.special import polygamma

    if k == 0:
        return {"depth": TheoryValue(0.0)}
    variance = max(harmonic(k) - float(polygamma(1, 1) - polygamma(1, float(k + 1))), 0.0)
    return {"depth": TheoryValue(harmonic(k), math.log(k)), "depth_variance": TheoryValue(variance, math.log(k) + 1)}


def depth_tail(k: int) -> TheoryValue:
    """Return P(|T − E T| ≥ E T/2) after k cuts, found by convolution, with its bound from Chebyshev's inequality."""
    law = np.ones(1)
    for i in range(1, k + 1):
        law = np.convolve(law, [1 - 1 / i, 1 / i])[:100]
    far = np.abs(np.arange(len(law)) - harmonic(k)) >= harmonic(k) / 2
    return TheoryValue(float(law[far].sum()), 4 * (math.log(k) + 1) / math.log(k) ** 2)


def counts(cells: float, m: int) -> dict[str, TheoryValue]:
    """Return the bounds P(N < t) ≤ t·cells/(m + 1), by quantity. They hold for any partition that ignores the data."""
    names = {1: "empty_cell"} | {t: f"count_below_{t}" for t in THRESHOLDS}
    return {name: TheoryValue(bound=t * cells / (m + 1)) for t, name in names.items()}


def equal_cells(cells: int, m: int, uniform: bool) -> dict[str, TheoryValue]:
    """Return the bounds of `counts` for cells of equal volume, and if X is uniform the exact E N and P(N = 0) too."""
    found = counts(cells, m)
    if uniform:
        empty = math.exp(m * math.log1p(-1 / cells)) if cells > 1 else 0.0
        found |= {"empty_cell": found["empty_cell"]._replace(exact=empty), "cell_count": TheoryValue(m / cells)}
    return found
