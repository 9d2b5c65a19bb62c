"""Quasi-random nodes in boxes, in pairs mirrored through the centre, so that a linear η is exact."""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel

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
def enclosed(low: Array, width: Array, points: Array, values: Array) -> Array:
    """For each box, the least and the greatest of the values whose points lie in it."""
    d, n = low.shape
    least, greatest, inside = np.full(n, np.inf), np.full(n, -np.inf), np.empty(n, np.bool_)
    for point, value in enumerate(values):
        inside[:] = True
        for j in range(d):
            for i in range(n):
                inside[i] &= abs(points[j, point] - low[j, i] - width[j, i] / 2) <= width[j, i] / 2
        for i in range(n):
            least[i] = min(least[i], value if inside[i] else np.inf)
            greatest[i] = max(greatest[i], value if inside[i] else -np.inf)
    return np.column_stack((least, greatest))


@kernel
def summarise(values: Array, known: Array) -> tuple[Array, Array, Array]:
    """Each box's mean, how far the pairs and witnesses stray from it, and the largest stray of a pair.

    `known` is a range that η takes in the box. If it lies well beyond the nodes' own, they missed a feature.
    """
    n, pairs = len(values), (values.shape[1] - WITNESSES) // 2
    mean, deviation, largest = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        centre = values[i, -3]
        total = squares = stray = 0.0
        for pair in range(pairs):
            offset = (values[i, pair] + values[i, pairs + pair]) / 2 - centre
            total, squares, stray = total + offset, squares + offset * offset, max(stray, abs(offset))
        mean[i] = centre + total / pairs
        witnesses = (centre - mean[i]) ** 2 + ((values[i, -2] + values[i, -1]) / 2 - mean[i]) ** 2
        deviation[i] = np.sqrt((max(squares - total * total / pairs, 0.0) + witnesses) / pairs)
        if known[i, 0] <= known[i, 1]:
            least, greatest = values[i].min(), values[i].max()
            stray = max(stray, max(known[i, 1] - greatest, least - known[i, 0]) - (greatest - least))
        largest[i] = stray
    return mean, deviation, largest
