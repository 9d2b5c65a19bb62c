import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consist import ConfigError, formula

POINT = np.array([[0.3], [0.8]])
QUICK = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def value(text):
    tree = formula.bind(formula.in_dimension(formula.parse(text, point=True), 2), {})
    with np.errstate(all="ignore"):
        return np.asarray(formula.evaluate(tree, {"x": POINT, "x1": POINT[0], "x2": POINT[1]})).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4), ("2^3^2", 512), ("2**-1", 0.5), ("2*x1^2", 0.18), ("-7 % 3", 2), ("0 < x1 < x2 < 0.5", 0),
        ("(x1 > 0) + (x2 > 0)", 2), ("not x1 > 1 and x2 > 0", 1), ("sum(x^2)", 0.73), ("mean(x)", 0.55),
        ("prod(x)", 0.24), ("norm(x - 0.3)", 0.5), ("max(x)", 0.8), ("min(x1, x2, 0.2)", 0.2),
        ("sum(min(x, 0.5))", 0.8),
        ("np.sin(math.pi/2)", 1), ("ln(e)", 1), ("where(x1 < 1, 5, 1/0)", 5), ("clip(x2, 0, 0.5)", 0.5),
        ("sigmoid(0*x1)", 0.5), ("1_000 + 1.0e+4", 11000),
    ],
)  # fmt: skip
def test_values(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "m", "expected"),
    [
        ("floor(m^(1/3))", 1000, 10), ("ceil(m^(1/3))", 1000, 10), ("m/2", 5, 3), ("m/3*1.5", 5, 3), ("m/100", 5, 1),
        ("m^2", 10**18, 10**36), ("m^2 - 1", 10**18, 10**36 - 1), ("floor(log2(m))", 2**50, 50),
    ],
)  # fmt: skip
def test_counts(text, m, expected):
    assert formula.count(formula.number(formula.parse(text, ["m"]), m=m)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "x1.real", "__import__('os')", "(lambda: 1)()", "eval(1)", "[x1 for x1 in x]", "x1 if x1 else x2", "0x1", "1j",
        "np.random.seed(1)", "sin(x=1)", "x1 // 2", "True", "(" * 300 + "1" + ")" * 300, "-" * 3000 + "1",
        "1+" * 5000 + "1", "min(" + "1," * 1000 + "1)", "1<(" * 40 + "1<1" + ")<1" * 40,
    ],
    ids=lambda text: text[:20],
)  # fmt: skip
def test_refused(text):
    with pytest.raises(ConfigError, match="hint"):
        value(text)


@QUICK
@given(
    st.text(max_size=30) | st.lists(st.sampled_from([*"()+-*/^,.<=% 019ex", "x1", "min", "log", "not "])).map("".join)
)
def test_any_text_gives_a_number_or_a_clear_error(text):
    with contextlib.suppress(ConfigError):
        assert isinstance(value(text), float)


# Smooth and tame, so that the order of rounding cannot matter. Python itself is the independent judge.
_LEAVES = st.sampled_from(["x1", "x2", "pi", "2", "0.7", "1.5e0"])
_FORMS = [
    "{} + {}",
    "{} - {}",
    "{}*{}",
    "-{}",
    "({})",
    "({})^2",
    "{}/(2 + abs({}))",
    "sin({})",
    "tanh({})",
    "max({}, {})",
]
_FORMULAS = st.recursive(_LEAVES, lambda f: st.builds(str.format, st.sampled_from(_FORMS), f, f), max_leaves=12)


@QUICK
@given(_FORMULAS)
def test_accepted_formulas_agree_with_python_and_survive_respelling(text):
    expected = pytest.approx(eval(text.replace("^", "**"), vars(math) | {"x1": 0.3, "x2": 0.8}), abs=1e-7)
    assert value(text) == expected
    assert value(formula.show(formula.parse(text, point=True))) == expected
