"""Rules from users' decorated functions and from their estimator objects, as recipes like those of built-in rules."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from consist.common.parameters import Parameter
from consist.messages import mistake
from consist.plugins import sklearn_settings
from consist.plugins.cell_names import UserCellNames
from consist.plugins.estimators import ZERO_ONE_LABELS, estimator_learner
from consist.plugins.fingerprints import fingerprint, shared_objects
from consist.plugins.isolation import Shared
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Learner
from consist.rules.parts.named_cells import PROBED, NamedCells
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.resamplers import ALL_POINTS

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class UserRule:
    """What the decorators return. It becomes a recipe when a config is read, with the code as it is then."""

    name: str
    parameters: tuple[Parameter, ...]
    function: Function
    partitions: bool  # it makes cells, and not a classifier

    def recipe(self) -> Recipe:
        """Return the rule's recipe, with a fingerprint of the function as it is now."""
        kind, settings = "UserPartition" if self.partitions else "UserClassifier", sklearn_settings.changed()
        builder = _build_partition if self.partitions else _build_classifier
        build = partial(builder, self.function, shared_objects(self.function))
        code = fingerprint((kind, self.function, settings))
        recipe = Recipe(self.name, "", self.parameters, build, version=2, code=code)
        if self.partitions:
            return replace(recipe, caveat=PROBED)
        labels = [] if any(p.name == ZERO_ONE_LABELS.name for p in self.parameters) else [ZERO_ONE_LABELS]
        return replace(recipe, parameters=(*self.parameters, *labels), has_cells=False, version=3)


def as_recipe(thing: Any) -> Recipe:
    """Return the recipe for an item of `rules`: a built-in rule, a decorated function, or an estimator object."""
    if isinstance(thing, Recipe):
        return thing
    if isinstance(thing, UserRule):
        return thing.recipe()
    if isinstance(thing, type) or not (hasattr(thing, "fit") and hasattr(thing, "predict")):
        raise mistake("rules.not_a_rule", thing=repr(thing))
    from sklearn.base import clone

    return UserRule(type(thing).__name__, (), partial(clone, thing, safe=False), partitions=False).recipe()


def _build_classifier(
    function: Function, shared: Shared, at: Setting, /, zero_one_labels: bool = False, **values: object
) -> Learner:
    """Return the learner that fits a copy of the classifier `function(**values)` in each replicate."""
    return estimator_learner(at, lambda: deepcopy(function(**values)), shared, zero_one_labels)


def _build_partition(function: Function, shared: Shared, at: Setting, /, **values: object) -> Learner:
    """Return the learner that votes in the cells of `function(X, y, rng, **values)`."""
    cells = NamedCells(partial(UserCellNames, partial(function, **values), shared))
    return Ensemble(cells, ALL_POINTS, 1, False, at.loss.combine, at.loss)
