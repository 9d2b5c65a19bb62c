"""Resamplers: which training points does one tree of a forest see?

Cuts that follow the data need each point's multiplicity. Cuts that ignore the data need only the totals by cell and
label, which can be drawn directly, with the same law and far faster.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from consist.common.arrays import Array


class Resampler(Protocol):
    """A way to choose one tree's points from the training set."""

    def times(self, m: int, rng: np.random.Generator) -> Array:
        """Return an (m,) array of how often the tree sees each of m points."""

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        """Return how many points the tree sees from each group, when groups of these sizes divide the training set."""

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the indices of the points that the tree sees, in increasing order, and how often it sees each."""
        times = self.times(m, rng)
        chosen = np.flatnonzero(times)
        return chosen, times[chosen]

    def size(self, m: int) -> int:
        """Return how many points the tree sees of a training set of m, repeats included."""
        return m


@dataclass(frozen=True)
class AllPoints(Resampler):
    """The tree sees every point once."""

    def times(self, m: int, rng: np.random.Generator) -> Array:
        return np.ones(m, int)

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        return sizes


@dataclass(frozen=True)
class Bootstrap(Resampler):
    """The tree sees m draws with replacement (Breiman 1996)."""

    def times(self, m: int, rng: np.random.Generator) -> Array:
        return np.bincount(rng.integers(m, size=m), minlength=m)

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        return rng.multinomial(sizes.sum(), sizes / sizes.sum())


@dataclass(frozen=True)
class Subsample(Resampler):
    """The tree sees a points, drawn without replacement (Scornet, Biau and Vert 2015)."""

    a: int

    def times(self, m: int, rng: np.random.Generator) -> Array:
        return np.bincount(self.draw(m, rng)[0], minlength=m)

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        if sizes.sum() < 10**9:  # NumPy's limit for this law
            return rng.multivariate_hypergeometric(sizes, self.a)
        return np.diff(np.searchsorted(self.draw(sizes.sum(), rng)[0], np.cumsum(sizes)), prepend=0)

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return np.sort(rng.choice(m, self.a, replace=False, shuffle=False)), np.ones(self.a, np.int64)

    def size(self, m: int) -> int:
        return self.a


ALL_POINTS = AllPoints()
