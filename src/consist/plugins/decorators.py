"""The decorators that turn a user's function into a rule or a problem."""

from functools import partial
from itertools import starmap
from typing import Any

from consist.common.parameters import Values
from consist.messages import mistake
from consist.plugins.parameters import Default, declare
from consist.plugins.problems import from_callable
from consist.plugins.rules import Function, UserRule
from consist.problems.base import NamedProblem
from consist.problems.responses import Binary, Classes, Real

_RESPONSES = {"eta": Binary.name, "f": Real.name, "classes": Classes.name}


def partition_rule(function: Function | None = None, /, **defaults: Default) -> Any:
    """Make a rule of `f(X, y, rng, **parameters)`, which returns a function from rows of X to their cells.

    Each keyword declares a parameter by its default: an int for a count, a float for a real number, a bool for a
    flag, a word for text. A formula in m and d is a count, unless it falls as m grows or never passes 1. A pair such as
    `(float, "log(m)")` states the kind.

    The rule also takes `n_trees`, `subsample`, `bootstrap` and `combine`, which make a forest of it.
    """
    return _rule(defaults, True, function) if function else partial(_rule, defaults, True)


def classifier_rule(function: Function | None = None, /, **defaults: Default) -> Any:
    """Make a rule of `f(**parameters)`, which returns a classifier or a regressor with `fit` and `predict`.

    Binary labels are −1 and +1, or 0 and 1 with `zero_one_labels=True`. Several classes are numbered from 0.
    """
    return _rule(defaults, False, function) if function else partial(_rule, defaults, False)


def eta_problem(function: Function | str | None = None, /, **defaults: Default) -> Any:
    """Make a problem of `f(X, **parameters)`, which returns η at each row of X.

    Under `eta_problem("f")` it returns the mean of a real response, and a parameter `noise` is the standard deviation
    around that. Under `eta_problem("classes")` it returns a row of weights, one for each class.
    """
    return _problem(defaults, "eta", function) if callable(function) else partial(_problem, defaults, function or "eta")


def _problem(defaults: Values, key: str, function: Function) -> NamedProblem:
    """Return the named problem that a user's `function` defines, with a parameter for each of the `defaults`.

    `key` says what the function returns: "eta" for P(Y = +1 | x), "f" for a real mean, or "classes" for class weights.
    """
    if key not in _RESPONSES:
        raise mistake("plugins.bad_key", key=repr(key))
    build, parameters = partial(from_callable, function, key), tuple(starmap(declare, defaults.items()))
    return NamedProblem(function.__name__, "", build, parameters, takes_marginal=True, response=_RESPONSES[key])


def _rule(defaults: Values, partitions: bool, function: Function) -> UserRule:
    """Return the rule that a user's `function` defines, named after it, with a parameter for each of the `defaults`.

    `partitions` is True if the function makes the cells of a partition, and False if it makes an estimator.
    """
    return UserRule(function.__name__, tuple(starmap(declare, defaults.items())), function, partitions)
