"""The symbols in which figures and the report write a run's quantities. They depend on its response and its loss."""

from typing import NamedTuple

from consist.messages import Note, note
from consist.records.plan import Plan

_TEXTBOOK_RISK = "E min(η, 1 − η)"


class Notation(NamedTuple):
    """The formulas that labels and captions quote."""

    squared: bool  # whether the loss is squared, and not the cost of a wrong label
    excess: str  # the excess risk
    bayes_risk: str  # R*
    truth: str = "η"  # E[Y | x]
    threshold: float = 0.5  # the η from which the Bayes rule says +1

    @property
    def estimate(self) -> str:
        """Return the symbol of a rule's estimate, η̂ or f̂."""
        return self.truth + "\N{COMBINING CIRCUMFLEX ACCENT}"

    @property
    def cell_mean(self) -> str:
        """Return the symbol of the truth's mean over a cell, η̄ or f̄."""
        return self.truth + "\N{COMBINING MACRON}"

    @property
    def plain_votes(self) -> bool:
        """Return whether this is the textbook's setting: two labels, and a loss of 1 for a wrong one."""
        return self.bayes_risk == _TEXTBOOK_RISK

    def error(self, first: str, second: str) -> str:
        """Return the formula for the mean size of a difference: E(…)² under squared loss, and E|…| otherwise."""
        return f"E({first} − {second})²" if self.squared else f"E|{first} − {second}|"

    def fill(self, code: str, **values: object) -> Note:
        """Return the catalogue's entry for this code, with these symbols in its placeholders."""
        return note(code, estimate=self.estimate, cell_mean=self.cell_mean, **self._asdict(), **values)


def notation(plan: Plan) -> Notation:
    """Return the formulas for the plan's response and loss."""
    if plan.loss == "squared":
        return Notation(True, "E(η̂ − η)²", "E η(1 − η)")
    return Notation(False, "E R(hₘ) − R*", _TEXTBOOK_RISK)
