"""Reading what a user's estimator returns for n points, and refusing with the offending value what cannot be read.

`labels` are those that the estimator was fitted to, in the order of the problem's classes. A real response has none.
"""

from typing import Any

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note

Labels = tuple[int, ...]
PLUS_MINUS, ZERO_ONE = (-1, 1), (0, 1)
_ROUNDED = 0.00501  # how far a probability is off if it was rounded to two decimals


def refusal(requirement: Note, returned: object) -> ValueError:
    """Return the error that fails a replicate, which says what is required and what the user's code returned."""
    return ValueError(note("stored.returned", cause=requirement, value=str(returned)[:80]).words("en"))


def _predicted(model: Any, X: Array) -> Array:
    """Return the output of `predict` at the n rows of X as an (n,) array. It may have come as a column."""
    values, n = np.asarray(model.predict(X)), len(X)
    if values.shape not in ((n,), (n, 1)):
        raise ValueError(note("stored.labels_shape", returned=str(values.shape), n=n).words("en"))
    return values.ravel()


def regression(model: Any, X: Array, labels: Labels) -> Array:
    """Return a fitted regressor's (n,) estimates of f at the rows of X, or of η if it was fitted to binary labels.

    `labels` are those that it was fitted to, and are empty for a real response. For labels ±1 its output is rescaled
    from [−1, 1] to [0, 1]. An output that is not a finite number raises a ValueError.
    """
    values = _predicted(model, X)
    if values.dtype.kind not in "biuf":
        raise refusal(note("stored.bad_numbers"), repr(values.tolist()[0]))
    if not (finite := np.isfinite(values)).all():
        raise refusal(note("stored.bad_numbers"), values[finite.argmin()])
    return np.asarray((values + 1.0) / 2 if labels == PLUS_MINUS else values, float)


def votes(model: Any, X: Array, labels: Labels) -> Array:
    """Return a fitted classifier's predictions at the n rows of X as indicators, shape (len(labels), n).

    Entry (j, i) is 1 if it predicts `labels[j]` at point i, and otherwise 0. Any other prediction raises a ValueError.
    """
    return indicators(_predicted(model, X), labels)


def indicators(given: Array, labels: Labels) -> Array:
    """Return the one-hot coding of the n `given` labels, shape (len(labels), n).

    Entry (j, i) is 1 if `given[i]` equals `labels[j]`, and otherwise 0. A value not in `labels` raises a ValueError.
    """
    equal = given == np.array(labels)[:, None]
    if not (known := equal.any(axis=0)).all():
        required = note("stored.bad_labels" if labels == PLUS_MINUS else "stored.bad_zero_one")
        required = note("stored.bad_class", last=labels[-1]) if len(labels) > 2 else required
        error = refusal(required, repr(given[~known].tolist()[0]))
        raise advising_zero_one(error) if np.isin(given, ZERO_ONE).all() else error
    return np.asarray(equal, float)


def advising_zero_one(error: Exception) -> ValueError:
    """Return a ValueError with this error's text, and the advice to set `zero_one_labels` for labels 0 and 1."""
    return ValueError(note("stored.wants_zero_one", cause=str(error)).words("en"))


def probabilities(model: Any, X: Array, labels: Labels) -> Array:
    """Return a fitted model's class probabilities at the n rows of X, shape (len(labels), n), 0 for a label unseen.

    They must add up to 1 but for rounding. They may leave [0, 1], as those of a local linear rule do. With two labels,
    one number for each point is the probability of the second.
    """
    rows, met = np.asarray(model.predict_proba(X), float), np.asarray(getattr(model, "classes_", labels))
    if len(met) == 2 and rows.shape in ((len(X),), (len(X), 1)):
        rows = np.column_stack([1 - rows, rows])
    if rows.shape != (len(X), len(met)):
        said = note("stored.returned_array", cause=note("stored.bad_probabilities"), shape=str(rows.shape))
        raise ValueError(said.words("en"))
    if not (adds_up := np.abs(rows.sum(axis=1) - 1) <= _ROUNDED * len(met)).all():
        raise refusal(note("stored.bad_probabilities"), rows[adds_up.argmin()].tolist())
    return np.asarray(indicators(met, labels) @ rows.T)
