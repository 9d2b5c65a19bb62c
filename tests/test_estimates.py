import numpy as np
import pytest
from helpers import SMALL, run
from scipy import stats

from consist.analysis import slopes
from consist.analysis.estimates import Estimate
from consist.experiment import planning


def test_a_symmetric_sample_gets_students_interval():
    values = np.array([1.0, 2, 3, 4, 5])
    assert Estimate.of(values).interval() == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("law", [stats.bernoulli(0.163), stats.expon(), stats.lognorm(1), stats.norm(5)])
def test_intervals_cover_nine_times_in_ten(law):
    samples = law.rvs((4000, 32), random_state=0).astype(float)
    low, high = np.array([Estimate.of(sample).interval() for sample in samples]).T
    share = np.mean((low <= law.mean()) & (law.mean() <= high))
    assert share - 4 * (share * (1 - share) / len(samples)) ** 0.5 >= 0.9


def test_an_interval_never_goes_below_zero_and_says_when_it_is_weak():
    rows = run(SMALL | {"replicates": 2}).summary
    assert min(row["ci_low"] for row in rows) == 0
    assert all("unreliable" in row["note"] for row in rows)


def test_a_flip_too_rare_to_be_seen_still_widens_the_interval():
    """Two bins, of which the left has mean η = 0.3 and flips in about one replicate in 200."""
    source = {"eta": "0.15 + 0.75*(x1 > 0.4)", "d": 1, "m": 80, "rules": {"partition": {"bins": 2}}, "test_points": 512}
    n = np.arange(81)
    flip = stats.binom.pmf(n, 80, 0.5) @ stats.binom.sf(np.ceil(n / 2) - 1, n, 0.3)
    rows = [run(source | {"seed": seed}).summary[0] for seed in range(40)]
    covered = [row["ci_low"] <= 0.08 + 0.2 * flip <= row["ci_high"] for row in rows]
    assert sum(covered) >= 32  # at 95% coverage, fewer has a chance of 1e-4
    assert any("rare changes of vote" in (row["note"] or "") for row in rows)


def test_zero_is_exact_only_when_eta_is_a_half():
    exact, unresolved = (
        run(SMALL | {"eta": eta, "m": 500, "k": 0, "precision": 0.1, "max_replicates": 40}) for eta in (0.5, 0.9)
    )
    assert {(row["ci_high"], row["note"], row["replicates"]) for row in exact.summary} == {(0, None, 4)}
    for row in unresolved.summary:
        assert (row["excess_risk"], row["replicates"]) == (0, 40)
        assert row["ci_high"] > 0
        assert "not known to be 0" in row["note"]
        assert "precision not reached" in row["note"]
    assert {row["trend"] for row in exact.rates + unresolved.rates} == {"zero"}


def test_precision_adds_replicates_only_where_needed():
    rules = [{"partition": {"k": "m"}}, "random_tree"]
    easy, hard = run(
        SMALL | {"m": 2000, "rules": rules, "replicates": 32, "test_points": 4096, "precision": 0.03}
    ).summary
    assert easy["replicates"] == 32 < hard["replicates"]
    assert hard["std_error"] <= 0.03 * hard["excess_risk"]


def curve(function, noise, sizes=(10**2, 10**3, 10**4, 10**5, 10**6)):
    return {m: Estimate(100, function(m), noise * function(m)) for m in sizes}


@pytest.mark.parametrize(
    ("slope", "noise", "trend"),
    [(-0.3, 0.05, "decreasing"), (0.3, 0.05, "increasing"), (0, 0.01, "flat"), (0, 0.2, "inconclusive")],
)
def test_trends(slope, noise, trend):
    fit = slopes.fit(curve(lambda m: m**slope, noise))
    assert (fit.trend, fit.m_from, fit.bends) == (trend, 10**4, False)
    assert fit.value == pytest.approx(slope)


def test_a_bend_is_noticed_and_two_points_give_no_slope():
    assert slopes.fit(curve(lambda m: 1 / m + 1e-5, 0.02)).bends
    assert slopes.fit(curve(lambda m: 1 / m, 0.02, (10, 100))) is None


def test_the_slope_interval_covers_95_percent():
    rng = np.random.default_rng(0)
    fits = [slopes.fit({m: Estimate.of(rng.gamma(2, m**-0.3, 64)) for m in (10, 100, 1000)}) for _ in range(1000)]
    assert abs(np.mean([fit.low <= -0.3 <= fit.high for fit in fits]) - 0.95) <= 4 * (0.95 * 0.05 / 1000) ** 0.5


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        *[({"random_tree": {"k": k}}, "met") for k in ("m^0.99", "m/log(m)", "log(log(m))", "2^floor(log2(m)/2)")],
        *[({"random_tree": {"k": k}}, "not met") for k in (4, "m", "m/10", "m^2", "min(m^0.5, 1e9)", "(m^(1/3))^3")],
        ({"random_tree": {"k": "where(m < 1e9, m, sqrt(m))"}}, "met"),
        ({"random_tree": {"k": "m*(2 + sin(m))"}}, "not met"),
        ({"random_forest": {"bootstrap": True}}, "met"),
        ({"partition": {"bins": "m^(1/(d+2))"}}, "met"),
        ({"partition": {"bins": "m^(1/d)"}}, "not met"),
        ({"knn": {"neighbors": 1}}, "not met"),
        ("knn", "met"),
        ("mondrian_forest", "met"),
        ("cart", "unknown"),
    ],
    ids=str,
)
def test_conditions(rule, expected):
    assert planning.load(SMALL | {"rules": [rule]}).plan.curves[0].conditions == expected
