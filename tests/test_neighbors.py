"""The rules that measure distance, as a user meets them: against twins, independent values and Stone's conditions."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import literal
import naive_rules
import numpy as np
import pytest
from helpers import agrees, run
from sklearn.neighbors import KNeighborsClassifier
from test_data_kernels import LAWS, responses

import consist
from consist.config.registry import RULES
from consist.experiment import planning
from consist.problems.losses import loss_for
from consist.problems.responses import BINARY, Classes, Real
from consist.rules.parts.recipe import Setting
from consist.rules.parts.resamplers import Subsample
from consist.rules.parts.trial import Sample, Trial

RAMP, WAVE = {"eta": "0.2 + 0.75*x1"}, {"eta": "0.45 + 0.4*cos(pi*x1)", "loss": "squared"}
PROBLEM = planning.load({"eta": 0.5, "d": 1, "m": 1}).problems[0]


def fitted(name, given, x, y, loss="squared", costs=None):
    response = {"b": BINARY, "f": Real(), "u": Classes(3)}[y.dtype.kind]
    learner = RULES[name].rule(Setting(*x.shape, loss_for(loss, response, costs)), given).learner
    return learner.fit(Sample(replace(PROBLEM, d=len(x), response=response), len(y), 0, 0).holding(x, y))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("shape", ["window", "epanechnikov", "gaussian"])
def test_a_kernel_is_the_weighted_mean_of_its_twin(law, shape):
    rng = np.random.default_rng([*law.encode(), *shape.encode()])
    for d, m in (1, 1), (1, 2000), (2, 65), (2, 3000), (3, 1500), (9, 500):
        x, (y, columns), test = LAWS[law](rng, (d, m)), responses(rng, m), LAWS[law](rng, (d, 40))
        test[:, :10] = rng.random((d, 10))
        for bandwidth in 1e-15, 10 ** rng.uniform(-3, 0), 0.25, 50.0:  # 0.25 puts a lattice's points on the rim
            given = {"bandwidth": bandwidth, "shape": shape, "norm": rng.choice(["euclidean", "max"])}
            rule = fitted("kernel", given, x, y)
            weights = np.array([naive_rules.kernel_weights(x, point, **given) for point in test.T]).T
            total, empty = weights.sum(axis=0), {"b": 1 / 2, "f": 0, "u": 1 / 3}[y.dtype.kind]
            expected = np.where(total > 0, columns @ weights / np.where(total > 0, total, 1), empty)
            assert np.allclose(rule.predict(test).estimate, expected, rtol=0, atol=1e-11), given


# The problem, d, m, the rule, and the excess with its standard error, from independent quadrature or brute force.
@pytest.mark.parametrize(
    ("problem", "d", "m", "rule", "excess", "error"),
    [
        (RAMP, 1, 60, {"knn": {"neighbors": 8}}, 0.0364176, 3.6e-05),
        (WAVE, 2, 200, {"knn": {"neighbors": 25}}, 0.00819205, 8.2e-06),
        (RAMP, 2, 80, {"kernel": {"bandwidth": 0.12, "shape": "window"}}, 0.0686456, 6.9e-05),
        (WAVE, 1, 50, {"kernel": {"bandwidth": 0.04, "shape": "window"}}, 0.0561655, 5.6e-05),
        ({"f": "3*sin(2*pi*x1) + 1", "noise": "0.5 + x1"}, 2, 80, {"knn": {"neighbors": 6}}, 0.615731, 0.0026),
        ({"classes": ["x1", "1 - x1", 0.6]}, 2, 90, {"knn": {"neighbors": 4}}, 0.0691912, 0.00031),
    ],
)
def test_the_excess_agrees_with_an_independent_value(problem, d, m, rule, excess, error):
    effort = {"test_points": 128, "precision": 0.025, "max_replicates": 10**4}
    (row,) = run(problem | effort | {"d": d, "m": m, "rules": rule}).summary
    assert row["std_error"] < 0.03 * excess
    assert agrees(row, excess, error)


@pytest.mark.parametrize("name", ["knn", "kernel"])
def test_a_weighted_tie_votes_plus_one_whatever_the_costs(name):
    """Samworth's three weights in the plane are 5/9, 3/9 and 1/9, and so are these of the kernel."""
    given = {"neighbors": 3, "weights": "optimal"} if name == "knn" else {"bandwidth": 0.3, "shape": "epanechnikov"}
    x, origin = np.sqrt([[1, 3, 5], [0, 0, 0]]) * 0.3 / 6**0.5, np.zeros((2, 1))
    for labels, ninths in ([0, 1, 0], 3), ([1, 0, 1], 6), ([0, 0, 1], 1), ([0, 1, 1], 4):
        for more, vote in (0, True), (1e-3, False):
            rule = fitted(name, given, x, np.array(labels, bool), "zero_one", (ninths + more, 9 - ninths))
            assert rule.predict(origin).decision(rule.learner.loss) == vote


