"""The plan's curves, from their drafts: labels, points, and what the theory says of them."""

from functools import lru_cache

from consist.common.streams import digest
from consist.config import values
from consist.config.options import Options
from consist.engines import ENGINES, diagnostics, pictures
from consist.experiment.drafts import CurveSpec
from consist.experiment.resolution import Crowding, lost_digits
from consist.messages import note
from consist.records.labels import Unlabelled, distinct
from consist.records.plan import Conditions, Curve, Limit, Outlook, Point, Verdict
from consist.rules.conditions import conditions, under
from consist.rules.fitted_trees.greedy import BREIMAN_FOREST
from consist.rules.known import independent_labels, known
from consist.rules.parts.recipe import Rule

_PICTURED_CURVES, _PICTURED_SIZES = 6, 4


def labels(found: list[CurveSpec], *, telling: bool = True) -> list[tuple[str, str]]:
    """Each curve's label, with and without d. It names whatever sets the curve apart from its namesakes.

    A `telling` one also names a value that a reader would not expect.
    """
    return distinct([Unlabelled(d.entry.label, d.settings(), _unexpected(d) if telling else []) for d in found])


def _unexpected(draft: CurveSpec) -> list[str]:
    """Breiman's own trees are fully grown, and ours stop at k cuts unless they are told not to."""
    entry = draft.entry
    stated = entry.written[entry.recipe.name] if isinstance(entry.written, dict) else {}
    pruned = entry.recipe is BREIMAN_FOREST and draft.chosen["k"] is not None
    return ["k"] if pruned and "k" not in stated and "label" not in stated else []


def curves(found: list[CurveSpec], options: Options) -> list[Curve]:
    drawable = [i for i, draft in enumerate(found) if draft.variant.problem.d <= 2]
    pictured = _evenly(drawable, _PICTURED_CURVES)
    probe = lru_cache(1)(Crowding)  # the drafts of one problem come together
    return [
        _curve(draft, *names, options, probe(draft.variant.problem), pictured=i in pictured)
        for i, (draft, names) in enumerate(zip(found, labels(found), strict=True))
    ]


def _evenly(items: list[int], most: int) -> set[int]:
    return {items[round(i * (len(items) - 1) / (most - 1))] for i in range(most if items else 0)}


def point_of(draft: CurveSpec, rule: Rule, options: Options, probe: Crowding, *, pictured: bool) -> Point:
    key, problem = draft.key(rule, options), draft.variant.problem
    path = digest(options.seed, problem.key) if options.growing_sample else ""
    key = digest(key, "growing") if path else key
    diagnosed = options.diagnostics and draft.entry.recipe.has_cells
    drawn = pictured and not ENGINES["sample"].refusal(rule, problem)
    return Point(
        rule.m, key, rule.values, known(rule, problem.uniform) if diagnosed else {},
        diagnostics=f"{key} diagnostics {diagnostics.VERSION}" if diagnosed else "",
        picture=f"{key} picture {pictures.VERSION}" if drawn else "",
        doubt=lost_digits(rule, probe) if draft.entry.engine == "sample" else None, path=path,
    )  # fmt: skip


def _curve(draft: CurveSpec, label: str, series: str, options: Options, probe: Crowding, *, pictured: bool) -> Curve:
    entry, problem, first = draft.entry, draft.variant.problem, draft.rules[0]
    drawn = _evenly([m for m in options.m if m <= pictures.LARGEST_M and pictured], _PICTURED_SIZES)
    points = [point_of(draft, rule, options, probe, pictured=rule.m in drawn) for rule in draft.rules]
    params = {name: values.written([value]) for name, value in draft.params.items()}
    columns = dict(draft.variant.values)
    columns |= {f"param_{name}" if name in columns else name: value for name, value in params.items()}
    verdict, outlook = under(problem, first, conditions(first, draft.schedule())), None
    if draft.best:  # that verdict is on the schedule where its search starts
        outlook = Outlook(Limit.VANISHES, note("outlook.best")) if verdict.conditions is Conditions.MET else None
        verdict = Verdict(Conditions.UNKNOWN, note("best.conditions", name=draft.best))
    return Curve(
        label, series, entry.label, entry.recipe.name, draft.number, problem.d, entry.engine, entry.replicates,
        draft.settings(), columns, *verdict, independent_labels(first.learner), entry.recipe.caveat, points,
        draft.best, outlook,
    )  # fmt: skip
