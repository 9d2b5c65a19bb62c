"""Test points drawn where the loss can be, with weights under which the mean of weight × loss is unbiased.

A box gets a share q of the points, and they are uniform within it in quantiles. So a point's weight, the true density
over the proposal's, is the box's mass divided by q. That holds for any positive shares, and for any boxes that cover
the cube once in expectation.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import off_the_faces
from consist.common.sobol import sobol
from consist.common.streams import stream
from consist.engines.cells.forest.trees import Trees
from consist.engines.cells.heuristics.allocation import Cover, allocate
from consist.engines.cells.heuristics.scales import CellScales
from consist.engines.cells.strata import LossBounder, Strata, SummedBounder
from consist.problems.product import ProductProblem

# These budgets were set by hand, so that the halving takes about as long as the test points do.
_SHARED_BOXES = 2**13  # All replicates share the halving until so many boxes are live,
_AXES_PER_BUDGET = 4  # divided by one for every so many coordinates that η reads.
_POINTS_PER_BOX = 8  # After that, each replicate follows one live box for every so many test points,
_FEWEST_BOXES = 512  # but at least so many.
_EVEN_LEVELS = 12  # Probes of a Python function cannot see into a large box, so it starts from 2¹² equal ones.

Bounding = Callable[[CellScales], LossBounder]


class WeightedPoints(NamedTuple):
    """The n test points of one replicate."""

    v: Array  # (d, n) quantiles: each coordinate's distribution function at the points
    weight: Array  # (n,): the true density over the proposal's
    unresolved: float  # a bound on the loss in places for which floating point is too coarse
    unseen: float  # a loss that this replicate had about an even chance to miss altogether


class Proposal:
    """The importance sampling law of the test points. It holds the boxes that all replicates share."""

    def __init__(self, bounder: LossBounder) -> None:
        """Halve the cube where the bounder expects loss, with a fixed seed, until that ends or needs too many boxes."""
        self.scales, problem, rng = bounder.scales, bounder.scales.problem, stream("search")
        start = Strata.start(bounder, rng, 0 if problem.tree is not None else _EVEN_LEVELS)
        self.shared = start.refined(_SHARED_BOXES // max(1, len(problem.axes) // _AXES_PER_BUDGET), rng)
        self._unreached = problem.unreached()
        if problem.noise is not None:  # a loss is then not bounded by 1
            self._unreached *= float(np.max(problem.probe() ** 2))
        self._allocation = _allocation(self.shared) if self.shared.finished else None

    def draw(self, n: int, rng: np.random.Generator) -> WeightedPoints:
        """Return n test points with their importance weights.

        If the shared halving did not end, it is first continued in a random subset of the boxes.
        """
        problem, strata = self.scales.problem, self.shared.completed(max(n // _POINTS_PER_BOX, _FEWEST_BOXES), rng)
        (boxes, *_, live, _), share = self._allocation or _allocation(strata)
        # Boxes are chosen systematically. Consecutive points share one, and a run of Sobol points is well spread.
        ends = np.cumsum(share)
        box = np.searchsorted(ends, (np.arange(n) + rng.random()) / n * ends[-1]).clip(max=len(ends) - 1)
        v, low, high = sobol(rng, problem.d, n), boxes.low[:, box], boxes.high[:, box]
        v[problem.axes] = off_the_faces(low + (high - low) * v[problem.axes])
        weight = (boxes.mass / share)[box] * self.scales.other_tails.stretch(v, rng)

        hidden = np.max(strata.live.mass * strata.live.upper_loss / (n * share[live]), initial=0)
        return WeightedPoints(v, weight, strata.unresolved + self._unreached, max(strata.dropped, float(hidden)))


def _allocation(strata: Strata) -> tuple[Cover, Array]:
    """Return all boxes of the strata, and each one's share of the test points."""
    cover = Cover.of(strata)
    return cover, allocate(cover)


@dataclass(frozen=True)
class _ProposalKey:
    """What decides a proposal. Each task brings its own copy of the problem, so that is compared by name."""

    problems: Sequence[ProductProblem] = field(compare=False)
    name: tuple[str, str]
    trees: Trees
    bounding: Bounding


@lru_cache(16)
def _proposal(key: _ProposalKey) -> Proposal:
    """Return the importance sampling law of the test points for this key, which is built once in each process."""
    terms = [key.bounding(CellScales(problem, key.trees, stream("reach"))) for problem in key.problems]
    return Proposal(SummedBounder(terms) if len(terms) > 1 else terms[0])


def draw_points(
    problems: Sequence[ProductProblem], trees: Trees, bounding: Bounding, n: int, rng: np.random.Generator
) -> WeightedPoints:
    """Return n importance-weighted test points for these trees, dense where their loss is expected to be.

    `bounding` builds the `LossBounder` that estimates the loss in a box. There is one problem, or one for each class,
    and then their losses are added.
    """
    return _proposal(_ProposalKey(problems, (problems[0].key, problems[0].code), trees, bounding)).draw(n, rng)
