"""What the figures show, how they are styled, and their fonts however they are saved."""

import io
import math
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import openpyxl
import pytest
from helpers import ROOT, SMALL, invoke, run
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.text import Text
from PIL import Image

import consist
from consist.output import figures
from consist.output.figures import fonts
from consist.output.figures.sheet import render
from consist.output.figures.styles import COLOURS

OUT = Path("out")
GRID = SMALL | {"rules": ["partition"]}
chinese = pytest.mark.skipif(not fonts.covering(frozenset("树")), reason="no font on this machine has Chinese")


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def dashed(axes):
    return [line for line in axes.lines if line.is_dashed()]


def test_the_proofs_pictures_draw_the_textbooks_bounds(only):
    only("risk", "cell_counts", "depth_and_side")
    m, k = np.array([100, 400]), np.array([10, 20])
    source = {"eta": "x1", "d": 3, "m": m, "k": "m^0.5", "rules": "random_tree", "diagnostics": True}
    result = run(SMALL | source)
    (axes,) = result.figures["risk"].axes
    assert axes.get_yscale() == "linear"
    assert dashed(axes)[0].get_ydata() == pytest.approx([0.25, 0.25])
    assert list(axes.lines[0].get_ydata()) == [row["risk"] for row in result.summary]
    for axes, t in zip(result.figures["cell_counts"].axes, (1, 10, 100), strict=True):
        assert dashed(axes)[0].get_ydata() == pytest.approx(t * (k + 1) / (m + 1))
    side = [math.prod(1 - 1 / (12 * i) for i in range(1, n + 1)) for n in k]
    for axes, bound in zip(result.figures["depth_and_side"].axes, (np.log(k), np.log(k) + 1, side), strict=True):
        assert dashed(axes)[0].get_xydata() == pytest.approx(np.transpose([k, bound]))


def test_lemma_6_4_is_drawn_against_its_bound(only):
    only("lemma_6_4")
    source = {"eta": 0.1, "d": 1, "m": [4, 25], "k": 0, "rules": "random_tree", "diagnostics": True}
    (axes,) = run(SMALL | source).figures["lemma_6_4"].axes
    assert dashed(axes)[0].get_ydata() == pytest.approx([0.3 / 2, 0.3 / 5])


def test_a_single_m_has_no_empty_slopes_and_no_hidden_bars(only):
    only("excess_risk")
    result = run(SMALL | {"m": 20}, out=OUT)
    assert "slope" not in repr(result)
    assert "consistent" in repr(result)
    assert "slope_low" not in (OUT / "report.html").read_text("utf-8")
    bars = [bar.get_segments()[0] for bar in result.figures["excess_risk"].axes[0].collections]
    assert len({bar[0, 0] for bar in bars}) == 3


def test_a_curve_keeps_its_marker_and_a_sweep_is_wider_than_tall(only):
    only("excess_risk", "differences", "excess_by_k")
    figures = run(SMALL | {"k": [2, 4], "baseline": "partition", "rules": ["partition", "random_tree"]}).figures

    def looks(legend):
        pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
        return {text.get_text(): (line.get_marker(), line.get_color()) for text, line in pairs}

    first, second = (looks(figures[name].legends[0]) for name in ("excess_risk", "differences"))
    assert all(first[name] == second[name] for name in ("random_tree k=2", "random_tree k=4"))
    assert figures["excess_by_k"].get_figwidth() > figures["excess_by_k"].get_figheight()


@pytest.mark.parametrize(("style", "width"), [("column", 3.3), ("slides", 40 / 3)])
def test_a_style_holds_all_its_text_at_its_size(only, no_figures, style, width):
    only("excess_risk", "conditions", "cells")
    rules = [{"partition": {"label": "a long label that will not fit on one line of a narrow legend"}}, "random_forest"]
    run(SMALL | {"d": 2, "rules": rules, "title": "A title " * 12, "diagnostics": True}, out=OUT)
    for figure in consist.report(OUT, style=style).figures.values():
        figure.draw_without_rendering()
        box, (across, down) = figure.get_tightbbox(), figure.get_size_inches()
        assert across == pytest.approx(width)
        assert style == "column" or across / down == pytest.approx(16 / 9)
        assert min(box.x0, box.y0, across - box.x1, down - box.y1) > -0.01
        smallest = min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text())
        assert smallest >= {"column": 6, "slides": 14}[style]


