"""Learners: what does a rule, fitted to a training set, predict at any points?

Every rule is a `Learner`, whether it is built in or the user's. It must predict. It may also offer its cost, the law of
its neighbourhoods and its theory, and the engines and the planner ask it for these, never for its kind.
Trees and forests are the learner `Ensemble`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from consist.common.arrays import Array
from consist.formula import Tree
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import Combine as Combine
from consist.problems.losses import Loss
from consist.records.plan import Conditions, TheoryValue, Verdict
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import NO_DERIVATION, Ending
from consist.rules.parts.sums import Cells as Cells
from consist.rules.parts.sums import Leaves
from consist.rules.parts.trial import Sample, Trial

Schedule = Mapping[str, Tree]  # a rule's parameters by name, as formulas in m that include their rounding
NO_THEOREM = Verdict(Conditions.UNKNOWN, note("theory.no_theorem"))


class Cost(NamedTuple):
    """A rough forecast for one replicate. It sizes batches, the progress bar and the check on memory."""

    seconds: float
    memory: float  # bytes

    @staticmethod
    def guess(d: int, m: int, test_points: int) -> "Cost":
        """Return seconds and bytes for a rule that states none: 2 µs a coordinate, a few copies of the sample."""
        return Cost(0.05 + 2e-6 * (m + test_points) * d, (24 * d + 100.0) * m)


class NeighborhoodLaw:
    """The law of the set over which a rule averages at x. With it, the `cells` engine needs no training set."""


class TreeMeans(NamedTuple):
    """Summaries of a forest's trees at each test point, from which their own excess risk follows."""

    votes: Array  # the mean of their votes
    spread: Array  # (n,): the variance over the trees of what they report


@dataclass(frozen=True)
class Prediction:
    """What a fitted rule says at n test points."""

    estimate: Array  # of η, in its shape. A forest that votes gives its share of votes
    trees: TreeMeans | None = None  # of a forest
    steady: Leaves | None = None  # of a lone partition whose cells may be the same in every replicate
    majority: Array | None = None  # of the trees, if that decides the label and not the estimate
    chosen: float | None = None  # the value that cross-validation gave a parameter

    def decision(self, loss: Loss) -> Array:
        """Return what the loss scores, in the shape of η: the predicted label, or under squared loss the estimate."""
        return loss.decide(self.estimate if self.majority is None else self.majority)


class Learner(ABC):
    """A learning rule whose parameters have their values."""

    predicts_together: ClassVar[bool] = False  # `predict_each` costs little more than one prediction

    def fit(self, sample: Sample) -> "FittedRule":
        """Return the rule fitted to a training set. The work waits for `predict`, which grows only what it needs."""
        return FittedRule(self, sample)

    @abstractmethod
    def predict(self, trial: Trial) -> Prediction:
        """Return the predictions at the trial's test points of the rule fitted to the trial's training set.

        The fit depends on the training set and its random streams alone, never on the test points.
        """

    @classmethod
    def predict_each(cls, learners: Sequence[Self], trial: Trial) -> Iterator[Prediction]:
        """Yield the prediction of each of `learners`, which differ in one parameter. They may share their work."""
        return (learner.predict(trial) for learner in learners)

    def cells(self, trial: Trial) -> list[Cells]:
        """Return the test points' cells, with one entry for each partition that the diagnostics describe.

        The list is empty for a rule that has no cells or neighbourhoods to describe.
        """
        return []

    def stone_conditions(self, trial: Trial) -> dict[str, float]:
        """Return by name the three quantities of Stone's theorem, measured at the test points.

        They are described in `rules.neighbors.stone`. The result is empty for a rule that has another theorem.
        """
        return {}

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        """Return rough seconds and bytes for one fit to m points with its predictions, beyond drawing the data."""
        return Cost.guess(d, m, test_points)

    def cannot_fit(self) -> Note | None:
        """Return the reason why it cannot be fitted to an actual training set, or None if it can."""
        return None

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        """Return a warning if a fit to m points needs more digits of X than it works with, and else None.

        `crowding` is a sample of X that shows how often distinct points lie within a rounding step of each other.
        """
        return None

    def advice(self, problem: Problem) -> Iterator[Note]:
        """Yield warnings about using this rule on this problem, before any work."""
        return iter(())

    def neighborhood_law(self, d: int) -> NeighborhoodLaw | Note:
        """Return the law of the set over which it averages at x, for the `cells` engine, or why it has no such law."""
        return note("engines.follows_the_data")

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return whether the schedule meets the conditions of a theorem that makes this rule consistent.

        `schedule` gives the parameters as formulas in m. The verdict is met, not met or unknown, with its reason.
        """
        return NO_THEOREM

    def limit(self, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of its excess on this problem as m → ∞, for a schedule that no theorem covers.

        `schedule` gives the parameters as formulas in m. The answer is either an `Outlook`, which may say that the
        limit is unknown, or a computation that gives it: an `Integral` over X, or the learner at a huge m
        (`AtInfinity`).
        """
        return NO_DERIVATION

    @property
    def independent_labels(self) -> bool:
        """Return whether the cells are independent of the points that vote, and no point votes twice.

        The bounds in the proof of consistency need both.
        """
        return False

    def theory_values(self, problem: Problem, m: int) -> dict[str, TheoryValue]:
        """Return what theory gives for its diagnostics on m points: an exact value or a bound, by quantity's name."""
        return {}


class FittedRule(NamedTuple):
    """A learner with its training set."""

    learner: Learner
    sample: Sample

    def predict(self, x: Array) -> Prediction:
        """Return the predictions at the (d, n) points x."""
        return self.learner.predict(Trial(self.sample, 0).at(x))
