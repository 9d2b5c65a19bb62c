"""The labels of the k nearest points, counted without listing them.

The radius of the ball that holds k points moves no farther than its centre does. So when queries come in
spatial order, the last radius confines the next to a thin shell. Nodes of the k-d tree inside the shell are
counted whole, those outside are skipped, and only the points within it are compared with one another.

Of points at equal distance, the earlier in the sample is the nearer. A point's tag, 2·place + label, sorts
that way and carries its label along. Distances are squared throughout. Those of boxes and of points add their
terms in one order, so that rounding never puts a point outside its box's bounds.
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


class _Labels(NamedTuple):
    """The labels of a k-d tree's points, in the forms that a search reads."""

    tag: Array  # of each reordered point
    plus: Array  # each node's number of +1 labels
    mask: Array  # a bit for each of a leaf's +1 labels


class _Shell(NamedTuple):
    """Room for one search."""

    distance: Array  # of the points in the shell
    tag: Array
    work: Array  # for selecting among them
    block: Array  # the distances of one leaf
    stack: Array  # nodes still to visit
    gaps: Array  # and their distances


def count_nearest(tree: KdTree, y: Array, queries: KdTree, k: int, weights: Array | None = None) -> tuple[Array, Array]:
    """Return for each of n queries the number of +1 labels among its k nearest points, and the distance of the kth.

    With `weights`, the ith nearest counts weights[i].
    """
    weights, unlisted = np.empty(0) if weights is None else weights, np.empty((0, k), np.uint32)
    plus, radius = _count(tree, _labels(tree, y), queries, k, weights, unlisted, _shell(tree, k))
    return plus, np.sqrt(radius)


def list_nearest(tree: KdTree, queries: KdTree, k: int) -> Array:
    """Return the (queries, k) indices in the sample of each query's nearest points, from the nearest on."""
    listed = np.empty((len(queries.order), k), np.uint32)
    _count(tree, _labels(tree, np.zeros(len(tree.order), bool)), queries, k, np.zeros(k), listed, _shell(tree, k))
    return listed


def _shell(tree: KdTree, k: int) -> _Shell:
    """Return empty room for searches of this tree for k neighbours."""
    room, levels = 2 * k + 2 * BLOCK, tree.depth + 2
    return _Shell(
        np.empty(room), np.empty(room, np.int64), np.empty(2 * room), np.empty(BLOCK),
        np.empty(levels, np.int64), np.empty(levels),
    )  # fmt: skip


@kernel
def _labels(tree: KdTree, y: Array) -> _Labels:
    """Return the (m,) labels y arranged for this tree."""
    tag, plus, mask = np.empty(len(y), np.int64), np.zeros(len(tree.child), np.int64), np.zeros(len(tree.child), _U)
    for node in range(len(tree.child) - 1, -1, -1):
        if tree.child[node]:
            plus[node] = plus[tree.child[node]] + plus[tree.child[node] + 1]
            continue
        for i in range(tree.start[node], tree.stop[node]):
            label = y[tree.order[i]]
            tag[i] = 2 * tree.order[i] + label
            plus[node] += label
            mask[node] |= _U(label) << _U(i - tree.start[node])
    return _Labels(tag, plus, mask)


@kernel
def _count(
    tree: KdTree, labels: _Labels, queries: KdTree, k: int, weights: Array, listed: Array, shell: _Shell
) -> tuple[Array, Array]:
    """Return each query's weighted number of +1 labels and its squared radius. Fills `listed` too, if it has rows."""
    d, n = queries.x.shape
    plus, radii, x = np.empty(n), np.empty(n), np.zeros(d)
    buckets, ranked = np.empty(3 * len(weights) + 2, np.uint32), np.empty(len(shell.tag), np.int64)
    total, radius, whole_nodes = 0.0, np.inf, k > BLOCK and not len(weights)  # weights need every rank
    for i in range(n):
        moved, step = i == 0, 0.0
        for j in range(d):
            moved |= queries.x[j, queries.order[i]] != x[j]
            step += (queries.x[j, queries.order[i]] - x[j]) ** 2
            x[j] = queries.x[j, queries.order[i]]
        # The radius mostly moves far less than it can, so try a thinner shell first. The last try cannot fail.
        last, step, found = np.sqrt(radius), np.sqrt(step), not moved
        reach = min(step, 4 * last / (d * np.sqrt(k))) if k > BLOCK else step
        while not found:
            inner = (last - reach) ** 2 if whole_nodes and reach < last < np.inf else 0.0
            inside, wanted, kept = _search(tree, labels, x, k, inner, (last + reach) ** 2, shell)
            found = 0 < wanted <= kept
            if found and len(weights):
                total, radius = _weigh(shell, kept, weights, buckets, ranked)
            elif found:
                radius = _keep_nearest(shell, kept, wanted)[0]
                for place in range(wanted):
                    inside += shell.tag[place] & 1
                total = inside
            reach = step if reach < step else np.inf
        plus[queries.order[i]], radii[queries.order[i]] = total, radius
        for rank in range(k if len(listed) else 0):
            listed[queries.order[i], rank] = ranked[rank] >> 1
    return plus, radii


