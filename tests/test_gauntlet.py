"""The first cases of the gauntlet. `make gauntlet` runs hundreds, and judges coverage too."""

from dataclasses import replace

import pytest
from gauntlet.cases import case
from gauntlet.verdicts import SETTINGS, judge


@pytest.mark.parametrize("number", range(24))
def test_no_confident_wrong_number(number):
    verdict = judge(number)
    assert not verdict.confidently_wrong, str(verdict)


def test_a_warning_does_not_excuse_a_wrong_number(monkeypatch):
    """Four replicates always get a warning. The value is then held against ten times the true one."""
    monkeypatch.setitem(SETTINGS, "replicates", 4)
    drawn = case(8)
    verdict = judge(8, lambda number: replace(drawn, expected=lambda: (10 * drawn.expected()[0], 0)))
    assert verdict.warning
    assert verdict.confidently_wrong
