"""Two classes, each a mixture of Gaussians.

By Bayes' formula η is the positive components' share of the density, and a box's η̄ is their share of its mass.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.common.sobol import sobol
from consist.common.streams import digest
from consist.messages import Note
from consist.problems.base import Problem
from consist.problems.marginals import unsquash

_NODES = 256  # Sobol points for the mass of a box under a full covariance; set by hand, and checked against draws


@dataclass(frozen=True)
class Gaussians:
    """The law of X in one class: a mixture, with a mean, a weight and a root of the covariance for each part."""

    means: Sequence[Array]
    weights: Array
    roots: Sequence[Array]  # as in a Component


@dataclass(frozen=True)
class Component:
    """One Gaussian of the law of X, with the class that it belongs to."""

    positive: bool
    weight: float  # in the law of X
    mean: Array
    root: Array  # of the covariance: standard deviations, or a lower Cholesky factor

    def from_standard(self, z: Array) -> Array:
        """Return points of this Gaussian, shape (d, n), from standard normal points z of the same shape."""
        return np.asarray(self.mean[:, None] + (self.root @ z if self.root.ndim == 2 else self.root[:, None] * z))

    def log_density(self, x: Array) -> Array:
        """Return the log of weight × density at the points x, shape (n,), up to a constant shared by all."""
        centred, full = x - self.mean[:, None], self.root.ndim == 2
        z = np.linalg.solve(self.root, centred) if full else centred / self.root[:, None]
        scale = np.log(self.root.diagonal() if full else self.root).sum()
        return np.asarray(np.log(self.weight) - scale - (z * z).sum(axis=0) / 2)

    def mass(self, low: Array, high: Array, rng: np.random.Generator) -> Array:
        """Return this Gaussian's weight times its probability of each of n boxes, shape (n,).

        The corners `low` and `high` have shape (d, n), on the scale of X. It multiplies the conditional probabilities
        of one coordinate after another, and averages over Sobol points for the earlier ones. With independent
        coordinates it is exact.
        """
        from scipy.special import ndtr, ndtri

        full = self.root.ndim == 2
        root = self.root if full else np.diag(self.root)
        v = sobol(rng, len(root), _NODES if full else 1)
        z = np.zeros((len(root), low.shape[1], v.shape[1]))
        mass = np.full(z.shape[1:], self.weight)
        for j in range(len(root)):
            centre = self.mean[j] + (np.tensordot(root[j, :j], z[:j], 1) if full else 0)
            start, stop = (ndtr((edge[j, :, None] - centre) / root[j, j]) for edge in (low, high))
            mass *= stop - start
            z[j] = ndtri(np.clip(start + v[j] * (stop - start), 1e-300, 1 - 1e-16))
        return np.asarray(mass.mean(axis=1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Mixture(Problem):
    """A problem in which each class is a mixture of Gaussians."""

    components: Sequence[Component]
    reduced: Problem | None = None  # the same law of η(X) in fewer dimensions

    def eta(self, x: Array) -> Array:
        logs = np.array([c.log_density(x) for c in self.components])
        return self._positive_share(np.exp(logs - logs.max(axis=0)))

    def _positive_share(self, masses: Array) -> Array:
        """Return the share of the class +1, shape (n,), in masses of shape (components, n), or ½ where all are 0."""
        total = masses.sum(axis=0)
        positive = masses[[c.positive for c in self.components]].sum(axis=0)
        return np.asarray(np.divide(positive, total, out=np.full_like(total, 0.5), where=total > 0))

    def _place(self, choice: Array, z: Array) -> tuple[Array, Array]:
        """Return n points, shape (d, n), and their labels, shape (n,), with True for +1.

        The n uniforms `choice` pick the components. The (d, n) standard normal points z are transformed in place.
        """
        which = np.searchsorted(np.cumsum([c.weight for c in self.components])[:-1], choice, side="right")
        for i, component in enumerate(self.components):
            z[:, which == i] = component.from_standard(z[:, which == i])
        return z, np.array([c.positive for c in self.components])[which]

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        return self._place(rng.random(n), rng.standard_normal((self.d, n)))

    def sobol_points(self, rng: np.random.Generator, n: int) -> Array:
        from scipy.special import ndtri

        v = sobol(rng, self.d + 1, n)
        return self._place(v[0], ndtri(v[1:]))[0]

    def _cell_means(self, low: Array, width: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Return P(Y = +1 | X in the box), shape (n,), for boxes of the cube whose corners and widths have shape (d,
        n).
        """
        box = unsquash(low), unsquash(low + width)
        return self._positive_share(np.array([c.mass(*box, rng) for c in self.components]))

    def in_fewest_dimensions(self) -> Problem:
        return self.reduced or self


def mixture(text: Note, positive: Gaussians, negative: Gaussians, prior: float = 0.5) -> Mixture:
    """Return the problem with these laws of X in the two classes, where `prior` is P(Y = +1)."""
    parts = [
        Component(label, float(share * weight), mean, root)
        for label, share, law in [(True, prior, positive), (False, 1 - prior, negative)]
        for weight, mean, root in zip(law.weights / law.weights.sum(), law.means, law.roots, strict=True)
    ]
    key = digest([(c.positive, c.weight, c.mean.tolist(), c.root.tolist()) for c in parts])
    risk = _two_gaussians(*parts) if len(parts) == 2 and np.array_equal(parts[0].root, parts[1].root) else None
    return Mixture(d=len(parts[0].mean), key=key, text=text, continuous=True, closed_form=risk, components=parts)


def _two_gaussians(first: Component, second: Component) -> float:
    """Return the Bayes risk R* for two classes that are Gaussians with one covariance, in closed form."""
    from statistics import NormalDist

    root = first.root if first.root.ndim == 2 else np.diag(first.root)
    distance = float(np.linalg.norm(np.linalg.solve(root, first.mean - second.mean)))
    if distance == 0:
        return min(first.weight, second.weight)
    shift, cdf = np.log(first.weight / second.weight) / distance, NormalDist().cdf
    return first.weight * cdf(-distance / 2 - shift) + second.weight * cdf(-distance / 2 + shift)
