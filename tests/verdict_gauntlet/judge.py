"""How a derived verdict compares with the limit that was found by brute force."""

import math
import time
from dataclasses import dataclass

from consist.analysis.verdicts import answer, columns
from consist.experiment import limits, planning
from verdict_gauntlet.cases import BLIND, RESPONSES, Case, case
from verdict_gauntlet.limits import expected

RARE = 1e-4  # the brute force, with 10⁵ points, may take a smaller level for 0


@dataclass
class Judgement:
    number: int
    case: Case
    outlook: str
    sentence: str
    found: tuple  # the level, its standard error and its swing
    expected: tuple | None  # the limit and its standard error
    seconds: float

    @property
    def blind(self):
        return self.case.rule in BLIND

    @property
    def wrong(self):
        """A verdict counts as wrong even if we merely have no way to check it."""
        if self.outlook == "unknown" or self.expected is None:
            return self.outlook != "unknown"
        (level, error, swing), (limit, limit_error) = self.found, self.expected
        if self.outlook == "vanishes":
            return abs(limit) > 4 * limit_error
        if limit == 0:
            return level > RARE
        return abs(level - limit) > swing + 0.01 * limit + 4 * math.hypot(error, limit_error)

    def __str__(self):
        return f"{self.number}: {self.sentence} Expected {self.expected}. {self.seconds:.1f} s {self.case.config}"


def judge(number, responses=RESPONSES):
    drawn = case(number, responses)
    experiment, start = planning.load(drawn.config | {"diagnostics": False}), time.process_time()
    plan = limits.derived(experiment).plan
    seconds, (curve,) = time.process_time() - start, plan.curves
    row, swing = columns(plan, curve), curve.outlook.swing if curve.outlook else 0
    found = row["level"], (row["level_std_error"] or 0) - swing, swing
    truth = None if row["outlook"] == "unknown" else expected(drawn, number)
    return Judgement(number, drawn, row["outlook"], str(answer(plan, curve).sentence), found, truth, seconds)
