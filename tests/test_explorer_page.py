"""The page as its readers meet it: opened as a file, in a real browser."""

import re

import browsers
import numpy as np
import pytest
from browsers import PHONE, PROJECTOR
from explorer_pages import (
    PICTURES,
    PLOTS,
    SHORT,
    WORDS,
    coloured,
    curves,
    decoded,
    fields,
    fits,
    in_view,
    layers,
    messages,
    pixels,
    visit,
)
from PIL import Image
from reference import CASES
from scipy import ndimage

CONFIG = """
title: <b>我的</b> "课堂" </script><script>document.title = 1</script>
eta: sigmoid(s*(x1 - x2))
params: {s: 6}
d: 2
m: [20, 40]
k: m/5
n_trees: 3
rules: [random_forest: {label: <img src=x>}, partition: {bins: m^0.25}, cart]
"""
MINUS, PLUS, MET, UNMET = "#0b4a8b", "#a63c00", "#cdebdf", "#a3160b"


def table(tab):
    """The rows of the numbers behind the plots."""
    if not tab.one("#numbers", "it.open"):
        tab.click("#numbers summary")
        tab.until("document.querySelector('#rows tr') || document.querySelector('#clear').disabled")
    return tab.all("#rows tr", "[...it.cells].map((cell) => cell.textContent)")


def catch_downloads(tab):
    """Keep each download in `saved`, with the words that the screen and the saved sheet had at that moment."""
    tab.run("""() => {
      const [pen, words] = [CanvasRenderingContext2D.prototype, new WeakMap()];
      const {fillText} = pen;
      let sheet = null;
      pen.fillText = function (text, ...rest) {
        if (this.canvas.width === 1920) words.set((sheet = this.canvas), [...(words.get(sheet) ?? []), text]);
        fillText.call(this, text, ...rest);
      };
      HTMLAnchorElement.prototype.click = function () {
        const shown = [...document.querySelectorAll("h2, .value, dd, .key span, .key b, .remark")];
        const screen = shown.filter((it) => it.offsetParent).map((it) => it.textContent);
        window.saved = {url: this.href, name: this.download, sheet: words.get(sheet), screen};
      };
    }""")


def download(tab):
    tab.until("window.saved")
    return tab.run("() => [saved, (saved = null)][0]")


