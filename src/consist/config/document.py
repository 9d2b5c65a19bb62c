"""YAML bytes to nodes. PyYAML only parses: nothing is constructed, so no tag can run code."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import yaml

from consist.common import limits
from consist.config.keyboard import retyped
from consist.config.nodes import Mistakes, Node, Pairs
from consist.messages import foreign, joined, mistake, note

_TAG = "tag:yaml.org,2002:"
_HARMLESS = {_TAG + t for t in ("str", "int", "float", "bool", "null", "seq", "map", "timestamp", "merge", "value")}
# What editors and chat windows leave behind, and `fix_punctuation` does not mend.
_SLIPS = {
    r"^\s*(```|~~~)": "document.fence",
    r"^\s*\t\s*\S": "document.tab",
    r"^\s*[\w()（）]+\s*[=＝][^=]": "document.equals",
    r"^\s*[\w()（）]+\s*[:：]\s*\|[^|]+\|": "document.bars",
}
_COMMENT = re.compile(r" +(#[^\r\n]*)")
# Comments, quoted text, titles and labels, in which anything may be typed.
_NOT_STRUCTURE = re.compile(r"""(^|\s)#.*|"[^"]*"|'[^']*'|(?<=title: ).*|(?<=label: ).*""")


class _TooDeep(yaml.MarkedYAMLError):
    """The YAML is nested more deeply than the limit."""


