"""From checked settings to the plan of a run: its problems, its curves, and the point of each curve at each m."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import yaml

from consist import formula
from consist.common import limits
from consist.common.streams import digest
from consist.config.nodes import Mistakes, normal
from consist.config.options import Options
from consist.config.problems import ProblemVariant
from consist.config.registry import RULES
from consist.config.settings import Settings, read_settings
from consist.config.source import Override, Source
from consist.engines import ENGINES, pictures
from consist.experiment.curves import curves, labels
from consist.experiment.drafts import CurveSpec, curve_specs
from consist.messages import Note, mistake, note, unknown
from consist.plugins.loading import Plugin
from consist.problems.base import Problem
from consist.problems.responses import Classes
from consist.records.plan import Curve, Plan, ProblemInfo
from consist.rules.cross_validation import candidates_of
from consist.rules.parts.recipe import Rule


@dataclass(frozen=True)
class Experiment:
    """A plan, which is plain data and is stored, together with the problems and rules that carry it out."""

    plan: Plan
    problems: list[Problem]
    rules: dict[str, Rule]  # by the key of their point
    places: dict[str, str]  # where the config gives η or f, the noise and m, for errors that come later
    drafts: list[CurveSpec]  # one for each of the plan's curves
    options: Options


def load(source: Source, overrides: Iterable[Override] = (), plugins: Iterable[Plugin] = ()) -> Experiment:
    """Return the experiment that a config file or mapping describes, or raise a ConfigError. Nothing is measured."""
    return read_settings(source, overrides, plugins, ENGINES, plan_experiment)


def plan_experiment(settings: Settings) -> Experiment:
    """Return the experiment for these settings, with one curve for each combination of swept values."""
    options, mistakes = settings.options, Mistakes()
    specs = curve_specs(settings, mistakes)
    if sum(spec.entry.replicates for spec in specs) * len(options.m) > limits.TOTAL_REPLICATES:
        mistakes.add(settings.nodes["replicates"], mistake("config.too_many_replicates", limit=limits.TOTAL_REPLICATES))
    mistakes.check()
    planned, resolved = curves(specs, options), dict(settings.resolved)
    if options.baseline:
        with mistakes.at(settings.nodes["baseline"]):
            options = replace(options, baseline=_baseline(options.baseline, specs, planned))
        mistakes.check()
        resolved["baseline"] = options.baseline

    pictured = {curve.problem for curve in planned if any(point.picture for point in curve.points)}
    problems = [_problem_info(variant, settings, i in pictured) for i, variant in enumerate(settings.problems)]
    response = settings.problems[0].problem.response
    plan = Plan(
        options.name, options.title, options.seed, options.m, options.test_points,
        options.precision, options.max_replicates if options.precision else 0, options.baseline or "",
        list(settings.params), problems, planned, settings.guides,
        yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
        own_code=any(spec.variant.problem.code or spec.entry.recipe not in RULES.values() for spec in specs),
        warnings=[*settings.warnings, *_warnings(settings, specs, planned)], loss=options.loss, lang=options.lang,
        response=response.name, n_classes=response.k if isinstance(response, Classes) else 0, costs=options.costs,
        at=options.at, bias_variance=options.bias_variance,
    )  # fmt: skip
    rules = {p.key: r for s, c in zip(specs, planned, strict=True) for p, r in zip(c.points, s.rules, strict=True)}
    places = {key: settings.nodes[key].where for key in ("eta", "noise", "m")}
    return Experiment(plan, [variant.problem for variant in settings.problems], rules, places, specs, options)


def _baseline(typed: str, specs: list[CurveSpec], planned: list[Curve]) -> str:
    """Return the plan's spelling of the rule or curve that the user `typed` as `baseline`, or raise a ConfigError."""
    names = list(dict.fromkeys(name for curve in planned for name in (curve.base, curve.series)))
    if typed in names:
        return typed
    # The user may leave out a value that the label gains only to warn the reader.
    short = [(own, curve.series) for (_, own), curve in zip(labels(specs, telling=False), planned, strict=True)]
    for spelling, name in *zip(names, names, strict=True), *short:
        if normal(spelling) == normal(typed):
            return name
    raise unknown("kinds.curve", typed, names)


def _problem_info(variant: ProblemVariant, settings: Settings, pictured: bool) -> ProblemInfo:
    """Return what the plan records of one problem. It is `pictured` if a picture of a partition is drawn over its η."""
    problem = variant.problem
    key = digest("problem", problem.key, problem.code, *settings.options.in_keys)
    swept = {name: formula.show(value) for name, value in variant.params.items()}
    swept |= {n: f"{v}" for n, v in variant.values.items() if any(o.values.get(n, v) != v for o in settings.problems)}
    background = f"{key} picture {pictures.VERSION}" if pictured else ""
    return ProblemInfo(key, problem.d, problem.text, swept, problem.constant, problem.continuous, background)


def _warnings(settings: Settings, specs: list[CurveSpec], planned: list[Curve]) -> Iterator[Note]:
    """Yield a warning for each swept param that nothing uses, and then each rule's advice about its curves."""
    in_use = settings.guide_variables.union(*(spec.params for spec in specs))
    unused = [name for name, sweep in settings.params.items() if len(sweep) > 1 and name not in in_use]
    yield from (note("advice.unused_param", name=name) for name in unused)
    for spec, curve in zip(specs, planned, strict=True):
        rules = [own for rule in spec.rules for own in candidates_of(rule)]
        for warning in spec.entry.recipe.advice(rules, spec.variant.problem):
            yield note("common.about", subject=curve.label, note=warning)
