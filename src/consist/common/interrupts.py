"""Ctrl-C in the command: never a traceback, whenever it comes.

A KeyboardInterrupt that lands in an import can be printed, swallowed, or turned into another error. So while nothing
is open the process just ends, and while something is, whatever follows a Ctrl-C counts as that Ctrl-C.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from consist.common.console import say
from consist.messages import Note, note

STATUS = 130  # the shell's exit status for Ctrl-C: 128 + SIGINT
_PATIENCE = 3.0  # seconds for closing down, in which a further Ctrl-C is ignored


def _exit_now(message: Note) -> NoReturn:
    """Print the message and end the process at once, with no clean-up."""
    with suppress(RuntimeError, OSError):  # it came in the middle of a write
        sys.stdout.flush()
        say(f"\n{message}")
    os._exit(STATUS)


def _end(*_: object) -> NoReturn:
    """Handle Ctrl-C by saying that the command was interrupted, and ending the process."""
    _exit_now(note("progress.interrupted"))


def end_at_once() -> None:
    """From now on, let Ctrl-C end the process at once, with one line and no traceback."""
    signal.signal(signal.SIGINT, _end)


@contextmanager
def unwinding(message: Note) -> Iterator[None]:
    """Within the block, let Ctrl-C close the store and the workers first, and then print the message and exit."""
    heard: list[float] = []

    def interrupt(*_: object) -> None:
        """Raise KeyboardInterrupt at the first Ctrl-C. End the process at one that comes after `_PATIENCE`."""
        heard.append(time.monotonic())
        if len(heard) == 1:
            raise KeyboardInterrupt
        if heard[-1] > heard[0] + _PATIENCE:
            _exit_now(message)

    def unraisable(event: "sys.UnraisableHookArgs") -> None:
        """End the process if Python could not raise the KeyboardInterrupt, as happens in a destructor."""
        if event.exc_type is KeyboardInterrupt:
            _exit_now(message)
        if not heard:
            hook(event)

    hook, ours = sys.unraisablehook, signal.getsignal(signal.SIGINT) is _end
    if ours:
        sys.unraisablehook = unraisable
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        heard.append(time.monotonic())
    except Exception:
        if not heard:
            raise
    finally:
        if ours and not heard:
            sys.unraisablehook = hook
            end_at_once()
    if heard:
        if any(thread.name.startswith("ThreadPool") for thread in threading.enumerate()):
            _exit_now(message)  # a normal exit would wait for the replicate in that thread
        say(f"\n{message}")
        sys.exit(STATUS)
