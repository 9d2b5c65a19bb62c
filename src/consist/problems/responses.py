"""Response: what kind of value is Y, and how is it drawn at a point?

A local rule averages Y over a neighbourhood of x, whatever Y is. So the rest of the program needs only the mean
η(x) = E[Y | X = x], the variance of Y around it, and the numbers to average. A response supplies these.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from consist.common.arrays import Array
from consist.messages import EtaError, note

MOST_CLASSES = 100  # a class's number must fit in a byte, and every cell keeps a total for each class
_ROUNDING = 1e-12  # 0.1 + 0.9 need not be exactly 1
_LARGEST = 1e60  # of a real value, whose fourth power enters the standard error of a squared error

PointInWords = Callable[[int], str]  # from the number of a point to "x1 = 0.5, x2 = 0.25"


@dataclass(frozen=True)
class Response(ABC):
    """A kind of Y. Two instances are equal if they describe the same kind."""

    name: ClassVar[str]  # as the stored plan has it
    bytes_per_point: ClassVar[int]  # of the array y in a training set
    span: ClassVar[tuple[float, float]] = 0, 1  # in which η lies

    @abstractmethod
    def checked(self, values: Array, point: PointInWords) -> Array:
        """Return η from the values of the user's formula or function, or raise an EtaError at the worst point.

        `point(i)` describes point i for that error.
        """

    @abstractmethod
    def draw(self, rng: np.random.Generator, eta: Array, noise: Array | float = 0) -> Array:
        """Return one independent value of Y, shape (n,), for each of the n points whose means are `eta`.

        `noise` is the standard deviation of a real response. The law of a label follows from η alone.
        """

    def variance(self, eta: Array, noise: Array | float = 0) -> Array:
        """Return the variance of Y, shape (n,), at the n points whose means are `eta`."""
        return np.asarray(eta * (1 - eta))

    def columns(self, y: Array) -> Array:
        """Return the (n,) responses y as numbers whose mean is η: y itself, or (K, n) indicators for K classes."""
        return y


def _within(values: Array, low: float, high: float, code: str, point: PointInWords, **more: object) -> Array:
    """Return the values, shape (n,), if all lie in [low, high] up to rounding. Else raise an EtaError for the furthest.

    `code` names its message, `point(i)` describes point i, and `more` fills the message's other fields.
    """
    if not (values.min() >= low - _ROUNDING and values.max() <= high + _ROUNDING):
        worst = int(np.maximum(low - values, values - high).argmax())  # a NaN counts as the largest
        value = f"{values[worst]:.10g}".replace("nan", "NaN")
        raise EtaError(note(code, value=value, point=point(worst), **more))
    return values


@dataclass(frozen=True)
class Binary(Response):
    """A label that is +1 with probability η(x). The array y is boolean, with True for +1, and η has shape (n,)."""

    name, bytes_per_point = "binary", 1

    def checked(self, values: Array, point: PointInWords) -> Array:
        """Return the values if all are probabilities, or raise an EtaError at the worst one, i, which `point(i)`
        describes.
        """
        return _within(values, 0, 1, "problems.not_a_probability", point)

    def draw(self, rng: np.random.Generator, eta: Array, noise: Array | float = 0) -> Array:
        return rng.random(len(eta)) < eta


BINARY = Binary()


@dataclass(frozen=True)
class Real(Response):
    """Y = f(x) + σ(x)·ε, where ε has mean 0 and variance 1. The array y is float64, and η is f, of shape (n,)."""

    df: float = math.inf  # ε is a scaled Student's t with these degrees of freedom, over 2; or else Gaussian
    name, bytes_per_point, span = "real", 8, (-math.inf, math.inf)

    def checked(self, values: Array, point: PointInWords) -> Array:
        """Return the values if none is NaN or huge, or raise an EtaError at the worst one, i, which `point(i)`
        describes.
        """
        return _within(values, -_LARGEST, _LARGEST, "problems.bad_f", point)

    def draw(self, rng: np.random.Generator, eta: Array, noise: Array | float = 0) -> Array:
        if self.df == math.inf:
            return np.asarray(eta + noise * rng.standard_normal(len(eta)))
        return np.asarray(eta + noise * math.sqrt(1 - 2 / self.df) * rng.standard_t(self.df, len(eta)))

    def variance(self, eta: Array, noise: Array | float = 0) -> Array:
        return np.full(len(eta), np.square(noise), float)


@dataclass(frozen=True)
class NoiseLevel(Real):
    """Marks a function of x as the standard deviation σ(x) of a real response, which cannot be negative."""

    span = 0, math.inf

    def checked(self, values: Array, point: PointInWords) -> Array:
        """Return the values if none is negative, NaN or huge, or raise an EtaError at the worst one, described by
        `point`.
        """
        return _within(values, 0, _LARGEST, "problems.bad_noise", point)


@dataclass(frozen=True)
class Classes(Response):
    """One of k classes. The array y is uint8 and counts them from 0, and η holds their probabilities, shape (k, n).

    The variance is summed over the indicators of the classes, which gives Gini's impurity 1 − Σ η_j².
    """

    k: int
    name, bytes_per_point = "classes", 1

    def checked(self, values: Array, point: PointInWords) -> Array:
        """Return the probabilities that are proportional to the weights `values`, of shape (k, n)."""
        for number, weight in enumerate(values, 1):
            _within(weight, 0, np.finfo(float).max / MOST_CLASSES, "problems.bad_weight", point, number=number)
        weights = np.maximum(values, 0)
        if not (total := weights.sum(axis=0)).all():
            raise EtaError(note("problems.no_weight", point=point(int(total.argmin()))))
        return np.asarray(weights / total)

    def draw(self, rng: np.random.Generator, eta: Array, noise: Array | float = 0) -> Array:
        """Return a class, counted from 0, for each of n points, drawn with the (k, n) probabilities `eta`."""
        return np.asarray((rng.random(eta.shape[1]) >= eta[:-1].cumsum(axis=0)).sum(axis=0, dtype=np.uint8))

    def variance(self, eta: Array, noise: Array | float = 0) -> Array:
        """Return Gini's impurity 1 − Σ η_j², shape (n,), of the (k, n) probabilities `eta`."""
        return np.asarray(super().variance(eta).sum(axis=0))

    def columns(self, y: Array) -> Array:
        """Return the indicators of the classes, a boolean array of shape (k, n)."""
        return np.asarray(y == np.arange(self.k)[:, None])
