"""What a run consists of, as plain data. The store keeps it, so a report needs no config and no plugin.

These classes are part of the store's format: a new field needs a default, and none may be renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from consist.common.parameters import Values
from consist.messages import Note

T = TypeVar("T")


class Conditions(StrEnum):
    """Whether a schedule meets the conditions of the theorem that covers its rule."""

    MET = "met"
    NOT_MET = "not met"
    UNKNOWN = "unknown"


class Verdict(NamedTuple):
    """What a theorem says of a schedule, and why."""

    conditions: Conditions
    reason: Note


class Limit(StrEnum):
    """Where the excess goes as m → ∞ on one problem: the rule is consistent there, is not, or we cannot tell."""

    VANISHES = "vanishes"
    LEVELS_OFF = "levels off"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Outlook:
    """Where the excess goes as m → ∞, and how we know."""

    limit: Limit
    reason: Note
    level: float | None = None
    error: float | None = None  # the level's standard error, plus its swing
    swing: float = 0.0  # how far the excess may stray from its level for ever, as with a depth that is rounded


@dataclass(frozen=True)
class Choice:
    """The result of the search for a parameter's best value at one m, and whether it ended at an edge or on a jagged
    curve.
    """

    logarithm: float | None  # of the value, or for a depth of the number of cells
    error: float  # the logarithm's
    at_edge: bool
    jagged: bool


class TheoryValue(NamedTuple):
    """A quantity's exact value and a bound on it, from theory. Either is None if it is not known."""

    exact: float | None = None
    bound: float | None = None


@dataclass(frozen=True)
class ProblemInfo:
    """What a report needs to know of a problem."""

    key: str  # of its risks in the store
    d: int
    text: Note
    swept: dict[str, str]
    constant: float | None
    continuous: bool | None
    background: str  # key of its picture, if it has one


@dataclass(frozen=True)
class Point:
    """One curve at one sample size."""

    m: int
    key: str
    values: Values  # the rule's resolved parameters
    known: dict[str, TheoryValue]  # by quantity
    diagnostics: str  # key, if they are measured
    picture: str  # key, if one is drawn
    doubt: Note | None = None  # about its value, known before any work
    choice: Choice | None = None
    path: str = ""  # names its growing sample, if it has one: points of one path share each replicate's data


@dataclass(frozen=True)
class Curve:
    """One rule with one schedule on one problem, at each sample size."""

    label: str
    series: str  # the label without d, which a panel's title gives
    base: str  # the label without anything that is swept
    rule: str
    problem: int
    d: int
    engine: str
    replicates: int
    settings: dict[str, str]  # every parameter that it uses, as a formula or a number
    columns: Values  # params, and the problem's parameters
    conditions: Conditions
    reason: Note
    blind: bool  # its cells ignore the labels, so the bound on the estimation error holds
    caveat: Note | None  # about its diagnostics
    points: list[Point]
    best: str = ""  # the parameter that is searched at each m
    outlook: Outlook | None = None  # if more is known than the conditions say
    cv: str = ""  # the parameter that cross-validation chooses in each replicate


@dataclass(frozen=True)
class Guide:
    """A reference line that the config asks for."""

    label: str
    d: int
    values: list[float]  # at each m
    level: bool  # drawn as it stands; otherwise only its slope means anything


@dataclass(frozen=True)
class Plan:
    """A whole run, before anything is measured."""

    name: str
    title: str
    seed: int
    m: list[int]
    test_points: int
    precision: float | None
    max_replicates: int
    baseline: str
    params: list[str]
    problems: list[ProblemInfo]
    curves: list[Curve]
    guides: list[Guide]
    config: str  # resolved YAML
    own_code: bool
    warnings: list[Note]
    loss: str = "zero_one"
    lang: str = "en"  # of its figures, its report and its messages
    response: str = "binary"  # or "real" or "classes"
    n_classes: int = 0  # of the response "classes"
    costs: Sequence[float] | None = None  # of a false positive and of a false negative
    at: Sequence[Sequence[float]] = ()  # the points at which estimates are recorded
    bias_variance: bool = False
    derived_verdicts: bool = True  # False in old plans, whose outlooks may rest on measurements at a large m

    def indifferent(self, curve: Curve) -> bool:
        """Return whether η ≡ ½ on the curve's problem under plain 0-1 loss, so that every rule's excess is 0."""
        plain = self.loss == "zero_one" and self.response == "binary" and self.costs is None
        return plain and self.problems[curve.problem].constant == 0.5

    @staticmethod
    def from_json(data: Any) -> "Plan":
        """Return the plan that the store holds as this JSON data."""
        problems = [_rebuilt(ProblemInfo, info, text=Note.from_json(info["text"])) for info in data["problems"]]
        return _rebuilt(
            Plan,
            data,
            problems=problems,
            curves=[_curve(curve) for curve in data["curves"]],
            guides=[Guide(**guide) for guide in data["guides"]],
            warnings=[Note.from_json(warning) for warning in data["warnings"]],
            derived_verdicts=data.get("derived_verdicts", False),
        )


def _curve(data: Any) -> Curve:
    """Return a curve from its JSON data."""
    return _rebuilt(
        Curve,
        {name: value for name, value in data.items() if name != "needs_continuity"},  # old plans have it
        conditions=Conditions(data["conditions"]),
        reason=Note.from_json(data["reason"]),
        caveat=Note.from_json(data["caveat"]) if data["caveat"] else None,
        points=[_point(point) for point in data["points"]],
        outlook=_outlook(data["outlook"]) if data.get("outlook") else None,
    )


def _outlook(data: Any) -> Outlook:
    """Return an outlook from its JSON data."""
    return _rebuilt(Outlook, data, limit=Limit(data["limit"]), reason=Note.from_json(data["reason"]))


def _point(data: Any) -> Point:
    """Return a `Point`, which is one curve at one sample size, from its JSON data."""
    known = {quantity: TheoryValue(*pair) for quantity, pair in data["known"].items()}
    doubt = Note.from_json(data["doubt"]) if data.get("doubt") else None
    return _rebuilt(Point, data, known=known, doubt=doubt, choice=data.get("choice") and Choice(**data["choice"]))


def _rebuilt(kind: type[T], data: Any, **typed: object) -> T:
    """Return an instance of `kind` from its JSON data, with the fields in `typed` already converted."""
    return kind(**data | typed)
