"""Bounds on any rule's excess, and on the estimation error in the proof of the textbook's Theorem 6.4."""

import math

import numpy as np

from consist.common.arrays import Array
from consist.records.plan import Plan, TheoryValue

_LEAST_BOUND = 1e-6  # R* is itself an estimate, so a difference from it is not trusted below this


def largest_excess(plan: Plan, bayes_risk: float) -> float:
    """Return a bound on the excess risk of any rule whose estimates are probabilities. A real response has none.

    The two labels' risks add up to at most the larger cost, so the worse one exceeds R* by at most that less 2R*. The
    same holds for the Brier score. Among several classes a risk is at most 1, or 2 under squared loss.
    """
    if plan.response == "real":
        return math.inf
    if plan.response == "classes":
        return (2 if plan.loss == "squared" else 1) - bayes_risk
    cost = max(plan.costs or [1])
    return max(cost - 2 * bayes_risk, _LEAST_BOUND * cost)


def estimation_bound(n: Array, t: float) -> Array:
    """Return the proof's bound on the estimation error E|η̂ − η̄| in cells that hold n points, in the shape of n.

    It is 1{n = 0} + ½·1{1 ≤ n ≤ t} + 1/(2√t), where t is any threshold on the count.
    """
    return np.asarray((n == 0) + 0.5 * ((n >= 1) & (n <= t)) + 0.5 / t**0.5)


def least_estimation_bound(n: Array, m: int, power: int) -> float:
    """Return the best bound on E|η̂ − η̄|^power, where η̂ is a cell's mean label and η̄ its expectation.

    The array n holds draws of the number N of the m training points in a test point's cell. N labels have a mean with
    variance at most 1/(4N), and an empty cell is at most ½ off. For the power 1, the threshold t of `estimation_bound`
    runs over the powers of 2.
    """
    if power == 2:
        return float(np.mean(0.25 / np.maximum(n, 1)))
    return float(min(estimation_bound(n, 2.0**i).mean() for i in range(m.bit_length())))


def cell_deviation_bound(n: Array, p: float | None) -> Array:
    """Return Lemma 6.4's bound on E|η̂ − η̄| in cells of n points where η̄ = p, in n's shape.

    An empty cell estimates ½. With p = None, the bound holds for any p.
    """
    spread, if_empty = (0.5, 0.5) if p is None else (math.sqrt(p * (1 - p)), abs(p - 0.5))
    return np.where(n > 0, spread / np.sqrt(np.maximum(n, 1)), if_empty)


def mean_deviation(p: float, m: int) -> TheoryValue:
    """Return the exact value of E|mean of m Bernoulli(p) − p|, and Lemma 6.4's bound on it."""
    from scipy.stats import binom

    ones = np.arange(m + 1)
    return TheoryValue(float(binom.pmf(ones, m, p) @ np.abs(ones / m - p)), math.sqrt(p * (1 - p) / m))
