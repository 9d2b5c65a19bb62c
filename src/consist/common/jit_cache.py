"""Numba's disk cache, made safe to damage: what cannot be trusted is compiled again.

Numba itself raises on a file that was cut short, and runs whatever machine code a file holds.
"""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core import caching, event, serialize, sigutils

from consist.common import compiling


class _Checked(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Saves compiled code with a checksum."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        """Return the CRC-32 and the bytes of the compiled code, to be saved."""
        payload = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(payload), payload

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        """Return the compiled code that was saved, or None if its checksum is wrong."""
        checksum, payload = saved
        return super().rebuild(context, pickle.loads(payload)) if zlib.crc32(payload) == checksum else None


class Cache(caching.FunctionCache):  # type: ignore[misc]
    """The disk cache of one kernel."""

    _impl_class = _Checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the saved code for these argument types, or None if it is missing or damaged."""
        with suppress(Exception):  # a damaged pickle can raise anything
            compiled = super().load_overload(signature, context)
            # Two workers that save at once can give one file's name to two signatures.
            if compiled and compiled.signature.args == tuple(sigutils.normalize_signature(signature)[0]):
                return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save the code for these argument types, replacing a damaged index. A failure to write is ignored."""
        with suppress(OSError):  # a full disk costs the next run some time, and this one nothing
            try:
                super().save_overload(signature, compiled)
            except Exception:  # saving reads the index first
                self.flush()
                super().save_overload(signature, compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells `compiling.listeners` when numba starts and ends compiling one of our kernels."""

    def on_start(self, compilation: Any) -> None:
        self._tell(compilation, 1)

    def on_end(self, compilation: Any) -> None:
        self._tell(compilation, -1)

    def _tell(self, compilation: Any, change: int) -> None:
        """Pass `change`, which is 1 at the start and −1 at the end, to each listener if the kernel is one of ours."""
        if isinstance(getattr(compilation.data["dispatcher"], "_cache", None), Cache):
            for listener in compiling.listeners:
                listener(change)


event.register("numba:compile", _Announcer())
