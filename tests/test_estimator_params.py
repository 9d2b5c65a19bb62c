"""The `params` of the rule `sklearn` can be swept and can be formulas, and what an estimator accepts is left alone."""

import pytest
import yaml
from helpers import run

import consist
from consist.experiment import planning

pytestmark = pytest.mark.usefixtures("no_figures")
RAMP = {"eta": "x1", "d": 4, "m": 400, "outlook": False, "replicates": 2, "test_points": 64, "diagnostics": False}


def config(estimator, params, /, **more):
    return RAMP | {"rules": [{"sklearn": {"estimator": estimator, "params": params}}]} | more


def passed(source, name):
    """What each curve's estimator gets, as text, in which 1 and 1.0 differ."""
    return [repr(spec.rules[0].learner.unfitted().get_params()[name]) for spec in planning.load(source).drafts]


@pytest.mark.parametrize(
    ("estimator", "name", "given", "expected"),
    [
        ("KNeighborsClassifier", "n_neighbors", "m^0.5", [20]),
        ("KNeighborsClassifier", "n_neighbors", "m^a", [20, 400]),
        ("KNeighborsClassifier", "n_neighbors", {"from": 1, "to": 25, "points": 3}, [1, 5, 25]),
        ("KNeighborsClassifier", "p", "a", [0.5, 1.0]),
        ("LogisticRegression", "C", "m/160", [2.5]),
        ("LogisticRegression", "C", {"from": 0.1, "to": 10, "points": 3}, [0.1, 1.0, 10.0]),
        ("LogisticRegression", "fit_intercept", [True, False], [True, False]),
        ("LogisticRegression", "class_weight", ["balanced", {1: 2}], ["balanced", {1: 2}]),
        ("DecisionTreeClassifier", "max_depth", ["log2(m)", None, 2, 2], [9, None, 2]),
        ("DecisionTreeClassifier", "max_features", [1, 1.0, "sqrt", "d/2"], [1, 1.0, "sqrt", 2]),
        ("DecisionTreeClassifier", "max_features", "a", [0.5, 1.0]),
        ("DecisionTreeClassifier", "min_samples_leaf", "m^-0.5", [0.05]),
        ("DecisionTreeClassifier", "min_samples_leaf", "1000/m", [3]),
        ("DecisionTreeClassifier", "splitter", "best", ["best"]),
        ("DecisionTreeClassifier", "criterion", ["gini", "entropy"], ["gini", "entropy"]),
        ("DecisionTreeClassifier", "monotonic_cst", [1, 0, 0, 0], [[1, 0, 0, 0]]),
        ("MLPClassifier", "hidden_layer_sizes", [5, 10], [[5, 10]]),
        ("RidgeClassifierCV", "alphas", [0.1, 1], [[0.1, 1]]),
        ("RidgeClassifierCV", "cv", 3, [3]),
        ("GradientBoostingRegressor", "subsample", "1 - 1/m", [0.9975]),
    ],
)
def test_the_estimator_gets_what_was_meant_and_the_resolved_config_says_the_same(estimator, name, given, expected):
    source = config(estimator, {name: given}, params={"a": [0.5, 1], "gini": 2})
    plan = planning.load(source).plan
    assert passed(source, name) == passed(yaml.safe_load(plan.config), name) == list(map(repr, expected))
    assert {warning.code for warning in plan.warnings} <= {"advice.unused_param"}


def test_a_swept_value_has_a_label_a_column_and_the_stored_results_of_the_same_value_typed_out():
    swept = config("KNeighborsClassifier", {"n_neighbors": [5, "m^0.5"], "p": 1})
    rows = run(swept).summary
    assert [row["curve"] for row in rows] == ["sklearn n_neighbors=5", "sklearn n_neighbors=m^0.5"]
    assert (rows[1]["n_neighbors"], rows[1]["params"]) == (20, {"n_neighbors": 20, "p": 1})
    assert planning.load(config("KNeighborsClassifier", {"n_neighbors": 20, "p": 1})).rules.keys() < {
        *planning.load(swept).rules
    }


def test_the_column_loss_stays_the_runs_own():
    rows = run(config("SGDRegressor", {"loss": ["huber", "squared_error"]}, loss="squared")).summary
    assert [(row["loss"], row["params"]["loss"]) for row in rows] == [
        ("squared", "huber"),
        ("squared", "squared_error"),
    ]


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"criterion": "ginni"}, "refuses its params.*'ginni'"),
        ({"criterion": ["gini", "ginni"]}, "refuses its params.*'ginni'"),
        ({"max_dept": [1, 2]}, "refuses its params.*max_dept"),
        ({"max_depth": []}, "refuses its params"),
        ({"max_depth": "log2(m"}, r"\['max_depth'\]"),
        ({"max_depth": ["m^q", 2]}, r"\['max_depth'\].*q"),
        ({"min_weight_fraction_leaf": "m/2"}, "refuses its params.*200"),
    ],
)
def test_a_mistake_is_named_before_any_work(params, said):
    with pytest.raises(consist.ConfigError, match=said):
        planning.load(config("DecisionTreeClassifier", params))
