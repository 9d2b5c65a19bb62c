"""Compiled searches of a k-d tree: the totals of the responses over the k nearest points, or under a kernel.

The radius of the ball that holds k points moves no farther than its centre does. So when queries come in
spatial order, the last radius confines the next to a thin shell. Nodes of the k-d tree inside the shell are
counted whole, those outside are skipped, and only the points within it are compared with one another.

Of points at equal distance, the earlier in the sample is the nearer. A point is known by its position in the tree's
order. Distances are squared throughout. Those of boxes and of points add their terms in one order, so that rounding
never puts a point outside its box's bounds. A total has C columns: one for each class, or else just one.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from consist.common.arrays import Array
from consist.common.jit import inlined, kernel
from consist.rules.neighbors.kd_tree import KdTree

BLOCK = 64  # as in kd_tree, whose changes this file's cache would not notice
_U = np.uint64
WINDOW, EPANECHNIKOV, GAUSSIAN = range(3)
_FEW = 16  # neighbours; with no more, a shell is so thick that taking the whole ball is quicker (measured)


class Responses(NamedTuple):
    """The responses of a k-d tree's points, in the forms that a search reads."""

    y: Array  # (m,) floats, by position: 0 or 1, a real number, or the number of a class
    totals: Array  # (nodes, C)
    masks: Array  # (nodes, C): a bit for each of a leaf's points that counts in the column. Real responses have none


class _Shell(NamedTuple):
    """Scratch arrays for one search. The shell holds the candidates, whose distances are near the kth neighbour's."""

    distance: Array  # of the points in the shell
    position: Array
    work: Array  # for selecting among them
    block: Array  # the distances of one leaf
    stack: Array  # nodes still to visit
    gaps: Array  # and their distances
    buckets: Array  # for ranking the points
    ranked: Array  # their positions, from the nearest on


def arranged(tree: KdTree, y: Array, columns: int) -> Responses:
    """Return the (m,) responses y in the k-d tree's order, with their totals in each node and bit masks for each leaf.

    `columns` is the width of a total: the number of classes, or 1 for a binary or real response. With the totals a
    search can count a whole node at once. y holds floats only if the response is real, and then there are no masks.
    """
    totals = np.zeros((len(tree.child), columns))
    masks = np.zeros((len(totals), 0 if y.dtype.kind == "f" else columns), _U)
    _fill(tree, responses := Responses(y[tree.order].astype(float, copy=False), totals, masks))
    return responses


def count_nearest(tree: KdTree, responses: Responses, queries: KdTree, k: int) -> tuple[Array, Array]:
    """Return the (C, n) totals of the responses of n queries' k nearest points, and the kth's (n,) squared distances.

    `tree` holds the training points and `queries` the test points. C is the number of classes, or else 1.
    """
    (totals,), radii, _ = _searched(tree, responses, queries, np.ones((1, k)), ranks=False)
    return totals, radii


def weigh_nearest(tree: KdTree, responses: Responses, queries: KdTree, weights: Array) -> tuple[Array, Array]:
    """Return weighted totals of the responses of n queries' k nearest points, and the kth's (n,) squared distances.

    `weights` is (rows, k), and the ith nearest point counts weights[row, i], up to the row's first 0. The totals are
    (rows, C, n), where C is the number of classes, or else 1.
    """
    return _searched(tree, responses, queries, weights)[:2]


def list_nearest(tree: KdTree, queries: KdTree, k: int) -> Array:
    """Return the (n, k) indices in the sample of the k points of `tree` nearest to each of n queries, nearest first."""
    unread = Responses(np.empty(0), np.empty((0, 1)), np.empty((0, 1), _U))
    return _searched(tree, unread, queries, np.empty((0, k)), lists=True)[2]


def _searched(
    tree: KdTree, responses: Responses, queries: KdTree, weights: Array, ranks: bool = True, lists: bool = False
) -> tuple[Array, Array, Array]:
    """Find the k nearest points of n queries, where `weights` has a row of k weights by rank for each wanted total.

    Return the (rows, C, n) weighted totals of their responses, the (n,) squared distances of the kth, and their (n, k)
    indices, which are (n, 0) without `lists`. Without `ranks` they are not sorted, and all weights must be 1.
    """
    (d, n), (rows, k), levels = queries.x.shape, weights.shape, tree.depth + 2
    room = 2 * k + 2 * BLOCK
    shell = _Shell(
        np.empty(room), np.empty(room, np.int64), np.empty(2 * room), np.empty(BLOCK), np.empty(levels, np.int64),
        np.empty(levels), np.empty(3 * k * ranks + 2, np.uint32), np.empty(room * ranks, np.int64),
    )  # fmt: skip
    found = np.empty((n, rows, responses.totals.shape[1])), np.empty(n), np.empty((n, k * lists), np.uint32)
    _walk(tree, responses, queries, weights, ranks, shell, np.zeros(d), *found)
    return np.moveaxis(found[0], 0, -1), found[1], found[2]


