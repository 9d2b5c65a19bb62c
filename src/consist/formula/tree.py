"""A parsed formula: a number, a variable's name, or (operation, *arguments)."""

from decimal import Decimal
from typing import Any

Tree = Decimal | str | tuple[Any, ...]

CONSTANTS = {
    "pi": Decimal("3.14159265358979323846264338327950288419716939937510"),
    "e": Decimal("2.71828182845904523536028747135266249775724709369995"),
}
REDUCTIONS = ("sum", "mean", "prod", "norm", "min", "max")
_UNARY = ("abs", "sign", "floor", "ceil", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh")
# The number of arguments of each function; min and max also take several.
FUNCTIONS = dict.fromkeys((*_UNARY, "sigmoid", *REDUCTIONS), 1) | {"where": 3, "clip": 3}


def variables(tree: Tree) -> set[str]:
    """Return the names of the variables in a formula."""
    if isinstance(tree, tuple):
        return set().union(*map(variables, tree[1:]))
    return {tree} if isinstance(tree, str) else set()


def may_jump(tree: Tree) -> bool:
    """Return whether the formula uses an operation that can make it discontinuous."""
    steps = ("<", "<=", ">", ">=", "==", "!=", "and", "or", "not", "where", "%", "sign", "floor", "ceil")
    return isinstance(tree, tuple) and (tree[0] in steps or any(map(may_jump, tree[1:])))


def canonical(tree: Tree) -> str:
    """Return a text that does not depend on how the formula was spelt, for the store's keys."""
    if isinstance(tree, tuple):
        return f"{tree[0]}({','.join(map(canonical, tree[1:]))})"
    return tree if isinstance(tree, str) else repr(float(tree))


# How tightly each operator binds, as in Python.
_STRENGTH = {"or": 1, "and": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "neg": 7, "^": 8}
_STRENGTH |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 4)


def show(tree: Tree, within: float = 0) -> str:
    """Return the formula in one standard spelling, which parses back to the same value.

    It is put in brackets if it binds less tightly than `within`, the strength of the operator around it.
    """
    if isinstance(tree, str):
        return tree
    if isinstance(tree, Decimal):
        name = next((name for name, value in CONSTANTS.items() if value == tree), None)
        whole = tree == tree.to_integral_value() and abs(tree) < 10**40
        return name or (str(int(tree)) if whole else repr(float(tree)).replace("inf", "1e999"))
    operation, *arguments = tree
    if operation not in _STRENGTH:
        return f"{operation.removesuffix('imum')}({', '.join(map(show, arguments))})"
    strength = _STRENGTH[operation]
    if len(arguments) == 1:
        text = ("-" if operation == "neg" else "not ") + show(arguments[0], strength)
    else:
        left = show(arguments[0], strength + (0.5 if strength in (4, 8) else 0))
        right = show(arguments[1], strength + (0 if operation == "^" else 0.5))
        text = f"{left} {operation} {right}" if strength <= 5 else f"{left}{operation}{right}"
    return f"({text})" if strength < within else text
