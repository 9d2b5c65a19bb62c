"""Defensive importance sampling of cells: they come from an equal mixture of the true law and some tilted ones.

The weight is the true density over the mixture's. So it is unbiased whichever tilts are chosen, and at most
their number plus one. Trees that err only together are drawn as a group, under one law of the mixture.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.rules.parts.cell_law import EVERY_AXIS, CellDraws, CellLaw, Tilting


class Tilt(NamedTuple):
    """One exponentially tilted law of cells, as a component of the mixture for importance sampling."""

    theta: float  # as in `CellLaw`: a positive θ favours long cells, and a negative one small cells
    share: float = 1.0  # the chance of each cell in a group to be tilted


def draw_mixed(
    law: CellLaw, u: Array, tilts: Sequence[Tilt], axes: Sequence[int], group: int, rng: np.random.Generator
) -> tuple[CellDraws, Array]:
    """Return a random cell around each of the (d, n) points u of the unit cube, and the cells' importance weights.

    Each `group` consecutive cells come from one law, chosen evenly from the true `law` and its exponential `tilts`.
    They share one weight, so the weights have shape (n/group,). A tilt towards long cells acts on one of `axes`, chosen
    at random.
    """
    n, tilts = u.shape[1], [tilt for tilt in tilts if tilt.theta and not law.fixed]
    if not tilts:
        return law.draw(u, Tilting.none(n), rng), np.ones(n // group)

    thetas, shares = np.array([Tilt(0.0), *tilts]).T
    chosen = np.repeat(rng.integers(len(thetas), size=n // group), group)
    theta = np.where(rng.random(n) < shares[chosen], thetas[chosen], 0.0)
    axis = np.where(theta > 0, rng.choice(axes, n), EVERY_AXIS)
    cells = law.draw(u, Tilting(theta, axis, tuple(thetas[1:])), rng)

    mixture = np.ones(n // group)
    with np.errstate(all="ignore"):
        for tilt, by_axis in zip(tilts, cells.ratios, strict=True):
            ratio = by_axis[axes].mean(axis=0) if tilt.theta > 0 else by_axis.prod(axis=0)
            each = np.clip(1 - tilt.share + tilt.share * ratio, TINY, 1 / TINY)
            mixture += each if group == 1 else np.exp(np.log(each).reshape(-1, group).sum(axis=1))
    return cells, len(thetas) / mixture
