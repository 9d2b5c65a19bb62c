"""A whole config: read it, apply overrides, check everything, and make the plan."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar

import yaml

from consist import formula
from consist.common import limits
from consist.common.streams import digest
from consist.config import advice, values
from consist.config import options as run_options
from consist.config.doubts import doubts
from consist.config.nodes import Mistakes, Node, from_python, normal
from consist.config.problems import Problems, ProblemVariant, read_params
from consist.config.registry import RULES
from consist.config.rules import read_entry, read_shared
from consist.config.source import Override, Source, opened, read, stem
from consist.config.sweeps import items
from consist.engines import pictures
from consist.experiment.curves import curves, labels
from consist.experiment.drafts import CurveSpec, drafts
from consist.messages import Note, mistake, note, unknown
from consist.plugins.loading import Plugin, place
from consist.plugins.rules import UserRule
from consist.problems.base import NamedProblem, Problem
from consist.problems.named import PROBLEMS
from consist.records.plan import Curve, Plan, ProblemInfo
from consist.rules.parts.recipe import Rule

KEYS = (
    "eta", "problem", "params", "marginal", "d", "k", "n_trees", "rules", "replicates", "engine", "guides", "combine",
    *run_options.KEYS,
)  # fmt: skip
T = TypeVar("T")
P = TypeVar("P", bound=Plugin)
_MAY_BE_NULL = ("eta", "problem", "marginal", "precision", "max_replicates", "title", "baseline")
_DEFAULT_RULES = ["partition", "random_tree", "random_forest"]


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    problems: list[Problem]
    rules: dict[str, Rule]  # by the key of their point
    places: dict[str, str]  # where the config gives eta and m, for errors that come later
    drafts: list[CurveSpec]  # behind each of the plan's curves
    options: run_options.Options


def load(source: Source, overrides: Iterable[Override] = (), plugins: Iterable[Plugin] = ()) -> Experiment:
    changes = list(overrides)
    with opened(source, changes) as whole:
        loaded = list(plugins)  # runs their files, whose errors are then in the config's language
        return read(whole, changes, lambda root, mistakes: _experiment(root, stem(source), loaded, mistakes))


def _registry(built_in: Mapping[str, T], own: Iterable[P]) -> dict[str, T | P]:
    """A plugin replaces a built-in of its name, so that a later built-in breaks no plugin."""
    named: dict[str, P] = {}
    for thing in own:
        if (first := named.setdefault(normal(thing.name), thing)) is not thing:
            raise mistake("own.two_plugins", name=thing.name, first=place(first), second=place(thing))
    return {name: thing for name, thing in built_in.items() if name not in named} | {t.name: t for t in named.values()}


def _experiment(root: Node, stem: str, plugins: list[Plugin], mistakes: Mistakes) -> Experiment:
    keys = mistakes.keys(root, KEYS)
    keys = {name: node for name, node in keys.items() if node.value is not None or name not in _MAY_BE_NULL}
    absent = Node(None, root.where)
    known_rules = _registry(RULES, [thing for thing in plugins if isinstance(thing, UserRule)])
    known_problems = _registry(PROBLEMS, [thing for thing in plugins if isinstance(thing, NamedProblem)])

    params = read_params(keys.get("params", absent), mistakes)
    names = ["m", "d", *params]
    problems = Problems(keys, root, params, known_problems, mistakes)
    options = run_options.read_options(keys, root, stem, params, mistakes)
    guides = run_options.Guides(keys.get("guides", absent), params, mistakes)
    shared = read_shared(keys, root, names, mistakes)
    listed, entries = keys.get("rules", from_python(_DEFAULT_RULES, root.where)), []
    for node in items(listed):
        with mistakes.at(node):
            entries.append(read_entry(node, keys, shared, params, known_rules, mistakes))
    if options.growing_sample and (other := next((e.engine for e in entries if e.engine != "sample"), None)):
        mistakes.add(keys["growing_sample"], mistake("growing.no_training_set", engine=other))
    mistakes.check()

    found = drafts(entries, problems.variants, params, options, mistakes)
    lines = guides.drawn(sorted({variant.problem.d for variant in problems.variants}), options.m)
    if sum(draft.entry.replicates for draft in found) * len(options.m) > limits.TOTAL_REPLICATES:
        mistakes.add(keys.get("replicates", root), mistake("config.too_many_replicates", limit=limits.TOTAL_REPLICATES))
    if options.precision and (most := max(entry.replicates for entry in entries)) > options.max_replicates:
        if "max_replicates" in keys:
            mistakes.add(keys["max_replicates"], mistake("rules.max_below_replicates"))
        options = replace(options, max_replicates=most)
    mistakes.check()
    drawn = curves(found, options)
    if options.baseline and options.baseline not in (choices := _names(drawn)):
        # A label may leave out the value that it gains only to warn the reader.
        plain = [(own, curve.series) for (_, own), curve in zip(labels(found, telling=False), drawn, strict=True)]
        spellings = [*zip(choices, choices, strict=True), *plain]
        close = [name for spelt, name in spellings if normal(spelt) == normal(options.baseline)]
        if not close:
            mistakes.add(keys["baseline"], unknown("kinds.curve", options.baseline, choices))
        mistakes.check()
        options = replace(options, baseline=close[0])

    idle = [note("advice.idle_max_replicates")] if "max_replicates" in keys and not options.precision else []
    idle += problems.warnings
    idle += dict.fromkeys(warning for entry in entries for warning in advice.rounded(entry.sweeps, params))
    idle += advice.unread(keys, entries)
    idle += [note("growing.one_size")] if options.growing_sample and len(options.m) == 1 else []
    stated = vars(options) | ({} if options.precision else {"max_replicates": None})
    stated["lang"] = None if options.lang == "en" else options.lang
    stated["growing_sample"] = options.growing_sample or None
    stated["outlook"] = None if options.outlook else False
    written = {"name": None, "title": None} | problems.written
    written |= {"params": {name: values.written(sweep) for name, sweep in params.items()}, "m": options.m}
    used = set(keys).union(*(entry.inherits for entry in entries))  # or a rerun would be warned
    written |= {name: value for name, value in shared.written().items() if name in used}
    written |= {"rules": [entry.written for entry in entries], "guides": guides.written()}
    config = {name: v for name, v in (written | stated).items() if v not in (None, {}) or name == "k"}
    plan = Plan(
        options.name, options.title, options.seed, options.m, options.test_points,
        options.precision, stated["max_replicates"] or 0, options.baseline or "", list(params),
        [_info(variant, problems, found, drawn, options) for variant in problems.variants], drawn, lines,
        yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
        own_code=any(d.variant.problem.code or d.entry.recipe not in RULES.values() for d in found),
        warnings=[*idle, *dict.fromkeys(doubts(root, names)), *_warnings(found, drawn, params, guides)],
        loss=options.loss, lang=options.lang,
    )  # fmt: skip
    rules = {p.key: r for d, c in zip(found, drawn, strict=True) for p, r in zip(c.points, d.rules, strict=True)}
    places = {"eta": problems.node.where, "m": keys["m"].where}
    return Experiment(plan, [variant.problem for variant in problems.variants], rules, places, found, options)


def _names(drawn: list[Curve]) -> list[str]:
    return list(dict.fromkeys(name for curve in drawn for name in (curve.base, curve.series)))


def _info(
    variant: ProblemVariant,
    problems: Problems,
    found: list[CurveSpec],
    drawn: list[Curve],
    options: run_options.Options,
) -> ProblemInfo:
    problem, key = variant.problem, digest("problem", variant.problem.key, variant.problem.code, *options.in_keys)
    swept = {name: formula.show(value) for name, value in variant.params.items()}
    swept |= {n: f"{v}" for n, v in variant.values.items() if any(o.values.get(n, v) != v for o in problems.variants)}
    own = [curve for draft, curve in zip(found, drawn, strict=True) if draft.variant is variant]
    pictured = any(point.picture for curve in own for point in curve.points)
    background = f"{key} picture {pictures.VERSION}" if pictured else ""
    return ProblemInfo(key, problem.d, problem.text, swept, problem.constant, problem.continuous, background)


def _warnings(
    found: list[CurveSpec], drawn: list[Curve], params: Mapping[str, list[Decimal]], guides: run_options.Guides
) -> Iterator[Note]:
    in_use = {name for draft in found for name in draft.params}.union(*map(formula.variables, guides.trees.values()))
    yield from (note("advice.unused_param", name=n) for n in params if n not in in_use and len(params[n]) > 1)
    for draft, curve in zip(found, drawn, strict=True):
        for warning in advice.on_curve(draft.entry.recipe, draft.rules, draft.variant.problem):
            yield note("common.about", subject=curve.label, note=warning)
