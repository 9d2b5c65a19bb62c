"""Numbers for print, as LaTeX mathematics, with no more digits than their errors allow."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

_MOST_DIGITS = 6


def leading(value: float, digits: int) -> int:
    """The power of ten of the last of its first digits, once it is rounded."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2]) - digits + 1


def last_place(value: float, error: float | None) -> int:
    """That of the error's second digit. Without an error, a value keeps three digits."""
    if not error:
        return leading(value, 3) if value else 0
    return max(leading(error, 2), leading(value, _MOST_DIGITS)) if value else leading(error, 2)


def _rounded(value: float, place: int, direction: str = ROUND_HALF_EVEN) -> Decimal:
    number = Decimal(str(value)).quantize(Decimal(1).scaleb(place), direction)
    return number or number.copy_abs()  # no −0


def _written(form: str, numbers: Sequence[Decimal], grouped: str = "") -> str:
    """Very small or large numbers share a power of ten."""
    largest = max(map(abs, numbers))
    power = largest.adjusted() if largest and not -4 < largest.adjusted() < 6 else 0
    texts = [f"{number.scaleb(-power):f}" for number in numbers]
    return (grouped or form).format(*texts) + rf"\times 10^{{{power}}}" if power else form.format(*texts)


def at(value: float, place: int) -> str:
    return _written("{}", [_rounded(value, place)])


def with_error(value: float, error: float, place: int) -> str:
    """An error below the last place is rounded up, so that it never reads as 0."""
    shown = _rounded(error, place) or _rounded(error, place, ROUND_CEILING)
    return _written(r"{} \pm {}", [_rounded(value, place), shown], r"({} \pm {})")


def interval(low: float, high: float, place: int) -> str:
    """Rounded outwards, so that it covers no less."""
    return _written(r"[{},\, {}]", [_rounded(low, place, ROUND_FLOOR), _rounded(high, place, ROUND_CEILING)])


def plain(value: float, digits: int = _MOST_DIGITS) -> str:
    """A setting, or a number with no error of its own."""
    if math.isinf(value):
        return "-" * (value < 0) + r"\infty"
    if not value or (isinstance(value, int) and abs(value) < 10**6):
        return str(int(value))
    return _written("{}", [_rounded(value, leading(value, digits)).normalize()]).removeprefix(r"1\times ")
