"""An adaptive stratification: halve the cube of quantiles until it is clear where the loss can be.

A `LossBounder` bounds the loss in each box, and says which side is worth halving. A box with no such side retires, and
the others are live. The halving ends when the live boxes cannot hide much beside the loss that is already certain. If
too many are live, a random subset goes on, each with its Horvitz–Thompson weight.

No box is ever ruled out. The retired and live boxes, with their weights, cover the cube exactly once in expectation,
and every one of them can get test points. So a bounder's mistakes cost precision, and add no bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import shares, systematic_sample
from consist.engines.cells.tails import Tails
from consist.problems.product import ProductProblem
from consist.problems.splitting import axis_to_halve, halves

# These limits were set by hand, and `make gauntlet` checks them.
_NARROWEST = 2.0**-46  # A side this short, relative to its place, spans only about 64 floating-point numbers.
_MOST_LEVELS = 256  # Of halving. That is enough to bring five sides down to the narrowest.
_NEGLIGIBLE = 1e-6  # A box retires if it can hold no more than this share of the certain loss.
_CROWD = 4096  # With more live boxes than this, or once they are thinned, further levels are dear or noisy,
_CROWDED_SLACK = 4  # and so the halving ends this many times sooner.


class Boxes(NamedTuple):
    """n boxes of test points, with estimates of the loss in each.

    Losses are per unit of mass, and shapes are (n,) unless given. Quantiles are values of each coordinate's
    distribution function.
    """

    low: Array  # (axes, n): the lower corners, in quantiles of the coordinates that η reads
    high: Array  # (axes, n): the upper corners
    weight: Array  # how many boxes each stands for, which is 1 until they are thinned
    upper_loss: Array  # a high estimate of the loss
    lower_loss: Array  # a low estimate, whose total is called the certain loss
    rms_loss: Array  # a guess at its root mean square, in proportion to which test points should lie
    potential_loss: Array  # the loss if a suspected feature is real, which sizes the warning when boxes are dropped
    feature_distance: Array  # in the cube, to the nearest Bayes boundary or jump of η outside the box
    feature_height: Array  # how far η moves at that feature
    axis: Array  # the side to halve next

    @property
    def mass(self) -> Array:
        """Return the probability mass of all the boxes that each one stands for, with shape (n,)."""
        return np.asarray(self.weight * (self.high - self.low).prod(axis=0))

    def take(self, chosen: Array) -> "Boxes":
        """Return the boxes at which the mask `chosen`, of shape (n,), is true."""
        indices = np.flatnonzero(chosen)
        return Boxes(*(field.take(indices, axis=-1) for field in self))

    @staticmethod
    def join(parts: Sequence["Boxes"]) -> "Boxes":
        """Return all these boxes as one set, in order."""
        return Boxes(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))


class Scales(Protocol):
    """What the halving and the drawing of points need to know of a rule on a problem."""

    problem: ProductProblem
    tails: Tails  # of the coordinates that η reads
    other_tails: Tails

    def middle(self, axis: Array, low: Array, high: Array) -> Array:
        """Return the quantiles at which to halve n sides, which run from `low` to `high` on these axes.

        Quantiles are values of each coordinate's distribution function.
        """


class LossBounder(Protocol):
    """Estimates one loss in boxes of test points, from bounds on η around them and the sizes of the rule's cells."""

    @property
    def scales(self) -> Scales:
        """Return the scales of the rule on the problem."""

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with their estimates of the loss filled in, and the gain from halving each side, (axes, n).

        Each box arrives with the values of its parent. It also gets the distance to the nearest Bayes boundary or jump
        of η, and that feature's height. A box whose gains are all 0 is not halved again.
        """


class SummedBounder:
    """The `LossBounder` of a sum of losses, such as one for each class."""

    def __init__(self, terms: Sequence[LossBounder]) -> None:
        self.terms, self.scales = terms, terms[0].scales

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with the terms' losses summed, and the summed gains from halving each side, (axes, n).

        A box takes the least of the terms' distances to a boundary or jump of η, and the greatest of their heights.
        """
        found, gains = zip(*(term.bound(boxes, rng) for term in self.terms), strict=True)
        fields = np.array([own[3:-1] for own in found])  # (terms, four losses and the two features, n)
        summed = Boxes._make([*boxes[:3], *fields[:, :4].sum(0), fields[:, 4].min(0), fields[:, 5].max(0), boxes.axis])
        return summed, np.sum(gains, axis=0)