@pytest.mark.parametrize(("lang", "size"), [("en", PROJECTOR), ("zh", PHONE)], ids=["en-projector", "zh-phone"])
def test_every_control(tab, lang, size):
    visit(tab, config=f"{CONFIG}lang: {lang}", size=size)
    tab.run("""() => ["click", "input", "change"].forEach((kind) => addEventListener(kind, ({target}) =>
      target.closest("button, input, select, summary")?.setAttribute("data-used", ""), true))""")
    seen = [pixels(tab)]

    def changes():
        seen.append(pixels(tab))
        assert seen[-1] != seen[-2]
        fits(tab)

    assert tab.text("#title") == tab.run("() => document.title") == CONFIG.splitlines()[1].removeprefix("title: ")
    assert tab.text("#play") == WORDS["play"][lang]
    assert fields(tab).items() >= {"eta": "sigmoid(6*(x1 - x2))", "m": "20", "size": "m/5", "trees": "3"}.items()
    assert tab.all("#curve option", "it.text")[0] == "<img src=x>"

    empty = pixels(tab, "excess")
    tab.play()
    assert in_view(tab, "#excess-plot")
    assert [row[:2] for row in table(tab)] == [["<img src=x>", "20"], ["<img src=x>", "40"]]
    catch_downloads(tab)
    tab.click("#save")
    assert download(tab)["name"] == "consist-random_forest-m40.png"
    assert pixels(tab, "excess") != empty
    tab.click("#clear")
    assert table(tab) == []

    tab.choose("#curve", "1")
    changes()
    assert tab.text("#size-name") == WORDS["size_bins"][lang]
    for scene in "question", "few", "many", "root", "forest", "nearest", "config", "grow":
        tab.click(f"#scene-{scene}")
        changes()
        assert tab.all("#scenes [aria-pressed=true]", "it.id") == [f"scene-{scene}"]
        assert scene == "config" or tab.text("#story") == WORDS[f"story_{scene}"][lang]
    for cells in 2, 3:
        tab.click("#step")
        changes()
        assert tab.text("#rule-value") == WORDS["of_cells"][lang].format(cells=cells)

    for control in "tie", "rule-partition", "rule-knn", "rule-random_tree", "rule-random_forest":
        tab.click(f"#{control}")
        changes()
    for slider in "#exponent", "#m-slider", "#size-slider", "#trees-slider":
        tab.press(slider, "ArrowRight")
        changes()
    assert not fields(tab)["tie"]
    for field, text in ("#m", "１，２００"), ("#size", "2√m"), ("#trees", "5"), ("#eta", "（1＋x₂−x₁²）÷2"):
        tab.type(field, text)
        changes()
    assert (tab.text("#m-value"), tab.text("#size-value")) == ("= 1,200", "= 69")
    for button in "#bootstrap", "#resample":
        tab.click(button)
        changes()
    tab.click("#truth-plot", 0.4, 0.3)
    changes()
    tab.press("#error-plot", "Shift+ArrowDown")
    changes()
    tab.choose("#problem", "ripley")
    changes()
    for d in 1, 2:
        tab.click(f"#d-{d}")
        changes()

    for figure in PICTURES + PLOTS:
        small = tab.box(f"#{figure}-plot")["height"]
        tab.click(f"#{figure}-zoom")
        assert tab.box(f"#{figure}-plot")["height"] > 1.5 * small
        assert in_view(tab, f"#{figure}-plot")
        fits(tab)
        tab.press(f"#{figure}-zoom", "Escape")
        assert in_view(tab, f"#{figure}-plot")
    tab.click("#help summary")
    tab.click("#lang")
    assert tab.text("#play") == WORDS["play"]["en" if lang == "zh" else "zh"]
    fits(tab)
    assert tab.all(":is(button, input, select, summary):not([data-used])", "it.outerHTML") == []


def test_what_play_reports_covers_the_reference_value(tab):
    (case,) = (case for case in CASES if case.parameters == {"bins": 7})
    visit(tab, config=f"eta: {case.eta}\nd: 1\nm: [10, {case.m}]\nrules: [partition: {{bins: 7}}]")
    table(tab)
    # A pause at the first result, which must lose or repeat nothing.
    tab.run("""() => new Promise((done) => {
      const [rows, play] = ["rows", "play"].map((id) => document.getElementById(id));
      const watch = new MutationObserver(() => rows.firstChild && done(play.click(), watch.disconnect()));
      watch.observe(rows, {childList: true});
      play.click();
    })""")
    tab.settle()
    assert tab.text("#play") == "Play"
    tab.play()
    replicates, mean, error, low, high, diameter = map(float, table(tab)[-1][2:8])
    assert abs(mean - case.excess) <= 4 * error
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.2)
    assert (replicates, diameter) == (500, 0.143)


def test_pointing_shows_the_cell_and_its_numbers(tab):
    visit(tab, "problem=parabola&eta=x1&k=3&m=1000&x1=0.3&x2=0.9")
    shown = {name: tab.text(f"#at-{name}") for name in ("cell", "diameter", "mean", "eta")}
    assert shown == {"cell": "[0.00, 0.50] × [0.50, 1.00]", "diameter": "0.71", "mean": "0.25", "eta": "0.30"}
    assert abs(int(tab.text("#at-count")) - 250) <= 4 * (1000 * 3 / 16) ** 0.5
    for selector, mean in ("#rule-plot", "0.75"), ("#story", "0.25"):
        tab.point(selector, 0.7, 0.7)
        tab.until(f"document.querySelector('#at-mean').textContent === '{mean}'")


