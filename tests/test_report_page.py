"""report.html in a real browser: what its first screen holds, on a laptop and on a phone."""

import re
from pathlib import Path

import pytest
from browsers import PHONE, PROJECTOR
from helpers import run
from playwright.sync_api import expect

import consist
from consist.commands.catalogue import examples
from consist.output import figures

QUICK = {"m": [30, 100, 300], "n_trees": 5, "test_points": 128, "replicates": 32}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The example with a few small m, a homework's three schedules, and a Chinese run whose five curves are in doubt.

    On a checkerboard, a grid of 4 × 4 makes no mistake in any replicate.
    """
    folder = tmp_path_factory.mktemp("reports")
    (config := folder / "config.yaml").write_text(examples()["main"], "utf-8")
    consist.simulate(config, out=folder / "en", overrides=QUICK, jobs=1, quiet=True)
    homework = QUICK | {"k": ["m^0.5", 5, "m^2"], "rules": "partition"}
    doubts = {"problem": "checkerboard", "d": 2, "m": [30, 3000], "k": [15, 3, 8, 24, 35], "rules": "partition"}
    with pytest.MonkeyPatch.context() as patch:  # drawing is slow
        patch.setattr(figures, "FIGURES", {name: figures.FIGURES[name] for name in ("excess_risk", "conditions")})
        consist.simulate(config, out=folder / "homework", overrides=homework, jobs=1, quiet=True)
        consist.report(folder / "en", out=folder / "zh", lang="zh")
        run(doubts | {"replicates": 4, "test_points": 128}, out=folder / "doubts", lang="zh")
    return folder


@pytest.fixture
def opened(browser, reports):
    """A function that opens a report offline, at a size of screen."""
    context = browser.new_context(offline=True)

    def open_report(name, size):
        page = context.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(Path(reports, name, "report.html").as_uri())
        return page

    yield open_report
    context.close()


@pytest.mark.parametrize("size", [PROJECTOR, PHONE], ids=["laptop", "phone"])
@pytest.mark.parametrize(
    ("name", "words"),
    [("en", ["consistent"] * 3), ("homework", ["consistent", "not consistent", "not consistent"]), ("zh", None)],
)
def test_the_first_screen_holds_the_problem_the_figure_and_every_verdict(opened, name, words, size):
    page = opened(name, size)
    expect(page.locator(".problem")).to_contain_text("(1 + x2 - x1^2)/2")
    rows = page.locator("#verdicts li")
    assert rows.count() == 3
    for part in page.locator(".problem"), page.locator("#excess_risk img"), *rows.all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator("#excess_risk img").evaluate("(image) => image.naturalWidth > 0 && image.width > 300")
    assert words is None or page.locator("#verdicts .word").all_inner_texts() == words
    assert all(any(map(str.isdigit, text)) for text in page.locator("#verdicts .number").all_inner_texts())


def test_the_proof_is_folded_and_each_reason_leads_to_its_picture(opened):
    page = opened("homework", PHONE)
    assert page.locator("#conditions").count() == 1
    assert page.locator("#conditions:visible, table:visible").count() == 0
    for link in page.locator("#verdicts .why").all():
        link.click()
        expect(page.locator(link.get_attribute("href")).locator("img")).to_be_in_viewport()


@pytest.mark.parametrize("width", [320, 600, 900, 1280])
def test_nothing_overflows_and_a_doubtful_row_has_its_reason_in_view(opened, width):
    for name in "en", "doubts":
        page = opened(name, (width, 640))
        page.evaluate("document.querySelectorAll('details').forEach((part) => { part.open = true; })")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    summary = page.locator("table").first
    edges = summary.locator("td .doubt").evaluate_all("(all) => all.map((one) => one.getBoundingClientRect().right)")
    assert len(edges) == 10  # one for each row
    assert max(edges) <= width


def test_every_curves_doubts_are_named_beside_its_values(opened):
    page = opened("doubts", PROJECTOR)
    rows = page.locator("#verdicts li")
    assert [row.locator("p .doubt[href]:visible").count() for row in rows.all()] == [1] * 5
    assert re.search(r"⚠ 0（m = 3000）.*每次重复都是 0", rows.first.inner_text(), re.S)
    assert "0（m = 3000）（⚠ 每次重复都是 0" in page.locator("dl").inner_text()
    assert not re.search("partition|bins", page.locator("header").inner_text() + page.locator("dl").inner_text())


def test_the_examples_report_is_small(reports):
    assert (reports / "en" / "report.html").stat().st_size < 1.5e6
