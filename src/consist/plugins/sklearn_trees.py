"""Whether scikit-learn's trees need more digits of X than they have. They hold X in 32-bit floats."""

from typing import Any

import numpy as np

from consist.rules.parts.digits import Crowding

_STEP = 1e-7  # they never cut between values that are closer (scikit-learn's FEATURE_THRESHOLD)
_DEFAULT_DEPTHS = {  # of the estimators that are made of such trees
    "DecisionTree": None, "ExtraTree": None, "RandomForest": None, "ExtraTrees": None, "Bagging": None,
    "GradientBoosting": 3, "AdaBoost": 1,
}  # fmt: skip


def most_leaves(model: Any, m: int) -> int:
    """Return a bound on the leaves of each tree in a scikit-learn model on m points, or 0 if it has no known trees."""
    name = type(model).__name__.removesuffix("Classifier").removesuffix("Regressor")
    if name not in _DEFAULT_DEPTHS or (params := vars(model)).get("estimator") is not None:
        return 0
    depth, least = params.get("max_depth", _DEFAULT_DEPTHS[name]), params.get("min_samples_leaf", 1)
    most = min(m / least if least >= 1 else 1 / least, params.get("max_leaf_nodes") or m, 2 ** min(depth or 64, 64))
    return int(max(most, 2))


def cannot_cut(crowding: Crowding, leaves: int) -> bool:
    """Return whether a scikit-learn tree with this many leaves would often fail to split points that are too close.

    It holds X in 32-bit floats and never cuts between values within 10⁻⁷. `crowding` holds a sample of X.
    """
    return crowding.blocks_cuts(np.maximum(np.abs(crowding.x) * 2.0**-24, _STEP), leaves)
