"""CONTRIBUTING's example: a family of rules takes one file and one line in the registry."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, agrees, run

from consist.config.registry import RULES


@pytest.fixture(autouse=True)
def shifted_forest(monkeypatch, in_scratch_folder):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.S)
    Path("shifted_grid.py").write_text(code, "utf-8")
    monkeypatch.setitem(RULES, "shifted_forest", runpy.run_path("shifted_grid.py")["SHIFTED_FOREST"])


@pytest.mark.parametrize("engine", ["sample", "cells"])
def test_it_has_the_exact_value_under_both_engines(engine):
    # With one point and η = 0, only the empty cells err. Nine cells have the side 1/10, and two share the rest.
    source = {"eta": 0, "d": 1, "m": 1, "n_trees": 1, "test_points": 256, "replicates": 100, "engine": engine}
    (row,) = run(source | {"rules": {"shifted_forest": {"bins": 10}}}).summary
    assert agrees(row, 1 - (9 / 100 + 2 / 300))


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
def test_the_engines_agree_on_its_bootstrap_forest(loss):
    source = {"eta": "0.1 + 0.8*x1*x2", "d": 2, "m": 60, "n_trees": 5, "test_points": 256, "loss": loss}
    rules = [{"shifted_forest": {"bootstrap": True, "engine": engine}} for engine in ("sample", "cells")]
    fitted, integrated = run(source | {"rules": rules, "replicates": 100}).summary
    assert agrees(fitted, integrated["excess_risk"], integrated["std_error"])


def test_it_gets_its_conditions_diagnostics_and_figures():
    source = {"eta": "x1", "d": 2, "m": [50, 400], "n_trees": 3, "test_points": 256, "replicates": 4}
    result = run(source | {"rules": {"shifted_forest": {"bins": ["m^0.25", 3, "m^0.5"]}}, "diagnostics": True})
    assert [row["conditions"] for row in result.rates] == ["met", "not met", "not met"]
    assert np.isfinite([row["value"] for row in result.diagnostics]).all()
    assert {"cells", "conditions", "error_split"} <= result.figures.keys()
