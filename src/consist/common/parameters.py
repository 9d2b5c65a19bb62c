"""A parameter of a rule or a problem, declared once: validation and `consist list` follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

Values = Mapping[str, Any]  # parameters by name, as the user set them; each one's kind says its type


@dataclass(frozen=True)
class Parameter:
    """The name, kind, default and allowed values of one parameter. `low` and `high` are inclusive bounds."""

    name: str
    kind: Literal["count", "real", "flag", "text", "data"]  # all but data can be swept
    default: Any  # as it would be typed in a config
    doc: str  # the code of its description, in words/choices.toml
    low: float = 0
    high: float = inf
    nullable: bool = False
    inherited: bool = False  # defaults to the top-level key of the same name
    inherited_with: str = ""  # another parameter, with which it defaults to the top-level key as well
    replaces: str = ""  # another parameter, which cannot be given with this one
    optional: bool = False  # unless it is given, it has no value, and so no part in keys, labels and columns
    choices: tuple[str, ...] = ()  # the only texts that it takes
    infinite: bool = False  # it takes `inf` too, beyond `high`
    searchable: bool = False  # it takes `best` and `cv` too, as any number of a rule does
    search_start: str = ""  # the formula at which the search for `best` starts, if that is not the default
    never_best: str = ""  # the code of the reason why `best` is refused all the same
