"""A plan with its records: all that tables and figures are made from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar, cast

from consist.records.measurements import Background, Diagnosis, Measurement, Picture, Record, Risks
from consist.records.plan import Curve, Plan, Point
from consist.records.versions import Unlike

R = TypeVar("R", bound=Record)


class StoreKey(NamedTuple):
    """A key of the store that a plan uses."""

    key: str
    kind: type[Record]
    curve: Curve
    point: Point


def entries(plan: Plan) -> Iterator[StoreKey]:
    for curve in plan.curves:
        problem = plan.problems[curve.problem]
        for point in curve.points:
            keys = problem.key, problem.background, point.key, point.diagnostics, point.picture
            kinds = Risks, Background, Measurement, Diagnosis, Picture
            yield from (StoreKey(key, kind, curve, point) for key, kind in zip(keys, kinds, strict=True) if key)


@dataclass
class StoredRun:
    plan: Plan
    records: dict[str, dict[int, Record]]  # key: replicate: record
    failures: dict[tuple[str, int], str] = field(default_factory=dict)
    # The replicates that the run chose for each (curve's label, m). Any further ones in the store are ignored.
    wanted: dict[tuple[str, int], int] = field(default_factory=dict)
    unlike: Unlike = field(default_factory=dict)  # workers that may have computed some of the records
    # When several runs are shown as one: their names, and by (curve's label, m) the plan with the options of its run.
    runs: list[str] = field(default_factory=list)
    origins: dict[tuple[str, int], Plan] = field(default_factory=dict)

    @staticmethod
    def read(plan: Plan, fetch: Callable[[str], Mapping[int, Any]]) -> "StoredRun":
        kinds = {entry.key: entry.kind for entry in entries(plan)}
        return StoredRun(
            plan, {key: {i: kind(**data) for i, data in fetch(key).items()} for key, kind in kinds.items()}
        )

    def at(self, curve: Curve, point: Point) -> "StoredRun":
        """With the precision, test points and baseline of the run that this point is from."""
        return replace(self, plan=self.origins[curve.label, point.m]) if self.origins else self

    def first(self, kind: type[R], key: str, n: int) -> dict[int, R]:
        """Those of the first n replicates that are there."""
        have = self.records.get(key, {})
        return {i: cast(R, have[i]) for i in range(n) if i in have}

    def replicates(self, curve: Curve, point: Point) -> dict[int, Measurement]:
        return self.first(Measurement, point.key, self.wanted[curve.label, point.m])

    def diagnostics(self, curve: Curve, point: Point) -> list[Diagnosis]:
        return list(self.first(Diagnosis, point.diagnostics, curve.replicates).values())

    def single(self, kind: type[R], key: str) -> R | None:
        """The record of something that is computed once."""
        return self.first(kind, key, 1).get(0)
