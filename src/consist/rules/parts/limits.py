"""The limit of the excess risk as m → ∞, from what becomes of the cell of x and of the number N(x) of its points.

If the cells shrink, the labels in the cell of x are in the limit independent draws at x itself, as in Cover and Hart
(1967). The excess at x then depends only on η(x) and on the limiting law of N(x), and the level is its mean over X.
If the cells stay the same, the level is their approximation error. A family of rules says which case is its own, and
calls the function for that case. docs/outlook.md has the derivations.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING, cast

import numpy as np

from consist.common.arrays import Array
from consist.formula import Tree
from consist.messages import note
from consist.problems import densities
from consist.problems.base import Problem
from consist.problems.losses import Combine
from consist.records.plan import Limit, Outlook
from consist.rules.parts.endings import NO_LIMIT, TOO_CLOSE, AtInfinity, Ending, Integral, TestPoints, unknown
from consist.rules.parts.learner import Schedule
from consist.rules.parts.resamplers import ALL_POINTS, Bootstrap, Subsample
from consist.rules.parts.schedules import bounds, limit
from consist.rules.parts.sums import Leaves
from consist.rules.parts.theorems import points_seen
from consist.rules.parts.trial import Trial

if TYPE_CHECKING:
    from consist.rules.parts.ensemble import Ensemble
    from consist.rules.parts.partitioner import Partitioner

Volumes = Callable[[int, np.random.Generator], tuple[Array, Array]]  # n draws of a log volume, and their weights

FULL = 10**24  # points in a cell at "m = ∞": its η̂ is then off by 1e-12, so that chance, not rounding, breaks a tie
_NODES = 24  # counts at which a sum over the law of a count is taken: then they are about one standard deviation apart
_MOST_POINTS = 1e12  # expected in a cell, beyond which the Poisson law loses its digits
# For the quadrature of full cells, set by hand: a cell gets over 100 points, and the whole takes about a second.
_FEW_CELLS, _FEW_TREES, _TREES_IN_A_TRIAL = 100, 200, 64
_TRACE = 1e-10  # of the noise: in a cell's mean it is far above rounding, and its square is far below any level
NO_DENSITY = unknown(note("outlook.no_density"))
SHRINK_AND_FILL = Outlook(Limit.VANISHES, note("outlook.shrink_and_fill"))


def trees_and_share(schedule: Schedule) -> tuple[float | None, float | None]:
    """Return the limits as m → ∞ of the number of trees, and of the share of the m points that each tree sees.

    Either is None if it has no limit, or none was found.
    """
    return limit(schedule.get("n_trees", Decimal(1))), limit(("/", points_seen(schedule)[1], "m"))


def settled_by_size(
    forest: "Ensemble", schedule: Schedule, problem: Problem, size: Tree, at_size: Callable[[float], "Partitioner"]
) -> Ending | None:
    """Return the limit of a forest's excess, for cuts that ignore the data, if the trees' size alone decides it.

    `size` is the parameter that refines the cells, such as k or the number of bins, as a formula in m. `at_size` gives
    the partitioner at a constant size. If the size has a finite limit, the result is the forest of that size at a huge
    m. If it tends to ∞ the cells shrink, and unless X is discrete the result is None: the limit then depends on the
    number of points in a cell, which the caller must work out.
    """
    (n, share), seen, last = trees_and_share(schedule), limit(points_seen(schedule)[1]), limit(size)
    if last == math.inf:  # on an atom, the cell of x keeps all points that equal x
        on_atoms = seen == math.inf and densities.is_discrete(problem)
        return full_or_empty(forest, schedule, problem, 0) if on_atoms else None
    if last is None or last < 0 or seen is None or n is None or share is None:
        return NO_LIMIT
    forest = replace(forest, partitioner=at_size(last))
    cells = forest.partitioner.mean_leaves(problem.d)
    same = _at_infinity(forest, n, share, FULL * math.ceil(cells) if seen == math.inf else int(seen), cells)
    few = seen == math.inf and cells <= _FEW_CELLS and n <= _FEW_TREES
    return same._replace(quadrature=partial(_over_test_points, forest, int(n))) if few else same


def _at_infinity(forest: "Ensemble", n: float, share: float, points: int, cells: float) -> AtInfinity:
    """Return the forest with n trees, and the huge m at which its excess stands for its limit.

    Each tree sees `points` training points, which are this `share` of m, and has `cells` cells on average.
    """
    m = points * round(10**12 / max(share, 1e-12)) // 10**12  # a share of 1e-12 stands for 0
    resampler = Subsample(points) if share < 1 else forest.resampler if forest.resampler == Bootstrap() else ALL_POINTS
    count = cast(int, int(n) if n < math.inf else n)
    return AtInfinity(replace(forest, resampler=resampler, n_trees=count, forest=False), m, cells)


def _over_test_points(forest: "Ensemble", n: int, trial: Trial) -> float:
    """Return the excess of a forest of n trees as m → ∞ with its cells held fixed, so that each cell knows its mean η.

    That mean is taken over the trial's test points in the cell, and the excess is averaged over several forests.
    """
    problem, votes = trial.problem, forest.combine is Combine.VOTE
    at = TestPoints(problem, forest.loss, trial.test, trial.stream("ties"))
    first, noise = at.eta[..., :1], problem.response.columns(problem.draw_y(at.rng, at.x)) - at.eta
    rows, forests = np.atleast_2d(at.eta - first + _TRACE * noise), math.ceil(_TREES_IN_A_TRIAL / n)

    def said(leaves: Leaves) -> Array:
        """Return one tree's vote or estimate at each test point. A trace of the noise lets chance break a tie."""
        leaf = leaves.in_order(leaves.leaf)
        means = np.array([np.bincount(leaf, row)[leaf] for row in rows]) / np.bincount(leaf)[leaf]
        estimate = first + means.reshape(at.eta.shape)
        return forest.loss.vote(1, estimate) if votes else np.asarray(estimate)

    trees = map(said, forest.partitioner.grow(trial, range(n * forests), ALL_POINTS))
    return fmean(at.excess(reduce(np.add, islice(trees, n), 0 * at.eta) / n, votes).mean() for _ in range(forests))


