"""A config's values with their places, and the collection of mistakes found in them."""

import re
from collections.abc import Collection, Iterator, KeysView, Mapping, Sequence, ValuesView
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from consist.common import limits
from consist.formula.spelling import plain, unquoted
from consist.messages import ConfigError, Note, joined, mistake, note, unknown

_ALIASES = {"η": "eta", "n": "n_trees"}


@dataclass
class Node:
    """Scalars stay text until we know what they should be, since YAML 1.1 misreads 1e6, 010 and no."""

    value: Any  # text, None, a list of nodes, Pairs, or an object passed from Python
    where: str
    quoted: bool = False
    computed: bool = False  # by NumPy, as one of several, so that as a count it is rounded
    lines: tuple[str, ...] = ()  # as typed, if YAML has joined several into this unquoted value
    comment: str = ""  # that follows it on its line


@dataclass
class Pairs:
    own: list[tuple[Node, Node]]
    merged: list[tuple[Node, Node]] = field(default_factory=list)  # by <<, in order of priority


def normal(name: str) -> str:
    """Letter case, width, and - for _ make no difference to a key or to the name of a rule.

    A leading space does: it is indentation that YAML did not see, so the key belongs elsewhere.
    """
    name = unquoted(plain(name).rstrip()).lower().replace("-", "_")
    return "eta" if re.fullmatch(r"(η|eta) ?\(x[x\d, ]*\)", name) else _ALIASES.get(name, name)


class Mistakes:
    """Collects errors, so that one run reports them all."""

    def __init__(self) -> None:
        self.found: dict[Note, str] = {}  # message: place

    @contextmanager
    def at(self, node: Node, subject: str | Note = "") -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.add(node, error, subject)

    def add(self, node: Node, error: ConfigError, subject: str | Note = "") -> None:
        said = note("common.about", subject=subject, note=error.note) if subject else error.note
        self.found[note("common.at", where=node.where, note=said)] = node.where

    def check(self) -> None:
        if self.found:
            messages = sorted(self.found, key=lambda message: (len(self.found[message]), self.found[message]))
            more = [note("values.more", count=len(messages) - 12)] if len(messages) > 12 else []
            raise ConfigError(joined("common.lines", messages[:12] + more))

    def keys(self, node: Node, allowed: Collection[str] | None, kind: str = "kinds.key") -> dict[str, Node]:
        """A mapping's entries. Without `allowed`, the keys are the user's own names and keep their case."""
        if node.value is None:
            return {}
        what = note(kind)
        if not isinstance(node.value, Pairs):
            example = next(iter(allowed)) if allowed else "name"
            self.add(node, mistake("values.not_pairs", kind=what, example=example))
            return {}
        names = {normal(name): name for name in allowed or ()}
        entries: dict[str, Node] = {}
        first: dict[str, str] = {}
        for i, (key, value) in enumerate(node.value.own + node.value.merged):
            with self.at(key):
                if not isinstance(key.value, str):
                    raise mistake("values.key_not_name", kind=what)
                name = key.value if allowed is None else names.get(normal(key.value))
                if name is None and ":" in key.value:
                    raise mistake("values.tight_colon", text=key.value)
                if name is None:
                    raise unknown(kind, key.value, allowed or ())
                if name not in entries:
                    entries[name], first[name] = value, key.where
                elif i < len(node.value.own):
                    raise mistake("values.repeated", kind=what, name=name, first=first[name])
        return entries


def _fetch(container: Any, key: object, where: str) -> Any:
    try:
        return container[key]
    except Exception as error:  # OmegaConf works a value out only when it is asked for
        raise mistake("values.unavailable", where=where, cause=str(error).partition("\n")[0]) from error


def from_python(thing: Any, where: str, depth: int = 0) -> Node:
    """The nodes that the same config would have as YAML."""
    if depth > limits.NESTING:
        raise mistake("values.too_deep", where=where, limit=limits.NESTING)
    if isinstance(thing, Mapping):
        places = {key: f"{where}[{key!r}]" if isinstance(key, str) else where for key in thing}
        pairs = [(from_python(k, at), from_python(_fetch(thing, k, at), at, depth + 1)) for k, at in places.items()]
        return Node(Pairs(pairs), where)
    is_array = hasattr(thing, "tolist")
    thing = thing.tolist() if is_array else thing
    if isinstance(thing, Sequence | KeysView | ValuesView) and not isinstance(thing, str | bytes):
        if len(thing) > limits.YAML_VALUES:
            raise mistake("values.too_many", where=where, limit=limits.YAML_VALUES)
        items = [_fetch(thing, i, where) for i in range(len(thing))] if isinstance(thing, Sequence) else thing
        nodes = [from_python(item, where, depth + 1) for item in items]
        for node, item in zip(nodes, items, strict=True):
            node.computed = is_array or hasattr(item, "tolist")
        return Node(nodes, where)
    if isinstance(thing, float) and 1 <= abs(thing) < 1e15 and 0 < abs(thing - round(thing)) < 1e-13 * abs(thing):
        thing = float(round(thing))  # np.geomspace gives 7.999999999999999
    if isinstance(thing, bool | int | float):
        return Node(str(thing), where)
    return Node(thing, where, quoted=True)
