"""A mean of replicates with its 95% interval.

An excess is never negative and now and then large, so its replicates are skewed, and Student's interval is too short
on the right. Hall's cubic transform of the t statistic mends that (Hall 1992).
"""

import math
from dataclasses import dataclass

import numpy as np

from consist.common.arrays import Array
from consist.messages import Note, note

FEWEST = 16  # replicates, below which their variance is itself too uncertain


@dataclass(frozen=True)
class Estimate:
    """The mean of n replicates, with what its interval needs."""

    n: int
    mean: float
    std_error: float  # NaN for one replicate
    skew: float = 0.0
    expected_error: float = 0.0  # from a variance that is known to be there, seen or not

    @staticmethod
    def of(values: Array, variance: float = 0.0) -> "Estimate":
        """Return the mean of `values`, of shape (n,), with its standard error and their skewness.

        `variance` is a variance that each value is known to have, whether or not these show it.
        """
        n, mean, expected = len(values), float(values.mean()), (variance / len(values)) ** 0.5
        if n < 2 or values.min() == values.max():
            return Estimate(n, float(values[0]), 0.0 if n > 1 else math.nan, 0.0, expected)
        size = float(np.abs(values - mean).max())
        z = (values - mean) / size  # an excess can be so small that its square is 0
        sd = float(z.std(ddof=1))
        skew = float(np.sum((z / sd) ** 3)) * n / ((n - 1) * (n - 2)) if n > 2 else 0.0
        return Estimate(n, mean, size * sd / n**0.5, skew, expected)

    @property
    def misses_variance(self) -> bool:
        """Return whether the squared standard error is under half of `expected_error`², which theory says that it
        includes.
        """
        return self.expected_error**2 > 2 * self.std_error**2

    @property
    def error(self) -> float:
        """Return the standard error, with the known variance added if the replicates have missed much of it."""
        return math.hypot(self.std_error, self.expected_error) if self.misses_variance else self.std_error

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the ends of a confidence interval: the union of Student's and Hall's, which allows for skew."""
        from scipy.special import stdtrit

        t = float(stdtrit(self.n - 1, (1 + level) / 2))
        a = self.skew / (6 * self.n**0.5)

        def quantile(q: float) -> float:
            """Return the quantile of the t statistic that corresponds to q, by inverting Hall's cubic transform."""
            return (math.cbrt(1 + 6 * a * (q - a)) - 1) / (2 * a) if abs(a) > 1e-9 else q

        return self.mean - max(t, quantile(t)) * self.error, self.mean - min(-t, quantile(-t)) * self.error

    @property
    def doubt(self) -> Note | None:
        """Return the reason why the interval may cover less often than it says, or None."""
        if self.n < FEWEST:
            return note("summary.few_replicates", fewest=FEWEST)
        if self.misses_variance:
            return note("summary.rare_flips")
        return note("summary.skewed") if 4 * self.skew**2 > self.n else None

    def meets(self, precision: float) -> bool:
        """Return whether the mean is positive and its relative standard error is at most `precision`."""
        return self.mean > 0 and self.error <= precision * self.mean
