"""Problems given by η(x) and independent coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.streams import sobol, stream
from consist.formula.enclosures import Enclosure
from consist.messages import EtaError, Note, note
from consist.problems import bounds
from consist.problems.base import Problem
from consist.problems.coordinates import Coordinates
from consist.problems.integration import box_means
from consist.problems.joint import JointLaw
from consist.problems.marginals import EDGE, Marginal

_ROUNDING = 1e-12  # 0.1 + 0.9 need not be exactly 1


@dataclass(frozen=True, eq=False, kw_only=True)
class ProductProblem(Problem):
    function: Callable[[Array], Array]  # sees only the coordinates in `axes`
    axes: list[int]  # on which η depends
    marginal: Marginal
    tree: formula.Tree | None = None  # η as a formula, which gives it enclosures

    @property
    def read(self) -> Marginal:
        """The law of the coordinates in `axes`."""
        return self.marginal.on(self.axes)

    def cube(self, x: Array) -> Array:
        return self.marginal.cube(x)

    def eta(self, x: Array) -> Array:
        return self._checked(x if len(self.axes) == self.d else x[self.axes])

    def eta_at_quantiles(self, v: Array) -> Array:
        """η from the quantiles of the coordinates in `axes`."""
        return self._checked(self.read.at_quantile(v))

    def enclose(self, low: Array, high: Array, rng: np.random.Generator) -> Enclosure:
        """On boxes of those quantiles. Without a formula it is only a guess."""
        if self.tree is None:
            return bounds.from_probes(self.eta_at_quantiles, low, high, rng)
        return bounds.from_tree(self.tree, self.axes, self.read.at_quantile(low), self.read.at_quantile(high))

    def affine_enclosure(self, low: Array, high: Array) -> Enclosure:
        """The formula's enclosure, with a rest that allows for a plane in x being no plane in the quantiles."""
        assert self.tree is not None
        found = bounds.from_tree(self.tree, self.axes, self.read.at_quantile(low), self.read.at_quantile(high))
        curved = self.read.curved(len(low))
        width, tail = (high - low)[curved], np.minimum(low, 1 - high)[curved]
        found.remainder[curved] += np.abs(found.slope[curved]) * width / np.maximum(tail, width + 1e-300)
        return found

    def unreached(self) -> float:
        """The mass of the last tails, which no quantile can name, if η may do something new there."""
        if self.tree is None:
            return 0.0
        ends, mass = self.read.at_quantile(np.tile([0.0, 1.0], (len(self.axes), 1))), 0.0
        for j in map(int, np.flatnonzero(self.read.curved(len(ends)))):
            bounded = self.read.on([j]).bounded
            for last, far in zip(
                ends[j], (1e-300, 1 - EDGE) if bounded else 5 * ends[j] - 4 * ends[j].mean(), strict=True
            ):
                low, high = np.repeat(ends.T[..., None], 2, axis=2)
                low[j], high[j] = (last, min(last, far)), (last, max(last, far))
                eta = bounds.from_tree(self.tree, self.axes, low, high)
                mass += EDGE * bool(np.ptp(eta.low) + np.ptp(eta.high) > 0.01)
        return mass

    def _checked(self, x: Array) -> Array:
        if not x.shape[1]:  # a user's function may refuse an empty array
            return np.empty(0)
        with np.errstate(all="ignore"):
            eta = np.asarray(self.function(x), float)
        if eta.shape != x.shape[1:]:
            eta = np.full(x.shape[1], eta)
        if not (eta.min() >= -_ROUNDING and eta.max() <= 1 + _ROUNDING):
            worst = int(np.argmax(np.abs(eta - 0.5)))  # a NaN counts as the largest
            point = ", ".join(f"x{j + 1} = {value:.6g}" for j, value in zip(self.axes, x[:, worst], strict=True))
            value = f"{eta[worst]:.10g}".replace("nan", "NaN")
            raise EtaError(note("problems.not_a_probability", value=value, point=point))
        return eta

    def probe(self) -> Array:
        """Look for a bad value of η before any work, inside the cube and near its corners."""
        v = stream("probe").random((len(self.axes), 4096))
        v[:, :256] = np.where(v[:, :256] < 0.5, 1e-9, 1 - 1e-9)
        v[:, 0], v[:, 1] = 1e-9, 1 - 1e-9
        return self.eta_at_quantiles(v)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        x = self.marginal.draw(rng, (self.d, n))
        return x, self.response.draw(rng, self.eta(x))

    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        return self.marginal.at_quantile(sobol(rng, self.d, n))

    def cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        low, width = np.maximum(low[self.axes], 0), width[self.axes]  # a face can be rounded past the cube's
        box = self.read.quantile_of(low), self.read.mass(low, width)
        return box_means(self.eta_at_quantiles, *box, lambda found: found.error < noise / 5, rng).mean

    def in_fewest_dimensions(self) -> Problem:
        return replace(self, d=len(self.axes), marginal=self.read)


def in_words(eta: Note, law: Marginal | JointLaw) -> Note:
    if isinstance(law, Coordinates | JointLaw):
        return note("laws.problem", eta=eta, law=law.text())
    return note("problems.product", eta=eta, marginal=law.text())


def product(
    d: int, eta: Callable[[Array], Array], axes: Sequence[int], marginal: Marginal, name: str, text: Note
) -> ProductProblem:
    """`name` and `text` describe η alone."""
    return ProductProblem(
        d=d,
        key=f"{name} | {marginal} | {d}",
        text=in_words(text, marginal),
        bounded=marginal.bounded,
        uniform=type(marginal) is Marginal,
        function=eta,
        axes=list(axes),
        marginal=marginal,
    )


def from_formula(tree: formula.Tree, text: str, d: int, marginal: Marginal) -> ProductProblem:
    """`tree` has no variables left but x and x1, x2, …"""
    tree = formula.bind(formula.in_dimension(tree, d), {})
    names = formula.variables(tree)
    axes = range(d) if "x" in names else sorted(int(name[1:]) - 1 for name in names) or [0]
    name = formula.canonical(tree)
    problem = product(d, partial(_evaluate, tree, axes), axes, marginal, name, note("problems.formula", eta=text))
    problem = replace(problem, tree=tree)
    if isinstance(tree, Decimal):
        risk = float(min(tree, 1 - tree)) if tree.is_finite() else None
        return replace(problem, continuous=True, constant=float(tree), closed_form=risk)
    return replace(problem, continuous=None if formula.may_jump(tree) else True)


def _evaluate(tree: formula.Tree, axes: Sequence[int], x: Array) -> Array:
    return np.asarray(formula.evaluate(tree, {"x": x} | {f"x{j + 1}": x[i] for i, j in enumerate(axes)}))
