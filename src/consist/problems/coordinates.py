"""Independent coordinates, each with a law of its own.

Together they act as one `Marginal`, whose methods treat row j of their arrays by law j.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note
from consist.problems.joint import describe
from consist.problems.marginals import Marginal


@dataclass(frozen=True)
class Coordinates(Marginal):
    """The product of several laws on the line, one for each coordinate."""

    laws: tuple[Marginal, ...]

    @property
    def bounded(self) -> bool:  # type: ignore[override]
        """Return whether every coordinate lies in [0, 1]."""
        return all(law.bounded for law in self.laws)

    def __str__(self) -> str:
        return " × ".join(map(str, self.laws))

    def text(self) -> Note:
        return describe(self.laws)

    def on(self, axes: Sequence[int]) -> Marginal:
        """Return the law of the coordinates in `axes` alone, counted from 0."""
        return independent([self.laws[j] for j in axes])

    def curved(self, rows: int) -> Array:
        """Return whether each coordinate's law is other than uniform, shape (d,). `rows` is not used."""
        return np.array([law.curved(1)[0] for law in self.laws])

    def cube(self, x: Array) -> Array:
        return self._by_law(lambda law: law.cube, x)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """Return independent points in an array of the `shape` (d, n), whose row j follows law j."""
        return np.vstack([law.draw(rng, (1, shape[1])) for law in self.laws])

    def at_quantile(self, v: Array) -> Array:
        """Return each coordinate's quantile function at the probabilities v of shape (d, n), in the same shape."""
        return self._by_law(lambda law: law.at_quantile, v)

    def cdf(self, u: Array) -> Array:
        """Return each coordinate's distribution function at the (d, n) points u of the cube, in the same shape."""
        return self._by_law(lambda law: law.cdf, u)

    def interval_mass(self, u: Array, reach: Array) -> Array:
        """Return each coordinate's probability between u and u + reach on the cube's scale. All shapes are (d, n)."""
        return self._by_law(lambda law: law.interval_mass, u, reach)

    def _by_law(self, method: Callable[[Marginal], Callable[..., Array]], *arrays: Array) -> Array:
        """Return `method(law)` of the arrays, where each row is given to its own law. The result has their shape."""
        found = np.empty(np.broadcast_shapes(*(array.shape for array in arrays)))
        for law in set(self.laws):
            rows = np.array([own == law for own in self.laws])  # a mask, so that a wrong number of rows raises
            found[rows] = method(law)(*(array[rows] for array in arrays))
        return found


def independent(laws: Sequence[Marginal]) -> Marginal:
    """Return the law of independent coordinates with these laws, which is the one law if they all share it."""
    return laws[0] if len(set(laws)) == 1 else Coordinates(tuple(laws))
