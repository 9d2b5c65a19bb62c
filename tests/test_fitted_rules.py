"""Subsamples, honest trees, trees cut by rank, and bagged and weighted neighbours."""

from math import comb
from unittest import mock

import naive_rules
import numpy as np
import pytest
from helpers import SMALL, agrees, mean_agrees, run
from scipy.stats import binom, hypergeom

from consist import ConfigError
from consist.config.registry import RULES
from consist.engines.pictures import picture
from consist.experiment import planning
from consist.rules.neighbors import search_kernels
from consist.rules.neighbors.bagged import neighbors_listed
from consist.rules.neighbors.knn import optimal_weights
from consist.rules.parts.resamplers import Subsample
from consist.rules.parts.trial import Sample, Trial

RAMP = {"eta": "0.2 + 0.75*x1", "d": 2, "m": 200, "test_points": 128}
ONE_CELL = {"k": 0, "lifetime": 0, "depth": 0}
TREES = [name for name, recipe in RULES.items() if "subsample" in (p.name for p in recipe.parameters)]


def measured(source, rule, **parameters):
    (row,) = run(source | {"rules": {rule: parameters}}).summary
    return row


@pytest.mark.parametrize(
    ("loss", "rule", "parameters", "excess", "error"),
    [  # by an independent brute force
        ("squared", "random_forest", {"k": 15, "n_trees": 7, "subsample": 40}, 0.019743, 0.0001),
        ("zero_one", "bagged_nn", {"n_trees": 15, "subsample": 20}, 0.0362765, 0.00029),
    ],
)
def test_reference_values(loss, rule, parameters, excess, error):
    row = measured(RAMP | {"loss": loss, "replicates": 700}, rule, **parameters)
    assert agrees(row, excess, error)
    assert row["std_error"] < 0.025 * excess


@pytest.mark.parametrize("rule", [name for name in TREES if name != "bagged_nn"])
def test_each_tree_draws_its_own_subsample_without_replacement(rule):
    """With one cell, n trees' mean of a labels has variance η(1 − η)·(1/m + (1/a − 1/m)/n)."""
    declared = {p.name for p in RULES[rule].parameters}
    one_cell = dict([next(pair for pair in ONE_CELL.items() if pair[0] in declared)])
    source = {"eta": 0.3, "d": 1, "m": 8, "n_trees": 3, "loss": "squared", "replicates": 500, "test_points": 4}
    n = 3 if "n_trees" in declared else 1
    assert agrees(measured(source, rule, subsample=2, **one_cell), 0.21 * (1 / 8 + (1 / 2 - 1 / 8) / n))
    whole = run(source | {"replicates": 3, "rules": [{rule: {"subsample": "m"} | one_cell}, {"cart": {"k": 0}}]})
    assert whole.summary[0]["excess_risk"] == pytest.approx(whole.summary[1]["excess_risk"])


@pytest.mark.parametrize("scale", [1, 10**8])
def test_totals_of_a_subsample_are_hypergeometric(scale):
    rng, sizes = np.random.default_rng(0), np.array([3, 1, 8]) * scale
    totals = np.array([Subsample(7).totals(sizes, rng) for _ in range(2000)])
    law = hypergeom(sizes.sum(), sizes[0], 7)
    assert (totals.sum(axis=1) == 7).all()
    assert mean_agrees(totals[:, 0], law.mean())
    assert mean_agrees((totals[:, 0] - law.mean()) ** 2, law.var())


def test_an_honest_tree_votes_with_labels_that_chose_no_cut():
    """Two points cut, if their labels differ, and two vote. Of five points, three vote."""
    source = {"eta": 0.5, "d": 1, "m": 4, "loss": "squared", "replicates": 1500, "test_points": 32}
    # Two voters err by 1/8, and one by 1/4. A cut at t, the mean of two uniforms, is kept only if it parts the
    # voters, which has the probability E 2t(1 − t) = 5/12.
    assert agrees(measured(source, "cart", k=None, honest=True), 1 / 8 + (1 / 2) * (5 / 12) * (1 / 4 - 1 / 8))
    assert agrees(measured(source | {"m": 5}, "cart", k=0, honest=True), 1 / 12)


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
def test_an_honest_forest_favours_neither_label(loss):
    """The two problems are mirror images. If empty or tied leaves voted +1, the first would be wrong everywhere."""
    rule = {"breiman_forest": {"k": None, "subsample": 60, "n_trees": 61, "honest": True}}
    source = {"eta": "p", "params": {"p": [0.45, 0.55]}, "d": 1, "m": 3000, "test_points": 64, "loss": loss}
    low, high = run(source | {"rules": rule}).summary
    assert agrees(low, high["excess_risk"], high["std_error"])
    assert low["std_error"] < 0.01


