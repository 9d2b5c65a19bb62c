"""One fitted rule on a grid of pixels, saved so that the report can draw it without simulating."""

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.records.measurements import Background, Picture, encode
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial

VERSION = 1
LARGEST_M = 10**6  # beyond which no picture is made, since it takes a whole fit
_REACH = 0.02  # of the window: how wide a curve or an atom is drawn


def _grid(problem: Problem) -> tuple[Array, tuple[int, ...], list[list[float]]]:
    """Return the middles of the pixels, (d, pixels), the shape of the image, and the ends of each of its axes."""
    shape = (256,) if problem.d == 1 else (192, 192)
    window = np.tile([0.0, 1.0], (problem.d, 1))
    if not problem.bounded:
        window = np.quantile(problem.sobol_points(stream("window"), 4096), [0.002, 0.998], axis=1).T
    if isinstance(problem, GeneralProblem):
        window = np.array([span or _not_empty(*ends) for span, ends in zip(problem.spans, window, strict=True)], float)
    axes = [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(window, shape, strict=True)]
    return np.array(np.meshgrid(*axes)).reshape(problem.d, -1), shape, window.tolist()


def _not_empty(low: float, high: float) -> tuple[float, float]:
    """Return the ends of an axis, moved apart if they are equal."""
    return (low, high) if low < high else (low - 1, high + 1)


def _on_support(problem: Problem, points: Array, window: list[list[float]]) -> tuple[Array, Array]:
    """Return each pixel moved to a nearby point of X's support, (d, pixels), and a (pixels,) mask of those with one.

    The other pixels stay where they are. There η need not be a probability, and no vote is wrong. `window` holds the
    two ends of each axis of the image, and sets the scale of what is near.
    """
    if not isinstance(problem, GeneralProblem):
        return points, np.ones(points.shape[1], bool)
    from scipy.spatial import KDTree

    x, size = np.unique(problem.sobol_points(stream("support"), 2**16), axis=1), np.ptp(window, axis=1)
    distance, nearest = KDTree(x.T / size).query(points.T / size, distance_upper_bound=_REACH)
    near, moved = np.isfinite(distance), points.copy()
    moved[:, near] = x[:, nearest[near]]
    return moved, near


def _offset(problem: Problem) -> float | None:
    """Return about the median of the regression function f, or None if the response is a label.

    It is subtracted from f before the pixels are stored, since they keep only seven digits.
    """
    if problem.response.name != "real":
        return None
    return float(np.median(problem.eta(problem.sobol_points(stream("offset"), 64))))


def background(problem: Problem) -> Background:
    """Return E[Y | x] at each pixel, with NaN where X cannot be."""
    points, shape, window = _grid(problem)
    moved, near = _on_support(problem, points, window)
    offset = _offset(problem)
    known = problem.eta(moved[:, near]) - (offset or 0)
    eta = np.full((*known.shape[:-1], len(near)), np.nan, "<f4")
    eta[..., near] = known
    return Background(list(shape), window, encode(eta), offset)


def picture(rule: Rule, trial: Trial) -> Picture:
    """Return the rule's fit to the trial's training set at each pixel.

    A pixel gets the predicted class, a mark if it is on the edge of a single tree's or a grid's cell, and under squared
    loss the estimate.
    """
    points, shape, window = _grid(trial.problem)
    view = trial.at(_on_support(trial.problem, points, window)[0])
    decision = rule.learner.predict(view).decision(rule.loss)
    pixels = (decision >= 0.5 if decision.ndim == 1 else decision.argmax(axis=0) << 2).astype("u1").reshape(shape)
    view = view if view.test is points else trial.at(points)  # edges are drawn where they are
    name = rule.learner.cells(view)[0].name if isinstance(rule.learner, Ensemble) and rule.n_trees == 1 else None
    if name is not None:
        name = name.reshape(shape)
        for axis in range(len(shape)):
            pixels[np.diff(name, axis=axis, prepend=name.take([0], axis)) != 0] |= 2
    if rule.loss.name != "squared":
        return Picture(encode(pixels))
    return Picture(encode(pixels), encode((decision - (_offset(trial.problem) or 0)).astype("<f4")))
