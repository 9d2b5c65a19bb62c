"""The integrator for nearest neighbours and kernels: the mean over weighted test points of the loss in their balls.

The only approximation is the quadrature of each ball. A ball gets more nodes, level by level, while its error could
move the excess. If too many balls want more, a random subset goes on, with Horvitz–Thompson weights. A few settled
balls are integrated once more at the next level, and the changes estimate the bias that is left.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

import numpy as np

from consist.common.arrays import ROUNDING, Array, slices
from consist.common.sampling import TINY, off_the_faces, systematic_sample
from consist.engines.balls import losses
from consist.engines.balls.bounders import BallScales, SquaredBounder, ZeroOneBounder
from consist.engines.balls.geometry import Space, lattice
from consist.engines.balls.losses import Summary
from consist.engines.balls.shells import Shells
from consist.engines.balls.weights import ByDistance, ByRank, Weights
from consist.engines.cells.forest.counts import binomial
from consist.engines.cells.integrator import Integrator
from consist.engines.cells.points import Proposal
from consist.messages import Note, note
from consist.problems.losses import Loss, Squared, ZeroOne
from consist.problems.product import ProductProblem
from consist.problems.responses import BINARY, Classes
from consist.records.measurements import Measurement
from consist.records.point_budget import FEWEST_POINTS
from consist.rules.parts.ball_law import BallLaw, DistanceWeights, RankWeights
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells

MOST_DIMENSIONS = 5  # Beyond it a ball that the faces cut fills so little of its box that most nodes are wasted.
# These were set by hand, and `make gauntlet-balls` checks them.
_FLAT_PAIRS, _WEIGHTED_PAIRS = 64, 128  # The pairs of nodes in a ball at the first level.
_PAIRS_PER_TEST_POINT = 8  # The first level has so many pairs in all, for each of `test_points`.
_LEVELS, _GROWTH = 5, 4  # Each level has so many times the nodes of the one before.
_FOCUS = 3  # Under unequal weights the nodes crowd towards x, as `Space.nodes` explains.
_BATCH = 2**14  # So many pairs are made at a time. They stay in the processor's cache, and share one lattice.
_TOLERANCE = 0.02  # A ball is settled if its doubt is under this share of the mean loss. Doubts are generous.
_SAFETY = 3  # A mean may be wrong by so many times its estimated error.
_FEW_NODES = 8  # With an effective number n of shells, the doubt is this many times the loss over n².
_RECHECKED = 1 / 64  # This share of the settled balls is integrated again at random, and as many by their doubt.
_PAIR_SECONDS, _START_SECONDS, _BYTES = 1e-7, 1e-2, 8e7  # Rough costs, fitted to timings: a pair's is for one axis.


class Scores(NamedTuple):
    """What one level of nodes gives at n points. Each array has shape (n,), but `parts` is (any, n)."""

    parts: Array  # estimates that would be unbiased if the quadrature were exact
    rough: Array  # the loss from a `Summary`, which draws nothing and so shows what more nodes change
    doubt: Array  # a generous guess at the bias of the quadrature
    hidden: Array  # the part of that guess which comes from features that no node may have met


@dataclass(frozen=True)
class Balls:
    """One rule's balls on one problem, with the loss that scores them."""

    problem: ProductProblem = field(compare=False)  # of Y less its level, so that 1e6 + sin(x1) keeps its digits
    name: tuple[str, str]  # of the problem, of which each task brings its own copy
    weights: Weights
    loss: Loss
    empty: float  # the estimate of an empty ball, less the level

    @staticmethod
    def of(rule: Rule, problem: ProductProblem) -> "Balls":
        """Return the balls of a rule that the engine admits."""
        law, name = rule.learner.neighborhood_law(rule.d), (problem.key, problem.code)
        weights = (
            ByRank(law, rule.m) if isinstance(law, RankWeights) else ByDistance(cast(DistanceWeights, law), rule.m)
        )
        return Balls(problem.centered, name, weights, rule.loss, rule.loss.empty - problem.level)

    @cached_property
    def scales(self) -> BallScales:
        """Return the sizes of the balls, with the space that they lie in."""
        laws = tuple(self.problem.marginal.on([j]) for j in range(self.problem.d))
        return BallScales(self.problem, Space(laws, self.weights.law.max_norm), self.weights)

    @property
    def first_pairs(self) -> int:
        """Return the pairs of nodes in a ball at the first level."""
        return _FLAT_PAIRS if self.weights.law.flat else _WEIGHTED_PAIRS

    def shells(self, x: Array, mass: Array, u: Array) -> tuple[Shells, Array]:
        """Return the shells around the (d, n) points x and the balls' radii, from `draw_mass` and a `lattice`."""
        space, focus = self.scales.space, 1 if self.weights.law.flat else _FOCUS
        radius = np.hypot(space.radius(x, mass, u, focus) if mass.any() else mass, self.weights.reach)
        found = Shells.of(self.problem, space.nodes(x, radius, u, focus), self.problem.eta(x))
        return found if self.weights.law.flat else found.take(np.argsort(found.distance, axis=1)), radius

    def score(self, x: Array, mass: Array, pairs: int, rng: np.random.Generator) -> Scores:
        """Return the scores at the (d, n) points x, with so many pairs of nodes in balls of the (2, n) masses."""
        method = self._squared if isinstance(self.loss, Squared) else self._zero_one
        batches = slices(x.shape[1], _BATCH // pairs)
        found = [method(x[:, part], mass[:, part], lattice(len(x), pairs, rng), rng) for part in batches]
        return Scores(*(np.concatenate(part, axis=-1) for part in zip(*found, strict=True)))

    def _zero_one(self, x: Array, mass: Array, u: Array, rng: np.random.Generator) -> Scores:
        """Return the scores under 0-1 loss. The one part is the excess."""
        loss, eta, (shells, radius) = cast(ZeroOne, self.loss), self.problem.eta(x), self.shells(x, mass[0], u)
        stake, margin, found = np.abs(loss.stake(eta)), eta - loss.threshold, Summary.of(self.weights, shells)

        def doubt(error: Array) -> Array:
            """Return the effect of this error in η̄. One that is small beside the noise acts only by its square."""
            up, down = (found.wrong_vote(margin, sign * _SAFETY * error) for sign in (1, -1))
            return np.asarray(stake * np.abs(up - down) * error / (error + np.sqrt(found.variance) + TINY))

        # What the enclosure allows beyond a plane counts as if one node more or less had fallen on it.
        unmet = self.scales.enclose(x - radius, x + radius, rng).remainder.sum(axis=0) / (2 * u.shape[1])
        error, rough = (
            np.max([found.error, found.spread / found.nodes**0.75, unmet], 0),
            stake * found.wrong_vote(margin),
        )
        wrong = losses.wrong_vote(self.weights, self._for_draws(shells), eta, loss.threshold, rng)
        return Scores(stake * wrong[None], rough, doubt(error) + _FEW_NODES * rough / found.nodes**2, doubt(unmet))

    def _squared(self, x: Array, mass: Array, u: Array, rng: np.random.Generator) -> Scores:
        """Return the scores under squared loss. The parts are the bias, the squared bias and the variance.

        Two independent training sets give the last two without bias. The square of the quadrature's error is known
        from the two halves of the nodes, and is taken off.
        """
        empty, first = self.empty - self.problem.eta(x), self.shells(x, mass[0], u)[0]
        second = first if np.allclose(*mass, rtol=1e-4, atol=0) else self.shells(x, mass[1], u)[0]
        found = Summary.of(self.weights, first)
        (a, within_a), (b, within_b) = (
            losses.moments(self.weights, self._for_draws(s), empty, rng) for s in (first, second)
        )
        parts = (a + b) / 2, a * b - found.occupied * found.error**2, (within_a + within_b + (a - b) ** 2) / 2
        rough = found.squared_error(empty)
        return Scores(np.array(parts), rough, _FEW_NODES * found.occupied * np.abs(rough) / found.nodes**2, 0 * rough)

    def _for_draws(self, shells: Shells) -> Shells:
        """Return the shells in which counts must be drawn: just one, if the weights are equal."""
        return shells.pooled() if self.weights.law.flat else shells

    def integrate(self, x: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, float, float]:
        """Return the weighted sums of the parts at the (d, n) points x, the quadrature's bias, and the hidden loss."""
        n, mass = len(weight), self.weights.draw_mass((2, len(weight)), rng)
        sums, settled_loss, bias, hidden = 0, 0.0, 0.0, 0.0
        for level in range(_LEVELS):
            found = self.score(x, mass, pairs := self.first_pairs * _GROWTH**level, rng)
            doubt, allowed = weight * found.doubt, _TOLERANCE * abs(settled_loss + weight @ found.rough) / n
            unsure = doubt > allowed
            if level == _LEVELS - 1:
                hidden, unsure = float((weight * unsure) @ found.hidden), np.zeros(len(weight), bool)
            sums, settled_loss = (
                sums + found.parts @ (weight * ~unsure),
                settled_loss + found.rough @ (weight * ~unsure),
            )

            chance = np.minimum(_RECHECKED * (1 + doubt / (doubt @ ~unsure / len(doubt) + TINY)), 1) * ~unsure
            if (again := systematic_sample(chance, rng)).any():
                finer = self.score(x[:, again], mass[:, again], _GROWTH * pairs, rng).rough
                bias += float((weight[again] / chance[again]) @ (found.rough[again] - finer))
            if not unsure.any():
                break
            size, most = (doubt + weight * np.abs(found.rough)) * unsure, max(n / _GROWTH ** (level + 1), FEWEST_POINTS)
            chance = unsure if unsure.sum() <= most else np.minimum(most * size / size.sum(), 1)
            kept = systematic_sample(chance, rng)
            x, mass, weight = x[:, kept], mass[:, kept], weight[kept] / chance[kept]
        return np.asarray(sums), bias, hidden


@lru_cache(16)
def _proposal(balls: Balls) -> Proposal:
    """Return the law of the test points, which is built once in each process."""
    if isinstance(balls.loss, ZeroOne):
        return Proposal(ZeroOneBounder(balls.scales, balls.loss))
    return Proposal(SquaredBounder(balls.scales, balls.empty))


class BallIntegrator(Integrator):
    """The integrator for a `BallLaw`."""

    def refusal(self, rule: Rule, problem: ProductProblem) -> Note | None:
        law = cast(BallLaw, rule.learner.neighborhood_law(rule.d))
        if isinstance(problem.response, Classes):
            return note("balls.classes")
        if not isinstance(rule.loss, ZeroOne | Squared):
            return note("engines.unknown_loss", loss=rule.loss.name)
        if rule.d > MOST_DIMENSIONS and not (law.max_norm and law.flat):
            return note("balls.dimension", limit=MOST_DIMENSIONS)
        return None

    def cost(self, rule: Rule, test_points: int) -> Cost:
        return Cost(_START_SECONDS + _PAIR_SECONDS * _PAIRS_PER_TEST_POINT * test_points * (rule.d + 2), _BYTES)

    def measure(self, rule: Rule, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        balls = Balls.of(rule, problem)
        n = max(_PAIRS_PER_TEST_POINT * test_points // balls.first_pairs, min(test_points, FEWEST_POINTS))
        # With no enclosure to guide them, all the test points are needed for the note on what they could have missed.
        drawn = _proposal(balls).draw(test_points if problem.tree is None else n, rng)
        x = problem.marginal.at_quantile(off_the_faces(drawn.v))
        sums, bias, hidden = balls.integrate(x, drawn.weight / len(drawn.weight), rng)
        eta, unseen = balls.problem.eta(x), None if problem.tree is None else drawn.unseen
        found = Measurement(float(sums[0]), integration_error=bias, unresolved=hidden + drawn.unresolved, unseen=unseen)
        if isinstance(rule.loss, ZeroOne):
            return replace(found, sides=int((eta > rule.loss.threshold).any() + 2 * (eta < rule.loss.threshold).any()))
        _, squared_bias, variance = sums.tolist()
        unresolved = drawn.unresolved + float(ROUNDING * eta.std()) ** 2  # a smaller error is lost in rounding
        return replace(
            found, excess=squared_bias + variance, squared_bias=squared_bias, variance=variance, unresolved=unresolved
        )

    def at_point(self, rule: Rule, problem: ProductProblem, x: Array, budget: int, rng: np.random.Generator) -> Array:
        n = FEWEST_POINTS  # so few balls are never thinned
        return Balls.of(rule, problem).integrate(np.tile(x, n), np.full(n, 1 / n), rng)[0]

    def cells(self, rule: Rule, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        balls, n = Balls.of(rule, problem), x.shape[1]
        mass, u = balls.weights.draw_mass((n,), rng), lattice(len(x), _WEIGHTED_PAIRS, rng)
        shells, radius = balls.shells(x, mass, u)
        groups, eta = balls.weights.draw(shells, rng), problem.eta(x)
        held, occupied = shells.take(groups.shell), rng.random(n) < balls.weights.occupied(shells.mass.sum(axis=1))
        means = eta[:, None] + held.offset
        if problem.response == BINARY:
            totals = binomial(groups.counts, means, rng)
        else:  # only the first two moments of a real response enter the diagnostics
            totals = rng.normal(groups.counts * means, np.sqrt(groups.counts * held.variance))
        count, mean = occupied * groups.counts.sum(axis=1), eta + Summary.of(balls.weights, shells).offset
        return Cells(count, count * np.sum(groups.each * totals, axis=1), diameter=2 * radius, mean=mean)
