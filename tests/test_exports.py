"""Tables for LaTeX and Excel. `make tex` compiles them."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import SMALL, invoke, run

import consist
from consist.output.exports import rounding
from consist.output.exports.tex_text import Escaper

pytestmark = pytest.mark.usefixtures("no_figures")
OUT = Path("out")


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.123456, 0.00234, r"0.1235 \pm 0.0023"),
        (0.123456, 0.00996, r"0.123 \pm 0.010"),
        (-0.00001, 0.02, r"0.000 \pm 0.020"),
        (1.23456e-9, 4.2e-11, r"(1.235 \pm 0.042)\times 10^{-9}"),
        (12345.6, 678.0, r"12350 \pm 680"),
        (1.2345e17, 2.5e15, r"(1.234 \pm 0.025)\times 10^{17}"),
        (0.25, 1e-17, r"0.250000 \pm 0.000001"),
    ],
)
def test_a_value_ends_at_its_errors_second_digit(value, error, text):
    assert rounding.with_error(value, error, rounding.last_place(value, error)) == text


def numbers(cell):
    mantissas, _, power = cell.partition(r"\times 10^")
    return [float(f"{x}e{power.strip('{}$ ') or 0}") for x in re.findall(r"-?\d+\.?\d*", mantissas)]


def test_rounding_at_any_size_moves_a_value_little_and_never_narrows_an_interval():
    rng = np.random.default_rng(0)
    for size, share in zip(10 ** rng.uniform(-300, 30, 2000), 10 ** rng.uniform(-4, 3, 2000), strict=True):
        value, error = float(rng.choice([-1, 1]) * size), float(share * size)
        place = rounding.last_place(value, error)
        assert numbers(rounding.with_error(value, error, place)) == pytest.approx([value, error], abs=0.053 * error)
        low, high = numbers(rounding.interval(value - 2 * error, value + 3 * error, place))
        assert value - 2.11 * error <= low <= value - 2 * error
        assert value + 3 * error <= high <= value + 3.11 * error


def test_the_latex_tables_hold_the_results_and_their_notes():
    source = SMALL | {"m": [20, 60, 200], "baseline": "partition", "diagnostics": True}
    result = run(source | {"rules": ["partition", {"random_tree": {"replicates": 64}}]}, out=OUT)
    before = {path: path.read_bytes() for path in OUT.glob("*.csv")}
    assert invoke("report", OUT, "--format", "tex", "--format", "xlsx", "--lang", "zh").exit_code == 0
    assert {path: path.read_bytes() for path in before} == before
    assert {path.stem for path in OUT.glob("*.tex")} == {path.stem for path in before} - {"replicates"} | {"tables"}
    text = (OUT / "summary.tex").read_text("ascii")
    head, *lines = (line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if line.endswith(r" \\"))
    for row, line in zip(result.summary, lines, strict=True):
        cells, near = dict(zip(head, line, strict=True)), 0.053 * row["std_error"]
        assert numbers(cells["excess risk"]) == pytest.approx([row["excess_risk"], row["std_error"]], abs=near)
        assert numbers(cells[r"95\% interval"]) == pytest.approx([row["ci_low"], row["ci_high"]], abs=2 * near)
        assert numbers(cells["risk"]) == pytest.approx([row["risk"]], abs=near)
        assert bool(cells["note"]) == bool(row["note"])
    assert "(a) unreliable interval: fewer than 16" in text
    assert "$d$ = $3$" in text

    run(source | {"m": 777, "baseline": None}, out=OUT)  # nothing stale is left
    assert not [*OUT.glob("*.tex"), *OUT.glob("*.xlsx")]


@pytest.mark.parametrize(
    ("text", "math", "written"),
    [
        (r"\input{x} 5% $a$", False, r"\textbackslash{}input\{x\} 5\% \$a\$"),
        (r"a_b $\eta_m$ \$1", True, r"a\_b $\eta_m$ \$1"),
        ("$5", True, r"\$5"),
        ("$a&b%$", True, r"$a\&b\%$"),
        ("[a]--b", False, r"{[}a]-\/-b"),
        ("η̂ m² Györfi", False, r"${\hat{\eta}}$ m\textsuperscript{2} Gy\"{o}rfi"),
        ("树（🌲）", False, "树（{[}U+1F332]）"),
        ("（a）1½ ①", False, r"{(}a{)}1$\frac{1}{2}$ \textcircled{\scriptsize 1}"),
    ],
)
def test_text_stays_text_in_latex(text, math, written):
    assert Escaper(math)(text) == written


def test_the_workbook_holds_every_table_and_no_formula():
    labels = ["=1+1", "{=A1}", "mailto:a", "<r><t>x</t></r>", "1e5", "η̂ ≤ 树 🌲"]
    rules = [{"partition": {"label": label}} for label in labels] + ["random_forest"]
    result = run(SMALL | {"rules": rules, "diagnostics": True, "baseline": "=1+1"}, out=OUT)
    consist.report(OUT, format="xlsx")
    first = (OUT / "tables.xlsx").read_bytes()
    book = openpyxl.load_workbook(OUT / "tables.xlsx")
    assert set(book.sheetnames) == {path.stem for path in OUT.glob("*.csv")}
    for sheet in book:
        head, *lines = sheet.values
        for line, row in zip(lines, getattr(result, sheet.title), strict=True):
            expected = {name: float(f"{v:.16g}") if isinstance(v, float) else v for name, v in row.items()}
            assert dict(zip(head, line, strict=True)) == expected
        assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    (OUT / "tables.xlsx").write_bytes(b"")
    consist.report(OUT)  # keeps what was exported up to date
    assert (OUT / "tables.xlsx").read_bytes() == first


def test_a_users_own_file_is_not_replaced():
    run(SMALL | {"rules": "partition"}, out=OUT)
    (OUT / "summary.tex").write_text("mine")
    assert invoke("report", OUT, "--format", "tex").exit_code == 2
    assert (OUT / "summary.tex").read_text() == "mine"
