"""The short way to write a partitioner: a function that gives every point the name of its cell.

Counting needs only equal names. The shapes of the cells stay unknown, so the diagnostics estimate them from the probe
points that fall in each.
"""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from consist.common.arrays import Array
from consist.messages import note
from consist.rules.parts.learner import Cost
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.sums import Cells, Leaves, LocalSums
from consist.rules.parts.trial import DESCRIBED_TREES, Sample, Trial

Naming = Callable[[Array], Array]  # from (d, n) points to a column of numbers for each, equal within a cell

PROBES = 2**15
PROBED = note("rules.probed", probes=PROBES)
_FEWEST_PROBES = 16  # in the median cell; the range of n points misses about 2/n of a side


class NamingPartitioner(Partitioner):
    """A partitioner that need only say how one tree names the cells."""

    @abstractmethod
    def naming(self, sample: Sample, rng: np.random.Generator) -> Naming:
        """Return one tree, fitted to this sample, as a function from (d, n) points to the names of their cells.

        A name is a column of numbers, which is equal for the points of one cell.
        """

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        for i in trees:
            seen, names = trial.sample.kept(_fit, i, self, resampler, i)
            yield tally(seen, trial.test, names, partial(_with_probed_shapes, trial, names))

    def cost(self, d: int, m: int, seen: int, n_trees: int, test_points: int) -> Cost:
        tree = Cost.guess(d, m, test_points)
        return Cost(n_trees * tree.seconds, min(n_trees, 1 + DESCRIBED_TREES) * tree.memory)


@dataclass(frozen=True)
class NamedCells(NamingPartitioner):
    """Trees whose cells a given function makes. It may ignore its generator, and give the same cells every time."""

    fit: Callable[[Sample, np.random.Generator], Naming]
    steady = True

    def naming(self, sample: Sample, rng: np.random.Generator) -> Naming:
        return self.fit(sample, rng)


def _fit(sample: Sample, cells: NamingPartitioner, resampler: Resampler, i: int) -> tuple[Sample, Naming]:
    """Return the points that tree number i sees, and the function that names its cells."""
    rng = sample.stream("partition", i) if i else sample.stream("partition")
    if i:  # streams of its own, which also seed the global generators that a user's tree may draw from
        sample = sample.holding(*sample.whole, "tree", i)
    if resampler != ALL_POINTS:
        times = resampler.times(sample.m, rng)
        sample = sample.holding(*(np.repeat(part, times, axis=-1) for part in sample.whole))
    return sample, cells.naming(sample, rng)


def tally(sample: Sample, test: Array, names: Naming, with_shapes: Callable[[Cells], Cells]) -> Leaves:
    """Return the number of training points, and the total of their responses, in the cells of the (d, n) test points.

    `names` maps points to columns of numbers that are equal within a cell. `with_shapes` is kept in the result, to add
    the cells' geometry if the diagnostics ask for it.
    """
    from consist.rules.parts.groups import Groups

    groups, cells = Groups(names(test)), test.shape[1] + 1  # cell 0 takes the points that share none with a test point
    parts = (LocalSums.of(groups.find(names(x)) + 1, y, sample.problem.response, cells) for x, y in sample.chunks)
    sums = reduce(operator.add, parts)
    return Leaves(sums.count, sums.total, groups.group + 1, with_shapes)


def _with_probed_shapes(trial: Trial, names: Naming, cells: Cells) -> Cells:
    """Return the test points' cells with an estimate of each one's bounding box and of its mean η.

    The estimates come from the further points of X, the probes, that `names` puts in the same cell. If the median cell
    gets too few probes, the cells are returned as they came.
    """
    from consist.rules.parts.groups import Groups

    problem, groups = trial.problem, Groups(names(trial.test))
    probes = np.hstack([trial.test, problem.sobol_points(trial.stream("probes"), PROBES)])
    found = groups.find(names(probes))
    probes, found = probes[:, found >= 0], found[found >= 0]
    hits = np.bincount(found)[groups.group]
    if np.median(hits) < _FEWEST_PROBES:
        return cells
    low, high = np.ones_like(trial.test), np.zeros_like(trial.test)
    for j, u in enumerate(problem.cube(probes)):
        np.minimum.at(low[j], found, u)
        np.maximum.at(high[j], found, u)
    totals = np.apply_along_axis(partial(np.bincount, found), -1, problem.eta(probes))
    mean = totals[..., groups.group] / hits
    return replace(cells, low=low[:, groups.group], width=(high - low)[:, groups.group], mean=mean)
