"""What the theorems on consistency ask of a schedule. Each family of rules picks its own from these.

A local rule is consistent if its cells shrink and fill (the textbook's Theorem 6.4). For each rule that comes to a size
that grows, but slowly against the number of points. The conditions are sufficient, not necessary. The textbook
assumes that η is continuous, but its theorems hold without (Biau, Devroye and Lugosi 2008, Theorem 2).
"""

from decimal import Decimal

from consist.formula import Tree
from consist.messages import Note, note
from consist.records.plan import Verdict
from consist.rules.parts.learner import Schedule
from consist.rules.parts.schedules import asks, grows, vanishes

PARTITION_THEOREM, TREE_THEOREM = note("theory.theorem", number="6.4"), note("theory.theorem", number="6.5")


def points_seen(schedule: Schedule) -> tuple[str, Tree]:
    """Return the name ("m" or "subsample") and the formula in m of the number of points that one tree sees.

    A tree is consistent or not on the points that it sees, and Lemma 6.5 carries that over to its forest.
    """
    return ("m", "m") if schedule.get("subsample") is None else ("subsample", schedule["subsample"])


def grows_slowly(theorem: Note, schedule: Schedule, name: str, power: int = 1, shown: str = "") -> Verdict:
    """Return the verdict on a theorem that needs the parameter `name` → ∞ and name^power/a → 0.

    Here a is the number of points that one tree sees. Messages write name^power as `shown`, or else as `name`.
    """
    seen, a = points_seen(schedule)
    return asks(theorem, grows(name, schedule[name]), vanishes(f"{shown or name}/{seen}", schedule[name], a, power))


def deepens_slowly(schedule: Schedule) -> Verdict:
    """Return the verdict on a balanced tree's conditions: depth → ∞, and 2^depth/a → 0 where it sees a points."""
    (seen, a), depth = points_seen(schedule), schedule["depth"]
    return asks(PARTITION_THEOREM, grows("depth", depth), vanishes(f"2^depth/{seen}", ("^", Decimal(2), depth), a))


def subsamples_differ(theorem: Note, schedule: Schedule) -> Verdict:
    """Return the verdict on the conditions for bagging trees with one point a leaf, each grown on a of the m points.

    They are a → ∞, a/m → 0, and a number of trees that tends to ∞.
    """
    a, n_trees = points_seen(schedule)[1], schedule.get("n_trees", Decimal(1))
    return asks(theorem, grows("subsample", a), grows("n_trees", n_trees), vanishes("subsample/m", a))
