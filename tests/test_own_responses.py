"""Users' estimators, partitions and functions take every response, or are refused before any work."""

import numpy as np
import pytest
from helpers import agrees, run
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import consist
from consist.experiment import planning

pytestmark = pytest.mark.usefixtures("no_figures")
SIZES = {"d": 2, "m": 40, "replicates": 4, "test_points": 64}
BINARY, REAL = {"eta": "0.2 + 0.6*x1"}, {"f": "3*x1 - 5", "noise": "x2"}
CLASSES, SQUARED = {"classes": ["x1", "1 - x1", "x2/2"]}, {"loss": "squared"}
COSTS = BINARY | {"costs": {"false_positive": 1, "false_negative": 2}}
RESPONSES = {
    "binary": BINARY, "brier": BINARY | SQUARED, "costs": COSTS, "real": REAL, "classes": CLASSES,
    "classes, squared": CLASSES | SQUARED, "two classes, squared": {"classes": ["x1", "x2"]} | SQUARED,
    "a rare class": {"classes": ["x1", "0.01", "1 - x1"]} | SQUARED,
}  # fmt: skip


def excess(rule, response, **more):
    result = run(SIZES | response | {"rules": [rule]} | more)
    assert not result.failures
    return [row["excess_risk"] for row in result.replicates]


@consist.partition_rule(bins=3)
def grid(X, y, rng, bins):
    return lambda Z: np.floor(bins * Z)


@pytest.mark.parametrize("name", RESPONSES)
def test_each_kind_of_rule_equals_its_built_in_twin(name):
    response, k = RESPONSES[name], 1 if name == "classes" else 5  # scikit-learn breaks a tie of classes the other way
    model = (KNeighborsRegressor if name == "real" else KNeighborsClassifier)(k)
    expected = pytest.approx(excess({"knn": {"neighbors": k}}, response))
    assert excess(model, response) == expected
    assert excess(consist.classifier_rule(lambda: make_pipeline(model)), response) == expected
    assert excess({"sklearn": {"estimator": type(model).__name__, "params": {"n_neighbors": k}}}, response) == expected
    assert excess(grid, response) == pytest.approx(excess({"partition": {"bins": 3}}, response))


@pytest.mark.parametrize("response", [BINARY, BINARY | SQUARED, COSTS])
@pytest.mark.parametrize("zero_one", [False, True])
def test_a_regressor_on_binary_labels_estimates_eta(response, zero_one):
    found = excess({KNeighborsRegressor(5): {"zero_one_labels": zero_one}}, response)
    assert found == pytest.approx(excess({"knn": {"neighbors": 5}}, response))


def test_a_constant_real_response_is_still_fitted():
    assert excess(DummyRegressor(strategy="constant", constant=5), {"f": 2, "noise": 0}) == [9] * 4


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
def test_a_sample_of_one_class_predicts_it(loss):
    assert excess(LogisticRegression(), {"classes": [0, 1, 0], "loss": loss}) == [0] * 4


@pytest.mark.parametrize(
    ("rule", "response", "said"),
    [
        (LogisticRegression(), REAL, "LogisticRegression is a classifier"),
        (make_pipeline(StandardScaler(), LinearSVC()), REAL, "Pipeline is a classifier"),
        ({"sklearn": {"estimator": "GaussianNB"}}, REAL, "GaussianNB is a classifier"),
        (consist.classifier_rule(lambda: LinearRegression()), CLASSES, "LinearRegression is a regressor"),
        (LinearSVC(), COSTS, "LinearSVC has no predict_proba"),
        (LinearSVC(), CLASSES | SQUARED, "LinearSVC has no predict_proba"),
        ({grid: {"n_trees": 3, "combine": "vote"}}, REAL, "vote"),
        ({grid: {"subsample": 5, "bootstrap": True}}, BINARY, "subsample"),
        ({grid: {"engine": "cells"}}, BINARY, "needs a formula for the distribution of the cell"),
        ({DummyClassifier(): {"engine": "cells"}}, BINARY, "needs a formula for the distribution of the cell"),
    ],
)
def test_what_does_not_suit_is_refused_before_any_work(rule, response, said):
    with pytest.raises(consist.ConfigError, match=said):
        planning.load(SIZES | response | {"rules": [rule]})


