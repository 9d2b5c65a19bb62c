"""A tree or a forest as this engine sees it, and its cells around given points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.counts import binomial
from consist.engines.cells.forest.samples import Bootstrapped, Subsampled, Whole
from consist.engines.cells.tilts import Tilt, draw_mixed
from consist.problems.product import ProductProblem
from consist.rules.parts.cell_law import CellLaw, Tilting
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Cells, Combine
from consist.rules.parts.recipe import Rule
from consist.rules.parts.resamplers import Bootstrap


def eta_at(problem: ProductProblem, v: Array) -> Array:
    """η at a (d, …) array of quantiles, which rounding may have put on the cube's faces."""
    inside = np.clip(v[problem.axes], 1e-300, 1 - 1e-16)
    return problem.eta_at_quantiles(inside.reshape(len(inside), -1)).reshape(v.shape[1:])


class Sites(NamedTuple):
    """Points, each with some cells around it. Lengths are masses along one axis."""

    v: Array  # (d, points) quantiles
    below: Array  # (d, points, cells) from the point to the faces
    above: Array
    p: Array  # (points, cells)

    def take(self, points: Any) -> "Sites":
        below, above = (np.ascontiguousarray(face[:, points]) for face in (self.below, self.above))
        return Sites(self.v[:, points], below, above, self.p[points])


class Drawn(NamedTuple):
    sites: Sites
    weight: Array  # (points, groups of cells)
    offset: Array  # (d, points, cells) from each point to its cell's centre, in the cube


@dataclass(frozen=True)
class Trees:
    law: CellLaw
    sample: Whole
    n: float = 1  # may be infinite
    average: bool = False  # of the trees' η̂, and not of their votes

    @staticmethod
    def of(rule: Rule) -> "Trees":
        """For a rule that the engine admits."""
        ensemble, m = cast(Ensemble, rule.learner), float(rule.m)
        size = ensemble.resampler.size(rule.m)
        sample = Whole(m) if size == rule.m else Subsampled(m, float(size))
        if isinstance(ensemble.resampler, Bootstrap):
            sample = Bootstrapped(m)
        law = cast(CellLaw, ensemble.partitioner.law(rule.d))
        trees = Trees(law, sample, ensemble.n_trees, ensemble.combine is Combine.AVERAGE)
        return trees.alone if law.fixed and not trees.resampled else trees  # equal trees are one tree

    @property
    def resampled(self) -> bool:
        return type(self.sample) is not Whole

    @property
    def alone(self) -> "Trees":
        return replace(self, n=1)

    def draw(
        self,
        problem: ProductProblem,
        v: Array,
        cells: int,
        tilts: Sequence[Tilt],
        group: int,
        rng: np.random.Generator,
    ) -> Drawn:
        """So many cells around each point. Each `group` of them is tilted together, and has one weight."""
        u, shape = problem.cube(problem.marginal.at_quantile(v)), (*v.shape, cells)
        around, weight = draw_mixed(self.law, np.repeat(u, cells, axis=1), tilts, problem.axes, group, rng)
        down, up = around.below.reshape(shape), around.above.reshape(shape)
        below, above = problem.marginal.mass(u[..., None], -down), problem.marginal.mass(u[..., None], up)
        sites = Sites(v, below, above, np.minimum((below + above).prod(axis=0), 1))
        return Drawn(sites, weight.reshape(v.shape[1], -1), (up - down) / 2)

    def one_tree(self, problem: ProductProblem, x: Array, rng: np.random.Generator) -> Cells:
        """For the diagnostics: an untilted cell around each point, with a drawn count and drawn labels."""
        u = problem.cube(x)
        below, above, _, depth = self.law.draw(u, Tilting.none(u.shape[1]), rng)
        p = (problem.marginal.mass(u, -below) + problem.marginal.mass(u, above)).prod(axis=0)
        low, width = u - below, below + above
        # η̂ is drawn around this η̄, so only the approximation error feels its accuracy.
        mean, count = problem.cell_means(low, width, width.max(axis=0) / 10, rng), binomial(self.sample.m, p, rng)
        count, sums = self.sample.seen(count, 2 * binomial(count, mean, rng) - count, rng)
        return Cells(count, (count + sums) / 2, None, low, width, depth, mean=mean)
