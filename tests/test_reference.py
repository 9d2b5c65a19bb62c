import numpy as np
import pytest
from helpers import run, slow_if
from reference import CASES


def measure(case, engine="sample", **changes):
    config = {"eta": case.eta, "d": case.d, "m": case.m, "marginal": case.marginal, "engine": engine}
    config |= {"rules": {case.rule: case.parameters | changes}, "precision": 0.015, "max_replicates": 10**5}
    (row,) = run(config | {"replicates": 64, "test_points": 128 if engine == "sample" else 2048}).summary
    assert row["std_error"] <= 0.015 * row["excess_risk"]
    return row


def agrees(row, case):
    # The published digits of an exact value limit its accuracy.
    return abs(row["excess_risk"] - case.excess) <= 4 * np.hypot(row["std_error"], case.std_error) + 1e-5 * case.excess


def name(case):
    return f"{case.rule}-d{case.d}-m{case.m}-{case.excess}"


# One cell with a rare wrong vote takes up to 10⁵ replicates.
@pytest.mark.parametrize("case", [slow_if(c.m <= 5 and c.excess < 0.1, c) for c in CASES if c.m <= 10**5], ids=name)
def test_sample_engine(case):
    assert agrees(measure(case), case)


@pytest.mark.parametrize("case", [case for case in CASES if case.rule in ("partition", "random_tree")], ids=name)
def test_cells_engine(case):
    assert agrees(measure(case, "cells"), case)


def test_a_forest_without_the_bootstrap_fails_the_bootstrap_case():
    (case,) = (case for case in CASES if case.parameters.get("bootstrap"))
    assert not agrees(measure(case, bootstrap=False), case)
