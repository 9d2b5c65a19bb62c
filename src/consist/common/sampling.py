"""Small tools of Monte Carlo sampling that the integrators share."""

import numpy as np

from consist.common.arrays import Array

TINY = 1e-300  # Near the least positive float. It keeps a divisor or a logarithm's argument off 0.


def off_the_faces(v: Array) -> Array:
    """Return the quantiles v moved into the open interval (0, 1), since rounding may have put some on its ends."""
    return np.asarray(np.clip(v, TINY, np.nextafter(1, 0)))


def systematic_sample(chance: Array, rng: np.random.Generator) -> Array:
    """Return a mask of shape (n,) that keeps item i with probability chance[i] ≤ 1, by systematic sampling.

    One uniform number decides all items, so the kept ones are spread evenly along the array. Dividing each kept
    item's value by its chance gives an unbiased sum (the Horvitz–Thompson estimator).
    """
    return np.asarray(np.diff(np.floor(np.cumsum(np.r_[rng.random(), chance]))) > 0)


def shares(amounts: Array) -> Array:
    """Return the nonnegative amounts scaled to sum to 1, or all zeros if their sum is 0."""
    total = amounts.sum()
    return np.asarray(amounts / total if total > 0 else amounts)