def test_the_page_answers_while_it_works_at_its_limits(tab):
    visit(tab, "rule=random_forest")
    for slider in "#trees-slider", "#m-slider", "#exponent":
        tab.one(slider, "it.focus()")
        tab.key("End")
    tab.until("document.querySelector('#size-warning').textContent.includes('5,000')")
    tab.point("#lang", click=True)
    tab.until("document.querySelector('#play').textContent === '播放'")
    tab.click("#rule-partition")  # 500 trees on a million points are given up
    assert tab.text("#rule-value") == "1,000,000 个单元格"


# What is drawn is what is counted


def drawn_points(tab):
    """Find the points of the enlarged rule by their colours, as (x1, x2, label). A hollow one has the label NaN."""
    picture, marks, top = layers(tab)
    opaque = np.asarray(picture)[..., 3] > 0
    across, down = (np.flatnonzero(opaque.sum(axis) > 0.8 * opaque.sum(axis).max()) for axis in (0, 1))
    for layer in marks, top:
        picture.alpha_composite(layer)
    found = []
    for label, colour in (0, MINUS), (1, PLUS), (np.nan, "#ffffff"):
        solid = ndimage.binary_erosion(coloured(picture, colour) & coloured(top, colour))  # so not a rim or a ring
        spots, count = ndimage.label(solid, np.ones((3, 3)))
        for row, column in ndimage.center_of_mass(solid, spots, range(1, count + 1)):
            found.append(((column - across[0]) / np.ptp(across), (down[-1] - row) / np.ptp(down), label))
    return np.array(found)


def in_cell(tab, points):
    left, right, bottom, top = map(float, re.findall(r"[\d.]+", tab.text("#at-cell")))
    return points[(left < points[:, 0]) & (points[:, 0] < right) & (bottom < points[:, 1]) & (points[:, 1] < top)]


def test_no_label_or_marker_hides_a_point(tab):
    visit(tab, "m=200&k=15&zoom=rule", size=(1280, 1000))
    inside = in_cell(tab, drawn_points(tab))
    assert len(inside) == int(tab.text("#at-count")) == 17
    assert f"{inside[:, 2].mean():.2f}" == tab.text("#at-estimate")

    tab.go("rule=knn&m=200&k=3&x1=0.42&x2=0.28&zoom=rule")
    points, radius = drawn_points(tab), float(tab.text("#at-cell").split()[-1])
    near = points[np.hypot(points[:, 0] - 0.42, points[:, 1] - 0.28) < radius + 0.003]  # give or take two pixels
    assert (len(near), f"{near[:, 2].mean():.2f}") == (3, tab.text("#at-estimate"))


def test_points_that_the_bootstrap_left_out_are_hollow(tab):
    visit(tab, "rule=random_tree&m=30&k=7&bootstrap=true&x1=0.2&x2=0.9&zoom=rule", size=(1280, 1000))
    assert tab.text("#at-count") == "0"
    assert np.isnan(in_cell(tab, drawn_points(tab))[:, 2]).tolist() == [True] * 3
    assert all(WORDS[key]["en"] in tab.text("#rule-keys") for key in ("point_left_out", "point_repeated"))


def test_step_adds_one_cut_to_the_tree_on_screen(tab):
    visit(tab)
    for rule, value in ("random_tree", "{} cells"), ("random_forest", "25 trees of {} cells"):
        tab.go(f"rule={rule}")
        assert tab.text("#rule-value") == value.format(78)
        tab.click("#step")
        assert tab.text("#rule-value") == value.format(79)
        assert "m^0.7" in tab.text("#status")
        tab.back()
        assert (tab.value("#size"), tab.text("#status")) == ("m^0.7", "")


def test_step_marks_its_cut_or_says_that_it_is_outside(tab):
    visit(tab, "problem=ripley&rule=random_tree&m=200&k=0")
    outside = []
    for _ in range(14):
        tab.press("#step", "Enter")
        outside.append(WORDS["cut_outside"]["en"] in tab.text("#rule-keys"))
        assert outside[-1] == (pixels(tab)[1][2] == 0)  # the layer of marks is blank
    assert set(outside) == {True, False}


