"""The counts and label sums that one training set gives in n cells around a point.

In the cells marked `exact`, the training points and their labels are drawn. The other cells' sums are Gaussian,
given those. Two cells' sums have the correlation μ(A∩B)/√(μ(A)·μ(B)), and with the exact cells first in its
Cholesky factor, their sums simply take the place of the first normal deviates.

`below` and `above` are the (d, points, cells) masses from each point to the faces. `values` are the two values of a
standardised label, which are −1 and +1 for equal costs.
"""

import numpy as np

from consist.common.arrays import Array
from consist.common.jit import inlined, kernel
from consist.common.sampling import TINY

# These were set by hand, and `make calibrate-forests` checks them.
LEVELS = 4  # The draws take 0, 1, 2 and 3 steps of a tilt in turn, and are weighted as draws from their mixture.
_SAME_CELL = 1e-8  # A smaller pivot belongs to a cell whose sum the earlier cells determine.
_STRONGEST_TILT = 10.0  # One step multiplies a label's odds by at most e^this.
_LEAST_VARIANCE = 0.1  # The tilted sum is taken to have at least this share of its nominal variance.


@inlined
def _holders(lower: Array, upper: Array, nodes: Array, node: int, n: int, inside: Array) -> int:
    """Return how many of the first n cells contain the point `nodes[:, node]`, and mark those cells in `inside`.

    `lower` and `upper` are the (d, cells) masses from the test point to the cells' faces, and `nodes` are (d, nodes)
    offsets from the test point on the same scale.
    """
    for t in range(n):
        inside[t] = True
    for j in range(len(lower)):
        offset = nodes[j, node]
        for t in range(n):
            inside[t] &= (-lower[j, t] <= offset) & (offset <= upper[j, t])
    holders = 0
    for t in range(n):
        holders += inside[t]
    return holders


@kernel
def _gather(below: Array, above: Array, i: int, wanted: Array, start: int, out: tuple[Array, Array, Array]) -> int:
    """Copy the cells of point i that the mask `wanted` marks into `out` from column `start`, and return the next.

    `below` and `above` are the (d, points, cells) masses from each point to its cells' faces. `out` receives those two,
    as (d, cells) arrays, and the cells' indices.
    """
    lower, upper, index = out
    for t in range(len(wanted)):
        if wanted[t]:
            for j in range(len(below)):
                lower[j, start], upper[j, start] = below[j, i, t], above[j, i, t]
            index[start], start = t, start + 1
    return start


