"""Growing a tree whose cuts ignore the data, and counting points in its cells.

Growth is top-down. Choosing k times among the current leaves is a Pólya urn, so of the s − 1 cuts below
a node that has s, a uniform number in 0..s−1 fall to the left. That is the same law, and it lets us
skip every branch that holds no test point. A node's randomness is a hash of its path, so skipping
changes nothing in the rest.

Points travel in blocks of 64: a node holds a list of (block, bit mask), and one vector comparison
splits an entry. Blocks are neighbours in Z-order, so most entries go one way whole.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from consist.common.arrays import Array
from consist.common.jit import inlined, kernel

UNIFORM, CENTERED, MONDRIAN, BALANCED = range(4)
LEAF = -1
_ORDER_BITS = 12  # of the Z-order key: a chunk of 2^17 points then has about half a block for each key
_U = np.uint64


class Nodes(NamedTuple):
    """Node i is cut at cut[i] on axis[i], or is a LEAF. Its children are child[i] and child[i] + 1."""

    depth: int
    axis: Array
    cut: Array
    child: Array


def _compare_code(typing: Any, row: Any, block: Any, threshold: Any) -> Any:
    """Return the signature and the LLVM code of `_compare`, one vector comparison of 64 points with a threshold.

    That takes an array of 16-bit coordinates, the number of a block of 64 in it, and the threshold. It returns the bit
    masks of the points below the threshold and at it. `typing` is numba's context.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Return the two masks, of points below the threshold and at it, as an LLVM tuple."""
        lanes = ir.VectorType(ir.IntType(16), 64)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        points = builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [arguments[1]]), align=2)
        first = builder.insert_element(ir.Constant(lanes, None), arguments[2], ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), 64), None))
        found = [builder.icmp_unsigned(test, points, everywhere) for test in ("<", "==")]
        return context.make_tuple(builder, signature.return_type, [builder.bitcast(f, ir.IntType(64)) for f in found])

    return types.UniTuple(types.uint64, 2)(row, types.uint64, types.uint16), generate


