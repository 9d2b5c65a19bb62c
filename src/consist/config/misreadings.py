"""Warnings for text that is valid, but is probably not read as its writer meant: `m^1/2`, `100-1000` or `10% m`."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from consist import formula
from consist.config.keyboard import TEXT_KEYS
from consist.config.nodes import Node, Pairs, normal
from consist.formula.spelling import plain, plain_formula
from consist.messages import ConfigError, Note, note

_WITHOUT_M = ("eta", "f", "classes", "problem", "params")
_SPAN = re.compile(r"([1-9][0-9]*(?:e[0-9]+)?) ?- ?([1-9][0-9]*(?:e[0-9]+)?)")  # 100-1000
_PERCENT = re.compile(r"(?<![\w.])[0-9.]+% ?(?:-|\(|[^\W\d])\w*")  # 10% m


def misreadings(node: Node, names: Collection[str], key: str = "") -> Iterator[Note]:
    """Yield a warning for each likely misreading in the node and all below it.

    `names` are the variables that a formula may use, and `key` is the key whose value the node is.
    """
    if isinstance(node.value, list):
        for item in node.value:
            yield from misreadings(item, names, key)
    elif isinstance(node.value, Pairs):
        for name, value in node.value.own:
            yield from misreadings(value, names, key if key in ("guides", *_WITHOUT_M) else normal(str(name.value)))
    elif isinstance(node.value, str) and key in TEXT_KEYS:
        if not node.quoted:
            yield from _in_text(key, node)
    elif isinstance(node.value, str):
        if key not in ("problem", "params") and (percent := _PERCENT.search(plain_formula(node.value))):
            yield note("typing.percent", text=percent[0])
        if key not in _WITHOUT_M:
            yield from _in_formula(node, names)


def _in_formula(node: Node, names: Collection[str]) -> Iterator[Note]:
    """Yield a warning if a list or a range such as 100-1000 is read as a subtraction, or m^1/2 as (m^1)/2.

    `names` are the variables that the node's formula may use.
    """
    if node.lines:
        first, *rest = (plain(line).startswith("-") for line in node.lines)
        if all(rest) and not first:
            yield note("typing.joined_lines", text=node.value)
    elif (span := _SPAN.fullmatch(plain_formula(node.value))) and float(span[1]) < float(span[2]):
        yield note("typing.span", text=node.value, first=span[1], last=span[2])
    if re.search("[/／÷∕⁄]", node.value):
        with suppress(ConfigError):  # it is no formula
            for doubt in formula.doubtful_powers(node.value, names):
                yield note("typing.power", typed=doubt.typed, read=doubt.read, meant=doubt.meant)


def _in_text(key: str, node: Node) -> Iterator[Note]:
    """Yield warnings for a title or label that has taken in what follows it, or has lost its end to a comment.

    YAML takes full-width punctuation after a text for more of that text, and an ASCII # for its end.
    """
    if key == "label" and (setting := re.search(r"[，、]\s*([a-z_]+\s*[:：][^）]*)$", node.value)):
        yield note("typing.setting_in_label", setting=setting[1])
    if comment := re.search(r"\s(＃(?!\d).*)", node.value):
        yield note("typing.comment_in_text", comment=comment[1], key=key)
    for line in node.lines[1:]:
        if re.match(r"(- ?)?[A-Za-z_η()]+ *:", plain(line)):
            yield note("typing.line_in_text", line=line, key=key)
    if re.match(r"#\d", node.comment):
        yield note("typing.text_in_comment", comment=node.comment, key=key)
