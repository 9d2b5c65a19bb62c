"""Cross-validation against a literal twin and against scikit-learn, and as a user writes it."""

from fractions import Fraction

import literal
import numpy as np
import pytest
import yaml
from helpers import mean_agrees, run, table
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import consist
from consist.experiment import planning
from consist.rules.parts.trial import Sample, Trial

RAMP = {"eta": "0.2 + 0.75*x1", "d": 2, "m": 60, "replicates": 3, "test_points": 64}
# Each response and loss, with what an empty cell estimates.
KINDS = [
    ({"eta": "x1"}, 1 / 2),
    ({"eta": "x1", "loss": "squared"}, 1 / 2),
    ({"eta": "x1", "costs": {"false_positive": 0.1, "false_negative": 0.2}}, 1 / 3),
    ({"f": "3*sin(5*x1)", "noise": 1, "loss": "squared"}, 0),
    ({"classes": ["x1", "1 - x1", 0.3]}, 1 / 3),
    ({"classes": ["x1", "1 - x1", 0.3], "loss": "squared"}, 1 / 3),
]
RULES = [
    ("knn", "neighbors", [9, 1, 2, 3, 4], {}),
    ("knn", "neighbors", [1, 3, 6, 10], {"weights": "optimal", "norm": "max"}),
    ("kernel", "bandwidth", [0.5, 0.1, 0.25], {"shape": "epanechnikov"}),
    ("partition", "bins", [1, 2, 3, 5], {}),
]


def loss_of(decision, y, kind):
    """The total loss of (columns, n) decisions, from its definition."""
    if kind.get("loss") == "squared":
        return ((decision - y) ** 2).sum()
    if "classes" in kind:
        return (decision != y).any(axis=0).sum()
    p, n = (Fraction(str(cost)) for cost in kind.get("costs", {"p": 1, "n": 1}).values())
    return p * (decision > y).sum() + n * (decision < y).sum()


@pytest.mark.parametrize(("kind", "empty"), KINDS)
@pytest.mark.parametrize(("name", "parameter", "candidates", "given"), RULES)
def test_the_first_candidate_with_the_least_held_out_loss_is_refitted(name, parameter, candidates, given, kind, empty):
    rng, loss = np.random.default_rng([*f"{name}{given}{kind}".encode()]), kind.get("loss", "zero_one")
    d, m, folds = int(rng.integers(1, 4)), int(rng.integers(20, 30)), int(rng.choice([2, 3, 5, 20]))
    rule = {name: given | {parameter: {"cv": candidates, "folds": folds}}}
    experiment = planning.load(kind | {"d": d, "m": m, "rules": [rule]})
    (rule,), (problem,) = experiment.rules.values(), experiment.problems
    for replicate in range(3):
        trial = Trial(Sample(problem, m, 0, replicate), 16)
        x, y = trial.sample.whole[0], np.atleast_2d(problem.response.columns(trial.sample.whole[1])) * 1.0

        def twin(value, seen, test):
            return literal.predict(rng, name, given | {parameter: value}, x[:, seen], y[:, seen], test, loss, empty)  # noqa: B023

        parts = [(np.setdiff1d(range(m), out), out) for out in np.array_split(np.arange(m), folds)]
        losses = [sum(loss_of(twin(c, seen, x[:, out]), y[:, out], kind) for seen, out in parts) for c in candidates]
        chosen, found = candidates[losses.index(min(losses))], rule.learner.predict(trial)
        assert found.chosen == chosen
        assert np.allclose(found.decision(rule.loss), twin(chosen, np.arange(m), trial.test), atol=1e-9)


def test_knn_agrees_in_mean_excess_with_grid_search(tmp_path):
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5, 25]})
    rules = [{"knn": {"neighbors": {"cv": [1, 5, 25]}}}, peer]
    run(RAMP | {"m": 100, "replicates": 30, "test_points": 256, "rules": rules}, out=tmp_path)
    rows = table(tmp_path / "replicates.csv")
    ours, theirs = np.reshape([float(row["excess_risk"]) for row in rows], (2, -1))
    assert mean_agrees(ours - theirs, 0)
    assert {float(row["chosen"]) for row in rows[:30]} >= {5, 25}


@pytest.mark.parametrize("given", [{}, {"weights": "optimal"}, {"norm": "max"}])
def test_one_search_predicts_as_each_k_does_alone(given):
    experiment = planning.load(RAMP | {"m": 3000, "rules": {"knn": given | {"neighbors": [2000, 1, 64, 65, 1024]}}})
    learners, trial = (
        [r.learner for r in experiment.rules.values()],
        Trial(Sample(experiment.problems[0], 3000, 0, 0), 64),
    )
    for learner, together in zip(learners, learners[0].predict_each(learners, trial), strict=True):
        assert np.array_equal(together.estimate, learner.predict(trial).estimate)


def candidates(source):
    (rule,) = planning.load(RAMP | source).rules.values()
    return [own.values[rule.learner.parameter] for own in rule.learner.candidates], rule.learner.folds


