"""What is new to `cells` with a real response or several classes, and its values at a point."""

import math

import numpy as np
import pytest
from helpers import agrees, run

CELLS = {"engine": "cells", "replicates": 16, "test_points": 1024}
REAL = {"f": "2 + 4*x1^2 - x2", "noise": "x1"}
THREE = {"classes": ["x1", "1 - x1", "0.6*x2"], "loss": "squared"}


def test_a_spike_in_the_noise_is_found():
    """Every cell is full, so the excess is the mean of σ² times bins/m. The spike holds nearly all of that mean."""
    source = {"f": 0, "noise": "where(abs(x1 - 0.3) < 1e-9, 1e6, 1)", "d": 1, "m": 10**18}
    (row,) = run(source | CELLS | {"rules": {"partition": {"bins": 10}}}).summary
    assert agrees(row, (1 + 2e-9 * 1e12) * 1e-17)
    assert row["std_error"] < 0.02 * row["excess_risk"]


def test_a_spike_in_f_adds_its_variance_to_the_whole_cell():
    """One cell holds all m points, so the excess is (1 + 1/m) times the variance of f."""
    source = {"f": "where(abs(x1 - 0.3) < 1e-7, 1e3, 0)", "noise": 0, "d": 1, "m": 2}
    (row,) = run(source | CELLS | {"rules": {"random_tree": {"k": 0}}}).summary
    assert agrees(row, 1.5 * 0.2 * (1 - 2e-7))
    assert row["std_error"] < 0.02 * row["excess_risk"]


def test_an_f_with_no_bound():
    """The integral of log² x over [0, 1] is 2, and that of log x over a bin is the change in x·log x − x."""
    ends = np.linspace(1e-300, 1, 51)
    expected = 2 - np.sum(np.diff(ends * np.log(ends) - ends) ** 2) * 50
    source = {"f": "log(x1)", "noise": 0, "d": 1, "m": 10**18, "rules": {"partition": {"bins": 50}}}
    (row,) = run(source | CELLS).summary
    assert agrees(row, expected)
    assert row["std_error"] < 0.05 * expected
    assert not row["note"]


def test_a_large_constant_costs_no_digits():
    """The squared bias of a line of slope 1 over bins of width h is h²/12."""
    source = {"f": "1e12 + x1", "noise": 0, "d": 1, "m": 10**18, "rules": {"partition": {"bins": 10**7}}}
    assert agrees(run(source | CELLS).summary[0], 1e-14 / 12)


def test_rare_empty_cells_carry_the_excess_of_a_large_constant():
    """A Mondrian cell's length is Gamma(2)/λ, so it is empty with chance (1 + m/λ)⁻². Two trees seldom both are."""
    rule = {"mondrian_forest": {"lifetime": 1e4, "n_trees": 50}}
    (row,) = run({"f": 1e12, "noise": 0, "d": 1, "m": 10**18, "rules": rule} | CELLS | {"test_points": 8192}).summary
    assert agrees(row, 1e24 * 1e-28 / 50)
    assert row["std_error"] < 0.05 * row["excess_risk"]


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_warning_about_a_python_function_does_not_depend_on_its_unit(scale):
    source = CELLS | {"f": lambda X: scale * X[:, 0], "noise": 0, "d": 1, "m": 10**12}
    coarse, fine = run(source | {"rules": {"partition": {"bins": [2, 1000]}}}).summary
    assert agrees(fine, scale**2 / 12e6)
    assert not coarse["note"]
    assert "could be missed" in fine["note"]


def test_classes_from_a_python_function_agree_with_their_formulas():
    def weights(X):
        return np.c_[X[:, 0], 1 - X[:, 0], np.full(len(X), 0.6)]

    source = CELLS | {"d": 1, "m": 10**6, "rules": {"partition": {"bins": 7}}}
    written, coded = (run(source | {"classes": own}).summary[0] for own in (["x1", "1 - x1", 0.6], weights))
    assert agrees(coded, written["excess_risk"], written["std_error"])


@pytest.mark.parametrize(
    ("problem", "rule"),
    [
        (REAL, {"mondrian_forest": {"lifetime": 4, "n_trees": 3, "bootstrap": True}}),
        (REAL | {"marginal": {"beta": [2, 5]}}, {"centered_forest": {"depth": 3, "n_trees": 4, "subsample": 20}}),
        (THREE, {"random_forest": {"k": 8, "n_trees": 3}}),
        ({"eta": "x1*x2", "loss": "squared"}, {"random_forest": {"k": 8, "n_trees": 3, "combine": "vote"}}),
    ],
)
def test_the_engines_agree_at_points(problem, rule):
    source = problem | {"d": 2, "m": 40, "rules": rule, "at": [[0.5, 0.25], [0.1, 0]]}
    sampled, integrated = (run(source | own).points for own in ({"replicates": 400, "test_points": 16}, CELLS))
    assert len(sampled) >= 2
    for rows in zip(sampled, integrated, strict=True):
        for name in "bias", "variance", "squared_error":
            error = math.hypot(*(row[f"{name}_std_error"] for row in rows))
            assert abs(rows[0][name] - rows[1][name]) <= 4.5 * error, (name, rows)  # for some 36 comparisons
        assert rows[1]["variance_std_error"] < 0.1 * rows[1]["variance"]


@pytest.mark.parametrize("problem", [REAL, THREE, THREE | {"loss": "zero_one"}])
def test_the_engines_agree_on_the_errors_in_a_cell(problem):
    source = problem | {"rules": {"random_tree": {"k": 8, "bootstrap": True}}, "diagnostics": True}
    rows = [
        run(source | {"d": 2, "m": 40} | own).diagnostics for own in ({"replicates": 200, "test_points": 16}, CELLS)
    ]
    sampled, integrated = ({row["quantity"]: row for row in own} for own in rows)
    for name in "cell_count", "empty_cell", "estimation_error", "approximation_error", "plug_in_error":
        assert agrees(integrated[name], sampled[name]["value"], sampled[name]["std_error"], "value"), name
