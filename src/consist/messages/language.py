"""The language in which notes are put into words."""

from collections.abc import Iterator
from contextlib import contextmanager

from consist.messages.errors import NotedError, unknown
from consist.messages.note import LANGUAGE, LANGUAGES

_OTHER_NAMES = {
    "english": "en", "en_us": "en", "en_gb": "en", "英文": "en", "英语": "en",
    "chinese": "zh", "zh_cn": "zh", "zh_hans": "zh", "cn": "zh", "中文": "zh", "汉语": "zh", "简体中文": "zh",
}  # fmt: skip


def language(name: str | None = None) -> str:
    """Return `en` or `zh`: the language that has this name, or with no name the one now in use."""
    if name is None:
        return LANGUAGE.get()
    plain = str(name).lower().replace("-", "_")
    if (lang := _OTHER_NAMES.get(plain, plain)) not in LANGUAGES:
        raise unknown("kinds.language", str(name), LANGUAGES)
    return lang


@contextmanager
def speaking(name: str | None) -> Iterator[None]:
    """Within the block, and in this thread only, show messages in the named language. None keeps the current one.

    An error that leaves the block is put into words on its way, since it will be shown outside.
    """
    token = LANGUAGE.set(language(name))
    try:
        yield
    except NotedError as error:
        if error.lang is None:
            error.lang, error.args = language(), tuple(str(a) if a is error.note else a for a in error.args)
        raise
    finally:
        LANGUAGE.reset(token)
