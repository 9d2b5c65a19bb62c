"""An enclosure holds every value that the formula takes on its box."""

from decimal import Decimal

import numpy as np
import pytest

from consist import formula
from consist.formula.enclosures import enclose
from consist.formula.tree import FUNCTIONS, REDUCTIONS

D = 3
BINARY = ["+", "-", "*", "/", "%", "^", "<", "<=", ">", ">=", "==", "!=", "and", "or", "minimum", "maximum"]
ARITY = dict.fromkeys(BINARY, 2) | {"neg": 1, "not": 1} | FUNCTIONS
NUMBERS = ["0", "1", "2", "3", "-1", "-2", "0.5", "-0.3", "1.5", "7.3", "40", "1000", "Infinity", "NaN"]


def random_tree(rng, depth, inside=False):
    if depth == 0 or rng.random() < 0.1:
        if rng.random() < 0.35:
            return Decimal(str(rng.choice(NUMBERS if rng.random() < 0.3 else NUMBERS[:-2])))
        return "x" if inside else f"x{rng.integers(D) + 1}"
    operation = str(rng.choice(list(ARITY) if rng.random() < 0.7 else ["+", "-", "*", "/", "^"]))
    if operation in REDUCTIONS:
        return operation, (str(rng.choice(["+", "*", "-"])), "x", random_tree(rng, depth - 1, True))
    return operation, *(random_tree(rng, depth - 1, inside) for _ in range(ARITY[operation]))


def escapes(tree, rng, boxes=48, points=24):
    """How many values lie outside the range, or further from the plane than the rest allows."""
    low = rng.uniform(-2, 2, (D, boxes)).round(rng.choice([1, 9]))
    width = 10 ** rng.uniform(-5, 0.5, (D, boxes))
    t = rng.uniform(-1, 1, (D, boxes, points))
    t[..., :4] = np.sign(t[..., :4]) * (1 - 1e-7)
    x = (low[..., None] + width[..., None] * (t + 1) / 2).reshape(D, -1)
    with np.errstate(all="ignore"):
        values = formula.evaluate(tree, {"x": x} | {f"x{j + 1}": x[j] for j in range(D)})
        values = np.broadcast_to(values, x[0].shape).reshape(boxes, points)
        found = enclose(tree, range(D), low, low + width)
        assert not any(np.isnan(part).any() for part in found)
        slack = 1e-9 * (1 + np.abs(np.nan_to_num(values, posinf=0, neginf=0)))
        outside = (values < found.low[:, None] - slack) | (values > found.high[:, None] + slack)
        off = values - (found.slope[..., None] * t).sum(axis=0)
        stray = np.fmax.reduce(off, axis=1) - np.fmin.reduce(off, axis=1)
        tame = np.maximum(-found.low, found.high) < 1e50
        return outside.sum() + np.sum(tame & (stray > 2 * found.remainder.sum(axis=0) + slack.max(axis=1)))


def test_random_formulas_stay_inside_their_enclosures():
    rng = np.random.default_rng(0)
    trees = [formula.bind(random_tree(rng, 1 + i % 3), {}) for i in range(1500)]
    assert [tree for tree in trees if escapes(tree, rng)] == []


@pytest.mark.parametrize(
    ("text", "low", "high", "expected"),
    [
        ("x1 - abs(x1)", 0.1, 0.9, (0, 0)),
        ("x1 + x2 > x2 + x1 + 1e-6", 0, 1, (0, 0)),
        ("floor(301*x1) % 2", 0, 1, (0, 1)),
        ("(-1)^floor(3*x1)", 0.4, 0.6, (-1, -1)),
        ("log(x1 - 2) < 0", 0, 1, (0, 0)),
        ("where(x1 > 2, sqrt(x1 - 2), 0.3)", 0, 1, (0.3, 0.3)),
        ("sigmoid(1/x1)", -1, 1, (0, 1)),
        ("sin(2*pi*x1)", 0, 0.5, (0, 1)),
        ("norm(x)", 0, 1, (0, 3**0.5)),
    ],
)
def test_enclosures_are_tight(text, low, high, expected):
    tree = formula.bind(formula.parse(text, point=True), {})
    found = enclose(tree, range(D), np.full((D, 1), float(low)), np.full((D, 1), float(high)))
    assert (found.low[0], found.high[0]) == pytest.approx(expected, abs=1e-14)


def test_a_spike_shows_in_the_rest_even_within_the_range_of_a_ramp():
    tree = formula.bind(formula.parse("0.8*x1 + 0.1*exp(-((x2 - 0.3)/1e-9)^2)", point=True), {})
    found = enclose(tree, range(2), np.zeros((2, 1)), np.ones((2, 1)))
    assert found.slope[:, 0] == pytest.approx([0.4, 0])
    assert found.remainder[:, 0] == pytest.approx([0, 0.05])
