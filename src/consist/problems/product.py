"""Problems given by η(x) and independent coordinates.

In the coordinates' quantiles v the law of X is uniform on the cube, so the mean of η over a cell is a plain integral
over a box. That is why the `cells` engine takes these problems and no others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial, reduce
from math import inf
from typing import Self, cast

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.sobol import sobol
from consist.common.streams import stream
from consist.formula import Tree
from consist.formula.enclosures import Enclosure
from consist.messages import EtaError, Note, note
from consist.problems import bounds
from consist.problems.base import NOISE_OVER_ERROR, PROBE_POINTS, Problem
from consist.problems.coordinates import Coordinates
from consist.problems.extremes import highest_point
from consist.problems.integration import box_means
from consist.problems.joint import JointLaw
from consist.problems.marginals import EDGE, Marginal
from consist.problems.responses import BINARY, Classes, Real, Response

_NEW_IN_TAIL = 0.01  # a change of η's range that counts as something new; set by hand
_CORNER_PROBES, _INSIDE = 256, 1e-9  # how many of the probes lie at corners of the cube, and how far inside it
# A search comes within 1e-14 of a pole, where r^(−1/2), the weakest with no mean square, is 1e7 times its usual size.
_POLE = 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class ProductProblem(Problem):
    """A problem whose coordinates are independent, with the laws in `marginal`."""

    function: Callable[[Array], Array]  # η, unchecked, from the coordinates in `axes` alone
    axes: list[int]  # the coordinates on which η or the noise depends, counted from 0
    marginal: Marginal
    tree: Tree | None = None  # η as a formula, which gives it enclosures
    weights: tuple[Tree, ...] = ()  # in its place, the formulas of several classes
    noise: "ProductProblem | None" = None  # it has the same `axes`

    @property
    def read(self) -> Marginal:
        """Return the law of the coordinates on which η depends, which are those in `axes`."""
        return self.marginal.on(self.axes)

    def cube(self, x: Array) -> Array:
        return self.marginal.cube(x)

    def eta(self, x: Array) -> Array:
        return self._eta_on_axes(x if len(self.axes) == self.d else x[self.axes])

    def in_support(self, x: Array) -> Array:
        """Return whether each of the (d, n) points x has all its bounded coordinates in [0, 1], shape (n,)."""
        bounded = [self.marginal.on([j]).bounded for j in range(self.d)]
        return np.asarray((np.abs(x[bounded] - 0.5) <= 0.5).all(axis=0))

    def eta_at_quantiles(self, v: Array) -> Array:
        """Return η, shape (n,), from the quantiles v of the coordinates in `axes`, shape (len(axes), n)."""
        return self._eta_on_axes(self.read.at_quantile(v))

    def enclose(self, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
        """Return bounds on η in n boxes: its range, and a linear approximation with its error.

        The corners `low` and `high` are quantiles of the coordinates, shape (len(axes), n). For a formula the bounds
        are guaranteed, and the approximation is linear in x. For a Python function they are estimates.
        """
        if self.tree is None:
            return bounds.from_probes(self.eta_at_quantiles, low, high, self.response.span, rng)
        return self._enclose_formula(self.read.at_quantile(low), self.read.at_quantile(high))

    def _enclose_formula(self, low: Array, high: Array) -> Enclosure:
        """Return the range of η's formula in n boxes, and a linear approximation with its error, by affine arithmetic.

        The corners `low` and `high` are on the scale of X, with shape (len(axes), n).
        """
        assert self.tree is not None
        return bounds.from_tree(self.tree, self.axes, low, high, self.response.span)

    def affine_enclosure(self, low: Array, high: Array) -> Enclosure:
        """Return the range of η's formula in n boxes, and an approximation that is linear in the quantiles, with its
        error.

        The corners are quantiles of the coordinates, shape (len(axes), n). Under a law that is not uniform, what is
        linear in x is curved in the quantiles, and the error allows for that.
        """
        found = self._enclose_formula(self.read.at_quantile(low), self.read.at_quantile(high))
        curved = self.read.curved(len(low))
        width, tail = (high - low)[curved], np.minimum(low, 1 - high)[curved]
        found.remainder[curved] += np.abs(found.slope[curved]) * width / np.maximum(tail, width + 1e-300)
        return found

    def unreached(self) -> float:
        """Return the probability of those far tails of X in which η takes values that no computed point can show.

        Floating point cannot name quantiles beyond `EDGE`, so each such tail adds `EDGE`. It is 0 if η is no formula.
        """
        if self.tree is None:
            return 0.0
        ends, mass = self.read.at_quantile(np.tile([0.0, 1.0], (len(self.axes), 1))), 0.0
        for j in map(int, np.flatnonzero(self.read.curved(len(ends)))):
            beyond = (1e-300, 1 - EDGE) if self.read.on([j]).bounded else 5 * ends[j] - 4 * ends[j].mean()
            for last, far in zip(ends[j], beyond, strict=True):
                low, high = np.repeat(ends.T[..., None], 2, axis=2)
                low[j], high[j] = (last, min(last, far)), (last, max(last, far))
                eta = self._enclose_formula(low, high)
                mass += EDGE * bool(np.ptp(eta.low) + np.ptp(eta.high) > _NEW_IN_TAIL)
        return mass

    def _eta_on_axes(self, x: Array) -> Array:
        """Return η from the coordinates in `axes`, shape (len(axes), n), or raise an EtaError at its worst point."""
        if not x.shape[1]:  # a user's function may refuse an empty array
            return self.response.columns(np.empty(0)).astype(float)
        with np.errstate(all="ignore"):
            return self.response.checked(np.asarray(self.function(x), float), lambda i: self._in_words(x[:, i]))

    def _in_words(self, point: Array) -> str:
        """Return one point, given by its coordinates in `axes`, as "x1 = 0.5, x3 = 0.25"."""
        return ", ".join(f"x{j + 1} = {value:.6g}" for j, value in zip(self.axes, point, strict=True))

    def probe(self) -> Array:
        """Return η at fixed points inside the cube and near its corners, so that a bad value raises before any work."""
        v = stream("probe").random((len(self.axes), PROBE_POINTS))
        v[:, :_CORNER_PROBES] = np.where(v[:, :_CORNER_PROBES] < 0.5, _INSIDE, 1 - _INSIDE)
        v[:, :2] = _INSIDE, 1 - _INSIDE
        eta = self.eta_at_quantiles(v)
        if isinstance(self.response, Real) and self.tree is not None:
            self._refuse_pole(eta[_CORNER_PROBES:])
        return eta

    def _refuse_pole(self, usual: Array) -> None:
        """Raise an EtaError if the formula has a pole, such as 1/x1, that may make every squared error infinite.

        No random point hits a pole. So if interval arithmetic cannot prove the formula bounded, we climb towards its
        largest size, and compare that with its `usual` values. A pole as weak as log(x1) passes.
        """
        whole = self.affine_enclosure(np.zeros((len(self.axes), 1)), np.ones((len(self.axes), 1)))
        if np.isfinite(whole.high - whole.low).all():
            return
        with np.errstate(all="ignore"):
            v, size = highest_point(lambda v: np.abs(self.function(self.read.at_quantile(v))), len(self.axes))
        if size > _POLE * np.abs(usual).mean():
            raise EtaError(note("problems.pole", point=self._in_words(self.read.at_quantile(v[:, None])[:, 0])))

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        x = self.marginal.draw(rng, (self.d, n))
        return x, self.draw_y(rng, x)

    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        return self.marginal.at_quantile(sobol(rng, self.d, n))

    def _cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Return the mean of η in each box, shape (n,), by quasi-Monte Carlo. See `cell_means` for the arguments."""
        low, width = np.maximum(low[self.axes], 0), width[self.axes]  # a face can be rounded past the cube's
        box, tolerance = (self.read.cdf(low), self.read.interval_mass(low, width)), noise / NOISE_OVER_ERROR
        means = box_means(self.centered.eta_at_quantiles, *box, lambda found: found.error < tolerance, rng)
        return np.asarray(np.clip(means.mean + self.level, *self.response.span))

    def in_fewest_dimensions(self) -> Self:
        """Return the same problem without the coordinates on which neither η nor the noise depends."""
        noise = self.noise and self.noise.in_fewest_dimensions()
        return replace(self, d=len(self.axes), marginal=self.read, noise=noise)

    @cached_property
    def centered(self) -> Self:
        """Return the problem with `level`, a typical value, subtracted from η, so that 1e6 + sin(x1) keeps digits."""
        if self.level == 0:
            return self
        if self.tree is None:
            return self._with_eta(lambda x: self._eta_on_axes(x) - self.level, None)
        tree = formula.minus(self.tree, Decimal(self.level))
        return self._with_eta(partial(_evaluate, tree, self.axes), tree)

    @cached_property
    def noise_variance(self) -> "ProductProblem":
        """Return the problem whose η is σ²(x), the variance of a real response, so that it can be integrated too."""
        noise = cast(ProductProblem, self.noise)
        tree = None if noise.tree is None else formula.bind(("^", noise.tree, Decimal(2)), {})
        return noise._with_eta(lambda x: noise._eta_on_axes(x) ** 2, tree)

    def one_class(self, j: int) -> Self:
        tree = None
        if self.weights:
            tree = formula.bind(("/", self.weights[j], reduce(lambda a, b: ("+", a, b), self.weights)), {})
        return replace(super().one_class(j), weights=())._with_eta(lambda x: self._eta_on_axes(x)[j], tree)

    def contest(self, j: int) -> Self:
        """Return the binary problem in which 2η − 1 is the lead of class j over the likeliest of the other classes."""

        def eta(x: Array) -> Array:
            """Return that problem's η, shape (n,), from the coordinates in `axes`."""
            each = self._eta_on_axes(x)
            return np.asarray((1 + each[j] - np.delete(each, j, axis=0).max(axis=0)) / 2)

        tree = None
        if weights := self.weights:
            rival = reduce(lambda a, b: ("maximum", a, b), weights[:j] + weights[j + 1 :])
            lead = ("/", ("-", weights[j], rival), reduce(lambda a, b: ("+", a, b), weights))
            tree = formula.bind(("/", ("+", Decimal(1), lead), Decimal(2)), {})
        return replace(self.one_class(j), key=f"{self.key} | contest {j}")._with_eta(eta, tree)

    def with_noise(self, noise: Self, sd: Note | str, df: float = inf) -> Self:
        axes = sorted({j for part in (self, noise) if part.constant is None for j in part.axes}) or [0]
        return Problem.with_noise(self._on_axes(axes), noise._on_axes(axes), sd, df)

    def _on_axes(self, axes: list[int]) -> Self:
        """Return the same problem with η taken as a function of the coordinates `axes`, which include all that it uses.

        If η is a Python function, which takes all coordinates, nothing changes.
        """
        return self if self.tree is None else replace(self, axes=axes, function=partial(_evaluate, self.tree, axes))

    def _with_eta(self, function: Callable[[Array], Array], tree: Tree | None) -> Self:
        """Return the problem with another η on the same axes, given as a function and if possible as a formula."""
        return replace(self, function=function, tree=tree, constant=float(tree) if isinstance(tree, Decimal) else None)


