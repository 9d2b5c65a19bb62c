"""Response: what kind of value is Y, and how is it drawn at a point?

A local rule averages Y over a neighbourhood of x, whatever Y is. So the rest of the program needs only the mean
η(x) = E[Y | X = x], the variance of Y around it, and the numbers to average. A response supplies these.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from consist.common.arrays import Array


@dataclass(frozen=True)
class Response(ABC):
    """A kind of Y. Two instances are equal if they describe the same kind."""

    name: ClassVar[str]  # as the stored plan has it
    bytes_per_point: ClassVar[int]  # of the array y in a training set

    @abstractmethod
    def draw(self, rng: np.random.Generator, eta: Array) -> Array:
        """Return one independent value of Y, shape (n,), for each of the n points whose means are `eta`."""

    @abstractmethod
    def variance(self, eta: Array) -> Array:
        """Return the variance of Y, shape (n,), at the n points whose means are `eta`."""

    def columns(self, y: Array) -> Array:
        """Return the array whose weighted totals a cell keeps. Its mean at a point is η, and it has η's shape."""
        return y


@dataclass(frozen=True)
class Binary(Response):
    """A label that is +1 with probability η(x). The array y is boolean, with True for +1, and η has shape (n,)."""

    name, bytes_per_point = "binary", 1

    def draw(self, rng: np.random.Generator, eta: Array) -> Array:
        return rng.random(len(eta)) < eta

    def variance(self, eta: Array) -> Array:
        return np.asarray(eta * (1 - eta))