class Says:
    def __init__(self, value):
        self.value = value

    def fit(self, X, y):
        pass

    def predict(self, X):
        return [[self.value]] * len(X)


@pytest.mark.parametrize(("value", "response"), [(np.inf, REAL), ("a", REAL), (3, CLASSES), (-1, CLASSES)])
def test_a_prediction_that_is_no_response_is_named(value, response):
    assert f"it returned {value!r}" in run(SIZES | response | {"rules": [Says(value)]}).failures[0]["error"]


# Forests of a user's partition


@pytest.mark.parametrize(("resample", "size"), [({}, 40), ({"subsample": "m/4"}, 10), ({"bootstrap": True}, 40)])
def test_a_forest_averages_trees_that_each_see_their_own_resample(resample, size):
    seen = []
    own = consist.partition_rule(lambda X, y, rng: seen.append(y) or (lambda Z: np.zeros(len(Z))))
    found = excess({own: {"n_trees": 3} | resample}, {"f": 0}, d=3, replicates=1)
    assert found == [pytest.approx(np.mean(seen) ** 2)]
    assert [(len(y), len(set(y)) < size) for y in seen] == [(size, "bootstrap" in resample)] * 3
    assert len({frozenset(y) for y in seen}) == (3 if resample else 1)


GLOBAL = np.random.default_rng(0)


def test_each_tree_draws_its_own_numbers_from_every_generator():
    draws = []

    @consist.partition_rule()
    def own(X, y, rng):
        draws.extend([rng.random(), np.random.random(), GLOBAL.random()])
        return lambda Z: Z[:, 0] > 0.5

    excess({own: {"n_trees": 6}}, BINARY, d=3)
    assert len(set(draws)) == 3 * 6 * 4


def test_top_level_keys_leave_a_lone_partition_as_it_is_and_combine_reaches_its_forest():
    brier, forest = BINARY | SQUARED, {"n_trees": 3, "bootstrap": True}
    assert excess(grid, brier, n_trees=7, combine=["vote", "average"]) == excess(grid, brier)
    voting = excess({grid: forest | {"combine": "vote"}}, brier)
    assert excess({grid: forest}, brier, combine="vote") == voting != excess({grid: forest}, brier)


@pytest.mark.parametrize(
    "name", ["n_trees", "n", "subsample", "bootstrap", "combine", "f", "noise", "classes", "costs"]
)
def test_a_parameter_of_the_users_own_stays_theirs(name):
    own = consist.partition_rule(**{name: 2})(lambda X, y, rng, **given: lambda Z: np.floor(given[name] * Z))
    found = excess({own: {name: 3}}, BINARY | SQUARED, **{"combine": "vote"} if name != "combine" else {})
    assert found == excess(grid, BINARY | SQUARED)


# Python functions as the problem


def slope(X):
    return 1e6 + 3 * X[:, 0]


def weights(X):
    return np.column_stack([X[:, 0], 1 - X[:, 0], np.zeros(len(X))])


@pytest.mark.parametrize("engine", ["sample", "cells"])
@pytest.mark.parametrize("f", [slope, "1e6 + 3*x1"])
def test_f_and_the_noise_can_be_functions(engine, f):
    """One cell predicts the mean, whose excess is Var f + (Var f + E σ²)/m."""
    config = {"f": f, "noise": lambda X: 2 * X[:, 1], "engine": engine, "rules": [{"partition": {"bins": 1}}]}
    (row,) = run(SIZES | config | {"replicates": 64, "test_points": 256}).summary
    assert row["bayes_risk"] == pytest.approx(4 / 3, rel=1e-4)
    assert agrees(row, 0.75 + (0.75 + 4 / 3) / 40)


@pytest.mark.parametrize("marginal", ["uniform", {"x1": "u1", "x2": "u1"}])
def test_the_classes_can_be_a_function(marginal):
    """One cell estimates (½, ½, 0), with the variance ¼/m in each of two classes."""
    config = {"classes": weights, "marginal": marginal, "rules": [{"partition": {"bins": 1}}], "replicates": 64}
    (row,) = run(SIZES | SQUARED | config).summary
    assert row["bayes_risk"] == pytest.approx(1 / 3, rel=1e-4)
    assert agrees(row, 2 / 12 + 0.5 / 40)


