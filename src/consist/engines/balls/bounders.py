"""Estimates of a ball rule's loss in boxes of test points, which steer the sampler of `engines.cells`.

A ball is symmetric, so a slope of η biases it only where the density is lopsided, as at a face of the cube. The rest
of the bias comes from what the enclosure of η leaves beyond a plane: curvature, or a jump. The loss therefore gathers
in thin layers, along faces, jumps and the Bayes boundary, and the boxes are halved until they fit those layers.

No weight is computed here, so a bad guess raises the variance and cannot add bias. The constants were set by hand, and
`make gauntlet-balls` checks them. Boxes have shape (axes, n), in quantiles of the coordinates that η reads.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from consist.common.arrays import ROUNDING, Array
from consist.common.sampling import TINY, off_the_faces
from consist.engines.balls.geometry import Space, quantile
from consist.engines.balls.shells import shares
from consist.engines.balls.weights import Weights
from consist.engines.cells.heuristics.surroundings import NO_CHANCE, enclose
from consist.engines.cells.strata import Boxes
from consist.engines.cells.tails import Tails
from consist.formula.enclosures import Enclosure
from consist.problems.losses import ZeroOne
from consist.problems.product import ProductProblem

_LOOSE = 2  # A box is halved while its high and low estimates differ by more than this factor, or power of e.
_LOW_SHARE = 1 / 16  # Of a squared bias that the enclosure suggests, this share is taken to be certain.
_NOISE_REACH = 3  # In standard deviations of the estimate: no vote is expected to be wrong by more.
_RMS_POWER = 0.6  # The root mean square of a chance c is √c if it is all or nothing, and c if it is even.


class Around(NamedTuple):
    """What the balls of the points in n boxes can meet."""

    eta: Enclosure  # on the box together with those balls
    span: Array  # (axes, n): the share of each side of that larger box which the core of one ball covers
    lopsided: Array  # (axes, n): about the largest bias that the slope along each axis gives
    fewest: Array  # (n,): about the least number of training points in a ball
    most: Array
    uneven: Array  # (axes, n): the gain from halving each side, where the density varies much over the box
    probes: Array  # (2, axes, n): the quantiles of a mirrored pair of points in the ball at the box's centre


class BallScales:
    """The size of one rule's balls on one problem, and how to halve a box there."""

    def __init__(self, problem: ProductProblem, space: Space, weights: Weights) -> None:
        self.problem, self.space, self.weights, curved = problem, space, weights, problem.marginal.curved(problem.d)
        self.tails = Tails(curved[problem.axes], float(weights.m))
        self.other_tails = Tails(curved & ~np.isin(np.arange(problem.d), problem.axes), float(weights.m))
        self.middle, self.core = self.tails.middle, weights.law.core(problem.d)

    def enclose(self, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
        """Return the enclosure of η on boxes with the (d, n) corners `low` and `high`, in the coordinates of X."""
        low, high = (quantile(self.problem.read, corner[self.problem.axes]) for corner in (low, high))
        return enclose(self.problem, low, high, rng)

    def around(self, boxes: Boxes, rng: np.random.Generator) -> Around:
        """Return what the balls can meet, with the coordinates that η does not read at their medians."""
        space, axes, v = self.space, self.problem.axes, np.full((self.problem.d, 3, len(boxes.weight)), 0.5)
        v[axes] = np.stack([boxes.low, (boxes.low + boxes.high) / 2, boxes.high], axis=1)
        x = self.problem.marginal.at_quantile(off_the_faces(v))
        density, low, high = space.densities(x), x[:, 0], x[:, 2]
        sparse, dense = (np.choose(pick(density, axis=1), x.swapaxes(0, 1)) for pick in (np.argmin, np.argmax))
        (radius, fewest), (narrowest, most) = self._ball(sparse), self._ball(dense)

        eta, span = (
            self.enclose(low - radius, high + radius, rng),
            (2 * self.core * radius / (high - low + 2 * radius))[axes],
        )
        ends = np.array([space.densities(x[:, ::2] + side * radius)[axes] for side in (-1, 1)])
        skew = 1 - (ends.min(axis=0) / (ends.max(axis=0) + TINY)).min(axis=1)
        step = self.core * radius * rng.uniform(-1, 1, low.shape)
        probes = np.array([quantile(self.problem.read, (x[:, 1] + t)[axes]) for t in (step, -step)])
        varies = (radius > _LOOSE * narrowest) | (most > _LOOSE * fewest + 1)
        by_density = np.log((density.max(axis=1) + TINY) / (density.min(axis=1) + TINY))[axes]
        uneven = shares(by_density * ((high - low)[axes] > narrowest / 4), 0) * varies
        return Around(eta, span, np.abs(eta.slope) * span * skew / 2, fewest, most, uneven, probes)

    def radius(self, x: Array, mass: Array) -> Array:
        """Return about the radii of the balls at the (d, n) points x, for the (n,) masses from `draw_mass`."""
        return np.asarray(np.hypot(self.space.rough_radius(x, mass) if mass.any() else mass, self.weights.reach))

    def _ball(self, x: Array) -> tuple[Array, Array]:
        """Return about the radius of the ball at each of the (d, n) points, and the count of points that matter."""
        radius = self.radius(x, mass := np.full(x.shape[1], self.weights.least_mass))
        mass = self.space.rough_mass(x, radius) if self.weights.reach else mass
        return radius, float(self.weights.m) * mass * self.core ** len(x)


@dataclass
class SquaredBounder:
    """The `LossBounder` of the squared loss."""

    scales: BallScales
    empty: float  # the estimate of an empty ball

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with estimates of their squared loss, and the gain from halving each side, (axes, n)."""
        problem, (eta, span, lopsided, fewest, most, uneven, _) = self.scales.problem, self.scales.around(boxes, rng)
        ramp, remainder = np.sum((eta.slope * span) ** 2, axis=0) / 3, eta.remainder.sum(axis=0)
        ends, by_noise = np.array([eta.low, eta.high]), np.zeros_like(span)
        if problem.noise is None:
            quiet, loud = np.min(ends * (1 - ends), axis=0), 0.25 - (np.clip(0.5, *ends) - 0.5) ** 2
        else:
            sd = enclose(problem.noise, boxes.low, boxes.high, rng)
            quiet, loud, by_noise = (
                sd.low**2,
                sd.high**2,
                shares((np.abs(sd.slope) + sd.remainder) * (span < self.scales.core / 2), 0),
            )
        unfilled = np.exp(-fewest) * np.max((ends - self.empty) ** 2, axis=0) * (not self.scales.weights.least_mass)
        noisy = (loud + ramp) / (1 + fewest) + unfilled + NO_CHANCE

        curved, sloped = np.sum(eta.remainder * span**2, axis=0) ** 2, np.sum(lopsided**2 * span, axis=0)
        lower = (quiet + ramp) / (1 + most) + _LOW_SHARE * (curved + sloped)
        # A smooth curve could still hide one small jump, and a rough box any number of them.
        rough = remainder > np.abs(eta.slope).sum(axis=0)
        one_jump = remainder * np.sum(eta.remainder * span, axis=0)
        jumps = np.where(rough, remainder**2, one_jump)
        gain = (
            shares(eta.remainder * (span < self.scales.core / 2), 0) * (jumps > lower)
            + uneven
            + by_noise * (loud > 8 * quiet)
        )
        gain += shares(lopsided * (lopsided**2 > _LOOSE * lower) * (span < self.scales.core / 2), 0)
        upper = noisy + jumps + np.sum(lopsided**2, axis=0)
        rms = noisy + _LOW_SHARE * one_jump + np.sum(lopsided**2 * np.sqrt(span), axis=0) / 4 + lower
        return boxes._replace(upper_loss=upper, lower_loss=lower, rms_loss=rms, potential_loss=one_jump * rough), gain


@dataclass
class ZeroOneBounder:
    """The `LossBounder` of the 0-1 loss."""

    scales: BallScales
    loss: ZeroOne

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with estimates of their 0-1 loss, and the gain from halving each side, (axes, n)."""
        threshold, (eta, span, lopsided, fewest, most, uneven, probes) = (
            self.loss.threshold,
            self.scales.around(boxes, rng),
        )
        own, label = self.scales.problem.enclose(boxes.low, boxes.high, rng), np.sqrt(threshold * (1 - threshold))
        (least, greatest), (balls_least, _) = _margins(own, threshold), _margins(eta, threshold)
        noise, calm = label / np.sqrt(fewest + NO_CHANCE), label / np.sqrt(1 + most)
        bias = 2 * eta.remainder.sum(axis=0) + lopsided.sum(axis=0)
        usual = np.sum(eta.remainder * span**2 + lopsided * span, axis=0) / 2

        high, low = _tail(np.maximum(least - bias, balls_least) / noise), _tail((greatest + usual) / calm)
        reach = np.minimum(greatest, np.maximum(bias + _NOISE_REACH * noise, least))
        # Where the bias exceeds the margin it may cancel, as across an even jump. The band of noise is left.
        lower = least * (low / 4 + (usual > greatest) * calm / (calm + usual) / 4)
        # A thin feature is outvoted from both sides.
        sides = [self.scales.problem.eta_at_quantiles(off_the_faces(v)) >= threshold for v in probes]
        lower += least * np.all(sides != (own.low >= threshold), axis=0) / 2
        middle = np.minimum((least + greatest) / 2, reach)
        chance = np.minimum(_tail((2 * least + greatest) / 3 / (usual + noise)), high)
        potential = (least == 0) * reach * np.sum(shares(own.remainder, 0) * span, axis=0) * (bias > greatest)

        rise, sizes = own.high - own.low, np.abs(own.slope) + own.remainder
        unsure = (high > NO_CHANCE) & (np.log(high / low) > _LOOSE)
        gain = shares(sizes, 0) * unsure * (rise > np.where(least == 0, 0, usual))
        gain += shares((eta.remainder + lopsided) * (span < self.scales.core / 2), 0) * (
            (bias > least + calm) & (balls_least == 0)
        )
        gain += uneven * (high > NO_CHANCE)
        costs = self.loss.false_positive + self.loss.false_negative
        losses = costs * np.array([reach * high, lower, middle * chance**_RMS_POWER + lower, potential])
        return Boxes(*boxes[:3], *losses, *boxes[7:]), gain * (greatest > 0)


def _margins(eta: Enclosure, threshold: float) -> tuple[Array, Array]:
    """Return the least and the greatest |η − threshold| in each box. Rounding does not count as a margin."""
    low, high = (np.where(np.abs(end - threshold) < ROUNDING, 0, end - threshold) for end in (eta.low, eta.high))
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


def _tail(z: Array) -> Array:
    """Return about twice the normal tail beyond z ≥ 0, but never less than NO_CHANCE."""
    return np.asarray(np.maximum(np.exp(-(z**2) / 2) / (1 + z), NO_CHANCE))
