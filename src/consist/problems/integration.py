"""The mean of η over many boxes by randomised quasi-Monte Carlo, refined only where its error could matter."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.sobol import sobol
from consist.common.streams import stream

# These were set by hand, and `make gauntlet` checks them.
PAIRS = (8, 32, 128, 512, 2048)  # The pairs of nodes in a box, level by level.
_CACHED_NUMBERS = 2**15  # Nodes are made in parts of this size, which stay in the processor's cache.
_MOST_GAIN = 3  # The error is never taken to be more than so many times below its worst case.


@cache
def _net(d: int, pairs: int) -> Array:
    """Return a fixed set of Sobol points, with shape (d, pairs)."""
    return sobol(stream("net"), d, pairs)


class Means(NamedTuple):
    """Estimates for n boxes, each with shape (n,)."""

    mean: Array
    error: Array  # an estimate of its size
    deviation: Array  # of η in the box, beyond its linear part


def box_means(
    eta: Callable[[Array], Array],
    low: Array,
    width: Array,
    good_enough: Callable[[Means], Array],
    rng: np.random.Generator,
    levels: tuple[int, ...] = PAIRS,
    extremes: tuple[Array, Array] | None = None,
    hidden: Array | float = 0.0,
) -> Means:
    """Return the mean of η over each of n boxes, with its error, from randomly shifted Sobol nodes in antithetic pairs.

    The lower corners `low` and the widths have shape (d, n). `levels` gives the numbers of pairs to try in turn, and
    `good_enough` returns a mask of the boxes that need no more. `extremes` holds points, shape (d, p), and their values
    of η, which reveal a small feature that all nodes have missed. `hidden` bounds the height of such a feature in each
    box.
    """
    from consist.problems import quadrature

    d, n = low.shape
    found, todo = Means(np.full(n, np.inf), np.empty(n), np.empty(n)), np.arange(n)
    extremes = extremes or (np.empty((d, 0)), np.empty(0))
    known, largest = quadrature.enclosed(*map(np.ascontiguousarray, (low, width, *extremes))), np.empty(n)
    for pairs in levels:
        before = found.mean[todo]
        for part in slices(len(todo), _CACHED_NUMBERS // (pairs * d)):
            i = todo[part]
            boxes = low.take(i, axis=1), width.take(i, axis=1)
            nodes = quadrature.nodes(*boxes, _net(d, pairs), rng.random((d, len(i))))
            values = eta(nodes.reshape(d, -1)).reshape(len(i), -1)
            found.mean[i], found.deviation[i], largest[i] = quadrature.summarise(values, known[i])
        # At worst, Monte Carlo's error at the first level and then the rate at which a net resolves a jump. The
        # change from the last level can show that η is smoother than that.
        worst = found.deviation[todo] / PAIRS[0] ** 0.5 * (PAIRS[0] / pairs) ** (0.5 + 0.5 / max(d, 2))
        error = np.clip(np.abs(found.mean[todo] - before) / 2, worst / _MOST_GAIN, worst)
        # The error is at least what one node more or less in a small feature would change.
        found.error[todo] = np.maximum(error, np.maximum(largest, hidden)[todo] / (2 * pairs))
        if not len(todo := todo[~good_enough(found)[todo]]):
            break
    return found
