"""The built-in rules as scikit-learn estimators, for data of the user's own.

`fit` reads the rule's parameters as a config would, with m and d from X, and hands the data to the `Learner` that a
simulation would run. So formulas, defaults, messages and compiled code are the same.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import make_dataclass, replace
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from consist.common.arrays import Array
from consist.config.familiar import other_name
from consist.config.nodes import Mistakes, from_python
from consist.config.registry import RULES
from consist.config.settings import Settings, read_settings
from consist.engines import ENGINES
from consist.experiment.drafts import CurveSpec, curve_specs
from consist.messages import mistake, unknown
from consist.problems.marginals import Marginal
from consist.problems.product import ProductProblem
from consist.rules.cross_validation import candidates_of
from consist.rules.parts.trial import Sample


def estimator(rule: str, /, *, regression: bool = False, **parameters: Any) -> Any:
    """Return the built-in rule of this name as a scikit-learn classifier, or with `regression=True` as a regressor.

    The parameters are those of a config, and may be formulas in m and d, which are the rows and columns of X:
    `estimator("mondrian_forest", lifetime="m^(1/(d+2))", n_trees=50)`. Every rule also takes `random_state`.
    """
    if rule not in _CLASSIFIERS:
        raise unknown("kinds.rule", str(rule), _CLASSIFIERS)
    kind = (_REGRESSORS if regression else _CLASSIFIERS)[rule]
    for name in parameters.keys() - (known := kind().get_params()):
        raise other_name(name, "kinds.parameter") or unknown("kinds.parameter", name, known)
    return kind(**parameters)


class _Clipped(Marginal):
    """Rules that cut the cube see a point outside it on the nearest face. Distances still use the point itself."""

    def cube(self, x: Array) -> Array:
        """Return the points x clipped to the unit cube."""
        return np.clip(x, 0, 1)


class _RuleEstimator(BaseEstimator):  # type: ignore[misc]
    """What classifiers and regressors share. `_subclass` adds the parameters of one rule."""

    rule: ClassVar[str]

    def __sklearn_tags__(self) -> Any:
        """Return scikit-learn's tags. Most rules cut without looking at y, and fall short of its benchmark scores."""
        tags = super().__sklearn_tags__()
        (tags.classifier_tags or tags.regressor_tags).poor_score = True
        return tags

    def _fit(self, X: Array, y: Array, response: Mapping[str, Any]) -> Self:
        """Fit the rule to the (m, d) rows X and the (m,) responses y, and return the estimator.

        `response` is a fragment of a config that declares the kind of y, such as {"eta": 0.5} for binary labels.
        """
        changed = {name: v for name, v in self.get_params().items() if repr(v) != repr(getattr(type(self), name))}
        seed = int(check_random_state(changed.pop("random_state", None)).randint(2**31 - 1))
        rules = from_python([{self.rule: changed}], "estimator")
        config = {**response, "m": len(X), "d": X.shape[1], "loss": "squared"}
        spec = read_settings(config, [("rules", rules)], (), ENGINES, _only_curve)
        (rule,), problem = spec.rules, replace(cast(ProductProblem, spec.variant.problem), marginal=_Clipped())
        self._low, self._span = X.min(axis=0), np.ptp(X, axis=0)
        sample = Sample(problem, len(X), seed, 0)
        sample.kept_trees = math.inf
        self._fitted = rule.learner.fit(sample.holding(self._scaled(X), y))
        first = self._fitted.predict(self._scaled(X[:1]))  # grows the trees that follow the data, and cross-validates
        self.parameters_ = {**rule.values, spec.cv: first.chosen} if spec.cv else dict(rule.values)
        return self

    def _estimate(self, X: Any) -> Array:
        """Return the rule's estimate at the n rows of X, with the shape (n,), or (K, n) for K > 2 classes."""
        check_is_fitted(self)
        return self._fitted.predict(self._scaled(validate_data(self, X, dtype=float, reset=False))).estimate

    def _scaled(self, X: Array) -> Array:
        """Return the rows of X as (d, n) points, on the scale on which the training set just fills the unit cube."""
        return np.ascontiguousarray(((X - self._low) / np.where(self._span > 0, self._span, 1)).T)


def _only_curve(settings: Settings) -> CurveSpec:
    """Return the one rule and problem that these settings describe, and issue their warnings.

    Raise a ConfigError if a parameter is invalid, has several values, or is `best`.
    """
    spec, *others = curve_specs(settings, mistakes := Mistakes())
    mistakes.check()
    if others or spec.best:
        raise mistake("plugins.one_value")
    for warning in *settings.warnings, *spec.entry.recipe.warnings(candidates_of(spec.rules[0])):
        warnings.warn(str(warning), stacklevel=1)
    return spec


class _Classifier(_RuleEstimator, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A built-in rule that classifies."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the rule to the (m, d) rows X and their (m,) labels, which may be any numbers or strings."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, number = np.unique(y, return_inverse=True)
        if len(self.classes_) <= 2:
            return self._fit(X, number == 1, {"eta": 0.5})
        return self._fit(X, number.astype(np.uint8), {"classes": [1] * len(self.classes_)})

    def predict_proba(self, X: Any) -> Array:
        """Return the (n, K) estimated probabilities of `classes_`. With `combine="vote"` they are shares of votes."""
        estimate = self._estimate(X)
        if len(self.classes_) == 1:
            return np.ones((len(estimate), 1))
        return np.column_stack([1 - estimate, estimate]) if estimate.ndim == 1 else estimate.T

    def predict(self, X: Any) -> Array:
        """Return the (n,) most probable labels. A tie goes to the first of `classes_`, as scikit-learn requires."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])


class _Regressor(_RuleEstimator, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A built-in rule that estimates a real response."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the rule to the (m, d) rows X and their (m,) responses. It centres y, so an empty cell gives the mean."""
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self._mean = y.mean(dtype=float)
        return self._fit(X, y.astype(float) - self._mean, {"f": 0})

    def predict(self, X: Any) -> Array:
        """Return the (n,) estimates of the response at the rows of X."""
        return np.asarray(self._estimate(X) + self._mean)


def _subclass(base: type, rule: str) -> type:
    """Return a class such as `knn_classifier`, whose `__init__` lists the rule's parameters as scikit-learn needs."""
    fields = [*((p.name, Any, p.default) for p in RULES[rule].parameters), ("random_state", Any, None)]
    name = rule + base.__name__.lower()
    kind = make_dataclass(name, fields, bases=(base,), namespace={"rule": rule}, eq=False, repr=False, kw_only=True)
    kind.__module__, kind.__doc__, globals()[name] = __name__, base.__doc__, kind  # pickle finds it by that name
    return kind


_CLASSIFIERS = {rule: _subclass(_Classifier, rule) for rule in RULES if rule != "sklearn"}
_REGRESSORS = {rule: _subclass(_Regressor, rule) for rule in _CLASSIFIERS}