class _Loader(yaml.SafeLoader):
    """PyYAML's parser, with a limit on nesting that it reaches before Python's limit on recursion."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Return PyYAML's next node, or raise _TooDeep."""
        self.depth += 1
        if self.depth > limits.NESTING:
            raise _TooDeep(problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class Document:
    """The text of a config file, or of one value of --set, which can be parsed into a tree of nodes."""

    def __init__(self, data: bytes, name: str, under: Sequence[str] = ()) -> None:
        """Decode the bytes, or raise a ConfigError if they are too many or are not valid text.

        `name` is what errors call the text, such as the file's path. For a value of --set, `under` is the path of its
        key, such as ["params", "s"]. For a whole file it is empty.
        """
        self.name, self.under, self.values = name, under, 0
        if len(data) > limits.FILE_BYTES:
            raise mistake("document.too_large", name=name, limit=limits.FILE_BYTES)
        try:
            self.text: str = _Loader(data).buffer.rstrip("\0").removeprefix("\ufeff")
        except yaml.reader.ReaderError as error:
            line = self.where(data[: error.position].count(b"\n"))
            raise mistake("document.not_utf8", where=line, cause=foreign(error.reason)) from None
        self.lines = self.text.splitlines()

    def fix_punctuation(self) -> bool:
        """Replace the punctuation of a Chinese keyboard, such as ： and ，, by YAML's own in the stored text.

        Return True if that changed the text.
        """
        before, self.text = self.text, retyped(self.text, self.under)
        return self.text.splitlines() != before.splitlines()

    def where(self, line: int) -> str:
        """Return the place of a line, counted from 0, as errors name it: `config.yaml:3`."""
        return self.name if self.under else f"{self.name}:{line + 1}"

    def read(self) -> Node:
        """Return the top node of the parsed text, or raise a ConfigError if it is not valid YAML."""
        mistakes, self.values = Mistakes(), 0
        try:
            root = _Loader(self.text).get_single_node()
        except yaml.MarkedYAMLError as error:
            unclosed = "flow" in (error.context or "") or "quoted" in (error.context or "")
            mark = error.context_mark if unclosed or "simple key" in (error.context or "") else error.problem_mark
            line = min(mark.line if mark else 0, len(self.lines) - 1)
            code = "document.indexed_x" if re.search(r"\bx\[", self.lines[line]) else "document.not_yaml"
            said = [foreign(part) for part in (error.context, error.problem) if part]
            cause = joined("common.commas", said or [note("document.nested", limit=limits.NESTING)])
            self.add_slips(mistakes)
            if not mistakes.found:
                mistakes.add(Node(None, self.where(line)), mistake(code, cause=cause))
            root = None
        node = self._node(root, 0, mistakes) if root else Node(None, self.where(0))
        if mistakes.found:
            self.add_slips(mistakes)
        mistakes.check()
        return node

    def add_slips(self, mistakes: Mistakes) -> None:
        """Add to `mistakes` each line that has a common typing error, such as a tab or `=` for a colon.

        Any other mistake that was recorded on such a line is dropped, since the typing error probably caused it.
        """
        for number, line in enumerate(self.lines):
            code, where = _NOT_STRUCTURE.sub("", line), self.where(number)
            if slips := [mistake(slip) for pattern, slip in _SLIPS.items() if re.search(pattern, code)]:
                mistakes.found = {message: at for message, at in mistakes.found.items() if at != where}
                mistakes.add(Node(None, where), slips[0])

    def _node(self, source: yaml.Node, depth: int, mistakes: Mistakes) -> Node:
        """Return our node for one of PyYAML's, at this depth of nesting, with its aliases expanded.

        An alias is YAML's `*name`. A fault within the node is added to `mistakes`, but too many values or levels raise
        a ConfigError at once.
        """
        node = Node(None, self.where(source.start_mark.line))
        self.values += 1
        if self.values > limits.YAML_VALUES or depth > limits.NESTING:
            raise mistake("document.expands", where=node.where, values=limits.YAML_VALUES, levels=limits.NESTING)
        with mistakes.at(node):
            if source.tag not in _HARMLESS:
                raise mistake("document.tag", tag=source.tag.replace(_TAG, "!!"))
            if isinstance(source, yaml.ScalarNode):
                node.value = None if source.tag == _TAG + "null" else source.value
                node.quoted = source.style is not None
                if not node.quoted:
                    typed = self.text[source.start_mark.index : source.end_mark.index].splitlines()
                    node.lines = tuple(line.strip() for line in typed if line.strip() and len(typed) > 1)
                    node.comment = found[1] if (found := _COMMENT.match(self.text, source.end_mark.index)) else ""
                return node
            _check_commas(source)
            if isinstance(source, yaml.SequenceNode):
                node.value = [self._node(item, depth + 1, mistakes) for item in source.value]
            else:
                node.value = self._pairs(source, depth, mistakes)
        return node

    def _pairs(self, source: yaml.Node, depth: int, mistakes: Mistakes) -> Pairs:
        """Return the (key, value) nodes of one of PyYAML's mappings, which is nested `depth` levels deep.

        Its own pairs are kept apart from those that YAML's merge key `<<` brings in.
        """
        pairs = Pairs([])
        for key, item in source.value:
            value = self._node(item, depth + 1, mistakes)
            if key.tag != _TAG + "merge":
                pairs.own.append((self._node(key, depth + 1, mistakes), value))
                continue
            for merged in value.value if isinstance(value.value, list) else [value]:
                if not isinstance(merged.value, Pairs):
                    raise mistake("document.merge")
                pairs.merged += merged.value.own + merged.value.merged
        return pairs


def _check_commas(source: Any) -> None:
    """Raise a ConfigError if a comma inside [ ] or { } has split a formula, or a number such as 1,000.

    `source` is one of PyYAML's lists or mappings. Only its own unquoted items are checked.
    """
    if not source.flow_style:
        return
    items = source.value if isinstance(source, yaml.SequenceNode) else [n for pair in source.value for n in pair]
    plain = [item for item in items if isinstance(item, yaml.ScalarNode) and item.style is None and item.value]
    for item in plain:
        if item.value.count("(") > item.value.count(")") and any(
            other.value.count(")") > other.value.count("(") for other in plain
        ):
            code = "document.split_tuple" if re.fullmatch(r"\(\d+", item.value) else "document.split_formula"
            raise mistake(code, text=item.value)
    gaps = [(a.value, b.value, b.start_mark.index - a.end_mark.index) for a, b in pairwise(plain)]
    tight = [f"{a},{b}" for a, b, gap in gaps if gap == 1]
    # In [100,500, 1000] the next value shows that 100,500 is not one number.
    if any(
        gap == 1 and f"{a}{b}{c}".isdecimal() and 100 <= int(b[:9]) < int(c[:9]) < 1000 * int(a[:9])
        for (a, b, gap), (_, c, _) in pairwise(gaps)
    ):
        tight = [text for text in tight if ",0" in text]
    grouped = [text for text in tight if re.fullmatch(r"\d{1,3},\d{3}", text)]
    # [100,200,400] is a list, but [1,000] and [1,500, 2,500] are not what their writer meant.
    if any(",0" in text for text in grouped) or (grouped and len(grouped) == len(tight) < len(gaps)):
        raise mistake("document.thousands", text=grouped[0])
