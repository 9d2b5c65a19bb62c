"""Rough seconds and bytes of one replicate, for batching, the progress bar and the check on memory."""

import math
from typing import NamedTuple

from consist.engines.cells.engine import points_for
from consist.engines.cells.forest.trees import Trees
from consist.problems.losses import ZeroOne
from consist.rules.fitted_trees.greedy import GreedyCuts
from consist.rules.fitted_trees.ranks import MedianCuts, RankCuts
from consist.rules.grid import Grid
from consist.rules.neighbors.bagged import Voronoi, neighbors_listed
from consist.rules.neighbors.knn import Neighbors
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.partitioner import DESCRIBED_TREES
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import CHUNK
from consist.rules.random_trees.growth import RandomCuts


class Cost(NamedTuple):
    seconds: float
    memory: float


def data(d: int, m: int, test_points: int) -> Cost:
    """Of the training set and the test points, which all sampled rules share."""
    seconds = 5e-4 + d * (5e-9 * m + 1e-8 * test_points)
    return Cost(seconds, (8 * d + 1) * m + (40 * d + 60) * (test_points + min(m, CHUNK)))


def sampled(rule: Rule, test_points: int) -> Cost:
    """Beyond that of the data."""
    d, m = rule.d, rule.m
    copies = (24 * d + 100.0) * m
    match rule.learner:
        case Ensemble(Grid()):
            return Cost(5e-9 * (m + 2 * test_points) * d, (100.0 + 24 * d) * test_points)
        case Ensemble(RandomCuts() as cuts, n_trees=n):
            nodes, walk = cuts.nodes(d, test_points), 1e-10 * m * d**0.5 * math.log(2 + cuts.mean_leaves(d))
            tree = 2e-5 + 4e-9 * test_points + 2e-8 * nodes * (1 + m / 2**17) + walk
            memory = 4.2 * d * m + 200 * nodes + (8 * d + 160) * test_points
            return Cost(3e-9 * (m + test_points) * d + n * tree, memory)
        case Ensemble(GreedyCuts() | MedianCuts() | RankCuts() as fitted, resampler, n):
            a = resampler.size(m)
            tree = 1e-4 + 1e-9 * math.log(a + 1) * (8 * test_points + a * (8 + 3 * d))
            nodes = 2 * fitted.leaves(a)
            return Cost(n * tree, (12 * d + 9) * m + (16 * d + 60) * a + nodes * (40 + 32 * min(n, DESCRIBED_TREES)))
        case Ensemble(Voronoi(), resampler, n):
            a = resampler.size(m)
            tree = 1e-4 + 1e-7 * a * d + 2e-10 * test_points * d * min(a, (1 + a / 256) * 4 ** min(d, 30))
            listed = neighbors_listed(m, a, n, test_points)
            seconds = n * tree if not listed else tree * m / a + n * (tree / 20 + 1e-9 * listed * test_points)
            return Cost(seconds, copies + 200 * a + 4 * listed * test_points)
        case Neighbors(k, weighted):
            ranked = 1e-8 * k if weighted or d > 2 else 1e-7 * math.sqrt(k)
            visited = min(m, 64 * 1.9 ** min(d, 60))
            return Cost(2e-8 * m * d + test_points * (ranked + 3e-10 * visited * d), copies + 100 * d * test_points)
    return Cost(0.05 + 2e-6 * (m + test_points) * d, copies)


def integrated(rule: Rule, test_points: int) -> Cost:
    trees = Trees.of(rule)
    if rule.loss != ZeroOne():  # only pairs of trees matter
        return Cost(2e-3 + 2 * test_points * (2e-7 * rule.d + 1e-7 * trees.law.cuts), 5e7 + test_points * 60 * rule.d)
    n, points = trees.n, points_for(trees.n, test_points)
    cell = 5e-7 * rule.d + 5e-8 * trees.law.cuts + 5e-11 * n * n
    return Cost(2e-3 + points * n * cell, 5e7 + 8 * n * n + points * (60 * rule.d + 1000))


BY_ENGINE = {"sample": sampled, "cells": integrated}
