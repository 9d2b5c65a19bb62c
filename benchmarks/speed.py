"""consist beside its peers, interleaved in one run on one thread. Keep the machine idle meanwhile."""

import itertools
import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from sklearn.datasets import make_friedman1
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.common import MAIN, replicator, run_sections, show

FOREST = MAIN | {"k": 1000, "n_trees": 100, "rules": "random_forest"}
RNG = np.random.default_rng(0)


def race(*runners: Callable[[], Any], rounds: int = 3) -> list[float]:
    """Median seconds of each, taking turns."""
    times = np.zeros((rounds, len(runners)))
    for turn, i in np.ndindex(times.shape):
        start = time.perf_counter()
        runners[i]()
        times[turn, i] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()


def ours(source: dict[str, Any]) -> Callable[[], float]:
    """A whole replicate: the sample, the fit and the estimate. Compiling is left out."""
    excess, numbers = replicator(source), itertools.count()
    excess(0)
    return lambda: excess(next(numbers))


def command(source: dict[str, Any], jobs: int) -> float:
    """Run `consist simulate` afresh. Returns its peak memory in bytes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "c.yaml").write_text(yaml.safe_dump(source))
        words = [sys.executable, "-m", "consist", "simulate", "c.yaml", "--quiet", "--jobs", str(jobs)]
        # Measured from a small parent, since a child's peak starts at its parent's.
        code = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); print(r.getrusage(-1)[2])"
        done = subprocess.run([sys.executable, "-c", code, *words], cwd=folder, check=True, capture_output=True)
    return int(done.stdout) * (1 if sys.platform == "darwin" else 1024)


def forests() -> bool:
    met = True
    for d, bootstrap, target in (2, False, 50), (8, False, 20), (2, True, 10):
        (x, y), test = peers.sample(RNG, d, 10**6), RNG.random((d, 2**14))
        own, ready_made, floor, *plain = race(
            ours(FOREST | {"d": d, "m": 10**6, "rules": {"random_forest": {"bootstrap": bootstrap}}}),
            partial(peers.extra_trees, x, y, test, 1000, 100, bootstrap),
            partial(peers.sample, RNG, d, 10**6),
            *[partial(peers.numpy_forest, RNG, x, y, test, 1000, 100)] * (not bootstrap),
        )
        figure = f"{own:.3f} s, {ready_made / own:.0f}× ExtraTrees ({ready_made:.1f} s), "
        figure += "".join(f"{t / own:.0f}× NumPy ({t:.2f} s), " for t in plain) + f"sample alone {floor:.3f} s"
        met &= show(f"forest d={d} m=1e6 bootstrap={bootstrap}", figure, f"≥ {target}×", ready_made / own >= target)
    return met


def neighbors() -> bool:
    """With the default numbers of neighbours and of points in a subsample."""
    met, m = True, 10**5
    for d, target in (2, 20), (8, 4):
        data = *peers.sample(RNG, d, m), RNG.random((d, 2**14))
        k, a = round(m ** (4 / (d + 4))), round(m ** (d / (d + 4)))
        for name, rule, peer in [
            ("knn", "knn", partial(peers.nearest_neighbors, *data, k)),
            ("weighted knn", {"knn": {"weights": "optimal"}}, partial(peers.nearest_neighbors, *data, k, "distance")),
            ("bagged_nn", "bagged_nn", partial(peers.bagged_neighbors, RNG, *data, a, 100)),
        ]:
            own, theirs = race(ours(MAIN | {"d": d, "m": m, "rules": [rule]}), peer)
            figure = f"{own:.3f} s, {theirs / own:.0f}× KNeighborsClassifier ({theirs:.1f} s)"
            met &= show(f"{name} d={d} m=1e5", figure, f"≥ {target}×", theirs / own >= target)
    return met


def greedy() -> bool:
    for d in 2, 8:
        own, theirs = race(
            ours(MAIN | {"d": d, "m": 10**5, "k": None, "n_trees": 20, "rules": "breiman_forest"}),
            partial(peers.greedy_forest, *peers.sample(RNG, d, 10**5), RNG.random((d, 2**14)), 20),
        )
        show(f"breiman_forest d={d} m=1e5", f"{own:.2f} s, {theirs / own:.1f}× RandomForestClassifier ({theirs:.1f} s)")
    return True


def regression() -> bool:
    """Friedman's first problem, with the defaults of scikit-learn and with those of R's randomForest."""
    met, (x, y), test = True, make_friedman1(10**5, noise=1, random_state=0), RNG.random((10, 2**14))
    for m, n_trees in (10**4, 100), (10**5, 20):
        for min_leaf, max_features in (1, 10), (5, 3):
            settings = {"n_trees": n_trees, "min_leaf": min_leaf, "max_features": max_features}
            own, theirs = race(
                ours({"problem": "friedman1", "d": 10, "m": m, "rules": {"breiman_forest": settings | {"k": None}}}),
                partial(peers.regression_forest, x[:m].T, y[:m], test, **settings),
            )
            figure = f"{own:.2f} s, {theirs / own:.1f}× RandomForestRegressor ({theirs:.1f} s)"
            met &= show(f"regression forest m={m} {settings}", figure, "≥ 5×", theirs / own >= 5)
    return met


def equal_error() -> bool:
    """The time to a standard error is (seconds per replicate) × (variance per replicate)."""
    source, sizes = FOREST | {"m": 10**5}, [2**p for p in (14, 16, 17, 18, 19, 20, 21, 22)]
    own = ours(source)
    script = partial(peers.usual_script, RNG, 10**5, 1000, 100)
    variance = np.var([own() for _ in range(400)], ddof=1)
    exact = ours(source | {"test_points": 2**18})
    values = [exact() for _ in range(200)]
    risk = peers.BAYES_RISK + np.mean(values)
    theirs = np.var(values, ddof=1) + risk * (1 - risk) / np.array(sizes)  # test labels add binomial noise
    direct = np.var([script(sizes[0]) for _ in range(60)], ddof=1)
    show("the script's variance at 2^14", f"{theirs[0]:.3g} by formula, {direct:.3g} in 60 runs; ours {variance:.3g}")
    seconds, *others = race(own, *(partial(script, n) for n in sizes))
    gain = np.array(others) * theirs / (seconds * variance)
    best = f"{gain.min():.0f}× at {sizes[gain.argmin()]} test points"
    met = show("equal standard error, 2^14 test points", f"{gain[0]:.0f}×", "≥ 1000×", gain[0] >= 1000)
    return met & show("equal standard error, the script's best size", best, "≥ 50×", gain.min() >= 50)


def scaling() -> bool:
    small, large = race(ours(FOREST | {"m": 10**6}), ours(FOREST | {"m": 10**7}), rounds=7)
    met = show("m from 1e6 to 1e7", f"{large / small:.1f}× the time ({large:.2f} s)", "≤ 12×", large / small <= 12)
    peak = command(FOREST | {"m": 10**7, "replicates": 4, "diagnostics": True}, jobs=1)
    return met & show("memory at m=1e7", f"{peak / 1e6:.0f} MB", "≤ 1 GB", peak <= 1e9)


def cores() -> bool:
    source = FOREST | {"m": [10**5, 10**6], "replicates": 800}

    def side_by_side() -> None:  # the machine's own ceiling: its cores may share a cache or a host
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(command, [source | {"replicates": 400}] * 2, [1, 1]))

    one, two, halves = race(partial(command, source, 1), partial(command, source, 2), side_by_side)
    show("two separate commands, each with half the work", f"{one / halves:.2f}× ({halves:.0f} s)")
    return show("two cores against one", f"{one / two:.2f}× ({one:.0f} s, {two:.0f} s)", "≥ 1.8×", one / two >= 1.8)


def diagnostics() -> bool:
    source = yaml.safe_load(Path("configs/main.yaml").read_bytes())
    on, off = race(partial(command, source, 2), partial(command, source | {"diagnostics": False}, 2), rounds=7)
    figure = f"+{on / off - 1:.0%} ({on:.1f} s, {off:.1f} s)"
    return show("diagnostics in the main example", figure, "≤ 30%", on <= 1.3 * off)


def cells() -> bool:
    tree = MAIN | {"engine": "cells", "rules": "random_tree"}
    runners, peaks = (ours(tree | {"m": 10**6}), ours(tree | {"m": 10**18})), []
    small, large = race(*runners, rounds=51)
    met = show("cells: a tree at m=1e18 against 1e6", f"{large / small:.2f}× the time", "≤ 5×", large <= 5 * small)
    for runner in runners:
        tracemalloc.start()
        runner()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    show("cells: their arrays' peak memory", f"{peaks[0] / 1e6:.1f} MB at 1e6, {peaks[1] / 1e6:.1f} MB at 1e18")
    curves = [
        ("random_tree", 18, 0.02, 16, 30),
        ("random_tree", 18, 0.02, 128, 0),
        ("random_forest", 12, 0.05, 32, 300),
    ]
    for rule, last, precision, least, target in curves:  # a tree's default of 128 replicates overshoots 2% by far
        source = tree | {"rules": rule, "m": {"from": 100, "to": 10**last, "points": last - 1}, "diagnostics": True}
        (seconds,) = race(partial(command, source | {"precision": precision, "replicates": least}, 2), rounds=1)
        measure = f"cells: {rule} to 1e{last} at {precision:.0%}, from {least} replicates"
        met &= show(measure, f"{seconds:.0f} s", f"{target} s" * bool(target), not target or seconds <= target)
    return met


def best() -> bool:
    """Whole commands on two cores: the search at seven sizes, and the choices measured to 2%."""
    source = {"eta": "0.45 + 0.4*cos(pi*x1)", "d": 2, "loss": "squared", "engine": "cells", "precision": 0.02}
    met = True
    for rule, last, target in (
        ({"random_tree": {"k": "best"}}, 14, 60),
        ({"mondrian_forest": {"lifetime": "best", "n_trees": "inf"}}, 12, 300),
    ):
        sizes = {"from": 100, "to": 10**last, "points": 7}
        (seconds,) = race(partial(command, source | {"m": sizes, "rules": rule}, 2), rounds=1)
        met &= show(f"best: {rule} to 1e{last}", f"{seconds:.0f} s", f"{target} s", seconds <= target)
    return met


if __name__ == "__main__":
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with threadpool_limits(1):
        sections = forests, neighbors, greedy, regression, equal_error, scaling, cores, diagnostics, cells, best
        run_sections({section.__name__: section for section in sections})
