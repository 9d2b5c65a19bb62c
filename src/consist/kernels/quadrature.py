"""Quasi-random nodes in boxes, in pairs mirrored through the centre, so that a linear η is exact."""

import numpy as np

from consist.arrays import Array
from consist.kernels import kernel

WITNESSES = 3  # the centre and two corners: they only reveal jumps that the pairs can hide


@kernel
def nodes(low: Array, width: Array, net: Array, shift: Array) -> Array:
    """(d, boxes, nodes): the net shifted modulo 1, its mirror image, and the witnesses."""
    (d, n), pairs = low.shape, net.shape[1]
    out = np.empty((d, n, 2 * pairs + WITNESSES))
    for j in range(d):
        for i in range(n):
            centre, side, moved = low[j, i] + width[j, i] / 2, width[j, i] * (1 - 1e-9), shift[j, i]
            for pair in range(pairs):
                t = net[j, pair] + moved
                step = (t - np.floor(t) - 0.5) * side
                out[j, i, pair], out[j, i, pairs + pair] = centre + step, centre - step
            out[j, i, -3], out[j, i, -2], out[j, i, -1] = centre, centre - side / 2, centre + side / 2
    return out


@kernel
def mean_and_spread(values: Array) -> tuple[Array, Array]:
    """Each box's mean, and how far the pairs and the witnesses stray from it."""
    n, pairs = len(values), (values.shape[1] - WITNESSES) // 2
    mean, spread = np.empty(n), np.empty(n)
    for i in range(n):
        centre = values[i, -3]
        total = squares = 0.0
        for pair in range(pairs):
            offset = (values[i, pair] + values[i, pairs + pair]) / 2 - centre
            total += offset
            squares += offset * offset
        mean[i] = centre + total / pairs
        witnesses = (centre - mean[i]) ** 2 + ((values[i, -2] + values[i, -1]) / 2 - mean[i]) ** 2
        spread[i] = np.sqrt((max(squares - total * total / pairs, 0.0) + witnesses) / pairs)
    return mean, spread
