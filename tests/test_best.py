"""`best`: the search against curves whose least value is known, and the feature as a whole."""

import math
from unittest import mock

import numpy as np
import pytest
from helpers import agrees, invoke, run, table
from scipy.stats import binom

import consist
from consist.analysis.estimates import Estimate
from consist.experiment import ladder, search

RAMP = {"eta": "0.2 + 0.75*x1", "d": 1, "loss": "squared"}
QUICK = RAMP | {"m": [30, 100, 300], "rules": [{"partition": {"bins": "best"}}], "replicates": 16, "test_points": 256}


def searched(curve, where, noise, rng):
    draws, tried = {}, {}
    step = search.first_step(where, 8)
    while step:
        for value, n in step.items():
            have = draws.setdefault(value, [])
            have += list(curve(value) * rng.gamma(noise**-2, noise**2, n - len(have)))
            tried[value] = Estimate.of(np.array(have))
        step = search.next_step(where, tried, 8)
    return search.conclude(where, tried)


@pytest.mark.parametrize("whole", [False, True])
def test_the_search_ends_within_three_percent_on_random_curves(whole):
    rng, regrets = np.random.default_rng(0), []
    for _ in range(150):
        least, (falls, rises) = 10 ** rng.uniform(0.3, 7), 10 ** rng.uniform(-0.7, 0.5, 2)

        def curve(value, least=least, falls=falls, rises=rises):
            return (value / least) ** -falls / falls + (value / least) ** rises / rises

        found = searched(curve, search.SearchRange(1, 10**12, 100, 1.0, whole), rng.uniform(0.05, 1), rng)
        regrets.append(curve(found.value) / min(map(curve, (int(least), int(least) + 1) if whole else [least])) - 1)
    # A noisy search has no sure bound. One that missed 1 time in 50 would pass all but 1 in 1,000 times.
    assert np.sum(np.array(regrets) > 0.03) <= binom.isf(1e-3, len(regrets), 0.02)


def test_the_search_finds_the_lowest_tooth_of_a_saw():
    """A grid is far better when a face lies on the Bayes boundary, which here happens at multiples of 7."""

    def saw(bins):
        return (1 / bins + bins / 400) * (1 if bins % 7 == 0 else 3)

    where = search.SearchRange(1, 1000, 10, 1.0, whole=True, may_be_jagged=True)
    found = [searched(saw, where, 0.1, np.random.default_rng(seed)).value for seed in range(20)]
    assert sum(value != 21 for value in found) <= binom.isf(1e-3, len(found), 0.02)


def grid_on_the_ramp(bins, m):
    n, centre, spread = np.arange(1, m + 1), 0.2 + 0.75 * (np.arange(bins) + 0.5) / bins, (0.75 / bins) ** 2 / 12
    empty, inverse = binom.pmf(0, m, 1 / bins), np.sum(binom.pmf(n, m, 1 / bins) / n)
    return spread + np.mean(empty * (centre - 0.5) ** 2 + centre * (1 - centre) * inverse)


@pytest.mark.parametrize(("engine", "m"), [("cells", [100, 10**4, 10**6]), ("sample", [60])])
def test_the_best_grid_is_within_three_percent_of_the_exact_least(engine, m):
    for row in run(QUICK | {"engine": engine, "m": m, "replicates": 64}).summary:
        exact = {
            bins: grid_on_the_ramp(bins, row["m"])
            for bins in range(1, 3 * round(row["m"] ** (1 / 3)), 1 + row["m"] // 10**5)
        }
        assert grid_on_the_ramp(row["bins"], row["m"]) <= 1.03 * min(exact.values())
        assert agrees(row, grid_on_the_ramp(row["bins"], row["m"]))


def test_the_rate_and_the_exponent_of_the_best_grid():
    """The excess is a/b² + c·b/m, so b grows like m^(1/3) and the least excess falls like m^(−2/3)."""
    result = run(QUICK | {"engine": "cells", "m": [10**6, 10**8, 10**10, 10**12, 10**14]})
    (rate,) = result.rates
    assert abs(rate["slope"] + 2 / 3) < 0.015
    assert abs(rate["exponent"] - 1 / 3) < 2 * (rate["exponent_high"] - rate["exponent"]) < 0.05
    assert (rate["best"], rate["conditions"], rate["outlook"]) == ("bins", "unknown", "vanishes")
    assert {"best", "local_slope"} <= result.figures.keys()
    assert f"bins={result.summary[0]['bins']}" in repr(result)


def test_the_choice_is_measured_as_if_it_had_been_typed():
    """So on streams that the search never saw, and with `precision` as usual."""
    config = QUICK | {"m": [100], "precision": 0.05}
    (best,) = run(config).summary
    (typed,) = run(config | {"rules": [{"partition": {"bins": best["bins"]}}]}).summary
    assert best == typed
    assert best["std_error"] <= 0.05 * best["excess_risk"]


def test_the_same_bytes_for_any_workers_and_after_a_resume(tmp_path, monkeypatch):
    from consist.experiment.tasks import Task

    config = QUICK | {"m": [30, 60]}
    run(config, out=tmp_path / "one")
    run(config, out=tmp_path / "two", jobs=2)
    monkeypatch.setattr(Task, "__call__", lambda self: pytest.fail("computed again"))
    resumed = run(config, out=tmp_path / "one")
    for name in "summary.csv", "replicates.csv", "rates.csv":
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    assert consist.load(tmp_path / "one").summary == resumed.summary
    assert "bins: best" in (tmp_path / "one" / "config.yaml").read_text()
    assert table(tmp_path / "one" / "replicates.csv")[0]["engine"] == "sample"


def test_a_replay_makes_the_same_choice():
    config = QUICK | {"m": [1000], "engine": "cells", "eta": "0.5 + 0.4*sin(20*x1)"}
    replicate = run(config).replicates[3]
    assert run(config, debug=replicate).replicates == [replicate]


def test_a_best_value_at_the_edge_is_named():
    """Where η is constant, every cut does harm."""
    result = run(RAMP | {"eta": 0.7, "m": [200], "k": "best", "rules": ["random_tree"], "engine": "cells"})
    assert result.summary[0]["k"] == 0
    assert "edge of the range" in result.summary[0]["note"]


def test_a_param_named_best_keeps_its_meaning():
    (row,) = run(QUICK | {"m": [50], "params": {"best": 3}}).summary
    assert row["bins"] == 3


def test_a_dry_run_searches_nothing(tmp_path):
    (tmp_path / "c.yaml").write_text("eta: x1\nd: 1\nm: [100]\nk: Best\nrules: [random_tree]\n")
    assert "k=best" in invoke("simulate", tmp_path / "c.yaml", "--dry-run").output


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rules": [{"random_forest": {"k": "best", "n_trees": "best"}}]}, "only one parameter"),
        ({"m": "best"}, "best"),
        ({"k": "2*best"}, "best"),
        ({"k": {"from": 1, "to": "best", "points": 3}}, "range"),
    ],
)
def test_best_where_it_has_no_meaning_is_refused(change, words):
    with pytest.raises(consist.ConfigError, match=words):
        run(QUICK | change)


