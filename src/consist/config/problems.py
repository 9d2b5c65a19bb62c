"""The keys that define the law of (X, Y): `eta` or `problem`, `marginal`, `d` and `params`."""

import keyword
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.config import advice, values
from consist.config.marginals import LawSpec, OneLaw, read_marginal
from consist.config.mixtures import read_class
from consist.config.nodes import Mistakes, Node
from consist.config.sweeps import Chosen, Sweeps, check_size, combinations, items, look_up, variables_in
from consist.messages import ConfigError, Note, mistake, note
from consist.plugins.parameters import Params, infer_kinds
from consist.plugins.problems import from_callable
from consist.problems.base import NamedProblem, Problem
from consist.problems.general import GeneralProblem, under
from consist.problems.joint import JointLaw, LawError
from consist.problems.marginals import Marginal
from consist.problems.product import ProductProblem, from_formula

_D = Parameter("d", "count", None, "choices.d", 1, limits.D)


def read_params(node: Node, mistakes: Mistakes) -> dict[str, list[Decimal]]:
    """Return the values of each of the user's named numbers, from the node of the key `params`."""
    params = {}
    for typed, value in mistakes.keys(node, None, "kinds.param").items():
        name = unicodedata.normalize("NFKC", typed)  # as the formula parser does
        params[name] = [Decimal(1)]  # if its value is wrong, formulas that use it are not
        with mistakes.at(value, name):
            taken = name in ("m", "d", "e", "pi", "ln", *formula.FUNCTIONS) or re.fullmatch(r"x\d*", name)
            if taken or keyword.iskeyword(name) or not name.isidentifier():
                raise mistake("config.param_name")
            params[name] = values.choices(value, values.REAL, (), mistakes)
    return params


@dataclass
class ProblemVariant:
    """One problem of a sweep, with the values that gave it."""

    problem: Problem
    params: dict[str, Decimal]  # those that it uses
    values: Values  # its own scalar parameters, and its name if there are several


@dataclass
class _ProblemSpec:
    """The value of `eta`, or one item of `problem`, before d and the swept values are chosen."""

    node: Node
    eta: Any = None
    named: NamedProblem | None = None
    sweeps: Sweeps = field(default_factory=Sweeps)


class ProblemReader:
    """Reads the keys that define the problem.

    `variants` then has a problem for each combination of swept values, `written` has these keys as the resolved config
    gives them, and `node` is that of `eta` or `problem`.
    """

    def __init__(
        self, keys: Mapping[str, Node], root: Node, params: Params, registry: Mapping[str, NamedProblem],
        mistakes: Mistakes,
    ) -> None:  # fmt: skip
        """Read the top-level `keys` and build the problems. `registry` holds the named problems that exist."""
        self.variants: list[ProblemVariant] = []
        self.written: dict[str, object] = {}
        self.warnings: list[Note] = []
        self.node = keys.get("problem") or keys.get("eta") or root
        self._params, self._mistakes = params, mistakes
        self._marginal: LawSpec = OneLaw()
        self._marginal_node = keys.get("marginal", root)
        self._specs: list[_ProblemSpec] = []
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
        elif "problem" not in keys or any(spec.named and not spec.named.fixes_d for spec in self._specs):
            mistakes.add(self.node, mistake("config.no_d"))
        for spec in self._specs if len(mistakes.found) == before else ():
            with mistakes.at(spec.node):
                try:
                    self._expand(spec, [int(d) for d in sizes.choices.get("d", [])])
                except LawError as error:
                    mistakes.add(Node(None, error.where), ConfigError(error.cause), "marginal")

    def _read_eta(self) -> None:
        """Read the key `eta`, which is a formula or a Python function."""
        if callable(eta := self.node.value):
            self.written["eta"] = note("stored.python_function").words("en")
        elif isinstance(eta, list):
            raise mistake("config.eta_list")
        else:
            eta = formula.parse(values.text(self.node), ["d", *self._params], point=True)
            self.written["eta"] = formula.show(eta)
        self._specs.append(_ProblemSpec(self.node, eta))

    def _read_named(self, registry: Mapping[str, NamedProblem]) -> None:
        """Read the key `problem`, which names one or more problems of the registry, with their parameters."""
        written = []
        for node in items(self.node):
            with self._mistakes.at(node):
                problem, body = look_up(node, "kinds.problem", registry)
                if not isinstance(problem, NamedProblem):
                    raise mistake("config.not_a_problem")
                spec = _ProblemSpec(node, named=problem)
                parameters = infer_kinds(problem.parameters, self._params)
                given = self._mistakes.keys(body, [parameter.name for parameter in parameters], "kinds.parameter")
                spec.sweeps.fill(parameters, given, node, ["d", *self._params], self._mistakes)
                self._specs.append(spec)
                self.warnings += advice.rounded(spec.sweeps, self._params)
                written.append({problem.name: spec.sweeps.written()} if problem.parameters else problem.name)
        self.written["problem"] = written[0] if len(written) == 1 else written

    def _read_marginal(self, node: Node) -> None:
        """Read the key `marginal`, or raise a ConfigError if a named problem has its own law of X."""
        for spec in self._specs:
            if spec.named and not spec.named.takes_marginal:
                raise mistake("config.own_marginal", name=spec.named.name)
        self._marginal = read_marginal(node, self._params, self._mistakes)
        self.written["marginal"] = self._marginal.written()

    def _expand(self, spec: _ProblemSpec, dimensions: list[int]) -> None:
        """Add a variant for each dimension, each choice of parameters, and each value of the params in use."""
        for d in dimensions or [0]:
            for chosen in combinations(spec.sweeps.choices):
                names = variables_in(chosen | {"eta": spec.eta}) | self._marginal.names()
                if not d and "d" in names:
                    raise mistake("config.formula_needs_d")
                for params in combinations({name: sweep for name, sweep in self._params.items() if name in names}):
                    check_size(len(self.variants) + 1)
                    self.variants.append(self._build(spec, d, chosen, params))

    def _law(self, bound: Mapping[str, Decimal]) -> Marginal | JointLaw:
        """Return the law of X for these values of d and the params. An error names the line of `marginal`."""
        try:
            return self._marginal.law(bound)
        except LawError:
            raise
        except ConfigError as error:
            raise LawError(self._marginal_node.where, error.note) from None

    def _build(self, spec: _ProblemSpec, d: int, chosen: Chosen, params: dict[str, Decimal]) -> ProblemVariant:
        """Return the problem for one choice of every swept value. d is 0 if the problem is to fix it.

        η is tried at some points, so that one that is no probability is refused before the run.
        """
        bound = params | {"d": Decimal(d)}
        own = {name: values.resolve(choice, spec.sweeps.parameters[name], bound) for name, choice in chosen.items()}
        law = self._law(bound)
        if spec.named:
            classes = {n: read_class(n, own.pop(n)) for n in chosen if spec.sweeps.parameters[n].kind == "data"}
            problem = spec.named.build(d, *[law] * spec.named.takes_marginal, **own, **classes)
            own = ({"problem": spec.named.name} if len(self._specs) > 1 else {}) | own
        elif callable(spec.eta):
            problem = from_callable(spec.eta, d, law)
        else:
            problem = under(law, partial(from_formula, formula.bind(spec.eta, bound), formula.show(spec.eta), d))
        if d not in (0, problem.d):
            raise mistake("config.other_d", own=problem.d, given=d)
        if isinstance(problem, ProductProblem | GeneralProblem):
            problem.probe()
        return ProblemVariant(problem, params, own)
