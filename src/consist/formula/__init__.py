"""Formulas: text to a tree, and a tree to numbers. Nothing here runs the user's text as code.

`parser` makes the tree. `scalars` evaluates it in exact decimals, `arrays` at many points, and `enclosures` on boxes.
"""

from consist.formula.arrays import evaluate, in_dimension
from consist.formula.parser import parse
from consist.formula.powers import doubtful_powers, show_beyond_doubt
from consist.formula.scalars import bind, count, minus, number
from consist.formula.tree import FUNCTIONS, Tree, canonical, may_jump, show, variables

__all__ = [
    "FUNCTIONS", "Tree", "bind", "canonical", "count", "doubtful_powers", "evaluate", "in_dimension", "may_jump",
    "minus", "number", "parse", "show", "show_beyond_doubt", "variables",
]  # fmt: skip
