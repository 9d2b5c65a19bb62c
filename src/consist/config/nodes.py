"""A config as a tree of nodes, each of which knows its place, and a collector of the mistakes found in them."""

import re
from collections.abc import Collection, Iterator, KeysView, Mapping, Sequence, ValuesView
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from consist.common import limits
from consist.config.familiar import other_name
from consist.formula.spelling import plain, unquoted
from consist.messages import ConfigError, Note, joined, mistake, note, unknown

_ALIASES = {"η": "eta", "n": "n_trees"}
_MOST_SHOWN = 12  # mistakes in one error, which then fits on a screen


@dataclass
class Node:
    """One value of a config, with its place.

    A scalar stays text until we know what it should be, since YAML 1.1 misreads 1e6, 010 and no.
    """

    value: Any  # text, None, a list of nodes, Pairs, or an object passed from Python
    where: str  # its place, such as config.yaml:3
    quoted: bool = False
    computed: bool = False  # by NumPy, as one of several, so that as a count it is rounded
    lines: tuple[str, ...] = ()  # as typed, if YAML has joined several into this unquoted value
    comment: str = ""  # that follows it on its line


@dataclass
class Pairs:
    """The (key, value) pairs of a mapping, in order, with any repeated keys still there."""

    own: list[tuple[Node, Node]]
    merged: list[tuple[Node, Node]] = field(default_factory=list)  # by <<, in order of priority


def normal(name: str) -> str:
    """Return a key, or the name of a rule, in its standard spelling: lower case, ASCII forms, and _ for -.

    A leading space is kept: it is indentation that YAML did not see, so the key belongs elsewhere.

    The synonyms `η`, `η(x)` and `n` become `eta` and `n_trees`.
    """
    name = unquoted(plain(name).rstrip()).lower().replace("-", "_")
    return "eta" if re.fullmatch(r"(η|eta) ?\(x[x\d, ]*\)", name) else _ALIASES.get(name, name)


class Mistakes:
    """Collects the errors in a config, so that one run reports them all."""

    def __init__(self) -> None:
        """Start with no mistakes."""
        self.found: dict[Note, str] = {}  # message: place

    @contextmanager
    def at(self, node: Node, subject: str | Note = "") -> Iterator[None]:
        """Within the block, record a ConfigError as a mistake at this node, and go on after the block.

        `subject`, such as the name of a key, is put before the error's text.
        """
        try:
            yield
        except ConfigError as error:
            self.add(node, error, subject)

    def add(self, node: Node, error: ConfigError, subject: str | Note = "") -> None:
        """Record an error at the node's place. `subject`, such as the name of a key, is put before its text."""
        said = note("common.about", subject=subject, note=error.note) if subject else error.note
        self.found[note("common.at", where=node.where, note=said)] = node.where

    def check(self) -> None:
        """Raise one ConfigError that lists the mistakes in the order of their lines, if there are any."""
        if self.found:
            messages = sorted(self.found, key=lambda message: (len(self.found[message]), self.found[message]))
            shown, rest = messages[:_MOST_SHOWN], messages[_MOST_SHOWN:]
            raise ConfigError(joined("common.lines", [*shown, note("values.more", count=len(rest))] if rest else shown))

    def keys(self, node: Node, allowed: Collection[str] | None, kind: str = "kinds.key") -> dict[str, Node]:
        """Return the nodes of a mapping by key, and record a mistake for each key that is unknown or repeated.

        Keys are matched to `allowed` in their standard spelling. If that is None, they are the user's own names and
        keep their case. `kind` is the code of the word that errors use for a key.
        """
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
                    raise other_name(normal(key.value), kind) or unknown(kind, key.value, allowed or ())
                if name not in entries:
                    entries[name], first[name] = value, key.where
                elif i < len(node.value.own):
                    raise mistake("values.repeated", kind=what, name=name, first=first[name])
        return entries


def _fetch(container: Any, key: object, where: str) -> Any:
    """Return `container[key]`, or raise a ConfigError that names the place if the container cannot give it."""
    try:
        return container[key]
    except Exception as error:  # OmegaConf works a value out only when it is asked for
        raise mistake("values.unavailable", where=where, cause=str(error).partition("\n")[0]) from error


def from_python(thing: Any, where: str, depth: int = 0) -> Node:
    """Return a Python value as the tree of nodes that it would have as YAML. `where` names its place in errors.

    Numbers and booleans become text, as if typed. `depth` counts the containers around the value, and too many raise a
    ConfigError.
    """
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