def _ones_code(typing: Any, mask: Any) -> Any:
    """Return the signature and the LLVM code of `_ones`, which counts the set bits of a mask."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


_compare = intrinsic(_compare_code)  # the masks of a block's points below a threshold, and at it
_ones = intrinsic(_ones_code)


@kernel
def _lattice(u: float) -> Any:
    """Return ⌊u·2³²⌋ for a position u in [0, 1], capped to 32 bits. The upper 16 decide most comparisons."""
    return np.uint32(np.int64(min(u * 4294967296.0, 4294967295.0)))


@kernel
def pack(u: Array) -> tuple[Array, Array, Array]:
    """Return the (d, n) points u of the cube, sorted in Z-order into blocks of 64, as three arrays.

    They are the (d, 2, 64·blocks) upper and lower 16 bits of the 32-bit coordinates, each block's bit mask of the
    places that hold a point, and the (n,) indices in u of the sorted points.
    """
    d, n = u.shape
    exact = np.empty((d, n), np.uint32)
    for j in range(d):
        for i in range(n):
            exact[j, i] = _lattice(u[j, i])
    key = np.zeros(n, np.uint32)
    for bit in range(_ORDER_BITS):
        row, shift = exact[bit % d], np.uint32(31 - bit // d)
        for i in range(n):
            key[i] = (key[i] << np.uint32(1)) | ((row[i] >> shift) & np.uint32(1))
    starts = np.zeros(2**_ORDER_BITS, np.uint32)
    for i in range(n):
        starts[key[i]] += 1
    before = 0
    for i in range(len(starts)):  # np.cumsum is slow to compile
        starts[i], before = before, before + starts[i]
    order = np.empty(n, np.uint32)
    for i in range(n):
        order[starts[key[i]]] = i
        starts[key[i]] += 1

    blocks = (n + 63) // 64
    room = np.zeros(d * 128 * blocks + 32, np.uint16)
    skip = np.int64(-room.ctypes.data % _U(64)) // 2  # start on a cache line, or every vector load spans two
    coordinates = room[skip : skip + d * 128 * blocks].reshape(d, 2, 64 * blocks)  # upper and lower halves
    for j in range(d):
        for i in range(n):
            value = exact[j, order[i]]
            coordinates[j, 0, i], coordinates[j, 1, i] = value >> 16, value
    present = np.empty(blocks, _U)
    present[:] = ~_U(0)
    present[-1] >>= _U(64 * blocks - n)
    return coordinates, present, order


def as_masks(flags: Array) -> Array:
    """Return a 64-bit mask for each block of 64 of the (n,) booleans, in which bit i is flag i of the block."""
    return np.packbits(np.append(flags, np.zeros(-len(flags) % 64, bool)), bitorder="little").view("<u8")


@inlined
def _split(
    coordinates: Array, j: int, cut: float, blocks: Array, masks: Array, start: int, stop: int
) -> tuple[int, int]:
    """Divide a node's points, in place, by a cut at `cut` on coordinate j, and return where the two sides' entries end.

    An entry is a block's number in `blocks`, with a bit mask of its points in `masks`. The node's entries run from
    `start` to `stop`. Those right of the cut then begin at `start`, and those left of it at `stop`. The right's end is
    returned first. `coordinates` comes from `pack`.
    """
    threshold, right, left = _lattice(cut), _U(start), _U(stop)
    size = _U(coordinates.shape[2] // 64)
    row = _U(2 * j) * size
    for entry in range(_U(start), _U(stop)):
        block, mask = blocks[entry], masks[entry]
        below, tied = _compare(coordinates, row + _U(block), np.uint16(threshold >> 16))
        # Mask before the branch, or LLVM carries 64 separate flags across it, which is slow without AVX-512.
        low, tied = mask & below, mask & tied
        if tied:
            low |= tied & _compare(coordinates, row + size + _U(block), np.uint16(threshold))[0]
        high = mask ^ low
        blocks[left], masks[left] = block, low
        blocks[right], masks[right] = block, high
        left += _U(low != 0)
        right += _U(high != 0)
    return np.int64(right), np.int64(left)  # type: ignore[return-value]


@kernel
def _lists(present: Array, levels: int) -> tuple[Array, Array]:
    """Return two arrays, of block numbers and of bit masks, in which a walk down a tree lists each node's points.

    They begin with the root's list, which is every block with its mask in `present`, and have room for `levels` more.
    """
    n = len(present)
    blocks, masks = np.empty(n * (levels + 1), np.uint32), np.empty(n * (levels + 1), _U)
    for block in range(n):
        blocks[block], masks[block] = block, present[block]
    return blocks, masks


@kernel
def _hash(seed: Any, index: Any) -> Any:
    """Return output number `index` of the SplitMix64 generator with this seed.

    Both are uint64. Numba would compile the function again for each literal index.
    """
    z = seed + index * _U(0x9E3779B97F4A7C15)
    z = (z ^ (z >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> _U(27))) * _U(0x94D049BB133111EB)
    return z ^ (z >> _U(31))


@kernel
def _uniform(seed: Any, index: Any) -> float:
    """Return uniform number `index`, in the open interval (0, 1), of the stream with this seed."""
    return (float(np.int64(_hash(seed, index) >> _U(12))) + 0.5) * 2.0**-52


@inlined
def _choose(kind: int, seed: Any, budget: float, box: Array, top: int) -> tuple[int, float, float, float]:
    """Return the coordinate and the position of a cell's random cut, and the budgets of its left and right children.

    `kind` is the family of trees, `seed` the node's, and `box[top]` holds the cell's (2, d) lowest and highest corners.
    A budget is a number of cuts, a lifetime or a depth. If it is spent, the coordinate is LEAF (−1).
    """
    d = box.shape[2]
    if kind == MONDRIAN:
        total = 0.0
        for j in range(d):
            total += box[top, 1, j] - box[top, 0, j]
        left = right = budget + np.log(_uniform(seed, _U(1))) / total
        j, along = 0, _uniform(seed, _U(2)) * total
        while j < d - 1 and along >= box[top, 1, j] - box[top, 0, j]:
            along -= box[top, 1, j] - box[top, 0, j]
            j += 1
    elif kind == BALANCED:
        left = right = budget - 1
        j = int(_uniform(seed, _U(2)) * d)
    else:
        left = np.floor(_uniform(seed, _U(1)) * budget)
        right = budget - 1 - left
        j = int(_uniform(seed, _U(2)) * d)
    if right < 0:
        return LEAF, 0.0, 0.0, 0.0
    share = 0.5 if kind in (CENTERED, BALANCED) else _uniform(seed, _U(3))
    return j, box[top, 0, j] + share * (box[top, 1, j] - box[top, 0, j]), left, right


@kernel
def _grow(
    kind: int, budget: float, seed: Any, coordinates: Array, present: Array, room: int, levels: int
) -> tuple[int, Array, Array, Array, Array]:
    """Grow one tree depth first, and return its depth, its nodes' axes, cuts and children, and each point's leaf.

    The first five arguments are those of `grow`. The depth is −1 if the tree needs more than `room` nodes or a stack of
    more than `levels`.
    """
    d = len(coordinates)
    axis, cut, child = np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32)
    leaf = np.empty(coordinates.shape[2], np.uint32)
    blocks, masks = _lists(present, levels)
    stack, box = np.zeros((levels, 4), np.int64), np.zeros((levels, 2, d))  # node, start, stop, depth
    seeds, budgets = np.empty(levels, _U), np.empty(levels)
    stack[0, 2], box[0, 1], seeds[0], budgets[0] = len(present), 1.0, seed, budget
    top, nodes, deepest = np.int64(0), 1, 0  # for a plain 0, numba would compile `_choose` once more
    while top >= 0:
        node, start, stop, depth = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        deepest = max(deepest, depth)
        j, position, left, right = LEAF, 0.0, 0.0, 0.0
        if start < stop:
            j, position, left, right = _choose(kind, seeds[top], budgets[top], box, top)  # type: ignore[arg-type]
        axis[node], cut[node], child[node] = j, position, nodes
        if j == LEAF:
            for entry in range(start, stop):
                mask, base = masks[entry], _U(blocks[entry]) * _U(64)
                while mask:
                    leaf[base + _U(_ones(~mask & (mask - _U(1))))] = node
                    mask &= mask - _U(1)
            top -= 1
            continue
        if nodes + 2 > room or top + 1 == levels:
            return -1, axis, cut, child, leaf
        right_stop, left_stop = _split(coordinates, j, position, blocks, masks, start, stop)
        up = top + 1
        for i in range(d):
            box[up, 0, i], box[up, 1, i] = box[top, 0, i], box[top, 1, i]
        box[up, 1, j] = box[top, 0, j] = position
        stack[up, 0], stack[up, 1], stack[up, 2], stack[up, 3] = nodes, stop, left_stop, depth + 1
        stack[top, 0], stack[top, 2], stack[top, 3] = nodes + 1, right_stop, depth + 1
        seeds[up], seeds[top] = _hash(seeds[top], _U(4)), _hash(seeds[top], _U(5))
        budgets[up], budgets[top] = left, right
        top, nodes = up, nodes + 2
    return deepest, axis[:nodes], cut[:nodes], child[:nodes], leaf


def grow(kind: int, budget: float, seed: np.uint64, coordinates: Array, present: Array) -> tuple[Nodes, Array]:
    """Return the nodes of the random tree with this seed, grown only around some points, and each point's leaf.

    `kind` is the family of trees, and `budget` its number of cuts, lifetime or depth. `coordinates` and `present` are
    the points as `pack` returns them, and the leaves are in that order.
    """
    room, levels = int(min(2 * budget + 1 if kind in (UNIFORM, CENTERED) else 2**14, 2**20)), 32
    while (tree := _grow(kind, budget, seed, coordinates, present, room, levels))[0] < 0:
        room, levels = 4 * room, 2 * levels
    return Nodes(*tree[:-1]), tree[-1]


@kernel
def count(
    tree: Nodes, coordinates: Array, present: Array, positive: Array | None, values: Array | None, counts: Array
) -> None:
    """Add two sums over each leaf's points to its row of the (nodes, 2) array `counts`.

    `coordinates` and `present` are the points as `pack` returns them.

    With the masks `positive` the sums count all points and those with a set bit. With the (2, n) `values`, in the
    packed order, they are the sums of its two rows. The other argument is None.
    """
    depth, axis, cut, child = tree
    blocks, masks = _lists(present, depth + 1)
    stack = np.zeros((depth + 1, 3), np.int64)  # node, start, stop
    stack[0, 2], top = len(present), 0
    while top >= 0:
        node, start, stop = stack[top, 0], stack[top, 1], stack[top, 2]
        if start == stop:
            top -= 1
        elif axis[node] == LEAF:
            if positive is not None:
                points = labels = 0
                for entry in range(_U(start), _U(stop)):
                    points += _ones(masks[entry])
                    labels += _ones(masks[entry] & positive[blocks[entry]])
                counts[node, 0] += points
                counts[node, 1] += labels
            if values is not None:
                weight = total = 0.0
                for entry in range(_U(start), _U(stop)):
                    mask, base = masks[entry], _U(blocks[entry]) * _U(64)
                    while mask:
                        i, mask = base + _U(_ones(~mask & (mask - _U(1)))), mask & (mask - _U(1))
                        weight, total = weight + values[0, i], total + values[1, i]
                counts[node, 0] += weight
                counts[node, 1] += total
            top -= 1
        else:
            right_stop, left_stop = _split(coordinates, axis[node], cut[node], blocks, masks, start, stop)
            stack[top, 0], stack[top, 2] = child[node] + 1, right_stop
            top += 1
            stack[top, 0], stack[top, 1], stack[top, 2] = child[node], stop, left_stop


@kernel
def boxes(axis: Array, cut: Array, left: Array, right: Array, leaf: Array, d: int) -> tuple[Array, ...]:
    """Return the (d, n) lowest and highest corners in the cube of the n given leaves, and their (n,) depths.

    Node i is cut at cut[i] on axis[i], and has the children left[i] and right[i]. A leaf's axis is negative.
    """
    parent = np.zeros(len(axis), np.int64)
    for node in range(len(axis)):
        if axis[node] >= 0:
            parent[left[node]] = parent[right[node]] = node
    low, high, depth = np.empty((d, len(leaf))), np.empty((d, len(leaf))), np.empty(len(leaf))
    low[:], high[:], depth[:] = 0, 1, 0
    for i in range(len(leaf)):
        node = int(leaf[i])
        while node:
            above = parent[node]
            j = axis[above]
            if node == left[above]:
                high[j, i] = min(high[j, i], cut[above])
            else:
                low[j, i] = max(low[j, i], cut[above])
            node = above
            depth[i] += 1
    return low, high, depth
