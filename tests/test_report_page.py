"""report.html in a real browser: what its first screen holds, on a laptop and on a phone."""

from pathlib import Path

import pytest
from chromium import PHONE, PROJECTOR
from playwright.sync_api import expect

import consist
from consist.commands.catalogue import examples

QUICK = {"m": [30, 100, 300], "n_trees": 5, "test_points": 128, "replicates": 32}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The example with a few small m, in both languages, and a homework's three schedules for one rule."""
    folder = tmp_path_factory.mktemp("reports")
    (config := folder / "config.yaml").write_text(examples()["main"], "utf-8")
    homework = {"k": ["m^0.5", 5, "m^2"], "rules": "partition"}
    for name, changes in {"en": {}, "homework": homework}.items():
        consist.simulate(config, out=folder / name, overrides=QUICK | changes, jobs=1, quiet=True)
    consist.report(folder / "en", out=folder / "zh", lang="zh")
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


@pytest.mark.parametrize("name", ["homework", "zh"])
def test_nothing_overflows_a_narrow_screen_and_a_doubts_reason_needs_no_scrolling(opened, name):
    page = opened(name, (320, 640))
    page.evaluate("document.querySelectorAll('details').forEach((part) => { part.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    edges = page.locator("td .doubt").evaluate_all("(all) => all.map((one) => one.getBoundingClientRect().right)")
    assert all(edge <= 320 for edge in edges)
    assert len(edges) == page.locator("tr.doubtful").count() / 2


def test_the_examples_report_is_small(reports):
    assert (reports / "en" / "report.html").stat().st_size < 1.5e6
