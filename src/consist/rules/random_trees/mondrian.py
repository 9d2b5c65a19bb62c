"""Mondrian forests (Mourtada, Gaïffas and Scornet 2020)."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.problems.base import Problem
from consist.records.plan import TheoryValue, Verdict
from consist.rules import exact
from consist.rules.grid import GridLaw
from consist.rules.parts.cell_law import CellDraws, CellLaw, MeanOffset, Tilting
from consist.rules.parts.endings import Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Schedule
from consist.rules.parts.limits import poisson_counts, settled_by_size
from consist.rules.parts.recipe import BOOTSTRAP, COMBINE, N_TREES, SUBSAMPLE, Recipe, trees
from consist.rules.parts.theorems import PARTITION_THEOREM, grows_slowly
from consist.rules.random_trees.growth import Cut, RandomCuts

_SMALLEST_THETA = -1.95  # at −2 the tilted law, Gamma(2 + θ), does not exist
_SHAPES = 2, 2, 2, 2, 1.5, 1, 0.5, 0.1  # set by hand: half are the true law, and the last reaches sides of 1e-12
_DIGAMMA_OF_2 = 1 - np.euler_gamma


@dataclass(frozen=True)
class MondrianLaw(CellLaw):
    """The cell of x at lifetime λ: each face lies an independent Exp(1)/λ from x, or at the cube's own face.

    So before clipping a side is Gamma(2)/λ with x uniform in it, and the tilt by side^θ makes it Gamma(2 + θ)/λ.
    """

    lifetime: float

    def draw(self, u: Array, tilting: Tilting, rng: np.random.Generator) -> CellDraws:
        side = np.maximum(rng.standard_gamma(2 + tilting.by_axis(self.d)), 1e-100)
        place, length = rng.random(u.shape), side / self.lifetime
        ratios = np.array([side**theta / math.gamma(2 + theta) for theta in tilting.compared]).reshape(-1, *u.shape)
        return CellDraws(np.minimum(place * length, u), np.minimum((1 - place) * length, 1 - u), ratios)

    def theta_for(self, volume: float) -> float:
        # The mean of log Gamma(a) is the digamma function, whose inverse is near 1/log(1 + e^−y).
        wanted = math.log(volume) / self.d + math.log(self.lifetime)
        return 0.0 if wanted >= _DIGAMMA_OF_2 else max(1 / math.log1p(math.exp(-wanted)) - 2, _SMALLEST_THETA)

    def drift(self, u: Array) -> MeanOffset:
        """Return the (d, n) mean offsets of the cells' centres from the points u, and a rough half side of a cell.

        Only the cube's faces, which clip a cell, cause an offset. The half side is the step for taking the slope of η.
        """
        offset = (np.expm1(-self.lifetime * u) - np.expm1(-self.lifetime * (1 - u))) / (2 * self.lifetime)
        return MeanOffset(offset, 0.5 / (1 + self.lifetime))


@dataclass(frozen=True)
class MondrianCuts(RandomCuts):
    """A cell is cut at a uniform place, at a rate equal to the sum of its sides, until the lifetime ends."""

    cut, budget_name, largest_budget = Cut.MONDRIAN, "lifetime", limits.LIFETIME_SAMPLED

    def law(self, d: int) -> CellLaw:
        """Return the law of the cell of x at this lifetime, which for a lifetime of 0 is the whole cube."""
        return MondrianLaw(d, self.budget) if self.budget > 1e-100 else GridLaw(d, 1.0, depth=0)

    def mean_leaves(self, d: int) -> float:
        return math.exp(min(d * math.log1p(self.budget), 600))  # (1 + λ)^d, short of overflow

    def sides(self, u: Array, rng: np.random.Generator) -> Array:
        below, above = rng.exponential(1 / max(self.budget, 1e-9), (2, *u.shape))
        return np.asarray(np.minimum(below, u) + np.minimum(above, 1 - u))

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on consistency: lifetime → ∞, and lifetime^d/a → 0 for a tree that sees a points."""
        return grows_slowly(PARTITION_THEOREM, schedule, "lifetime", problem.d, "lifetime^d")

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        """Return the limit of the excess as m → ∞: that at a fixed lifetime, or from the Poisson count in a cell."""
        lifetime, d = schedule["lifetime"], problem.d
        settled, cells = settled_by_size(forest, schedule, problem, lifetime, MondrianCuts), ("^", lifetime, Decimal(d))
        return settled or poisson_counts(forest, schedule, problem, cells, partial(_volumes, d), with_side=MondrianCuts)

    def theory_values(self, problem: Problem, seen: int, independent: bool) -> dict[str, TheoryValue]:
        found, lifetime = exact.counts(self.mean_leaves(problem.d), seen) if independent else {}, self.budget
        if lifetime > 1e-3:  # below that, the formula loses its digits
            side = 2 / lifetime * (1 + math.expm1(-lifetime) / lifetime)
            found["side"] = TheoryValue(side if problem.uniform else None, 2 / lifetime)
        return found


def _volumes(d: int, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the logarithms of n volumes of a cell, in units of lifetime^−d, and their importance weights.

    A volume is a product of d independent Gamma(2) sides. Rare small cells can carry the whole excess, so the sides
    come from an equal mixture of Gamma laws, of which most favour them.
    """
    log_volume = np.log(rng.standard_gamma(rng.permutation(np.resize(_SHAPES, n)), (d, n)) + 1e-300).sum(axis=0)
    log_ratios = [(shape - 2) * log_volume - d * math.lgamma(shape) for shape in _SHAPES]
    return log_volume, len(_SHAPES) * np.exp(-np.logaddexp.reduce(log_ratios))


_LIFETIME = Parameter("lifetime", "real", "m^(1/(d+2))", "choices.lifetime", high=limits.LIFETIME)
MONDRIAN_FOREST = Recipe(
    "mondrian_forest",
    "choices.mondrian_forest",
    # Stored keys of this rule name `bootstrap` only where a config gives it.
    (_LIFETIME, N_TREES, replace(BOOTSTRAP, optional=True), SUBSAMPLE, COMBINE),
    trees(lambda lifetime: MondrianCuts(lifetime)),
)
