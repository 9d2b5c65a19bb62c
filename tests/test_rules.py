import math

import numpy as np
import pytest
from helpers import ROOT, SMALL, agrees, run

import consist
from consist.config.registry import RULES
from consist.experiment import planning
from consist.rules.parts.trial import Sample, Trial


def values(config, curve=0):
    rows = run(config).replicates
    label = list(dict.fromkeys(row["curve"] for row in rows))[curve]
    return [row["excess_risk"] for row in rows if row["curve"] == label]


@pytest.mark.parametrize("rule", ["random_forest", "centered_forest", "mondrian_forest", "breiman_forest"])
def test_sharing_trees_and_data_changes_no_value(rule):
    alone = values(SMALL | {"rules": [{rule: {"n_trees": 7}}]})
    assert values(SMALL | {"rules": ["knn", {rule: {"n_trees": [9, 7, 2]}}], "diagnostics": True}, 2) == alone
    assert len(set(alone)) > 1


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_tree_is_the_first_of_its_forest(bootstrap):
    tree, forest = ({rule: {"bootstrap": bootstrap}} for rule in ("random_tree", "random_forest"))
    assert values(SMALL | {"rules": [tree]}) == values(SMALL | {"rules": [forest], "n_trees": 1})


@pytest.mark.parametrize(
    "rule", ["partition", "random_forest", "centered_forest", "cart", {"knn": {"neighbors": 2}}], ids=str
)
def test_a_tie_votes_plus(rule):
    """One cell, two points, η = 0.3: the vote is +1 unless both labels are −1."""
    (row,) = run(
        {"eta": 0.3, "d": 1, "m": 2, "k": 0, "n_trees": 2, "rules": [rule], "replicates": 400, "test_points": 4}
    ).summary
    assert agrees(row, 0.4 * (1 - 0.7**2))


def test_breimans_forest_counts_votes():
    """With one leaf and two points, a tree votes −1 only if its resample has no +1; both trees must."""
    config = {
        "eta": 0.3,
        "d": 1,
        "m": 2,
        "k": 0,
        "n_trees": 2,
        "rules": "breiman_forest",
        "replicates": 1500,
        "test_points": 4,
    }
    assert agrees(run(config).summary[0], 0.4 * (0.09 + 0.42 * (1 - 1 / 16)))


def test_a_histogram_with_a_trillion_cells():
    (row,) = run({"eta": 0.3, "d": 20, "m": 1000, "rules": {"partition": {"bins": 4}}, "replicates": 2}).summary
    assert row["excess_risk"] == pytest.approx(0.4, abs=1e-4)  # nearly every cell is empty


@pytest.mark.parametrize(("k", "d", "bins"), [(7, 3, 2), (6, 3, 1), (10**36 - 2, 2, 10**18 - 1), (0, 1, 1)])
def test_bins_from_k(k, d, bins):
    (rule,) = planning.load({"eta": 0.3, "d": d, "m": 10, "k": k, "rules": "partition"}).rules.values()
    assert rule.values["bins"] == bins


def test_one_neighbour_levels_off_at_the_cover_hart_limit():
    (row,) = run({"eta": "x1", "d": 1, "m": 5000, "rules": {"knn": {"neighbors": 1}}, "test_points": 1024}).summary
    assert agrees(row, 1 / 3 - 1 / 4)


def test_breimans_table():
    rows = consist.simulate(
        ROOT / "configs/breiman.yaml", overrides={"test_points": 2048, "replicates": 16}, jobs=1
    ).summary
    for row, published in zip(rows, (0.039, 0.175, 0.049), strict=True):
        assert row["risk"] == pytest.approx(published, abs=0.01 + 4 * row["std_error"])


def test_sklearn_runs_its_estimator_as_it_is_and_seeded():
    ready_made = {"sklearn": {"estimator": "KNeighborsClassifier", "params": {"n_neighbors": 5}}}
    assert values(SMALL | {"rules": [ready_made]}) == values(SMALL | {"rules": [{"knn": {"neighbors": 5}}]})
    random = SMALL | {"rules": {"sklearn": {"estimator": "DummyClassifier", "params": {"strategy": "uniform"}}}}
    assert values(random) == values(random)


@pytest.mark.parametrize("rule", ["partition", "random_tree", "cart"])
def test_a_cell_holds_its_point_and_the_training_points_that_it_counts(rule):
    experiment = planning.load({"eta": "sigmoid(x1)", "marginal": {"normal": [0, 2]}, "d": 2, "m": 300, "rules": rule})
    trial = Trial(Sample(experiment.problems[0], 300, 0, 0), 50)
    (cells,) = next(iter(experiment.rules.values())).learner.cells(trial)
    x, y = trial.sample.rows()
    test, train = (0.5 + np.arctan(points) / math.pi for points in (trial.test, x.T))
    assert ((cells.low <= test) & (test <= cells.low + cells.width)).all()
    inside = ((cells.low[..., None] <= train[:, None]) & (train[:, None] < (cells.low + cells.width)[..., None])).all(0)
    assert np.array_equal(cells.count, inside.sum(axis=1))
    assert np.array_equal(cells.total, (inside & (y > 0)).sum(axis=1))


def test_paired_differences():
    result = run(SMALL | {"baseline": "random_tree", "replicates": 20})
    by_rule = {
        rule: np.array([r["excess_risk"] for r in result.replicates if (r["rule"], r["m"]) == (rule, 60)])
        for rule in RULES
    }
    gaps, row = by_rule["random_forest"] - by_rule["random_tree"], result.differences[-1]
    assert (row["difference"], row["std_error"]) == pytest.approx((gaps.mean(), gaps.std(ddof=1) / 20**0.5))


def test_a_swept_baseline_is_matched_and_equal_pairs_give_no_interval():
    result = run(SMALL | {"baseline": "partition", "k": [0, 9], "m": 60, "rules": ["partition", "random_tree"]})
    one_cell, other = result.differences
    assert (one_cell["baseline"], other["baseline"]) == ("partition k=0", "partition k=9")
    assert (one_cell["difference"], one_cell["std_error"]) == (0, 0)
    (sure,) = run(SMALL | {"eta": 1, "baseline": "partition", "m": 60, "rules": ["partition", "knn"]}).differences
    assert (sure["difference"], sure["ci_high"]) == (0, None)
    assert "no interval" in sure["note"]