@dataclass(frozen=True)
class Strata:
    """A partition of the cube into boxes, of which the live ones may be halved again and the retired ones are final."""

    bounder: LossBounder
    live: Boxes
    retired: tuple[Boxes, ...] = ()  # one entry for each level
    certain: float = 0.0  # a low estimate of the loss in the retired boxes
    unresolved: float = 0.0  # a bound on the loss in boxes that are too narrow to halve
    dropped: float = 0.0  # the largest potential loss that one box stood for when the live ones were thinned

    @staticmethod
    def start(bounder: LossBounder, rng: np.random.Generator, even_levels: int = 0) -> "Strata":
        """Return the first strata: the cube, halved `even_levels` times in all, with the loss in each box estimated.

        The halvings take the axes in turn, and make 2^even_levels boxes.
        """
        axes = len(bounder.scales.problem.axes)
        low, high = np.zeros((axes, 1)), np.ones((axes, 1))
        for level in range(even_levels):
            low, high = halves(low, high, np.full(low.shape[1], level % axes), bounder.scales.middle)
        ones = np.ones(low.shape[1])
        return Strata(bounder, Boxes(low, high, ones, *(0 * ones for _ in Boxes._fields[3:])))._bounded(rng)

    @property
    def finished(self) -> bool:
        """Return whether halving can stop, because the boxes still being halved can hide little of the loss.

        Their high estimate is compared with the low estimate of the whole loss. Halving also stops at `_MOST_LEVELS`.
        """
        mass, axes = self.live.mass, len(self.live.low)
        # Bounds are looser in more dimensions.
        slack = (1 + axes**2) * (_CROWDED_SLACK if len(mass) > _CROWD or self.dropped else 1)
        enough = mass @ self.live.upper_loss <= slack * (self.certain + mass @ self.live.lower_loss)
        return bool(enough) or len(self.retired) >= _MOST_LEVELS

    def refined(self, most: int, rng: np.random.Generator) -> "Strata":
        """Return the strata halved until they are `finished`, or over `most` boxes await halving. None is dropped."""
        strata = self
        while not strata.finished and len(strata.live.weight) <= most:
            strata = strata._halved(rng)
        return strata

    def completed(self, most: int, rng: np.random.Generator) -> "Strata":
        """Return the strata halved until they are `finished`, following about `most` random boxes at each level."""
        strata = self
        while not strata.finished:
            strata = strata._thinned(self.bounder.scales.tails, most, rng)._halved(rng)
        return strata

    def _halved(self, rng: np.random.Generator) -> "Strata":
        """Return the next level, in which each live box is replaced by its two halves."""
        live = self.live
        low, high = halves(live.low, live.high, live.axis, self.bounder.scales.middle)
        return replace(self, live=Boxes(low, high, *(np.repeat(field, 2) for field in live[2:])))._bounded(rng)

    def _thinned(self, tails: Tails, most: int, rng: np.random.Generator) -> "Strata":
        """Return the strata with a random subset of about `most` live boxes, each weighted by 1/(its chance).

        Only the boxes that await halving are live. Their chances grow with their possible loss, and with their size as
        `tails` measures it. If there are no more than `most`, all are kept.
        """
        live = self.live
        if len(live.weight) <= most:
            return self
        # A bound that is high now may fall fast, so half of the places go by size alone.
        mass, size = live.mass, live.weight * tails.widths(live.low, live.high).prod(axis=0)
        chance = np.minimum(most * (shares(mass * live.upper_loss) + shares(size)) / 2, 1)
        kept = live._replace(weight=live.weight / chance).take(systematic_sample(chance, rng))
        dropped = np.max(mass * live.potential_loss / chance, where=chance < 1, initial=self.dropped)
        return replace(self, live=kept, dropped=float(dropped))

    def _bounded(self, rng: np.random.Generator) -> "Strata":
        """Return the strata after estimating the loss in the new boxes, and setting aside those not worth halving."""
        boxes, gain = self.bounder.bound(self.live, rng)
        boxes = boxes._replace(axis=axis_to_halve(gain, self.bounder.scales.tails.widths(boxes.low, boxes.high)))
        mass, side = boxes.mass, (boxes.axis, np.arange(len(boxes.axis)))
        certain = self.certain + mass @ boxes.lower_loss
        wanted = (gain[side] > 0) & (mass * boxes.upper_loss > _NEGLIGIBLE * certain)
        stuck = wanted & ((boxes.high - boxes.low)[side] <= _NARROWEST * boxes.high[side])
        live = wanted & ~stuck
        return replace(
            self,
            live=boxes.take(live),
            retired=(*self.retired, boxes.take(~live)),
            certain=self.certain + float(mass @ (boxes.lower_loss * ~live)),
            unresolved=self.unresolved + float(mass @ (boxes.upper_loss * stuck)),
        )
