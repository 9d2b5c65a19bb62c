"""The keys that belong to the run as a whole, such as `m`, `seed`, `loss` and `guides`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, normal
from consist.config.points import read_points
from consist.config.problems import ProblemReader
from consist.config.responses import read_costs, written_costs
from consist.config.sweeps import Sweeps, combinations, one_of, unswept
from consist.messages import language, mistake, note
from consist.plugins.parameters import Params
from consist.problems.losses import LOSSES
from consist.problems.responses import BINARY, Real, Response
from consist.records.plan import Guide

_M = Parameter("m", "count", None, "choices.m", 1, limits.M)
_SCALARS = (
    Parameter("test_points", "count", 16384, "", 1, limits.TEST_POINTS),
    Parameter("precision", "real", None, "", 1e-6, 1),
    Parameter("max_replicates", "count", 10_000, "", 2, limits.REPLICATES),
    Parameter("diagnostics", "flag", True, ""),
    Parameter("outlook", "flag", True, ""),
    Parameter("growing_sample", "flag", False, ""),
    Parameter("bias_variance", "flag", False, ""),
    Parameter("seed", "count", 0, "", 0, 2**128),
    Parameter("name", "text", None, ""),
    Parameter("title", "text", None, ""),
    Parameter("baseline", "text", None, ""),
    Parameter("loss", "text", "zero_one", "", choices=tuple(LOSSES)),
    Parameter("lang", "text", "en", ""),
)
OPTION_KEYS = ("m", "costs", "at", *(parameter.name for parameter in _SCALARS))


@dataclass(frozen=True)
class Options:
    """The values of the keys that belong to the run as a whole, under the names that they have in a config."""

    m: list[int]
    test_points: int
    precision: float | None
    max_replicates: int
    diagnostics: bool
    outlook: bool
    growing_sample: bool
    bias_variance: bool
    seed: int
    name: str
    title: str
    baseline: str | None
    lang: str
    loss: str
    costs: tuple[float, float] | None  # of a false positive and of a false negative
    at: list[list[float]]  # points at which the estimates are recorded

    @property
    def in_keys(self) -> list[object]:
        """Return the options that go into the keys under which results are stored.

        That is [] for plain 0-1 loss, [loss, costs] if there are costs, and otherwise [loss].
        """
        if self.costs:
            return [self.loss, self.costs]
        return [] if self.loss == "zero_one" else [self.loss]

    def written(self) -> dict[str, object]:
        """Return the options by key, as plain data for the resolved config that is saved with the run.

        None marks a key to leave out: one that is unset, or a rarely used one at its default.
        """
        usual = {"lang": "en", "growing_sample": False, "outlook": True, "bias_variance": False, "at": []}
        stated = {name: None if value == usual.get(name) else value for name, value in vars(self).items()}
        stated["costs"] = written_costs(self.costs)
        return stated if self.precision else stated | {"max_replicates": None}


def read_options(
    keys: Mapping[str, Node], root: Node, stem: str, params: Params, problems: ProblemReader, mistakes: Mistakes
) -> Options:
    """Return the run's options from the config's top-level `keys`, and add any faults to `mistakes`.

    `root` is the config's top node, and `stem` the run's name if the config gives none. `problems` decides the default
    loss, and the dimension that the points under `at` must have.
    """
    fixed = unswept(params)
    options: dict[str, Any] = {p.name: p.default for p in _SCALARS} | {"m": [], "name": stem}
    options["loss"] = "squared" if problems.response == Real.name else "zero_one"
    sizes = Sweeps()
    sizes.fill([_M], keys, root, fixed, mistakes)
    with mistakes.at(keys.get("m", root), "m"):
        options["m"] = sorted({values.resolve(m, _M, fixed) for m in sizes.choices.get("m", [])})
    for parameter in _SCALARS:
        node = keys.get(parameter.name)
        if node and not (parameter.name == "precision" and normal(str(node.value)) in ("off", "false")):
            with mistakes.at(node, parameter.name):
                choice = values.single(node, parameter, fixed)
                choice = one_of(choice, parameter) if parameter.choices else choice
                options[parameter.name] = values.resolve(choice, parameter, fixed)
    with mistakes.at(keys.get("lang", root), "lang"):
        options["lang"] = language(normal(options["lang"]))

    name = options["name"]
    if re.search(r"[/\\\n]|^[A-Za-z]:", name) or not name.strip(". ") or len(name.encode(errors="replace")) > 200:
        mistakes.add(keys.get("name", root), mistake("config.bad_name", name=name[:60]))
    dimensions = [variant.problem.d for variant in problems.variants]
    at = read_points(keys["at"], dimensions, params, mistakes) if "at" in keys else []
    costs = read_costs(keys["costs"], params, mistakes) if "costs" in keys else None
    return Options(**options | {"title": options["title"] or name}, costs=costs, at=at)


def check_loss(options: Options, response: Response, keys: Mapping[str, Node], mistakes: Mistakes) -> None:
    """Record a mistake for each key that does not go with the run's response or with its loss.

    A real response needs squared loss, as does `bias_variance`. `costs` needs a binary response and 0-1 loss.
    """
    if isinstance(response, Real) and options.loss != "squared":
        mistakes.add(keys["loss"], mistake("responses.real_loss"), "loss")
    if "costs" in keys and (response != BINARY or options.loss != "zero_one"):
        mistakes.add(keys["costs"], mistake("responses.idle_costs"), "costs")
    if options.bias_variance and options.loss != "squared":
        mistakes.add(keys["bias_variance"], mistake("responses.bias_variance_loss"), "bias_variance")


class Guides:
    """The key `guides`: reference lines for the figures, such as m^-0.5, each with a label."""

    def __init__(self, node: Node, params: Params, mistakes: Mistakes) -> None:
        """Parse the formula of each guide in the node. It may use m, d and the params."""
        self.params, self.mistakes, self.nodes = params, mistakes, mistakes.keys(node, None, "kinds.guide")
        self.trees = {}
        for label, given in self.nodes.items():
            with mistakes.at(given, note("kinds.guide")):
                name = values.text(Node(label, given.where))
                self.trees[name] = formula.parse(values.text(given), ["m", "d", *params])

    def lines(self, dimensions: list[int], sizes: list[int]) -> list[Guide]:
        """Return a reference line, with its heights at the sample `sizes`, for each formula, d and value of a param."""
        guides, positive = [], Parameter("", "real", None, "", 1e-300)
        for label, tree in self.trees.items():
            names = formula.variables(tree)
            with self.mistakes.at(self.nodes[label], note("kinds.guide")):
                sweeps = {"d": list(map(Decimal, dimensions))} | {n: v for n, v in self.params.items() if n in names}
                for bound in combinations(sweeps):
                    swept = [f", {n}={formula.show(v)}" for n, v in bound.items() if len(self.params.get(n, "")) > 1]
                    heights = [values.resolve(tree, positive, {**bound, "m": m}) for m in sizes]
                    text = f"{label}: {formula.show(tree)}{''.join(swept)}"
                    guides.append(Guide(text, int(bound["d"]), heights, level="m" not in names))
        return guides

    def variables(self) -> set[str]:
        """Return the names of the variables that the guides' formulas use."""
        return set().union(*map(formula.variables, self.trees.values()))

    def written(self) -> dict[str, str]:
        """Return each guide's formula by its label, as the resolved config gives it."""
        return {label: formula.show_beyond_doubt(tree) for label, tree in self.trees.items()}
