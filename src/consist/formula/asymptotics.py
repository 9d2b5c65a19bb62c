"""How a formula in m behaves as m → ∞, by exact arithmetic on orders of growth.

A formula becomes an `Expansion`: a few terms c·m^a·(log m)^b·(log log m)^c…, the fastest first, and bounds on the
rest. A factor such as exp(√log m) is allowed too. Rounding and oscillation go into the bounds: floor(x) is x plus
something in [−1, 0], so 2^floor(log2(m)) is m times something in [½, 1]. Every step is true of the formula. One that
needs more than the expansion knows raises `Undecided`, or another ArithmeticError.

There is no search and no recursion but over the formula, and an expansion's size is bounded, so the work is too.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, total_ordering
from typing import NamedTuple

from consist.formula.constants import ONE, ZERO, Constant, Undecided, collected, exact
from consist.formula.tree import Tree

_MOST_TERMS = 6  # of an expansion, or of the logarithm of an order; set by hand, as ordinary schedules need three
_LOGARITHMS = 6  # the length of the scale m, log m, log log m, …
Powers = tuple[Constant, ...]  # of each function of that scale
_SCALE = [tuple(ONE if i == j else ZERO for j in range(_LOGARITHMS)) for i in range(_LOGARITHMS)]


@total_ordering
@dataclass(frozen=True)
class Order:
    """An order of growth, held as its logarithm: a sum of terms that tend to ±∞. So m²/log m is 2·log m − log log m."""

    log: frozenset[tuple[Powers, Constant]] = frozenset()

    def __mul__(self, other: "Order") -> "Order":
        """Return the order of growth of a product, or raise `Undecided` if it has too many factors."""
        if len(log := collected([*self.log, *other.log])) > _MOST_TERMS:
            raise Undecided
        return Order(log)

    def __lt__(self, other: "Order") -> bool:
        """Return whether this order grows more slowly than the other, so that their ratio tends to 0."""
        gap = collected([*self.log, *((powers, -c) for powers, c in other.log)])
        return bool(gap) and max(gap)[1] < ZERO

    @staticmethod
    def of(powers: Powers) -> "Order":
        """Return the order m^powers[0]·(log m)^powers[1]…, or raise `Undecided` if it needs the innermost logarithm."""
        if powers[-1]:
            raise Undecided
        return Order(collected(zip(_SCALE[1:], powers, strict=False)))

    def powers(self) -> Powers:
        """Return the powers of m, log m, … whose product is this order, or raise `Undecided` if there are none."""
        log = dict(self.log)
        if log.keys() - _SCALE[1:]:
            raise Undecided
        return (*(log.get(function, ZERO) for function in _SCALE[1:]), ZERO)


BOUNDED = Order()  # the order of a constant


class Bounds(NamedTuple):
    """A function whose ratio to `order` has no limit point outside [low, high]. With both 0 it is o(order)."""

    order: Order
    low: Constant
    high: Constant

    def times(self, other: "Bounds") -> "Bounds":
        """Return bounds on the product of two functions."""
        corners = [a * b for a in {self.low, self.high} for b in {other.low, other.high}]
        return Bounds(self.order * other.order, min(corners), max(corners))


@dataclass(frozen=True)
class Expansion:
    """A function of m, for all large m: a sum of terms c·order, and a bounded remainder of no faster order."""

    terms: tuple[tuple[Order, Constant], ...] = ()
    rest: Bounds | None = None

    def __add__(self, other: "Expansion") -> "Expansion":
        return _sum([*self.terms, *other.terms], filter(None, [self.rest, other.rest]))

    def __neg__(self) -> "Expansion":
        return self * constant(-ONE)

    def __sub__(self, other: "Expansion") -> "Expansion":
        return self + -other

    def __mul__(self, other: "Expansion") -> "Expansion":
        terms = [(a * b, p * q) for a, p in self.terms for b, q in other.terms]
        rests = [a.rest.times(Bounds(b, q, q)) for a, c in ((self, other), (other, self)) if a.rest for b, q in c.terms]
        return _sum(terms, rests + ([self.rest.times(other.rest)] if self.rest and other.rest else []))

    def __truediv__(self, other: "Expansion") -> "Expansion":
        return self * other ** constant(-ONE)

    def __pow__(self, power: "Expansion") -> "Expansion":
        if self.sign() == 0 and power.sign() == 1:
            return self
        if self.sign() == -1 and (n := power.exactly()) is not None and n == n.floor():
            half = n * _HALF
            return constant(ONE if half == half.floor() else -ONE) * (-self) ** power
        return (power * self.log()).exp()

    def leading(self) -> Bounds:
        """Return the function's fastest order of growth, with bounds on the limit points of its ratio to that order."""
        if not self.terms:
            return self.rest or Bounds(BOUNDED, ZERO, ZERO)
        order, c = self.terms[0]
        if self.rest and self.rest.order == order:
            return Bounds(order, c + self.rest.low, c + self.rest.high)
        return Bounds(order, c, c)

    def exactly(self) -> Constant | None:
        """Return the constant that the function equals for all large m, or None."""
        return None if self.rest or any(order != BOUNDED for order, _ in self.terms) else self.leading().low

    def sign(self) -> int | None:
        """Return the sign that the function has for all large m, or None if that is not known."""
        _, low, high = self.leading()
        return 1 if low > ZERO else -1 if high < ZERO else None if self.terms or self.rest else 0

    def limits(self) -> tuple[Constant, Constant] | None:
        """Return bounds on the function's liminf and limsup, equal if it converges, or None if it may be unbounded."""
        order, low, high = self.leading()
        return None if order > BOUNDED else (low, high) if order == BOUNDED else (ZERO, ZERO)

    def log(self) -> "Expansion":
        """Return the expansion of the logarithm, or raise `Undecided` unless the function surely ends positive."""
        order, low, high = self.leading()
        terms = [(Order.of(powers), c) for powers, c in order.log] + [(BOUNDED, low.log())]
        single = len(self.terms) == 1 and not self.rest
        return _sum(terms, [] if single else [Bounds(BOUNDED, ZERO, high.log() - low.log())])

    def exp(self) -> "Expansion":
        """Return the expansion of e to this power, or raise `Undecided` if the remainder may be unbounded.

        The terms that grow make its order of growth, and the others its factor.
        """
        growing = [(order.powers(), c) for order, c in self.terms if order > BOUNDED]
        others = Expansion(self.terms[len(growing) :], self.rest)
        if (limits := others.limits()) is None:
            raise Undecided
        order, (low, high) = Order(frozenset(growing)), (c.exp() for c in limits)
        return _sum([(order, low)], [Bounds(order, ZERO, high - low)] if others.exactly() is None else [])

    def floor(self) -> "Expansion":
        """Return the expansion of the function's floor. If it only tends to an integer, either side is possible."""
        if (value := self.exactly()) is not None:
            return constant(value.floor())
        if (limits := self.limits()) is None:
            return self + between(-ONE, ZERO)
        return between(-(-limits[0]).floor() - ONE, limits[1].floor())

    def maximum(self, other: "Expansion") -> "Expansion":
        """Return the expansion of the maximum of two functions, or bounds on it if neither stays the larger."""
        if (sign := (other - self).sign()) is not None:
            return other if sign > 0 else self
        order, low, high = (other - self).leading()
        return self + Expansion(rest=Bounds(order, max(low, ZERO), max(high, ZERO)))


