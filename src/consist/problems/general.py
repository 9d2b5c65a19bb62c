"""Problems given by η(x) and any law of X that we can draw from.

η sees X as it is. Rules on the cube see each coordinate through a fixed increasing map: none if it lies in [0, 1],
a linear one if it is bounded, and `squash` otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from consist.common.arrays import Array
from consist.common.sampling import TINY
from consist.common.streams import stream
from consist.messages import Note
from consist.problems.base import NOISE_OVER_ERROR, PROBE_POINTS, Problem, squash
from consist.problems.joint import Ends, JointLaw
from consist.problems.marginals import Marginal
from consist.problems.product import ProductProblem, in_words

_BATCH, PROBES = 2**14, 2**18  # points for the means of η over cells: at a time, and at most
_FEWEST_HITS = 16  # points in the median cell, below which their variance says too little; set by hand
_FAR = 3  # times the largest gap around a draw; a corner of the support can be twice as far from all draws
# 100 × 0.29 is 28.999…, so rounding alone would put that atom in the cell below its face. We lift it over.
_LIFT = 1 + 1e-13


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralProblem(Problem):
    """A problem whose coordinates may be dependent, have atoms, or come from a Python function."""

    law: JointLaw
    eta_of: Problem  # gives η; its own law of X is not used
    spans: list[Ends]  # of each coordinate: the interval that is mapped onto [0, 1]

    def eta(self, x: Array) -> Array:
        return self.eta_of.eta(x)

    def one_class(self, j: int) -> Self:
        eta_of = self.eta_of.one_class(j)
        return replace(super().one_class(j), eta_of=eta_of, constant=eta_of.constant)

    def in_support(self, x: Array) -> Array:
        """Return whether each point is within the law's ends, and about as near to a draw of X as other draws are.

        This estimates the support from draws, so it can also rule out a point that X very rarely comes near.
        """
        from scipy.spatial import KDTree

        drawn = self.cube(self.law.draw(stream("probe"), PROBE_POINTS)).T
        tree = KDTree(drawn)
        usual = tree.query(drawn, k=2)[0].max()
        low, high = np.array([ends or (-np.inf, np.inf) for ends in self.law.ends()], float).T[..., None]
        near = tree.query(self.cube(x).T)[0] <= _FAR * usual + 1e-9
        return np.asarray(near & ((low <= x) & (x <= high)).all(axis=0))

    def atoms(self) -> list[int]:
        """Return the coordinates, counted from 0, that have an atom: three of many draws are equal. Rounding can make
        two.
        """
        x = np.sort(self.law.draw(stream("probe"), min(2**14, 2**21 // self.d)), axis=1)
        return np.flatnonzero((x[:, 2:] == x[:, :-2]).any(axis=1)).tolist()

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        x = self.law.draw(rng, n)
        return x, self.draw_y(rng, x)

    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points of X's law, shape (d, n): Sobol points if formulas give it, and else independent draws."""
        return self.law.points(rng, n)

    def cube(self, x: Array) -> Array:
        """Return the (d, n) points x mapped into the unit cube: linearly where bounded, and else by `squash`."""
        u = np.empty(x.shape)
        for j, span in enumerate(self.spans):
            if span is None:
                u[j] = squash(x[j])
            else:
                low, high = span
                u[j] = (x[j] - low + 1e-15 * abs(low)) * (_LIFT / (high - low))
        return np.asarray(np.clip(u, 0, 1, out=u))

    def _cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Return the mean of η over the Monte Carlo points that fall in each box, shape (n,).

        It is NaN for a box that no point falls in, and for all boxes if the points are too few for the precision.
        """
        sums, most, wanted = np.zeros((3, low.shape[1])), PROBES // _BATCH, (noise / NOISE_OVER_ERROR) ** 2
        for batches in range(1, most + 1):
            x = self.law.points(rng, _BATCH)
            sums += _sums_in_boxes(self.cube(x), self.eta(x) - self.level, low, low + width)
            hits, (mean, square) = sums[0], sums[1:] / np.maximum(sums[0], 1)
            variance = np.maximum(square - mean**2, 0) / np.maximum(hits - 1, 1)
            # How many times as many points it would take, for enough hits and for a small enough error.
            shortfall = max(_FEWEST_HITS / max(np.median(hits), 0.1), np.mean(variance / np.maximum(wanted, TINY)))
            if shortfall <= 1:
                return np.where(hits > 0, mean + self.level, np.nan)
            if batches * shortfall > 2 * most:
                break
        return np.full(low.shape[1], np.nan)


def _sums_in_boxes(u: Array, eta: Array, low: Array, high: Array) -> Array:
    """Return the totals of 1, η and η² over the points u in each of n boxes, shape (3, n).

    A box holds its lower faces, and its upper ones only at the cube's edge. The points u have shape (d, points), `eta`
    has their values, and the corners have shape (d, n).
    """
    high = np.where(high > 1 - 1e-15, np.inf, high)
    order = np.argsort(u[0])
    u, eta = u[:, order], eta[order]
    sums = np.empty((3, low.shape[1]))
    for i, (start, stop) in enumerate(np.searchsorted(u[0], [low[0], high[0]]).T):
        cut = np.flatnonzero((low[:, i] > 0) | (high[:, i] < np.inf))
        slab = u[cut, start:stop]
        inside = eta[start:stop][((slab >= low[cut, i, None]) & (slab < high[cut, i, None])).all(axis=0)]
        sums[:, i] = len(inside), inside.sum(), inside @ inside
    return sums


def _span(ends: Ends) -> Ends:
    """Return the interval to map linearly onto [0, 1] for a coordinate whose least and largest values are `ends`.

    It is (0, 1) if they lie within that, and None if the coordinate is unbounded.
    """
    if ends is None:
        return None
    low, high = ends
    if low >= 0 and high <= 1:
        return 0, 1
    return ends if low < high else (low - max(abs(low), 1), low + max(abs(low), 1))  # a constant sits in the middle


def under(law: Marginal | JointLaw, build: Callable[[Marginal], ProductProblem]) -> ProductProblem | GeneralProblem:
    """Return the problem in which X has this law, and η is that of the problem that `build` makes from a marginal."""
    if isinstance(law, Marginal):
        return build(law)
    problem, spans = build(Marginal()), [_span(ends) for ends in law.ends()]
    return GeneralProblem(
        d=problem.d,
        key=f"{problem.key} | under {law.key()}",
        text=in_words(cast(Note, dict(problem.text.values)["eta"]), law),
        response=problem.response,
        code=law.code(),
        bounded=all(span == (0, 1) for span in spans),
        constant=problem.constant,
        continuous=problem.continuous,
        closed_form=None if problem.constant is None else problem.closed_form,
        law=law,
        eta_of=problem,
        spans=spans,
    )