def test_a_plugin_can_be_any_response():
    real = consist.eta_problem("f", height=2.0, noise=0.5)(lambda X, height: height * X[:, 0])
    rows = run(SIZES | {"problem": {real: {"noise": [0, 3]}}, "rules": [LinearRegression()]}).summary
    assert [(row["bayes_risk"], row["excess_risk"] < 1e-20) for row in rows] == [(0, True), (9, False)]
    config = SIZES | {"problem": "weights", "rules": [grid]}
    (row,) = run(config, plugins=[consist.eta_problem("classes")(weights)]).summary
    assert row["bayes_risk"] == pytest.approx(0.25, abs=1e-4)
    with pytest.raises(consist.ConfigError, match="'eta', 'f' or 'classes'"):
        consist.eta_problem("real")(slope)


@pytest.mark.parametrize("name", ["f", "noise", "classes", "costs", "key"])
def test_a_binary_problem_and_its_parameter_may_have_the_name_of_a_key(name):
    def own(X, **given):
        return np.full(len(X), given[name])

    own.__name__ = name
    config = SIZES | {"problem": {name: {name: f"{name}/2"}}, "params": {name: [0.2, 0.6]}, "rules": [grid]}
    rows = run(config, plugins=[consist.eta_problem(**{name: 0.5})(own)]).summary
    assert [row["bayes_risk"] for row in rows] == pytest.approx([0.1, 0.3])


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"f": lambda X: X[:, 5]}, "your f raised IndexError"),
        ({"f": lambda X: X}, r"your f returned shape \(\d+, 2\)"),
        ({"f": lambda X: np.where(X[:, 0] > 0.9, np.nan, 1)}, "NaN at x1 = "),
        ({"f": lambda X: 1e-9 * np.random.random(len(X))}, "f changed by"),
        ({"f": 0, "noise": lambda X: X[:, 0] - 0.5}, r"config\['noise'\].* at x1 = "),
        ({"classes": lambda X: [X[:, 0], X[:, 1], X[:, 0]]}, "np.column_stack"),
        ({"classes": lambda X: X[:, 0]}, "a column for each"),
        ({"classes": lambda X: X - 0.5}, "weight.* at x1 = "),
        ({"classes": lambda X: np.abs(X - X.mean(axis=0))}, "classes changed by"),
    ],
)
def test_a_bad_function_is_refused_with_the_reason(config, said):
    with pytest.raises(consist.ConfigError, match=said):
        planning.load(SIZES | config)


# Studies that fit a rule more than once


@pytest.mark.parametrize("response", [BINARY, BINARY | SQUARED, REAL, CLASSES | SQUARED], ids=str)
def test_users_rules_equal_their_twins_at_a_point_in_two_fits_and_under_cross_validation(response):
    model = KNeighborsRegressor if response is REAL else KNeighborsClassifier
    study = SIZES | response | {"at": [[0.3, 0.6]], "bias_variance": response is not BINARY, "replicates": 2}
    choice = {"cv": [1, 9], "folds": 2}
    own = consist.classifier_rule(size=1)(lambda size: model(size))
    named = {"sklearn": {"estimator": model.__name__, "params": {"n_neighbors": choice}}}
    rules = [{"knn": {"neighbors": choice}}, {own: {"size": choice}}, named]
    rules += [{"partition": {"bins": {"cv": [1, 3]}}}, {grid: {"bins": {"cv": [1, 3]}, "n_trees": 2}}]
    result = run(study | {"rules": rules})
    assert not result.failures
    variances = [row for row in result.diagnostics if row["quantity"] == "variance"]
    for rows, column in (result.summary, "excess_risk"), (result.points, "mean"), (variances, "value"):
        if rows or response is not BINARY:
            knn, decorated, by_name, partition, forest = np.reshape([row[column] for row in rows], (5, -1))
            assert np.allclose([decorated, by_name, forest], [knn, knn, partition])


def test_each_replicate_exports_what_its_final_fit_recorded():
    @consist.partition_rule(bins=2)
    def own(X, y, rng, bins):
        consist.record(size=len(X))
        return lambda Z: np.floor(bins * Z)

    study = {"rules": [{own: {"bins": {"cv": [1, 2]}}}], "at": [[0.5, 0.5]], "bias_variance": True}
    assert [row["size"] for row in run(SIZES | REAL | study).replicates] == [40] * 4
