"""Growing a tree whose cuts follow the data: greedily by Gini impurity, at medians, or at uniform ranks.

The points come sorted along each coordinate, in d `lists`. A node owns the same run of all, and a cut divides
each list without disturbing its order. So a cut is chosen by ranks alone, and keeps every digit of X. It falls
halfway between two neighbouring values that differ: equal points are never parted.
"""

import heapq
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import inlined, kernel

LEAF = -1
_U = np.uint64


class FittedTree(NamedTuple):
    """A grown tree, as arrays with an entry for each node. Node 0 is the root."""

    axis: Array  # the coordinate of each node's cut, or LEAF
    cut: Array  # points at or below it go to child, and the others to child + 1
    child: Array


class _Growth(NamedTuple):
    """A tree while it grows, with the sorted points and some room to work in."""

    x: Array
    lists: Array  # (d, n): the points in order along each coordinate
    start: Array  # a node's run of every list
    stop: Array
    axis: Array
    cut: Array
    child: Array
    axes: Array  # the coordinates, in the order last tried
    goes_left: Array
    spare: Array


def _begin(x: Array, lists: Array, leaves: int) -> _Growth:
    """Return a tree that is only a root holding all the (d, n) points x, with room for so many leaves."""
    (d, n), room = x.shape, 2 * leaves
    start, stop = np.zeros((2, room), np.int64)
    stop[0] = n
    return _Growth(
        np.ascontiguousarray(x), lists.copy(), start, stop,
        np.full(room, LEAF, np.int32), np.zeros(room), np.zeros(room, np.int32),
        np.arange(d), np.empty(n, np.uint8), np.empty(n, np.uint32),
    )  # fmt: skip


def _end(growth: _Growth, nodes: int) -> FittedTree:
    """Return the first `nodes` nodes as a finished tree."""
    return FittedTree(growth.axis[:nodes].copy(), growth.cut[:nodes].copy(), growth.child[:nodes].copy())


def grow_greedy(
    x: Array, lists: Array, y: Array, weight: Array, k: int | None, min_leaf: int, max_features: int,
    rng: np.random.Generator,
) -> FittedTree:  # fmt: skip
    """Return the tree of the k cuts that lower the Gini impurity most, made best first. With no k, all are made.

    x is (d, n), and `lists` sorts it along each coordinate. Point i counts weight[i] times, but once towards
    `min_leaf`.
    """
    n = x.shape[1]
    leaves = max(n if k is None else min(k + 1, n), 1)
    growth, counts = _begin(x, lists, leaves), np.column_stack([weight, weight * y]).astype(np.int32)
    return _end(growth, _grow_greedy(growth, counts, leaves, min(min_leaf, n + 1), max_features, rng))


def grow_by_rank(x: Array, lists: Array, budget: float, median: bool, rng: np.random.Generator) -> FittedTree:
    """Return a tree on the (d, n) points x that cuts uniform coordinates and ignores the labels.

    With `median` it cuts at medians to a depth of `budget`, and otherwise `budget` times at a uniform rank.
    """
    n = x.shape[1]
    growth = _begin(x, lists, int(min(2 ** min(budget, 64) if median else budget + 1, n)))
    return _end(growth, _grow_by_rank(growth, float(budget), median, rng))


@inlined
def _divide(growth: _Growth, node: int, j: int, middle: int, child: int) -> None:
    """Cut the node along coordinate j just before place `middle` of that list, into the nodes child and child + 1."""
    start, stop, lists = growth.start[node], growth.stop[node], growth.lists
    below, above = growth.x[j, lists[j, middle - 1]], growth.x[j, lists[j, middle]]
    cut = below / 2 + above / 2
    growth.axis[node], growth.cut[node], growth.child[node] = j, cut if below <= cut < above else below, child
    growth.start[child], growth.stop[child] = start, middle
    growth.start[child + 1], growth.stop[child + 1] = middle, stop
    if len(lists) == 1:
        return
    for place in range(start, stop):
        growth.goes_left[lists[j, _U(place)]] = place < middle
    for other in range(len(lists)):
        if other != j:
            left, right = _U(start), _U(0)
            for place in range(_U(start), _U(stop)):
                point = lists[other, left] = growth.spare[right] = lists[other, place]
                step = _U(growth.goes_left[point])
                left, right = left + step, right + _U(1) - step
            for place in range(right):
                lists[other, left + _U(place)] = growth.spare[place]


@inlined
def _next_axis(axes: Array, tried: int, uniform: float) -> int:
    """Return a uniform coordinate of those not yet tried, by one step of a Fisher–Yates shuffle of `axes`."""
    drawn = tried + int(uniform * (len(axes) - tried))
    axes[tried], axes[drawn] = axes[drawn], axes[tried]
    return int(axes[tried])


@inlined
def _varies(growth: _Growth, j: int, first: int, last: int) -> bool:
    """Return whether coordinate j differs between the places `first` and `last` of its sorted list."""
    return bool(growth.x[j, growth.lists[j, first]] < growth.x[j, growth.lists[j, last]])