@inlined
def _nearest(box: Array, node: int, x: Array) -> float:
    """Return the squared distance from the point x to the nearest point of the node's box."""
    total = 0.0
    for j in range(len(x)):
        gap = min(max(x[j], box[_U(node), j, 0]), box[_U(node), j, 1]) - x[j]
        total += gap * gap
    return total


@inlined
def _farthest(box: Array, node: int, x: Array) -> float:
    """Return the squared distance from the point x to the farthest corner of the node's box."""
    total = 0.0
    for j in range(len(x)):
        gap = max(x[j] - box[_U(node), j, 0], box[_U(node), j, 1] - x[j])
        total += gap * gap
    return total


def _distances_code(typing: Any, blocks: Any, span: Any, x: Any, block: Any, inner: Any, outer: Any) -> Any:
    """Return the signature and the LLVM code of `_distances`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Return the two masks as an LLVM tuple, after storing the leaf's distances."""
        lanes = ir.VectorType(ir.DoubleType(), BLOCK)
        rows, centre, out = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3))

        def everywhere(value: Any) -> Any:
            """Return a vector with this value in every lane."""
            first = builder.insert_element(ir.Constant(lanes, None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), BLOCK), None))

        (d,), (start, size) = (cgutils.unpack_tuple(builder, pair) for pair in (centre.shape, arguments[1]))
        total = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, d) as loop:
            row = builder.gep(rows.data, [builder.add(builder.mul(start, d), builder.mul(loop.index, size))])
            gap = builder.fsub(
                builder.load(builder.bitcast(row, lanes.as_pointer()), align=8),
                everywhere(builder.load(builder.gep(centre.data, [loop.index]))),
            )
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        found = builder.load(total)
        builder.store(found, builder.bitcast(out.data, lanes.as_pointer()), align=8)
        tests = ("<", everywhere(arguments[4])), ("<=", everywhere(arguments[5]))
        masks = [builder.bitcast(builder.fcmp_ordered(test, found, limit), ir.IntType(BLOCK)) for test, limit in tests]
        return context.make_tuple(builder, signature.return_type, masks)

    return types.UniTuple(types.uint64, 2)(blocks, span, x, block, types.float64, types.float64), generate


