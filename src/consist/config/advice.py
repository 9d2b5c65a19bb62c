"""Warnings for configs that run, but may not do what their writer thinks."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import numpy as np

from consist import formula
from consist.common.streams import stream
from consist.config import values
from consist.config.rules import RuleEntry
from consist.config.sweeps import Sweeps, items
from consist.messages import ConfigError, Note, joined, note
from consist.plugins.estimators import SKLEARN
from consist.plugins.parameters import DeclaredParameter, Params, is_real, is_share
from consist.problems.base import Problem
from consist.rules.grid import PARTITION
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.recipe import Recipe, Rule

_SIZES = ("neighbors", "lifetime", "depth", "bins", "subsample")  # what some rules have in place of k


def unread(keys: Collection[str], entries: Sequence[RuleEntry]) -> Iterator[Note]:
    """Yield a warning for each top-level `k`, `n_trees` or `combine` that none of the rules reads."""
    for key in ("k", "n_trees", "combine"):
        if key in keys and not any(key in entry.inherits for entry in entries):
            instead = {
                entry.recipe.name: note("advice.takes", rule=entry.recipe.name, name=name)
                for entry in entries
                for name in reversed(_SIZES)
                if key == "k" and name in entry.sweeps.choices and "k" not in entry.sweeps.choices
            }
            yield joined("common.semicolons", [note("advice.unread", key=key), *instead.values()])


def on_curve(recipe: Recipe, rules: Sequence[Rule], problem: Problem) -> Iterator[Note]:
    """About one rule over all its values of m."""
    learner = rules[0].learner
    if recipe is PARTITION and all(rule.values["bins"] == 1 for rule in rules):
        yield note("advice.one_bin", d=problem.d)
    elif isinstance(learner, Ensemble) and learner.partitioner.data_independent and not problem.bounded:
        filled = np.ptp(problem.cube(problem.draw(stream("probe"), 256)[0]), axis=1)
        filled[problem.atoms()] = 1  # the user placed those, and a rare one may not have been drawn
        if filled.min() < 0.1:
            yield note("advice.little_of_the_cube", filled=float(filled.min()))
    if recipe is SKLEARN and "random_state" in rules[0].values["params"]:
        yield note("advice.random_state")


def rounded(sweeps: Sweeps, params: Params) -> Iterator[Note]:
    """Yield a warning for each count that is given a fraction which rounding spoils, as in `subsample: 1/2`.

    For a plugin's parameter that was only inferred to be a count, any real number gets the warning.
    """
    for name, parameter in sweeps.parameters.items():
        for node in items(sweeps.nodes[name]) if parameter.kind == "count" else ():  # `choices` has rounded 1/2
            with suppress(ConfigError):  # it is no formula
                tree = formula.parse(values.text(node), ["m", "d", *params])
                if isinstance(parameter, DeclaredParameter):
                    if not parameter.stated and not node.computed and is_real(tree, params):
                        yield note("own.rounded", name=name, formula=formula.show(tree))
                elif is_share(tree, params):
                    yield note("advice.share", name=name, formula=formula.show(tree))
