"""The short way to a partitioner: a function that names the cell of any point.

Counting needs only equal names. The shapes of the cells stay unknown, so the diagnostics probe them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from consist.common.arrays import Array
from consist.messages import note
from consist.rules.parts.learner import Cells, Leaves
from consist.rules.parts.partitioner import DESCRIBED_TREES, Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Resampler
from consist.rules.parts.trial import Sample, Trial

Naming = Callable[[Array], Array]  # from (d, n) points to a column of numbers for each, equal within a cell
Fit = Callable[[Sample, np.random.Generator], Naming]
PROBES = 2**15
PROBED = note("rules.probed", probes=PROBES)


@dataclass(frozen=True)
class NamedCells(Partitioner):
    fit: Fit
    steady = True

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        for i in trees:
            tree = self.fit, resampler, i
            seen, names = trial.sample.cached(_fit, *tree) if i < DESCRIBED_TREES else _fit(trial.sample, *tree)
            yield tally(seen, trial.test, names, partial(_probe, trial, names))


def _fit(sample: Sample, fit: Fit, resampler: Resampler, i: int) -> tuple[Sample, Naming]:
    rng = sample.stream("partition", i) if i else sample.stream("partition")
    seen = sample if resampler == ALL_POINTS else sample.repeated(resampler.times(sample.m, rng))
    return seen, fit(seen, rng)


def tally(sample: Sample, test: Array, names: Naming, with_shapes: Callable[[Cells], Cells]) -> Leaves:
    from consist.rules.parts.groups import Groups

    groups = Groups(names(test))
    labels = np.zeros(2 * test.shape[1] + 2, np.int64)  # the first two are for cells with no test point
    for x, y in sample.chunks:
        labels += np.bincount(2 * groups.find(names(x)) + 2 + y, minlength=len(labels))
    minus, plus = labels[2::2], labels[3::2]
    return Leaves(groups.group, minus + plus, plus, with_shapes, slice(None))


def _probe(trial: Trial, names: Naming, cells: Cells) -> Cells:
    """With few probes in a cell, say nothing of its shape."""
    from consist.rules.parts.groups import Groups

    problem, groups = trial.problem, Groups(names(trial.test))
    probes = np.hstack([trial.test, problem.sobol_points(trial.stream("probes"), PROBES)])
    found = groups.find(names(probes))
    probes, found = probes[:, found >= 0], found[found >= 0]
    hits = np.bincount(found)[groups.group]
    if np.median(hits) < 16:
        return cells
    low, high = np.ones_like(trial.test), np.zeros_like(trial.test)
    for j, u in enumerate(problem.cube(probes)):
        np.minimum.at(low[j], found, u)
        np.maximum.at(high[j], found, u)
    mean = np.bincount(found, problem.eta(probes))[groups.group] / hits
    return replace(cells, low=low[:, groups.group], width=(high - low)[:, groups.group], mean=mean)
