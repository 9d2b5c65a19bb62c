"""Formulas of the point x, evaluated with NumPy at many points at once."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.formula.intervals import sigmoid
from consist.formula.tree import REDUCTIONS, Tree
from consist.messages import mistake


def _indicator(test: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that gives 1.0 where `test` is true, and 0.0 elsewhere."""
    return lambda *arguments: test(*arguments).astype(float)


_TESTS: dict[str, Callable[..., Any]] = {
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal,
    "!=": np.not_equal, "and": np.logical_and, "or": np.logical_or, "not": np.logical_not,
}  # fmt: skip
# Any other operation is numpy's function of that name.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.mod, "neg": np.negative,
    "^": lambda a, b: a**b,
    "sigmoid": sigmoid,
    "norm": np.linalg.norm,
    **{name: _indicator(test) for name, test in _TESTS.items()},
}  # fmt: skip


def evaluate(tree: Tree, values: Mapping[str, Array]) -> Any:
    """Return the formula's values at n points, shape (n,), or one number if it has no variables.

    `values` holds an array of shape (n,) for each of x1, x2, …, and one of shape (d, n) for x.
    """
    if isinstance(tree, Decimal):
        return np.float64(tree)
    if isinstance(tree, str):
        return values[tree]
    function = _OPERATIONS.get(tree[0]) or getattr(np, tree[0])
    arguments = [evaluate(argument, values) for argument in tree[1:]]
    return function(*arguments, axis=0) if tree[0] in REDUCTIONS else function(*arguments)


def in_dimension(tree: Tree, d: int) -> Tree:
    """Return the formula checked for points with d coordinates, with x replaced by x1 if d = 1.

    A ConfigError refuses a coordinate beyond d, and a bare x that no sum or other reduction turns into a number.
    """
    tree, is_vector = _resolve(tree, d)
    if is_vector:
        raise mistake("formula.bare_x", d=d)
    return tree


def _resolve(tree: Tree, d: int) -> tuple[Tree, bool]:
    """Return the formula as `in_dimension` rewrites it, and whether its value is a vector of d entries, as x is."""
    if tree == "x":
        return ("x1", False) if d == 1 else (tree, True)
    if isinstance(tree, str) and int(tree[1:]) > d:
        raise mistake("formula.beyond_d", name=tree, d=d)
    if not isinstance(tree, tuple):
        return tree, False
    arguments, is_vector = zip(*(_resolve(argument, d) for argument in tree[1:]), strict=True)
    if tree[0] == "*" and Decimal(0) in arguments and not any(is_vector):  # a param at 0 can leave a constant
        return Decimal(0), False
    if tree[0] not in REDUCTIONS:
        return (tree[0], *arguments), any(is_vector)
    if d == 1:
        return ("abs", *arguments) if tree[0] == "norm" else arguments[0], False
    if not is_vector[0]:
        raise mistake("formula.nothing_to_reduce", name=tree[0])
    return (tree[0], *arguments), False
