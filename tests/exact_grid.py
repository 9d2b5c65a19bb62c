"""Exact sums for a grid on the uniform square, where the mean of Y is a + b·x1 + c·x2.

A cell of mass p holds N ~ Binomial(m, p) points. Given N > 0 its estimate has the cell's mean, and variance
Var(Y | cell)/N. An empty cell gives a constant.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binom


@dataclass
class Grid:
    a: float
    b: float
    c: float
    bins: int
    m: int
    noise: float | None = None  # of a real response; otherwise the label is binary

    @property
    def config(self):
        mean = f"{self.a} + ({self.b})*x1 + ({self.c})*x2"
        law = {"eta": mean} if self.noise is None else {"f": mean, "noise": self.noise}
        return law | {"d": 2, "m": self.m, "loss": "squared", "rules": {"partition": {"bins": self.bins}}}

    @property
    def spread(self):
        """The variance of the mean of Y within a cell."""
        return (self.b**2 + self.c**2) / (12 * self.bins**2)

    def truth(self, x):
        return self.a + self.b * x[0] + self.c * x[1]

    def at(self, x):
        level = self.truth((np.minimum(np.floor(np.array(x) * self.bins), self.bins - 1) + 0.5) / self.bins)
        of_y, empty = (level * (1 - level), 0.5) if self.noise is None else (self.noise**2 + self.spread, 0)
        none, *chances = binom.pmf(np.arange(self.m + 1), self.m, self.bins**-2)
        mean = none * empty + (1 - none) * level
        variance = of_y * np.sum(chances / np.arange(1, self.m + 1)) + none * (1 - none) * (level - empty) ** 2
        bias = mean - self.truth(x)
        return {"mean": mean, "bias": bias, "variance": variance, "squared_error": bias**2 + variance}

    def parts(self):
        centres = [self.at((np.array(cell) + 0.5) / self.bins) for cell in np.ndindex(self.bins, self.bins)]
        return {
            "squared_bias": np.mean([one["bias"] ** 2 for one in centres]) + self.spread,
            "variance": np.mean([one["variance"] for one in centres]),
        }
