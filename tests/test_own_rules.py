"""Users' own code is run as it was meant, or fails with the reason."""

import functools
import random
import sys
import types
import warnings
from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import sklearn
from helpers import SMALL, run
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import consist
from consist.experiment import planning
from consist.plugins.fingerprints import fingerprint

pytestmark = pytest.mark.usefixtures("no_figures")
ONE = SMALL | {"m": 40, "replicates": 6}


def excess(rule, **more):
    result = run(ONE | {"rules": [rule]} | more)
    assert not result.failures
    return [row["excess_risk"] for row in result.replicates]


def recorded(rule, **options):
    """Each replicate's measurements."""
    result = run(ONE | {"rules": [rule]}, **options)
    assert not result.failures
    return {row["quantity"]: row for row in result.diagnostics}


@pytest.mark.parametrize(
    ("default", "value"),
    [
        ("m^-0.5", 0.05),
        ("m^(-1/d)", 0.05),
        ("m^-a", 0.05),
        ("1000/m", 2.5),
        ("1 - 1/m", 0.9975),
        ("1/d", 0.5),
        ("0.25", 0.25),
        ((float, "m^a/8"), 2.5),
        ((float, 2), 2.0),
        ("m^0.5", 20),
        ("m^a/8", 3),
        ("d/4", 1),
        ("ceil(1000/m)", 3),
        ((int, "1000/m"), 3),
        (np.int64(4), 4),
        ("gini", "gini"),
        ("sqrt", "sqrt"),
        ("median-of-3", "median-of-3"),
        ((str, "m"), "m"),
    ],
    ids=str,
)
def test_a_default_declares_its_kind_and_the_column_shows_the_value_used(default, value):
    seen = []

    @consist.partition_rule(h=default)
    def own(X, y, rng, h):
        seen.append(h)
        return lambda Z: Z[:, 0] > 0.4

    result = run(ONE | {"eta": "x1", "d": 2, "m": 400, "params": {"a": 0.5}, "rules": [own], "replicates": 1})
    assert [(type(h), h) for h in (*seen, result.summary[0]["h"])] == [(type(value), value)] * 2


def test_text_and_real_parameters_are_swept_and_a_rounded_count_is_named():
    @consist.classifier_rule(criterion="gini", depth=2)
    def tree(criterion, depth):
        return DecisionTreeClassifier(criterion=criterion, max_depth=depth)

    @consist.eta_problem(shape="ramp", height="1/d")
    def bump(X, shape, height):
        return height * (X[:, 0] if shape == "ramp" else np.ones(len(X)))

    rules = [{tree: {"criterion": ["gini", "entropy"], "depth": "m^-0.5"}}]
    result = run(ONE | {"eta": None, "problem": {bump: {"shape": ["ramp", "flat"]}}, "rules": rules})
    assert [row["criterion"] for row in result.summary] == ["gini", "entropy"] * 2
    assert [row["bayes_risk"] for row in result.summary[::2]] == pytest.approx([1 / 6, 1 / 3], abs=1e-6)
    assert any("depth is a count" in warning for warning in result.warnings)
    with pytest.raises(consist.ConfigError, match=r"cannot read|not closed"):
        planning.load(ONE | {"rules": [consist.classifier_rule(depth="log2(m")(lambda depth: None)]})


