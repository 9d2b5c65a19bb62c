"""Warnings for configs that run, but may not do what their writer thinks."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from consist import formula
from consist.config import values
from consist.config.familiar import WHOLES, may_mean_all
from consist.config.rules import RuleEntry
from consist.config.sweeps import Sweeps, items
from consist.messages import ConfigError, Note, joined, note
from consist.plugins.parameters import DeclaredParameter, Params, is_real, is_share

_SIZES = ("neighbors", "lifetime", "depth", "bins", "subsample")  # what some rules have in place of k


def unread(keys: Collection[str], entries: Sequence[RuleEntry]) -> Iterator[Note]:
    """Yield a warning for each top-level `k`, `n_trees` or `combine` that none of the rules reads.

    `keys` are the config's top-level keys, and `entries` its items of `rules`. The warning for `k` names what each rule
    takes instead, such as `neighbors`.
    """
    for key in ("k", "n_trees", "combine"):
        if key in keys and not any(key in entry.inherits for entry in entries):
            instead = {
                entry.recipe.name: note("advice.takes", rule=entry.recipe.name, name=name)
                for entry in entries
                for name in reversed(_SIZES)
                if key == "k" and name in entry.sweeps.choices and "k" not in entry.sweeps.choices
            }
            yield joined("common.semicolons", [note("advice.unread", key=key), *instead.values()])


def rounded(sweeps: Sweeps, params: Params) -> Iterator[Note]:
    """Yield a warning for each whole-number parameter in `sweeps` that seems to be meant as a proportion.

    Examples are `subsample: 1/2`, which is rounded to one point, and `subsample: 1.0`, which may mean all points. For a
    plugin's parameter that was only inferred to be a count, any real number gets the warning.
    """
    for name, parameter in sweeps.parameters.items():
        for node in items(sweeps.nodes[name]) if parameter.kind == "count" else ():  # `choices` has rounded 1/2
            with suppress(ConfigError):  # it is no formula
                tree = formula.parse(values.text(node), ["m", "d", *params])
                if name in WHOLES and may_mean_all(tree, params):
                    yield note("advice.one_not_all", name=name, formula=node.value, whole=WHOLES[name])
                elif isinstance(parameter, DeclaredParameter):
                    if not parameter.stated and not node.computed and is_real(tree, params):
                        yield note("own.rounded", name=name, formula=formula.show(tree))
                elif is_share(tree, params):
                    yield note("advice.share", name=name, formula=formula.show(tree))
