"""Do slopes' intervals cover along one growing sample? One long run is cut into many of the default length."""

from collections import Counter

import numpy as np

import consist
from benchmarks.common import run_sections, show
from consist.analysis import slopes
from consist.analysis.estimates import Estimate

RUNS, REPLICATES = 300, 32
SOURCE = {
    "eta": "(1 + x2 - x1^2)/2",
    "d": 2,
    "m": [125, 250, 500, 1000, 2000],
    "growing_sample": True,
    "rules": [
        {"partition": {"bins": "m^0.25", "label": "growing grid"}},
        {"partition": {"bins": 4, "label": "fixed grid"}},
        {"random_tree": {"label": "tree"}},
        {"random_tree": {"k": 4, "label": "stalled tree"}},
        {"random_forest": {"n_trees": 9, "label": "forest"}},
        {"knn": {"label": "k-NN"}},
        {"knn": {"neighbors": 1, "label": "1-NN"}},
    ],
    "replicates": RUNS * REPLICATES,
    "test_points": 256,
    "diagnostics": False,
    "outlook": False,
}


def covered(name: str, values: np.ndarray) -> bool:
    """`values` is (sizes, paths). The truth is the slope of all paths together."""
    sizes, log_mean = np.array(SOURCE["m"]), np.log(values.mean(axis=1))

    def covers(slope: slopes.Slope) -> bool:
        used = (slope.m_from <= sizes) & (sizes <= slope.m_to)
        return slope.low <= np.polyfit(np.log(sizes[used]), log_mean[used], 1)[0] <= slope.high

    fits, naive, local = [], [], []
    for run in np.split(values, RUNS, axis=1):
        curve = {m: Estimate.of(own) for m, own in zip(SOURCE["m"], run, strict=True)}
        paths = {m: dict(enumerate(own)) for m, own in zip(SOURCE["m"], run, strict=True)}
        fits.append(slopes.fit(curve, paths))
        naive.append(slopes.fit(curve))
        local += slopes.local(curve, paths)
    share, locally, ignoring = (np.mean([covers(slope) for slope in found]) for found in (fits, local, naive))
    wider = np.median([(one.high - one.low) / (own.high - own.low) for one, own in zip(naive, fits, strict=True)])
    figure = f"covers {share:.1%} of {RUNS} runs, local slopes {locally:.1%}; taken as independent {ignoring:.1%}"
    trends = dict(Counter(str(slope.trend) for slope in fits))
    return show(name, f"{figure} and {wider:.1f} times as wide; {trends}", "≥ 90%", min(share, locally) >= 0.9)


def coverage() -> bool:
    values: dict[str, list[float]] = {}
    for row in consist.simulate(SOURCE, jobs=1, quiet=True).replicates:
        values.setdefault(row["curve"], []).append(row["excess_risk"])
    return all([covered(name, np.reshape(own, (len(SOURCE["m"]), -1))) for name, own in values.items()])  # noqa: C419


if __name__ == "__main__":
    run_sections({"coverage": coverage})
