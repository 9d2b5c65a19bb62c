import signal

import chromium
import pytest

from consist.output import report

signal.signal(signal.SIGINT, signal.default_int_handler)  # or a background job would start commands deaf to Ctrl-C


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of the store, which would spend most of their time drawing."""
    monkeypatch.setattr(report, "files", lambda *arguments: [])


@pytest.fixture(scope="module")
def browser():
    if not chromium.executable():
        pytest.skip("the explorer's browser tests need Chromium or Chrome on PATH, or named in CONSIST_BROWSER")
    with chromium.launched() as launched:
        yield launched
