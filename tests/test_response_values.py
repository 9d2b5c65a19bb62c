"""Real responses, unequal costs and several classes, against values that were computed without consist."""

import pytest
from helpers import run

from consist import ConfigError

WAVE = {"f": "3*sin(2*pi*x1) + 1", "noise": "0.5 + x1"}
FRIEDMAN = {"f": "10*sin(pi*x1*x2) + 20*(x3 - 0.5)^2 + 10*x4 + 5*x5", "noise": 1}
COSTS = {"eta": "0.05 + 0.7*x1", "costs": {"false_positive": 1, "false_negative": 4}}
THREE = {"classes": ["x1", "1 - x1", "0.6"]}
BOTH, SAMPLE, CELLS = ("sample", "cells"), ("sample",), ("cells",)

# The problem, d, m, the rule, the excess, its standard error, and the engines that take it. Those with no error are
# finite sums. Breiman's forest is scikit-learn's, and the others are by brute force.
CASES = [
    (WAVE, 2, 60, {"partition": {"bins": 5}}, 1.75908, 0, BOTH),
    (WAVE, 1, 10**12, {"partition": {"bins": 20000}}, 5.86777e-08, 0, CELLS),
    (WAVE | {"noise": 0}, 3, 10**15, {"partition": {"bins": 3000}}, 1.64498e-06, 0, CELLS),
    ({"f": "1e6 + 3*sin(2*pi*x1) + 1", "noise": 0.01}, 1, 4000, {"partition": {"bins": 30}}, 0.0165502, 0, BOTH),
    (WAVE, 2, 80, {"random_forest": {"k": 12, "n_trees": 4}}, 2.02183, 0.015, BOTH),
    (WAVE, 2, 80, {"mondrian_forest": {"lifetime": 3, "n_trees": 3}}, 1.53807, 0.012, BOTH),
    (WAVE, 2, 80, {"knn": {"neighbors": 6}}, 0.62443, 0.00047, BOTH),  # 60,000 fits with SciPy's k-d tree
    (FRIEDMAN, 10, 200, {"breiman_forest": {"k": None, "n_trees": 10, "max_features": 3}}, 7.44207, 0.049, SAMPLE),
    (COSTS, 2, 150, {"partition": {"bins": 4}}, 0.0744007, 0, BOTH),
    (COSTS, 1, 10**9, {"partition": {"bins": 20001}}, 1.14296e-05, 0, CELLS),
    (THREE, 2, 90, {"partition": {"bins": 4}}, 0.0597988, 0, BOTH),
    (THREE | {"loss": "squared"}, 2, 90, {"partition": {"bins": 4}}, 0.137457, 0, BOTH),
    (THREE, 2, 90, {"random_forest": {"k": 10, "n_trees": 6}}, 0.0694942, 0.00054, SAMPLE),
    (THREE, 2, 90, {"knn": {"neighbors": 4}}, 0.0691912, 0.00031, SAMPLE),
]


@pytest.mark.parametrize(
    ("config", "excess", "error"),
    [
        pytest.param(keys | {"d": d, "m": m, "rules": rule, "engine": engine}, excess, error, id=f"{engine}-{excess}")
        for keys, d, m, rule, excess, error, engines in CASES
        for engine in engines
    ],
)
def test_each_engine_agrees(config, excess, error):
    effort = {"replicates": 64, "test_points": 128} if config["engine"] == "sample" else {"test_points": 2048}
    (row,) = run(config | effort | {"precision": 0.015, "max_replicates": 10**5}).summary
    assert row["std_error"] <= 0.015 * excess
    assert abs(row["excess_risk"] - excess) <= 4 * (row["std_error"] ** 2 + error**2) ** 0.5 + 1e-5 * excess


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (THREE, "with several classes it takes one tree"),
        (THREE | {"loss": "squared", "combine": "vote"}, "combine: average under squared loss"),
        (COSTS | {"costs": {"false_negative": 101}}, "costs that differ by a factor of at most 100"),
    ],
)
def test_what_cells_lacks_is_refused_by_name(keys, reason):
    with pytest.raises(ConfigError, match=reason):
        run(keys | {"d": 2, "m": 90, "rules": "random_forest", "engine": "cells"})
