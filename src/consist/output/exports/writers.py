"""The formats that `consist report` adds to a folder when it is asked to."""

from collections.abc import Collection, Iterator

from consist.analysis.tables import FILES, Tables
from consist.messages import speaking
from consist.output.display_names import named_points

# A folder that has this file of a format gets the format again whenever it is redrawn, so that none is left stale.
FORMATS = {
    "png": "excess_risk.png", "pdf": "excess_risk.pdf", "svg": "excess_risk.svg", "tex": "tables.tex",
    "xlsx": "tables.xlsx",
}  # fmt: skip
OF_FIGURES = frozenset({"png", "pdf", "svg"})


def files(tables: Tables, formats: Collection[str], math: bool) -> Iterator[tuple[str, bytes | str]]:
    """Yield (file name, content) for the run's tables as LaTeX and as an Excel workbook, if `formats` has tex or xlsx.

    With `math`, text between dollars in a label is a LaTeX formula.
    """
    names = [name.removesuffix(".csv") for name in FILES]
    if "tex" in formats:
        from consist.output.exports import tex

        printed = {name: getattr(tables, name) for name in names if name not in ("replicates", "estimates")}
        with speaking("en"):
            printed["points"] = named_points(tables.plan, tables.points)
        yield from tex.files(tables, {name: rows for name, rows in printed.items() if rows}, math)
    if "xlsx" in formats:
        from consist.output.exports.workbook import workbook

        yield FORMATS["xlsx"], workbook({name: getattr(tables, name) for name in names})
