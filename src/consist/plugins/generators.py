"""Seeding the random generators that users' code draws from, so that its draws follow from the replicate's seed."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_GLOBAL_STATE = threading.RLock()  # a Dask worker may run several tasks at once


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed `np.random` and `random` from `rng` inside the block, and give them back their old states after it."""
    with _GLOBAL_STATE:
        before = np.random.get_state(), random.getstate()
        np.random.seed(rng.integers(2**32))
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            np.random.set_state(before[0])
            random.setstate(before[1])


def random_state_for(generator: Any, rng: np.random.Generator) -> Any:
    """Return a new internal state for a generator of numpy or of `random`, seeded from `rng`. It is not yet set."""
    seed = int(rng.integers(2**63))
    if isinstance(generator, random.Random):
        return random.Random(seed).getstate()
    bits = generator._bit_generator if isinstance(generator, np.random.RandomState) else generator.bit_generator
    return type(bits)(seed).state


def swap_random_state(generator: Any, state: Any) -> Any:
    """Give a generator of numpy or of `random` this state, and return the state that it had."""
    holder = getattr(generator, "bit_generator", generator)
    before = holder.__getstate__()
    holder.__setstate__(state)
    return before
