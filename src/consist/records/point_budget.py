"""How many test points a replicate of the `cells` engine draws, and how many of them follow the law of X.

The engine draws by these numbers, and the analysis of a stored run needs them to say what could have been missed.
"""

DEFENSIVE_SHARE = 0.1  # At least this share of the points follows the law of X, wherever the loss seems to be.
FEWEST_POINTS = 64  # A large forest takes no fewer, unless `test_points` itself is smaller.
_FULL_BUDGET_TREES = 6  # A forest of up to so many trees takes all of `test_points`.
_LEAST_BUDGET_TREES = 48  # Beyond so many trees the number of points stops falling, at an eighth.


def points_for(n_trees: float, test_points: int) -> int:
    """Return how many test points the `cells` engine draws under 0-1 loss when the config asks for `test_points`.

    Each point costs one cell for each tree, so a forest of more than 6 trees takes fewer, down to an eighth.
    """
    charged = int(min(max(n_trees, _FULL_BUDGET_TREES), _LEAST_BUDGET_TREES))
    return max(_FULL_BUDGET_TREES * test_points // charged, min(test_points, FEWEST_POINTS))
