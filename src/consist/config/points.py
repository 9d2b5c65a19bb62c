"""The key `at`: points at which each rule's estimate is recorded."""

from collections.abc import Iterator, Sequence

import numpy as np

from consist.config import values
from consist.config.nodes import Mistakes, Node
from consist.config.sweeps import items, unswept
from consist.messages import Note, mistake, note
from consist.plugins.parameters import Params
from consist.problems.base import Problem

_MOST_POINTS = 100  # each is stored with every replicate, and has a curve in a figure


def read_points(node: Node, dimensions: Sequence[int], params: Params, mistakes: Mistakes) -> list[list[float]]:
    """Return the points that the key `at` lists, each as a list of d coordinates.

    A plain list of numbers is one point, except that with d = 1 each number is a point. A point whose length differs
    from any of the run's `dimensions` is left out, and added to `mistakes`.
    """
    listed, fixed, points = items(node), unswept(params), []
    if set(dimensions) != {1} and not any(isinstance(item.value, list) for item in listed):
        listed = [node]
    if len(listed) > _MOST_POINTS:
        mistakes.add(node, mistake("responses.many_points", limit=_MOST_POINTS), "at")
    for number, point in enumerate(listed[:_MOST_POINTS], 1):
        with mistakes.at(point, "at"):
            x = [values.resolve(values.single(item, values.REAL, fixed), values.REAL, fixed) for item in items(point)]
            if wrong := [d for d in dimensions if d != len(x)]:
                raise mistake("responses.point_length", number=number, given=len(x), d=wrong[0])
            points.append(x)
    return points


def outside_support(points: list[list[float]], problems: Sequence[Problem]) -> Iterator[Note]:
    """Yield a warning for each point that lies outside the support of X in at least one of these problems."""
    if points:
        inside = np.all([problem.in_support(np.array(points).T) for problem in problems], axis=0)
        yield from (note("responses.outside_support", number=int(i) + 1) for i in np.flatnonzero(~inside))
