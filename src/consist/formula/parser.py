"""Text to a tree. Python's parser reads the expression, and only the operations listed here are taken from it."""

import ast
import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from functools import reduce

from consist.common import limits
from consist.formula.slips import PERCENT, slip
from consist.formula.spelling import plain_formula
from consist.formula.tree import CONSTANTS, FUNCTIONS, REDUCTIONS, Tree
from consist.messages import ConfigError, foreign, mistake, unknown

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or", ast.Not: "not", ast.USub: "neg",
}  # fmt: skip
SYNONYMS = {"ln": "log", "minimum": "min", "maximum": "max", "fabs": "abs"}
_MODULE = re.compile(r"(?<![\w.])(?:np\.linalg|numpy\.linalg|np|numpy|math)\.(?=[a-z])")
_NUMBER_THEN_NAME = re.compile(r"(?<![\w.])((?>[\d.][\d_.]*(?:[eE][-+]?\d+)?))([^\W\d]\w*)")
_CHARACTER_MISTAKES = {"[]": "formula.square_bracket", "&|": "formula.bar"}
_AS_PYTHON = str.maketrans({"^": "**", "√": "~ ", "∛": "~+"})  # a root binds like a sign: √m/2 is (√m)/2
_RAISED_DOT = re.compile(r"(?<![\w.])(\d+)[·⋅∙](\d++)(?![.．^＾*⁰¹²³⁴⁵⁶⁷⁸⁹⁻])")  # 0·5, but not 2·10⁴
_NUMERALS = re.compile(r"[\d.]*[零一二两三四五六七八九十百千万亿][\d零一二两三四五六七八九十百千万亿]*")


def parse(text: str, names: Collection[str] = (), *, point: bool = False) -> Tree:
    """Return the tree of a formula in `names`, and with `point` also in x and x1, x2, …

    A formula that cannot be read raises a ConfigError, which gives the fix if the slip is a common one.
    """
    if len(text) > limits.FORMULA_LENGTH:
        raise mistake("formula.too_long", length=len(text), limit=limits.FORMULA_LENGTH)
    try:
        return _tree(text, names, point)
    except ConfigError as error:
        raise slip(text, names) or error from None


def _tree(text: str, names: Collection[str], point: bool) -> Tree:
    """Return the tree of a formula in the variables `names`, and with `point` also in x and x1, x2, …

    Its characters are first turned into ASCII, and its spelling is checked. A mistake raises a ConfigError.
    """
    _check_raised(text, names)
    source = plain_formula(text)
    _check_spelling(source, names)
    try:
        body = ast.parse(_MODULE.sub("", source).translate(_AS_PYTHON), mode="eval").body
    except (RecursionError, MemoryError):
        raise mistake("formula.too_deep", limit=limits.FORMULA_DEPTH) from None
    except SyntaxError as error:
        cause = foreign(error.msg.partition(";")[0])
        raise mistake("formula.unreadable", formula=_brief(source), cause=cause) from None
    return _Translator(names, point).visit(body, 0)


def _check_raised(text: str, names: Collection[str]) -> None:
    """Raise a ConfigError for a raised dot or a superscript letter, which would turn 0·5 into 0*5 and mᵈ into md.

    A word that spells one of the variables `names` is allowed.
    """
    if dot := _RAISED_DOT.search(text):
        raise mistake("formula.raised_dot", text=dot[0], left=dot[1], right=dot[2])
    for word in re.findall(r"[\w⁻⁺]+", text):
        if re.search("[ᵃᵇᶜᵈᵏᵐⁿᵖʳˢᵗˣᵅᵝ]", word) and unicodedata.normalize("NFKC", word) not in names:
            raise mistake("formula.raised_letter", text=word)


def _check_spelling(source: str, names: Collection[str]) -> None:
    """Refuse characters and words that no formula allows, or that Python's parser would misread.

    The refusal is a ConfigError. `names` are the formula's own variables, which may be any word.
    """
    for c in source:
        if not (c.isalpha() or c in "0123456789_ +-*/%^().,<>=!√∛"):
            code = next((code for these, code in _CHARACTER_MISTAKES.items() if c in these), "formula.character")
            raise mistake(code, character=c, formula=_brief(source))
    for word, operand in re.findall(r"([\w.]+)(?=( [\w.])?)", source):
        if word == "lg" and word not in names:  # base 10 in China, and base 2 in computer science
            raise mistake("formula.lg")
        if _NUMERALS.fullmatch(word) and word not in names:
            raise mistake("formula.numerals", text=word)
        if operand and SYNONYMS.get(word, word) in FUNCTIONS and word not in names:
            raise mistake("formula.is_function", name=word)
    if match := re.search(PERCENT, source):
        raise mistake("formula.percent", text=match[0])
    if match := _NUMBER_THEN_NAME.search(source):
        raise mistake("formula.number_then_name", text=match[0], number=match[1], name=match[2])


