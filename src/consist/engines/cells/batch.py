"""The 0-1 loss at a batch of test points: the means of η in their cells, the votes, and the bias of the quadrature.

The excess is E[|2η(x) − 1| · P(wrong vote at x)] (the textbook's Lemma 6.1). Neither x nor its cells are drawn from
their true laws, so each point's chance of a wrong vote is multiplied by

    cost = |2η(x) − 1| × the point's weight (points.py) × its cells' weight (tilts.py).

A vote is not linear in η̄, so an error in η̄ biases the excess. To measure that bias, a few points are chosen with known
chances, and their cells are integrated again with more nodes. The changes, divided by the chances, estimate the bias
of the whole batch (the Horvitz–Thompson estimator).
"""

from typing import Any, cast

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.cells.forest import zero_one
from consist.engines.cells.forest.trees import Trees, WeightedCells
from consist.engines.cells.means import FINER, USUAL, CellMeans
from consist.engines.cells.tolerances import Votes
from consist.problems.integration import Means
from consist.problems.product import ProductProblem

# These were set by hand, and `make gauntlet` checks them.
_RECHECKED = 1 / 128  # This share of the points is integrated again at random, and as many where the vote is close.
_GRID_BIAS = 5e-4  # The relative bias to allow in a grid, whose small standard error would show it sooner.
_SAFETY = 4  # A mean may be wrong by so many times its estimated error.


class Batch:
    """Some test points with their drawn cells."""

    def __init__(
        self, trees: Trees, problem: ProductProblem, drawn: WeightedCells, costs: Array, extremes: tuple[Array, Array],
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        """`costs` is (2, points): what a vote for −1 and one for +1 would add to the excess, but for the cells' weight.

        `extremes` are as for `CellMeans`.
        """
        self.trees, self.problem, self.cells, self.extremes, self.rng = trees, problem, drawn.cells, extremes, rng
        self.costs, self.n_trees = costs * drawn.weight.prod(axis=1), drawn.cells.p.shape[1]
        self.noise = 0.5 / np.sqrt(1 + trees.sample.m * drawn.cells.p)  # about the largest standard deviation of η̂

    def means(self, rechecked: Array | None = None, *, together: bool = True) -> tuple[Means, Array]:
        """Return η̄ in the cells, and how far an unresolved spike could move it. The arrays are (points, trees).

        Given the indices `rechecked`, it integrates only those points' cells, with more nodes. `together` says that
        only the forest's verdict matters, and not each tree's vote.
        """
        points, effort = (slice(None), USUAL) if rechecked is None else (rechecked, FINER)
        axes, n = self.problem.axes, self.n_trees
        v, below, above = (part[axes] for part in self.cells.take(points)[:3])
        low, width = (v[..., None] - below).reshape(len(axes), -1), (below + above).reshape(len(axes), -1)
        votes = Votes(self.noise[points].flatten(), self.costs[:, points], n, self.trees.average and n > 1)
        if self.trees.law.fixed or not together:
            votes = Votes(votes.noise, np.repeat(votes.costs, n, axis=1))
        back: Any = slice(None)
        if self.trees.law.fixed:  # many points share a cell, which is integrated once
            from consist.rules.parts.groups import Groups

            u = np.repeat(self.problem.read.cube(self.problem.read.at_quantile(v)), n, axis=1)
            group = Groups(cast(Array, self.trees.law.names(u))).group
            first, back = np.unique(group, return_inverse=True)
            np.minimum.at(votes.noise, group, votes.noise.copy())
            low, width, costs = low[:, first], width[:, first], [np.bincount(back, cost) for cost in votes.costs]
            votes = Votes(votes.noise[first], np.array(costs), bias=_GRID_BIAS)
        found, unresolved = CellMeans(self.problem, low, width, self.extremes, self.rng).refined(votes, effort)
        return Means(*(part[back].reshape(-1, n) for part in found)), unresolved[back].reshape(-1, n)

    def losses(self, g: Array) -> Array:
        """Return five sums over the points, at which 2η − 1 is g.

        They are the weighted loss, its bias from the quadrature, the part of it that rests on a normal law, that
        part's rough error, and the loss that unresolved spikes could add or take away.
        """
        cost, (found, unresolved) = self.costs.sum(axis=0), self.means()

        def roughly(points: Array, mean: Array) -> Array:
            """Return the rough chance of a wrong vote at these points, if their cells had these means."""
            return zero_one.rough_error_chance(self.trees, self.cells.take(points), mean, g[points])

        chance = self._recheck_chances(found, cost)
        again = np.flatnonzero(self.rng.random(len(g)) < chance)
        finer = self.means(again)[0].mean if len(again) else found.mean[again]
        quadrature_bias = (cost / chance)[again] @ (roughly(again, found.mean[again]) - roughly(again, finer))
        spiky = np.flatnonzero(unresolved.any(axis=1))
        lower, upper = (roughly(spiky, np.clip(found.mean + shift, 0, 1)[spiky]) for shift in (-unresolved, unresolved))
        wrong = zero_one.error_chance(self.trees, self.problem, self.cells, found.mean, g, cost, self.rng)
        loss, gaussian, gaussian_error = (cost @ part for part in wrong)
        # Over a whole cell, turning its vote costs only |2η̄ − 1|, however large the margin is at single points.
        share = np.minimum(_SAFETY * unresolved[spiky].max(axis=1) / (np.abs(g[spiky]) + TINY), 1)
        hidden = (cost[spiky] * share) @ np.abs(upper - lower)
        return np.array([loss, quadrature_bias, gaussian, gaussian_error, hidden])

    def _recheck_chances(self, found: Means, cost: Array) -> Array:
        """Return each point's chance to be integrated again, which is higher where a costly vote is close."""
        lean = np.tanh((found.mean - 0.5) / (self.noise + _SAFETY * found.error)).mean(axis=1)
        risk = cost * (1 - lean**2) ** self.n_trees * (found.error / (self.noise + found.error)).mean(axis=1)
        return np.asarray(np.minimum(_RECHECKED * (1 + risk / (risk.mean() + TINY)), 1))