def in_words(eta: Note, law: Marginal | JointLaw) -> Note:
    """Return the description of a problem, from that of its η and from its law of X."""
    if isinstance(law, Coordinates | JointLaw):
        return note("laws.problem", eta=eta, law=law.text())
    return note("problems.product", eta=eta, marginal=law.text())


def product(
    d: int,
    eta: Callable[[Array], Array] | Tree,
    axes: Sequence[int],
    marginal: Marginal,
    name: str,
    text: Note,
    response: Response = BINARY,
) -> ProductProblem:
    """Return the problem whose η is this function or formula of the coordinates in `axes`.

    `name` identifies η in the store, and `text` describes it to readers. For K classes the function returns their
    weights, shape (K, n).
    """
    kind = "" if response == BINARY else f" | {response.name}"
    return ProductProblem(
        d=d,
        key=f"{name} | {marginal} | {d}{kind}",
        text=in_words(text, marginal),
        response=response,
        bounded=marginal.bounded,
        uniform=type(marginal) is Marginal,
        function=eta if callable(eta) else partial(_evaluate, eta, axes),
        tree=None if callable(eta) else eta,
        axes=list(axes),
        marginal=marginal,
    )


def from_formula(tree: Tree, text: str, d: int, marginal: Marginal, response: Response = BINARY) -> ProductProblem:
    """Return the problem whose η is `tree`, a formula in x and x1, x2, … alone, which readers see as `text`."""
    tree, is_binary = formula.bind(formula.in_dimension(tree, d), {}), response == BINARY
    said = note("problems.formula", eta=text) if is_binary else note("problems.regression", f=text)
    problem = product(d, tree, _axes_read([tree], d), marginal, formula.canonical(tree), said, response)
    if isinstance(tree, Decimal):
        risk = float(min(tree, 1 - tree)) if tree.is_finite() and is_binary else None
        return replace(problem, continuous=True, constant=float(tree), closed_form=risk)
    return replace(problem, continuous=None if formula.may_jump(tree) else True)


