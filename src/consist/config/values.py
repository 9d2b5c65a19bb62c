"""The nodes of a config as typed values: text, flags, numbers, formulas, and sweeps over them.

A *choice* is one of the values that a parameter is swept over. It is a formula's tree (a number is a tree too), a
`Text`, a flag, None, infinity or plain data. `resolve` turns a choice into a value once m, d and the params are known.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import yaml

from consist import formula
from consist.common import limits
from consist.common.parameters import Parameter
from consist.config.familiar import check_word
from consist.config.nodes import Mistakes, Node, Pairs, normal
from consist.formula import Tree
from consist.formula.spelling import plain
from consist.messages import Note, mistake, note

REAL = Parameter("", "real", None, "", -math.inf)  # any real number
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INFINITY = ("inf", ".inf", "infinity", "∞")


def text(node: Node) -> str:
    """Return the node's text, or raise a ConfigError if it is empty, a list, a mapping or some other object."""
    if node.value is None:
        raise mistake("values.no_value")
    if not isinstance(node.value, str | list | Pairs):
        raise mistake("values.wrong_type", type=type(node.value).__name__)
    if not isinstance(node.value, str):
        raise mistake("values.not_single")
    if re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", node.value):
        raise mistake("values.control_character")
    return node.value


def flag(node: Node) -> bool:
    """Return the truth value that the node spells as true, yes or on, or as false, no or off."""
    if normal(text(node)) not in _FLAGS:
        raise mistake("values.not_flag", text=node.value)
    return _FLAGS[normal(node.value)]


def data(node: Node, mistakes: Mistakes) -> Any:
    """Return the node as plain Python values, for what is passed on unchecked, such as an estimator's params.

    The result is a dict, list, number, boolean, text or None. Unquoted text is converted if it spells one of these.
    Repeated keys are added to `mistakes`.
    """
    if isinstance(node.value, list):
        if any(not item.quoted and re.fullmatch(r"[\d\s.]+[，、][\d\s.，、]*", str(item.value)) for item in node.value):
            raise mistake("typing.numbers_as_text")
        return [data(item, mistakes) for item in node.value]
    if isinstance(node.value, Pairs):
        entries = mistakes.keys(node, None)
        return {int(k) if re.fullmatch(r"-?\d{1,9}", k) else k: data(v, mistakes) for k, v in entries.items()}
    if node.value is None or node.quoted:
        return node.value if node.value is None else text(node)
    digits = node.value.replace("_", "")
    if re.fullmatch(r"[-+]?(\d{1,30}|\d{1,9}[eE]\+?[1-9])", digits):
        return int(Decimal(digits))
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", digits):
        return float(digits)
    return (_FLAGS | {"none": None}).get(node.value.lower(), node.value)


def choices(node: Node, parameter: Parameter, names: Collection[str], mistakes: Mistakes) -> list[Any]:
    """Return the distinct values that a parameter is swept over, from a single value, a list or a range.

    Each is as `single` returns it, or a `CrossValidation`. Formulas are left unevaluated if they use any of the
    variables in `names`. A parameter of kind "data" is never swept: it gets one plain Python value.
    """
    if parameter.kind == "data":
        return [data(node, mistakes)]
    if isinstance(node.value, Pairs) and parameter.kind in ("count", "real") and not _is_cv(node, parameter):
        found = _range(node, parameter, mistakes)
    else:
        items = node.value if isinstance(node.value, list) else _dashed_items(node, parameter)
        if not 0 < len(items) <= limits.SWEEP_VALUES:
            raise mistake("values.list_length", count=len(items), limit=limits.SWEEP_VALUES)
        found = [
            _cv(item, parameter, names, mistakes) if _is_cv(item, parameter) else single(item, parameter, names)
            for item in items
        ]
    return list({spelt(choice): choice for choice in found}.values())


def _is_cv(node: Node, parameter: Parameter) -> bool:
    """Return whether the node is a mapping that asks for cross-validation of a number.

    That is a mapping with the key `cv` or `folds`, given for a numeric parameter that can be searched over.
    """
    keys = [normal(str(key.value)) for key, _ in node.value.own] if isinstance(node.value, Pairs) else []
    return parameter.searchable and parameter.kind in ("count", "real") and ("cv" in keys or "folds" in keys)