def test_local_slopes_follow_a_curve_that_bends():
    from consist.analysis import slopes

    curve = {m: Estimate(100, 1 / m + 1e-4, 0.01 / m) for m in (10**i for i in range(1, 9))}
    for slope in slopes.local(curve):
        assert slope.m_to == 10 * slope.m_from
        assert slope.value == pytest.approx(math.log10(curve[slope.m_to].mean / curve[slope.m_from].mean))
    assert [round(slope.value) for slope in slopes.local(curve)] == [-1, -1, -1, 0, 0, 0, 0]


@pytest.mark.parametrize("rules", [["partition"], ["partition", "random_tree"]])
def test_the_figure_tells_dimensions_apart(rules):
    source = {"eta": "x1", "d": [1, 2], "m": [10, 40], "loss": "squared", "engine": "cells", "test_points": 256}
    lines = run(source | {"k": "best", "rules": rules, "replicates": 2}).figures["best"].axes[1].lines
    looks = [(line.get_color(), line.get_linestyle()) for line in lines if line.get_marker() != "x"]
    assert len(set(looks)) == len(looks) == 2 * len(rules)


@pytest.mark.parametrize(("eta", "wanted"), [(0.3, 5), (0.7, 4)])
def test_the_number_of_neighbours_gets_the_better_parity(eta, wanted, monkeypatch):
    """Four votes tie with chance 0.26, and then say +1. They err with chance 0.35 or 0.08, and five with 0.16."""
    monkeypatch.setattr(search, "first_step", lambda where, n: {4: n})
    monkeypatch.setattr(search, "next_step", lambda *_: {})
    monkeypatch.setattr("consist.experiment.best.ParameterSearch.by_ladder", False)  # as under the slower `cells`
    (row,) = run({"eta": eta, "d": 1, "m": 40, "test_points": 64, "rules": {"knn": {"neighbors": "best"}}}).summary
    assert row["neighbors"] == wanted


def test_the_ladder_ends_within_three_percent_on_random_curves():
    """In each replicate the U has a level and a place of its own, which all values share, as a training set's has."""
    rng, regrets = np.random.default_rng(1), []
    for _ in range(20):
        least, where = 10 ** rng.uniform(0, 4), search.SearchRange(1, 10**5, 100, 1.0, whole=True)
        falls, rises = rng.gamma(shape := rng.uniform(0.5, 5), 1 / shape, (2, 4096))
        scores = {}
        while step := ladder.next_step(where, scores):
            scores |= {k: (falls * least / k + rises * k / least)[:n] for k, n in step.items()}
        k = np.array([ladder.conclude(where, scores).value, int(least), int(least) + 1])
        chosen, *near = least / k + k / least
        regrets.append(chosen / min(near) - 1)
    assert np.sum(np.array(regrets) > 0.03) <= binom.isf(1e-3, len(regrets), 0.02)


def test_one_search_for_neighbours_scores_every_k(monkeypatch):
    """With η = 0.3, k votes err with a binomial chance. It is least for the last odd k, and jumps at each even one."""
    from consist.rules.neighbors import search_kernels

    monkeypatch.setattr(search_kernels, "count_nearest", counted := mock.Mock(wraps=search_kernels.count_nearest))
    source = {"eta": 0.3, "d": 2, "m": 6, "replicates": 2, "test_points": 16, "rules": {"knn": {"neighbors": "best"}}}
    monkeypatch.setattr("consist.experiment.measures.RulePicture.key", lambda *_: "")
    assert run(source).summary[0]["neighbors"] == 5
    assert counted.call_count == 2  # for the curve's own replicates, and for no pilot


def test_a_value_at_which_the_rule_raises_is_never_the_best():
    @consist.partition_rule(bins=4)
    def slabs(X, y, rng, bins):
        assert bins < 6
        return lambda X: np.floor(X[:, 0] * bins)

    source = {"f": "1000*x1", "d": 1, "m": 200, "replicates": 2, "test_points": 16}
    assert run(source | {"rules": [{slabs: {"bins": "best"}}]}).summary[0]["bins"] == 5
