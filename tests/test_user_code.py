import functools
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, agrees, run
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_info

import consist
from consist.plugins.fingerprints import fingerprint


def excess(result):
    return [row["excess_risk"] for row in result.replicates]


@consist.partition_rule(bins=3)
def grid(X, y, rng, bins):
    return lambda Z: np.floor(Z * bins)


def test_a_users_partition_gets_the_vote_the_diagnostics_and_the_figures():
    source = SMALL | {"d": 2, "diagnostics": True}
    own, built_in = run(source | {"rules": [grid]}), run(source | {"rules": {"partition": {"bins": 3}}})
    assert excess(own) == excess(built_in)
    for ours, theirs in zip(own.diagnostics, built_in.diagnostics, strict=True):
        assert ours["value"] == pytest.approx(theirs["value"], rel=0.03)
        assert "approximation" in ours["note"]
    assert {"cells", "conditions", "error_split"} <= own.figures.keys()


def test_a_classifier_and_a_lambda_reach_worker_processes():
    source = SMALL | {"eta": lambda X: X[:, 0], "rules": [KNeighborsClassifier(3), {"knn": {"neighbors": 3}}]}
    found = excess(run(source, jobs=2))
    assert found[:8] == found[8:]
    assert found == excess(run(source))


def test_a_callable_eta_under_the_cells_engine():
    source = {"eta": lambda X: 0.2 + 0.75 * X[:, 0], "d": 1, "m": 100, "rules": {"partition": {"bins": 7}}}
    assert agrees(run(source | {"engine": "cells"}).summary[0], 0.02330364)


class Reseeding:
    def fit(self, X, y):
        assert all(library["num_threads"] == 1 for library in threadpool_info())
        np.random.seed(0)
        self.label = 1 if y.sum() >= 0 else -1

    def predict(self, X):
        return np.where(X[:, 0] > np.random.rand(), 1, self.label)


def test_seeding_in_user_code_neither_equalises_replicates_nor_leaks():
    def eta(X):
        np.random.seed(1)
        return X[:, 0]

    result = run(SMALL | {"eta": eta, "m": 21, "rules": [Reseeding()], "replicates": 12})
    assert not result.failures
    assert len(set(excess(result))) == 12
    np.random.seed(7)
    run(SMALL | {"rules": [Reseeding()]})
    assert np.random.rand() == np.random.RandomState(7).rand()


PLUGIN = """
import consist
import numpy as np
SHIFT = 0.1
class Cutter:
    def cut(self, Z):
        import edge_helper
        return Z[:, 0] + SHIFT > edge_helper.edge()
@consist.partition_rule()
def halves(X, y, rng):
    return Cutter().cut
@consist.eta_problem(slope=0.5)
def ramp(X, slope):
    return 0.25 + slope * X[:, 0]
"""


@pytest.mark.usefixtures("no_figures")
def test_edited_code_is_recomputed_and_unedited_code_resumes(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def computed(plugin, edge=0.5):
        Path("p.py").write_text(plugin)
        Path("edge_helper.py").write_text(f"def edge():\n    return {edge}\n")
        run(SMALL | {"eta": None, "problem": "ramp", "rules": ["halves", "partition"]}, plugins=["p.py"], out="out")
        return json.loads(Path("out/manifest.json").read_bytes())["replicates_computed"]

    assert computed(PLUGIN) == 16
    assert computed("# a comment\n" + PLUGIN) == 0
    assert computed(PLUGIN.replace("0.1", "0.2")) == 8
    assert computed(PLUGIN.replace("+ SHIFT", "- SHIFT")) == 8
    assert computed(PLUGIN, edge=0.7) == 8
    assert computed(PLUGIN.replace("0.25", "0.3")) == 16


def test_fingerprints_follow_closures_arguments_and_arrays():
    def scaled(weights):
        return lambda X: X @ weights

    assert fingerprint(scaled(np.ones(2))) == fingerprint(scaled(np.ones(2))) != fingerprint(scaled(np.zeros(2)))
    assert (
        fingerprint(KNeighborsClassifier(3))
        == fingerprint(KNeighborsClassifier(3))
        != fingerprint(KNeighborsClassifier(4))
    )
    unreadable = scaled(x for x in ())
    assert fingerprint(unreadable) != fingerprint(unreadable)


def test_the_fingerprint_of_record_is_the_one_in_stored_keys():
    assert fingerprint(consist.record) == "056b29f975a888460f2c2672905eb601"


def test_wrong_labels_and_wrong_shapes_are_named():
    class ZeroOne(Reseeding):
        def predict(self, X):
            return np.zeros(len(X))

    assert "-1 or +1" in run(SMALL | {"rules": [ZeroOne()]}).failures[0]["error"]
    with pytest.raises(consist.ConfigError, match="shape"):
        run(SMALL | {"eta": lambda X: X[0]})
    with pytest.raises(consist.ConfigError, match="one value for each row"):
        run(SMALL | {"eta": lambda x: 0.9 if np.linalg.norm(x - 0.5) < 0.3 else 0.2})


def test_fingerprints_see_through_wrappers_and_into_the_environment(monkeypatch):
    def ramp(X, s=1):
        return s * X[:, 0] * float(os.environ.get("CONSIST_TEST_SCALE", 1))

    first, second = (functools.update_wrapper(functools.partial(ramp, s=s), ramp) for s in (0.2, 1))
    assert fingerprint(first) != fingerprint(second)
    before = fingerprint(functools.cache(ramp))
    assert fingerprint(functools.cache(ramp)) == before
    monkeypatch.setenv("CONSIST_TEST_SCALE", "0.5")
    assert fingerprint(functools.cache(ramp)) != before


@pytest.mark.parametrize("jobs", [1, 2])
def test_two_plugins_each_get_their_own_helper(jobs, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name, bins in ("a", 2), ("b", 5):
        Path(name).mkdir()
        Path(name, "sizes.py").write_text(f"BINS = {bins}\n")
        code = f"import consist, sizes\n@consist.partition_rule\ndef {name}(X, y, rng):\n"
        Path(name, "p.py").write_text(code + "    return lambda Z: Z * sizes.BINS // 1\n")
    own = run(SMALL | {"rules": ["a", "b"]}, plugins=["a/p.py", "b/p.py"], jobs=jobs)
    assert excess(own) == excess(run(SMALL | {"rules": {"partition": {"bins": [2, 5]}}}))


def test_a_plain_class_with_a_fixed_random_state_is_reseeded():
    class Guess:
        def __init__(self):
            self.random_state = 0

        def fit(self, X, y):
            self.label = np.random.default_rng(self.random_state).choice([-1, 1])

        def predict(self, X):
            return np.full(len(X), self.label)

    assert len(set(excess(run(SMALL | {"eta": 0.75, "rules": [Guess()], "replicates": 20})))) == 2
