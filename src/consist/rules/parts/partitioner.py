"""Partitioners: which cell is each point in?

A partitioner is all that sets one family of trees apart from another. It must grow its trees. It may also state the
law of its cells, which admits it to the `cells` engine, its cost, and its theorem. `Ensemble` supplies the rest.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from consist.messages import Note
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules.parts.cell_law import CellLaw
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import NO_DERIVATION, Ending
from consist.rules.parts.learner import NO_THEOREM, Cost, NeighborhoodLaw, Schedule
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.sums import Leaves
from consist.rules.parts.trial import Trial

if TYPE_CHECKING:
    from consist.rules.parts.ensemble import Ensemble


class Partitioner(ABC):
    """A way to cut space into cells. Equal partitioners share their trees, so make each a frozen dataclass.

    Below, `seen` is the number of training points that one tree sees.
    """

    data_independent: ClassVar[bool] = False  # it cuts the cube without looking at the data
    steady: ClassVar[bool] = False  # its cells may be the same in every replicate

    @abstractmethod
    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        """Yield, for each tree number in `trees`, the sums in that tree's leaves and the leaf of each test point.

        `resampler` chooses the training points that a tree sees. Tree i depends on i, never on the rest of the range.
        """

    def law(self, d: int) -> CellLaw | None:
        """Return the law of the cell of a point in d dimensions, or None if that is not known."""
        return None

    def infinite_forest(self, resampler: Resampler) -> NeighborhoodLaw | None:
        """Return the weights that a forest of infinitely many trees gives the training points, or None if unknown.

        It is asked only where `law` is None. `resampler` chooses the points of each tree.
        """
        return None

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        """Return rough seconds and bytes to grow a forest, each tree on `seen` of m points, and find the test cells."""
        return Cost.guess(d, m, test_points)

    def stone_conditions(self, trial: Trial, trees: range, resampler: Resampler) -> dict[str, float]:
        """Return by name the three quantities of Stone's theorem, for the forest of the trees with these numbers.

        The result is empty for a family that has another theorem.
        """
        return {}

    def cannot_fit(self) -> Note | None:
        """Return the reason why its trees cannot be grown, or None if they can."""
        return None

    def lost_digits(self, crowding: Crowding, seen: int) -> Note | None:
        """Return a warning if a tree on `seen` points needs more digits of X than it works with, and else None.

        `crowding` is a sample of X that shows how often distinct points lie within a rounding step of each other.
        """
        return None

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return whether the schedule meets the conditions under which the forest's η̂ tends to η.

        `schedule` gives the parameters as formulas in m. The verdict is met, not met or unknown, with its reason.
        """
        return NO_THEOREM

    def limit(self, forest: "Ensemble", schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess of a forest of its trees, on this problem, as m → ∞.

        `schedule` gives the parameters as formulas in m. The answer is the limit, a way to compute it, or that it is
        unknown.
        """
        return NO_DERIVATION

    def mean_leaves(self, d: int) -> float:
        """Return the expected number of cells in d dimensions, or ∞ if that depends on the data."""
        return math.inf

    @property
    def fully_grown(self) -> bool:
        """Return whether a leaf holds one label, atoms aside, so that a tree's vote is also its estimate of η."""
        return False

    def has_pure_leaves(self, problem: Problem) -> bool:
        """Return whether every leaf holds one label on this problem. No cut parts the labels on an atom of X."""
        return self.fully_grown and not problem.atoms()

    @property
    def ignores_voters(self) -> bool:
        """Return whether its cuts are independent of the training points whose labels its leaves average."""
        return self.data_independent

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        """Return what theory gives for one tree's diagnostics: an exact value or a bound, by the quantity's name.

        The tree sees `seen` points. `independent` says whether those that vote are independent of the cells and of each
        other.
        """
        return {}
