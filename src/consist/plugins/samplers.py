"""The law of X as the user's own function, which draws from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.streams import stream
from consist.messages import Note, note
from consist.plugins.rules import Function
from consist.plugins.usercode import fingerprint, seeded_globals
from consist.problems.joint import Ends, JointLaw, LawError

_PROBES = 2**14


@dataclass(frozen=True)
class Sampler(JointLaw):
    function: Function  # of (rng, n)
    d: int
    bounds: Sequence[Ends] | None  # if the user states them
    where: str

    def key(self) -> str:
        # The streams leave the code out, so that moving or reformatting it changes no value.
        return f"sampler {self.ends()}"

    def code(self) -> str:
        return fingerprint(self.function) + fingerprint(self._probed)

    def text(self) -> Note:
        return note("laws.sampler", name=getattr(self.function, "__name__", type(self.function).__name__))

    def ends(self) -> list[Ends]:
        """Draws cannot show that a law is bounded, so we only look whether they stay in [0, 1]."""
        return list(self.bounds or [(0, 1) if x.min() >= 0 and x.max() <= 1 else None for x in self._probed])

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        # A sampler may stack the components of a mixture, and the first rows must be as good as any.
        return np.ascontiguousarray(self._rows(rng, n)[rng.permutation(n)].T)

    @property
    def _probed(self) -> Array:
        return self.draw(stream("probe"), min(_PROBES, 2**21 // self.d))

    def probe(self) -> None:
        """Its points must follow from rng, or stored replicates could not be repeated, or would all be one."""
        first, again, other = (self._rows(stream("probe", name), 1024) for name in "aab")
        if not np.array_equal(first, again):
            raise LawError(self.where, note("laws.own_generator"))
        if np.array_equal(first, other) and len(np.unique(first, axis=0)) > 1:
            raise LawError(self.where, note("laws.same_points"))

    def _rows(self, rng: np.random.Generator, n: int) -> Array:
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
