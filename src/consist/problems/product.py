"""Problems given by η(x) and independent coordinates.

In the coordinates' quantiles v the law of X is uniform on the cube, so the mean of η over a cell is a plain integral
over a box. That is why the `cells` engine takes these problems and no others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.streams import sobol, stream
from consist.formula import Tree
from consist.formula.enclosures import Enclosure
from consist.messages import EtaError, Note, note
from consist.problems import bounds
from consist.problems.base import NOISE_OVER_ERROR, PROBE_POINTS, Problem
from consist.problems.coordinates import Coordinates
from consist.problems.integration import box_means
from consist.problems.joint import JointLaw
from consist.problems.marginals import EDGE, Marginal

_ROUNDING = 1e-12  # 0.1 + 0.9 need not be exactly 1
_NEW_IN_TAIL = 0.01  # a change of η's range that counts as something new; set by hand
_CORNER_PROBES, _INSIDE = 256, 1e-9  # how many of the probes lie at corners of the cube, and how far inside it


@dataclass(frozen=True, eq=False, kw_only=True)
class ProductProblem(Problem):
    """A problem whose coordinates are independent, with the laws in `marginal`."""

    function: Callable[[Array], Array]  # η, unchecked, from the coordinates in `axes` alone
    axes: list[int]  # the coordinates on which η depends, counted from 0
    marginal: Marginal
    tree: Tree | None = None  # η as a formula, which gives it enclosures

    @property
    def read(self) -> Marginal:
        """Return the law of the coordinates that η reads, which are those in `axes`."""
        return self.marginal.on(self.axes)

    def cube(self, x: Array) -> Array:
        return self.marginal.cube(x)

    def eta(self, x: Array) -> Array:
        return self._eta_on_axes(x if len(self.axes) == self.d else x[self.axes])

    def eta_at_quantiles(self, v: Array) -> Array:
        """Return η, shape (n,), from the quantiles v of the coordinates in `axes`, shape (len(axes), n)."""
        return self._eta_on_axes(self.read.at_quantile(v))

    def enclose(self, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
        """Return enclosures of η on n boxes of quantiles, whose corners have shape (len(axes), n).

        They are guaranteed for a formula, whose plane is then linear in x. For a Python function they are estimates.
        """
        if self.tree is None:
            return bounds.from_probes(self.eta_at_quantiles, low, high, rng)
        return bounds.from_tree(self.tree, self.axes, self.read.at_quantile(low), self.read.at_quantile(high))

    def affine_enclosure(self, low: Array, high: Array) -> Enclosure:
        """Return the formula's enclosures on boxes of quantiles, with a plane that is linear in the quantiles.

        Under a law that is not uniform, a plane in x is curved in the quantiles, and the remainder allows for that.
        """
        assert self.tree is not None
        found = bounds.from_tree(self.tree, self.axes, self.read.at_quantile(low), self.read.at_quantile(high))
        curved = self.read.curved(len(low))
        width, tail = (high - low)[curved], np.minimum(low, 1 - high)[curved]
        found.remainder[curved] += np.abs(found.slope[curved]) * width / np.maximum(tail, width + 1e-300)
        return found

    def unreached(self) -> float:
        """Return the mass of the tails beyond the last quantile that a float can name, if η takes new values there."""
        if self.tree is None:
            return 0.0
        ends, mass = self.read.at_quantile(np.tile([0.0, 1.0], (len(self.axes), 1))), 0.0
        for j in map(int, np.flatnonzero(self.read.curved(len(ends)))):
            beyond = (1e-300, 1 - EDGE) if self.read.on([j]).bounded else 5 * ends[j] - 4 * ends[j].mean()
            for last, far in zip(ends[j], beyond, strict=True):
                low, high = np.repeat(ends.T[..., None], 2, axis=2)
                low[j], high[j] = (last, min(last, far)), (last, max(last, far))
                eta = bounds.from_tree(self.tree, self.axes, low, high)
                mass += EDGE * bool(np.ptp(eta.low) + np.ptp(eta.high) > _NEW_IN_TAIL)
        return mass

    def _eta_on_axes(self, x: Array) -> Array:
        """Return η, shape (n,), from the coordinates in `axes`, or raise an EtaError that names its worst value."""
        if not x.shape[1]:  # a user's function may refuse an empty array
            return np.empty(0)
        with np.errstate(all="ignore"):
            eta = np.asarray(self.function(x), float)
        if not (eta.min() >= -_ROUNDING and eta.max() <= 1 + _ROUNDING):
            worst = int(np.argmax(np.abs(eta - 0.5)))  # a NaN counts as the largest
            point = ", ".join(f"x{j + 1} = {value:.6g}" for j, value in zip(self.axes, x[:, worst], strict=True))
            value = f"{eta[worst]:.10g}".replace("nan", "NaN")
            raise EtaError(note("problems.not_a_probability", value=value, point=point))
        return eta

    def probe(self) -> Array:
        """Return η at fixed points inside the cube and near its corners, so that a bad value raises before any work."""
        v = stream("probe").random((len(self.axes), PROBE_POINTS))
        v[:, :_CORNER_PROBES] = np.where(v[:, :_CORNER_PROBES] < 0.5, _INSIDE, 1 - _INSIDE)
        v[:, :2] = _INSIDE, 1 - _INSIDE
        return self.eta_at_quantiles(v)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        x = self.marginal.draw(rng, (self.d, n))
        return x, self.response.draw(rng, self.eta(x))

    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        return self.marginal.at_quantile(sobol(rng, self.d, n))

    def cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        low, width = np.maximum(low[self.axes], 0), width[self.axes]  # a face can be rounded past the cube's
        box, tolerance = (self.read.quantile_of(low), self.read.mass(low, width)), noise / NOISE_OVER_ERROR
        return box_means(self.eta_at_quantiles, *box, lambda found: found.error < tolerance, rng).mean

    def in_fewest_dimensions(self) -> Problem:
        return replace(self, d=len(self.axes), marginal=self.read)


def in_words(eta: Note, law: Marginal | JointLaw) -> Note:
    """Return the description of a problem, from that of its η and from its law of X."""
    if isinstance(law, Coordinates | JointLaw):
        return note("laws.problem", eta=eta, law=law.text())
    return note("problems.product", eta=eta, marginal=law.text())


def product(
    d: int, eta: Callable[[Array], Array] | Tree, axes: Sequence[int], marginal: Marginal, name: str, text: Note
) -> ProductProblem:
    """Return the problem whose η is this function or formula of the coordinates in `axes`.

    `name` identifies η in the store, and `text` describes it to readers.
    """
    return ProductProblem(
        d=d,
        key=f"{name} | {marginal} | {d}",
        text=in_words(text, marginal),
        bounded=marginal.bounded,
        uniform=type(marginal) is Marginal,
        function=eta if callable(eta) else partial(_evaluate, eta, axes),
        tree=None if callable(eta) else eta,
        axes=list(axes),
        marginal=marginal,
    )


def from_formula(tree: Tree, text: str, d: int, marginal: Marginal) -> ProductProblem:
    """Return the problem whose η is `tree`, a formula in x and x1, x2, … alone, which readers see as `text`."""
    tree = formula.bind(formula.in_dimension(tree, d), {})
    names = formula.variables(tree)
    axes = range(d) if "x" in names else sorted(int(name[1:]) - 1 for name in names) or [0]
    problem = product(d, tree, axes, marginal, formula.canonical(tree), note("problems.formula", eta=text))
    if isinstance(tree, Decimal):
        risk = float(min(tree, 1 - tree)) if tree.is_finite() else None
        return replace(problem, continuous=True, constant=float(tree), closed_form=risk)
    return replace(problem, continuous=None if formula.may_jump(tree) else True)


def _evaluate(tree: Tree, axes: Sequence[int], x: Array) -> Array:
    """Return a formula's values, shape (n,), at points x whose row i is the coordinate axes[i]."""
    values = formula.evaluate(tree, {"x": x} | {f"x{j + 1}": x[i] for i, j in enumerate(axes)})
    return np.asarray(values) if np.ndim(values) else np.full(x.shape[1], values)
