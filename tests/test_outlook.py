"""The verdict on each curve: its limit, its conditions, and its words."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import ROOT, run, table
from scipy.integrate import quad
from scipy.stats import binom, norm
from verdict_gauntlet.judge import judge

import consist
from consist.analysis import verdicts
from consist.experiment import limits, planning
from consist.messages import speaking

RAMP = {"eta": "0.2 + 0.75*x1", "d": 1, "m": [10, 30], "replicates": 2, "test_points": 64, "outlook": True}
REAL = {"f": "3*x1 - 1", "noise": 0.5}  # E f² = 1
CLASSES = {"classes": [0.5, 0.3, 0.2]}
COSTS = {"eta": 0.3, "costs": {"false_positive": 1, "false_negative": 4}}  # a vote for −1 costs 0.5 more
LINE = {"d": 2, "marginal": {"x1": "u1", "x2": "u1"}}
REFERENCE = yaml.safe_load((ROOT / "tests/data/limits.yaml").read_text("utf-8"))


def config(rule, **changes):
    source = RAMP | {"rules": [rule]} | changes
    return {key: value for key, value in source.items() if key != "eta" or not changes.keys() & {"f", "classes"}}


def planned(source):
    plan = limits.derived(planning.load(source)).plan
    return plan, plan.curves[0]


def rate(rule, **changes):
    """The verdict's columns of rates.csv, with nothing measured."""
    plan, curve = planned(config(rule, **changes))
    row = verdicts.columns(plan, curve)
    return row | {"outlook_reason": str(row["outlook_reason"]), "conditions": curve.conditions}


def level_agrees(row, expected):
    return row["outlook"] == "levels off" and abs(row["level"] - expected) <= 4 * row["level_std_error"] + 1e-6


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: str(case["config"]["rules"]))
def test_reference_limits(case):
    row = verdicts.columns(*planned(case["config"]))
    assert row["outlook"] == ("levels off" if case["level"] else "vanishes")
    assert abs((row["level"] or 0) - case["level"]) <= max(0.01 * case["level"], 4 * (row["level_std_error"] or 0))


@pytest.mark.parametrize("number", range(16))
def test_the_first_cases_of_the_gauntlet(number):
    """`make gauntlet-verdicts` runs hundreds."""
    judgement = judge(number)
    assert not judgement.wrong, str(judgement)


def test_fixed_bins_level_off_at_their_exact_limit():
    """The bin [¼, ½) has η̄ < ½, and so is wrong on [0.4, ½)."""
    row = rate({"partition": {"bins": 4}})
    assert level_agrees(row, 0.75 * 0.1**2)
    assert "do not shrink" in row["outlook_reason"]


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
    ("rule", "changes", "limit"),
    [
        ({"random_forest": {"combine": "vote"}}, {"eta": "0.05 + 0.9*(x1 > 0.5)", "d": 5, "loss": "squared"}, 0.05**2),
        # An empty cell predicts 0, the last class, 1/K for each class, or +1.
        ({"partition": {"bins": "m^2"}}, REAL, 1),
        ({"partition": {"bins": "m^2"}}, CLASSES, 0.3),
        ({"partition": {"bins": "m^2"}}, CLASSES | {"loss": "squared"}, 0.38 - 1 / 3),
        ({"partition": {"bins": "m^2"}}, COSTS | {"eta": 0.1}, 0.5),
        ({"kernel": {"bandwidth": "m^-2"}}, REAL, 1),
        # log(m·volume) is near normal, with the mean −¼·√log k and the variance ½·log k.
        ({"random_tree": {"k": "m^2*exp(sqrt(2*log(m))/2)"}}, REAL, norm.cdf(0.25 * 2**0.5)),
        # Cover and Hart.
        ({"knn": {"neighbors": 5}}, REAL, 0.05),
        ({"knn": {"neighbors": 1}}, CLASSES, 0.5 - 0.38),
        ({"knn": {"neighbors": 2}}, CLASSES, 0.2 * (0.8**2 - 0.5**2) + 0.3 * (1 - 0.8**2)),
        ({"knn": {"neighbors": 5}}, COSTS, 0.5 * 0.7**5),
        ({"knn": {"neighbors": 2, "weights": "optimal"}}, REAL | {"d": 2}, 0.25 * (0.75**2 + 0.25**2)),
        ({"bagged_nn": {"subsample": "m^0.5", "n_trees": 5}}, COSTS, 0.5 * 0.7**5),
        ({"bagged_nn": {"subsample": "m/2", "n_trees": "m"}}, REAL, 0.25 / 3),
        ({"kernel": {"bandwidth": "m^-2", "shape": "gaussian"}}, REAL, 0.25),
        # The errors of cells that stay the same.
        ({"partition": {"bins": 3}}, REAL, 1 / 12),
        ({"partition": {"bins": 3}}, REAL | LINE | {"f": "1e6 + 3*x1"}, 1 / 12),
        ({"kernel": {"bandwidth": 0.25}}, REAL, 9 * 0.25**3 / 6),
        ({"kernel": {"bandwidth": "m"}}, REAL, 0.75),
    ],
    ids=str,
)
def test_limits_that_are_known_exactly(rule, changes, limit):
    row = rate(rule, **changes)
    assert level_agrees(row, limit)
    assert row["level_std_error"] < 0.02 * limit


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ({"partition": {"bins": "m/2"}}, {"classes": ["x1", "1 - x1", 0.4], "marginal": {"x1": {"beta": [2, 1]}}}),
        ({"mondrian_forest": {"lifetime": "m/3", "n_trees": 1}}, REAL),
        ({"kernel": {"bandwidth": "1/m", "shape": "epanechnikov"}}, COSTS),
        ({"knn": {"neighbors": 4, "weights": "optimal"}}, CLASSES),
        ({"bagged_nn": {"subsample": "m/3", "n_trees": 5}}, CLASSES),
        ({"breiman_forest": {"k": None, "n_trees": 5}}, COSTS),
    ],
    ids=str,
)
def test_the_rule_itself_comes_to_its_limit(rule, changes):
    """With training sets. These curves are within about 1/m of their limits."""
    source = config(rule, **changes) | {"m": [2048], "replicates": 32, "test_points": 1024}
    (row,), limit = run(source | {"outlook": False}).summary, planned(source)[1].outlook
    error = math.hypot(row["std_error"], limit.error - limit.swing)
    assert abs(row["excess_risk"] - limit.level) <= limit.swing + 4 * error
    assert row["std_error"] < 0.025 * limit.level


