"""Kernels for the covariance of two trees: pairs of cells A and B around one point, and their overlap.

`below` and `above` are the (d, points, cells) masses from each point to the faces of its cells.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel
from consist.common.sampling import TINY


@kernel
def choose_pairs(
    below: Array, above: Array, weight: Array, m: float, wanted: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return the indices a and b of `wanted` random pairs of cells a < b at each point, and the pairs' weights.

    All three arrays are (points, wanted). `below` and `above` are the (d, points, cells) masses from each point to its
    cells' faces. The weighted sum over the chosen pairs is unbiased for the mean over all pairs, with the cells' own
    importance `weight`. Pairs are sampled systematically, in proportion to about their trees' covariance: how many of
    the m training points they share, over the product of their counts.
    """
    d, points, n = below.shape
    first, second = np.zeros((points, wanted), np.int64), np.ones((points, wanted), np.int64)
    chosen, p, each, score = np.zeros((points, wanted)), np.empty(n), np.empty(n), np.empty((n, n))
    for i in range(points):
        for a in range(n):
            p[a] = 1.0
            for j in range(d):
                p[a] *= below[j, i, a] + above[j, i, a]
            each[a] = weight[i, a] / (1 + m * p[a])
        total = 0.0
        for b in range(n):
            score[b, :b] = 1.0
            for j in range(d):
                for a in range(b):
                    score[b, a] *= min(below[j, i, a], below[j, i, b]) + min(above[j, i, a], above[j, i, b])
            for a in range(b):
                score[b, a] = (score[b, a] + p[a] * p[b]) * each[a] * each[b]
                total += score[b, a]
        step, found = total / wanted, 0
        ahead = step * rng.random()
        for b in range(n):
            for a in range(b):
                ahead -= score[b, a]
                while ahead < 0 and found < wanted:
                    first[i, found], second[i, found] = a, b
                    chosen[i, found] = weight[i, a] * weight[i, b] * step / score[b, a] * 2 / (n * (n - 1))
                    ahead, found = ahead + step, found + 1
    return first, second, chosen


@kernel
def _outside(own: Array, shared: Array, node: Array, rng: np.random.Generator) -> float:
    """Return the mass of the box `own` outside the box `shared`, and put a uniform point of that region in `node`.

    Boxes are (2, d) masses below and above the test point. The region is a union of slabs, each inside `shared` on the
    axes before j and beyond one of its faces on axis j.
    """
    d = own.shape[1]
    inside, total, axis, face = 1.0, 0.0, 0, 0
    for j in range(d):
        length = max(own[0, j] + own[1, j], TINY)
        for side in range(2):
            slab = inside * (own[side, j] - shared[side, j]) / length
            total += slab
            if rng.random() * total < slab:
                axis, face = j, side
        inside *= (shared[0, j] + shared[1, j]) / length
    for j in range(d):
        box = shared if j < axis else own
        node[j] = rng.random() * (box[0, j] + box[1, j]) - box[0, j]
        total *= own[0, j] + own[1, j]
    node[axis] = (2 * face - 1) * (shared[face, axis] + rng.random() * (own[face, axis] - shared[face, axis]))
    return total


@kernel
def nodes_apart(below: Array, above: Array, a: Array, b: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the masses of A∩B, A∖B and B∖A, (3, points, pairs), and uniform points in them, (4, d, points, pairs).

    A and B are the cells with the (points, pairs) indices a and b. `below` and `above` are the (d, points, cells)
    masses from each test point to its cells' faces. The first two of the four points lie in A∩B, and all are offsets
    from the test point on that scale.
    """
    d, (points, pairs) = len(below), a.shape
    masses, nodes = np.ones((3, points, pairs)), np.empty((4, d, points, pairs))
    first, second, shared = np.empty((2, d)), np.empty((2, d)), np.empty((2, d))
    for i in range(points):
        for pair in range(pairs):
            for j in range(d):
                first[0, j], first[1, j] = below[j, i, a[i, pair]], above[j, i, a[i, pair]]
                second[0, j], second[1, j] = below[j, i, b[i, pair]], above[j, i, b[i, pair]]
                shared[0, j], shared[1, j] = min(first[0, j], second[0, j]), min(first[1, j], second[1, j])
                masses[0, i, pair] *= shared[0, j] + shared[1, j]
                for node in range(2):
                    nodes[node, j, i, pair] = rng.random() * (shared[0, j] + shared[1, j]) - shared[0, j]
            masses[1, i, pair] = _outside(first, shared, nodes[2, :, i, pair], rng)
            masses[2, i, pair] = _outside(second, shared, nodes[3, :, i, pair], rng)
    return masses, nodes
