"""Estimates of the excess squared loss in a box, as a sum of squared biases and a variance.

That loss is everywhere, but it gathers where η changes within the reach of a cell, and where cells hold few points.
"""

from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import off_the_faces
from consist.engines.cells.heuristics.scales import CellScales
from consist.engines.cells.heuristics.surroundings import NO_CHANCE, axis_shares, enclose, probe_pairs, surroundings
from consist.engines.cells.heuristics.zero_one import margins
from consist.engines.cells.strata import Boxes

# Averaging n trees divides each part of a tree's loss by about n, up to these limits.
_SLOPE_TREES = 100  # The bias from a slope. Beyond this limit, the faces and the curvature of η are searched too.
_VARIANCE_TREES = 10
_JUMP_TREES = 4  # The bias that probes show beyond a slope's.
_FAR_TREES, _FAR_POWER = 8, 1.5  # From so many trees on, the chance to reach a far feature counts to this power.
_LOW_SHARE = 1 / 4  # The low estimate counts this share of a slope's bias, and half as much of a curvature's.
_STEEP_FACE = 32  # A box is halved while the bias at a corner may be so many times its low estimate.
_UNEVEN_VARIANCE = 3  # It is halved too while the density of X or the noise lets the variance differ by this factor.
_LONG_CELLS = (1, 1), (2.5, 0.02), (6, 1e-4)  # Cells so many times the typical length, and their part in the loss.
_TO_FACE = 0.99  # A step stops just short of the cube's face, or a sliver there would count as if it filled the cell.
_EVEN_SPREAD = 1e-200  # Added to each axis's remainder, so that a linear η counts all axes alike.


@dataclass
class SquaredBounder:
    """The `LossBounder` of the squared loss."""

    scales: CellScales

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with high, low and typical estimates of their squared loss, and the gain from halving.

        The gain says how useful it is to halve each side. It has shape (axes, n), and is 0 where that is no use.
        """
        scales, width, n_trees = self.scales, boxes.high - boxes.low, self.scales.trees.n
        around = surroundings(scales, boxes, rng)
        near = around.near
        slope, remainder = np.abs(near.slope), near.remainder.sum(axis=0)
        rough = remainder > slope.sum(axis=0)
        # The share of each side that one cell spans, and the share of the box that is within a cell of a jump.
        spans = np.minimum(around.densest * (max(scales.rms_side, scales.side) / scales.side) / width, 1)
        by_jump = (axis_shares(near.remainder + _EVEN_SPREAD) * spans).sum(axis=0)

        # Squared biases. A smooth curve could still hide one small jump, and a rough box any number of them.
        jumps = remainder**2 * np.where(rough, 1, by_jump)
        tree_ramp = ((slope * spans) ** 2).sum(axis=0) / 3  # the variance of η's linear part over a cell
        ramp = tree_ramp / min(n_trees, _SLOPE_TREES)
        distance, height = np.where(rough, 0, around.clearance), np.where(rough, remainder, boxes.feature_height)
        outside = ~rough * height**2 * scales.reaching(distance) ** (1 if n_trees < _FAR_TREES else _FAR_POWER)
        # The mean squared difference of two points in a cell is twice the variance of η over the cell.
        eta, other = probe_pairs(scales, boxes, scales.side / 2, rng)
        probed = np.maximum(np.mean((eta - other) ** 2, axis=0) / 2 - 2 * tree_ramp * ~rough, 0)
        probed /= min(n_trees, _JUMP_TREES)

        # The variance at its highest and at its lowest, with the error of an empty cell.
        (scarce, empty), (plenty, seldom) = map(scales.occupancy, (around.least_density, around.greatest_density))
        least, most, _ = margins(near, lambda eta: eta - scales.trees.empty)
        if scales.problem.noise is None:
            low, high = ((1 - g**2) / 4 for g in margins(near, lambda eta: 2 * eta - 1)[1::-1])
            by_noise = np.zeros_like(width)
        else:
            sd = enclose(scales.problem.noise, boxes.low, boxes.high, rng)
            low, high = sd.low**2, sd.high**2 + tree_ramp
            by_noise = axis_shares(np.abs(sd.slope) + sd.remainder) * scarce * (sd.high**2 - low)
        noisy, calm = scarce * high + empty * most**2 + NO_CHANCE, plenty * low + seldom * least**2
        lower = calm / min(n_trees, _VARIANCE_TREES) + probed
        rms = remainder**2 * by_jump + ramp + noisy + probed

        # Many trees cancel the bias from a slope. What is left lies where η is curved, and along the cube's faces.
        corners = np.zeros_like(width)
        if n_trees > _SLOPE_TREES and scales.trees.average and not scales.fixed:
            step, ramp = around.densest, tree_ramp / n_trees
            inner = self._curvature(boxes.low + width * rng.random(width.shape), step)
            corners = np.max([part * self._curvature(v, far * step) for v in boxes[:2] for far, part in _LONG_CELLS], 0)
            lower += np.minimum(inner, corners).sum(axis=0) * _LOW_SHARE / 2
            rms += (corners * np.sqrt(np.minimum(step / width, 1))).sum(axis=0)
        lower += ramp * ~rough * _LOW_SHARE

        by_density = np.log(around.densest / around.sparsest) * (width > around.sparsest / 2)
        gain = axis_shares(np.where(rough, slope + near.remainder, near.remainder)) * (jumps > lower)
        gain += axis_shares(corners * (corners > _STEEP_FACE * lower) * (width > around.densest / 2))
        gain += axis_shares(by_density) * ((scarce > _UNEVEN_VARIANCE * plenty) & (noisy > ramp))
        gain += axis_shares(by_noise) * (by_noise.sum(axis=0) > _UNEVEN_VARIANCE * lower)
        upper, potential = jumps + ramp + outside + noisy + corners.sum(axis=0), remainder**2 * by_jump * rough
        return Boxes(*boxes[:3], upper, lower, rms, potential, distance, height, boxes.axis), gain

    def _curvature(self, v: Array, step: Array) -> Array:
        """Return the squared gap between η at n points and its mean a `step` to either side, for each axis: (axes, n).

        The points are given by their quantiles v, which are each coordinate's distribution function at them, and `step`
        is on that scale. A face of the cube cuts a step short, so near a face even a linear η shows a gap.
        """
        axes, steps = len(v), np.array([-np.minimum(step, _TO_FACE * v), np.minimum(step, _TO_FACE * (1 - v))])
        moved = v[:, None, None] + np.eye(axes)[:, None, :, None] * steps.swapaxes(0, 1)[:, :, None]
        eta = self.scales.problem.eta_at_quantiles(off_the_faces(np.hstack([v, moved.reshape(axes, -1)])))
        return np.asarray((eta[v.shape[1] :].reshape(2, axes, -1).mean(axis=0) - eta[: v.shape[1]]) ** 2)
