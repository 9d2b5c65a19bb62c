"""Rough seconds and bytes of one replicate, for batching, the progress bar and the check on memory."""

from consist.engines import ENGINES
from consist.engines.cells.engine import points_for
from consist.engines.cells.forest.trees import Trees
from consist.engines.sample import data_cost
from consist.problems.losses import ZeroOne
from consist.rules.parts.learner import Cost as Cost
from consist.rules.parts.recipe import Rule


def integrated(rule: Rule, test_points: int) -> Cost:
    trees = Trees.of(rule)
    if rule.loss != ZeroOne():  # only pairs of trees matter
        return Cost(2e-3 + 2 * test_points * (2e-7 * rule.d + 1e-7 * trees.law.cuts), 5e7 + test_points * 60 * rule.d)
    n, points = trees.n, points_for(trees.n, test_points)
    cell = 5e-7 * rule.d + 5e-8 * trees.law.cuts + 5e-11 * n * n
    return Cost(2e-3 + points * n * cell, 5e7 + 8 * n * n + points * (60 * rule.d + 1000))


data = data_cost
BY_ENGINE = {"sample": ENGINES["sample"].cost, "cells": integrated}
