"""Old and new values must never meet under one key of the store."""

import guard
import pytest

from consist.rules.random_trees import tree_kernels


@pytest.mark.parametrize("case", guard.CASES)
def test_a_value_changes_only_with_its_key(case):
    (libraries, old), new = guard.recorded(case), guard.compute(case)
    assert not guard.changed(old, new), "raise the rule's or the engine's version, then run make guard"
    if libraries == guard.LIBRARIES:
        assert new.keys() == old.keys(), "users' stored work would be recomputed; if that is meant, run make guard"


def test_the_guard_notices_other_trees(monkeypatch):
    grow = tree_kernels.grow
    monkeypatch.setattr(tree_kernels, "grow", lambda kind, budget, seed, *points: grow(kind, budget, ~seed, *points))
    assert guard.changed(guard.recorded("constant")[1], guard.compute("constant"))
