"""Slow, literal twins of the rules that look at the data. Nothing here imports consist."""

from fractions import Fraction

import numpy as np


def squared_distances(x, point, norm):
    squares = [(row - at) ** 2 for row, at in zip(x, point, strict=True)]
    return np.max(squares, axis=0) if norm == "max" else sum(squares)


def by_distance(x, point, norm="euclidean"):
    """The training points from the nearest on, the earlier first among equals, and their squared distances."""
    squared = squared_distances(x, point, norm)
    order = np.argsort(squared, kind="stable")
    return order, squared[order]


def kernel_weights(x, point, bandwidth, shape, norm):
    """The weight of each training point. A common factor keeps Gaussian weights from all rounding to 0."""
    squared = squared_distances(x, point, norm)
    if shape == "gaussian":
        return np.exp((squared.min() - squared) / bandwidth**2 / 2)
    return 1.0 * (squared <= bandwidth**2) if shape == "window" else np.maximum(1 - squared / bandwidth**2, 0)


def bagged(x, y, test, subsamples):
    """At each test point, the share of subsamples whose nearest point is labelled +1."""
    return np.mean([[y[own[by_distance(x[:, own], point)[0][0]]] for point in test.T] for own in subsamples], axis=0)


def gaps(values):
    """For each cut halfway between neighbouring values that differ: the points below it, and the cut."""
    distinct, counts = np.unique(values, return_counts=True)
    halfway = distinct[:-1] / 2 + distinct[1:] / 2
    cuts = np.where(halfway < distinct[1:], halfway, distinct[:-1])
    return list(zip(np.cumsum(counts).tolist(), cuts, strict=False))


def gini_gains(x, y, weight, min_leaf):
    """The exact fall in impurity of each allowed cut (coordinate, position) of one cell."""

    def impurity(inside):
        n, plus = int(weight[inside].sum()), int(weight[inside & y].sum())
        return Fraction(plus * (n - plus), n)

    whole = impurity(np.ones(len(y), bool))
    return {
        (j, cut): whole - impurity(row <= cut) - impurity(row > cut)
        for j, row in enumerate(x)
        for below, cut in gaps(row)
        if whole and min_leaf <= below <= len(y) - min_leaf
    }


def _cut_at_rank(rng, x, inside, rank):
    """Cut a uniform coordinate, of those that vary, at the gap nearest to `rank`."""
    varying = [j for j, row in enumerate(x) if np.ptp(row[inside]) > 0]
    if not varying:
        return [inside]
    row = x[rng.choice(varying)]
    wanted = rank(len(inside))
    _, cut = min(gaps(row[inside]), key=lambda gap: abs(gap[0] - wanted))
    return [inside[row[inside] <= cut], inside[row[inside] > cut]]


def median_cells(rng, x, depth):
    """The training points of each leaf."""
    cells = [np.arange(x.shape[1])]
    for _ in range(depth):
        cells = [part for cell in cells for part in _cut_at_rank(rng, x, cell, lambda n: (n + rng.integers(2)) // 2)]
    return cells


def scale_invariant_cells(rng, x, k):
    """The training points of each leaf. The turn of a cell that cannot be cut is lost."""
    cells = [np.arange(x.shape[1])]
    for _ in range(k):
        cell = cells.pop(rng.integers(len(cells)))
        cells += _cut_at_rank(rng, x, cell, lambda n: rng.integers(1, n))
    return cells
