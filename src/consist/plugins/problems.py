"""Problems made from the user's own η."""

from dataclasses import replace
from functools import partial

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import EtaError, note
from consist.plugins.rules import Function
from consist.plugins.usercode import fingerprint, seeded_globals
from consist.problems.base import Problem
from consist.problems.general import under
from consist.problems.joint import JointLaw
from consist.problems.marginals import Marginal
from consist.problems.product import product

_STEADY = 1e-3  # far above the rounding of 32-bit arithmetic


def from_callable(function: Function, d: int, law: Marginal | JointLaw, /, **values: object) -> Problem:
    text = note("problems.function", name=getattr(function, "__name__", type(function).__name__))
    # The streams leave the code out, so that moving or reformatting it changes no value.
    eta = partial(_by_rows, partial(function, **values))
    problem = under(law, partial(product, d, eta, range(d), name=f"own {values}", text=text))
    with seeded_globals(np.random.default_rng(0)):  # its values show a change in anything else that it reads
        problem = replace(problem, code=problem.code + fingerprint(function) + fingerprint(problem.probe()))
        _ask_again(problem)
    return problem


def _ask_again(problem: Problem) -> None:
    """Centring and scaling by the batch show most in the points with the highest or the lowest values."""
    x = problem.sobol_points(stream("probe"), 256)
    order = np.argsort(eta := problem.eta(x))
    for some in order[:16], order[-16:]:
        if (gap := float(np.abs(problem.eta(x[:, some]) - eta[some]).mean())) > _STEADY:
            raise EtaError(note("problems.eta_unsteady", gap=gap))


def _by_rows(function: Function, x: Array) -> Array:
    try:
        eta = np.asarray(function(x.T.copy()), float)
    except Exception as error:
        raise EtaError(note("problems.eta_raised", kind=type(error).__name__, error=str(error))) from error
    if eta.shape not in (x.shape[1:], (x.shape[1], 1)):
        raise EtaError(note("problems.eta_shape", returned=str(eta.shape), given=str(x.T.shape)))
    return eta.ravel()