def test_a_lost_turn_adds_no_leaf():
    """The value is that of the manual's definition, written out literally by other code."""
    source = {"eta": "x1", "d": 1, "m": 1000, "loss": "squared", "replicates": 200, "test_points": 512}
    assert agrees(measured(source, "scale_invariant_forest", k=500, n_trees=1), 0.0361, 2e-4)


def test_an_honest_bootstrap_keeps_the_copies_of_a_point_together():
    """Half of the resamples of two points are one point twice, and then both copies vote."""
    source = {"eta": 0.5, "d": 1, "m": 2, "k": None, "n_trees": 1, "rules": {"breiman_forest": {"honest": True}}}
    experiment = planning.load(source)
    (rule,) = experiment.rules.values()
    counts = [rule.learner.cells(Trial(Sample(experiment.problems[0], 2, 0, i), 4))[0].count[0] for i in range(400)]
    assert mean_agrees(np.array(counts) == 2, 0.5)
    assert set(counts) == {1, 2}


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
@pytest.mark.parametrize("rule", ["median_forest", "scale_invariant_forest", "cart", "knn", "bagged_nn"])
def test_on_atoms_a_rule_sees_each_atoms_own_labels(rule, loss):
    """X is 0 or 1, and η is 0.3 or 0.8. Trees use all the labels on an atom, and neighbours the earliest."""
    parameters = {"knn": {"neighbors": 3}, "bagged_nn": {"subsample": "m", "n_trees": 2}}.get(rule, {})
    source = {"eta": "0.3 + 0.5*x1", "marginal": {"x1": "u1 > 0.4", "x2": 7}, "d": 2, "m": 30, "n_trees": 2}
    n, excess = np.arange(1, 31)[:, None], 0.0
    voters = {"knn": np.minimum(n, 3), "bagged_nn": n**0}.get(rule, n)
    for mass, eta in (0.4, 0.3), (0.6, 0.8):
        estimate = np.arange(31) / voters
        wrong = abs(2 * eta - 1) * ((estimate >= 0.5) != (eta >= 0.5))
        cost = wrong if loss == "zero_one" else (estimate - eta) ** 2
        excess += mass * np.sum(binom.pmf(n, 30, mass) * binom.pmf(np.arange(31), voters, eta) * cost)
    assert agrees(measured(source | {"loss": loss, "replicates": 400, "test_points": 64}, rule, **parameters), excess)


@pytest.mark.parametrize("d", [1, 2, 7])
def test_the_optimal_weights_are_samworths(d):
    k, i = 9, np.arange(1, 10)
    published = (1 + d / 2 - d / (2 * k ** (2 / d)) * (i ** (1 + 2 / d) - (i - 1) ** (1 + 2 / d))) / k
    assert optimal_weights(k, d) == pytest.approx(published)


def fitted(source):
    experiment = planning.load(source)
    (rule,), trial = experiment.rules.values(), Trial(Sample(experiment.problems[0], source["m"], 0, 0), 200)
    x, y = trial.sample.rows()
    nearest = np.array([naive_rules.by_distance(x.T, point)[0] for point in trial.test.T])
    return rule.learner.predict(trial).estimate, y[nearest] > 0


def test_weighted_neighbours_that_tie_vote_plus():
    estimate, labels = fitted(RAMP | {"rules": {"knn": {"neighbors": 6, "weights": "optimal"}}})
    parts = labels[:, :6] @ [11, 9, 7, 5, 3, 1]  # of 36, at d = 2
    assert estimate == pytest.approx(parts / 36)
    assert np.array_equal(estimate >= 0.5, parts >= 18)
    assert (parts == 18).any()


def test_many_bagged_trees_weigh_the_neighbours_by_rank():
    """The ith nearest is copied if it is in the subsample and no nearer point is."""
    estimate, labels = fitted(RAMP | {"m": 30, "rules": {"bagged_nn": {"subsample": 6, "n_trees": 2500}}})
    expected = labels @ [comb(30 - i, 5) / comb(30, 6) for i in range(1, 31)]
    assert np.abs(estimate - expected).max() < 5 * 0.5 / 2500**0.5


