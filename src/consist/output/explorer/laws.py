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

# A table has 2049 quantiles, at evenly spaced log odds from −23 to 23. That reaches past the page's smallest random
# number, 2⁻³³.
REACH, _KNOTS = 23, 2049
_DRAWN_SDS = 3  # how many standard deviations of an unbounded coordinate a picture covers
_MOST_COMPONENTS = 50  # set by hand: each one is evaluated at every pixel
_SMOOTH = (Marginal, Beta, Normal)  # a table would smear the jumps of other laws

Row = tuple[float, ...]


@dataclass(frozen=True)
class GaussianComponent:
    """One component of the law: its class, its probability, and the mean and lower triangular root of X."""

    positive: bool
    weight: float
    mean: Row
    root: tuple[Row, ...]


@dataclass(frozen=True)
class PageLaw:
    """The law of X, as model/law.js takes it. Independent marginals are one component that changes nothing."""

    quantiles: tuple[Row | None, ...]  # the table of each coordinate of Z, or None if it is uniform
    components: tuple[GaussianComponent, ...]
    bounded: tuple[bool, ...]  # whether each coordinate lies in [0, 1]
    window: tuple[Row, ...]  # the range of each coordinate that a picture covers


def law_of(problem: Problem) -> tuple[PageLaw, Note]:
    """Return a problem's law of X in the explorer's form, and its description. Raise a ConfigError if it has none."""
    if type(problem) is Mixture:
        return _mixture(problem), problem.text
    if type(problem) is ProductProblem:
        law = problem.marginal
        marginals = list(law.laws) if type(law) is Coordinates else [law] * problem.d
        if all(type(marginal) in _SMOOTH for marginal in marginals):
            text = law.text() if type(law) is Coordinates else note("explorer.law", marginal=law.text())
            return independent(marginals), text
    raise mistake("explorer.other_law")


def independent(marginals: list[Marginal]) -> PageLaw:
    """Return the law whose coordinates are independent and have these marginals."""
    d = len(marginals)
    identity = GaussianComponent(True, 1, (0,) * d, tuple(map(tuple, np.eye(d).tolist())))
    tail = math.erfc(_DRAWN_SDS / math.sqrt(2)) / 2
    window = [(0, 1) if law.bounded else _rounded(*law.at_quantile(np.array([tail, 1 - tail]))) for law in marginals]
    bounded = tuple(law.bounded for law in marginals)
    return PageLaw(tuple(map(_quantiles, marginals)), (identity,), bounded, tuple(window))


def _mixture(problem: Mixture) -> PageLaw:
    """Return the law of a mixture of Gaussians, with a square window that covers every component."""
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
    return PageLaw((_quantiles(Normal(0, 1)),) * problem.d, tuple(components), (False,) * problem.d, window)


def _quantiles(marginal: Marginal) -> Row | None:
    """Return a marginal's 2049 quantiles at evenly spaced log odds from −23 to 23, or None for the uniform law."""
    if type(marginal) is Marginal:
        return None
    levels = 1 / (1 + np.exp(-np.linspace(-REACH, REACH, _KNOTS)))
    return tuple(np.maximum.accumulate(marginal.at_quantile(levels)).tolist())


def _rounded(low: float, high: float) -> Row:
    """Return the ends of a range, rounded to about two digits of its length so that they can label an axis."""
    decimals = 1 - math.floor(math.log10(high - low))
    return round(float(low), decimals), round(float(high), decimals)
