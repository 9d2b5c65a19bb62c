"""How exactly must η̄ be known in each cell? Only so well that its error moves the excess by a few parts in 1000.

A random error e in η̄ makes a vote noisier. If η̄ is z standard deviations s of η̂ from the threshold, that raises
the chance of a wrong vote by a share of about (e·(1 + z)/s)²/2. A vote that is far surer than the average one, or that
cannot turn its forest, may have a larger error. The constants were set by hand, and `Batch` measures the bias that they
leave.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.problems.integration import Means

SAFETY = 4  # A mean may be wrong by so many times its estimated error.
_SURE = 22.0  # Beyond so many standard deviations, the chance of a wrong vote is under 10⁻¹⁰⁰ and counts as 0.
_LEAST_VARIANCE = 0.08  # A label has at least this share of its variance at the threshold, even if η̄ seems to be 0.
_LOST_IN_SPREAD = 12  # In an average, an error is harmless if the cells' means spread so many times as widely.
_ROOT_TWO_PI = 2.5  # Roughly. The normal tail beyond z is near e^(−z²/2)/(2 + √(2π)·z).

# From the means of some cells, and their indices, to whether each mean is exact enough.
Tolerance = Callable[[Means, Array], Array]


class Votes(NamedTuple):
    """The votes that some cells' means of η will decide, from which follows how exact those means must be.

    Each test point has `trees` consecutive cells.
    """

    noise: Array  # (cells,): the standard deviation of each cell's η̂ if η̄ were ½
    costs: Array  # (2, points): what a vote for −1 would add to the excess, and what one for +1 would
    threshold: Array  # (2, cells): the least and the greatest value that η̂ may have to reach
    trees: int = 1
    average: bool = False  # whether the trees' η̂ are averaged before the comparison
    bias: float = 3e-3  # the bias to allow, as a share of the excess

    def tolerance(self, found: Means) -> Tolerance:
        """Return the test of whether a cell's mean is exact enough, judged from the means found so far.

        The test maps the `Means` of some cells, and their indices, to a mask of those that need no more work.
        """
        threshold, noise = self._nearest(found.mean, slice(None))
        lead, error, noise = (part.reshape(-1, self.trees) for part in (found.mean - threshold, found.error, noise))
        return (self._average_tolerance if self.average else self._majority_tolerance)(lead, error, noise)

    def _nearest(self, mean: Array, cells: Array | slice) -> tuple[Array, Array]:
        """Return each cell's threshold, and the largest standard deviation of η̂ for an η̄ between it and `mean`.

        `cells` selects the cells to which `mean` belongs. Of a range of thresholds, the nearest to the mean is taken.
        """
        threshold = np.clip(mean, *self.threshold[:, cells])
        noisiest = np.clip(0.5, np.minimum(mean, threshold), np.maximum(mean, threshold))
        return threshold, 2 * self.noise[cells] * np.sqrt(noisiest * (1 - noisiest))

    def _majority_tolerance(self, lead: Array, error: Array, noise: Array) -> Tolerance:
        """Return the test of whether a cell's mean is exact enough, for a forest that takes its trees' majority vote.

        The arrays are (points, trees). `lead` is η̄ less the threshold, `error` is the quadrature's error in η̄, and
        `noise` is the standard deviation of the tree's η̂. The test maps some cells' means and indices to a mask.
        """
        # The score of the tree that completes a majority, as low and as high as it may be.
        low, high = (np.sort((lead + sign * SAFETY * error) / noise)[:, self.trees // 2] for sign in (-1, 1))
        pivot, rate = np.repeat(np.maximum(low, -high), self.trees), self._error_rate(low, high)

        def met(found: Means, cells: Array) -> Array:
            """Return whether each error is small beside the margin of the cell's own vote, or of its forest's."""
            tau, noise = self._nearest(found.mean, cells)
            least = np.maximum(np.abs(found.mean - tau) - SAFETY * found.error, 0)
            eta = tau + np.copysign(least, found.mean - tau)
            sd = 2 * self.noise[cells] * np.sqrt(np.maximum(eta * (1 - eta), _LEAST_VARIANCE * tau * (1 - tau)))
            sure = np.maximum(least / noise, pivot[cells])
            return np.asarray(found.error <= sd * self._allowed_error(sure, least / sd, rate))

        return met

    def _average_tolerance(self, lead: Array, error: Array, noise: Array) -> Tolerance:
        """Return the test of whether a cell's mean is exact enough, for a forest that averages its trees' η̂.

        The arrays are (points, trees). `lead` is η̄ less the threshold, `error` is the quadrature's error in η̄, and
        `noise` is the standard deviation of the tree's η̂. The test maps some cells' means and indices to a mask, and
        allows the same error in all cells of one point.
        """
        total_error = SAFETY * np.sqrt(np.sum(error**2, axis=1)) / self.trees
        low, high = ((lead.mean(axis=1) + sign * total_error) / noise.mean(axis=1) for sign in (-1, 1))
        spread = np.sqrt(np.maximum(lead.var(axis=1) - np.mean(error**2, axis=1), 0))
        sure = np.maximum(np.maximum(low, -high), 0)
        allowed = noise.mean(axis=1) * self._allowed_error(sure, sure, self._error_rate(low, high))
        enough = np.repeat(np.maximum(spread / _LOST_IN_SPREAD, allowed), self.trees)
        return lambda found, cells: found.error <= enough[cells]

    def _error_rate(self, low: Array, high: Array) -> float:
        """Return a low estimate of the cost-weighted chance of a wrong vote, from bounds on each point's z score.

        The score is the estimate's mean less the threshold, in standard deviations. `low` and `high` are (points,).
        """
        from scipy.special import ndtr

        loss = self.costs[0] @ ndtr(-high) + self.costs[1] @ ndtr(low)
        return float(loss / (self.costs.sum() + TINY))

    def _allowed_error(self, sure: Array, z: Array, rate: float) -> Array:
        """Return the error to allow in a mean that is z standard deviations from the threshold, in those same units.

        The forest's vote is `sure` standard deviations from turning. If that makes a wrong vote rarer than the overall
        error `rate`, its chance may have a larger relative bias. The result is infinite where any error will do.
        """
        chance = np.exp(-(np.minimum(sure, _SURE) ** 2) / 2) / (2 + _ROOT_TWO_PI * sure)
        allowed = self.bias * np.maximum(rate / chance, 1)
        return np.where((allowed >= 1) | (sure >= _SURE), np.inf, np.sqrt(2 * allowed) / (1 + z))
