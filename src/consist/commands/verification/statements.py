"""The experiments that `verify` runs, and the statements that it reads from each."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from consist.analysis import bounds
from consist.analysis.diagnostics import by_replicate, sampled_cells
from consist.analysis.replicates import column
from consist.analysis.rows import Row, start_of_row
from consist.commands.verification.verdicts import Check
from consist.common.arrays import Array
from consist.records.plan import Curve, Point
from consist.records.stored import StoredRun, plan_points
from consist.rules import exact


def _where(curve: Curve, point: Point) -> Row:
    """Return the columns that say which case a check is: curve, rule, d, engine, m and k."""
    return start_of_row(curve) | {"engine": curve.engine, "m": point.m, "k": point.values.get("k")}


def _excess(stored: StoredRun, curve: Curve, point: Point) -> Array:
    """Return the curve's excess risks at the sample size `point.m`, of shape (replicates,)."""
    return column(stored.replicates(curve, point), "excess")


def _points(stored: StoredRun) -> Iterator[tuple[Curve, Point, Row, dict[str, Array]]]:
    """Yield (curve, point, columns, values) for each curve at each m.

    The columns identify the case in verify.csv. The values are each diagnostic's, by name, with shape (replicates,).
    """
    for curve, point in plan_points(stored.plan):
        yield curve, point, _where(curve, point), by_replicate(point, stored.diagnostics(curve, point))


def coin(stored: StoredRun) -> Iterator[Check]:
    """Yield checks of Lemma 6.4, E|mean of m Bernoulli(p) − p| ≤ √(p(1 − p)/m), from a run with one cell and η ≡ p."""
    for curve, point, where, measured in _points(stored):
        known = bounds.mean_deviation(curve.columns["p"], point.m)
        yield Check("verify.lemma64_coin", where, measured["estimation_error"], known.bound, known.exact)


def errors(stored: StoredRun) -> Iterator[Check]:
    """Yield checks of the three bounds in the proof of Theorem 6.4, which split the excess into its two errors."""
    for curve, point, where, measured in _points(stored):
        total, estimation = measured["plug_in_error"], measured["estimation_error"]
        yield Check("verify.theorem64_plug_in", where, _excess(stored, curve, point), 2 * total)
        parts = estimation + measured["approximation_error"]
        yield Check("verify.theorem64_triangle", where, total, parts)
        counts = sampled_cells(stored.diagnostics(curve, point), "counts")
        for t in 4, 100:
            bound = bounds.estimation_bound(counts, t).mean(axis=1)
            yield Check("verify.theorem64_estimation", where, estimation, bound, t=t)


def trees(stored: StoredRun) -> Iterator[Check]:
    """Yield checks of Theorem 6.4's bounds, and of Theorem 6.5's on a random tree's counts, depths and sides."""
    yield from errors(stored)
    for curve, point, where, measured in _points(stored):
        known = point.known
        for t, name in (1, "empty_cell"), (10, "count_below_10"), (100, "count_below_100"):
            if (known[name].bound or 1) < 1:
                yield Check("verify.theorem65_counts", where, measured[name], known[name].bound, t=t)
        for statement, name in [
            ("verify.theorem65_depth", "depth"),
            ("verify.theorem65_depth_variance", "depth_variance"),
            ("verify.theorem65_side", "side"),
            ("verify.theorem65_side_squared", "side_squared"),
            ("verify.theorem65_volume", "volume"),
        ]:
            kind: Any = "lower" if name == "depth" else "upper"
            yield Check(statement, where, measured[name], known[name].bound, known[name].exact, kind)
        if (k := point.values["k"]) <= 10**4:
            mean, tail = exact.harmonic(k), exact.depth_tail(k)
            far = np.abs(sampled_cells(stored.diagnostics(curve, point), "depths") - mean) >= mean / 2
            yield Check("verify.theorem65_depth_tail", where, far.mean(axis=1), tail.bound, tail.exact)


def false_forms(stored: StoredRun) -> Iterator[Check]:
    """Yield checks of two false claims that circulate in notes on the proof, and of their corrections.

    One says that a cell is never empty, and one that the bound on its mean side is an equality. A tree with one cut and
    one training point refutes both.
    """
    for _, point, where, measured in _points(stored):
        empty, side = measured["empty_cell"], measured["side"]
        value, bound = point.known["empty_cell"]
        yield Check("verify.trap1_false", where, empty, 0.0, kind="false_bound", t=1)
        yield Check("verify.trap1_right", where, empty, bound, value, t=1)
        value, bound = point.known["side"]
        yield Check("verify.trap2_false", where, side, bound, kind="false_equality")
        yield Check("verify.trap2_right", where, side, bound, value)


def forests(stored: StoredRun) -> Iterator[Check]:
    """Yield checks of Lemma 6.5: a forest's excess is at most twice that of its single tree."""
    for forest in (curve for curve in stored.plan.curves if curve.rule == "random_forest"):
        same = (forest.problem, "random_tree", forest.settings["bootstrap"])
        tree = next(c for c in stored.plan.curves if (c.problem, c.rule, c.settings["bootstrap"]) == same)
        for point, single in zip(forest.points, tree.points, strict=True):
            values, bound = _excess(stored, forest, point), 2 * _excess(stored, tree, single)
            yield Check("verify.lemma65_forest", _where(forest, point), values, bound)


def limits(stored: StoredRun) -> Iterator[Check]:
    """Yield checks that each curve's excess falls to a quarter of its first value, since no run can measure a limit."""
    for curve in stored.plan.curves:
        first, last = (_excess(stored, curve, point) for point in curve.points)
        statement = "verify.theorem64_consistent" if curve.rule == "partition" else "verify.theorem65_consistent"
        yield Check(statement, _where(curve, curve.points[1]), last, first / 4, kind="limit")


_SMOOTH = {"eta": "0.15 + 0.8*mean(x)^2", "test_points": 256}
_TREES = _SMOOTH | {"d": [1, 2, 5], "rules": "random_tree"}
_BOTH = {"bootstrap": [False, True]}
EXPERIMENTS: list[tuple[dict[str, Any], Callable[[StoredRun], Iterator[Check]]]] = [
    (_TREES | {"m": [100, 20_000], "k": [10, 300, 10**4], "replicates": 400}, trees),
    (_TREES | {"m": 10**12, "k": [300, 10**6], "engine": "cells"}, trees),
    (_SMOOTH | {"d": [1, 2], "m": [100, 20_000], "k": [10, 300], "rules": "partition"}, errors),
    (_SMOOTH | {"d": 1, "m": 1, "k": 1, "rules": "random_tree", "replicates": 1000}, false_forms),
    (
        {"eta": "p", "params": {"p": [0.2, 0.5]}, "d": 1, "m": [1, 10, 1000], "test_points": 1, "replicates": 400}
        | {"rules": {"partition": {"bins": 1}}},
        coin,
    ),
    (
        _SMOOTH | {"eta": "0.3 + s*x1", "params": {"s": [0, 0.5]}, "d": 2, "m": [30, 1000], "n_trees": [2, 25]}
        | {"rules": [{"random_tree": _BOTH}, {"random_forest": _BOTH}], "replicates": 200, "diagnostics": False},
        forests,
    ),
    (
        _SMOOTH | {"d": 2, "m": [100, 10**12], "n_trees": 25, "engine": "cells", "test_points": 2048}
        | {"diagnostics": False},
        limits,
    ),
]  # fmt: skip
