"""The training points in a ball: how many fall in each shell, and what each of them weighs.

For weights on rank, the ball ends at neighbour number k + 1. Its mass is Beta(k + 1, m − k), and given that, the k
nearer points are independent draws from the ball. For weights on distance the radius is fixed, and each of the m points
falls in the ball or not. Either way the counts in the shells are multinomial, and they are drawn at every m.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.balls.shells import Shells, shares
from consist.engines.cells.forest.counts import binomial, none_of
from consist.rules.parts.ball_law import DistanceWeights, RankWeights

_FEW_RANKS = 256  # Up to so many, each rank keeps its own weight. Beyond, the points of one shell share theirs.
_SURELY_OCCUPIED = 16  # A ball in which so many points are expected is empty with the chance e⁻¹⁶ = 10⁻⁷.


class Groups(NamedTuple):
    """The training points in n balls, in groups with one weight and one shell. Each array has shape (n, groups)."""

    shell: Array
    counts: Array
    share: Array  # the weight of the whole group; the shares of a ball add up to 1

    @property
    def each(self) -> Array:
        """Return the weight of one point of each group, which is at most 1 even if the counts are mean counts."""
        return np.asarray(np.minimum(self.share / (self.counts + TINY), 1))


@dataclass(frozen=True)
class ByRank:
    """The training points in a ball, for a rule on m points that weighs its neighbours by their rank in distance."""

    law: RankWeights
    m: int
    reach: ClassVar[float] = 0

    @property
    def least_mass(self) -> float:
        """Return (k + 1)/(m + 1), the mean probability of the ball that ends just past the k neighbours that count."""
        return (self.law.last_rank(self.m) + 1) / (self.m + 1)

    def draw_mass(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Return independent draws of the mass of the ball that ends at neighbour k + 1, the first with no weight.

        They are Beta(k + 1, m − k), or 1 if all m points count.
        """
        k = self.law.last_rank(self.m)
        return rng.beta(float(k + 1), float(self.m - k), shape) if k < self.m else np.ones(shape)

    def vacancy(self, masses: Array) -> Array:
        """Return the chance that each ball is empty, which is 0, for balls whose shells have the (n, shells) masses."""
        return np.zeros(len(masses))

    def expected(self, shells: Shells) -> Groups:
        """Return each shell's expected count of the k neighbours, and its share of the rule's weight."""
        return self._weighed(float(self.law.last_rank(self.m)) * shares(shells.mass))

    def draw(self, shells: Shells, rng: np.random.Generator) -> Groups:
        """Return a random placing of the k neighbours in each ball's shells, grouped by shell and by weight."""
        k, n = self.law.last_rank(self.m), len(shells.mass)
        groups = self._weighed(multinomial(np.full(n, float(k)), shells.mass, rng))
        if self.law.flat or k > _FEW_RANKS:
            return groups
        shell = np.repeat(groups.shell, groups.counts.astype(np.intp).ravel()).reshape(n, k)
        return Groups(shell, *(np.broadcast_to(part, (n, k)) for part in self._weighed(np.ones((1, k)))[1:]))

    def _weighed(self, counts: Array) -> Groups:
        """Return groups with these (n, groups) counts, nearest first, each with the total weight of its ranks."""
        totals = self.law.cumulative(np.cumsum(counts, axis=1), self.m)
        return Groups(np.indices(counts.shape)[1], counts, shares(np.diff(totals, prepend=0).clip(0)))


@dataclass(frozen=True)
class ByDistance:
    """The training points in a ball, for a kernel rule on m points, which weighs them by their distance from x.

    A ball's radius is the hypotenuse of `reach` and of the radius that holds the mass from `draw_mass`.
    """

    law: DistanceWeights
    m: int

    @property
    def reach(self) -> float:
        """Return the distance beyond which a point does not count, if the nearest one is at x."""
        return self.law.reach * self.law.bandwidth

    @property
    def least_mass(self) -> float:
        """Return the probability that a ball must have to hold the nearest training point almost surely.

        It is 0 for a kernel whose window may be empty, since the nearest point need not count then.
        """
        return min(_SURELY_OCCUPIED / self.m, 1) * self.law.never_empty

    def draw_mass(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Return an array of this shape filled with `least_mass`, since the size of a kernel's ball is not random."""
        return np.full(shape, self.least_mass)

    def vacancy(self, masses: Array) -> Array:
        """Return the chance that no training point counts, for balls whose shells have the (n, shells) masses."""
        return np.asarray(none_of(float(self.m), masses.sum(axis=1)) * (not self.law.never_empty))

    def expected(self, shells: Shells) -> Groups:
        """Return each shell's expected count of training points, and its share of the kernel's weight."""
        counts = float(self.m) * shells.mass
        # The nearest point is about where one point is expected, and no nearer shell can outweigh it.
        first = np.argmax(np.cumsum(counts, axis=1) >= 1, axis=1)[:, None]
        weight = self.law.weight(shells.distance, np.take_along_axis(shells.distance, first, axis=1))
        return Groups(np.indices(counts.shape)[1], counts, shares(counts * weight))

    def draw(self, shells: Shells, rng: np.random.Generator) -> Groups:
        """Return random counts of training points in each ball's shells, with their weights, given that it has any.

        The nearest point is a group of its own, at a distance within its shell. So it never ties with the next one.
        """
        m, ends = float(self.m), np.cumsum(shells.mass, axis=1)
        total = np.minimum(ends[:, -1:], np.nextafter(1, 0))
        nearest = -np.expm1(np.log1p(rng.random(total.shape) * np.expm1(m * np.log1p(-total))) / m)  # as a mass
        first = np.argmax(ends >= nearest, axis=1)[:, None]
        beyond = np.clip(ends - nearest, 0, shells.mass)
        others = multinomial(binomial(m - 1, ((total - nearest) / (1 - nearest))[:, 0], rng), beyond, rng)

        shell = np.hstack([first, np.indices(others.shape)[1]])
        distance, width = shells.distance, np.diff(shells.distance, prepend=0)
        outer = np.take_along_axis(beyond / (shells.mass + TINY), first, axis=1)  # the share of its shell beyond it
        own = np.take_along_axis(distance, first, axis=1) + (0.5 - outer) * np.take_along_axis(width, first, axis=1)
        distance = np.hstack([own, distance + (1 - beyond / (shells.mass + TINY)) * width / 2])
        counts = np.hstack([np.ones_like(own), others])
        return Groups(shell, counts, shares(counts * self.law.weight(distance, own)))


Weights = ByRank | ByDistance


def multinomial(n: Array, masses: Array, rng: np.random.Generator) -> Array:
    """Return multinomial counts of n points in each ball's shells, in proportion to the (balls, shells) masses.

    n has shape (balls,). The counts are drawn by repeated halving, so the number of shells must be a power of 2.
    """
    counts = n[:, None]
    while counts.shape[1] < masses.shape[1]:
        halves = masses.reshape(*counts.shape, 2, -1).sum(axis=3)
        inner = binomial(counts, shares(halves, 2)[..., 0], rng)
        counts = np.stack([inner, counts - inner], axis=2).reshape(len(n), -1)
    return counts
