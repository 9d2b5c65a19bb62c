"""The page as its readers meet it: opened as a file, in a real browser."""

from pathlib import Path

import pytest
from chromium import PHONE, PROJECTOR, play, settle
from helpers import invoke
from PIL import Image
from playwright.sync_api import expect
from reference import CASES

from consist.messages import LANGUAGES, catalogue

CONFIG = """
title: <b>我的</b> "课堂" </script><script>document.title = 1</script>
eta: sigmoid(s*(x1 - x2))
params: {s: 6}
d: 2
m: [20, 40, 80]
k: m/5
n_trees: 3
rules: [random_forest: {label: <img src=x>}, partition: {bins: m^0.25}, cart]
"""
WORDS = catalogue("explorer")
PATIENCE = 180_000  # ms; only a page that hangs should fail, however busy the machine is
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def visit(browser):
    """Every test fails on an error in the console, and on any request but for the file and its workers."""
    complaints, contexts = [], []

    def opened(*arguments, size=PROJECTOR, address=""):
        assert invoke("explore", *arguments, "--out", "page.html").exit_code == 0
        uri = Path("page.html").resolve().as_uri()
        context = browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=size == PHONE)
        context.set_default_timeout(PATIENCE)
        contexts.append(context)
        context.on("request", lambda sent: sent.url.startswith((uri, "blob:")) or complaints.append(sent.url))
        context.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error.stack))
        page = context.new_page()
        page.goto(f"{uri}#{address}")
        settle(page)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not complaints


def pixels(page, name="rule"):
    """A digest of what a figure shows."""
    settle(page)
    return page.evaluate(
        """(name) => [...document.querySelectorAll(`#${name} .plot canvas`)].map((canvas) => {
          const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {willReadFrequently: true});
          copy.drawImage(canvas, 0, 0);
          const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
          return new Int32Array(data.buffer).reduce((hash, pixel) => (Math.imul(hash, 31) + pixel) | 0);
        })""",
        name,
    )


def go(page, address):
    page.evaluate("(to) => new Promise((done) => { onhashchange = () => done(); location.hash = to; })", address)
    settle(page)


