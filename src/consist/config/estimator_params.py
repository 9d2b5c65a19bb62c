"""Sweeps and formulas among the `params` of the rule `sklearn`, as in `params: {max_depth: [2, log2(m)]}`.

A value that the estimator accepts is passed as it is typed, even if it is a list. Any other list, range or formula
becomes a parameter of the rule, so that it is swept, labelled and searched like the parameters of the built-in rules.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node
from consist.config.sweeps import Sweeps, items
from consist.messages import ConfigError
from consist.plugins.estimators import accepts
from consist.plugins.parameters import Params, is_share, kind_of_string

Takes = Callable[[Any], bool]  # whether the estimator accepts a value for one of its arguments


def add_estimator_params(sweeps: Sweeps, params: Params, mistakes: Mistakes) -> None:
    """Turn each argument of a scikit-learn estimator that is a sweep or a formula into a parameter of its rule.

    `sweeps` holds the parameters of one `sklearn` rule, and is changed in place: such an argument moves out of its
    entry `params`. The argument `params` holds the config's own constants, which formulas may use.
    """
    names = ["m", "d", *params]
    for name, node in mistakes.keys(sweeps.nodes["params"], None).items():
        takes = partial(accepts, sweeps.choices["estimator"], name)
        if name in sweeps.choices or not node.value or takes(values.data(node, mistakes)):
            continue
        formulas = [item for item in items(node) if _is_formula(values.data(item, mistakes), takes, params)]
        if isinstance(node.value, list):
            sweeps.nodes[name] = replace(node, value=formulas)
            sweeps.parameters[name] = parameter = _parameter(name, sweeps.nodes[name], takes, params)
            with mistakes.at(node, name):
                found = [values.single(i, parameter, names) if i in formulas else _typed(i) for i in node.value]
                sweeps.choices[name] = list({values.spelt(choice): choice for choice in found}.values())
        elif formulas:
            sweeps.read(_parameter(name, node, takes, params), node, names, mistakes)
        if name in sweeps.choices:  # or labels would name it twice
            sweeps.choices["params"] = [{key: v for key, v in sweeps.choices["params"][0].items() if key != name}]


def _is_formula(value: Any, takes: Takes, params: Params) -> bool:
    """Return whether an estimator's argument is for us to evaluate: a formula, a range, `best` or `cv`.

    It is not if `takes(value)` says that the estimator accepts it as it stands.
    """
    is_ours = isinstance(value, str) and (value in ("best", "cv") or kind_of_string(value, params) != "text")
    return (is_ours or isinstance(value, dict)) and not takes(value)


def _typed(node: Node) -> Any:
    """Return the node's plain Python value, with text marked so that it is never evaluated as a formula.

    An int stays an int and a float a float, since 1 and 1.0 can differ to scikit-learn.
    """
    value = values.data(node, Mistakes())
    return values.Text(value) if isinstance(value, str) else value


def _parameter(name: str, node: Node, takes: Takes, params: Params) -> Parameter:
    """Return the declaration of the estimator's argument `name`, as a count or as a real number.

    `takes(value)` says whether the estimator accepts a value for it. An argument such as `min_samples_leaf` is a
    proportion below 1 and a count above, so there the values of the formulas in `node` decide.
    """
    real = Parameter(name, "real", 0.5, "", values.REAL.low if takes(-0.5) else 0, searchable=True)
    is_real = takes(2.5) or (takes(0.5) and not takes(2))
    with suppress(ConfigError):  # it is reported when the node is read
        found = values.choices(node, real, ["m", "d", *params], Mistakes()) if takes(0.5) else []
        is_real |= any(is_share(choice, params) for choice in found if values.is_formula(choice))
    return real if is_real else Parameter(name, "count", None, "", 1, searchable=True)
