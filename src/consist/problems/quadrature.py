"""Quasi-random nodes in boxes, in pairs mirrored through the centre, so that a linear η is exact."""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel

_PROBES = 3  # The centre and two corners. They have no weight, and only reveal jumps that the pairs can hide.
_OFF_FACE = 1e-9  # Nodes keep off this share of a side, since a jump on a face is not in the box.


@kernel
def nodes(low: Array, width: Array, net: Array, shift: Array) -> Array:
    """Return quadrature nodes in each box, shape (d, boxes, 2·pairs + 3).

    First come the Sobol points `net`, shape (d, pairs), shifted modulo 1 and scaled to the box. Then come their mirror
    images through its centre, and last the centre and two opposite corners. `low`, `width` and `shift` have shape (d,
    boxes).
    """
    (d, n), pairs = low.shape, net.shape[1]
    out = np.empty((d, n, 2 * pairs + _PROBES))
    for j in range(d):
        for i in range(n):
            centre, side, moved = low[j, i] + width[j, i] / 2, width[j, i] * (1 - _OFF_FACE), shift[j, i]
            for pair in range(pairs):
                t = net[j, pair] + moved
                step = (t - np.floor(t) - 0.5) * side
                out[j, i, pair], out[j, i, pairs + pair] = centre + step, centre - step
            out[j, i, -3], out[j, i, -2], out[j, i, -1] = centre, centre - side / 2, centre + side / 2
    return out


@kernel
def enclosed(low: Array, width: Array, points: Array, values: Array) -> Array:
    """Return the least and the greatest of the `values` whose `points` lie in each box, shape (boxes, 2).

    The points have shape (d, len(values)), and the lower corners and widths (d, boxes). An empty box gets (∞, −∞).
    """
    d, n = low.shape
    ends, inside = np.empty((2, n)), np.empty(n, np.bool_)
    least, greatest = ends[0], ends[1]
    least[:], greatest[:] = np.inf, -np.inf
    for point, value in enumerate(values):
        inside[:] = True
        for j in range(d):
            for i in range(n):
                inside[i] &= abs(points[j, point] - low[j, i] - width[j, i] / 2) <= width[j, i] / 2
        for i in range(n):
            least[i] = min(least[i], value if inside[i] else np.inf)
            greatest[i] = max(greatest[i], value if inside[i] else -np.inf)
    return ends.T.copy()


@kernel
def summarise(values: Array, known: Array) -> tuple[Array, Array, Array]:
    """Return each box's mean of η, the standard deviation of its antithetic pairs' means, and their largest deviation.

    Each has shape (boxes,). `values` are η at the `nodes`, shape (boxes, nodes). `known` is a (boxes, 2) range that η
    takes in the box. If that lies well beyond the nodes' own range they missed a feature, and the gap counts as a
    deviation.
    """
    n, pairs = len(values), (values.shape[1] - _PROBES) // 2
    mean, deviation, largest = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        centre = values[i, -3]
        total = squares = stray = 0.0
        for pair in range(pairs):
            offset = (values[i, pair] + values[i, pairs + pair]) / 2 - centre
            total, squares, stray = total + offset, squares + offset * offset, max(stray, abs(offset))
        mean[i] = centre + total / pairs
        probes = (centre - mean[i]) ** 2 + ((values[i, -2] + values[i, -1]) / 2 - mean[i]) ** 2
        deviation[i] = np.sqrt((max(squares - total * total / pairs, 0.0) + probes) / pairs)
        if known[i, 0] <= known[i, 1]:
            least = greatest = centre
            for node in range(values.shape[1]):  # an array's min and max are slow to compile
                least, greatest = min(least, values[i, node]), max(greatest, values[i, node])
            stray = max(stray, max(known[i, 1] - greatest, least - known[i, 0]) - (greatest - least))
        largest[i] = stray
    return mean, deviation, largest
