"""Sweeps: the values that each parameter of a rule or a problem takes, and their combinations."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, TypeVar

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, Pairs, from_python, normal
from consist.messages import described, mistake, note, unknown

T = TypeVar("T")
Chosen = Mapping[str, Any]  # one value from each sweep: a formula, text, a flag or data


@dataclass
class Sweeps:
    """The parameters of one rule or problem, each with the list of choices that it is swept over."""

    choices: dict[str, list[Any]] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)  # where each was given
    parameters: dict[str, Parameter] = field(default_factory=dict)

    def read(self, parameter: Parameter, node: Node, names: Collection[str], mistakes: Mistakes) -> None:
        """Add a parameter with the choices that the node gives. Formulas may use the variables in `names`."""
        with mistakes.at(node, parameter.name):
            found = values.choices(node, parameter, names, mistakes)
            self.choices[parameter.name] = [one_of(c, parameter) for c in found] if parameter.choices else found
            self.nodes[parameter.name], self.parameters[parameter.name] = node, parameter

    def fill(
        self, parameters: Collection[Parameter], given: Mapping[str, Node], owner: Node, names: Collection[str],
        mistakes: Mistakes,
    ) -> None:  # fmt: skip
        """Add each of `parameters` with its values, read from its node in `given` or else from its default.

        An optional one that is not given is skipped. A required one is added to `mistakes` at `owner`, the node of the
        rule or problem. Formulas may use the variables in `names`.
        """
        for parameter in (p for p in parameters if p.name in given or not p.optional):
            if parameter.name not in given and parameter.default is None:
                mistakes.add(owner, mistake("config.missing", name=parameter.name, doc=described(parameter.doc)))
            else:
                default = from_python(parameter.default, owner.where)
                self.read(parameter, given.get(parameter.name, default), names, mistakes)

    def written(self) -> dict[str, object]:
        """Return each parameter's value, or list of values, by name, as plain data for YAML."""
        return {name: values.written(sweep) for name, sweep in self.choices.items()}


def one_of(text: str, parameter: Parameter) -> values.Text:
    """Return the text in its standard spelling, or raise a ConfigError if it is not among `parameter.choices`."""
    if normal(text) not in parameter.choices:
        raise unknown("kinds.value", text, parameter.choices)
    return values.Text(normal(text))


def combinations(choices: Mapping[str, list[T]]) -> Iterator[dict[str, T]]:
    """Return every way to pick one value from each list, as dicts by name, or raise if there are too many."""
    check_size(math.prod(map(len, choices.values())))
    return (dict(zip(choices, chosen, strict=True)) for chosen in product(*choices.values()))


def check_size(curves: int) -> None:
    """Raise a ConfigError if this number of curves is over the limit."""
    if curves > limits.CURVES:
        raise mistake("config.too_many_curves", limit=limits.CURVES)


def variables_in(chosen: Chosen) -> set[str]:
    """Return the names of the variables that the chosen formulas use."""
    inner = [
        tree for c in chosen.values() if isinstance(c, values.CrossValidation) for tree in (*c.candidates, c.folds)
    ]
    return set().union(*(formula.variables(c) for c in (*chosen.values(), *inner) if values.is_formula(c)))


def unswept(params: Mapping[str, list[T]]) -> dict[str, T]:
    """Return the params that have only one value, with that value."""
    return {name: sweep[0] for name, sweep in params.items() if len(sweep) == 1}


def items(node: Node) -> list[Node]:
    """Return the nodes of a list. A lone value counts as a list of one, and an empty list as one missing value."""
    return (node.value or [Node(None, node.where)]) if isinstance(node.value, list) else [node]


def look_up(node: Node, kind: str, registry: Mapping[str, object]) -> tuple[Any, Node]:
    """Return what the registry has for `name` or `name: {parameters}`, and the node of its parameters.

    From Python, an object can stand in place of the name, and is returned as it is. `kind` is the code of the word that
    errors use for it, such as `kinds.rule`.
    """
    name, parameters = node, Node(None, node.where)
    if isinstance(node.value, Pairs):
        if len(node.value.own) != 1 or node.value.merged:
            raise mistake("config.not_one_item", kind=note(kind))
        name, parameters = node.value.own[0]
    if name.value is None or isinstance(name.value, list | Pairs):
        raise mistake("config.no_name", kind=note(kind), choices=", ".join(registry))
    if not isinstance(name.value, str):
        return name.value, parameters
    for known, thing in registry.items():
        if normal(known) == normal(name.value):
            return thing, parameters
    if re.fullmatch(r"\w+ ?[(\[].*", normal(name.value)):
        raise mistake("typing.called_name", text=name.value)
    if "," in normal(name.value):
        raise mistake("config.several_names", text=name.value, names=normal(name.value))
    error = unknown(kind, name.value, registry)
    raise error if kind == "kinds.marginal" else mistake("config.or_plugin", unknown=error.note, kind=note(kind))
