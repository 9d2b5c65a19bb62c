"""The decorators that turn a user's function into a rule or a problem."""

from functools import partial
from itertools import starmap
from typing import Any

from consist.common.parameters import Values
from consist.plugins.parameters import Default, declare
from consist.plugins.problems import from_callable
from consist.plugins.recording import record as record
from consist.plugins.rules import Function, UserRule
from consist.problems.base import NamedProblem


def partition_rule(function: Function | None = None, /, **defaults: Default) -> Any:
    """Make a rule of `f(X, y, rng, **parameters)`, which returns a function from rows of X to their cells.

    Each keyword declares a parameter by its default: an int for a count, a float for a real number, a bool for a
    flag, a word for text. A formula in m and d is a count, unless it falls as m grows or never passes 1. A pair such as
    `(float, "log(m)")` states the kind.
    """
    return _rule(defaults, True, function) if function else partial(_rule, defaults, True)


def classifier_rule(function: Function | None = None, /, **defaults: Default) -> Any:
    """Make a rule of `f(**parameters)`, which returns a classifier with `fit` and `predict`.

    Its labels are −1 and +1, or 0 and 1 with `zero_one_labels=True`.
    """
    return _rule(defaults, False, function) if function else partial(_rule, defaults, False)


def eta_problem(function: Function | None = None, /, **defaults: Default) -> Any:
    """Make a problem of `f(X, **parameters)`, which returns η at each row of X."""
    if function is None:
        return partial(eta_problem, **defaults)
    parameters = tuple(starmap(declare, defaults.items()))
    return NamedProblem(function.__name__, "", partial(from_callable, function), parameters, takes_marginal=True)


def _rule(defaults: Values, partitions: bool, function: Function) -> UserRule:
    """Return the rule that has the name of `function`, and a parameter for each default."""
    return UserRule(function.__name__, tuple(starmap(declare, defaults.items())), function, partitions)
