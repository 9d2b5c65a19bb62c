"""What each tree counts in its cell, when all the trees share one training set.

Only the training points in the union of the cells matter. They are drawn, with their labels, in as many of the
smallest cells as can be afforded. If that is all of them the result is exact. The other cells' sums are Gaussian.
Each tree then takes its resample, which is always drawn exactly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.counts import binomial
from consist.engines.cells.forest.trees import CellsAround, Trees, eta_at
from consist.engines.cells.threshold import Threshold
from consist.problems.product import ProductProblem

# These were set by hand, and `make calibrate-forests` checks them.
AFFORDABLE = 256  # So many training points may be drawn around one test point.
_FEW = 16  # A cell that expects up to so many training points, times the threshold's rarity, always gets them drawn.
_STEP = 0.4  # The draws take 0, 1, 2 and 3 times this share of a tilt.
_SADDLE_SCORES = 1, 40  # The saddlepoint formula serves between these |z|. Beyond them the chance underflows.
_SADDLE_POINTS = 1e7  # In a fuller cell it loses its digits, and a normal law is right.
_PURE = 5e-10  # It needs both labels, so η̄ is kept this far from 0 and 1.
_NEWTON_STEPS = 8  # They find the saddlepoint to within rounding.


class LabelTilt(NamedTuple):
    """An exponential tilt of the labels, for importance sampling of a forest's unlikely vote.

    It moves the mean of Σ direction·(the cell's standardised label sum), over a point's trees, by about `distance`.
    """

    direction: Array  # (points, trees)
    distance: Array  # (points,)
    settled: Array  # (points, trees): cells too sure of their label to need a draw
    affordable: Array  # (points,): how many training points may be drawn

    @staticmethod
    def none(cells: CellsAround) -> "LabelTilt":
        """Return the tilt that leaves the labels in these cells as they are."""
        shape = cells.p.shape
        return LabelTilt(np.zeros(shape), np.zeros(shape[0]), np.zeros(shape, bool), np.full(shape[0], AFFORDABLE))


@dataclass(frozen=True)
class Tallies:
    """Some draws of the counts and label sums in each point's cells."""

    count: Array  # (points, trees, draws or 1): the points that each tree sees in its cell
    sums: Array  # (points, trees, draws), of their standardised labels
    weight: Array  # (points, draws), which undoes the tilt
    gaussian: Array  # (points, trees): whether the sum follows a normal law

    def votes(self, threshold: Threshold) -> Array:
        """Return whether each tree votes +1, (points, trees, draws): whether its standardised labels sum to ≥ 0.

        The comparison allows half the gap between possible sums, as a correction for continuity.
        """
        return self.sums > -threshold.step / 2


def tally(
    trees: Trees, problem: ProductProblem, cells: CellsAround, g: Array, tilt: LabelTilt, draws: int,
    rng: np.random.Generator,
) -> Tallies:  # fmt: skip
    """Return importance-weighted draws of the count and the sum of standardised labels in each tree's cell of x.

    In the result, `sums` is (points, trees, draws), `count` is (points, trees, draws or 1), and `weight`, which undoes
    `tilt`, is (points, draws). `g` is (points, trees): it is (η̄ − τ)/√(τ(1 − τ)), where η̄ is the cell's mean of η and
    τ the vote's threshold. A point's draws share the places of the training points, but not their labels.
    """
    from consist.engines.cells.forest import label_sums

    m, p, threshold = trees.sample.m, cells.p, trees.threshold
    exact, box, each = _exact_cells(m, cells, tilt, _FEW * threshold.rarity)
    gaussian = ~tilt.settled & ~exact
    offered = binomial(m, np.minimum(box, each), rng).astype(np.int64)
    nodes, kept = label_sums.scatter(cells.below, cells.above, p, exact, box < each, offered, rng)
    eta = eta_at(problem, np.repeat(cells.v, kept, axis=1) + nodes) if nodes.size else np.empty(0)
    faces, training = (cells.below, cells.above), (np.ascontiguousarray(nodes), kept, np.clip(eta, 0, 1))
    moments, steps = (m, p, g, threshold.labels), (tilt.direction, _STEP * tilt.distance)
    count, sums, log_ratio = label_sums.draw_sums(faces, (exact, gaussian), moments, training, steps, draws, rng)

    large = ~exact
    if trees.average or trees.resampled:  # the share of +1 labels matters
        count[large] = binomial(m, p[large], rng)
        variance = np.maximum(1 + threshold.skew * g - g * g, 0)
        centre, spread = count * g, np.sqrt(count * variance)
        skewed = (gaussian * np.minimum(variance, 1) * threshold.skew / 6)[..., None] * (sums**2 - 1)  # Cornish–Fisher
    else:  # only the sum's sign does
        centre, spread, skewed = sign_score(m, p, g, threshold) - threshold.step / 2, np.ones_like(p), 0
    sums *= np.where(exact, 1, spread)[..., None]
    sums += np.where(exact, 0, centre)[..., None] + skewed
    with np.errstate(over="ignore"):
        weight = 1 / np.exp(log_ratio).mean(axis=1)
    count = count[..., None]
    if trees.resampled:
        plus = threshold.tau * count + threshold.sd * sums
        count, plus = trees.sample.resample(np.broadcast_to(count, sums.shape), plus, rng)
        sums = (plus - threshold.tau * count) / threshold.sd
    return Tallies(count, sums, weight, gaussian)


def _exact_cells(m: float, cells: CellsAround, tilt: LabelTilt, few: float) -> tuple[Array, Array, Array]:
    """Return a (points, trees) mask of the cells whose training points are to be drawn, and two bounds on their union.

    The bounds have shape (points,). They are the mass of the box around those cells, and the sum of their masses. A
    cell that expects up to `few` points is always taken. More are taken, smallest first, while their union expects at
    most `tilt.affordable` of the m points. Cells that `tilt` marks as settled are never taken.
    """
    p = np.where(tilt.settled, np.inf, cells.p)
    order = np.argsort(p, axis=1)
    rising = np.take_along_axis(p, order, axis=1)
    below, above = (np.take_along_axis(face, order[None], axis=2) for face in (cells.below, cells.above))
    box = np.minimum(np.prod(np.maximum.accumulate(below, axis=2) + np.maximum.accumulate(above, axis=2), axis=0), 1)
    each = np.cumsum(rising, axis=1)
    taken = (m * rising <= few) | ((m * np.minimum(box, each) <= tilt.affordable[:, None]) & (rising <= 1))
    exact = np.empty_like(taken)
    np.put_along_axis(exact, order, taken, axis=1)
    return exact, box.max(axis=1, where=taken, initial=0), each.max(axis=1, where=taken, initial=0)


def sign_score(m: float, p: Array, g: Array, threshold: Threshold) -> Array:
    """Return the z for which Φ(z) is the chance that a cell votes +1, accurate far into both tails.

    The cell has mass p and the mean standardised label g, and there are m training points in all. Near the middle a
    normal law is right. Beyond it this is the saddlepoint approximation r* = r + log(u/r)/r for a sum on a lattice,
    which is coarser when the cell holds every point.
    """
    z, (low, high), size = threshold.normal_score(m, p, g), threshold.labels, m * p / threshold.rarity
    far = (np.abs(z) > _SADDLE_SCORES[0]) & (np.abs(z) < _SADDLE_SCORES[1]) & (size > _FEW) & (size < _SADDLE_POINTS)
    p, eta = p[far], np.clip(threshold.tau + threshold.sd * g[far], _PURE, 1 - _PURE)
    whole, plus, minus = m * (1 - p) < 0.5, p * eta, p * (1 - eta)
    step, least = np.where(whole, high - low, threshold.step), whole * (threshold.needed(m) * (high - low) + m * low)
    edge = (least - step / 2) / m  # halfway from the least sum that votes +1 to the one below it
    # The tilt e^(t·S) moves the mean of S there if up·e^(t·high) − (1 − p)·edge = down·e^(t·low).
    up, down = plus * (high - edge), minus * (edge - low)
    t = np.log(down / up) / (high - low)
    for _ in range(_NEWTON_STEPS):
        left = (rising := up * np.exp(t * high)) - (1 - p) * edge
        t -= (np.log(left / down) - t * low) / (high * rising / left - low)
    gain = plus * np.expm1(t * high) + minus * np.expm1(t * low)
    square = (plus * high**2 * np.exp(t * high) + minus * low**2 * np.exp(t * low)) / (1 + gain)
    r = np.sign(t) * np.sqrt(2 * m * (t * edge - np.log1p(gain)))
    u = 2 / step * np.sinh(step * t / 2) * np.sqrt(m * (square - edge**2))
    z[far] = -r - np.log(u / r) / r
    return z