def full_or_empty(forest: "Ensemble", schedule: Schedule, problem: Problem, empty: float) -> Ending:
    """Return the limit of a forest's excess when the cell of x shrinks, and ends with no point or infinitely many.

    `empty` is the limiting probability of no point, independently in each tree. A tree whose cell fills estimates η(x)
    exactly, or votes as the Bayes rule does.
    """
    (n, _), votes = trees_and_share(schedule), forest.combine is Combine.VOTE
    decides = forest.loss.combine is Combine.VOTE  # the loss is that of a label, so it jumps at a tie
    if empty == 0 and (decides or not votes):
        return SHRINK_AND_FILL
    if empty > 0 and not densities.has_density(problem):
        return NO_DENSITY
    if n is None:
        return NO_LIMIT
    if decides and n == math.inf and empty == (0.5 if votes else 1):
        return unknown(note("outlook.tends_to_a_tie"))

    def excess(share: Array | float, at: TestPoints) -> Array:
        """Return the (n,) excess if the cell of x is empty in this share of the trees, or NaN where a tie hides it."""
        none, full = at.empty(votes), at.full(votes)
        found = at.excess(none + (1 - share) * (full - none), votes)
        if votes and n > 1 and empty < 1:  # at a tie, full trees vote by chance, and not independently of each other
            found[at.tied() & (at.excess(none, votes) + at.excess(full, votes) > 0)] = np.nan
        return found

    if empty in (0, 1):
        return Integral(note("outlook.end_empty" if empty else "outlook.votes"), partial(excess, empty))
    reason = note("outlook.full_or_empty", empty=empty)
    if n == math.inf:
        return Integral(reason, partial(excess, empty))

    def level(at: TestPoints) -> Array:
        """Return an unbiased estimate of the (n,) excess, over the binomial number of trees whose cell is empty."""
        from scipy.special import gammaln

        counts, step = _counts(np.full(at.x.shape[1], n * empty), math.sqrt(n * empty * (1 - empty)), at.rng)
        full = np.maximum(n - counts, 0)
        ways = gammaln(n + 1) - gammaln(counts + 1) - gammaln(full + 1)
        chances = (counts <= n) * np.exp(ways + counts * math.log(empty) + full * math.log1p(-empty))
        return np.asarray(step * sum(p * excess(j / n, at) for j, p in zip(counts, chances, strict=True)))

    return Integral(reason, lambda at: excess(0, at) + excess(1, at), [level])


