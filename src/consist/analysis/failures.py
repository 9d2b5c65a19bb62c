"""The replicates that raised."""

from consist.analysis.rows import Row
from consist.messages import note
from consist.records.measurements import Background, Diagnosis, Measurement, Picture, Risks
from consist.records.stored import StoredRun, entries

_PARTS = {
    Measurement: "stored.excess_risk",
    Diagnosis: "stored.diagnostics",
    Picture: "stored.picture",
    Background: "stored.picture",
    Risks: "stored.bayes_risk",
}


def failures(stored: StoredRun) -> list[Row]:
    by_key = {entry.key: entry for entry in entries(stored.plan)}
    rows: list[Row] = []
    for (key, replicate), error in stored.failures.items():
        _, kind, curve, point = by_key[key]
        label, rule, m = ("", "", None) if kind in (Risks, Background) else (curve.label, curve.rule, point.m)
        place: Row = {"curve": label, "rule": rule, "m": m}
        rows.append(place | {"part": note(_PARTS[kind]).words("en"), "replicate": replicate, "error": error})
    return sorted(rows, key=lambda row: (row["curve"], row["m"] or 0, row["part"], row["replicate"]))
