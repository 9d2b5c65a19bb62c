"""The key `marginal`: one law for all coordinates, a law or a formula for each, or a sampler from Python."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

from consist import formula
from consist.config import values
from consist.config.nodes import Mistakes, Node, Pairs, normal
from consist.config.sweeps import items, look_up, unswept
from consist.formula.spelling import plain
from consist.messages import mistake, note
from consist.plugins.parameters import Params
from consist.plugins.rules import Function
from consist.plugins.samplers import Sampler
from consist.problems.coordinates import independent
from consist.problems.joint import Coordinate, Ends, Formulas, JointLaw, LawError
from consist.problems.marginals import MARGINALS, Marginal

Bound = Mapping[str, Decimal]  # d, and one value of each param
_UNIFORM, _COORDINATE = re.compile(r"u[1-9][0-9]{0,8}\b"), re.compile(r"x[1-9][0-9]{0,8}")


class LawSpec(Protocol):
    """A law of X as the config gives it, before d and the params are chosen."""

    def names(self) -> set[str]:
        """Return the names of the variables that its formulas use."""

    def written(self) -> object:
        """Return the value of the key `marginal` that gives this law, as plain data for YAML."""

    def law(self, bound: Bound) -> Marginal | JointLaw:
        """Return the law of X for these values of d and the params.

        It is a `Marginal` if the coordinates are independent with known laws, and otherwise a `JointLaw`.
        """


@dataclass(frozen=True)
class OneLaw(LawSpec):
    """A uniform, beta or normal law, whose two parameters (`shapes`) may be formulas in d and the params."""

    kind: type[Marginal] = Marginal
    shapes: tuple[formula.Tree, ...] = ()

    def names(self) -> set[str]:
        return set().union(*map(formula.variables, self.shapes))

    def written(self) -> object:
        shapes = [float(shape) if isinstance(shape, Decimal) else formula.show(shape) for shape in self.shapes]
        return {self.kind.__name__.lower(): shapes} if shapes else "uniform"

    def law(self, bound: Bound) -> Marginal:
        return self.kind(*(values.resolve(shape, values.REAL, bound) for shape in self.shapes))


@dataclass(frozen=True)
class _EachCoordinate(LawSpec):
    """A law for each coordinate, or a formula in the uniforms u1, u2, … One that is not named is uniform."""

    given: dict[int, OneLaw | formula.Tree]  # by the number of the coordinate
    places: dict[int, str]

    def names(self) -> set[str]:
        return set().union(*(c.names() if isinstance(c, OneLaw) else formula.variables(c) for c in self.given.values()))

    def written(self) -> object:
        return {f"x{j}": c.written() if isinstance(c, OneLaw) else values.written([c]) for j, c in self.given.items()}

    def law(self, bound: Bound) -> Marginal | JointLaw:
        """Return the law of X for the d and params in `bound`. Coordinates that share a uniform are dependent."""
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
class _OwnSampler(LawSpec):
    """A law of X that the user's Python function draws from."""

    function: Function
    bounds: list[Ends] | None  # for each coordinate, or one pair for all
    where: str

    def names(self) -> set[str]:
        return set()

    def written(self) -> object:
        """Return {sampler, bounds} as plain data for YAML, with a placeholder for the function."""
        bounds = [list(ends) if ends else None for ends in self.bounds or ()]
        return {"sampler": note("stored.python_function").words("en")} | ({"bounds": bounds} if bounds else {})

    def law(self, bound: Bound) -> JointLaw:
        """Return the sampler's law of X in `bound["d"]` dimensions, after trial draws have checked the function."""
        d = int(bound["d"])
        if self.bounds and len(self.bounds) not in (1, d):
            raise mistake("laws.bounds")
        sampler = Sampler(self.function, d, self.bounds and self.bounds * (d // len(self.bounds)), self.where)
        sampler.probe()
        return sampler


def read_marginal(node: Node, params: Params, mistakes: Mistakes) -> LawSpec:
    """Return the law of X that the node of the key `marginal` gives, before d and the params are chosen.

    It is one named law for all coordinates, a law or a formula for each coordinate, or a Python function that draws X.
    """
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
    """Return the law that is written as `uniform`, `{beta: [a, b]}` or `{normal: [mean, sd]}`."""
    kind, given = look_up(node, "kinds.marginal", MARGINALS)
    shapes = [] if given.value is None else items(given)
    if kind is Marginal and len(shapes) == 2:
        raise mistake("laws.uniform_ends")
    if any(_UNIFORM.search(str(shape.value)) for shape in shapes) and not any(map(_UNIFORM.match, params)):
        raise mistake("laws.random_shape")
    if kind not in MARGINALS.values() or len(shapes) != (0 if kind is Marginal else 2):
        raise mistake("config.marginal_parameters")
    trees = [values.single(shape, values.REAL, ["d", *params]) for shape in shapes]
    law = OneLaw(kind, tuple(formula.bind(tree, unswept(params)) for tree in trees))
    if not law.names():
        law.law({})  # so that bad shapes are named with this line
    return law


def _each_coordinate(node: Node, params: Params, mistakes: Mistakes) -> _EachCoordinate:
    """Return the law that is written as `{x1: …, x2: …}`.

    Each value is a named law, or a formula in independent uniforms u1, u2, …. Faults are added to `mistakes`.
    """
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
    """Return what is given for one coordinate: a named law, or a formula in u1, u2, …, d and the params."""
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
    """Return the law that the function in the node draws from, with the bounds of its coordinates if given."""
    if not callable(node.value):
        raise mistake("laws.not_a_sampler")
    if bounds is None or bounds.value is None:
        return _OwnSampler(node.value, None, node.where)
    pairs = items(bounds) if any(isinstance(item.value, list) for item in items(bounds)) else [bounds]
    return _OwnSampler(node.value, [None if pair.value is None else _ends(pair) for pair in pairs], node.where)


def _ends(node: Node) -> Ends:
    """Return the two numbers of a pair [low, high]."""
    ends = [float(values.single(end, values.REAL)) for end in items(node)]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise mistake("laws.bounds")
    return ends[0], ends[1]
