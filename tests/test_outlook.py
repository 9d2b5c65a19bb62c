"""Where a curve goes beyond its range, and the warnings for configs that run but mislead."""

import numpy as np
import pytest
from helpers import run
from scipy.integrate import quad
from scipy.stats import binom

RAMP = {"eta": "0.2 + 0.75*x1", "d": 1, "m": [10, 30], "replicates": 2, "test_points": 64, "outlook": True}


def rate(rule, **changes):
    return run(RAMP | {"rules": [rule]} | changes).rates[0]


def level_agrees(row, expected):
    return row["outlook"] == "levels off" and abs(row["level"] - expected) <= 4 * row["level_std_error"] + 1e-6


def test_fixed_bins_level_off_at_their_exact_limit():
    """The bin [¼, ½) has η̄ < ½, and so is wrong on [0.4, ½)."""
    row = rate({"partition": {"bins": 4}})
    assert level_agrees(row, 0.75 * 0.1**2)
    assert "measured by cells" in row["outlook_reason"]


@pytest.mark.parametrize(
    ("rule", "changes", "limit"),
    [
        ({"partition": {"bins": 2}}, {"d": 50}, 0.75 * 0.1**2),
        ({"partition": {"bins": 3}}, {"d": 50}, 0.75 * (0.4 - 1 / 3) ** 2),
        ({"partition": {"bins": 10**6}}, {"loss": "squared"}, (0.75e-6) ** 2 / 12),
        ({"centered_forest": {"depth": 20, "n_trees": 3}}, {"loss": "squared"}, (0.75 / 2**20) ** 2 / 12),
    ],
)
def test_many_fixed_cells_level_off_however_late_they_fill(rule, changes, limit):
    row = rate(rule, **changes)
    assert row["outlook"] == "levels off"
    assert abs(row["level"] - limit) <= 4 * row["level_std_error"] + 1e-4 * limit


def test_the_level_of_bagged_neighbors_keeps_its_digits_where_eta_is_small():
    """Three trees copy three points, or else one point has the majority."""
    q, eta = 0.001, 0.001
    apart = 6 * (q * (1 - q) ** 2 / (1 - (1 - q) ** 3)) * (q * (1 - q) / (1 - (1 - q) ** 2))
    wrong = (1 - apart) * eta + apart * binom.sf(1, 3, eta)
    row = rate({"bagged_nn": {"subsample": "0.001*m", "n_trees": 3}}, eta=eta, m=[1000, 2000])
    assert row["level"] == pytest.approx((1 - 2 * eta) * wrong, rel=1e-4)


def test_votes_on_atoms_are_no_estimate():
    forest = {"breiman_forest": {"k": None, "subsample": "m^0.5", "n_trees": "m^0.5", "combine": "vote"}}
    assert rate(forest, loss="squared")["conditions"] == "met"
    assert rate(forest, loss="squared", marginal={"x1": "floor(2*u1)"})["conditions"] == "not met"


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
    found = run(RAMP | {"rules": [rule], "params": {"q": 0.632}, "outlook": False}).warnings
    assert any("is taken as 1" in warning for warning in found) == warned


def test_one_cut_levels_off_at_its_exact_limit():
    """A cut at u leaves [0, u), which votes −1 if u < 0.8, and [u, 1], which votes +1."""
    limit = quad(lambda u: 0.75 * (u - 0.4) ** 2, 0, 0.8)[0] + 0.2 * 0.75 * 0.4**2
    assert level_agrees(rate({"random_tree": {"k": 1}}), limit)


@pytest.mark.parametrize(("loss", "neighbors"), [("zero_one", 1), ("zero_one", 4), ("squared", 3)])
def test_fixed_neighbors_level_off_at_the_limit_of_cover_and_hart(loss, neighbors):
    def at(x):
        eta, plus = 0.2 + 0.75 * x, np.arange(neighbors + 1)
        wrong = abs(2 * eta - 1) * ((2 * plus >= neighbors) != (eta >= 0.5))
        return binom.pmf(plus, neighbors, eta) @ (wrong if loss == "zero_one" else (plus / neighbors - eta) ** 2)

    row = rate({"knn": {"neighbors": neighbors}}, loss=loss)
    assert level_agrees(row, quad(at, 0, 1, points=[0.4])[0])
    assert "Cover and Hart" in row["outlook_reason"]


@pytest.mark.parametrize(
    ("rule", "changes", "outlook", "reason"),
    [
        ({"random_forest": {"n_trees": 3, "bootstrap": True}}, {}, "vanishes", "by the theorem"),
        ({"random_forest": {"k": 4, "n_trees": 5}}, {"d": 2}, "levels off", "measured by cells"),
        ({"random_tree": {"k": "m"}}, {}, "vanishes", "still falling"),
        ({"random_tree": {"k": "m^2"}}, {}, "levels off", "measured by cells"),
        ({"partition": {"bins": "m"}}, {}, "levels off", "measured by cells"),
        ({"partition": {"bins": 5}}, {}, "vanishes", "measured by cells"),  # a face lies on the boundary
        ({"partition": {"bins": "min(m, 1e17)"}}, {"loss": "squared"}, "unknown", "silent"),
        ({"partition": {"bins": 3}}, {"d": 200}, "unknown", "silent"),  # its cells are empty at every size tried
        ({"partition": {"bins": 2}}, {"eta": "0.2 + 0.6*(x1 > 0.5)", "loss": "squared"}, "vanishes", "by cells"),
        ({"knn": {"neighbors": 1}}, {"eta": "x1 > 0.5"}, "vanishes", "Cover and Hart"),
        ({"knn": {"neighbors": "m"}}, {}, "unknown", "silent"),
        ({"cart": {"k": 3}}, {}, "unknown", "silent"),
        ({"partition": {"bins": 4}}, {"eta": 0.5}, "vanishes", "every rule"),
        ({"partition": {"bins": 4}}, {"outlook": False}, "unknown", "not measured"),
    ],
)
def test_outlooks(rule, changes, outlook, reason):
    row = rate(rule, **changes)
    assert row["outlook"] == outlook
    assert reason in row["outlook_reason"]
    assert (row["level"] is not None) == (outlook == "levels off")


def test_the_terminal_and_the_page_show_the_outlook(tmp_path):
    result = run(RAMP | {"rules": [{"partition": {"bins": 4}}]}, out=tmp_path)
    for text in repr(result), (tmp_path / "report.html").read_text("utf-8"):
        assert "levels off at 0.007" in text
        assert "measured by cells" in text


@pytest.mark.parametrize("d", [3, 6, 7])
def test_a_param_that_is_a_fraction_stays_exact(d):
    """bins^d/m is 1."""
    row = rate({"partition": {"bins": "m^a"}}, d=d, params={"a": f"1/{d}"}, outlook=False)
    assert row["conditions"] == "not met"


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
    found = [warning for warning in run(RAMP | config | {"outlook": False}).warnings if "no rule reads" in warning]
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
