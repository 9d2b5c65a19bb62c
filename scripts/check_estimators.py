"""Run all of scikit-learn's `check_estimator` on each built-in rule, as a classifier and as a regressor.

`python scripts/check_estimators.py [RULE ...]` prints each check that fails or is skipped. A failure exits with 1.
"""

import sys
import warnings
from collections import Counter

from sklearn.utils.estimator_checks import check_estimator

import consist
from consist.config.registry import RULES

warnings.simplefilter("ignore")
totals = Counter()
for rule in sys.argv[1:] or [name for name in RULES if name != "sklearn"]:
    for regression in False, True:
        model = consist.estimator(rule, regression=regression)
        results = check_estimator(model, on_skip=None, on_fail=None)
        totals += (counts := Counter(result["status"] for result in results))
        print(type(model).__name__, dict(counts), flush=True)
        for result in results:
            if result["status"] != "passed":
                print(f"  {result['status']}: {result['check_name']}: {result['exception']!r:.300}")
print(dict(totals))
sys.exit("failed" in totals)