def test_candidates_and_folds_are_formulas_ranges_or_the_default():
    def knn(neighbors):
        return {"m": 100, "params": {"a": 0.5}, "rules": {"knn": {"neighbors": neighbors}}}

    assert candidates(knn({"cv": ["m^a", 1, 10, "d"], "folds": "m"})) == ([10, 1, 2], 100)
    assert candidates(knn({"cv": {"from": 1, "to": 16, "points": 3}})) == ([1, 4, 16], 5)
    # The default is 22, and a fit to a fold has 80 points, or 50 of two folds.
    assert candidates(knn("cv")) == ([1, 2, 3, 4, 6, 8, 11, 16, 22, 31, 44, 62], 5)
    assert candidates(knn({"cv": None, "folds": 2}))[0][-1] == 44
    found = candidates({"m": 64, "rules": {"kernel": {"bandwidth": "cv"}}})[0]
    assert found == pytest.approx(np.geomspace(0.5 / 8, 0.5 * 8, 13), rel=1e-3)


def test_the_resolved_config_gives_the_same_curves_and_other_candidates_give_other_keys():
    choices = ["cv", {"folds": 3}, {"cv": [1, "m^a"]}, {"cv": [1, "m^a"], "folds": 3}, {"cv": ["m^a", 1]}, 1]
    first = planning.load(
        RAMP | {"params": {"a": [0.5, 0.7]}, "k": "cv", "rules": [{"knn": {"neighbors": choices}}, "cart"]}
    )
    assert len(first.rules) == len(first.plan.curves) == 10
    assert planning.load(yaml.safe_load(first.plan.config)).plan.curves == first.plan.curves


def test_any_rule_takes_it_and_the_verdict_is_open(tmp_path):
    @consist.partition_rule(bins=2)
    def slabs(X, y, rng, bins):
        consist.record(points=len(X))
        return lambda X: np.floor(X[:, 0] * bins)

    rules = [
        {slabs: {"bins": {"cv": [1, 2, 40]}}},
        {"sklearn": {"estimator": "KNeighborsClassifier", "params": {"n_neighbors": {"cv": [1, 15]}}}},
        {"knn": {"neighbors": {"cv": [1, 15]}}},
        {"random_forest": {"n_trees": {"cv": [1, 3]}}},
        {"mondrian_forest": {"n_trees": 2, "lifetime": "cv"}},
    ]
    result = run(RAMP | {"rules": rules, "diagnostics": True, "outlook": True})
    assert not result.failures
    assert {(row["conditions"], row["outlook"]) for row in result.rates} == {("unknown", "unknown")}
    assert all(row["chosen_q25"] <= row["chosen_median"] <= row["chosen_q75"] for row in result.summary)
    assert result.summary[1]["excess_risk"] == result.summary[2]["excess_risk"]
    assert [row["value"] for row in result.diagnostics if row["quantity"] == "points"] == [60]  # and not a fold's 48


def test_the_estimate_at_a_point_is_that_of_the_rule_which_the_runs_loss_chose():
    experiment = planning.load(RAMP | {"at": [[0.5, 0.5]], "rules": {"knn": {"neighbors": "cv"}}})
    (rule,) = experiment.rules.values()
    for replicate in range(5):
        trial = Trial(Sample(experiment.problems[0], 60, 0, replicate), 8)
        assert rule.under_squared_loss.learner.predict(trial).chosen == rule.learner.predict(trial).chosen


def test_what_users_have_called_cv_stays_theirs():
    @consist.classifier_rule(cv=3, method="cv")
    def tuned(cv, method):
        return KNeighborsClassifier(cv)

    logistic = {"estimator": "LogisticRegressionCV", "params": {"cv": 3}}
    rules = [{"knn": {"neighbors": "cv"}}, {"sklearn": logistic}]
    named = planning.load(RAMP | {"params": {"cv": 7}, "rules": rules})
    (own,) = planning.load(RAMP | {"rules": [{tuned: {"cv": 5, "method": "cv"}}]}).rules.values()
    assert [rule.values for rule in named.rules.values()] == [{"neighbors": 7}, logistic]
    assert own.values == {"cv": 5, "method": "cv"}


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"knn": {"neighbors": "cv", "engine": "cells"}}, r"cross-validation \(cv\) chooses neighbors.*engine: sample"),
        ({"random_tree": {"k": "cv", "subsample": "cv"}}, "k, subsample are both cv"),
        ({"knn": {"neighbors": {"cv": 5}}}, "cv takes a list of candidates"),
        ({"knn": {"neighbors": {"cv": []}}}, "the list has 0 values"),
        ({"knn": {"neighbors": {"cv": [0, 1]}}}, "neighbors: 0"),
        ({"knn": {"neighbors": {"cv": [1, "best"]}}}, "unknown name 'best'"),
        ({"knn": {"neighbors": {"cv": [1], "fold": 3}}}, "did you mean folds"),
        ({"knn": {"neighbors": {"cv": [1, 50]}}}, "only 48 points, and with neighbors = 50"),
        ({"knn": {"neighbors": {"cv": [1, 61]}}}, "61 neighbors are more than m = 60"),
        ({"knn": {"neighbors": {"folds": 61}}}, "61 folds are more than m = 60"),
        ({"knn": {"neighbors": {"folds": 1}}}, "folds: 1 is out of range"),
        ({"knn": {"neighbors": {"from": 1, "to": "cv", "points": 3}}}, "range"),
        ({"bagged_nn": {"n_trees": "best"}}, "n_trees: best is not searched"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(rule, said):
    with pytest.raises(consist.ConfigError, match=f"(?s){said}"):
        planning.load(RAMP | {"rules": [rule]})
