"""The limit of a case, by brute force. Nothing here uses consist's calculus, its integrals or its `cells` engine.

The schedule is evaluated in plain decimals at m = exp(10¹²), where even log m is huge. Then the cell of a test point,
its points and their labels are simulated there, tree by tree, with the points that the trees share.
"""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext

import numpy as np
from scipy.integrate import quad

from verdict_gauntlet.cases import BLIND, LAWS, SHAPES

POINTS = 100_000
NODES = 2**14 * 3 * 7  # equally likely values of x1, whose number every grid divides
MOST_DRAWN = 2 * 10**6  # training points around them, roughly
HUGE = 1e9  # a count beyond it stands for ∞
KERNELS = {
    "window": lambda u, nearest: 1.0 * (u <= 1),
    "epanechnikov": lambda u, nearest: np.maximum(1 - u**2, 0),
    "gaussian": lambda u, nearest: np.exp((nearest**2 - u**2) / 2),
}
FUNCTIONS = {
    "log": Decimal.ln, "log10": Decimal.log10, "exp": Decimal.exp, "sqrt": Decimal.sqrt, "min": min, "D": Decimal,
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "floor": lambda x: x.to_integral_value(ROUND_FLOOR), "ceil": lambda x: x.to_integral_value(ROUND_CEILING),
}  # fmt: skip


def log_of(formula, count=True, log_m="1000000000000.3"):
    """The logarithm of a parameter's value at that m, to 60 digits."""
    code = re.sub(r"(?<![\w.])([\d.]+)", r"D('\1')", str(formula)).replace("^", "**")
    with localcontext(Context(60, Emax=MAX_EMAX, Emin=MIN_EMIN)):
        value = eval(code, FUNCTIONS | {"m": Decimal(log_m).exp(), "e": Decimal(1).exp()})
        return (max(FUNCTIONS["floor"](value + Decimal("0.5")), Decimal(1)) if count else value).ln()


def size(log):
    """A number from its logarithm, with 0 and ∞ for those that stand for them."""
    return math.inf if log > math.log(HUGE) else 0.0 if log < -math.log(HUGE) else round(math.exp(log), 9)


class Model:
    """Test points of a case. A mean of Y is a column: the chances of the classes, with +1 last, or else f."""

    def __init__(self, case, rng, n=POINTS):
        self.n = n
        self.case, self.rng, self.real = case, rng, case.response == "real"
        self.v = (np.arange(self.n) + rng.random(self.n)) / self.n
        self.x = LAWS[case.law][1](self.v)
        self.mean = self.mean_at(self.x)
        self.stakes = np.array(case.costs)[:, None] if case.response == "costs" else np.ones((len(self.mean), 1))
        self.empty = np.zeros((1, 1)) if self.real else (1 / self.stakes) / (1 / self.stakes).sum()
        self.votes = case.values.get("combine", "vote" if case.loss == "zero_one" else "") == "vote"
        self.votes &= case.rule in BLIND or bool(case.values.get("depth") or case.values.get("k"))

    def mean_at(self, x):
        p = SHAPES[self.case.shape](x)
        columns = {"real": [3 * p - 1], "classes": [0.6 * (1 - p), 0.4 * (1 - p), p]}
        return np.array(columns.get(self.case.response, [1 - p, p]))

    def average(self, count, mean=None, spread=0.0):
        """Of so many responses with this mean at each point. `spread` is the variance of f among them."""
        mean, count = self.mean if mean is None else mean, np.broadcast_to(count, self.n)
        drawn = np.where(count < HUGE, np.maximum(count, 1), 1).astype(int)
        if self.real:
            found = mean + np.sqrt((self.case.noise**2 + spread) / drawn) * self.rng.standard_normal(self.n)
        else:
            found = self.rng.multinomial(drawn, (mean / mean.sum(axis=0)).T).T / drawn
        return np.where(count == 0, self.empty, np.where(count < HUGE, found, mean))

    def responses(self, owner):
        """One at each of the test points with these numbers, as a column like the mean's."""
        mean = self.mean[:, owner]
        if self.real:
            return mean + self.case.noise * self.rng.standard_normal(len(owner))
        drawn = (self.rng.random(len(owner)) > mean[:-1].cumsum(axis=0)).sum(axis=0)
        return 1.0 * (np.arange(len(mean))[:, None] == drawn)

    def winner(self, scores):
        last = len(scores) - 1 - np.argmax(scores[::-1] >= scores.max(axis=0) - 1e-12, axis=0)
        return 1.0 * (np.arange(len(scores))[:, None] == last)

    def says(self, estimate):
        return self.winner(self.stakes * estimate) if self.votes else estimate

    def excess(self, said, other=None):
        """Of a forest whose trees say this on average. With `other`, the product of two independent errors."""
        if self.case.loss == "squared":
            errors = (said - self.mean) * ((said if other is None else other) - self.mean)
            found = errors.sum(axis=0) if self.case.response == "classes" else errors[-1]
        else:
            gains, label = self.stakes * self.mean, self.winner(said if self.votes else self.stakes * said)
            found = gains.max(axis=0) - (gains * label).sum(axis=0)
        found = np.where(np.abs(found) < 1e-20, 0, found)
        return found.mean(), found.std() / math.sqrt(self.n)

    def forest(self, n, tree):
        """Of n independent trees. `tree` draws one estimate at each point."""
        if n < math.inf:
            return self.excess(sum(self.says(tree()) for _ in range(int(n))) / n)
        return self.excess(self.says(tree()), self.says(tree())) if self.case.loss == "squared" else None


