"""How far a run has come: a bar on a terminal, and a few plain lines anywhere else.

The forecast scales the tasks' estimated seconds by the pace so far, so it allows for the large m that come last.
Starting workers and compiling say nothing of that pace, and are left out of it.
"""

import sys
import time
from collections.abc import Callable

from tqdm import tqdm

from consist.common.console import legible, say
from consist.messages import Note, note

_SETTLED = 2.0  # seconds of steady work before a forecast
_FIRST_LINE, _LONGEST_SILENCE = 5.0, 900.0  # between them, the time from one line to the next doubles


class Progress:
    """Counts the work done, and tells the user of it on standard error."""

    def __init__(self, quiet: bool, clock: Callable[[], float] = time.monotonic) -> None:
        """Start the clock. Nothing is shown if `quiet`."""
        self.replicates = 0
        self.purpose: Note | None = None  # of work that is not the curves' own
        self._clock = clock
        self._started = self._advanced = clock()
        self._done = self._total = 0.0  # in estimated seconds
        self._m = 0
        self._open_ended = self._compiling = self._compiled = False
        self._steady: tuple[float, float] | None = None  # the time, and the work done, when the pace began to count
        self._next_line = _FIRST_LINE
        self._lines = not quiet and not (sys.stderr and sys.stderr.isatty())
        self._bar = tqdm(
            total=1, disable=quiet or self._lines, bar_format="|{bar:12}| {desc}", leave=False, delay=0.3,
            mininterval=0.3, miniters=0, dynamic_ncols=True,
        )  # fmt: skip

    def expect(self, seconds: float, open_ended: bool) -> None:
        """Begin a round of work of so many estimated seconds.

        It is `open_ended` if its results may call for another.
        """
        self._total, self._open_ended = self._done + seconds, open_ended

    def advance(self, seconds: float, replicates: int, m: int) -> None:
        """Count a finished task, given its estimated seconds, its number of replicates and its m."""
        self._done, self._m, self._advanced = self._done + seconds, m, self._clock()
        self.replicates += replicates
        self._steady = self._steady or (self._advanced, self._done)

    def show(self, compiling: bool) -> None:
        """Update the bar, or print a line if one is due. `compiling` says whether any worker is compiling."""
        self._compiling = compiling
        if compiling:
            self._steady = None
        elapsed = self._clock() - self._started
        if self._lines and compiling and not self._compiled:
            say(note("progress.compiling"))
        elif self._lines and not compiling and self._done and elapsed >= self._next_line:
            say(self._state())
            self._next_line = elapsed + min(elapsed, _LONGEST_SILENCE)
        self._compiled |= compiling
        if not self._bar.disable:
            self._bar.set_description_str(legible(str(self._state()), sys.stderr), refresh=False)
            self._bar.update(self._share() - self._bar.n)

    def _share(self) -> float:
        """Return the share of the expected work that is done, from 0 to 1."""
        return min(self._done / self._total, 1) if self._total else 0

    def _state(self) -> Note:
        """Return the sentence that says what is being done and, once the pace is known, how long is left."""
        if self._compiling:
            return note("progress.compiling")
        if not self._done:
            return note("progress.starting")
        so_far = note(
            "progress.so_far", percent=int(100 * self._share()), count=self.replicates, m=self._m, time=self._elapsed()
        )
        if self.purpose:
            return note("common.about", subject=self.purpose, note=so_far)
        since, before = self._steady or (self._advanced, self._done)
        if self._advanced - since < _SETTLED or self._done == before:
            return so_far
        pace = (self._advanced - since) / (self._done - before)
        if (left := pace * (self._total - self._done) - (self._clock() - self._advanced)) <= 0:
            return so_far
        code = "progress.left_in_round" if self._open_ended else "progress.left"
        return note(code, so_far=so_far, time=tqdm.format_interval(left + 1))

    def _elapsed(self) -> str:
        """Return the time since the start, as minutes:seconds."""
        return tqdm.format_interval(self._clock() - self._started)

    def finish(self) -> None:
        """Say how many replicates were computed, where there was no bar to show it, and make room for a table."""
        self._bar.clear()
        if self._lines and self.replicates:
            say(note("progress.finished", count=self.replicates, time=self._elapsed()))

    def close(self) -> None:
        """Remove the bar from the terminal."""
        self._bar.close()
