"""Estimators with scikit-learn's `fit` and `predict` as learners, and the rule `sklearn`, which names one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np
import yaml

from consist.common.arrays import Array
from consist.common.parameters import Parameter, Values
from consist.common.threads import one_thread
from consist.messages import Note, mistake, note, unknown
from consist.plugins import predictions
from consist.plugins.attributes import parts, users_classes
from consist.plugins.earlier_fits import undo_earlier_fit, warn_unless_refitted
from consist.plugins.isolation import IsolatedState, Shared
from consist.plugins.predictions import PLUS_MINUS, ZERO_ONE, Labels
from consist.plugins.recording import running_users_rule
from consist.plugins.seeds import reseed
from consist.plugins.sklearn_trees import cannot_cut, most_leaves
from consist.problems.responses import BINARY, Classes, Real
from consist.rules.parts.digits import Crowding
from consist.rules.parts.learner import Learner, Prediction
from consist.rules.parts.recipe import Recipe, Setting
from consist.rules.parts.trial import Trial

ZERO_ONE_LABELS = Parameter("zero_one_labels", "flag", False, "own.zero_one_labels", optional=True)


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """A learner that fits a new estimator to each training set."""

    unfitted: Callable[[], Any]  # makes a new estimator
    read: Callable[[Any, Array, Labels], Array]  # its output at some rows, as one of the functions in `predictions`
    shared: Shared
    labels: Labels  # that the estimator gets
    leaves: int  # at most, in each of its trees, if they are scikit-learn's; otherwise 0

    def predict(self, trial: Trial) -> Prediction:
        """Fit a new estimator to the trial's training sample, and return its estimate of E[Y | x] at the test points.

        If the loss needs only labels, a classifier's estimate is 1 for the class that it predicts and otherwise 0. A
        sample with one label predicts that label. Many estimators cannot be fitted to it, so none is.
        """
        X, y = trial.sample.rows()
        response = trial.problem.response
        if self.labels and (y == y[0]).all():
            return Prediction(response.columns(np.full(trial.test_points, max(y[0], 0))).astype(float))
        with self._new_model(trial) as model:
            try:
                with warn_unless_refitted(model):
                    model.fit(X, np.maximum(y, 0) if self.labels == ZERO_ONE else y)
            except Exception as error:
                if self.labels == PLUS_MINUS and self._takes_zero_and_one(trial):
                    raise predictions.advising_zero_one(error) from error
                raise
            estimate = self.read(model, trial.test.T.copy(), self.labels)
        return Prediction(np.atleast_2d(estimate)[-1] if response == BINARY else estimate)

    def neighborhood_law(self, d: int) -> Note:
        """Return the note that an arbitrary estimator has no known law of cells, so it needs a training sample."""
        return note("engines.no_cell_law")

    def lost_digits(self, crowding: Crowding, m: int) -> Note | None:
        """Return a warning if scikit-learn's trees cannot separate the points of X in 32-bit floats, or else None."""
        return note("fitting.singles") if self.leaves and cannot_cut(crowding, self.leaves) else None

    @contextmanager
    def _new_model(self, trial: Trial) -> Iterator[Any]:
        """Yield an unfitted estimator that has this replicate's seeds, and shares no data with other replicates."""
        rng = trial.stream("estimator")
        with running_users_rule(rng), IsolatedState(self.shared, trial.stream("shared")):
            model = self.unfitted()
            # An import inside the user's function brings classes that were not there to be seen.
            classes = dict.fromkeys(kind for part in parts(model) for kind in users_classes(part))
            with IsolatedState([kind for kind in classes if kind not in self.shared], rng):
                undo_earlier_fit(model)
                reseed(model, rng)
                with one_thread():  # again, since building it may have loaded another library
                    yield model

    def _takes_zero_and_one(self, trial: Trial) -> bool:
        """Return whether a new estimator fits the trial's sample without error when its labels are 0 and 1, not ±1."""
        X, y = trial.sample.rows()
        with suppress(Exception), self._new_model(trial) as model:
            model.fit(X, np.maximum(y, 0))
            return True
        return False


