"""The rules that a config can name. To add one, write its file under `rules` and list its recipe here."""

from consist.plugins import estimators
from consist.rules import grid
from consist.rules.fitted_trees import greedy, ranks
from consist.rules.neighbors import bagged, kernel, knn
from consist.rules.random_trees import centered, mondrian, uniform

RULES = {
    recipe.name: recipe
    for recipe in [
        grid.PARTITION,
        uniform.RANDOM_TREE,
        uniform.RANDOM_FOREST,
        centered.CENTERED_FOREST,
        mondrian.MONDRIAN_FOREST,
        ranks.MEDIAN_FOREST,
        ranks.SCALE_INVARIANT_FOREST,
        knn.KNN,
        bagged.BAGGED_NN,
        kernel.KERNEL,
        greedy.CART,
        greedy.BREIMAN_FOREST,
        estimators.SKLEARN,
    ]
}
