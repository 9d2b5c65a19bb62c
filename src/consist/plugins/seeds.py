"""Replacing the seeds inside an estimator by seeds from the replicate.

With `random_state=0`, every replicate would make the same random choices, and the error bars would leave them out.
"""

from numbers import Integral
from typing import Any

import numpy as np

from consist.plugins.attributes import attributes
from consist.plugins.generators import GENERATORS, random_state_for, swap_random_state


def reseed(model: Any, rng: np.random.Generator) -> None:
    """Seed every `random_state` and generator inside `model` from `rng`, and set every `n_jobs` to 1."""
    done = _reseed_parameters(model, rng)
    for owner, name, value, replace in attributes(model):
        is_random_state = _parameter(name) == "random_state"
        if type(value) in GENERATORS:
            swap_random_state(value, random_state_for(value, rng))
        elif is_random_state and _is_seed(value, owner) and value not in done:
            replace(int(rng.integers(2**32)))
        elif is_random_state and isinstance(value, list) and all(isinstance(seed, Integral) for seed in value):
            replace(rng.integers(2**32, size=len(value)).tolist())  # of a grid search
        elif isinstance(value, tuple) and "random_state" in getattr(value, "_fields", ()):
            replace(value._replace(random_state=int(rng.integers(2**32))))  # type: ignore[attr-defined]
        elif _parameter(name) == "n_jobs" and isinstance(value, Integral):
            replace(1)


def _reseed_parameters(model: Any, rng: np.random.Generator) -> list[int]:
    """Draw each `random_state` among the model's own parameters from `rng`, and set each `n_jobs` to 1.

    It uses `set_params` if the model has that. Return the new seeds.
    """
    settable, changes = hasattr(model, "set_params"), {}
    for name, value in sorted((model.get_params() if settable else getattr(model, "__dict__", {})).items()):
        if _parameter(name) == "random_state" and (settable or not hasattr(value, "random")):
            changes[name] = int(rng.integers(2**32))
        elif _parameter(name) == "n_jobs" and value is not None:
            changes[name] = 1
    if changes:
        (model.set_params if settable else vars(model).update)(**changes)
    return [seed for name, seed in changes.items() if _parameter(name) == "random_state"]


def _parameter(name: object) -> str:
    """Return the parameter that a name stands for: `n_jobs` for `n_jobs`, `_n_jobs` and a pipeline's `step__n_jobs`."""
    return name.rpartition("__")[2].lstrip("_") if isinstance(name, str) else ""


def _is_seed(value: object, owner: object) -> bool:
    """Return whether `value`, the `random_state` of the object `owner`, is to be replaced by a replicate's own seed.

    An integer is. So is None, which may mean an unpredictable seed, except in a dict or a scikit-learn object. To
    scikit-learn it means the global generator, which is seeded already.
    """
    if value is None:
        return not isinstance(owner, dict) and not type(owner).__module__.startswith("sklearn.")
    return isinstance(value, Integral)
