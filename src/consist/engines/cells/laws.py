"""The cells around given points, under each rule that this engine knows."""

import math
from dataclasses import dataclass

import numpy as np

from consist.arrays import Array
from consist.rules.base import Rule


@dataclass
class Around:
    """Cells as distances in the cube from their points to their faces."""

    below: Array
    above: Array
    weight: Array
    depth: Array | None = None


def draw(rule: Rule, u: Array, axes: list[int], rng: np.random.Generator) -> Around:
    """One cell for each point. With `axes`, a tree's cells are tilted towards those that err."""
    if "bins" in rule.values:
        bins = float(rule.values["bins"])
        place = u * bins - np.minimum(np.floor(u * bins), bins - 1)
        return Around(place / bins, (1 - place) / bins, np.ones(u.shape[1]))

    from consist.kernels import lone_cells

    k = float(rule.values["k"])
    # Under the tilt towards small cells a cut costs about 0.8 in log volume; aim at a volume of 1/m.
    crowding = float(np.clip(math.log(rule.m) / (0.8 * math.log(k + 2)), 1, 3))
    below, above, depth, weight = lone_cells.draw(u, k, np.array(axes, np.int64), crowding, rng)
    return Around(below, above, weight, depth)


def band(rule: Rule) -> float:
    """A low guess at the width of the band around the boundary that holds the errors."""
    if "bins" in rule.values:
        return float(0.2 / rule.values["bins"])
    k, n = rule.values["k"] + 1, rule.values.get("n_trees", 1)
    if n <= 2:  # the errors are in rare long cells
        return float(k ** (-1 / (4 * rule.d)))
    return float(0.2 * k ** (-1 / (2 * rule.d)) / n**0.5)