@pytest.mark.parametrize(
    ("naming", "said"),
    [
        (lambda Z, rng: np.unique(np.floor(300 * Z[:, 0]), return_inverse=True)[1], "another name"),
        (lambda Z, rng: np.unique(np.floor(2 * Z), axis=0, return_inverse=True)[1], "another name"),
        (lambda Z, rng: Z[:, 0] > np.median(Z[:, 0]), "another name"),
        (lambda Z, rng: (Z[:, 0] - Z[:, 0].min()) // 0.1, "another name"),
        (lambda Z, rng: np.floor(4 * Z + rng.random(3)), "another name"),
        (lambda Z, rng: np.floor(Z[:, 0] * len(Z) ** 0.5), "another name"),
        (lambda Z, rng: np.where(Z > 0.9, np.nan, Z // 0.5), "NaN"),
    ],
)
def test_cell_names_that_cannot_be_matched_fail_with_the_reason(naming, said):
    own = consist.partition_rule(lambda X, y, rng: lambda Z: naming(Z, rng))
    result = run(ONE | {"rules": [own]})
    assert [said in row["error"] for row in result.failures] == [True] * 6


def test_names_that_are_handed_out_as_cells_are_met_are_steady():
    @consist.partition_rule()
    def numbered(X, y, rng):
        numbers = {}
        return lambda Z: [numbers.setdefault(tuple(row), len(numbers)) for row in np.floor(2 * Z)]

    assert excess(numbered) == excess({"partition": {"bins": 2}})


class Holder:
    """Reports a draw that follows from the seed which `find` takes from it."""

    def __init__(self, held, find):
        self.held, self.find = held, find

    def fit(self, X, y):
        consist.record(draw=self.find(self.held))

    def predict(self, X):
        return np.ones(len(X))


@dataclass(frozen=True, slots=True)
class Settings:
    random_state: int


TREE = DecisionTreeClassifier(random_state=2)


@pytest.mark.parametrize(
    ("held", "find"),
    [
        (TREE, lambda held: held.random_state),
        ([("a", {"b": TREE})], lambda held: held[0][1]["b"].random_state),
        ({"random_state": 0}, lambda held: held["random_state"]),
        (functools.partial(DecisionTreeClassifier, random_state=0), lambda held: held().random_state),
        ([namedtuple("Named", "random_state")(0)], lambda held: held[0].random_state),
        (Settings(0), lambda held: held.random_state),
        (GridSearchCV(TREE, {}, cv=ShuffleSplit(random_state=0)), lambda held: held.cv.random_state),
        (np.random.default_rng(0), lambda held: held.random()),
        (np.random.RandomState(0), lambda held: held.rand()),
        (random.Random(0), lambda held: held.random()),
    ],
)
def test_a_nested_seed_is_replaced_by_one_from_the_replicate(held, find):
    first = recorded(Holder(held, find))["draw"]
    assert first["std_error"] > first["value"] / 100
    assert recorded(Holder(held, find))["draw"] == first
    assert TREE.random_state == 2


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.inner.fit(X, y)

    def predict(self, X):
        return self.inner.predict(X)


class Stepwise(Wrapper):
    def fit(self, X, y):
        self.inner.partial_fit(X, y, [-1, 1])


class Lazy(Wrapper):
    def fit(self, X, y):
        if not hasattr(self, "means"):
            self.means = X[y > 0].mean(axis=0)

    def predict(self, X):
        return np.where(X[:, 0] > self.means[0], 1, -1)


class Unless(Lazy):
    def __init__(self, inner):
        self.inner, self.means = inner, None

    def fit(self, X, y):
        self._start(X, y)

    def _start(self, X, y):
        if self.means is None:
            self.means = X[y > 0].mean(axis=0)


class Hoarding(Lazy):
    def __init__(self):
        self.seen = []

    def fit(self, X, y):
        self.seen.append(X[y > 0])
        self.means = np.vstack(self.seen).mean(axis=0)


OTHER = np.random.default_rng(0).random((200, 3)) / 4, np.tile([-1, 1], 100)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Wrapper(RandomForestClassifier(2, warm_start=True)),
        lambda: Stepwise(GaussianNB()),
        lambda: Lazy(None),
        lambda: Unless(None),
        Hoarding,
    ],
    ids=["warm_start", "partial_fit", "hasattr", "None", "append"],
)
def test_an_earlier_fit_makes_no_difference(make):
    fitted = make()
    fitted.fit(*OTHER)
    assert not any("warned" in text for text in run(ONE | {"rules": [make()]}).warnings)
    assert excess(fitted) == excess(consist.classifier_rule(lambda: fitted)) == excess(make())


def test_what_was_trained_on_purpose_stays_and_is_named():
    class Frozen(Wrapper):
        def fit(self, X, y):
            pass

    frozen = Frozen(GaussianNB().fit(*OTHER))
    result = run(ONE | {"rules": [frozen]})
    assert not result.failures
    assert any("6 of 6" in text and "GaussianNB was fitted before" in text for text in result.warnings)
    assert not any("warned" in text for text in run(ONE | {"rules": [Wrapper(frozen.inner)]}).warnings)


def test_state_on_a_class_does_not_outlive_a_replicate():
    class Hoarder(BaseEstimator):
        seen, built, random_state = [], 0, 0

        def __init__(self):
            Hoarder.built += 1

        def fit(self, X, y):
            self.seen.append(X)
            type(self).fits = getattr(self, "fits", 0) + 1
            consist.record(seen=len(self.seen), fits=self.fits, built=self.built, seed=self.random_state)

        def predict(self, X):
            return np.ones(len(X))

    found = recorded(consist.classifier_rule(lambda: Hoarder()))
    assert [found[name]["value"] for name in ("seen", "fits", "built")] == [1, 1, 1]
    assert found["seed"]["std_error"] > 0
    assert (Hoarder.seen, Hoarder.built, hasattr(Hoarder, "fits")) == ([], 0, False)


def by_name(function):
    class Opaque:
        def __call__(self):
            return self.__wrapped__()

        def __reduce__(self):
            return "floor"

    return functools.update_wrapper(Opaque(), function)


@pytest.mark.parametrize(
    "hide",
    [
        lambda f: functools.wraps(np.floor)(lambda: f()),
        lambda f: functools.wraps(np.mean)(lambda: f()),
        lambda f: functools.wraps(np.mean)(functools.cache(f)),
        functools.singledispatch,
        by_name,
        lambda f: types.MethodType(f, 1),
        lambda f: type("C", (), {"__call__": functools.partialmethod(f)})(),
        lambda f: type("C", (), {"__call__": staticmethod(f)})(),
        lambda f: type("C", (), {"__call__": functools.cache(f)})(),
        lambda f: type("C", (), {"__class_getitem__": f}),
        lambda f: type("C", (), {"g": functools.singledispatchmethod(f)}),
        lambda f: type("Meta", (type,), {"__call__": f})("C", (), {}),
        lambda f: types.new_class("C", exec_body=lambda members: members.update(g=f)),
    ],
)
def test_a_fingerprint_sees_an_edit_behind_any_wrapper_and_is_otherwise_steady(hide):
    assert fingerprint(hide(lambda: 2)) == fingerprint(hide(lambda: 2)) != fingerprint(hide(lambda: 3))


def test_warnings_are_counted_and_stored_and_never_printed_one_by_one():
    @consist.partition_rule()
    def moody(X, y, rng):
        if y[0] > 0:
            warnings.warn(f"the mean is {X.mean()}", stacklevel=1)
        consist.record(warned=y[0] > 0)
        return lambda Z: Z[:, 0] > 0.5

    rules = [moody, {"sklearn": {"estimator": "LogisticRegression", "params": {"max_iter": 1}}}]
    with warnings.catch_warnings(action="error", category=UserWarning):
        result = run(ONE | {"rules": rules, "replicates": 20}, out="out")
    converged, mean = (text for text in result.warnings if "warned" in text)
    assert converged.startswith("sklearn warned in 20 of 20 replicates: ConvergenceWarning")
    assert mean.startswith(f"moody warned in {round(20 * result.diagnostics[0]['value'])} of 20")
    assert run(ONE | {"rules": rules, "replicates": 20}, out="out").warnings == result.warnings


class ZeroOne(LogisticRegression):
    def fit(self, X, y):
        if y.min() < 0:
            raise ValueError("labels must be 0 and 1")
        return super().fit(X, y)


@pytest.mark.parametrize("loss", ["zero_one", "squared"])
def test_one_option_gives_a_classifier_the_labels_0_and_1(loss):
    expected = pytest.approx(excess(LogisticRegression(), loss=loss))
    assert excess({ZeroOne(): {"zero_one_labels": True}}, loss=loss) == expected
    assert excess(consist.classifier_rule(zero_one_labels=True)(lambda: ZeroOne()), loss=loss) == expected
    error = run(ONE | {"rules": [ZeroOne()], "loss": loss}).failures[0]["error"]
    assert "labels must be 0 and 1; " in error
    assert "zero_one_labels: true" in error
    assert "zero_one_labels" not in run(ONE | {"rules": [ZeroOne(C=-1)]}).failures[0]["error"]


def test_two_plugins_with_one_name_are_named(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in "ab":
        Path(f"{name}.py").write_text("import consist\n@consist.partition_rule\ndef own(X, y, rng):\n    pass\n")
    with pytest.raises(consist.ConfigError, match=r"own: a\.py:2 and b\.py:2"):
        run(ONE, plugins=["a.py", "b.py"])


def test_own_measurements_are_quantities_of_the_diagnostics():
    @consist.partition_rule()
    def own(X, y, rng):
        consist.record(size=len(X), depth=1)
        consist.record(depth=3, **{"rare": 1} if y[0] > 0 and y[1] > 0 else {})
        return lambda Z: Z[:, 0] > 0.5

    rows = run(ONE | {"rules": [own], "replicates": 40, "diagnostics": True}).diagnostics
    found = {row["quantity"]: row for row in rows}
    assert (found["size"]["value"], found["own_depth"]["value"]) == (40, 2)
    assert "of 40 replicates that recorded it" in found["rare"]["note"]
    assert all(row.keys() == rows[0].keys() for row in rows)
    assert "for draw, and got 'x'" in run(ONE | {"rules": [Holder(None, lambda held: "x")]}).failures[0]["error"]
    assert consist.record(outside="a run") is None


def test_own_measurements_have_a_figure():
    probe = Holder(None, lambda held: 7)
    (axes,) = run(ONE | {"m": [20, 40], "rules": [probe, "partition"]}).figures["measurements"].axes
    assert (axes.get_title(), axes.lines[0].get_xydata().tolist()) == ("draw", [[20, 7], [40, 7]])


GLOBAL = np.random.default_rng(0)


def test_classes_global_generators_and_settings_of_scikit_learn_are_the_same_in_any_process():
    class Cut:
        at = None

    @consist.partition_rule()
    def own(X, y, rng):
        Cut.at = Cut.at or GLOBAL.random()
        consist.record(memory=sklearn.get_config()["working_memory"], cut=Cut.at)
        return lambda Z: Z[:, 0] > Cut.at

    before = GLOBAL.bit_generator.state
    with sklearn.config_context(working_memory=77):
        here, there = (run(ONE | {"rules": [own], "diagnostics": True}, jobs=jobs) for jobs in (1, 2))
    assert there.diagnostics[-2]["value"] == 77
    assert not here.failures
    assert here.diagnostics == there.diagnostics
    assert here.diagnostics[-1]["std_error"] > 0
    assert (Cut.at, GLOBAL.bit_generator.state) == (None, before)


def test_whole_numbers_name_one_cell_as_ints_and_as_floats():
    own = consist.partition_rule(lambda X, y, rng: lambda Z: np.floor(2 * Z).astype(float if len(Z) == 40 else int))
    assert excess(own) == excess({"partition": {"bins": 2}})


@pytest.mark.parametrize("engine", ["sample", "cells"])
def test_eta_never_gets_an_empty_array(engine):
    model = DecisionTreeClassifier(min_samples_leaf=3).fit(np.arange(6)[:, None] / 6, [0, 0, 1, 0, 1, 1])
    source = {"eta": lambda X: model.predict_proba(X)[:, 1], "d": 1, "m": 1 if engine == "sample" else 10**9}
    source |= {"engine": engine, "rules": ["partition", "random_tree"], "diagnostics": True, "replicates": 2}
    assert not run(ONE | source).failures


@pytest.mark.parametrize(
    "eta",
    [
        lambda X: X[:, 0] / np.linalg.norm(X),
        lambda X: np.clip(0.5 + X[:, 0] - X[:, 0].mean(), 0, 1),
        lambda X: np.random.random(len(X)),
    ],
)
def test_an_eta_that_depends_on_its_call_is_refused(eta):
    with pytest.raises(consist.ConfigError, match="asked again"):
        run(SMALL | {"eta": eta})


STUMP = DecisionTreeClassifier(max_depth=1, max_features=1, random_state=2)
STEPWISE = SGDClassifier()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_estimator_at_the_top_level_is_private_to_each_replicate(jobs):
    @consist.partition_rule()
    def own(X, y, rng):
        fitted = clone(STUMP).fit(X, y)
        consist.record(axis=fitted.tree_.feature[0], steps=STEPWISE.partial_fit(X, y, classes=[-1, 1]).t_)
        return fitted.apply

    result = run(SMALL | {"d": 2, "m": 40, "replicates": 64, "rules": [own]}, jobs=jobs)
    found = {row["quantity"]: row["value"] for row in result.diagnostics}
    assert found["steps"] == 41
    assert abs(found["axis"] - 0.5) <= 4 * 0.5 / 64**0.5
    assert (STUMP.random_state, hasattr(STEPWISE, "t_")) == (2, False)


def test_a_seed_in_a_grid_search_is_replaced():
    class Told(DecisionTreeClassifier):
        def fit(self, X, y):
            consist.record(seed=self.random_state)
            return super().fit(X, y)

    result = run(SMALL | {"m": 40, "rules": [GridSearchCV(Told(), {"random_state": [2]}, cv=2)]})
    assert result.diagnostics[0]["std_error"] > 0


def test_probabilities_must_add_up():
    class Halved(DecisionTreeClassifier):
        def predict_proba(self, X):
            return super().predict_proba(X) / 2

    assert "predict_proba" in run(SMALL | {"loss": "squared", "rules": [Halved()]}).failures[0]["error"]


def test_a_constant_fraction_for_a_count_is_named():
    own = consist.classifier_rule(q=1)(lambda q: DecisionTreeClassifier())
    assert any("is rounded" in warning for warning in run(SMALL | {"rules": [{own: {"q": "1/4"}}]}).warnings)
