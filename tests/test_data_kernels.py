"""The kernels of k-NN and of trees that follow the data, against their twins, on laws with every kind of tie."""

import naive
import naive_rules
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from consist.rules.fitted_trees import tree_kernels
from consist.rules.neighbors import kd_tree, search_kernels

LAWS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "lattice": lambda rng, shape: rng.integers(4, size=shape) / 4,
    "one point": lambda rng, shape: np.full(shape, 0.3),
    "half an atom": lambda rng, shape: np.where(rng.random(shape[1]) < 0.5, 0.5, rng.random(shape)),
    "diagonal": lambda rng, shape: np.tile(rng.random(shape[1]), (shape[0], 1)),
    "one coordinate constant": lambda rng, shape: rng.random(shape) * np.arange(shape[0])[:, None],
    "many scales": lambda rng, shape: rng.random(shape) ** 30,
    "adjacent floats": lambda rng, shape: 1 + rng.integers(40, size=shape) * 2.0**-52,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
}
every_law = pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)


def lists(x):
    return np.argsort(x, axis=1).astype(np.uint32)


def responses(rng, m):
    """Labels, real numbers or three classes, and the columns that are summed."""
    y = [rng.random(m) < 0.5, rng.integers(-9, 9, m) / 8, rng.integers(3, size=m, dtype="u1")][rng.integers(3)]
    return y, np.atleast_2d(y == np.arange(3)[:, None] if y.dtype == "u1" else y)


