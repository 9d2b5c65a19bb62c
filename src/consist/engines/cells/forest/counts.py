"""Random counts, for sizes beyond the reach of NumPy's samplers too. Counts are floats, and arrays broadcast."""

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY

MANY = 1e6  # Beyond so many expected points, a normal law for a count is right to about 0.02%.
NEGLIGIBLE = 1e-100  # A smaller chance counts as 0.
_BINOMIAL_REACH = 1e10  # NumPy's binomial sampler is trusted up to so many trials,
_HYPERGEOMETRIC_REACH = 1e9  # and its hypergeometric one refuses so many items.
_LARGE_OVERLAP = 1000  # Among more items, a smaller mean overlap needs a set under 0.1% of all: it is binomial.


def binomial(n: Array | float, p: Array, rng: np.random.Generator) -> Array:
    """Return Binomial(n, p) draws. For a huge n they are normal, or nearly Poisson if the mean is small."""
    n, p = np.asarray(n, float), np.clip(p, 0, 1)
    if n.max(initial=0) <= _BINOMIAL_REACH:
        return np.asarray(rng.binomial(n.astype(np.int64), p), float)
    n, p = np.broadcast_arrays(n, p)
    rare = np.minimum(p, 1 - p)
    mean = n * rare
    count = np.rint(mean + np.sqrt(mean * (1 - rare)) * rng.standard_normal(p.shape))
    few = mean <= MANY  # there a large n has p ≤ 1e-4, where n no longer shows in the law
    trials = np.minimum(n[few], _BINOMIAL_REACH)
    count[few] = rng.binomial(trials.astype(np.int64), mean[few] / np.maximum(trials, 1))
    return np.asarray(np.where(p <= 0.5, count, n - count))


def multinomial(n: float, masses: Array, rng: np.random.Generator) -> Array:
    """Return how many of n points fall in each of some disjoint sets, whose masses lie along the first axis.

    The counts are one multinomial draw, in the shape of `masses`. The sets need not cover the whole space.
    """
    counts, room = np.zeros_like(masses), 1.0
    for i, mass in enumerate(masses):
        counts[i], room = binomial(n - counts.sum(axis=0), mass / np.maximum(room, TINY), rng), room - mass
    return counts


def hypergeometric(total: Array | float, marked: Array, drawn: Array | float, rng: np.random.Generator) -> Array:
    """Return how many of the `marked` items, out of `total`, are among those `drawn` without replacement."""
    total, marked, drawn = np.broadcast_arrays(np.asarray(total, float), marked, np.asarray(drawn, float))
    count, small = np.empty(total.shape), total < _HYPERGEOMETRIC_REACH
    sizes = marked[small], (total - marked)[small], drawn[small]
    count[small] = rng.hypergeometric(*(size.astype(np.int64) for size in sizes))
    count[~small] = _among_very_many(total[~small], marked[~small], drawn[~small], rng)
    return count


def _among_very_many(total: Array, marked: Array, drawn: Array, rng: np.random.Generator) -> Array:
    """Return how many of the `marked` items are among those `drawn` from a huge `total`, as a nearly exact draw.

    By taking complements, both sets are at most half of all. Then the overlap is large and about normal, or one set is
    a tiny share and the overlap is about binomial.
    """
    a, b = np.minimum(marked, total - marked), np.minimum(drawn, total - drawn)
    mean = a * b / total
    normal = np.rint(mean + np.sqrt(mean * (1 - a / total) * (1 - b / total)) * rng.standard_normal(mean.shape))
    count = np.where(mean > _LARGE_OVERLAP, normal, binomial(np.minimum(a, b), np.maximum(a, b) / total, rng))
    count = np.where(a < marked, b - count, count)
    return np.where(b < drawn, marked - count, count)


def none_of(n: float, p: Array) -> Array:
    """Return (1 − p)^n, the chance that none of n points falls in a set of mass p, with its digits when p is tiny."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(n * np.log1p(-np.minimum(p, 1)))) if n else np.ones_like(p)
