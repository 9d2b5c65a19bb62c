"""Every rule × engine × law of X × loss runs with diagnostics, or is refused for a reason. The engines agree.

The rules, engines and losses come from their registries, and each rule's variants from its declared parameters.
"""

import math

import pytest
from helpers import run
from scipy import stats

from consist import ConfigError
from consist.config.registry import RULES
from consist.engines import ENGINES
from consist.experiment import planning
from consist.problems import general, risks
from consist.problems.losses import LOSSES

ETA = {"eta": "0.1 + 0.8*sigmoid(4*x1 - x2 - 1.3)", "d": 2}
INDEPENDENT = {
    "uniform": "uniform",
    "beta": {"beta": [2, 3]},
    "normal": {"normal": [0.5, 1]},
    "a law each": {"x1": {"beta": [0.5, 0.5]}, "x2": {"normal": [0, 2]}},
}
OTHERS = {
    "diagonal": {"x1": "u1", "x2": "u1"},
    "circle": {"x1": "cos(2*pi*u1)", "x2": "sin(2*pi*u1)"},
    "atoms and a constant": {"x1": "floor(3*u1)", "x2": 0.5},
    "an atom and a tail": {"x1": "-log(u1)*(u2 > 0.3)"},
    "one point": {"x1": 0.2, "x2": 7},
    "sampler": lambda rng, n: rng.standard_t(3, (n, 2)),
}
LAWS = {name: ETA | {"marginal": marginal} for name, marginal in (INDEPENDENT | OTHERS).items()}
LAWS["mixture"] = {"problem": "ripley"}
REQUIRED = {"sklearn": {"estimator": "DecisionTreeClassifier"}}
SET = {"subsample": "m/2", "depth": 2}  # values for what is off by default


def variants(recipe):
    """The defaults, and then each flag, choice and switch changed alone."""
    yield {}
    for p in recipe.parameters:
        others = [*(p.choices or ()), *[not p.default] * (p.kind == "flag"), *[None] * p.nullable]
        others += [SET[p.name]] if p.default is None and p.name in SET else []
        yield from ({p.name: value} for value in others if value != p.default)


ENTRIES = [
    {name: REQUIRED.get(name, {}) | own | {"label": f"{name} {own}"}}
    for name, recipe in RULES.items()
    for own in variants(recipe)
]


def admitted(source, engine):
    experiment = planning.load(source | {"rules": ENTRIES, "m": 60, "diagnostics": False})
    refusals = [ENGINES[engine].refusal(draft.rules[0], experiment.problems[0]) for draft in experiment.drafts]
    return [entry for entry, refusal in zip(ENTRIES, refusals, strict=True) if not refusal]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("engine", ENGINES)
def test_every_combination(engine, law, loss, monkeypatch):
    monkeypatch.setattr(general, "PROBES", 2**15)  # these two only cost time here
    monkeypatch.setattr(risks, "_points", lambda problem: 2**8)
    m = [2, 60] if law in ("uniform", "atoms and a constant") else [60]  # 3 bins, whose faces are rounded
    source = LAWS[law] | {"loss": loss, "m": m, "n_trees": 2, "replicates": 1, "test_points": 16, "outlook": False}
    rules = ENTRIES if engine == "sample" else admitted(source, engine)
    assert bool(rules) == (engine == "sample" or law in INDEPENDENT)
    if not rules:
        with pytest.raises(ConfigError, match=f"engine: {engine}"):
            planning.load(source | {"engine": engine})
        return
    result = run(source | {"engine": engine, "rules": rules, "diagnostics": True})
    assert not result.failures
    assert len(result.summary) == len(m) * len(rules)
    assert all(0 <= row["excess_risk"] < math.inf for row in result.summary)
    assert all(0 <= row["value"] < math.inf for row in result.diagnostics)
    counted = {(row["curve"], row["m"]) for row in result.diagnostics if row["quantity"] == "cell_count"}
    assert counted == {(row["curve"], row["m"]) for row in result.summary if RULES[row["rule"]].has_cells}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("law", INDEPENDENT)
def test_the_engines_agree_on_every_rule_that_both_take(law, loss):
    """The limit is Student's quantile for a chance of 10⁻⁵, so that all of some 200 rows should pass with any seed."""
    source = LAWS[law] | {"loss": loss, "m": 60, "n_trees": 3, "test_points": 64}
    source["rules"] = admitted(source, "cells")
    sampled = run(source | {"replicates": 128}).summary
    integrated = run(source | {"engine": "cells", "replicates": 16}).summary
    assert len(sampled) == len(integrated) > 10
    for ours, theirs in zip(integrated, sampled, strict=True):
        errors = ours["std_error"], theirs["std_error"]
        freedom = math.hypot(*errors) ** 4 / (errors[0] ** 4 / 15 + errors[1] ** 4 / 127)  # Welch's
        limit = stats.t.isf(5e-6, freedom) * math.hypot(*errors)
        assert abs(ours["excess_risk"] - theirs["excess_risk"]) <= limit < theirs["excess_risk"], ours["curve"]