def expected(case, number):
    """The limit with its standard error, or None if we have no way to it either."""
    model, values = Model(case, np.random.default_rng([91, number])), case.values
    n, log_a = size(log_of(values.get("n_trees", 1))), log_of(values.get("subsample", "m"))
    share = size(log_a - log_of("m"))
    if case.rule in BLIND:
        return _blind(model, n, log_a, share)
    if case.rule == "knn":
        return _knn(model)
    if case.rule == "kernel":
        return _kernel(model)
    if size(log_a) < math.inf or (case.rule != "bagged_nn" and case.law in ("discrete", "atom", "line")):
        return None
    if values.get("depth") or values.get("k"):
        log_cells = log_of(f"2^({values['depth']})" if "depth" in values else values["k"])
        return model.excess(model.says(model.mean)) if size(log_a - log_cells) == math.inf else None
    share = 1 - 1 / math.e if case.rule == "breiman_forest" and "subsample" not in values else share
    if case.d > 1 and case.rule != "bagged_nn":  # the point in the leaf is near x, but need not be the nearest
        if case.rule == "breiman_forest":
            return None
        if n > 1 and share:
            return None if model.excess(model.average(1))[0] else (0, 0)
    if not share:
        return model.excess(model.mean) if n == math.inf else model.forest(n, lambda: model.average(1))
    weights = share * (1 - share) ** np.arange(1 + int(8 / share))
    if n < math.inf:
        weights = model.rng.multinomial(int(n), weights / weights.sum(), POINTS).T
    return model.excess(sum(weight * model.average(1) for weight in weights) / weights.sum(axis=0))


def _knn(model):
    case, log_k = model.case, log_of(model.case.values["neighbors"])
    k, share, plain = size(log_k), size(log_k - log_of("m")), case.values["weights"] == "uniform"
    if plain and share == 1:
        return model.excess(np.broadcast_to(model.mean.mean(axis=1, keepdims=True), model.mean.shape))

    def weight(rank):
        """Samworth's, of a rank over k."""
        return (rank <= 1) * (1 if plain else 1 - rank ** (2 / case.d))

    if share:
        return _smoothed(model, lambda distance: weight((distance.argsort().argsort() + 0.5) / len(distance) / share))
    if plain or k == math.inf:
        return model.excess(model.average(k))
    weights = np.array([quad(weight, i / k, (i + 1) / k)[0] for i in range(int(k))])
    return model.excess(sum(share * model.average(1) for share in weights / weights.sum()))


