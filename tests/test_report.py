import html
import pickle
import re
from pathlib import Path

import pytest
from helpers import SMALL, SMALL_YAML, invoke, run, table

import consist
from consist.messages import speaking
from consist.output import report
from consist.output.figures import fonts

OUT = Path("out")
PROOF = {"risk", "lemma_6_4", "cell_counts", "depth_and_side"}


@pytest.mark.parametrize(
    ("changes", "figures"),
    [
        ({"m": 20}, set()),
        ({"eta": 0.5, "k": 0, "d": 1}, {"risk", "cells"}),
        ({"d": 2, "diagnostics": True}, {"excess_by_ratio", "conditions", "error_split", "cells"} | PROOF),
        (
            {"m": 20, "k": [0, 5, 500], "n_trees": [1, 2], "d": [3, 4]},
            {"excess_by_k", "excess_by_n_trees", "excess_by_d"},
        ),
        (
            {"m": 20, "params": {"a": [0, 1, 2]}, "k": "m^a", "baseline": "partition"},
            {"excess_by_param", "differences"},
        ),
        (
            {"eta": None, "problem": "ripley", "d": 2, "rules": "knn", "diagnostics": True},
            {"risk", "conditions", "stone", "cells"},
        ),
    ],
)
def test_a_run_draws_the_figures_that_it_has_data_for(changes, figures):
    run(SMALL | changes, out=OUT)
    assert {path.stem for path in OUT.glob("*.png")} == figures | {"excess_risk"}
    page = (OUT / "report.html").read_text("utf-8")
    assert page.count("data:image/png") == len(figures) + 1
    assert not re.search(r"""(src|href)="(?!data:|#)|<script""", page)


def test_a_later_figure_gives_way_to_a_file_of_the_user(only, capsys):
    only("excess_risk", "risk")
    OUT.mkdir()
    (OUT / "risk.png").write_text("mine")
    run(SMALL | {"rules": "partition"}, out=OUT)
    assert (OUT / "risk.png").read_text() == "mine"
    assert "risk.png is not consist's" in capsys.readouterr().err


def test_report_redraws_and_exports_and_a_new_config_leaves_no_old_figure():
    run(SMALL | {"k": [2, 3], "m": 20}, out=OUT)
    before = {path: path.read_bytes() for path in OUT.iterdir() if path.suffix in (".png", ".html", ".csv")}
    for path in before:
        path.unlink()
    assert invoke("report", OUT, "--format", "pdf").exit_code == 0
    assert {path: path.read_bytes() for path in before} == before
    assert (OUT / "excess_by_k.pdf").read_bytes().startswith(b"%PDF")
    run(SMALL | {"m": 20}, out=OUT)
    assert not list(OUT.glob("excess_by_k.*")) + list(OUT.glob("*.pdf"))
    assert invoke("report", "nowhere").exit_code == 2


def test_text_stays_text(only):
    only("excess_risk", "risk")
    labels = ["<script>alert(1)</script>", "$\\frac{ $", "_hidden", "=1+1", 'a, "b"']
    result = run(
        SMALL | {"title": labels[0] + labels[1], "rules": [{"partition": {"label": x}} for x in labels]}, out=OUT
    )
    consist.report(OUT, format="svg")
    assert "<script" not in (OUT / "report.html").read_text("utf-8") + (OUT / "excess_risk.svg").read_text("utf-8")
    assert [row["curve"] for row in table(OUT / "summary.csv")][::2] == [*labels[:3], "'=1+1", labels[4]]
    assert [text.get_text() for text in result.figures["excess_risk"].legends[0].get_texts()][:5] == labels


def test_a_missing_font_gives_one_warning(only, monkeypatch, capsys, recwarn):
    only("excess_risk", "risk")
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    run(SMALL | {"title": "缺字体"}, out=OUT)
    assert capsys.readouterr().err.count("no font") == 1
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_a_font_on_the_machine_fills_in_for_the_default(only, monkeypatch, capsys):
    only("excess_risk")
    stix = fonts.font_manager.findfont("STIXGeneral")  # ships with matplotlib, and has a letter that DejaVu lacks
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [stix])
    figure = run(SMALL | {"title": "𝒜"}).figures["excess_risk"]
    assert figure.texts[0].get_fontfamily() == ["DejaVu Sans", "STIXGeneral"]
    assert "no font" not in capsys.readouterr().err


