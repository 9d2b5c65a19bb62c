"""Growing a tree whose cuts follow the data: greedily by squares, at medians, or at uniform ranks.

The points come sorted along each coordinate, in d `lists`. A node owns the same run of all, and a cut divides
each list without disturbing its order. So a cut is chosen by ranks alone, and keeps every digit of X. It falls
halfway between two neighbouring values that differ: equal points are never parted.
"""

import heapq
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import inlined, kernel

LEAF = -1  # in place of a coordinate or a place to cut, where there is none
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
    start: Array  # a node's points are lists[:, start:stop]
    stop: Array
    axis: Array
    cut: Array
    child: Array
    axes: Array  # the coordinates, in the order last tried
    goes_left: Array
    spare: Array


def _begin(x: Array, lists: Array, leaves: int) -> _Growth:
    """Return a tree that is only a root holding all the (d, n) points x, with room for so many leaves.

    Row j of the (d, n) `lists` holds the points' indices in the order of coordinate j.
    """
    (d, n), room = x.shape, 2 * leaves
    start, stop = np.zeros((2, room), np.int64)
    stop[0] = n
    return _Growth(
        np.ascontiguousarray(x), lists.copy(), start, stop,
        np.full(room, LEAF, np.int32), np.zeros(room), np.zeros(room, np.int32),
        np.arange(d), np.empty(n, np.uint8), np.empty(n, np.uint32),
    )  # fmt: skip


@kernel
def sublists(lists: Array, chosen: Array) -> Array:
    """Return the (d, n) indices that sort a subset of n points along each coordinate, without sorting again.

    `lists` holds those indices for all points, and `chosen` the distinct indices of the subset. In the result a point
    is known by its place in `chosen`.
    """
    n = len(chosen)
    number, kept = np.full(lists.shape[1], n, np.uint32), np.empty((len(lists), n + 1), np.uint32)
    for i in range(n):
        number[chosen[i]] = i
    for j in range(len(lists)):
        place = _U(0)
        for point in lists[j]:
            kept[j, place] = own = number[point]
            place += _U(own < n)
    return kept[:, :n]


def _end(growth: _Growth, nodes: int) -> FittedTree:
    """Return the finished tree: the cuts and children of the first `nodes` nodes, without the room for growing."""
    return FittedTree(growth.axis[:nodes].copy(), growth.cut[:nodes].copy(), growth.child[:nodes].copy())


def grow_greedy(
    x: Array, lists: Array, y: Array, weight: Array, k: int | None, min_leaf: int, max_features: int,
    rng: np.random.Generator,
) -> FittedTree:  # fmt: skip
    """Return the tree of the k cuts that lower the sum of squares most, made best first. With no k, all are made.

    x is (d, n), and `lists` sorts it along each coordinate. y holds booleans, real numbers, or classes as uint8. For
    labels the sum of squares is Gini's impurity. Point i counts weight[i] times, but once towards `min_leaf`.
    """
    n = x.shape[1]
    leaves = max(n if k is None else min(k + 1, n), 1)
    growth = _begin(x, lists, leaves)
    classes = np.empty((2, int(y.max(initial=0)) + 1)) if y.dtype == np.uint8 else None
    pairs = np.empty((n, 2), float if y.dtype.kind == "f" else np.int32)  # side by side, one fetch brings both
    pairs[:, 0], pairs[:, 1] = weight, y
    return _end(growth, _grow_greedy(growth, pairs, classes, leaves, min(min_leaf, n + 1), max_features, rng))


def grow_by_rank(x: Array, lists: Array, budget: float, median: bool, rng: np.random.Generator) -> FittedTree:
    """Return a tree on the (d, n) points x that cuts uniformly chosen coordinates and ignores the labels.

    `lists` holds the (d, n) indices that sort x along each coordinate. With `median` it cuts at medians to a depth of
    `budget`. Otherwise it tries `budget` times to cut a random leaf at a uniform rank.
    """
    growth = _begin(x, lists, int(min(2 ** min(budget, 64) if median else budget + 1, x.shape[1])))
    return _end(growth, (_grow_by_medians if median else _grow_by_turns)(growth, float(budget), rng))


