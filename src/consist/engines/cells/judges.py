"""Where can the loss be? Bounds for a box, from enclosures of η around it and the reach of the cells.

Each box is judged with a rim of half its width. So a box that retires is about as far from any trouble as it is
wide, and the boxes grade down towards the trouble at every scale. Beyond the reach of cells a thinner rim will do.
"""

from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.engines.cells.reach import Reach
from consist.engines.cells.search import Findings
from consist.formula.enclosures import Enclosure

_ROUNDING = 1e-14  # a smaller |2η − 1| is what floating point makes of 0
_NO_CHANCE = 1e-120
_WITNESSES = 2
_THINNEST_RIM = 1 / 64
_MANY = 100  # trees
_LONGER = (1, 1), (2.5, 0.02), (6, 1e-4)  # cells so many times the typical one, and about their share in the loss


class _Around(NamedTuple):
    """What surrounds some boxes. The arrays are (axes, n)."""

    near: Enclosure  # of η on the box and its rim
    cells: Enclosure  # of η on the typical cells that touch the box
    sparsest: Array  # the least mass of a typical cell's side
    densest: Array
    rim: Array


def _around(reach: Reach, low: Array, high: Array, rng: np.random.Generator) -> _Around:
    width = high - low
    inside = np.clip(1e-15 * high, 1e-9 * width, width / 4)
    first, last = reach.extent(low + inside), reach.extent(high - inside)
    masses = [first.below + first.above, last.below + last.above]
    if reach.tails.curved.any():
        masses.append(np.add(*reach.extent(low + width / 2)))
    sparsest, densest = np.maximum(np.min(masses, axis=0), 1e-300), np.maximum(np.max(masses, axis=0), 1e-300)
    far = np.inf if reach.problem.tree is None else densest * (reach.farthest / reach.side)
    rim = np.clip(far, width * _THINNEST_RIM, width / 2)
    near = reach.problem.enclose(np.maximum(low - rim, 0), np.minimum(high + rim, 1), rng)
    cells = near
    beyond = ((first.below > rim) | (last.above > rim)).any(axis=0)
    jumpy = reach.fixed & (near.remainder.sum(axis=0) > (near.high - near.low) / 4)  # perhaps only on the cells' faces
    if len(i := np.flatnonzero(beyond | jumpy)):
        start, stop = np.minimum(low + inside - first.below, low), np.maximum(high - inside + last.above, high)
        start, stop = _without_faces(start[:, i], stop[:, i], reach.tails.curved[:, None])
        wider = reach.problem.enclose(start, stop, rng)
        cells = Enclosure(*(field.copy() for field in near))
        for field, values in zip(cells, wider, strict=True):
            field[..., i] = values
        if reach.fixed:
            tighter = cells.high - cells.low < near.high - near.low
            near = Enclosure(*(np.where(tighter, *fields) for fields in zip(cells, near, strict=True)))
    return _Around(near, cells, sparsest, densest, rim)


def _without_faces(start: Array, stop: Array, curved: Array) -> tuple[Array, Array]:
    """A jump on a face is in no cell, so leave out what rounding may have added. But a tail has no end to leave out."""
    faces = np.array([start, stop])
    tails = curved * np.clip(np.minimum(faces, 1 - faces), 0, 1)
    low, high = np.minimum(4e-15 * stop + 1e-12 * tails, (stop - start) / 4)
    at_start, at_stop = start <= 4e-15 * stop, curved & (stop > 1 - high)
    return np.where(at_start, 1e-300, start + low), np.where(at_stop, 1, np.minimum(stop, 1) - high)


def _margins(eta: Enclosure) -> tuple[Array, Array, Array]:
    """The least and the greatest |2η − 1|, and whether it may have both signs."""
    low, high = (np.where(np.abs(g) < _ROUNDING, 0, g) for g in (2 * eta.low - 1, 2 * eta.high - 1))
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high), (low < 0) & (high > 0)


def _parts(amounts: Array) -> Array:
    """Each axis's share."""
    return np.asarray(amounts / (amounts.sum(axis=0) + 1e-300))


