"""The curves of a plan: their labels, their points with the keys in the store, and what the theory says of them."""

import math
from decimal import Decimal
from functools import lru_cache

from consist.common.streams import digest
from consist.config import values
from consist.config.options import Options
from consist.engines import ENGINES, diagnostics, pictures
from consist.experiment.drafts import CurveSpec
from consist.formula import Tree, variables
from consist.messages import note
from consist.records.labels import Unlabelled, distinct
from consist.records.plan import Conditions, Curve, Limit, Outlook, Point, Verdict
from consist.rules.parts.digits import Crowding
from consist.rules.parts.learner import Schedule
from consist.rules.parts.recipe import Rule
from consist.rules.parts.schedules import bounds, rounded
from consist.rules.parts.theorems import points_seen

_PICTURED_CURVES, _PICTURED_SIZES = 6, 4  # the rows and columns that the figure of cells has room for


def labels(found: list[CurveSpec], *, telling: bool = True) -> list[tuple[str, str]]:
    """Return each curve's label with and without d, as in ("knn k=5 d=2", "knn k=5").

    A label names the settings that differ among the curves of one rule. With `telling` it also names a default that a
    reader would not expect.
    """
    return distinct([Unlabelled(d.entry.label, d.settings(), _unexpected(d) if telling else []) for d in found])


def _unexpected(draft: CurveSpec) -> list[str]:
    """Return the names of the parameters that the curve leaves at a default which a reader would not expect."""
    entry = draft.entry
    stated = entry.written[entry.recipe.name] if isinstance(entry.written, dict) else {}
    unstated = [name for name in entry.recipe.surprising if not stated.keys() & {name, "label"}]
    return [name for name in unstated if draft.chosen[name] is not None]


def curves(found: list[CurveSpec], options: Options) -> list[Curve]:
    """Return the plan's curves, one for each specification, and choose which of them get pictures of their cells."""
    drawable = [i for i, draft in enumerate(found) if draft.variant.problem.d <= 2]
    pictured = _evenly(drawable, _PICTURED_CURVES)
    crowding = lru_cache(1)(Crowding)  # the drafts of one problem come together
    return [
        _curve(draft, *names, options, crowding(draft.variant.problem), pictured=i in pictured)
        for i, (draft, names) in enumerate(zip(found, labels(found), strict=True))
    ]


def _evenly(items: list[int], most: int) -> set[int]:
    """Return at most `most` of the items, spaced evenly from the first to the last."""
    return {items[round(i * (len(items) - 1) / (most - 1))] for i in range(most if items else 0)}


def point_of(draft: CurveSpec, rule: Rule, options: Options, crowding: Crowding, *, pictured: bool) -> Point:
    """Return the plan's entry for a curve at the sample size `rule.m`, with the keys of its records in the store.

    `crowding` serves to warn if floating point cannot tell the points of X apart. `pictured` asks for a picture of the
    fitted rule.
    """
    key, problem = draft.key(rule, options), draft.variant.problem
    path = digest(options.seed, problem.key) if options.growing_sample else ""
    key = digest(key, "growing") if path else key
    diagnosed = options.diagnostics and draft.entry.recipe.has_cells
    drawn = pictured and not ENGINES["sample"].refusal(rule, problem)
    return Point(
        rule.m, key, rule.values, rule.learner.theory_values(problem, rule.m) if diagnosed else {},
        diagnostics=f"{key} diagnostics {diagnostics.VERSION}" if diagnosed else "",
        picture=f"{key} picture {pictures.VERSION}" if drawn else "",
        doubt=rule.learner.lost_digits(crowding, rule.m) if draft.entry.engine == "sample" else None, path=path,
    )  # fmt: skip


def schedule_of(draft: CurveSpec) -> Schedule:
    """Return a curve's parameters as formulas in m that give the values its rules really get, rounding included."""
    schedule: dict[str, Tree] = {}
    for name, choice in draft.exact_schedule().items():
        kind, value = draft.entry.sweeps.parameters[name].kind, draft.rules[0].values.get(name)
        if kind not in ("count", "real") or type(value) not in (int, float):
            schedule[name] = choice
        elif values.is_formula(choice) and variables(choice):
            schedule[name] = rounded(choice) if kind == "count" else choice
        else:  # infinitely many trees have the limit of ever more trees
            schedule[name] = "m" if value == math.inf else Decimal(str(value))
    return schedule


def _curve(draft: CurveSpec, label: str, series: str, options: Options, crowding: Crowding, *, pictured: bool) -> Curve:
    """Return the stored description of one curve, with an entry for each m and what its theorem says of it.

    `series` is the label without d. `crowding` and `pictured` are as in `point_of`.
    """
    entry, problem, first = draft.entry, draft.variant.problem, draft.rules[0]
    drawn = _evenly([m for m in options.m if m <= pictures.LARGEST_M and pictured], _PICTURED_SIZES)
    points = [point_of(draft, rule, options, crowding, pictured=rule.m in drawn) for rule in draft.rules]
    params = {name: values.written([value]) for name, value in draft.params.items()}
    columns = dict(draft.variant.values)
    columns |= {f"param_{name}" if name in columns else name: value for name, value in params.items()}
    schedule, outlook = schedule_of(draft), None
    verdict = first.learner.conditions(schedule, problem)
    if bounds(("/", points_seen(schedule)[1], "m"))[0] > 1:
        verdict = Verdict(Conditions.UNKNOWN, note("theory.subsample_over_m"))
        outlook = Outlook(Limit.UNKNOWN, verdict.reason)
    if draft.best:  # the verdict above is only on the schedule at which the search starts
        outlook = Outlook(Limit.VANISHES, note("outlook.best")) if verdict.conditions is Conditions.MET else None
        verdict = Verdict(Conditions.UNKNOWN, note("best.conditions", name=draft.best))
    return Curve(
        label, series, entry.label, entry.recipe.name, draft.number, problem.d, entry.engine, entry.replicates,
        draft.settings(), columns, *verdict, first.learner.independent_labels, entry.recipe.caveat, points,
        draft.best, outlook, cv=draft.cv,
    )  # fmt: skip
