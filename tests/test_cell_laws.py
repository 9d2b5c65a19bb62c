from functools import partial

import naive_forests as naive
import numpy as np
import pytest
from helpers import mean_agrees

from consist.engines.cells.tilts import Tilt, draw_mixed
from consist.rules.grid import GridLaw
from consist.rules.parts.cell_law import Tilting
from consist.rules.random_trees.centered import BalancedLaw, MidpointCutsLaw
from consist.rules.random_trees.mondrian import MondrianLaw
from consist.rules.random_trees.uniform import UniformCutsLaw

POINT = np.array([0.15, 0.6])
TWINS = {
    UniformCutsLaw(2, 40): partial(naive.cell_among_k, k=40, midpoint=False),
    MidpointCutsLaw(2, 40): partial(naive.cell_among_k, k=40, midpoint=True),
    BalancedLaw(2, 6): partial(naive.cell_after, cuts=6, midpoint=True),
    MondrianLaw(2, 7.0): partial(naive.mondrian_cell, lifetime=7.0),
}


def features(below, above):
    return np.array([*below, *above, below[0] * above[1], np.prod(below + above, axis=0) < 0.01])


@pytest.mark.parametrize("law", TWINS, ids=repr)
def test_tilted_cells_match_the_step_by_step_process(law):
    rng, n = np.random.default_rng(0), 40_000
    low, high = np.array([TWINS[law](rng, POINT) for _ in range(5000)]).transpose(1, 2, 0)
    theirs, small = features(POINT[:, None] - low, high - POINT[:, None]), law.theta_for(1e-6)
    for tilts, axes, group in (
        ([], [0], 1),
        ([Tilt(1), Tilt(2), Tilt(small)], [0], 1),
        ([Tilt(0.6), Tilt(small / 2, share=0.6)], [0, 1], 3),
    ):
        cells, weight = draw_mixed(law, np.tile(POINT[:, None], n * group), tilts, axes, group, rng)
        ours = features(cells.below, cells.above)[:, ::group] * weight
        error = np.sqrt(ours.var(axis=1) / n + theirs.var(axis=1) / theirs.shape[1])
        assert (np.abs(ours.mean(axis=1) - theirs.mean(axis=1)) <= 4 * error).all()
        assert weight.max() <= len(tilts) + 1
        assert mean_agrees(weight, 1)


@pytest.mark.parametrize("law", [UniformCutsLaw(2, 40), MondrianLaw(2, 7.0), MondrianLaw(2, 0.05)], ids=repr)
def test_the_drift_is_the_mean_offset_of_the_centre(law):
    cells = law.draw(np.tile(POINT[:, None], 50_000), Tilting.none(50_000), np.random.default_rng(0))
    offset = (cells.above - cells.below) / 2
    assert (np.abs(offset.mean(axis=1) - law.drift(POINT).offset) <= 4 * offset.std(axis=1) / 50_000**0.5).all()


@pytest.mark.parametrize(("law", "side"), [(GridLaw(1, 10**30), 1e-30), (BalancedLaw(1, 100), 2.0**-100)])
def test_cells_narrower_than_a_float_keep_their_size(law, side):
    cells = law.draw(np.array([[0.0, 0.3, 1.0]]), Tilting.none(3), np.random.default_rng(0))
    assert (cells.below + cells.above) / side == pytest.approx(1)
