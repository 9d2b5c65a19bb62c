"""The keys that define the law of (X, Y): `eta`, `f`, `classes` or `problem`, with `marginal`, `d` and `params`."""

import keyword
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.config import advice, values
from consist.config.marginals import LawSpec, OneLaw, read_marginal
from consist.config.mixtures import read_class
from consist.config.nodes import Mistakes, Node
from consist.config.responses import NOISE_KEYS, Noise, from_function, read_function, written
from consist.config.sweeps import Chosen, Sweeps, check_size, combinations, items, look_up, variables_in
from consist.messages import ConfigError, Note, mistake, note
from consist.plugins.parameters import Params, infer_kinds
from consist.problems.base import NamedProblem, Problem
from consist.problems.general import under
from consist.problems.joint import JointLaw, LawError
from consist.problems.marginals import Marginal
from consist.problems.product import from_weights
from consist.problems.responses import BINARY, MOST_CLASSES, Classes, Real

# A config has exactly one of these keys, and it gives the kind of response. A named problem knows its own.
RESPONSE_KEYS = {"eta": BINARY.name, "f": Real.name, "classes": Classes.name, "problem": BINARY.name}
_D = Parameter("d", "count", None, "choices.d", 1, limits.D)


def read_params(node: Node, mistakes: Mistakes) -> dict[str, list[Decimal]]:
    """Return, by name, the list of values of each constant that the config defines under the key `params`.

    A reserved name or a bad value is added to `mistakes`, and the param then gets the placeholder [1].
    """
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
    """The value of `eta`, `f` or `classes`, or one item of `problem`, before d and the swept values are chosen."""

    node: Node
    functions: list[Any] = field(default_factory=list)  # formulas or a Python function; one, but for classes
    named: NamedProblem | None = None
    sweeps: Sweeps = field(default_factory=Sweeps)


