"""Neighbours and kernels under `cells`, against values that are found without that engine.

The reference values run with an eighth of the default test points, and with all of them under `make calibrate-balls`.
"""

import math
import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from gauntlet import balls
from gauntlet.cases import run
from gauntlet.verdicts import judge
from helpers import agrees
from scipy import stats

import consist
from consist.rules.neighbors.ball_laws import BaggedRanks
from consist.rules.parts.resamplers import Subsample

VALUES = yaml.safe_load((Path(__file__).parent / "data/ball_values.yaml").read_text())
POINTS = {} if os.environ.get("CONSIST_ALL_POINTS") else {"test_points": 2048}
QUICK = {"engine": "cells", "test_points": 256, "replicates": 24}


def bagged(subsample):
    return {"bagged_nn": {"subsample": subsample, "n_trees": "inf"}}


@pytest.mark.parametrize("case", VALUES, ids=range(len(VALUES)))
def test_reference_values(case):
    row, expected = run(case["config"] | POINTS | {"engine": "cells"}), case["excess_risk"]
    assert agrees(row, expected, 1e-3 * expected) and row["std_error"] < 0.03 * expected


@pytest.mark.parametrize("number", [0, 8, 18, 75])
def test_a_sample_of_the_gauntlet(number):
    verdict = judge(number, balls.case)
    assert not verdict.confidently_wrong, str(verdict)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"knn": {"neighbors": "m"}}, 1 / 12),  # the estimate is ½, so the excess is Var η
        ({"kernel": {"bandwidth": 1e-100}}, 1 / 12),  # so it is in an empty window
        ({"kernel": {"bandwidth": 1e100, "shape": "gaussian"}}, 1 / 12),
        ({"knn": {"neighbors": 1}}, 1 / 6),  # one label at x itself leaves E η(1 − η)
        ({"kernel": {"bandwidth": 1e-100, "shape": "gaussian"}}, 1 / 6),
        (bagged("m/2"), 1 / 18),  # the weights are ½, ¼, …, whose squares add up to ⅓
    ],
)
def test_the_ends_of_a_parameters_range(rule, expected):
    assert agrees(run(QUICK | {"eta": "x1", "d": 1, "m": 10**18, "loss": "squared", "rules": rule}), expected)


@pytest.mark.parametrize(("positive", "negative"), [(1, 1), (3, 2)])
def test_a_rare_wrong_vote_is_measured(positive, negative):
    costs, k = {"false_positive": positive, "false_negative": negative}, 1000
    row = run(QUICK | {"eta": 0.3, "d": 2, "m": 10**12, "costs": costs, "rules": {"knn": {"neighbors": k}}})
    expected = (positive - (positive + negative) * 0.3) * stats.binom.sf(
        k * positive // (positive + negative) - 1, k, 0.3
    )
    assert expected < 1e-30 and agrees(row, expected) and row["std_error"] < 0.1 * expected


def test_half_empty_windows_at_the_faces_are_found():
    """With η = 0 only an empty window errs. Nearly all of those lie within 10⁻⁸ of the two ends."""
    m, h = 4 * 10**9, 1e-8
    row = run(QUICK | {"eta": 0, "d": 1, "m": m, "rules": {"kernel": {"bandwidth": h}}})
    assert agrees(row, 2 / m * math.exp(-m * h)) and row["std_error"] < 0.1 * row["excess_risk"]


def test_a_large_level_costs_no_digits():
    """On a line, the nearest of m uniform points is at the mean squared distance (m + 7)/(2(m + 1)(m + 2)(m + 3))."""
    m = 10**7
    row = run(QUICK | {"f": "1e9 + x1", "noise": 0, "d": 1, "m": m, "rules": {"knn": {"neighbors": 1}}})
    assert agrees(row, (m + 7) / (2 * (m + 1) * (m + 2) * (m + 3))) and row["std_error"] < 0.1 * row["excess_risk"]


