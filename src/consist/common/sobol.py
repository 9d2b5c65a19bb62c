"""Scrambled Sobol points, which spread test points and quadrature nodes evenly.

Point i is the exclusive or of the direction numbers that the Gray code of i selects. A random lower triangular matrix
mixes their binary digits, and a random shift is added (linear matrix scrambling). The points are exactly those of
`scipy.stats.qmc.Sobol`, and a test checks that. They are made here because importing scipy.stats would take a worker as
long as all its other imports together.
"""

from functools import cache
from importlib import resources

import numpy as np

from consist.common.arrays import Array

_DIGITS = 30
_WEIGHTS = 2 ** np.arange(_DIGITS, dtype=np.uint32)


def sobol(rng: np.random.Generator, d: int, n: int) -> Array:
    """Return n freshly scrambled Sobol points, shape (d, n). Each is uniform on the open unit cube."""
    log_n = (n - 1).bit_length()
    try:
        points = _scrambled(_directions(d)[..., :log_n], rng.spawn(1)[0])
    except (OSError, KeyError):  # a later SciPy may keep its table elsewhere
        from scipy.stats import qmc

        points = qmc.Sobol(d, rng=rng).random_base2(log_n).T * 2.0**_DIGITS
    offset = rng.uniform(1e-6, 1 - 1e-6, (d, 1))  # since the points are whole numbers, and 0 is one of them
    return np.asarray(np.add(points[:, :n], offset, order="C") * 2.0**-_DIGITS)


def _scrambled(directions: Array, rng: np.random.Generator) -> Array:
    """Return 2^k scrambled Sobol points times 2^30, as whole numbers of shape (d, 2^k).

    `directions` has the binary digits of each coordinate's first k direction numbers, shape (d, digits, k).
    """
    d = len(directions)
    points = rng.integers(2, size=(d, 1, _DIGITS), dtype=np.uint32) @ _WEIGHTS
    mixing = np.tril(rng.integers(2, size=(d, _DIGITS, _DIGITS), dtype=np.uint32), -1)
    for step in (_WEIGHTS[::-1] @ ((directions + mixing @ directions) % 2)).T:
        points = np.concatenate([points, points[:, ::-1] ^ step[:, None]], axis=1)  # a Gray code grows by reflection
    return np.asarray(points)


@cache
def _directions(d: int) -> Array:
    """Return the digits of each coordinate's direction numbers, shape (d, digits, numbers), the leading digit first.

    SciPy's table gives a coordinate's primitive polynomial and its first numbers, and Sobol's recurrence the rest.
    """
    with resources.files("scipy").joinpath("stats", "_sobol_direction_numbers.npz").open("rb") as file:
        table, v = np.load(file), np.ones((d, _DIGITS), np.uint32)
        for own, polynomial, first in zip(v[1:], table["poly"][1:].tolist(), table["vinit"][1:], strict=False):
            degree = polynomial.bit_length() - 1
            own[:degree] = first[:degree]
            for j in range(degree, _DIGITS):
                terms = [own[j - i] << i for i in range(1, degree + 1) if polynomial >> (degree - i) & 1]
                own[j] = np.bitwise_xor.reduce([own[j - degree], *terms])
    return np.asarray((v * _WEIGHTS[::-1])[:, None, :] // _WEIGHTS[::-1, None] % 2)