def _ones_code(typing: Any, mask: Any) -> Any:
    """Return the signature and the LLVM code of `_ones`, which counts the set bits of a mask."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


# Fills `block` with the distances from x to the leaf of span (start, size), summed in vector registers.
# Returns the masks of those below `inner`, and of those not above `outer`.
_distances = intrinsic(_distances_code)
_ones = intrinsic(_ones_code)


@inlined
def _search(
    tree: KdTree, labels: _Labels, x: Array, k: int, inner: float, outer: float, shell: _Shell
) -> tuple[int, int, int]:
    """Return three counts for the query x: the +1 labels nearer than `inner`, the neighbours still wanted, and the
    candidates for those.

    The candidates are left in the shell. The kth distance lies from `inner` to `outer` if 0 < wanted ≤ candidates.
    """
    stack, gaps, block = shell.stack, shell.gaps, shell.block
    wanted, plus, kept, latest = k, 0, 0, 2 * len(labels.tag)  # `latest` is the last tag that counts at `outer`
    stack[0], gaps[0], top = 0, 0.0, 0
    while top >= 0 and wanted > 0:
        node, gap = stack[top], gaps[top]
        top -= 1
        if gap > outer or (gap == outer and 2 * tree.earliest[node] > latest):
            continue
        start, stop, child = tree.start[node], tree.stop[node], tree.child[node]
        if gap < inner and _farthest(tree.box, node, x) < inner:
            wanted, plus = wanted - (stop - start), plus + labels.plus[node]
        elif child:
            left, right = _nearest(tree.box, child, x), _nearest(tree.box, child + 1, x)
            stack[top + 1], gaps[top + 1] = child + (left <= right), max(left, right)
            top += max(left, right) <= outer
            stack[top + 1], gaps[top + 1] = child + (left > right), min(left, right)
            top += min(left, right) <= outer
        else:
            inside, within = _distances(tree.blocks, (start, stop - start), x, block, inner, outer)
            present = ~_U(0) >> _U(BLOCK - (stop - start))
            wanted, plus = wanted - _ones(inside & present), plus + _ones(inside & labels.mask[node])
            between = within & ~inside & present
            while between:
                i = _U(_ones(~between & (between - _U(1))))
                shell.distance[_U(kept)], shell.tag[_U(kept)] = block[i], labels.tag[_U(start) + i]
                between, kept = between & (between - _U(1)), kept + 1
            if kept >= 2 * wanted > 0:
                outer, latest = _keep_nearest(shell, kept, wanted)
                kept = wanted
    return plus, wanted, kept


@kernel
def _keep_nearest(shell: _Shell, n: int, wanted: int) -> tuple[float, int]:
    """Move the `wanted` nearest of the shell's n points to its front, and return the distance and tag of the last."""
    distance, tag, work = shell.distance, shell.tag, shell.work
    for i in range(n):
        work[i] = distance[i]
    radius = _select(work, n, wanted - 1)
    nearer = tied = 0
    for i in range(n):
        nearer += distance[i] < radius
        if distance[i] == radius:
            work[tied] = tag[i]
            tied += 1
    latest, kept = int(_select(work, tied, wanted - nearer - 1)), 0
    for i in range(n):
        far, own = distance[i], tag[i]
        distance[_U(kept)], tag[_U(kept)] = far, own
        kept += (far < radius) | ((far == radius) & (own <= latest))
    return radius, latest


@inlined
def _select(work: Array, n: int, rank: int) -> float:
    """Return the value at `rank` among work[:n], by a quickselect that moves values between the array's halves."""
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


@kernel
def _weigh(shell: _Shell, n: int, weights: Array, buckets: Array, tag: Array) -> tuple[float, float]:
    """Return the weighted sum of the nearest labels among the shell's n points, and the distance of the last.

    `tag` gets the points by rank. Three buckets a point nearly sort them, and a Shell sort ends the job, also where
    many share a bucket.
    """
    k, distance, radius = len(weights), shell.work, 0.0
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
        distance[buckets[bucket]], tag[buckets[bucket]] = shell.distance[i], shell.tag[i]
        buckets[bucket] += 1
    stride = 1
    while fullest * fullest > 16 * n and 9 * stride < fullest:
        stride = 3 * stride + 1
    while stride:
        for i in range(stride, n):
            far, own, place = distance[i], tag[i], i
            while place >= stride and (distance[place - stride], tag[place - stride]) > (far, own):
                distance[place], tag[place] = distance[place - stride], tag[place - stride]
                place -= stride
            distance[place], tag[place] = far, own
        stride //= 3
    total = 0.0
    for i in range(k):
        total += weights[i] * (tag[i] & 1)
    return total, distance[k - 1]


@kernel
def first_site(listed: Array, sites: Array, m: int) -> Array:
    """Return for each row of `listed` the number of the site that comes first in it, or −1 if none does.

    `listed` and `sites` both hold indices in a sample of m points.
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
        kept = sizes[level + 1] = _sift(sites, queries.box, node, left[level, : sizes[level]], left[level + 1])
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
def _sift(sites: Array, box: Array, node: int, given: Array, kept: Array) -> int:
    """Copy to `kept` the `given` sites that can be nearest to a point of the node, and return their number."""
    bound, holder, n = np.inf, given[0], 0
    for site in given:
        far = _farthest(box, node, sites[site])
        if far < bound:
            bound, holder = far, site
    for site in given:
        near, kept[n] = _nearest(box, node, sites[site]), site
        n += (near < bound) | ((near == bound) & (site <= holder))
    return n


@inlined
def _compare(sites: Array, given: Array, blocks: Array, span: Any, block: Array, best: Array, who: Array) -> None:
    """Update each of a leaf's queries' nearest site so far, `who`, and its distance, `best`, from more sites."""
    for site in given:
        _distances(blocks, span, sites[site], block, 0.0, 0.0)
        for i in range(BLOCK):
            who[i] = site if block[i] < best[i] else who[i]
            best[i] = min(best[i], block[i])
