"""A named rule is a recipe: its parameters, and how to put the parts together from their values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.messages import Note, mistake
from consist.problems.losses import Loss
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Combine, Learner
from consist.rules.parts.partitioner import Partitioner
from consist.rules.parts.resamplers import ALL_POINTS, Bootstrap, Resampler, Subsample

K = Parameter("k", "count", "m^0.5", "choices.k", high=limits.K, inherited=True)
N_TREES = Parameter(
    "n_trees", "count", 100, "choices.n_trees", low=1, high=limits.N_TREES, inherited=True, infinite=True
)
BOOTSTRAP = Parameter("bootstrap", "flag", False, "choices.bootstrap")
SUBSAMPLE = Parameter("subsample", "count", None, "fitting.subsample", 1, limits.M, nullable=True, optional=True)
COMBINE = Parameter(
    "combine", "text", None, "choices.combine", inherited=True, optional=True, choices=tuple(map(str, Combine))
)


@dataclass(frozen=True)
class Setting:
    d: int
    m: int
    loss: Loss


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    doc: str
    parameters: tuple[Parameter, ...]
    build: Callable[..., Learner]  # from the setting, and the values by name
    complete: Callable[[Setting, Values], Values] = lambda at, values: values  # checks them, and adds any that follow
    identity: Callable[[Values], Values] = lambda values: values  # those that decide a replicate's value
    version: int = 1  # raise it when a change alters any replicate's value
    code: str = ""  # identifies code from outside this package that decides the value
    replicates: int = 32
    has_cells: bool = True
    caveat: Note | None = None  # about its diagnostics

    def rule(self, at: Setting, values: Values) -> "Rule":
        values = self.complete(at, values)
        identity = {n: v for n, v in self.identity(values).items() if (n, v) != (COMBINE.name, at.loss.combine)}
        return Rule(self.name, at.d, at.m, at.loss, values, identity, self.build(at, **values))


@dataclass(frozen=True)
class Rule:
    """A recipe's outcome at one d and m."""

    name: str
    d: int
    m: int
    loss: Loss
    values: Values
    identity: Values
    learner: Learner

    @property
    def n_trees(self) -> float:
        return self.learner.n_trees if isinstance(self.learner, Ensemble) else 1


def trees(partitioner: Callable[..., Partitioner], **fixed: object) -> Callable[..., Learner]:
    """The `build` of a tree or a forest. `partitioner` gets the values that the other parts do not take."""
    return partial(_ensemble, partitioner, **fixed)  # type: ignore[arg-type]


def _ensemble(
    partitioner: Callable[..., Partitioner], at: Setting, /, n_trees: int = 0, bootstrap: bool = False,
    subsample: int | None = None, resampler: Resampler = ALL_POINTS, combine: str = "", **own: object,
) -> Ensemble:  # fmt: skip
    """`resampler` is the rule's own, which serves unless the values name another."""
    if subsample and bootstrap:
        raise mistake("fitting.two_resamples")
    if subsample and subsample > at.m:
        raise mistake("fitting.subsample_over_m", a=subsample, m=at.m)
    resampler = Subsample(subsample) if subsample else Bootstrap() if bootstrap else resampler
    return Ensemble(partitioner(**own), resampler, max(n_trees, 1), n_trees > 0, Combine(combine or at.loss.combine))
