"""The symbols in which figures and the report write a run's quantities. They depend on its loss."""

from typing import NamedTuple

from consist.records.plan import Plan


class Notation(NamedTuple):
    """The formulas that labels and captions quote."""

    squared: bool  # whether the loss is squared, and not the cost of a wrong label
    excess: str  # the excess risk
    bayes_risk: str  # R*

    def error(self, difference: str) -> str:
        """Return the formula for the mean size of a difference: E(…)² under squared loss, and E|…| otherwise."""
        return f"E({difference})²" if self.squared else f"E|{difference}|"


def notation(plan: Plan) -> Notation:
    """Return the formulas for the plan's loss."""
    if plan.loss == "squared":
        return Notation(True, "E(η̂ − η)²", "E η(1 − η)")
    return Notation(False, "E R(hₘ) − R*", "E min(η, 1 − η)")