def test_every_field_applies_without_enter(tab):
    visit(tab, "rule=random_forest&m=50&k=3&trees=2")
    for field, key, text in ("size", "k", "15"), ("m", "m", "200"), ("trees", "trees", "7"), ("eta", "eta", "x1"):
        before = pixels(tab)
        tab.type(f"#{field}", text, enter=False)
        tab.until(f"new URLSearchParams(location.hash.slice(1)).get('{key}') === '{text}'")
        tab.settle()
        assert pixels(tab) != before
    assert tab.text("#rule-value") == "7 trees of 16 cells"


def test_a_saved_picture_waits_for_the_fit_and_has_all_that_is_on_screen(tab):
    visit(tab, "m=2000&k=8&trees=30")
    catch_downloads(tab)
    tab.run("() => ['rule-random_forest', 'save'].forEach((id) => document.getElementById(id).click())")
    whole = download(tab)
    assert whole["sheet"][0] == "Forest of 30, k = 8 · m = 2,000"
    assert "30 trees of 9 cells" in whole["sheet"]
    assert all(coloured(decoded(whole["url"]), colour).sum() > 500 for colour in (MET, UNMET))

    tab.click("#rule-zoom")
    tab.click("#save")
    enlarged = download(tab)
    assert {"x", "Ω(x) in each tree", tab.text("#at-count")} <= set(enlarged["sheet"])
    assert "The truth" not in enlarged["sheet"]
    for saved in whole, enlarged:
        assert set(saved["screen"]) - {""} <= set(saved["sheet"])


def test_the_browser_receives_the_saved_picture(browser):
    if browsers.kind() == "webkit":
        pytest.skip("WebDriver has no command for downloads")
    tab = browsers.new_tab(browser)  # in its own window, since Firefox's list of downloads takes the keyboard
    visit(tab, "m=50")
    with tab.page.expect_download() as started:
        tab.click("#save")
    with Image.open(started.value.path()) as picture:
        assert picture.width == 1920
        assert len(picture.getcolors(10**6)) > 1000
    tab.context.close()


def test_each_condition_belongs_to_a_named_curve(tab):
    visit(tab, config=SHORT)
    for schedule in "8", "m", "m^0.5":
        tab.type("#size", schedule)
        tab.play()
    assert curves(tab) == [
        ["Histogram, k = 8", "✗ k ↛ ∞", "✓ k/m → 0"],
        ["Histogram, k = m", "✓ k → ∞", "✗ k/m ↛ 0"],
        ["Histogram, k = m^0.5", "✓ k → ∞", "✓ k/m → 0"],
    ]
    tab.click("#count-zoom")
    assert [marks for _, *marks in curves(tab)] == [["✓ k/m → 0"], ["✗ k/m ↛ 0"], ["✓ k/m → 0"]]
    assert "one sample" not in tab.text("#curve-keys")
    assert tab.one("#curve-keys", "parseFloat(getComputedStyle(it).fontSize)") >= 18
    assert not re.search("[✓✗]", "".join(tab.all("figure", "it.textContent")))


def test_a_curve_with_no_error_lies_level_at_zero(tab):
    visit(tab, config="eta: x1 > 0.5\nd: 1\nm: [100, 3000]\nrules: [partition: {bins: 2}]")
    tab.play()
    assert [row[3] for row in table(tab)] == ["0", "0"]
    assert WORDS["no_error_seen"]["en"] in tab.text("#curve-keys")
    (plot,) = layers(tab, "excess")
    rows = np.flatnonzero(coloured(plot, "#5e2b97").any(axis=1))
    assert np.ptp(rows) < 0.1 * plot.height


# No work is lost, and no input is ignored


def test_back_returns_to_the_previous_scene_and_spares_a_bookmark(tab):
    visit(tab, "m=77")
    scenes = ["few", "many", "grow"]
    for scene in scenes:
        tab.click(f"#scene-{scene}")
    for scene in reversed(scenes):
        assert tab.all("#scenes [aria-pressed=true]", "it.id") == [f"scene-{scene}"]
        tab.back()
    assert (tab.address(), tab.value("#m")) == ("m=77", "77")
    tab.type("#m", "88")
    tab.back()
    assert (tab.address(), tab.value("#m")) == ("m=77", "77")


