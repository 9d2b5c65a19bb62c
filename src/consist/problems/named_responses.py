"""The standard problems with a real response or several classes. X is uniform on the cube in all of them.

Friedman's three are from "Multivariate adaptive regression splines" (1991), as scikit-learn's `make_friedman1` to `3`
define them. Blocks, bumps, heavisine and doppler are from Donoho and Johnstone, "Ideal spatial adaptation by wavelet
shrinkage" (1994), as PyWavelets' `demo_signal` defines them. docs/problems.md gives each formula.
"""

from dataclasses import replace
from functools import partial

from consist import formula
from consist.common.parameters import Parameter
from consist.messages import mistake, note
from consist.problems.base import NamedProblem, Problem
from consist.problems.marginals import Marginal
from consist.problems.product import from_formula, from_weights, in_words
from consist.problems.responses import Classes, Real


def _parsed(text: str) -> formula.Tree:
    """Return the tree of a formula in x1, x2, …"""
    return formula.parse(text, point=True)


# Friedman's second and third are the size and the phase of a circuit's impedance, with its inputs scaled to [0, 1].
_FREQUENCY = "(40*pi + 520*pi*x2)"
_RESISTANCE, _REACTANCE = "(100*x1)", f"({_FREQUENCY}*x3 - 1/({_FREQUENCY}*(1 + 10*x4)))"

_PLACES = 0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81
_STEPS = 4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2
_HEIGHTS = 4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2
_WIDTHS = 0.005, 0.005, 0.006, 0.01, 0.01, 0.03, 0.01, 0.01, 0.005, 0.008, 0.005
_BLOCKS = "+".join(f"{h}*(x1 > {t})" for t, h in zip(_PLACES, _STEPS, strict=True))
_BUMPS = "+".join(f"{h}/(1 + abs(x1 - {t})/{w})^4" for t, h, w in zip(_PLACES, _HEIGHTS, _WIDTHS, strict=True))


def _regression(name: str, f: formula.Tree, usual_d: int, d: int) -> Problem:
    """Return the problem with this f and as yet no noise, in d dimensions, or in `usual_d` if d is not given."""
    if 0 < d < (least := len(formula.variables(f))):
        raise mistake("problems.too_few_dimensions", name=name, least=least, d=d)
    problem = from_formula(f, name, d or usual_d, Marginal(), Real())
    text = in_words(note("problems.named_regression", name=name, doc=note(f"problems.{name}")), Marginal())
    return replace(problem, text=text, continuous=not formula.may_jump(f))


def _named(name: str, f: formula.Tree, usual_d: int, noise: float) -> NamedProblem:
    """Return the catalogue's entry for a regression function, whose noise has this standard deviation by default."""
    parameters = (Parameter("noise", "real", noise, "problems.noise"),)
    build = partial(_regression, name, f, usual_d)
    return NamedProblem(name, f"problems.{name}", build, parameters, fixes_d=True, response=Real.name)


def three_classes(d: int, sharpness: float) -> Problem:
    """Return the problem of three classes whose log odds are linear, and which meet at the centre of the square.

    `sharpness` scales the log odds, so at 0 the classes are equally likely everywhere.
    """
    if d == 1:
        raise mistake("problems.too_few_dimensions", name="three_classes", least=2, d=d)
    angles = (f"{degrees}*pi/180" for degrees in (90, 210, 330))
    weights = [_parsed(f"exp({sharpness}*(cos({a})*(x1 - 0.5) + sin({a})*(x2 - 0.5)))") for a in angles]
    return from_weights(weights, note("problems.three_classes_text", sharpness=sharpness), d or 2, Marginal())


_SHARPNESS = Parameter("sharpness", "real", 8, "problems.sharpness", high=300)  # beyond it a weight can pass 1e100
# By default f's standard deviation is about 3 times the noise's in Friedman's last two, and 7 times in the next four.
NAMED = [
    _named("friedman1", _parsed("10*sin(pi*x1*x2) + 20*(x3 - 0.5)^2 + 10*x4 + 5*x5"), 10, noise=1),
    _named("friedman2", _parsed(f"sqrt({_RESISTANCE}^2 + {_REACTANCE}^2)"), 4, noise=125),
    _named("friedman3", ("arctan", _parsed(f"{_REACTANCE}/{_RESISTANCE}")), 4, noise=0.1),
    _named("blocks", _parsed(_BLOCKS), 1, noise=0.27),
    _named("bumps", _parsed(_BUMPS), 1, noise=0.095),
    _named("heavisine", _parsed("4*sin(4*pi*x1) - sign(x1 - 0.3) - sign(0.72 - x1)"), 1, noise=0.42),
    _named("doppler", _parsed("sqrt(x1*(1 - x1))*sin(2.1*pi/(x1 + 0.05))"), 1, noise=0.041),
    NamedProblem(
        "three_classes", "problems.three_classes", three_classes, (_SHARPNESS,), fixes_d=True, response=Classes.name
    ),
]