def test_a_falling_curve_is_not_called_consistent_for_that(only):
    only("excess_risk")
    source = {"eta": "0.1 + 0.8*x1", "m": [30, 300, 3000], "replicates": 16, "rules": {"cart": {"label": "greedy"}}}
    result = run(SMALL | source | {"k": 2, "test_points": 256}, out=OUT)
    assert (result.rates[0]["trend"], result.rates[0]["outlook"]) == ("decreasing", "unknown")
    assert re.search(r"greedy +not known +slope −", repr(result))
    assert "may level off later" in (OUT / "report.html").read_text("utf-8")


def test_the_terminal_ends_with_the_verdicts_and_counts_a_grids_cells():
    result = run(SMALL | {"d": 2, "k": [5, 8, "m^0.5"], "rules": "partition", "outlook": True})
    verdicts = repr(result).split("Consistent for this problem?")[1]
    heads = re.findall(r"^(\S+ \S+) +(consistent|not consistent) ", verdicts, re.M)
    assert heads == [
        ("partition k=5", "not consistent"), ("partition k=8", "not consistent"), ("partition k=m^0.5", "consistent"),
    ]  # fmt: skip
    assert re.findall(r"k = \d+ asks.*", verdicts) == ["k = 5 asks for 6 cells, but the grid has 4"]  # 8 gives 3 × 3


def test_a_doubtful_value_is_marked_with_its_reason_wherever_it_is_quoted():
    result = run(SMALL | {"m": 20, "rules": "partition"}, out=OUT)  # four replicates are too few for an interval
    (row,) = result.summary
    value, why = f"{row['excess_risk']:.3g}", row["note"]
    page = html.unescape(re.sub("<[^>]*>", " ", (OUT / "report.html").read_text("utf-8")))
    quotes = list(re.finditer(rf"(?<![\d.]){value}(?!\d)", page))
    assert len(quotes) == 3  # in the verdict's row, in the findings and in the table
    for quote in quotes:
        assert "⚠" in page[quote.start() - 2 : quote.end() + 13]
        assert why in page[quote.end() : quote.end() + 500]
    lines = [line for line in repr(result).splitlines() if value in line]
    assert len(lines) == 2
    assert all("(!)" in line for line in lines)
    assert why in lines[0]


def test_a_chinese_report_has_no_english_rule_or_heading(only):
    only("excess_risk", "differences")
    source = {"title": "partition", "baseline": "partition", "m": [20, 40, 80], "diagnostics": True}
    run(SMALL | source | {"rules": ["partition", "random_forest", "knn", "breiman_forest"]}, out=OUT, lang="zh")
    page = (OUT / "report.html").read_text("utf-8")
    assert "<h1>partition</h1>" in page
    text = re.sub("<[^>]*>", " ", page[page.index("</h1>") : page.index("<pre>")])
    assert not re.findall("partition|random_forest|knn|breiman_forest", text)
    assert "直方图规则" in text
    cells = re.findall("<t[hd][ >](?:[^<>]*>)?([^<]*)", page)
    assert {word for cell in cells for word in re.findall(r"\b[a-z]+_\w+\b", cell)} <= {"n_trees"}
    assert not re.findall("[a-z]{3}", " ".join(re.findall("<th [^>]*>([^<]*)", page)))


def test_figures_that_cross_to_a_worker_and_back_are_the_same():
    def elsewhere(function, names):
        with speaking("en"):
            return [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(name))) for name in names]

    tables = run(SMALL | {"m": 20})._tables
    with speaking("zh"):
        assert report.files(tables, (), "c.yaml", map=elsewhere) == report.files(tables, (), "c.yaml")


def test_the_command_prints_the_table_then_the_folder_then_the_verdicts(only):
    only("excess_risk")
    Path("my run.yaml").write_text(SMALL_YAML + "diagnostics: false\n")
    done = invoke("simulate", "my run.yaml", "--jobs", 1)
    numbers, verdicts = done.stdout.split(str(Path("results/my run/report.html")))
    assert re.search(r"random_forest +60 ", numbers)
    assert re.search(r"random_forest +consistent", verdicts)


def test_init_never_overwrites_and_list_names_everything():
    assert invoke("init").exit_code == 0
    assert invoke("simulate", "config.yaml", "--dry-run").exit_code == 0
    Path("config.yaml").write_text("mine")
    assert invoke("init").exit_code == 2
    assert Path("config.yaml").read_text() == "mine"
    assert "did you mean schedules" in invoke("init", "schedule").stderr
    assert all(
        word in invoke("list").stdout for word in ("mondrian_forest", "lifetime", "ringnorm", "sigmoid", "infinity")
    )