def test_curves_survive_back_a_stray_key_and_a_reload(tab):
    visit(tab, config=SHORT)
    for cuts in range(5):
        tab.type("#size", str(cuts))
        tab.play()
    played, numbers, eta = curves(tab), table(tab), tab.value("#eta")
    colours = tab.all("#curve-keys .key:has(b) canvas", "it.toDataURL()")
    assert len(played) == len(set(colours)) == 5
    for stray in " ", "+", "":
        tab.type("#eta", eta + stray)
        assert curves(tab) == played
    tab.click("#scene-few")
    assert curves(tab) == []
    tab.back()
    assert curves(tab) == played
    tab.reload()
    assert (curves(tab), table(tab)) == (played, numbers)
    tab.open("page.html")  # from another page
    assert curves(tab) == played


def test_a_typed_eta_survives_a_change_of_dimension_or_problem(tab):
    visit(tab, "m=50")
    tab.type("#eta", "x1^2")
    tab.click("#d-1")
    assert fields(tab).items() >= {"eta": "x1^2", "d": "1", "problem": "typed"}.items()
    assert tab.text("#at-eta") == f"{0.56**2:.2f}"
    tab.choose("#problem", "ramp")
    assert tab.value("#eta") == "0.2 + 0.75*x"
    tab.choose("#problem", "typed")
    assert tab.value("#eta") == "x1^2"


def test_the_address_takes_what_the_fields_take(tab):
    visit(tab, "m=20")
    for address, place, text in [
        ("rule=knn&k=5", "#rule-value", "5 nearest"),
        ("rule=knn&neighbours=6", "#rule-value", "6 nearest"),
        ("m=10,000&k=m/100", "#size-value", "= 100"),
        ("m=10^3&k=m/100", "#size-value", "= 10"),
        ("rule=forest&k=1,000&n_trees=2", "#rule-value", "2 trees of 1,001 cells"),
        ("problem=disc&m=20", "#problem :checked", "A disc"),
        ("rule=tree&bootstrap=1", "#at-count-name", "N(x), with repeats"),
        ("rule=tree&k=0.0", "#rule-value", "one cell"),
        ("d=1&eta=0.25+x1/2&x1=0.9", "#at-eta", "0.70"),
    ]:
        tab.go(address)
        assert (tab.text(place), messages(tab), tab.address()) == (text, {}, address)


def test_the_address_says_what_it_did_not_understand(tab):
    visit(tab, "m=20")
    for address, place, words in [
        ("m=2000000", "m-mistake", ["1,000,000"]),
        ("rule=forest&trees=1000", "trees-mistake", ["500"]),
        ("trees=1000", "address-notes", ["trees", "no effect"]),
        ("size=5&m=20&m=30", "address-notes", ["size", "neighbors", "twice"]),
        ("rule=cart&problem=__proto__&lang=fr", "address-notes", ["rule=cart", "__proto__", "lang=fr", "knn"]),
        ("x1=NaN&zoom=page&seed=0.5&d=3", "address-notes", ["x1=NaN", "zoom=page", "seed=0.5", "d=3"]),
    ]:
        tab.go(address)
        assert (list(messages(tab)), tab.address()) == ([place], address)
        assert all(word in messages(tab)[place] for word in words)
    tab.click("#resample")
    assert messages(tab) == {}


def test_addresses_of_release_0_2_0_give_their_pictures(tab):
    visit(tab, "eta=0.1%20%2B%200.8*x1&rule=random_forest&m=200&k=m%5E0.6&trees=5&bootstrap=true&seed=3&x1=0.3&lang=zh")
    assert messages(tab) == {}
    old = ["5 棵树 × 25 格", "超额风险 ≈ 0.015", "42"]  # as that release's page shows them
    assert [tab.text(place) for place in ("#rule-value", "#error-value", "#at-count")] == old
    visit(tab, "problem=wave&k=8&bins=", config=SHORT.replace("k: 3", "bins: 4"))
    assert (tab.text("#rule-value"), messages(tab)) == ("9 cells", {})


