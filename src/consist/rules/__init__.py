"""The classification rules. To add one, write its file and list it here."""

from consist.rules.base import Rule
from consist.rules.estimators import Sklearn
from consist.rules.greedy import BreimanForest, Cart
from consist.rules.histogram import Histogram
from consist.rules.neighbors import Neighbors
from consist.rules.random_trees import CenteredForest, MondrianForest, RandomForest, RandomTree

_ALL: list[type[Rule]] = [
    Histogram, RandomTree, RandomForest, CenteredForest, MondrianForest, Neighbors, Cart, BreimanForest, Sklearn,
]  # fmt: skip
RULES = {rule.name: rule for rule in _ALL}
