"""The keys that go with a kind of response: noise and noise_df for a real one, and costs for a binary one."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from consist import formula
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, Pairs
from consist.config.sweeps import Sweeps, items, unswept
from consist.messages import mistake

NOISE = Parameter("noise", "real", 1, "problems.noise")
NOISE_DF = Parameter("noise_df", "real", None, "", infinite=True)
_COSTS = ("false_positive", "false_negative")
_COST_RATIO = 1e6  # beyond it the threshold is so near 0 or 1 that no test point would lie on its other side


def read_function(node: Node, params: Collection[str]) -> Any:
    """Return a function of x as the config gives it: the tree of a formula, or a Python function."""
    return node.value if callable(node.value) else formula.parse(values.text(node), ["d", *params], point=True)


def read_noise(keys: Mapping[str, Node], params: Collection[str], mistakes: Mistakes) -> Sweeps:
    """Return the values that the top-level keys noise and noise_df take, as far as they are given."""
    sweeps = Sweeps()
    if (node := keys.get("noise")) and isinstance(node.value, Pairs):  # a range
        sweeps.read(NOISE, node, (), mistakes)
    elif node:
        with mistakes.at(node, "noise"):
            sweeps.choices["noise"] = list(dict.fromkeys(read_function(item, params) for item in items(node)))
            sweeps.nodes["noise"] = node
    if "noise_df" in keys:
        sweeps.read(NOISE_DF, keys["noise_df"], ["d", *params], mistakes)
    return sweeps


def read_costs(node: Node, params: Mapping[str, list[Decimal]], mistakes: Mistakes) -> tuple[float, float] | None:
    """Return the costs of a false positive and of a false negative, or None if both are 1, as they are by default."""
    costs = dict.fromkeys(_COSTS, 1.0)
    for name, given in mistakes.keys(node, _COSTS).items():
        with mistakes.at(given, name):
            tree = formula.bind(formula.parse(values.text(given), params), unswept(params))
            if swept := formula.variables(tree):
                raise mistake("config.swept_cost", name=min(swept))
            if not 0 < (cost := float(formula.number(tree))) < 1e60:
                raise mistake("config.bad_cost", value=cost)
            costs[name] = cost
    false_positive, false_negative = costs.values()
    if not 1 / _COST_RATIO <= false_positive / false_negative <= _COST_RATIO:
        mistakes.add(node, mistake("config.cost_ratio", limit=_COST_RATIO), "costs")
    return None if false_positive == false_negative == 1 else (false_positive, false_negative)