@kernel
def _grow_greedy(
    growth: _Growth, counts: Array, leaves: int, min_leaf: int, max_features: int, rng: np.random.Generator
) -> int:
    """Grow the tree in place, up to so many leaves, and return its number of nodes."""
    d, nodes, judged = len(growth.lists), 1, 0
    best_first = leaves < len(counts)  # otherwise every cut is made, and depth first stays in the cache
    waiting = [(0.0, 0, 0, 0)][:0]  # each leaf's best cut: (−gain, leaf, coordinate, place)
    while nodes < 2 * leaves - 1:
        for node in range(judged, nodes):
            start, stop, n, plus = growth.start[node], growth.stop[node], 0, 0
            for place in range(_U(start), _U(stop)):
                n, plus = n + counts[growth.lists[0, place], 0], plus + counts[growth.lists[0, place], 1]
            best, axis, middle = -1.0, LEAF, 0
            tried, varied = 0, False
            while 0 < plus < n and stop - start >= 2 * min_leaf and tried < d and (tried < max_features or not varied):
                j = _next_axis(growth.axes, tried, rng.random())
                tried += 1
                if _varies(growth, j, start, stop - 1):
                    varied = True
                    gain, before = _best_cut(growth, counts, j, start, stop, min_leaf, n, plus)
                    if gain > best:
                        best, axis, middle = gain, j, before
            if axis != LEAF:
                heapq.heappush(waiting, (-best if best_first else -float(node), node, axis, middle))
        if not waiting:
            break
        _, node, axis, middle = heapq.heappop(waiting)
        _divide(growth, node, axis, middle, nodes)
        judged, nodes = nodes, nodes + 2
    return nodes


@inlined
def _best_cut(
    growth: _Growth, counts: Array, j: int, start: int, stop: int, min_leaf: int, n: int, plus: int
) -> tuple[float, int]:
    """Return the greatest fall in Σ N·η̂(1 − η̂) from a cut along coordinate j, and the first place that gives it.

    The fall is −1 if no cut is allowed. With L of the n points on the left, P of them +1, it is (P·n − plus·L)² /
    (n·L·(n − L)).
    """
    best, middle, left, left_plus = -1.0, 0, 0, 0
    for place in range(start, stop - min_leaf):
        point = growth.lists[j, _U(place)]
        left, left_plus = left + counts[point, 0], left_plus + counts[point, 1]
        gain = float(left_plus * n - plus * left) ** 2 / float(left * (n - left))
        if gain > best and place + 1 - start >= min_leaf and _varies(growth, j, place, place + 1):
            best, middle = gain, place + 1
    return best / n if middle else -1.0, middle


@kernel
def _grow_by_rank(growth: _Growth, budget: float, median: bool, rng: np.random.Generator) -> int:
    """Grow the tree in place, and return its number of nodes.

    Choosing k times among the current leaves is a Pólya urn, so a node's other cuts divide uniformly between its
    children.
    """
    d, nodes, waiting = len(growth.lists), 1, [(0, budget)]
    while waiting:
        node, budget = waiting.pop()
        start, stop = growth.start[node], growth.stop[node]
        for tried in range(d if budget > 0 and stop - start > 1 else 0):
            j = _next_axis(growth.axes, tried, rng.random())
            if _varies(growth, j, start, stop - 1):
                if median:  # a coin places the middle point of an odd number
                    rank, left, right = (stop - start + (rng.random() < 0.5)) // 2, budget - 1, budget - 1
                else:
                    rank, left = 1 + int(rng.random() * (stop - start - 1)), np.floor(rng.random() * budget)
                    right = budget - 1 - left
                _divide(growth, node, j, _nearest_gap(growth, j, start, stop, start + rank), nodes)
                waiting += [(nodes + 1, right), (nodes, left)]
                nodes += 2
                break
    return nodes


@inlined
def _nearest_gap(growth: _Growth, j: int, start: int, stop: int, place: int) -> int:
    """Return the place nearest to `place` whose value is above the one before it. Of two such, it is the lower."""
    for away in range(stop - start):
        if place - away > start and _varies(growth, j, place - away - 1, place - away):
            return place - away
        if place + away < stop and _varies(growth, j, place + away - 1, place + away):
            return place + away
    return LEAF


@kernel
def leaves_of(tree: FittedTree, x: Array) -> Array:
    """Return the (n,) leaves of the (d, n) points. They go down together, so that the inner loop has no branch."""
    n = x.shape[1]
    leaf, points, spare = np.empty(n, np.int32), np.empty(n, np.uint32), np.empty(n, np.uint32)
    for i in range(n):
        points[i] = i
    waiting = [(0, 0, n)]
    while waiting:
        node, start, stop = waiting.pop()
        j, cut, child = tree.axis[node], tree.cut[node], int(tree.child[node])
        if j == LEAF:
            for place in range(_U(start), _U(stop)):
                leaf[points[place]] = node
        elif start < stop:
            left, right = start, 0
            for place in range(_U(start), _U(stop)):
                point = points[_U(left)] = spare[_U(right)] = points[place]
                below = x[_U(j), point] <= cut
                left, right = left + below, right + (not below)
            for moved in range(right):
                points[_U(left + moved)] = spare[moved]
            waiting.append((child + 1, left, stop))
            waiting.append((child, start, left))
    return leaf


@kernel
def boxes(tree: FittedTree, leaf: Array, d: int) -> tuple[Array, Array, Array]:
    """Return the (d, n) lowest and highest corners of the n given leaves, and their (n,) depths.

    The corners are in the coordinates of X, and infinite where no cut bounds them.
    """
    parent = np.zeros(len(tree.axis), np.int64)
    for node in range(len(tree.axis)):
        if tree.axis[node] != LEAF:
            parent[tree.child[node]] = parent[tree.child[node] + 1] = node
    low, high, depth = np.full((d, len(leaf)), -np.inf), np.full((d, len(leaf)), np.inf), np.zeros(len(leaf))
    for i in range(len(leaf)):
        node = int(leaf[i])
        while node:
            side = high if node == tree.child[parent[node]] else low
            node = parent[node]
            if np.isinf(side[tree.axis[node], i]):  # the deepest cut on a side is its face
                side[tree.axis[node], i] = tree.cut[node]
            depth[i] += 1
    return low, high, depth
