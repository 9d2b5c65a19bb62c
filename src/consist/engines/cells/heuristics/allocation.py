"""How the test points are shared among the boxes: a mixture of guesses, so that any one of them may be wrong.

Each component of the mixture gives every box an amount, and spreads its share of the points in proportion. The last
component is the law of X itself, which makes the mixture defensive: no point's weight can exceed the box's own weight
divided by that component's share. The shares were set by hand. With equal shares, the median standard error on 25
cases of the gauntlet was 1.4 times as large, and the worst 31 times.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY, shares
from consist.engines.cells.strata import Boxes, Strata
from consist.records.point_budget import DEFENSIVE_SHARE

_LEVELLING = 0.75  # A level's share grows only as its total bound to the power 1 − this.


class Cover(NamedTuple):
    """All n boxes of a stratification, with those that were still being halved last. The arrays have shape (n,)."""

    boxes: Boxes
    mass: Array
    bound: Array  # on the whole loss in each box
    level_bound: Array  # the total of that over the boxes which retired at the same level
    live: Array  # whether the box was still live at the end
    size: Array  # its volume, when each decade of a tail counts alike

    @staticmethod
    def of(strata: Strata) -> "Cover":
        """Return all boxes of these strata as one set, with each box's mass, size and bound on the loss."""
        levels = (*strata.retired, strata.live)
        boxes, level = Boxes.join(levels), np.repeat(np.arange(len(levels)), [len(part.weight) for part in levels])
        mass, widths = np.maximum(boxes.mass, TINY), strata.bounder.scales.tails.widths(boxes.low, boxes.high)
        bound, size = mass * boxes.upper_loss, boxes.weight * widths.prod(axis=0)
        return Cover(boxes, mass, bound, np.bincount(level, bound)[level] + TINY, level == len(levels) - 1, size)


class Component(NamedTuple):
    """One law of the mixture, which spreads its share of the test points over the boxes in proportion to `amounts`."""

    share: float  # of the test points
    amounts: Callable[[Cover], Array]  # nonnegative, one for each box


COMPONENTS = {
    # This is Neyman's optimal allocation, if the guess is right.
    "rms": Component(0.44, lambda cover: cover.mass * cover.boxes.rms_loss),
    "upper": Component(0.1, lambda cover: cover.bound),
    "lower": Component(0.1, lambda cover: cover.mass * cover.boxes.lower_loss),
    # The bounder was still unsure of these boxes.
    "live": Component(0.1, lambda cover: cover.bound * cover.live),
    # Loose bounds at one scale must not starve the other scales.
    "levels": Component(0.08, lambda cover: cover.bound / cover.level_bound**_LEVELLING),
    # This is optimal where the loss at a point is a rare event.
    "rare": Component(0.05, lambda cover: cover.mass * np.sqrt(cover.boxes.upper_loss)),
    "tails": Component(0.03, lambda cover: cover.size),
    "defensive": Component(DEFENSIVE_SHARE, lambda cover: cover.mass),
}


def allocate(cover: Cover) -> Array:
    """Return each box's share of the test points, with shape (n,). The shares are positive and sum to 1."""
    return shares(np.asarray(sum(share * shares(amounts(cover)) for share, amounts in COMPONENTS.values())))
