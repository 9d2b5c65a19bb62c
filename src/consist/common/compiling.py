"""Listeners that hear when this process compiles a kernel. They are kept apart from `jit`, which loads numba."""

from collections.abc import Callable

listeners: list[Callable[[int], None]] = []  # called with 1 as compiling starts, and with -1 as it ends
