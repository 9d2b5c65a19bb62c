"""The keys that define the problem: eta or problem, marginal, d and params."""

import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import inf
from typing import Any

from consist import formula, limits, plugins
from consist.config import values
from consist.config.nodes import Mistakes, Node
from consist.config.sweeps import Sweeps, check_size, combinations, named, used
from consist.errors import mistake
from consist.parameters import Parameter
from consist.problems.base import NamedProblem, Problem
from consist.problems.marginals import MARGINALS, Marginal
from consist.problems.product import ProductProblem, from_formula

_D = Parameter("d", "count", None, "the dimension", 1, limits.D)
_REAL = Parameter("", "real", None, "", -inf)


def read_params(node: Node, mistakes: Mistakes) -> dict[str, list[Decimal]]:
    params = {}
    for typed, value in mistakes.keys(node, None, "param").items():
        name = unicodedata.normalize("NFKC", typed)  # as the formula parser does
        params[name] = [Decimal(1)]  # if its value is wrong, formulas that use it are not
        with mistakes.at(value, name):
            taken = name in ("m", "d", "e", "pi", "ln", *formula.FUNCTIONS) or re.fullmatch(r"x\d*", name)
            if taken or keyword.iskeyword(name) or not name.isidentifier():
                raise mistake(
                    "this name is taken, or cannot stand in a formula", "choose another, such as p or a1"
                )
            params[name] = values.choices(value, _REAL, (), mistakes)
    return params


@dataclass
class Variant:
    """One problem of a sweep."""

    problem: Problem
    params: dict[str, Decimal]  # those that it uses
    values: dict[str, Any]  # its own scalar parameters


class Problems:
    def __init__(
        self, keys: Mapping[str, Node], root: Node, params: Mapping[str, list[Decimal]],
        registry: Mapping[str, NamedProblem], mistakes: Mistakes,
    ) -> None:  # fmt: skip
        self.params, self.mistakes, self.sweeps, self.sizes = params, mistakes, Sweeps(), Sweeps()
        self.variants: list[Variant] = []
        self.written: dict[str, Any] = {}
        self.named: NamedProblem | None = None
        self.eta: Any = None
        self.marginal, self.node = Marginal(), keys.get("problem") or keys.get("eta") or root
        before = len(mistakes.found)
        self._read(keys, registry)
        if len(mistakes.found) == before:
            with mistakes.at(self.node):
                self.variants = list(self._expand())

    def _read(self, keys: Mapping[str, Node], registry: Mapping[str, NamedProblem]) -> None:
        mistakes = self.mistakes
        with mistakes.at(self.node, "eta" if "eta" in keys and "problem" not in keys else ""):
            if ("eta" in keys) == ("problem" in keys):
                raise mistake(
                    "the config needs exactly one of eta and problem", "for example eta: 0.2 + 0.6*x1"
                )
            if "problem" in keys:
                self._read_named(registry)
            elif callable(self.node.value):
                self.eta, self.written["eta"] = self.node.value, "<a Python function>"
            else:
                self.eta = formula.parse(values.text(self.node), ["d", *self.params], point=True)
                self.written["eta"] = formula.show(self.eta)
        if "marginal" in keys:
            with mistakes.at(keys["marginal"], "marginal"):
                if self.named and not self.named.takes_marginal:
                    raise mistake(f"{self.named.name} has its own law of X", "delete marginal, or use eta")
                self._read_marginal(keys["marginal"])
        if "d" in keys:
            self.sizes.read(_D, keys["d"], (), mistakes)
            self.sizes.choices.get("d", []).sort()
            self.written |= self.sizes.written()
        elif "problem" not in keys or (self.named and not self.named.fixes_d):
            mistakes.add(self.node, mistake("d is missing", "add the dimension, as in d: 2"))

    def _read_named(self, registry: Mapping[str, NamedProblem]) -> None:
        problem, node = named(self.node, "problem", registry)
        if not isinstance(problem, NamedProblem):
            raise mistake(
                "this is not a problem", "pass a function as eta, or decorate it with eta_problem()"
            )
        self.named = problem
        given = self.mistakes.keys(node, [parameter.name for parameter in problem.parameters], "parameter")
        self.sweeps.fill(problem.parameters, given, self.node, ["d", *self.params], self.mistakes)
        self.written["problem"] = (
            {problem.name: self.sweeps.written()} if problem.parameters else problem.name
        )

    def _read_marginal(self, node: Node) -> None:
        law, given = named(node, "marginal", MARGINALS)
        items = given.value if isinstance(given.value, list) else [] if given.value is None else [given]
        if law not in MARGINALS.values() or len(items) != (0 if law is Marginal else 2):
            raise mistake(
                "it has the wrong parameters", "write uniform, {beta: [a, b]} or {normal: [mean, sd]}"
            )
        fixed = {name: sweep[0] for name, sweep in self.params.items() if len(sweep) == 1}
        numbers = [values.resolve(values.single(item, _REAL, fixed), _REAL, fixed) for item in items]
        self.marginal = law(*numbers)
        self.written["marginal"] = {law.__name__.lower(): numbers} if numbers else "uniform"

    def _expand(self) -> Iterator[Variant]:
        made = 0
        for d in self.sizes.choices.get("d", [None]):
            for chosen in combinations(self.sweeps.choices):
                names = used(chosen | {"eta": self.eta})
                for params in combinations(
                    {name: self.params[name] for name in self.params if name in names}
                ):
                    check_size(made := made + 1)
                    if d is None and "d" in names:
                        raise mistake("a formula uses d, which is not given", "add d")
                    yield self._build(d and int(d), chosen, params)

    def _build(self, d: Any, chosen: Mapping[str, Any], params: dict[str, Decimal]) -> Variant:
        bound = params | {"d": d}
        own = {name: values.resolve(c, self.sweeps.parameters[name], bound) for name, c in chosen.items()}
        if self.named:
            problem = self.named.build(d, *[self.marginal] * self.named.takes_marginal, **own)
        elif callable(self.eta):
            problem = plugins.from_callable(self.eta, d, self.marginal)
        else:
            problem = from_formula(formula.bind(self.eta, bound), formula.show(self.eta), d, self.marginal)
        if d not in (None, problem.d):
            raise mistake(f"this problem has d = {problem.d}, not {d}", "delete d")
        if isinstance(problem, ProductProblem):
            problem.probe()
        return Variant(problem, params, {name: v for name, v in own.items() if not isinstance(v, dict)})
