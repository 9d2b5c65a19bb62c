"""Estimates of a ball rule's loss in boxes of test points, which steer the sampler of `engines.cells`.

A ball is symmetric, so a slope of η biases it only where the density is lopsided, as at a face of the cube. The rest
of the bias comes from what the enclosure of η leaves beyond linear: curvature, or a jump. And a window holds fewer
points at a face or in a tail. The loss therefore gathers in thin layers, and the boxes are halved until they fit those.

No weight is computed here, so a bad guess raises the variance and cannot add bias. The constants were set by hand, and
`make gauntlet-balls` checks them. Boxes have shape (d, n), on the scale of each coordinate's distribution function.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from consist.common.arrays import ROUNDING, Array
from consist.common.sampling import TINY, off_the_faces
from consist.engines.balls.geometry import Space, cdf
from consist.engines.balls.weights import Weights
from consist.engines.cells.heuristics.surroundings import NO_CHANCE, axis_shares, enclose
from consist.engines.cells.strata import Boxes
from consist.engines.cells.tails import Tails
from consist.engines.cells.threshold import Threshold
from consist.formula.enclosures import Enclosure
from consist.problems.losses import ZeroOne
from consist.problems.product import ProductProblem

_LOOSE = 3  # A box is halved while its high and low estimates differ by more than this factor, or power of e.
_LOW_SHARE = 1 / 16  # Of a squared bias that the enclosure or the probes suggest, this share is taken to be certain.
_NOISE_REACH = 3  # In standard deviations of the estimate: no vote is expected to be wrong by more.
_THINNEST = 1 / 64  # The count of points in a ball is followed down to boxes of this share of its radius.
_PEAK = 0.15  # A box may hide a peak of the margin if η can stray from linear by this share of that margin.
_RMS_POWER = 0.6  # The root mean square of a chance c is √c if it is all or nothing, and c if it is even.


class Around(NamedTuple):
    """Bounds on η and on the counts of training points in the balls around the points of n boxes.

    Shapes are (d, n) unless given. A ball's core is its inner part, which has most of the weight.
    """

    own: Enclosure  # of η on the box
    eta: Enclosure  # on the box together with those balls
    span: Array  # the share of each side of that larger box which the core of one ball covers
    long: Array  # whether the side is longer than a ball
    lopsided: Array  # about the largest bias that the slope along each axis gives
    uneven: Array  # each side's share in how much the mass near a point varies over the box
    stretched: Array  # (n,): whether the radius varies much
    fewest: Array  # (n,): about the least number of training points that matter in a ball
    most: Array  # (n,): about the greatest
    probes: list[Array]  # η at the box's centre, and at a mirrored pair of points in its ball


class BallScales:
    """The size of one rule's balls on one problem. Every coordinate matters to a ball, so boxes are halved on all."""

    def __init__(self, problem: ProductProblem, weights: Weights) -> None:
        d, m = problem.d, float(weights.m)
        self.problem, self.weights, self.core = _on_all_axes(problem), weights, weights.law.core(d)
        self.space = Space(tuple(problem.marginal.on([j]) for j in range(d)), weights.law.max_norm)
        self.tails, self.other_tails = Tails(problem.marginal.curved(d), m), Tails(np.zeros(d, bool), m)
        self.middle = self.tails.middle

    def enclose(self, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
        """Return bounds on η, with its slope and its distance from linear, on boxes with these (d, n) corners in x."""
        return enclose(self.problem, cdf(self.problem.marginal, low), cdf(self.problem.marginal, high), rng)

    def around(self, boxes: Boxes, rng: np.random.Generator) -> Around:
        """Return bounds on η, on its bias and on the count of training points in the balls around each box's points.

        They are judged from the balls at the box's centre, at its sparsest corner and at its densest corner.
        """
        law, v = self.problem.marginal, np.stack([boxes.low, (boxes.low + boxes.high) / 2, boxes.high], axis=1)
        x = law.at_quantile(off_the_faces(v))
        (low, centre, high), usual = x.swapaxes(0, 1), self._ball(x[:, 1])[0]
        beside = np.array([self.space.densities(x + side * usual) for side in (-1, 1)])
        nearby = self.space.side_masses(x, usual) + TINY
        sparse, dense = (np.choose(pick(nearby, axis=1), (low, centre, high)) for pick in (np.argmin, np.argmax))
        (radius, fewest), (narrowest, most) = self._ball(sparse), self._ball(dense)

        eta, span = self.enclose(low - radius, high + radius, rng), 2 * radius / (high - low + 2 * radius)
        skew = 1 - np.min(beside.min(axis=0) / (beside.max(axis=0) + TINY), axis=1)
        uneven = axis_shares(np.log(nearby.max(axis=1) / nearby.min(axis=1)) * (high - low > narrowest * _THINNEST))
        step = self.core * usual * rng.uniform(-1, 1, low.shape)
        probes = [self.problem.eta_at_quantiles(off_the_faces(cdf(law, centre + t))) for t in (0, step, -step)]
        long, span, stretched = span < 0.5, self.core * span, radius > 2 * narrowest
        own, lopsided = enclose(self.problem, boxes.low, boxes.high, rng), np.abs(eta.slope) * span * skew / 2
        return Around(own, eta, span, long, lopsided, uneven, stretched, fewest, most, probes)

    def _ball(self, x: Array) -> tuple[Array, Array]:
        """Return rough (n,) radii of the balls at the (d, n) points x, and how many training points matter in each."""
        mass = np.full(x.shape[1], self.weights.least_mass)
        radius = np.hypot(self.space.rough_radius(x, mass), self.weights.reach)
        mass = self.space.rough_mass(x, radius) if self.weights.reach else mass
        return radius, float(self.weights.m) * mass * self.core ** len(x)


def _on_all_axes(problem: ProductProblem) -> ProductProblem:
    """Return the same problem, as if its η and its noise read every coordinate."""
    noise = problem.noise and _on_all_axes(problem.noise)
    return replace(problem, axes=list(range(problem.d)), function=problem.eta, noise=noise)


@dataclass
class SquaredBounder:
    """The `LossBounder` of the squared loss."""

    scales: BallScales
    empty: float  # the estimate of an empty ball

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with high, low and typical estimates of their squared loss, and the gain from halving.

        The gain says how useful it is to halve each side. It has shape (axes, n), and is 0 where that is no use.
        """
        near, noise = self.scales.around(boxes, rng), self.scales.problem.noise
        eta, span, remainder, gain = near.eta, near.span, near.eta.remainder.sum(axis=0), 0 * near.span
        ends, ramp = np.array([eta.low, eta.high]), np.sum((eta.slope * span) ** 2, axis=0) / 3
        if noise is None:
            quiet, loud = np.min(ends * (1 - ends), axis=0), 0.25 - (np.clip(0.5, *ends) - 0.5) ** 2
        else:
            sd = enclose(noise, boxes.low, boxes.high, rng)
            quiet, loud = sd.low**2, sd.high**2
            gain += axis_shares((np.abs(sd.slope) + sd.remainder) * near.long) * (sd.high > _LOOSE * sd.low)
        if_empty = np.max((ends - self.empty) ** 2, axis=0) * (not self.scales.weights.least_mass)
        noisy, calm = ((loud + ramp) / (1 + n) + np.exp(-n) * if_empty + NO_CHANCE for n in (near.fewest, near.most))

        centre, left, right = near.probes
        curved, sloped = (left + right - 2 * centre) ** 2, np.sum(near.lopsided**2 * span, axis=0)
        lower = (quiet + ramp) / (1 + near.most) + _LOW_SHARE * (curved + sloped + calm)
        # A smooth curve could still hide one small jump, and a rough box any number of them.
        rough, one_jump = remainder > np.abs(eta.slope).sum(axis=0), remainder * np.sum(eta.remainder * span, axis=0)
        jumps = np.where(rough, remainder**2, one_jump)
        gain += axis_shares(eta.remainder * near.long) * (jumps > lower)
        # A spike far thinner than a ball is missed by the estimate, and so costs its height squared on its own points.
        gain += axis_shares(near.own.remainder) * ~near.long * (near.own.remainder.sum(axis=0) ** 2 > lower)
        gain += axis_shares(near.lopsided * near.long * (near.lopsided**2 > _LOOSE * lower))
        gain += near.uneven * (near.stretched | (noisy > _LOOSE * np.maximum(calm, lower)))
        upper = noisy + jumps + np.sum(near.lopsided**2, axis=0)
        rms = lower + np.sqrt(noisy * calm) + _LOW_SHARE * one_jump + np.sum(near.lopsided**2 * span**0.5, axis=0) / 4
        return boxes._replace(upper_loss=upper, lower_loss=lower, rms_loss=rms, potential_loss=one_jump * rough), gain


@dataclass
class ZeroOneBounder:
    """The `LossBounder` of the 0-1 loss."""

    scales: BallScales
    loss: ZeroOne

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with high, low and typical estimates of their excess 0-1 loss, and the gain from halving.

        The gain says how useful it is to halve each side. It has shape (axes, n), and is 0 where that is no use.
        """
        near, threshold = self.scales.around(boxes, rng), self.loss.threshold
        own = near.own
        (least, greatest), (balls_least, _) = _margins(own, threshold), _margins(near.eta, threshold)
        noise, calm = (np.sqrt(threshold * (1 - threshold) / (1 + count)) for count in (near.fewest, near.most))
        bias = np.sum(2 * near.eta.remainder + near.lopsided, axis=0)
        sloped = np.sum(near.lopsided * near.span, axis=0) / 2
        usual = sloped + np.sum(near.eta.remainder * near.span**2, axis=0) / 2

        def wrong(margin: Array, count: Array) -> Array:
            """Return about twice the chance that `count` labels err if their mean is `margin` from the threshold."""
            eta = np.clip(threshold + np.copysign(margin, own.low + own.high - 2 * threshold), 0, 1)
            rate = np.minimum(Threshold.of(self.loss).chernoff(eta), 1 - ROUNDING)
            exponent = count * (rate if self.scales.weights.reach else -np.log1p(-rate))  # a window's count is random
            return np.asarray(np.maximum(np.exp(-exponent) / (1 + np.sqrt(2 * exponent)), NO_CHANCE))

        clear, surest = np.maximum(least - bias, balls_least), greatest + usual  # the least and greatest margin of η̄
        high, low = wrong(clear, near.fewest), wrong(surest, near.most)
        reach = np.clip(bias + _NOISE_REACH * noise, least, greatest)  # the greatest margin at which a vote is wrong
        # A bias beyond a slope's may cancel, as across an even jump, so it counts only as far as the noise does.
        lower = least * (low + (usual > greatest) * (calm + sloped) / (calm + usual)) / 4
        # A thin feature is outvoted from both sides.
        lower += least * np.all([(eta >= threshold) != (own.low >= threshold) for eta in near.probes[1:]], axis=0) / 2
        chance = np.minimum(wrong((2 * least + greatest) / 3 * noise / (usual + noise), near.fewest), high)
        rms = lower + np.minimum((least + greatest) / 2, reach) * chance**_RMS_POWER
        potential = (least == 0) * (bias > greatest) * reach * np.sum(axis_shares(own.remainder) * near.span, axis=0)

        by_margin = np.log(np.maximum(high / wrong(surest, near.fewest), (full := wrong(clear, near.most)) / low))
        unsure = (by_margin > _LOOSE) & (own.high - own.low > np.where(least == 0, 0, usual))
        peaked = (own.remainder.sum(axis=0) > _PEAK * greatest) & (high > NO_CHANCE)
        gain = axis_shares(np.abs(own.slope) + own.remainder) * unsure + axis_shares(own.remainder) * peaked
        gain += axis_shares((near.eta.remainder + near.lopsided) * near.long) * (bias > least + calm) * (clear == 0)
        gain += near.uneven * (near.stretched * (clear == 0) | (np.log(high / full) > _LOOSE))
        costs = self.loss.false_positive + self.loss.false_negative
        upper, lower, rms, potential = costs * np.array([reach * high, lower, rms, potential])
        found = boxes._replace(upper_loss=upper, lower_loss=lower, rms_loss=rms, potential_loss=potential)
        return found, gain * (greatest > 0)


def _margins(eta: Enclosure, threshold: float) -> tuple[Array, Array]:
    """Return the least and the greatest |η − threshold| in each box. Rounding does not count as a margin."""
    low, high = (np.where(np.abs(end - threshold) < ROUNDING, 0, end - threshold) for end in (eta.low, eta.high))
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)
