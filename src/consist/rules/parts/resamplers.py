"""Resamplers: which training points does one tree of a forest see?

Cuts that follow the data need each point's multiplicity. Cuts that ignore the data need only the totals by cell and
label, which can be drawn directly, with the same law and far faster.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array


class Resampler(ABC):
    """A way to choose one tree's points from the training set."""

    def size(self, m: int) -> int:
        """Return how many points the tree sees of a training set of m, repeats included."""
        return m

    @abstractmethod
    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        """Draw how many of a tree's points come from each group, when groups of these sizes divide the training set."""

    @abstractmethod
    def within(self, n: int, seen: int, rng: np.random.Generator) -> Array:
        """Draw the (n,) numbers of times that a tree sees each point of a group of n, given their sum, `seen`."""

    def times(self, m: int, rng: np.random.Generator) -> Array:
        """Draw the (m,) numbers of times that a tree sees each of the m training points."""
        return self.within(m, self.size(m), rng)

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the indices of the points that the tree sees, in increasing order, and how often it sees each."""
        times = self.times(m, rng)
        chosen = np.flatnonzero(times)
        return chosen, times[chosen]


@dataclass(frozen=True)
class AllPoints(Resampler):
    """The tree sees every point once."""

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        return sizes

    def within(self, n: int, seen: int, rng: np.random.Generator) -> Array:
        return np.ones(n, int)


@dataclass(frozen=True)
class Bootstrap(Resampler):
    """The tree sees m draws with replacement (Breiman 1996)."""

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        return rng.multinomial(sizes.sum(), sizes / sizes.sum())

    def within(self, n: int, seen: int, rng: np.random.Generator) -> Array:
        return np.bincount(rng.integers(n, size=seen), minlength=n)


@dataclass(frozen=True)
class Subsample(Resampler):
    """The tree sees a points, drawn without replacement (Scornet, Biau and Vert 2015)."""

    a: int

    def size(self, m: int) -> int:
        return self.a

    def totals(self, sizes: Array, rng: np.random.Generator) -> Array:
        if sizes.sum() < 10**9:  # NumPy's limit for this law
            return rng.multivariate_hypergeometric(sizes, self.a)
        return np.diff(np.searchsorted(self.draw(sizes.sum(), rng)[0], np.cumsum(sizes)), prepend=0)

    def within(self, n: int, seen: int, rng: np.random.Generator) -> Array:
        return np.bincount(rng.choice(n, seen, replace=False, shuffle=False), minlength=n)

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return np.sort(rng.choice(m, self.a, replace=False, shuffle=False)), np.ones(self.a, np.int64)


ALL_POINTS = AllPoints()
