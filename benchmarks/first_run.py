"""How long a new user waits for the README's example, beside release 0.2.0 in the same run. Keep the machine idle.

Both versions run the old release's config with this Python and its libraries, taking turns. A first run has empty
caches of compiled kernels and of fonts.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import show

RELEASE = "f1fb2fb"
ROOT = Path(__file__).parents[1]
FIRST_RUNS, LATER_RUNS = 3, 5


def wait(source: Path, config: Path, caches: Path) -> tuple[float, float]:
    """Return the seconds until the table's first line and until the end, for the package in the folder `source`."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(caches / "numba"), "MPLCONFIGDIR": str(caches / "mpl")}
    words = [sys.executable, "-m", "consist", "simulate", str(config)]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            assert run.stdout.readline()
            table = time.perf_counter() - start
            run.communicate()
        whole = time.perf_counter() - start
        assert run.returncode == 0
        assert next(Path(folder).glob("results/*/report.html"))
    return table, whole


def main() -> bool:
    """Print the three ratios, and return whether all meet their targets."""
    with tempfile.TemporaryDirectory() as scratch:
        old, archive = Path(scratch, "old"), Path(scratch, "old.zip")
        subprocess.run(["git", "archive", "--output", archive, RELEASE, "src", "configs"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, old)
        sources, config = [old / "src", ROOT / "src"], old / "configs" / "main.yaml"
        subprocess.run([sys.executable, "-m", "compileall", "-q", *sources], check=True)  # as installing does
        turns = [*range(FIRST_RUNS), *[0] * LATER_RUNS]  # the later runs use the caches of the first
        times = [[wait(s, config, Path(scratch, f"{turn}-{i}")) for i, s in enumerate(sources)] for turn in turns]
    (_, old_first), (_, first) = np.median(times[:FIRST_RUNS], axis=0)
    (_, old_whole), (table, whole) = np.median(times[FIRST_RUNS:], axis=0)
    met = True
    for measure, ours, theirs, target in [
        ("the whole run", whole, old_whole, 1 / 2),
        ("until the table", table, old_whole, 1 / 3),
        ("the first run", first, old_first, 2 / 3),
    ]:
        figure = f"{ours / theirs:.2f}× ({ours:.1f} s, against {theirs:.1f} s)"
        met &= show(f"the README's example, {measure}", figure, f"≤ {target:.2f}×", ours <= target * theirs)
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
