"""The law of X as a user's Python function of `(rng, n)`, which returns n independent points as an (n, d) array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import Note, note
from consist.plugins.fingerprints import fingerprint
from consist.plugins.generators import seeded_globals
from consist.plugins.rules import Function
from consist.problems.joint import Ends, JointLaw, LawError

_PROBES = 2**14  # points that show the range of X; set by hand, to miss a tail of probability 1/1000 once in 10⁷


@dataclass(frozen=True)
class Sampler(JointLaw):
    """A law of X that is known only through draws from it."""

    function: Function  # of (rng, n)
    d: int
    bounds: Sequence[Ends] | None  # if the user states them
    where: str

    def key(self) -> str:
        """Return the text that seeds the replicates. It leaves the code out, so that reformatting changes no value."""
        return f"sampler {self.ends()}"

    def code(self) -> str:
        """Return a fingerprint of the function and of its draws, so that an edit recomputes stored results."""
        return fingerprint(self.function) + fingerprint(self._fixed_draw)

    def text(self) -> Note:
        """Return the law's description, which names the function."""
        return note("laws.sampler", name=getattr(self.function, "__name__", type(self.function).__name__))

    def ends(self) -> list[Ends]:
        """Return each coordinate's (low, high): as stated, or else (0, 1) if trial draws stay there, or else None."""
        return list(self.bounds or [(0, 1) if x.min() >= 0 and x.max() <= 1 else None for x in self._fixed_draw])

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points as (d, n). They are shuffled, since a sampler may stack the components of a mixture."""
        return np.ascontiguousarray(self._rows(rng, n)[rng.permutation(n)].T)

    @property
    def _fixed_draw(self) -> Array:
        """Return a trial sample of X, shape (d, n), which is the same every time."""
        return self.draw(stream("probe"), min(_PROBES, 2**21 // self.d))

    def probe(self) -> None:
        """Raise a LawError if the function ignores `rng`, so that its draws cannot be repeated or never vary."""
        first, again, other = (self._rows(stream("probe", name), 1024) for name in "aab")
        if not np.array_equal(first, again):
            raise LawError(self.where, note("laws.own_generator"))
        if np.array_equal(first, other) and len(np.unique(first, axis=0)) > 1:
            raise LawError(self.where, note("laws.same_points"))

    def _rows(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points from the user's function as (n, d), after checking their shape and their bounds."""
        try:
            with seeded_globals(rng):
                rows = np.asarray(self.function(rng, n), float)
        except Exception as error:
            raise LawError(self.where, note("laws.raised", kind=type(error).__name__, error=str(error))) from error
        # scipy leaves out an axis of length 1.
        if rows.shape != (n, self.d) and not (rows.ndim < 2 and 1 in (n, self.d) and rows.size == n * self.d):
            raise LawError(self.where, note("laws.shape", returned=str(rows.shape), n=n, d=self.d))
        rows = rows.reshape(n, self.d)
        for j, (x, ends) in enumerate(zip(rows.T, self.bounds or [None] * self.d, strict=True), 1):
            low, high = ends or (-1e300, 1e300)
            slack = 1e-12 * (high - low)
            if not (inside := (x >= low - slack) & (x <= high + slack)).all():
                code = "laws.outside_bounds" if ends else "laws.sampled_not_finite"
                raise LawError(self.where, note(code, name=f"x{j}", value=float(x[inside.argmin()])))
        return rows
