"""Partitioner: which cell is each point in?

Cuts that ignore the data give the cell of x a law of its own. A partitioner that states this law can run under
the `cells` engine. The laws are in `consist.laws`.
"""

from collections.abc import Iterator
from typing import ClassVar, Protocol

from consist.rules.parts.cell_law import CellLaw
from consist.rules.parts.learner import Leaves
from consist.rules.parts.resamplers import Resampler
from consist.rules.parts.trial import Trial

DESCRIBED_TREES = 4  # of a forest, for its diagnostics


class Partitioner(Protocol):
    """Equal partitioners grow equal trees, so make it a frozen dataclass."""

    data_independent: ClassVar[bool] = False  # it cuts the cube without looking at the data
    steady: ClassVar[bool] = False  # its cells may be the same in every replicate

    def grow(self, trial: Trial, trees: range, resampler: Resampler) -> Iterator[Leaves]:
        """These trees of a forest. Tree i depends on i, and never on the range."""

    def law(self, d: int) -> CellLaw | None:
        return None
