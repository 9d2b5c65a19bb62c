"""Numbers for print, as LaTeX mathematics, with no more digits than their errors allow.

A decimal place is given as its power of ten: −2 is the hundredths.
"""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

_MOST_DIGITS = 6  # significant ones


def digit_place(value: float, digits: int) -> int:
    """Return the power of ten of a value's last digit when it has `digits` significant digits: −2 for 1.23 and 3."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2]) - digits + 1


def last_place(value: float, error: float | None) -> int:
    """Return the power of ten to which an estimate with this standard error is rounded, such as −2 for hundredths.

    It is that of the error's second significant digit, but the value keeps at most six digits. If the error is 0 or
    None, the value keeps three.
    """
    if not error:
        return digit_place(value, 3) if value else 0
    return max(digit_place(error, 2), digit_place(value, _MOST_DIGITS)) if value else digit_place(error, 2)


def _rounded(value: float, place: int, direction: str = ROUND_HALF_EVEN) -> Decimal:
    """Return the value rounded to a multiple of 10^place. `direction` is one of `decimal`'s modes of rounding."""
    number = Decimal(str(value)).quantize(Decimal(1).scaleb(place), direction)
    return number or number.copy_abs()  # no −0


def _latex(form: str, numbers: Sequence[Decimal], grouped: str = "") -> str:
    """Return the LaTeX template `form` with the numbers in its braces.

    Very small or large numbers share one factor "× 10ⁿ". The template is then `grouped`, if given, which adds brackets.
    """
    largest = max(map(abs, numbers))
    power = largest.adjusted() if largest and not -4 < largest.adjusted() < 6 else 0
    texts = [f"{number.scaleb(-power):f}" for number in numbers]
    return (grouped or form).format(*texts) + rf"\times 10^{{{power}}}" if power else form.format(*texts)


def to_place(value: float, place: int) -> str:
    """Return LaTeX for the value rounded to a multiple of 10^place."""
    return _latex("{}", [_rounded(value, place)])


def with_error(value: float, error: float, place: int) -> str:
    """Return LaTeX for "value ± error", rounded to multiples of 10^place. An error that would be 0 is rounded up."""
    shown = _rounded(error, place) or _rounded(error, place, ROUND_CEILING)
    return _latex(r"{} \pm {}", [_rounded(value, place), shown], r"({} \pm {})")


def interval(low: float, high: float, place: int) -> str:
    """Return LaTeX for "[low, high]", rounded outwards to multiples of 10^place so that it covers no less."""
    return _latex(r"[{},\, {}]", [_rounded(low, place, ROUND_FLOOR), _rounded(high, place, ROUND_CEILING)])


def plain(value: float, digits: int = _MOST_DIGITS) -> str:
    """Return LaTeX for a number with at most `digits` significant digits and no trailing zeros."""
    if math.isinf(value):
        return "-" * (value < 0) + r"\infty"
    if not value or (isinstance(value, int) and abs(value) < 10**6):
        return str(int(value))
    return _latex("{}", [_rounded(value, digit_place(value, digits)).normalize()]).removeprefix(r"1\times ")