def test_the_command_takes_a_width_no_title_formulas_and_a_users_style(only):
    only("excess_risk")
    run(GRID | {"title": "Heading", "rules": [{"partition": {"label": r"$\alpha$"}}]}, out=OUT)
    Path("mine.mplstyle").write_text("axes.prop_cycle: cycler(color=['123456'])\nsvg.fonttype: none\n")
    words = "report", OUT, "--out", "paper", "--format", "svg", "--format", "pdf", "--style", "mine.mplstyle"
    assert invoke(*words).exit_code == 0
    plain = Path("paper/excess_risk.svg").read_text("utf-8")
    assert invoke(*words, "--width", 4, "--no-title", "--math").exit_code == 0
    asked = Path("paper/excess_risk.svg").read_text("utf-8")
    assert "#123456" in asked
    assert ("Heading" in plain, "Heading" in asked) == (True, False)
    assert (r">$\alpha$</text>" in plain, r">$\alpha$</text>" in asked) == (True, False)
    assert re.search(rb"MediaBox \[ 0 0 288 ", Path("paper/excess_risk.pdf").read_bytes())


def test_a_bad_style_or_formula_is_named_and_changes_no_figure(only):
    only("excess_risk")
    run(GRID | {"title": r"$\nothing$"}, out=OUT)
    before = (OUT / "excess_risk.png").read_bytes()
    for words, cause in {
        "--style colum": "did you mean column", "--style no.mplstyle": "no.mplstyle", "--width 0": "2 to 50",
        "--math --format tex": r"\nothing",
    }.items():  # fmt: skip
        done = invoke("report", OUT, *words.split())
        assert (done.exit_code, cause in done.stderr) == (2, True), words
    assert (OUT / "excess_risk.png").read_bytes() == before
    assert not list(OUT.glob("*.tex"))


def _pages(figure, file):
    with PdfPages(file) as pages:
        pages.savefig(figure)


@pytest.mark.parametrize("core", [False, True])
def test_no_way_of_saving_gives_type_3_or_core_fonts(only, core):
    only("excess_risk")
    ways = [
        _pages,
        lambda figure, file: figure.savefig(file, format="pdf"),
        lambda figure, file: figure.savefig(file, format="eps"),
        lambda figure, file: figure.canvas.print_figure(file, format="pdf"),
    ]
    with matplotlib.rc_context({"pdf.use14corefonts": core, "ps.useafm": core, "pdf.fonttype": 3, "ps.fonttype": 3}):
        figure = run(GRID | {"title": "η̂"}).figures["excess_risk"]
        for save in ways:
            save(figure, file := io.BytesIO())
            assert not re.search(rb"/Type3|FontType 3|Helvetica", file.getvalue())


@chinese
@pytest.mark.skipif(not shutil.which("mutool"), reason="needs mutool, from MuPDF")
def test_mupdf_shows_chinese_and_symbols_as_the_png_does(only):
    only("excess_risk")
    with matplotlib.rc_context({"pdf.use14corefonts": True}):
        figure = run(GRID | {"title": "随机树的一致性 η̂ − Ω"}, lang="zh").figures["excess_risk"]
        Path("f.pdf").write_bytes(render(figure, "pdf"))
    subprocess.run(["mutool", "draw", "-q", "-r", "200", "-o", "f.png", "f.pdf"], check=True, capture_output=True)
    assert "样本量 m" in texts(figure)

    def ink(file):
        """Of the title, in eight slices."""
        dark = 255 - np.array(Image.open(file).convert("L"), float)[:45]
        used = np.flatnonzero(dark.max(axis=0) > 100)
        return [part.sum() for part in np.array_split(dark[:, used[0] : used[-1]], 8, axis=1)]

    assert ink("f.png") == pytest.approx(ink(io.BytesIO(render(figure, "png"))), rel=0.3)


