"""The state of a class, a generator or an estimator, as a value that can be swapped."""

import random
from typing import Any

import numpy as np

from consist.plugins.usercode import GENERATORS


def data_of(kind: type) -> dict[str, Any]:
    members = vars(kind).items()
    return {n: v for n, v in members if not n.startswith(("__", "_abc_")) and not hasattr(type(v), "__get__")}


def seeded(generator: Any, rng: np.random.Generator) -> Any:
    """A new state for a generator of this kind."""
    seed = int(rng.integers(2**63))
    if isinstance(generator, random.Random):
        return random.Random(seed).getstate()
    bits = generator._bit_generator if isinstance(generator, np.random.RandomState) else generator.bit_generator
    return type(bits)(seed).state


def swap(thing: Any, state: Any) -> Any:
    """Give a class or an estimator its members, or a generator its state. Returns what it had."""
    before: Any
    if isinstance(thing, type):
        before = dict(vars(thing))
        for name in before.keys() - state.keys():
            delattr(thing, name)
        for name in (name for name, value in state.items() if before.get(name, thing) is not value):
            type.__setattr__(thing, name, state[name])
    elif not isinstance(thing, GENERATORS):
        before = vars(thing)
        object.__setattr__(thing, "__dict__", state)
    elif isinstance(thing, random.Random):
        before = thing.getstate()
        thing.setstate(state)
    elif isinstance(thing, np.random.RandomState):
        before = thing.get_state(legacy=False)
        thing.set_state(state)
    else:
        before, thing.bit_generator.state = thing.bit_generator.state, state
    return before
