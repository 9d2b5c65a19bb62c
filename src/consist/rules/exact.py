"""The sums and bounds in the proofs of the textbook's Theorems 6.4 and 6.5.

The cell of x is cut at step i with probability 1/i, so its depth T is a sum of independent Bernoulli variables. Sums
and products run over i = 1..k in closed form, since k can have 36 digits.
"""

import math

import numpy as np

from consist.records.plan import TheoryValue

THRESHOLDS = (2, 5, 10, 100)  # the t of the reported P(N < t)


def harmonic(k: int) -> float:
    """Return 1 + 1/2 + … + 1/k, which is the mean depth of the cell of x in a random tree of k cuts."""
    from scipy.special import digamma

    return float(digamma(float(k + 1)) + np.euler_gamma) if k else 0.0


def product(c: float, k: int) -> float:
    """Return the product of 1 − c/i over i = 1..k. It is E(1 − c)^T, where T is a cell's depth after k random cuts."""
    from scipy.special import poch

    return float(poch(float(k + 1), -c) / math.gamma(1 - c)) if k else 1.0


def depth(k: int) -> dict[str, TheoryValue]:
    """Return the exact mean and variance of a cell's depth after k random cuts, as "depth" and "depth_variance".

    The mean comes with the lower bound log k, and the variance with the upper bound 1 + log k. For k = 0 there is only
    the mean.
    """
    from scipy.special import polygamma

    if k == 0:
        return {"depth": TheoryValue(0.0)}
    variance = max(harmonic(k) - float(polygamma(1, 1) - polygamma(1, float(k + 1))), 0.0)
    return {"depth": TheoryValue(harmonic(k), math.log(k)), "depth_variance": TheoryValue(variance, math.log(k) + 1)}


def depth_tail(k: int) -> TheoryValue:
    """Return P(|T − E T| ≥ E T/2) for a cell's depth T after k ≥ 2 random cuts, with its bound from Chebyshev.

    The exact value is found by convolution.
    """
    law = np.ones(1)
    for i in range(1, k + 1):
        law = np.convolve(law, [1 - 1 / i, 1 / i])[:100]
    far = np.abs(np.arange(len(law)) - harmonic(k)) >= harmonic(k) / 2
    return TheoryValue(float(law[far].sum()), 4 * (math.log(k) + 1) / math.log(k) ** 2)


def counts(cells: float, m: int) -> dict[str, TheoryValue]:
    """Return the bounds P(N < t) ≤ t·cells/(m + 1) on the number N of the m points that share the cell of X.

    The keys are "empty_cell" for t = 1, and "count_below_t" for each t of THRESHOLDS. The bounds hold for any partition
    into so many cells that ignores the data.
    """
    names = {1: "empty_cell"} | {t: f"count_below_{t}" for t in THRESHOLDS}
    return {name: TheoryValue(bound=t * cells / (m + 1)) for t, name in names.items()}


def equal_cells(cells: int, m: int, uniform: bool) -> dict[str, TheoryValue]:
    """Return by name what is known of the number N of the m points in the cell of X, among cells of equal volume.

    That is the bounds on P(N < t) from `counts`, and if X is `uniform` also the exact E N and P(N = 0).
    """
    found = counts(cells, m)
    if uniform:
        empty = math.exp(m * math.log1p(-1 / cells)) if cells > 1 else 0.0
        found |= {"empty_cell": found["empty_cell"]._replace(exact=empty), "cell_count": TheoryValue(m / cells)}
    return found