def type_into(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")
    settle(page)


def fits(page):
    """Nothing sticks out of the page or of its box, and no word lacks its value."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    spilling = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent)"
    assert page.locator("button, .choices span, #probe, .dial").evaluate_all(spilling) == []
    assert not page.evaluate(r"/undefined|NaN|\{\w+/.exec(document.querySelector('#page').innerText)")


@pytest.mark.parametrize(("lang", "size"), [("en", PROJECTOR), ("zh", PHONE)], ids=["en-projector", "zh-phone"])
def test_every_control(visit, lang, size):
    Path("c.yaml").write_text(CONFIG, "utf-8")
    page = visit("c.yaml", "--lang", lang, size=size)
    page.evaluate("""() => ["click", "input"].forEach((kind) => addEventListener(kind, ({target}) =>
      target.closest("button, input, select, summary")?.setAttribute("data-used", ""), true))""")
    seen = [pixels(page)]

    def changes():
        seen.append(pixels(page))
        assert seen[-1] != seen[-2]
        fits(page)

    assert page.inner_text("#title") == page.title() == CONFIG.splitlines()[1].removeprefix("title: ")
    assert page.inner_text("#play") == WORDS["play"][lang]
    assert [page.input_value(f) for f in ("#eta", "#m", "#size", "#trees")] == [
        "sigmoid(6*(x1 - x2))",
        "20",
        "m/5",
        "3",
    ]
    assert "cart" in page.inner_text("#omissions")
    assert page.locator("#curve option").all_text_contents() == ["<img src=x>", "partition"]

    empty = pixels(page, "excess")
    play(page)
    expect(page.locator("#excess-plot")).to_be_in_viewport(ratio=1)
    page.click("#numbers summary")
    expect(page.locator("#rows tr td:nth-child(2)")).to_have_text(["20", "40", "80"])
    with page.expect_download() as download:
        page.click("#save")
    with Image.open(download.value.path()) as picture:
        assert picture.width == 1920
        assert len(picture.getcolors(10**6)) > 1000
    assert pixels(page, "excess") != empty
    page.click("#clear")
    expect(page.locator("#rows tr")).to_have_count(0)

    page.select_option("#curve", "1")
    changes()
    assert page.inner_text("#size-name") == WORDS["size_bins"][lang]
    for scene in "question", "few", "many", "root", "forest", "nearest", "config", "grow":
        page.click(f"#scene-{scene}")
        changes()
        assert page.get_attribute(f"#scene-{scene}", "aria-pressed") == "true"
        assert scene == "config" or page.inner_text("#story") == WORDS[f"story_{scene}"][lang]
    for cells in 2, 3:
        page.click("#step")
        changes()
        assert page.inner_text("#rule-value") == WORDS["of_cells"][lang].format(cells=cells)

    page.check("#tie")
    changes()
    for rule in "partition", "knn", "random_tree", "random_forest":
        page.check(f"#rule-{rule}")
        changes()
    for slider in "#exponent", "#m-slider", "#size-slider", "#trees-slider":
        page.press(slider, "ArrowRight")
        changes()
    expect(page.locator("#tie")).not_to_be_checked()
    for field, text in ("#m", "１，２００"), ("#size", "2√m"), ("#trees", "5"), ("#eta", "（1＋x₂−x₁²）÷2"):
        type_into(page, field, text)
        changes()
    assert (page.input_value("#m"), page.inner_text("#size-value")) == ("1,200", "= 69")
    for button in "#bootstrap", "#resample":
        page.click(button)
        changes()
    (page.tap if size == PHONE else page.click)("#truth-plot", position={"x": 110, "y": 50})
    changes()
    page.press("#error-plot", "Shift+ArrowDown")
    changes()
    for problem in "ripley", "sine":
        page.select_option("#problem", problem)
        changes()

    for figure in "truth", "rule", "error", "excess", "diameter", "count":
        small = page.locator(f"#{figure}-plot").bounding_box()["height"]
        page.click(f"#{figure}-zoom")
        settle(page)
        assert page.locator(f"#{figure}-plot").bounding_box()["height"] > 1.5 * small
        page.keyboard.press("Escape")
        settle(page)
    page.click("#help summary")
    page.click("#lang")
    expect(page.locator("#play")).to_have_text(WORDS["play"]["en" if lang == "zh" else "zh"])
    fits(page)
    unused = page.locator(":is(button, input, select, summary):not([data-used])")
    assert unused.evaluate_all("(controls) => controls.map((control) => control.outerHTML)") == []


@pytest.mark.parametrize("size", [PHONE, (320, 568), PROJECTOR, (1024, 768)], ids=str)
def test_both_languages_fit(visit, size):
    """A forest has the longest readout."""
    page = visit(size=size, address="rule=random_forest&m=50")
    for _ in LANGUAGES:
        fits(page)
        page.click("#lang")
        settle(page)


def test_what_play_reports_covers_the_reference_value(visit):
    (case,) = (case for case in CASES if case.parameters == {"bins": 7})
    Path("c.yaml").write_text(f"eta: {case.eta}\nd: 1\nm: [10, 30, {case.m}]\nrules: [partition: {{bins: 7}}]")
    page = visit("c.yaml")
    page.click("#numbers summary")
    page.click("#play")
    # A pause at the first result, which must lose or repeat nothing.
    page.wait_for_function("() => document.querySelector('#rows tr') && !document.querySelector('#play').click()")
    expect(page.locator("#play")).to_have_text("Play")
    play(page)
    replicates, mean, error, low, high, diameter = map(
        float, page.locator("#rows tr:last-child td").all_inner_texts()[2:8]
    )
    assert abs(mean - case.excess) <= 4 * error
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.2)
    assert (replicates, diameter) == (500, 0.143)


def test_pointing_shows_the_cell_and_its_numbers(visit):
    page = visit(address="problem=parabola&eta=x1&k=3&m=1000&x1=0.3&x2=0.9")
    shown = {name: page.inner_text(f"#at-{name}").replace("\xa0", " ") for name in ("cell", "diameter", "mean", "eta")}
    assert shown == {"cell": "[0.00, 0.50] × [0.50, 1.00]", "diameter": "0.71", "mean": "0.25", "eta": "0.30"}
    assert abs(int(page.inner_text("#at-count")) - 250) <= 4 * (1000 * 3 / 16) ** 0.5
    box = page.locator("#rule-plot").bounding_box()
    page.hover("#rule-plot", position={"x": 0.7 * box["width"], "y": 0.7 * box["height"]})
    expect(page.locator("#at-mean")).to_have_text("0.75")
    page.hover("#story")
    expect(page.locator("#at-mean")).to_have_text("0.25")


def test_the_conditions_follow_the_schedule(visit):
    page = visit()
    for address, verdicts in {
        "k=8": "✗✓", "k=0": "✗✓", "k=m": "✓✗", "k=2√m": "✓✓", "k=m/10": "✓✗", "k=m/log(m)": "✓✓", "k=log2(m)": "✓✓",
        "k=min(m,50)": "✗✓", "k=(∛m)^3-1": "✓✗", "k=m-m": "", "k=m*sin(m)^2": "", "bins=m^0.5": "✓✗",
        "rule=knn&neighbors=1": "✓✗", "rule=knn&neighbors=m": "✗✓",
    }.items():  # fmt: skip
        go(page, f"{address}&m=20")
        assert page.inner_text("#diameter-value")[:1] + page.inner_text("#count-value")[:1] == verdicts, address


def test_the_address_keeps_the_state_and_survives_nonsense(visit):
    page = visit(address="m=-5&rule=cart&trees=1e9&problem=__proto__&lang=fr&x1=NaN&zoom=page&seed=0.5")
    start = pixels(page)
    assert start == pixels(visit())
    page.check("#rule-random_forest")
    page.click("#resample")
    type_into(page, "#eta", "0.1 + 0.8*(x1 + x2 > 1)")
    page.click("#lang")
    page.wait_for_url("**/*lang=zh*")
    before = pixels(page)
    page.reload()
    assert pixels(page) == before != start


def test_a_bad_formula_is_named_and_never_run(visit):
    page = visit()
    good = pixels(page)
    for field, text, complaint in [
        ("eta", "2*x1", "not a probability"),
        ("eta", "sqrt(x1 - 0.5)", "NaN"),
        ("eta", "alert(document.title)", "not known"),
        ("eta", "<img src=x onerror=alert(1)>", "no single ="),
        ("eta", "0.5（x1＋x2）", "side by side"),
        ("eta", "20% + 0.6*x1", "remainder"),
        ("size", "-1", "negative"),
        ("eta", "", "stops too soon"),
        ("size", "log(-m)", "no number"),
        ("size", "x1", "no meaning"),
    ]:
        before = page.input_value(f"#{field}")
        type_into(page, f"#{field}", text)
        assert complaint in page.inner_text(f"#{field}-mistake")
        expect(page.locator("#play")).to_be_disabled()
        type_into(page, f"#{field}", before)
        assert (page.inner_text(f"#{field}-mistake"), pixels(page)) == ("", good)
    type_into(page, "#m", "1e9")
    assert "1,000,000" in page.evaluate("document.querySelector('#m').validationMessage")
    assert pixels(page) == good


def test_the_page_answers_while_it_works_at_its_limits(visit):
    page = visit(address="rule=random_forest")
    for slider in "#trees-slider", "#m-slider", "#exponent":
        page.press(slider, "End")
    expect(page.locator("#size-limit")).to_contain_text("5,000")
    page.click("#lang")
    expect(page.locator("#play")).to_have_text("播放")
    page.check("#rule-partition")  # 500 trees on a million points are given up
    expect(page.locator("#rule-value")).to_have_text("1,000,000 个单元格")


def test_the_keyboard_reaches_every_control(visit):
    page = visit(address="rule=random_forest")
    page.evaluate("addEventListener('focusin', ({target}) => target.setAttribute('data-reached', ''))")
    for _ in range(45):
        page.keyboard.press("Tab")
    missed = page.locator(":is(button, input:not([type=radio]), select):enabled:visible:not([data-reached])")
    assert missed.evaluate_all("(controls) => controls.map((control) => control.id)") == []
    assert page.locator(".picture .plot[data-reached]").count() == 3


def test_the_page_warns_as_the_command_does(visit):
    Path("c.yaml").write_text("eta: x1 > 170\nmarginal: {normal: [170, 6]}\nd: 1\nm: 50\nrules: partition")
    page = visit("c.yaml", address="k=m^1/2+1")
    expect(page.locator("#size")).to_have_value("m^1/2+1")
    expect(page.locator("#size-limit")).to_contain_text("m^(1/2)")
    expect(page.locator("#omissions")).to_contain_text("standardise")
