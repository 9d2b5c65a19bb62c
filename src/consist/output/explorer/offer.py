"""What a page offers: its problems, and the curves of its config. `view/offer.js` has the same shapes."""

from dataclasses import dataclass, field

from consist.messages import Note, note
from consist.output.explorer.laws import Law, independent, law_of
from consist.problems.marginals import Marginal
from consist.problems.named import ripley

RULES = ("partition", "random_tree", "random_forest", "knn")
SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)

# What the page takes on, so that a phone has the memory for it.
MOST_M = 10**6
MOST_SIZE = 10**6  # cuts of one tree, or cells of a histogram
MOST_TREES = 500
MOST_FOREST_CUTS = 2_500_000

State = dict[str, str | int | bool]  # some of the keys in `view/state.js`


@dataclass(frozen=True)
class OfferedProblem:
    id: str
    name: Note
    eta: str  # empty for a mixture of Gaussians, whose η follows from its law
    law: Law
    law_name: Note
    sizes: tuple[int, ...] = SIZES


@dataclass(frozen=True)
class Offer:
    """A config's part of the page. The examples are always there."""

    title: str = ""
    seed: int = 9  # the first cuts of its tree are all wide enough to see
    problems: list[OfferedProblem] = field(default_factory=list)
    curves: dict[str, State] = field(default_factory=dict)  # by label
    omissions: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)  # about the config, which a class should see too


def examples() -> list[OfferedProblem]:
    def uniform(name: Note, eta: str, d: int = 2) -> OfferedProblem:
        law = independent([Marginal()] * d)
        return OfferedProblem(_id(name), name, eta, law, note("explorer.law", marginal=Marginal().text()))

    return [
        uniform(note("explorer.wave"), "sigmoid(8*x2 - 4 - 2*sin(2*pi*x1))"),
        uniform(note("explorer.parabola"), "(1 + x2 - x1^2)/2"),
        uniform(note("explorer.ring"), "sigmoid(14*(1/3 - norm(x - 0.5)))"),
        uniform(note("explorer.squares"), "where(sum(floor(4*x)) % 2, 0.9, 0.1)"),
        OfferedProblem("ripley", note("explorer.ripley"), "", *law_of(ripley(2))),
        uniform(note("explorer.sine"), "0.5 + 0.4*sin(3*pi*x)", d=1),
        uniform(note("explorer.ramp"), "0.2 + 0.75*x", d=1),
    ]


def _id(name: Note) -> str:
    return name.code.removeprefix("explorer.")
