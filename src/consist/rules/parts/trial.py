"""One replicate's data, which every rule of that replicate shares: a training set, and test points.

Sharing the data pairs the rules, so that their differences are measured precisely. Work that several rules need, such
as a k-d tree of the training set, is done once and kept with the data.
"""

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
CHUNK = 2**17  # points drawn and counted at a time, so that they stay in the processor's cache
DESCRIBED_TREES = 4  # the diagnostics look at so many of a forest's trees
_FIRST_DRAW = 2**8  # points of a growing sample


class _Caching:
    """An object that keeps what has been computed from it."""

    def __init__(self) -> None:
        self._cache: dict[Hashable, object] = {}

    def cached(self, make: Callable[[Self, *Arguments], T], *arguments: *Arguments) -> T:
        """Return `make(self, *arguments)`, which is computed once and kept as long as this object."""
        if (make, arguments) not in self._cache:
            self._cache[make, arguments] = make(self, *arguments)
        return cast(T, self._cache[make, arguments])


class Sample(_Caching):
    """A training set of m points, which is drawn when it is first needed, with the replicate's random streams."""

    kept_trees: float = DESCRIBED_TREES  # of each fitted forest; the others are grown again for new test points

    def __init__(self, problem: Problem, m: int, seed: int, replicate: int) -> None:
        super().__init__()
        self.problem, self.m = problem, m
        self._coordinates: tuple[object, ...] = (seed, problem.key, m, replicate)

    def stream(self, *name: object) -> np.random.Generator:
        """Return a new generator, whose numbers follow from the name, the seed, the problem, m and the replicate."""
        return stream(*self._coordinates, *name)

    @cached_property
    def chunks(self) -> list[tuple[Array, Array]]:
        """Return the training set in pieces, each of (d, n) points with their (n,) responses."""
        rng = self.stream("train")
        return [self.problem.draw(rng, part.stop - part.start) for part in slices(self.m, CHUNK)]

    @cached_property
    def whole(self) -> tuple[Array, Array]:
        """Return the (d, m) points and their (m,) responses, in one piece."""
        x, y = zip(*self.chunks, strict=True)
        joined, ends = np.concatenate(y), np.cumsum([len(part) for part in y])
        self.chunks = list(zip(x, np.split(joined, ends[:-1]), strict=True))  # views, so that y is stored once
        return np.ascontiguousarray(np.hstack(x)), joined

    def rows(self) -> tuple[Array, Array]:
        """Return a fresh copy in scikit-learn's form: X is (m, d), and y is ±1, a real number or a class from 0."""
        x, y = zip(*self.chunks, strict=True)
        X, joined = np.concatenate([part.T for part in x]), np.concatenate(y)
        return X, np.where(joined, 1, -1) if joined.dtype == bool else joined.astype(np.result_type(joined, int))

    def holding(self, x: Array, y: Array, *name: object) -> "Sample":
        """Return a copy of this sample that holds the (d, n) points x and the responses y in place of its own.

        It shares this sample's random streams, unless a `name` is given to make them differ.
        """
        other = copy(self)
        other.chunks, other.whole, other.m, other._cache = [(x, y)], (np.ascontiguousarray(x), y), len(y), {}
        other._coordinates += name
        return other

    def kept(self, fit: Callable[[Self, *Arguments], T], i: int, *arguments: *Arguments) -> T:
        """Return `fit(self, *arguments)`, which fits tree number i of a forest. It is cached if i < `kept_trees`."""
        return self.cached(fit, *arguments) if i < self.kept_trees else fit(self, *arguments)


class GrowingSample(Sample):
    """The first m points of the replicate's one endless sample. No stream depends on m, so samples are nested."""

    def __init__(self, problem: Problem, m: int, seed: int, replicate: int) -> None:
        super().__init__(problem, m, seed, replicate)
        self._coordinates = (seed, problem.key, 0, replicate)  # no other sample has m = 0

    @cached_property
    def chunks(self) -> list[tuple[Array, Array]]:
        """Return the first m points of the endless sample in pieces, each of (d, n) points with their (n,) responses.

        They come from draws of fixed sizes, since a draw of n points need not begin with a draw of fewer.
        """
        rng, found, drawn = self.stream("train"), [], 0
        while drawn < self.m:
            x, y = self.problem.draw(rng, min(max(drawn, _FIRST_DRAW), CHUNK))
            found.append((x[:, : self.m - drawn], y[: self.m - drawn]))
            drawn += len(y)
        small = (CHUNK // _FIRST_DRAW).bit_length()  # the draws that make up the first chunk
        first = np.hstack([x for x, _ in found[:small]]), np.hstack([y for _, y in found[:small]])
        return [(np.ascontiguousarray(x), y) for x, y in (first, *found[small:])]


class Trial(_Caching):
    """A training set together with the test points at which rules are scored."""

    def __init__(self, sample: Sample, test_points: int) -> None:
        super().__init__()
        self.sample, self.test_points = sample, test_points
        self.problem, self.stream = sample.problem, sample.stream

    @cached_property
    def test(self) -> Array:
        """Return the (d, test_points) test points, which follow the law of X and are spread by a Sobol sequence."""
        return self.problem.sobol_points(self.stream("test"), self.test_points)

    @cached_property
    def eta(self) -> Array:
        """Return η at the n test points, with shape (n,), or (K, n) for K classes."""
        return self.problem.eta(self.test)

    def at(self, test: Array) -> "Trial":
        """Return a trial with the same training set and these (d, n) test points."""
        other = Trial(self.sample, test.shape[1])
        other.test = test
        return other
