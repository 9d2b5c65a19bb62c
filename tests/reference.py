"""Expected excess risks that were computed independently of consist."""

from typing import Any, NamedTuple

LINEAR = "0.2 + 0.75*x1"
WAVY = "0.45 + 0.4*sin(3*pi*x1)*cos(pi*x2)"


class Case(NamedTuple):
    eta: str
    d: int
    m: int
    rule: str
    parameters: dict
    excess: float
    std_error: float
    marginal: Any = "uniform"


CASES = [
    # By finite sums
    Case("0.7", 1, 4, "partition", {"bins": 1}, 0.03348, 0.0),
    Case("0.7", 1, 5, "partition", {"bins": 1}, 0.065232, 0.0),
    Case("0.3", 1, 4, "partition", {"bins": 1}, 0.13932, 0.0),
    Case("0.3", 1, 5, "partition", {"bins": 1}, 0.065232, 0.0),
    Case(LINEAR, 1, 100, "partition", {"bins": 7}, 0.02330364, 0.0),
    Case(LINEAR, 2, 1000, "partition", {"bins": 6}, 0.01350577, 0.0),
    Case(LINEAR, 1, 1000, "partition", {"bins": 1000}, 0.09560486, 0.0),
    Case(LINEAR, 3, 10**5, "partition", {"bins": 9}, 0.00324317, 0.0),
    Case(LINEAR, 1, 10**9, "partition", {"bins": 1001}, 3.962135e-07, 0.0),
    # By Monte Carlo over cells
    Case(LINEAR, 1, 20, "random_tree", {"k": 1}, 0.09005219, 2.8e-05),
    Case(LINEAR, 2, 100, "random_tree", {"k": 10}, 0.07538607, 2.1e-05),
    Case(WAVY, 2, 10**4, "random_tree", {"k": 100}, 0.07586611, 4.1e-05),
    Case(LINEAR, 2, 10**4, "random_tree", {"k": 10**4}, 0.02494788, 2.7e-05),
    Case(LINEAR, 5, 3000, "random_tree", {"k": 300}, 0.07037677, 3.9e-05),
    Case(LINEAR, 2, 10**12, "random_tree", {"k": 10**6}, 0.002540446, 1.2e-05),
    Case(WAVY, 3, 10**15, "random_tree", {"k": 10**9}, 0.01267418, 3.1e-05),
    Case(LINEAR, 2, 10**9, "random_tree", {"k": 10**18}, 0.076398, 3.7e-05),
    # By brute force
    Case(LINEAR, 2, 200, "random_forest", {"k": 15, "n_trees": 11, "bootstrap": False}, 0.03216437, 0.00024),
    Case(LINEAR, 2, 200, "random_forest", {"k": 15, "n_trees": 11, "bootstrap": True}, 0.03673897, 0.00026),
    Case(WAVY, 2, 1000, "random_forest", {"k": 30, "n_trees": 4, "bootstrap": False}, 0.08034063, 0.00019),
    Case("0.3", 2, 30, "random_forest", {"k": 6, "n_trees": 2, "bootstrap": False}, 0.1122396, 0.00076),
    Case(LINEAR, 2, 300, "random_tree", {"k": 20}, 0.0336349, 0.00011, {"beta": [2, 5]}),
    Case(WAVY, 2, 500, "knn", {"neighbors": 1}, 0.08450035, 0.0001),
    Case(WAVY, 2, 500, "knn", {"neighbors": 10}, 0.03599715, 8.7e-05),
]