@pytest.mark.parametrize("marginal", ["uniform", {"x1": "floor(3*u1)/2", "x2": "u2*(u3 > 0.5)"}], ids=str)
@pytest.mark.parametrize(("a", "listed"), [(9, False), (70, True), (200, True)])
def test_bagged_trees_copy_the_nearest_point_of_their_subsample(marginal, a, listed):
    experiment = planning.load(RAMP | {"marginal": marginal, "rules": {"bagged_nn": {"subsample": a, "n_trees": 7}}})
    (rule,), trial = experiment.rules.values(), Trial(Sample(experiment.problems[0], 200, 0, 0), 200)
    (x, y), subsamples = trial.sample.rows(), [Subsample(a).draw(200, trial.stream("sites", i))[0] for i in range(7)]
    assert bool(neighbors_listed(200, a, 7, 200)) == listed
    assert np.array_equal(rule.learner.predict(trial).estimate, naive_rules.bagged(x.T, y > 0, trial.test, subsamples))


def test_the_picture_of_neighbours_is_one_query():
    experiment = planning.load(RAMP | {"rules": "knn"})
    with mock.patch.object(search_kernels, "count_nearest", wraps=search_kernels.count_nearest) as query:
        picture(*experiment.rules.values(), Trial(Sample(experiment.problems[0], 200, 0, 0), 16))
    assert query.call_count == 1


def test_a_median_tree_holds_equally_many_points_in_each_cell():
    source = RAMP | {"m": 256, "rules": {"median_forest": {"depth": 3, "subsample": 64}}, "diagnostics": True}
    found = {row["quantity"]: row["value"] for row in run(source | {"replicates": 2, "n_trees": 2}).diagnostics}
    assert (found["cell_count"], found["depth"]) == (8, 3)


@pytest.mark.parametrize(
    ("rule", "parameters", "verdict"),
    [
        ("random_forest", {"k": "m^0.4", "subsample": "m^0.5"}, "met"),
        ("random_forest", {"k": "m^0.5", "subsample": "m^0.5"}, "not met"),
        ("mondrian_forest", {"lifetime": "m^0.3", "subsample": "m^0.2"}, "not met"),
        ("scale_invariant_forest", {}, "met"),
        ("scale_invariant_forest", {"k": "m"}, "not met"),
        ("median_forest", {}, "met"),
        ("median_forest", {"depth": 3}, "not met"),
        ("median_forest", {"depth": "log2(m)"}, "not met"),
        ("median_forest", {"depth": None, "n_trees": "m^0.5"}, "not met"),
        ("median_forest", {"depth": None, "n_trees": "m^0.5", "subsample": "m^0.5"}, "met"),
        ("bagged_nn", {"n_trees": "m^0.5"}, "met"),
        ("bagged_nn", {"n_trees": "m^0.5", "combine": "vote"}, "met"),
        ("bagged_nn", {"n_trees": 100}, "not met"),
        ("bagged_nn", {"n_trees": "m^0.5", "subsample": "m/10"}, "not met"),
        ("bagged_nn", {"n_trees": "m^0.5", "subsample": 5}, "not met"),
        ("breiman_forest", {"k": None, "n_trees": "m^0.5", "subsample": "m^0.5"}, "met"),
        ("breiman_forest", {"k": None, "n_trees": "m^0.5", "subsample": "m^0.5", "min_leaf": "m^0.1"}, "unknown"),
        ("breiman_forest", {"k": None, "n_trees": "m^0.5"}, "unknown"),
        ("cart", {"honest": True}, "unknown"),
        ("knn", {"weights": "optimal"}, "met"),
    ],
    ids=str,
)
def test_conditions(rule, parameters, verdict):
    source = {"eta": "x1", "d": 1, "m": [20, 100], "loss": "squared", "rules": {rule: parameters}}
    assert planning.load(source).plan.curves[0].conditions.value == verdict


