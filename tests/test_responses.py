"""Real responses, several classes and costs: their laws, their R*, and the keys that ask for them."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import mean_agrees
from scipy import integrate, stats
from sklearn import datasets

import consist
from consist import ConfigError
from consist.experiment import planning
from consist.problems.responses import Binary, Classes, Real
from consist.problems.risks import risks

BASE = {"d": 2, "m": 10, "rules": "partition"}
THREE = ["x1", "1 - x1", 0.6]
LAWS = ["uniform", {"beta": [2, 3]}, {"x1": {"beta": [2, 1]}}, {"x1": "u1", "x2": "floor(3*u1)/2"}]


def load(**keys):
    return planning.load({name: value for name, value in (BASE | keys).items() if value is not None})


def problem(**keys):
    return load(**keys).problems[0]


def bayes(**keys):
    experiment = load(**keys)
    return risks(experiment.problems[0], next(iter(experiment.rules.values())).loss)


@pytest.mark.parametrize("marginal", LAWS, ids=str)
@pytest.mark.parametrize("df", [None, 3, 7])
def test_a_real_response_is_f_plus_noise_of_the_stated_law(marginal, df):
    law = problem(f="3*x1 - 1", noise="0.5 + x2", noise_df=df, marginal=marginal)
    x, y = law.draw(np.random.default_rng(0), 20_000)
    assert y.dtype == np.float64
    assert law.variance(x) == pytest.approx((0.5 + x[1]) ** 2)
    expected = stats.t(df, scale=1 / stats.t(df).std()) if df else stats.norm()
    assert stats.kstest((y - 3 * x[0] + 1) / (0.5 + x[1]), expected.cdf).pvalue > 1e-4


def test_no_noise_gives_f_itself():
    x, y = problem(f="x1 - x2", noise=0).draw(np.random.default_rng(0), 100)
    assert np.array_equal(y, x[0] - x[1])


@pytest.mark.parametrize("marginal", LAWS, ids=str)
def test_classes_are_drawn_in_proportion_to_their_weights(marginal):
    law = problem(classes=THREE, marginal=marginal)
    x, y = law.draw(np.random.default_rng(0), 50_000)
    eta, columns = np.array([x[0], 1 - x[0], 0.6 + 0 * x[0]]) / 1.6, law.response.columns(y)
    assert (y.dtype, law.response) == (np.uint8, Classes(3))
    assert law.eta(x) == pytest.approx(eta)
    assert law.variance(x) == pytest.approx(1 - (eta**2).sum(axis=0))
    assert all(mean_agrees(residual * weight, 0) for residual in columns - eta for weight in (1, x[0]))


@pytest.mark.parametrize("marginal", LAWS[::3], ids=str)
def test_two_classes_are_the_binary_problem(marginal):
    two, binary = problem(classes=["2 - 2*x1", "2*x1"], marginal=marginal), problem(eta="x1", marginal=marginal)
    assert two.response == Binary()
    assert np.array_equal(*(law.draw(np.random.default_rng(0), 1000)[1] for law in (two, binary)))


@pytest.mark.parametrize(
    ("keys", "risk"),
    [
        ({"f": "x1", "noise": 3}, 9),
        ({"f": "x1", "noise": "0.5 + x2", "noise_df": 5}, 13 / 12),
        ({"f": "x1", "noise": "abs(x2)", "marginal": {"normal": [1, 2]}}, 5),
        ({"f": 1, "noise": "x2", "marginal": LAWS[3]}, 5 / 12),
        ({"problem": "doppler", "noise": "x1"}, 1 / 3),
        ({"classes": THREE}, 1 - 0.76 / 1.6),
        ({"classes": THREE, "loss": "squared"}, 1 - (2 / 3 + 0.36) / 1.6**2),
        ({"classes": ["x1", "1 - x1"], "loss": "squared"}, 1 / 3),
        ({"eta": "x1", "costs": {"false_negative": 4}}, 0.4),
        ({"classes": ["1 - x1", "x1"], "costs": {"false_negative": 4}}, 0.4),
        ({"problem": "checkerboard", "costs": {"false_positive": 20}}, 0.5),
    ],
    ids=str,
)
def test_bayes_risks(keys, risk):
    found = bayes(**keys)
    assert abs(found.bayes_risk - risk) <= 8 * found.std_error + 1e-9  # eight scrambles give a wide t law


@pytest.mark.parametrize("marginal", LAWS[::3], ids=str)
@pytest.mark.parametrize(
    ("keys", "means", "noise"),
    [({"f": "1e9 - 40*x1"}, 1e9 - 16, 0.5), ({"classes": THREE}, np.array([0.4, 0.6, 0.6]) / 1.6, 0.01)],
    ids=["real", "classes"],
)
def test_cell_means(keys, means, noise, marginal):
    low, width, rng = np.array([[0.2], [0]]), np.array([[0.4], [1]]), np.random.default_rng(0)
    found = problem(marginal=marginal, **keys).cell_means(low, width, np.array([noise]), rng)
    assert found[..., 0] == pytest.approx(means, rel=0, abs=noise)  # five times the promised standard error


@pytest.mark.parametrize("f", ["1e15 + sin(x1)", "sin(x1) - (3 - 1e15) + 3"])
def test_a_large_constant_costs_no_digits(f):
    law, v = problem(f=f), np.array([[0.25, 0.25 + 1e-9]])
    assert law.centered.eta_at_quantiles(v) + (law.level - 1e15) == pytest.approx(np.sin(v[0]), rel=1e-14)


@pytest.mark.parametrize("name", ["friedman1", "friedman2", "friedman3", "blocks", "bumps", "heavisine", "doppler"])
def test_enclosures_hold_f_and_the_variance(name):
    law, rng = problem(problem=name, d=6, noise="2 + sin(9*x6)"), np.random.default_rng(0)
    for part in law, law.centered, law.noise_variance:
        low = rng.random((len(law.axes), 500))
        high = low + (1 - low) * 10 ** rng.uniform(-3, 0, 500)
        found, t = part.affine_enclosure(low, high), rng.random((2, *low.shape))
        a, b = (part.eta_at_quantiles(low + (high - low) * place) for place in t)
        assert ((found.low - 1e-9 <= a) & (a <= found.high + 1e-9)).all()
        assert (
            abs(a - b - 2 * (found.slope * (t[0] - t[1])).sum(axis=0)) <= 2 * found.remainder.sum(axis=0) + 1e-9
        ).all()
    v = rng.random((len(law.axes), 9))
    assert law.noise_variance.eta_at_quantiles(v) == pytest.approx((2 + np.sin(9 * v[-1])) ** 2)


def test_enclosures_of_a_class_are_those_of_its_probability():
    found = problem(classes=THREE).one_class(1).affine_enclosure(np.array([[0.2]]), np.array([[0.6]]))
    assert (found.low[0], found.high[0]) == pytest.approx((0.4 / 1.6, 0.8 / 1.6))


@pytest.mark.parametrize("number", "123")
def test_friedmans_problems_are_those_of_scikit_learn(number):
    rows, y = getattr(datasets, f"make_friedman{number}")(random_state=0)
    x = rows if number == "1" else (rows - [0, 40 * np.pi, 0, 1]) / [100, 520 * np.pi, 1, 10]
    law = problem(problem=f"friedman{number}", d=None)
    assert law.d == x.shape[1]
    assert law.eta(x.T) == pytest.approx(y)


@pytest.mark.parametrize("name", ["blocks", "bumps", "heavisine", "doppler"])
def test_the_wavelet_problems_have_a_signal_seven_times_the_noise(name):
    law, x = problem(problem=name, d=None), np.linspace(0, 1, 10**5)[None]
    assert law.eta(x).std() / law.noise.constant == pytest.approx(7, abs=0.1)


def test_three_classes_meet_at_the_centre():
    law = problem(problem={"three_classes": {"sharpness": 4}}, d=None)
    top = np.exp(3) / (np.exp(3) + 2)
    assert (
        pytest.approx(np.array([[1 / 3] * 3, [top, *[(1 - top) / 2] * 2]]))
        == law.eta(np.array([[0.5, 0.5], [0.5, 1]])).T
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("f: x1\neta: x1", r"c.yaml:2: .*both f and eta"),
        ("classes: [1, 2]\nproblem: twonorm", r"c.yaml:2: .*both classes and problem"),
        ("problem:\n- blocks\n- margin", r"c.yaml:3: .*different kinds of response"),
        ("eta: x1\nnoise: 1", r"c.yaml:2: noise: .*real response"),
        ("problem: twonorm\nnoise_df: 5", r"c.yaml:2: noise_df: .*real response"),
        ("problem: {blocks: {noise: 1}}\nnoise: 2", r"c.yaml:1: .*noise is given both"),
        ("f: x1\nloss: zero_one", r"c.yaml:2: loss: .*squared"),
        ("f: x1\nnoise: -1", r"c.yaml:2: noise is -1 at x1"),
        ("f: x1\nnoise: x2 - 0.5", r"c.yaml:2: noise is -0.4999\d* at x2 = 1e-09"),
        ("f: x1\nnoise: 1/x2", r"c.yaml:2: .*without bound near x2"),
        ("f: x1\nnoise: x3", r"c.yaml:2: .*x3 does not exist"),
        ("f: x1\nnoise: m", r"c.yaml:2: .*depend on m"),
        ("problem: {blocks: {noise: -1}}", r"c.yaml:1: noise"),
        ("f: x1\nnoise_df: 2", r"c.yaml:2: .*over 2"),
        ("f: sqrt(x1 - 0.5)", r"c.yaml:1: f is NaN at x1 = "),
        ("f: 1/0", r"c.yaml:1: f is inf at"),
        ("f: exp(1000*x2)", r"c.yaml:1: f is inf at x2 = "),
        ("f: 1/x1", r"c.yaml:1: .*without bound near x1 = 1e-14"),
        ("f: x2 + tan(3*x1)", r"c.yaml:1: .*without bound near x1 = 0.523599"),
        ("f: log(x1 - x2)\nmarginal: {x1: u1, x2: u1}", r"c.yaml:1: f is -inf at"),
        ("f: [x1, x2]", r"c.yaml:1: f: it is a list"),
        ("classes: [x1, x1 - 0.25, 1]", r"c.yaml:1: the weight of class 2 is -0.2499\d* at x1 = 1e-09"),
        ("classes: [x1 > 0.6, x1 < 0.4]", r"c.yaml:1: the weights of the classes sum to 0 at x1 = 0.[45]"),
        ("classes: [0, 0, 0]", "sum to 0"),
        ("classes:\n- x1\n- sinn(x1)", "c.yaml:3: classes: .*did you mean sin"),
        ("classes: 3", "c.yaml:1: classes: .*list of 2 to 100"),
        ("classes: [x1]", "list of 2 to 100"),
        ("eta: x1\ncosts:\n  false_negative: -4", r"c.yaml:3: false_negative: .*-4"),
        ("eta: x1\ncosts: {false_negative: 0}", "positive"),
        ("eta: x1\ncosts: {false_negative: 1e9}", "times the other"),
        ("eta: x1\ncosts: [1, 4]", "false_positive"),
        ("eta: x1\ncosts: {false_negative: c}\nparams: {c: [1, 2]}", "c has several values"),
        ("eta: x1\ncosts: {false_negative: 4}\nloss: squared", "c.yaml:2: costs: .*0-1 loss"),
        ("f: x1\ncosts: {false_negative: 4}", "c.yaml:2: costs: .*binary"),
        ("classes: [1, 2, 3]\ncosts: {false_negative: 1}", "c.yaml:2: costs: .*binary"),
        ("eta: x1\nat:\n- [0, 0]\n- [0, 0, 0]", "c.yaml:4: at: point 2 has 3 coordinate"),
        ("eta: x1\nat: 0.5", "c.yaml:2: at: point 1 has 1 coordinate"),
        ("eta: x1\nbias_variance: true", "c.yaml:2: .*loss: squared"),
        ("problem: friedman1", "depends on 5 coordinates"),
        ("f: x1\n噪声: 1", "did you mean noise"),
        ("回归函数: x1", "did you mean f"),
        ("eta: x1\n代价: {false_negative: 4}", "did you mean costs"),
    ],
)
def test_bad_input_is_refused_with_its_place(lines, message):
    Path("c.yaml").write_text(lines + "\nd: 2\nm: 10\nrules: partition\n", "utf-8")
    with pytest.raises(ConfigError, match="(?s)" + message):
        planning.load("c.yaml")


@pytest.mark.parametrize("f", ["log(x1)", "x1*log(x1)", "sin(1/x1)", "x1/(x1 + x2)", "exp(60*x1)", "x1^-0.25"])
def test_an_f_with_a_mean_square_is_taken(f):
    assert problem(f=f).response == Real()


def test_the_weak_pole_that_is_taken_has_the_right_mean_square():
    assert bayes(f=0, noise="-log(x1)").bayes_risk == pytest.approx(
        integrate.quad(lambda x: np.log(x) ** 2, 0, 1)[0], rel=1e-3
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"f": "a*x1^2/3", "noise": "s*(1 + x2)", "params": {"a": 2, "s": [0, 1]}},
        {"f": "x1", "noise": [0, "x1", 2], "noise_df": [5, "inf"]},
        {"f": -1.5, "noise": {"from": 0.1, "to": 10, "points": 3}},
        {"f": "x1"},
        {"problem": ["blocks", {"doppler": {"noise": [1, 2]}}]},
        {"problem": ["blocks", "bumps"], "noise": "x1", "noise_df": 9},
        {"classes": ["max(x1, x2)", "p", 1], "params": {"p": [1, 2]}, "loss": "squared"},
        {"classes": [1, "x1"], "costs": {"false_negative": "1/3"}},
        {"problem": "three_classes"},
    ],
    ids=str,
)
def test_the_resolved_config_gives_the_same_plan(keys):
    first = load(**keys).plan
    again = planning.load(yaml.safe_load(first.config)).plan
    assert again == first
    assert len({curve.label for curve in first.curves}) == len({curve.points[0].key for curve in first.curves})


def test_whatever_changes_a_value_changes_its_key():
    x1 = {"eta": "x1"}
    configs = [
        x1, x1 | {"loss": "squared"}, x1 | {"costs": {"false_negative": 4}}, x1 | {"costs": {"false_positive": 4}},
        {"f": "x1"}, {"f": "x1", "noise": 2}, {"f": "x1", "noise_df": 5}, {"f": "x1", "noise": "x2"},
        {"classes": ["x1", 1]}, {"classes": [1, "x1"]}, {"classes": ["x1", 1], "loss": "squared"},
    ]  # fmt: skip
    plans = [load(**keys).plan for keys in configs]
    assert len({plan.curves[0].points[0].key for plan in plans}) == len(configs)
    assert len({plan.problems[0].key for plan in plans}) == len(configs)
    assert load(**x1, costs={"false_positive": 1}).plan == plans[0]


def test_the_plan_names_the_response():
    plans = [
        load(**keys).plan for keys in ({"f": 0.5}, {"classes": THREE}, {"eta": 0.5, "costs": {"false_negative": 4}})
    ]
    found = [(plan.response, plan.n_classes, plan.costs, plan.loss) for plan in plans]
    assert found == [("real", 0, None, "squared"), ("classes", 3, None, "zero_one"), ("binary", 0, (1, 4), "zero_one")]


def test_very_heavy_tails_get_a_warning():
    assert "infinite variance" in str(load(f="x1", noise_df=3).plan.warnings[0])
    assert not load(f="x1", noise_df=5).plan.warnings


def test_a_users_own_names_keep_their_meaning():
    params = {"f": 0.1, "noise": [0.2, 0.3], "classes": 2, "costs": 0.05}
    found = load(eta="f + noise*classes + costs", params=params).problems
    assert [law.constant for law in found] == pytest.approx([0.55, 0.75])

    @consist.eta_problem(noise=0.25)
    def friedman1(X, noise):
        return 0 * X[:, 0] + noise

    (law,) = planning.load(BASE | {"problem": "friedman1"}, plugins=[friedman1]).problems
    assert (law.response, law.eta(np.zeros((2, 1)))) == (Binary(), 0.25)


def test_python_functions_mix_with_formulas():
    x = np.array([[0.2], [0.5]])
    law = problem(f="3*x2", noise=lambda X: X[:, 0])
    assert (law.eta(x), law.variance(x)) == pytest.approx((1.5, 0.04))
    law = problem(f=lambda X: 7 * X[:, 0], noise="x2")
    assert (law.eta(x), law.variance(x)) == pytest.approx((1.4, 0.25))
    law = problem(classes=lambda X: np.c_[X, 1 - X[:, 0]])
    assert law.eta(x)[:, 0] == pytest.approx(np.array([0.2, 0.5, 0.8]) / 1.5)
    assert problem(classes=lambda X: X).eta(x) == pytest.approx(0.5 / 0.7)


@pytest.mark.parametrize(
    ("d", "at", "points"),
    [
        (2, [[0.5, "1/4"], [0, "p"]], [[0.5, 0.25], [0, 0.3]]),
        (2, [0, 1], [[0, 1]]),
        (1, [0, 1], [[0], [1]]),
        (1, 0.5, [[0.5]]),
    ],
)
def test_points_are_read_and_change_no_key(d, at, points):
    keys = {"f": "x1", "d": d, "params": {"p": 0.3}}
    plan, plain = load(**keys, at=at, bias_variance=True).plan, load(**keys).plan
    assert (plan.at, plan.bias_variance, plan.warnings) == (points, True, [])
    assert planning.load(yaml.safe_load(plan.config)).plan == plan
    assert plan.curves[0].points[0].key == plain.curves[0].points[0].key
    assert not {"at", "bias_variance", "costs"} & yaml.safe_load(plain.config).keys()


@pytest.mark.parametrize(
    ("marginal", "inside", "outside"),
    [
        ("uniform", [0, 1], [0.5, 1.01]),
        ({"x1": {"normal": [0, 1]}}, [-7, 1], [0, -0.1]),
        ({"x1": "u1", "x2": "u1"}, [1, 1], [0.5, 0.6]),
        ({"x1": "floor(3*u1)", "x2": "4*u2"}, [2, 0], [0.5, 2]),
        ({"x1": "u1", "x2": "u1*u2"}, [1, 1], [0.2, 0.8]),
    ],
    ids=str,
)
def test_a_point_where_x_cannot_be_gets_a_warning(marginal, inside, outside):
    (warning,) = load(f="x1", marginal=marginal, at=[inside, outside]).plan.warnings
    assert "point 2" in str(warning)
