"""The sums and bounds in the proofs of the textbook's Theorems 6.4 and 6.5.

The cell of x is cut at step i with probability 1/i, so its depth T is a sum of independent Bernoulli variables. Sums
and products run over i = 1..k in closed form, since k can have 36 digits.
"""

import math

import numpy as np

from consist.records.plan import TheoryValue

THRESHOLDS = (2, 5, 10, 100)  # the t of the reported P(N < t)


def harmonic(k: int) -> float:
    from scipy.special import digamma

    return float(digamma(float(k + 1)) + np.euler_gamma) if k else 0.0


def product(c: float, k: int) -> float:
    """Π(1 − c/i), which is E(1 − c)^T."""
    from scipy.special import poch

    return float(poch(float(k + 1), -c) / math.gamma(1 - c)) if k else 1.0


def depth(k: int) -> dict[str, TheoryValue]:
    """T is a sum of independent Bernoulli(1/i). Its bound is the one lower bound."""
    from scipy.special import polygamma

    if k == 0:
        return {"depth": TheoryValue(0.0)}
    variance = max(harmonic(k) - float(polygamma(1, 1) - polygamma(1, float(k + 1))), 0.0)
    return {"depth": TheoryValue(harmonic(k), math.log(k)), "depth_variance": TheoryValue(variance, math.log(k) + 1)}


def depth_tail(k: int) -> TheoryValue:
    """P(|T − E T| ≥ E T / 2), by convolution."""
    law = np.ones(1)
    for i in range(1, k + 1):
        law = np.convolve(law, [1 - 1 / i, 1 / i])[:100]
    far = np.abs(np.arange(len(law)) - harmonic(k)) >= harmonic(k) / 2
    return TheoryValue(float(law[far].sum()), 4 * (math.log(k) + 1) / math.log(k) ** 2)


def counts(cells: float, m: int) -> dict[str, TheoryValue]:
    """P(N < t) ≤ t · cells / (m + 1), for any partition that ignores the data."""
    names = {1: "empty_cell"} | {t: f"count_below_{t}" for t in THRESHOLDS}
    return {name: TheoryValue(bound=t * cells / (m + 1)) for t, name in names.items()}
