"""The page's mathematics, run in a browser, against values from outside it."""

import math
import random
import re
from contextlib import suppress
from decimal import Decimal
from itertools import product

import numpy as np
import pytest
from helpers import mean_agrees, run
from reference import CASES
from scipy import integrate, stats

from consist import formula
from consist.analysis.estimates import Estimate
from consist.experiment import planning
from consist.messages import ConfigError
from consist.output.explorer import modules, page
from consist.output.explorer.from_config import content_of
from consist.records.plan import Conditions

MODULES = modules.linked(
    "view/address.js", "view/reading.js", "view/curves.js", "model/probe.js", "model/background.js"
)


@pytest.fixture(scope="module")
def js(shared_tab):
    """js(settings)(code, value) runs a function body in the page of a config, with `setting` as the page starts."""
    tab = shared_tab

    def opened(settings=None):
        content = content_of(planning.load({"eta": 0.5, "d": 1, "m": 10} if settings is None else settings))
        data = re.search('<script id="content".*?</script>', page.html(content), re.S)[0]
        tab.run("(data) => { document.body.innerHTML = data; }", data)
        tab.run(
            f"() => {{ Object.assign(window, ...Object.values({MODULES})); window.setting = read(START).setting; }}"
        )
        return lambda code, value=None: tab.run(f"(value) => {{ {code} }}", value)

    tab.load("about:blank")
    yield opened
    assert tab.complaints() == []


def excesses(call, precision, pilots=40):
    """A first run only tells how many replicates the second needs."""
    code = "return Array.from({length: value[1]}, (_, i) => replicate(setting, value[0] + i).excess).join()"
    pilot = np.array(call(code, [0, pilots]).split(","), float)
    needed = max(100, math.ceil((pilot.std() / pilot.mean() / precision) ** 2))
    return np.array(call(code, [pilots, needed]).split(","), float)


# Samples of 5, whose excess is nearly always 0, and the largest tree would each take seconds.
AFFORDABLE = [c for c in CASES if c.d <= 2 and c.m <= 10**4 and c.m != 5 and c.parameters.get("k") != 10**4]


@pytest.mark.parametrize("case", AFFORDABLE, ids=lambda case: f"{case.rule}-{case.excess}")
def test_the_mean_excess_is_the_reference_value(js, case):
    rules = {case.rule: case.parameters}
    call = js({"eta": case.eta, "d": case.d, "m": case.m, "marginal": case.marginal, "rules": rules})
    precision = 0.02 if case.m == 200 else 0.03  # the two forests at m = 200 differ by 14%, through the bootstrap
    values = excesses(call, precision, 500 if case.m <= 30 else 40)
    error = np.hypot(stats.sem(values), case.std_error)
    assert error < 2 * precision * case.excess
    assert abs(values.mean() - case.excess) <= 4 * error


MIXTURE = {
    "prior": 0.4,
    "positive": {"means": [[0, 0], [2, 1]], "weights": [1, 3], "covariances": [0.5, [[1, 0.6], [0.6, 2]]]},
    "negative": {"means": [[1, -1]], "covariances": [[2, 0.3]]},
}
PROBLEMS = [
    {"problem": {"gaussian_mixture": MIXTURE}},
    {"problem": "ripley"},
    {"problem": "threenorm", "d": 2},
    {"problem": "ringnorm", "d": 1},
    {"problem": {"mease_wyner": {"q": 0.2}}, "d": 2},
    {"problem": [{"mease_wyner": {"J": 1}}, "margin"], "d": 2},
    {"problem": {"checkerboard": {"q": 0.7, "squares": 3}}, "d": 2},
    {"problem": {"checkerboard": {"J": 1}}, "d": 2},
    {"problem": {"margin": {"alpha": 3}}, "d": 2},
    {"problem": {"margin": {"alpha": 0.5}}, "d": 1},
    {"eta": "sigmoid(s^2*x1 - s - x2/d)", "params": {"s": -1.5}, "d": 2, "marginal": {"normal": [1, 2]}},
    {"eta": "x^0.2", "d": 1, "marginal": {"beta": [0.1, 0.3]}},
    {"eta": "sigmoid(x1*x2)", "d": 2, "marginal": {"x1": {"beta": [2, 5]}, "x2": {"normal": [1, 2]}}},
]


