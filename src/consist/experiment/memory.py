"""How much memory a run needs, so that a run which cannot fit is refused before it starts."""

from consist.experiment import tasks
from consist.experiment.measures import measures
from consist.experiment.memory_limit import WORKER
from consist.experiment.planning import Experiment
from consist.messages import mistake
from consist.records.plan import Curve, Point
from consist.records.stored import plan_points


def needed(experiment: Experiment, curve: Curve, point: Point) -> float:
    """Return the estimated bytes that a worker needs for one replicate of `curve` at the sample size `point.m`."""
    plan, rule = experiment.plan, experiment.rules[point.key]
    wanted = [measure for measure in measures(plan) if measure.key(plan, curve, point) and not measure.of_problem]
    items = [tasks.Item(point.key, measure, rule, curve.engine) for measure in wanted]
    design = tasks.Design(experiment.problems[curve.problem], point.m, plan.seed, plan.test_points)
    return WORKER + tasks.cost(items, design).memory


def readable(size: float) -> str:
    """Return a number of bytes as text, in MB or GB."""
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:.3g} GB"


def check(experiment: Experiment, limit: float) -> None:
    """Raise a `ConfigError` that names the first curve and m whose replicate needs more than `limit` bytes."""
    for curve, point in plan_points(experiment.plan):
        if (size := needed(experiment, curve, point)) > limit:
            code = "run.memory_of_sample" if curve.engine == "sample" else "run.memory"
            sizes = {"needed": readable(size), "free": readable(limit)}
            raise mistake(code, where=experiment.places["m"], curve=curve.label, m=point.m, **sizes)
