"""A class of a `gaussian_mixture`, from {means, weights, covariances} as a user writes it."""

from typing import Any

import numpy as np

from consist.common.arrays import ROUNDING, Array
from consist.messages import Note, mistake, note, unknown
from consist.problems.mixtures import Gaussians


def read_class(name: str, given: Any) -> Gaussians:
    """Return the mixture of Gaussians that is the law of X in one class. Errors call the class `name`.

    `given` is a dict of `means`, shape (components, d), and optionally `weights` (equal by default) and `covariances`
    (1 by default; one number for all components, or a list with an entry for each).
    """
    if not isinstance(given, dict) or "means" not in given:
        raise mistake("mixtures.no_means", name=name)
    given = {str(key).lower(): value for key, value in given.items()}
    for key in given.keys() - {"means", "weights", "covariances"}:
        raise unknown("kinds.key", key, ["means", "weights", "covariances"])
    means = _numbers(given["means"], note("mixtures.part", name=name, key="means"))
    if means.ndim != 2 or not means.size:
        raise mistake("mixtures.means", name=name)
    weights = _numbers(given.get("weights", [1] * len(means)), note("mixtures.part", name=name, key="weights"))
    if weights.shape != (len(means),) or weights.min() <= 0:
        raise mistake("mixtures.weights", name=name, count=len(means))
    covariances = given.get("covariances", 1)
    covariances = covariances if isinstance(covariances, list) else [covariances] * len(means)
    if len(covariances) != len(means):
        raise mistake("mixtures.covariances", name=name, count=len(means))
    roots = [_square_root(_numbers(one, note("mixtures.a_covariance")), means.shape[1]) for one in covariances]
    return Gaussians(list(means), weights, roots)


def _numbers(given: Any, what: Note) -> Array:
    """Return nested lists as an array of finite floats, or raise a ConfigError that calls them `what`."""
    try:
        return np.asarray_chkfinite(given, float)
    except (ValueError, TypeError, OverflowError):
        raise mistake("mixtures.not_numbers", what=what) from None


def _square_root(covariance: Array, d: int) -> Array:
    """Return a square root of a covariance that is given as one variance, d variances or a (d, d) matrix.

    If the covariance is diagonal it is the (d,) standard deviations, and otherwise the (d, d) Cholesky factor. One that
    is not positive definite raises a ConfigError.
    """
    if covariance.shape == (d, d) and np.array_equal(covariance, np.diag(covariance.diagonal())):
        covariance = covariance.diagonal()
    if covariance.shape in ((), (d,)) and covariance.min() > 0:
        return np.asarray(np.sqrt(covariance) * np.ones(d))
    symmetric = covariance.shape == (d, d) and np.allclose(covariance, covariance.T, atol=0)
    if symmetric and np.linalg.eigvalsh(covariance)[0] > ROUNDING * covariance.max():
        return np.linalg.cholesky(covariance)
    raise mistake("mixtures.not_a_covariance", value=str(covariance.tolist()), d=d)
