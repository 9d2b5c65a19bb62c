"""Problems whose η is a user's Python function, which takes an (n, d) array and returns n probabilities."""

from dataclasses import replace
from functools import partial

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import EtaError, note
from consist.plugins.fingerprints import fingerprint
from consist.plugins.generators import seeded_globals
from consist.plugins.rules import Function
from consist.problems.base import Problem
from consist.problems.general import under
from consist.problems.joint import JointLaw
from consist.problems.marginals import Marginal
from consist.problems.product import product

_TOLERANCE = 1e-3  # for two values of η at one point; far above the rounding of 32-bit arithmetic


def from_callable(function: Function, d: int, law: Marginal | JointLaw, /, **values: object) -> Problem:
    """Return the problem in d dimensions where X has this law and η(X) is `function(X, **values)`."""
    text = note("problems.function", name=getattr(function, "__name__", type(function).__name__))
    # The streams leave the code out, so that moving or reformatting it changes no value.
    eta = partial(_evaluate, partial(function, **values))
    problem = under(law, partial(product, d, eta, range(d), name=f"own {values}", text=text))
    with seeded_globals(np.random.default_rng(0)):  # its values show a change in anything else that it reads
        problem = replace(problem, code=problem.code + fingerprint(function) + fingerprint(problem.probe()))
        _check_pointwise(problem)
    return problem


def _check_pointwise(problem: Problem) -> None:
    """Refuse an η whose value at a point is random, or depends on the other points of the call.

    Centring and scaling by the batch show most in the points with the highest or the lowest values.
    """
    x = problem.sobol_points(stream("probe"), 256)
    order = np.argsort(eta := problem.eta(x))
    for some in order[:16], order[-16:]:
        if (gap := float(np.abs(problem.eta(x[:, some]) - eta[some]).mean())) > _TOLERANCE:
            raise EtaError(note("problems.eta_unsteady", gap=gap))


def _evaluate(function: Function, x: Array) -> Array:
    """Return the (n,) values of a user's function at the (d, n) points x, which it gets as rows."""
    try:
        eta = np.asarray(function(x.T.copy()), float)
    except Exception as error:
        raise EtaError(note("problems.eta_raised", kind=type(error).__name__, error=str(error))) from error
    if eta.shape not in (x.shape[1:], (x.shape[1], 1)):
        raise EtaError(note("problems.eta_shape", returned=str(eta.shape), given=str(x.T.shape)))
    return eta.ravel()
