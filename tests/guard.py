"""Records of every rule, engine, marginal and kind of problem, with their keys in the store.

`make guard` records new keys and drops those that no case reaches. It refuses a new value under an old key.
"""

import base64
import json
import sqlite3
import sys
import tempfile
import zlib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import consist
from consist.output import report

FOLDER = Path(__file__).parent / "data/guard"
# The keys of the sklearn rule and of users' code follow these versions.
LIBRARIES = f"Python {sys.version_info.major}.{sys.version_info.minor}, scikit-learn {version('scikit-learn')}"


@consist.partition_rule(bins=3)
def shifted(X, y, rng, bins):
    shift = rng.random(X.shape[1])
    return lambda Z: (Z * bins + shift) // 1


@consist.classifier_rule(smoothing=0.1)
def bayes(smoothing):
    return GaussianNB(var_smoothing=smoothing)


@consist.eta_problem(slope=0.5)
def ramp(X, slope):
    return 0.25 + slope * X[:, 0]


BOTH = {"bootstrap": [False, True]}
RULES = [
    "partition",
    {"random_tree": BOTH},
    {"random_forest": BOTH | {"n_trees": [2, 5]}},
    {"centered_forest": BOTH},
    "mondrian_forest",
    {"knn": {"neighbors": [1, 6]}},
    {"cart": {"k": [None, 4]}},
    "breiman_forest",
    {"sklearn": {"estimator": "ExtraTreeClassifier", "params": {"max_depth": 3}}},
]
OF_THE_PAPERS = [
    {"random_forest": {"subsample": 20}},
    {"breiman_forest": {"subsample": [None, 20], "honest": True}},
    {"median_forest": {"depth": [2, None]}},
    "scale_invariant_forest",
    "bagged_nn",
    {"knn": {"weights": "optimal"}},
]
BY_DISTANCE = [
    {"kernel": {"shape": ["window", "epanechnikov", "gaussian"], "norm": ["euclidean", "max"]}},
    {"knn": {"weights": ["uniform", "optimal"], "norm": "max"}},
]
FEW = ["partition", "random_forest", "knn", "cart"]
CELLS = {"engine": "cells", "m": [50, 10**9], "rules": ["partition", "random_tree", "random_forest"]}
FORESTS = [{"centered_forest": BOTH}, {"centered_forest": {"depth": 4}}, {"mondrian_forest": {"subsample": 20}}]
BALLS = [
    {"knn": {"weights": ["uniform", "optimal"]}},
    {"bagged_nn": {"n_trees": "inf"}},
    {"kernel": {"shape": ["window", "epanechnikov", "gaussian"]}},
]
SMOOTH = {"eta": "(1 + x2 - x1^2)/2", "d": 2}
BETA = {"eta": "0.15 + 0.7*(x1 > 0.3)", "d": 1, "marginal": {"beta": [2, 3]}}
NORMAL = {"eta": "sigmoid(x1 - x3^2)", "d": 3, "marginal": {"normal": [0.5, 1]}}
ON_CUBE = {"problem": ["mease_wyner", "checkerboard", "margin"], "d": 3}
MIXTURE = {
    "positive": {"means": [[0, 0], [2, 1]], "covariances": [0.5, [[1, 0.6], [0.6, 2]]]},
    "negative": {"means": [[1, -1]]},
}
CASES = {
    "uniform": SMOOTH | {"rules": RULES},
    "beta": BETA | {"rules": RULES},
    "normal": NORMAL | {"rules": RULES},
    "constant": {"eta": 0.3, "d": 3, "rules": FEW},
    "several_chunks": SMOOTH | {"d": 3, "m": 140_000, "rules": FEW[:2]},
    "on_cube": ON_CUBE | {"rules": FEW},
    "mixtures": {"problem": ["twonorm", "threenorm", "ringnorm", "ripley", {"gaussian_mixture": MIXTURE}]}
    | {"d": 2, "rules": FEW},
    "own_code": {"problem": ramp, "d": 2, "rules": [shifted, bayes, GaussianNB(), "partition"]},
    "squared": SMOOTH | {"loss": "squared", "rules": [RULES[0], RULES[1], RULES[4], RULES[-1]]},
    "growing": SMOOTH | {"growing_sample": True, "m": [50, 140_000], "rules": FEW[:2], "diagnostics": False},
    "joint_law": SMOOTH | {"marginal": {"x1": "u1", "x2": "floor(3*u1)/2"}, "rules": FEW},
    "averaged": SMOOTH | {"combine": "average", "rules": ["random_forest"]},
    "subsamples": NORMAL | {"rules": OF_THE_PAPERS},
    "distances": SMOOTH | {"loss": "squared", "rules": BY_DISTANCE},
    "cross_validated": SMOOTH | {"k": "cv", "rules": [{"knn": {"neighbors": "cv"}}, "random_tree"]},
    "balanced": SMOOTH | {"rules": [{"centered_forest": {"depth": 4}}, {"mondrian_forest": {"bootstrap": True}}]},
    "cells_forests": SMOOTH | CELLS | {"rules": FORESTS, "combine": ["vote", "average"]},
    "cells_squared": SMOOTH | CELLS | {"rules": FORESTS, "combine": ["vote", "average"], "loss": "squared"},
    "cells_balls": BETA | CELLS | {"d": 2, "rules": BALLS, "m": 10**4},
    "cells_balls_squared": SMOOTH | CELLS | {"rules": BALLS, "m": 10**9, "loss": "squared"},
    "cells_uniform": SMOOTH | CELLS,
    "cells_beta": BETA | CELLS,
    "cells_normal": NORMAL | CELLS | {"rules": CELLS["rules"][1:]},
    "cells_constant": {"eta": 0.3, "d": 3} | CELLS,
    "cells_on_cube": ON_CUBE | CELLS,
    "cells_own_code": {"eta": lambda X: np.sqrt(X[:, 0]), "d": 3} | CELLS,
}


