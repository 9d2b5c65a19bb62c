"""report.html, and the sentences that it gives for each curve."""

import base64
from collections.abc import Iterable
from enum import Enum
from importlib import resources

import jinja2

from consist import __version__
from consist.analysis import outlooks
from consist.analysis.rows import GAUSSIAN, Row, has, named, worded
from consist.analysis.slopes import Trend
from consist.analysis.tables import Tables, brief
from consist.messages import Note, foreign, joined, language, note
from consist.output.display_names import display_names
from consist.records.measurements import Risks
from consist.records.plan import Conditions, Curve, Limit, Plan

_TRENDS = {
    Trend.DECREASING: "page.falling",
    Trend.FLAT: "page.flat",
    Trend.INCREASING: "page.rising",
    Trend.INCONCLUSIVE: "page.undecided",
}


def finding(plan: Plan, curve: Curve, rows: list[Row], rate: Row) -> list[Note]:
    """Return the sentences on what was measured of a curve, from its rows of the summary and its row of the rates."""
    if not (measured := [row for row in rows if row["excess_risk"] is not None]):
        return [note("page.none_finished")]
    if rate["trend"] == Trend.ZERO:
        return [note("page.exactly_zero" if plan.indifferent(curve) else "page.unresolved")]
    first, last = ({"excess": brief(row["excess_risk"]), "m": brief(row["m"])} for row in (measured[0], measured[-1]))
    if len(measured) == 1:
        return [note("page.stands", **last)]
    found = [note("page.goes", first=note("page.at", **first), last=note("page.at", **last))]
    if rate["slope"] is not None:
        slope, low, high = (f"{rate[name]:.3f}".replace("-", "−") for name in ("slope", "slope_low", "slope_high"))
        trend, start, end = note(_TRENDS[rate["trend"]]), brief(rate["m_from"]), brief(rate["m_to"])
        found.append(note("page.slope", trend=trend, start=start, end=end, slope=slope, low=low, high=high))
    if rate.get("exponent") is not None:
        shown = (f"{rate[name]:.3f}".replace("-", "−") for name in ("exponent", "exponent_low", "exponent_high"))
        name = "2^depth" if curve.best == "depth" else curve.best
        found.append(note("best.sentence", name=name, **dict(zip(("exponent", "low", "high"), shown, strict=True))))
    return found


def theory(plan: Plan, curve: Curve, rate: Row) -> list[Note]:
    """Return the sentences on what the theorem says of a curve."""
    trend = rate["trend"]
    found = [note("page.conditions", verdict=named(curve.conditions), reason=curve.reason)]
    met = curve.conditions is Conditions.MET
    if curve.conditions is Conditions.NOT_MET and trend == Trend.DECREASING and rate["outlook"] is Limit.UNKNOWN:
        found.append(note("page.sufficient"))
    elif met and trend in (Trend.FLAT, Trend.INCREASING):
        found.append(note("page.about_the_limit"))
    if met and plan.problems[curve.problem].continuous is False and curve.needs_continuity:
        found.append(note("page.jump"))
    return found


def _heading(names: dict[str, Note], curve: Curve) -> str:
    """Return a curve's label, with the name that the figures give it if that differs."""
    name = str(names.get(curve.base, curve.base))
    return curve.label if name == curve.base else str(note("page.heading", name=name, label=curve.label))


def _sentences(remarks: Iterable[Note]) -> list[Note]:
    """Return the remarks as sentences, with a capital and a full stop."""
    return [note("page.sentence", text=text[0].upper() + text[1:]) for text in map(str, remarks)]


def _method(risks: Risks) -> Note:
    """Return how the Bayes risk was computed, in brackets."""
    method = foreign(risks.method, "stored")
    return note("page.method_with_error" if risks.std_error else "page.method", method=method, error=risks.std_error)


def _shown(rows: list[Row]) -> list[Row]:
    """Return the rows with their notes and verdicts in the page's language."""
    members = ({name: named(v) if isinstance(v, Enum) else v for name, v in row.items()} for row in rows)
    return worded(list(members), language())


def page(tables: Tables, figures: list[tuple[str, Note, bytes]], config: str) -> str:
    """Return report.html. `figures` holds each figure's name, caption and PNG, and `config` names the config's file."""
    plan, findings = tables.plan, []
    names = display_names(plan)
    for curve, rate in zip(plan.curves, tables.rates, strict=True):
        rows = [row for row in tables.summary if row["curve"] == curve.label]
        remarks = [*rate["note"] * (len(rows) > 1), *[GAUSSIAN] * any(has(row, GAUSSIAN.code) for row in rows)]
        outlook = note("outlook.sentence", outlook=outlooks.in_words(rate), reason=rate["outlook_reason"])
        parts = [*finding(plan, curve, rows, rate), outlook], theory(plan, curve, rate) + _sentences(remarks)
        findings.append((_heading(names, curve), *(joined("page.sentences", part) for part in parts)))
    failures = [row | {name: foreign(row[name], "stored") for name in ("part", "error")} for row in tables.failures]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"brief": brief, "shown": _shown, "method": _method}
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode()}
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.render(
        note=note, plan=plan, tables=tables, findings=findings, figures=figures, config=config, version=__version__,
        problems=[(problem, tables.stored.single(Risks, problem.key)) for problem in plan.problems],
        warnings=plan.warnings + tables.warnings(), failures=failures,
    )  # fmt: skip
