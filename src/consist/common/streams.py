"""Named random streams: randomness follows from an experiment's coordinates, never from run order."""

import hashlib
import json

import numpy as np

from consist.common.arrays import Array


def digest(*coordinates: object) -> str:
    """Return a 128-bit BLAKE2 hash of the coordinates, as 32 hex digits. They are any values that JSON can hold."""
    text = json.dumps(coordinates, sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def stream(*coordinates: object) -> np.random.Generator:
    """Return a random generator whose seed is the hash of the coordinates, such as a key and a replicate's number."""
    return np.random.Generator(np.random.SFC64(int(digest(*coordinates), 16)))


def sobol(rng: np.random.Generator, d: int, n: int) -> Array:
    """Return n freshly scrambled Sobol points, shape (d, n). Each is uniform on the open unit cube."""
    from scipy.stats import qmc

    points = qmc.Sobol(d, rng=rng).random_base2((n - 1).bit_length())[:n]
    # scipy's points are multiples of 2^-30, and 0 is one of them.
    offset = rng.uniform(1e-6, 1 - 1e-6, (d, 1)) * 2.0**-30
    return np.asarray(np.add(points.T, offset, order="C"))
