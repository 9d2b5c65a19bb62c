import math
from pathlib import Path

import naive
import numpy as np
import pytest
from helpers import SMALL, agrees, invoke, run, table

import consist
from consist.commands import verification
from consist.commands.verification import statements
from consist.rules.random_trees import tree_kernels


def measure(**keys):
    rows = run({"eta": "x1", "test_points": 1, "diagnostics": True, "replicates": 200} | keys).diagnostics
    return {row["quantity"]: row for row in rows}


def check(row, expected):
    assert agrees(row, expected, name="value")
    assert row["exact"] == pytest.approx(expected)


@pytest.mark.parametrize("engine", ["sample", "cells"])
@pytest.mark.parametrize(("d", "k"), [(1, 10), (1, 10**4), (2, 100), (2, 10**4), (5, 3), (5, 10**4)])
def test_depth_and_side(engine, d, k):
    found = measure(d=d, k=k, m=50, rules="random_tree", engine=engine)
    check(found["depth"], sum(1 / i for i in range(1, k + 1)))
    check(found["side"], math.prod(1 - 1 / (3 * d * i) for i in range(1, k + 1)))


def test_one_cut_and_one_point_leave_a_third_empty():
    check(measure(d=1, k=1, m=1, rules="random_tree")["empty_cell"], 1 / 3)


def test_centred_and_mondrian_sides():
    check(measure(d=2, k=20, m=9, rules="centered_forest")["side"], math.prod(1 - 1 / (4 * i) for i in range(1, 21)))
    x = (np.arange(10**4) + 0.5) / 10**4  # a face is an exponential distance away, cut off at the edge
    check(measure(d=2, m=9, rules={"mondrian_forest": {"lifetime": 3}})["side"], np.mean(2 * (1 - np.exp(-3 * x)) / 3))


@pytest.mark.parametrize("engine", ["sample", "cells"])
def test_the_error_split_of_a_histogram(engine):
    found = measure(d=1, m=40_000, rules={"partition": {"bins": 2}}, engine=engine)
    assert agrees(found["approximation_error"], 1 / 8, name="value")
    assert agrees(found["estimation_error"], math.sqrt(2 / math.pi * (3 / 16) / 20_000), name="value")


def test_the_median_count_exposes_a_tree_whose_mean_count_grows():
    found = measure(d=2, m=10**6, k="m^2", rules="random_tree", engine="cells")
    assert found["cell_count"]["exact"] == pytest.approx(74, abs=0.5)
    assert found["cell_count_median"]["value"] <= 2


def test_no_bound_is_claimed_where_labels_shape_the_cells_or_repeat():
    rows = run(
        SMALL | {"diagnostics": True, "rules": ["cart", {"random_tree": {"bootstrap": [True, False]}}]}
    ).diagnostics
    bounded = {row["curve"] for row in rows if row["quantity"] in ("estimation_error", "empty_cell") and row["bound"]}
    assert bounded == {"random_tree bootstrap=false"}


def test_diagnostics_leave_the_excess_unchanged():
    assert run(SMALL | {"diagnostics": True}).summary == run(SMALL).summary


@pytest.mark.slow
def test_verify_passes_and_refutes_the_false_forms():
    done = invoke("verify", "--jobs", 1, "--out", "v")
    assert done.exit_code == 0, done.stdout
    rows = table(Path("v/verify.csv"))
    assert [row["statement"][:13] for row in rows if row["verdict"] == "refuted"] == ["Trap 1: false", "Trap 2: false"]
    assert Path("v/verify.png").read_bytes().startswith(b"\x89PNG")


def test_verify_catches_a_tree_that_picks_leaves_by_volume(monkeypatch):
    def wrong(kind, budget, seed, coordinates, present):
        tree = naive.sequential_tree(np.random.default_rng(seed), len(coordinates), int(budget), by_volume=True)
        leaves = [naive.walk(*tree, point)[0] for point in naive.unpack(coordinates).T / 2**32]
        return tree_kernels.Nodes(int(budget), *tree), np.array(leaves, np.uint32)

    source, read = statements.EXPERIMENTS[0]
    monkeypatch.setattr(verification, "EXPERIMENTS", [(source | {"d": 2, "m": 100, "k": 10}, read)])
    assert verification.passed(consist.verify(jobs=1, quiet=True))
    monkeypatch.setattr(tree_kernels, "grow", wrong)
    done = invoke("verify", "--jobs", 1)
    assert done.exit_code == 1
    assert any("E T ≥" in line and "FAILED" in line for line in done.stdout.splitlines())
