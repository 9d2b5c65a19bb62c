"""Bagged 1-NN: each of n trees copies the label of the nearest point of its own subsample.

One tree is as noisy as 1-NN. But with a of the m points each, the trees copy about m/a different neighbours, so their
vote is a weighted k-NN rule. It is consistent if a → ∞ and a/m → 0 (Biau, Devroye and Lugosi 2008).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note
from consist.problems.base import Problem
from consist.records.plan import Verdict
from consist.rules.neighbors import stone
from consist.rules.neighbors.ball_laws import BaggedRanks
from consist.rules.neighbors.cover_hart import of_copying_trees
from consist.rules.neighbors.distances import lost_distances, sample_tree, walk
from consist.rules.parts.digits import Crowding
from consist.rules.parts.endings import Ending
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Cost, Schedule
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.recipe import COMBINE, N_TREES, SUBSAMPLE, Recipe, trees
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.sums import Cells, Leaves
from consist.rules.parts.theorems import subsamples_differ
from consist.rules.parts.trial import Trial

if TYPE_CHECKING:
    from consist.rules.neighbors.kd_tree import KdTree

_MOST_LISTED = 2**25  # neighbours, of four bytes each


@dataclass(frozen=True)
class Voronoi(Partitioner):
    """The 1-NN rule as a partition: each training point's cell is what lies nearer to it than to any other."""

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        """Yield, for each member of the bagged rule numbered in `trees`, its Voronoi cells, each with one response."""
        x, y = trial.sample.whole
        for chosen, site in _copied(trial, trees, resampler):
            total = trial.problem.response.columns(y[chosen]).astype(float)
            yield Leaves(np.ones(len(chosen), int), total, site, partial(_with_balls, x, chosen, trial.test))

    def stone_conditions(self, trial: Trial, trees: range, resampler: Resampler) -> dict[str, float]:
        """Return by name the quantities of Stone's theorem, where a point weighs the share of members that copy it."""
        return stone.of_copies(trial, np.transpose([chosen[site] for chosen, site in _copied(trial, trees, resampler)]))

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        tree = 1e-4 + 1e-7 * seen * d + 2e-10 * test_points * d * min(seen, (1 + seen / 256) * 4 ** min(d, 30))
        listed = neighbors_listed(m, seen, n_trees, test_points)
        seconds = tree * m / seen + n_trees * (tree / 20 + 1e-9 * listed * test_points) if listed else n_trees * tree
        return Cost(seconds, (24 * d + 100.0) * m + 200 * seen + 4 * listed * test_points)

    def lost_digits(self, crowding: Crowding, seen: int) -> Note | None:
        return lost_distances(crowding, seen)

    def conditions(self, schedule: Schedule, problem: Problem) -> Verdict:
        """Return the verdict on bagged 1-NN's conditions: subsamples of a → ∞ points, a/m → 0, and n_trees → ∞."""
        return subsamples_differ(note("theory.bagging"), schedule)

    def limit(self, forest: Ensemble, schedule: Schedule, problem: Problem) -> Ending:
        return of_copying_trees(forest, schedule, nearest=True)

    @property
    def fully_grown(self) -> bool:
        return True

    def has_pure_leaves(self, problem: Problem) -> bool:
        return True  # of equal points, only the first is copied

    def infinite_forest(self, resampler: Resampler) -> BaggedRanks:
        """Return the weights by rank that 1-NN gives when it is averaged over infinitely many subsamples."""
        return BaggedRanks(False, resampler)


def _copied(trial: Trial, trees: range, resampler: Resampler) -> Iterator[tuple[Array, Array]]:
    """Yield two arrays for each member of the bagged rule that is numbered in `trees`.

    The first holds the indices of the training points in its subsample. The second gives each test point the place, in
    the first, of the nearest of those points.
    """
    x, m = trial.sample.whole[0], trial.sample.m
    listed = neighbors_listed(m, resampler.size(m), len(trees), trial.test_points)
    for i in trees:
        chosen, _ = resampler.draw(m, trial.stream("sites", i))
        sites = x.T[chosen]
        yield chosen, _from_lists(trial, listed, chosen, sites) if listed else _sifted(sites, trial.cached(_test_tree))


def neighbors_listed(m: int, a: int, n_trees: int, test_points: int) -> int:
    """Return how many neighbours of each test point to list once for all subsamples, or 0 to search each afresh.

    There are `n_trees` subsamples, each of a of the m training points.

    A subsample's first point comes at a rank near m/a, and after three times that with probability e⁻³. Lists
    pay once the trees see each point twice, unless they are as long as a subsample. Both ways give the same values.
    """
    k = 3 * m // a
    return k if n_trees * a >= 2 * m and 2 * k <= a and k * test_points <= _MOST_LISTED else 0


def _from_lists(trial: Trial, k: int, chosen: Array, sites: Array) -> Array:
    """Return for each test point the place in `chosen` of its nearest point in one subsample.

    `chosen` holds the subsample's indices and `sites` its (a, d) points. The answer is looked up among the test point's
    k nearest training points, and searched for if none of those is in the subsample.
    """
    from consist.rules.neighbors.kd_tree import build
    from consist.rules.neighbors.search_kernels import first_site

    site = first_site(trial.cached(_lists, k), chosen, trial.sample.m)
    if len(missed := np.flatnonzero(site < 0)):
        site[missed] = _sifted(sites, build(trial.test[:, missed]))
    return site


def _lists(trial: Trial, k: int) -> Array:
    """Return the (test points, k) indices of each test point's k nearest training points, from the nearest on."""
    from consist.rules.neighbors.search_kernels import list_nearest

    return list_nearest(sample_tree(trial.sample), trial.cached(walk), k)


def _sifted(sites: Array, queries: "KdTree") -> Array:
    """Return for each point of the k-d tree `queries` the index of the nearest row of the (a, d) points `sites`."""
    from consist.rules.neighbors.search_kernels import nearest_site

    return nearest_site(np.ascontiguousarray(sites), queries)


def _test_tree(trial: Trial) -> "KdTree":
    """Return the k-d tree of the test points."""
    from consist.rules.neighbors.kd_tree import build

    return build(trial.test)


def _with_balls(x: Array, chosen: Array, test: Array, cells: Cells) -> Cells:
    """Return the test points' cells, each with a diameter of twice the distance to the subsample's nearest point.

    x holds the (d, m) training points, `chosen` the subsample's indices, and `test` the (d, n) test points.
    """
    return replace(cells, diameter=2 * np.linalg.norm(x[:, chosen[cells.name]] - test, axis=0))


BAGGED_NN = Recipe(
    "bagged_nn",
    "fitting.bagged_nn",
    (
        replace(SUBSAMPLE, default="m^(d/(d+4))", nullable=False, optional=False),
        replace(N_TREES, never_best="best.more_trees"),
        COMBINE,
    ),
    trees(Voronoi),
    caveat=note("rules.ball"),
)
