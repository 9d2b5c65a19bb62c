"""The law of one coordinate.

x is the coordinate, u its place in the cube, and v its quantile. Rules cut in u. In v the law is uniform, so a box's
mass is its volume there, and its mean of η is a plain integral. A marginal's `str` is part of the store's keys.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, mistake, note
from consist.problems.base import squash

EDGE = 1e-16  # the smallest tail that a quantile near 1 can name
_SHORT = 1e-7  # of the distance to a face: below it, density × length is more exact than a difference of two tails
_SHAPES = 0.1, 1e4  # the shapes of a beta law at which tests/test_problems.py checks its spline


@dataclass(frozen=True)
class Marginal:
    """The uniform law on [0, 1], and the base of the other laws. Its methods act on each entry of an array."""

    bounded = True

    def __str__(self) -> str:
        """Return the law's name in the store's keys, which must never change."""
        return "uniform on [0, 1]"  # not shown: it is part of the store's keys

    def text(self) -> Note:
        """Return a description of the law, for readers."""
        return note("problems.uniform")

    def on(self, axes: Sequence[int]) -> "Marginal":
        """Return the law of the coordinates in `axes` alone, which is this same law, since all coordinates share it."""
        return self

    def curved(self, rows: int) -> Array:
        """Return whether the law of each of `rows` coordinates is other than uniform, as booleans of shape (rows,)."""
        return np.full(rows, type(self) is not Marginal)

    def cube(self, x: Array) -> Array:
        """Return the values x mapped into [0, 1], where trees and grids cut: as they are if bounded, and else by
        `squash`.
        """
        return x if self.bounded else squash(x)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """Return independent values x, in an array of this shape."""
        return rng.random(shape)

    def at_quantile(self, v: Array) -> Array:
        """Return the value x below which the law has the mass v: the inverse of its distribution function."""
        return v

    def cdf(self, u: Array) -> Array:
        """Return the distribution function P(U ≤ u) at each u, where U = `cube`(X) is the coordinate mapped into [0,
        1].
        """
        return u

    def interval_mass(self, u: Array, reach: Array) -> Array:
        """Return the probability that U = `cube`(X), the coordinate mapped into [0, 1], lies between u and u + reach.

        It acts on each entry. The signed length `reach` may be negative, or too small for a difference of `cdf`.
        """
        return np.asarray(np.abs(reach))


class _Nonuniform(Marginal, ABC):
    """A law that is given by its density and its tails."""

    @abstractmethod
    def density(self, u: Array) -> Array:
        """Return the density at each u of U = `cube`(X), the coordinate mapped into [0, 1]."""

    @abstractmethod
    def tail(self, u: Array, upper: Array) -> Array:
        """Return P(U > u) where `upper` is true and P(U ≤ u) elsewhere, for the coordinate U = `cube`(X) in [0, 1]."""

    def cdf(self, u: Array) -> Array:
        return self.tail(u, np.array(False))

    def interval_mass(self, u: Array, reach: Array) -> Array:
        """Return the probability that U = `cube`(X) lies between each u and u + reach, where `reach` may be negative.

        It is a difference of tail probabilities, or density × length on an interval so short that they would cancel.
        """
        # A difference of quantiles runs out of digits on a short stretch, and near 1.
        short = np.abs(reach) < _SHORT * np.minimum(u, 1 - u)
        upper = u > self.cube(self.at_quantile(np.array(0.5)))
        # A stretch that ends within rounding of a face ends on it: a beta law can hold 2.5% of its mass there.
        end = u + reach
        end = np.where(end < 4 * EDGE * u, 0, np.where((reach > 0) & (end > 1 - 4 * EDGE), 1, end))
        with np.errstate(all="ignore"):
            far = self.tail(end, upper) - self.tail(u, upper)
            return np.asarray(np.abs(np.where(short, self.density(u + reach / 2) * reach, far)))


@dataclass(frozen=True)
class Beta(_Nonuniform):
    """The beta law on [0, 1], with the shapes a and b."""

    a: float
    b: float

    def __post_init__(self) -> None:
        """Refuse shapes for which the quantiles would be inexact."""
        if not _SHAPES[0] <= min(self.a, self.b) <= max(self.a, self.b) <= _SHAPES[1]:
            raise mistake("problems.beta_shapes")

    def __str__(self) -> str:
        return f"Beta({self.a:.12g}, {self.b:.12g})"

    def text(self) -> Note:
        return note("problems.beta", a=self.a, b=self.b)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return rng.beta(self.a, self.b, shape)

    def at_quantile(self, v: Array) -> Array:
        """Return the beta law's quantile function at each probability v, from a cubic spline."""
        start, step, c = _logit_spline(self.a, self.b)
        v = np.clip(v, EDGE, 1 - EDGE)
        t = np.log(v / (1 - v)) - start
        piece = (t / step).astype(np.intp)
        t -= piece * step
        logit = ((c[0][piece] * t + c[1][piece]) * t + c[2][piece]) * t + c[3][piece]
        return np.asarray(np.minimum(1 / (1 + np.exp(-logit)), 1 - EDGE))

    def tail(self, u: Array, upper: Array) -> Array:
        """Return P(X > u) where `upper` is true and P(X ≤ u) elsewhere, for each entry of u."""
        from scipy.special import betainc

        a, b = np.where(upper, self.b, self.a), np.where(upper, self.a, self.b)
        return np.asarray(betainc(a, b, np.where(upper, 1 - u, u)))

    def density(self, u: Array) -> Array:
        from scipy.special import betaln

        return np.asarray(np.exp((self.a - 1) * np.log(u) + (self.b - 1) * np.log1p(-u) - betaln(self.a, self.b)))


