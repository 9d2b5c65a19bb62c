"""A k-d tree: nested boxes, each around a run of the reordered points.

A box is halved across its longest side and then shrunk to its points. Halving keeps boxes round whatever the
law of X, and shrinking lets them follow a curve or an atom. Equal points are divided by their order in the
sample, so that a search can pass over the later ones.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel

BLOCK = 64  # points whose distances are computed together; no leaf holds more


class KdTree(NamedTuple):
    """The tree of n points, as arrays with an entry for each node or each point. Node 0 is the root."""

    x: Array  # the points, as given
    blocks: Array  # each leaf's (d, size) coordinates in one piece, from d·start on; then BLOCK zeros
    order: Array  # the place in the sample of each reordered point
    start: Array  # a node holds the points from start to stop
    stop: Array
    child: Array  # its children are child and child + 1; 0 in a leaf
    earliest: Array  # the first of its points in the sample
    box: Array  # (nodes, d, 2): the least and greatest of each coordinate
    depth: int
    max_norm: bool  # searches measure distance in the maximum norm, and not in the Euclidean


def build(x: Array, leaf_size: int = BLOCK) -> KdTree:
    """Return the k-d tree of the (d, n) points x, with at most `leaf_size` points in a leaf."""
    x, room = np.ascontiguousarray(x), 16 + 5 * x.shape[1] // leaf_size
    while (tree := _build(x, leaf_size, room)).depth < 0:
        room *= 2
    return tree


@kernel
def _build(x: Array, leaf_size: int, room: int) -> KdTree:
    """Return the k-d tree of the (d, n) points x, with at most `leaf_size` points in a leaf, built breadth first.

    Its depth is −1, and it is unfinished, if it needs more than `room` nodes.
    """
    d, n = x.shape
    order, spare = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for i in range(n):
        order[i] = i
    start, stop, child = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room, np.int64)
    earliest, level, box = np.zeros(room, np.int64), np.zeros(room, np.int64), np.empty((room, d, 2))
    blocks = np.zeros(d * n + BLOCK)
    stop[0], node, nodes = n, 0, 1
    while node < nodes <= room - 2:
        own, longest = order[start[node] : stop[node]], 0
        earliest[node] = own[0]
        for j in range(d):
            low, high = np.inf, -np.inf
            for i in own:
                low, high = min(low, x[j, i]), max(high, x[j, i])
            box[node, j, 0], box[node, j, 1] = low, high
            if high - low > box[node, longest, 1] - box[node, longest, 0]:
                longest = j
        if len(own) > leaf_size:
            middle = start[node] + _halve(x[longest], box[node, longest, 0], box[node, longest, 1], own, spare)
            start[nodes], stop[nodes], start[nodes + 1], stop[nodes + 1] = start[node], middle, middle, stop[node]
            level[nodes] = level[nodes + 1] = level[node] + 1
            child[node], nodes = nodes, nodes + 2
        else:
            for j in range(d):
                for i in range(len(own)):
                    blocks[d * start[node] + j * len(own) + i] = x[j, own[i]]
        node += 1
    depth = level[nodes - 1] if node == nodes else -1
    used = slice(nodes)
    return KdTree(x, blocks, order, start[used], stop[used], child[used], earliest[used], box[used], depth, False)


@kernel
def _halve(values: Array, low: float, high: float, own: Array, spare: Array) -> int:
    """Move to the front of `own` the indices whose `values` are in the lower half of [low, high], and return how many.

    The order within each half is kept. If all values are equal they are halved by count. `spare` is scratch space.
    """
    if low == high:
        return len(own) // 2
    middle = low / 2 + high / 2
    middle = middle if middle < high else low  # adjacent floats have nothing between them
    lower = upper = 0
    for i in own:
        own[lower] = spare[upper] = i
        below = values[i] <= middle
        lower, upper = lower + below, upper + (not below)
    for i in range(upper):
        own[lower + i] = spare[i]
    return lower