SLIVER = "(abs(x1 - 0.3) < 1e-8)"


@pytest.mark.parametrize(
    ("rule", "changes", "outlook", "reason"),
    [
        ({"random_forest": {"n_trees": 3, "bootstrap": True}}, {}, "vanishes", "ever nearer"),
        ({"random_tree": {"k": "m"}}, {}, "vanishes", "shrinks"),
        ({"partition": {"bins": 5}}, {}, "vanishes", "costs nothing"),  # a face lies on the boundary
        ({"partition": {"bins": 2}}, {"eta": "0.2 + 0.6*(x1 > 0.5)", "loss": "squared"}, "vanishes", "costs nothing"),
        ({"partition": {"bins": "m^2"}}, {"eta": 0.7}, "vanishes", "costs nothing"),
        ({"partition": {"bins": "m^2"}}, {"marginal": {"x1": "floor(3*u1)/3"}}, "vanishes", "shrinks"),
        ({"partition": {"bins": 4}}, {"eta": 0.5}, "vanishes", "every rule"),
        ({"knn": {"neighbors": 1}}, {"eta": "x1 > 0.5"}, "vanishes", "Cover and Hart"),
        ({"knn": {"neighbors": 1}}, REAL | {"noise": 0}, "vanishes", "Cover and Hart"),
        ({"kernel": {"bandwidth": "log(m)/m"}}, {}, "vanishes", "ever nearer"),
        # A level too small for floating point, or for any draw, is still no consistency.
        ({"knn": {"neighbors": 10**5}}, {"eta": 0.9, "m": [1e5]}, "levels off", "Cover and Hart"),
        ({"knn": {"neighbors": 10**5}}, CLASSES | {"m": [1e5]}, "levels off", "Cover and Hart"),
        # Noise in a sliver that no quadrature point hits.
        ({"knn": {"neighbors": 1}}, {"eta": f"1 - 0.3*{SLIVER}"}, "unknown", "too close"),
        ({"knn": {"neighbors": 1}}, {"classes": [1, f"0.3*{SLIVER}", 0]}, "unknown", "too close"),
        ({"knn": {"neighbors": 1}}, {"f": "x1", "noise": SLIVER}, "unknown", "too close"),
        # The limit is 0 by symmetry, and the engine's small excess is its own error.
        ({"kernel": {"bandwidth": 0.2}}, {"eta": "x1 > 0.37"}, "unknown", "too close"),
        ({"partition": {"bins": "min(m, 1e17)"}}, {"loss": "squared"}, "unknown", "too close"),
        ({"partition": {"bins": "m^0.7"}}, LINE, "unknown", "density"),
        ({"partition": {"bins": "3 + sin(m)"}}, {}, "unknown", "not clear"),
        ({"random_tree": {"subsample": "m^2/100"}}, {}, "unknown", "outgrows"),
        ({"random_forest": {"combine": "vote"}}, {"eta": 0.5, "loss": "squared"}, "unknown", "every point"),
        ({"cart": {"k": 3}}, {}, "unknown", "no derivation"),
        ({"partition": {"bins": 4}}, {"outlook": False}, "unknown", "not worked out"),
    ],
    ids=str,
)
def test_outlooks(rule, changes, outlook, reason):
    row = rate(rule, **changes)
    assert row["outlook"] == outlook
    assert reason in row["outlook_reason"]
    assert (row["level"] is not None) == (outlook == "levels off")


