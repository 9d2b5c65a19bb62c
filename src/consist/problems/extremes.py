"""The least and the largest value of a formula in independent uniforms, if it is bounded.

Interval arithmetic can prove that a formula is bounded, but its ends are loose: it gives 4·u1·(1 − u1) the range
[0, 4]. So the ends come from a search among the formula's own values.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.streams import stream
from consist.formula import intervals

# The search, set by hand; tests/test_laws_of_x.py checks it on formulas whose ends are known.
_CANDIDATES = 2**14  # random points, of which the highest become starts
_STARTS, _TRIES, _ROUNDS = 16, 32, 96  # climbs, moves that each tries in a round, and rounds of ever shorter moves
_NEAR, _NEARER = 1e-9, 1e-14  # to a face of the cube of uniforms, or to a pole inside it
_SETTLED = 1e-3  # of the range: ends that move less than this from _NEAR to _NEARER are finite
_UNIT = intervals.Interval(np.float64(0), np.float64(1))


def evaluate(tree: formula.Tree, names: tuple[str, ...], u: Array) -> Array:
    """Return the formula's values, shape (n,), at n points u, whose row i is the uniform names[i]."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(formula.evaluate(tree, dict(zip(names, u, strict=False))), u.shape[1:])


@lru_cache(1024)
def extremes(tree: formula.Tree) -> tuple[float, float] | None:
    """Return the least and the largest value of a formula in u1, u2, …, or None if it seems unbounded."""
    if not formula.variables(tree):
        return (float(formula.number(tree)),) * 2
    # floor(3·u1) is 3 only on a face, which has no mass.
    low, high = _ends(tree, _NEARER if formula.may_jump(tree) else 0)
    with np.errstate(all="ignore"):
        proved = np.isfinite(_range(tree)[:2]).all()
    if not proved:  # it may still be bounded, as u1/(u1 + u2) is; then its ends settle
        near = _ends(tree, _NEAR)
        low, high = _ends(tree, _NEARER)
        if not abs(high - near[1]) + abs(low - near[0]) <= _SETTLED * (near[1] - near[0]):
            return None
    if not 0 < high - low < math.inf:
        return (low, high) if low == high else None
    return _rounded(low, high - low), _rounded(high, high - low)


def _rounded(end: float, width: float) -> float:
    """Return the round number within 1e-7·width of `end`, an estimated end of a range, or else `end` itself."""
    rounded = round(end, 4 - math.floor(math.log10(width)))
    return rounded + 0.0 if abs(rounded - end) < 1e-7 * width else end


def _range(tree: formula.Tree) -> intervals.Interval:
    """Return an interval that holds all values of a formula whose variables lie in [0, 1]."""
    if isinstance(tree, tuple):
        return intervals.OPERATIONS[tree[0]](*map(_range, tree[1:]))
    return _UNIT if isinstance(tree, str) else intervals.constant(float(tree))


def _ends(tree: formula.Tree, edge: float) -> tuple[float, float]:
    """Return the least and the largest value of a formula that a search finds with its uniforms in [edge, 1 − edge]."""
    return -_largest(("neg", tree), edge), _largest(tree, edge)


def _largest(tree: formula.Tree, edge: float) -> float:
    """Return the largest value of a formula that a search finds with its uniforms in [edge, 1 − edge]."""
    names = tuple(sorted(formula.variables(tree)))
    return highest_point(partial(evaluate, tree, names), len(names), edge)[1]


def highest_point(function: Callable[[Array], Array], k: int, edge: float = _NEARER) -> tuple[Array, float]:
    """Return the highest point found in [edge, 1 − edge]^k, shape (k,), and the function's value there.

    The method is random hill climbing, in ever shorter steps, from the highest of many random points. `function` maps
    points of shape (k, n) to values of shape (n,).
    """
    rng, every = stream("extremes"), np.arange(_STARTS)

    def heights(u: Array) -> Array:
        """Return the values at points u of shape (k, …), with −∞ for NaN."""
        return np.asarray(np.fmax(function(u.reshape(k, -1)), -np.inf).reshape(u.shape[1:]))

    u = np.clip(rng.uniform(-0.1, 1.1, (k, _CANDIDATES)), edge, 1 - edge)
    u = u[:, np.argsort(heights(u), kind="stable")[-_STARTS:]]
    for step in np.r_[np.ones(k), np.geomspace(1, max(edge, _NEARER), _ROUNDS)]:
        shape = k, _STARTS, _TRIES
        moves = step * rng.uniform(-1, 1, shape) * (rng.random(shape) < 1.5 / k)
        moves[:, :, 0] = 0
        tried = np.clip(u[:, :, None] + moves, edge, 1 - edge)
        u = tried[:, every, heights(tried).argmax(axis=1)]
    return u[:, heights(u).argmax()], float(heights(u).max())
