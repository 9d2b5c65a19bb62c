"""Sweeps expanded into curves. A `CurveSpec` has one choice for each swept value, and can make its rule at any m."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, cast

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.common.streams import digest
from consist.config import values
from consist.config.nodes import Mistakes
from consist.config.options import Options
from consist.config.problems import ProblemVariant
from consist.config.rules import RuleEntry
from consist.config.settings import Settings
from consist.config.sweeps import Chosen, check_size, combinations, unswept, variables_in
from consist.engines import ENGINES
from consist.formula import Tree
from consist.messages import ConfigError, mistake
from consist.problems.losses import loss_for
from consist.rules.cross_validation import CrossValidated, cross_validated
from consist.rules.parts.recipe import Rule, Setting

_STARTS = {"bins": "m^(1/(d+2))", "depth": "log2(m)/2"}  # of a search, for parameters that have no default
_CV_STEPS = 6  # factors of √2 by which plain `cv` goes above and below the default; set by hand


@dataclass(eq=False)
class CurveSpec:
    """One curve before it is labelled: a problem, and a rule whose parameters are numbers or formulas in m."""

    entry: RuleEntry
    number: int  # of its problem
    variant: ProblemVariant
    chosen: Chosen  # one value or formula for each of the rule's parameters
    params: dict[str, Decimal]  # one value for each of the config's params that the curve can use
    rules: list[Rule] = field(default_factory=list)  # one for each m

    @property
    def best(self) -> str:
        """Return the name of the parameter that is set to `best`, or "" if there is none."""
        return next((name for name, choice in self.chosen.items() if choice is values.BEST), "")

    @property
    def cv(self) -> str:
        """Return the name of the parameter that is left to cross-validation, or "" if there is none."""
        return next((name for name, choice in self.chosen.items() if isinstance(choice, values.CrossValidation)), "")

    def settings(self) -> dict[str, str]:
        """Return as text, by name, every value that could tell this curve from another. Labels are made from them."""
        own = {
            name: values.spelt(Decimal(repr(v)) if type(v) in (int, float) else v)
            for name, v in self.variant.values.items()
        }
        settings = {name: values.spelt(choice) for name, choice in self.chosen.items()}
        for name, text in (own | {name: values.spelt(value) for name, value in self.params.items()}).items():
            settings[name if name not in settings else f"param_{name}"] = text
        return settings | {"engine": self.entry.engine, "d": str(self.variant.problem.d)}

    def schedule(self) -> dict[str, Tree]:
        """Return the rule's parameters by name, with d and the params put in, so that m is the only variable."""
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
        return self.schedule() | {name: substituted(tree, exact) for name, tree in varying.items()}

    def rule(self, m: int, options: Options, best: float | None = None, mistakes: Mistakes | None = None) -> Rule:
        """Return the rule at sample size m, or raise a ConfigError if the curve's engine cannot run it.

        `best` is a value for the parameter that is set to `best`. With `mistakes`, a parameter that is out of range at
        this m is recorded there with its own line.
        """
        entry, problem, resolved = self.entry, self.variant.problem, {}
        for name, choice in self._choices(best).items():
            with mistakes.at(entry.sweeps.nodes[name], name) if mistakes else nullcontext():
                parameter = entry.sweeps.parameters[name]
                resolved[name] = self._candidates(m) if name == self.cv else self._value(choice, parameter, m)
        if len(resolved) < len(self.chosen):
            raise _AlreadyReported
        at = Setting(problem.d, m, loss_for(options.loss, problem.response, options.costs))
        rule = self._cross_validated(at, resolved) if self.cv else entry.recipe.rule(at, resolved)
        if reason := ENGINES[entry.engine].refusal(rule, problem):
            if able := [name for name, engine in ENGINES.items() if not engine.refusal(rule, problem)]:
                raise mistake("engines.use_another", engine=entry.engine, reason=reason, other=able[0])
            raise mistake("engines.none_can", engine=entry.engine, reason=reason)
        if options.at and options.loss != "squared":
            try:
                squared = self.rule(m, replace(options, loss="squared"), best)
            except ConfigError:
                raise mistake("responses.no_estimate", engine=entry.engine) from None
            if isinstance(rule.learner, CrossValidated):  # the run's own loss still makes the choice
                squared = replace(squared, learner=replace(cast(CrossValidated, squared.learner), judge=rule.learner))
            return replace(rule, under_squared_loss=squared)
        return rule

    def _value(self, choice: Any, parameter: Parameter, m: int) -> Any:
        """Return the value of `choice`, a constant or a formula, at this m, or raise a ConfigError if out of range."""
        return values.resolve(choice, parameter, self.params | {"d": self.variant.problem.d, "m": m})

    def _candidates(self, m: int) -> list[float]:
        """Return the values among which cross-validation chooses at this m.

        Unless they are listed, they are the default times powers of √2, which for a count reach down to 1.
        """
        parameter = self.entry.sweeps.parameters[self.cv]
        if listed := self.chosen[self.cv].candidates:
            return [self._value(choice, parameter, m) for choice in listed]
        start, whole = self._value(self._start(self.cv), parameter, m), parameter.kind == "count"
        if start <= 0 and not whole:
            raise mistake("cv.no_range", name=self.cv, start=start)
        steps = range(-2 * start.bit_length() if whole else -_CV_STEPS, _CV_STEPS + 1)
        found = [
            max(round((start or 1) * 2 ** (i / 2)), 1) if whole else float(f"{start * 2 ** (i / 2):.4g}") for i in steps
        ]
        return [value for value in found if parameter.low <= value <= parameter.high]

    def _cross_validated(self, at: Setting, resolved: Values) -> Rule:
        """Return the rule that picks its parameter `self.cv` by cross-validation, for the d, m and loss in `at`.

        `resolved` has each parameter's value, and for that one the list of candidates. A candidate that does not suit
        the folds is an error if the config lists it, and is otherwise left out.
        """
        name, recipe, asked = self.cv, self.entry.recipe, self.chosen[self.cv]
        if (folds := self._value(asked.folds, values.FOLDS, at.m)) > at.m:
            raise mistake("cv.too_many_folds", folds=folds, m=at.m)
        seen, rules, errors = at.m * (folds - 1) // folds, [], []
        for value in dict.fromkeys(resolved[name]):
            rule = None
            try:
                rule = recipe.rule(at, {**resolved, name: value})
                recipe.rule(replace(at, m=seen), {**resolved, name: value})
                rules.append(rule)
            except ConfigError as error:
                errors.append(
                    mistake("cv.too_large_for_a_fold", m=at.m, seen=seen, name=name, value=value) if rule else error
                )
        if errors and (asked.candidates or not rules):
            raise errors[0]
        return cross_validated(rules, name, folds)

    def key(self, rule: Rule, options: Options) -> str:
        """Return the key under which the rule's replicates are stored: a hash of all that decides their values."""
        problem, recipe, engine = self.variant.problem, self.entry.recipe, self.entry.engine
        return digest(
            options.seed, problem.key, problem.code, recipe.name, recipe.version, recipe.code, rule.identity,
            rule.m, options.test_points, engine, ENGINES[engine].version, *options.in_keys,
        )  # fmt: skip

    def _choices(self, best: float | None = None) -> Chosen:
        """Return each parameter's value or formula by name, with the formula of `_start` in place of `cv` and `best`.

        If the number `best` is given, the parameter that is set to `best` takes it instead.
        """
        chosen = {**self.chosen, **{name: self._start(name) for name in (self.best, self.cv) if name}}
        return chosen if best is None else chosen | {self.best: Decimal(repr(best))}

    def _start(self, name: str) -> Tree:
        """Return the formula in m and d at which a search for this parameter starts, which is usually its default."""
        parameter = self.entry.sweeps.parameters[name]
        default = _STARTS.get(name, "m^0.5") if parameter.default is None else str(parameter.default)
        return formula.parse(parameter.search_start or default, ["m", "d", *self.params])


