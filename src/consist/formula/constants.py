"""Exact real constants, such as 1/3, √2 and 1/log(4), for the limits of formulas.

Whether m^a grows faster than m turns on whether a − 1 is exactly 0, which no number of digits can show. So a constant
is kept as a sum of rational multiples of products of symbols, and it is 0 only if its terms cancel. Digits serve only
to find the sign of a sum that does not cancel. If they leave it in doubt, the answer is `Undecided`, and never a guess.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Underflow, localcontext
from fractions import Fraction
from functools import lru_cache, total_ordering
from typing import Any, TypeVar

from consist.formula.tree import CONSTANTS

# A whole number (under a root), "pi", ("exp", product), ("log", symbol), or a sum of several terms as a Constant.
Symbol = Any
Product = frozenset[tuple[Symbol, Fraction]]  # each symbol with its power

_DIGITS = Context(prec=100, traps=[DivisionByZero, InvalidOperation, Overflow, Underflow])
_DOUBT = Decimal("1e-30")  # a sum that is smaller against its terms may be 0; π is known to 50 digits
# The budget. It is a size and not a time, so no answer depends on the machine. Set by hand, far above ordinary needs.
_MOST_SYMBOLS, _MOST_BITS = 40, 4096

K = TypeVar("K", bound=Hashable)


class Undecided(ArithmeticError):
    """The question cannot be settled exactly, or not within the budget."""


def collected(pairs: Iterable[tuple[K, Any]]) -> frozenset[tuple[K, Any]]:
    """Return the pairs (key, number) with the numbers of each key added up, and those that come to 0 left out."""
    totals: dict[K, Any] = {}
    for key, number in pairs:
        totals[key] = totals[key] + number if key in totals else number
    return frozenset(pair for pair in totals.items() if pair[1])


@total_ordering
@dataclass(frozen=True)
class Constant:
    """A real number. `==` holds if two have the same terms, and `<` raises `Undecided` if it cannot tell."""

    terms: frozenset[tuple[Product, Fraction]]

    def __post_init__(self) -> None:
        """Raise `Undecided` if the constant has too many symbols or digits for exact arithmetic."""
        bits = (max(q.numerator.bit_length(), q.denominator.bit_length()) for _, q in self.terms)
        if _size(self) > _MOST_SYMBOLS or max(bits, default=0) > _MOST_BITS:
            raise Undecided

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __float__(self) -> float:
        return float(_value(self))

    def __neg__(self) -> "Constant":
        return Constant(frozenset((product, -q) for product, q in self.terms))

    def __add__(self, other: "Constant") -> "Constant":
        return Constant(collected([*self.terms, *other.terms]))

    def __sub__(self, other: "Constant") -> "Constant":
        return self + -other

    def __mul__(self, other: "Constant") -> "Constant":
        return sum((_term(p * q, [*a, *b]) for a, p in self.terms for b, q in other.terms), ZERO)

    def __lt__(self, other: "Constant") -> bool:
        return _value(self - other) < 0

    def floor(self) -> "Constant":
        """Return the largest whole number that is not above this one."""
        nearest = exact(round(_value(self)))
        return nearest - ONE if self < nearest else nearest

    def exp(self) -> "Constant":
        """Return e to this power. A term q·log(s) becomes the power s^q."""
        powers = []
        for product, q in self.terms:
            match list(product):
                case [(("log", symbol), 1)]:
                    powers.append((symbol, q))
                case _:
                    powers.append((("exp", product), q))
        return _term(Fraction(1), powers)

    def log(self) -> "Constant":
        """Return the natural logarithm, with that of a product as a sum. Raise `Undecided` unless all is positive."""
        (product, q), *others = self.terms or [(frozenset(), Fraction(0))]
        powers = [(self, Fraction(1))] if others else [*product, *_as_power(q.numerator), *_as_power(q.denominator, -1)]
        if not self > ZERO or any(_value(symbol) <= 0 for symbol, _ in powers):
            raise Undecided
        return Constant(collected((_logarithm(symbol), power) for symbol, power in powers))


def exact(number: Decimal | int) -> Constant:
    """Return a number of a formula as a constant. The digits of e and π stand for those numbers.

    A number with too many digits raises `Undecided`.
    """
    if number == CONSTANTS["e"]:
        return ONE.exp()
    if number == CONSTANTS["pi"]:
        return _term(Fraction(1), [("pi", Fraction(1))])
    if abs(Decimal(number).adjusted()) > _MOST_BITS:
        raise Undecided
    return _term(Fraction(number), [])


def _term(q: Fraction, powers: Iterable[tuple[Symbol, Fraction]]) -> Constant:
    """Return q times a product of powers of symbols. Whole powers of whole numbers move into q, so √2·√2 is 2."""
    product = []
    for symbol, power in collected(powers):
        whole = math.floor(power) if isinstance(symbol, int) else 0
        if abs(whole) > _MOST_BITS or power.denominator.bit_length() > _MOST_BITS:
            raise Undecided
        q *= Fraction(symbol) ** whole if whole else 1
        product.append((symbol, power - whole))
    return Constant(collected([(collected(product), q)]))


def _as_power(n: int, sign: int = 1) -> list[tuple[int, Fraction]]:
    """Return n^sign as [(base, power)] with the least whole base, so that log(4) is 2·log(2). For n ≤ 1 return []."""
    if n <= 1:
        return []
    roots = ((round(2 ** (math.log2(n) / power)), power) for power in range(n.bit_length(), n.bit_length() // 40, -1))
    base, power = next(((root, power) for root, power in roots if root**power == n), (n, 1))
    return [(base, Fraction(sign * power))]


def _logarithm(symbol: Symbol) -> Product:
    """Return the natural logarithm of a symbol as a product of symbols: p for exp(p), and else the symbol log(s)."""
    if isinstance(symbol, tuple) and symbol[0] == "exp":
        return frozenset(symbol[1])
    return frozenset({(("log", symbol), Fraction(1))})


def _size(part: Symbol) -> int:
    """Return how many symbols it takes to write a constant, a product or a symbol."""
    match part:
        case Constant(terms):
            return sum(_size(product) for product, _ in terms)
        case frozenset():
            return sum(_size(symbol) for symbol, _ in part)
        case (_, inner):
            return 1 + _size(inner)
    return 1


@lru_cache(4096)
def _value(part: Symbol) -> Decimal:
    """Return the decimal value of a constant, a product or a symbol. Raise `Undecided` if its digits all cancel."""
    with localcontext(_DIGITS):
        match part:
            case Constant(terms):
                values = [_value(product) * q.numerator / q.denominator for product, q in terms]
                total = sum(values, Decimal(0))
                return _clear_of_zero(total, max(map(abs, values), default=Decimal(0)))
            case frozenset():
                powers = (_value(symbol) ** (Decimal(q.numerator) / q.denominator) for symbol, q in part)
                return math.prod(powers, start=Decimal(1))
            case ("exp", product):
                return _value(product).exp()
            case ("log", symbol):
                return _clear_of_zero(_value(symbol).ln(), Decimal(1))
        return CONSTANTS["pi"] if part == "pi" else Decimal(part)


def _clear_of_zero(value: Decimal, scale: Decimal) -> Decimal:
    """Return `value` as it is, or raise `Undecided` if it may be 0, being tiny beside its terms' size, `scale`."""
    if abs(value) < _DOUBT * scale:
        raise Undecided
    return value


ZERO, ONE = exact(0), exact(1)