@pytest.mark.parametrize("settings", PROBLEMS, ids=str)
def test_a_problem_has_pythons_eta_and_law(js, settings):
    problem, call = planning.load(settings | {"m": 4000}).problems[0], js(settings | {"m": 4000})
    *x, eta = np.array(
        call("const {points} = draw(setting.problem, 4000, stream(1)); "
             "return [...points, etaAt(setting.problem, points)].map((row) => [...row]);")
    )  # fmt: skip
    assert eta == pytest.approx(problem.eta(np.array(x)), abs=1e-12)
    theirs = problem.draw(np.random.default_rng(0), 20000)[0]
    for direction in np.array([[1, 0], [0.01, 1], [1, -1]])[:, : problem.d]:
        assert stats.ks_2samp(direction @ x, direction @ theirs).pvalue > 1e-5


@pytest.mark.parametrize("rule", [{"partition": {"bins": 5}}, {"knn": {"neighbors": 4}}], ids=str)
def test_an_unbounded_problem_has_the_excess_that_simulate_finds(js, rule):
    settings = PROBLEMS[0] | {"m": 100, "rules": rule}
    (row,) = run(settings | {"replicates": 300, "test_points": 256}).summary
    values = excesses(js(settings), 0.03)
    assert abs(values.mean() - row["excess_risk"]) <= 4 * np.hypot(row["std_error"], stats.sem(values))


def test_a_trees_mean_diameter_on_the_line_is_the_exact_product(js):
    call = js({"eta": 0.3, "d": 1, "m": 5, "rules": {"random_tree": {"k": 40}}})
    diameters = call("return Array.from({length: 1500}, (_, i) => replicate(setting, i).diameter)")
    assert mean_agrees(diameters, math.prod(1 - 1 / (3 * i) for i in range(1, 41)))


def test_the_single_trees_of_a_forest_have_a_trees_excess(js):
    (case,) = (case for case in CASES if case.parameters == {"k": 10})
    call = js({"eta": case.eta, "d": 2, "m": case.m, "rules": {"random_forest": {"k": 10, "n_trees": 7}}})
    assert mean_agrees(
        call("return Array.from({length: 800}, (_, i) => replicate(setting, i).treeExcess)"), case.excess
    )


def test_intervals_are_pythons(js):
    rng, call = np.random.default_rng(0), js()
    for _ in range(60):
        values = rng.lognormal(-4, rng.uniform(0.1, 2), rng.integers(16, 100))
        variance = rng.choice([0, 1, 3]) * values.var()
        expected, found = (
            Estimate.of(values, variance),
            call("return estimate(...value)", [list(values), 1e9, variance]),
        )
        low, high = expected.interval()
        assert [found["low"], found["high"]] == pytest.approx([max(low, 0), high], abs=1e-3 * expected.error)
        assert bool(found["doubt"]) == bool(expected.doubt)
    zero = call("return estimate(Array(32).fill(0), 0.5, 0)")
    assert (zero["doubt"], stats.binom.pmf(0, 32, zero["high"] / 0.5)) == ("zero", pytest.approx(0.025))


