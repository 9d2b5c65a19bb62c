"""From measurements to verdicts that allow for Monte Carlo error."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from consist.analysis.estimates import Estimate
from consist.analysis.rows import Row, named
from consist.analysis.tables import aligned, brief, headings
from consist.common.arrays import Array
from consist.messages import Note, note

FALSE_ALARMS = 0.005  # the chance of any, shared equally among all comparisons
_ROUNDING = 1e-9  # a gap below this is put down to floating point


class Finding(StrEnum):
    """What the measurements say of one case of a statement."""

    HOLDS = "holds"
    SUPPORTED = "supported"  # of a limit, which no run can measure
    REFUTED = "refuted"  # of a form that is known to be false
    FAILED = "FAILED"
    NOT_REFUTED = "NOT REFUTED"


AGAINST_THE_THEORY = (Finding.FAILED, Finding.NOT_REFUTED)


@dataclass
class Check:
    """One case of a statement: measured values, and the bound or exact value that the theory gives for their mean."""

    statement: str  # its code, verify.source_name; the table is sorted by source
    where: Row
    values: Array  # one for each replicate
    bound: Array | float | None = None  # an array is measured too, in the same replicates
    exact: float | None = None
    kind: Literal["upper", "lower", "limit", "false_bound", "false_equality"] = "upper"
    t: int | None = None


def verdict_rows(checks: list[Check]) -> list[Row]:
    """Return a row with a verdict for each check. The level of the intervals is Bonferroni's for `FALSE_ALARMS`."""
    comparisons = sum((check.bound is not None) + (check.exact is not None) for check in checks)
    order = list(dict.fromkeys(check.statement for check in checks))
    checks = sorted(checks, key=lambda check: (check.statement.partition("_")[0], order.index(check.statement)))
    return [_row(check, 1 - FALSE_ALARMS / comparisons) for check in checks]


def _row(check: Check, level: float) -> Row:
    """Return a check's row of verify.csv: its case, measured mean, standard error, exact value, bound, slack and
    verdict.

    The check fails if a confidence interval of this level excludes what the theory says.
    """
    measured, bound, slack, broken = Estimate.of(check.values), None, None, False
    if check.bound is not None:
        room = Estimate.of((check.bound - check.values) * (-1 if check.kind == "lower" else 1))
        bound = Estimate.of(check.bound + 0 * check.values).mean
        slack, (low, high) = room.mean, room.interval(level)
        broken = low < 0 if check.kind == "limit" else high < -_ROUNDING
        broken |= check.kind == "false_equality" and low > _ROUNDING
    if check.exact is not None:
        low, high = measured.interval(level)
        broken |= not low - _ROUNDING <= check.exact <= high + _ROUNDING
    verdict = Finding.FAILED if broken else Finding.SUPPORTED if check.kind == "limit" else Finding.HOLDS
    if check.kind.startswith("false"):
        verdict = Finding.REFUTED if broken else Finding.NOT_REFUTED
    start = {name: check.where[name] for name in ("curve", "rule", "d")} | {"statement": note(check.statement)}
    found = {"measured": measured.mean, "std_error": measured.std_error, "exact": check.exact}
    return start | check.where | {"t": check.t} | found | {"bound": bound, "slack": slack, "verdict": verdict}


def passed(rows: list[Row]) -> bool:
    """Return whether no row's verdict is against the theory."""
    return not any(row["verdict"] in AGAINST_THE_THEORY for row in rows)


def by_statement(rows: list[Row]) -> dict[Note, list[Row]]:
    """Return the rows, grouped by their statement."""
    groups: dict[Note, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["statement"], []).append(row)
    return groups


def table(rows: list[Row]) -> str:
    """Return the text that `consist verify` prints: each statement's failed cases, or else its tightest one."""

    def looseness(row: Row) -> float:
        """Return a number that is least for the case that comes closest to breaking its statement."""
        if not row["std_error"]:
            return float("inf")
        return float(row["slack"] / row["bound"] if row["bound"] else -abs(row["measured"] - (row["exact"] or 0)))

    lines = []
    for statement, group in by_statement(rows).items():
        for row in [row for row in group if row["verdict"] in AGAINST_THE_THEORY] or [min(group, key=looseness)]:
            case = " ".join(f"{name}={brief(row[name])}" for name in ("d", "m", "k", "t") if row[name] is not None)
            numbers = [row[name] for name in ("measured", "std_error", "exact", "bound", "slack")]
            lines.append([statement, len(group), case, *numbers, named(row["verdict"])])
    failed = sum(row["verdict"] in AGAINST_THE_THEORY for row in rows)
    ending = note("verify.failed", failed=failed, total=len(rows)) if failed else note("verify.passed", total=len(rows))
    return f"{aligned(headings('verify.headings'), lines)}\n\n{ending}"
