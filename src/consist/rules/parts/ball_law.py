"""Ball laws: how does a rule weigh the training points around x, when only their distances from x matter?

Such a rule is a local average Σ Wᵢ(x)·Yᵢ (Stone 1977). Its weights depend either on each point's rank by distance, or
on the distance itself. With that, the `cells` engine needs no training set.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from consist.common.arrays import Array
from consist.rules.parts.learner import NeighborhoodLaw


@dataclass(frozen=True)
class BallLaw(NeighborhoodLaw):
    """Weights that do not grow with the distance from x, which is measured in the coordinates of X."""

    max_norm: bool  # or else the Euclidean norm
    flat: ClassVar[bool] = False  # all points of the ball weigh the same

    def core(self, d: int) -> float:
        """Return roughly the share of the neighbourhood's radius within which most of the weight lies in d dimensions.

        It guides only where the engine samples, so a poor value costs precision and causes no bias.
        """
        return 1


@dataclass(frozen=True)
class RankWeights(BallLaw, ABC):
    """Weights that depend on the rank of a point among the m training points."""

    @abstractmethod
    def last_rank(self, m: int) -> int:
        """Return k, the rank among m training points beyond which the weights are 0 or negligible."""

    @abstractmethod
    def cumulative(self, ranks: Array, m: int) -> Array:
        """Return, for each rank i in `ranks`, the total weight of the i nearest of m training points.

        The total rises from 0 to 1 at `last_rank`. The ranks need not be whole numbers.
        """

    def one_tree(self, m: int) -> "tuple[RankWeights, int] | None":
        """Return the weights of one member of a bagged rule, and how many of the m training points it sees.

        The diagnostics describe one such member. A rule that is not bagged returns None.
        """
        return None


@dataclass(frozen=True)
class DistanceWeights(BallLaw, ABC):
    """Weights in proportion to a function of the distance."""

    bandwidth: float
    reach: ClassVar[float] = 1  # in bandwidths: beyond it the weights are 0 or negligible
    never_empty: ClassVar[bool] = False  # the weights are positive everywhere, so some point always counts

    @abstractmethod
    def weight(self, distance: Array, nearest: Array) -> Array:
        """Return the kernel's weight for training points at these distances from x, none of them beyond `reach`.

        `nearest` is the distance of x's nearest training point. The weights are not normalized, and may share a factor
        that depends on it.
        """
