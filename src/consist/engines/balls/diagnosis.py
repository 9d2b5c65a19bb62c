"""The diagnostics of neighbours and kernels, as `sample` defines them, from a drawn training set at each point."""

from dataclasses import replace

import numpy as np

from consist.common.arrays import Array
from consist.engines.balls.balls import Balls
from consist.engines.balls.geometry import lattice
from consist.engines.balls.shells import shares
from consist.engines.balls.weights import ByRank
from consist.engines.cells.forest.counts import binomial
from consist.rules.neighbors.stone import slab_ratio
from consist.rules.parts.sums import Cells


def cells(balls: Balls, x: Array, eta: Array, rng: np.random.Generator) -> Cells:
    """Return a random ball around each of the (d, n) points x, with its count, total of Y and diameter.

    `eta` is η at x. The field `stone` holds the three quantities in the conditions of Stone's theorem. For bagged
    neighbours the ball is that of one member, while Stone's quantities are those of the whole ensemble.
    """
    weights, u = balls.weights, lattice(len(x), balls.pairs, rng)
    shells, radius = balls.shells(x, weights.draw_mass(eta.shape, rng), u)
    shells = shells.take(np.argsort(shells.distance, axis=1))
    groups, occupied = weights.draw(shells, rng), rng.random(len(eta)) >= weights.vacancy(shells.mass)
    held, share = shells.take(groups.shell), groups.share * occupied[:, None]

    nodes, where = balls.nodes(x, radius, u), (..., np.arange(len(eta))[:, None], held.pair)
    received = shares(nodes.mass, 0)[where] * share
    stone = {
        "stone_ratio": slab_ratio(x, nodes.place[where].reshape(len(x), -1), received.ravel()),
        "weighted_distance": float(np.sum(share * np.minimum(held.distance, 1)) / len(eta)),
        "largest_weight": float(np.mean(groups.each.max(axis=1) * occupied)),
    }
    if not isinstance(weights, ByRank):
        count = occupied * np.sum(groups.counts * weights.law.weight(held.distance, held.distance[:, :1]), axis=1)
        radius = np.full(len(eta), weights.law.bandwidth)
    elif tree := weights.law.one_tree(weights.m):
        return replace(cells(replace(balls, weights=ByRank(*tree)), x, eta, rng), stone=stone)
    else:
        count, radius = groups.counts.sum(axis=1), np.max(held.distance * (groups.counts > 0), axis=1)

    means = eta[:, None] + held.offset
    if balls.problem.noise is None:
        totals = binomial(groups.counts, means, rng)
    else:  # only the first two moments of a real response enter the diagnostics
        totals = rng.normal(groups.counts * means, np.sqrt(groups.counts * held.variance))
    return Cells(count, count * np.sum(groups.each * totals, axis=1), diameter=2 * radius, stone=stone)
