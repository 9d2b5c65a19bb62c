"""A tree or a forest as the `cells` engine sees it, and its random cells around given points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY, off_the_faces
from consist.engines.cells.forest.counts import binomial
from consist.engines.cells.forest.resampling import Bootstrapped, Subsampled, WholeSample
from consist.engines.cells.threshold import EQUAL_COSTS, Threshold
from consist.engines.cells.tilts import Tilt, draw_mixed
from consist.problems.losses import Combine
from consist.problems.product import ProductProblem
from consist.problems.responses import Classes
from consist.rules.parts.cell_law import CellLaw, Tilting
from consist.rules.parts.ensemble import ForestLaw
from consist.rules.parts.recipe import Rule
from consist.rules.parts.resamplers import Bootstrap
from consist.rules.parts.sums import Cells

_DIAGNOSED_TO = 10  # For the diagnostics, η̄ is integrated to within a cell's longest side over this (set by hand).


def forest_law(rule: Rule) -> ForestLaw:
    """Return the law of the cells of a grid, a tree or a forest that the engine admits."""
    return cast(ForestLaw, rule.learner.neighborhood_law(rule.d))


def eta_at(problem: ProductProblem, v: Array) -> Array:
    """Return η at a (d, …) array of quantiles, with the shape (…), or (K, …) for K classes.

    The quantiles v are each coordinate's distribution function at the points.
    """
    inside = off_the_faces(v[problem.axes])
    eta = problem.eta_at_quantiles(inside.reshape(len(inside), -1))
    return eta.reshape(eta.shape[:-1] + v.shape[1:])


def columns(problem: ProductProblem) -> list[ProductProblem]:
    """Return one problem for each real number that a cell averages.

    With K classes these are the K indicators of the classes. Otherwise there is one: Y less the constant
    `problem.level`, which is taken off to keep the digits of a large response.
    """
    if isinstance(problem.response, Classes):
        return [problem.one_class(j) for j in range(problem.response.k)]
    return [problem.centered]


class CellsAround(NamedTuple):
    """Test points, each with some cells around it. Lengths are probability masses along one axis."""

    v: Array  # (d, points): each coordinate's distribution function at the points
    below: Array  # (d, points, cells): from the point down to the cell's face
    above: Array  # (d, points, cells): from the point up to the face
    p: Array  # (points, cells): the mass of the cell

    def take(self, points: Any) -> "CellsAround":
        """Return the points that this index or slice selects, with their cells."""
        below, above = (np.ascontiguousarray(face[:, points]) for face in (self.below, self.above))
        return CellsAround(self.v[:, points], below, above, self.p[points])


class WeightedCells(NamedTuple):
    """Test points with cells that were drawn by importance sampling, and the cells' weights."""

    cells: CellsAround
    weight: Array  # (points, groups of cells): the true density over the one drawn from
    offset: Array  # (d, points, cells): from each point to its cell's centre, in the cube
    u: Array  # (d, points): the places of the points in the cube


@dataclass(frozen=True)
class Trees:
    """n trees whose cells are independent, and which share one training set."""

    law: CellLaw
    sample: WholeSample  # what each tree sees of the training set
    n: float = 1  # which may be infinite
    average: bool = False  # whether the forest averages the trees' η̂, and not their votes
    threshold: Threshold = EQUAL_COSTS  # of a vote
    empty: float = 0.5  # the estimate in an empty cell

    @staticmethod
    def of(rule: Rule) -> "Trees":
        """Return the law of the cells, the resampling and the way of voting of a grid, a tree or a forest."""
        law, m, threshold = forest_law(rule), float(rule.m), Threshold.of(rule.loss)
        size = law.resampler.size(rule.m)
        sample = WholeSample(m) if size == rule.m else Subsampled(m, float(size))
        if isinstance(law.resampler, Bootstrap):
            sample = Bootstrapped(m)
        trees = Trees(law.cells, sample, law.n_trees, law.combine is Combine.AVERAGE, threshold, rule.loss.empty)
        return trees.alone if law.cells.fixed and not trees.resampled else trees  # equal trees are one tree

    @property
    def resampled(self) -> bool:
        """Return whether each tree draws a bootstrap sample or a subsample."""
        return type(self.sample) is not WholeSample

    @property
    def alone(self) -> "Trees":
        """Return the same forest with only one tree, which still resamples as before."""
        return replace(self, n=1)

    def draw(
        self, problem: ProductProblem, v: Array, cells: int, tilts: Sequence[Tilt], group: int,
        rng: np.random.Generator, x: Array | None = None,
    ) -> WeightedCells:  # fmt: skip
        """Return `cells` random cells around each point, drawn by importance sampling, with their weights.

        The points are given by their (d, points) quantiles v, which are each coordinate's distribution function at
        them. They may be given as x too, so that rounding cannot move one across a face. Each `group` consecutive cells
        come from one law, the true one or one of its exponential `tilts`, and share one weight.
        """
        u, shape = problem.cube(problem.marginal.at_quantile(v) if x is None else x), (*v.shape, cells)
        around, weight = draw_mixed(self.law, np.repeat(u, cells, axis=1), tilts, problem.axes, group, rng)
        down, up = around.below.reshape(shape), around.above.reshape(shape)
        below = problem.marginal.interval_mass(u[..., None], -down)
        above = problem.marginal.interval_mass(u[..., None], up)
        drawn = CellsAround(v, below, above, np.minimum((below + above).prod(axis=0), 1))
        return WeightedCells(drawn, weight.reshape(v.shape[1], -1), (up - down) / 2, u)

    def one_tree(self, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        """Return one tree's random cell around each of the (d, n) points x, for the diagnostics.

        Each cell comes from the true law, with its mean of η, a drawn count of training points and their total of Y.
        """
        u = problem.cube(x)
        below, above, _, depth = self.law.draw(u, Tilting.none(u.shape[1]), rng)
        p = (problem.marginal.interval_mass(u, -below) + problem.marginal.interval_mass(u, above)).prod(axis=0)
        low, width = u - below, below + above
        # η̂ is drawn around this η̄, so only the approximation error feels its accuracy.
        eta, real = problem.eta(x), problem.noise is not None
        mean = problem.cell_means(low, width, (eta.std() + TINY if real else 1) * width.max(0) / _DIAGNOSED_TO, rng)
        if isinstance(problem.response, Classes):
            total, _ = self.sample.tilted_counts(p * mean, np.zeros_like(mean), rng)
            return Cells(total.sum(axis=0), total, None, low, width, depth, mean=mean)
        count = binomial(self.sample.m, p, rng)
        count, total = self.sample.resample(count, binomial(count, np.where(real, 0.5, mean), rng), rng)
        if real:  # Squared errors depend on two moments of Y alone, so two values stand in for it, as x does for X.
            total = count * mean + np.sqrt(problem.variance(x) + (eta - mean) ** 2) * (2 * total - count)
        return Cells(count, total, None, low, width, depth, mean=mean)