def test_without_a_font_no_box_is_drawn(only, monkeypatch, capsys, recwarn):
    only("excess_risk")
    monkeypatch.setattr(fonts, "covering", lambda characters: [])
    source = {"title": "标题", "rules": [{"partition": {"label": "划分机制"}}]}
    figure = run(GRID | source, lang="zh").figures["excess_risk"]
    render(figure, "png")
    assert {"partition", "sample size m"} <= set(texts(figure))
    assert not re.search("[一-鿿?]", "".join(texts(figure)))
    assert "fonts-noto-cjk" in capsys.readouterr().err
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@chinese
def test_a_line_with_a_formula_loses_neither_chinese_nor_symbols(only, no_figures, caplog):
    only("excess_risk")
    run(GRID | {"title": "树 η̂ hₘ ½ $x^2$ " + "很长的标题，" * 7}, out=OUT)
    figure = consist.report(OUT, style="column", math=True).figures["excess_risk"]
    figure.draw_without_rendering()
    assert "glyph" not in caplog.text
    assert figure.texts[0].get_window_extent().width < figure.bbox.width


@pytest.mark.parametrize("m", [20, [20, 40]])
@pytest.mark.parametrize("values", [4, 10])
def test_every_curve_of_a_sweep_has_its_own_colour_and_marker(only, m, values):
    only("excess_risk")
    source = {"eta": "0.5 + s*(x1 - 0.5)", "m": m, "params": {"s": np.linspace(0.1, 0.1 * values, values)}}
    result = run(SMALL | source | {"rules": ["partition", "knn"]})
    (legend,) = result.figures["excess_risk"].legends
    lines = legend.legend_handles[: 2 * values]
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == 2 * values
    assert m == 20 or legend.handlelength > 4  # two whole dashes show on each side of the marker
    assert "knn s=0.30000000000000004" in [row["curve"] for row in result.summary]
    assert "knn s=0.3" in texts(legend)


def test_a_png_keeps_the_exact_colours_of_lines_and_pale_bands(only):
    only("excess_risk")
    result = run(SMALL | {"k": [1, 2, 4]}, out=OUT)
    files = OUT / "excess_risk.png", io.BytesIO(render(result.figures["excess_risk"], "png"))
    ours, full = (np.asarray(Image.open(file).convert("RGB"), int) for file in files)
    error = np.abs(ours - full).max(axis=2)
    assert (ours[0, 0] == 255).all()
    assert np.mean(error > 8) < 0.01  # only the smoothed edges of lines have rare colours
    assert all((ours == list(bytes.fromhex(colour[1:]))).all(axis=2).any() for colour in COLOURS[:3])


def test_under_squared_loss_the_picture_shows_the_estimate(only):
    only("cells")
    source = {"eta": "x1", "d": 1, "m": 40_000, "loss": "squared", "rules": {"partition": {"bins": 4}}}
    x, estimate = run(SMALL | source).figures["cells"].axes[1].lines[1].get_data()
    assert estimate == pytest.approx((np.floor(4 * x) + 0.5) / 4, abs=4 * (0.25 / 10_000) ** 0.5)
    truth, fit, scale = run(SMALL | source | {"d": 2}).figures["cells"].axes
    assert scale.get_ylim() == (0, 1)
    colours = [len(np.unique(axes.images[0].get_array()[10], axis=0)) for axes in (truth, fit)]
    assert colours[0] > 100
    assert colours[1] == 4 + 3  # a row of cells, and the paler edges between them


def test_a_curves_limit_is_drawn_at_its_level(only):
    only("excess_risk")
    source = {"eta": "x1", "d": 1, "rules": {"partition": {"bins": 1}}, "outlook": True}
    (axes,) = run(SMALL | source).figures["excess_risk"].axes
    assert axes.lines[-1].get_ydata() == pytest.approx([0.25, 0.25], rel=0.02)  # one cell is wrong on half the line


def test_close_values_keep_the_digits_that_tell_them_apart(only):
    only("excess_risk")
    figure = run(GRID | {"eta": "s*x1", "params": {"s": [0.712341111, 0.712359999]}}).figures["excess_risk"]
    assert {"partition s=0.7123", "partition s=0.7124"} <= set(texts(figure))


def test_a_font_in_texs_encoding_draws_no_label(only, no_figures):
    only("excess_risk")
    run(GRID, out=OUT)
    figure = consist.report(OUT, style={"font.family": "cmr10"}).figures["excess_risk"]
    assert "cmr10" not in {family for text in figure.findobj(Text) for family in text.get_fontfamily()}


