"""Problem: what is the law of (X, Y)?

It is a law μ of X together with a known η(x) = P(Y = +1 | X = x). The Bayes rule says +1 where η ≥ ½, and no rule has a
lower risk than its R* = E min(η, 1 − η) (the textbook, section 6.1).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note
from consist.problems.responses import Binary, Response


def squash(x: Array) -> Array:
    """The fixed increasing map by which rules on the cube see an unbounded coordinate."""
    return np.asarray(0.5 + np.arctan(x) / np.pi)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    d: int
    key: str  # names the law, for the random streams
    text: Note  # describes it, for readers
    response: Response = Binary()  # noqa: RUF009 (it is frozen)
    code: str = ""  # fingerprint of the user's code, if any defines it
    bounded: bool = False  # X lies in the unit cube
    uniform: bool = False
    constant: float | None = None  # η, if it is the same everywhere
    continuous: bool | None = None  # None when we cannot tell
    closed_form: float | None = None  # of R* under 0-1 loss

    @abstractmethod
    def eta(self, x: Array) -> Array:
        """Return η(x) = E[Y | X = x] at the points x of shape (d, n). It has shape (n,)."""

    def variance(self, x: Array) -> Array:
        """Return Var(Y | X = x), shape (n,), at the points x of shape (d, n)."""
        return self.response.variance(self.eta(x))

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Independent points, and whether each label is +1."""

    @abstractmethod
    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        """Points of law μ, spread evenly by a scrambled Sobol sequence."""

    @abstractmethod
    def cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """η̄ over boxes of the cube, with an error well below `noise`."""

    def cube(self, x: Array) -> Array:
        return x if self.bounded else squash(x)

    def atoms(self) -> list[int]:
        """The coordinates that are seen to take some value with a positive chance."""
        return []

    def in_fewest_dimensions(self) -> "Problem":
        """A problem with the same law of η(X), in as few dimensions as we know how."""
        return self


@dataclass(frozen=True, eq=False)
class NamedProblem:
    name: str
    doc: str
    build: Callable[..., Problem]  # from d (0 if not given) and the parameters
    parameters: tuple[Parameter, ...] = ()
    fixes_d: bool = False
    takes_marginal: bool = False
