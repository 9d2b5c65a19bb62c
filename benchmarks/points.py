"""How often do the intervals at a point, and those of the squared bias and the variance, cover a grid's exact values?

Each seed draws a problem, a grid and a point of its own. The intervals are those that docs/statistics.md gives.
"""

import contextlib
import io
from functools import partial

import numpy as np
from exact_grid import Grid
from scipy.stats import t

import consist
from benchmarks.calibrate import each
from benchmarks.common import run_sections, show

SEEDS = {"sample": 1000, "cells": 300}
REPLICATES = 32  # the default
ROUNDING = 1e-9  # relative; `cells` can sum a value exactly, and its standard error is then 0


def covered(engine: str, seed: int) -> dict[str, bool]:
    """Return for each quantity whether its 95% interval holds the exact value."""
    rng, real = np.random.default_rng(seed), seed % 2
    a, b, c, _ = rng.dirichlet([1, 1, 1, 1])
    size = {"bins": int(rng.integers(2, 7)), "m": round(10 ** rng.uniform(2, 3.5))}
    grid, x = Grid(a, b, c, **size, noise=rng.uniform(0.1, 1) if real else None), rng.random(2).tolist()
    options = {"engine": engine, "replicates": REPLICATES, "seed": seed, "test_points": 256, "diagnostics": False}
    with contextlib.redirect_stderr(io.StringIO()):
        result = consist.simulate(grid.config | options | {"at": x, "bias_variance": True}, jobs=1, quiet=True)
    (row,), reach, found = result.points, t.ppf(0.975, REPLICATES - 1), {}
    for name, exact in grid.at(x).items():
        value, error = row[name], row[f"{name}_std_error"]
        miss = (value - exact) * (value / exact if name in ("variance", "squared_error") else 1)
        found[f"{name} at a point"] = abs(miss) <= reach * error + ROUNDING * abs(exact)
    for row in result.diagnostics:
        exact = grid.parts()[row["quantity"]]
        found[row["quantity"]] = abs(row["value"] - exact) <= reach * row["std_error"] + ROUNDING * exact
    return found


def coverage(engine: str) -> bool:
    """Print each quantity's coverage under this engine, and return whether all meet the target."""
    runs, met = each(partial(covered, engine), range(SEEDS[engine])), True
    for name in runs[0]:
        share = np.mean([found[name] for found in runs])
        met &= show(f"{engine}, {name}", f"covers {share:.1%} of {len(runs)} seeds", "≥ 93%", share >= 0.93)
    return met


if __name__ == "__main__":
    run_sections({engine: partial(coverage, engine) for engine in SEEDS})
