"""Means over X of a function of η, such as the Bayes risk R*.

The method is randomised quasi-Monte Carlo: each scramble of the Sobol points gives an independent, unbiased estimate.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.streams import stream
from consist.messages import note
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.problems.losses import Loss, ZeroOne
from consist.records.measurements import Risks

SCRAMBLES = 8  # independent estimates, whose spread gives the standard error


def _points(problem: Problem) -> int:
    """Return the number of Sobol points in one estimate of a mean over X: fewer in many dimensions, to save memory."""
    return 2**17 if problem.d <= 50 else 2**13


def means(problem: Problem, *functions: Callable[[Array, Array], Array]) -> Array:
    """Return `SCRAMBLES` independent quasi-Monte Carlo estimates of E g(η(X), Var(Y | X)) for each g in `functions`.

    The shape is (functions, SCRAMBLES).
    """
    n, problem = _points(problem), problem.in_fewest_dimensions()
    found = np.zeros((len(functions), SCRAMBLES))
    for scramble in range(SCRAMBLES):
        x = problem.sobol_points(stream("risks", scramble), n)
        eta = np.concatenate([problem.eta(x[:, part]) for part in slices(n, 2**14)], axis=-1)
        variance = problem.response.variance(eta) if problem.noise is None else problem.variance(x)
        found[:, scramble] = [function(eta, variance).mean() for function in functions]
    return found


def risks(problem: Problem, loss: Loss) -> Risks:
    """Return R* with its standard error and its method, and the limit of 1-NN's excess (Cover and Hart 1967)."""
    if problem.noise is None:
        exact = problem.closed_form if loss == ZeroOne() else None
        bayes, nearest = means(problem, loss.bayes, partial(loss.knn_limit_excess, 1))
    else:  # R* is the mean variance of the noise, and 1-NN adds that once more
        exact = None if problem.noise.constant is None else problem.noise.constant**2
        bayes = nearest = means(problem.noise, lambda sd, _: sd**2)[0] if exact is None else np.array(exact)
    if exact is not None:
        return Risks(exact, 0.0, note("stored.closed_form").words("en"), float(nearest.mean()))
    drawn = isinstance(problem, GeneralProblem) and not problem.law.even
    method = note("stored.monte_carlo" if drawn else "stored.quadrature", scrambles=SCRAMBLES, points=_points(problem))
    error = float(bayes.std(ddof=1) / SCRAMBLES**0.5)
    return Risks(float(bayes.mean()), error, method.words("en"), float(nearest.mean()))