@pytest.mark.parametrize(
    ("rule", "parameters", "changes", "neighbors"),
    [
        ("cart", {}, {}, 1),
        ("cart", {"subsample": "m^0.8"}, {}, 1),
        ("median_forest", {"depth": None}, {"loss": "squared"}, 1),
        ("breiman_forest", {"n_trees": "m^0.6"}, {}, 1),
        ("breiman_forest", {"subsample": "m^0.35"}, {}, 3),
        ("bagged_nn", {"subsample": "m^0.35", "n_trees": 4}, {}, 4),
        ("bagged_nn", {"subsample": "m^0.35"}, {"loss": "squared", "d": 2}, 3),
        ("knn", {"neighbors": 2, "weights": "uniform"}, {}, 2),
        ("bagged_nn", {"subsample": 9}, {}, None),
        ("cart", {"honest": True}, {}, None),
        ("cart", {"min_leaf": 2}, {}, None),
        ("cart", {}, {"d": 2}, None),
        ("cart", {}, {"marginal": {"x1": "floor(3*u1)"}}, None),
    ],
    ids=str,
)
def test_trees_that_copy_a_neighbour_level_off_as_knn_does(rule, parameters, changes, neighbors):
    source = {"eta": 0.7, "d": 1, "m": 2000, "k": None, "n_trees": 3, "test_points": 256, "rules": {rule: parameters}}
    result = run(source | {"replicates": 32 if neighbors else 1, "outlook": True} | changes)
    (rate,), (row,) = result.rates, result.summary
    assert rate["outlook"] == ("levels off" if neighbors else "unknown")
    if neighbors:
        limit = 0.21 / neighbors if "loss" in changes else 0.4 * binom.cdf((neighbors - 1) // 2, neighbors, 0.7)
        assert rate["level"] == pytest.approx(limit)
        assert agrees(row, limit)


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
@pytest.mark.parametrize("rule", [{"breiman_forest": {"n_trees": 4}}, {"bagged_nn": {"subsample": "m/5"}}], ids=str)
def test_trees_that_hold_a_fixed_share_of_the_points_level_off_where_they_are_said_to(rule, loss):
    source = RAMP | {"d": 1, "m": 3000, "k": None, "n_trees": 9, "loss": loss, "outlook": True, "test_points": 1024}
    result = run(source | {"rules": rule})
    (rate,), (row,) = result.rates, result.summary
    assert rate["outlook"] == "levels off"
    assert agrees(row, rate["level"])
    assert row["std_error"] < 0.025 * rate["level"]


def test_a_pruned_honest_tree_has_no_empty_cell_and_claims_no_bound_on_its_estimate():
    source = RAMP | {"k": None, "diagnostics": True, "rules": {"cart": {"honest": [True, False]}}}
    rows = run(source).diagnostics
    honest, greedy = (
        {row["quantity"]: row for row in rows if f"={flag}" in row["curve"]} for flag in ("true", "false")
    )
    assert honest["empty_cell"]["value"] == 0
    assert honest["estimation_error"]["bound"] is None  # pruning looks at where the voters lie
    assert greedy["estimation_error"]["bound"] is greedy["empty_cell"]["bound"] is None


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"cart": {"subsample": 30}}, r"(?s)more than m = 20.*min\(30, m\)"),
        ({"cart": {"subsample": 0.5}}, "whole"),
        ({"random_forest": {"subsample": 5, "bootstrap": True}}, "both bootstrap and subsample"),
        ({"knn": {"weights": "distance"}}, "uniform, optimal"),
    ],
)
def test_mistakes(rule, complaint):
    with pytest.raises(ConfigError, match=complaint):
        planning.load(SMALL | {"rules": [rule]})


def test_a_label_shows_that_breimans_forest_is_pruned():
    def labels(*rules, **more):
        plan = planning.load(SMALL | {"rules": list(rules)} | more).plan
        return [curve.label for curve in plan.curves], plan.baseline

    assert labels("breiman_forest", "cart") == (["breiman_forest k=m^0.5", "cart"], "")
    assert labels("breiman_forest", k=None)[0] == labels({"breiman_forest": {"k": 5}})[0] == ["breiman_forest"]
    assert labels({"breiman_forest": {"label": "mine"}})[0] == ["mine"]
    swept = {"breiman_forest": {"n_trees": [2, 3]}}
    assert labels(swept, baseline="breiman_forest n_trees=3")[1] == "breiman_forest k=m^0.5 n_trees=3"
    rows = run(SMALL | {"rules": ["breiman_forest", "cart"], "baseline": "breiman_forest"}).differences
    assert {(row["curve"], row["baseline"]) for row in rows} == {("cart", "breiman_forest k=m^0.5")}
