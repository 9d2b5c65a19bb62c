"""The built-in rules as scikit-learn estimators. `make estimators` runs all of scikit-learn's checks on each."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, mean_agrees
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import consist
from consist.config.registry import RULES

pytestmark = pytest.mark.filterwarnings("ignore:bins is 1")
OURS = [name for name in RULES if name != "sklearn"]
RNG = np.random.default_rng(0)
X, NEW = (RNG.normal([100, 0], [30, 0.01], (n, 2)) * [1, spread] for n, spread in [(150, 1), (60, 3)])
Y = 1e6 + X[:, 0] / 30 + RNG.normal(size=len(X))


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("rule", ["partition", "cart"])
def test_scikit_learns_checks_pass(rule, regression):
    check_estimator(consist.estimator(rule, regression=regression), on_skip=None)


@pytest.mark.parametrize("labels", [["only"], ["no", "yes"], ["c", "a", "b"], [7.5, -2.5, 40.0]], ids=str)
@pytest.mark.parametrize("rule", OURS)
def test_every_rule_learns_steps_and_predicts_each_row_by_itself(rule, labels):
    """Means over any cells fit the training set better than its overall mean does."""
    x, y = np.linspace(-50, 50, 600)[:, None], np.repeat(labels, 600 // len(labels))
    model = consist.estimator(rule, regression=(real := y.dtype.kind == "f"), random_state=0)
    model.set_params(**{name: 10 for name in model.get_params() if name == "n_trees"})
    found = model.fit(x, y).predict(x)
    estimate, target = (found, y) if real else (model.predict_proba(x), y[:, None] == model.classes_)
    if len(labels) == 1:
        assert (set(found), set(estimate.flat)) == ({"only"}, {1})
    else:
        assert np.mean((estimate - target) ** 2) < target.var(axis=0).mean() * (1 - 1e-9)
    for same in pickle.loads(pickle.dumps(model)), clone(model).fit(x, y):
        assert same.predict(x[::-7]).tolist() == pytest.approx(found[::-7].tolist())


def test_neighbours_and_greedy_trees_are_those_of_scikit_learn_on_the_scaled_data():
    ours = consist.estimator("knn", regression=True, neighbors="m/30").fit(X, Y)
    theirs = make_pipeline(MinMaxScaler(), KNeighborsRegressor(5)).fit(X, Y)
    assert ours.parameters_["neighbors"] == 5
    assert ours.predict(NEW) == pytest.approx(theirs.predict(NEW), abs=1e-8)
    ours = consist.estimator("cart", regression=True, k=6, min_leaf=9).fit(X, Y)
    theirs = DecisionTreeRegressor(max_leaf_nodes=7, min_samples_leaf=9).fit(X, Y - 1e6)
    assert ours.predict(X) == pytest.approx(theirs.predict(X) + 1e6, abs=1e-8)


@pytest.mark.parametrize("unit", [1, 1e-30])
def test_a_grid_spans_the_training_set_and_an_empty_cell_knows_nothing(unit):
    x, new = ([[unit * value, 7] for value in values] for values in ([10, 11, 12, 19], [-1e9, 12.9, 14, 17, 1e9]))
    regressor = consist.estimator("partition", regression=True, bins=3).fit(x, [1, 2, 3, 14])
    assert regressor.predict(new).tolist() == [2, 2, 5, 14, 14]
    classifier = consist.estimator("partition", bins=3).fit(x, list("abbc"))
    assert (3 * classifier.predict_proba(new[1:4])).tolist() == [[1, 2, 0], [1, 1, 1], [0, 0, 3]]


def test_a_mondrian_forest_has_the_lifetime_asked_for():
    """The ends of the cube share a cell with the chance e^−λ, and the estimate there is then ½ and not 1."""
    forest = consist.estimator("mondrian_forest", lifetime=0.7, n_trees=50)
    found = [forest.set_params(random_state=i).fit([[3], [8]], [0, 1]).predict_proba([[8]])[0, 1] for i in range(30)]
    assert mean_agrees(found, 1 - np.exp(-0.7) / 2)


def test_a_search_reaches_the_parameters_inside_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), consist.estimator("partition", regression=True))
    search = GridSearchCV(pipeline, {"partition_regressor__bins": [1, 4, 500]}, cv=3).fit(X, X[:, 0])
    assert search.best_estimator_[-1].parameters_["bins"] == 4


def test_cross_validation_reports_its_choice():
    model = consist.estimator("partition", regression=True, bins={"cv": [1, 4, 500]}).fit(X, X[:, 0])
    assert model.parameters_["bins"] == 4
    fixed = clone(model).set_params(bins=4).fit(X, X[:, 0])
    assert pickle.loads(pickle.dumps(model)).predict(NEW).tolist() == fixed.predict(NEW).tolist()


def test_the_example_in_the_manual_runs(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/estimators.md").read_text("utf-8"), re.S)
    exec(code)
    assert capsys.readouterr().out.startswith("{'lifetime': 3} 0.9")


@pytest.mark.parametrize(
    ("rule", "parameters", "said"),
    [
        ("mondrian", {}, "mondrian_forest"),
        ("sklearn", {}, "unknown rule"),
        ("breiman_forest", {"n_estimators": 5}, "n_trees"),
        ("knn", {"neighbours": 5}, "neighbors"),
        ("knn", {"neighbors": 151}, "more than m = 150"),
        ("cart", {"k": [1, 2]}, "GridSearchCV"),
        ("cart", {"k": "best"}, "GridSearchCV"),
        ("random_forest", {"n_trees": "inf"}, "every tree"),
        ("random_forest", {"combine": "vote"}, "vote"),
    ],
)
def test_a_mistake_is_named(rule, parameters, said):
    with pytest.raises(consist.ConfigError, match=said):
        consist.estimator(rule, regression=True, **parameters).fit(X, Y)


def test_a_share_as_scikit_learn_writes_it_gets_a_warning():
    with pytest.warns(UserWarning, match="write max_features: d"):
        consist.estimator("cart", max_features=1.0).fit(X, X[:, 0] > 100)


def test_importing_consist_loads_no_numerical_library():
    program = "import sys, consist; print(sorted({'numpy', 'sklearn'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
