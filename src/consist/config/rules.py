"""The items of `rules`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from consist.common import limits
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, normal
from consist.config.sweeps import Sweeps, named
from consist.engines import ENGINES
from consist.messages import mistake, unknown
from consist.plugins.parameters import Params, settled
from consist.plugins.rules import UserRule, as_recipe
from consist.rules.parts.recipe import N_TREES, K, Recipe


@dataclass
class RuleEntry:
    recipe: Recipe
    node: Node
    sweeps: Sweeps
    label: str
    engine: str
    replicates: int
    max_m: int
    written: Any
    inherits: Collection[str]  # the top-level keys that it reads, given or not


def _engine(node: Node) -> str:
    if normal(values.text(node)) not in ENGINES:
        raise unknown("kinds.engine", node.value, ENGINES)
    return normal(node.value)


def _count(most: int) -> Callable[[Node], int]:
    return lambda node: int(values.single(node, Parameter("", "count", None, "", 1, most)))


_OPTIONS = {"label": values.text, "engine": _engine, "replicates": _count(limits.REPLICATES), "max_m": _count(limits.M)}


def _options(given: Mapping[str, Node], mistakes: Mistakes) -> dict[str, Any]:
    """What every rule takes besides its own parameters."""
    found = {}
    for name in filter(given.__contains__, _OPTIONS):
        with mistakes.at(given[name], name):
            found[name] = _OPTIONS[name](given[name])
    return found


def read_shared(keys: Mapping[str, Node], root: Node, names: Collection[str], mistakes: Mistakes) -> Sweeps:
    """The top-level values that rules inherit, checked even if none does."""
    shared = Sweeps()
    shared.fill(
        [replace(K, nullable=True, searchable=True), replace(N_TREES, searchable=True)], keys, root, names, mistakes
    )
    shared.choices |= {name: [value] for name, value in _options(keys, mistakes).items()}
    return shared


def read_entry(
    node: Node, keys: Mapping[str, Node], shared: Sweeps, params: Params,
    registry: Mapping[str, Recipe | UserRule], mistakes: Mistakes,
) -> RuleEntry:  # fmt: skip
    thing, body = named(node, "kinds.rule", registry)
    recipe = as_recipe(thing)
    given = mistakes.keys(body, [*(p.name for p in recipe.parameters), *_OPTIONS], "kinds.parameter")

    dropped = set()
    for parameter in filter(lambda parameter: parameter.replaces, recipe.parameters):
        if parameter.name in given and parameter.replaces in given:
            raise mistake("config.both_given", one=parameter.name, other=parameter.replaces)
        dropped.add(parameter.replaces if parameter.name in given else parameter.name)
    parameters = settled((replace(p, searchable=True) for p in recipe.parameters if p.name not in dropped), params)
    inherited = {p.name: keys[p.name] for p in parameters if p.inherited and p.name in keys.keys() - given.keys()}
    sweeps = Sweeps()
    sweeps.fill(parameters, given | inherited, node, ["m", "d", *params], mistakes)

    own = _options(given, mistakes)
    stated = {
        name: value for name, value in sweeps.written().items() if name in given or value != shared.written().get(name)
    }
    defaults: dict[str, Any] = {
        "label": recipe.name,
        "engine": "sample",
        "replicates": recipe.replicates,
        "max_m": limits.M,
    }
    options = defaults | {name: shared.choices[name][0] for name in defaults if name in shared.choices} | own
    written = {recipe.name: stated | own} if stated | own else recipe.name
    inherits = inherited.keys() | sweeps.choices.keys() - stated.keys()
    return RuleEntry(recipe, node, sweeps, **options, written=written, inherits=inherits)
