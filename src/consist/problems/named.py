"""The standard problems. To add one, write its builder and list it in PROBLEMS.

twonorm, threenorm and ringnorm are Breiman's (1996), and `margin` has the margin condition of Audibert and Tsybakov
(2007) with equality. docs/rules.md defines each.
"""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from consist import formula
from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note, mistake, note
from consist.problems.base import NamedProblem, Problem
from consist.problems.marginals import Marginal
from consist.problems.mixtures import Gaussians, mixture
from consist.problems.product import ProductProblem, product


def _round(*means: ArrayLike, variance: float = 1) -> Gaussians:
    """An equal mixture, with the covariance variance·I."""
    points = np.array(means, float)
    return Gaussians(list(points), np.ones(len(points)), list(np.full_like(points, np.sqrt(variance))))


def twonorm(d: int) -> Problem:
    a = np.full(d, 2 / d**0.5)
    return mixture(note("problems.twonorm"), _round(a), _round(-a))


def threenorm(d: int) -> Problem:
    a, text = np.full(d, 2 / d**0.5), note("problems.threenorm")
    b = a * (-1) ** np.arange(d)
    along = a @ b / 2  # only the plane of the means matters
    plane = mixture(text, _round([2, 0], [-2, 0]), _round([along, max(4 - along**2, 0) ** 0.5]))
    return replace(mixture(text, _round(a, -a), _round(b)), reduced=plane)


def ringnorm(d: int) -> Problem:
    from scipy.special import chndtr

    problem = mixture(note("problems.ringnorm"), _round(np.zeros(d), variance=4), _round(np.full(d, d**-0.5)))
    # The narrow class wins in a ball around 4b/3, so both errors are noncentral χ² probabilities.
    radius2 = 8 / 3 * d * np.log(2) + 4 / 9
    return replace(problem, closed_form=float(chndtr(radius2 / 4, d, 4 / 9) + 1 - chndtr(radius2, d, 1 / 9)) / 2)


def ripley(d: int) -> Problem:
    positive, negative = _round([-0.3, 0.7], [0.4, 0.7], variance=0.03), _round([-0.7, 0.3], [0.3, 0.3], variance=0.03)
    return mixture(note("problems.ripley"), positive, negative)


def gaussian_mixture(d: int, positive: Gaussians, negative: Gaussians, prior: float) -> Problem:
    if len(positive.means[0]) != len(negative.means[0]):
        raise mistake("problems.unequal_means")
    return mixture(note("problems.gaussian_mixture", prior=prior), positive, negative, prior)


def _on_cube(d: int, used: int, eta: Callable[[Array], Array], name: str, text: Note) -> ProductProblem:
    if used > d:
        raise mistake("problems.too_many_used", used=used, d=d)
    return product(d, eta, range(used), Marginal(), name, text)


def _as_formula(text: str, **values: float) -> formula.Tree:
    """The same η again, for its enclosures. Its x is the coordinates that matter."""
    numbers = {name: Decimal(value) for name, value in values.items()}
    return formula.bind(formula.parse(text, list(values), point=True), numbers)


def _halves(q: float, x: Array) -> Array:
    return np.where(x.sum(axis=0) > len(x) / 2, 1 - q, q)


def mease_wyner(d: int, q: float, J: int) -> Problem:
    text = note("problems.mease_wyner", high=1 - q, low=q, used=J, half=J / 2)
    problem = _on_cube(d, J, partial(_halves, q), f"mease_wyner {q} {J}", text)
    tree = _as_formula("where(sum(x) > J/2, 1 - q, q)", J=J, q=q)
    return replace(problem, closed_form=min(q, 1 - q), continuous=q == 0.5, tree=tree)


def _chequered(q: float, squares: int, x: Array) -> Array:
    return np.where((x * squares).astype(int).sum(axis=0) % 2, 1 - q, q)


def checkerboard(d: int, q: float, squares: int, J: int) -> Problem:
    text = note("problems.checkerboard", low=q, high=1 - q, squares=squares, used=J)
    problem = _on_cube(d, J, partial(_chequered, q, squares), f"checkerboard {q} {squares} {J}", text)
    tree = _as_formula("where(sum(min(floor(n*x), n - 1)) % 2, 1 - q, q)", n=squares, q=q)
    return replace(problem, closed_form=min(q, 1 - q), continuous=q == 0.5 or squares == 1, tree=tree)


def _graded(alpha: float, x: Array) -> Array:
    t = 2 * x.mean(axis=0) - 1
    uniform = 1 - (1 - np.abs(t)) ** len(x)  # the distribution function of |t|
    return np.asarray(0.5 + np.sign(t) * uniform ** (1 / alpha) / 2)


def margin(d: int, alpha: float) -> Problem:
    problem = _on_cube(d, min(d, 2), partial(_graded, alpha), f"margin {alpha}", note("problems.margin", alpha=alpha))
    text = "0.5 + sign(2*mean(x) - 1) * (1 - (1 - abs(2*mean(x) - 1))^n)^(1/alpha) / 2"
    tree = _as_formula(text, n=min(d, 2), alpha=alpha)
    return replace(problem, closed_form=0.5 / (1 + alpha), continuous=True, tree=tree)


def _used(default: str) -> Parameter:
    return Parameter("J", "count", default, "choices.J", low=1)


_Q = Parameter("q", "real", 0.1, "choices.q", high=1)
PROBLEMS = {
    problem.name: problem
    for problem in [
        NamedProblem("twonorm", "choices.twonorm", twonorm),
        NamedProblem("threenorm", "choices.threenorm", threenorm),
        NamedProblem("ringnorm", "choices.ringnorm", ringnorm),
        NamedProblem("ripley", "choices.ripley", ripley, fixes_d=True),
        NamedProblem(
            "gaussian_mixture",
            "choices.gaussian_mixture",
            gaussian_mixture,
            (
                Parameter("positive", "data", None, "choices.positive"),
                Parameter("negative", "data", None, "choices.negative"),
                Parameter("prior", "real", 0.5, "P(Y = +1)", low=1e-9, high=1 - 1e-9),
            ),
            fixes_d=True,
        ),
        NamedProblem("mease_wyner", "choices.mease_wyner", mease_wyner, (_Q, _used("min(5, d)"))),
        NamedProblem(
            "checkerboard",
            "choices.checkerboard",
            checkerboard,
            (_Q, Parameter("squares", "count", 4, "choices.squares", low=1, high=10**6), _used("min(2, d)")),
        ),
        NamedProblem(
            "margin",
            "choices.margin",
            margin,
            (Parameter("alpha", "real", 1, "choices.alpha", low=0.05, high=1000),),
        ),
    ]
}
