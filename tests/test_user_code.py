import json
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, agrees, run
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_info

import consist
from consist.usercode import fingerprint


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
        sys.modules.pop("edge_helper", None)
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


def test_wrong_labels_and_wrong_shapes_are_named():
    class ZeroOne(Reseeding):
        def predict(self, X):
            return np.zeros(len(X))

    assert "-1 or +1" in run(SMALL | {"rules": [ZeroOne()]}).failures[0]["error"]
    with pytest.raises(consist.ConfigError, match="shape"):
        run(SMALL | {"eta": lambda X: X[0]})