def test_a_large_constant_costs_no_digits():
    rules = [{"knn": {"neighbors": [3, 200], "weights": ["uniform", "optimal"]}}, "bagged_nn"]
    source = {"noise": 0.01, "d": 2, "m": 500, "replicates": 2, "test_points": 64, "n_trees": 3}
    source |= {"rules": [*rules, {"kernel": {"shape": ["window", "epanechnikov", "gaussian"]}}]}
    plain, shifted = (planning.load(source | {"f": f}) for f in ("sin(x1)", "1e6 + sin(x1)"))
    trial = Trial(Sample(plain.problems[0], 500, 0, 0), 64)
    x, y = trial.sample.whole
    for rule, other in zip(plain.rules.values(), shifted.rules.values(), strict=True):
        moved = other.learner.fit(trial.sample.holding(x, y + 1e6)).predict(trial.test).estimate
        assert np.allclose(moved - 1e6, rule.learner.predict(trial).estimate, rtol=0, atol=1e-8)


@pytest.mark.parametrize("shape", ["window", "epanechnikov", "gaussian"])
def test_a_kernels_memory_does_not_grow_with_its_window(shape):
    rng, peaks = np.random.default_rng(0), []
    for bandwidth in 1e-3, 1e-3, 2.0:  # the first call may compile
        rule = fitted("kernel", {"bandwidth": bandwidth, "shape": shape}, rng.random((2, 5000)), rng.random(5000))
        tracemalloc.start()
        rule.predict(rng.random((2, 500)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("marginal", ["uniform", {"normal": [0, 3]}, {"x1": "u1", "x2": "floor(3*u2)"}])
@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("knn", {"neighbors": 7}),
        ("knn", {"neighbors": 600, "weights": "optimal", "norm": "max"}),
        ("kernel", {"bandwidth": 0.05, "shape": "window", "norm": "max"}),
        ("kernel", {"bandwidth": 0.3, "shape": "epanechnikov"}),
        ("kernel", {"bandwidth": 0.03, "shape": "gaussian"}),
        ("bagged_nn", {"subsample": 200, "n_trees": 9}),
    ],
)
def test_stones_quantities_are_those_of_the_literal_weights(name, given, marginal):
    experiment = planning.load({"eta": 0.5, "d": 2, "m": 600, "marginal": marginal, "rules": {name: given}})
    (rule,), trial = experiment.rules.values(), Trial(Sample(experiment.problems[0], 600, 0, 0), 128)
    (x, y), test = trial.sample.whole, trial.test
    if name == "bagged_nn":
        subsamples = [Subsample(200).draw(600, trial.stream("sites", i))[0] for i in range(9)]
        copied = [[own[naive_rules.by_distance(x[:, own], at)[0][0]] for own in subsamples] for at in test.T]
        weights = np.array([np.bincount(row, minlength=600) for row in copied], float)
    else:
        weights = np.array(literal.one_tree(None, name, given, x, y, test), float)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    distance = np.sqrt([naive_rules.squared_distances(x, at, given.get("norm")) for at in test.T])
    ratios = []
    for row, at in zip(x, test, strict=True):
        edges = [-np.inf, *np.quantile(at, np.arange(1, 8) / 8), np.inf]
        slabs = [(low, high) for low, high in pairwise(edges) if ((low < at) & (at <= high)).any()]
        ratios += [np.mean(weights @ ((a < row) & (row <= b))) / np.mean((a < at) & (at <= b)) for a, b in slabs]
    assert rule.learner.stone_conditions(trial) == pytest.approx(
        {
            "stone_ratio": max(ratios),
            "weighted_distance": np.sum(weights * np.minimum(distance, 1)) / 128,
            "largest_weight": weights.max(axis=1).mean(),
        }
    )


def test_stones_quantities_reach_the_table_with_their_exact_means():
    """A window on the line holds points at a mean distance of h/2, but within h of an end it is cut."""
    h, rules = 0.1, [{"kernel": {"bandwidth": 0.1}}, {"knn": {"neighbors": 4}}]
    rows = run(RAMP | {"d": 1, "m": 300, "test_points": 16, "rules": rules, "diagnostics": True}).diagnostics
    found = {(row["rule"], row["quantity"]): row for row in rows}
    assert agrees(found["kernel", "weighted_distance"], (1 - 2 * h) * h / 2 + h * h * (np.log(4) - 0.5), name="value")
    assert found["knn", "largest_weight"]["value"] == 0.25


@pytest.mark.parametrize(
    ("bandwidth", "conditions"), [("m^-0.4", "met"), ("1/log(m)", "met"), ("m^-0.5", "not met"), (0.3, "not met")]
)
def test_a_kernels_windows_must_shrink_and_fill(bandwidth, conditions):
    (curve,) = planning.load(RAMP | {"d": 2, "m": 9, "rules": {"kernel": {"bandwidth": bandwidth}}}).plan.curves
    assert curve.conditions == conditions


def test_a_users_rule_named_kernel_stays_theirs():
    @consist.classifier_rule(norm=3)
    def kernel(norm):
        return KNeighborsClassifier(norm)

    source = RAMP | {"d": 1, "m": 20, "replicates": 2, "test_points": 16}
    theirs, ours = run(source | {"rules": ["kernel", {"knn": {"neighbors": 3}}]}, plugins=[kernel]).summary
    assert (theirs["norm"], theirs["excess_risk"]) == (3, ours["excess_risk"])
