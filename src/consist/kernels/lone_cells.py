"""The cell of one point in a purely random tree, drawn without the rest of the tree.

The cell is cut at step i with probability 1/i. So after step i the wait for the next cut, in log time,
is a standard exponential. The cell is held as distances from the point to its faces.

Errors hide in rare cells, so the law can be tilted. A tilt changes the rate of cuts, and favours a cut
that keeps the share w of the side in proportion to w^θ. Each draw comes from one of four laws with equal
chance, and its weight is the exact ratio of the true density to that mixture's, so it is at most 4.
"""

import numpy as np

from consist.arrays import Array
from consist.kernels import kernel

PLAIN, LONG, LONGER, SMALL = range(4)  # θ = 0; θ = 1 and θ = 2 on one coordinate; θ = −3/4 on all
_POWER = (1.0, 2.0, 3.0, 0.25)  # θ + 1


@kernel
def _raised(w: float, law: int) -> float:
    return w * w if law == LONG else w * w * w if law == LONGER else np.sqrt(np.sqrt(w))


@kernel
def _root(g: float, law: int) -> float:
    return float(np.sqrt(g) if law == LONG else np.cbrt(g) if law == LONGER else (g * g) * (g * g))


@kernel
def _cut(below: float, above: float, law: int, uniform: float) -> tuple[float, float]:
    side = below + above
    if law == PLAIN:
        t = uniform * side
        return (t, above) if t < below else (below, t - below)
    lower, upper = 1 - _raised(above / side, law), 1 - _raised(below / side, law)
    t = uniform * (lower + upper)
    if t < lower:
        return max(_root(1 - t, law) * side - above, 0.0), above
    return below, max(_root(1 - (t - lower), law) * side - below, 0.0)


@kernel
def _density(r: float, w: float, law: int) -> float:
    """Of a cut that keeps the share w of a side, when the point is at the share r of it."""
    return _POWER[law] * _raised(w, law) / (w * (2 - _raised(r, law) - _raised(1 - r, law)))


@kernel
def draw(u: Array, k: float, axes: Array, crowding: float, rng: np.random.Generator) -> tuple[Array, ...]:
    """Distances below and above each point, depths and weights.

    `axes` are the coordinates on which to favour long sides, and `crowding` is the rate of cuts under
    the SMALL law. With no axes, nothing is tilted.
    """
    d, n = u.shape
    below, above, depth, weight = u.copy(), 1 - u, np.zeros(n), np.ones(n)
    rates, tilted = (1.0, 2 / 3, 1 / 2, crowding), len(axes) > 0
    long, longer = np.empty(d), np.empty(d)
    for i in range(n if k else 0):
        law = int(4 * rng.random()) if tilted else PLAIN
        favoured = axes[int(len(axes) * rng.random())] if law in (LONG, LONGER) else -1
        total = d - 1 + rates[law] if favoured >= 0 else d * rates[law]
        long[:], longer[:], small = 1.0, 1.0, 1.0
        j = int(d * rng.random())
        below[j, i], above[j, i] = _cut(below[j, i], above[j, i], PLAIN, rng.random())
        step, waited, cuts = 1.0, 0.0, 1
        while step < k:
            wait = rng.standard_exponential() * d / total
            time = step * np.exp(wait)
            if time >= k:
                waited += np.log(k / step)
                break
            step, waited, cuts = np.floor(time) + 1, waited + wait, cuts + 1
            if favoured < 0:
                j = int(d * rng.random())
            else:
                j = int(total * rng.random())  # the last, narrower slot is the favoured coordinate's
                j = favoured if j == d - 1 else j + (j >= favoured)
            side = below[j, i] + above[j, i]
            r = below[j, i] / side
            here = law if law == SMALL or j == favoured else PLAIN
            below[j, i], above[j, i] = _cut(below[j, i], above[j, i], here, rng.random())
            if tilted:
                w = (below[j, i] + above[j, i]) / side
                long[j] *= rates[LONG] * _density(r, w, LONG)
                longer[j] *= rates[LONGER] * _density(r, w, LONGER)
                small *= crowding * _density(r, w, SMALL)
        depth[i] = cuts
        if tilted:
            ratio = 1 + small * np.exp((1 - crowding) * waited)
            first, second = np.exp((1 - rates[LONG]) * waited / d), np.exp((1 - rates[LONGER]) * waited / d)
            for j in axes:
                ratio += (long[j] * first + longer[j] * second) / len(axes)
            weight[i] = 4 / ratio
    return below, above, depth, weight
