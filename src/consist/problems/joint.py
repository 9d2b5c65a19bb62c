"""The law of all coordinates together, where they are dependent or have atoms.

Every law on R^d is the image of independent uniforms under some map. Coordinates that share a uniform are dependent,
a map with steps has atoms, and one with fewer uniforms than coordinates lives on a curve or a surface.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.sobol import sobol
from consist.common.streams import stream
from consist.messages import ConfigError, Note, joined, mistake, note
from consist.problems.extremes import evaluate, extremes
from consist.problems.marginals import Marginal

Ends = tuple[float, float] | None  # of one coordinate; None if it is unbounded
Coordinate = Marginal | formula.Tree  # a law of its own, or a formula in u1, u2, …
_PROBES, _NEAR_FACES = 2**13, 512  # points at which formulas are checked before any work: in all, and near a face


class JointLaw(ABC):
    """A law of the whole point X that we can draw from."""

    even = False  # `points` are Sobol points, and not just independent ones

    @abstractmethod
    def key(self) -> str:
        """Return a text that names the law, for the store and the random streams."""

    def code(self) -> str:
        """Return the fingerprint of the user's code, if any defines the law."""
        return ""

    @abstractmethod
    def text(self) -> Note:
        """Return a description of the law, for readers."""

    @abstractmethod
    def ends(self) -> list[Ends]:
        """Return the least and the largest value of each coordinate, or None for one that is unbounded."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Return n independent points, shape (d, n)."""

    def points(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points of this law, shape (d, n), spread as evenly as the law allows."""
        return self.draw(rng, n)


@dataclass(frozen=True)
class Formulas(JointLaw):
    """A law in which each coordinate is a formula in independent uniforms u1, u2, …, or has a law of its own."""

    coordinates: Sequence[Coordinate]
    places: Sequence[str]  # of each in the config, since a worker may be the first to meet a bad value
    even = True

    @cached_property
    def _uniforms(self) -> tuple[str, ...]:
        """Return the names of the uniforms that the formulas use, in order."""
        trees = [c for c in self.coordinates if not isinstance(c, Marginal)]
        return tuple(sorted(set().union(*map(formula.variables, trees)), key=lambda name: int(name[1:])))

    @cached_property
    def _inputs(self) -> int:
        """Return how many uniforms make one point. A coordinate with a law of its own takes one, as its quantile."""
        return max(len(self._uniforms) + sum(isinstance(c, Marginal) for c in self.coordinates), 1)

    def key(self) -> str:
        laws = [str(c) if isinstance(c, Marginal) else formula.canonical(c) for c in self.coordinates]
        return str([laws, [ends and [f"{end:.9g}" for end in ends] for ends in self.ends()]])

    def text(self) -> Note:
        described = describe(self.coordinates)
        return note("laws.with_uniforms", law=described) if self._uniforms else described

    def ends(self) -> list[Ends]:
        return [((0, 1) if c.bounded else None) if isinstance(c, Marginal) else extremes(c) for c in self.coordinates]

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return self._image(np.maximum(rng.random((self._inputs, n)), 2.0**-54))  # log(u1) is never log(0)

    def points(self, rng: np.random.Generator, n: int) -> Array:
        """Return n points of this law, shape (d, n), as the image of scrambled Sobol points."""
        return self._image(sobol(rng, self._inputs, n))

    def probe(self) -> None:
        """Raise a LawError now if a formula is not finite at some fixed points, inside the cube or near its faces."""
        rng = stream("probe")
        u = rng.random((self._inputs, _PROBES))
        near = 1e-7 * (1 + rng.random((self._inputs, _NEAR_FACES)))
        u[:, -_NEAR_FACES:] = np.choose(rng.integers(3, size=near.shape), [near, 1 - near, u[:, -_NEAR_FACES:]])
        self._image(u)

    def _image(self, u: Array) -> Array:
        """Return the points, shape (d, n), to which the formulas map the uniforms u of shape (inputs, n)."""
        x, quantiles = np.empty((len(self.coordinates), u.shape[1])), iter(u[len(self._uniforms) :])
        for j, law in enumerate(self.coordinates):
            if isinstance(law, Marginal):
                x[j] = law.at_quantile(next(quantiles))
                continue
            x[j] = evaluate(law, self._uniforms, u)
            if not (finite := np.isfinite(x[j])).all():
                raise self._not_finite(j, law, float(x[j, finite.argmin()]), u[:, finite.argmin()])
        return x

    def _not_finite(self, j: int, tree: formula.Tree, value: float, u: Array) -> "LawError":
        """Return the error which says that `tree`, the formula of coordinate j, is not finite at the uniforms u."""
        own = formula.variables(tree)
        point = ", ".join(f"{name} = {v:.9g}" for name, v in zip(self._uniforms, u, strict=False) if name in own)
        code, said = "laws.not_finite_at" if own else "laws.not_finite", str(value).replace("nan", "NaN")
        return LawError(self.places[j], mistake(code, name=f"x{j + 1}", value=said, point=point).note)


class LawError(ConfigError):
    """The law of X gave something that is no point. It knows its own place in the config."""

    def __init__(self, where: str, cause: Note) -> None:
        """Keep the place in the config and the cause apart, so that the error can join a list of others."""
        super().__init__(note("common.at", where=where, note=note("common.about", subject="marginal", note=cause)))
        self.where, self.cause = where, cause

    def __reduce__(self) -> tuple[type, tuple[str, Note]]:
        """Return how to rebuild the error after a worker has pickled it."""
        return LawError, (self.where, self.cause)


def describe(coordinates: Sequence[Coordinate]) -> Note:
    """Return the laws of the coordinates in words. Consecutive coordinates with one law are named together."""
    parts = []
    for law, run in groupby(enumerate(coordinates, 1), lambda pair: pair[1]):
        first, *more = (f"x{j}" for j, _ in run)
        names = ", ".join([first, *more] if len(more) < 3 else [first, "…", more[-1]])
        if isinstance(law, Marginal):
            parts.append(note("laws.own_law", names=names, law=law.text()))
        else:
            parts.append(note("laws.formula", names=names, formula=formula.show(law)))
    return _joined_by_halves(parts)


def _joined_by_halves(parts: list[Note]) -> Note:
    """Return the notes joined by semicolons, as a balanced tree: a thousand nested notes would overflow the stack."""
    half = len(parts) // 2
    return joined("common.semicolons", map(_joined_by_halves, (parts[:half], parts[half:]))) if half else parts[0]
