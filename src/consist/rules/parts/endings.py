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
from consist.problems.losses import TIE, Combine, Loss, Plurality
from consist.records.plan import Limit, Outlook
from consist.rules.parts.trial import Trial

if TYPE_CHECKING:
    from consist.rules.parts.learner import Learner


@dataclass(frozen=True)
class TestPoints:
    """n points of a problem, at which a loss scores what a rule says in the limit. Every excess has shape (n,)."""

    problem: Problem
    loss: Loss
    x: Array  # (d, n)
    rng: np.random.Generator  # for a level that is estimated by drawing

    @cached_property
    def eta(self) -> Array:
        """Return η = E[Y | x] at the points, with shape (n,), or (K, n) for K classes."""
        return self.problem.eta(self.x)

    @cached_property
    def variance(self) -> Array:
        """Return the (n,) conditional variances of Y at the points."""
        return self.problem.variance(self.x)

    def empty(self, votes: bool = False) -> Array:
        """Return the estimate of η in a cell with no training point, or with `votes` its 0/1 vote, in η's shape."""
        return self.loss.vote(0, 0 * self.eta).astype(float) if votes else np.full_like(self.eta, self.loss.empty)

    def full(self, votes: bool = False) -> Array:
        """Return the estimate in a tiny cell with very many points, which is η, or with `votes` its 0/1 vote."""
        return self.loss.vote(1, self.eta).astype(float) if votes else self.eta

    def excess(self, said: Array, votes: bool = False) -> Array:
        """Return the (n,) excess risks of a rule that reports `said` at the points, in the shape of η.

        `said` is an estimate of η, or with `votes` the shares of a forest's trees that vote for each label.
        """
        if votes and self.loss.combine is Combine.VOTE:
            return self.loss.expected_excess(self.loss.majority(said), self.eta)
        return self.loss.excess(said, self.eta)

    def tied(self) -> Array:
        """Return (n,) booleans: where two labels are equally good, so that chance decides even a large cell's vote."""
        gap = np.diff(np.sort(self.eta, axis=0)[-2:], axis=0)[0] if self.eta.ndim > 1 else self.eta - self.loss.empty
        return np.asarray(np.abs(gap) <= TIE)

    def of_neighbors(self, n: Array | int) -> Array:
        """Return at each point x the expected excess of the mean of n responses drawn at x, which is n-NN's limit.

        `n` is one count, or one for each point.

        A vote among several classes has no short sum, so its labels are drawn once.
        """
        if isinstance(self.loss, Plurality) and np.any(n != 1):
            return self.excess(self.rng.multinomial(np.asarray(n, np.int64), self.eta.T).T)
        return self.loss.knn_limit_excess(n, self.eta, self.variance)

    def of_weights(self, weights: Array) -> Array:
        """Return at each point x the excess of a weighted mean of responses drawn at x, or an unbiased estimate of it.

        `weights` has a row for each response, and one column or n. Under 0-1 loss the labels are drawn once.
        """
        weights, response = weights / weights.sum(axis=0), self.problem.response
        if self.loss.combine is Combine.AVERAGE:
            return np.asarray(self.variance * np.sum(weights**2, axis=0))
        mean = np.sum([weight * response.columns(response.draw(self.rng, self.eta)) for weight in weights], axis=0)
        return self.excess(mean * (1 + TIE))  # a tie goes to +1, whichever way its sum was rounded


class AtInfinity(NamedTuple):
    """A learner at so large an m that its excess, which the `cells` engine finds, is its limit to a dozen digits.

    Returned by itself as a rule's limit, it says that the cells do not shrink.
    """

    learner: "Learner"
    m: int
    cells: float  # in a tree, on average
    quadrature: Callable[[Trial], float] | None = None  # estimates that excess too, for when `cells` refuses the law


class Integral(NamedTuple):
    """A limit that is the mean over X of a known excess at x."""

    reason: Note
    excess: Callable[[TestPoints], Array]  # NaN where it is not known
    # A limit may be too small to compute. Then `excess` only shows where it is positive, and these give its size, up to
    # a random error of mean 0. There are several if the curve swings among them for ever.
    levels: Sequence[Callable[[TestPoints], Array] | AtInfinity] = ()
    on_all_axes: bool = False  # it depends on the density of X, and so even on coordinates that η ignores
    drawn: bool = False  # `levels` draw labels, and so can miss a rare error


Ending = Outlook | Integral | AtInfinity


def unknown(reason: Note) -> Outlook:
    """Return the answer that the limit of a rule's excess risk cannot be derived, with the reason to show the user."""
    return Outlook(Limit.UNKNOWN, reason)


NO_DERIVATION, NO_LIMIT = unknown(note("outlook.no_derivation")), unknown(note("outlook.no_limit"))
TOO_CLOSE = unknown(note("outlook.too_close"))