def test_bias_and_variance_at_a_point_and_at_a_face():
    """A window of half-width h has the mean x² + h²/3 of x² inside the line, and h²/3 at its end 0."""
    m, h = 10**12, 0.01
    config = {"f": "x1^2", "noise": 2, "d": 1, "m": m, "at": [[0.5], [0]], "rules": {"kernel": {"bandwidth": h}}}
    rows = consist.simulate(QUICK | config | {"diagnostics": False, "outlook": False}, jobs=1, quiet=True).points
    for row, count in zip(rows, (2 * m * h, m * h), strict=True):
        assert abs(row["bias"] - h**2 / 3) <= 4 * row["bias_std_error"] < 0.01 * h**2
        assert row["variance"] == pytest.approx(4 / count, rel=1e-4)  # f itself varies by under 10⁻⁵ of the noise


def test_a_gaussian_reaches_the_nearest_point_however_far_it_is():
    """It copies the one training point's response, whose mean is ½. At a corner of the cube, f is 0."""
    rule = {"kernel": {"bandwidth": 0.001, "shape": "gaussian"}}
    config = {"f": "mean(x)", "noise": 0, "d": 5, "m": 1, "at": [[0] * 5], "test_points": 1, "rules": rule}
    (row,) = consist.simulate(QUICK | config | {"diagnostics": False, "outlook": False}, jobs=1, quiet=True).points
    assert abs(row["bias"] - 0.5) <= 4 * row["bias_std_error"] < 0.06


def test_the_diagnostics_agree_with_sample():
    rules = [{"knn": {"neighbors": 20, "weights": "optimal"}}, {"kernel": {"bandwidth": 0.1, "shape": "epanechnikov"}}]
    config = {"eta": "x1*x2", "d": 2, "m": 150, "rules": rules, "test_points": 128, "replicates": 24, "outlook": False}
    cells, sample = (
        {
            (row["curve"], row["quantity"]): row
            for row in consist.simulate(config | {"engine": engine}, jobs=1, quiet=True).diagnostics
        }
        for engine in ("cells", "sample")
    )
    # Too little weight leaves the slabs at the faces to raise any other slab's by half.
    assert all(1 <= row["value"] < 1.5 for key, row in cells.items() if key[1] == "stone_ratio")
    compared = [key for key in cells if key in sample]
    assert {"plug_in_error", "diameter", "cell_count", "weighted_distance", "largest_weight", "stone_ratio"} <= {
        quantity for _, quantity in compared
    }
    for key in compared:
        # A quantile's standard error can be 0, and the largest of some noisy ratios depends on the number of points.
        if not key[1].startswith(("cell_count_", "stone_ratio")):
            error = math.hypot(cells[key]["std_error"], sample[key]["std_error"])
            assert abs(cells[key]["value"] - sample[key]["value"]) <= 4 * error + 1e-12, key


def test_best_finds_the_optimal_bandwidth():
    """A window's squared bias is h⁴·E f″²/36, and its variance σ²/(2mh). Here E f″² = π⁴/2."""
    m = 10**15
    row = run(QUICK | {"f": "cos(pi*x1)", "noise": 1, "d": 1, "m": m, "rules": {"kernel": {"bandwidth": "best"}}})
    h = (9 / math.pi**4 / m) ** 0.2
    assert row["excess_risk"] == pytest.approx(1.25 / (2 * m * h), rel=0.02)  # the search stops within 2% of the least


@pytest.mark.parametrize("m", [7, 10**6, 10**6 + 1, 10**18])
def test_the_weights_of_bagging(m):
    for a in (1, 3, math.isqrt(m), m // 2, m):
        law = BaggedRanks(False, Subsample(a))
        ranks = np.arange(1, min(law.last_rank(m), 3000) + 1)
        missed = np.cumprod([1 - a / (m - int(i) + 1) for i in ranks])
        assert law.cumulative(ranks.astype(float), m) == pytest.approx(1 - missed, abs=2e-6)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"eta": "x1", "d": 6, "rules": "knn"}, "only up to d = 5"),
        ({"eta": "x1", "d": 2, "rules": "bagged_nn"}, "n_trees: inf"),
        ({"classes": ["x1", "x2", 1], "d": 2, "rules": "kernel"}, "not several classes"),
    ],
)
def test_refusals_give_the_reason(config, reason):
    with pytest.raises(consist.ConfigError, match=reason):
        run(config | {"engine": "cells", "m": 100})
