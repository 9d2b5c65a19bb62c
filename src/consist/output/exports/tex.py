"""The tables for a paper: booktabs, rounded by their errors, and no wider than they must be.

Columns are found by their names. `std_error`, `ci_low` and `ci_high` belong to the column before them, and
`x_std_error`, `x_low` and `x_high` to `x`. Notes become footnotes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product
from math import hypot
from string import ascii_lowercase

from consist.analysis.rows import Row, worded
from consist.analysis.tables import Tables, brief
from consist.common.console import warn
from consist.messages import Note, note
from consist.output.exports import rounding
from consist.output.exports.tex_text import CHINESE, Escaper
from consist.records.measurements import Risks

_SYMBOLS = {
    "m": "$m$", "k": "$k$", "d": "$d$", "bayes_risk": "$R^*$", "n_trees": "trees", "m_from": "from $m$",
    "m_to": "to $m$",
}  # fmt: skip
_LEFT_OUT = ("rule", "integration_error")
_IN_EVERY_ROW = ("curve", "m", "point", "trend", "conditions", "outlook")  # even if they are all alike
_BESIDE_THE_ESTIMATE = ("tree_excess", "squared_bias", "variance")  # measured, with no error of their own
_BAYES_ERROR = 1e-5  # at the least, so that a risk has at most six decimals
_LONGEST = 45  # rows of a table that is to stay on one page


@dataclass
class Column:
    """A table's column, with its cells in LaTeX. One that is `measured` is kept even if its cells are all alike."""

    name: str
    cells: list[str]
    align: str = "l"
    measured: bool = False
    heading: str = ""


def files(tables: Tables, named: dict[str, list[Row]], math: bool) -> Iterator[tuple[str, str]]:
    """Yield (file name, LaTeX) for each table, and for tables.tex, a document that shows them all.

    `named` holds the rows of each table to print, by its name. The rates are left out if no slope was fitted. With
    `math`, text between dollars in a label is a formula.
    """
    escape = Escaper(math)
    errors = {c.label: tables.stored.single(Risks, tables.plan.problems[c.problem].key) for c in tables.plan.curves}
    bayes_errors = {label: risks.std_error for label, risks in errors.items() if risks}
    if all(row["slope"] is None for row in tables.rates):
        named = {name: rows for name, rows in named.items() if name != "rates"}
    users = {name for c in tables.plan.curves for name in (*tables.plan.params, *c.columns, *c.points[0].values)}
    bodies = {}
    for name, rows in named.items():
        # A param may be called anything. It is renamed only if the summary has such a column of its own.
        own = {column for column in users if name == "summary" and f"param_{column}" not in rows[0]}
        bodies[name] = _table(rows, list(_columns(rows, own, escape, bayes_errors)), escape)
    title = escape(tables.plan.title)
    if escape.lost:
        warn(note("papers.not_in_tex", characters=" ".join(sorted(escape.lost)[:8])))
    for name, body in bodies.items():
        yield f"{name}.tex", _requirements_comment(body) + body
    order = sorted(bodies, key="diagnostics".__eq__)  # the longest comes last
    parts = "".join(f"\\subsection*{{{escape(name)}}}\n\\input{{{name}}}\n" for name in order)
    whole = title + "".join(bodies.values())
    yield "tables.tex", (
        "\\documentclass{article}\n\\usepackage[a3paper,margin=15mm,footskip=8mm]{geometry}\n"
        f"{_packages(whole)}\n\\setlength{{\\parindent}}{{0pt}}\n\\setlength{{\\LTleft}}{{0pt}}\n"
        f"\\begin{{document}}\n\\section*{{{title}}}\n\\small\n{parts}\\end{{document}}\n"
    ).replace("{booktabs}", "{booktabs,longtable}")  # fmt: skip


def _packages(body: str) -> str:
    """Return the LaTeX that loads the packages which this text needs."""
    packages = r"\usepackage{booktabs" + ",longtable" * (r"\begin{longtable}" in body) + "}"
    return packages + r" \usepackage[scheme=plain]{ctex}" * bool(CHINESE.search(body))


