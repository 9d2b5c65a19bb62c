"""What η and the density of X can do in and around some boxes, which the bounders of both losses start from.

Each box is enclosed together with a rim of half its width. So a box that retires is about as far from any feature of η
as it is wide, and the boxes grade down towards the feature at every scale. Beyond the reach of the rule's cells, a
thinner rim will do. Boxes have shape (axes, n), in quantiles of the coordinates that η reads.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY, off_the_faces
from consist.engines.cells.heuristics.scales import CellScales
from consist.engines.cells.strata import Boxes
from consist.formula.enclosures import Enclosure
from consist.problems.base import Problem
from consist.problems.product import ProductProblem

NO_CHANCE = 1e-120  # A smaller chance or loss counts as 0. It keeps their logarithms finite.
_THINNEST_RIM = 1 / 64  # As a share of the box's width.
_JUMPY = 1 / 4  # η may jump in a box where it can stray from linear by this share of its range.
_NO_BOUND, _STAND_IN = 1e50, 10  # A bound so large says nothing, and so many times the largest probed value stands in.
_PROBE_PAIRS = 2  # So many pairs of points in one cell are tried in each box.
# A point is moved off a box's face by the larger of these shares of its own value and of the box's width.
_OFF_FACE_BY_VALUE, _OFF_FACE_BY_WIDTH = 1e-15, 1e-9
# Rounding can misplace a grid's face by these shares of its quantile and, on a curved axis, of the tail beyond it.
_FACE_ROUNDING, _TAIL_ROUNDING = 4e-15, 1e-12


class Surroundings(NamedTuple):
    """Bounds on η and on the density of X in and around n boxes. A box's rim is a border of up to half its width."""

    near: Enclosure  # of η on each box and its rim
    cells: Enclosure  # of η on the typical cells that touch the box
    sparsest: Array  # (axes, n): the least mass of a typical cell's side there
    densest: Array  # (axes, n): the greatest
    least_density: Array  # (n,): of X in the cube
    greatest_density: Array
    clearance: Array  # (n,): how far off, in the cube, a feature must be if it is neither in the box nor in its rim


def enclose(problem: ProductProblem, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
    """Return bounds on η, with its slope and its distance from linear, on boxes with these (axes, n) corners.

    The corners are values of each coordinate's distribution function. Where a real f such as log(x1) has no bound, a
    multiple of its largest probed value stands in.
    """
    found = problem.enclose(low, high, rng)
    if all((np.abs(field) < _NO_BOUND).all() for field in found):
        return found
    size = _STAND_IN * float(np.abs(Problem.probe(problem)).max())
    return Enclosure(*(np.where(np.abs(field) < _NO_BOUND, field, np.copysign(size, field)) for field in found))


def surroundings(scales: CellScales, boxes: Boxes, rng: np.random.Generator) -> Surroundings:
    """Return bounds on η in and just around each box and on the cells that touch it, and on the density of X there."""
    low, high, width = boxes.low, boxes.high, boxes.high - boxes.low
    inside = np.clip(_OFF_FACE_BY_VALUE * high, _OFF_FACE_BY_WIDTH * width, width / 4)
    first, last = scales.extent(low + inside), scales.extent(high - inside)
    masses = [first.sum(axis=0), last.sum(axis=0)]
    if scales.tails.curved.any():
        masses.append(scales.extent(low + width / 2).sum(axis=0))
    sparsest, densest = np.maximum(np.min(masses, axis=0), TINY), np.maximum(np.max(masses, axis=0), TINY)
    far = np.inf if scales.problem.tree is None else densest * (scales.farthest / scales.side)
    rim = np.clip(far, width * _THINNEST_RIM, width / 2)
    near = cells = enclose(scales.problem, np.maximum(low - rim, 0), np.minimum(high + rim, 1), rng)
    below, above = first[0], last[1]
    beyond = ((below > rim) | (above > rim)).any(axis=0)
    # In a grid, the jump may lie on the cells' faces, where it does no harm.
    jumpy = scales.fixed & (near.remainder.sum(axis=0) > (near.high - near.low) * _JUMPY)
    if len(i := np.flatnonzero(beyond | jumpy)):
        start, stop = np.minimum(low + inside - below, low), np.maximum(high - inside + above, high)
        wider = enclose(scales.problem, *_without_faces(start[:, i], stop[:, i], scales.tails.curved[:, None]), rng)
        cells = Enclosure(*(field.copy() for field in near))
        for field, values in zip(cells, wider, strict=True):
            field[..., i] = values
        if scales.fixed:
            tighter = cells.high - cells.low < near.high - near.low
            near = Enclosure(*(np.where(tighter, *fields) for fields in zip(cells, near, strict=True)))
    least, greatest = ((sides / scales.side).prod(axis=0) for sides in (sparsest, densest))
    thickness = np.where(width < 1, rim * scales.side / densest, np.inf).min(axis=0)
    return Surroundings(near, cells, sparsest, densest, least, greatest, np.maximum(boxes.feature_distance, thickness))


def _without_faces(start: Array, stop: Array, curved: Array) -> tuple[Array, Array]:
    """Return the (axes, n) corners `start` and `stop` of boxes, moved inwards by the rounding error of a grid's face.

    A jump of η on a face is in no cell, and is so left out. `curved` marks the axes whose law is not uniform, on which
    the far end of a tail stays where it is.
    """
    faces = np.array([start, stop])
    tails = curved * np.clip(np.minimum(faces, 1 - faces), 0, 1)
    low, high = np.minimum(_FACE_ROUNDING * stop + _TAIL_ROUNDING * tails, (stop - start) / 4)
    at_start, at_stop = start <= _FACE_ROUNDING * stop, curved & (stop > 1 - high)
    return np.where(at_start, TINY, start + low), np.where(at_stop, 1, np.minimum(stop, 1) - high)


def axis_shares(amounts: Array) -> Array:
    """Return the (axes, n) amounts scaled so that each box's column sums to 1, or stays 0."""
    return np.asarray(amounts / (amounts.sum(axis=0) + TINY))


def probe_pairs(scales: CellScales, boxes: Boxes, apart: float, rng: np.random.Generator) -> Array:
    """Return η at a few random points of each box, and at a second point in the cell of each: (2, pairs, n).

    Where the cells are random, the second point is within the distance `apart` of the first on each axis of the cube.
    """
    low, high = np.tile([boxes.low, boxes.high], _PROBE_PAIRS)
    v = low + (high - low) * rng.random(low.shape)
    below, above = scales.extent(v) * (1 if scales.fixed else 2 * apart / scales.side)
    start, stop = np.maximum(v - below, 0), np.minimum(v + above, 1)
    both = np.hstack([v, start + (stop - start) * rng.random(v.shape)])
    return scales.problem.eta_at_quantiles(off_the_faces(both)).reshape(2, _PROBE_PAIRS, -1)