@kernel
def _fill(tree: KdTree, responses: Responses) -> None:
    """Fill in, within `responses`, each node's totals of the responses and each leaf's bit masks of the labels."""
    y, totals, masks = responses
    for node in range(len(tree.child) - 1, -1, -1):
        child = tree.child[node]
        if child:
            for column in range(totals.shape[1]):
                totals[node, column] = totals[child, column] + totals[child + 1, column]
            continue
        for i in range(tree.start[node], tree.stop[node]):
            column, value = _entry(y[i], totals.shape[1])
            totals[node, column] += value
            if masks.shape[1]:
                masks[node, column] |= _U(value) << _U(i - tree.start[node])


@inlined
def _entry(y: float, columns: int) -> tuple[Any, float]:
    """Return the column of a total in which the response y counts, and what it adds there.

    With several `columns`, y is a class and adds 1 to its own. With one, it adds its value to column 0.
    """
    return (_U(y), 1.0) if columns > 1 else (_U(0), y)


@inlined
def _add_node(responses: Responses, node: int, total: Array) -> None:
    """Add the responses of all points of a node to the (C,) total."""
    for column in range(len(total)):
        total[column] += responses.totals[_U(node), column]


@inlined
def _add_some(responses: Responses, leaf: int, start: int, chosen: Any, total: Array) -> None:
    """Add to the (C,) total the responses of those points of a leaf that have a bit in the mask `chosen`.

    Bit i stands for the point at position `start` + i in the tree's order, where the leaf begins.
    """
    for column in range(responses.masks.shape[1]):
        total[column] += _ones(chosen & responses.masks[_U(leaf), column])
    while chosen and not responses.masks.shape[1]:
        total[0] += responses.y[_U(start) + _lowest_bit(chosen)]
        chosen &= chosen - _U(1)


@inlined
def _add_listed(y: Array, positions: Array, weights: Array, total: Array) -> None:
    """Add y[positions[i]] times weights[i] to the (C,) total, or to its class's column, up to the first weight of 0."""
    single = 0.0  # a lone column is summed in a register
    for i in range(len(weights)):
        if not weights[i]:
            break
        if len(total) > 1:
            total[_U(y[_U(positions[i])])] += weights[i]
        else:
            single += weights[i] * y[_U(positions[i])]
    total[0] += single


@kernel
def _walk(
    tree: KdTree, responses: Responses, queries: KdTree, weights: Array, ranks: bool, shell: _Shell, x: Array,
    totals: Array, radii: Array, listed: Array,
) -> None:  # fmt: skip
    """Find the k nearest points of each of n queries in turn, starting from the radius that the one before needed.

    It fills in the (n, rows, C) `totals` of their responses under the (rows, k) `weights`, the (n,) squared `radii`,
    and their indices in `listed` if that has columns. With `ranks` they are sorted by distance. `shell` and `x` are
    scratch space.
    """
    d, k, radius, before = len(x), weights.shape[1], np.inf, -1
    whole_nodes = k > _FEW and not ranks
    for query in queries.order:
        moved, step, total = before < 0, 0.0, totals[query]
        for j in range(d):
            moved |= queries.x[j, query] != x[j]
            step = _extended(tree, step, queries.x[j, query] - x[j])
            x[j] = queries.x[j, query]
        # The radius mostly moves far less than it can, so try a shell of a few of its standard deviations first, which
        # are radius/(d·√k). The last try cannot fail. Timing set the factors, and they change no result.
        last, step, found = np.sqrt(radius), np.sqrt(step), not moved
        reach = min(step, (4 if k > BLOCK else 2) * last / (d * np.sqrt(k)))
        while not found:
            inner, total[:] = (last - reach) ** 2 if whole_nodes and reach < last < np.inf else 0.0, 0.0
            wanted, kept = _search(tree, responses, x, k, inner, (last + reach) ** 2, shell, total[0])
            found = 0 < wanted <= kept
            if found and ranks:
                radius = _rank(shell, tree.order, kept, k)
                for row in range(len(weights)):
                    _add_listed(responses.y, shell.ranked, weights[row], total[row])
            elif found:
                radius = _keep_nearest(shell, tree.order, kept, wanted)[0]
                _add_listed(responses.y, shell.position, weights[0, :wanted], total[0])
            reach = step if reach < step else np.inf
        if not moved:
            for row, column in np.ndindex(total.shape):
                total[row, column] = totals[before, row, column]
        radii[query], before = radius, query
        for rank in range(listed.shape[1]):
            listed[query, rank] = tree.order[shell.ranked[rank]]


