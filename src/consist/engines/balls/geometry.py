"""Balls under a law with independent coordinates: their quadrature nodes, and the radius that holds a given mass.

In a small ball, η̄ − η(x) is of the order r², while η varies by r. So the nodes come in pairs x ± t, in which the linear
term cancels exactly. That needs a density which is nearly even across the ball. An axis on which it is not, as where
a face of the cube cuts the ball, is called *uneven*. There a node's coordinate is drawn from the law of X on the
ball's chord, and is the same for both nodes of a pair (separation of variables, as in Genz's method for normal
probabilities). The even axes then fill the smaller ball that is left, in polar coordinates.

Points have shape (d, n), and distances are in the coordinates of X.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY, off_the_faces
from consist.common.sobol import sobol
from consist.common.streams import stream
from consist.problems.marginals import Beta, Marginal, Normal

_EVEN = 0.4  # On an even axis, the density at the ball's ends is within this factor of that at x. Any factor is valid.
_LONGEST_STEP = 3  # A step of the root finder changes the logarithm of its unknown by at most so much.
_MASS_TOLERANCE = 5e-4  # The root finder's last step for a radius starts within this relative error of the ball's odds.
_ALL_BUT = 1e-4  # Added to the mass outside a ball, so that the odds of the whole space are finite.


def solve(
    function: Callable[[Array, Array], Array], target: Array, start: Array, power: float, tolerance: float,
    steps: int = 60,
) -> Array:  # fmt: skip
    """Return the (n,) positive t at which n increasing functions equal `target`, to a relative `tolerance`.

    `function(i, t)` gives the values of the functions with the indices i, which grow about as t^power. This is the
    secant method in logarithms. It bisects wherever it would leave the bracket that it has found. One more step follows
    the value that meets the tolerance, so the error is usually far smaller. The search begins at `start`, and returns
    its latest values after `steps` steps even if they miss the tolerance.
    """
    found, i = np.log(start), np.arange(len(start))
    low, high, last, last_gap = (np.full(len(i), value) for value in (-np.inf, np.inf, np.nan, np.nan))
    for _ in range(steps):
        here = found[i]
        gap = np.log((function(i, np.exp(here)) + TINY) / target[i])
        low, high = np.where(gap < 0, here, low), np.where(gap > 0, here, high)
        with np.errstate(all="ignore"):
            slope = np.maximum(np.nan_to_num((gap - last_gap) / (here - last), nan=power), TINY)
            step = here - np.clip(gap / slope, -_LONGEST_STEP, _LONGEST_STEP)
            step = np.where((low <= step) & (step <= high), step, (low + high) / 2)
        found[i], wanted = step, (np.abs(gap) > tolerance) & (high - low > tolerance / power)
        i, low, high, last, last_gap = (part[wanted] for part in (i, low, high, here, gap))
        if not len(i):
            break
    return np.asarray(np.exp(found))


def radius_of(mass_at: Callable[[Array, Array], Array], mass: Array, start: Array, d: int) -> Array:
    """Return the (n,) radii at which n balls in d dimensions have the probabilities `mass`, searching from `start`.

    `mass_at(i, radii)` gives the probabilities of the balls with the indices i, at those radii.
    """

    def odds(mass: Array) -> Array:
        """Return the odds of a ball, which keep the digits of a mass near 1."""
        return np.asarray(mass / (np.maximum(1 - mass, 0) + _ALL_BUT))

    return solve(lambda i, radius: odds(mass_at(i, radius)), odds(mass), start, d, _MASS_TOLERANCE)


def density(law: Marginal, x: Array) -> Array:
    """Return the density of one coordinate's law at the values x."""
    if isinstance(law, Normal):
        return np.asarray(np.exp(-(((x - law.mean) / law.sd) ** 2) / 2) / (law.sd * np.sqrt(2 * np.pi)))
    return np.where((x > 0) & (x < 1), law.density(off_the_faces(x)) if isinstance(law, Beta) else 1.0, 0.0)


def cdf(law: Marginal, x: Array) -> Array:
    """Return the distribution function of one coordinate's law at the values x, which may lie outside its support."""
    from scipy.special import ndtr

    if isinstance(law, Normal):  # this is quicker than the way through the cube
        return np.asarray(ndtr((x - law.mean) / law.sd))
    return law.cdf(np.clip(law.cube(x), 0, 1))


