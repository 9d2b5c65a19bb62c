"""Integrator: what the `cells` engine needs in order to take one kind of neighbourhood law."""

from typing import Protocol

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note
from consist.problems.product import ProductProblem
from consist.records.measurements import Measurement
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.sums import Cells


class Integrator(Protocol):
    """Integrates the training set out, for the rules whose `neighborhood_law` is of one type."""

    def refusal(self, rule: Rule, problem: ProductProblem) -> Note | None:
        """Return the reason why it cannot take this rule with its loss on this problem, or None if it can."""

    def cost(self, rule: Rule, test_points: int) -> Cost:
        """Return the rough seconds and bytes of one replicate."""

    def measure(self, rule: Rule, problem: ProductProblem, test_points: int, rng: np.random.Generator) -> Measurement:
        """Return one replicate's unbiased estimate of the expected excess risk.

        `test_points` is the budget, which sets how many points x are drawn.
        """

    def at_point(
        self, rule: Rule, problem: ProductProblem, x: Array, test_points: int, rng: np.random.Generator
    ) -> Array:
        """Return unbiased estimates of the bias of η̂ at the (d, 1) point x, of its square and of the variance of η̂.

        These three lie along the first axis, with a column for each class if there are several. The rule has squared
        loss, and `test_points` sets how many neighbourhoods of x are drawn.
        """

    def cells(self, rule: Rule, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        """Return a random neighbourhood of each of the (d, n) points x with its labels, for the diagnostics."""
