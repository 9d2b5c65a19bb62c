"""The kind of a plugin's parameter, which its default declares."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, product
from math import inf
from typing import Any

import numpy as np

from consist import formula
from consist.common.arrays import Array
from consist.common.parameters import Parameter, Values
from consist.messages import ConfigError, mistake
from consist.rules.parts.recipe import N_TREES, K

Default = float | str | tuple[type, float | str]
Params = Mapping[str, list[Decimal]]
_KINDS: dict[type, Any] = {bool: "flag", int: "count", float: "real", str: "text"}
_TAKEN = ("label", "engine", "replicates", "max_m", "d", "marginal")
_SIZES = (997, 10**6 + 3, 10**12 + 39)  # primes, so that a quotient is not whole by chance


@dataclass(frozen=True)
class Declared(Parameter):
    stated: bool = False  # its kind was given beside its default


def declared(defaults: Values) -> tuple[Parameter, ...]:
    return tuple(_declared(name, default) for name, default in defaults.items())


def _declared(name: str, given: object) -> Parameter:
    stated, default = given if isinstance(given, tuple) and len(given) == 2 else (None, given)
    default = default.item() if isinstance(default, np.generic) else default
    if type(default) not in _KINDS or stated not in (None, *_KINDS):
        raise mistake("plugins.bad_default", name=name, default=repr(given))
    if name.lower() in _TAKEN:
        raise mistake("plugins.taken", name=name, default=repr(given))
    kind = _KINDS[stated or type(default)]
    return Declared(name, kind, default, "", inherited=name in (K.name, N_TREES.name), stated=stated is not None)


def settled(parameters: Iterable[Parameter], params: Params) -> list[Parameter]:
    """A string is text or a formula, and only the config's params can tell which, or whether the formula falls."""
    return [_settled(p, params) if isinstance(p, Declared) else p for p in parameters]


def _settled(p: Declared, params: Params) -> Parameter:
    kind: Any = _kind(p.default, params) if p.kind == "text" and not p.stated else p.kind
    if kind == "text" and p.inherited:
        raise mistake("plugins.taken", name=p.name, default=repr(p.default))
    return replace(p, kind=kind, low=-inf if kind == "real" else 0)


def _kind(default: str, params: Params) -> str:
    names = ["m", "d", *params]
    try:
        return "real" if is_real(formula.parse(default, names), params) else "count"
    except ConfigError:  # a formula with a slip in it is no text, and gets its error when it is read
        is_text = not re.search(r"[\^*/(]", default) or not set(re.findall(r"\w+", default)) & set(names)
        return "text" if is_text else "count"


def is_real(tree: formula.Tree, params: Params) -> bool:
    """It is not always whole, and it is a plain number, or falls as m grows, or never passes 1."""
    values = _some_values(tree, params)
    with np.errstate(invalid="ignore"):
        falls = (values[:, -1] < values[:, -2]).any()
        return bool((values % 1 > 0).any() and (isinstance(tree, Decimal) or falls or (values <= 1).all()))


def is_share(tree: formula.Tree, params: Params) -> bool:
    values = _some_values(tree, params)
    return bool(((values > 0) & (values < 1)).all(axis=1).any() and (values <= 1).all())


def _some_values(tree: formula.Tree, params: Params) -> Array:
    """With a column for each of a few sizes."""
    own = {name: params[name] for name in sorted(formula.variables(tree) & params.keys())}
    trees = [formula.bind(tree, dict(zip(own, chosen, strict=True))) for chosen in islice(product(*own.values()), 100)]
    return np.array([[float(formula.number(one, m=m, d=d)) for m in _SIZES] for one in trees for d in (2, 3, 997)])
