"""Every rule × engine × law of X × response runs with diagnostics, or is refused for a reason. The engines agree.

The rules and engines come from their registries, and each rule's variants from its declared parameters.
"""

import math
from itertools import cycle

import pytest
from helpers import run, slow_if
from scipy import stats

from consist import ConfigError
from consist.config.registry import RULES
from consist.engines import ENGINES
from consist.experiment import planning
from consist.problems import general, risks

ETA = "0.1 + 0.8*sigmoid(4*x1 - x2 - 1.3)"
CLASSES = [ETA, f"1 - ({ETA})", "0.2 + sigmoid(x2)/3"]
BINARY = {"zero_one": {"eta": ETA}, "squared": {"eta": ETA, "loss": "squared"}}
RESPONSES = BINARY | {
    "costs": {"eta": ETA, "costs": {"false_negative": 3}},
    "real": {"f": f"5*({ETA}) - 1", "noise": "sigmoid(x2)", "noise_df": 9},
    "classes": {"classes": CLASSES},
    "classes, squared": {"classes": CLASSES, "loss": "squared"},
}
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
LAWS = INDEPENDENT | OTHERS
# Each binary loss meets every law. The other responses meet one law of each kind.
PROBLEMS = {
    (law, name): keys | {"marginal": LAWS[law], "d": 2}
    for name, keys in RESPONSES.items()
    for law in (LAWS if name in BINARY else ["a law each", "circle"])
} | {("mixture", loss): {"problem": "ripley", "loss": loss} for loss in BINARY}
SET = {"subsample": "m/2", "depth": 2}  # values for what is off by default


def variants(recipe):
    """The defaults, and then each flag, choice and switch changed alone."""
    yield {}
    for p in recipe.parameters:
        others = [*(p.choices or ()), *[not p.default] * (p.kind == "flag"), *[None] * p.nullable]
        others += [SET[p.name]] if p.default is None and p.name in SET else []
        yield from ({p.name: value} for value in others if value != p.default)


def entries(source):
    """A real response has no votes, and takes a regressor."""
    real = "f" in source
    required = {"sklearn": {"estimator": "DecisionTreeRegressor" if real else "DecisionTreeClassifier"}}
    return [
        {name: required.get(name, {}) | own | {"label": f"{name} {own}"}}
        for name, recipe in RULES.items()
        for own in variants(recipe)
        if not (real and own.get("combine") == "vote")
    ]


def admitted(source, engine):
    experiment = planning.load(source | {"rules": entries(source), "m": 60, "diagnostics": False})
    refusals = [ENGINES[engine].refusal(draft.rules[0], experiment.problems[0]) for draft in experiment.drafts]
    return [entry for entry, refusal in zip(entries(source), refusals, strict=True) if not refusal]


@pytest.mark.parametrize(
    ("law", "response"), [slow_if(law in OTHERS and own == "squared", law, own) for law, own in PROBLEMS]
)
@pytest.mark.parametrize("engine", ENGINES)
def test_every_combination(engine, law, response, monkeypatch):
    monkeypatch.setattr(general, "PROBES", 2**15)  # these two only cost time here
    monkeypatch.setattr(risks, "_points", lambda problem: 2**8)
    m = [2, 60] if law in ("uniform", "atoms and a constant") else [60]  # 3 bins, whose faces are rounded
    source = PROBLEMS[law, response] | {"m": m, "n_trees": 2, "replicates": 1, "test_points": 16, "outlook": False}
    rules = entries(source) if engine == "sample" else admitted(source, engine)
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


@pytest.mark.parametrize(
    ("response", "law"),
    [slow_if(own in ("squared", "costs"), own, law) for own, law in zip(RESPONSES, cycle(INDEPENDENT))],
)
def test_the_engines_agree_on_every_rule_that_both_take(response, law):
    """The limit is Student's quantile for a chance of 10⁻⁵, so that all of some 150 rows should pass with any seed."""
    source = RESPONSES[response] | {"marginal": LAWS[law], "d": 2, "m": 60, "test_points": 64}
    source["n_trees"] = 1 if response == "classes" else 3  # `cells` takes no forest's vote among classes
    source["rules"] = admitted(source, "cells")
    sampled = run(source | {"replicates": 128}).summary
    integrated = run(source | {"engine": "cells", "replicates": 16, "test_points": 256}).summary
    assert len(sampled) == len(integrated) > 10
    for ours, theirs in zip(integrated, sampled, strict=True):
        errors = ours["std_error"], theirs["std_error"]
        freedom = math.hypot(*errors) ** 4 / (errors[0] ** 4 / 15 + errors[1] ** 4 / 127)  # Welch's
        limit = stats.t.isf(5e-6, freedom) * math.hypot(*errors)
        assert abs(ours["excess_risk"] - theirs["excess_risk"]) <= limit < theirs["excess_risk"], ours["curve"]