def _requirements_comment(body: str) -> str:
    """Return a table's first line: a comment that names the packages and the engine that it needs."""
    needs = note("papers.needs_xelatex" if CHINESE.search(body) else "papers.needs", packages=_packages(body))
    return f"% {needs.words('en')}\n"


def _table(rows: list[Row], every: list[Column], escape: Escaper) -> str:
    """Return LaTeX for a booktabs table of the columns in `every`, with the notes of `rows` as footnotes.

    A setting that has one value throughout is stated under the table, and gets no column.
    """
    columns, common, partial = list[Column](), list[str](), list[str]()
    for column in every:
        column.heading = column.heading or _SYMBOLS.get(column.name) or escape(column.name.replace("_", " "))
        values = set(column.cells) - {""}
        if len(values) > 1 or (values and (column.measured or column.name in _IN_EVERY_ROW)):
            columns.append(column)
        elif values:
            (common if all(column.cells) else partial).append(f"{column.heading} = {values.pop()}")
    if partial:
        common.append(note("papers.where_it_applies", settings=", ".join(partial)).words("en"))
    marks, footnotes = _footnotes(rows, escape)
    if any(marks):
        columns.append(Column("note", marks, heading="note"))
    has_errors = any(r"\pm " in cell for column in columns if column.measured for cell in column.cells)
    legend = [escape(note("papers.plus_minus").words("en"))] * has_errors
    remarks = [*filter(None, ["; ".join([*common, *legend])]), *footnotes]

    labels = columns[0].cells
    starts = [i == 0 or label != labels[i - 1] for i, label in enumerate(labels)]
    columns[0].cells = [label * start for label, start in zip(labels, starts, strict=True)]
    head = ["\\toprule", " & ".join(column.heading for column in columns) + r" \\", "\\midrule"]
    lines = []
    for i, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        lines += ["\\addlinespace"] * (i > 0 and starts[i] and not all(starts)) + [" & ".join(cells) + r" \\"]
    kind = "longtable" if len(rows) > _LONGEST else "tabular"
    begin = f"\\begin{{{kind}}}{{@{{}}{''.join(column.align for column in columns)}@{{}}}}"
    table = [begin, *head, *["\\endhead"] * (kind == "longtable"), *lines, "\\bottomrule", f"\\end{{{kind}}}"]
    below = ["\\par\\smallskip", "{\\footnotesize\\raggedright", *(rf"\noindent {r}\par" for r in remarks), "}"]
    return "\n".join(table + below * bool(remarks)) + "\n"


def _footnotes(rows: list[Row], escape: Escaper) -> tuple[list[str], list[str]]:
    """Return (each row's footnote letters, such as "a,c" or ""; the LaTeX of each footnote), from the rows' notes.

    A note that is on every row gets no letter.
    """
    own = [[*(value for value in row.values() if isinstance(value, Note)), *row.get("note", ())] for row in rows]
    texts = [list(dict.fromkeys(remark.words("en") for remark in remarks)) for remarks in own]
    every = list(dict.fromkeys(text for remarks in texts for text in remarks))
    general = [text for text in every if all(text in remarks for remarks in texts)]
    names = ("".join(letters) for n in count(1) for letters in product(ascii_lowercase, repeat=n))
    letters = dict(zip((text for text in every if text not in general), names, strict=False))
    marks = [",".join(letters[text] for text in remarks if text in letters) for remarks in texts]
    footnotes = [escape(note("papers.every_row", text=text).words("en")) for text in general]
    return marks, footnotes + [f"({letter}) {escape(text)}" for text, letter in letters.items()]


