"""What the theory needs to know of the law of X: whether it has a density, and which, or else only atoms.

Where a law is given by formulas in uniforms u1, u2, …, the answers come from how the formulas are written. False means
that we cannot show the property, and not that the law lacks it.
"""

import math

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.formula import Tree, variables
from consist.problems.base import Problem
from consist.problems.extremes import evaluate
from consist.problems.general import GeneralProblem
from consist.problems.joint import Coordinate, Formulas
from consist.problems.marginals import EDGE, Marginal
from consist.problems.mixtures import Mixture
from consist.problems.product import ProductProblem

_ANALYTIC = ("+", "-", "*", "/", "neg", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "sigmoid")
_STEPS = ("floor", "ceil", "sign", "<", "<=", ">", ">=", "==", "!=", "and", "or", "not")
_STEP = 1e-6  # of a central difference, whose error is then near 1e-10
_LEAST_SINGULAR_VALUE = 1e-5  # of a Jacobian with unit rows that has full rank; far above that error


def knows_density(problem: Problem) -> bool:
    """Return whether X's density can be evaluated: the coordinates have named laws, or X is a Gaussian mixture."""
    return isinstance(problem, ProductProblem | Mixture)


def log_density(problem: Problem, x: Array) -> Array:
    """Return log g, shape (n,), at the (d, n) points x, where g is the density of X mapped into the unit cube."""
    if isinstance(problem, Mixture):
        of_x = np.logaddexp.reduce([component.log_density(x) for component in problem.components])
        return np.asarray(of_x + np.log(math.sqrt(np.pi / 2) * (1 + x * x)).sum(axis=0))  # the Jacobian of `squash`
    assert isinstance(problem, ProductProblem)
    u = np.clip(problem.cube(x), 1e-200, 1 - EDGE)
    reach = 1e-9 * np.minimum(u, 1 - u)
    return np.asarray(np.log(np.maximum(problem.marginal.interval_mass(u, reach) / reach, 1e-300)).sum(axis=0))


def has_density(problem: Problem) -> bool:
    """Return whether X is known to have a density.

    An analytic map whose Jacobian has full rank at one point has it almost everywhere, so its image has a density.
    Steps that are added to it, as in floor(3·u2) + u1, only move parts of that image.
    """
    if (coordinates := _formulas(problem)) is None:
        return knows_density(problem)
    trees = [law for law in coordinates if not isinstance(law, Marginal)]
    names = tuple(sorted(set().union(*map(variables, trees))))
    if len(names) < len(trees) or not all(map(_is_shifted, trees)):
        return False
    u, steps = stream("density").uniform(0.2, 0.8, (len(names), 1)), _STEP * np.eye(len(names))
    jacobian = np.array([evaluate(tree, names, u + steps) - evaluate(tree, names, u - steps) for tree in trees])
    lengths = np.linalg.norm(jacobian, axis=1, keepdims=True)
    sizes = np.array([np.abs(evaluate(tree, names, u)) for tree in trees])
    if not (lengths > _STEP * _LEAST_SINGULAR_VALUE * np.maximum(sizes, 1)).all():  # a constant, up to rounding
        return False
    return bool(np.linalg.svd(jacobian / lengths, compute_uv=False).min() > _LEAST_SINGULAR_VALUE)


def is_discrete(problem: Problem) -> bool:
    """Return whether X is known to take only countably many values."""
    coordinates = _formulas(problem)
    return coordinates is not None and all(not isinstance(law, Marginal) and _is_step(law) for law in coordinates)


def _formulas(problem: Problem) -> list[Coordinate] | None:
    """Return each coordinate's formula in uniforms or its named law, or None if X is not given by formulas."""
    if isinstance(problem, GeneralProblem) and isinstance(problem.law, Formulas):
        return list(problem.law.coordinates)
    return None


def _is_shifted(tree: Tree) -> bool:
    """Return True if a formula in uniforms is a linear combination of analytic functions and step functions."""
    if not isinstance(tree, tuple) or _is_step(tree):
        return True
    scaled = tree[0] in ("*", "/") and not (variables(tree[2]) and (variables(tree[1]) or tree[0] == "/"))
    return all(map(_is_shifted, tree[1:])) if scaled or tree[0] in ("+", "-", "neg") else _is_analytic(tree)


def _is_analytic(tree: Tree) -> bool:
    """Return True if a formula in uniforms has no step and no corner. A root may have one, as √((u1 − ½)²) does."""
    if not isinstance(tree, tuple) or not variables(tree):
        return True
    if tree[0] in ("sqrt", "^"):
        whole = tree[0] == "^" and not isinstance(tree[2], tuple | str) and tree[2] == int(tree[2])
        return (whole or _keeps_its_sign(tree[1])) and all(map(_is_analytic, tree[1:]))
    return tree[0] in _ANALYTIC and all(map(_is_analytic, tree[1:]))


def _keeps_its_sign(tree: Tree) -> bool:
    """Return True if a formula, such as u1 or −2·log(u1), is plainly never 0 for uniforms strictly between 0 and 1."""
    if not isinstance(tree, tuple):
        return bool(tree)
    of_a_uniform = (tree[0] == "log" or tree[:2] == ("-", 1)) and isinstance(tree[-1], str)
    return of_a_uniform or (tree[0] in ("*", "/", "neg") and all(map(_keeps_its_sign, tree[1:])))


def _is_step(tree: Tree) -> bool:
    """Return True if a formula reads its variables only through steps, such as floor(3·u1) or u1 < ½."""
    if not isinstance(tree, tuple):
        return not isinstance(tree, str)
    return tree[0] in _STEPS or all(map(_is_step, tree[2:] if tree[0] == "where" else tree[1:]))
