"""The keys that go with a kind of response: `noise` and `noise_df` for a real one, and `costs` for a binary one."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from math import inf
from typing import Any

from consist import formula
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, Pairs
from consist.config.sweeps import Chosen, items, unswept
from consist.messages import Note, mistake, note
from consist.plugins.parameters import Params
from consist.plugins.problems import RESPONSES, from_callable
from consist.problems.base import Problem
from consist.problems.general import under
from consist.problems.joint import JointLaw
from consist.problems.marginals import Marginal
from consist.problems.product import from_formula

NOISE_KEYS = ("noise", "noise_df")
_DF = Parameter("noise_df", "real", None, "", infinite=True)
_COSTS = ("false_positive", "false_negative")
_COST_RATIO = 10**6  # beyond it, the threshold is so near 0 or 1 that hardly a test point lies on its far side


def read_function(node: Node, params: Params) -> Any:
    """Return a function of x as the config gives it: the tree of a formula, or a Python function."""
    return node.value if callable(node.value) else formula.parse(values.text(node), ["d", *params], point=True)


def written(function: Any) -> Any:
    """Return a number, a formula in x or a Python function as plain data for YAML. A function gets a placeholder."""
    if callable(function):
        return note("stored.python_function").words("en")
    return "inf" if function == inf else values.written([function])


def from_function(key: str, function: Any, bound: Mapping[str, Decimal], law: Marginal | JointLaw) -> Problem:
    """Return the problem in which X has this `law` and E[Y | x] is `function`, a formula's tree or a callable.

    `key` is "eta" or "f", and decides which values are allowed. With "noise", the function is the standard deviation of
    the noise, held as a problem so that it can be evaluated in the same way. `bound` has d and one value of each param.
    """
    d = int(bound["d"])
    if callable(function):
        return from_callable(function, key, d, law)
    tree, text = formula.bind(function, bound), formula.show(function)
    return under(law, lambda marginal: from_formula(tree, text, d, marginal, RESPONSES[key]))


class Noise:
    """The top-level keys `noise` and `noise_df`. `choices` has the values of each that is given."""

    def __init__(self, keys: Mapping[str, Node], owner: Node, params: Params, mistakes: Mistakes) -> None:
        """Read both keys from the config's top-level `keys`, and add any faults to `mistakes`.

        `noise` is the standard deviation: a function of x, or a list or range of them. `noise_df` is the degrees of
        freedom of Student's t, and must exceed 2. Errors are reported at `owner`, the node of `f` or `problem`, if
        `noise` is not given.
        """
        self.choices: dict[str, list[Any]] = {}
        self._node, self._mistakes = keys.get("noise", owner), mistakes
        if node := keys.get("noise"):
            with mistakes.at(node, "noise"):
                if isinstance(node.value, Pairs):
                    self.choices["noise"] = values.choices(node, values.REAL, (), mistakes)
                else:
                    self.choices["noise"] = list(dict.fromkeys(read_function(item, params) for item in items(node)))
        if node := keys.get("noise_df"):
            with mistakes.at(node, "noise_df"):
                found = values.choices(node, _DF, unswept(params), mistakes)
                self.choices["noise_df"] = [values.resolve(df, _DF, unswept(params)) for df in found]
                if not min(self.choices["noise_df"]) > 2:
                    raise mistake("responses.few_degrees")

    def written(self) -> dict[str, object]:
        """Return the values of `noise` and `noise_df` by key, as plain data for YAML. A key with none is left out."""
        return {key: written(c[0]) if len(c) == 1 else list(map(written, c)) for key, c in self.choices.items()}

    def swept(self, chosen: Chosen) -> dict[str, object]:
        """Return, for each of `noise` and `noise_df` that is swept, its value in `chosen`, for labels and tables."""
        return {key: written(chosen[key]) for key, sweep in self.choices.items() if len(sweep) > 1}

    def warnings(self) -> Iterator[Note]:
        """Yield a warning if the noise has no fourth moment, so that squared errors have no variance."""
        if min(self.choices.get("noise_df", [inf])) <= 4:
            yield note("responses.heavy_tails")

    def added(
        self, problem: Problem, chosen: Chosen, bound: Mapping[str, Decimal], law: Marginal | JointLaw
    ) -> Problem:
        """Return the problem with noise added to Y, whose standard deviation and degrees of freedom are in `chosen`.

        The default is standard normal noise. `bound` has the values of the params, and `law` is that of X. If the
        standard deviation is invalid, a mistake is recorded and the problem is returned unchanged.
        """
        sd, bound = chosen.get("noise", Decimal(1)), {**bound, "d": Decimal(problem.d)}
        with self._mistakes.at(self._node):
            (noise := from_function("noise", sd, bound, law)).probe()
            return problem.with_noise(noise, str(written(sd)), chosen.get("noise_df", inf))
        return problem


def read_costs(node: Node, params: Params, mistakes: Mistakes) -> tuple[float, float] | None:
    """Return the costs of a false positive and of a false negative, or None if both are 1, as they are by default."""
    costs = dict.fromkeys(_COSTS, 1.0)
    for name, given in mistakes.keys(node, _COSTS).items():
        with mistakes.at(given, name):
            tree = formula.bind(formula.parse(values.text(given), params), unswept(params))
            if swept := formula.variables(tree):
                raise mistake("responses.swept_cost", name=min(swept))
            if (cost := values.resolve(tree, values.REAL, {})) <= 0:
                raise mistake("responses.bad_cost", value=cost)
            costs[name] = cost
    false_positive, false_negative = costs.values()
    if not 1 / _COST_RATIO <= false_positive / false_negative <= _COST_RATIO:
        mistakes.add(node, mistake("responses.cost_ratio", limit=_COST_RATIO), "costs")
    return None if false_positive == false_negative == 1 else (false_positive, false_negative)


def written_costs(costs: tuple[float, float] | None) -> dict[str, float] | None:
    """Return the pair of costs as {false_positive, false_negative}, for YAML, or None if there are no costs."""
    return dict(zip(_COSTS, costs, strict=True)) if costs else None
