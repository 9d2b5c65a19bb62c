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
        """Return about the share of the ball's radius within which most of the weight lies, to guide the sampler."""
        return 1


@dataclass(frozen=True)
class RankWeights(BallLaw, ABC):
    """Weights that depend on the rank of a point among the m training points."""

    @abstractmethod
    def last_rank(self, m: int) -> int:
        """Return k, the rank beyond which the weights are 0 or negligible."""

    @abstractmethod
    def cumulative(self, ranks: Array, m: int) -> Array:
        """Return the total weight of the nearest points, up to each of these ranks. They need not be whole."""

    def one_tree(self, m: int) -> "tuple[RankWeights, int] | None":
        """Return the weights of a single tree and the number of points that it sees, if the rule is a forest."""
        return None


@dataclass(frozen=True)
class DistanceWeights(BallLaw, ABC):
    """Weights in proportion to a function of the distance."""

    bandwidth: float
    reach: ClassVar[float] = 1  # in bandwidths: beyond it the weights are 0 or negligible
    never_empty: ClassVar[bool] = False  # the weights are positive everywhere, so some point always counts

    @abstractmethod
    def weight(self, distance: Array, nearest: Array) -> Array:
        """Return the weights at these distances within the reach, up to a factor that may depend on `nearest`."""
