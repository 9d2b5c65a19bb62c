"""`at` and `bias_variance` against exact sums, and what else a replicate exports."""

import tracemalloc

import numpy as np
import pytest
from exact_grid import Grid
from helpers import SMALL, run, table
from sklearn.svm import LinearSVC

import consist
from consist.experiment import driver, measures, memory, planning
from consist.experiment.tasks import Task

AT = [[0.5, 0.5], [0, 0.3], [1, 1]]
BOTH = {"at": AT, "bias_variance": True, "test_points": 64}
GRIDS = [Grid(0.1, 0.5, 0.3, 4, 30), Grid(-3, 8, -2, 3, 20, noise=1.5), Grid(1e6, 2, 1, 2, 400, noise=0)]
ESTIMATED = "mean", "bias", "variance", "squared_error"


def close(value, error, expected):
    return abs(value - expected) <= 4 * error + 1e-9 * abs(expected) + 1e-15  # a sum of 0 has rounding too


@pytest.mark.parametrize("engine", ["sample", "cells"])
@pytest.mark.parametrize("grid", GRIDS)
def test_a_grid_agrees_with_exact_sums(grid, engine):
    result = run(grid.config | BOTH | {"engine": engine, "replicates": 300 if engine == "sample" else 32})
    assert [row["point"] for row in result.points] == [1, 2, 3]
    for row, x in zip(result.points, AT, strict=True):
        assert row["truth"] == pytest.approx(grid.truth(x))
        for name, expected in grid.at(x).items():
            assert close(row[name], row[f"{name}_std_error"], expected), (name, row, expected)
        assert row["variance_std_error"] < 0.3 * row["variance"]
    parts = {row["quantity"]: row for row in result.diagnostics}
    assert parts.keys() == grid.parts().keys()
    for name, expected in grid.parts().items():
        assert close(parts[name]["value"], parts[name]["std_error"], expected), (name, parts[name], expected)
        assert parts[name]["std_error"] < 0.1 * sum(grid.parts().values())


def test_the_points_follow_from_the_exported_estimates():
    result = run(GRIDS[1].config | BOTH | {"replicates": 12})
    for row in result.points:
        x = np.array([own["estimate"] for own in result.estimates if own["point"] == row["point"]])
        left_out = [np.delete(x, i).var(ddof=1) for i in range(12)]
        assert [row[name] for name in ESTIMATED] == pytest.approx(
            [x.mean(), x.mean() - row["truth"], x.var(ddof=1), np.mean((x - row["truth"]) ** 2)]
        )
        assert row["variance_std_error"] == pytest.approx(np.sqrt(11 * np.var(left_out)))
        assert "fewer than 16" in row["note"]


def test_one_neighbour_has_no_bias_and_the_variance_of_the_noise():
    """Its cells follow the data. The two fits must differ in the sample, and a forest's also in its trees."""
    rules = [{"knn": {"neighbors": 1}}, {"bagged_nn": {"n_trees": 1}}]
    result = run({"eta": 0.3, "loss": "squared", "d": 2, "m": 50, "rules": rules, "replicates": 100} | BOTH)
    assert len(result.diagnostics) == 4
    for row in result.diagnostics:
        assert close(row["value"], row["std_error"], 0.3 * 0.7 * (row["quantity"] == "variance")), row


def test_several_classes_have_a_row_each_and_their_parts_are_summed():
    config = {"classes": [1, 2, 5], "d": 2, "m": 10, "loss": "squared", "rules": {"partition": {"bins": 1}}}
    result, shares = run(config | BOTH | {"replicates": 200}), np.array([1, 2, 5]) / 8
    assert [(row["point"], row["class"]) for row in result.points] == [(i, j) for i in (1, 2, 3) for j in (1, 2, 3)]
    for row, p in zip(result.points, np.tile(shares, 3), strict=True):
        assert close(row["mean"], row["mean_std_error"], p)
        assert close(row["variance"], row["variance_std_error"], p * (1 - p) / 10)
    bias, variance = result.diagnostics
    assert close(bias["value"], bias["std_error"], 0)
    assert close(variance["value"], variance["std_error"], (1 - shares @ shares) / 10)


def test_under_zero_one_loss_a_point_has_the_estimate_behind_the_vote():
    config = SMALL | {"at": [0.2, 0.9, 0.5], "rules": ["partition", "random_forest", "knn"]}
    assert run(config).points == run(config | {"loss": "squared"}).points
    with pytest.raises(consist.ConfigError, match="gives none under the engine sample"):
        run(config | {"rules": [LinearSVC()]})


def test_a_point_where_eta_is_undefined_has_a_warning_and_no_truth():
    result = run(SMALL | {"d": 1, "m": 20, "at": [0.5, 7], "rules": "knn"})
    inside, outside = result.points
    assert any("point 2" in warning for warning in result.warnings)
    assert None not in [inside["truth"], inside["bias"], outside["mean"], outside["variance"]]
    assert [outside[name] for name in ("truth", "bias", "squared_error", "bias_std_error")] == [None] * 4