def _cv(node: Node, parameter: Parameter, names: Collection[str], mistakes: Mistakes) -> "CrossValidation":
    """Return the request to choose the parameter by cross-validation that {cv: candidates, folds: number} makes.

    Either key may be left out. Formulas among the candidates may use the variables in `names`.
    """
    given = {key: value for key, value in mistakes.keys(node, ["cv", "folds"]).items() if value.value is not None}
    if "cv" in given and not isinstance(given["cv"].value, list | Pairs):  # scikit-learn's cv=5 counts folds
        raise mistake("cv.not_a_list", text=text(given["cv"]))
    number = replace(parameter, searchable=False, nullable=False, infinite=False)
    candidates = choices(given["cv"], number, names, mistakes) if "cv" in given else []
    folds = FOLDS.default
    if "folds" in given:
        with mistakes.at(given["folds"], "folds"):
            folds = single(given["folds"], FOLDS, names)
    return CrossValidation(candidates, folds)


def _dashed_items(node: Node, parameter: Parameter) -> list[Node]:
    """Return the items of a list that was typed with no space after its dashes, or else the node alone.

    YAML takes such a list for one value, which the formula parser would then read as a subtraction.
    """
    lines = [plain(line) for line in node.lines]
    if parameter.kind == "text" or not lines or not all(line.startswith("-") for line in lines):
        return [node]
    if parameter.low < 0:
        raise mistake("typing.dash_or_minus", first=node.lines[0])
    return [Node(line[1:].strip(), node.where) for line in lines]


def single(node: Node, parameter: Parameter, names: Collection[str] = ()) -> Any:
    """Return the one value that the node gives for the parameter, or raise a ConfigError.

    It is a Decimal, the tree of a formula in the variables `names`, a `Text` or a boolean. Where the parameter allows,
    it may also be None, infinity, `BEST` or a `CrossValidation`.

    A formula with no variables is worked out and checked at once. As a count it is rounded, whereas a count that is
    typed as a plain number must be whole.
    """
    if parameter.nullable and (node.value is None or normal(str(node.value)) == "none"):
        return None
    if parameter.kind in ("flag", "text"):
        return flag(node) if parameter.kind == "flag" else Text(text(node))
    check_word(parameter.name, str(node.value), names)
    if parameter.infinite and text(node) not in names and normal(text(node)) in _INFINITY:
        return math.inf
    if parameter.searchable and text(node).strip() not in names and normal(text(node)) in (BEST, "cv"):
        return BEST if normal(text(node)) == BEST else CrossValidation([], FOLDS.default)
    if node.lines and re.fullmatch(r"[\d.e]+( - ?[\d.e]+)+", plain(" ".join(node.lines))):
        raise mistake("typing.crooked_list", text=node.value)
    tree = formula.parse(text(node), names)
    if formula.variables(tree):
        return tree
    value = formula.number(tree)
    typed = isinstance(tree, Decimal) or (tree[0] == "neg" and isinstance(tree[1], Decimal))
    if parameter.kind == "count" and typed and value != value.to_integral_value():
        if not (node.computed and value > 0):
            raise mistake("values.not_whole", text=node.value)
        value = Decimal(formula.count(value))
    if parameter.kind == "count" and typed:
        return _checked(value, parameter)
    rounded = Rounded(repr(resolve(tree, parameter, {})))
    rounded.source = tree
    return rounded


class Rounded(Decimal):
    """A number at the precision of a float, which remembers the formula that it was worked out from."""

    source: Tree | None = None


def fraction(value: Decimal) -> Tree:
    """Return the simple fraction that equals `value` as a float, such as 1/7, or else `value` itself.

    The fraction is the formula tree ("/", numerator, denominator), with a denominator of at most a million.
    """
    near = Fraction(value).limit_denominator(10**6)
    return ("/", Decimal(near.numerator), Decimal(near.denominator)) if float(near) == float(value) else value


def exact(value: Decimal) -> Tree:
    """Return a formula tree for a param's value that is free of rounding where possible.

    It is a simple fraction such as 1/7 if the value equals one, else the formula that was typed, such as sqrt(2), and
    else the value itself.
    """
    simple = fraction(value)
    return value.source or value if simple is value and isinstance(value, Rounded) else simple


class Text(str):
    """A parameter's text, as distinct from a formula that is one variable."""


BEST = Text("best")
FOLDS = Parameter("folds", "count", Decimal(5), "", low=2)


