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
from consist.rules.parts.learner import Learner
from consist.rules.parts.named_cells import PROBED, NamedCells
from consist.rules.parts.recipe import BOOTSTRAP, COMBINE, N_TREES, SUBSAMPLE, Recipe, Setting, trees

Function = Callable[..., Any]
# A user's partition is one tree unless its own item of `rules` asks for more, whatever the top-level `n_trees` says.
_OF_FORESTS = (
    replace(N_TREES, optional=True, inherited=False, infinite=False),
    SUBSAMPLE,
    replace(BOOTSTRAP, optional=True),
    replace(COMBINE, inherited=False, inherited_with=N_TREES.name),
)


@dataclass(frozen=True, eq=False)
class UserRule:
    """What the decorators return. It becomes a recipe when a config is read, with the code as it is then."""

    name: str
    parameters: tuple[Parameter, ...]
    function: Function
    partitions: bool  # it makes cells, and not a classifier

    def recipe(self) -> Recipe:
        """Return the `Recipe` that builds this rule at each m, with a hash of its code so that an edit is noticed."""
        kind, own = "UserPartition" if self.partitions else "UserClassifier", [p.name for p in self.parameters]
        shared, code = shared_objects(self.function), fingerprint((kind, self.function, sklearn_settings.changed()))
        offered = _OF_FORESTS if self.partitions else [ZERO_ONE_LABELS]
        added = [replace(p, inherited_with="") if p.inherited_with in own else p for p in offered if p.name not in own]
        parameters = (*added, *self.parameters)  # a config reads `n` as `n_trees`, and of two such names the later wins
        if self.partitions:
            build = partial(_build_partition, self.function, shared, own)
            return Recipe(self.name, "", parameters, build, version=2, code=code, caveat=PROBED)
        build = partial(_build_classifier, self.function, shared)
        return Recipe(self.name, "", parameters, build, version=3, code=code, has_cells=False)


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
    """Return the learner that fits a copy of the classifier `function(**values)` in each replicate.

    `at` gives d, m and the loss. `shared` lists the user's global objects, of which each replicate gets its own copy.
    With `zero_one_labels`, a binary label is passed as 0 or 1, and not as ±1.
    """
    return estimator_learner(at, lambda: deepcopy(function(**values)), shared, zero_one_labels)


def _build_partition(function: Function, shared: Shared, own: list[str], at: Setting, /, **values: object) -> Learner:
    """Return the learner, a tree or a forest, whose cells the user's `function(X, y, rng, …)` makes.

    The `values` that are named in `own` go to that function, and the rest, such as `n_trees`, to the forest. `at` gives
    d, m and the loss. `shared` lists the user's global objects, of which each replicate gets its own copy.
    """
    fit = partial(function, **{name: values.pop(name) for name in own})
    return trees(lambda: NamedCells(partial(UserCellNames, fit, shared)))(at, **values)
