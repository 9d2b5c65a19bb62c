"""How a row of `cells` compares with the value that was found without it."""

import io
import math
import time
from contextlib import redirect_stderr
from dataclasses import dataclass
from statistics import median

from threadpoolctl import threadpool_limits

from gauntlet.cases import case, run

SETTINGS = {"replicates": 24, "test_points": 2048}
SUMS = 1e-3  # the relative error of the exact sums
NOTHING = 1e-90  # both sides take a smaller chance for 0


@dataclass
class Verdict:
    number: int
    kind: str
    config: dict
    row: dict
    expected: float
    z: float  # the gap, in standard errors
    covered: bool
    beyond: float  # the same for the part of the gap that lies outside the interval
    warning: str
    seconds: float

    @property
    def confidently_wrong(self):
        """Over five standard errors off, unless a warning says why and the interval is widened to match.

        A plain interval ends two standard errors out, so a widened one may be missed by three.
        """
        return abs(self.z) > 5 and (self.beyond > 3 or not self.warning)

    @property
    def relative_error(self):
        return self.row["std_error"] / max(self.row["excess_risk"], NOTHING)

    def __str__(self):
        found = f"{self.row['excess_risk']:.5g} ± {self.row['std_error']:.2g}, expected {self.expected:.5g}"
        return (
            f"{self.number} {self.kind}: z = {self.z:.1f}, {found}, {self.seconds:.1f} s [{self.warning}] {self.config}"
        )


def judge(number, case=case):
    drawn, start = case(number), time.process_time()
    row = run(drawn.config | SETTINGS)
    seconds, (expected, error) = time.process_time() - start, drawn.expected()
    gap, error = row["excess_risk"] - expected, math.hypot(error, SUMS * expected / 2, NOTHING)
    arm = row["excess_risk"] - row["ci_low"] if gap > 0 else row["ci_high"] - row["excess_risk"]
    warning = "; ".join(part for part in (row["note"] or "").split("; ") if not part.startswith("approximation"))
    both, covered = math.hypot(row["std_error"], error), abs(gap) <= math.hypot(arm, 1.96 * error)
    beyond = max(abs(gap) - arm, 0) / both
    return Verdict(number, drawn.kind, drawn.config, row, expected, gap / both, covered, beyond, warning, seconds)


def judged(numbers, case=case):
    """Yields the verdicts on these cases, and shows the doubtful ones."""
    with threadpool_limits(1), redirect_stderr(io.StringIO()):  # a verdict has its row's warnings
        for number in numbers:
            verdict = judge(number, case)
            if abs(verdict.z) > 3.5 or verdict.warning or verdict.relative_error > 0.1 or verdict.seconds > 5:
                print(verdict, flush=True)
            yield verdict


def passes(verdicts):
    """Prints the figures of a list of verdicts, and returns whether they meet their targets."""
    n, wrong = len(verdicts), [verdict.number for verdict in verdicts if verdict.confidently_wrong]
    covered, warned = sum(v.covered for v in verdicts) / n, sum(bool(v.warning) for v in verdicts) / n
    print(f"{n} cases. Over five standard errors off, beyond what a warning allows: {len(wrong)} {wrong}, target 0")
    print(f"Intervals that cover: {covered:.1%}, target 93%. Rows with a warning: {warned:.1%}, target under 10%")
    errors, seconds = [v.relative_error for v in verdicts], [v.seconds for v in verdicts]
    print(f"Standard error: median {median(errors):.2%}, over 5% in {sum(e > 0.05 for e in errors) / n:.1%} of cases")
    print(f"CPU seconds in `cells`: median {median(seconds):.2f}, most {max(seconds):.0f}")
    return not wrong and covered >= 0.93 and warned < 0.1
