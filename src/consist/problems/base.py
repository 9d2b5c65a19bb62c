"""Problem: what is the law of (X, Y)?

It is a law μ of X together with a known regression function η(x) = E[Y | X = x]. For a binary label, η(x) is
P(Y = +1 | X = x). The Bayes rule then says +1 where η ≥ ½, and no rule has a lower risk than its R* = E min(η, 1 − η)
(the textbook, section 6.1). For a real response η is the function that a config calls f, and for several classes it
is the vector of their probabilities: see `responses`.

A set of n points is always an array of shape (d, n).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.common.streams import stream
from consist.messages import Note, note
from consist.problems.responses import BINARY, Classes, Real, Response

PROBE_POINTS = 4096  # at which η is checked before any work; later values are checked as they come
NOISE_OVER_ERROR = 5  # a cell's mean of η is this much more precise than its mean of Y, so it adds 4% to a variance


def squash(x: Array) -> Array:
    """Return ½ + arctan(x)/π, the fixed increasing map by which rules on the cube see an unbounded coordinate."""
    return np.asarray(0.5 + np.arctan(x) / np.pi)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    """A law of (X, Y) that we can draw from, and whose η we can evaluate anywhere."""

    d: int
    key: str  # names the law, for the store and the random streams
    text: Note  # describes it, for readers
    response: Response = BINARY
    noise: "Problem | None" = None  # of a real response: its `eta` is the standard deviation σ(x)
    code: str = ""  # fingerprint of the user's code, if any defines it
    bounded: bool = False  # X lies in the unit cube
    uniform: bool = False  # X is uniform on the unit cube
    constant: float | None = None  # η, if it is the same everywhere
    continuous: bool | None = None  # whether η is; None when we cannot tell
    closed_form: float | None = None  # R* under 0-1 loss, if a formula gives it

    @abstractmethod
    def eta(self, x: Array) -> Array:
        """Return η(x) = E[Y | X = x] at the points x of shape (d, n). It has shape (n,), or (K, n) for K classes."""

    def variance(self, x: Array) -> Array:
        """Return Var(Y | X = x), shape (n,), at the points x of shape (d, n)."""
        return self.response.variance(self.eta(x), self._noise_at(x))

    def draw_y(self, rng: np.random.Generator, x: Array) -> Array:
        """Return an independent value of Y, shape (n,), at each of the points x of shape (d, n)."""
        return self.response.draw(rng, self.eta(x), self._noise_at(x))

    def _noise_at(self, x: Array) -> Array | float:
        """Return σ(x), shape (n,), or one number if it is constant. It is 0 for a label, which has no added noise."""
        if self.noise is None:
            return 0
        return self.noise.eta(x) if self.noise.constant is None else self.noise.constant

    def probe(self) -> Array:
        """Return η at `PROBE_POINTS` fixed draws of X, so that a bad value raises its error before any work."""
        return self.eta(self.draw(stream("probe"), PROBE_POINTS)[0])

    def in_support(self, x: Array) -> Array:
        """Return whether X can be at or arbitrarily near each of the points x of shape (d, n). The shape is (n,)."""
        return np.ones(x.shape[1], bool)

    @cached_property
    def level(self) -> float:
        """Return the median of η(X) over fixed draws for a real response, and 0 for any other.

        It is subtracted wherever sums of squares would lose digits.
        """
        is_real = type(self.response) is Real  # a noise level stays as it is
        return float(np.median(Problem.probe(self))) if is_real else 0.0

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Return n independent pairs (X, Y), as x of shape (d, n) and y of shape (n,)."""

    @abstractmethod
    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points of law μ, shape (d, n), spread evenly by a scrambled Sobol sequence."""

    def cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Return the mean of η under μ in each of n boxes of the cube, shape (n,), or (K, n) for K classes.

        `low` and `width` have shape (d, n). `noise` is the standard error of the mean of Y in each box, and the error
        of the result is kept well below it. A box has the lower corner `low` in the coordinates of `cube`. Its mean is
        NaN if it cannot be estimated.
        """
        if isinstance(self.response, Classes):
            return np.array([self.one_class(j).cell_means(low, width, noise, rng) for j in range(self.response.k)])
        return self._cell_means(low, width, noise, rng)

    @abstractmethod
    def _cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Return the mean of a scalar η in each of n boxes, shape (n,). The arguments are those of `cell_means`."""

    def one_class(self, j: int) -> Self:
        """Return the binary problem in which class j, counted from 0, is +1 and all the other classes are −1."""
        return replace(self, key=f"{self.key} | class {j}", response=BINARY)

    def with_noise(self, noise: Self, sd: Note | str, df: float = inf) -> Self:
        """Return the problem with Y = η(X) + σ(X)·ε, where σ is the `eta` of `noise`, and `sd` describes σ to readers.

        ε has variance 1. It is Gaussian, or a scaled Student's t if its degrees of freedom `df` are finite.
        """
        law = note("problems.gaussian_noise") if df == inf else note("problems.student_noise", df=df)
        text = note("problems.with_noise", problem=self.text, law=law, sd=sd)
        key = f"{self.key} | noise {noise.key} | {df}"
        return replace(self, response=Real(df), noise=noise, key=key, code=self.code + noise.code, text=text)

    def cube(self, x: Array) -> Array:
        """Return the (d, n) points x mapped into the unit cube, where trees and grids cut, by an increasing map of each
        coordinate. Points of a law on the cube stay as they are.
        """
        return x if self.bounded else squash(x)

    def atoms(self) -> list[int]:
        """Return the coordinates, counted from 0, that are seen to take some value with a positive probability."""
        return []

    def in_fewest_dimensions(self) -> "Problem":
        """Return a problem with the same law of η(X), in as few dimensions as we know how, for quadrature."""
        return self


@dataclass(frozen=True, eq=False)
class NamedProblem:
    """A family of problems that a config can ask for by name."""

    name: str
    doc: str  # the code of its description, in words/choices.toml
    build: Callable[..., Problem]  # from d (0 if not given), the law of X if it takes one, and the parameters
    parameters: tuple[Parameter, ...] = ()
    fixes_d: bool = False  # the config need not give d
    takes_marginal: bool = False  # the config may give the law of X
    response: str = BINARY.name  # if it is real, a parameter `noise` is the standard deviation, and `build` lacks it
