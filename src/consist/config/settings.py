"""A whole config as one checked `Settings`, from which the planner makes the plan of a run.

Each group of keys has a module that reads it. This one calls them in turn, checks what involves several groups, and
gathers the warnings and the resolved config, in which every default is filled in.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from consist.config import advice, source, values
from consist.config.misreadings import misreadings
from consist.config.nodes import Mistakes, Node, from_python, normal
from consist.config.options import OPTION_KEYS, Guides, Options, check_loss, read_options
from consist.config.points import outside_support
from consist.config.problems import RESPONSE_KEYS, ProblemReader, ProblemVariant, read_params
from consist.config.registry import RULES
from consist.config.responses import NOISE_KEYS
from consist.config.rules import RuleEntry, RuleReader
from consist.messages import Note, mistake, note
from consist.plugins.loading import Plugin, source_line
from consist.plugins.parameters import Params
from consist.plugins.rules import UserRule
from consist.problems.base import NamedProblem
from consist.problems.named import PROBLEMS
from consist.records.plan import Guide

KEYS = (
    *RESPONSE_KEYS, *NOISE_KEYS, "params", "marginal", "d", "k", "n_trees", "rules", "replicates", "engine", "guides",
    "combine", *OPTION_KEYS,
)  # fmt: skip
T = TypeVar("T")
P = TypeVar("P", bound=Plugin)
# With the value null, these are as if left out.
_MAY_BE_NULL = (
    *RESPONSE_KEYS,
    *NOISE_KEYS,
    "marginal",
    "costs",
    "at",
    "precision",
    "max_replicates",
    "title",
    "baseline",
)
_DEFAULT_RULES = ["partition", "random_tree", "random_forest"]


@dataclass(frozen=True)
class Settings:
    """All that a config says, with each value checked and each default filled in."""

    options: Options
    params: Params
    problems: list[ProblemVariant]
    rules: list[RuleEntry]
    guides: list[Guide]
    guide_variables: set[str]  # those that the formulas of the guides use
    warnings: list[Note]
    resolved: dict[str, object]  # a config that gives the same run and relies on no default
    nodes: Mapping[str, Node]  # by top-level key, so that a later error can name its line


def read_settings(
    config: source.Source, overrides: Iterable[source.Override], plugins: Iterable[Plugin], engines: Collection[str],
    use: Callable[[Settings], T],
) -> T:  # fmt: skip
    """Return `use(settings)` for the settings of a config, or raise a ConfigError that lists its mistakes.

    `config` is a file's path or a mapping, `overrides` are the (key, value) pairs of --set, `plugins` are the user's
    own rules and problems, and `engines` are the names that the key `engine` may take.

    If the config is refused, here or by `use`, it gets a second reading as typed on a Chinese keyboard. That is why
    `use` is called from here.
    """
    changes, name = list(overrides), source.default_name(config)
    with source.opened(config, changes) as whole:
        loaded = list(plugins)  # runs their files, whose errors are then in the config's language
        return source.read(whole, changes, lambda root, mistakes: use(_settings(root, name, loaded, engines, mistakes)))


def _with_plugins(built_in: Mapping[str, T], plugins: Iterable[P]) -> dict[str, T | P]:
    """Return the built-in rules or problems and the user's own, by name.

    A plugin replaces a built-in of its name, so that a later built-in breaks no plugin.
    """
    named: dict[str, P] = {}
    for thing in plugins:
        if (first := named.setdefault(normal(thing.name), thing)) is not thing:
            raise mistake("own.two_plugins", name=thing.name, first=source_line(first), second=source_line(thing))
    return {name: thing for name, thing in built_in.items() if name not in named} | {t.name: t for t in named.values()}


def _settings(root: Node, name: str, plugins: list[Plugin], engines: Collection[str], mistakes: Mistakes) -> Settings:
    """Return the settings of the config whose top node is `root`. The run is called `name` unless it says otherwise.

    `plugins` are the user's own rules and problems, and `engines` the names of the engines. Faults are collected in
    `mistakes`, and raised together as one ConfigError.
    """
    keys = mistakes.keys(root, KEYS)
    keys = {key: node for key, node in keys.items() if node.value is not None or key not in _MAY_BE_NULL}
    absent = Node(None, root.where)
    known_rules = _with_plugins(RULES, [thing for thing in plugins if isinstance(thing, UserRule)])
    known_problems = _with_plugins(PROBLEMS, [thing for thing in plugins if isinstance(thing, NamedProblem)])

    params = read_params(keys.get("params", absent), mistakes)
    problems = ProblemReader(keys, root, params, known_problems, mistakes)
    options = read_options(keys, root, name, params, problems, mistakes)
    guides = Guides(keys.get("guides", absent), params, mistakes)
    rules = RuleReader(keys, root, params, known_rules, engines, mistakes)
    entries = rules.entries(keys.get("rules", from_python(_DEFAULT_RULES, root.where)))
    if options.growing_sample and (other := next((e.engine for e in entries if e.engine != "sample"), None)):
        mistakes.add(keys["growing_sample"], mistake("growing.no_training_set", engine=other))
    mistakes.check()

    if options.loss == "zero_one":
        problems.merge_two_classes()
    check_loss(options, problems.variants[0].problem.response, keys, mistakes)
    lines = guides.lines(sorted({variant.problem.d for variant in problems.variants}), options.m)
    if options.precision and (most := max(entry.replicates for entry in entries)) > options.max_replicates:
        if "max_replicates" in keys:
            mistakes.add(keys["max_replicates"], mistake("rules.max_below_replicates"))
        options = replace(options, max_replicates=most)
    mistakes.check()

    warnings = [note("advice.idle_max_replicates")] if "max_replicates" in keys and not options.precision else []
    warnings += problems.warnings
    warnings += outside_support(options.at, [variant.problem for variant in problems.variants])
    warnings += dict.fromkeys(warning for entry in entries for warning in advice.rounded(entry.sweeps, params))
    warnings += advice.unread(keys, entries)
    warnings += [note("growing.one_size")] if options.growing_sample and len(options.m) == 1 else []
    warnings += dict.fromkeys(misreadings(root, ["m", "d", *params]))

    written = {"name": None, "title": None} | problems.written  # these two come first, and get their values below
    written |= {"params": {param: values.written(sweep) for param, sweep in params.items()}, "m": options.m}
    used = set(keys).union(*(entry.inherits for entry in entries))  # or a rerun would be warned of an unread key
    written |= {key: value for key, value in rules.shared.written().items() if key in used}
    written |= {"rules": [entry.written for entry in entries], "guides": guides.written()} | options.written()
    resolved = {key: value for key, value in written.items() if value not in (None, {}) or key == "k"}
    nodes = {"replicates": root, "noise": problems.node} | keys | {"eta": problems.node}
    return Settings(options, params, problems.variants, entries, lines, guides.variables(), warnings, resolved, nodes)
