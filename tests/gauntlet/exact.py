"""The excess risk of a partition as a sum over its cells. Nothing here uses consist.

A grid can have 10¹⁸ cells. Near a feature every one is summed. Further off they change slowly, so a few stand for
the rest by the trapezoid rule. The sums are good to about 0.1%.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

NODES, WEIGHTS = (np.polynomial.legendre.leggauss(6) + np.array([[1], [0]])) / 2


class Cells(NamedTuple):
    """Kinds of cell. With g = 2η − 1, the last three are means of max(g, 0), max(−g, 0) and g² in the cell."""

    count: np.ndarray
    p: np.ndarray
    plus: np.ndarray
    minus: np.ndarray
    square: np.ndarray


class Law:
    """Of one coordinate."""

    def __init__(self, written):
        name, shape = ("uniform", []) if written == "uniform" else next(iter(written.items()))
        self.written, self.squashed = written, name == "normal"
        self.x = {"uniform": stats.uniform, "beta": stats.beta, "normal": stats.norm}[name](*shape)
        tails = special.expit(np.arange(-48, 0.1, 0.25))
        self.knots = np.r_[self.x.ppf(tails), self.x.isf(tails)]

    def to_cube(self, x):
        return 0.5 + np.arctan(x) / np.pi if self.squashed else x

    def from_cube(self, u):
        return np.tan(np.pi * (u - 0.5)) if self.squashed else u

    def mass(self, low, high):
        """Between two values of x."""
        if self.written == "uniform":
            return high - low
        far = np.where(low > self.x.median(), self.x.sf(low) - self.x.sf(high), self.x.cdf(high) - self.x.cdf(low))
        short = high - low < 1e-6 * (self.x.std() if self.squashed else np.minimum(low, 1 - high))
        return np.where(short, self.x.pdf((low + high) / 2) * (high - low), far)


def crossings(eta, knots):
    low, high = knots[:-1], knots[1:]
    inner = low + 1e-9 * (high - low), high - 1e-9 * (high - low)
    changes = (eta(inner[0]) - 0.5) * (eta(inner[1]) - 0.5) < 0
    low, high = inner[0][changes], inner[1][changes]
    for _ in range(70):
        middle = (low + high) / 2
        same = (eta(middle) > 0.5) == (eta(low) > 0.5)
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return low


def integrals(eta, knots, low, high, weigh):
    """Of 1, g⁺, g⁻ and g² over each stretch, by Gauss's rule between the knots."""
    first, last = np.searchsorted(knots, low, side="right"), np.searchsorted(knots, high)
    pieces = np.maximum(last - first, 0) + 1
    owner = np.repeat(np.arange(len(low)), pieces)
    rank = np.arange(len(owner)) - (np.cumsum(pieces) - pieces)[owner]
    start = np.where(rank == 0, low[owner], knots.take(first[owner] + rank - 1, mode="clip"))
    stop = np.where(rank == pieces[owner] - 1, high[owner], knots.take(first[owner] + rank, mode="clip"))
    x = start[:, None] + (stop - start)[:, None] * NODES
    weight, g = weigh(x, start, stop, owner), 2 * eta(x) - 1
    parts = 1, np.maximum(g, 0), np.maximum(-g, 0), g * g
    return np.array([np.bincount(owner, (weight * part).sum(axis=1), len(low)) for part in parts])


def under(law):
    def weigh(x, start, stop, owner):
        weight = np.clip(law.x.pdf(x), 1e-300, 1e300) * WEIGHTS
        return weight / weight.sum(axis=1, keepdims=True) * law.mass(start, stop)[:, None]

    return weigh