def _clearance(reach: Reach, width: Array, around: _Around) -> Array:
    """The rim's least thickness, in the cube."""
    return np.asarray(np.where(width < 1, around.rim * reach.side / around.densest, np.inf).min(axis=0))


def _mates(reach: Reach, low: Array, high: Array, apart: float, rng: np.random.Generator) -> Array:
    """2η − 1 at a few random points of each box, and at another point in the cell of each: (2, witnesses, n)."""
    low, high = np.tile([low, high], _WITNESSES)
    v = low + (high - low) * rng.random(low.shape)
    below, above = np.array(reach.extent(v)) * (1 if reach.fixed else 2 * apart / reach.side)
    start, stop = np.maximum(v - below, 0), np.minimum(v + above, 1)
    both = np.hstack([v, start + (stop - start) * rng.random(v.shape)])
    eta = reach.problem.eta_at_quantiles(np.clip(both, 1e-300, 1 - 1e-16))
    return np.asarray(2 * eta.reshape(2, _WITNESSES, -1) - 1)


def _bowed(reach: Reach, v: Array, step: Array) -> Array:
    """For each axis, how far η at v is from its mean a step to either side, squared.

    A face cuts a step short. The step stops just before it, or a sliver there would count as if it filled the cell.
    """
    axes, steps = len(v), np.array([-np.minimum(step, 0.99 * v), np.minimum(step, 0.99 * (1 - v))])
    moved = v[:, None, None] + np.eye(axes)[:, None, :, None] * steps.swapaxes(0, 1)[:, :, None]
    eta = reach.problem.eta_at_quantiles(np.clip(np.hstack([v, moved.reshape(axes, -1)]), 1e-300, 1 - 1e-16))
    return np.asarray((eta[v.shape[1] :].reshape(2, axes, -1).mean(axis=0) - eta[: v.shape[1]]) ** 2)


