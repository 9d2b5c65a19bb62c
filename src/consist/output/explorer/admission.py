"""From a config to what the page offers.

Everything here is a whitelist: what the page does not know is left out with its reason, never shown as something else.
"""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import yaml

from consist import formula
from consist.config import values
from consist.config.registry import RULES
from consist.experiment import planning
from consist.experiment.drafts import CurveSpec
from consist.experiment.planning import Experiment
from consist.messages import ConfigError, Note, joined, mistake, note
from consist.output.explorer import offer
from consist.output.explorer.laws import law_of
from consist.output.explorer.offer import Offer, OfferedProblem, State
from consist.problems.mixtures import Mixture
from consist.rules.parts.recipe import Rule

_MOST_CURVES = 60
# Keys that the page follows, and keys that only say how `simulate` measures or reports the same excess risk.
_FOLLOWED = {"eta", "problem", "params", "marginal", "d", "m", "k", "n_trees", "rules", "seed", "name", "title", "lang"}
_FOLLOWED |= {"combine"}  # each forest inherits it, and is checked there
_HARMLESS = {"engine", "replicates", "test_points", "precision", "max_replicates", "diagnostics", "baseline", "guides"}
_HARMLESS |= {"outlook", "growing_sample"}
_PARAMETERS = {
    "partition": ("bins", "k"),
    "random_tree": ("k", "bootstrap"),
    "random_forest": ("k", "n_trees", "bootstrap"),
    "knn": ("neighbors",),
}
_AS_FORMULAS = {
    "mease_wyner": "where({sum} > J/2, 1 - q, q)",
    "checkerboard": "where(({floors}) % 2, 1 - q, q)",
    "margin": "(1 + sign(2*mean(x) - 1)*(1 - (1 - abs(2*mean(x) - 1))^d)^(1/alpha))/2",
}


def admit(experiment: Experiment) -> Offer:
    plan = experiment.plan
    written = yaml.safe_load(plan.config)
    _check_keys(written)
    sizes = tuple(m for m in plan.m if m <= offer.MOST_M)
    if not sizes:
        raise mistake("explorer.every_m_too_large", limit=offer.MOST_M)

    problems: dict[int, OfferedProblem] = {}
    curves: dict[str, State] = {}
    left_out: dict[Note, list[str]] = {}
    for curve, draft in zip(plan.curves, experiment.drafts, strict=True):
        try:
            if len(curves) == _MOST_CURVES:
                raise mistake("explorer.many_curves", limit=_MOST_CURVES)
            problem = problems.get(draft.number) or _problem(draft, written, sizes)
            curves[curve.label] = _state(draft) | {"problem": problem.id, "eta": problem.eta}
            problems[draft.number] = problem
        except ConfigError as error:
            left_out.setdefault(error.note, []).append(curve.label)

    reasons = [note("common.about", subject=_listed(labels), note=reason) for reason, labels in left_out.items()]
    if not curves:
        raise mistake("explorer.nothing_to_show", reasons=joined("common.lines", reasons))
    omissions = [note("explorer.left_out", reason=reason) for reason in reasons]
    if len(sizes) < len(plan.m):
        omissions.append(note("explorer.large_m_left_out", limit=offer.MOST_M))
    return Offer(plan.title, plan.seed % 2**32, list(problems.values()), curves, omissions, plan.warnings)


def _check_keys(written: Mapping[str, Any]) -> None:
    """Any other key must be as it is in a config that does not mention it."""
    plain = yaml.safe_load(planning.load({"eta": 0.5, "d": 1, "m": 10}).plan.config)
    for key in sorted(written.keys() - _FOLLOWED - _HARMLESS):
        if written[key] != plain.get(key):
            reason = note("explorer.other_key", key=key, value=str(written[key]))
            raise mistake("explorer.nothing_to_show", reasons=reason)


def _listed(labels: list[str]) -> str:
    return ", ".join(labels if len(labels) <= 4 else [*labels[:3], "…"])


def _problem(draft: CurveSpec, written: Mapping[str, Any], sizes: tuple[int, ...]) -> OfferedProblem:
    variant = draft.variant
    if variant.problem.d > 2:
        raise mistake("explorer.high_dimension", d=variant.problem.d)
    if variant.problem.code:
        raise mistake("explorer.own_code")
    law, law_name = law_of(variant.problem)
    if "eta" in written:
        tree = formula.parse(str(written["eta"]), ["d", *written.get("params", {})], point=True)
        eta = _spelt(tree, variant.params)
    else:
        eta = "" if isinstance(variant.problem, Mixture) else _named_eta(draft, written["problem"])
    settings = [f"{name} = {formula.show(value)}" for name, value in variant.params.items()]
    settings += [f"{name} = {value}" for name, value in variant.values.items()]
    name = note("explorer.own_problem_with" if settings else "explorer.own_problem", settings=", ".join(settings))
    problem = OfferedProblem(f"config{draft.number + 1}", name, eta, law, law_name, sizes)
    # One or two sizes make no curve.
    return problem if len(sizes) > 2 else replace(problem, sizes=tuple(sorted({*sizes, *offer.SIZES})))


def _named_eta(draft: CurveSpec, written: Any) -> str:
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


def _state(draft: CurveSpec) -> State:
    recipe = draft.entry.recipe
    if recipe.name not in offer.RULES or recipe is not RULES[recipe.name]:
        raise mistake("explorer.other_rule", name=recipe.name, rules=", ".join(offer.RULES))
    defaults = {parameter.name: parameter.default for parameter in recipe.parameters} | {"combine": "vote"}
    state: State = {"rule": recipe.name, "bins": "", "bootstrap": False}
    for name, choice in draft.chosen.items():
        if name not in _PARAMETERS[recipe.name]:
            if choice not in (None, defaults[name]):  # a parameter's default leaves the rule as the page knows it
                raise mistake("explorer.other_key", key=name, value=values.spelt(choice))
        elif name == "bootstrap":
            state[name] = bool(choice)
        elif not values.is_formula(choice) or not formula.variables(choice) <= {"m", "d", *draft.params}:
            raise mistake("explorer.other_key", key=name, value=values.spelt(choice))
        elif name == "n_trees":
            state["trees"] = _trees(draft)
        else:
            state[name] = _spelt(choice, draft.params)
    within = [rule.m for rule in draft.rules if _within_limits(rule)]
    if not within:
        raise mistake("explorer.too_large", m=offer.MOST_M, size=offer.MOST_SIZE, cuts=offer.MOST_FOREST_CUTS)
    return state | {"m": within[0]}


def _trees(draft: CurveSpec) -> int:
    trees, *others = {rule.n_trees for rule in draft.rules}
    if others or trees > offer.MOST_TREES:
        raise mistake("explorer.many_trees", limit=offer.MOST_TREES)
    return int(trees)


def _within_limits(rule: Rule) -> bool:
    own: dict[str, Any] = dict(rule.values)
    cuts = own["k"] if "k" in own else own.get("bins", 1) ** rule.d - 1
    return bool(rule.m <= offer.MOST_M and cuts <= min(offer.MOST_SIZE, offer.MOST_FOREST_CUTS // rule.n_trees))


def _spelt(tree: formula.Tree, params: Mapping[str, Decimal]) -> str:
    """With the params put in, and nothing worked out, so that it still reads as it was typed."""

    def put(part: formula.Tree) -> formula.Tree:
        if isinstance(part, tuple):
            return (part[0], *map(put, part[1:]))
        if isinstance(part, str) and part in params:
            return ("neg", -params[part]) if params[part] < 0 else params[part]
        return part

    return formula.show(put(tree))
