"""Each rule against its literal twin, at random settings, on one small training set.

The settings favour the awkward: k near m and above it, atoms, and tiny subsamples. `make twins` runs many more.
"""

import os
from dataclasses import replace

import literal
import numpy as np
import pytest

from consist.config.registry import RULES
from consist.experiment import planning
from consist.problems.losses import loss_for
from consist.problems.responses import BINARY, Classes, Real
from consist.rules.parts.recipe import Setting
from consist.rules.parts.trial import Sample

ROUNDS, FITS = int(os.environ.get("CONSIST_TWIN_ROUNDS", 1)), 150
# The response, the loss, the costs, and what the manual says that an empty cell estimates.
KINDS = [
    (BINARY, "zero_one", None, 1 / 2),
    (BINARY, "squared", None, 1 / 2),
    (BINARY, "zero_one", (0.1, 0.3), 1 / 4),
    (Real(), "squared", None, 0),
    (Classes(3), "zero_one", None, 1 / 3),
    (Classes(3), "squared", None, 1 / 3),
]
NAMES = [name for name in RULES if name != "sklearn"]


def settings(rng, recipe, d, m, real):
    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    offered = {
        "k": one_of(1, 3, m - 1, m, 2 * m),
        "bins": one_of(1, 2, 3, m),
        "depth": one_of(0, 1, 2, 4),
        "lifetime": one_of(0.5, 2.0, 4.0) / d,
        "n_trees": one_of(1, 2, 3),
        "bootstrap": one_of(False, True),
        "subsample": one_of(1, 2, 3, m - 1, m),
        "combine": "average" if real else one_of("vote", "average"),
        "min_leaf": one_of(1, 1, 2),
        "max_features": one_of(1, d),
        "honest": one_of(False, True),
        "neighbors": one_of(1, 2, 4, m),
        "bandwidth": one_of(0.05, 0.3, 0.9),
    }
    given = {}
    for p in recipe.parameters:
        if not p.optional or rng.random() < 0.5:
            value = offered[p.name] if p.name in offered else one_of(*p.choices)
            given[p.name] = None if p.nullable and not p.optional and rng.random() < 0.3 else value
    for p in recipe.parameters:
        if p.replaces:
            del given[one_of(p.name, p.replaces)]
    return given | ({"bootstrap": False} if "subsample" in given and "bootstrap" in given else {})


@pytest.mark.parametrize("number", range(ROUNDS * len(KINDS)))
@pytest.mark.parametrize("name", NAMES)
def test_a_rule_has_the_law_of_its_twin(name, number):
    rng = np.random.default_rng([number, *name.encode()])
    response, loss_name, costs, empty = KINDS[number % len(KINDS)]
    d, m = rng.integers([1, 4], [4, 9]).tolist()
    x, test = rng.random((d, m)), rng.random((d, 12))
    if rng.random() < 0.4:  # atoms, which lie on no midpoint
        x, test[:, :4] = (np.floor(3 * x) + 0.3) / 3, (np.floor(3 * x[:, :4]) + 0.3) / 3
    y = response.draw(rng, np.full((3, m), 1 / 3) if response == Classes(3) else np.full(m, 0.4), 1.0)
    given, loss = settings(rng, RULES[name], d, m, response == Real()), loss_for(loss_name, response, costs)
    problem = replace(planning.load({"eta": 0.5, "d": d, "m": 1}).problems[0], response=response)
    learner = RULES[name].rule(Setting(d, m, loss), given).learner

    columns, ours, theirs = np.atleast_2d(response.columns(y)).astype(float), [], []
    for i in range(1 if name in ("partition", "knn", "kernel") else FITS):
        ours.append(np.ravel(learner.fit(Sample(problem, m, 0, i).holding(x, y)).predict(test).decision(loss)))
        theirs.append(np.ravel(literal.predict(rng, name, given, x, columns, test, loss_name, empty)))
    # Each prediction and its square are compared. Five standard errors allow for the number of comparisons.
    ours, theirs = (np.hstack([found, found**2]) for found in np.array([ours, theirs], float))
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / len(ours))
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 5 * error + 1e-9).all(), given