def chosen(n, marks, more=()):
    """Some of the indices 0 … n − 1, dense near the marks, and how many each stands for."""
    marks = np.unique(np.clip(np.floor(np.r_[0, marks, n - 1]), 0, n - 1))
    steps, gaps = np.unique(np.floor(np.r_[0, 1.03 ** np.arange(1500)])), np.diff(marks)[:, None]
    within = steps <= gaps / 2 + 1
    graded = np.r_[(marks[:-1, None] + steps)[within], (marks[1:, None] - steps)[within]]
    index = np.unique(np.clip(np.floor(np.r_[marks, graded, more, np.linspace(0, n - 1, 2000)]), 0, n - 1))
    return index, np.diff(np.r_[index[0] - 1, index]) / 2 + np.diff(np.r_[index, index[-1] + 1]) / 2


def as_cells(count, p, sums):
    return Cells(count, p, *np.clip(sums[1:] / np.maximum(sums[0], 1e-300), 0, 1))


def along(law, bins, eta=lambda x: 0 * x + 1, marks=(), knots=()):
    """The bins of one axis."""
    knots = np.unique(np.r_[knots, marks, law.knots])
    marks = np.r_[marks, crossings(eta, knots)]
    index, count = chosen(bins, law.to_cube(marks) * bins, law.to_cube(knots) * bins)
    low, high = law.from_cube(index / bins), law.from_cube((index + 1) / bins)
    sums = integrals(eta, np.unique(np.r_[knots, marks]), low, high, under(law))
    return as_cells(count, np.full(len(low), 1 / bins) if law.written == "uniform" else sums[0], sums)


