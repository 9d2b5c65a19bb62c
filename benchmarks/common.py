"""Running replicates directly, without a store or workers."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from consist.engines import ENGINES
from consist.experiment import planning
from consist.rules.parts.trial import Sample, Trial

MAIN = {"eta": "(1 + x2 - x1^2)/2", "d": 2, "diagnostics": False}


def replicator(source: Mapping[str, Any]) -> Callable[..., float]:
    """For a config of one point: the function from (replicate, seed) to that replicate's excess."""
    experiment = planning.load(source)
    (rule,), (curve,) = experiment.rules.values(), experiment.plan.curves

    def excess(replicate: int, seed: int = 0) -> float:
        trial = Trial(Sample(experiment.problems[0], rule.m, seed, replicate), experiment.plan.test_points)
        return ENGINES[curve.engine].measure(rule, trial).excess

    return excess


def run_sections(sections: Mapping[str, Callable[[], bool]]) -> None:
    """Run those named on the command line, or all. Exits with 1 if one misses its target."""
    met = [sections[name]() for name in sys.argv[1:] or sections]
    sys.exit(0 if all(met) else 1)


def show(measure: str, figure: str, target: str = "", met: bool = True) -> bool:
    print(f"{measure}: {figure}" + f"  [target {target}: {'met' if met else 'MISSED'}]" * bool(target), flush=True)
    return met
