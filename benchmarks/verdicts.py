"""How long the verdict on one curve takes, over the verdict gauntlet's random curves. Keep the machine idle.

A verdict is the theorem's conditions and the limit. The time includes reading the config. Each curve is timed once, so
the first ones pay for imports.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import show
from consist.experiment import limits, planning

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from verdict_gauntlet.cases import case

CURVES = 200


def seconds(number: int) -> float:
    """Return the time from the config of one curve to its verdict."""
    config, start = case(number).config, time.perf_counter()
    limits.derived(planning.load(config))
    return time.perf_counter() - start


if __name__ == "__main__":
    with threadpool_limits(1):
        times = np.array([seconds(number) for number in range(int(sys.argv[1]) if sys.argv[1:] else CURVES)])
    show("seconds for a verdict", f"median {np.median(times):.2f}, longest {times.max():.1f}")
    quick = np.mean(times < 1)
    sys.exit(not show("verdicts that take under a second", f"{quick:.0%} of {len(times)}", "80%", quick >= 0.8))
