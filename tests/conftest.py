import signal

import browsers
import pytest

from consist.output import figures, report

signal.signal(signal.SIGINT, signal.default_int_handler)  # or a background job would start commands deaf to Ctrl-C


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of the store, which would spend most of their time drawing."""
    monkeypatch.setattr(report, "files", lambda *arguments: [])


@pytest.fixture
def only(monkeypatch):
    """Drawing is slow, so a test names the figures that it looks at."""

    def choose(*names):
        monkeypatch.setattr(figures, "FIGURES", {name: figures.FIGURES[name] for name in names})

    return choose


@pytest.fixture(scope="module")
def browser():
    if not browsers.executable():
        pytest.skip("the browser tests need Chromium or Chrome on PATH, or named in CONSIST_BROWSER")
    with browsers.launched() as launched:
        yield launched


@pytest.fixture(scope="module")
def shared_tab(browser):
    """A new tab would cost each test a second. Each test has its own file, and so its own stored curves."""
    return browsers.new_tab(browser)


@pytest.fixture
def tab(shared_tab):
    """A test fails on an error in the tab's console, and on any request that leaves the page's own file."""
    shared_tab.resize(*browsers.PROJECTOR)
    yield shared_tab
    assert shared_tab.complaints() == []
