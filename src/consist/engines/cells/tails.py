"""Sampling the tails of a beta or normal coordinate, where cells run out of training points.

Every nearly empty cell adds about 1/m to the excess, however small its mass. So a tail of mass 10⁻¹² can hold most
of the excess. On such an axis, which is called curved, each decade of a tail counts as much as the next: lengths are
measured, and some points are drawn, uniformly in the logit of the quantile.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.problems.marginals import EDGE

# These were set by hand, and `make gauntlet` checks them.
_TAIL = 1 / 16  # A side lies in a tail if it is within this mass of an end of the axis.
_WIDE = 4  # There it is halved by decades, while its far end is so many times as far out as its near end.
_BEYOND_M = 5  # The tails are followed down to a mass of e^−this/m.
_MOVED_AXES = 2  # A point that goes into the tails does so on about so many axes, and on at most half of them.
_ROUNDING = 1e-9  # Of a logit.


def logit(v: Array) -> Array:
    """Return log(v/(1 − v)), kept finite at 0 and 1."""
    v = np.clip(v, EDGE, 1 - EDGE)
    return np.asarray(np.log(v / (1 - v)))


def expit(t: Array) -> Array:
    """Return 1/(1 + e^−t), the inverse of the logit."""
    return np.asarray(1 / (1 + np.exp(-t)))


@dataclass(frozen=True)
class Tails:
    """How the sampler reaches the tails of the coordinates that are not uniform, for a training set of m points."""

    curved: Array  # for each axis, whether its law is not uniform
    m: float

    @property
    def depth(self) -> float:
        """Return how far the tails are followed, as the logit of the distribution function: about log m + 5.

        Beyond it, all cells together hold only a small fraction of one training point.
        """
        return min(math.log(self.m) + _BEYOND_M, -math.log(EDGE))

    def widths(self, low: Array, high: Array) -> Array:
        """Return the (axes, n) widths of boxes with the corners `low` and `high`, with the tails magnified.

        The corners are values of each coordinate's distribution function. On an axis that is not uniform, the width is
        the mean of the plain one and of the one in logits, which is scaled so that the whole axis has width 1.
        """
        widths = high - low
        if self.curved.any():
            ends = np.clip(logit(np.array([low[self.curved], high[self.curved]])), -self.depth, self.depth)
            widths[self.curved] = (widths[self.curved] + (ends[1] - ends[0]) / (2 * self.depth)) / 2
        return np.asarray(widths)

    def middle(self, axis: Array, low: Array, high: Array) -> Array:
        """Return where to halve n sides from `low` to `high`: at the midpoint, or in a tail at the geometric mean.

        `axis` holds each side's coordinate, and all places are values of its distribution function.
        """
        near, far = np.maximum(np.minimum(low, 1 - high), EDGE), np.minimum(high, 1 - low)
        in_tail, geometric = self.curved[axis] & (far <= _TAIL) & (far > _WIDE * near), np.sqrt(near * far)
        return np.asarray(np.where(in_tail, np.where(low < 0.5, geometric, 1 - geometric), (low + high) / 2))

    def stretch(self, v: Array, rng: np.random.Generator) -> Array:
        """Move some of the uniform (axes, n) quantiles v into the tails, in place, and return the (n,) weights.

        The quantiles v are each coordinate's distribution function at the points. Half of the points stay as they are,
        so this is defensive importance sampling, and no weight exceeds 2.
        """
        if not self.curved.any():
            return np.ones(v.shape[1])
        rows, chance = v[self.curved], min(0.5, _MOVED_AXES / self.curved.sum())
        moved = (rng.random(rows.shape) < chance) & (rng.random(v.shape[1]) < 0.5)
        v[self.curved] = rows = np.clip(np.where(moved, expit(self.depth * (2 * rows - 1)), rows), EDGE, 1 - EDGE)
        density = (np.abs(logit(rows)) <= self.depth + _ROUNDING) / (2 * self.depth * rows * (1 - rows))
        with np.errstate(over="ignore"):
            return np.asarray(2 / (1 + (1 - chance + chance * density).prod(axis=0)))
