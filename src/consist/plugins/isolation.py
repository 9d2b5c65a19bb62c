"""What all calls of the user's code share, made private to one replicate: classes, generators and estimators."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from consist.plugins.seeds import reseed
from consist.plugins.states import data_of, seeded, swap
from consist.plugins.usercode import GENERATORS

Shared = Sequence[Any]  # classes, generators and estimators


class IsolatedState:
    """Inside it, each of them holds a copy of its data, with seeds that follow `rng`. It can be entered again."""

    def __init__(self, shared: Shared, rng: np.random.Generator) -> None:
        self._shared, copies = shared, dict[int, Any]()
        self._states = [seeded(one, rng) if isinstance(one, GENERATORS) else _copied(one, copies) for one in shared]
        if estimators := [one for one in shared if not isinstance(one, (type, *GENERATORS))]:
            with self:
                for estimator in estimators:
                    reseed(estimator, rng)

    def __enter__(self) -> None:
        self._states = [swap(thing, state) for thing, state in zip(self._shared, self._states, strict=True)]

    def __exit__(self, *raised: object) -> None:
        self.__enter__()


def _copied(thing: Any, copies: dict[int, Any]) -> dict[str, Any]:
    members = dict(vars(thing))
    for name, value in (data_of(thing) if isinstance(thing, type) else vars(thing)).items():
        with suppress(Exception):  # a lock or a connection stays shared
            members[name] = value if type(value) is object else deepcopy(value, copies)
    return members
