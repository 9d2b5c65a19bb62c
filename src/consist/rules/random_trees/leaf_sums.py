"""The local sums in the leaves of trees whose cuts ignore the data.

Labels are counted 64 at a time from bit masks, and a resample is drawn from the counts by leaf and label. Real
responses are added one by one, each as often as the tree's resample holds it.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.problems.responses import BINARY
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.sums import LocalSums
from consist.rules.parts.trial import Sample

if TYPE_CHECKING:
    from consist.rules.random_trees.tree_kernels import Nodes

Generators = Sequence[np.random.Generator | None]  # of each tree's resample, or None if it sees every point


def label_sums(trees: Sequence["Nodes"], sample: Sample, resampler: Resampler, rngs: Generators) -> Iterator[LocalSums]:
    """Yield for each tree the number of training points, and the total of their labels, in each of its leaves.

    The arrays are indexed by node, with 0 at inner nodes. `rngs` holds the generator of each tree's resample, or None
    for a tree that sees every point.
    """
    from consist.rules.random_trees.tree_kernels import count

    chunks, binary = sample.cached(_packed_labels), sample.problem.response == BINARY
    tallies = [np.zeros((len(chunks[0][2]), len(tree.axis), 2), np.int64) for tree in trees]
    for coordinates, present, labels in chunks:
        for tree, tally in zip(trees, tallies, strict=True):
            for label, masks in enumerate(labels):
                count(tree, coordinates, present, masks, None, tally[label])
    for tally, rng in zip(tallies, rngs, strict=True):
        points, later = tally[0, :, 0], tally[..., 1]
        if binary and not rng:  # the usual forest has no need of the table, which takes a tenth of a small tree's time
            yield LocalSums(points, later[0])
            continue
        table = np.vstack([points - later.sum(axis=0), later])  # (labels, nodes)
        if rng:
            occupied = table.T > 0
            table.T[occupied] = resampler.totals(table.T[occupied], rng)
            points = table.sum(axis=0)
        yield LocalSums(points, table[1] if binary else table)


def _packed_labels(sample: Sample) -> list[tuple[Array, Array, list[Array]]]:
    """Return each chunk of the training set sorted into blocks of 64 by `tree_kernels.pack`, as three items.

    They are the blocks' coordinates, each block's bit mask of the points that it holds, and a list of such masks for
    the points of each label but the first.
    """
    from consist.rules.random_trees.tree_kernels import as_masks, pack

    found = []
    for x, y in sample.chunks:
        coordinates, present, order = pack(sample.problem.cube(x))
        columns = sample.problem.response.columns(y.take(order))
        found.append((coordinates, present, [*map(as_masks, [columns] if columns.ndim == 1 else columns[1:])]))
    return found


def real_sums(trees: Sequence["Nodes"], sample: Sample, resampler: Resampler, rngs: Generators) -> Iterator[LocalSums]:
    """Yield for each tree the number of training points, and the sum of their real responses, in each of its leaves.

    The arrays are indexed by node, with 0 at inner nodes. `rngs` holds the generator of each tree's resample, or None
    for a tree that sees every point.
    """
    from consist.rules.random_trees.tree_kernels import count

    sizes, tallies = np.array([len(y) for _, y in sample.chunks]), [np.zeros((len(tree.axis), 2)) for tree in trees]
    seen = [resampler.totals(sizes, rng) if rng else sizes for rng in rngs]
    for i, size in enumerate(sizes):
        # Keeping every chunk packed would store the responses twice.
        coordinates, present, values = _packed_reals(sample, i) if i else sample.cached(_packed_reals, 0)
        for tree, tally, rng, own in zip(trees, tallies, rngs, seen, strict=True):
            weighted = values * resampler.within(size, own[i], rng) if rng else values
            count(tree, coordinates, present, None, weighted, tally)
    return (LocalSums(*tally.T) for tally in tallies)


def _packed_reals(sample: Sample, i: int) -> tuple[Array, Array, Array]:
    """Return chunk i of the training set sorted into blocks of 64 by `tree_kernels.pack`, as three arrays.

    They are the blocks' coordinates, each block's bit mask of the points that it holds, and a (2, n) array with a row
    of ones and a row of the sorted responses.
    """
    from consist.rules.random_trees.tree_kernels import pack

    x, y = sample.chunks[i]
    coordinates, present, order = pack(sample.problem.cube(x))
    return coordinates, present, np.array([np.ones(len(y)), y.take(order)])
