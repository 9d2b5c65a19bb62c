"""Engines: how is one replicate measured?"""

from typing import ClassVar, Protocol

from consist.common.arrays import Array
from consist.messages import Note
from consist.problems.base import Problem
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.learner import Cost
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial


class Engine(Protocol):
    """A way to estimate a rule's excess risk. It asks the rule for what it needs, and never for its kind."""

    version: ClassVar[int]  # raise it when a change alters any replicate's value

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        """Return the reason why it cannot run this rule on this problem, or None if it can."""

    def cost(self, rule: Rule, test_points: int) -> Cost:
        """Return the rough time and memory of one replicate, beyond those of any training set."""

    def measure(self, rule: Rule, trial: Trial) -> Measurement:
        """Return one replicate's estimate of the rule's excess risk. Its expectation is E R(hₘ) − R*.

        The trial holds the replicate's problem, test points and random streams. R* is the Bayes risk.
        """

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis:
        """Return one replicate's values of the quantities in the proof of consistency.

        They are such as the diameter of a test point's cell, and the number of training points in it.
        """

    def at_points(self, rule: Rule, trial: Trial, x: Array) -> dict[str, Array]:
        """Return one replicate's values at the (d, n) points x for a rule under squared loss, each in the shape of η.

        They are the fitted rule's "estimate", or else unbiased estimates of its "bias", "variance" and "squared_error".
        """
