"""Several runs as one, so that every table and figure can compare them.

A curve that several runs share is joined along m. Where one label means two things, it gains the settings that differ,
or else the name of its run. Replicates of different seeds are never pooled.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from consist.messages import Note, joined, mistake, note
from consist.records.labels import Unlabelled, distinct
from consist.records.plan import Curve, Guide, Plan, Point, ProblemInfo
from consist.records.stored import StoredRun

_MOST_CLASHES = 6  # labels with two meanings that the warnings list


@dataclass(frozen=True)
class CurveOfRun:
    """A curve, as one run has it."""

    name: str
    run: StoredRun
    curve: Curve

    @property
    def problem(self) -> str:
        """Return the key of the curve's problem."""
        return self.run.plan.problems[self.curve.problem].key


def merged(runs: Mapping[str, StoredRun]) -> StoredRun:
    """Return one run that has the curves and records of all these runs, which are given by name."""
    plans = {name: run.plan for name, run in runs.items()}
    first, *_ = each = list(plans.values())
    if any(_loss(plan) != _loss(first) for plan in each):
        raise mistake("papers.other_losses", runs=", ".join(f"{name} ({_loss(plan)})" for name, plan in plans.items()))
    at = next((plan.at for plan in each if plan.at), ())
    apart, tag = not all(_same_problems(first, plan) for plan in each), _free_name(each)
    problems = _problems(plans, tag if apart else "")
    groups = sorted(_groups(runs, apart), key=lambda group: list(problems).index(group[0][0].problem))
    curves = _curves(groups, list(problems), tag)
    renamed = [(part, curve) for (parts, _), curve in zip(groups, curves, strict=True) for part in parts]
    sizes = sorted({m for plan in each for m in plan.m})
    clashes = [_other_problems(plans, tag)] if apart else list(_clashes(renamed))
    clashes += [note("papers.other_points", run=name) for name, plan in plans.items() if plan.at and plan.at != at]
    plan = replace(
        first, title=" · ".join(dict.fromkeys(plan.title for plan in each)), m=sizes, curves=curves,
        params=list(dict.fromkeys(name for plan in each for name in plan.params)), problems=list(problems.values()),
        guides=_guides(each, sizes), config="\n---\n".join(f"# {name}\n{plan.config}" for name, plan in plans.items()),
        own_code=any(plan.own_code for plan in each), at=at, bias_variance=any(plan.bias_variance for plan in each),
        warnings=[*clashes, *(note("common.about", subject=n, note=w) for n in plans for w in plans[n].warnings)],
    )  # fmt: skip
    return _with_records(plan, runs, renamed)


def _loss(plan: Plan) -> str:
    """Return the name of a plan's loss, with its response unless that is binary, and with any costs."""
    response = {"real": ["f"], "classes": [f"classes: {plan.n_classes}"]}.get(plan.response, [])
    return ", ".join([plan.loss, *response, *([f"costs: {list(plan.costs)}"] if plan.costs else [])])


def _same_problems(one: Plan, other: Plan) -> bool:
    """Return whether two plans have the same problems, but for d and the params, which labels tell anyway.

    Only a problem's key shows that a user's function was edited.
    """
    ours, theirs = ({(p.text.words("en"), p.d, *p.swept.items()): p.key for p in x.problems} for x in (one, other))
    alike = {text for text, *_ in ours} == {text for text, *_ in theirs} and ours | theirs == theirs | ours
    return alike or set(ours.values()) == set(theirs.values())


def _free_name(plans: list[Plan]) -> str:
    """Return a name for the column that holds a run's name: "run", with underscores added until no setting has it."""
    taken, name = {name for plan in plans for curve in plan.curves for name in (*plan.params, *curve.settings)}, "run"
    while name in taken:
        name += "_"
    return name


def _problems(plans: Mapping[str, Plan], tag: str) -> dict[str, ProblemInfo]:
    """Return each distinct problem of these plans by its key.

    Unless `tag` is "", each gains a setting of that name, which lists the runs that have the problem.
    """
    found: dict[str, ProblemInfo] = {}
    for name, plan in plans.items():
        for problem in plan.problems:
            known = found.get(problem.key, problem)
            swept = known.swept
            if tag:
                swept = swept | {tag: ", ".join(dict.fromkeys([swept.get(tag, name), name]))}
            found[problem.key] = replace(known, swept=swept, background=known.background or problem.background)
    return found


def _groups(runs: Mapping[str, StoredRun], apart: bool) -> Iterator[tuple[list[CurveOfRun], bool]]:
    """Yield each group of the runs' curves that become one merged curve, and whether its label needs its run's name.

    With `apart`, the runs have different problems, and no curves are joined.
    """
    alike: dict[object, list[CurveOfRun]] = {}
    by_points: dict[object, object] = {}  # a param that the curve does not use changes its settings, and no value
    for name, run in runs.items():
        for curve in run.plan.curves:
            part = CurveOfRun(name, run, curve)
            identity: object = curve.base, part.problem, frozenset(curve.settings.items())
            points = curve.base, *(point.key for point in curve.points)
            if all(other.name != name for other in alike.get(by_points.setdefault(points, identity), [])):
                identity = by_points[points]
            alike.setdefault(identity, []).append(part)
    for parts in alike.values():
        if apart or not _one_curve(parts):
            yield from (([part], True) for part in parts)
        else:
            yield parts, False