@inlined
def _divide(growth: _Growth, node: int, j: int, middle: int, child: int, least: int) -> None:
    """Cut a node in two, in place: its points before place `middle` in the order of coordinate j go left.

    The halves become the nodes `child` and `child` + 1, and their points stay sorted on every coordinate. That is
    skipped if both have fewer than `least` points, as such nodes are never cut.
    """
    start, stop, lists = growth.start[node], growth.stop[node], growth.lists
    below, above = growth.x[j, lists[j, middle - 1]], growth.x[j, lists[j, middle]]
    cut = below / 2 + above / 2
    growth.axis[node], growth.cut[node], growth.child[node] = j, cut if below <= cut < above else below, child
    growth.start[child], growth.stop[child] = start, middle
    growth.start[child + 1], growth.stop[child + 1] = middle, stop
    if len(lists) == 1 or max(middle - start, stop - middle) < least:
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
    """Return a random coordinate of those not yet tried, by one step of a Fisher–Yates shuffle of `axes` in place.

    The first `tried` entries of `axes` have been tried, and `uniform` is a random number in [0, 1).
    """
    drawn = tried + int(uniform * (len(axes) - tried))
    axes[tried], axes[drawn] = axes[drawn], axes[tried]
    return int(axes[tried])


@inlined
def _varies(growth: _Growth, j: int, first: int, last: int) -> bool:
    """Return whether the points at the places `first` ≤ `last` in the order of coordinate j differ in it."""
    return bool(growth.x[j, growth.lists[j, first]] < growth.x[j, growth.lists[j, last]])


@kernel
def _grow_greedy(
    growth: _Growth, pairs: Array, classes: Array | None, leaves: int, min_leaf: int, max_features: int,
    rng: np.random.Generator,
) -> int:  # fmt: skip
    """Grow the tree in place by the cuts that lower the sum of squares most, and return its number of nodes.

    It stops at `leaves` leaves. A cut is the best on `max_features` random coordinates that leaves `min_leaf` points a
    side. Row i of the (n, 2) `pairs` holds how often point i counts, and its response y. `classes` is (2, K) room for
    totals by class, or None if y is binary or real.
    """
    d, nodes, judged = len(growth.lists), 1, 0
    # Two coordinates can part the same points. Sums of real numbers then differ by rounding, which must not decide.
    margin = 1 + 1e-12 * (pairs.itemsize > 4)
    best_first = leaves < len(pairs)  # otherwise every cut is made, and depth first stays in the cache
    waiting = [(0.0, 0, 0, 0)][:0]  # each leaf's best cut: (−gain, leaf, coordinate, place)
    while nodes < 2 * leaves - 1:
        for node in range(judged, nodes):
            start, stop = growth.start[node], growth.stop[node]
            if stop - start < 2 * min_leaf:
                continue
            level, n, total, mixed = pairs[growth.lists[0, start], 1], 0, 0, False  # sums about a level keep digits
            for place in range(_U(start), _U(stop)):
                weight, y = pairs[growth.lists[0, place], 0], pairs[growth.lists[0, place], 1]
                n, total, mixed = n + weight, total + weight * (y - level), mixed | (y != level)
            best, axis, middle = -1.0, LEAF, 0
            tried, varied = 0, False
            while mixed and tried < d and (tried < max_features or not varied):
                j = _next_axis(growth.axes, tried, rng.random())
                tried += 1
                if _varies(growth, j, start, stop - 1):
                    varied = True
                    for ties in (False, True):  # to look for them is slow, and needless unless the best cut parts one
                        gain, before = _best_cut(growth, pairs, classes, j, node, min_leaf, (level, n, total), ties)
                        if not before or _varies(growth, j, before - 1, before):
                            break
                    if gain > best * margin:
                        best, axis, middle = gain, j, before
            if axis != LEAF:
                heapq.heappush(waiting, (-best if best_first else -float(node), node, axis, middle))
        if not waiting:
            break
        _, node, axis, middle = heapq.heappop(waiting)
        _divide(growth, node, axis, middle, nodes, 2 * min_leaf)
        judged, nodes = nodes, nodes + 2
    return nodes


@inlined
def _best_cut(
    growth: _Growth, pairs: Array, classes: Array | None, j: int, node: int, min_leaf: int,
    sums: tuple[float, float, float], ties: bool,
) -> tuple[float, int]:  # fmt: skip
    """Return the greatest fall in a node's sum of squares by a cut on coordinate j, and the first place that gives it.

    The cut falls just before that place in the coordinate's order. The result is (−1, 0) if no cut leaves `min_leaf`
    points a side. Only with `ties` does it skip the places between equal values. `pairs` and `classes` are as in
    `_grow_greedy`.

    `sums` holds a reference level of y, the node's count n, and its total T of y − level. With a count L and a total S
    on the left, the fall is (S·n − T·L)² / (n·L·(n − L)). Classes add one such term each.
    """
    (level, n, total), start, stop = sums, growth.start[node], growth.stop[node]
    best, middle, left, left_total = -1.0, 0, 0, 0
    if classes is not None:
        classes[:] = 0
        for place in range(start, stop):
            classes[0, pairs[growth.lists[j, place], 1]] += pairs[growth.lists[j, place], 0]
    for place in range(start, stop - min_leaf):
        point, squares = growth.lists[j, _U(place)], 0.0
        weight, y = pairs[point, 0], pairs[point, 1]
        left += weight
        if classes is None:
            left_total += weight * (y - level)
            squares = float(left_total * n - total * left) ** 2
        else:
            classes[1, y] += weight
            for c in range(classes.shape[1]):
                squares += (classes[1, c] * n - classes[0, c] * left) ** 2
        gain = squares / float(left * (n - left))
        if place + 1 - start >= min_leaf and (not ties or _varies(growth, j, place, place + 1)):
            middle += (place + 1 - middle) * (gain > best)  # a branch here would often be mispredicted
            best = max(best, gain)
    return best / n if middle else -1.0, middle


