"""What a rule can answer when it is asked for the limit of its excess risk as m → ∞.

It may know the outlook at once. Otherwise it hands back a computation, which `consist.experiment.limits` carries out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.losses import Loss
from consist.records.plan import Limit, Outlook

if TYPE_CHECKING:
    from consist.rules.parts.learner import Learner


@dataclass(frozen=True)
class TestPoints:
    """n points of a problem, at which a loss scores what a rule says in the limit. Every excess has shape (n,)."""

    problem: Problem
    loss: Loss
    x: Array  # (d, n)

    @cached_property
    def eta(self) -> Array:
        """Return η at the points."""
        return self.problem.eta(self.x)

    @cached_property
    def variance(self) -> Array:
        """Return the variance of Y at the points."""
        return self.problem.variance(self.x)

    @cached_property
    def empty(self) -> Array:
        """Return the estimate of an empty cell, in the shape of η."""
        return np.full_like(self.eta, self.loss.empty)

    def excess(self, estimate: Array) -> Array:
        """Return the excess of an estimate of η."""
        return self.loss.excess(estimate, self.eta)

    def vote(self, estimate: Array) -> Array:
        """Return the vote of a tree with this estimate, as zeros and ones in the shape of η."""
        return self.loss.vote(1, estimate).astype(float)

    def excess_of_votes(self, share: Array) -> Array:
        """Return the excess of a forest whose trees' votes have this mean."""
        return self.excess(share)

    def costly_tie(self) -> Array:
        """Return where the Bayes rule has a tie, and yet the loss depends on how the trees vote."""
        return np.asarray((self.eta == self.empty) & (self.excess(self.vote(self.eta)) > 0))

    def of_neighbors(self, n: Array | int) -> Array:
        """Return the expected excess of the mean of n responses drawn at the point itself."""
        return self.loss.knn_limit_excess(n, self.eta, self.variance)


class AtInfinity(NamedTuple):
    """A learner at so large an m that its excess, which the `cells` engine finds, is its limit to a dozen digits.

    As an ending by itself, it says that the cells do not shrink.
    """

    learner: "Learner"
    m: int
    cells: float  # in a tree, on average


class Integral(NamedTuple):
    """A limit that is the mean over X of a known excess at x."""

    reason: Note
    excess: Callable[[TestPoints], Array]  # NaN where it is not known
    # A limit may be too small to compute. Then `excess` only shows where it is positive, and these give its size, up to
    # a random error of mean 0. There are several if the curve swings among them for ever.
    levels: Sequence[Callable[[TestPoints, np.random.Generator], Array]] | AtInfinity = ()
    on_all_axes: bool = False  # it depends on the density of X, and so even on coordinates that η ignores


Ending = Outlook | Integral | AtInfinity


def unknown(reason: Note) -> Outlook:
    """Return the outlook of a curve whose limit we cannot derive."""
    return Outlook(Limit.UNKNOWN, reason)


NO_DERIVATION, NO_LIMIT = unknown(note("outlook.no_derivation")), unknown(note("outlook.no_limit"))
