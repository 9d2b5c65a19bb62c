"""A pilot is a rule at one m that is measured for the run's own use, and is no point of a curve."""

from dataclasses import dataclass

from consist.problems.base import Problem
from consist.rules.parts.recipe import Rule


@dataclass(frozen=True)
class Pilot:
    """All that is needed to compute replicates of a pilot's excess risk."""

    key: str  # of its replicates in the store
    rule: Rule
    problem: Problem
    engine: str
    seed: int
    test_points: int