@pytest.mark.parametrize("more", [{"precision": 0.2}, {"growing_sample": True}])
def test_turning_them_on_in_a_folder_changes_no_excess_and_computes_none_again(tmp_path, monkeypatch, more):
    monkeypatch.setattr("consist.output.report.files", lambda *given: [])
    config = SMALL | {"d": 2, "loss": "squared", "rules": ["random_forest", "cart"]} | more
    before, fresh = run(config, out=tmp_path), run(config | BOTH)
    assert not (tmp_path / "points.csv").exists()
    monkeypatch.delattr("consist.engines.sample.SampleEngine.measure")
    after = run(config | BOTH, out=tmp_path)
    assert before.summary == after.summary == fresh.summary
    assert (after.points, after.diagnostics, after.failures) == (fresh.points, fresh.diagnostics, [])
    assert consist.load(tmp_path).points == after.points
    assert len(table(tmp_path / "estimates.csv")) == len(AT) * len(after.replicates)
    columns = [name + end for name in ESTIMATED for end in ("", "_std_error")]
    assert list(table(tmp_path / "points.csv")[0]) == ["curve", "rule", "d", "m", "point", "truth", *columns, "note"]


def test_merged_runs_keep_only_the_points_that_mean_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr("consist.output.report.files", lambda *given: [])
    config = SMALL | {"d": 1, "rules": "partition"}
    runs = {"none": {"m": 10}, "one": {"m": 20, "at": 0.5}, "same": {"m": 30, "at": 0.5}, "other": {"m": 40, "at": 0.1}}
    merged = consist.load([run(config | own, out=tmp_path / name).folder for name, own in runs.items()])
    assert [row["m"] for row in merged.points] == [20, 30]
    assert any("other names other points" in warning for warning in merged.warnings)
    costly = run(config | {"costs": {"false_positive": 1, "false_negative": 4}}, out=tmp_path / "costly")
    with pytest.raises(consist.ConfigError, match="different losses"):
        consist.load([tmp_path / "none", costly.folder])


def test_recorded_values_are_columns_of_the_replicates():
    @consist.partition_rule()
    def halves(X, y, rng):
        consist.record(variance=X[:, 0].var(), m=2 * len(y))
        return lambda X: X[:, 0] > 0.5

    config = SMALL | {"m": 20, "loss": "squared", "rules": ["partition", halves]}
    result = run(config)
    assert [row["own_m"] for row in result.replicates] == [None] * 4 + [40] * 4
    means = {row["quantity"]: row["value"] for row in result.diagnostics}
    assert means["variance"] == pytest.approx(np.mean([row["variance"] for row in result.replicates[4:]]))
    both = {row["quantity"]: row["value"] for row in run(config | {"bias_variance": True}).diagnostics}
    assert both["own_variance"] == means["variance"] != both["variance"]


@pytest.mark.parametrize(("m", "missed"), [(20, False), (200, True), (2000, False)])
def test_an_interval_allows_for_empty_cells_that_are_too_rare_to_be_met(m, missed):
    grid = Grid(1e6, 20, 10, 3, m, noise=20)
    (row,) = run(grid.config | {"test_points": 4096, "replicates": 64}).summary
    assert ("empty cell" in (row["note"] or "")) == missed
    exact = sum(grid.parts().values())
    assert close(row["excess_risk"], row["std_error"], exact) != missed
    if missed:
        assert row["ci_high"] == pytest.approx(exact, rel=0.2)


def peak_and_forecast(config):
    experiment = planning.load(config | {"d": 3, "n_trees": 2, "test_points": 256})
    entries = [entry for entry in measures.store_keys(experiment.plan) if not entry.measure.of_problem]
    requests = [driver.request(experiment, entry, 1) for entry in entries]
    task = Task(requests[0].design, [(0, [request.item for request in requests])], catching=False)
    task()  # which compiles
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([peak, memory.needed(experiment, entries[0].curve, entries[0].point) - memory.WORKER])


@pytest.mark.parametrize(("rule", "size"), [("partition", 2**18), ("random_forest", 2**19)])
def test_a_real_response_takes_at_most_eight_more_bytes_a_point_and_the_forecast_knows(rule, size):
    def per_point(law):
        small, large = (peak_and_forecast(law | {"rules": rule, "m": m}) for m in (size, 2 * size))
        return (large - small) / size

    measured, forecast = per_point({"f": "x1"}) - per_point({"eta": "x1"})
    assert max(measured - 0.5, 6) < forecast <= 8


@pytest.mark.parametrize("law", [{"classes": ["1 + x1"] * 20}, {"f": "x1", "bias_variance": True}])
def test_the_forecast_of_memory_allows_for_many_classes_and_for_a_second_fit(law):
    peak, forecast = peak_and_forecast(law | {"rules": {"breiman_forest": {"k": None}}, "m": 10_000})
    assert peak < forecast < 4 * peak
