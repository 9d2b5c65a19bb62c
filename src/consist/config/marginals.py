"""The key `marginal`: one law for all coordinates, a law or a formula for each, or a sampler from Python."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import inf
from typing import Protocol

from consist import formula
from consist.common.parameters import Parameter
from consist.config import values
from consist.config.nodes import Mistakes, Node, Pairs, normal
from consist.config.sweeps import items, named, unswept
from consist.formula.spelling import plain
from consist.messages import mistake, note
from consist.plugins.rules import Function
from consist.plugins.samplers import Sampler
from consist.problems.coordinates import independent
from consist.problems.joint import Coordinate, Ends, Formulas, JointLaw, LawError
from consist.problems.marginals import MARGINALS, Marginal

Params = Mapping[str, list[Decimal]]
Bound = Mapping[str, Decimal]  # d, and one value of each param
_REAL = Parameter("", "real", None, "", -inf)
_UNIFORM, _COORDINATE = re.compile(r"u[1-9][0-9]{0,8}\b"), re.compile(r"x[1-9][0-9]{0,8}")


class Written(Protocol):
    """A law as the config gives it, before its params are chosen."""

    def names(self) -> set[str]:
        """The variables that it uses."""

    def written(self) -> object: ...

    def law(self, bound: Bound) -> Marginal | JointLaw: ...


@dataclass(frozen=True)
class OneLaw(Written):
    kind: type[Marginal] = Marginal
    shapes: tuple[formula.Tree, ...] = ()

    def names(self) -> set[str]:
        return set().union(*map(formula.variables, self.shapes))

    def written(self) -> object:
        shapes = [float(shape) if isinstance(shape, Decimal) else formula.show(shape) for shape in self.shapes]
        return {self.kind.__name__.lower(): shapes} if shapes else "uniform"

    def law(self, bound: Bound) -> Marginal:
        return self.kind(*(values.resolve(shape, _REAL, bound) for shape in self.shapes))


@dataclass(frozen=True)
class _EachCoordinate(Written):
    given: dict[int, OneLaw | formula.Tree]  # by the number of the coordinate
    places: dict[int, str]

    def names(self) -> set[str]:
        return set().union(*(c.names() if isinstance(c, OneLaw) else formula.variables(c) for c in self.given.values()))

    def written(self) -> object:
        return {f"x{j}": c.written() if isinstance(c, OneLaw) else values.written([c]) for j, c in self.given.items()}

    def law(self, bound: Bound) -> Marginal | JointLaw:
        d = int(bound["d"])
        if (last := max(self.given, default=0)) > d:
            raise LawError(self.places[last], note("laws.beyond_d", name=f"x{last}", d=d))
        given = [self.given.get(j, OneLaw()) for j in range(1, d + 1)]
        laws: list[Coordinate] = [c.law(bound) if isinstance(c, OneLaw) else formula.bind(c, bound) for c in given]
        # A uniform that stands alone, and nowhere else, is just a uniform coordinate.
        uses = Counter(name for law in laws if not isinstance(law, Marginal) for name in formula.variables(law))
        laws = [Marginal() if isinstance(law, str) and uses[law] == 1 else law for law in laws]
        if len(known := [law for law in laws if isinstance(law, Marginal)]) == d:
            return independent(known)
        joint = Formulas(laws, [self.places.get(j, "") for j in range(1, d + 1)])
        joint.probe()
        return joint


@dataclass(frozen=True)
class _OwnSampler(Written):
    function: Function
    bounds: list[Ends] | None  # for each coordinate, or one pair for all
    where: str

    def names(self) -> set[str]:
        return set()

    def written(self) -> object:
        bounds = [list(ends) if ends else None for ends in self.bounds or ()]
        return {"sampler": note("stored.python_function").words("en")} | ({"bounds": bounds} if bounds else {})

    def law(self, bound: Bound) -> JointLaw:
        d = int(bound["d"])
        if self.bounds and len(self.bounds) not in (1, d):
            raise mistake("laws.bounds")
        sampler = Sampler(self.function, d, self.bounds and self.bounds * (d // len(self.bounds)), self.where)
        sampler.probe()
        return sampler


def read_marginal(node: Node, params: Params, mistakes: Mistakes) -> Written:
    if not isinstance(node.value, str | list | Pairs):
        return _sampler(node, None)
    pairs = node.value.own + node.value.merged if isinstance(node.value, Pairs) else []
    keys = [normal(plain(str(key.value))) for key, _ in pairs]
    if "sampler" in keys:
        given = mistakes.keys(node, ["sampler", "bounds"])
        return _sampler(given["sampler"], given.get("bounds"))
    if any(re.match(r"x(\d|$)", key) for key in keys):
        return _each_coordinate(node, params, mistakes)
    if isinstance(node.value, list) or (isinstance(node.value, str) and _UNIFORM.search(node.value)):
        raise mistake("laws.name_the_coordinate")
    return _one_law(node, params)


def _one_law(node: Node, params: Params) -> OneLaw:
    kind, given = named(node, "kinds.marginal", MARGINALS)
    shapes = [] if given.value is None else items(given)
    if kind is Marginal and len(shapes) == 2:
        raise mistake("laws.uniform_ends")
    if any(_UNIFORM.search(str(shape.value)) for shape in shapes) and not any(map(_UNIFORM.match, params)):
        raise mistake("laws.random_shape")
    if kind not in MARGINALS.values() or len(shapes) != (0 if kind is Marginal else 2):
        raise mistake("config.marginal_parameters")
    fixed = unswept(params)
    law = OneLaw(kind, tuple(formula.bind(values.single(item, _REAL, ["d", *params]), fixed) for item in shapes))
    if not law.names():
        law.law({})  # so that bad shapes are named with this line
    return law


def _each_coordinate(node: Node, params: Params, mistakes: Mistakes) -> _EachCoordinate:
    found = _EachCoordinate({}, {})
    for key, value in mistakes.keys(node, None).items():
        with mistakes.at(value, "marginal"):
            name = plain(key).lower()
            if name.startswith("x") and ":" in name:
                raise mistake("values.tight_colon", text=key)
            if not _COORDINATE.fullmatch(name):
                raise mistake("laws.not_a_coordinate", name=key)
            if (j := int(name[1:])) in found.given:
                raise mistake("laws.repeated", name=name)
            found.given[j], found.places[j] = _coordinate(value, params), value.where
    return _EachCoordinate(dict(sorted(found.given.items())), found.places)


def _coordinate(node: Node, params: Params) -> OneLaw | formula.Tree:
    if isinstance(node.value, list):
        raise mistake("laws.list")
    if isinstance(node.value, Pairs) or (normal(values.text(node)) in MARGINALS and node.value not in params):
        return _one_law(node, params)
    text = plain(node.value)
    if re.fullmatch(r"[-+]?\.?(inf|nan)", text.lower()) and text not in params:
        raise mistake("laws.no_number", text=text)
    if other := re.search(r"\bx[0-9]*\b", text):
        raise mistake("laws.uses_a_coordinate", name=other[0])
    if call := re.search(rf"\b({'|'.join(MARGINALS)}) *\(", text.lower()):
        raise mistake("laws.law_as_function", name=call[1])
    return formula.parse(node.value, list(dict.fromkeys(["u1", "u2", *_UNIFORM.findall(text), "d", *params])))


def _sampler(node: Node, bounds: Node | None) -> _OwnSampler:
    if not callable(node.value):
        raise mistake("laws.not_a_sampler")
    if bounds is None or bounds.value is None:
        return _OwnSampler(node.value, None, node.where)
    pairs = items(bounds) if any(isinstance(item.value, list) for item in items(bounds)) else [bounds]
    return _OwnSampler(node.value, [None if pair.value is None else _ends(pair) for pair in pairs], node.where)


def _ends(node: Node) -> Ends:
    ends = [float(values.single(end, _REAL)) for end in items(node)]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise mistake("laws.bounds")
    return ends[0], ends[1]
