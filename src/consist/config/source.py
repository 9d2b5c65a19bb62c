"""A file or a mapping, with its overrides, as one tree of nodes.

Text is read first as the YAML that it is, so a config that works keeps its meaning. Only if that fails is it read as
typed on a Chinese keyboard.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from consist.common import limits
from consist.config.document import Document
from consist.config.nodes import Mistakes, Node, Pairs, from_python, normal
from consist.formula.spelling import plain
from consist.messages import ConfigError, foreign, language, mistake, speaking

Source = str | Path | Mapping[Any, Any]
Override = tuple[str, Node | Document]  # a key, with dots to reach into mappings, and its value
Built = TypeVar("Built")
Builder = Callable[[Node, Mistakes], Built]  # makes something of a config's top node, and records its mistakes

# Finds the value of `lang` in text that may not be valid YAML.
_LANG = re.compile(r"^(?:[^#\n]*[{,])?[^\w#\n]{0,20}lang\W{1,8}(\w[\w-]*)", re.MULTILINE | re.IGNORECASE)


@contextmanager
def opened(source: Source, overrides: Sequence[Override]) -> Iterator[Node | Document]:
    """Yield a file's text as a `Document`, not yet parsed, or a mapping as a tree of nodes.

    Errors within the block are worded in the language that the key `lang` asks for, in the config or in `overrides`.
    The overrides are not otherwise applied.
    """
    if isinstance(source, Mapping):
        stated = []
        with suppress(Exception):  # OmegaConf raises for a missing value, which is reported below with its key
            stated = [source[key] for key in source if normal(str(key)) == "lang"]
        with _in_stated_language(stated, overrides):
            yield from_python(source, "config")
        return
    with _in_stated_language([], overrides):
        data = _contents(Path(source))
    with _in_stated_language(_LANG.findall(plain(data.decode(errors="replace").replace("\0", ""))), overrides):
        yield Document(data, str(source))


def read(whole: Node | Document, overrides: Sequence[Override], build: Builder[Built]) -> Built:
    """Parse the config `whole`, apply the overrides, and return `build(top node, collector of mistakes)`.

    If that raises a ConfigError, the punctuation of a Chinese keyboard is replaced by YAML's and it is tried once more.
    """
    try:
        return _read_once(whole, overrides, build)
    except ConfigError:
        documents = [part for part in (whole, *(value for _, value in overrides)) if isinstance(part, Document)]
        if not sum(document.fix_punctuation() for document in documents):
            raise
    return _read_once(whole, overrides, build)


def default_name(source: Source) -> str:
    """Return the run's name for a config that gives none: the file's name without its extension.

    For a mapping it is "experiment".
    """
    if isinstance(source, Mapping):
        return "experiment"
    # A name that the locale could not decode is still the UTF-8 that it was typed in.
    return Path(source).stem.encode(errors="surrogateescape").decode(errors="replace")


def assignment(text: str) -> Override:
    """Return the key and the value, not yet parsed, of one `--set KEY=VALUE`."""
    key, *value = re.split("=" if re.match(r"guides\..*=", text) else "[=＝]", text, maxsplit=1)
    if not value:
        raise mistake("source.no_equals", text=text)
    under = [normal(name) for name in _path(key.strip())]
    return key.strip(), Document(value[0].encode(errors="surrogateescape"), f"--set {key}", under)


def _contents(path: Path) -> bytes:
    """Return the file's bytes, reading at most one more than the size limit, so that the caller can refuse it.

    An unreadable file raises a ConfigError, which suggests a file with another extension if there is one.
    """
    try:
        with path.open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        # Windows hides the last extension, so Notepad's config.yaml.txt looks like config.yaml.
        starts = dict.fromkeys([str(path), str(path).removesuffix(path.suffix)])
        names = (start + end for start in starts for end in (".txt", ".yaml", ".yml", ".yaml.txt", ".yml.txt"))
        if isinstance(error, FileNotFoundError) and (twin := next(filter(os.path.isfile, names), None)):
            raise mistake("source.twin", path=str(path), twin=twin) from None
        raise mistake("source.unreadable", path=str(path), cause=foreign(error.strerror)) from None


@contextmanager
def _in_stated_language(stated: Iterable[object], overrides: Sequence[Override]) -> Iterator[None]:
    """Within the block, word messages in the last valid language among `stated` and the overrides of `lang`.

    `stated` holds the values found for `lang` in the config. If none is valid, the language stays as it is.
    """
    given = [v.value if isinstance(v, Node) else v.text for key, v in overrides if normal(key) == "lang"]
    lang = None
    for name in *stated, *given:
        with suppress(ConfigError):
            lang = language(normal(str(name).strip()))
    with speaking(lang):
        yield


def _read_once(whole: Node | Document, overrides: Sequence[Override], build: Builder[Built]) -> Built:
    """Parse the config `whole`, apply the overrides, and return `build(top node, collector of mistakes)`."""
    root, mistakes = whole.read() if isinstance(whole, Document) else Node(whole.value, whole.where), Mistakes()
    if root.value is None:
        raise mistake("source.empty", where=root.where)
    try:
        if not isinstance(root.value, Pairs):
            mistakes.keys(root, ["eta"])
            mistakes.check()
        for key, value in overrides:
            _override(root, _path(key), value.read() if isinstance(value, Document) else value)
        return build(root, mistakes)
    except ConfigError:
        if isinstance(whole, Document) and mistakes.found:
            whole.add_slips(mistakes)
            mistakes.check()
        raise


def _path(key: str) -> list[str]:
    """Return the parts of a dotted key such as `params.s`, with full-width characters made ASCII.

    Under `guides`, the figures' reference lines, the rest is a label. It keeps its characters, and is split only at
    ASCII dots.
    """
    path = re.split("[.．。]", key, maxsplit=1)
    is_guide = normal(path[0]) == "guides"
    return ".".join(path).split(".") if is_guide else plain(key).split(".")


def _override(node: Node, path: list[str], value: Node, exact: bool = False) -> None:
    """Set the value at a path of keys below the node, making mappings on the way where there are none.

    With `exact`, the first key is one of the user's own names, and its case matters.
    """
    if isinstance(node.value, str):  # a name that now gets parameters
        node.value = Pairs([(Node(node.value, node.where), Node(None, node.where))])
    if isinstance(node.value, list):
        raise mistake("source.into_list", where=value.where)
    pairs = node.value if isinstance(node.value, Pairs) else Pairs([])
    spelling = str if exact else normal
    old = [pair for pair in pairs.own + pairs.merged if spelling(str(pair[0].value)) == spelling(path[0])]
    if len(path) > 1:
        inner = Node(old[0][1].value if old else None, value.where)
        _override(inner, path[1:], value, exact=normal(path[0]) in ("params", "guides"))
        value = inner
    kept = [pair for pair in pairs.own if not old or pair is not old[0]]
    place = next((i for i, pair in enumerate(pairs.own) if old and pair is old[0]), len(kept))
    node.value = Pairs([*kept[:place], (Node(path[0], value.where), value), *kept[place:]], pairs.merged)