def estimator_learner(
    at: Setting, unfitted: Callable[[], Any], shared: Shared = (), zero_one: bool = False
) -> EstimatorLearner:
    """Return the learner that fits a new estimator, `unfitted()`, in each replicate.

    `at` gives d, m and the loss. `shared` lists the user's global objects, of which each replicate gets its own copy.
    With `zero_one`, a binary label is passed as 0 or 1, and not as ±1.

    A classifier is asked for `predict_proba` if the loss needs an estimate of η, and otherwise for its labels. An
    estimator that does not suit the response or the loss raises a ConfigError.
    """
    response, model, kind, leaves = at.loss.response, None, None, 0
    # If the user's function fails here, it fails in each replicate too, which reports it with its line.
    with suppress(Exception), running_users_rule(rng := np.random.default_rng(0)), IsolatedState(shared, rng):
        leaves = most_leaves(model := unfitted(), at.m)
        kind = model.__sklearn_tags__().estimator_type  # a plain class does not say what it is
    name, has_probabilities = type(model).__name__, model is None or hasattr(model, "predict_proba")
    if isinstance(response, Real):
        if kind == "classifier":
            raise mistake("plugins.needs_regressor", name=name)
        return EstimatorLearner(unfitted, predictions.regression, shared, (), leaves)
    labels = tuple(range(response.k)) if isinstance(response, Classes) else ZERO_ONE if zero_one else PLUS_MINUS
    read = predictions.probabilities if at.loss.needs_estimate else predictions.votes
    if kind == "regressor" and not has_probabilities:
        if response != BINARY:
            raise mistake("plugins.needs_classifier", name=name)
        read = predictions.regression
    elif at.loss.needs_estimate and not has_probabilities:
        raise mistake("rules.no_probabilities", classifier=name)
    return EstimatorLearner(unfitted, read, shared, labels, leaves)


@cache
def _estimators() -> dict[str, type]:
    """Return scikit-learn's classifiers and regressors by name."""
    from sklearn.utils import all_estimators

    return dict(all_estimators(["classifier", "regressor"]))


def _refusal(estimator: str, params: Values) -> str:
    """Return scikit-learn's reason for refusing these arguments of one of its estimators, or "" if it has none."""
    try:
        _estimators()[estimator](**params)._validate_params()
    except (TypeError, ValueError) as error:
        return str(error)
    return ""


def accepts(estimators: Iterable[str], name: str, value: object) -> bool:
    """Return whether each of the named scikit-learn `estimators` accepts `value` for its argument `name`."""
    return not any(_refusal(estimator, {name: value}) for estimator in estimators if estimator in _estimators())


def _merged(at: Setting, values: Values) -> Values:
    """Return the values of an `sklearn` rule, with each swept argument of its estimator copied into their `params`.

    The config's reader makes such arguments parameters of the rule, but the estimator is built from `params` alone.
    `at` is unused.
    """
    swept = {name: value for name, value in values.items() if name not in _OWN}
    columns = {name: value for name, value in values.items() if name != "loss"}  # that column is the run's own loss
    return columns | {"params": values["params"] | swept} if swept else values


def _build_sklearn(
    at: Setting, /, estimator: str, params: Values, zero_one_labels: bool = False, **swept: object
) -> EstimatorLearner:
    """Return the learner for scikit-learn's estimator of this name, after it has checked its `params`.

    `params` holds the estimator's arguments, and `at` gives d, m and the loss. `swept` is ignored, since `params`
    already has those values.
    """
    if estimator not in _estimators():
        raise unknown("kinds.classifier", estimator, _estimators())
    if error := _refusal(estimator, params):
        raise mistake("rules.params_refused", estimator=estimator, error=error)
    return estimator_learner(at, partial(_estimators()[estimator], **params), (), zero_one_labels)


_OWN = ("estimator", "params", ZERO_ONE_LABELS.name)
SKLEARN = Recipe(
    "sklearn",
    "choices.sklearn",
    (
        Parameter("estimator", "text", None, "choices.estimator"),
        Parameter("params", "data", {}, "choices.params"),
        ZERO_ONE_LABELS,
    ),
    _build_sklearn,
    complete=_merged,
    identity=lambda values: {n: yaml.safe_dump(values[n]) for n in _OWN if n in values},  # JSON cannot sort mixed keys
    version=2,
    code=version("scikit-learn"),
    has_cells=False,
    warnings=lambda rules: [note("advice.random_state")] if "random_state" in rules[0].values["params"] else [],
)