def lattice(d: int, pairs: int, rng: np.random.Generator) -> Array:
    """Return (d + 1, pairs) quasi-random uniform numbers, with a column for each pair of nodes in a ball.

    The first row sets a pair's distance from the centre, and the others its direction. The two halves of the columns
    are independent random shifts of one Sobol net. They are folded by the tent map, under which a smooth integrand need
    not be periodic to converge fast.
    """
    shifted = (_net(d + 1, pairs // 2)[:, None] + rng.random((d + 1, 2, 1))) % 1
    return off_the_faces(1 - np.abs(2 * shifted.reshape(d + 1, pairs) - 1))


@cache
def _net(d: int, n: int) -> Array:
    """Return n Sobol points, shape (d, n), rounded so that each coordinate is evenly spaced."""
    return np.asarray(np.floor(n * sobol(stream("net"), d, n)) / n)


class Nodes(NamedTuple):
    """Antithetic pairs of weighted quadrature nodes in n balls. The two of a pair are equally far from the centre."""

    place: Array  # (d, 2, n, pairs)
    mass: Array  # (2, n, pairs): their total estimates the ball's mass without bias
    distance: Array  # (n, pairs)


@dataclass(frozen=True)
class Space:
    """A law of X with independent coordinates, and the norm that defines its balls: the maximum or the Euclidean."""

    laws: tuple[Marginal, ...]  # of each coordinate
    max_norm: bool

    def length(self, t: Array) -> Array:
        """Return the norms of vectors whose coordinates lie along the first axis."""
        return np.asarray(np.abs(t).max(axis=0) if self.max_norm else np.sqrt(np.einsum("i...,i...->...", t, t)))

    def unit_volume(self, d: Array | int) -> Array:
        """Return the volume of the unit ball in d ≥ 0 dimensions."""
        from scipy.special import gamma

        return np.asarray(2.0**d if self.max_norm else np.pi ** (d / 2) / gamma(d / 2 + 1))

    def densities(self, x: Array) -> Array:
        """Return the density of each coordinate, in the shape (d, …) of x."""
        return np.array([density(law, row) for law, row in zip(self.laws, x, strict=True)])

    def even(self, x: Array, radius: Array) -> Array:
        """Return (d, n) booleans: whether the density is nearly even along each axis of each ball.

        The balls have the (d, n) centres x and these (n,) radii. The density at the centre is compared with that at
        both ends of the axis.
        """
        here, *ends = (self.densities(x + side * radius) for side in (0, -1, 1))
        return np.asarray(np.all([np.minimum(end, here) > _EVEN * np.maximum(end, here) for end in ends], axis=0))

    def side_masses(self, x: Array, radius: Array) -> Array:
        """Return about P(|X_j − x_j| ≤ radius) for each coordinate j, in the shape (d, …) of the centres x."""
        sides = 2 * radius * self.densities(x)
        for j, (law, uneven) in enumerate(zip(self.laws, ~self.even(x, radius), strict=True)):
            sides[j, uneven] = cdf(law, (x[j] + radius)[uneven]) - cdf(law, (x[j] - radius)[uneven])
        return np.asarray(sides)

    def rough_mass(self, x: Array, radius: Array) -> Array:
        """Return about the (n,) probabilities of the balls with the (d, n) centres x, from the boxes around them."""
        return np.asarray(self.side_masses(x, radius).prod(axis=0) * self.unit_volume(len(x)) / 2 ** len(x))

    def rough_radius(self, x: Array, mass: Array) -> Array:
        """Return about the (n,) radii at which the balls around x have these masses."""
        if not mass.any():
            return mass
        d, share = len(x), self.unit_volume(len(x)) / 2 ** len(x)
        start = np.minimum(mass / (self.unit_volume(d) * self.densities(x).prod(axis=0) + TINY), 1) ** (1 / d)
        return solve(lambda i, r: self.rough_mass(x[:, i], r), np.minimum(mass, share), start + TINY, d, 0.1)

    def nodes(self, x: Array, radius: Array, u: Array, focus: int) -> Nodes:
        """Return weighted quadrature nodes for the law of X in the balls with the (d, n) centres x and (n,) radii.

        u holds uniform numbers from `lattice`. With a `focus` above 1 the nodes crowd towards x: a share s of them lies
        in the inner share s^focus of the volume.
        """
        from scipy.special import ndtri

        (d, n), pairs, even = x.shape, u.shape[1], self.even(x, radius)
        centre, mass = np.repeat(x[..., None], pairs, axis=2), np.full((n, pairs), 1 / (2 * pairs))
        left = np.repeat(radius[:, None], 1 if self.max_norm else pairs, axis=1)  # the radius that the later axes have
        for j, law in enumerate(self.laws):
            i = np.flatnonzero(~even[j])
            low, high = (cdf(law, x[j, i, None] + side * left[i]) for side in (-1, 1))
            centre[j, i] = law.at_quantile(off_the_faces(low + (high - low) * u[j + 1]))
            mass[i] *= high - low
            if not self.max_norm:
                left[i] = np.sqrt(np.maximum(left[i] ** 2 - (centre[j, i] - x[j, i, None]) ** 2, 0))

        # A normal vector points evenly at the sphere, and a uniform one evenly at the surface of the cube.
        step, free = even[..., None] * (2 * u[1:] - 1 if self.max_norm else ndtri(u[1:]))[:, None], even.sum(axis=0)
        step /= self.length(step) + TINY
        step *= left * (u[0] ** (focus / np.arange(d + 1).clip(1)[:, None]))[free]
        crowding = u[0] ** (focus - 1)
        mass *= np.where(free[:, None], self.unit_volume(free)[:, None] * crowding / crowding.mean(), 1)
        place, mass = np.stack([centre + step, centre - step], axis=1), np.array([mass * left ** free[:, None]] * 2)
        for j, law in enumerate(self.laws):
            if law.curved(1)[0]:
                mass[:, even[j]] *= density(law, place[j][:, even[j]])
        return Nodes(place, mass, self.length(centre - x[..., None] + step))