def from_weights(trees: Sequence[Tree], text: Note, d: int, marginal: Marginal) -> ProductProblem:
    """Return the problem of several classes, whose probabilities are proportional to these formulas in x."""
    weights = tuple(formula.bind(formula.in_dimension(tree, d), {}) for tree in trees)
    axes, name = _axes_read(weights, d), " : ".join(map(formula.canonical, weights))
    problem = product(d, partial(_evaluate_each, weights, axes), axes, marginal, name, text, Classes(len(weights)))
    return replace(problem, weights=weights, continuous=None if any(map(formula.may_jump, weights)) else True)


def _axes_read(trees: Sequence[Tree], d: int) -> Sequence[int]:
    """Return the coordinates that these formulas read, counted from 0. A constant is given the first one."""
    names = set().union(*map(formula.variables, trees))
    return range(d) if "x" in names else sorted(int(name[1:]) - 1 for name in names) or [0]


def _evaluate_each(trees: Sequence[Tree], axes: Sequence[int], x: Array) -> Array:
    """Return the values of K formulas, shape (K, n), at points x whose row i is the coordinate axes[i]."""
    return np.array([_evaluate(tree, axes, x) for tree in trees])


def _evaluate(tree: Tree, axes: Sequence[int], x: Array) -> Array:
    """Return a formula's values, shape (n,), at points x whose row i is the coordinate axes[i]."""
    values = formula.evaluate(tree, {"x": x} | {f"x{j + 1}": x[i] for i, j in enumerate(axes)})
    return np.asarray(values) if np.ndim(values) else np.full(x.shape[1], values)
