"""The integrator for nearest neighbours and kernels: one replicate of the excess risk, a point, or the diagnostics."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from consist.common.arrays import ROUNDING, Array
from consist.common.sampling import off_the_faces
from consist.engines.balls import diagnosis
from consist.engines.balls.balls import FEWEST_BALLS, Balls
from consist.engines.balls.bounders import SquaredBounder, ZeroOneBounder
from consist.engines.balls.weights import ByDistance, ByRank
from consist.engines.cells.integrator import Integrator
from consist.engines.cells.points import Proposal
from consist.messages import Note, note
from consist.problems.losses import Squared, ZeroOne
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes
from consist.records.measurements import Measurement
from consist.rules.parts.ball_law import BallLaw, DistanceWeights, RankWeights
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells

MOST_DIMENSIONS = 5  # Beyond it a ball that the faces cut fills so little of its box that most nodes are wasted.
_CUTS = 2e-4  # Every interval allows for this share of the excess, for a kernel's cut-off tail and inexact radii.
_AXIS_SECONDS, _START_SECONDS, _BYTES = 2e-6, 1e-2, 1e8  # Rough costs, fitted to timings. The first is a test point's.


class BallIntegrator(Integrator):
    """The integrator for nearest neighbours and kernels, which weigh the training points in a ball around x."""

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
        return Cost(_START_SECONDS + _AXIS_SECONDS * test_points * (rule.d + 1), _BYTES + 50 * rule.d * test_points)

    def measure(self, rule: Rule, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        balls = _balls(rule, problem)
        drawn = _proposal(balls).draw(test_points, rng)
        x = problem.marginal.at_quantile(off_the_faces(drawn.v))
        sums, bias, hidden = balls.integrate(*balls.screened(x, drawn.weight / test_points, rng), rng)
        eta, unseen = balls.problem.eta(x), None if problem.tree is None else drawn.unseen
        excess, seen = float(sums[-2:].sum()), float(np.ptp(eta) ** 2)
        rounding = ROUNDING**2 * seen if isinstance(rule.loss, Squared) else 0  # a smaller squared error has no digits
        unresolved = hidden + drawn.unresolved + rounding + _CUTS * abs(excess)
        found = Measurement(excess, integration_error=bias, unresolved=unresolved, unseen=unseen)
        if isinstance(rule.loss, ZeroOne):
            return replace(found, sides=int((eta > rule.loss.threshold).any() + 2 * (eta < rule.loss.threshold).any()))
        found = replace(found, squared_bias=float(sums[1]), variance=float(sums[2]))
        return replace(found, squared_range=seen) if problem.noise is not None and unseen is None else found

    def at_point(self, rule: Rule, problem: ProductProblem, x: Array, budget: int, rng: np.random.Generator) -> Array:
        """Return estimates of the bias of η̂ at the (d, 1) point x, of its square and of its variance, shape (3,).

        They are means over random balls around x, which have about `budget` pairs of quadrature nodes in all.
        """
        balls = _balls(rule, problem)
        n = max(budget // balls.pairs, FEWEST_BALLS)
        return balls.integrate(np.tile(x, n), np.full(n, 1 / n), rng)[0]

    def cells(self, rule: Rule, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        return diagnosis.cells(_balls(rule, problem), x, problem.eta(x), rng)


def _balls(rule: Rule, problem: ProductProblem) -> Balls:
    """Return the `Balls` that integrate a nearest-neighbour or kernel rule's loss on this problem."""
    law, empty = rule.learner.neighborhood_law(rule.d), rule.loss.empty - problem.level
    weights = ByRank(law, rule.m) if isinstance(law, RankWeights) else ByDistance(cast(DistanceWeights, law), rule.m)
    return Balls(problem.centered, (problem.key, problem.code), weights, rule.loss, empty)


@lru_cache(16)
def _proposal(balls: Balls) -> Proposal:
    """Return the importance sampling law of the test points, which is built once in each process."""
    if isinstance(balls.loss, ZeroOne):
        return Proposal(ZeroOneBounder(balls.scales, balls.loss))
    return Proposal(SquaredBounder(balls.scales, balls.empty))
