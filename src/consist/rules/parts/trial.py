"""One replicate's data, which every rule of that replicate shares."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import cached_property
from typing import Self, TypeVar, TypeVarTuple, cast

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.streams import stream
from consist.problems.base import Problem

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
CHUNK = 2**17  # points drawn and counted at a time, so that they stay in the cache
_FIRST_DRAW = 2**8  # points of a growing sample


class _Owner:
    def __init__(self) -> None:
        self._owned: dict[Hashable, object] = {}

    def cached(self, make: Callable[[Self, *Arguments], T], *arguments: *Arguments) -> T:
        """`make(self, *arguments)`, made once for all rules and kept as long as this object."""
        if (make, arguments) not in self._owned:
            self._owned[make, arguments] = make(self, *arguments)
        return cast(T, self._owned[make, arguments])


class Sample(_Owner):
    """The training set. It owns what is fitted to it, and names the replicate's random streams."""

    def __init__(self, problem: Problem, m: int, seed: int, replicate: int) -> None:
        super().__init__()
        self.problem, self.m = problem, m
        self._coordinates = (seed, problem.key, m, replicate)

    def stream(self, *name: object) -> np.random.Generator:
        return stream(*self._coordinates, *name)

    @cached_property
    def chunks(self) -> list[tuple[Array, Array]]:
        """In pieces (x, y), where y says whether the label is +1."""
        rng = self.stream("train")
        return [self.problem.draw(rng, part.stop - part.start) for part in slices(self.m, CHUNK)]

    def rows(self) -> tuple[Array, Array]:
        """A fresh copy in scikit-learn's form: X is (m, d), and y is ±1."""
        x, y = zip(*self.chunks, strict=True)
        return np.concatenate([part.T for part in x]), np.where(np.concatenate(y), 1, -1)

    def repeated(self, times: Array) -> "Sample":
        """Each point as many times as given."""
        (x, y), other = self.rows(), copy(self)
        other.chunks = [(np.repeat(x.T, times, axis=1), np.repeat(y > 0, times))]
        other.m, other._owned = int(times.sum()), {}
        return other


class GrowingSample(Sample):
    """The first m points of the replicate's one endless sample. No stream depends on m, so a path keeps its seeds."""

    def __init__(self, problem: Problem, m: int, seed: int, replicate: int) -> None:
        super().__init__(problem, m, seed, replicate)
        self._coordinates = (seed, problem.key, 0, replicate)  # no other sample has m = 0

    @cached_property
    def chunks(self) -> list[tuple[Array, Array]]:
        """A law's draw of n points need not begin with its draw of fewer, so the sizes of the draws are fixed."""
        rng, found, drawn = self.stream("train"), [], 0
        while drawn < self.m:
            x, y = self.problem.draw(rng, min(max(drawn, _FIRST_DRAW), CHUNK))
            found.append((x[:, : self.m - drawn], y[: self.m - drawn]))
            drawn += len(y)
        small = (CHUNK // _FIRST_DRAW).bit_length()  # the draws that make up the first chunk
        first = np.hstack([x for x, _ in found[:small]]), np.hstack([y for _, y in found[:small]])
        return [(np.ascontiguousarray(x), y) for x, y in (first, *found[small:])]


class Trial(_Owner):
    """A training set seen from some test points. It owns what depends on them."""

    def __init__(self, sample: Sample, test_points: int) -> None:
        super().__init__()
        self.sample, self.test_points = sample, test_points
        self.problem, self.stream = sample.problem, sample.stream

    @cached_property
    def test(self) -> Array:
        return self.problem.sobol_points(self.stream("test"), self.test_points)

    @cached_property
    def eta(self) -> Array:
        return self.problem.eta(self.test)

    def at(self, test: Array) -> "Trial":
        """The same training set, seen from other test points."""
        other = Trial(self.sample, test.shape[1])
        other.test = test
        return other
