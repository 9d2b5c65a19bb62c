"""The symbols in which figures and the report write a run's quantities. They depend on its response and its loss."""

from typing import NamedTuple

from consist.messages import Note, note
from consist.records.plan import Plan


class Notation(NamedTuple):
    """The formulas that labels and captions quote."""

    bayes_risk: str  # R*
    distance: str  # the mean size of a difference, which goes in the braces
    excess: str = "E R(hₘ) − R*"
    truth: str = "η"  # E[Y | x]
    estimate: str = "η̂"
    cell_mean: str = "η̄"  # of the truth
    threshold: float = 0.5  # the η from which the Bayes rule says +1

    def error(self, first: str, second: str) -> str:
        """Return the formula for the mean size of the difference between two symbols, such as E|η̂ − η|."""
        return self.distance.format(f"{first} − {second}")

    def fill(self, code: str) -> Note:
        """Return the message with this code, such as `figures.excess`, with these formulas in its placeholders."""
        return note(code, **self._asdict())


_BY_RESPONSE_AND_LOSS = {
    ("binary", "zero_one"): Notation("E min(η, 1 − η)", "E|{}|"),
    ("binary", "squared"): Notation("E η(1 − η)", "E({})²", "E(η̂ − η)²"),
    ("classes", "zero_one"): Notation("1 − E maxⱼ ηⱼ", "E‖{}‖₁"),
    ("classes", "squared"): Notation("1 − E‖η‖²", "E‖{}‖²", "E‖η̂ − η‖²"),
    ("real", "squared"): Notation("E σ²(X)", "E({})²", "E(f̂ − f)²", "f", "f̂", "f̄"),
}


def notation(plan: Plan) -> Notation:
    """Return the formulas for the plan's response, loss and costs."""
    if plan.costs:
        p, n = plan.costs
        return Notation(f"E min({n:g}·η, {p:g}·(1 − η))", "E|{}|", threshold=p / (p + n))
    return _BY_RESPONSE_AND_LOSS[plan.response, plan.loss]