@kernel
def _varying_axis(growth: _Growth, node: int, rng: np.random.Generator) -> int:
    """Return a random coordinate of those in which the node's points differ, or LEAF (−1) if there is none."""
    start, stop = growth.start[node], growth.stop[node]
    for tried in range(len(growth.lists) if stop - start > 1 else 0):
        j = _next_axis(growth.axes, tried, rng.random())
        if _varies(growth, j, start, stop - 1):
            return j
    return LEAF


@kernel
def _grow_by_medians(growth: _Growth, depth: float, rng: np.random.Generator) -> int:
    """Cut every node at the median of a random coordinate, down to this depth, in place. Return the number of nodes."""
    nodes, waiting = 1, [(0, depth)]
    while waiting:
        node, depth = waiting.pop()
        j = _varying_axis(growth, node, rng) if depth > 0 else LEAF
        if j != LEAF:
            start, stop = growth.start[node], growth.stop[node]
            rank = (stop - start + (rng.random() < 0.5)) // 2  # a coin places the middle point of an odd number
            _divide(growth, node, j, _nearest_gap(growth, j, start, stop, start + rank), nodes, 2)
            waiting += [(nodes + 1, depth - 1), (nodes, depth - 1)]
            nodes += 2
    return nodes


@kernel
def _grow_by_turns(growth: _Growth, turns: float, rng: np.random.Generator) -> int:
    """Try `turns` times to cut a random leaf at a uniform rank, in place, and return the number of nodes.

    A turn that falls to a leaf which cannot be cut is lost. Such leaves leave the list `uncut`, and the turns that fall
    to them are skipped in one geometric draw, so the work does not grow with their number.
    """
    nodes, uncut = 1, [0]
    while uncut:
        turns -= 1 + np.floor(rng.standard_exponential() / -np.log1p(-len(uncut) / (nodes // 2 + 1)))
        if turns < 0:
            break
        i = int(rng.random() * len(uncut))
        node, uncut[i] = uncut[i], uncut[-1]
        uncut.pop()
        j = _varying_axis(growth, node, rng)
        if j != LEAF:
            start, stop = growth.start[node], growth.stop[node]
            rank = 1 + int(rng.random() * (stop - start - 1))
            _divide(growth, node, j, _nearest_gap(growth, j, start, stop, start + rank), nodes, 2)
            uncut += [nodes, nodes + 1]
            nodes += 2
    return nodes


@inlined
def _nearest_gap(growth: _Growth, j: int, start: int, stop: int, place: int) -> int:
    """Return the place nearest to `place` at which a cut on coordinate j parts no equal values.

    Places count in that coordinate's order, where the node's points run from `start` to `stop`, and a cut falls just
    before its place. Of two equally near, it is the lower. It is LEAF (−1) if all the node's values are equal.
    """
    for away in range(stop - start):
        if place - away > start and _varies(growth, j, place - away - 1, place - away):
            return place - away
        if place + away < stop and _varies(growth, j, place + away - 1, place + away):
            return place + away
    return LEAF


@kernel
def leaves_of(tree: FittedTree, x: Array) -> Array:
    """Return the (n,) node numbers of the leaves that hold the (d, n) points x.

    The points go down the tree together, so that the inner loop has no branch.
    """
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
def prune(tree: FittedTree, count: Array) -> None:
    """Move each cut that has no point on one side to infinity, in place, so that the other side takes over its cell.

    `count` holds the number of points in each leaf.
    """
    count = count.copy()
    for node in range(len(tree.axis) - 1, -1, -1):  # children come after their parent
        if tree.axis[node] != LEAF:
            left, right = count[tree.child[node]], count[tree.child[node] + 1]
            count[node] = left + right
            if not left or not right:
                tree.cut[node] = np.inf if left else -np.inf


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
            depth[i] += np.isfinite(tree.cut[node])  # a pruned cut is infinite
    return low, high, depth
