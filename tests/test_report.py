import re
from pathlib import Path

import pytest
from helpers import SMALL, SMALL_YAML, invoke, run, table

import consist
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
            {"risk", "conditions", "cells"},
        ),
    ],
)
def test_a_run_draws_the_figures_that_it_has_data_for(changes, figures):
    run(SMALL | changes, out=OUT)
    assert {path.stem for path in OUT.glob("*.png")} == figures | {"excess_risk"}
    page = (OUT / "report.html").read_text("utf-8")
    assert page.count("data:image/png") == len(figures) + 1
    assert not re.search(r"""(src|href)="(?!data:)|<script""", page)


def test_a_later_figure_gives_way_to_a_file_of_the_user(capsys):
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


def test_text_stays_text():
    labels = ["<script>alert(1)</script>", "$\\frac{ $", "_hidden", "=1+1", 'a, "b"']
    result = run(
        SMALL | {"title": labels[0] + labels[1], "rules": [{"partition": {"label": x}} for x in labels]}, out=OUT
    )
    consist.report(OUT, format="svg")
    assert "<script" not in (OUT / "report.html").read_text("utf-8") + (OUT / "excess_risk.svg").read_text("utf-8")
    assert [row["curve"] for row in table(OUT / "summary.csv")][::2] == [*labels[:3], "'=1+1", labels[4]]
    assert [text.get_text() for text in result.figures["excess_risk"].legends[0].get_texts()][:5] == labels


def test_a_missing_font_gives_one_warning(monkeypatch, capsys, recwarn):
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    run(SMALL | {"title": "缺字体"}, out=OUT)
    assert capsys.readouterr().err.count("no font") == 1
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_a_font_on_the_machine_fills_in_for_the_default(monkeypatch, capsys):
    stix = fonts.font_manager.findfont("STIXGeneral")  # ships with matplotlib, and has a letter that DejaVu lacks
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [stix])
    figure = run(SMALL | {"title": "𝒜"}).figures["excess_risk"]
    assert figure.texts[0].get_fontfamily() == ["DejaVu Sans", "STIXGeneral"]
    assert "no font" not in capsys.readouterr().err


def test_k_equal_to_m_falls_although_the_theorem_is_silent():
    source = {
        "eta": "0.1 + 0.8*x1",
        "d": 3,
        "m": [100, 1000, 10**4],
        "k": "m",
        "rules": "random_tree",
        "test_points": 256,
    }
    (rate,) = run(source, out=OUT).rates
    assert (rate["conditions"], rate["trend"]) == ("not met", "decreasing")
    page = (OUT / "report.html").read_text("utf-8")
    assert "sufficient, not necessary" in page
    assert "inconsistent" not in page


def test_the_command_prints_a_table_that_ends_with_the_folder():
    Path("my run.yaml").write_text(SMALL_YAML + "diagnostics: false\n")
    done = invoke("simulate", "my run.yaml", "--jobs", 1)
    assert "random_forest" in done.stdout
    assert done.stdout.strip().endswith(str(Path("results/my run/report.html")))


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
