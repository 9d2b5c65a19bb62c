"""The cuts that the cell of one point meets in a tree of k ≥ 1 cuts, drawn without the rest of the tree.

The cell is cut at step i with probability 1/i. So after step i the wait for the next cut, in log time, is a
standard exponential, and a tilt can change its rate. The first cut is certain, and is never tilted.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import kernel


@kernel
def _next_step(step: float, k: float, wait: float) -> tuple[float, float]:
    """Return the step of a k-cut tree at which the cell of x is next cut, and the wait that was used up.

    The last cut was at `step`, and `wait` is an exponential wait on the scale of log(step). If the next cut would come
    after step k, the step returned is 0, and the wait counts only up to k.
    """
    time = step * np.exp(wait)
    return (0.0, np.log(max(k / step, 1.0))) if time >= k else (np.floor(time) + 1, wait)


@kernel
def count_cuts(k: float, rate: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw for n cells in trees of k cuts the (n,) numbers of their cuts after the first, and the (n,) total waits.

    Cell i is cut at rate[i] on the scale of log(step), where 1 is the true rate. The waits are on that scale too, and
    give the importance weights.
    """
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

    `theta` is the power θ of the importance-sampling tilt. With 0 the cut is uniform on the side.
    """
    t = uniform * (below + above)
    if t < below:
        return (below * _power(t / below, 2 / (2 + theta)) if theta else t), above
    return below, (above * _power((t - below) / above, 2 / (2 + theta)) if theta and above else t - below)


@kernel
def _shallow_cut(below: float, above: float, theta: float, uniform: float) -> tuple[float, float]:
    """Return the distances from the point to the two faces of a side after one cut, from those before it.

    The cut is drawn by inverting `uniform`, under an importance-sampling tilt with θ > 0: one that keeps the share w of
    the side is favoured in proportion to w^θ.
    """
    side, power = below + above, theta + 1
    lower, upper = 1 - _power(above / side, power), 1 - _power(below / side, power)
    t = uniform * (lower + upper)
    kept = _power(1 - (t if t < lower else t - lower), 1 / power) * side
    return (max(kept - above, 0.0), above) if t < lower else (below, max(kept - below, 0.0))


@kernel
def _shallow_density(r: float, w: float, theta: float) -> float:
    """Return the ratio of a cut's density under the tilt w^θ, as `_shallow_cut` draws it, to the uniform density.

    The cut keeps the share w of the side, and the point lay at the share r of the side before it.
    """
    power = theta + 1
    return power * _power(w, power) / (w * (2 - _power(r, power) - _power(1 - r, power)))


@kernel
def uniform_cuts(
    u: Array, k: float, axis: Array, theta: Array, thetas: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    """Draw the cell of each of the (d, n) points u in a purely random tree of k cuts, by importance sampling.

    Return the (d, n) distances to the faces below and above, the (n,) depths, the (n,) log times waited, and the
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
