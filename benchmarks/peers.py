"""What a user would run without consist, on the main example's η."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.neighbors import KNeighborsClassifier

BAYES_RISK = 19 / 60
Points = NDArray[np.float64]
Labels = NDArray[np.bool_]


def sample(rng: np.random.Generator, d: int, n: int) -> tuple[Points, Labels]:
    x = rng.random((d, n))
    return x, rng.random(n) < (1 + x[1] - x[0] ** 2) / 2


def extra_trees(x: Points, y: Labels, test: Points, k: int, n_trees: int, bootstrap: bool) -> Labels:
    """(a) The nearest ready-made forest. It is not our classifier: it picks the leaf to cut by impurity."""
    model = ExtraTreesClassifier(n_trees, max_features=1, max_leaf_nodes=k + 1, bootstrap=bootstrap)
    return model.fit(x.T, y).predict(test.T)


def numpy_forest(rng: np.random.Generator, x: Points, y: Labels, test: Points, k: int, n_trees: int) -> Labels:
    """(b) Our forest in NumPy. Each leaf holds index arrays, and a leaf with no test point is dropped."""
    d, signs, plus = len(x), np.where(y, 1, -1).astype(np.int8), np.zeros(test.shape[1], np.int32)
    for _ in range(n_trees):
        leaves = [([0.0] * d, [1.0] * d, np.arange(len(y)), np.arange(len(plus)))]
        choices = rng.integers(np.arange(1, k + 1)).tolist(), rng.integers(d, size=k).tolist(), rng.random(k).tolist()
        for i, j, share in zip(*choices, strict=True):
            low, high, train, asked = leaves[i]
            if not len(asked):
                leaves.append(leaves[i])
                continue
            cut = low[j] + share * (high[j] - low[j])
            left, asked_left = x[j].take(train) < cut, test[j].take(asked) < cut
            leaves[i] = low, [*high[:j], cut, *high[j + 1 :]], train.compress(left), asked.compress(asked_left)
            leaves.append(([*low[:j], cut, *low[j + 1 :]], high, train.compress(~left), asked.compress(~asked_left)))
        for _, _, train, asked in leaves:
            if len(asked) and signs.take(train).sum() >= 0:
                plus[asked] += 1
    return 2 * plus >= n_trees


def usual_script(rng: np.random.Generator, m: int, k: int, n_trees: int, test_points: int) -> float:
    """(c) One replicate of (b), scored as test error minus R*."""
    test, labels = sample(rng, 2, test_points)
    return float(np.mean(numpy_forest(rng, *sample(rng, 2, m), test, k, n_trees) != labels)) - BAYES_RISK


def nearest_neighbors(x: Points, y: Labels, test: Points, k: int, weights: str = "uniform") -> Labels:
    """(d) The same classifier, if the weights are uniform. It has none by rank, so those by distance stand in."""
    return KNeighborsClassifier(k, weights=weights).fit(x.T, y).predict(test.T)


def bagged_neighbors(rng: np.random.Generator, x: Points, y: Labels, test: Points, a: int, n_trees: int) -> Labels:
    """(e) The same classifier: (d) with one neighbour, on each subsample."""
    subsamples = (rng.choice(len(y), a, replace=False) for _ in range(n_trees))
    return np.mean([nearest_neighbors(x[:, own], y[own], test, 1) for own in subsamples], axis=0) >= 0.5


def greedy_forest(x: Points, y: Labels, test: Points, n_trees: int) -> Labels:
    """(f) Breiman's fully grown forest."""
    return RandomForestClassifier(n_trees).fit(x.T, y).predict(test.T)


def regression_forest(x: Points, y: Points, test: Points, n_trees: int, min_leaf: int, max_features: int) -> Points:
    """(g) Breiman's forest for a real response."""
    model = RandomForestRegressor(n_trees, min_samples_leaf=min_leaf, max_features=max_features)
    return model.fit(x.T, y).predict(test.T)
