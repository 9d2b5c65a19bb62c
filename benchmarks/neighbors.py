"""The kernel rule and cross-validation beside scikit-learn, on one thread, with the same training and test points."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common import MAIN, run_sections, show
from consist.experiment import planning
from consist.rules.cross_validation import candidates_of
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Sample, Trial

TEST_POINTS, REPEATS = 16384, 3


def _case(m: int, rule: dict[str, Any]) -> tuple[Rule, Callable[[int], Trial]]:
    """Return the rule, and a function that gives a replicate's data, already drawn."""
    experiment = planning.load(MAIN | {"m": m, "rules": [rule]})

    def trial(replicate: int) -> Trial:
        found = Trial(Sample(experiment.problems[0], m, 0, replicate), TEST_POINTS)
        found.sample.whole, found.eta  # noqa: B018
        return found

    return next(iter(experiment.rules.values())), trial


def _race(name: str, rule: Rule, trial: Callable[[int], Trial], peer: Any, target: float) -> bool:
    """Show the ratio of the least times to fit and predict, and the mean excess of each."""
    rule.learner.predict(trial(0))  # compiles
    seconds, excess = np.empty((2, REPEATS)), np.empty((2, REPEATS))
    for i in range(REPEATS):
        data = trial(i)
        (X, y), test = data.sample.rows(), data.test.T.copy()
        with threadpool_limits(1):
            start = time.process_time()
            ours = rule.learner.predict(data).decision(rule.loss)
            middle = time.process_time()
            peer.fit(X, y)
            theirs = np.concatenate([peer.predict(part) for part in np.split(test, 4)]) > 0  # in parts, for its memory
            seconds[:, i] = middle - start, time.process_time() - middle
        excess[:, i] = [rule.loss.excess(labels, data.eta).mean() for labels in (ours, theirs)]
    (own, other), means = seconds.min(axis=1), excess.mean(axis=1)
    figure = f"{own:.3f} s against {other:.3f} s, {other / own:.1f}×; excess {means[0]:.3g} and {means[1]:.3g}"
    return show(name, figure, f"≥ {target}×" if target else "", other / own >= target)


def kernel() -> bool:
    """The default window at d = 2 and m = 10⁵, and Epanechnikov's weights in it."""
    met = True
    for shape in "window", "epanechnikov":
        rule, trial = _case(10**5, {"kernel": {"shape": shape}})
        h = rule.values["bandwidth"]
        weights = "uniform" if shape == "window" else lambda rows, h=h: 1 - (rows / h) ** 2
        peer = RadiusNeighborsClassifier(h, weights=weights, outlier_label=1)
        met &= _race(f"kernel, {shape}, against RadiusNeighborsClassifier", rule, trial, peer, 10)
    return met


def memory() -> bool:
    """The peak of a fit and its predictions, with 30 points in a window and with all 10⁵."""
    peaks = []
    for bandwidth in 0.01, 0.01, 2:  # the first may compile
        rule, trial = _case(10**5, {"kernel": {"bandwidth": bandwidth, "shape": "epanechnikov"}})
        data = trial(0)
        tracemalloc.start()
        rule.learner.predict(data)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    figure = f"{peaks[1]:.1f} MB with 30 points in a window, {peaks[2]:.1f} MB with 100,000"
    return show("kernel, memory", figure, "no growth", peaks[2] <= 1.05 * peaks[1])


def cv() -> bool:
    """Five folds at d = 2 and m = 10⁴, with the default range. Three small candidates leave little to share, and
    have no target."""
    met = True
    for name, neighbors, target in ("the default range", "cv", 20), ("[1, 5, 25]", {"cv": [1, 5, 25]}, 0):
        rule, trial = _case(10**4, {"knn": {"neighbors": neighbors}})
        grid = {"n_neighbors": [own.values["neighbors"] for own in candidates_of(rule)]}
        met &= _race(
            f"cv over {name} against GridSearchCV", rule, trial, GridSearchCV(KNeighborsClassifier(), grid), target
        )
    return met


if __name__ == "__main__":
    run_sections({"kernel": kernel, "memory": memory, "cv": cv})
