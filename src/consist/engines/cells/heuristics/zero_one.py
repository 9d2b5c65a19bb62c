"""Estimates of the excess 0-1 loss in a box: the stake, such as |2η − 1|, times the chance of a wrong vote.

A vote goes wrong in two ways. The cells may reach over the Bayes boundary, or the noise of the labels may drown the
cells' margin.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import ROUNDING, Array
from consist.engines.cells.heuristics.scales import CellScales
from consist.engines.cells.heuristics.surroundings import NO_CHANCE, axis_shares, probe_pairs, surroundings
from consist.engines.cells.strata import Boxes
from consist.formula.enclosures import Enclosure

_PEAK_HEIGHT = 0.15  # A box may hide a peak of the margin if η can stray from linear by this share of that margin,
_PEAK_WORTH = 0.05  # and the peak is worth finding if it is this share of the greatest margin in the cells around.
_LOOSE = 2  # A box is halved while the logarithms of its high and low chances of a noisy vote differ by more.
_PROBED_SHARE = 1e-3  # A box is probed if the band of errors along the boundary could fill this share of it,
_PROBE_BANDS = 2.5  # at points up to so many widths of that band apart.
_TYPICAL_DISTANCE = 1.5  # A typical point of a box is so many times as far from the boundary as the nearest.
_RMS_POWER = 0.6  # The root mean square of a chance c is √c if it is all or nothing, and c if it is even.
_EVEN_SPREAD = 1e-200  # Added to each axis's variation, so that a flat η counts all axes alike.


def margins(eta: Enclosure, margin: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
    """Return the least and the greatest |margin(η)| in each box, and whether margin(η) may change sign there.

    `eta` holds bounds on η in n boxes, and `margin` is an increasing function such as 2η − 1. Each result is (n,).
    """
    low, high = (np.where(np.abs(g) < ROUNDING, 0, g) for g in (margin(eta.low), margin(eta.high)))
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high), (low < 0) & (high > 0)


@dataclass
class ZeroOneBounder:
    """The `LossBounder` of the 0-1 loss."""

    scales: CellScales

    def bound(self, boxes: Boxes, rng: np.random.Generator) -> tuple[Boxes, Array]:
        """Return the boxes with high, low and typical estimates of their excess 0-1 loss, and the gain from halving.

        The gain says how useful it is to halve each side. It has shape (axes, n), and is 0 where that is no use.
        """
        scales, width, around = self.scales, boxes.high - boxes.low, surroundings(self.scales, boxes, rng)
        near, thin, thick = around.near, around.least_density, around.greatest_density
        threshold = scales.trees.threshold
        least, most, crossed = margins(near, threshold.stake)
        near_least, near_most, _ = margins(near, threshold.even_margin)
        cells_least, cells_most, cells_crossed = margins(around.cells, threshold.even_margin)
        sizes, remainder = np.abs(near.slope) + near.remainder, near.remainder.sum(axis=0)

        # The high estimate takes the worst of everything. A grid's cells cross only the boundary that they touch.
        distance, exposed = np.where(crossed, 0, around.clearance), cells_crossed | (not scales.fixed)
        misled = scales.reaching(distance) * exposed + NO_CHANCE
        chance = misled + scales.noise_at_most(cells_least, thin)
        upper = most * np.minimum(chance, 1) * (chance > 2 * NO_CHANCE)

        # Halving helps to find the boundary, to find a peak of the margin, and to tell noisy cells from safe ones.
        peaked = (remainder > _PEAK_HEIGHT * most) & (near_most > _PEAK_WORTH * cells_most)
        gain = np.where(crossed, axis_shares(sizes), peaked * axis_shares(near.remainder))
        by_margin = np.log(chance / (misled + scales.noise_at_most(cells_most, thin)))
        by_density = np.log(chance / (misled + scales.noise_at_most(cells_least, thick)))
        looseness = by_margin * axis_shares(sizes) + by_density * axis_shares(np.log(around.densest / around.sparsest))
        looseness *= width > around.sparsest / 2
        gain += axis_shares(looseness) * (~crossed & (looseness.sum(axis=0) > _LOOSE))

        # The low estimate counts the noise that cannot be avoided, and the errors that probes have shown.
        lower = least * scales.noise_at_least(np.where(near.high > threshold.tau, cells_most, -cells_most), thick)
        band = around.densest * (scales.band / scales.side)
        in_band = (axis_shares(sizes + _EVEN_SPREAD) * np.minimum(band / width, 1)).sum(axis=0)
        if (probed := cells_crossed & (in_band > _PROBED_SHARE)).any():
            g, other = threshold.stake(probe_pairs(scales, boxes.take(probed), _PROBE_BANDS * scales.band, rng))
            # If two points of one cell lie on opposite sides of the boundary, the vote is wrong at one of them.
            lower[probed] += np.mean(np.minimum(np.abs(g), np.abs(other)) * (g * other < 0), axis=0)

        usual = scales.misled(_TYPICAL_DISTANCE * distance) * exposed
        usual += scales.noise_at_most((cells_least + near_least + near_most) / 3, thin) / 2
        rms = np.minimum((least + most) / 2 * np.minimum(usual, 0.5) ** _RMS_POWER, upper**0.5)
        # Across a smooth boundary the margin in the band is small too, so the band's share counts twice.
        potential = crossed * upper * in_band ** (1 + (remainder < np.abs(near.slope).sum(axis=0)))
        return Boxes(*boxes[:3], upper, lower, rms, potential, distance, most, boxes.axis), gain