class ProblemReader:
    """Reads the keys that define the problem.

    `variants` then has a problem for each combination of swept values, `written` has these keys as the resolved config
    gives them, `node` is that of the key which gives the response, and `response` is the name of its kind.
    """

    def __init__(
        self, keys: Mapping[str, Node], root: Node, params: Params, registry: Mapping[str, NamedProblem],
        mistakes: Mistakes,
    ) -> None:  # fmt: skip
        """Read the top-level `keys` and build the problems. `registry` holds the named problems that exist.

        `root` is the config's top node, at which a missing key is reported. Faults are added to `mistakes`.
        """
        self.variants: list[ProblemVariant] = []
        self.written: dict[str, object] = {}
        self._key, *others = [key for key in keys if key in RESPONSE_KEYS] or [""]
        self.node, self.response = keys.get(self._key, root), RESPONSE_KEYS.get(self._key, "")
        self._params, self._mistakes = params, mistakes
        self._marginal: LawSpec = OneLaw()
        self._marginal_node = keys.get("marginal", root)
        self._specs: list[_ProblemSpec] = []
        before = len(mistakes.found)
        self._noise = Noise(keys, self.node, params, mistakes)
        self.warnings: list[Note] = list(self._noise.warnings())
        if not self._key:
            mistakes.add(root, mistake("responses.no_response"))
        elif others:
            mistakes.add(keys[others[0]], mistake("responses.two_responses", one=self._key, other=others[0]))
        elif self._key == "problem":
            self._read_named(registry)
        else:
            with mistakes.at(self.node, self._key):
                self._read_functions()
        if self._key == "f":
            self._noise.choices.setdefault("noise", [Decimal(1)])
        for key in NOISE_KEYS:
            if key in keys and self._specs and self.response != Real.name:
                mistakes.add(keys[key], mistake("responses.noise_of_label"), key)
        self.written |= self._noise.written()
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

    def merge_two_classes(self) -> None:
        """Replace each problem with K = 2 classes by the same problem with labels ±1, where +1 is the second class."""
        for variant in self.variants:
            if variant.problem.response == Classes(2):
                text = note("problems.second_is_positive", problem=variant.problem.text)
                variant.problem = replace(variant.problem.one_class(1), text=text)

    def _read_functions(self) -> None:
        """Read the key `eta` or `f`, or the list under `classes`. Each can also be one Python function."""
        spec, several = _ProblemSpec(self.node), self._key == "classes" and not callable(self.node.value)
        if several and not 2 <= len(items(self.node)) <= MOST_CLASSES:
            raise mistake("responses.class_count", limit=MOST_CLASSES)
        if not several and isinstance(self.node.value, list):
            raise mistake("responses.list_of_functions", key=self._key)
        for node in items(self.node):
            with self._mistakes.at(node, self._key):
                if several and callable(node.value):
                    raise mistake("responses.function_as_weight")
                spec.functions.append(read_function(node, self._params))
        texts = [written(one) if callable(one) else formula.show(one) for one in spec.functions]
        self.written[self._key] = texts if several else "".join(texts)
        self._specs.append(spec)

    def _read_named(self, registry: Mapping[str, NamedProblem]) -> None:
        """Read the key `problem`, which names one or more problems of the registry, with their parameters."""
        stated = []
        for node in items(self.node):
            with self._mistakes.at(node):
                problem, body = look_up(node, "kinds.problem", registry)
                if not isinstance(problem, NamedProblem):
                    raise mistake("config.not_a_problem")
                if self._specs and problem.response != self.response:
                    raise mistake("responses.mixed_problems")
                spec, self.response = _ProblemSpec(node, named=problem), problem.response
                parameters = infer_kinds(problem.parameters, self._params)
                given = self._mistakes.keys(body, [parameter.name for parameter in parameters], "kinds.parameter")
                if self.response == Real.name and "noise" in self._noise.choices:
                    if "noise" in given:
                        raise mistake("responses.noise_twice", name=problem.name)
                    parameters = [parameter for parameter in parameters if parameter.name != "noise"]
                spec.sweeps.fill(parameters, given, node, ["d", *self._params], self._mistakes)
                self._specs.append(spec)
                self.warnings += advice.rounded(spec.sweeps, self._params)
                stated.append({problem.name: spec.sweeps.written()} if parameters else problem.name)
        self.written["problem"] = stated[0] if len(stated) == 1 else stated

    def _read_marginal(self, node: Node) -> None:
        """Read the key `marginal`, or raise a ConfigError if a named problem has its own law of X."""
        for spec in self._specs:
            if spec.named and not spec.named.takes_marginal:
                raise mistake("config.own_marginal", name=spec.named.name)
        self._marginal = read_marginal(node, self._params, self._mistakes)
        self.written["marginal"] = self._marginal.written()

    def _expand(self, spec: _ProblemSpec, dimensions: list[int]) -> None:
        """Add to `variants` a problem for each combination of d, swept parameters, noise and the params in use.

        `spec` is one problem as the config gives it. `dimensions` is empty if the problem is to fix its own d.
        """
        for d in dimensions or [0]:
            for chosen in combinations(spec.sweeps.choices | self._noise.choices):
                formulas = filter(values.is_formula, spec.functions)
                names = self._marginal.names().union(variables_in(chosen), *map(formula.variables, formulas))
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
        """Return the problem that `spec` gives for one combination of swept values.

        `chosen` has one value of each of its own parameters and of the noise, and `params` one of each param that it
        uses. d is 0 if the problem is to fix it. Its functions are tried at some points, so that a value which they may
        not take is refused before the run.
        """
        bound, parameters = params | {"d": Decimal(d)}, spec.sweeps.parameters
        own = {name: values.resolve(chosen[name], parameter, bound) for name, parameter in parameters.items()}
        law = self._law(bound)
        if spec.named:
            classes = {n: read_class(n, own.pop(n)) for n in parameters if parameters[n].kind == "data"}
            passed = {name: value for name, value in own.items() if name != "noise" or self.response != Real.name}
            problem = spec.named.build(d, *[law] * spec.named.takes_marginal, **passed, **classes)
            own = ({"problem": spec.named.name} if len(self._specs) > 1 else {}) | own
        elif len(spec.functions) == 1:
            problem = from_function(self._key, spec.functions[0], bound, law)
        else:
            trees = [formula.bind(weight, bound) for weight in spec.functions]
            text = note("problems.classes", weights=" : ".join(map(formula.show, spec.functions)))
            problem = under(law, lambda marginal: from_weights(trees, text, d, marginal))
        if d not in (0, problem.d):
            raise mistake("config.other_d", own=problem.d, given=d)
        if self.variants and self.response == Classes.name and problem.response != self.variants[0].problem.response:
            raise mistake("responses.mixed_problems")
        problem.probe()
        if self.response == Real.name:
            problem = self._noise.added(problem, chosen, bound, law)
        return ProblemVariant(problem, params, own | self._noise.swept(chosen))
