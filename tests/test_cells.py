import math

import numpy as np
import pytest
from helpers import agrees, run, slow_if

from consist.engines.cells import batch, means

PROBLEMS = {
    "smooth": {"eta": "0.15 + 0.8*mean(x)^2", "d": 5},
    "step": {"eta": "0.15 + 0.7*(mean(x) > 0.43)", "d": 2},
    "beta": {"eta": "0.2 + 0.75*x1", "marginal": {"beta": [0.7, 2]}, "d": 1},
    "normal": {"eta": "sigmoid(x1 - x2^2)", "marginal": {"normal": [0.5, 1]}, "d": 2},
}


def cells(**keys):
    (row,) = run({"engine": "cells", "replicates": 32, "test_points": 4096} | keys).summary
    return row


@pytest.mark.parametrize("rule", ["partition", "random_tree", "random_forest"])
@pytest.mark.parametrize("name", [slow_if(name == "normal", name) for name in PROBLEMS])
def test_the_engines_agree(name, rule):
    source = PROBLEMS[name] | {"m": 3000, "k": 55, "n_trees": 9, "rules": rule}
    (sampled,) = run(source | {"replicates": 600, "test_points": 512}).summary
    integrated = cells(**source)
    error = np.hypot(sampled["std_error"], integrated["std_error"])
    assert abs(integrated["excess_risk"] - sampled["excess_risk"]) <= 4 * error


def test_a_histograms_tiny_excess_keeps_a_small_relative_error():
    """Only the bin that the boundary cuts can err, and only on its smaller part."""
    row = cells(eta="0.2 + 0.75*x1", d=1, m=10**18, rules={"partition": {"bins": 10_001}})
    assert agrees(row, 0.75 * (0.4 / 10_001) ** 2)
    assert row["std_error"] < 0.02 * row["excess_risk"] < 1e-10


def test_a_forests_tiny_excess_keeps_a_small_relative_error():
    row = cells(eta="0.2 + 0.75*x1", d=1, m=10**12, n_trees=100, rules="random_forest", test_points=16384)
    assert 0 < row["std_error"] < 0.1 * row["excess_risk"] < 1e-9


def test_the_largest_k():
    """At k = 10³⁶ and m = 100 every cell is empty and votes +1."""
    assert agrees(cells(eta=0.3, d=3, m=100, k=10**36, rules="random_tree"), 0.4, error=1e-4)


def test_a_formulas_island_is_found_and_a_functions_is_no_confident_zero():
    source, exact = {"d": 2, "m": 10**5, "k": 100, "rules": "partition"}, 0.8 * math.pi * 1e-10
    row = cells(eta="where(norm(x - 0.37) < 1e-5, 0.9, 0.1)", **source)
    assert agrees(row, exact)
    assert row["std_error"] < 0.01 * exact
    assert not row["note"]
    row = cells(eta=lambda X: np.where(np.linalg.norm(X - 0.37, axis=1) < 1e-5, 0.9, 0.1), **source)
    assert row["ci_high"] > exact
    assert "missed" in row["note"]


def test_a_small_feature_that_decides_a_large_cells_vote():
    """The spike lifts the left cell's mean above ½, so that cell errs everywhere but on the spike."""
    row = cells(eta="where(abs(x1 - 0.3) < 0.0002, 1, 0.4999)", d=1, m=10**12, rules={"partition": {"bins": 2}})
    assert agrees(row, 0.0002 * (0.5 - 0.0004))
    row = cells(eta="where(norm(x - 0.3) < 0.04, 1, 0.499)", d=2, m=10**12, k=0, test_points=512, rules="random_tree")
    assert agrees(row, 0.002 * (1 - math.pi * 0.04**2))


def test_a_rough_integral_is_noticed_and_allowed_for(monkeypatch):
    source = PROBLEMS["step"] | {"m": 10**6, "k": 3, "rules": "random_tree", "replicates": 64, "test_points": 16384}
    truth = cells(**source | {"replicates": 16})
    monkeypatch.setattr(batch, "USUAL", means.Effort((1,), 8, True))
    row = cells(**source)
    assert "integration error" in row["note"]
    assert row["integration_error"] > row["std_error"]
    assert not agrees(row, truth["excess_risk"], truth["std_error"])
    assert row["ci_low"] < truth["excess_risk"] < row["ci_high"]


def test_a_strained_gaussian_step_widens_the_interval():
    """Cells of 4096 points are too full to draw, and with η = 0.57 they err only nine standard deviations out."""
    rule = {"centered_forest": {"depth": 3, "n_trees": 3, "combine": "average"}}
    row = cells(eta=0.57, d=3, m=2**15, rules=rule, replicates=16, test_points=128)
    assert "tails of the Gaussian step" in row["note"]
    assert row["ci_high"] > 1.1 * row["excess_risk"] + 2 * row["std_error"]


@pytest.mark.parametrize(("eta", "d", "lifetime"), [("0.2 + 0.75*x1", 1, 5000), ("0.5 + 0.375*(x1 - x2)", 2, 2000)])
def test_an_infinite_forest_meets_the_bias_along_the_faces(eta, d, lifetime):
    """At the distance t from a face, a slope s leaves the bias s·exp(−λt)/(2λ)."""
    rule = {"mondrian_forest": {"lifetime": lifetime, "n_trees": "inf"}}
    (row,) = run({"eta": eta, "d": d, "m": 10**18, "loss": "squared", "engine": "cells", "rules": rule}).summary
    expected = d * (0.75 / d) ** 2 / (4 * lifetime**3)
    assert agrees(row, expected, name="squared_bias")
    assert row["std_error"] < 0.02 * expected
