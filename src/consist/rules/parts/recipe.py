"""Recipes: the rules that a config can name.

A recipe declares a rule's parameters, from which validation and `consist list` follow, and builds a learner from their
values.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from consist.common import limits
from consist.common.parameters import Parameter, Values
from consist.messages import Note, mistake
from consist.problems.base import Problem
from consist.problems.losses import Combine, Loss
from consist.problems.responses import Real
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Learner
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
    """What a recipe needs to know besides its own parameters."""

    d: int
    m: int
    loss: Loss


@dataclass(frozen=True, eq=False)
class Recipe:
    """A named rule, before its parameters have values."""

    name: str
    doc: str  # the code of its description
    parameters: tuple[Parameter, ...]
    build: Callable[..., Learner]  # from the setting, and the values by name
    complete: Callable[[Setting, Values], Values] = lambda at, values: values  # checks them, and adds any that follow
    identity: Callable[[Values], Values] = lambda values: values  # those that decide a replicate's value
    version: int = 1  # raise it when a change alters any replicate's value
    code: str = ""  # identifies code from outside this package that decides the value
    replicates: int = 32  # by default
    has_cells: bool = True  # so that the proof's diagnostics apply
    caveat: Note | None = None  # about its diagnostics
    warnings: Callable[[Sequence["Rule"]], Iterable[Note]] = lambda rules: ()  # about a curve, from its rule at each m
    surprising: tuple[str, ...] = ()  # parameters whose default a reader would not expect, so that labels name it
    searches_bins: bool = False  # `best` tries each number of bins, since most values of k give the same grid

    def advice(self, rules: Sequence["Rule"], problem: Problem) -> list[Note]:
        """Return the warnings about using this recipe on a problem, where `rules` holds its rule at each sample size.

        The learner's own warnings are given only if the recipe has none.
        """
        return [*self.warnings(rules)] or [*rules[0].learner.advice(problem)]

    def rule(self, at: Setting, values: Values) -> "Rule":
        """Return the rule with these values of the parameters, at the dimension, sample size and loss in `at`.

        Values that do not suit those raise a ConfigError.
        """
        values = self.complete(at, values)
        identity = {n: v for n, v in self.identity(values).items() if (n, v) != (COMBINE.name, at.loss.combine)}
        return Rule(self.name, at.d, at.m, at.loss, values, identity, self.build(at, **values))


@dataclass(frozen=True)
class Rule:
    """A recipe's learner at one d and m, with the values that it was built from."""

    name: str
    d: int
    m: int
    loss: Loss
    values: Values  # of its parameters
    identity: Values  # those of them that go into the store's keys
    learner: Learner
    under_squared_loss: "Rule | None" = None  # whose estimates of η the key `at` records, if the run has another loss

    @property
    def n_trees(self) -> float:
        """Return the number of trees, which is 1 for a rule that is no forest."""
        return self.learner.n_trees if isinstance(self.learner, Ensemble) else 1


def trees(partitioner: Callable[..., Partitioner], **fixed: object) -> Callable[..., Learner]:
    """Return the function with which a recipe builds a tree or a forest from the values of its parameters.

    `partitioner` is called with the values that the ensemble does not take itself. `fixed` holds further arguments of
    the ensemble, such as a resampler.
    """
    return partial(_ensemble, partitioner, **fixed)  # type: ignore[arg-type]


def _ensemble(
    partitioner: Callable[..., Partitioner], at: Setting, /, n_trees: int = 0, bootstrap: bool = False,
    subsample: int | None = None, resampler: Resampler = ALL_POINTS, combine: str = "", **own: object,
) -> Ensemble:  # fmt: skip
    """Return the tree or forest for a recipe's values, or raise a ConfigError if they conflict.

    `own` holds the arguments of `partitioner`. An `n_trees` of 0 means a lone tree, and an empty `combine` means the
    loss's default. `resampler` serves unless `bootstrap` or `subsample` names another.
    """
    if subsample and bootstrap:
        raise mistake("fitting.two_resamples")
    if subsample and subsample > at.m:
        raise mistake("fitting.subsample_over_m", a=subsample, m=at.m)
    resampler = Subsample(subsample) if subsample else Bootstrap() if bootstrap else resampler
    combined = Combine(combine or at.loss.combine)
    if combined is Combine.VOTE and isinstance(at.loss.response, Real):
        raise mistake("fitting.no_vote")
    cuts = partitioner(**own)
    if cuts.fully_grown and at.loss.combine is Combine.VOTE and at.loss.needs_estimate:
        combined = Combine.AVERAGE  # costs cannot move the vote of one label, so they apply to the share of votes
    return Ensemble(cuts, resampler, max(n_trees, 1), n_trees > 0, combined, at.loss)