@inlined
def _extended(tree: KdTree, squared: float, gap: float) -> float:
    """Return the squared distance `squared`, in the tree's norm, after one more coordinate that differs by `gap`."""
    return max(squared, gap * gap) if tree.max_norm else squared + gap * gap


@inlined
def _nearest(tree: KdTree, node: int, x: Array) -> float:
    """Return the squared distance from the point x to the nearest point of the node's box."""
    total = 0.0
    for j in range(len(x)):
        total = _extended(tree, total, min(max(x[j], tree.box[_U(node), j, 0]), tree.box[_U(node), j, 1]) - x[j])
    return total


@inlined
def _farthest(tree: KdTree, node: int, x: Array) -> float:
    """Return the squared distance from the point x to the farthest corner of the node's box."""
    total = 0.0
    for j in range(len(x)):
        total = _extended(tree, total, max(x[j] - tree.box[_U(node), j, 0], tree.box[_U(node), j, 1] - x[j]))
    return total


def _distances_code(typing: Any, blocks: Any, span: Any, x: Any, block: Any, limits: Any, max_norm: Any) -> Any:
    """Return the numba signature and the LLVM code of `_distances`, which measures from x to all of a leaf's points.

    That stores in `block` the squared distances to the leaf whose (start, size) in `blocks` is `span`. It returns two
    bit masks: of the distances below limits[0], and of those not above limits[1]. `typing` is numba's context.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit the code that stores a leaf's squared distances, and return the LLVM tuple of its two bit masks."""
        lanes = ir.VectorType(ir.DoubleType(), BLOCK)
        rows, centre, out = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3))

        def everywhere(value: Any) -> Any:
            """Return an LLVM vector that repeats this value once for each point of a block."""
            first = builder.insert_element(ir.Constant(lanes, None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), BLOCK), None))

        (d,), (start, size) = (cgutils.unpack_tuple(builder, pair) for pair in (centre.shape, arguments[1]))
        total = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))

        def over_coordinates(join: Any) -> None:
            """Emit a loop that combines the coordinates' squared differences by `join`, a sum or a max."""
            with cgutils.for_range(builder, d) as loop:
                row = builder.gep(rows.data, [builder.add(builder.mul(start, d), builder.mul(loop.index, size))])
                gap = builder.fsub(
                    builder.load(builder.bitcast(row, lanes.as_pointer()), align=8),
                    everywhere(builder.load(builder.gep(centre.data, [loop.index]))),
                )
                builder.store(join(builder.load(total), builder.fmul(gap, gap)), total)

        with builder.if_else(arguments[5]) as (in_max_norm, in_euclidean_norm):
            with in_max_norm:
                over_coordinates(lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
            with in_euclidean_norm:
                over_coordinates(builder.fadd)
        found = builder.load(total)
        builder.store(found, builder.bitcast(out.data, lanes.as_pointer()), align=8)
        tests = zip(("<", "<="), map(everywhere, cgutils.unpack_tuple(builder, arguments[4])), strict=True)
        masks = [builder.bitcast(builder.fcmp_ordered(test, found, limit), ir.IntType(BLOCK)) for test, limit in tests]
        return context.make_tuple(builder, signature.return_type, masks)

    return types.UniTuple(types.uint64, 2)(blocks, span, x, block, limits, types.boolean), generate


def _ones_code(typing: Any, mask: Any) -> Any:
    """Return the signature and the LLVM code of `_ones`, which counts the set bits of a mask."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


# Fills `block` with the distances from x to the leaf of span (start, size), summed in vector registers.
# Returns the masks of those below the first of two limits, and of those not above the second.
_distances = intrinsic(_distances_code)
_ones = intrinsic(_ones_code)


@inlined
def _lowest_bit(mask: Any) -> Any:
    """Return the number of the lowest set bit of a mask."""
    return _U(_ones(~mask & (mask - _U(1))))


@inlined
def _search(
    tree: KdTree, responses: Responses, x: Array, k: int, inner: float, outer: float, shell: _Shell, total: Array
) -> tuple[int, int]:
    """Search for the k nearest points of x, supposing that the kth's squared distance is from `inner` to `outer`.

    The responses of points nearer than `inner` are added to the (C,) `total`, and the points between the two limits are
    left in `shell` as candidates. Return the number of neighbours still wanted, and the number of candidates. The
    supposition was right if 0 < wanted ≤ candidates.
    """
    stack, gaps, block = shell.stack, shell.gaps, shell.block
    wanted, kept, latest = k, 0, len(tree.order)  # `latest` is the last place in the sample that counts at `outer`
    stack[0], gaps[0], top = 0, 0.0, 0
    while top >= 0 and wanted > 0:
        node, gap = stack[top], gaps[top]
        top -= 1
        if gap > outer or (gap == outer and tree.earliest[node] > latest):
            continue
        start, size, child = tree.start[node], tree.stop[node] - tree.start[node], tree.child[node]
        if gap < inner and _farthest(tree, node, x) < inner:
            wanted -= size
            _add_node(responses, node, total)
        elif child:
            left, right = _nearest(tree, child, x), _nearest(tree, child + 1, x)
            stack[top + 1], gaps[top + 1] = child + (left <= right), max(left, right)
            top += max(left, right) <= outer
            stack[top + 1], gaps[top + 1] = child + (left > right), min(left, right)
            top += min(left, right) <= outer
        else:
            inside, within = _distances(tree.blocks, (start, size), x, block, (inner, outer), tree.max_norm)
            present = ~_U(0) >> _U(BLOCK - size)
            if gap < inner:
                wanted -= _ones(inside & present)
                _add_some(responses, node, start, inside & present, total)
            between = within & ~inside & present
            while between:
                i = _lowest_bit(between)
                shell.distance[_U(kept)], shell.position[_U(kept)] = block[i], _U(start) + i
                between, kept = between & (between - _U(1)), kept + 1
            if kept >= 2 * wanted > 0:
                outer, latest = _keep_nearest(shell, tree.order, kept, wanted)
                kept = wanted
    return wanted, kept


@inlined
def _keep_nearest(shell: _Shell, order: Array, n: int, wanted: int) -> tuple[float, int]:
    """Move the `wanted` nearest of the shell's n candidates to its front, unsorted.

    Return the squared distance of the farthest of them, and the last index in the sample that is kept at that distance.
    `order` gives the index in the sample of each position in the tree, which breaks ties.
    """
    distance, position, work = shell.distance, shell.position, shell.work
    for i in range(n):
        work[i] = distance[i]
    radius = _select(work, n, wanted - 1)
    nearer = tied = 0
    for i in range(n):
        nearer += distance[i] < radius
        if distance[i] == radius:
            work[tied] = order[position[i]]
            tied += 1
    latest, kept = int(_select(work, tied, wanted - nearer - 1)), 0
    for i in range(n):
        far, own = distance[i], position[i]
        distance[_U(kept)], position[_U(kept)] = far, own
        kept += (far < radius) | ((far == radius) & (order[_U(own)] <= latest))
    return radius, latest


@inlined
def _select(work: Array, n: int, rank: int) -> float:
    """Return the value that would be at index `rank` if work[:n] were sorted, by quickselect.

    It overwrites `work`, which must have room for 2n values.
    """
    half, start = len(work) // 2, 0
    while True:
        a, b, c = work[start + n // 4], work[start + n // 2], work[start + 3 * n // 4]
        pivot = max(min(a, b), min(max(a, b), c))
        other = half if start == 0 else 0
        below = above = 0
        for i in range(n):
            value = work[_U(start + i)]
            work[_U(start + below)] = work[_U(other + above)] = value
            below, above = below + (value < pivot), above + (value > pivot)
        if rank < below:
            n = below
        elif rank >= n - above:
            start, rank, n = other, rank - (n - above), above
        else:
            return float(pivot)


@inlined
def _rank(shell: _Shell, order: Array, n: int, k: int) -> float:
    """Sort the shell's n candidates into `shell.ranked`, nearest first, and return the squared distance of the kth.

    `order` gives the index in the sample of each position in the tree, which breaks ties.

    Among few points, each one's rank is the number that are nearer, unless the sum of these shows a tie. Otherwise
    three buckets a point nearly sort them, and a Shell sort ends the job, also where many share a bucket.
    """
    distance, buckets, ranked, radius, all_ranks = shell.work, shell.buckets, shell.ranked, 0.0, 0
    for i in range(n if n <= BLOCK else 0):
        rank = 0
        for other in range(n):
            rank += shell.distance[other] < shell.distance[i]
        distance[_U(rank)], ranked[_U(rank)], all_ranks = shell.distance[i], shell.position[i], all_ranks + rank
    if 2 * all_ranks == n * (n - 1):
        return float(distance[k - 1])
    for i in range(n):
        radius = max(radius, shell.distance[i])
    scale = (len(buckets) - 2) / radius if 1e-290 < radius < np.inf else 0.0  # or else all share the first bucket
    buckets[:] = 0
    for i in range(n):
        buckets[_U(shell.distance[i] * scale if scale else 0.0) + _U(1)] += 1
    fullest = before = 0
    for i in range(len(buckets)):
        fullest, before = max(fullest, buckets[i]), before + buckets[i]
        buckets[i] = before
    for i in range(n):
        bucket = _U(shell.distance[i] * scale if scale else 0.0)
        distance[buckets[bucket]], ranked[buckets[bucket]] = shell.distance[i], shell.position[i]
        buckets[bucket] += 1
    stride = 1
    while fullest * fullest > 16 * n and 9 * stride < fullest:
        stride = 3 * stride + 1
    while stride:
        for i in range(stride, n):
            far, own, place = distance[i], ranked[i], i
            while place >= stride and distance[place - stride] >= far:
                if distance[place - stride] == far and order[ranked[place - stride]] < order[own]:
                    break
                distance[place], ranked[place] = distance[place - stride], ranked[place - stride]
                place -= stride
            distance[place], ranked[place] = far, own
        stride //= 3
    return float(distance[k - 1])


@kernel
def smooth(
    tree: KdTree, responses: Responses, queries: KdTree, shape: int, h: float, offset: Array, reach: float
) -> tuple[Array, Array]:
    """Return for n queries the (n,) total weight under a kernel of bandwidth h, and the (C, n) weighted totals of y.

    `shape` is WINDOW, EPANECHNIKOV or GAUSSIAN. The (n,) `offset` is taken from each squared distance, so that a
    Gaussian's weights do not underflow, and only points within `reach` bandwidths then count. No point is listed: a
    window takes nodes inside it whole, and other shapes add each leaf to BLOCK running sums.
    """
    (d, n), columns = queries.x.shape, responses.totals.shape[1]
    weights, totals = np.zeros(n), np.zeros((n, columns))
    x, block, stack = np.empty(d), np.empty(BLOCK), np.empty(tree.depth + 2, np.int64)
    sums = np.empty((columns + 1, BLOCK))  # the first row is that of the weights
    for query in queries.order:
        outer, total = offset[query] + (reach * h) ** 2, totals[query]
        for j in range(d):
            x[j] = queries.x[j, query]
        sums[:], stack[0], top = 0.0, 0, 0
        while top >= 0:
            node = stack[top]
            top -= 1
            if _nearest(tree, node, x) > outer:
                continue
            start, size, child = tree.start[node], tree.stop[node] - tree.start[node], tree.child[node]
            if shape == WINDOW and _farthest(tree, node, x) <= outer:
                weights[query] += size
                _add_node(responses, node, total)
            elif child:
                stack[top + 1], stack[top + 2], top = child + 1, child, top + 2
            else:
                within = _distances(tree.blocks, (start, size), x, block, (0.0, outer), tree.max_norm)[1]
                within &= ~_U(0) >> _U(BLOCK - size)
                if shape == WINDOW:
                    weights[query] += _ones(within)
                    _add_some(responses, node, start, within, total)
                elif within:
                    _add_weighted(responses.y[start : start + size], block, shape, offset[query], 1 / h**2, sums)
        if shape != WINDOW:
            weights[query] = sums[0].sum()
            for column in range(columns):
                total[column] = sums[1 + column].sum()
    return weights, totals.T


@inlined
def _add_weighted(y: Array, block: Array, shape: int, offset: float, scale: float, sums: Array) -> None:
    """Turn the squared distances in `block` into kernel weights, and add a leaf's weights and weighted y to `sums`.

    `sums` is (1 + C, BLOCK), with the weights in row 0. `scale` is 1/bandwidth², and a Gaussian first takes `offset`
    from each squared distance. No loop has a branch in it, so that the compiler puts each in vector registers.
    """
    if shape == GAUSSIAN:
        for i in range(BLOCK):
            block[i] = _gaussian((block[i] - offset) * scale)
    else:
        for i in range(BLOCK):
            block[i] = max(1 - block[i] * scale, 0.0)
    for i in range(len(y)):
        sums[0, i] += block[i]
    for column in range(len(sums) - 1):
        for i in range(len(y)):
            sums[1 + column, i] += block[i] * (y[i] if len(sums) == 2 else y[i] == column)


@inlined
def _gaussian(u2: float) -> float:
    """Return exp(−u2/2) to 12 digits, or under 1e-27 where it is less, by scaling and squaring a Taylor polynomial.

    Unlike the library's exp, this runs in vector registers.
    """
    t, value = min(max(u2, 0.0), 128.0) / -2048, 1.0
    for term in range(8, 0, -1):
        value = 1 + value * (t * (1 / term))
    for _ in range(10):
        value *= value
    return value


@kernel
def first_site(listed: Array, sites: Array, m: int) -> Array:
    """Return for each row of `listed` the place in `sites` of its first entry that is there, or −1 if none is.

    Both hold indices in a sample of m points: a row lists one test point's neighbours, nearest first, and `sites` is a
    subsample. So this finds each test point's nearest neighbour in the subsample.
    """
    number, chosen = np.empty(m, np.int32), np.zeros(m, np.bool_)
    for site in range(len(sites)):
        number[sites[site]], chosen[sites[site]] = site, True
    first = np.full(len(listed), -1)
    for i in range(len(listed)):
        for rank in range(listed.shape[1]):
            if chosen[listed[i, rank]]:
                first[i] = number[listed[i, rank]]
                break
    return first


@kernel
def nearest_site(sites: Array, queries: KdTree) -> Array:
    """Return for each query the index of the nearest row of the (a, d) array `sites`. Of several it is the first.

    The sites need no tree of their own: they are sifted down the queries' tree. A site leaves a box when all of the box
    is nearer to another site than any of it is to this one.
    """
    n, levels = len(queries.order), queries.depth + 2
    winner = np.empty(n, np.int64)
    block, best, who = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK, np.int64)
    left = np.empty((levels, len(sites)), np.uint32)  # the sites that reach each level of the present path
    sizes, stack = np.zeros(levels, np.int64), np.zeros((levels, 2), np.int64)  # node, level
    for site in range(len(sites)):
        left[0, site] = site
    sizes[0], top = len(sites), 0
    while top >= 0:
        node, level = stack[top, 0], stack[top, 1]
        top -= 1
        kept = sizes[level + 1] = _sift(sites, queries, node, left[level, : sizes[level]], left[level + 1])
        if queries.child[node]:
            for side in range(2):
                top += 1
                stack[top, 0], stack[top, 1] = queries.child[node] + side, level + 1
            continue
        start = queries.start[node]
        best[:], who[:] = np.inf, left[level + 1, 0]
        _compare(sites, left[level + 1, :kept], queries.blocks, (start, queries.stop[node] - start), block, best, who)
        for i in range(queries.stop[node] - start):
            winner[queries.order[start + i]] = who[i]
    return winner


@inlined
def _sift(sites: Array, queries: KdTree, node: int, given: Array, kept: Array) -> int:
    """Copy to `kept` those indices in `given` whose row of `sites` can be the nearest to a query in the node's box.

    Return their number. `sites` holds (a, d) points, and `node` is a node of the k-d tree `queries`.
    """
    bound, holder, n = np.inf, given[0], 0
    for site in given:
        far = _farthest(queries, node, sites[site])
        if far < bound:
            bound, holder = far, site
    for site in given:
        near, kept[n] = _nearest(queries, node, sites[site]), site
        n += (near < bound) | ((near == bound) & (site <= holder))
    return n


@inlined
def _compare(sites: Array, given: Array, blocks: Array, span: Any, block: Array, best: Array, who: Array) -> None:
    """Update, for each query in one leaf, the index `who` and the squared distance `best` of its nearest site so far.

    The candidates are the rows `given` of the (a, d) points `sites`. `span` is the leaf's (start, size) in the queries'
    coordinates `blocks`, and `block` is scratch space.
    """
    for site in given:
        _distances(blocks, span, sites[site], block, (0.0, 0.0), False)
        for i in range(BLOCK):
            who[i] = site if block[i] < best[i] else who[i]
            best[i] = min(best[i], block[i])
