import naive
import numpy as np
import pytest
from helpers import mean_agrees

from consist.problems import quadrature
from consist.rules.parts.groups import Groups
from consist.rules.random_trees import tree_kernels


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def packed(u):
    return tree_kernels.pack(u)


def bits(masks):
    return np.unpackbits(masks.view(np.uint8), bitorder="little").astype(bool)


@pytest.mark.parametrize("n", [1, 64, 65, 1000])
def test_pack_keeps_each_point_with_its_label(rng, n):
    u, y = rng.random((3, n)), rng.random(n) < 0.5
    coordinates, present, order = tree_kernels.pack(u)
    assert sorted(order) == list(range(n))
    assert np.array_equal(naive.unpack(coordinates)[:, :n], np.floor(u[:, order] * 2**32))
    assert list(np.flatnonzero(bits(present))) == list(range(n))
    assert np.array_equal(bits(tree_kernels.as_masks(y[order]))[:n], y[order])


@pytest.mark.parametrize("d", [1, 2, 13])
@pytest.mark.parametrize(
    ("kind", "budget"),
    [
        (tree_kernels.UNIFORM, 0),
        (tree_kernels.UNIFORM, 40),
        (tree_kernels.UNIFORM, 1e9),
        (tree_kernels.CENTERED, 40),
        (tree_kernels.MONDRIAN, 4),
    ],
)
def test_grow_count_and_boxes_match_a_walk(rng, d, kind, budget):
    test, train, y = rng.random((d, 150)), rng.random((d, 700)), rng.random(700) < 0.4
    coordinates, present, order = packed(test)
    tree, leaves = tree_kernels.grow(kind, float(budget), np.uint64(5), coordinates, present)
    _, axis, cut, child = tree
    walked = [naive.walk(axis, cut, child, point) for point in test.T[order]]
    assert list(leaves[:150]) == [leaf for leaf, *_ in walked]
    for i, found in enumerate(tree_kernels.boxes(axis, cut, child, child + 1, leaves[:150], d), start=1):
        assert np.array_equal(found.T, [way[i] for way in walked])

    counts, expected = np.zeros((2, len(axis), 2), np.int64)
    values, (sums, expected_sums) = rng.normal(size=(2, 700)), np.zeros((2, len(axis), 2))
    *blocks, order = packed(train)
    tree_kernels.count(tree, *blocks, tree_kernels.as_masks(y[order]), None, counts)
    tree_kernels.count(tree, *blocks, None, values.take(order, axis=1), sums)
    for point, label, value in zip(train.T, y, values.T, strict=True):
        leaf = naive.walk(axis, cut, child, point)[0]
        expected[leaf] += 1, label
        expected_sums[leaf] += value
    assert np.array_equal(counts, expected)
    assert sums == pytest.approx(expected_sums)


def test_points_that_share_the_cuts_upper_half_go_by_their_lower(rng):
    u, cut = 0.3 + rng.uniform(-2e-5, 2e-5, (2, 1000)), np.array([0.3, 0, 0])
    stump = tree_kernels.Nodes(
        1, np.array([1, tree_kernels.LEAF, tree_kernels.LEAF], np.int32), cut, np.ones(3, np.int32)
    )
    counts = np.zeros((3, 2), np.int64)
    tree_kernels.count(stump, *packed(u)[:2], np.zeros(16, np.uint64), None, counts)
    left = np.sum(np.floor(u[1] * 2**32) < np.floor(0.3 * 2**32))
    assert list(counts[:, 0]) == [0, left, 1000 - left]


def test_skipping_branches_changes_no_cell(rng):
    test = rng.random((2, 500))
    few, many = (
        tree_kernels.grow(tree_kernels.UNIFORM, 300.0, np.uint64(9), *packed(u)[:2])[0][1:]
        for u in (test[:, :1].copy(), test)
    )
    assert len(few[0]) < len(many[0])
    np.testing.assert_equal(naive.walk(*few, test[:, 0])[1:], naive.walk(*many, test[:, 0])[1:])


def same_law(first, second):
    error = np.hypot(*(np.std(values, axis=0) / len(values) ** 0.5 for values in (first, second)))
    return (np.abs(np.mean(first, axis=0) - np.mean(second, axis=0)) <= 4 * error).all()


def test_top_down_growth_has_the_law_of_the_sequential_tree(rng):
    points = np.array([[0.2, 0.3], [0.7, 0.6]])

    def features(tree):
        (leaf, low, high, depth), other = (naive.walk(*tree, point) for point in points.T)
        return [leaf == other[0], depth, depth * other[3], *(high - low)]

    seeds, blocks = rng.integers(2**64, size=3000, dtype=np.uint64), packed(points)[:2]
    ours = [features(tree_kernels.grow(tree_kernels.UNIFORM, 12.0, seed, *blocks)[0][1:]) for seed in seeds]
    assert same_law(ours, [features(naive.sequential_tree(rng, 2, 12)) for _ in range(3000)])


@pytest.mark.parametrize(("d", "lifetime"), [(1, 5.0), (2, 2.0), (3, 1.0)])
def test_a_mondrian_tree_has_the_expected_number_of_cells(rng, d, lifetime):
    blocks = packed(rng.random((d, 2**15)))[:2]  # so dense that hardly any branch is skipped
    seeds = rng.integers(2**64, size=3000, dtype=np.uint64)
    cells = [
        np.sum(tree_kernels.grow(tree_kernels.MONDRIAN, lifetime, seed, *blocks)[0].axis == tree_kernels.LEAF)
        for seed in seeds
    ]
    assert mean_agrees(cells, (1 + lifetime) ** d)


@pytest.mark.parametrize("kind", [float, np.int32, bool])
def test_groups_match_a_dictionary(rng, kind):
    known, names = (rng.integers(-2, 3, (3, n)).astype(kind) for n in (90, 400))
    groups = Groups(known)
    assert list(groups.group) == naive.first_equal_column(known, known)
    assert list(groups.find(names)) == naive.first_equal_column(known, names)


def test_quadrature_matches_numpy(rng):
    def function(x):
        return np.sin(3 * x[0]) * x[1]

    (low, width, shift), net = rng.random((3, 2, 5)), rng.random((2, 8))
    points = low + width / 2
    known = quadrature.enclosed(low, width, points, np.arange(5.0))
    inside = ((low[..., None] <= points[:, None]) & (points[:, None] <= (low + width)[..., None])).all(axis=0)
    assert known.tolist() == [[min(np.flatnonzero(row)), max(np.flatnonzero(row))] for row in inside]
    mean, deviation, _ = quadrature.summarise(function(quadrature.nodes(low, width, net, shift)), known)
    assert mean == pytest.approx([naive.box_mean(function, low[:, i], width[:, i], net, shift[:, i]) for i in range(5)])
    assert (deviation > 0).all()
