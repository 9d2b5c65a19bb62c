"""Whether a fitted rule needs more digits of X than it works with.

Random trees compare 32 binary digits of a position in the cube, scikit-learn's trees about 7 decimal digits of X, and
everything else 53 binary digits. That does harm only where two things meet: points that differ lie within one step of
each other, and the rule would have parted them. Equal points, as on an atom, lose nothing. A sample from the law of X
measures how much of it is affected, and each rule's `lost_digits` asks that sample.
"""

from functools import cache, cached_property

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.problems.base import Problem
from consist.problems.general import GeneralProblem
from consist.problems.product import ProductProblem

LATTICE = 2.0**-32  # the step between the positions that random trees tell apart
NARROW = 4  # steps; a wider cell keeps its shape
# Shares of X that are too small to move an excess by its usual standard error. Both are set by hand.
HARMLESS_MERGED = 0.001  # in cells that rounding merges
HARMLESS_TIED = 0.01  # at cuts that rounding only moves
_LONGEST = 2**12  # steps, over which the density of X is taken to be constant


class Crowding:
    """A sample of n points of X, which shows how often distinct points lie very close together."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n = problem, min(2**13, 2**16 // problem.d)
        self.on_lattice = cache(lambda others: self.crowded(self.u, LATTICE, others))  # many rules ask the same

    @cached_property
    def x(self) -> Array:
        """Return the (d, n) points. They are drawn without labels where possible, so that no user's η is called."""
        rng = stream("resolution")
        match self.problem:
            case ProductProblem(marginal=marginal):
                return marginal.draw(rng, (self.problem.d, self.n))
            case GeneralProblem(law=law):
                return law.draw(rng, self.n)
        return self.problem.draw(rng, self.n)[0]

    @cached_property
    def u(self) -> Array:
        """Return the (d, n) positions of the points in the unit cube."""
        return self.problem.cube(self.x)

    @cached_property
    def _sorted(self) -> list[tuple[Array, Array]]:
        """Return for each coordinate two (n,) arrays: the order that sorts the points, and the sizes of their ties.

        A size is the number of points, itself included, that equal the sorted point in that coordinate.
        """
        return [(order, _within(x[order], 0.0)) for x, order in zip(self.x, np.argsort(self.x, axis=1), strict=True)]

    def crowded(self, position: Array, step: Array | float, others: float) -> Array:
        """Return the (d, n) chances that one of `others` further draws of X is within `step` of a point, yet unequal.

        Each coordinate is looked at alone. `position` is this sample's `x` or `u`, and `step` is the rounding step on
        that scale, as one number or as a (d, n) array.
        """
        # More points than the sample has are met as often as its own are within a longer reach. That holds only while
        # the reach is short: atoms that lie far apart are never crowded.
        longer = np.clip(others / self.n, 1, _LONGEST)
        reach, near = np.broadcast_to(step * longer, position.shape), np.empty(position.shape)
        for j, (order, equal) in enumerate(self._sorted):
            near[j, order] = _within(position[j, order], reach[j, order]) - equal
        return np.asarray(-np.expm1(-near * others / self.n / longer))

    def blocks_cuts(self, step: Array, leaves: int) -> bool:
        """Return whether rounding would often get in the way of the cuts of a tree with so many leaves.

        It does if the tree would cut between points that differ by less than `step`, the (d, n) rounding steps at `x`.
        """
        varying = max(1, int(np.count_nonzero(np.ptp(self.x, axis=1))))
        return bool(self.crowded(self.x, step, leaves ** (1 / varying)).mean(axis=1).max() > HARMLESS_TIED)


def harmful(affected: Array) -> bool:
    """Return whether rounding affects a large enough share of X to move an excess risk.

    `affected` holds the (d, n) chances that it affects each coordinate of n points. A point's worst coordinate counts.
    """
    return bool(affected.max(axis=0).mean() > HARMLESS_MERGED)


def _within(ordered: Array, reach: Array | float) -> Array:
    """Return, for each of some sorted values, how many of them lie within `reach` of it, itself included."""
    return np.asarray(np.searchsorted(ordered, ordered + reach, "right") - np.searchsorted(ordered, ordered - reach))
