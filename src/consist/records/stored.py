"""A plan with its records: all that tables and figures are made from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

from consist.records.measurements import Diagnosis, Measurement, Record
from consist.records.plan import Curve, Plan, Point
from consist.records.versions import Unlike

R = TypeVar("R", bound=Record)


def plan_points(plan: Plan) -> Iterator[tuple[Curve, Point]]:
    """Yield (curve, point) for each curve of the plan at each of its sample sizes, in the order of the tables."""
    return ((curve, point) for curve in plan.curves for point in curve.points)


@dataclass
class StoredRun:
    """A plan, the records that were computed for it, and the errors of the replicates that raised."""

    plan: Plan
    records: dict[str, dict[int, Record]]  # key: replicate: record
    failures: dict[tuple[str, int], str] = field(default_factory=dict)
    # The replicates that the run chose for each (curve's label, m). Any further ones in the store are ignored.
    wanted: dict[tuple[str, int], int] = field(default_factory=dict)
    unlike: Unlike = field(default_factory=dict)  # workers that may have computed some of the records
    # When several runs are shown as one: their names, and by (curve's label, m) the plan with the options of its run.
    runs: list[str] = field(default_factory=list)
    origins: dict[tuple[str, int], Plan] = field(default_factory=dict)

    def at(self, curve: Curve, point: Point) -> "StoredRun":
        """Return this run with the options, such as `precision`, under which `curve` was measured at `point.m`.

        They differ from its own only if several runs were merged into this one.
        """
        return replace(self, plan=self.origins[curve.label, point.m]) if self.origins else self

    def first(self, kind: type[R], key: str, n: int) -> dict[int, R]:
        """Return by replicate those of a key's first n records that exist. `kind` is their class."""
        have = self.records.get(key, {})
        return {i: cast(R, have[i]) for i in range(n) if i in have}

    def replicates(self, curve: Curve, point: Point) -> dict[int, Measurement]:
        """Return the measurements of the curve's excess risk at the sample size `point.m`, by replicate's number."""
        return self.first(Measurement, point.key, self.wanted[curve.label, point.m])

    def diagnostics(self, curve: Curve, point: Point) -> list[Diagnosis]:
        """Return a record for each replicate of the curve's diagnostics, such as cell diameters, at `point.m`."""
        return list(self.first(Diagnosis, point.diagnostics, curve.replicates).values())

    def single(self, kind: type[R], key: str) -> R | None:
        """Return the one record, of the class `kind`, under the key of something computed once, or None if it is
        missing.
        """
        return self.first(kind, key, 1).get(0)
