"""Problems that a user's Python function defines. It takes an (n, d) array, and returns a value for each row.

The value is η, the regression function f, the standard deviation of the noise, or a row of weights of the classes.
"""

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
from consist.problems.responses import BINARY, MOST_CLASSES, Classes, NoiseLevel, Real

RESPONSES = {"eta": BINARY, "f": Real(), "noise": NoiseLevel()}  # which check the values of each key's function
_TOLERANCE = 1e-3  # for two values at one point, as a share of their range; far above 32-bit rounding
_PROBES = 256  # more than there can be classes, so that rows are not taken for columns


def from_callable(function: Function, key: str, d: int, law: Marginal | JointLaw, /, **values: object) -> Problem:
    """Return the problem in d dimensions where X has this `law`, and Y follows a user's `function(X, **values)`.

    The function takes (n, d) rows. `key` says what it returns: "eta" for P(Y = +1 | x), "f" for a real mean, "noise"
    for a standard deviation, or "classes" for (n, K) class weights. It is tried at once, and a fault raises an
    EtaError.
    """
    name = getattr(function, "__name__", type(function).__name__)
    text = note("problems.function", name=name) if key == "eta" else note("plugins.function", key=key, name=name)
    # The streams leave the code out, so that moving or reformatting it changes no value.
    eta = partial(_evaluate, partial(function, **values), key)
    build = partial(product, d, eta, range(d), name=f"own {values}", text=text)
    with seeded_globals(np.random.default_rng(0)):
        x = under(law, build).sobol_points(stream("probe"), _PROBES)
        problem = under(law, partial(build, response=RESPONSES.get(key) or Classes(len(eta(x)))))
        # Its values show a change in anything else that it reads.
        problem = replace(problem, code=problem.code + fingerprint(function) + fingerprint(problem.probe()))
        _check_pointwise(problem, key, x)
    return problem


def _check_pointwise(problem: Problem, key: str, x: Array) -> None:
    """Raise an EtaError if the problem's function is random, or if its value at a point depends on the other points.

    It is evaluated at the (d, n) points x, and again at those with the highest and the lowest values, in which centring
    or scaling by the batch shows most. `key` names the function in the error.
    """
    eta = np.atleast_2d(problem.eta(x))
    scale = np.ptp(eta) + _TOLERANCE * np.abs(eta).max() if isinstance(problem.response, Real) else 1
    order = np.argsort(eta[0])
    for some in order[:16], order[-16:]:
        if (gap := float(np.abs(problem.eta(x[:, some]) - eta[:, some]).mean())) > _TOLERANCE * scale:
            raise EtaError(note("plugins.unsteady", key=key, gap=gap))


def _evaluate(function: Function, key: str, x: Array) -> Array:
    """Return a user's function at the (d, n) points x, which it gets as rows: shape (n,), or (K, n) for `classes`."""
    try:
        eta = np.asarray(function(x.T.copy()), float)
    except Exception as error:
        raise EtaError(note("plugins.function_raised", key=key, kind=type(error).__name__, error=str(error))) from error
    n, shapes = x.shape[1], {"returned": str(eta.shape), "given": str(x.T.shape)}
    if key == "classes":
        if eta.shape[:-1] != (n,) or not 2 <= eta.shape[1] <= MOST_CLASSES:
            raise EtaError(note("plugins.weights_shape", **shapes, limit=MOST_CLASSES))
        return eta.T
    if eta.shape not in ((n,), (n, 1)):
        raise EtaError(note("plugins.function_shape", key=key, **shapes))
    return eta.ravel()
