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
from consist.engines.cells.forest.trees import Sites, Trees, eta_at
from consist.problems.product import ProductProblem

AFFORDABLE = 256  # training points to draw around one point
_FEW = 16  # expected points, up to which a cell's are drawn whatever that costs
_STEP = 0.4  # the draws take 0, 1, 2 and 3 times this share of a push


class Aim(NamedTuple):
    """Where to spend the work. The labels are pushed until Σ direction·(standardised sum) moves by `distance`."""

    direction: Array  # (points, trees)
    distance: Array
    settled: Array  # (points, trees): cells too sure of their label to need a draw
    affordable: Array  # training points

    @staticmethod
    def plain(sites: Sites) -> "Aim":
        shape = sites.p.shape
        return Aim(np.zeros(shape), np.zeros(shape[0]), np.zeros(shape, bool), np.full(shape[0], AFFORDABLE))


@dataclass(frozen=True)
class Tallies:
    count: Array  # (points, trees, draws or 1): the points that each tree sees in its cell
    sums: Array  # (points, trees, draws), of their ±1 labels
    weight: Array  # (points, draws), which undoes the push
    gaussian: Array  # (points, trees)

    def votes(self) -> Array:
        """A tie votes +1. On a Gaussian sum's continuous scale that is above −½."""
        return self.sums > -0.5


def tally(
    trees: Trees, problem: ProductProblem, sites: Sites, g: Array, aim: Aim, draws: int, rng: np.random.Generator
) -> Tallies:
    """g is 2η̄ − 1 in each cell. The draws share the training points' places, but not their labels."""
    from consist.engines.cells.forest import label_sums

    m, p = trees.sample.m, sites.p
    exact, box, each = _exact_cells(m, sites, aim)
    gaussian = ~aim.settled & ~exact
    offered = binomial(m, np.minimum(box, each), rng).astype(np.int64)
    nodes, kept = label_sums.scatter(sites.below, sites.above, p, exact, box < each, offered, rng)
    eta = eta_at(problem, np.repeat(sites.v, kept, axis=1) + nodes) if nodes.size else np.empty(0)
    faces, training = (sites.below, sites.above), (np.ascontiguousarray(nodes), kept, np.clip(eta, 0, 1))
    tilt = aim.direction, _STEP * aim.distance
    count, sums, log_ratio = label_sums.draw_sums(faces, (exact, gaussian), (m, p, g), training, tilt, draws, rng)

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
        return Tallies(*trees.sample.seen(np.broadcast_to(count[..., None], sums.shape), sums, rng), weight, gaussian)
    return Tallies(count[..., None], sums, weight, gaussian)


def _exact_cells(m: float, sites: Sites, aim: Aim) -> tuple[Array, Array, Array]:
    """Which cells' points to draw, and two bounds on their union's mass: the box around them, and their sum."""
    p = np.where(aim.settled, np.inf, sites.p)
    order = np.argsort(p, axis=1)
    rising = np.take_along_axis(p, order, axis=1)
    below, above = (np.take_along_axis(face, order[None], axis=2) for face in (sites.below, sites.above))
    box = np.minimum(np.prod(np.maximum.accumulate(below, axis=2) + np.maximum.accumulate(above, axis=2), axis=0), 1)
    each = np.cumsum(rising, axis=1)
    taken = (m * rising <= _FEW) | ((m * np.minimum(box, each) <= aim.affordable[:, None]) & (rising <= 1))
    exact = np.empty_like(taken)
    np.put_along_axis(exact, order, taken, axis=1)
    return exact, box.max(axis=1, where=taken, initial=0), each.max(axis=1, where=taken, initial=0)


def sign_score(m: float, p: Array, g: Array) -> Array:
    """The z for which Φ(z) is the chance of a label sum S ≥ 0, far into both tails.

    Near the middle a normal law is right. Beyond it this is the saddlepoint's r* = r + log(u/r)/r for a sum on
    a lattice, whose step is 2 when the cell holds every point.
    """
    z = (m * p * g + 0.5) / np.sqrt(np.maximum(m * p * (1 - p * g * g), 1e-300))
    far = (np.abs(z) > 1) & (np.abs(z) < 40) & (m * p > _FEW) & (m * p < 1e7)
    p, g = p[far], np.clip(g[far], -1 + 1e-9, 1 - 1e-9)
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
