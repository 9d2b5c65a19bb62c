"""One rule's balls on one problem, and the sum of their losses over weighted test points.

The only approximation is the quadrature of each ball. A ball gets more nodes, level by level, while its error could
move the excess. If too many balls want more, a random subset goes on, with Horvitz–Thompson weights. A few settled
balls are integrated once more at the next level, and the changes estimate the bias that is left.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from consist.common.arrays import Array, slices
from consist.common.sampling import TINY, shares, systematic_sample
from consist.engines.balls import losses
from consist.engines.balls.bounders import BallScales
from consist.engines.balls.geometry import Nodes, lattice, radius_of
from consist.engines.balls.losses import Summary
from consist.engines.balls.shells import Shells
from consist.engines.balls.weights import Weights
from consist.problems.losses import Loss, ZeroOne
from consist.problems.product import ProductProblem

# These were set by hand, and `make gauntlet-balls` checks them.
_SCREENING = 8  # One test point in so many is kept, after a look at its ball with so many times fewer nodes.
_EVEN_SHARE = 0.25  # This share of them is kept evenly, whatever that look showed.
_FLAT_PAIRS, _WEIGHTED_PAIRS = 64, 128  # The pairs of nodes in a ball at the first level.
_LEVELS, _GROWTH = 5, 4  # Each level has so many times the nodes of the one before,
FEWEST_BALLS = 16  # and so many times fewer balls at most, but room for this many.
_FOCUS = 3  # Under unequal weights the nodes crowd towards x, as `Space.nodes` explains.
_BATCH = 2**14  # So many pairs are made at a time. They stay in the processor's cache, and share one lattice.
_FLAT_DRAWS = 4  # Under equal weights a vote is cheap to draw, so each ball gets so many.
_TOLERANCE = 0.03  # A ball is settled if its doubt is under this share of the mean loss. See `Scores.doubt`.
_SAFETY = 3  # A mean may be wrong by so many times its estimated error.
_FEW_NODES = 8  # With an effective number n of shells, the doubt includes this many times the loss over n².
_RECHECKED = 1 / 64  # This share of the settled balls is integrated again at random, and as many by their doubt.
_SAME_MASS = 1e-4  # Balls whose masses differ by a smaller share count as one ball.


class Scores(NamedTuple):
    """Estimates of the loss at n points from one number of quadrature nodes, with guesses at their error.

    Each array has shape (n,), but `parts` has a row for the excess under 0-1 loss, or else three rows for the bias, the
    squared bias and the variance.
    """

    parts: Array  # estimates that would be unbiased if the quadrature were exact
    rough: Array  # the loss from a `Summary`, which draws nothing and so shows what more nodes change
    doubt: Array  # a generous guess at the bias of the quadrature
    hidden: Array  # the part of that guess which comes from features that no node may have met


@dataclass(frozen=True)
class Balls:
    """A nearest-neighbour or kernel rule on one problem, whose loss at x is integrated over the ball around x."""

    problem: ProductProblem = field(compare=False)  # of Y less its level, so that 1e6 + sin(x1) keeps its digits
    name: tuple[str, str]  # of the problem, of which each task brings its own copy
    weights: Weights
    loss: Loss
    empty: float  # the estimate of an empty ball, less the level

    @cached_property
    def scales(self) -> BallScales:
        """Return the sizes of the balls, with the space that they lie in."""
        return BallScales(self.problem, self.weights)

    @property
    def pairs(self) -> int:
        """Return how many antithetic pairs of quadrature nodes a ball gets at first, before any refinement."""
        return _FLAT_PAIRS if self.weights.law.flat else _WEIGHTED_PAIRS

    def shells(self, x: Array, mass: Array, u: Array, exact: bool = True) -> tuple[Shells, Array]:
        """Return the balls around the (d, n) points x, cut into thin shells, and the balls' (n,) radii.

        Each ball holds the probability `mass`, or only about that unless `exact`, and is then widened by a kernel's
        reach. u holds uniform numbers from `lattice`. Under unequal weights the shells are sorted by distance.
        """
        radius = self.scales.space.rough_radius(x, mass)
        if exact and mass.any():
            radius = radius_of(lambda i, r: self.nodes(x[:, i], r, u).mass.sum(axis=(0, 2)), mass, radius, len(x))
        radius = np.hypot(radius, self.weights.reach)
        found = Shells.of(self.problem, self.nodes(x, radius, u), self.problem.eta(x))
        return found if self.weights.law.flat else found.take(np.argsort(found.distance, axis=1)), radius

    def nodes(self, x: Array, radius: Array, u: Array) -> Nodes:
        """Return quadrature nodes in balls of these radii around the (d, n) points x, from the `lattice` numbers u."""
        return self.scales.space.nodes(x, radius, u, 1 if self.weights.law.flat else _FOCUS)

    def screened(self, x: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a random subset of the (d, n) test points x, and its weights, under which weighted sums stay unbiased.

        About one point in `_SCREENING` is kept, more often where `weight` times a cheap guess at the loss is large.
        """
        n, pairs, eta = len(weight), self.pairs // _SCREENING, self.problem.eta(x)
        mass, guess = np.full(n, self.weights.least_mass), np.empty(n)
        for i in slices(n, _BATCH // pairs):
            found = Summary.of(self.weights, self.shells(x[:, i], mass[i], lattice(len(x), pairs, rng), False)[0])
            # So few nodes leave the mean in doubt, which counts as more noise.
            found = found._replace(variance=found.variance + found.spread**2 / found.nodes, error=0 * found.error)
            guess[i] = found.loss(self.loss, eta[i], self.empty)
        most = max(n / _SCREENING, FEWEST_BALLS)
        chance = np.minimum(most * (_EVEN_SHARE / n + (1 - _EVEN_SHARE) * shares(weight * guess)), 1)
        kept = _subset(chance, rng)
        return x[:, kept], weight[kept] / chance[kept]

    def integrate(self, x: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, float, float]:
        """Return the weighted sum of the loss over the (d, n) points x, and two measures of the quadrature's error.

        The first result is an array: [excess] under 0-1 loss, and else [bias, squared bias, variance]. The second is
        the estimated bias from the quadrature. The third is the loss that features of η which no node met could change.
        """
        n, mass = len(weight), self.weights.draw_mass((2, len(weight)), rng)
        sums, settled_loss, bias = np.zeros(1), 0.0, 0.0
        for level in range(1, _LEVELS + 1):
            found = self._scores(x, mass, level, rng)
            doubt = weight * found.doubt
            doubtful = doubt > _TOLERANCE * abs(settled_loss + weight @ found.rough) / n
            settled = ~doubtful | (level == _LEVELS)
            sums = sums + found.parts @ (weight * settled)
            settled_loss += found.rough @ (weight * settled)

            chance = np.minimum(_RECHECKED * (settled + settled.sum() * shares(doubt * settled)), 1)
            if len(again := _subset(chance, rng)):
                finer = self._scores(x[:, again], mass[:, again], level + 1, rng).rough
                bias += float((weight[again] / chance[again]) @ (found.rough[again] - finer))
            if settled.all():
                break
            size, most = (doubt + weight * np.abs(found.rough)) * doubtful, max(n / _GROWTH**level, FEWEST_BALLS)
            chance = doubtful if doubtful.sum() <= most else np.minimum(most * shares(size), 1)
            kept = _subset(chance, rng)
            x, mass, weight = x[:, kept], mass[:, kept], weight[kept] / chance[kept]
        return sums, bias, float((weight * doubtful) @ found.hidden)

    def _scores(self, x: Array, mass: Array, level: int, rng: np.random.Generator) -> Scores:
        """Return estimates of the loss at the (d, n) points x, and of their error, with the nodes of one `level`.

        Level 1 has the fewest nodes. `mass` is (2, n): the balls' probabilities under two independent training sets.
        """
        method = self._zero_one if isinstance(self.loss, ZeroOne) else self._squared
        pairs = self.pairs * _GROWTH ** (level - 1)
        batches = slices(x.shape[1], _BATCH // pairs)
        found = [method(x[:, i], mass[:, i], lattice(len(x), pairs, rng), rng) for i in batches]
        return Scores(*(np.concatenate(part, axis=-1) for part in zip(*found, strict=True)))

    def _zero_one(self, x: Array, mass: Array, u: Array, rng: np.random.Generator) -> Scores:
        """Return estimates of the excess 0-1 loss at the (d, n) points x, with guesses at the quadrature's error.

        The balls have the probabilities `mass[0]`, and their nodes come from the `lattice` numbers u.
        """
        loss, eta, (shells, radius) = cast(ZeroOne, self.loss), self.problem.eta(x), self.shells(x, mass[0], u)
        found = Summary.of(self.weights, shells)
        remainder = self.scales.enclose(x - radius, x + radius, rng).remainder.sum(axis=0)
        # The chance of a wrong vote changes with x on this scale: that of the noise, and of a slope's bias at a face.
        blur = np.sqrt(found.variance) + np.maximum(np.abs(found.offset) - 2 * remainder, TINY)

        def doubt(error: Array) -> Array:
            """Return the effect of this error in η̄. One that is small beside `blur` acts only by its square."""
            up, down = (found._replace(offset=found.offset + t * error).loss(loss, eta) for t in (_SAFETY, -_SAFETY))
            return np.asarray(np.abs(up - down) * error / (error + blur))

        # What the enclosure allows beyond a linear η counts as if one node more or less had fallen on it.
        unmet = remainder / (2 * u.shape[1])
        # A net resolves a jump in two dimensions at the rate n^(−3/4), and the two halves can agree by chance.
        error, rough = np.max([found.error, found.spread / found.nodes**0.75, unmet], axis=0), found.loss(loss, eta)
        shells, draws = (shells.pooled(), _FLAT_DRAWS) if self.weights.law.flat else (shells, 1)
        copies = Shells(*(np.repeat(part, draws, axis=0) for part in shells))
        wrong = losses.wrong_vote(self.weights, copies, np.repeat(eta, draws), loss.threshold, rng)
        excess = np.abs(loss.stake(eta)) * wrong.reshape(1, -1, draws).mean(axis=2)
        return Scores(excess, rough, doubt(error) + _FEW_NODES * rough / found.nodes**2, doubt(unmet))

    def _squared(self, x: Array, mass: Array, u: Array, rng: np.random.Generator) -> Scores:
        """Return estimates of the bias, squared bias and variance at the (d, n) points x, with guesses at their error.

        `mass` is (2, n): the balls' probabilities under two independent training sets, which give the last two without
        bias. The nodes come from the `lattice` numbers u. The square of the quadrature's error is known from the two
        halves of the nodes, and is taken off.
        """
        eta, first = self.problem.eta(x), self.shells(x, mass[0], u)[0]
        second = first if np.allclose(mass[0], mass[1], rtol=_SAME_MASS, atol=0) else self.shells(x, mass[1], u)[0]
        found = Summary.of(self.weights, first)
        a, within_a = losses.moments(self.weights, first, self.empty - eta, rng)
        b, within_b = losses.moments(self.weights, second, self.empty - eta, rng)
        parts = (a + b) / 2, a * b - (1 - found.vacancy) * found.error**2, (within_a + within_b + (a - b) ** 2) / 2
        rough = found.loss(self.loss, eta, self.empty)
        doubt = _FEW_NODES * (1 - found.vacancy) * np.abs(rough) / found.nodes**2
        return Scores(np.array(parts), rough, doubt, np.zeros_like(doubt))


def _subset(chance: Array, rng: np.random.Generator) -> Array:
    """Return the indices of a random subset with these chances, spread evenly from the least chance to the greatest.

    The points' own order will not do, since every eighth Sobol point lies in the same eighth of an axis.
    """
    order = np.lexsort([rng.random(len(chance)), chance])
    return np.asarray(order[systematic_sample(chance[order], rng)])
