"""The three conditions of Stone's theorem, measured for a rule that estimates η(x) by Σ W_i(x)·Y_i (Stone 1977).

1. `stone_ratio`. No part of space draws too much weight: E Σ W_i(X)·g(X_i) ≤ c·E g(X) for every g ≥ 0. We try as g the
   indicators of slabs of equal mass along each axis, and report the largest ratio. It must stay bounded.
2. `weighted_distance`. The weight ends on points near X. We report E Σ W_i(X)·min(‖X_i − X‖, 1), which tends to 0 if
   and only if the weight beyond every fixed distance does.
3. `largest_weight`. No one point decides: E max W_i(X) → 0.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from consist.common.arrays import Array, slices
from consist.rules.neighbors.distances import EUCLIDEAN, MAXIMUM, sample_tree
from consist.rules.parts.trial import Trial

_SLABS = 8  # along an axis, so that each holds 16 of the diagnostics' 128 test points
_LISTED = 2**16  # neighbours at a time, which stay in the processor's cache

Weights = tuple[Array, Array, Array]  # for some test points, each (n, k): training points, their distances and weights


def of_nearest(trial: Trial, norm: str, k: int, weigh: Callable[[Array], Array]) -> dict[str, float]:
    """Return by name the three quantities of Stone's theorem, for a rule that weighs the k nearest points.

    `weigh` turns the (n, k) distances of n test points' neighbours, from the nearest on, into weights of any scale.
    """
    from consist.rules.neighbors.kd_tree import build
    from consist.rules.neighbors.search_kernels import list_nearest

    def batches() -> Iterator[Weights]:
        """Yield for each n test points the (n, k) indices, distances and normalized weights of their neighbours."""
        for part in slices(trial.test_points, _LISTED // k):
            near = list_nearest(sample_tree(trial.sample, norm), build(trial.test[:, part]), k)
            distance = _distances(trial, part, near, norm)
            weights = weigh(distance) * np.ones(near.shape)
            total = weights.sum(axis=1, keepdims=True)
            yield near, distance, weights / np.where(total > 0, total, 1)

    return _measured(trial, batches())


def of_copies(trial: Trial, copied: Array) -> dict[str, float]:
    """Return by name the three quantities of Stone's theorem, for a rule whose members each copy one point's label.

    `copied` holds the (test points, members) indices of those training points.
    """
    weights = np.zeros(copied.shape)
    for row, own in zip(weights, copied, strict=True):
        _, first, times = np.unique(own, return_index=True, return_counts=True)
        row[first] = times / len(own)
    return _measured(trial, [(copied, _distances(trial, slice(None), copied, EUCLIDEAN), weights)])


def _distances(trial: Trial, part: slice, near: Array, norm: str) -> Array:
    """Return the (n, k) distances from the test points in `part` to the training points with the indices `near`."""
    total, join = np.zeros(near.shape), np.maximum if norm == MAXIMUM else np.add
    for row, at in zip(trial.sample.whole[0], trial.test[:, part], strict=True):
        total = join(total, (row.take(near) - at[:, None]) ** 2)
    return np.sqrt(total)


def _measured(trial: Trial, batches: Iterable[Weights]) -> dict[str, float]:
    """Return `stone_ratio`, `weighted_distance` and `largest_weight` by name, as the module's opening defines them.

    Each batch holds, for some test points, the (n, k) indices, distances and weights of their neighbours.
    """
    received, spread, largest = np.zeros(trial.sample.m), 0.0, 0.0
    for near, distance, weights in batches:
        np.add.at(received, near.ravel(), weights.ravel())
        spread, largest = spread + np.vdot(weights, np.minimum(distance, 1)), largest + weights.max(axis=1).sum()
    used, n = np.flatnonzero(received), trial.test_points
    ratio = slab_ratio(trial.test, trial.sample.whole[0][:, used], received[used])
    return {"stone_ratio": ratio, "weighted_distance": float(spread / n), "largest_weight": float(largest / n)}


def slab_ratio(test: Array, points: Array, received: Array) -> float:
    """Return the largest ratio, over slabs along each axis, of a slab's received weight to its number of test points.

    It estimates the constant in Stone's first condition. The slabs hold equal shares of the (d, n) `test` points.
    `received` holds the (k,) total weights that those give to the (d, k) training `points`.
    """
    ratio = 0.0
    for row, own in zip(points, test, strict=True):
        edges = np.quantile(own, np.arange(1, _SLABS) / _SLABS)
        mass = np.bincount(np.searchsorted(edges, own), minlength=_SLABS)
        weight = np.bincount(np.searchsorted(edges, row), received, _SLABS)
        ratio = max(ratio, np.max(weight[mass > 0] / mass[mass > 0]))
    return float(ratio)
