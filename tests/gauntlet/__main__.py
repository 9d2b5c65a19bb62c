"""`python -m gauntlet [FIRST] [STOP]` runs those cases, shows the doubtful ones, and judges the whole."""

import sys

from gauntlet.verdicts import judged, passes

CASES = 600


def main(first=0, stop=CASES):
    verdicts = list(judged(range(first, stop)))
    for name in sorted({verdict.kind.split(",")[0] for verdict in verdicts}):
        print(f"\nResponse: {name}")
        passes([verdict for verdict in verdicts if verdict.kind.startswith(name)])
    print("\nAll responses")
    return passes(verdicts)


sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
