"""What a page contains: the built-in problems, and those of a config with its curves.

`view/content.js` describes the same data as the page receives them.
"""

from dataclasses import dataclass, field

from consist.messages import Note, note
from consist.output.explorer.laws import PageLaw, independent, law_of
from consist.problems.marginals import Marginal
from consist.problems.named import ripley

SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)  # the values of m that Play visits

# The largest m, cuts of one tree or histogram, trees, and cuts of a whole forest. They are set by hand, to keep
# the largest fit within the memory of a phone.
LIMITS = {"m": 10**6, "cuts": 10**6, "trees": 500, "forestCuts": 2_500_000}

PageState = dict[str, str | bool | None]  # some of the keys of `State` in view/state.js


@dataclass(frozen=True)
class PageProblem:
    """One entry in the page's menu of problems."""

    id: str
    name: Note
    eta: str  # a formula; it is empty for a mixture of Gaussians, whose η follows from its law
    law: PageLaw
    law_name: Note
    sizes: tuple[int, ...] = SIZES


@dataclass(frozen=True)
class PageCurve:
    """One entry in the page's list of the config's curves."""

    label: str  # it is empty unless the config gives one, and the page then names the curve in its own language
    detail: str  # the settings that tell it from its namesakes, other than those that the page's controls show
    state: PageState
    sizes: tuple[int, ...]  # its values of m


@dataclass(frozen=True)
class PageContent:
    """What a config adds to the page. The built-in problems are always there."""

    title: str = ""
    seed: int = 9  # the first cuts of this seed's tree are all wide enough to see
    problems: list[PageProblem] = field(default_factory=list)
    curves: list[PageCurve] = field(default_factory=list)
    omissions: list[Note] = field(default_factory=list)  # the parts of the config that the page cannot show
    warnings: list[Note] = field(default_factory=list)  # about the config, which a class should see too
    names: dict[str, Note] = field(default_factory=dict)  # what those two show in place of a rule's name in a config


def built_in_problems() -> list[PageProblem]:
    """Return the example problems that every explorer page offers, in the order of its menu."""

    def uniform(name: str, eta: str, d: int = 2) -> PageProblem:
        """Return the problem with this η and X uniform on the unit cube."""
        law_name = note("explorer.law", marginal=Marginal().text())
        return PageProblem(name, note(f"explorer.problem_{name}"), eta, independent([Marginal()] * d), law_name)

    return [
        uniform("wave", "sigmoid(8*x2 - 4 - 2*sin(2*pi*x1))"),
        uniform("parabola", "(1 + x2 - x1^2)/2"),
        uniform("ring", "sigmoid(14*(1/3 - norm(x - 0.5)))"),
        uniform("squares", "where(sum(floor(4*x)) % 2, 0.9, 0.1)"),
        PageProblem("ripley", note("explorer.problem_ripley"), "", *law_of(ripley(2))),
        uniform("sine", "0.5 + 0.4*sin(3*pi*x)", d=1),
        uniform("ramp", "0.2 + 0.75*x", d=1),
    ]
