"""One draft for each combination of swept values: a curve whose rule can be made at any m."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from decimal import Decimal

from consist import formula
from consist.common import limits
from consist.common.streams import digest
from consist.config import values
from consist.config.nodes import Mistakes
from consist.config.options import Options
from consist.config.problems import ProblemVariant
from consist.config.rules import RuleEntry
from consist.config.sweeps import Chosen, check_size, combinations, unswept, used
from consist.engines import ENGINES
from consist.formula import Tree
from consist.messages import mistake
from consist.problems.losses import LOSSES
from consist.rules.parts.recipe import Rule, Setting

_STARTS = {"bins": "m^(1/(d+2))", "depth": "log2(m)/2"}  # of a search, for parameters that have no default


@dataclass(eq=False)
class CurveSpec:
    entry: RuleEntry
    number: int  # of its problem
    variant: ProblemVariant
    chosen: Chosen
    params: dict[str, Decimal]
    rules: list[Rule] = field(default_factory=list)  # one for each m

    @property
    def best(self) -> str:
        """The parameter that is to be searched, if any."""
        return next((name for name, choice in self.chosen.items() if choice is values.BEST), "")

    def settings(self) -> dict[str, str]:
        own = {
            name: values.spelt(Decimal(repr(v)) if type(v) in (int, float) else v)
            for name, v in self.variant.values.items()
        }
        settings = {name: values.spelt(choice) for name, choice in self.chosen.items()}
        for name, text in (own | {name: values.spelt(value) for name, value in self.params.items()}).items():
            settings[name if name not in settings else f"param_{name}"] = text
        return settings | {"engine": self.entry.engine, "d": str(self.variant.problem.d)}

    def schedule(self) -> dict[str, Tree]:
        """The parameters as formulas in m alone."""
        bound = {name: formula.number(values.fraction(value)) for name, value in self.params.items()}
        bound["d"] = Decimal(self.variant.problem.d)
        return {name: formula.bind(c, bound) if values.is_formula(c) else c for name, c in self._choices().items()}

    def exact_schedule(self) -> dict[str, Tree]:
        """Return the rule's parameters as formulas in m alone, in which no arithmetic has been done.

        d and the params are put in as whole numbers, fractions, or the formulas that define them. So `log2(e)` stays
        as it is, and a limit can be taken exactly. A formula that has no m is returned as a number.
        """
        exact = {name: values.exact(value) for name, value in self.params.items()}
        exact["d"] = Decimal(self.variant.problem.d)
        varying = {n: c for n, c in self._choices().items() if values.is_formula(c) and "m" in formula.variables(c)}
        return self.schedule() | {name: _substituted(tree, exact) for name, tree in varying.items()}

    def rule(self, m: int, options: Options, best: float | None = None, mistakes: Mistakes | None = None) -> Rule:
        """`best` is the value of the searched parameter. With `mistakes`, a bad value is reported with its line."""
        entry, problem, resolved = self.entry, self.variant.problem, {}
        for name, choice in self._choices(best).items():
            with mistakes.at(entry.sweeps.nodes[name], name) if mistakes else nullcontext():
                bound = self.params | {"d": problem.d, "m": m}
                resolved[name] = values.resolve(choice, entry.sweeps.parameters[name], bound)
        if len(resolved) < len(self.chosen):
            raise _Reported
        rule = entry.recipe.rule(Setting(problem.d, m, LOSSES[options.loss]), resolved)
        if reason := ENGINES[entry.engine].refusal(rule, problem):
            if able := [name for name, engine in ENGINES.items() if not engine.refusal(rule, problem)]:
                raise mistake("engines.use_another", engine=entry.engine, reason=reason, other=able[0])
            raise mistake("engines.none_can", engine=entry.engine, reason=reason)
        return rule

    def key(self, rule: Rule, options: Options) -> str:
        """In the store. It holds all that decides a replicate's value."""
        problem, recipe, engine = self.variant.problem, self.entry.recipe, self.entry.engine
        return digest(
            options.seed, problem.key, problem.code, recipe.name, recipe.version, recipe.code, rule.identity,
            rule.m, options.test_points, engine, ENGINES[engine].version, *options.in_keys,
        )  # fmt: skip

    def _choices(self, best: float | None = None) -> Chosen:
        """Until it has a value, the searched parameter stands where its search starts."""
        if not (name := self.best):
            return self.chosen
        parameter = self.entry.sweeps.parameters[name]
        default = parameter.default
        start = parameter.search_start or (_STARTS.get(name, "m^0.5") if default is None else str(default))
        value = formula.parse(start, ["m", "d", *self.params]) if best is None else Decimal(repr(best))
        return {**self.chosen, name: value}


class _Reported(Exception):
    """The mistake has been noted."""


def _substituted(tree: Tree, formulas: Mapping[str, Tree]) -> Tree:
    """Return the formula with the given formulas in place of the variables of those names."""
    if isinstance(tree, tuple):
        return (tree[0], *(_substituted(argument, formulas) for argument in tree[1:]))
    return formulas.get(tree, tree) if isinstance(tree, str) else tree


def drafts(
    entries: list[RuleEntry], variants: list[ProblemVariant], params: Mapping[str, list[Decimal]], options: Options,
    mistakes: Mistakes,
) -> list[CurveSpec]:  # fmt: skip
    found: list[CurveSpec] = []
    for entry in entries:
        with mistakes.at(entry.node):
            for draft in _sweep(entry, variants, params):
                found.append(draft)
                check_size(len(found))
                if len(found) * len(options.m) > limits.POINTS:
                    raise mistake("config.too_many_points", limit=limits.POINTS)
    mistakes.check()
    for draft in found:
        with mistakes.at(draft.entry.node, draft.entry.recipe.name), suppress(_Reported):
            if options.m[0] > draft.entry.max_m:
                raise mistake("config.max_m")
            draft.rules = [draft.rule(m, options, mistakes=mistakes) for m in options.m if m <= draft.entry.max_m]
    return sorted(found, key=lambda draft: draft.number)


def _sweep(
    entry: RuleEntry, variants: list[ProblemVariant], params: Mapping[str, list[Decimal]]
) -> Iterator[CurveSpec]:
    for number, variant in enumerate(variants):
        for chosen in combinations(entry.sweeps.choices):
            if len(searched := [name for name, choice in chosen.items() if choice is values.BEST]) > 1:
                raise mistake("best.only_one", names=", ".join(searched))
            further = used(chosen) - variant.params.keys()
            for bound in combinations({name: sweep for name, sweep in params.items() if name in further}):
                yield CurveSpec(entry, number, variant, chosen, unswept(params) | variant.params | bound)