class _AlreadyReported(Exception):
    """A rule cannot be made, because of a mistake that has already been recorded."""


def substituted(tree: Tree, formulas: Mapping[str, Tree]) -> Tree:
    """Return the formula with the given formulas in place of the variables of those names."""
    if isinstance(tree, tuple):
        return (tree[0], *(substituted(argument, formulas) for argument in tree[1:]))
    return formulas.get(tree, tree) if isinstance(tree, str) else tree


def curve_specs(settings: Settings, mistakes: Mistakes) -> list[CurveSpec]:
    """Return a specification of every curve, ordered by problem, each with its rule made at every m up to `max_m`.

    Errors in a rule's parameters are added to `mistakes`, which the caller must check.
    """
    specs: list[CurveSpec] = []
    options = settings.options
    for entry in settings.rules:
        with mistakes.at(entry.node):
            for spec in _sweep(entry, settings):
                specs.append(spec)
                check_size(len(specs))
                if len(specs) * len(options.m) > limits.POINTS:
                    raise mistake("config.too_many_points", limit=limits.POINTS)
    mistakes.check()
    for spec in specs:
        with mistakes.at(spec.entry.node, spec.entry.recipe.name), suppress(_AlreadyReported):
            if options.m[0] > spec.entry.max_m:
                raise mistake("config.max_m")
            spec.rules = [spec.rule(m, options, mistakes=mistakes) for m in options.m if m <= spec.entry.max_m]
    return sorted(specs, key=lambda spec: spec.number)


def _sweep(entry: RuleEntry, settings: Settings) -> Iterator[CurveSpec]:
    """Yield one rule's curves: one for each problem and each combination of the swept values that the rule uses."""
    for number, variant in enumerate(settings.problems):
        for chosen in combinations(entry.sweeps.choices):
            _check_searches(entry, chosen)
            further = variables_in(chosen) - variant.params.keys()
            for bound in combinations({name: sweep for name, sweep in settings.params.items() if name in further}):
                yield CurveSpec(entry, number, variant, chosen, unswept(settings.params) | variant.params | bound)


def _check_searches(entry: RuleEntry, chosen: Chosen) -> None:
    """Raise a ConfigError if two of the `chosen` parameters are `best`, two are `cv`, or one forbids `best`."""
    if len(validated := [name for name, c in chosen.items() if isinstance(c, values.CrossValidation)]) > 1:
        raise mistake("cv.only_one", names=", ".join(validated))
    if len(searched := [name for name, choice in chosen.items() if choice is values.BEST]) > 1:
        raise mistake("best.only_one", names=", ".join(searched))
    if searched and (reason := entry.sweeps.parameters[searched[0]].never_best):
        raise mistake(reason)