# Messages


def test_a_mistake_is_named_never_run_and_goes_with_its_cause(tab):
    visit(tab, "rule=random_forest&trees=2&m=50")
    good, start = pixels(tab), fields(tab)
    for field, text, complaint in [
        ("eta", "2*x1", "η is 2 at"),
        ("eta", "sin(2*pi*x1)", "η is -1 at"),
        ("eta", "sqrt(x1 - 0.5)", "no value"),
        ("eta", "x3", "use x1 and x2"),
        ("eta", "0,5", "as in 0.5"),
        ("eta", "alert(document.title)", "not a name"),
        ("eta", "<img src=x onerror=alert(1)>", "no single ="),
        ("eta", "0.5（x1＋x2）", "side by side"),
        ("eta", "20% + 0.6*x1", "remainder"),
        ("eta", "", "stops too soon"),
        ("size", "-1", "at least 0"),
        ("size", "log(-m)", "no value"),
        ("size", "x1", "formula in m"),
        ("m", "abc", "in digits"),
        ("m", "一千", "in digits"),
        ("trees", "1e9", "1 to 500"),
    ]:
        tab.type(f"#{field}", text)
        assert list(messages(tab)) == [f"{field}-mistake"]
        assert complaint in tab.text(f"#{field}-mistake")
        assert (tab.value(f"#{field}"), tab.all("#play, #save, #step", "it.disabled")) == (text, [True] * 3)
        tab.type(f"#{field}", start[field])
        assert (messages(tab), pixels(tab)) == ({}, good)


def test_each_field_has_its_own_message(tab):
    visit(tab, "m=50")
    for field, text, places in [
        ("eta", "2*x1", {"eta-mistake"}),
        ("size", "m^", {"eta-mistake", "size-mistake"}),
        ("eta", "x1", {"size-mistake"}),
        ("size", "m^2/3", {"size-warning"}),
        ("size", "n", {"size-mistake"}),
    ]:
        tab.type(f"#{field}", text)
        assert messages(tab).keys() == places
    tab.go("rule=knn&k=0")
    assert "at least 1" in messages(tab)["size-mistake"]


def test_a_single_point_without_a_value_is_no_mistake(tab):
    visit(tab, "eta=0.5+0.4*(x1-0.5)/abs(x1-0.5)&x1=0.51&m=50")
    tab.press("#truth-plot", "ArrowLeft")
    assert (tab.text("#at-eta"), messages(tab), tab.one("#play", "it.disabled")) == ("no value", {}, False)


# A class's own page


def test_a_config_keeps_its_labels_brackets_and_sizes(tab):
    rules = "rules: [knn: {max_m: 100}, random_forest: {label: 自助森林, bootstrap: true, n_trees: 2, k: (m^2)/3}]"
    visit(tab, config=f"eta: x1\nd: 1\nm: [10, 100, 120]\n{rules}")
    tab.play()
    assert [row[1] for row in table(tab)] == ["10", "100"]
    tab.choose("#curve", "1")
    assert (tab.value("#size"), messages(tab), tab.text("#omissions")) == ("(m^2)/3", {}, "")
    tab.click("#play")
    assert curves(tab)[1][0] == "自助森林"


def test_play_names_a_size_of_the_config_that_it_cannot_take(tab):
    visit(tab, config="eta: x1\nd: 1\nm: [5, 2000]\nrules: [partition: {k: m^2}]")
    tab.play()
    assert [row[1] for row in table(tab)] == ["5"]
    assert "leaves out m = 2,000" in tab.text("#status")