def diagonal(axes, bins, eta, marks, knots):
    """η is a function of the mean of some uniform coordinates, so cells with one sum of indices are alike."""
    knots = np.unique(np.r_[knots, marks, np.linspace(0, 1, 65)])
    marks, scale, n = np.r_[marks, crossings(eta, knots)], axes * bins, axes * (bins - 1) + 1
    index, count = chosen(n, marks * scale - axes // 2, knots * scale)
    nearer = np.minimum(index, n - 1 - index)
    count = count * sum(
        (-1) ** i * math.comb(axes, i) * (nearer >= i * bins) * rising(nearer - i * bins, axes - 1) for i in range(axes)
    )

    def weigh(t, start, stop, owner):
        """The sum of the coordinates within a cell has the Irwin–Hall law."""
        s = t * scale - index[owner, None]
        density = sum((-1) ** i * math.comb(axes, i) * np.maximum(s - i, 0) ** (axes - 1) for i in range(axes))
        return density * WEIGHTS * (stop - start)[:, None]

    knots = np.unique(np.r_[knots, marks])
    sums = sum(integrals(eta, knots, (index + i) / scale, (index + i + 1) / scale, weigh) for i in range(axes))
    return as_cells(count, np.full(len(index), float(bins) ** -axes), sums)


def rising(n, k):
    return math.prod((n + i) / i for i in range(1, k + 1))


def merged(cells):
    """Kinds that are nearly equal become one."""
    cells = Cells(*(field[cells.p > 1e-40] for field in cells))
    alike = np.round([np.log(cells.p) * 10, *np.log(np.maximum(cells[2:4], 1e-30)) * 200])
    kind = np.unique(alike, axis=1, return_inverse=True)[1].ravel()
    count, mass = np.bincount(kind, cells.count), np.bincount(kind, cells.count * cells.p)
    return Cells(count, mass / count, *(np.bincount(kind, cells.count * cells.p * field) / mass for field in cells[2:]))


def times(a, b):
    """The cells of a product of axes, on which g is the product of theirs."""
    outer = np.multiply.outer
    plus, minus = outer(a.plus, b.plus) + outer(a.minus, b.minus), outer(a.plus, b.minus) + outer(a.minus, b.plus)
    fields = outer(a.count, b.count), outer(a.p, b.p), plus, minus, outer(a.square, b.square)
    return Cells(*(field.ravel() for field in fields))


def minority(m, p, g):
    """The chance that the sum of a cell's labels is negative if g ≥ 0, or is not if g < 0."""
    chance, size = np.zeros(len(p)), np.minimum(np.abs(g), 1 - 1e-15)
    root, expected, ties = np.sqrt(1 - size**2), float(m) * p, g < 0
    exponent = -float(m) * np.log1p(-np.minimum(p * size**2 / (1 + root), 1 - 1e-16))
    few = (expected * root < 100) & (exponent < 250)
    if m > 10**6:  # the two counts are Poisson
        right, wrong = expected[few] * (1 + size[few]) / 2, expected[few] * (1 - size[few]) / 2
        chance[few] = stats.ncx2.cdf(2 * wrong, 2, 2 * right) + ties[few] * special.i0e(
            2 * np.sqrt(right * wrong)
        ) * np.exp(-((right**0.5 - wrong**0.5) ** 2))
    elif few.any():
        for n in range(min(m, 200) + 1):
            i = np.flatnonzero(few & (np.abs(n - expected * root) < 8 + 9 * np.sqrt(expected * root)))
            lost = stats.binom.sf(n // 2 - (ties[i] & (n % 2 == 0)), n, (1 - size[i]) / 2)
            chance[i] += stats.binom.pmf(n, m, np.minimum(p[i], 1)) * lost
    # The saddle point of a sum on the integers, with the ties split off.
    i = np.flatnonzero(~few & (exponent < 250))
    w, theta = np.sqrt(2 * exponent[i]), np.arctanh(size[i])
    sd = np.sqrt(expected[i] * root[i] / (1 - p[i] + p[i] * root[i]))
    with np.errstate(all="ignore"):
        skew = np.where(w > 1e-3, 1 / (2 * np.tanh(theta / 2) * sd) - 1 / w, 0)
    chance[i] = stats.norm.sf(w) + stats.norm.pdf(w) * (skew + np.where(ties[i], 0.5, -0.5) / sd)
    return chance


def inverse_count(m, p):
    """E[1/N; N > 0] for N binomial."""
    expected, q = float(m) * p, 1 - np.minimum(p, 1)
    value = (1 + q / expected + q * (1 + q) / expected**2) / expected
    few, n = expected < 40, np.arange(1, min(m, 120) + 1)[:, None]
    chances = stats.poisson.pmf(n, expected[few]) if m > 10**6 else stats.binom.pmf(n, m, 1 - q[few])
    value[few] = (chances / n).sum(axis=0)
    return value


def grown(rule, size, d, trees, rng):
    """The leaves of whole trees, as (trees, leaves, d) corners in the cube. A Mondrian tree's spare ones are empty."""
    ((name, size),) = size.items()
    cuts = size if name == "k" else 2**size - 1 if name == "depth" else int(4 * (1 + size) ** d + 30)
    low, high, each = np.zeros((trees, cuts + 1, d)), np.zeros((trees, cuts + 1, d)), np.arange(trees)
    high[:, 0], time = 1, np.zeros(trees)
    for step in range(1, cuts + 1):
        leaf, axis = rng.integers(step, size=trees), rng.integers(d, size=trees)
        if name == "depth":  # level by level
            leaf[:] = step - 2 ** (step.bit_length() - 1)
        share = 0.5 if rule == "centered_forest" else rng.random(trees)
        if rule == "mondrian_forest":
            rates = np.cumsum((high[:, :step] - low[:, :step]).reshape(trees, -1), axis=1)
            time += rng.exponential(1 / rates[:, -1])
            leaf, axis = np.divmod((rates < rng.random((trees, 1)) * rates[:, -1:]).sum(axis=1), d)
        cut = low[each, leaf, axis] + share * (high[each, leaf, axis] - low[each, leaf, axis])
        i = each[time < size] if rule == "mondrian_forest" else each
        if not len(i):
            return low[:, :step], high[:, :step]
        low[i, step], high[i, step] = low[i, leaf[i]], high[i, leaf[i]]
        high[i, leaf[i], axis[i]] = low[i, step, axis[i]] = cut[i]
    return low, high


def over_trees(laws, axis, low, high, eta, marks, knots, m, response):
    """The mean excess of these trees, and its standard error."""
    law, trees = laws[axis], len(low)
    ends, place = np.unique(law.from_cube(np.array([low[..., axis], high[..., axis]])), return_inverse=True)
    knots = np.unique(np.r_[knots, marks, law.knots])
    stretches = integrals(eta, np.unique(np.r_[knots, crossings(eta, knots)]), ends[:-1], ends[1:], under(law))
    running, place = np.cumsum(np.pad(stretches, ((0, 0), (1, 0))).astype(np.longdouble), axis=1), place.reshape(2, -1)
    sums = (running[:, place[1]] - running[:, place[0]]).astype(float)
    p = math.prod(law.mass(law.from_cube(low[..., j]), law.from_cube(high[..., j])) for j, law in enumerate(laws))
    values = response.losses(as_cells(1, p.ravel(), sums), m).reshape(trees, -1).sum(axis=1)
    return values.mean(), values.std(ddof=1) / trees**0.5


def over_forests(law, low, high, n, eta, marks, knots, combine, loss):
    """The same for forests of n trees on a line, free of noise. A forest is constant between any two cuts."""
    knots = np.unique(np.r_[knots, marks, 0, 1])
    knots, values = np.unique(np.r_[knots, crossings(eta, knots)]), []
    for cuts in high.reshape(-1, n, high.shape[1]):
        ends = np.unique(np.r_[0, cuts.ravel()])
        mass, plus, minus, square = integrals(eta, knots, ends[:-1], ends[1:], under(law))
        leaves = [np.searchsorted(np.unique(own[own > 0]), ends[1:]) for own in cuts]
        g = np.array([np.bincount(leaf, plus - minus)[leaf] / np.bincount(leaf, mass)[leaf] for leaf in leaves])
        said = np.mean(g if combine == "average" else np.where(g >= 0, 1, -1), axis=0)
        squared = (said**2 * mass - 2 * said * (plus - minus) + square) / 4
        values.append(np.sum(np.where(said >= 0, minus, plus) if loss == "zero_one" else squared))
    return np.mean(values), np.std(values, ddof=1) / len(values) ** 0.5


def infinite_mondrian(lifetime, eta, marks, knots):
    """The squared bias of the infinite Mondrian forest on a line, for a lifetime over 30.

    It is a kernel rule. A point y weighs E[1{y is in the cell of x}/side], which is lifetime·E₂(lifetime·|x − y|)
    plus a term for each end of the line.
    """
    near = np.geomspace(1e-3, 30, 30) / lifetime
    near = np.r_[-near[::-1], 0, near]
    knots = np.unique(np.clip(np.r_[marks, knots, np.linspace(0, 1, 101)], 0, 1))
    ends = np.unique(np.clip(np.r_[knots, (np.r_[0, marks, 1][:, None] + near).ravel()], 0, 1))
    x, weights = (ends[:-1, None] + np.diff(ends)[:, None] * NODES).ravel(), (np.diff(ends)[:, None] * WEIGHTS).ravel()
    low, high = np.clip(x[:, None] + near[:-1], 0, 1).ravel(), np.clip(x[:, None] + near[1:], 0, 1).ravel()

    def weigh(y, start, stop, owner):
        here = x[owner // (len(near) - 1), None]
        faces = (lifetime * far + 1e-300 for far in (np.maximum(here, y), 1 - np.minimum(here, y)))
        kernel = special.expn(2, lifetime * np.abs(y - here)) + sum(special.exp1(s) - special.expn(2, s) for s in faces)
        return lifetime * kernel * WEIGHTS * (stop - start)[:, None]

    mass, plus, minus, _ = integrals(eta, knots, low, high, weigh).reshape(4, len(x), -1).sum(axis=2)
    return weights @ ((plus - minus - mass * (2 * eta(x) - 1)) / 2) ** 2
