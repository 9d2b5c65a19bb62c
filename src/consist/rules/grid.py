"""The partition rule on a regular grid.

More bins shrink the cells and leave fewer points in each, which is the trade of the textbook's Theorem 6.4.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from consist.common import limits
from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.rules.grid_law import GridLaw
from consist.rules.parts.learner import Cells, Leaves
from consist.rules.parts.named_cells import tally
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.recipe import K, Recipe, trees
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.trial import Trial


@dataclass(frozen=True)
class Grid(Partitioner):
    bins: int
    data_independent = steady = True

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        def names(x: Array) -> Array:
            return self.law(trial.problem.d).names(trial.problem.cube(x))

        def with_shapes(cells: Cells) -> Cells:
            low = names(trial.test) / float(self.bins)
            return replace(cells, low=low, width=np.full_like(low, 1 / self.bins))

        return (tally(trial.sample, trial.test, names, with_shapes) for _ in trees)

    def law(self, d: int) -> GridLaw:
        return GridLaw(d, float(self.bins))


def _integer_root(n: int, d: int) -> int:
    """The largest r with r^d ≤ n, bit by bit, because floats cannot hold n."""
    root = 0
    for bit in range(n.bit_length() // d, -1, -1):
        if (root | 1 << bit) ** d <= n:
            root |= 1 << bit
    return root


PARTITION = Recipe(
    "partition",
    "choices.partition",
    (Parameter("bins", "count", None, "choices.bins", 1, limits.K + 1, replaces="k"), K),
    trees(lambda bins, k=None: Grid(bins)),
    complete=lambda at, values: {**values, "bins": values.get("bins") or _integer_root(values["k"] + 1, at.d)},
    identity=lambda values: {"bins": values["bins"]},
)
