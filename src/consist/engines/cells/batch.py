"""The 0-1 loss at a batch of test points: the means of η in their cells, the votes, and the bias of the quadrature.

The excess is E[|2η(x) − 1| · P(wrong vote at x)] (the textbook's Lemma 6.1), and with unequal costs or several classes
it is the same with another stake in place of |2η − 1|. Neither x nor its cells are drawn from their true laws, so each
point's chance of a wrong vote is multiplied by

    cost = the stake at x × the point's weight (points.py) × its cells' weight (tilts.py).

A vote is not linear in η̄, so an error in η̄ biases the excess. To measure that bias, a few points are chosen with known
chances, and their cells are integrated again with more nodes. The changes, divided by the chances, estimate the bias
of the whole batch (the Horvitz–Thompson estimator).
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.engines.cells.forest import plurality, zero_one
from consist.engines.cells.forest.trees import Trees, WeightedCells, columns
from consist.engines.cells.means import FINER, ROUGH, USUAL, CellMeans, Effort
from consist.engines.cells.tolerances import SAFETY, Votes
from consist.problems.integration import Means
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes

# These were set by hand, and `make gauntlet` checks them.
_RECHECKED = 1 / 128  # This share of the points is integrated again at random, and as many where the vote is close.
_GRID_BIAS = 5e-4  # The relative bias to allow in a grid, whose small standard error would show it sooner.
_EXTREMES = 8  # So many of the lowest and the highest values of η are kept, to reveal features that nodes miss.

Extremes = list[tuple[Array, Array]]


def extremes_of(problem: ProductProblem, v: Array, eta: Array) -> Extremes:
    """Return, for each class, the few points at which η is lowest and highest, (axes, few), and η there, (few,).

    The points are given and returned as quantiles v, which are each coordinate's distribution function at them. v is
    (d, n), and `eta` is η there. Only the coordinates that η reads are returned. A binary label gives one entry.
    """
    few, rows = min(_EXTREMES, v.shape[1]), np.atleast_2d(eta)
    ranks = np.argsort(rows)[:, np.r_[0:few, -few:0]]
    return [(v[problem.axes][:, own], row[own]) for own, row in zip(ranks, rows, strict=True)]


class Batch:
    """Some test points with their drawn cells, from which the 0-1 loss of a binary label is summed."""

    def __init__(
        self, trees: Trees, problem: ProductProblem, drawn: WeightedCells, costs: Array, extremes: Extremes,
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        """Hold the points and cells in `drawn`, and the `extremes` of η that `extremes_of` found.

        `costs` is (labels, points): what a vote for each label would add to the excess, times the point's importance
        weight. The cells' own weight is multiplied in here.
        """
        self.trees, self.problem, self.cells, self.extremes, self.rng = trees, problem, drawn.cells, extremes, rng
        self.costs, self.n_trees = costs * drawn.weight.prod(axis=1), drawn.cells.p.shape[1]
        self.noise = 0.5 / np.sqrt(1 + trees.sample.m * drawn.cells.p)  # about the standard deviation of η̂ at ½

    @staticmethod
    def contests(problem: ProductProblem) -> list[ProductProblem]:
        """Return the binary problems whose 0-1 losses steer the choice of test points: here, the problem itself."""
        return [problem]

    @staticmethod
    def stakes(trees: Trees, eta: Array) -> Array:
        """Return the excess of a vote for each label, (labels, points), at points where η is `eta`."""
        g = trees.threshold.stake(eta) * trees.threshold.unit
        return np.maximum([g, -g], 0)

    def means(self, rechecked: Array | None = None, *, together: bool = True) -> tuple[Means, Array]:
        """Return η̄, the mean of η, in each cell, and how far a spike of η that stayed unresolved could move it.

        The arrays are (points, trees). Given the indices `rechecked`, it integrates only those points' cells, with more
        nodes. `together` says that only the forest's combined vote matters, and not each tree's own.
        """
        points, effort = (slice(None), USUAL) if rechecked is None else (rechecked, FINER)
        axes, n = self.problem.axes, self.n_trees
        v, below, above = (part[axes] for part in self.cells.take(points)[:3])
        low, width = (v[..., None] - below).reshape(len(axes), -1), (below + above).reshape(len(axes), -1)
        noise, costs, tau = self.noise[points].flatten(), self.costs[:, points], self.trees.threshold.tau
        votes = Votes(noise, costs, np.full((2, len(noise)), tau), n, self.trees.average and n > 1)
        if self.trees.law.fixed or not together:
            votes = Votes(noise, np.repeat(costs, n, axis=1), votes.threshold)
        back: Any = slice(None)
        if self.trees.law.fixed:  # many points share a cell, which is integrated once
            from consist.rules.parts.groups import Groups

            u = np.repeat(self.problem.read.cube(self.problem.read.at_quantile(v)), n, axis=1)
            group = Groups(cast(Array, self.trees.law.names(u))).group
            first, back = np.unique(group, return_inverse=True)
            np.minimum.at(votes.noise, group, votes.noise.copy())
            low, width, costs = low[:, first], width[:, first], np.array([np.bincount(back, c) for c in votes.costs])
            votes = Votes(votes.noise[first], costs, votes.threshold[:, first], bias=_GRID_BIAS)
        found = self._integrated(low, width, votes, effort)[..., back]
        *means, unresolved = found.reshape(*found.shape[:-1], -1, n)
        return Means(*means), unresolved

    def _integrated(self, low: Array, width: Array, votes: Votes, effort: Effort) -> Array:
        """Return four rows, (4, cells): η̄, its error, η's deviation from linear, and the effect of unresolved spikes.

        The cells have the lower corners `low` and these widths, (axes, cells), on the scale of each coordinate's
        distribution function. `votes` decides how exact each mean must be, and `effort` limits the work.
        """
        found, unresolved = CellMeans(self.problem, low, width, self.extremes[0], self.rng).refined(votes, effort)
        return np.array([*found, unresolved])

    def losses(self, eta: Array) -> Array:
        """Return five sums over the points, at which η is `eta`, as an array.

        They are the weighted excess loss, the part of it that was computed with a normal approximation, that part's
        rough error, the bias from the quadrature, and the loss that unresolved spikes of η could add or take away.
        """
        g, cost, (found, unresolved) = self.trees.threshold.stake(eta), self.costs.sum(axis=0), self.means()
        doubts = self._errors(g, cost, found, unresolved, lambda again: self.means(again)[0].mean)
        wrong = zero_one.error_chance(self.trees, self.problem, self.cells, found.mean, g, cost, self.rng)
        return np.array([*(cost @ part for part in wrong), *doubts])

    def _errors(
        self, g: Array, cost: Array, found: Means, unresolved: Array, finer: Callable[[Array], Array]
    ) -> tuple[float, float]:
        """Return the estimated bias of the summed loss from the quadrature, and the loss that spikes of η could change.

        At each point, g is 2(η − τ) for the threshold τ, and `cost` is the weighted excess of a wrong vote. `found` and
        `unresolved` are what `means` returns. `finer` maps indices of points to more exact means in their cells.
        """

        def roughly(points: Array, mean: Array) -> Array:
            """Return the rough chance of a wrong vote at these points, if their cells had these means."""
            return zero_one.rough_error_chance(self.trees, self.cells.take(points), mean, g[points])

        chance = self._recheck_chances(found, cost)
        again = np.flatnonzero(self.rng.random(len(g)) < chance)
        better = finer(again) if len(again) else found.mean[again]
        bias = (cost / chance)[again] @ (roughly(again, found.mean[again]) - roughly(again, better))
        spiky = np.flatnonzero(unresolved.any(axis=1))
        lower, upper = (roughly(spiky, np.clip(found.mean + shift, 0, 1)[spiky]) for shift in (-unresolved, unresolved))
        # Over a whole cell, turning its vote costs only the stake at η̄, however large that is at single points.
        share = np.minimum(SAFETY * unresolved[spiky].max(axis=1) / (np.abs(g[spiky]) + TINY), 1)
        return float(bias), float((cost[spiky] * share) @ np.abs(upper - lower))

    def _recheck_chances(self, found: Means, cost: Array) -> Array:
        """Return each point's chance to be integrated again, which is higher where a costly vote is close.

        `found` holds the cells' means, (points, trees), and `cost` the weighted excess of a wrong vote, (points,).
        """
        noise = 2 * self.trees.threshold.sd * self.noise
        lean = np.tanh((found.mean - self.trees.threshold.tau) / (noise + SAFETY * found.error)).mean(axis=1)
        risk = cost * (1 - lean**2) ** self.n_trees * (found.error / (noise + found.error)).mean(axis=1)
        return np.asarray(np.minimum(_RECHECKED * (1 + risk / (risk.mean() + TINY)), 1))


class PluralityBatch(Batch):
    """Test points with one tree's cells, for a plurality vote among K classes. Its means have a first axis of K."""

    @staticmethod
    def contests(problem: ProductProblem) -> list[ProductProblem]:
        """Return a binary problem for each class, in which that class stands against its likeliest rival."""
        return [problem.contest(j) for j in range(cast(Classes, problem.response).k)]

    @staticmethod
    def stakes(trees: Trees, eta: Array) -> Array:
        """Return the excess of a vote for each class, (K, points), which is max η less that class's η."""
        return np.asarray(eta.max(axis=0) - eta)

    def _integrated(self, low: Array, width: Array, votes: Votes, effort: Effort) -> Array:
        """Return the four rows of `Batch._integrated` for each class, as a (4, K, cells) array.

        Each class's mean is made exact enough to compare it with that of its best rival.
        """
        classes = zip(columns(self.problem), self.extremes, strict=True)
        each = [CellMeans(problem, low, width, extremes, self.rng) for problem, extremes in classes]
        found = np.array([[*own.found, np.zeros(own.n)] for own in each]).swapaxes(0, 1)
        for budget in (ROUGH, effort):
            for j, own in enumerate(each):
                mean, error = np.delete(found[:2], j, axis=1)
                rival = np.max([mean - SAFETY * error, mean + SAFETY * error], axis=1).clip(1 / len(each), 0.5)
                costs = np.array([np.delete(votes.costs, j, axis=0).min(axis=0), votes.costs[j]])
                # A difference of two shares is up to twice as noisy as one share.
                contest = votes._replace(noise=2 * votes.noise, costs=costs, threshold=rival)
                found[:3, j], found[3, j] = own.refined(contest, budget)
        found[0] /= np.maximum(found[0].sum(axis=0), TINY)
        return found

    def losses(self, eta: Array) -> Array:
        """Return the five sums of `Batch.losses`. The second and third are 0, since no normal approximation is made.

        The quadrature is judged by the vote between each cell's two leading classes.
        """
        (mean, error, _), unresolved = self.means()
        classes = np.arange(len(mean))[:, None, None]
        first = classes == mean.argmax(axis=0)
        second = classes == np.where(first, -1, mean + SAFETY * error).argmax(axis=0)
        both, sign = first | second, 1.0 * first - second

        def duel(points: Any, mean: Array) -> Array:
            """Return the η̄ of a binary vote about as close as that of the two leading classes at these points."""
            lead, share = (np.sum(part[:, points] * mean, axis=0) for part in (sign, both))
            return np.asarray(0.5 + lead / (2 * np.sqrt(np.minimum(share, 1) + TINY)))

        g, cost = (np.sum(sign[..., 0] * part, axis=0) for part in (eta, self.costs))
        error, unresolved = (np.sum(both * part, axis=0) / 2 for part in (error, unresolved))
        found = Means(duel(slice(None), mean), error, error)
        doubts = self._errors(g, np.abs(cost), found, unresolved, lambda again: duel(again, self.means(again)[0].mean))
        loss = plurality.expected_cost(self.trees.sample, self.cells.p[:, 0], mean[..., 0], self.costs, self.rng)
        return np.array([loss.sum(), 0, 0, *doubts])
