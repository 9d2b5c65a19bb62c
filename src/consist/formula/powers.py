"""Powers that lack their brackets: m^2/3 is (m^2)/3, but whoever types it mostly means m^(2/3)."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import NamedTuple

from consist.formula.parser import parse
from consist.formula.spelling import plain_formula
from consist.formula.tree import Tree, show, variables

_CLOSED = "_closed"  # a variable that marks where a bracket closed


class Doubt(NamedTuple):
    """A power of m that is followed by a division, and its two readings."""

    typed: str  # m^2/3
    read: str  # (m^2)/3
    meant: str  # m^(2/3)


def doubtful_powers(text: str, names: Collection[str]) -> list[Doubt]:
    """Return each power of m in this formula whose writer probably forgot the brackets of its exponent.

    An example is m^2/3. Each comes as typed, as it is read, and as it was probably meant. `names` are the variables.
    """
    # A tree has forgotten its brackets, so a marker stands between a closing bracket and a division.
    marked = re.sub(r"\) ?/", f")*{_CLOSED}/", plain_formula(text))
    found = _doubts(parse(marked, [*names, _CLOSED]))
    return [Doubt(*(form.replace(f"*{_CLOSED}", "") for form in doubt)) for doubt in found]


def show_beyond_doubt(tree: Tree) -> str:
    """Return the formula as text, with (m^2)/3 for m^2/3, so that `doubtful_powers` finds nothing in it."""
    text = show(tree)
    for doubt in _doubts(tree):
        text = re.sub(rf"(?<![\w.^]){re.escape(doubt.typed)}", doubt.read, text)
    return text


def _doubts(tree: Tree) -> Iterator[Doubt]:
    """Yield each subexpression of the form m^a/b where a/b looks like an exponent, as typed, as read and as meant."""
    if not isinstance(tree, tuple):
        return
    for argument in tree[1:]:
        yield from _doubts(argument)
    if tree[0] == "/":
        power, below = tree[1:]
        while isinstance(power, tuple) and power[0] in ("*", "/", "neg"):
            power = power[-1]  # the factor just before the slash
        is_power_of_m = isinstance(power, tuple) and power[0] == "^" and "m" in variables(power[1])
        if is_power_of_m and _is_exponent(power[2], below):
            typed, rest = show(("/", power, below)), len(show(power))
            yield Doubt(typed, f"({typed[:rest]}){typed[rest:]}", show(("^", power[1], ("/", power[2], below))))


def _is_exponent(above: Tree, below: Tree) -> bool:
    """Return whether above/below looks like an exponent.

    2/3, 1/d and s/(2*s + d) do. 0.5/2, 2/2, 2/1000 and 2/log(m) do not.
    """
    if isinstance(above, tuple) and above[0] == "neg":
        above = above[1]
    if "m" in variables(below):
        return False
    if isinstance(above, str):
        return above == "d" or bool(variables(below) & {above, "d"})
    if not isinstance(above, Decimal) or above != above.to_integral_value():
        return False
    if above == 1 or not isinstance(below, Decimal):
        return True
    return below == below.to_integral_value() and 1 < below <= 20 * above < 10**6 and above % below != 0
