"""The rules that measure distance, as a user meets them: against twins, independent values and Stone's conditions."""

from dataclasses import replace

import naive_rules
import numpy as np
import pytest
from test_data_kernels import LAWS, responses

from consist.config.registry import RULES
from consist.experiment import planning
from consist.problems.losses import loss_for
from consist.problems.responses import BINARY, Classes, Real
from consist.rules.parts.recipe import Setting
from consist.rules.parts.trial import Sample

PROBLEM = planning.load({"eta": 0.5, "d": 1, "m": 1}).problems[0]


def fitted(name, given, x, y, loss="squared", costs=None):
    response = {"b": BINARY, "f": Real(), "u": Classes(3)}[y.dtype.kind]
    learner = RULES[name].rule(Setting(*x.shape, loss_for(loss, response, costs)), given).learner
    return learner.fit(Sample(replace(PROBLEM, d=len(x), response=response), len(y), 0, 0).holding(x, y))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("shape", ["window", "epanechnikov", "gaussian"])
def test_a_kernel_is_the_weighted_mean_of_its_twin(law, shape):
    rng = np.random.default_rng([*law.encode(), *shape.encode()])
    for d, m in (1, 1), (1, 2000), (2, 65), (2, 3000), (3, 1500), (9, 500):
        x, (y, columns), test = LAWS[law](rng, (d, m)), responses(rng, m), LAWS[law](rng, (d, 40))
        test[:, :10] = rng.random((d, 10))
        for bandwidth in 1e-15, 10 ** rng.uniform(-3, 0), 0.25, 50.0:  # 0.25 puts a lattice's points on the rim
            given = {"bandwidth": bandwidth, "shape": shape, "norm": rng.choice(["euclidean", "max"])}
            rule = fitted("kernel", given, x, y)
            weights = np.array([naive_rules.kernel_weights(x, point, **given) for point in test.T]).T
            total, empty = weights.sum(axis=0), {"b": 1 / 2, "f": 0, "u": 1 / 3}[y.dtype.kind]
            expected = np.where(total > 0, columns @ weights / np.where(total > 0, total, 1), empty)
            assert np.allclose(rule.predict(test).estimate, expected, rtol=0, atol=1e-11), given
