"""Our Sobol points are SciPy's."""

import numpy as np
import pytest
from scipy.stats import qmc

from consist.common import sobol
from consist.common.streams import stream


@pytest.mark.parametrize("table", [True, False])
@pytest.mark.parametrize(("d", "n"), [(1, 1), (2, 2**18), (3, 5), (40, 1000), (1000, 64)])
def test_the_points_and_the_generators_state_are_scipys(d, n, table, monkeypatch):
    if not table:
        monkeypatch.setattr(sobol, "_directions", lambda d: {}["poly"])
    ours, theirs = stream(d, n), stream(d, n)
    for _ in range(2):
        points = qmc.Sobol(d, rng=theirs).random_base2((n - 1).bit_length())[:n]
        expected = points.T + theirs.uniform(1e-6, 1 - 1e-6, (d, 1)) * 2.0**-30
        assert np.array_equal(sobol.sobol(ours, d, n), expected)


def test_scipy_still_has_the_table():
    assert np.array_equal(sobol._directions(1)[0], np.eye(30))
