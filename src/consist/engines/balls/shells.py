"""Shells: the law of (distance from x, Y) within a ball, on a grid of distances.

Each pair of quadrature nodes stands for one thin shell. A single shell's mean of η is then rough, but a sum over the
shells is a quadrature of the whole ball, and only such sums reach the loss.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.balls.geometry import Nodes
from consist.problems.product import ProductProblem


class Shells(NamedTuple):
    """n balls, each cut into thin shells with their masses and their moments of Y. Each array has shape (n, shells)."""

    mass: Array
    distance: Array
    offset: Array  # the mean of Y in the shell, less η(x)
    variance: Array  # of Y in the shell
    pair: Array  # the number of its pair of nodes

    @staticmethod
    def of(problem: ProductProblem, nodes: Nodes, eta: Array) -> "Shells":
        """Return a shell for each pair of quadrature nodes, in the nodes' order. `eta` is η at the balls' n centres."""
        places = nodes.place.reshape(problem.d, -1)
        values, noise = problem.eta(places), 0 if problem.noise is None else problem.noise.eta(places)
        offset = values.reshape(nodes.mass.shape) - eta[:, None]
        variance = problem.response.variance(values, noise).reshape(offset.shape)
        mass, offset, variance = _pooled(nodes.mass, offset, variance, 0)
        return Shells(mass, nodes.distance, offset, variance, np.indices(mass.shape)[1])

    def take(self, index: Array) -> "Shells":
        """Return for each ball the shells with these indices, which have shape (n, any)."""
        flat = index + self.mass.shape[1] * np.arange(len(index))[:, None]
        return Shells(*(part.take(flat) for part in self))

    def pooled(self) -> "Shells":
        """Return each ball as a single shell, which is all that equal weights can tell of it."""
        mass, offset, variance = (part[:, None] for part in _pooled(self.mass, self.offset, self.variance, 1))
        return Shells(mass, self.distance[:, :1], offset, variance, self.pair[:, :1])


def shares(amounts: Array, axis: int = 1) -> Array:
    """Return the nonnegative amounts scaled to sum to 1 along an axis, or zeros where their sum is 0."""
    return np.asarray(amounts / (amounts.sum(axis, keepdims=True) + TINY))


def _pooled(mass: Array, offset: Array, variance: Array, axis: int) -> tuple[Array, Array, Array]:
    """Return the total mass, the mean and the variance of a mixture whose components lie along `axis`.

    The components have these masses, the means `offset`, and these variances.
    """
    share = shares(mass, axis)
    mean = np.sum(share * offset, axis, keepdims=True)
    return mass.sum(axis), mean.squeeze(axis), np.sum(share * (variance + (offset - mean) ** 2), axis)
