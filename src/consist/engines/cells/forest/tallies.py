"""What each tree counts in its cell, when all the trees share one training set.

Only the training points in the union of the cells matter. They are drawn, with their labels, in as many of the
smallest cells as can be afforded. If that is all of them the result is exact. The other cells' sums are Gaussian.
Each tree then takes its resample, which is always drawn exactly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.cells.forest.counts import binomial
from consist.engines.cells.forest.trees import CellsAround, Trees, eta_at
from consist.problems.product import ProductProblem

# These were set by hand, and `make calibrate-forests` checks them.
AFFORDABLE = 256  # So many training points may be drawn around one test point.
_FEW = 16  # A cell that expects up to so many training points gets them drawn, whatever that costs.
_STEP = 0.4  # The draws take 0, 1, 2 and 3 times this share of a tilt.
_SADDLE_SCORES = 1, 40  # The saddlepoint formula serves between these |z|. Beyond them the chance underflows.
_SADDLE_POINTS = 1e7  # In a fuller cell it loses its digits, and a normal law is right.
_PURE = 1e-9  # It needs both labels, so 2η̄ − 1 is kept this far from ±1.


class LabelTilt(NamedTuple):
    """An exponential tilt of the labels, which moves the mean of Σ direction·(standardised sum) by `distance`."""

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
    sums: Array  # (points, trees, draws), of their ±1 labels
    weight: Array  # (points, draws), which undoes the tilt
    gaussian: Array  # (points, trees): whether the sum follows a normal law

    def votes(self) -> Array:
        """Return whether each tree votes +1, (points, trees, draws). A tie does, so a normal sum must be above −½."""
        return self.sums > -0.5


def tally(
    trees: Trees, problem: ProductProblem, cells: CellsAround, g: Array, tilt: LabelTilt, draws: int,
    rng: np.random.Generator,
) -> Tallies:  # fmt: skip
    """Return weighted draws of what each tree counts in its cell, where g = 2η̄ − 1 has the shape (points, trees).

    The draws at one point share the places of the training points, but not their labels.
    """
    from consist.engines.cells.forest import label_sums

    m, p = trees.sample.m, cells.p
    exact, box, each = _exact_cells(m, cells, tilt)
    gaussian = ~tilt.settled & ~exact
    offered = binomial(m, np.minimum(box, each), rng).astype(np.int64)
    nodes, kept = label_sums.scatter(cells.below, cells.above, p, exact, box < each, offered, rng)
    eta = eta_at(problem, np.repeat(cells.v, kept, axis=1) + nodes) if nodes.size else np.empty(0)
    faces, training = (cells.below, cells.above), (np.ascontiguousarray(nodes), kept, np.clip(eta, 0, 1))
    steps = tilt.direction, _STEP * tilt.distance
    count, sums, log_ratio = label_sums.draw_sums(faces, (exact, gaussian), (m, p, g), training, steps, draws, rng)

    large = ~exact
    if trees.average or trees.resampled:  # the share of +1 labels matters
        count[large] = binomial(m, p[large], rng)
        centre, spread = count * g, np.sqrt(count * (1 - g * g))
    else:  # only the sum's sign does
        centre, spread = sign_score(m, p, g) - 0.5, np.ones_like(p)
    sums *= np.where(exact, 1, spread)[..., None]
    sums += np.where(exact, 0, centre)[..., None]
    with np.errstate(over="ignore"):
        weight = 1 / np.exp(log_ratio).mean(axis=1)
    if trees.resampled:
        return Tallies(
            *trees.sample.resample(np.broadcast_to(count[..., None], sums.shape), sums, rng), weight, gaussian
        )
    return Tallies(count[..., None], sums, weight, gaussian)


def _exact_cells(m: float, cells: CellsAround, tilt: LabelTilt) -> tuple[Array, Array, Array]:
    """Return a (points, trees) mask of the cells whose training points are to be drawn, and two bounds on their union.

    The bounds have shape (points,). They are the mass of the box around those cells, and the sum of their masses.
    """
    p = np.where(tilt.settled, np.inf, cells.p)
    order = np.argsort(p, axis=1)
    rising = np.take_along_axis(p, order, axis=1)
    below, above = (np.take_along_axis(face, order[None], axis=2) for face in (cells.below, cells.above))
    box = np.minimum(np.prod(np.maximum.accumulate(below, axis=2) + np.maximum.accumulate(above, axis=2), axis=0), 1)
    each = np.cumsum(rising, axis=1)
    taken = (m * rising <= _FEW) | ((m * np.minimum(box, each) <= tilt.affordable[:, None]) & (rising <= 1))
    exact = np.empty_like(taken)
    np.put_along_axis(exact, order, taken, axis=1)
    return exact, box.max(axis=1, where=taken, initial=0), each.max(axis=1, where=taken, initial=0)


def sign_score(m: float, p: Array, g: Array) -> Array:
    """Return the z for which Φ(z) is the chance that the ±1 labels in a cell sum to 0 or more, far into both tails.

    The cell has mass p and g = 2η̄ − 1. Near the middle a normal law is right. Beyond it this is the saddlepoint
    approximation r* = r + log(u/r)/r for a sum on a lattice, whose step is 2 when the cell holds every point.
    """
    z = (m * p * g + 0.5) / np.sqrt(np.maximum(m * p * (1 - p * g * g), TINY))
    far = (np.abs(z) > _SADDLE_SCORES[0]) & (np.abs(z) < _SADDLE_SCORES[1]) & (m * p > _FEW) & (m * p < _SADDLE_POINTS)
    p, g = p[far], np.clip(g[far], _PURE - 1, 1 - _PURE)
    step = np.where(m * (1 - p) < 0.5, 2, 1)
    edge = np.where(step == 1, -0.5, m % 2 - 1) / m  # halfway from the last sum that votes −1 to the next
    plus, minus = p * (1 + g) / 2, p * (1 - g) / 2
    # The tilt e^(t·S) that moves the mean of S there solves a quadratic in e^t.
    root = np.sqrt((edge * (1 - p)) ** 2 + 4 * plus * minus * (1 - edge**2))
    e = 2 * minus * (1 + edge) / (root - edge * (1 - p))
    gain, t = plus * (e - 1) + minus * (1 / e - 1), np.log(e)
    r = np.sign(t) * np.sqrt(2 * m * (t * edge - np.log1p(gain)))
    u = 2 / step * np.sinh(step * t / 2) * np.sqrt(m * ((plus * e + minus / e) / (1 + gain) - edge**2))
    z[far] = -r - np.log(u / r) / r
    return np.asarray(z)
