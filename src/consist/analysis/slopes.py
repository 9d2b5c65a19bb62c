"""The log-log slope of a curve's large-m part, and what it lets us say.

An excess that falls like m^s is a line of slope s in log-log axes. The fitted slope is a weighted sum of the log means,
so their relative errors give its own, with Welch and Satterthwaite's degrees of freedom. Along one growing sample
the points are dependent and only whole paths are independent, so the error comes from each path's share of that sum.
"""

from bisect import bisect_left
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from consist.analysis.estimates import Estimate
from consist.common.arrays import Array

Paths = Mapping[int, Mapping[Hashable, float]]  # m: path: value
# These thresholds are conventions, set by hand.
FLAT = 0.025  # a slope within ±FLAT changes the excess by under 6% for each factor of 10 in m
MOVING = 0.01  # a slope must clear this to count as a rise or a fall
_ROUGH = 0.5  # the relative standard error beyond which a logarithm means little
_WINDOWS = 9  # a local slope spans at least one part in so many of the range of log m
_VISIBLE_BEND = 0.01  # a curve bends if a log mean misses the line by more than this,
_BEND_LEVEL = 0.01  # and a test of straightness rejects at this level


class Trend(StrEnum):
    """What the interval of a slope shows of the curve, over the range of m that was measured."""

    DECREASING = "decreasing"
    FLAT = "flat"
    INCREASING = "increasing"
    INCONCLUSIVE = "inconclusive"
    ZERO = "zero"


@dataclass(frozen=True)
class Slope:
    """A log-log slope from m_from to m_to with its 95% interval, and whether the curve `bends` away from that line."""

    value: float
    low: float
    high: float
    m_from: int
    m_to: int
    bends: bool

    @property
    def trend(self) -> Trend:
        """Return the trend that the whole interval agrees on, or INCONCLUSIVE."""
        if self.low >= -FLAT and self.high <= FLAT:
            return Trend.FLAT
        if self.high < -MOVING:
            return Trend.DECREASING
        return Trend.INCREASING if self.low > MOVING else Trend.INCONCLUSIVE


def fit(curve: dict[int, Estimate], paths: Paths | None = None) -> Slope | None:
    """Return the slope of log mean excess on log m over the upper half of the range of log m, with its 95% interval.

    `curve` has the mean excess at each m, and `paths` the replicates' values if their training sets are nested. The fit
    takes at least three sizes, and the result is None if fewer have a mean that is precise enough.
    """
    if len(usable := _usable(curve)) < 3:
        return None
    return _line(curve, usable[-max(3, sum(m * m >= usable[0] * usable[-1] for m in usable)) :], paths)


def local(curve: dict[int, Estimate], paths: Paths | None = None) -> list[Slope]:
    """Return the log-log slope from each m to the next, or to a later m where they lie so close that it would be noise.

    The arguments are those of `fit`.
    """
    usable = _usable(curve)
    reach = (usable[-1] / usable[0]) ** (1 / _WINDOWS) if usable else 0
    ends = [(i, bisect_left(usable, m * reach, i + 1)) for i, m in enumerate(usable)]
    return [slope for i, j in ends if j < len(usable) and (slope := _line(curve, usable[i : j + 1], paths))]


def _usable(curve: dict[int, Estimate]) -> list[int]:
    """Return in order the values of m whose mean is precise enough for its logarithm to be used."""
    return sorted(m for m, estimate in curve.items() if estimate.meets(_ROUGH))


def _line(curve: dict[int, Estimate], sizes: list[int], paths: Paths | None) -> Slope | None:
    """Return the least-squares slope of log mean on log m over `sizes`, or None if their logarithms are all equal.

    It is unweighted, because weights from skewed replicates favour the points that came out low. `curve` has the mean
    excess at each m, and `paths` the replicates' values if their training sets are nested.
    """
    from scipy.special import stdtrit

    mean, error, n = np.array([(curve[m].mean, curve[m].error, curve[m].n) for m in sizes]).T
    x, y, variance = np.log(np.array(sizes, float)), np.log(mean), (error / mean) ** 2 + 1e-24
    x -= x.mean()
    if not x.any():
        return None
    weight = x / (x @ x)
    slope, fewest = float(weight @ y), int(n.min())
    if paths:
        shares = _shares([paths[m] for m in sizes])
        # A variance that the replicates have missed belongs to its own point.
        missed = np.maximum(variance - np.sum(shares**2, axis=0), 0) + 1e-12 * variance
        covariance, skew = shares.T @ shares + np.diag(missed), Estimate.of(shares @ weight).skew
        low, high = Estimate(fewest, slope, float(np.sqrt(weight @ covariance @ weight)), skew).interval()
    else:
        covariance, parts = np.diag(variance), weight**2 * variance
        reach = float(stdtrit(parts.sum() ** 2 / np.sum(parts**2 / (n - 1)), 0.975) * np.sqrt(parts.sum()))
        low, high = slope - reach, slope + reach
    far = np.abs(y - y.mean() - slope * x).max() > _VISIBLE_BEND
    bends = far and _chance_if_straight(x, y, covariance, fewest, dependent=bool(paths)) < _BEND_LEVEL
    return Slope(slope, low, high, sizes[0], sizes[-1], bool(bends))


def _shares(points: list[Mapping[Hashable, float]]) -> Array:
    """Return each replicate's contribution to the error of the log mean excess at each m, shape (replicates, sizes).

    `points` has, for each m, the excess by replicate. One that lacks an m adds 0 there. For the result S, SᵀS estimates
    the covariance of the log means.
    """
    rows = {path: row for row, path in enumerate(dict.fromkeys(path for point in points for path in point))}
    shares = np.zeros((len(rows), len(points)))
    for column, point in zip(shares.T, points, strict=True):
        values, n = np.array(list(point.values())), len(point)
        column[[rows[path] for path in point]] = (values / values.mean() - 1) / np.sqrt(n * (n - 1))
    return shares


def _chance_if_straight(x: Array, y: Array, covariance: Array, n: int, *, dependent: bool) -> float:
    """Return the p-value of an F test that y is a straight line in x, both of shape (points,).

    The covariance of y was estimated from n replicates. If the points are `dependent`, the statistic is Hotelling's T².
    """
    from scipy.special import fdtrc

    spare = len(x) - 2
    freedom = n - spare if dependent else n - 1
    if spare < 1 or freedom < 1:
        return 1.0
    white = np.linalg.solve(np.linalg.cholesky(covariance), np.column_stack([np.ones(len(x)), x, y]))
    misfit = white[:, 2] - white[:, :2] @ np.linalg.lstsq(white[:, :2], white[:, 2], rcond=None)[0]
    return float(fdtrc(spare, freedom, misfit @ misfit / spare * freedom / (n - 1)))
