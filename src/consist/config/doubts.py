"""What a valid config says, where its writer probably meant something else."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from consist import formula
from consist.config.keyboard import TEXT_KEYS
from consist.config.nodes import Node, Pairs, normal
from consist.formula.spelling import plain, plain_formula
from consist.messages import ConfigError, Note, note

_WITHOUT_M = ("eta", "problem", "params")
_SPAN = re.compile(r"([1-9][0-9]*(?:e[0-9]+)?) ?- ?([1-9][0-9]*(?:e[0-9]+)?)")  # 100-1000
_PERCENT = re.compile(r"(?<![\w.])[0-9.]+% ?(?:-|\(|[^\W\d])\w*")  # 10% m


def doubts(node: Node, names: Collection[str], key: str = "") -> Iterator[Note]:
    """`names` are those that a formula may use."""
    if isinstance(node.value, list):
        for item in node.value:
            yield from doubts(item, names, key)
    elif isinstance(node.value, Pairs):
        for name, value in node.value.own:
            yield from doubts(value, names, key if key in ("guides", *_WITHOUT_M) else normal(str(name.value)))
    elif isinstance(node.value, str) and key in TEXT_KEYS:
        if not node.quoted:
            yield from _swallowed(key, node)
    elif isinstance(node.value, str):
        if key not in ("problem", "params") and (percent := _PERCENT.search(plain_formula(node.value))):
            yield note("typing.percent", text=percent[0])
        if key not in _WITHOUT_M:
            yield from _of_schedule(node, names)


def _of_schedule(node: Node, names: Collection[str]) -> Iterator[Note]:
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


def _swallowed(key: str, node: Node) -> Iterator[Note]:
    """YAML takes full-width punctuation after a text for more of that text, and an ASCII # for its end."""
    if key == "label" and (setting := re.search(r"[，、]\s*([a-z_]+\s*[:：][^）]*)$", node.value)):
        yield note("typing.setting_in_label", setting=setting[1])
    if comment := re.search(r"\s(＃(?!\d).*)", node.value):
        yield note("typing.comment_in_text", comment=comment[1], key=key)
    for line in node.lines[1:]:
        if re.match(r"(- ?)?[A-Za-z_η()]+ *:", plain(line)):
            yield note("typing.line_in_text", line=line, key=key)
    if re.match(r"#\d", node.comment):
        yield note("typing.text_in_comment", comment=node.comment, key=key)
