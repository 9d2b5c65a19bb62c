"""Problems on which looking at points alone goes wrong. The values are finite sums, computed independently."""

import pytest
from helpers import agrees, run, slow_if
from scipy import stats

from consist.analysis import summary
from consist.analysis.estimates import Estimate

TWO_SPIKES = "0.4999 + 0.5*exp(-((x1 - 0.3123)/0.0001)^2) + 0.4*exp(-((x1 - 0.7123)/0.0001)^2)"
CASES = {  # the problem, m, bins and the excess
    "sine": ({"eta": "0.5 + 0.4*sin(2*pi*x1)"}, 10**18, 10**6, 6.0126e-14),
    "flat at one half": ({"eta": "0.5 + min(x1 - 0.4, 0) + max(x1 - 0.6, 0)"}, 10**18, 10**6, 3.2541e-13),
    "stripes": ({"eta": "0.1 + 0.8*(floor(301*x1) % 2)"}, 10**14, 10**7, 6.02e-06),
    "41 squares": ({"problem": {"checkerboard": {"squares": 41}}, "d": 2}, 10**18, 55000001, 2.9947e-07),
    "101 squares": ({"problem": {"checkerboard": {"squares": 101}}, "d": 2}, 10**18, 55000001, 7.3796e-07),
    "two spikes": ({"eta": TWO_SPIKES}, 10**12, 20, 1.9755e-05),
    "a comb": ({"eta": "0.4998 + 0.5*exp(-(sin(100*pi*x1)/0.003)^2)"}, 10**12, 101, 0.00039773),
}


@pytest.mark.parametrize("name", [slow_if("squares" in name, name) for name in CASES])
def test_default_settings_give_the_exact_value(name):
    problem, m, bins, excess = CASES[name]
    (row,) = run({"d": 1, "m": m, "engine": "cells", "rules": {"partition": {"bins": bins}}} | problem).summary
    assert agrees(row, excess, error=1e-4 * excess)
    assert row["std_error"] < 0.05 * excess
    assert not row["note"]


NORMAL, HALVES = {"normal": [0, 1]}, {"partition": {"bins": 2}}


@pytest.mark.parametrize(
    ("region", "marginal", "rule", "mass"),
    [
        ("x1 > 6", NORMAL, HALVES, stats.norm.sf(6)),
        ("x1 < -7", NORMAL, {"centered_forest": {"depth": 1, "n_trees": 1}}, stats.norm.sf(7)),
        ("x1 > 0.4", {"beta": [2, 50]}, {"partition": {"bins": 1}}, stats.beta.sf(0.4, 2, 50)),
        ("x1 < 1e-20", "uniform", HALVES, 1e-20),
        ("x1 > 1 - 1e-11", "uniform", HALVES, 1e-11),
        ("(x1 > 0.5)*(x1 < 0.5 + 1e-11)", "uniform", HALVES, 1e-11),
    ],
)
@pytest.mark.parametrize(("loss", "cost"), [("zero_one", 0.8), ("squared", 0.64)])
def test_a_sliver_at_a_cells_face_or_in_a_tail_is_found(region, marginal, rule, mass, loss, cost):
    """Every cell votes −1, and has η̂ = 0.1 but for its variance."""
    source = {"eta": f"0.1 + 0.8*({region})", "marginal": marginal, "d": 1, "m": 10**18, "loss": loss, "rules": [rule]}
    (row,) = run(source | {"engine": "cells", "replicates": 16, "test_points": 2048}).summary
    excess = cost * mass + (0.18e-18 if loss == "squared" else 0)
    assert agrees(row, excess, error=1e-4 * excess)
    assert row["std_error"] < 0.05 * excess


@pytest.mark.parametrize("region", ["x1 > 9", "x1 < -9"])
def test_what_lies_beyond_the_last_quantile_widens_the_interval(region):
    source = {"eta": f"0.1 + 0.8*({region})", "marginal": NORMAL, "d": 1, "m": 1000, "rules": [HALVES]}
    (row,) = run(source | {"engine": "cells", "replicates": 16, "test_points": 256}).summary
    assert row["ci_low"] <= 0.8 * stats.norm.sf(9) <= row["ci_high"] < 1e-15
    assert "widened" in row["note"]


@pytest.mark.parametrize("n_trees", [5, "inf"])
@pytest.mark.parametrize(
    ("region", "marginal", "mass"),
    [("x1 < 1e-9", "uniform", 1e-9), ("x1 > 1 - 1e-7", "uniform", 1e-7), ("x1 < 1e-7", {"beta": [2, 1]}, 1e-14)],
)
def test_averaged_trees_do_not_take_a_sliver_at_a_face_for_a_slope(region, marginal, mass, n_trees):
    """Cells are far wider than the sliver, so η̂ is 0.1 there too."""
    source = {"eta": f"0.1 + 0.8*({region})", "marginal": marginal, "d": 1, "m": 10**18, "loss": "squared"}
    source |= {"rules": [{"mondrian_forest": {"lifetime": 1, "n_trees": n_trees}}], "engine": "cells"}
    (row,) = run(source | {"replicates": 16, "test_points": 2048}).summary
    assert agrees(row, 0.64 * mass, error=1e-4 * mass)
    assert row["std_error"] < 0.05 * mass


def test_an_estimate_below_zero_is_marked_and_has_a_positive_limit():
    notes = []
    row = summary._interval(Estimate(20, -3.0, 1.0), 1e9, False, notes)
    assert (row["ci_low"], row["ci_high"]) == (0, pytest.approx(stats.t.ppf(0.975, 19)))
    assert "below 0" in str(notes[0])