def constant(value: Constant) -> Expansion:
    """Return the expansion of the function of m that always equals this constant."""
    return _sum([(BOUNDED, value)], [])


def between(low: Constant, high: Constant) -> Expansion:
    """Return the expansion of a function of m of which we know only that it stays between these two constants."""
    return constant(low) if low == high else Expansion(rest=Bounds(BOUNDED, low, high))


def _sum(terms: Iterable[tuple[Order, Constant]], rests: Iterable[Bounds]) -> Expansion:
    """Return the expansion of a sum of exact terms, each (order of growth, coefficient), and of bounded remainders.

    The fastest remainder in `rests` absorbs all that is slower, and terms beyond the most that we keep become one.
    """
    ordered = sorted(collected(terms), reverse=True)
    rests = [*rests, *(Bounds(order, c, c) for order, c in ordered[_MOST_TERMS:])]
    if not rests:
        return Expansion(tuple(ordered))
    order = max(rest.order for rest in rests)
    _, lows, highs = zip(*(rest for rest in rests if rest.order == order), strict=True)
    kept = tuple(term for term in ordered[:_MOST_TERMS] if term[0] >= order)
    return Expansion(kept, Bounds(order, sum(lows, ZERO), sum(highs, ZERO)))


def _has_sign(a: Expansion, *signs: int) -> Expansion:
    """Return the expansion of the indicator that a's sign, for large m, is among `signs`, which are −1, 0 or 1.

    It is the constant 1 or 0, or only known to lie between them if the sign is not known.
    """
    return between(ZERO, ONE) if (sign := a.sign()) is None else constant(ONE if sign in signs else ZERO)