def test_a_histograms_interval_allows_for_flips_that_it_has_not_seen(js):
    """One cell's vote flips about once in 500 samples, and that is all of the excess."""
    call = js({"eta": "where(x < 0.5, 0.6, 0.1)", "d": 1, "m": 400, "rules": {"partition": {"bins": 2}}})
    variances = call("return Array.from({length: 50}, (_, i) => replicate(setting, i).voteVariance)")
    n = np.arange(401)
    flip = stats.binom.pmf(n, 400, 0.5) @ stats.binom.cdf((n - 1) // 2, n, 0.6)
    assert 0.5 < np.mean(variances) / (flip * (1 - flip) * 0.1**2) < 2  # it is a normal approximation


@pytest.mark.parametrize("d", [1, 2])
def test_neighbours_are_those_of_a_full_search(js, d):
    rng, call = np.random.default_rng(d), js()
    for m, k in (1, 1), (300, 1), (300, 2), (300, 40), (300, 300):
        x, y, queries = rng.normal(size=(d, m)), rng.integers(2, size=m), rng.normal(size=(d, 400)).round(1)
        distances = np.linalg.norm(x[:, None] - queries[:, :, None], axis=0)
        plus = y[np.argsort(distances)[:, :k]].sum(axis=1)
        exact, radius, rough = call(
            """const [points, queries] = value.slice(0, 2).map((rows) => rows.map((row) => Float64Array.from(row)));
            const [a, b] = [false, true].map((fast) => nearest({points, labels: value[2]}, value[3], queries, fast));
            return [a.plus, a.radius, b.plus].map((row) => [...row]);""",
            [x.tolist(), queries.tolist(), y.tolist(), k],
        )
        assert exact == plus.tolist()
        assert radius == pytest.approx(np.sort(distances)[:, k - 1])
        assert np.array_equal(2 * np.array(rough) >= k, 2 * plus >= k)


@pytest.mark.parametrize("rule", ["partition", "random_tree", "random_forest", "knn"])
@pytest.mark.parametrize("problem", [PROBLEMS[1], PROBLEMS[3], PROBLEMS[8]], ids=str)
def test_the_picture_and_the_probe_show_the_rule_that_is_measured(js, rule, problem):
    found = js(problem | {"m": 150, "k": 60, "n_trees": 4, "rules": [rule]})(
        """const [fitted, behind] = [fit(setting, []), background(setting.problem, 64)];
        const x = behind.pixels.map((row) => row[Math.floor(0.508 * row.length)]);
        return {
          drawn: [...picture(fitted, behind).share].map((share) => !(share < 0.5)),
          measured: [...plusVotes(fitted, behind.pixels)].map((votes) => 2 * votes >= setting.trees),
          points: fitted.sample.points.map((row) => [...row]), labels: [...fitted.sample.labels], ...probe(fitted, x),
        };"""
    )
    assert found["drawn"] == found["measured"]
    points, x, labels = np.array(found["points"]).T, np.array(found["x"]), np.array(found["labels"])
    for box, vote in zip(np.array(found["boxes"]), found["votes"], strict=True):
        inside = ((box[:, 0] <= points) & (points <= box[:, 1])).all(axis=1)
        if rule == "knn":
            inside = np.linalg.norm(points - x, axis=1) <= found["diameter"] / 2 + 1e-12
        assert ((box[:, 0] <= x) & (x <= box[:, 1])).all()
        assert vote == (2 * labels[inside].sum() >= inside.sum())
        assert len(found["boxes"]) > 1 or (found["count"], found["plus"]) == (inside.sum(), labels[inside].sum())


def test_the_mean_of_eta_in_a_cell_weighs_by_the_law(js):
    rules, code = {"partition": {"bins": 4}}, "return probe(fit(setting, []), value).mean"
    law = stats.beta(2, 5)
    expected = law.expect(lambda x: x**2, lb=0.25, ub=0.5, conditional=True)
    call = js({"eta": "x^2", "d": 1, "marginal": {"beta": [2, 5]}, "m": 10, "rules": rules})
    assert call(code, [0.3]) == pytest.approx(expected, abs=1e-4)

    # The cell of (0.5, 0.5) is the unit square, since arctan(1) = π/4.
    classes = [(0.1, [0, 0], 0.5), (0.3, [2, 1], [[1, 0.6], [0.6, 2]]), (0.6, [1, -1], np.diag([2, 0.3]))]
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 2), axis=-1)
    masses = [w * integrate.simpson(integrate.simpson(stats.multivariate_normal(*c).pdf(grid))) for w, *c in classes]
    call = js(PROBLEMS[0] | {"m": 10, "rules": rules})
    assert call(code, [0.5, 0.5]) == pytest.approx(1 - masses[2] / sum(masses), abs=1e-3)


def test_a_step_adds_one_cut_to_the_same_tree(js):
    code = "const {size, edge} = randomTree(2, value, stream(3));"
    code += "return Array.from({length: size}, (_, i) => [0, 1, 2, 3].map((j) => edge(i, j >> 1, j & 1)).join())"
    call = js()
    for k in 0, 1, 17:
        before, after = set(call(code, k)), set(call(code, k + 1))
        assert (len(before - after), len(after - before)) == (1, 2)


# Formulas

TYPED = {"(": "（", ")": "）", ",": "，", "*": "×", "-": "−", "/": "÷", "<=": "≤", "^2": "²", "x1": "x₁", ".": "．"}
TYPED |= {"sqrt": "√", "pi": "π", "^": "**", "log(": "np.log(", " ": "\u00a0", "3": "３", "abs": "fabs"}


