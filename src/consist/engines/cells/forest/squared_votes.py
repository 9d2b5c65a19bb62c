"""Squared loss when the estimate is the share of trees that vote +1.

That share is a mean of the trees' votes V, so its bias and variance split as in `squared.py`, and only pairs of
trees matter. Two independent training sets give E V·V′ for the bias, and their difference gives the covariance.
"""

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.forest.squared import BiasVariance, mean_over_pairs
from consist.engines.cells.forest.tallies import LabelTilt, tally
from consist.engines.cells.forest.trees import Trees, WeightedCells
from consist.problems.product import ProductProblem

CELLS = 8  # So many cells are drawn at each point,
_DRAWS = 4  # and so many sets of labels for each training set. Both were set by hand.


def bias_variance(
    trees: Trees, problem: ProductProblem, drawn: WeightedCells, eta: Array, mean: Array, rng: np.random.Generator
) -> tuple[BiasVariance, Array]:
    """Return the bias and variance terms of the trees' share of +1 votes, and a mask of where they are approximate.

    The mask is (points,), and is true where some cell's label sum was taken to be normal. `eta` is η at the points, and
    `mean` is the mean of η in the drawn cells, with shape (points, cells).
    """
    cells, weight, eta = drawn.cells, drawn.weight[:, None], eta[:, None, None]
    both = [tally(trees, problem, cells, 2 * mean - 1, LabelTilt.none(cells), _DRAWS, rng) for _ in range(2)]
    votes, again = (found.votes(trees.threshold).transpose(0, 2, 1).astype(float) for found in both)
    bias = np.mean(weight * ((votes + again) / 2 - eta), axis=-1)
    squared_bias = mean_over_pairs(weight * (votes - eta), weight * (again - eta))
    tree_variance = mean_over_pairs(weight * votes, weight * (1 - again))
    covariance = mean_over_pairs(weight * (votes - again), weight * (votes - again)) / 2
    parts = (part.mean(axis=1) for part in (bias, squared_bias, tree_variance, covariance))
    return BiasVariance(*parts), np.asarray(both[0].gaussian.any(axis=1))
