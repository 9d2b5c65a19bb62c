"""Every built-in rule, written slowly and literally from its entry in docs/rules.md. Nothing here imports consist.

A training set is x of shape (d, m), in the unit cube, and y of shape (columns, m): one column of 0 and 1 for binary
labels, one of real numbers, or an indicator for each class.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from naive_rules import gaps, kernel_weights


@dataclass(eq=False)
class Node:
    low: np.ndarray
    high: np.ndarray
    points: np.ndarray  # of those that choose the cuts
    axis: int = -1
    cut: float = 0
    children: tuple = ()

    def split(self, x, axis, cut):
        self.axis, self.cut, here = axis, cut, np.arange(len(self.low)) == axis
        left = x[axis, self.points] <= cut
        self.children = (
            Node(self.low, np.where(here, cut, self.high), self.points[left]),
            Node(np.where(here, cut, self.low), self.high, self.points[~left]),
        )
        return list(self.children)

    def voters(self, x, inside, point, prune):
        """Those of the points `inside` that share the leaf of `point`."""
        if not self.children:
            return inside
        left = x[self.axis, inside] <= self.cut
        side, halves = int(point[self.axis] > self.cut), (inside[left], inside[~left])
        side = 1 - side if prune and not len(halves[side]) else side
        return self.children[side].voters(x, halves[side], point, prune)


def random_cuts(rng, x, root, k, midpoint):
    leaves = [root]
    for _ in range(k):
        leaf, j = leaves.pop(rng.integers(len(leaves))), rng.integers(len(x))
        leaves += leaf.split(x, j, leaf.low[j] + (0.5 if midpoint else rng.random()) * (leaf.high - leaf.low)[j])


def balanced(rng, x, node, depth):
    j = rng.integers(len(x))
    for child in node.split(x, j, (node.low[j] + node.high[j]) / 2) if depth else ():
        balanced(rng, x, child, depth - 1)


def mondrian(rng, x, node, lifetime):
    sides = node.high - node.low
    if (lifetime := lifetime - rng.exponential(1 / sides.sum())) > 0:
        j = np.searchsorted(sides.cumsum(), rng.uniform(0, sides.sum()))
        for child in node.split(x, j, rng.uniform(node.low[j], node.high[j])):
            mondrian(rng, x, child, lifetime)


def cut_at_rank(rng, x, node, rank):
    """The children, or the node itself if its points are all equal."""
    if not (varying := [j for j, row in enumerate(x) if len(set(row[node.points])) > 1]):
        return [node]
    j, wanted = varying[rng.integers(len(varying))], rank(len(node.points))
    return node.split(x, j, min(gaps(x[j, node.points]), key=lambda gap: abs(gap[0] - wanted))[1])


def median(rng, x, root, depth):
    leaves = [root]
    for _ in range(x.shape[1] if depth is None else depth):
        leaves = [part for leaf in leaves for part in cut_at_rank(rng, x, leaf, lambda n: (n + rng.integers(2)) // 2)]


def scale_invariant(rng, x, root, k):
    leaves = [root]
    for _ in range(k):
        leaves += cut_at_rank(rng, x, leaves.pop(rng.integers(len(leaves))), lambda n: rng.integers(1, n))


def greedy(rng, x, y, root, k, min_leaf, max_features):
    def squares(points):
        """The sum of squares about the mean, less the sum of the squares, in exact arithmetic."""
        return -sum(sum(map(Fraction, column[points].tolist())) ** 2 for column in y) / len(points)

    def best_cut(points):
        distinct, found, varied = np.unique(points), None, False
        if (y[:, points] == y[:, points[:1]]).all():
            return None
        for tried, j in enumerate(rng.permutation(len(x))):
            if tried >= max_features and varied:
                break
            for below, cut in gaps(x[j, distinct]):
                varied, left = True, x[j, points] <= cut
                if min_leaf <= below <= len(distinct) - min_leaf:
                    gain = squares(points) - squares(points[left]) - squares(points[~left])
                    found = (gain, j, cut) if not found or gain > found[0] else found
        return found

    waiting = {root: best_cut(root.points)}
    for _ in range(x.shape[1] if k is None else k):
        if ready := [leaf for leaf, cut in waiting.items() if cut]:
            leaf = max(ready, key=lambda leaf: waiting[leaf][0])
            waiting |= {child: best_cut(child.points) for child in leaf.split(x, *waiting.pop(leaf)[1:])}


def nearest_first(x, points, point, norm="euclidean"):
    offsets = np.abs(x[:, points] - point[:, None])
    distances = offsets.max(axis=0) if norm == "max" else np.sqrt((offsets**2).sum(axis=0))
    order = np.argsort(distances, kind="stable")
    return points[order], distances[order]


def one_tree(rng, rule, given, x, y, test):
    """For each test point, the weight of each training point in one tree's average."""
    (d, m), everyone = x.shape, np.arange(x.shape[1])
    seen = everyone
    if given.get("subsample"):
        seen = np.sort(rng.permutation(m)[: given["subsample"]])
    elif given.get("bootstrap") or rule == "breiman_forest":
        seen = rng.integers(m, size=m)
    cutters = voters = seen
    if given.get("honest"):
        distinct = rng.permutation(np.unique(seen))
        cutting = np.isin(seen, distinct[: len(distinct) // 2])
        cutters, voters = seen[cutting], seen[~cutting]
    root = Node(np.zeros(d), np.ones(d), cutters)

    match rule:
        case "partition":
            bins = given.get("bins") or max(b for b in range(1, given["k"] + 2) if b**d <= given["k"] + 1)
            return [(np.floor(x * bins) == np.floor(point * bins)[:, None]).all(axis=0) for point in test.T]
        case "bagged_nn":
            return [everyone == nearest_first(x, seen, point)[0][0] for point in test.T]
        case "knn":
            k, i = given["neighbors"], np.arange(1, given["neighbors"] + 1)
            optimal = (1 + d / 2 - d * (i ** (1 + 2 / d) - (i - 1) ** (1 + 2 / d)) / (2 * k ** (2 / d))) / k
            weights = optimal if given.get("weights") == "optimal" else np.ones(k)
            nearest = (nearest_first(x, seen, point, given.get("norm"))[0][:k] for point in test.T)
            return [np.bincount(points, weights, m) for points in nearest]
        case "kernel":
            return [kernel_weights(x, point, given["bandwidth"], given["shape"], given.get("norm")) for point in test.T]
        case "centered_forest" if "depth" in given:
            balanced(rng, x, root, given["depth"])
        case "random_tree" | "random_forest" | "centered_forest":
            random_cuts(rng, x, root, given["k"], midpoint=rule == "centered_forest")
        case "mondrian_forest":
            mondrian(rng, x, root, given["lifetime"])
        case "median_forest":
            median(rng, x, root, given["depth"])
        case "scale_invariant_forest":
            scale_invariant(rng, x, root, given["k"])
        case "cart" | "breiman_forest" if len(cutters):
            greedy(rng, x, y, root, given["k"], given["min_leaf"], given["max_features"])
    return [np.bincount(root.voters(x, voters, point, given.get("honest")), minlength=m) for point in test.T]


def label(estimates, threshold):
    """The vote of (columns, n) estimates. A tie goes to +1, or to the last class."""
    estimates = estimates.round(12)
    if len(estimates) == 1:
        return 1.0 * (estimates >= round(threshold, 12))
    return np.eye(len(estimates))[len(estimates) - 1 - estimates[::-1].argmax(axis=0)].T


def predict(rng, rule, given, x, y, test, loss, empty):
    """What the loss scores, as (columns, n). For binary labels `empty` is also the threshold of a vote."""
    estimates = []
    for _ in range(given.get("n_trees", 1)):
        weights = np.array(one_tree(rng, rule, given, x, y, test), float)
        count = weights.sum(axis=1)
        estimates.append(np.where(count > 0, y @ weights.T / np.where(count > 0, count, 1), empty))
    grown = given.get("k", given.get("depth", 0)) is None and given.get("min_leaf", 1) == 1 and not given.get("honest")
    by_costs = (grown or rule == "bagged_nn") and len(y) == 1 and empty != 0.5
    usual = "vote" if loss == "zero_one" and not given.get("honest") else "average"
    if given.get("combine", usual) == "vote" and not by_costs:
        share = np.mean([label(estimate, empty) for estimate in estimates], axis=0)
        return label(share, 0.5) if loss == "zero_one" else share
    mean = np.mean(estimates, axis=0)
    return label(mean, empty) if loss == "zero_one" else mean