def _brief(source: str) -> str:
    """Return the start of the formula in quotes, for a message."""
    return repr(source if len(source) <= 60 else source[:60] + "…")


class _Translator:
    """Turns Python's syntax tree into ours, and refuses all that is not arithmetic."""

    def __init__(self, names: Collection[str], point: bool) -> None:
        """Allow the variables `names`, and with `point` also x and x1, x2, …"""
        self.names, self.point = names, point

    def visit(self, node: ast.expr, depth: int) -> Tree:
        """Return our tree for a node that is `depth` levels down."""
        if depth > limits.FORMULA_DEPTH:
            raise mistake("formula.too_deep", limit=limits.FORMULA_DEPTH)

        def each(*nodes: ast.expr, levels: int = 1) -> list[Tree]:
            """Return the trees of these children, which end up `levels` further down."""
            return [self.visit(child, depth + levels) for child in nodes]

        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return Decimal(repr(value))
            case ast.Name(name):
                return self.variable(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return each(operand)[0]
            case ast.UnaryOp(ast.Invert(), ast.UnaryOp(ast.UAdd(), operand, col_offset=at)) if (
                at == node.col_offset + 1  # ∛ was written as ~+, and √ as ~ with a space
            ):
                return ("^", *each(operand), ("/", Decimal(1), Decimal(3)))
            case ast.UnaryOp(ast.Invert(), operand):
                return ("sqrt", *each(operand))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return (_OPERATORS[type(op)], *each(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return (_OPERATORS[type(op)], *each(left, right))
            case ast.BoolOp(op, values):
                return _chain(_OPERATORS[type(op)], each(*values, levels=len(values)))
            case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
                sides = each(left, *rest, levels=len(ops))
                if len(ops) > 1 and any(isinstance(n, ast.Compare) for s in rest[:-1] for n in ast.walk(s)):
                    # The middle of a chain is used twice, so nesting there doubles the tree at each level.
                    raise mistake("formula.nested_comparison")
                return _chain("and", [(_OPERATORS[type(op)], *sides[i : i + 2]) for i, op in enumerate(ops)])
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(SYNONYMS.get(name, name), each(*arguments, levels=len(arguments)))
            case ast.Tuple():
                raise mistake("formula.comma")
            case ast.IfExp():
                raise mistake("formula.if_else")
        raise mistake("formula.not_arithmetic", kind=type(node).__name__)

    def variable(self, name: str) -> Tree:
        """Return the variable or the constant of this name, or raise an error that says what was likely meant."""
        if name in self.names:
            return name
        if name in CONSTANTS or name == "π":
            return CONSTANTS.get(name, CONSTANTS["pi"])
        if re.fullmatch(r"x[0-9]*", name):
            if not self.point:
                raise mistake("formula.coordinate_outside_eta", name=name)
            if name.startswith("x0"):
                raise mistake("formula.coordinate_zero", name=name)
            return name
        if name == "m" and self.point:
            raise mistake("formula.eta_of_m")
        if name in FUNCTIONS:
            raise mistake("formula.is_function", name=name)
        if re.fullmatch(r"(x[0-9]+){2,}", name):
            raise mistake("formula.names_together", text=name, product=name.replace("x", "*x")[1:])
        if (function := re.sub("(m|d|x[0-9]*)$", "", name)) in (*FUNCTIONS, *SYNONYMS):  # lnm, sinx
            raise mistake("formula.is_function", name=function)
        raise unknown("kinds.name", name, [*self.names, *CONSTANTS, *(["x1", "x2", "x"] if self.point else [])])

    def call(self, name: str, arguments: list[Tree]) -> Tree:
        """Return the tree of a function's call, after checking its name and the number of its arguments."""
        if name in self.names or name in CONSTANTS or re.fullmatch(r"x[0-9]*", name):
            raise mistake("formula.not_function", name=name)
        if name not in FUNCTIONS:
            raise unknown("kinds.function", name, FUNCTIONS)
        if name in ("min", "max") and len(arguments) > 1:
            return _chain(name + "imum", arguments)
        if len(arguments) != FUNCTIONS[name]:
            raise mistake("formula.arguments", name=name, wanted=FUNCTIONS[name], given=len(arguments))
        if name in REDUCTIONS and not self.point:
            raise mistake("formula.reduction_outside_eta", name=name)
        return (name, *arguments)


def _chain(operation: str, operands: list[Tree]) -> Tree:
    """Return the tree that joins the operands from left to right by one operation of two arguments."""
    return reduce(lambda left, right: (operation, left, right), operands)
