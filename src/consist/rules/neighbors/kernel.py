"""The kernel rule of Nadaraya and Watson: a mean of the responses, with weights that fall with the distance.

A training point at distance u·h from x weighs K(u), where h is the bandwidth. The moving window, K(u) = 1 for u ≤ 1, is
a cell that is centred at x. As for cells, the windows must shrink and fill: h → 0 and m·h^d → ∞ make the rule
consistent for every law (Devroye, Györfi and Lugosi 1996).
"""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.problems.densities import has_density, is_discrete
from consist.problems.losses import Combine, Loss
from consist.records.plan import Verdict
from consist.rules.neighbors import distances, stone
from consist.rules.neighbors.ball_laws import Epanechnikov, Gaussian, Window
from consist.rules.neighbors.cover_hart import AS_CONSTANT, as_neighbors
from consist.rules.parts.ball_law import DistanceWeights
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import NO_DERIVATION, NO_LIMIT, AtInfinity, Ending, Integral
from consist.rules.parts.learner import Cost, Learner, Prediction, Schedule
from consist.rules.parts.limits import FULL, NO_DENSITY, SHRINK_AND_FILL
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.schedules import asks, bounds, grows, limit, vanishes
from consist.rules.parts.sums import Cells, LocalSums
from consist.rules.parts.trial import Trial

SHAPES = WINDOW, EPANECHNIKOV, GAUSSIAN = "window", "epanechnikov", "gaussian"  # numbered alike in search_kernels
_TINY = 10**12  # 1 over a bandwidth that stands for 0
_NEGLIGIBLE = 1e-14  # the most that the points left out of a Gaussian weigh together, if the nearest weighs 1


