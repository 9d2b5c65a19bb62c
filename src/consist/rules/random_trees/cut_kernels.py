"""The cuts that the cell of one point meets in a tree of k ≥ 1 cuts, drawn without the rest of the tree.

The cell is cut at step i with probability 1/i. So after step i the wait for the next cut, in log time, is a
standard exponential, and a tilt can change its rate. The first cut is certain, and is never tilted.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel


@kernel
def _next_step(step: float, k: float, wait: float) -> tuple[float, float]:
    """Return the step of the cell's next cut, or 0 if that is beyond k, and the log time waited for it up to k."""
    time = step * np.exp(wait)
    return (0.0, np.log(max(k / step, 1.0))) if time >= k else (np.floor(time) + 1, wait)


@kernel
def count_cuts(k: float, rate: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return for each of n rates the number of the cell's cuts after the first, and the log time waited for them."""
    cuts, waited = np.zeros(len(rate), np.int64), np.zeros(len(rate))
    for i in range(len(rate)):
        step = 1.0
        while step:
            step, wait = _next_step(step, k, rng.standard_exponential() / rate[i])
            cuts[i] += step > 0
            waited[i] += wait
    return cuts, waited


@kernel
def _power(x: float, p: float) -> float:
    """Return x^p. The powers that a single tree needs are spelt out, since a general one is slow."""
    return x * x if p == 2 else x * x * x if p == 3 else np.sqrt(x) if p == 0.5 else x**p


@kernel
def _deep_cut(below: float, above: float, theta: float, uniform: float) -> tuple[float, float]:
    """Return the distances from the point to the two faces of a side after one cut, from those before it.

    The cut is drawn by inverting `uniform`. For θ ≤ 0 it is favoured in proportion to (below·above)^(θ/2) after it.
    """
    t = uniform * (below + above)
    if t < below:
        return (below * _power(t / below, 2 / (2 + theta)) if theta else t), above
    return below, (above * _power((t - below) / above, 2 / (2 + theta)) if theta and above else t - below)


@kernel
def _shallow_cut(below: float, above: float, theta: float, uniform: float) -> tuple[float, float]:
    """Return the distances to the two faces after one cut, as `_deep_cut` does, but for θ > 0.

    A cut that keeps the share w of the side is favoured in proportion to w^θ.
    """
    side, power = below + above, theta + 1
    lower, upper = 1 - _power(above / side, power), 1 - _power(below / side, power)
    t = uniform * (lower + upper)
    kept = _power(1 - (t if t < lower else t - lower), 1 / power) * side
    return (max(kept - above, 0.0), above) if t < lower else (below, max(kept - below, 0.0))


@kernel
def _shallow_density(r: float, w: float, theta: float) -> float:
    """Return the density under `_shallow_cut` of a cut that keeps the share w of a side, with the point at share r."""
    power = theta + 1
    return power * _power(w, power) / (w * (2 - _power(r, power) - _power(1 - r, power)))


@kernel
def uniform_cuts(
    u: Array, k: float, axis: Array, theta: Array, thetas: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    """Return a cell of the purely random tree around each of the (d, n) points u, as five arrays.

    They are the (d, n) distances to the faces below and above, the (n,) depths, the (n,) log times waited, and the
    (thetas, d, n) ratios of the cuts' density under each of `thetas` to the true one, which leave out the chance of the
    waits. Cell i is tilted by theta[i] on axis[i], or on every axis if that is negative.
    """
    d, n = u.shape
    below, above, depth, waited = u.copy(), 1 - u, np.zeros(n), np.zeros(n)
    ratios, shrunk = np.ones((len(thetas), d, n)), np.empty(d)
    for i in range(n):
        favoured, step, rate, shrunk[:] = axis[i], 1.0, 2 / (2 + theta[i]), 1.0
        total = d - 1 + rate if favoured >= 0 else d * rate
        j = int(d * rng.random())
        below[j, i], above[j, i] = _deep_cut(below[j, i], above[j, i], 0.0, rng.random())
        while True:
            step, wait = _next_step(step, k, rng.standard_exponential() * d / total)
            depth[i] += 1
            waited[i] += wait
            if not step:
                break
            if favoured < 0:
                j = int(d * rng.random())
            else:
                j = int(total * rng.random())  # the last, narrower slot is the favoured axis's
                j = favoured if j == d - 1 else j + (j >= favoured)
            low, high, tilt = below[j, i], above[j, i], theta[i] if favoured < 0 or j == favoured else 0.0
            if tilt > 0:
                below[j, i], above[j, i] = _shallow_cut(low, high, tilt, rng.random())
            else:
                below[j, i], above[j, i] = _deep_cut(low, high, tilt, rng.random())
            shrunk[j] *= below[j, i] / low if below[j, i] < low else above[j, i] / high if above[j, i] < high else 1.0
            r, w = low / (low + high), (below[j, i] + above[j, i]) / (low + high)
            for t in range(len(thetas)):
                if thetas[t] > 0:
                    ratios[t, j, i] *= 2 / (2 + thetas[t]) * _shallow_density(r, w, thetas[t])
        for t in range(len(thetas)):
            for j in range(d if thetas[t] < 0 else 0):  # the deep cuts' densities telescope
                ratios[t, j, i] = 1 / _power(max(shrunk[j], 1e-300), -thetas[t] / 2)
    return below, above, depth, waited, ratios