def random_formula(rng, names, depth):
    """Brackets are often left out, so that precedence decides. The first operand always has a variable."""

    def part(first=False):
        if not first and rng.random() < 0.5:
            return rng.choice(["2", "3", "0.5", "1.25", ".75", "1e-1", "1_0", "pi", "e", "d", "(-2)"])
        text = random_formula(rng, names, depth - 1)
        return f"({text})" if rng.random() < 0.6 else text

    if depth == 0:
        return rng.choice(names)
    kind, name = rng.random(), rng.choice(list(formula.FUNCTIONS))
    if kind < 0.45:
        return part(True) + rng.choice([*"++--**//^%<>", "<=", ">=", "==", "!=", " and ", " or "]) + part()
    if kind < 0.55:
        return rng.choice(["-", "+", "not ", "√", "∛"]) + part(True)
    if name in formula.tree.REDUCTIONS and "x1" in names and kind < 0.9:
        return f"{name}(x*{part()})"
    arguments = rng.choice([2, 3]) if name in ("min", "max") else formula.FUNCTIONS[name]
    return f"{name}({', '.join(part(i == 0) for i in range(arguments))})"


def as_typed(rng, text):
    for plain in rng.sample(list(TYPED), 3):
        text = text.replace(plain, TYPED[plain])
    if rng.random() < 0.25:  # a slip, which both must refuse or both must read
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *"(),*^-√² π.2[|;e"]) + text[at + rng.randrange(2) :]
    return text


def python_values(text, x):
    d = len(x)
    tree = formula.bind(formula.parse(text, ["d"], point=True), {"d": d})
    tree = formula.bind(formula.in_dimension(tree, d), {})
    with np.errstate(all="ignore"):
        return np.broadcast_to(formula.evaluate(tree, {"x": x, "x1": x[0], "x2": x[-1]}), x.shape[1])


READ = """return value.texts.map((text) => {
  try {
    const points = value.x.map((row) => Float64Array.from(row));
    return [...evaluate(parseEta(text, points.length, CONTENT.grammar), points)[0]];
  } catch (error) {
    return CONTENT.words[noteOf(error).code].zh;
  }
});"""
SPELLINGS = [
    "（１＋ｘ２－ｘ１²）／２", "2πx1", "sin(2π*x1)", "1/2π", "3√x1/2", "√x1^2", "x1⁰·⁵", "x1²ᐟ³", "x1⁻¹", "1.5万*x1",
    "0。5*x1。", "“x1”", "⌊4x1⌋", "⌊4*x1⌋", "½*x1", "x1《0.5", "x1……2", "0·5", "lg(x1)", "2x1", "x[1]", "x0", "x3", "m",
    "", "()", "sin", "sin x1", "sin()", "max(x1,)", "x1 if x1 else 0", "0*log(-x1)", "-x1^2", "2^-x1^2", "0 < x1 < 0.5",
    "x1 < (x1 < 1) < 2", "not x1 == 0", "1 + not x1", "-7 % 3 + x1 % -0.3", "x1 // 2", "constructor", "toString(x1)",
    "__proto__", "(" * 160 + "x1" + ")" * 159, "-" * 200 + "x1", "+".join(["x1"] * 200), "1" * 4001, "sum(x1)", "x",
]  # fmt: skip


@pytest.mark.parametrize("d", [1, 2])
def test_formulas_agree_with_pythons(js, d):
    rng, x = random.Random(d), np.random.default_rng(d).uniform(-1, 2, (d, 6))
    names = ["x1", "x2" if d == 2 else "x"]
    texts = SPELLINGS + [as_typed(rng, random_formula(rng, names, rng.randint(1, 4))) for _ in range(700)]
    compared = 0
    for text, found in zip(texts, js()(READ, {"texts": texts, "x": x.tolist()}), strict=True):
        try:
            expected, *nearby = (python_values(text, x * (1 + nudge * 1e-14)) for nudge in (0, -3, -1, 1, 3))
        except ConfigError:
            assert isinstance(found, str), text
            continue
        assert not isinstance(found, str), (text, found)
        # Where the last digits of x decide the value, two libraries need not agree.
        steady = np.isclose(nearby, expected, rtol=1e-10, atol=1e-12, equal_nan=True).all(axis=0)
        assert np.allclose(np.array(found, float)[steady], expected[steady], 1e-8, 1e-10, equal_nan=True), text
        compared += np.isfinite(expected[steady]).sum()
    assert compared > 2000