def test_a_formula_takes_latexs_short_names_and_refuses_what_it_cannot_draw(only, no_figures):
    only("excess_risk")
    run(GRID | {"title": r"$k \le m \left(1\right)$"}, out=OUT)
    assert r"$k \leq m \left(1\right)$" in texts(consist.report(OUT, math=True).figures["excess_risk"])
    if fonts.covering(frozenset("树")):
        run(GRID | {"title": r"$\text{树}_k$"}, out=OUT)
        with pytest.raises(consist.ConfigError, match="outside the dollars"):
            consist.report(OUT, math=True).figures  # noqa: B018


def test_a_missing_symbol_is_not_blamed_on_chinese(only, monkeypatch, capsys):
    only("excess_risk")
    monkeypatch.setattr(fonts, "covering", lambda characters: [])
    assert "trees ?" in texts(run(GRID | {"title": "trees 🌲"}).figures["excess_risk"])
    assert "becomes ?" in capsys.readouterr().err


@pytest.mark.parametrize("style", [(), "slides", "column"])
def test_the_name_of_the_bayes_risk_stays_inside_its_panel(only, no_figures, style):
    only("risk")
    run(SMALL | {"eta": "0.5 + s*(x1 - 0.5)", "params": {"s": [0.2, 0.5, 0.8, 1]}}, out=OUT)
    figure = consist.report(OUT, style=style).figures["risk"]
    figure.draw_without_rendering()
    for axes in figure.axes:
        assert axes.texts[0].get_window_extent().y0 >= axes.bbox.y0


def test_a_real_response_shows_f_and_its_estimate_with_all_their_digits(only):
    only("cells", "excess_risk", "error_split", "lemma_6_4")
    source = {"f": "1e6 + x1", "noise": 0, "d": 1, "m": [20, 4000], "rules": {"partition": {"bins": 2}}}
    drawn = run(SMALL | {"eta": None, "diagnostics": True} | source, out=OUT).figures
    (x, f), (_, estimate) = (line.get_data() for line in drawn["cells"].axes[2].lines)
    assert f - 1e6 == pytest.approx(x, abs=1e-6)
    assert estimate - 1e6 == pytest.approx((np.floor(2 * x) + 0.5) / 2, abs=4 * (1 / 48 / 2000) ** 0.5)
    assert set(drawn) == {"cells", "excess_risk", "error_split"}  # Lemma 6.4 is about coins
    assert "η" not in "".join(text for figure in drawn.values() for text in texts(figure))
    assert "η" not in (OUT / "report.html").read_text("utf-8")


def marked_wrong(axes):
    return (axes.images[0].get_array() == (0xB0, 0x24, 0x6E)).all(axis=2)


def test_with_costs_the_picture_marks_mistakes_against_their_threshold(only):
    """One cell votes +1, so it is wrong where η is below 1/(1 + 4)."""
    only("cells")
    source = {"eta": "x1", "d": 1, "m": 1000, "costs": {"false_negative": 4}, "rules": {"partition": {"bins": 1}}}
    figure = run(SMALL | source, out=OUT).figures["cells"]
    assert (marked_wrong(figure.axes[1])[0] == ((np.arange(256) + 0.5) / 256 < 0.2)).all()
    assert "η = 0.2" in texts(figure)
    assert "a false positive costs 1, and a false negative 4" in (OUT / "report.html").read_text("utf-8")


def test_among_classes_the_picture_marks_all_but_the_best(only):
    """One cell predicts the second class, which is the best only where 0.3 < x1 < 0.8."""
    only("cells")
    source = {"classes": ["max(0.9 - x1, 0)", 0.6, "0.75*x1"], "d": 2, "m": 4000, "rules": {"partition": {"bins": 1}}}
    figure = run(SMALL | {"eta": None} | source).figures["cells"]
    x = (np.arange(192) + 0.5) / 192
    assert (marked_wrong(figure.axes[1]) == ((x < 0.3) | (x > 0.8))).all()
    assert {"class 1", "class 2", "class 3"} <= set(texts(figure))


