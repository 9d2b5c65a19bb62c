"""`python -m verdict_gauntlet [FIRST] [STOP]` runs those cases, shows the wrong ones, and judges the whole."""

import io
import sys
from collections import Counter
from contextlib import redirect_stderr
from statistics import median

from threadpoolctl import threadpool_limits

from verdict_gauntlet.judge import judge

CASES = 500


def main(first=0, stop=CASES):
    found = []
    for number in range(first, stop):
        found.append(judgement := judge(number))
        if judgement.wrong:
            print(judgement, flush=True)
    wrong, blind = sum(one.wrong for one in found), [one for one in found if one.blind]
    unknown = sum(one.outlook == "unknown" for one in blind) / len(blind)
    print(f"{len(found)} cases: {dict(Counter(str(one.outlook) for one in found))}. Wrong: {wrong}, target 0")
    print(f"Unknown among the {len(blind)} whose cuts ignore the data: {unknown:.1%}, target under 15%")
    levels = [one for one in found if one.outlook == "levels off" and one.expected and one.expected[0] > 0]
    checked = median(one.expected[1] / one.expected[0] for one in levels)
    ours = median(one.found[1] / one.expected[0] for one in levels)
    print(f"Median relative standard error of a level: {ours:.2%}, and of the value that checks it: {checked:.2%}")
    return not wrong and unknown < 0.15


with threadpool_limits(1), redirect_stderr(io.StringIO()):  # odd schedules draw warnings
    passed = main(*map(int, sys.argv[1:]))
sys.exit(0 if passed else 1)