class CrossValidation(Text):
    """A request to choose a parameter by cross-validation. As a string it is what a config would say, such as "cv"."""

    candidates: list[Tree]  # none stands for the default range
    folds: Tree
    written: Any  # as the resolved config gives it

    def __new__(cls, candidates: list[Tree], folds: Tree) -> "CrossValidation":
        """Return the choice among these candidates with so many folds."""
        given = {"cv": [written([one]) for one in candidates] or None}
        given |= {} if folds == FOLDS.default else {"folds": written([folds])}
        self = super().__new__(cls, "cv" if given == {"cv": None} else spelt(given))
        self.candidates, self.folds, self.written = candidates, folds, "cv" if self == "cv" else given
        return self


def is_formula(choice: Any) -> bool:
    """Return True if the choice is a number or a formula."""
    return isinstance(choice, Decimal | tuple | str) and not isinstance(choice, Text)


def resolve(choice: Any, parameter: Parameter, values: Mapping[str, Decimal | int]) -> Any:
    """Return the value that a parameter takes at the given `values` of m, d and the params.

    `choice` is one of the values that it is swept over. A formula is evaluated to a float, or rounded to an int for a
    count, and a result outside the parameter's range raises a ConfigError. Anything else is returned unchanged.
    """
    if not is_formula(choice):
        return str(choice) if isinstance(choice, Text) else choice
    value = formula.bind(choice, values)
    assert isinstance(value, Decimal)
    if parameter.kind == "count" and value.is_finite() and not isinstance(choice, Decimal):
        value = Decimal(formula.count(value))
    at = note("values.at_m", m=str(values["m"])) if "m" in values and "m" in formula.variables(choice) else ""
    return (int if parameter.kind == "count" else float)(_checked(value, parameter, at))


def _checked(value: Decimal, parameter: Parameter, at: Note | str = "") -> Decimal:
    """Return the value, or raise a ConfigError if it is outside the parameter's range. `at` says at which m."""
    if value.is_nan():
        raise mistake("values.undefined", at=at)
    if not (abs(value) < 10**300 and parameter.low <= float(value) and value <= parameter.high):
        low, high = max(parameter.low, -1e300), min(parameter.high, 1e300)
        raise mistake("values.out_of_range", value=float(value), at=at, low=low, high=high)
    return value


def _range(node: Node, parameter: Parameter, mistakes: Mistakes) -> list[Tree]:
    """Return the numbers of a range {from, to, points}, which are spaced geometrically and include both ends.

    For a count they are rounded, so some may repeat.
    """
    entries = mistakes.keys(node, ["from", "to", "points"])
    if len(entries) < 3:
        raise mistake("values.range_parts")
    n = int(single(entries["points"], Parameter("points", "count", None, "", 2, limits.SWEEP_VALUES)))
    first, last = (single(entries[end], parameter) for end in ("from", "to"))
    if first is None or last is None or isinstance(first, Text) or isinstance(last, Text) or min(first, last) <= 0:
        raise mistake("values.range_ends")
    steps = [("*", first, ("^", ("/", last, first), ("/", Decimal(i), Decimal(n - 1)))) for i in range(n)]
    if parameter.kind == "count":
        return [Decimal(formula.count(formula.number(step))) for step in steps]
    return [Decimal(f"{formula.number(step):.12g}") for step in steps]


def spelt(choice: Any) -> str:
    """Return a parameter's value or formula as text in one standard spelling, for labels and to detect duplicates."""
    if is_formula(choice):
        return formula.show(choice)
    if isinstance(choice, Text) or choice == math.inf:
        return str(choice)
    return yaml.safe_dump([choice], default_flow_style=True, width=10**6, allow_unicode=True).strip()[1:-1]


def written(sweep: list[Any]) -> Any:
    """Return the values that a parameter is swept over as plain data for YAML: one value, or a list if several.

    This is their form in the resolved config, which is the config with every default filled in.
    """

    def simple(choice: Any) -> Any:
        """Return one choice as a number, a text or plain data."""
        if isinstance(choice, Decimal):
            return int(choice) if formula.show(choice).lstrip("-").isdigit() else float(choice)
        if isinstance(choice, tuple):
            return formula.show_beyond_doubt(choice)
        if isinstance(choice, CrossValidation):
            return choice.written
        return spelt(choice) if isinstance(choice, str) else choice

    return simple(sweep[0]) if len(sweep) == 1 else [simple(choice) for choice in sweep]
