"""Turn a config into the problems and curves of a page.

Only what is listed here reaches the page. Any other key, problem, rule or parameter is left out with its reason, so a
feature that the page lacks is never shown as something else.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import yaml

from consist import formula
from consist.config import values
from consist.config.registry import RULES
from consist.experiment import planning
from consist.experiment.drafts import CurveSpec, substituted
from consist.experiment.planning import Experiment
from consist.messages import ConfigError, Note, joined, mistake, note
from consist.output.display_names import display_names
from consist.output.explorer.content import LIMITS, PageContent, PageCurve, PageProblem, PageState
from consist.output.explorer.laws import law_of
from consist.problems.mixtures import Mixture
from consist.problems.responses import BINARY
from consist.records.plan import Curve
from consist.rules.parts.recipe import Rule

_MOST_CURVES = 60  # set by hand: a longer menu is of no use in a class
# Keys that the page follows, and keys that only say how `simulate` measures or reports the same excess risk.
_FOLLOWED = {"eta", "problem", "params", "marginal", "d", "m", "k", "n_trees", "rules", "seed", "name", "title", "lang"}
_FOLLOWED |= {"combine"}  # each forest inherits it, and is checked there
_MEASURING = {"engine", "replicates", "test_points", "precision", "max_replicates", "diagnostics", "baseline", "guides"}
_MEASURING |= {"outlook", "growing_sample"}
# The parameters of each rule that the page follows. Any other must have its default.
_PARAMETERS = {
    "partition": ("bins", "k"),
    "random_tree": ("k", "bootstrap"),
    "random_forest": ("k", "n_trees", "bootstrap"),
    "knn": ("neighbors",),
}
# The named problems whose η the page takes as a formula. {sum} and {floors} run over the first J coordinates.
_AS_FORMULAS = {
    "mease_wyner": "where({sum} > J/2, 1 - q, q)",
    "checkerboard": "where(({floors}) % 2, 1 - q, q)",
    "margin": "(1 + sign(2*mean(x) - 1)*(1 - (1 - abs(2*mean(x) - 1))^d)^(1/alpha))/2",
}


def content_of(experiment: Experiment) -> PageContent:
    """Return the problems and curves of a config that the page can show, with a note on each part that it cannot.

    A config that leaves nothing to show is refused.
    """
    plan = experiment.plan
    written = yaml.safe_load(plan.config)
    _check_keys(written, plan.response)
    sizes = tuple(m for m in plan.m if m <= LIMITS["m"])
    if not sizes:
        raise mistake("explorer.every_m_too_large", limit=LIMITS["m"])

    problems: dict[int, PageProblem] = {}
    curves: list[PageCurve] = []
    left_out: dict[Note, list[str]] = {}
    for curve, draft in zip(plan.curves, experiment.drafts, strict=True):
        try:
            if len(curves) == _MOST_CURVES:
                raise mistake("explorer.many_curves", limit=_MOST_CURVES)
            problem = problems.get(draft.number) or _problem(draft, written, sizes)
            curves.append(_curve(curve, draft, problem))
            problems[draft.number] = problem
        except ConfigError as error:
            left_out.setdefault(error.note, []).append(curve.label)

    reasons = [note("common.about", subject=", ".join(labels), note=reason) for reason, labels in left_out.items()]
    if not curves:
        raise mistake("explorer.nothing_to_show", reasons=joined("common.lines", reasons))
    omissions = [note("explorer.left_out", reason=reason) for reason in reasons]
    if len(sizes) < len(plan.m):
        omissions.append(note("explorer.large_m_left_out", limit=LIMITS["m"]))
    seed, names = plan.seed % 2**32, display_names(plan)
    return PageContent(plan.title, seed, list(problems.values()), curves, omissions, plan.warnings, names)


def _check_keys(written: Mapping[str, Any], response: str) -> None:
    """Raise a ConfigError if the explorer cannot show this config at all.

    That is so unless the label is binary with no costs, and each key that the explorer lacks is at its default.
    `written` is the config with its defaults filled in, and `response` names its kind of response.
    """
    other = next((key for key in ("f", "classes", "costs") if written.get(key) is not None), None)
    if other or response != BINARY.name:
        raise mistake("explorer.not_binary", key=other or "problem")
    plain = yaml.safe_load(planning.load({"eta": 0.5, "d": 1, "m": 10}).plan.config)
    for key in sorted(written.keys() - _FOLLOWED - _MEASURING):
        if written[key] != plain.get(key):
            raise mistake("explorer.nothing_to_show", reasons=note("explorer.other_key", key=key, value=written[key]))


def _problem(draft: CurveSpec, written: Mapping[str, Any], sizes: tuple[int, ...]) -> PageProblem:
    """Return the problem of the curve `draft` as an entry of the explorer's menu, or raise a ConfigError.

    The page needs d ≤ 2 and no Python code. `written` is the config with its defaults filled in, and `sizes` are the
    values of m that the Play button visits.
    """
    variant = draft.variant
    if variant.problem.d > 2:
        raise mistake("explorer.high_dimension", d=variant.problem.d)
    if variant.problem.code:
        raise mistake("explorer.own_code")
    law, law_name = law_of(variant.problem)
    if "eta" in written:
        tree = formula.parse(str(written["eta"]), ["d", *written.get("params", {})], point=True)
        eta = _with_params(tree, variant.params)
    else:
        eta = "" if isinstance(variant.problem, Mixture) else _named_eta(draft, written["problem"])
    settings = [f"{name} = {formula.show(value)}" for name, value in variant.params.items()]
    settings += [f"{name} = {value}" for name, value in variant.values.items()]
    name = note("explorer.own_problem_with" if settings else "explorer.own_problem", settings=", ".join(settings))
    return PageProblem(f"config{draft.number + 1}", name, eta, law, law_name, sizes)


def _named_eta(draft: CurveSpec, written: Any) -> str:
    """Return the η of the curve's built-in problem, such as `checkerboard`, as the text of a formula in x.

    `written` is the value of the config's key `problem`. A problem that has no formula here raises a ConfigError.
    """
    own: dict[str, Any] = dict(draft.variant.values)
    name = own.pop("problem", None) or (written if isinstance(written, str) else next(iter(written)))
    if name not in _AS_FORMULAS:
        raise mistake("explorer.other_problem", name=name)
    used = [f"x{j + 1}" for j in range(own.get("J", 1))]
    text = _AS_FORMULAS[name].format(sum="+".join(used), floors="+".join(f"floor(squares*{x})" for x in used))
    tree = formula.parse(text, ["d", "q", "J", "squares", "alpha"], point=True)
    if unknown := sorted(own.keys() - formula.variables(tree) - {"J"}):
        raise mistake("explorer.other_key", key=unknown[0], value=str(own[unknown[0]]))
    bound = {parameter: Decimal(repr(value)) for parameter, value in own.items()}
    return formula.show(formula.bind(tree, bound | {"d": draft.variant.problem.d}))


def _curve(curve: Curve, draft: CurveSpec, problem: PageProblem) -> PageCurve:
    """Return a curve as an entry of the explorer's list, with the settings of the controls that show it.

    `draft` has the curve's rule at each m. A ConfigError is raised if the page lacks the rule, or can fit it at no m.
    """
    state = _rule_state(draft) | {"problem": problem.id, "eta": problem.eta}
    sizes = tuple(rule.m for rule in draft.rules if rule.m <= LIMITS["m"])
    if not any(map(_within_limits, draft.rules)):
        raise mistake("explorer.too_large", m=LIMITS["m"], size=LIMITS["cuts"], cuts=LIMITS["forestCuts"])
    if curve.base != curve.rule:
        return PageCurve(curve.label, "", state, sizes)
    others = (f"{name}={value}" for name, value in curve.settings.items() if name not in _PARAMETERS[curve.rule])
    return PageCurve("", " ".join(setting for setting in others if f" {setting}" in curve.label), state, sizes)


def _rule_state(draft: CurveSpec) -> PageState:
    """Return the explorer's control settings for a curve's rule, or raise a ConfigError if the page lacks that rule."""
    recipe = draft.entry.recipe
    if recipe.name not in _PARAMETERS or recipe is not RULES[recipe.name]:
        raise mistake("explorer.other_rule")
    defaults = {parameter.name: parameter.default for parameter in recipe.parameters} | {"combine": "vote"}
    state: PageState = {"rule": recipe.name, "bins": None, "bootstrap": False}
    for name, choice in draft.chosen.items():
        if name not in _PARAMETERS[recipe.name]:
            if choice not in (None, defaults[name]):  # a parameter's default leaves the rule as the page knows it
                raise mistake("explorer.other_key", key=name, value=values.spelt(choice))
        elif name == "bootstrap":
            state[name] = bool(choice)
        elif not values.is_formula(choice) or not formula.variables(choice) <= {"m", "d", *draft.params}:
            raise mistake("explorer.other_key", key=name, value=values.spelt(choice))
        elif name == "n_trees":
            state["trees"] = str(_number_of_trees(draft))
        else:
            state[name] = _with_params(choice, draft.params)
    return state


def _number_of_trees(draft: CurveSpec) -> int:
    """Return the number of trees of a curve's forest, or raise a ConfigError if it varies with m or is too large."""
    trees, *others = {rule.n_trees for rule in draft.rules}
    if others or trees > LIMITS["trees"]:
        raise mistake("explorer.many_trees", limit=LIMITS["trees"])
    return int(trees)


def _within_limits(rule: Rule) -> bool:
    """Return True if the page can fit this rule: neither its m nor its number of cuts is over the limit."""
    own: dict[str, Any] = dict(rule.values)
    cuts = own["k"] if "k" in own else own.get("bins", 1) ** rule.d - 1
    return bool(rule.m <= LIMITS["m"] and cuts <= min(LIMITS["cuts"], LIMITS["forestCuts"] // rule.n_trees))


def _with_params(tree: formula.Tree, params: Mapping[str, Decimal]) -> str:
    """Return a formula as text, with the values of the params put in and nothing else worked out."""
    signed: dict[str, formula.Tree] = {name: ("neg", -value) if value < 0 else value for name, value in params.items()}
    return formula.show_beyond_doubt(substituted(tree, signed))
