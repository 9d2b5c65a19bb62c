"""A compiled hash table that finds equal columns of numbers, which are the names of cells.

Only the test points' cells are entered, so its size does not grow with the training set.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel


@kernel
def _slots(table: Array, known: Array, names: Array, insert: bool) -> Array:
    """Return for each of the (d, n) `names` the index of the first equal column of `known`, or −1 if there is none.

    `table` is the hash table of `known`, with linear probing. With `insert`, names that are not yet in it are entered.

    `table` then changes in place, and `names` must be `known` itself.
    """
    d, n = names.shape
    hashes = np.zeros(n, np.uint64)
    for j in range(d):
        for i in range(n):
            z = (hashes[i] ^ names[j, i]) * np.uint64(0x9E3779B97F4A7C15)
            hashes[i] = (z ^ (z >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    found, last = np.empty(n, np.int64), np.uint64(len(table) - 1)
    for i in range(n):
        slot = (hashes[i] >> np.uint64(32)) & last
        while table[slot] >= 0:
            same = True
            for j in range(d):
                same &= known[j, table[slot]] == names[j, i]
            if same:
                break
            slot = (slot + np.uint64(1)) & last
        if insert and table[slot] < 0:
            table[slot] = i
        found[i] = table[slot]
    return found


def _bits(names: Array) -> Array:
    """Return the numbers as 64-bit patterns, which are equal for equal numbers. Adding 0.0 turns −0.0 into 0.0."""
    numbers = names + 0.0 if names.dtype.kind == "f" else names
    kind = np.float64 if names.dtype.kind == "f" else np.int64
    return np.ascontiguousarray(numbers, kind).view(np.uint64)


class Groups:
    """The distinct columns of a (d, n) array. `group` gives each column the index of the first that equals it."""

    def __init__(self, names: Array) -> None:
        self._known = _bits(names)
        self._table = np.full(4 << names.shape[1].bit_length(), -1, np.int32)
        self.group = _slots(self._table, self._known, self._known, True)

    def find(self, names: Array) -> Array:
        """Return for each column of the (d, k) `names` the index of the first equal column in the table, or −1."""
        return _slots(self._table, self._known, _bits(names), False)