@cache
def _logit_spline(a: float, b: float) -> tuple[float, float, Any]:
    """Return a cubic spline of the Beta(a, b) quantile function x(v), as logit x against logit v.

    The result is its first knot, the step between knots, and its coefficients, shape (4, pieces). The curve is nearly
    straight, and its spline is far cheaper than the exact inverse of the distribution function.
    """
    from scipy.interpolate import CubicSpline
    from scipy.special import betaincinv, betaln, expit

    t, step = np.linspace(-38, 38, 2**14, retstep=True)  # logit(EDGE) is −36.8
    tail, own, other = expit(-np.abs(t)), np.where(t < 0, a, b), np.where(t < 0, b, a)
    near = betaincinv(own, other, tail)  # distance from the nearer end
    # For a shape just over 1, SciPy gives up in the last tail, where the leading term of the series is exact.
    near = np.where(np.isnan(near), np.exp((np.log(own * tail) + betaln(a, b)) / own), near)
    far = betaincinv(other, own, 1 - tail)
    logit = np.log(near) - np.log(np.where(near < 0.999, 1 - near, far))
    return t[0], step, CubicSpline(t, np.where(t < 0, logit, -logit)).c


@dataclass(frozen=True)
class Normal(_Nonuniform):
    """The normal law with this mean and standard deviation."""

    mean: float
    sd: float
    bounded = False

    def __post_init__(self) -> None:
        """Refuse a law that would fill too little of the cube for its points to be told apart."""
        if not self.sd > 0:
            raise mistake("problems.normal_sd")
        if np.ptp(squash(self.mean + self.sd * np.array([-1, 1]))) < 1e-5:
            raise mistake("problems.too_narrow", law=self.text())

    def __str__(self) -> str:
        return f"normal with mean {self.mean:.12g} and sd {self.sd:.12g}"  # not shown

    def text(self) -> Note:
        return note("problems.normal", mean=self.mean, sd=self.sd)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return rng.normal(self.mean, self.sd, shape)

    def at_quantile(self, v: Array) -> Array:
        from scipy.special import ndtri

        return np.asarray(self.mean + self.sd * ndtri(np.clip(v, EDGE, 1 - EDGE)))

    def tail(self, u: Array, upper: Array) -> Array:
        """Return P(U > u) where `upper` is true and P(U ≤ u) elsewhere, for U = ½ + arctan(X)/π and X of this law."""
        from scipy.special import ndtr

        return np.asarray(ndtr(np.where(upper, -1, 1) * (unsquash(u) - self.mean) / self.sd))

    def density(self, u: Array) -> Array:
        """Return the density at each u of U = ½ + arctan(X)/π, where X has this normal law."""
        x = unsquash(u)
        return np.asarray(np.exp(-(((x - self.mean) / self.sd) ** 2) / 2) * (1 + x * x) * (np.pi / 2) ** 0.5 / self.sd)


def unsquash(u: Array) -> Array:
    """Return tan(π(u − ½)), the inverse of `squash`, which maps [0, 1] back onto the line."""
    return np.asarray(np.tan(np.pi * (np.clip(u, 0, 1) - 0.5)))


MARGINALS: dict[str, type[Marginal]] = {"uniform": Marginal, "beta": Beta, "normal": Normal}