def _kernel(model):
    case, log_h = model.case, log_of(model.case.values["bandwidth"], count=False)
    h, c, density = size(log_h), size(log_of("m") + case.d * log_h), LAWS[case.law][2]
    kernel, gaussian = KERNELS[case.values["shape"]], case.values["shape"] == "gaussian"
    if h:
        return _smoothed(model, lambda distance: kernel(distance / h, 0))
    if c == math.inf or case.law == "discrete":
        return model.excess(model.mean)
    if density is None:
        return None
    if c == 0:
        return model.excess(model.average(int(gaussian)))
    # The points near x in order, in units of h: the volumes of their balls are the arrivals of a Poisson process.
    unit_ball = math.pi if case.d == 2 and case.values["norm"] == "euclidean" else 2**case.d
    arrivals, nearest, weight, count, total = 0, None, 1, 0, 0
    while np.mean(weight) > 1e-5:
        arrivals = arrivals + model.rng.exponential(size=POINTS)
        distance = (arrivals / (c * density(model.x) * unit_ball)) ** (1 / case.d)
        nearest = distance if nearest is None else nearest
        weight = kernel(distance, nearest)
        count, total = count + weight, total + weight * model.average(1)
    return model.excess(np.where(count > 0, total / np.maximum(count, 1e-300), model.empty))


def _smoothed(model, weights):
    """Of the mean of η on a line under fixed weights, which follow from the distances of equally likely nodes."""
    if model.case.d > 1:
        return None
    nodes, means, some = model.x[12::25], model.mean[:, 12::25], model.x[np.r_[0:POINTS:100, -1]]
    smooth = np.array([np.average(means, axis=1, weights=weights(np.abs(nodes - x))) for x in some]).T
    return model.excess(np.array([np.interp(model.x, some, row) for row in smooth]))


def _blind(model, n, log_a, share):
    case, rng = model.case, model.rng
    name = next(name for name in ("bins", "lifetime", "depth", "k") if name in case.values)
    log_size = log_of(case.values[name], count=name != "lifetime")
    if name == "depth":
        depth = round(log_size.exp())
        log_size = Decimal(depth) * Decimal(2).ln()
    if size(log_size) < math.inf:
        return _same_cells(model, n, size(log_a), share, name, size(log_size))
    if case.law == "discrete" and size(log_a) == math.inf:
        return model.excess(model.says(model.mean))
    if name == "k" and case.rule != "partition":  # the cell of x is cut at step i with probability 1/i
        cuts = rng.poisson(float(log_size), 10 * POINTS)
        lost = cuts * math.log(2) if case.rule == "centered_forest" else rng.gamma(cuts) / 2
        empty = np.mean(lost > float(log_a))
    else:
        c = size(log_a - log_size * (case.d if name in ("bins", "lifetime") else 1))
        if 0 < c < math.inf:
            return _few_points(model, n, c, share, name)
        empty = float(c == 0)
    if empty and LAWS[case.law][2] is None:
        return None
    if n == math.inf:
        return model.excess(empty * model.says(model.empty + 0 * model.mean) + (1 - empty) * model.says(model.mean))
    return model.forest(n, lambda: model.average(np.where(rng.random(POINTS) < empty, 0, math.inf)))


def _few_points(model, n, c, share, name):
    case, rng, density = model.case, model.rng, LAWS[model.case.law][2]
    if density is None:
        return None
    sides, bootstrap = case.d if name == "lifetime" else 0, case.values.get("bootstrap")
    apart = share == 0 or (name == "depth" and case.d > 1 and n > 1)
    if apart or (n == 1 and not bootstrap):
        mean, shape = c * density(model.x), (sides, POINTS)
        found = model.forest(n, lambda: model.average(rng.poisson(mean * rng.gamma(2, size=shape).prod(axis=0))))
        return None if bootstrap else found
    n = 1 if not sides and share == 1 and not bootstrap else n  # all trees are the same
    model = Model(case, rng, min(POINTS, int(MOST_DRAWN * share / c / 2**sides / min(n, 6))))
    return model.forest(n, _SharedPoints(model, c / share * density(model.x), share, sides).tree)