def test_curves_that_differ_only_in_their_engine_can_both_be_chosen(tab):
    visit(tab, config="eta: x1\nd: 1\nm: 20\nrules: [partition, partition: {engine: cells}, knn]")
    for chosen in "1", "2":
        tab.press("#curve", "ArrowDown")
        tab.reload()
        assert tab.value("#curve") == chosen


def test_the_page_warns_as_the_command_does(tab):
    visit(tab, "k=m^1/2+1", config="eta: x1 > 170\nmarginal: {normal: [170, 6]}\nd: 1\nm: 50\nrules: partition")
    assert "m^(1/2)" in tab.text("#size-warning")
    assert "standardise" in tab.text("#omissions")


def test_a_chinese_page_has_no_english_names(tab):
    rules = "rules: [partition: {bins: 3}, random_tree, random_forest, knn, mondrian_forest]"
    visit(tab, config=f"lang: zh\ntitle: 作业\neta: x1\nd: [2, 5]\nm: 20\n{rules}")
    tab.play()
    table(tab)
    text = tab.run("() => document.body.innerText") + "".join(tab.all("option", "it.text"))
    assert set(re.findall("[A-Za-z_]{3,}", text)) <= {"consist", "explore", "Mondrian"}
    assert tab.text("#omissions").count("d=5") == 5


# Phones, projectors and the keyboard


def test_nothing_overflows_at_any_width_in_either_language(tab):
    """A forest has the longest row at x, and the neighbours have the longest label."""
    visit(tab, config=CONFIG)
    for lang in "en", "zh":
        for rule in "forest&bootstrap=true&trees=100&k=m^0.6", "knn&k=m^(4/(d+4))":
            tab.go(f"rule={rule}&m=50&lang={lang}")
            for size in (320, 568), PHONE, (600, 900), (730, 900), (900, 600), (1024, 768), PROJECTOR:
                tab.resize(*size)
                tab.settle()
                fits(tab)


@pytest.mark.parametrize("size", [(320, 568), PHONE], ids=str)
def test_on_a_phone_the_problem_is_beside_its_pictures(tab, size):
    visit(tab, config=CONFIG, size=size)
    assert tab.box("#rule-plot")["bottom"] - tab.box("#curve")["top"] < size[1] - tab.box("#actions")["height"]
    tab.click("#error-zoom")
    assert in_view(tab, "#error-plot")


@pytest.mark.parametrize("size", [PHONE, PROJECTOR], ids=str)
def test_an_enlarged_figure_hides_neither_play_nor_step(tab, size):
    visit(tab, "rule=knn&k=2*m&zoom=truth", size=size)
    tab.play()
    assert (tab.text("#status"), in_view(tab, "#status")) == (WORDS["nothing_to_play"]["en"], True)
    tab.go("zoom=excess")
    tab.click("#play")
    assert ("replicates" in tab.text("#status"), in_view(tab, "#status")) == (True, True)
    tab.click("#scene-grow")
    tab.click("#step")
    assert in_view(tab, "#rule-plot")


def test_enlarged_points_on_a_line_stay_apart(tab):
    visit(tab, "d=1&m=200&zoom=truth")
    top = layers(tab, "truth")[-1]
    assert sum(ndimage.label(coloured(top, colour))[1] for colour in (MINUS, PLUS)) >= 190


def test_the_keyboard_reaches_play_soon_and_every_control_in_the_end(tab):
    visit(tab, "rule=random_forest&m=50&k=14")
    tab.run("() => { window.reached = []; addEventListener('focusin', ({target}) => reached.push(target.id)); }")
    wanted = tab.all(
        ":is(input:not([type=radio]), select, .plot[tabindex], main button):not(:disabled, #curve)", "it.id"
    )
    while "count-zoom" not in (reached := tab.run("() => reached")):
        assert len(reached) < 40
        tab.key("Tab")
    assert reached.index("play") < 4
    assert set(wanted) <= set(reached)

    tab.press("#scene-question", "ArrowRight")
    assert tab.run("() => document.activeElement.id") == "scene-few"
    tab.press("#size-slider", "ArrowLeft")
    assert tab.value("#size") == "12"
