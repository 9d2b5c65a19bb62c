"""The keys that define the problem: eta or problem, marginal, d and params."""

import keyword
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from math import inf
from typing import Any

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.config import advice, values
from consist.config.marginals import OneLaw, Written, read_marginal
from consist.config.mixtures import read_class
from consist.config.nodes import Mistakes, Node
from consist.config.sweeps import Chosen, Sweeps, check_size, combinations, items, named, used
from consist.messages import ConfigError, Note, mistake, note
from consist.plugins.parameters import settled
from consist.plugins.problems import from_callable
from consist.problems.base import NamedProblem, Problem
from consist.problems.general import GeneralProblem, under
from consist.problems.joint import JointLaw, LawError
from consist.problems.marginals import Marginal
from consist.problems.product import ProductProblem, from_formula

_D = Parameter("d", "count", None, "choices.d", 1, limits.D)
_REAL = Parameter("", "real", None, "", -inf)


def read_params(node: Node, mistakes: Mistakes) -> dict[str, list[Decimal]]:
    params = {}
    for typed, value in mistakes.keys(node, None, "kinds.param").items():
        name = unicodedata.normalize("NFKC", typed)  # as the formula parser does
        params[name] = [Decimal(1)]  # if its value is wrong, formulas that use it are not
        with mistakes.at(value, name):
            taken = name in ("m", "d", "e", "pi", "ln", *formula.FUNCTIONS) or re.fullmatch(r"x\d*", name)
            if taken or keyword.iskeyword(name) or not name.isidentifier():
                raise mistake("config.param_name")
            params[name] = values.choices(value, _REAL, (), mistakes)
    return params


@dataclass
class ProblemVariant:
    """One problem of a sweep."""

    problem: Problem
    params: dict[str, Decimal]  # those that it uses
    values: Values  # its own scalar parameters, and its name if there are several


@dataclass
class _Source:
    """The value of eta, or one item of problem."""

    node: Node
    eta: Any = None
    named: NamedProblem | None = None
    sweeps: Sweeps = field(default_factory=Sweeps)


class Problems:
    def __init__(
        self, keys: Mapping[str, Node], root: Node, params: Mapping[str, list[Decimal]],
        registry: Mapping[str, NamedProblem], mistakes: Mistakes,
    ) -> None:  # fmt: skip
        self.variants: list[ProblemVariant] = []
        self.written: dict[str, object] = {}
        self.warnings: list[Note] = []
        self.node = keys.get("problem") or keys.get("eta") or root
        self._params, self._mistakes = params, mistakes
        self._marginal: Written = OneLaw()
        self._marginal_node = keys.get("marginal", root)
        self._sources: list[_Source] = []
        before = len(mistakes.found)
        if ("eta" in keys) == ("problem" in keys):
            mistakes.add(self.node, mistake("config.eta_or_problem"))
        elif "eta" in keys:
            with mistakes.at(self.node, "eta"):
                self._read_eta()
        else:
            self._read_named(registry)
        if "marginal" in keys:
            with mistakes.at(keys["marginal"], "marginal"):
                self._read_marginal(keys["marginal"])
        sizes = Sweeps()
        if "d" in keys:
            sizes.read(_D, keys["d"], (), mistakes)
            sizes.choices.get("d", []).sort()
            self.written |= sizes.written()
        elif "problem" not in keys or any(source.named and not source.named.fixes_d for source in self._sources):
            mistakes.add(self.node, mistake("config.no_d"))
        for source in self._sources if len(mistakes.found) == before else ():
            with mistakes.at(source.node):
                try:
                    self._expand(source, [int(d) for d in sizes.choices.get("d", [])])
                except LawError as error:
                    mistakes.add(Node(None, error.where), ConfigError(error.cause), "marginal")

    def _read_eta(self) -> None:
        if callable(eta := self.node.value):
            self.written["eta"] = note("stored.python_function").words("en")
        elif isinstance(eta, list):
            raise mistake("config.eta_list")
        else:
            eta = formula.parse(values.text(self.node), ["d", *self._params], point=True)
            self.written["eta"] = formula.show(eta)
        self._sources.append(_Source(self.node, eta))

    def _read_named(self, registry: Mapping[str, NamedProblem]) -> None:
        written = []
        for node in items(self.node):
            with self._mistakes.at(node):
                problem, body = named(node, "kinds.problem", registry)
                if not isinstance(problem, NamedProblem):
                    raise mistake("config.not_a_problem")
                source = _Source(node, named=problem)
                given = self._mistakes.keys(
                    body, [parameter.name for parameter in problem.parameters], "kinds.parameter"
                )
                source.sweeps.fill(
                    settled(problem.parameters, self._params), given, node, ["d", *self._params], self._mistakes
                )
                self._sources.append(source)
                self.warnings += advice.rounded(source.sweeps, self._params)
                written.append({problem.name: source.sweeps.written()} if problem.parameters else problem.name)
        self.written["problem"] = written[0] if len(written) == 1 else written

    def _read_marginal(self, node: Node) -> None:
        for source in self._sources:
            if source.named and not source.named.takes_marginal:
                raise mistake("config.own_marginal", name=source.named.name)
        self._marginal = read_marginal(node, self._params, self._mistakes)
        self.written["marginal"] = self._marginal.written()

    def _expand(self, source: _Source, dimensions: list[int]) -> None:
        for d in dimensions or [0]:
            for chosen in combinations(source.sweeps.choices):
                names = used(chosen | {"eta": source.eta}) | self._marginal.names()
                if not d and "d" in names:
                    raise mistake("config.formula_needs_d")
                for params in combinations({name: sweep for name, sweep in self._params.items() if name in names}):
                    check_size(len(self.variants) + 1)
                    self.variants.append(self._build(source, d, chosen, params))

    def _law(self, bound: Mapping[str, Decimal]) -> Marginal | JointLaw:
        try:
            return self._marginal.law(bound)
        except LawError:
            raise
        except ConfigError as error:
            raise LawError(self._marginal_node.where, error.note) from None

    def _build(self, source: _Source, d: int, chosen: Chosen, params: dict[str, Decimal]) -> ProblemVariant:
        bound = params | {"d": Decimal(d)}
        own = {name: values.resolve(choice, source.sweeps.parameters[name], bound) for name, choice in chosen.items()}
        law = self._law(bound)
        if source.named:
            classes = {n: read_class(n, own.pop(n)) for n in chosen if source.sweeps.parameters[n].kind == "data"}
            problem = source.named.build(d, *[law] * source.named.takes_marginal, **own, **classes)
            own = ({"problem": source.named.name} if len(self._sources) > 1 else {}) | own
        elif callable(source.eta):
            problem = from_callable(source.eta, d, law)
        else:
            problem = under(law, partial(from_formula, formula.bind(source.eta, bound), formula.show(source.eta), d))
        if d not in (0, problem.d):
            raise mistake("config.other_d", own=problem.d, given=d)
        if isinstance(problem, ProductProblem | GeneralProblem):
            problem.probe()
        return ProblemVariant(problem, params, own)
