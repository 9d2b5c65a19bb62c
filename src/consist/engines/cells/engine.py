"""The `cells` engine, which hands each rule to the integrator for the law of its neighbourhoods."""

from dataclasses import replace
from typing import cast

import numpy as np

from consist.common.arrays import Array
from consist.engines import diagnostics
from consist.engines.balls.integrator import BallIntegrator
from consist.engines.base import Engine
from consist.engines.cells.forests import ForestIntegrator
from consist.engines.cells.integrator import Integrator
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.ball_law import BallLaw
from consist.rules.parts.ensemble import ForestLaw
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial

INTEGRATORS: dict[type, Integrator] = {ForestLaw: ForestIntegrator(), BallLaw: BallIntegrator()}
_DIAGNOSED_POINTS = 4 * diagnostics.POINTS  # More than under `sample`, since each has one cell and costs little.


class CellsEngine(Engine):
    """Estimates the expected excess risk with no training set, where the coordinates of X are independent."""

    version = 5

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        if isinstance(problem, GeneralProblem):
            return note("laws.not_by_cells")
        if not isinstance(problem, ProductProblem):
            return note("engines.dependent_coordinates")
        law = rule.learner.neighborhood_law(rule.d)
        if isinstance(law, Note):
            return law
        known = isinstance(law, tuple(INTEGRATORS))
        return _integrator(rule).refusal(rule, problem) if known else note("engines.no_cell_law")

    def cost(self, rule: Rule, test_points: int) -> Cost:
        return _integrator(rule).cost(rule, test_points)

    def measure(self, rule: Rule, trial: Trial) -> Measurement:
        problem, rng = cast(ProductProblem, trial.problem), trial.stream("cells", rule.identity)
        return _integrator(rule).measure(rule, problem, trial.test_points, rng)

    def at_points(self, rule: Rule, trial: Trial, x: Array) -> dict[str, Array]:
        """Return unbiased estimates of the "bias", "variance" and "squared_error" of η̂ at the (d, n) points x.

        Each has shape (n,), or (K, n) for K classes, with NaN at points outside the support of X.
        """
        problem, rng = cast(ProductProblem, trial.problem), trial.stream("cells", "at", rule.identity)
        classes = (problem.response.k,) if isinstance(problem.response, Classes) else ()
        found, budget = np.full((3, *classes, x.shape[1]), np.nan), -(-trial.test_points // x.shape[1])
        for i in np.flatnonzero(problem.in_support(x)):
            found[..., i] = _integrator(rule).at_point(rule, problem, x[:, [i]], budget, rng).reshape(3, *classes)
        bias, squared_bias, variance = found
        return {"bias": bias, "variance": variance, "squared_error": squared_bias + variance}

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis:
        problem, rng = cast(ProductProblem, trial.problem), trial.stream("cells", "diagnostics", rule.identity)
        x = problem.sobol_points(rng, _DIAGNOSED_POINTS)
        cells = _integrator(rule).cells(rule, problem, x, rng)
        found = diagnostics.describe([cells], problem.eta(x), rule.loss)
        return replace(found, means=found.means | (cells.stone or {}))


def _integrator(rule: Rule) -> Integrator:
    """Return the integrator for a rule that the engine admits."""
    law = rule.learner.neighborhood_law(rule.d)
    return next(integrator for kind, integrator in INTEGRATORS.items() if isinstance(law, kind))
