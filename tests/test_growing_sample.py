"""One growing sample: training sets that extend each other, and slopes that allow for it."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, SMALL_YAML, agrees, mean_agrees, run
from scipy import stats

import consist
from consist.analysis import slopes
from consist.analysis.estimates import Estimate
from consist.experiment import planning
from consist.rules.parts.trial import CHUNK, GrowingSample

pytestmark = pytest.mark.usefixtures("no_figures")
GROWING = SMALL | {"growing_sample": True, "rules": "partition"}
SIZES = np.array([100, 200, 400, 800])


def stacked(rng, n):
    """A mixture whose first rows all come from one component."""
    return np.sort(rng.random((n, 2)), axis=0)


@pytest.mark.parametrize(
    "law",
    [
        {"eta": "x1"},
        {"eta": "x1", "marginal": {"beta": [2, 3]}},
        {"eta": "x1", "marginal": {"x2": {"normal": [0, 1]}}},
        {"eta": "x1", "marginal": {"x1": "u1", "x2": "floor(3*u1)"}},
        {"eta": "x1", "marginal": stacked},
        {"problem": "ripley"},
    ],
    ids=["uniform", "beta", "independent", "formulas", "sampler", "mixture"],
)
def test_each_training_set_is_the_start_of_the_next_and_has_the_law(law):
    (problem,) = planning.load(law | {"d": 2, "m": 10}).problems
    X, y = GrowingSample(problem, 2 * CHUNK + 5, 0, 0).rows()
    assert len(np.unique(X[:, 0])) == len(y) == 2 * CHUNK + 5
    for m in 1, 255, 256, 257, 1000, CHUNK, CHUNK + 1:
        first = GrowingSample(problem, m, 0, 0).rows()
        assert np.array_equal(first[0], X[:m])
        assert np.array_equal(first[1], y[:m])
    starts = [GrowingSample(problem, 1, 0, i).rows()[0][0, 0] for i in range(200)]
    assert stats.ks_2samp(starts, problem.draw(np.random.default_rng(0), 4000)[0][0]).pvalue > 1e-4


def test_a_path_has_the_law_of_a_random_walk():
    """One cell errs when its sum of labels is negative. Two sizes err together far more often than by chance."""
    source = {"eta": 0.6, "d": 1, "m": [5, 7], "rules": {"partition": {"bins": 1}}, "test_points": 1, "outlook": False}
    result = run(GROWING | source | {"replicates": 800})
    wrong = np.reshape([row["excess_risk"] > 0 for row in result.replicates], (2, -1))
    plus = np.arange(3)
    assert mean_agrees(wrong[0] & wrong[1], stats.binom.pmf(plus, 5, 0.6) @ stats.binom.cdf(3 - plus, 2, 0.6))
    assert agrees(result.summary[1], 0.2 * stats.binom.cdf(3, 7, 0.6))


def test_a_path_survives_more_sizes_and_a_replay_and_never_meets_other_values():
    def values(result, m):
        return [row["excess_risk"] for row in result.replicates if row["m"] == m]

    source = GROWING | {"rules": "random_forest"}
    plain, first = run(source | {"growing_sample": False}, out="out"), run(source, out="out")
    assert values(plain, 60) != values(first, 60) == values(run(source | {"m": [5, 60, 70]}), 60)
    assert (
        values(consist.simulate("out/config.yaml", jobs=1, debug=("random_forest", 60, 3)), 60) == values(first, 60)[3:]
    )
    assert consist.load("out").rates == first.rates


def fitted(values, fewer=0):
    """`values` is (paths, sizes). The first size has `fewer` paths than the rest."""
    paths = {
        m: dict(enumerate(own[fewer * (m == SIZES[0]) :], fewer * (m == SIZES[0])))
        for m, own in zip(SIZES, values.T, strict=True)
    }
    curve = {m: Estimate.of(np.array(list(own.values()))) for m, own in paths.items()}
    return slopes._line(curve, list(curve), paths)


@pytest.mark.parametrize(("correlation", "fewer"), [(0.9, 0), (0.9, 32), (0, 0), (-0.8, 0)])
def test_the_interval_of_a_slope_has_the_width_of_its_scatter(correlation, fewer):
    rng, lags = np.random.default_rng(0), np.abs(np.subtract.outer(range(4), range(4)))
    noise = rng.multivariate_normal(np.zeros(4), correlation**lags, (600, 64))
    fits = [fitted(SIZES**-0.5 * np.exp(0.4 * own), fewer) for own in noise]
    assert np.mean([fit.low <= -0.5 <= fit.high for fit in fits]) == pytest.approx(0.95, abs=4 * 0.009)
    assert np.mean([fit.bends for fit in fits]) < 0.01 + 4 * 0.0041


def test_a_bend_shows_through_a_noise_that_a_path_shares():
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(size=(32, 1)) + 0.02 * rng.normal(size=(32, 4))) * [1, 0.9, 0.9, 1]
    assert fitted(values).bends


def test_a_stalled_tree_is_seen_to_be_flat_and_its_paths_are_drawn():
    source = {"eta": "0.1 + 0.8*(x1 > 0.5)", "d": 2, "m": [2000, 8000, 32000], "replicates": 64, "outlook": False}
    result = run(GROWING | source | {"rules": {"random_tree": {"k": 2}}})
    assert result.rates[0]["trend"] == "flat"
    values = np.reshape([row["excess_risk"] for row in result.replicates], (3, -1))
    *single, median = result.figures["paths"].axes[0].lines[:6]
    floor = values[values > 0].min()
    assert np.maximum([line.get_ydata() for line in single], floor) == pytest.approx(np.maximum(values.T[:5], floor))
    assert median.get_ydata() == pytest.approx(np.median(values, axis=1))


def test_cells_is_refused_with_the_reason_and_the_line():
    Path("c.yaml").write_text(SMALL_YAML + "growing_sample: true\nrules: [knn, {partition: {engine: cells}}]\n")
    with pytest.raises(consist.ConfigError, match=r"^c.yaml:7: .*engine: cells draws none"):
        planning.load("c.yaml")
    assert any("one value of m" in str(warning) for warning in planning.load(GROWING | {"m": 5}).plan.warnings)