def test_the_error_at_a_point_has_its_slope_and_its_quantiles(only):
    """One cell's estimate is the mean of m standard normals: it is normal, and its squared error is 1/m."""
    only("points")
    source = {"eta": None, "f": 0, "d": 1, "m": [4, 40, 400], "at": [[0.25]], "replicates": 300, "test_points": 16}
    result = run(SMALL | source | {"rules": {"partition": {"bins": 1}}}, out=OUT)
    errors, quantiles = (figure := result.figures["points"]).axes
    m, error = errors.lines[0].get_data()
    assert error == pytest.approx(1 / m, rel=4 * (2 / 300) ** 0.5)
    slope, reach = re.search(r"partition at \(0.25\): slope −(\S+) ± (\S+)", "\n".join(texts(figure))).groups()
    assert abs(float(slope) - 1) < 2 * float(reach) < 0.2
    normal, sorted_estimates = quantiles.lines[0].get_data()
    middle = np.abs(normal) < 1  # where a sample quantile's standard error is under 1.51/√n
    assert sorted_estimates[middle] == pytest.approx(normal[middle], abs=4 * 1.51 / 300**0.5)
    assert normal[[0, -1]] == pytest.approx([-2.88, 2.88], abs=0.02)  # the mean of the largest of 300 normals
    consist.report(OUT, format=["tex", "xlsx"])
    assert {"points", "estimates"} <= set(openpyxl.load_workbook(OUT / "tables.xlsx").sheetnames)
    pages = [(OUT / name).read_text("utf-8") for name in ("report.html", "points.tex")]
    assert all("(0.25)" in text for text in (*pages, repr(result), result._repr_html_()))


@pytest.mark.parametrize("engine", ["sample", "cells"])
def test_bias_and_variance_are_drawn_against_a_sweep_and_against_m(only, engine):
    """On η = x1 a grid of b bins has the squared bias 1/(12b²)."""
    only("bias_variance", "points")
    source = {"eta": "x1", "d": 1, "m": [500, 5000], "loss": "squared", "engine": engine, "bias_variance": True}
    result = run(SMALL | source | {"rules": {"partition": {"bins": [4, 2]}}, "replicates": 16, "at": [[0.3]]})
    assert len(result.figures["points"].axes) == {"sample": 2, "cells": 1}[engine]  # cells has no estimates to sort
    sweep, lowest = result.figures["bias_variance"].axes
    errors = [row["std_error"] for row in result.diagnostics if (row["quantity"], row["m"]) == ("squared_bias", 5000)]
    (bins, total), (_, bias), _ = (line.get_data() for line in sweep.lines)
    assert list(bins) == [2, 4]
    assert bias == pytest.approx(1 / (12 * bins**2), abs=4 * max(errors))
    assert list(total) == [row["excess_risk"] for row in result.summary if row["m"] == 5000][::-1]
    assert (lowest.get_title(), list(lowest.lines[0].get_xdata())) == ("partition bins=4", [500, 5000])


def test_cross_validations_choices_are_drawn_beside_the_best_value(only):
    only("best", "excess_by_k")
    rules = [{"partition": {"k": [{"cv": [1, 3, 7]}, 1, 3]}}, {"partition": {"bins": "best", "engine": "cells"}}]
    result = run(SMALL | {"d": 1, "rules": rules, "replicates": 5, "loss": "squared", "test_points": 16})
    chosen = [[row["chosen"] for row in result.replicates[start : start + 5]] for start in (0, 5)]
    by_cv, by_search = (line for line in result.figures["best"].axes[1].lines if line.get_marker() != "x")
    assert list(by_cv.get_ydata()) == list(np.median(chosen, axis=1))
    assert list(by_search.get_ydata()) == [row["bins"] for row in result.summary[-2:]]
    assert f"median k={np.median(chosen[0]):g} " in repr(result)
    assert list(result.figures["excess_by_k"].axes[0].lines[0].get_xdata()) == [1, 3]


def test_the_manual_lists_every_figure():
    page = (ROOT / "docs/figures.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.M)) == set(figures.FIGURES)


def test_stones_conditions_show_the_largest_weight_of_k_neighbours(only):
    only("stone")
    rules = [{"knn": {"neighbors": "m/10"}}, "partition"]
    *_, largest = run(SMALL | {"rules": rules, "diagnostics": True}).figures["stone"].axes
    (line,) = largest.lines
    assert line.get_xydata() == pytest.approx(np.array([[20, 1 / 2], [60, 1 / 6]]))
