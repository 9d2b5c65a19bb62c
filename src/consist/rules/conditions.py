"""Which theorem covers a rule, and whether the rule's schedule meets its conditions.

A local rule is consistent if its cells shrink and fill (the textbook's Theorem 6.4). For each rule that comes to a size
that grows, but slowly against m. The conditions are sufficient, not necessary.
"""

from collections.abc import Mapping
from decimal import Decimal

from consist.formula import Tree
from consist.messages import note
from consist.problems.base import Problem
from consist.records.plan import Conditions, Verdict
from consist.rules.fitted_trees.greedy import GreedyCuts
from consist.rules.fitted_trees.ranks import MedianCuts, RankCuts
from consist.rules.grid import Grid
from consist.rules.neighbors.bagged import Voronoi
from consist.rules.neighbors.knn import Neighbors
from consist.rules.parts.ensemble import Ensemble
from consist.rules.parts.learner import Combine, Learner
from consist.rules.parts.recipe import Rule
from consist.rules.parts.schedules import Requirement, asks, grows, vanishes
from consist.rules.random_trees.growth import Cut, RandomCuts

_PARTITIONS, _TREES = note("theory.theorem", number="6.4"), note("theory.theorem", number="6.5")


def conditions(rule: Rule, schedule: Mapping[str, Tree]) -> Verdict:
    """`rule` is at any one m, and `schedule` holds its parameters as formulas in m.

    The proofs show that E|η̂ − η| → 0, which serves both losses. But then each tree's vote tends to the Bayes rule, and
    a share of votes tends to 0 or 1 and not to η.
    """
    verdict = _of_estimate(rule.learner, schedule, rule.d)
    match rule.learner:
        case Ensemble(Voronoi() | MedianCuts(None) | GreedyCuts(None)):
            pass  # a leaf has one label, so its vote is its η̂
        case Ensemble(combine=Combine.VOTE) if rule.loss.combine is Combine.AVERAGE:
            if verdict.conditions is Conditions.MET:
                return Verdict(Conditions.NOT_MET, note("theory.votes_are_no_estimate"))
    return verdict


def under(problem: Problem, rule: Rule, verdict: Verdict) -> Verdict:
    """A cut at a rank cannot part equal points, and the proofs for such cuts assume that there are none."""
    match rule.learner:
        case Ensemble(RankCuts() | MedianCuts()) if verdict.conditions is Conditions.MET and (atoms := problem.atoms()):
            return Verdict(Conditions.UNKNOWN, note("laws.needs_no_atoms", name=f"x{atoms[0] + 1}"))
        case Ensemble(GreedyCuts(), combine=Combine.VOTE) if rule.loss.combine is Combine.AVERAGE:
            if verdict.conditions is Conditions.MET and problem.atoms():  # a leaf on an atom has many labels
                return Verdict(Conditions.NOT_MET, note("theory.votes_are_no_estimate"))
    return verdict


def _of_estimate(learner: Learner, schedule: Mapping[str, Tree], d: int) -> Verdict:
    # A tree is consistent or not on the points that it sees, and Lemma 6.5 carries that over to its forest.
    seen, a = ("m", "m") if schedule.get("subsample") is None else ("subsample", schedule["subsample"])

    def slowly(name: str, power: int = 1, shown: str = "") -> tuple[Requirement, Requirement]:
        return grows(name, schedule[name]), vanishes(f"{shown or name}/{seen}", schedule[name], a, power)

    def bagged() -> tuple[Requirement, ...]:
        """Leaves of one point stay noisy, so many trees must hold different points."""
        n_trees = schedule.get("n_trees", Decimal(1))
        return grows("subsample", a), grows("n_trees", n_trees), vanishes("subsample/m", a)

    match learner:
        case Ensemble(Grid()):
            size, power = (schedule["bins"], d) if "bins" in schedule else (schedule["k"], 1)
            return asks(_PARTITIONS, grows("bins", size), vanishes("bins^d/m", size, power=power))
        case Ensemble(RandomCuts(Cut.MONDRIAN)):
            return asks(_PARTITIONS, *slowly("lifetime", d, "lifetime^d"))
        case Ensemble(RandomCuts(Cut.BALANCED) | MedianCuts(int())):
            leaves: Tree = ("^", Decimal(2), schedule["depth"])
            return asks(_PARTITIONS, grows("depth", schedule["depth"]), vanishes(f"2^depth/{seen}", leaves, a))
        case Ensemble(RandomCuts()):
            # The bootstrap too: given multiplicities w, Lemma 6.4's argument gives E|η̂ − η̄| ≤ ½·√(Σw²)/Σw ≈ 1/√(2N).
            return asks(_TREES, *slowly("k"))
        case Ensemble(RankCuts()):
            return asks(note("theory.scale_invariant"), *slowly("k"))
        case Ensemble(MedianCuts(None)):
            return asks(note("theory.full_median"), *bagged())
        case Ensemble(Voronoi()):
            return asks(note("theory.bagging"), *bagged())._replace(needs_continuity=False)
        case Ensemble(GreedyCuts(None, 1, honest=False)) if d == 1 and schedule["min_leaf"] == 1 and seen != "m":
            return asks(note("theory.bagging"), *bagged())._replace(needs_continuity=False)  # each tree is 1-NN
        case Ensemble(GreedyCuts(honest=honest)):
            return Verdict(Conditions.UNKNOWN, note("theory.may_not_shrink" if honest else "theory.follows_labels"))
        case Neighbors():
            return asks(note("theory.stone"), *slowly("neighbors"))._replace(needs_continuity=False)
    return Verdict(Conditions.UNKNOWN, note("theory.no_theorem"))
