"""The `sample` engine is right on narrow laws of X, or says that it may not be, and only then."""

import pytest
from helpers import agrees, run
from sklearn.tree import DecisionTreeClassifier

from consist.experiment import planning

NEAR_0, NEAR_1, NARROW = {"beta": [0.1, 1e4]}, {"beta": [1e4, 0.1]}, {"normal": [0, 0.001]}
TREE = {"estimator": "DecisionTreeClassifier"}


@pytest.mark.parametrize(
    "marginal", [NARROW, {"normal": [30, 0.02]}, NEAR_0, {"x1": "1e9 + u1"}, {"x1": "exp(200*u1)"}], ids=str
)
def test_a_fully_grown_tree_copies_one_label_however_narrow_x_is(marginal):
    """So it errs with probability 0.2, at a cost of 0.6."""
    rules = [{"cart": {"k": None}}, {"median_forest": {"depth": None, "n_trees": 1}}]
    source = {"eta": 0.8, "marginal": marginal, "d": 1, "m": 20_000, "rules": rules, "replicates": 16}
    result = run(source | {"test_points": 2048})
    assert all(agrees(row, 0.12) and row["std_error"] < 0.003 for row in result.summary)
    assert not any("may be wrong" in warning for warning in result.warnings)


def test_greedy_trees_do_not_see_the_scale_of_x():
    rules = ["cart", {"breiman_forest": {"k": None, "n_trees": 5}}]
    source = {"d": 2, "m": 300, "rules": rules, "replicates": 100, "test_points": 256}
    wide = run(source | {"eta": "x1"}).summary
    narrow = run(source | {"eta": "(x1 - 5)*1e9", "marginal": {"x1": "5 + 0.999999e-9*u1", "x2": "1e-30*u2"}}).summary
    assert all(agrees(a, b["excess_risk"], b["std_error"]) for a, b in zip(wide, narrow, strict=True))


@pytest.mark.parametrize(
    ("marginal", "d", "m", "rule", "doubt"),
    [
        (NEAR_0, 1, 10**4, {"random_tree": {"k": 10**10}}, "lattice"),
        (NEAR_0, 2, 10**4, {"centered_forest": {"k": 10**12}}, None),  # 28 cuts over two coordinates
        (NEAR_0, 1, 10**4, {"centered_forest": {"k": 10**12}}, "lattice"),
        ({"x1": "exp(40*u1)"}, 1, 10**4, {"random_forest": {"k": 10**6}}, "lattice"),
        ({"normal": [0, 1e-4]}, 1, 10**6, {"random_tree": {"k": 10**12}}, "lattice"),
        (NEAR_0, 1, 10**4, {"random_tree": {"k": 10**10, "engine": "cells"}}, None),
        (NEAR_0, 1, 10**4, {"random_tree": {"k": 10}}, None),
        (NEAR_0, 1, 10**4, "mondrian_forest", None),
        ("uniform", 1, 10**5, {"random_tree": {"k": 10**12}}, None),  # the narrow cells are empty either way
        ("uniform", 2, 10**7, "random_forest", None),
        ({"x1": "floor(10*u1)/10"}, 1, 10**7, {"random_tree": {"k": 10**12}}, None),  # atoms lose nothing
        (NEAR_1, 1, 10**4, {"partition": {"bins": 10**18}}, "doubles"),
        (NEAR_0, 1, 10**4, {"partition": {"bins": 10**18}}, None),
        (NEAR_1, 1, 10**4, {"partition": {"bins": 10**9}}, None),
        (NEAR_1, 1, 10**4, {"cart": {"k": None}}, "doubles"),
        (NEAR_1, 1, 10**4, {"cart": {"k": 3}}, None),
        ({"x1": "floor(10*u1)"}, 1, 10**6, {"cart": {"k": None}}, None),
        ({"x1": "exp(400*u1)"}, 2, 100, "knn", "squares"),
        ({"x1": "exp(-400*u1)"}, 1, 100, "bagged_nn", "squares"),
        ({"x1": "exp(-400*u1)"}, 2, 100, "knn", None),  # the other coordinate decides
        ({"x1": "u1*(u2 > 0.5)"}, 1, 10**6, "knn", None),
        (NARROW, 1, 10**5, {"sklearn": TREE}, "singles"),
        (NARROW, 1, 10**5, DecisionTreeClassifier(), "singles"),
        ({"x1": "1e9 + u1"}, 3, 100, {"sklearn": {"estimator": "GradientBoostingClassifier"}}, "singles"),
        (NARROW, 1, 10**5, {"sklearn": TREE | {"params": {"max_depth": 3}}}, None),
        (NARROW, 1, 10**5, {"sklearn": {"estimator": "LogisticRegression"}}, None),
        ("uniform", 2, 10**6, {"sklearn": TREE}, None),
    ],
    ids=str,
)
def test_lost_digits_are_named_where_they_matter(marginal, d, m, rule, doubt):
    (curve,) = planning.load({"eta": 0.8, "marginal": marginal, "d": d, "m": m, "rules": [rule]}).plan.curves
    (point,) = curve.points
    assert (point.doubt and point.doubt.code) == (doubt and f"fitting.{doubt}")


def test_the_row_and_a_warning_say_so():
    source = {"eta": "0.1 + 0.8*(x1 > 1e-7)", "marginal": NEAR_0, "d": 1, "m": [10, 10**4], "k": "m^2.5"}
    result = run(source | {"rules": "random_tree", "replicates": 4, "test_points": 64})
    assert ["32 binary digits" in (row["note"] or "") for row in result.summary] == [False, True]
    assert sum("32 binary digits" in warning for warning in result.warnings) == 1
