"""The law of X as the page takes it: X = mean + root·Z in each component, where Z has independent coordinates.

A coordinate of Z is given by a table of its quantiles, so the page needs no special functions.
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.messages import Note, mistake, note
from consist.problems.base import Problem
from consist.problems.coordinates import Coordinates
from consist.problems.marginals import Beta, Marginal, Normal
from consist.problems.mixtures import Mixture
from consist.problems.product import ProductProblem

_REACH, _KNOTS = 23, 2049  # log odds of ±23 reach past the page's smallest random number, 2⁻³³
_DRAWN_SDS = 3
_MOST_COMPONENTS = 50
_SMOOTH = (Marginal, Beta, Normal)  # a table would smear the jumps of other laws

Row = tuple[float, ...]


@dataclass(frozen=True)
class Quantiles:
    reach: float
    values: Row


@dataclass(frozen=True)
class GaussianComponent:
    positive: bool
    weight: float
    mean: Row
    root: tuple[Row, ...]


@dataclass(frozen=True)
class Law:
    quantiles: tuple[Quantiles | None, ...]  # None is uniform
    components: tuple[GaussianComponent, ...]
    bounded: tuple[bool, ...]
    window: tuple[Row, ...]


def law_of(problem: Problem) -> tuple[Law, Note]:
    """With the words for it."""
    if type(problem) is Mixture:
        return _mixture(problem), problem.text
    if type(problem) is ProductProblem:
        law = problem.marginal
        marginals = list(law.laws) if type(law) is Coordinates else [law] * problem.d
        if all(type(marginal) in _SMOOTH for marginal in marginals):
            text = law.text() if type(law) is Coordinates else note("explorer.law", marginal=law.text())
            return independent(marginals), text
    raise mistake("explorer.other_law")


def independent(marginals: list[Marginal]) -> Law:
    d = len(marginals)
    identity = GaussianComponent(True, 1, (0,) * d, tuple(map(tuple, np.eye(d).tolist())))
    tail = math.erfc(_DRAWN_SDS / math.sqrt(2)) / 2
    window = [(0, 1) if law.bounded else _rounded(*law.at_quantile(np.array([tail, 1 - tail]))) for law in marginals]
    return Law(tuple(map(_quantiles, marginals)), (identity,), tuple(law.bounded for law in marginals), tuple(window))


def _mixture(problem: Mixture) -> Law:
    if len(problem.components) > _MOST_COMPONENTS:
        raise mistake("explorer.many_components", count=len(problem.components), limit=_MOST_COMPONENTS)
    roots = [c.root if c.root.ndim == 2 else np.diag(c.root) for c in problem.components]
    means, reach = np.array([c.mean for c in problem.components]), _DRAWN_SDS * np.linalg.norm(roots, axis=2)
    low, high = (means - reach).min(axis=0), (means + reach).max(axis=0)
    half = (high - low).max() / 2  # the same along both axes, so that a disc is round
    components = [
        GaussianComponent(c.positive, c.weight, tuple(c.mean.tolist()), tuple(map(tuple, root.tolist())))
        for c, root in zip(problem.components, roots, strict=True)
    ]
    window = tuple(_rounded(centre - half, centre + half) for centre in (low + high) / 2)
    return Law((_quantiles(Normal(0, 1)),) * problem.d, tuple(components), (False,) * problem.d, window)


def _quantiles(marginal: Marginal) -> Quantiles | None:
    if type(marginal) is Marginal:
        return None
    levels = 1 / (1 + np.exp(-np.linspace(-_REACH, _REACH, _KNOTS)))
    return Quantiles(_REACH, tuple(np.maximum.accumulate(marginal.at_quantile(levels)).tolist()))


def _rounded(low: float, high: float) -> Row:
    decimals = 1 - math.floor(math.log10(high - low))
    return round(float(low), decimals), round(float(high), decimals)