@every_law
@pytest.mark.parametrize("norm", ["euclidean", "max"])
def test_neighbors_are_counted_as_if_listed(law, norm):
    rng = np.random.default_rng([*norm.encode(), list(LAWS.values()).index(law)])
    for d, m in (1, 1), (1, 2000), (2, 65), (2, 3000), (3, 1500), (9, 500):
        x, (y, columns), test = law(rng, (d, m)), responses(rng, m), law(rng, (d, 80))
        test[:, :20] = rng.random((d, 20))  # as a picture's pixels, off the support
        tree, queries = kd_tree.build(x)._replace(max_norm=norm == "max"), kd_tree.build(test, 2)
        inputs = tree, search_kernels.arranged(tree, y, len(columns)), queries
        order, distance = map(np.array, zip(*(naive_rules.by_distance(x, at, norm) for at in test.T), strict=True))
        for k in {1, min(7, m), m // 9 + 1, m // 2 + 1, m}:
            totals, radius = search_kernels.count_nearest(*inputs, k)
            assert np.array_equal(totals, columns[:, order[:, :k]].sum(axis=2))
            assert np.array_equal(radius, distance[:, k - 1])
            weights = rng.random((2, k)) * (np.arange(k) < [[k], [k // 2]])
            weighted = np.moveaxis(columns[:, order[:, :k]] @ weights.T, 2, 0)
            assert np.allclose(search_kernels.weigh_nearest(*inputs, weights)[0], weighted, rtol=0, atol=1e-10)
            assert np.array_equal(search_kernels.list_nearest(tree, queries, k), order[:, :k])
        if norm == "euclidean":
            assert np.array_equal(search_kernels.nearest_site(x.T.copy(), kd_tree.build(test)), order[:, 0])


@every_law
@pytest.mark.parametrize(("k", "min_leaf"), [(None, 1), (None, 4), (6, 1), (3, 9), (0, 1)])
def test_each_greedy_cut_is_the_best_that_is_left(law, k, min_leaf):
    rng = np.random.default_rng(2)
    x, y, weight = law(rng, (2, 40)), rng.random(40) < 0.4, rng.integers(1, 4, 40)
    tree = tree_kernels.grow_greedy(x, lists(x), y, weight, k, min_leaf, 2, rng)
    leaves, cuts = {0: np.arange(40)}, np.flatnonzero(tree.axis >= 0)

    def gains(leaf):
        return naive_rules.gini_gains(x[:, leaves[leaf]], y[leaves[leaf]], weight[leaves[leaf]], min_leaf)

    for node in cuts[np.argsort(tree.child[cuts])]:  # in the order they were made
        rivals = [gain for leaf in ([node] if k is None else leaves) for gain in gains(leaf).values()]
        assert gains(node)[tree.axis[node], tree.cut[node]] == max(rivals)
        inside = leaves.pop(node)
        left = x[tree.axis[node], inside] <= tree.cut[node]
        leaves |= {tree.child[node]: inside[left], tree.child[node] + 1: inside[~left]}
    assert len(cuts) == k or not any(map(gains, leaves))
    assert k is None or len(cuts) <= k
    found = tree_kernels.leaves_of(tree, x)
    assert all((found[inside] == leaf).all() for leaf, inside in leaves.items())


@pytest.mark.parametrize("max_features", [1, 2, 4])
def test_greedy_trees_have_the_law_of_scikit_learns(max_features):
    """On one training set, with a constant coordinate, which counts as tried but does not end the search."""
    rng, trees = np.random.default_rng(3), 300
    x, test = rng.random((4, 80)).astype("f4") * np.array([[1.0], [1], [0], [1]]), rng.random((4, 200))
    y, weight = rng.random(80) < x[0], rng.integers(1, 4, 80)
    ours, theirs = np.empty((2, trees))
    for i in range(trees):
        tree = tree_kernels.grow_greedy(x, lists(x), y, weight, 9, 2, max_features, rng)
        votes = np.bincount(tree_kernels.leaves_of(tree, x), weight * (2 * y - 1), len(tree.axis)) >= 0
        ours[i] = np.mean(votes[tree_kernels.leaves_of(tree, test)] != (test[0] > 0.5))
        model = DecisionTreeClassifier(max_leaf_nodes=10, min_samples_leaf=2, max_features=max_features, random_state=i)
        theirs[i] = np.mean((model.fit(x.T, y, weight).predict_proba(test.T)[:, 1] >= 0.5) != (test[0] > 0.5))
    assert abs(ours.mean() - theirs.mean()) <= 4 * np.sqrt((ours.var() + theirs.var()) / trees) + 1e-12


@pytest.mark.parametrize("law", ["uniform", "lattice", "half an atom", "one coordinate constant"])
@pytest.mark.parametrize(("median", "budget"), [(True, 3), (False, 9)])
def test_trees_cut_by_rank_have_the_law_of_their_twins(law, median, budget):
    rng, trees = np.random.default_rng(4), 500
    x, twin = LAWS[law](rng, (2, 27)), naive_rules.median_cells if median else naive_rules.scale_invariant_cells
    pairs = np.empty((2, trees, 27 * 27))  # whether two points share a leaf
    for i in range(trees):
        leaf, other = (
            tree_kernels.leaves_of(tree_kernels.grow_by_rank(x, lists(x), budget, median, rng), x),
            np.empty(27),
        )
        for name, cell in enumerate(twin(rng, x, budget)):
            other[cell] = name
        pairs[:, i] = (leaf == leaf[:, None]).ravel(), (other == other[:, None]).ravel()
    for ours, theirs in (pairs.mean(axis=2), pairs @ rng.normal(size=27 * 27), pairs @ rng.normal(size=27 * 27)):
        assert abs(ours.mean() - theirs.mean()) <= 4 * np.sqrt((ours.var() + theirs.var()) / trees) + 1e-12


@every_law
def test_a_full_median_tree_parts_all_points_that_differ(law):
    rng = np.random.default_rng(5)
    x, test = law(rng, (3, 300)), rng.random((3, 50))
    tree = tree_kernels.grow_by_rank(x, lists(x), np.inf, True, rng)
    assert len(np.unique(tree_kernels.leaves_of(tree, x))) == np.unique(x, axis=1).shape[1] == np.sum(tree.axis < 0)
    just_above = np.nextafter(tree.cut, np.inf)  # the twin sends a point at a cut to the right
    walked = [naive.walk(tree.axis, just_above, tree.child, point)[0] for point in test.T]
    assert tree_kernels.leaves_of(tree, test).tolist() == walked


@pytest.mark.parametrize("n", [1, 17, 50])
def test_the_lists_of_chosen_points_are_those_that_sorting_them_gives(n):
    rng = np.random.default_rng(n)
    x, chosen = rng.random((3, 50)), rng.permutation(50)[:n]
    assert np.array_equal(tree_kernels.sublists(lists(x), chosen), lists(x[:, chosen]))