class _SharedPoints:
    """A Poisson process around each test point. It is drawn wherever a tree's cell goes beyond those before it."""

    def __init__(self, model, rate, share, sides):
        self.model, self.rate, self.share, self.sides, self.cells = model, rate, share, sides, []
        self.owner, self.place, self.y = np.zeros(0, int), np.zeros((sides or 1, 0)), model.mean[:, :0]

    def tree(self):
        """One more tree's estimate. A Mondrian cell's faces are Exp(1) from x. With no `sides` all have one cell."""
        model, rng = self.model, self.model.rng
        below, above = rng.exponential(size=(2, self.sides, model.n)) if self.sides else np.full((2, 1, model.n), 0.5)
        owner = np.repeat(np.arange(model.n), rng.poisson(self.rate * (below + above).prod(axis=0)))
        place = rng.uniform(-below[:, owner], above[:, owner])
        for cell in self.cells:
            new = ~_inside(*cell, owner, place)
            owner, place = owner[new], place[:, new]
        self.cells.append((below, above))
        self.owner, self.place = np.hstack([self.owner, owner]), np.hstack([self.place, place])
        self.y, count = np.hstack([self.y, model.responses(owner)]), len(self.owner)
        times = rng.poisson(1, count) if model.case.values.get("bootstrap") else rng.random(count) < self.share
        times = times * _inside(below, above, self.owner, self.place)
        count, *totals = (np.bincount(self.owner, times * row, model.n) for row in (1.0, *self.y))
        return np.where(count > 0, np.array(totals) / np.maximum(count, 1), model.empty)


def _inside(below, above, owner, place):
    return ((-below[:, owner] <= place) & (place <= above[:, owner])).all(axis=0)


def _same_cells(model, n, a, share, name, value):
    case, rng = model.case, model.rng
    places = LAWS[case.law][1]((np.arange(NODES) + 0.5) / NODES)
    means = model.mean_at(places)
    totals = np.cumsum(np.pad(np.vstack([means, means[-1] ** 2]), [(0, 0), (1, 0)]), axis=1)
    u = np.vstack([model.x, model.x if case.law == "line" else rng.random((case.d - 1, POINTS))])
    along = 1 + (case.law == "line")  # the coordinates that equal x1

    def tree():
        low, high = _cell(case, name, value, u, rng)
        first = np.minimum(np.searchsorted(places, low[:along].max(axis=0)), NODES - 1)
        last = np.maximum(np.searchsorted(places, high[:along].min(axis=0)), first + 1)
        *mean, square = (totals[:, last] - totals[:, first]) / (last - first)
        mass = (last - first) / NODES * (high - low)[along:].prod(axis=0)
        mean = np.array(mean).round(9).clip(None if model.real else 0, None)
        mean = mean * (1 + 1e-7 * model.votes * rng.random(mean.shape))  # chance breaks a tie
        count = a if a == math.inf else rng.binomial(int(a), mass)
        return model.average(count, mean, np.maximum(square - mean[-1] ** 2, 0))

    return model.forest(n, tree)


def _cell(case, name, value, u, rng):
    """The corners of one tree's cell around each point."""
    if case.rule == "partition":
        bins = value if name == "bins" else math.floor((value + 1) ** (1 / case.d))
        return np.floor(u * bins) / bins, (np.floor(u * bins) + 1) / bins
    if name == "lifetime":
        below, above = rng.exponential(1 / max(value, 1e-9), (2, *u.shape))
        return np.maximum(u - below, 0), np.minimum(u + above, 1)
    low, high = np.zeros_like(u), np.ones_like(u)
    for i in range(1, round(math.log2(value) if name == "depth" else value) + 1):
        axis = np.arange(case.d)[:, None] == rng.integers(case.d, size=POINTS)
        cut = axis & (rng.random(POINTS) < (1 if name == "depth" else 1 / i))
        place = low + (high - low) * (0.5 if case.rule == "centered_forest" else rng.random(POINTS))
        low, high = np.where(cut & (place <= u), place, low), np.where(cut & (place > u), place, high)
    return low, high
