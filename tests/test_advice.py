"""The warnings for configs that run but mislead."""

import numpy as np
import pytest
from helpers import run
from scipy.stats import binom

RAMP = {"eta": "0.2 + 0.75*x1", "d": 1, "m": [10, 30], "replicates": 2, "test_points": 64}


@pytest.mark.parametrize(
    ("rule", "warned"),
    [
        ({"random_forest": {"subsample": "1/2", "n_trees": 2}}, True), ({"random_tree": {"subsample": "q"}}, True),
        ({"cart": {"max_features": ["1/3", 1]}}, True), ({"knn": {"neighbors": "m^-0.5"}}, True),
        ({"random_tree": {"subsample": "q*m"}}, False), ({"random_tree": {"k": "m/100"}}, False),
        ({"knn": {"neighbors": 1}}, False),
    ],
)  # fmt: skip
def test_a_share_in_place_of_a_count_is_named(rule, warned):
    found = run(RAMP | {"rules": [rule], "params": {"q": 0.632}}).warnings
    assert any("is taken as 1" in warning for warning in found) == warned


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"k": 1, "rules": ["knn"]}, "top-level k; knn takes neighbors"),
        ({"k": 5, "n_trees": 2, "rules": ["mondrian_forest"]}, "mondrian_forest takes lifetime"),
        ({"k": 5, "rules": [{"random_tree": {"k": 2}}]}, "no rule reads the top-level k"),
        ({"n_trees": 5, "rules": ["random_tree"]}, "no rule reads the top-level n_trees"),
        ({"k": 5, "rules": ["knn", "random_tree"]}, None),
    ],
)
def test_a_key_that_no_rule_reads_is_named(config, words):
    found = [warning for warning in run(RAMP | config).warnings if "no rule reads" in warning]
    assert [words in warning for warning in found] == ([True] if words else [])


def test_the_interval_of_a_difference_covers_or_is_marked():
    """The five bins err only when a vote flips, which 32 replicates seldom see."""
    rules = [{"partition": {"bins": 2, "label": "two"}}, {"partition": {"bins": 5, "label": "five"}}]
    config = {
        "eta": "0.15 + 0.75*(x1 > 0.4)",
        "d": 1,
        "m": [80],
        "baseline": "two",
        "test_points": 1024,
        "rules": rules,
    }

    def exact(bins):
        above = np.clip(np.arange(1, bins + 1) - 0.4 * bins, 0, 1)[:, None]
        n = np.arange(81)
        plus = binom.sf((n + 1) // 2 - 1, n, 0.15 + 0.75 * above)
        return np.mean((0.7 * (1 - above) * plus + 0.8 * above * (1 - plus)) @ binom.pmf(n, 80, 1 / bins))

    rows = [run(config | {"seed": seed}).differences[0] for seed in range(40)]
    missed = [row for row in rows if not row["note"] and not row["ci_low"] <= exact(5) - exact(2) <= row["ci_high"]]
    assert len(missed) <= binom.isf(1e-4, len(rows), 0.05)
