"""Estimators as people write them work, and a refusal names the value and gives advice that can be followed."""

import numpy as np
import pytest
from helpers import SMALL, agrees, run
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import consist
from consist.messages import foreign

pytestmark = pytest.mark.usefixtures("no_figures")
RAMP = SMALL | {"eta": "0.2 + 0.6*x1", "d": 1, "m": 40, "replicates": 4}


def excess(rule, **more):
    result = run(RAMP | {"rules": [rule]} | more)
    assert not result.failures
    return [row["excess_risk"] for row in result.replicates]


def error(rule, **more):
    return run(RAMP | {"rules": [rule]} | more).failures[0]["error"]


class Altered(KNeighborsClassifier):
    """Seven nearest neighbours, whose output goes through a function."""

    def __init__(self, alter):
        super().__init__(7)
        self.alter = alter

    def predict(self, X):
        return self.alter(np.where(super().predict_proba(X)[:, 1] > 0.5, 1, -1))

    def predict_proba(self, X):
        return self.alter(super().predict_proba(X))


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
@pytest.mark.parametrize("zero_one", [False, True])
def test_a_sample_with_one_label_predicts_it_without_a_fit(loss, zero_one):
    """With m = 1 the label is +1 with probability 0.3, and the excess is then 0.4 or 0.49, and else 0 or 0.09."""

    class Unfittable(LogisticRegression):
        def fit(self, X, y):
            raise AssertionError

    found = excess({Unfittable(): {"zero_one_labels": zero_one}}, eta=0.3, m=1, replicates=12, loss=loss)
    assert found == pytest.approx(excess({"knn": {"neighbors": 1}}, eta=0.3, m=1, replicates=12, loss=loss))
    assert set(np.round(found, 9)) <= ({0, 0.4} if loss == "zero_one" else {0.09, 0.49})


@pytest.mark.parametrize(
    ("loss", "alter", "change"),
    [
        ("zero_one", lambda labels: labels[:, None], 0),
        ("zero_one", lambda labels: [[float(label)] for label in labels], 0),
        ("squared", lambda rows: rows[:, 1], 0),
        ("squared", lambda rows: rows[:, 1:], 0),
        ("squared", lambda rows: rows + 1e-5, 1e-5),
        ("squared", lambda rows: rows.astype(np.float16), 5e-4),
        ("squared", lambda rows: (rows + 0.004).round(2), 0.009),
    ],
)
def test_columns_and_rounded_probabilities_are_accepted(loss, alter, change):
    """An estimate that moves by `change` moves a squared error by at most twice that."""
    expected = excess({"knn": {"neighbors": 7}}, loss=loss)
    assert excess(Altered(alter), loss=loss) == pytest.approx(expected, abs=2 * change + 1e-12)


def test_an_estimate_outside_the_unit_interval_is_scored_as_it_is():
    beyond = Altered(lambda rows: np.tile([-0.5, 1.5], (len(rows), 1)))
    assert excess(beyond, eta=0.5, loss="squared") == [1] * 4


@pytest.mark.parametrize(
    ("loss", "alter", "said"),
    [
        ("zero_one", lambda labels: np.where(labels > 0, 0.37, -1), "it returned 0.37"),
        ("zero_one", lambda labels: np.full(len(labels), "yes"), "it returned 'yes'"),
        ("zero_one", lambda labels: labels * np.nan, "it returned nan"),
        ("zero_one", lambda labels: labels[:3], "shape (3,)"),
        ("squared", lambda rows: rows * 0 + 0.25, "it returned [0.25, 0.25]"),
        ("squared", lambda rows: rows * np.nan, "it returned [nan, nan]"),
        ("squared", lambda rows: rows[:3], "shape (3, 2)"),
    ],
)
def test_a_refusal_names_the_value_in_both_languages(loss, alter, said):
    text = error(Altered(alter), loss=loss)
    assert said in text
    assert "returned" not in foreign(text, "stored").words("zh")


def test_a_partition_that_names_its_cells_with_words_is_told_which():
    assert "it returned 'left'" in error(consist.partition_rule(lambda X, y, rng: lambda Z: ["left"] * len(Z)))


def test_the_sklearn_rule_takes_the_option_that_it_is_advised_to_use():
    weighted = {"estimator": "LogisticRegression", "params": {"class_weight": {0: 5, 1: 1}}}
    assert "zero_one_labels: true" in error({"sklearn": weighted})
    expected = excess(LogisticRegression(class_weight={-1: 5, 1: 1}))
    assert excess({"sklearn": weighted | {"zero_one_labels": True}}) == expected


@pytest.mark.parametrize("undefined", [np.nan, -np.inf])
def test_an_undefined_measurement_loses_only_itself(undefined):
    @consist.partition_rule()
    def own(X, y, rng):
        consist.record(sometimes=X[0, 0] if X[0, 0] > 0.5 else undefined, never=undefined, always=1)
        return lambda Z: Z[:, 0] > 0.5

    result = run(RAMP | {"rules": [own], "replicates": 40})
    found = {row["quantity"]: row for row in result.diagnostics}
    assert (len(result.replicates), found.keys()) == (40, {"sometimes", "always"})
    assert "of 40 replicates that recorded it" in found["sometimes"]["note"]
    assert agrees({"excess_risk": found["sometimes"]["value"], "std_error": found["sometimes"]["std_error"]}, 0.75)
    assert any("40 of 40" in text and f"got {undefined} for never" in text for text in result.warnings)
