"""Neighbours and kernels under `cells`: their speed beside a random tree's, their slopes, and their constants.

`python -m benchmarks.balls [speed] [slopes] [constants]`. docs/balls.md derives the values that theory expects.
"""

import math
import time
from typing import Any

import numpy as np

import consist
from benchmarks.common import MAIN, replicator, run_sections, show

FAR = 10**18
DIMENSIONS = 1, 2, 4
# Its first three derivatives vanish at the faces, so that they add no bias.
SMOOTH = {"f": "sin(pi*x1)^4", "noise": 0.3, "engine": "cells", "diagnostics": False, "outlook": False}
AT_BEST: dict[str, dict[str, Any]] = {
    "k-NN": {"knn": {"neighbors": "best"}},
    "Samworth's weights": {"knn": {"neighbors": "best", "weights": "optimal"}},
    "bagged 1-NN": {"bagged_nn": {"subsample": "best", "n_trees": "inf"}},
    **{shape: {"kernel": {"bandwidth": "best", "shape": shape}} for shape in ("window", "epanechnikov", "gaussian")},
}


def seconds_to_one_percent(rule: str, loss: str, replicates: int = 32) -> float:
    """The CPU seconds of as many replicates as a standard error of 1% takes. An interval needs at least two."""
    excess = replicator(MAIN | {"engine": "cells", "m": FAR, "loss": loss, "rules": rule})
    excess(replicates)  # compiles, and builds what all replicates share
    start = time.process_time()
    values = np.array([excess(i) for i in range(replicates)])
    needed = max(float(values.std(ddof=1) / values.mean() / 0.01) ** 2, 2)
    return (time.process_time() - start) / replicates * needed


def speed() -> bool:
    met = []
    for loss in ("zero_one", "squared"):
        tree = seconds_to_one_percent("random_tree", loss)
        for rule in ("knn", "kernel"):
            own = seconds_to_one_percent(rule, loss)
            figure = f"{own:.2f} s against {tree:.2f} s for a random tree, so {own / tree:.2f}×"
            met.append(show(f"{rule} to 1% at m = 1e18, {loss} loss", figure, "≤ 3×", own <= 3 * tree))
    return all(met)


def slopes() -> bool:
    met = []
    for d in DIMENSIONS:
        for name, rule in AT_BEST.items():
            config = SMOOTH | {"d": d, "m": [10**e for e in (10, 12, 14, 16, 18)], "test_points": 1024, "rules": [rule]}
            slope, theory = float(consist.simulate(config, jobs=1, quiet=True).rates[0]["slope"]), -4 / (d + 4)
            met.append(show(f"{name}, d = {d}", f"{slope:.4f}", f"{theory:.4f} ± 0.015", abs(slope - theory) <= 0.015))
    return all(met)


def limit_ratio(name: str, d: int) -> float:
    """The limit of a rule's least excess over that of k-NN, from its bias and its variance relative to k-NN's."""
    ball = math.pi ** (d / 2) / math.gamma(d / 2 + 1)
    bias, variance = {
        "window": (1, 1),
        "bagged 1-NN": (math.gamma(2 + 2 / d), 1 / 2),
        "gaussian": (d + 2, ball / (4 * math.pi) ** (d / 2)),
    }.get(name, ((d + 2) / (d + 4), 2 * (d + 2) / (d + 4)))
    return float(bias ** (2 * d / (d + 4)) * variance ** (4 / (d + 4)))


def constants() -> bool:
    met = []
    for d in DIMENSIONS:
        config = SMOOTH | {"d": d, "m": FAR, "test_points": 4096, "replicates": 128, "rules": list(AT_BEST.values())}
        plain, *rows = consist.simulate(config, jobs=1, quiet=True).summary
        for name, row in zip(list(AT_BEST)[1:], rows, strict=True):
            ratio, theory = row["excess_risk"] / plain["excess_risk"], limit_ratio(name, d)
            error = ratio * math.hypot(*(own["std_error"] / own["excess_risk"] for own in (row, plain)))
            figure, close = f"{ratio:.4f} ± {error:.4f}", abs(ratio - theory) <= 0.01
            met.append(show(f"{name} over k-NN, d = {d}", figure, f"{theory:.4f} ± 0.01", close))
    return all(met)


if __name__ == "__main__":
    run_sections({"speed": speed, "slopes": slopes, "constants": constants})
