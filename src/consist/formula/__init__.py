"""Formulas: text to a tree, and a tree to numbers. Nothing here runs the user's text as code."""

from consist.formula.arrays import evaluate, in_dimension
from consist.formula.parser import parse
from consist.formula.scalars import bind, count, number
from consist.formula.tree import FUNCTIONS, Tree, canonical, may_jump, show, variables

__all__ = [
    "FUNCTIONS", "Tree", "bind", "canonical", "count", "evaluate", "in_dimension", "may_jump", "number", "parse",
    "show", "variables",
]  # fmt: skip
