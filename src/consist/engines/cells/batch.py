"""The loss at some test points: their cells, the means of η there, the votes, and an audit of the means.

The excess is E[|2η(x) − 1| · P(wrong vote at x)] (the textbook's Lemma 6.1). Neither x nor its cells are drawn from
their true laws, so each point's chance of a wrong vote is multiplied by

    cost = |2η(x) − 1| × the point's weight (see placement.py) × its cells' weight (see the CellLaw).

Each weight is a true density over the one drawn from, which keeps the mean unbiased. The audit integrates a few cells
again with more nodes. It takes a point with a known chance and divides by that chance, so its sum estimates the bias
of the whole batch.
"""

from typing import Any, cast

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest import zero_one
from consist.engines.cells.forest.trees import Drawn, Trees
from consist.engines.cells.means import AUDIT, USUAL, CellMeans
from consist.engines.cells.needs import Votes
from consist.problems.integration import Means
from consist.problems.product import ProductProblem

_AUDITED = 1 / 128  # of all points at random, and as many again where the vote is close
_GRID_BIAS = 5e-4  # a grid's standard error is small, so a bias would show sooner


class Batch:
    """Cells are held as (d, points, trees) masses between each point and each face."""

    def __init__(
        self, trees: Trees, problem: ProductProblem, drawn: Drawn, stakes: Array, extremes: tuple[Array, Array],
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        """`stakes` are what a vote for −1 and one for +1 would cost at each point, before its cells' weight."""
        self.trees, self.problem, self.sites, self.extremes, self.rng = trees, problem, drawn.sites, extremes, rng
        self.stakes, self.n_trees = stakes * drawn.weight.prod(axis=1), drawn.sites.p.shape[1]
        self.cost = self.stakes.sum(axis=0)
        self.noise = 0.5 / np.sqrt(1 + trees.sample.m * drawn.sites.p)  # of η̂

    def means(self, audited: Array | None = None, *, together: bool = True) -> tuple[Means, Array]:
        """η̄ in the cells, and what stayed unresolved. `together` says that only the forest's verdict matters."""
        points, effort = (slice(None), USUAL) if audited is None else (audited, AUDIT)
        axes, n = self.problem.axes, self.n_trees
        v, below, above = (part[axes] for part in self.sites.take(points)[:3])
        low, width = (v[..., None] - below).reshape(len(axes), -1), (below + above).reshape(len(axes), -1)
        votes = Votes(self.noise[points].flatten(), self.stakes[:, points], n, self.trees.average and n > 1)
        if self.trees.law.fixed or not together:
            votes = Votes(votes.noise, np.repeat(votes.stakes, n, axis=1))
        back: Any = slice(None)
        if self.trees.law.fixed:  # many points share a cell
            from consist.rules.parts.groups import Groups

            u = np.repeat(self.problem.read.cube(self.problem.read.at_quantile(v)), n, axis=1)
            group = Groups(cast(Array, self.trees.law.names(u))).group
            first, back = np.unique(group, return_inverse=True)
            np.minimum.at(votes.noise, group, votes.noise.copy())
            low, width = low[:, first], width[:, first]
            votes = Votes(
                votes.noise[first], np.array([np.bincount(back, stake) for stake in votes.stakes]), bias=_GRID_BIAS
            )
        found, unresolved = CellMeans(self.problem, low, width, self.extremes, self.rng).refined(votes, effort)
        return Means(*(part[back].reshape(-1, n) for part in found)), unresolved[back].reshape(-1, n)

    def losses(self, g: Array) -> Array:
        """Sums of the loss, its integration error, its Gaussian part, that part's error, and the unresolved loss."""
        cost, (found, unresolved) = self.cost, self.means()

        def roughly(points: Array, mean: Array) -> Array:
            return zero_one.roughly_wrong(self.trees, self.sites.take(points), mean, g[points])

        chance = self._audit_chances(found)
        audited = np.flatnonzero(self.rng.random(len(g)) < chance)
        finer = self.means(audited)[0].mean if len(audited) else found.mean[audited]
        bias = (cost / chance)[audited] @ (roughly(audited, found.mean[audited]) - roughly(audited, finer))
        open_ = np.flatnonzero(unresolved.any(axis=1))
        lower, upper = (roughly(open_, np.clip(found.mean + shift, 0, 1)[open_]) for shift in (-unresolved, unresolved))
        wrong = zero_one.wrong(self.trees, self.problem, self.sites, found.mean, g, cost, self.rng)
        loss, gaussian, doubt = (cost @ part for part in wrong)
        # Over a whole cell, turning its vote costs only |2η̄ − 1|, however much is at stake at single points.
        share = np.minimum(4 * unresolved[open_].max(axis=1) / (np.abs(g[open_]) + 1e-300), 1)
        return np.array([loss, bias, gaussian, doubt, (cost[open_] * share) @ np.abs(upper - lower)])

    def _audit_chances(self, found: Means) -> Array:
        lean = np.tanh((found.mean - 0.5) / (self.noise + 4 * found.error)).mean(axis=1)
        doubt = self.cost * (1 - lean**2) ** self.n_trees * (found.error / (self.noise + found.error)).mean(axis=1)
        return np.asarray(np.minimum(_AUDITED * (1 + doubt / (doubt.mean() + 1e-300)), 1))