def _minimum(a: Expansion, b: Expansion) -> Expansion:
    """Return the expansion of the pointwise minimum of two functions of m."""
    return -(-a).maximum(-b)


_HALF = exact(Decimal("0.5"))
_ONE, _TWO, _TEN = (constant(exact(n)) for n in (1, 2, 10))
_OPERATIONS: dict[str, Callable[..., Expansion]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "neg": operator.neg, "exp": Expansion.exp, "log": Expansion.log, "floor": Expansion.floor,
    "maximum": Expansion.maximum, "minimum": _minimum,
    "clip": lambda a, low, high: _minimum(a.maximum(low), high),
    "abs": lambda a: a.maximum(-a),
    "ceil": lambda a: -(-a).floor(),
    "%": lambda a, b: a - b * (a / b).floor(),
    "sqrt": lambda a: a ** constant(_HALF),
    "log2": lambda a: a.log() / _TWO.log(),
    "log10": lambda a: a.log() / _TEN.log(),
    "sin": lambda a: between(-ONE, ONE),
    "cos": lambda a: between(-ONE, ONE),
    "sigmoid": lambda a: _ONE / (_ONE + (-a).exp()),
    "tanh": lambda a: _TWO / (_ONE + (-a - a).exp()) - _ONE,
    "sign": lambda a: _has_sign(a, 1) - _has_sign(a, -1),
    "<": lambda a, b: _has_sign(a - b, -1),
    "<=": lambda a, b: _has_sign(a - b, -1, 0),
    ">": lambda a, b: _has_sign(a - b, 1),
    ">=": lambda a, b: _has_sign(a - b, 0, 1),
    "==": lambda a, b: _has_sign(a - b, 0),
    "!=": lambda a, b: _has_sign(a - b, -1, 1),
    "not": lambda a: _has_sign(a, 0),
    "and": lambda a, b: _has_sign(a * b, -1, 1),
    "or": lambda a, b: _has_sign(a, -1, 1).maximum(_has_sign(b, -1, 1)),
}  # fmt: skip


@lru_cache(4096)
def expand(tree: Tree) -> Expansion:
    """Return a formula's asymptotic expansion as its only variable m → ∞. Raise an ArithmeticError if none is found."""
    if isinstance(tree, Decimal):
        return constant(exact(tree))
    if isinstance(tree, str):
        return Expansion(((Order.of(_SCALE[0]), ONE),))
    operation, *arguments = tree
    if operation == "where" and (sign := expand(arguments[0]).sign()) is not None:
        return expand(arguments[1 if sign else 2])  # the other branch need have no value
    if operation not in _OPERATIONS:
        raise Undecided
    return _OPERATIONS[operation](*map(expand, arguments))