@kernel
def scatter(
    below: Array, above: Array, p: Array, exact: Array, boxed: Array, offered: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw the training points in the union of each test point's `exact` cells. Return them and each union's count.

    They are (d, total) offsets from their test points, in order, and the counts are (points,). `below` and `above` are
    the (d, points, cells) masses from each test point to its cells' faces, p holds the cells' masses, and `exact` is a
    (points, cells) mask.

    The points are drawn by rejection from `offered` candidates for each test point. Those lie in the box around the
    cells if `boxed`, or else in one cell, chosen by its mass. Then only the first cell that holds a candidate may keep
    it, which leaves the union evenly covered.
    """
    d, points, n = below.shape
    lower, upper, index, inside = np.empty((d, n)), np.empty((d, n)), np.empty(n, np.int64), np.empty(n, np.bool_)
    nodes, kept, total = np.empty((d, offered.sum() + 1)), np.zeros(points, np.int64), 0
    box = np.empty((2, d))
    for i in range(points):
        if not offered[i]:
            continue
        cells = _gather(below, above, i, exact[i], 0, (lower, upper, index))
        ends, source = np.cumsum(p[i][index[:cells]]), cells
        for j in range(d):
            box[0, j], box[1, j] = lower[j, :cells].max(), upper[j, :cells].max()
        for _ in range(offered[i]):
            if not boxed[i]:
                source = min(int(np.searchsorted(ends, rng.random() * ends[-1])), cells - 1)
                for j in range(d):
                    box[0, j], box[1, j] = lower[j, source], upper[j, source]
            for j in range(d):
                nodes[j, total] = rng.random() * (box[0, j] + box[1, j]) - box[0, j]
            if (_holders(lower, upper, nodes, total, source, inside) > 0) == boxed[i]:
                total, kept[i] = total + 1, kept[i] + 1
    return nodes[:, :total], kept


@kernel
def _factorise(lower: Array, upper: Array, root_mass: Array, n: int, factor: Array) -> None:
    """Write into `factor` the upper Cholesky factor of the correlations of the first n cells' label sums.

    `lower` and `upper` are the (d, cells) masses from the test point to the faces, and `root_mass` is √μ of each cell.
    Two cells have the correlation μ(A∩B)/√(μ(A)·μ(B)).
    """
    for a in range(n):
        row = factor[a, a:n]
        for b in range(len(row)):
            row[b] = 1 / (root_mass[a] * root_mass[a + b])
        for j in range(len(lower)):
            lows, highs = lower[j, a:n], upper[j, a:n]
            for b in range(len(row)):
                row[b] *= min(lows[0], lows[b]) + min(highs[0], highs[b])
        for c in range(a):
            loading, earlier = factor[c, a], factor[c, a:n]
            for b in range(len(row)):
                row[b] -= loading * earlier[b]
        scale = 1 / np.sqrt(row[0]) if row[0] > _SAME_CELL else 0.0
        for b in range(len(row)):
            row[b] *= scale


@kernel
def _draw_labels(
    eta: Array, values: tuple[float, float], field: Array, log_ratio: Array, rng: np.random.Generator
) -> Array:
    """Return exponentially tilted labels, (training points, draws), and fill `log_ratio`, (LEVELS, draws).

    A label is the second of `values` with the chance `eta`, and else the first. Draw r is tilted by
    exp(level·field·label), with level = r mod LEVELS and a `field` for each training point. `log_ratio` arrives as
    zeros, and gets the logarithm of each level's density over the true one.
    """
    draws, (low, high) = log_ratio.shape[1], values
    strongest = _STRONGEST_TILT / (high - low)
    labels, chance, pushed = np.empty((len(eta), draws)), np.empty(LEVELS), np.zeros(draws)
    for node in range(len(eta)):
        tilt = min(max(field[node], -strongest), strongest)
        odds, step = eta[node], np.exp((high - low) * tilt)
        for level in range(LEVELS):
            total = odds + 1 - eta[node]
            chance[level], odds = odds / total, odds * step
            if tilt and level:
                log_ratio[level, 0] -= np.log(total) + level * tilt * low
        for r in range(draws):
            labels[node, r] = high if rng.random() < chance[r % LEVELS] else low
            pushed[r] += tilt * labels[node, r]
    for level in range(LEVELS):
        log_ratio[level] = log_ratio[level, 0] + level * pushed
    return labels


@kernel
def draw_sums(
    faces: tuple[Array, Array],
    kinds: tuple[Array, Array],
    moments: tuple[float, Array, Array, tuple[float, float]],
    training: tuple[Array, Array, Array],
    tilt: tuple[Array, Array],
    draws: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Return each cell's count, `draws` draws of its label sum, and the log likelihood ratios of the tilted laws.

    Their shapes are (points, cells), (points, cells, draws) and (points, LEVELS, draws). Draw r is exponentially tilted
    by r mod LEVELS steps, and a ratio is the density after so many steps over the true one.

    `faces` are the (d, points, cells) masses from each test point down to and up to its cells' faces. `kinds` are masks
    of the exact cells, whose labels are drawn one by one, and of the Gaussian cells, whose sums are normal and
    standardised. Only exact cells get counts, and cells of neither kind are left at 0. `moments` are m, the cells'
    masses, their mean labels, and a label's two values. `training` is what `scatter` returns, and η there. `tilt` is a
    direction among the standardised sums, (points, cells), and the length of a step along it, (points,).
    """
    (below, above), (exact, gaussian), (m, p, g, values) = faces, kinds, moments
    (nodes, kept, eta), (push, distance) = training, tilt
    (d, points, n), (low, high) = below.shape, values
    count, sums, log_ratio = np.zeros((points, n)), np.zeros((points, n, draws)), np.zeros((points, LEVELS, draws))
    lower, upper, index, inside = np.empty((d, n)), np.empty((d, n)), np.empty(n, np.int64), np.empty(n, np.bool_)
    factor, deviates, shift = np.empty((n, n)), np.empty((n, draws)), np.empty(n)
    field, starts, total = np.zeros(len(eta)), np.cumsum(kept) - kept, np.empty(draws)
    for i in range(points):
        few = _gather(below, above, i, exact[i], 0, (lower, upper, index))
        cells = _gather(below, above, i, gaussian[i], few, (lower, upper, index))
        root_mass, pushed = np.sqrt(np.maximum(p[i][index[:cells]], TINY)), push[i][index[:cells]]
        if cells > few:
            _factorise(lower, upper, root_mass, cells, factor)

        # The pushed sum, written in the independent labels and deviates, and its variance.
        variance, own, per_label = TINY, range(starts[i], starts[i] + kept[i]), pushed / np.sqrt(1 + m * root_mass**2)
        for node in own if distance[i] else range(0):
            _holders(lower, upper, nodes, node, few, inside)
            for t in range(few):
                field[node] += inside[t] * per_label[t]
            variance += field[node] ** 2 * (high - low) ** 2 * eta[node] * (1 - eta[node])
        for a in range(few, cells):
            shift[a] = np.sum(factor[a, a:cells] * pushed[a:])
            variance += shift[a] ** 2
        scale = distance[i] / max(variance, _LEAST_VARIANCE * np.sum(pushed**2) + TINY)

        labels = _draw_labels(eta[own.start : own.stop], values, scale * field[own.start : own.stop], log_ratio[i], rng)
        for node in own:
            _holders(lower, upper, nodes, node, few, inside)
            for t in range(few):
                if inside[t]:
                    tree = index[t]
                    count[i, tree] += 1
                    for r in range(draws):
                        sums[i, tree, r] += labels[node - own.start, r]

        for a in range(cells if cells > few else 0):
            t, pivot, total[:] = index[a], factor[a, a], 0.0
            sd = np.sqrt(m * (1 + (low + high) * g[i, t])) * root_mass[a]  # of the sum, if N were Poisson
            for c in range(a):
                loading = factor[c, a]
                for r in range(draws):
                    total[r] += loading * deviates[c, r]
            for r in range(draws):
                if a < few:
                    standard = (sums[i, t, r] - m * p[i, t] * g[i, t]) / sd
                    deviates[a, r] = (standard - total[r]) / pivot if pivot else 0.0
                    continue
                deviates[a, r] = rng.standard_normal() + r % LEVELS * scale * shift[a]
                sums[i, t, r] = total[r] + pivot * deviates[a, r]
                for level in range(LEVELS):
                    moved = level * scale * shift[a]
                    log_ratio[i, level, r] += moved * (deviates[a, r] - moved / 2)
    return count, sums, log_ratio
