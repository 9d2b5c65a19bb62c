"""The key `rules`: which rules run, with which parameters, under which engine and for how many replicates."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from consist.common import limits
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.estimator_params import add_estimator_params
from consist.config.nodes import Mistakes, Node, normal
from consist.config.sweeps import Sweeps, items, look_up
from consist.messages import mistake, unknown
from consist.plugins.estimators import SKLEARN
from consist.plugins.parameters import Params, infer_kinds
from consist.plugins.rules import UserRule, as_recipe
from consist.rules.parts.recipe import N_TREES, K, Recipe

_OPTIONS = ("label", "engine", "replicates", "max_m")  # what every rule takes besides its own parameters
_LARGEST = {"replicates": limits.REPLICATES, "max_m": limits.M}


@dataclass
class RuleEntry:
    """One item of `rules`. It gives one curve for each problem and each combination of its swept values."""

    recipe: Recipe
    node: Node
    sweeps: Sweeps
    label: str
    engine: str
    replicates: int
    max_m: int
    written: Any  # the item as the resolved config gives it
    inherits: Collection[str]  # the top-level keys that it reads, given or not


class RuleReader:
    """Reads the items of `rules`. `shared` holds the top-level values that they inherit, checked even if none does."""

    def __init__(
        self, keys: Mapping[str, Node], root: Node, params: Params, registry: Mapping[str, Recipe | UserRule],
        engines: Collection[str], mistakes: Mistakes,
    ) -> None:  # fmt: skip
        """Read the values that all rules inherit, such as `k` and `replicates`, from the config's top-level `keys`.

        `root` is the config's top node, `registry` holds the rules that exist by name, and `engines` the names of the
        engines. Faults are added to `mistakes`.
        """
        self._keys, self._params, self._mistakes = keys, params, mistakes
        self._registry, self._engines = registry, engines
        self.shared = Sweeps()
        counts = [replace(K, nullable=True, searchable=True), replace(N_TREES, searchable=True)]
        self.shared.fill(counts, keys, root, ["m", "d", *params], mistakes)
        self._shared_options = self._options(keys)
        self.shared.choices |= {name: [value] for name, value in self._shared_options.items()}

    def entries(self, listed: Node) -> list[RuleEntry]:
        """Return an entry for each item of the list. An item that is wrong is left out, and its mistake is recorded."""
        entries = []
        for node in items(listed):
            with self._mistakes.at(node):
                entries.append(self._entry(node))
        return entries

    def _options(self, given: Mapping[str, Node]) -> dict[str, Any]:
        """Return the values of those of `label`, `engine`, `replicates` and `max_m` that are given."""
        found: dict[str, Any] = {}
        for name in (name for name in _OPTIONS if name in given):
            with self._mistakes.at(node := given[name], name):
                if name in _LARGEST:
                    found[name] = int(values.single(node, Parameter(name, "count", None, "", 1, _LARGEST[name])))
                elif name == "engine" and normal(values.text(node)) not in self._engines:
                    raise unknown("kinds.engine", node.value, self._engines)
                else:
                    found[name] = normal(node.value) if name == "engine" else values.text(node)
        return found

    def _entry(self, node: Node) -> RuleEntry:
        """Return the entry for one item. What it does not give comes from the top level, or else from the defaults."""
        thing, body = look_up(node, "kinds.rule", self._registry)
        recipe, keys, sweeps = as_recipe(thing), self._keys, Sweeps()
        given = self._mistakes.keys(body, [*(p.name for p in recipe.parameters), *_OPTIONS], "kinds.parameter")

        dropped = set()
        for parameter in (p for p in recipe.parameters if p.replaces):
            if parameter.name in given and parameter.replaces in given:
                raise mistake("config.both_given", one=parameter.name, other=parameter.replaces)
            dropped.add(parameter.replaces if parameter.name in given else parameter.name)
        kept = (replace(p, searchable=True) for p in recipe.parameters if p.name not in dropped)
        parameters = infer_kinds(kept, self._params)
        heirs = [p.name for p in parameters if p.inherited or p.inherited_with in given]
        inherited = {name: keys[name] for name in heirs if name in keys.keys() - given.keys()}
        sweeps.fill(parameters, given | inherited, node, ["m", "d", *self._params], self._mistakes)

        own, shared = self._options(given), self.shared.written()
        stated = {name: value for name, value in sweeps.written().items() if name in given or value != shared.get(name)}
        defaults = {"label": recipe.name, "engine": "sample", "replicates": recipe.replicates, "max_m": limits.M}
        options: dict[str, Any] = defaults | self._shared_options | own
        written = {recipe.name: stated | own} if stated | own else recipe.name
        inherits = inherited.keys() | sweeps.choices.keys() - stated.keys()
        if recipe is SKLEARN and {"estimator", "params"} <= sweeps.choices.keys():
            add_estimator_params(sweeps, self._params, self._mistakes)
        return RuleEntry(recipe, node, sweeps, **options, written=written, inherits=inherits)