class WrongVotes:
    """The 0-1 loss. A vote goes wrong where cells reach over the Bayes boundary, or where noise drowns |2η̄ − 1|."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach

    def __call__(self, low: Array, high: Array, trouble: Array, rng: np.random.Generator) -> Findings:
        reach, width = self.reach, high - low
        around = _around(reach, low, high, rng)
        near, cells = around.near, around.cells
        (least, most, crossed), (cells_least, cells_most, cells_crossed) = _margins(near), _margins(cells)
        thin, thick = ((masses / reach.side).prod(axis=0) for masses in (around.sparsest, around.densest))

        clear = np.where(crossed, 0, np.maximum(trouble[0], _clearance(reach, width, around)))
        misled = reach.reaching(clear) * (cells_crossed | (not reach.fixed)) + _NO_CHANCE
        chance = misled + reach.noise_at_most(cells_least, thin)
        bound = most * np.minimum(chance, 1) * (chance > 2 * _NO_CHANCE)

        # Halving helps to find the boundary, to find a peak of the stake, and to tell noisy cells from safe ones.
        sizes = np.abs(near.slope) + near.remainder
        peaked = (near.remainder.sum(axis=0) > 0.15 * most) & (most > 0.05 * cells_most)
        need = np.where(crossed, _parts(sizes), peaked * _parts(near.remainder))
        by_margin = np.log(chance / (misled + reach.noise_at_most(cells_most, thin)))
        by_density = np.log(chance / (misled + reach.noise_at_most(cells_least, thick)))
        doubt = by_margin * _parts(sizes) + by_density * _parts(np.log(around.densest / around.sparsest))
        doubt *= width > around.sparsest / 2
        need += _parts(doubt) * (~crossed & (doubt.sum(axis=0) > 2))

        certain = least * reach.noise_at_least(np.where(near.high > 0.5, cells_most, -cells_most), thick)
        band = around.densest * (reach.band / reach.side)
        within = (_parts(sizes + 1e-200) * np.minimum(band / width, 1)).sum(axis=0)  # the share of the box in the band
        if len(i := np.flatnonzero(cells_crossed & (within > 1e-3))):
            g, other = _mates(reach, low[:, i], high[:, i], 2.5 * reach.band, rng)
            # If two points of one cell lie on opposite sides of the boundary, the vote is wrong at one of them.
            certain[i] += np.mean(np.minimum(np.abs(g), np.abs(other)) * (g * other < 0), axis=0)
        smooth = near.remainder.sum(axis=0) < np.abs(near.slope).sum(axis=0)
        usual = reach.misled(1.5 * clear) * (cells_crossed | (not reach.fixed))
        usual += reach.noise_at_most((cells_least + least + most) / 3, thin) / 2
        likely = np.minimum((least + most) / 2 * np.minimum(usual, 0.5) ** 0.6, bound**0.5)
        promise = crossed * bound * within ** (1 + smooth)
        return Findings(bound, certain, likely, promise, need, np.array([clear, most]))


class SquaredErrors:
    """Squared loss. It is everywhere, but gathers where η changes within a cell's reach, or cells hold few points."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach

    def __call__(self, low: Array, high: Array, trouble: Array, rng: np.random.Generator) -> Findings:
        reach, width, n_trees = self.reach, high - low, self.reach.trees.n
        around = _around(reach, low, high, rng)
        near, (least, most, _) = around.near, _margins(around.near)
        thin, thick = ((masses / reach.side).prod(axis=0) for masses in (around.sparsest, around.densest))
        slope, rest = np.abs(near.slope), near.remainder.sum(axis=0)
        rough, sizes = rest > slope.sum(axis=0), slope + near.remainder
        spans = np.minimum(around.densest * (max(reach.typical, reach.side) / reach.side) / width, 1)  # of one cell
        within = (_parts(near.remainder + 1e-200) * spans).sum(axis=0)

        # A smooth bend could still hide one small jump, and a rough box any number of them.
        bends = rest**2 * np.where(rough, 1, within)
        tilt = ((slope * spans) ** 2).sum(axis=0) / 3  # a tree's squared bias on the plane
        ramp = tilt / min(n_trees, _MANY)
        clear = np.where(rough, 0, np.maximum(trouble[0], _clearance(reach, width, around)))
        height = np.where(rough, rest, trouble[1])
        outside = ~rough * height**2 * reach.reaching(clear) ** (1 if n_trees < 8 else 1.5)
        (scarce, empty), (plenty, seldom) = reach.variance(thin), reach.variance(thick)
        noisy = (scarce * (1 - least**2) + empty * most**2) / 4 + _NO_CHANCE
        calm = (plenty * (1 - most**2) + seldom * least**2) / 4
        g, other = _mates(reach, low, high, reach.side / 2, rng)
        witnessed = np.maximum(np.mean((g - other) ** 2, axis=0) / 8 - 2 * tilt * ~rough, 0) / min(n_trees, 4)
        certain = calm / min(n_trees, 10) + witnessed
        likely = rest**2 * within + ramp + noisy + witnessed

        # Many trees cancel the plane's bias. What is left lies where η bends, and along the faces of the cube.
        edges = np.zeros_like(width)
        if n_trees > _MANY and reach.trees.average and not reach.fixed:
            step, ramp = around.densest, tilt / n_trees
            inner = _bowed(reach, low + width * rng.random(width.shape), step)
            edges = np.max([few * _bowed(reach, v, far * step) for v in (low, high) for far, few in _LONGER], axis=0)
            certain += np.minimum(inner, edges).sum(axis=0) / 8
            likely += (edges * np.sqrt(np.minimum(step / width, 1))).sum(axis=0)
        certain += ramp * ~rough / 4

        by_density = np.log(around.densest / around.sparsest) * (width > around.sparsest / 2)
        need = _parts(np.where(rough, sizes, near.remainder)) * (bends > certain)
        need += _parts(edges * (edges > 32 * certain) * (width > around.densest / 2))
        need += _parts(by_density) * ((scarce > 3 * plenty) & (noisy > ramp))
        bound = bends + ramp + outside + noisy + edges.sum(axis=0)
        return Findings(bound, certain, likely, rest**2 * within * rough, need, np.array([clear, height]))