def _columns(rows: list[Row], users: set[str], escape: Escaper, bayes_errors: dict[str, float]) -> Iterator[Column]:
    """Yield the columns to print, with each estimate joined to its error and followed by its interval.

    `users` names the columns that are the user's settings. `bayes_errors` holds the standard error of R*, by curve.
    """
    names = [name for name in rows[0] if not any(isinstance(row[name], Note | tuple) for row in rows)]
    rows, ours = worded(rows), [name for name in names if name not in users]
    parts = {name: (f"{name}_std_error", f"{name}_low", f"{name}_high") for name in ours}
    if estimate := ours[ours.index("std_error") - 1] if "std_error" in ours else "":
        parts[estimate] = "std_error", "ci_low", "ci_high"
    parts = {name: own for name, own in parts.items() if {*own} & {*ours}}
    taken = {*_LEFT_OUT, *(part for own in parts.values() for part in own if part in ours)}
    for name in (name for name in names if name not in taken):
        if name in parts:
            values, spans = zip(*(_estimate_cells(row[name], *map(row.get, parts[name])) for row in rows), strict=True)
            yield Column(name, _aligned_numbers(list(values)), measured=True)
            yield Column(name, [f"${span}$" * bool(span) for span in spans], measured=True, heading=r"95\% interval")
        elif name in ours and name in ("risk", "bayes_risk", "exact", "bound", *_BESIDE_THE_ESTIMATE):
            cells = [_cell_without_error(row, name, estimate, bayes_errors.get(row["curve"], 0)) for row in rows]
            yield Column(name, _aligned_numbers(cells), measured=name != "bayes_risk")
        elif name == "curve" or not all(_in_label(row, name) for row in rows):
            whole = all(type(row[name]) in (int, type(None)) for row in rows)
            yield Column(name, [_setting_cell(name, row[name], escape) for row in rows], "r" if whole else "l")


def _in_label(row: Row, name: str) -> bool:
    """Return whether the row's value in the column `name` is empty, or is already stated in the curve's label."""
    return row[name] is None or f" {name}={brief(row[name])} " in f"{row['curve']} "


def _setting_cell(name: str, value: object, escape: Escaper) -> str:
    """Return the LaTeX for a cell that holds a setting or a word."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"${rounding.plain(value)}$"
    return escape(brief(value).replace("_", " ") if name == "quantity" else brief(value))


def _estimate_cells(value: float | None, error: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    """Return two cells of LaTeX: "value ± standard error", and the interval "[low, high]".

    A cell is "" if its numbers are missing. With no error, the first is the value alone, with digits to suit the
    interval.
    """
    if value is None:
        return "", ""
    span, place = "", rounding.last_place(value, error)
    if low is not None and high is not None and high > low:
        place = rounding.last_place(value, error or (high - low) / 4)
        # An interval that was widened far beyond its error has no use for the error's digits.
        span = rounding.interval(low, high, max(place, rounding.digit_place(high - low, 4)))
    if error:
        return rounding.with_error(value, error, place), span
    return rounding.to_place(value, place) if value and span else rounding.plain(value, 3 if error is None else 6), span


def _cell_without_error(row: Row, name: str, estimate: str, bayes_error: float) -> str:
    """Return LaTeX for the row's value in the column `name`, which has no ± of its own, or "" if it is empty.

    It is a risk, a bound, an exact value or a part of the excess. Its digits suit the standard error of the row's main
    estimate, in the column `estimate`. Those of a risk also suit `bayes_error`, the standard error of R*.
    """
    if (value := row[name]) is None:
        return ""
    if name in ("risk", "bayes_risk"):
        if name == "risk" and row["std_error"] is None:
            return rounding.plain(value, 3)
        error = hypot(bayes_error, row["std_error"] * (name == "risk") if row["std_error"] else 0)
        return rounding.to_place(value, rounding.digit_place(max(error, _BAYES_ERROR), 2))
    if not value or (name == "exact" and not row["std_error"]):
        return rounding.plain(value)
    own, shared = rounding.digit_place(value, 3), rounding.last_place(row[estimate], row["std_error"])
    if name in _BESIDE_THE_ESTIMATE:
        return rounding.to_place(value, min(max(own, shared), rounding.digit_place(value, 1)))
    return rounding.to_place(value, max(min(own, shared), rounding.digit_place(value, 6)) if name == "exact" else own)


def _aligned_numbers(cells: list[str]) -> list[str]:
    """Return the cells as mathematics. If one is negative the others leave room for a minus, to align the points."""
    room = r"\phantom{-}" * any(cell.startswith("-") for cell in cells)
    return [f"${room * (cell[0] != '-')}{cell}$" if cell else "" for cell in cells]
