"""What the rules that measure distance share: the norm, a replicate's k-d trees, and a warning about digits.

numba is slow to import, so the compiled code is imported only when a tree is needed.
"""

from typing import TYPE_CHECKING

import numpy as np

from consist.common.arrays import Array
from consist.common.parameters import Parameter
from consist.messages import Note, note
from consist.problems.losses import TIE, Loss
from consist.rules.parts.digits import Crowding, harmful
from consist.rules.parts.trial import Sample, Trial

if TYPE_CHECKING:
    from consist.rules.neighbors.kd_tree import KdTree
    from consist.rules.neighbors.search_kernels import Responses

EUCLIDEAN, MAXIMUM = "euclidean", "max"
NORM = Parameter("norm", "text", EUCLIDEAN, "neighbors.norm", optional=True, choices=(EUCLIDEAN, MAXIMUM))
FARTHEST = 1e154  # its square, and that of its inverse, are the last that 64 bits hold


def sample_tree(sample: Sample, norm: str = EUCLIDEAN) -> "KdTree":
    """Return the k-d tree of the training points, for searches in this norm."""
    return sample.cached(_tree)._replace(max_norm=norm == MAXIMUM)


def search_inputs(trial: Trial, norm: str) -> tuple["KdTree", "Responses", "KdTree"]:
    """Return a search's inputs: the training points' k-d tree, their responses, and the test points' tree."""
    return sample_tree(trial.sample, norm), trial.sample.cached(_responses), trial.cached(walk)


def walk(trial: Trial) -> "KdTree":
    """Return a k-d tree of the test points with tiny leaves. Searches follow its order, to take short steps."""
    from consist.rules.neighbors.kd_tree import build

    return build(trial.test, leaf_size=4)


def _tree(sample: Sample) -> "KdTree":
    """Return the k-d tree of the training points, which serves both norms."""
    from consist.rules.neighbors.kd_tree import build

    return build(sample.whole[0])


def _responses(sample: Sample) -> "Responses":
    """Return the training responses in the order of their k-d tree, with their totals in each of its nodes."""
    from consist.rules.neighbors.search_kernels import arranged

    y = sample.whole[1]
    return arranged(sample.cached(_tree), y, len(np.atleast_2d(sample.problem.response.columns(y[:1]))))


def in_shape_of_eta(totals: Array) -> Array:
    """Return (C, n) totals of responses in η's shape: as they are for C classes, and as (n,) if C is 1."""
    return totals if len(totals) > 1 else totals[0]


def is_tie(estimate: Array, loss: Loss) -> Array:
    """Return where a weighted mean of labels is on the threshold of the vote, but for the rounding of its sum."""
    return np.asarray(np.abs(estimate - loss.empty) < 10 * TIE * loss.empty)


def lost_distances(crowding: Crowding, m: int) -> Note | None:
    """Return a warning if distances among m points are too large or too small to square in 64 bits, and else None.

    `crowding` is a sample of X that shows how close together its points lie.
    """
    size, varying = np.abs(crowding.x), np.ptp(crowding.x, axis=1) > 0
    tiny = (size[varying] < 1e16 / FARTHEST).all(axis=0)  # larger numbers do not lie so close
    too_near = tiny.any() and harmful(crowding.crowded(crowding.x, 1 / FARTHEST, m) * tiny)
    return note("fitting.squares") if too_near or harmful(size > FARTHEST) else None
