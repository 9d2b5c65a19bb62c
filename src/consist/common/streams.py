"""Named random streams: randomness follows from an experiment's coordinates, never from run order."""

import hashlib
import json

import numpy as np


def digest(*coordinates: object) -> str:
    """Return a 128-bit BLAKE2 hash of the arguments, as 32 hex digits. They are any values that JSON can hold."""
    text = json.dumps(coordinates, sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def stream(*coordinates: object) -> np.random.Generator:
    """Return a random generator whose seed is the hash of the arguments, such as a key and a replicate's number."""
    return np.random.Generator(np.random.SFC64(int(digest(*coordinates), 16)))