def _one_curve(parts: list[CurveOfRun]) -> bool:
    """Return whether these curves can be joined along m, which needs equal keys wherever they share an m.

    A key stands for all that decides a value. With no m in common, nothing shows that users' code is the same.
    """
    keys = [{(point.m, point.key) for point in part.curve.points} for part in parts]
    every = set.union(*keys)
    vouched = bool(set.intersection(*keys)) or not any(part.run.plan.own_code for part in parts)
    return vouched and len(dict(every)) == len(every) and len({part.curve.rule for part in parts}) == 1


def _curves(groups: list[tuple[list[CurveOfRun], bool]], problems: list[str], tag: str) -> list[Curve]:
    """Return one merged curve for each of the `groups` from `_groups`, with all its sample sizes and a unique label.

    `problems` lists the keys of the merged problems, and `tag` names the setting that holds a run's name.
    """
    curves, unlabelled = [], []
    for parts, tagged in groups:
        first, run = parts[0].curve, {tag: parts[0].name} if tagged else {}
        points: dict[int, Point] = {}
        for point in (point for part in parts for point in part.curve.points):
            known = points.get(point.m, point)
            points[point.m] = replace(known if known.diagnostics else point, picture=known.picture or point.picture)
        curve = replace(
            first, problem=problems.index(parts[0].problem), replicates=max(part.curve.replicates for part in parts),
            settings=first.settings | run, columns={**first.columns, **run}, points=[points[m] for m in sorted(points)],
            outlook=next(filter(None, (part.curve.outlook for part in parts)), None),
        )  # fmt: skip
        told = [name for name, text in first.settings.items() if f" {name}={text} " in f"{first.label} "]
        curves.append(curve)
        unlabelled.append(Unlabelled(curve.base, curve.settings, [*told, *run]))
    return [replace(c, label=label, series=s) for c, (label, s) in zip(curves, distinct(unlabelled), strict=True)]


def _guides(plans: list[Plan], sizes: list[int]) -> list[Guide]:
    """Return the guide lines of all plans at the merged sizes. Two guides are one if they agree in all but their m."""
    found: list[tuple[Guide, dict[int, float]]] = []
    for plan in plans:
        for guide in plan.guides:
            own = dict(zip(plan.m, guide.values, strict=True))
            for other, heights in found:
                if replace(other, values=guide.values) == guide and own | heights == heights | own:
                    heights.update(own)
                    break
            else:
                twins = sum(other.label.split(" #")[0] == guide.label and other.d == guide.d for other, _ in found)
                found.append((replace(guide, label=guide.label + f" #{twins + 1}" * bool(twins)), own))
    return [replace(guide, values=[heights.get(m, math.nan) for m in sizes]) for guide, heights in found]


def _other_problems(plans: Mapping[str, Plan], tag: str) -> Note:
    """Return the warning that the runs have different problems, and that the setting `tag` tells them apart."""
    each = (note("common.about", subject=name, note=plan.problems[0].text) for name, plan in plans.items())
    return note("papers.other_problems", problems=joined("common.semicolons", each), tag=tag)


def _clashes(renamed: list[tuple[CurveOfRun, Curve]]) -> Iterator[Note]:
    """Yield a warning for each label that meant different curves in different runs, with the new labels.

    `renamed` pairs each run's curve with the merged curve that it became.
    """
    meanings: dict[str, list[tuple[str, str]]] = {}
    for part, curve in renamed:
        meanings.setdefault(part.curve.label, []).append((part.name, curve.label))
    clashes = {old: pairs for old, pairs in meanings.items() if len({new for _, new in pairs}) > 1}
    for old, pairs in list(clashes.items())[:_MOST_CLASHES]:
        now = joined("common.semicolons", (note("papers.now", run=name, label=new) for name, new in pairs))
        yield note("papers.clash", label=old, now=now)
    if len(clashes) > _MOST_CLASHES:
        yield note("papers.more_clashes", n=len(clashes) - _MOST_CLASHES)


def _with_records(plan: Plan, runs: Mapping[str, StoredRun], renamed: list[tuple[CurveOfRun, Curve]]) -> StoredRun:
    """Return the merged plan with the records of all runs. A curve at one m follows the run with most replicates of it.

    `renamed` pairs each run's curve with the merged curve that it became.
    """
    whole = StoredRun(plan, {}, runs=list(runs))
    for run in runs.values():
        whole.unlike |= run.unlike
        whole.records |= {key: own | whole.records.get(key, {}) for key, own in run.records.items()}
    for run in runs.values():
        whole.failures |= {(k, i): error for (k, i), error in run.failures.items() if i not in whole.records[k]}
    baselines = {name: _baseline(name, run.plan, renamed) for name, run in runs.items() if run.plan.baseline}
    for part, curve in renamed:
        own, baseline = part.run.plan, baselines.get(part.name, next(iter(baselines.values()), ""))
        origin = replace(plan, precision=own.precision, test_points=own.test_points, baseline=baseline)
        for point in part.curve.points:
            if (wanted := part.run.wanted[part.curve.label, point.m]) > whole.wanted.get((curve.label, point.m), 0):
                whole.wanted[curve.label, point.m], whole.origins[curve.label, point.m] = wanted, origin
    return whole


def _baseline(name: str, plan: Plan, renamed: list[tuple[CurveOfRun, Curve]]) -> str:
    """Return the label that the baseline curve of the run `name`, whose plan this is, has after merging.

    `renamed` pairs each run's curve with the merged curve that it became. If the run had only one curve of that label,
    namesakes from other runs are not its baseline.
    """
    own = {curve.series for part, curve in renamed if part.name == name and plan.baseline == part.curve.series}
    swept = any(curve.base == plan.baseline != curve.series for curve in plan.curves)
    return own.pop() if len(own) == 1 and not swept else plan.baseline
