"""Array conventions. A set of n points is a (d, n) array, so that each coordinate is contiguous."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# A value of order 1, such as 2η − 1, that is smaller than this is 0 but for rounding. It is 45 times the spacing of
# doubles at 1, which allows for the error of a formula of a few dozen operations.
ROUNDING = 1e-14


def slices(n: int, size: int) -> list[slice]:
    """Return consecutive slices that cover range(n), each of length at most `size`."""
    size = max(size, 1)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
