"""The excess risk of neighbours and kernels without consist: by quadrature along one axis, or by brute force.

η reads one coordinate, so a ball counts only through its weights as seen along that axis. Labels are ±1, with the
mean g = 2η − 1.
"""

import math

import numpy as np
from scipy import spatial, special, stats

from gauntlet import exact

TOLERANCE = 2e-4  # of the integral over x
PIECES = -np.cos(np.linspace(0, np.pi, 25))  # of a ball's chord, finer at its ends, where a slice has a root


def over_x(law, loss_at, marks):
    """∫ loss dμ by the midpoint rule in quantiles. It is graded towards the marks, then halved where it bends most."""
    marks = np.unique(np.r_[0, 1, law.x.cdf(marks)])
    steps = 4.0 ** -np.arange(1, 27) if len(marks) < 50 else 32.0 ** -np.arange(3, 10)
    ends = np.r_[marks, np.linspace(0, 1, 257), (marks[:, None] + np.r_[-steps, steps]).ravel()]
    ends = np.unique(np.r_[ends, 2.0 ** -np.arange(1, 53), 1 - 2.0 ** -np.arange(1, 51)].clip(0, 1))
    low, width, done = ends[:-1], np.diff(ends), 0.0

    def at(v):
        return np.concatenate(
            [loss_at(law.x.ppf(part.clip(1e-17, 1 - 1e-16))) for part in np.array_split(v, len(v) // 2000 + 1)]
        )

    middle = at(low + width / 2)
    for _ in range(30):
        # The probes at the ends have no weight, and only reveal a thin layer there.
        first, left, right, last = (at(low + share * width) for share in (1e-3, 1 / 6, 5 / 6, 1 - 1e-3))
        value = width * (3 * left + 2 * middle + 3 * right) / 8
        bend = width * (np.abs(left + right - 2 * middle) + np.abs(first + last - left - right) / 6)
        again = (
            (bend > 30 * TOLERANCE * (done + value.sum()) / len(ends)) & (width > 1e-14 * low) & (value + bend > 1e-95)
        )
        done += value[~again].sum()
        if not again.any():
            return done
        low, width = (low[again] + np.arange(3)[:, None] * width[again] / 3).ravel(), np.tile(width[again] / 3, 3)
        middle = np.r_[left[again], middle[again], right[again]]
    return done + width @ middle


def marks_of(law, eta, marks, knots, reach):
    """Where the loss may have a thin layer, and the cuts between which η is smooth."""
    knots = np.unique(np.r_[knots, marks, law.knots])
    marks = np.r_[marks, exact.crossings(eta, knots), law.knots.min(), law.knots.max()]
    return np.r_[marks, marks - reach, marks + reach], np.unique(np.r_[knots, marks])


def mean_of_g(law, eta, knots):
    """The function that gives the mean of g between two values of x, from its running integral."""
    knots = knots[(law.knots.min() <= knots) & (knots <= law.knots.max())]

    def integral(low, high):
        sums = exact.integrals(eta, knots, low, high, exact.under(law))
        return np.array([sums[0], sums[1] - sums[2]])

    running = np.cumsum(np.pad(integral(knots[:-1], knots[1:]), ((0, 0), (1, 0))).astype(np.longdouble), axis=1)

    def between(low, high):
        low, high = low.clip(knots[0], knots[-1]), high.clip(knots[0], knots[-1])
        i, j = np.searchsorted(knots, low), np.searchsorted(knots, high, side="right") - 1
        far = j > i + 3
        sums = integral(low, np.where(far, knots[i], high))
        sums[:, far] += (running[:, j] - running[:, i])[:, far].astype(float) + integral(knots[j[far]], high[far])
        return np.where(sums[0] > 1e-290, sums[1] / np.maximum(sums[0], 1e-300), 2 * eta((low + high) / 2) - 1).clip(
            -1, 1
        )

    return between


def mass(law, x, r):
    if law.written == "uniform":
        return np.minimum(x, r) + np.minimum(1 - x, r)
    short = r < 1e-7 * (law.x.std() if law.squashed else np.minimum(x, 1 - x))
    return np.where(short, 2 * r * law.x.pdf(x), law.mass(x - r, x + r))


def radius(mass_at, p, n):
    low, high = np.full(n, -60.0), np.full(n, 5.0)
    for _ in range(25):
        small = mass_at(np.exp(middle := (low + high) / 2)) < p
        low, high = np.where(small, middle, low), np.where(small, high, middle)
    return np.exp(high)


def nearest(law, eta, marks, knots, m, k, loss):
    """k-NN on a line. The ball's mass is Beta(k + 1, m − k), which Gauss's rule integrates in its normal score."""
    scores, weights = special.roots_hermitenorm(1 if k > 10**4 else 3 if k > 30 else 7)
    masses = stats.beta(k + 1, m - k).ppf(special.ndtr(scores)) if k <= 10**4 and k < m else [min((k + 1) / m, 1)] * 7
    total = 0

    for p, weight in zip(masses, weights / weights.sum(), strict=False):
        places, cuts = marks_of(law, eta, marks, knots, p / 2 * (law.written == "uniform"))
        between = mean_of_g(law, eta, cuts)

        def loss_at(x, p=p, between=between):
            r, g = radius(lambda r: mass(law, x, r), p, len(x)), 2 * eta(x) - 1
            mean = between(x - r, x + r)
            if loss == "squared":
                return ((mean - g) ** 2 + (1 - mean**2) / k) / 4
            if k > 10**7:
                return np.abs(g) * special.ndtr(-np.sign(g) * mean * np.sqrt(k / (1 - mean**2 + 1e-300)))
            return np.abs(g) * stats.binom.sf(k // 2 - ((g < 0) & (k % 2 == 0)), k, (1 - np.sign(g) * mean) / 2)

        total += weight * over_x(law, loss_at, places)
    return total


def window(laws, axis, eta, marks, knots, m, h, loss):
    """The moving window in the maximum norm, where each other axis multiplies the window's mass by its own."""
    law, factors, chances = laws[axis], np.ones(1), np.ones(1)
    for other in laws[:axis] + laws[axis + 1 :]:
        ends = special.expit(np.linspace(-36, 36, 4001))
        own = mass(other, other.x.ppf((ends[1:] + ends[:-1]) / 2), h).clip(1e-60)
        factors, chances = np.outer(factors, own).ravel(), np.outer(chances, np.diff(ends)).ravel()
        kind = np.unique(np.round(np.log(factors) * 8), return_inverse=True)[1]
        factors, chances = np.bincount(kind, chances * factors), np.bincount(kind, chances)
        factors, chances = factors[chances > 1e-20] / chances[chances > 1e-20], chances[chances > 1e-20]
    places, cuts = marks_of(law, eta, marks, knots, h)
    between = mean_of_g(law, eta, cuts)

    def loss_at(x):
        g, mean, p = (
            np.repeat(part, len(factors)) for part in (2 * eta(x) - 1, between(x - h, x + h), mass(law, x, h))
        )
        p = (p * np.tile(factors, len(x))).clip(1e-60, 1 - 1e-16)
        if loss == "squared":
            empty = np.exp(m * np.log1p(-p))
            each = (empty * g * g + (1 - empty) * (mean - g) ** 2 + (1 - mean**2) * exact.inverse_count(m, p)) / 4
        else:
            upset = exact.minority(m, p, mean)
            each = np.abs(g) * np.where((mean >= 0) == (g >= 0), upset, 1 - upset)
        return each.reshape(len(x), -1) @ chances

    return over_x(law, loss_at, places)


def crowded(law, eta, marks, knots, m, reach, weights, loss):
    """Any weights, on so many points that the estimate is normal.

    `reach(x)` is the radius of the ball. `weights(x, t)` gives the weight at the offset t along the axis and its
    square, both integrated over the other axes.
    """
    places, cuts = marks_of(law, eta, marks, knots, reach(np.array([law.x.median()]))[0])

    def loss_at(x):
        ends = (x[:, None] + reach(x)[:, None] * PIECES).clip(law.knots.min(), law.knots.max())
        centres = np.repeat(x, len(PIECES) - 1)
        sums = []
        for power in (0, 1):

            def weigh(z, start, stop, owner, power=power):
                return (
                    exact.under(law)(z, start, stop, owner)
                    * weights(centres[owner, None], z - centres[owner, None])[power]
                )

            found = exact.integrals(eta, cuts, ends[:, :-1].ravel(), ends[:, 1:].ravel(), weigh)
            sums += [found[0], found[1] - found[2]]
        total, mean, squares, of_squares = np.reshape(sums, (4, len(x), -1)).sum(axis=2)
        mean, g = mean / total, 2 * eta(x) - 1
        variance = np.maximum(squares * (1 + mean**2) - 2 * mean * of_squares, 0) / total**2 / m + 1e-300
        if loss == "squared":
            return ((mean - g) ** 2 + variance) / 4
        return np.abs(g) * special.ndtr(-np.sign(g) * mean / np.sqrt(variance))

    return over_x(law, loss_at, places)


def ball_volume(d):
    return math.pi ** (d / 2) / math.gamma(d / 2 + 1)


def slices_of(shape, d, h):
    """The `weights` of a Euclidean kernel in a uniform cube, away from the faces of the other axes."""
    scale, e = h ** (d - 1), (d - 1) / 2

    def weights(x, t):
        if shape == "gaussian":
            return [scale * (2 * np.pi / j) ** e * np.exp(-j * (t / h) ** 2 / 2) for j in (1, 2)]
        left, powers = np.maximum(1 - (t / h) ** 2, 0), (0, 0) if shape == "window" else (1, 2)
        return [scale * np.pi**e * math.gamma(j + 1) / math.gamma(j + e + 1) * left ** (j + e) for j in powers]

    return weights


def bagged(laws, axis, eta, m, a, loss, rng, replicates=1500, points=64):
    """Infinitely bagged 1-NN on drawn training sets: the mean excess, and its standard error."""
    weights, values = [math.comb(m - i, a - 1) / math.comb(m, a) for i in range(1, m - a + 2)], []
    every = np.stack([law.x.rvs((replicates, m + points), random_state=rng) for law in laws], axis=2)
    for x in every:
        chance = eta(x[:, axis])
        near = spatial.KDTree(x[:m]).query(x[m:], np.arange(len(weights)) + 1)[1]
        estimate, truth = (rng.random(m) < chance[:m])[near] @ weights, chance[m:]
        wrong = (estimate >= 0.5 - 1e-13) != (truth >= 0.5)
        values.append(np.mean((estimate - truth) ** 2 if loss == "squared" else np.abs(2 * truth - 1) * wrong))
    return np.mean(values), np.std(values, ddof=1) / replicates**0.5