def random_schedule(rng, depth):
    if depth == 0:
        return rng.choice(["m", "m", "log(m)", "m^0.5", "m^(1/3)", "m^2", "3", "d", "m^(1/d)"])
    a, b = (random_schedule(rng, rng.randrange(depth)) for _ in range(2))
    forms = ["{}*{}", "({})/({})", "{} + {}", "2 + m + {}", "sqrt({})", "ceil({})", "min({}, {})", "max({}, {})"]
    return rng.choice([*forms, "log(2 + {})", "({})^0.5"]).format(a, b)


def test_the_marks_on_a_schedule_agree_with_the_commands_verdict(js):
    rng, call, seen = random.Random(0), js({"eta": "x1", "d": 2, "m": 10}), []
    sized = [("partition", "k"), ("partition", "bins"), ("random_tree", "k"), ("knn", "neighbors")]
    for _ in range(60):
        (rule, key), text = rng.choice(sized), random_schedule(rng, rng.randint(0, 2))
        state = {"rule": rule, "bins": None, key: text}
        marks = call(
            "const {grows, slowerThanM} = scheduleOf({...START, ...value}, 1); return [grows, slowerThanM]", state
        )
        with suppress(ConfigError):  # more neighbours than points
            (curve,) = planning.load({"eta": "x1", "d": 2, "m": 100, "rules": {rule: {key: text}}}).plan.curves
            if None not in marks and curve.conditions is not Conditions.UNKNOWN:
                assert all(marks) == (curve.conditions is Conditions.MET), (rule, key, text)
                assert not all(marks) or curve.outlook is None or curve.outlook.limit == "vanishes"
                seen.append(all(marks))
    assert min(seen.count(True), seen.count(False)) >= 10


def test_each_condition_follows_the_form_of_the_schedule(js):
    call = js({"eta": "x1", "d": 2, "m": 10})
    code = "const {grows, slowerThanM} = read(fromAddress(value).state).schedule; return [grows, slowerThanM]"
    for address, marks in {
        "k=8": "✗✓", "k=0": "✗✓", "k=m": "✓✗", "k=2√m": "✓✓", "k=m/10": "✓✗", "k=m/log(m)": "✓✓", "k=log2(m)": "✓✓",
        "k=min(m,50)": "✗✓", "k=(∛m)^3-1": "✓✗", "k=m-m": "??", "k=m*sin(m)^2": "??", "bins=m^0.5": "✓✗",
        "bins=e^log(m)": "??", "rule=knn&k=1": "✗✓", "rule=knn&k=m": "✓✗",
    }.items():  # fmt: skip
        assert "".join({True: "✓", False: "✗", None: "?"}[mark] for mark in call(code, f"#{address}")) == marks, address


def test_doubtful_powers_are_pythons(js):
    parts = ["m", "(m+1)", "2"], ["1", "2", "0.5", "d", "-1"], ["2", "3", "1000", "d", "(d+2)", "log(m)", "2.5"]
    texts = [form.format(*part) for form in ("{}^{}/{}", "({}^{})/{}", "3*{}^{}/{}+1") for part in product(*parts)]
    found = js()("return value.map((text) => doubtfulPowers(text, CONTENT.grammar).length)", texts)
    assert dict(zip(texts, found, strict=True)) == {
        text: len(formula.doubtful_powers(text, ["m", "d"])) for text in texts
    }


def test_counts_round_as_pythons_do(js):
    texts = [
        "m^0.5",
        "m^(1/3)",
        "floor(m^(1/3))",
        "ceil(∛m)",
        "m/4",
        "5/3*1.5*m",
        "m^(4/(d+4))",
        "ceil(log10(m))",
        "1/m",
    ]
    sizes = [*range(1, 70), 125, 1000, 10**5, 10**6]
    code = "return value[0].map((t) => value[1].map((m) => count(bind(parseSchedule(t, 2, CONTENT.grammar), {m}))))"
    trees = [formula.bind(formula.parse(text, ["m", "d"]), {"d": Decimal(2)}) for text in texts]
    assert js()(code, [texts, sizes]) == [[formula.count(formula.number(tree, m=m)) for m in sizes] for tree in trees]
