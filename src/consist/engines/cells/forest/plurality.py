"""The chance that one tree votes for each of K classes, given its cell, by importance sampling of the class counts.

A class that is not the likeliest in the cell wins only in a rare sample. So its chance is estimated from counts that
are tilted until it ties with every class that was ahead of it. They all get the geometric mean of their chances, which
is the likeliest way for the tie to come about (Sanov's theorem). The weight is exact, whatever the tilt.
"""

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.resampling import WholeSample

_LEAST_CHANCE = 1e-30  # For the tilt alone, a class is given at least this chance.


def expected_cost(sample: WholeSample, p: Array, mean: Array, costs: Array, rng: np.random.Generator) -> Array:
    """Return an unbiased estimate of the expected cost of the vote in each of n cells of mass p, with shape (n,).

    `mean` holds the chances of the classes in the cells, and `costs` what a vote for each would cost. Both are (K, n).
    `sample` says what the tree sees of the training set.
    """
    logs = np.log(np.maximum(mean, _LEAST_CHANCE))
    likely = costs[mean.argmax(axis=0), np.arange(len(p))]
    expected, pooled = likely.copy(), np.arange(1, len(mean) + 1)[:, None]
    for j, cost in enumerate(costs):
        rivals = -np.sort(-np.delete(logs, j, axis=0), axis=0)
        level = np.max(np.cumsum(np.vstack([logs[j], rivals]), axis=0) / pooled, axis=0)
        tilt = np.minimum(level - logs, 0)
        tilt[j] = level - logs[j]
        counts, log_weight = sample.tilted_counts(p * mean, tilt, rng)
        wins = counts[::-1].argmax(axis=0) == len(mean) - 1 - j  # a tie goes to the last class
        expected += (cost - likely) * np.exp(np.where(wins, log_weight, -np.inf))
    return np.asarray(expected)
