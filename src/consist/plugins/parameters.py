"""The parameters that a decorator declares, as in `partition_rule(sites="m^0.5")`.

The default decides whether a parameter is a count, a real number, a flag or text. A formula is a count unless its
values at a few sizes show that rounding cannot be meant.
"""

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
from consist.common.parameters import Parameter
from consist.messages import ConfigError, mistake
from consist.rules.parts.recipe import N_TREES, K

Default = float | str | tuple[type, float | str]
Params = Mapping[str, list[Decimal]]
_KINDS: dict[type, Any] = {bool: "flag", int: "count", float: "real", str: "text"}
_RESERVED = ("label", "engine", "replicates", "max_m", "d", "marginal")  # keys that stand beside the parameters
_SIZES = (997, 10**6 + 3, 10**12 + 39)  # primes, so that a quotient is not whole by chance


@dataclass(frozen=True)
class DeclaredParameter(Parameter):
    """A parameter of a user's rule or problem."""

    stated: bool = False  # its kind was given beside its default


def declare(name: str, given: object) -> Parameter:
    """Return the parameter whose default is `given`: a value, or a pair of a type and a value.

    The type of the default, or the stated type, sets its kind. A reserved name or another type raises a ConfigError.
    """
    stated, default = given if isinstance(given, tuple) and len(given) == 2 else (None, given)
    default = default.item() if isinstance(default, np.generic) else default
    if type(default) not in _KINDS or stated not in (None, *_KINDS):
        raise mistake("plugins.bad_default", name=name, default=repr(given))
    if name.lower() in _RESERVED:
        raise mistake("plugins.taken", name=name, default=repr(given))
    kind, inherited = _KINDS[stated or type(default)], name in (K.name, N_TREES.name)
    return DeclaredParameter(name, kind, default, "", inherited=inherited, stated=stated is not None)


def infer_kinds(parameters: Iterable[Parameter], params: Params) -> list[Parameter]:
    """Return the parameters, where a default that is a string now has its kind: text, count or real.

    This waits for the config, because a formula can use the config's `params`.
    """
    return [_with_inferred_kind(p, params) if isinstance(p, DeclaredParameter) else p for p in parameters]


def _with_inferred_kind(p: DeclaredParameter, params: Params) -> Parameter:
    """Return the parameter with its kind settled (text, flag, count or real), and a lower limit of 0 unless real."""
    kind: Any = kind_of_string(p.default, params) if p.kind == "text" and not p.stated else p.kind
    if kind == "text" and p.inherited:
        raise mistake("plugins.taken", name=p.name, default=repr(p.default))
    return replace(p, kind=kind, low=-inf if kind == "real" else 0)


def kind_of_string(default: str, params: Params) -> str:
    """Return the kind of parameter that a string implies: "text" for "gini", "count" for "m^0.5", "real" for "1/m"."""
    names = ["m", "d", *params]
    try:
        return "real" if is_real(formula.parse(default, names), params) else "count"
    except ConfigError:  # a formula with a slip in it is no text, and gets its error when it is read
        is_text = not re.search(r"[\^*/(]", default) or not set(re.findall(r"\w+", default)) & set(names)
        return "text" if is_text else "count"


def is_real(tree: formula.Tree, params: Params) -> bool:
    """Return whether a formula in m, d and the params is meant as a real number, and not as a count to be rounded.

    It is if, at some trial values of m and d, it is not always whole, and it is also a plain number, or falls as m
    grows, or never exceeds 1.
    """
    values = _trial_values(tree, params)
    with np.errstate(invalid="ignore"):
        falls = (values[:, -1] < values[:, -2]).any()
        return bool((values % 1 > 0).any() and (isinstance(tree, Decimal) or falls or (values <= 1).all()))


def is_share(tree: formula.Tree, params: Params) -> bool:
    """Return whether a formula looks like a proportion: never above 1, and inside (0, 1) at every m for some d."""
    values = _trial_values(tree, params)
    return bool(((values > 0) & (values < 1)).all(axis=1).any() and (values <= 1).all())


def _trial_values(tree: formula.Tree, params: Params) -> Array:
    """Return a formula's values at trial settings, shape (settings, 3), from which its kind is guessed.

    The columns are m of about 10³, 10⁶ and 10¹². The rows are d = 2, 3 and 997, for each of up to 100 combinations of
    the params that it uses.
    """
    own = {name: params[name] for name in sorted(formula.variables(tree) & params.keys())}
    trees = [formula.bind(tree, dict(zip(own, chosen, strict=True))) for chosen in islice(product(*own.values()), 100)]
    return np.array([[float(formula.number(one, m=m, d=d)) for m in _SIZES] for one in trees for d in (2, 3, 997)])