def flat(value, name=""):
    """A record's numbers by name. Lists and pixels stand as checksums."""
    if isinstance(value, dict):
        return {path: x for key, part in value.items() for path, x in flat(part, key).items()}
    if name in ("pixels", "eta"):
        return {name: zlib.crc32(zlib.decompress(base64.b64decode(value)))}
    if name in ("counts", "depths"):
        return {name: zlib.crc32(str(value).encode())}
    if name == "window":
        return {name: float(np.abs(value).sum())}
    return {} if isinstance(value, str | list) else {name: value}


def compute(case):
    source = {"m": 50, "n_trees": 5, "replicates": 1, "test_points": 128} | CASES[case]
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(report, "files", return_value=[]):
        assert not consist.simulate(source, out=folder, jobs=1, quiet=True).failures
        with closing(sqlite3.connect(Path(folder, "store.sqlite"))) as db:
            return {key: flat(json.loads(text)) for key, text in db.execute("SELECT key, value FROM records")}


def recorded(case):
    """The libraries that it was recorded with, and the records."""
    file = FOLDER / f"{case}.jsonl"
    libraries, *records = map(json.loads, file.read_text().splitlines()) if file.exists() else [LIBRARIES]
    return libraries, dict(records)


def changed(old, new):
    """The keys whose values differ by more than rounding. An error of the excess is rounded as the excess is.

    A record may gain a quantity, since the tables leave out one that some replicates lack.
    """
    near = {key: pytest.approx(was, rel=1e-9, abs=1e-12 * was.get("excess", 0) + 1e-300) for key, was in old.items()}
    return [key for key in old.keys() & new.keys() if {name: new[key].get(name) for name in old[key]} != near[key]]


def record(case):
    old, new = recorded(case)[1], compute(case)
    if keys := changed(old, new):
        sys.exit(f"{case}: {len(keys)} values changed under their old keys. Raise the rule's or the engine's version.")
    lines = [LIBRARIES, *([key, new[key] | old.get(key, {})] for key in sorted(new))]
    (FOLDER / f"{case}.jsonl").write_text("".join(json.dumps(line, separators=",:") + "\n" for line in lines))


if __name__ == "__main__":
    import guard  # a function's key names its module, which must be the one that the tests see

    for name in sys.argv[1:] or CASES:
        guard.record(name)
