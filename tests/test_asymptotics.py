"""Limits of formulas in m: exact where constants cancel, true of random formulas, and bounded in their work."""

import math

import numpy as np
import pytest
from verdict_gauntlet.limits import log_of

from consist.experiment import planning
from consist.experiment.curves import schedule_of
from consist.formula import parse
from consist.rules.parts.schedules import bounds

UNKNOWN = -math.inf, math.inf


def bounds_of(text):
    return bounds(parse(text, ["m"]))


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        *[(text, 1, 1) for text in ("e^log(m)/m", "2^(log(m)*log2(e))/m", "10^log10(m)/m", "(m^(1/3))^3/m")],
        ("m^(sqrt(2)*sqrt(2))/m^2", 1, 1),
        ("m^(log(8)/log(2))/m^3", 1, 1),
        ("m^(1 + 1e-25)/m", math.inf, math.inf),
        ("m^(pi/3.1415926535898)/m", 0, 0),
        ("2^floor(log(m)/log(4))/sqrt(m)", 0.5, 1),
        ("exp(sqrt(log(m)))/m^0.001", 0, 0),
        ("exp(sqrt(log(m)))/log(m)^99", math.inf, math.inf),
        ("log(log(log(m)))", math.inf, math.inf),
        ("min(m, 1e17)", 1e17, 1e17),
        ("where(m < 1e30, m, 5)", 5, 5),
        ("2 + sin(m)", 1, 3),
        ("m % 3", 0, 3),
        ("floor(4 + sin(m)/m)", 3, 4),
        ("m*sin(m)", *UNKNOWN),
        # Too large for the budget.
        ("exp(" * 30 + "m" + ")" * 30, *UNKNOWN),
        ("log(" * 30 + "m" + ")" * 30, *UNKNOWN),
        ("m^(2^(2^(2^(2^9))))", *UNKNOWN),
        ("*".join(f"(m + log({n}))" for n in range(2, 100)), *UNKNOWN),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bounds(text, low, high):
    assert bounds_of(text) == pytest.approx((low, high))


def positive(rng, depth):
    """A random formula that is positive for large m."""
    if not depth:
        return rng.choice(["m", "m", "log(m)", "log2(m)", "3", "0.5", "e"])
    forms = ["{a} + {b}", "{a} + {b}", "{a}*{b}", "{a}/{b}", "min({a}, {b})", "{a}^2", "1/{a}", "ceil({a})"]
    forms += ["2^floor(log2({a}))", "e^log({a})", "floor({a} + 1)", "sqrt({a}*{a} + {b}^2)"]
    return "(" + rng.choice(forms).format(a=positive(rng, depth - 1), b=positive(rng, depth - 1)) + ")"


def test_random_formulas_end_within_their_bounds():
    """They are evaluated in plain decimals at m = exp(10¹²), where every term that vanishes is below 10⁻⁶."""
    rng, decided = np.random.default_rng(0), 0
    for _ in range(300):
        text = positive(rng, 3)
        (low, high), value = bounds_of(text), math.exp(min(log_of(text, count=False), 700))
        assert min(low * 0.999, 1e6) <= value <= high * 1.001 + 1e-6, text
        decided += (low, high) != UNKNOWN
    assert decided > 270


def test_a_count_is_rounded_before_its_limit_is_taken():
    (draft,) = planning.load({"eta": "x1", "d": 1, "m": [50], "rules": [{"knn": {"neighbors": "2.6 - 1/m"}}]}).drafts
    assert bounds(schedule_of(draft)["neighbors"]) == (3, 3)