GROWN = {"subsample": "m^0.5", "n_trees": "m"}
MEDIAN, VOTES = {"median_forest": GROWN | {"depth": None}}, {"breiman_forest": GROWN | {"k": None, "combine": "vote"}}
JUMP = {"d": 2, "eta": "0.2 + 0.6*(x1 > 0.3)"}


@pytest.mark.parametrize(
    ("rule", "changes", "conditions"),
    [
        ({"partition": {"bins": "e^log(m)"}}, {}, "not met"),
        ({"centered_forest": {"depth": "log(m)*log2(e)"}}, {}, "not met"),
        ({"random_tree": {"k": "2^floor(log(m)/log(4))"}}, {}, "met"),
        *[({"partition": {"bins": "m^a"}}, {"d": d, "params": {"a": f"1/{d}"}}, "not met") for d in (3, 6, 7)],
        ({"kernel": {"bandwidth": "m^(-1/d)"}}, {"d": 3}, "not met"),
        (MEDIAN, {"d": 2}, "met"),
        (MEDIAN, LINE, "unknown"),
        (MEDIAN, JUMP, "unknown"),
        (MEDIAN, {"d": 2, "marginal": {"x1": "u1", "x2": "u1 + u2^2"}}, "met"),
        (MEDIAN, {"d": 2, "marginal": {"x1": "(floor(3*u3) + u1)/3", "x2": "(floor(3*u3) + u2)/3"}}, "met"),
        (MEDIAN, {"d": 2, "marginal": {"x1": "u1", "x2": "u1 + floor(3*u2)"}}, "unknown"),
        (MEDIAN, {"d": 2, "marginal": {"x1": "u1", "x2": "u2*(u3 > 1e-9)"}}, "unknown"),
        ("scale_invariant_forest", LINE, "met"),
        ("scale_invariant_forest", JUMP, "met"),
        ("random_forest", JUMP, "met"),
        (VOTES, {"loss": "squared"}, "met"),
        (VOTES, {"loss": "squared", "marginal": {"x1": "floor(2*u1)"}}, "not met"),  # a leaf has many labels
    ],
    ids=str,
)
def test_conditions(rule, changes, conditions):
    assert planning.load(config(rule, **changes)).plan.curves[0].conditions == conditions


@pytest.mark.parametrize(
    ("rule", "changes", "word", "sentence", "theorem"),
    [
        ({"partition": {"bins": 4}}, {}, "not consistent", "tends to 0.0075, because the cells", "needs bins → ∞"),
        ({"random_tree": {"k": "m"}}, {}, "consistent", "tends to 0, because", "No theorem here"),
        ("median_forest", {"d": 2}, "consistent", "tends to 0, because", "every problem in which X has a density"),
        ({"centered_forest": {"depth": "log2(m)"}}, {}, "not consistent", "ends between", "2^depth/m → 0"),
        ({"knn": {"neighbors": 999}}, {"eta": 0.9, "m": [999]}, "not consistent", "too small to compute", "Stone"),
        ("cart", {}, "not known", "cannot derive", "depend on the labels"),
    ],
    ids=str,
)  # fmt: skip
def test_the_words(rule, changes, word, sentence, theorem):
    answer = verdicts.answer(*planned(config(rule, **changes)))
    assert str(answer.word) == word
    assert sentence in str(answer.sentence)
    assert theorem in str(answer.theorem)
    with speaking("zh"):
        assert str(answer.word) == {"consistent": "一致", "not consistent": "不一致", "not known": "尚不能判定"}[word]


@pytest.mark.parametrize(
    ("level", "error", "text"),
    [(1 / 60, 2e-6, "0.0167"), (0.045, 2e-4, "0.0450 ± 0.0002"), (3.571e-6, 2e-7, "(3.57 ± 0.20)e-06")],
)
def test_an_error_is_shown_to_the_digits_of_its_level(level, error, text):
    assert verdicts._with_error(level, error) == text


def test_the_terminal_and_the_page_give_the_verdict(tmp_path):
    result = run(config({"partition": {"bins": 4}}), out=tmp_path)
    for text in repr(result), (tmp_path / "report.html").read_text("utf-8"):
        assert "not consistent" in text
        assert "tends to 0.0075" in text


def test_an_old_folder_gets_corrected_verdicts():
    """Release 0.2.0 wrote this folder with a plugin. It has m cells in disguise vanish, and 0.060 for 0.05."""
    folder = shutil.copytree(ROOT / "tests/data/old_verdicts", Path("old"))
    old, new = table(folder / "rates.csv"), consist.load(folder).rates
    assert [row["outlook"] for row in old] == ["levels off", "vanishes", "levels off", "unknown"]
    assert [row["outlook"] for row in new] == ["levels off"] * 3 + ["unknown"]
    assert [row["conditions"] for row in new] == ["not met"] * 3 + ["unknown"]
    assert level_agrees(new[2], 0.05)