def equal_volumes(n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return n log volumes of 0 and n importance weights of 1: the `Volumes` of cells that all have one size."""
    return np.zeros(n), np.ones(n)


def poisson_counts(
    forest: "Ensemble", schedule: Schedule, problem: Problem, cells: Tree, volumes: Volumes = equal_volumes, *,
    apart: bool = False, with_side: Callable[[int], "Partitioner"] | None = None,
) -> Ending:  # fmt: skip
    """Return the limit of a forest's excess when the cell of x shrinks, and its count N(x) is near Poisson.

    The cell has the volume V/`cells`, where `cells` is a formula in m and `volumes` draws log V. Then N(x) tends to
    Poisson(c·g(x)·V), where g is the density of X, and c is the limit of a tree's points over `cells`.

    `apart` says that two trees share ever fewer points, as their cells differ in shape. Most forests have no simple
    sum, but their cells look alike at every scale. So their limit is computed at a huge m, with the partitioner
    `with_side(s)`, whose cells have sides near 1/s. Without `with_side` it is unknown.
    """
    low, high = bounds(("/", points_seen(schedule)[1], cells))
    if low == math.inf or high == 0:
        return full_or_empty(forest, schedule, problem, float(high == 0))
    if not 0 < low <= high < math.inf:
        return NO_LIMIT
    if high > _MOST_POINTS / 1000:  # room for a large density, or a large cell
        return TOO_CLOSE
    if not densities.knows_density(problem):
        return NO_DENSITY
    (n, share), squared = trees_and_share(schedule), forest.loss.combine is Combine.AVERAGE
    if n is None or share is None:
        return NO_LIMIT
    reason = note("outlook.few_points", c=low) if low == high else note("outlook.swings", low=low, high=high)
    votes, resampled = squared and forest.combine is Combine.VOTE, forest.resampler == Bootstrap()
    share = 0 if apart and not resampled else share
    inner = np.geomspace(low, high, min(1 + round(2 * math.log2(high / low)), 7))[1:-1]  # about two for each doubling
    ratios = sorted({low, *inner, high})

    def possible(at: TestPoints) -> Array:
        """Return (n,) values, positive where the limit is: the cells may all be empty, or all hold one point."""
        return at.excess(at.empty(votes)) + at.of_neighbors(1) / (1 if share else n)

    if votes or resampled or not (n == 1 or (squared and not share)):  # under squared loss only pairs of trees matter
        if not with_side or (apart and resampled and n > 1) or (n == math.inf and not share):
            return unknown(note("outlook.few_points_shared"))
        side = 10 ** min(max(200 // problem.d, 12), 30)  # as far as floats allow
        tiny, count = replace(forest, partitioner=with_side(side)), side**problem.d
        far = [_at_infinity(tiny, n, share, int(Decimal(c) * count), math.inf) for c in ratios]
        return Integral(reason, possible, far)

    def level(c: float, at: TestPoints) -> Array:
        """Return an unbiased estimate of the (n,) limiting excess, if a tree has c points for each cell.

        With n trees it is 1/n of one tree's excess, plus 1 − 1/n of the term for two trees whose cells are both empty.
        """
        from scipy.special import gammaln

        log_mean = math.log(c) + densities.log_density(problem, at.x)
        (one, weight), (other, other_weight) = (volumes(len(log_mean), at.rng) for _ in range(2))
        mean, other_mean = (np.exp(np.clip(log_mean + volume, -700, math.log(_MOST_POINTS))) for volume in (one, other))
        counts, step = _counts(mean, np.sqrt(mean), at.rng)
        chances = step * (counts > 0) * np.exp(counts * np.log(mean) - mean - gammaln(counts + 1))
        empty = np.exp(-mean) * at.excess(at.empty())
        tree = empty + sum(p * at.of_neighbors(np.maximum(j, 1)) for j, p in zip(counts, chances, strict=True))
        return np.asarray(weight * (tree / n + (1 - 1 / n) * empty * np.exp(-other_mean) * other_weight))

    return Integral(reason, possible, [partial(level, c) for c in ratios], on_all_axes=True)


def _counts(mean: Array, sd: Array | float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return (nodes, n) evenly spaced counts that span each of n laws with this mean and sd, and the (n,) spacings.

    The first is random, so the spacing times a sum over them is an unbiased estimate of the sum over all counts
    (systematic sampling). The spacing is odd, since ties make even counts differ from odd ones. The counts reach 12 sd
    down, because a rare error comes from a cell with few points.
    """
    low, high = np.maximum(np.floor(mean - 12 * sd), 0), mean + 7 * sd + 7
    step = 2 * np.ceil(((high - low) / _NODES - 1) / 2) + 1
    return low + np.floor(rng.random(len(mean)) * step) + step * np.arange(_NODES)[:, None], step
