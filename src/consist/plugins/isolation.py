"""Giving each replicate its own copy of the objects that all calls of a user's code share.

A class variable, a global generator or a global estimator outlives a call, so it could carry data from one replicate
to the next. The user's code refers to the object itself, so we cannot hand it a copy. Instead we exchange the object's
contents for a copy while the code runs, and exchange them back afterwards.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from consist.plugins.attributes import class_variables
from consist.plugins.generators import GENERATORS, random_state_for, swap_random_state
from consist.plugins.seeds import reseed

Shared = Sequence[Any]  # classes, generators and estimators, as `fingerprints.shared_objects` finds them


class IsolatedState:
    """A context in which each shared object holds a private copy of its data. Entered again, it has the same copy."""

    def __init__(self, shared: Shared, rng: np.random.Generator) -> None:
        """Copy the data of each `shared` class, generator or estimator, and seed the copies from `rng`."""
        self._shared, memo = shared, dict[int, Any]()
        self._states = [_private_state(thing, rng, memo) for thing in shared]
        with self:
            for estimator in (thing for thing in shared if not isinstance(thing, (type, *GENERATORS))):
                reseed(estimator, rng)

    def __enter__(self, *raised: object) -> None:
        """Exchange the objects' contents with those kept here, which both enters the context and leaves it."""
        self._states = [_swap(thing, state) for thing, state in zip(self._shared, self._states, strict=True)]

    __exit__ = __enter__


def _private_state(thing: Any, rng: np.random.Generator, memo: dict[int, Any]) -> Any:
    """Return a new state for a generator, or a deep copy of the attributes of a class or an estimator.

    `memo` is that of `deepcopy`, so that data which several objects share are copied once.
    """
    if isinstance(thing, GENERATORS):
        return random_state_for(thing, rng)
    members = dict(vars(thing))
    for name, value in (class_variables(thing) if isinstance(thing, type) else vars(thing)).items():
        with suppress(Exception):  # a lock or a connection cannot be copied, and stays shared
            members[name] = value if type(value) is object else deepcopy(value, memo)
    return members


def _swap(thing: Any, state: Any) -> Any:
    """Give a generator its state, or a class or an estimator its attributes, and return those that it had."""
    if isinstance(thing, GENERATORS):
        return swap_random_state(thing, state)
    if not isinstance(thing, type):
        before = vars(thing)
        object.__setattr__(thing, "__dict__", state)
        return before
    before = dict(vars(thing))
    for name in before.keys() - state.keys():
        delattr(thing, name)
    for name in (name for name, value in state.items() if before.get(name, thing) is not value):
        type.__setattr__(thing, name, state[name])
    return before