@dataclass(frozen=True)
class Kernel(Learner):
    """The mean response under a kernel K(u): 1 or 1 − u² for u ≤ 1, or exp(−u²/2) everywhere."""

    bandwidth: float
    shape: str
    norm: str
    loss: Loss

    def predict(self, trial: Trial) -> Prediction:
        """Return the kernel-weighted mean response at each test point, or `loss.empty` where no point has weight."""
        estimate = self._sums(trial, self.shape).estimate(self.loss.empty)
        return Prediction(np.where(distances.is_tie(estimate, self.loss), self.loss.empty, estimate))

    def cells(self, trial: Trial) -> list[Cells]:
        """Return one entry: each test point's total weight and weighted total, with a diameter of two bandwidths."""
        sums = self._sums(trial, self.shape)
        return [Cells(sums.count, sums.total, diameter=np.full(trial.test_points, 2 * self.bandwidth))]

    def stone_conditions(self, trial: Trial) -> dict[str, float]:
        most = int(self._sums(trial, WINDOW).count.max())
        return stone.of_nearest(trial, self.norm, max(most, 1), self._weights)

    def _weights(self, distance: Array) -> Array:
        """Return the weights of points at these (n, k) distances from n test points, each row from the nearest on."""
        u2 = (distance / self.bandwidth) ** 2
        if self.shape == GAUSSIAN:
            return np.exp((u2[:, :1] - u2) / 2)
        return u2 <= 1 if self.shape == WINDOW else np.maximum(1 - u2, 0)

    def _sums(self, trial: Trial, shape: str) -> LocalSums:
        """Return the total weight and the weighted total of the responses at each test point, under the kernel `shape`.

        The points that count are those within the reach of the rule's own kernel, whatever `shape` is.

        Gaussian weights are relative to that of the nearest point, so that they cannot all round to 0.
        """
        from consist.rules.neighbors.search_kernels import count_nearest, smooth

        inputs, reach = distances.search_inputs(trial, self.norm), self._reach(trial.sample.m)
        offset = count_nearest(*inputs, 1)[1] if self.shape == GAUSSIAN else np.zeros(trial.test_points)
        weight, total = smooth(*inputs, SHAPES.index(shape), self.bandwidth, offset, reach)
        return LocalSums(weight, distances.in_shape_of_eta(total))

    def _reach(self, m: int) -> float:
        """Return the distance, in bandwidths, beyond which m points together have no weight, or a negligible one."""
        return math.sqrt(2 * math.log(m / _NEGLIGIBLE)) if self.shape == GAUSSIAN else 1.0

    def cost(self, d: int, m: int, test_points: int) -> Cost:
        near = m * min(2 * self._reach(m) * self.bandwidth, 1) ** d
        visited = min(m, 64 * 1.9 ** min(d, 60) + (near if self.shape != WINDOW else 64 * near ** (1 - 1 / d)))
        seconds = 2e-8 * m * d + test_points * visited * (3e-10 * d + (4e-9 if self.shape == GAUSSIAN else 3e-10))
        return Cost(seconds, (24 * d + 100.0) * m + 100 * d * test_points)

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        return distances.lost_distances(crowding, m)

    def neighborhood_law(self, d: int) -> DistanceWeights:
        """Return the kernel's weights as a function of distance, which the `cells` engine integrates."""
        law = (Window, Epanechnikov, Gaussian)[SHAPES.index(self.shape)]
        return law(self.norm == distances.MAXIMUM, self.bandwidth)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on the conditions for a consistent kernel rule: bandwidth → 0 and m·bandwidth^d → ∞."""
        h = schedule["bandwidth"]
        fills = grows("m·bandwidth^d", ("*", "m", ("^", h, Decimal(problem.d))))
        return asks(note("neighbors.kernel_theorem"), vanishes("bandwidth", h, Decimal(1)), fills)

    def limit(self, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞, from that of the bandwidth h, and if h → 0 from that of c = m·h^d.

        In units of h, the points near x end as a Poisson process with the rate c times the density of X.
        """
        h, d = schedule["bandwidth"], problem.d
        if (last := limit(h)) is None or last < 0:
            return NO_LIMIT
        if last == math.inf:  # under 0-1 loss, weights that are not exactly equal can decide a tie
            equal = self.shape == WINDOW and problem.bounded
            return AS_CONSTANT if equal or self.loss.combine is Combine.AVERAGE else NO_DERIVATION
        if last > 0:
            return AtInfinity(replace(self, bandwidth=last), FULL * (cells := math.ceil(1 / last) ** d), cells)
        if is_discrete(problem):  # the window keeps all points that equal x
            return SHRINK_AND_FILL
        low, high = bounds(("*", "m", ("^", h, Decimal(d))))
        if not has_density(problem):
            return NO_DENSITY
        empty, tiny = self.shape != GAUSSIAN, replace(self, bandwidth=1 / _TINY)
        if high == 0:  # a Gaussian is never empty, and gives all its weight to the nearest point
            return Integral(note("outlook.end_empty"), lambda at: at.excess(at.empty())) if empty else as_neighbors(1)
        if not 0 < low <= high < math.inf:
            return NO_LIMIT
        far = [AtInfinity(tiny, int(Decimal(c) * _TINY**d), math.inf) for c in sorted({low, high})]
        return Integral(note("outlook.windows"), lambda at: at.of_neighbors(1) + empty * at.excess(at.empty()), far)


def _kernel(at: Setting, bandwidth: float, shape: str, norm: str = distances.EUCLIDEAN) -> Kernel:
    """Return the kernel rule with this bandwidth, kernel shape and norm, under the loss in `at`."""
    return Kernel(bandwidth, shape, norm, at.loss)


KERNEL = Recipe(
    "kernel",
    "neighbors.kernel",
    (
        Parameter("bandwidth", "real", "m^(-1/(d+4))", "neighbors.bandwidth", low=1e-150, high=10**150),
        Parameter("shape", "text", WINDOW, "neighbors.shape", choices=SHAPES),
        distances.NORM,
    ),
    _kernel,
    caveat=note("neighbors.window"),
)
