"""The mean of η over many boxes, refined only in those where its error could matter."""

from collections.abc import Callable
from functools import cache

import numpy as np

from consist.arrays import Array, slices
from consist.streams import sobol, stream

PAIRS = (8, 32, 128, 512, 2048)
FINER_PAIRS = (128, 1024, 8192)  # for measuring the error of the above


@cache
def _net(d: int, pairs: int) -> Array:
    return sobol(stream("net"), d, pairs)


def box_means(
    eta: Callable[[Array], Array],
    low: Array,
    width: Array,
    good_enough: Callable[[Array, Array, Array], Array],
    rng: np.random.Generator,
    levels: tuple[int, ...] = PAIRS,
) -> Array:
    """Unweighted means. `good_enough(boxes, mean, error)` says which boxes need no more nodes."""
    from consist.kernels import quadrature

    d, n = low.shape
    mean, spread, todo = np.empty(n), np.empty(n), np.arange(n)
    for pairs in levels:
        for part in slices(len(todo), 2**15 // (pairs * d)):  # keeps the nodes in the cache
            i = todo[part]
            boxes = low.take(i, axis=1), width.take(i, axis=1)
            nodes = quadrature.nodes(*boxes, _net(d, pairs), rng.random((d, len(i))))
            mean[i], spread[i] = quadrature.mean_and_spread(eta(nodes.reshape(d, -1)).reshape(len(i), -1))
        # Plain Monte Carlo's error at 8 pairs, then the rate at which a net resolves a jump.
        error = spread[todo] / 8**0.5 * (8 / pairs) ** (0.5 + 0.5 / max(d, 2))
        todo = todo[~good_enough(todo, mean[todo], error)]
    return np.asarray(np.clip(mean, 0, 1))
