"""The standard problems with a binary label. To add one, write its builder and list it in PROBLEMS.

twonorm, threenorm and ringnorm are Breiman's (1996), and `margin` has the margin condition of Audibert and Tsybakov
(2007) with equality. docs/problems.md defines each.
"""

from dataclasses import replace
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from consist import formula
from consist.common.parameters import Parameter
from consist.messages import Note, mistake, note
from consist.problems import named_responses
from consist.problems.base import NamedProblem, Problem
from consist.problems.marginals import Marginal
from consist.problems.mixtures import Gaussians, mixture
from consist.problems.product import ProductProblem, product


def _spherical(*means: ArrayLike, variance: float = 1) -> Gaussians:
    """Return the equal mixture of Gaussians with these means and the covariance variance·I."""
    points = np.array(means, float)
    return Gaussians(list(points), np.ones(len(points)), list(np.full_like(points, np.sqrt(variance))))


def twonorm(d: int) -> Problem:
    """Return the problem of two unit Gaussians whose means are 4 apart."""
    a = np.full(d, 2 / d**0.5)
    return mixture(note("problems.twonorm"), _spherical(a), _spherical(-a))


def threenorm(d: int) -> Problem:
    """Return the problem of twonorm's two Gaussians, as one class, against a third."""
    a, text = np.full(d, 2 / d**0.5), note("problems.threenorm")
    b = a * (-1) ** np.arange(d)
    along = a @ b / 2  # only the plane of the means matters
    plane = mixture(text, _spherical([2, 0], [-2, 0]), _spherical([along, max(4 - along**2, 0) ** 0.5]))
    return replace(mixture(text, _spherical(a, -a), _spherical(b)), reduced=plane)


def ringnorm(d: int) -> Problem:
    """Return the problem of a wide Gaussian around a narrow one."""
    from scipy.special import chndtr

    problem = mixture(note("problems.ringnorm"), _spherical(np.zeros(d), variance=4), _spherical(np.full(d, d**-0.5)))
    # The narrow class wins in a ball around 4/3 of its mean, so both errors are noncentral χ² probabilities.
    radius2 = 8 / 3 * d * np.log(2) + 4 / 9
    return replace(problem, closed_form=float(chndtr(radius2 / 4, d, 4 / 9) + 1 - chndtr(radius2, d, 1 / 9)) / 2)


def ripley(d: int) -> Problem:
    """Return Ripley's problem, with two Gaussians in each class. It lies in the plane, whatever d is given."""
    positive = _spherical([-0.3, 0.7], [0.4, 0.7], variance=0.03)
    return mixture(note("problems.ripley"), positive, _spherical([-0.7, 0.3], [0.3, 0.3], variance=0.03))


def gaussian_mixture(d: int, positive: Gaussians, negative: Gaussians, prior: float) -> Problem:
    """Return the problem in which X is the mixture `positive` in the class +1, of probability `prior`, and else
    `negative`.

    The means give the dimension, so d is not used.
    """
    if len(positive.means[0]) != len(negative.means[0]):
        raise mistake("problems.unequal_means")
    return mixture(note("problems.gaussian_mixture", prior=prior), positive, negative, prior)


def _on_cube(d: int, used: int, name: str, text: Note, eta: str, **values: float) -> ProductProblem:
    """Return the problem with X uniform on the cube and the formula `eta`, whose x is the first `used` coordinates.

    `values` are the formula's named constants. `name` identifies η in the store, and `text` describes it.
    """
    if used > d:
        raise mistake("problems.too_many_used", used=used, d=d)
    numbers = {name: Decimal(value) for name, value in values.items()}
    tree = formula.bind(formula.parse(eta, list(values), point=True), numbers)
    return product(d, tree, range(used), Marginal(), name, text)


def mease_wyner(d: int, q: float, J: int) -> Problem:
    """Return the problem whose classes a plane divides in the first J coordinates, with labels flipped at rate q."""
    text = note("problems.mease_wyner", high=1 - q, low=q, used=J, half=J / 2)
    problem = _on_cube(d, J, f"mease_wyner {q} {J}", text, "where(sum(x) > J/2, 1 - q, q)", J=J, q=q)
    return replace(problem, closed_form=min(q, 1 - q), continuous=q == 0.5)


def checkerboard(d: int, q: float, squares: int, J: int) -> Problem:
    """Return the problem whose η is q and 1 − q on alternate squares in the first J coordinates.

    Each of those axes is cut into `squares` equal parts.
    """
    text = note("problems.checkerboard", low=q, high=1 - q, squares=squares, used=J)
    eta = "where(sum(min(floor(n*x), n - 1)) % 2, 1 - q, q)"  # not shown
    problem = _on_cube(d, J, f"checkerboard {q} {squares} {J}", text, eta, n=squares, q=q)
    return replace(problem, closed_form=min(q, 1 - q), continuous=q == 0.5 or squares == 1)


def margin(d: int, alpha: float) -> Problem:
    """Return a problem with P(|2η(X) − 1| ≤ t) = t^alpha, whose classes meet on the line x1 + x2 = 1."""
    # For the mean of n ≤ 2 uniforms, T = |2·mean − 1| has the distribution function 1 − (1 − T)^n.
    eta, n = "0.5 + sign(2*mean(x) - 1) * (1 - (1 - abs(2*mean(x) - 1))^n)^(1/alpha) / 2", min(d, 2)
    problem = _on_cube(d, n, f"margin {alpha}", note("problems.margin", alpha=alpha), eta, n=n, alpha=alpha)
    return replace(problem, closed_form=0.5 / (1 + alpha), continuous=True)


_Q = Parameter("q", "real", 0.1, "choices.q", high=1)
_J = Parameter("J", "count", "min(2, d)", "choices.J", low=1)
_SQUARES = Parameter("squares", "count", 4, "choices.squares", low=1, high=10**6)
_ALPHA = Parameter("alpha", "real", 1, "choices.alpha", low=0.05, high=1000)
_MIXTURE = (
    Parameter("positive", "data", None, "choices.positive"),
    Parameter("negative", "data", None, "choices.negative"),
    Parameter("prior", "real", 0.5, "P(Y = +1)", low=1e-9, high=1 - 1e-9),
)
PROBLEMS = {
    problem.name: problem
    for problem in [
        NamedProblem("twonorm", "choices.twonorm", twonorm),
        NamedProblem("threenorm", "choices.threenorm", threenorm),
        NamedProblem("ringnorm", "choices.ringnorm", ringnorm),
        NamedProblem("ripley", "choices.ripley", ripley, fixes_d=True),
        NamedProblem("gaussian_mixture", "choices.gaussian_mixture", gaussian_mixture, _MIXTURE, fixes_d=True),
        NamedProblem("mease_wyner", "choices.mease_wyner", mease_wyner, (_Q, replace(_J, default="min(5, d)"))),
        NamedProblem("checkerboard", "choices.checkerboard", checkerboard, (_Q, _SQUARES, _J)),
        NamedProblem("margin", "choices.margin", margin, (_ALPHA,)),
        *named_responses.NAMED,
    ]
}
