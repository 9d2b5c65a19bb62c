"""How often do the intervals at a point, and those of the squared bias and the variance, cover a grid's exact values?

Each seed draws a problem, a grid and a point of its own. The intervals are those that docs/statistics.md gives.
"""

import contextlib
import io
import sys
from collections import defaultdict
from functools import partial

import numpy as np
from exact_grid import Grid
from scipy.stats import t

import consist
from benchmarks.calibrate import each
from benchmarks.common import show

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


def main() -> bool:
    """Print each quantity's coverage under each engine, and return whether all meet the target."""
    met = True
    for engine, seeds in SEEDS.items():
        by_name = defaultdict(list)
        for found in each(partial(covered, engine), range(seeds)):
            for name, inside in found.items():
                by_name[name].append(inside)
        for name, inside in by_name.items():
            figure = f"covers {np.mean(inside):.1%} of {seeds} seeds"
            met &= show(f"{engine}, {name}", figure, "≥ 93%", np.mean(inside) >= 0.93)
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
