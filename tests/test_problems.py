import numpy as np
import pytest
from helpers import SMALL, mean_agrees, run
from scipy import stats

from consist import ConfigError
from consist.experiment import planning
from consist.problems.losses import ZeroOne
from consist.problems.marginals import Beta, Marginal, Normal
from consist.problems.risks import risks

COVARIANCE = [[1, 0.6], [0.6, 2]]
MIXTURE = {
    "prior": 0.3,
    "positive": {"means": [[0, 0], [2, 1]], "weights": [1, 3], "covariances": [COVARIANCE, 0.5]},
    "negative": {"means": [[1, -1]], "covariances": [[1, 3]]},
}
PAIR = {"prior": 0.2} | {
    name: {"means": [[mean, 0]], "covariances": [COVARIANCE]} for name, mean in (("positive", 1), ("negative", -1))
}


def problem(**keys):
    return planning.load({"m": 10, "rules": "knn"} | keys).problems[0]


@pytest.mark.parametrize(
    ("name", "d", "risk", "digits"),
    [
        ("twonorm", 20, 0.022750, 6),
        ("threenorm", 20, 0.10463, 5),
        ("ringnorm", 20, 0.014965, 6),
        ("ripley", 2, 0.0893, 4),
        ("mease_wyner", 10, 0.1, 9),
    ],
)
def test_bayes_risks(name, d, risk, digits):
    found = risks(problem(problem=name, d=d), ZeroOne())
    assert abs(found.bayes_risk - risk) <= 0.5 * 10**-digits + 4 * found.std_error


def test_quadrature_reports_its_error():
    found = risks(problem(eta="(1 + x2 - x1^2)/2", d=7), ZeroOne())
    assert 0 < found.std_error < 1e-6
    assert abs(found.bayes_risk - 19 / 60) <= 8 * found.std_error  # eight scrambles give a wide t law


@pytest.mark.parametrize(
    ("name", "d"),
    [
        ("threenorm", 5), ("ringnorm", 3), ({"gaussian_mixture": MIXTURE}, 2), ({"gaussian_mixture": PAIR}, 2),
        ({"checkerboard": {"q": 0.2}}, 3), ({"margin": {"alpha": 3}}, 1), ({"margin": {"alpha": 0.5}}, 4),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_the_bayes_rule_errs_on_drawn_data_as_often_as_stated(name, d):
    law = problem(problem=name, d=d)
    x, y = law.draw(np.random.default_rng(0), 400_000)
    assert mean_agrees((law.eta(x) >= 0.5) != y, risks(law, ZeroOne()).bayes_risk)


def test_a_mixtures_eta_and_cell_means():
    law, rng = problem(problem={"gaussian_mixture": MIXTURE}), np.random.default_rng(0)
    x, y = law.draw(rng, 400_000)
    normal = stats.multivariate_normal.pdf
    plus = 0.3 * (normal(x.T[:9], [0, 0], COVARIANCE) / 4 + 0.75 * normal(x.T[:9], [2, 1], 0.5))
    assert law.eta(x[:, :9]) == pytest.approx(plus / (plus + 0.7 * normal(x.T[:9], [1, -1], [1, 3])))
    assert np.isfinite(law.eta(np.full((2, 1), 1e4))).all()
    low, width = np.array([[0.4], [0.45]]), np.array([[0.45], [0.3]])
    inside = ((law.cube(x) > low) & (law.cube(x) < low + width)).all(axis=0)
    assert mean_agrees(y[inside], law.cell_means(low, width, None, rng)[0])


@pytest.mark.parametrize(
    "negative", [{"means": [[1]]}, {"means": [[0, 0]], "covariances": [[[1, 2], [2, 1]]]}, {"mean": 1}, 3]
)
def test_a_bad_mixture_is_refused(negative):
    with pytest.raises(ConfigError, match="hint"):
        problem(problem={"gaussian_mixture": MIXTURE | {"negative": negative}})


@pytest.mark.parametrize(("a", "b"), [(2, 5), (0.5, 0.5), (0.1, 3), (300, 0.1), (1e4, 1e4)])
def test_the_beta_spline_matches_scipy(a, b):
    v = np.random.default_rng(0).random(1000)
    assert Beta(a, b).at_quantile(v) == pytest.approx(stats.beta.ppf(v, a, b), rel=1e-8)


@pytest.mark.parametrize("marginal", [Marginal(), Beta(2, 5), Normal(1, 2)], ids=str)
def test_a_short_stretch_has_the_mass_of_its_density(marginal):
    u = np.array([0.3, 0.6])
    density = (marginal.cdf(u + 1e-5) - marginal.cdf(u - 1e-5)) / 2e-5
    assert marginal.interval_mass(u, np.full(2, -1e-20)) * 1e20 == pytest.approx(density, rel=1e-6)


def test_eta_out_of_range_at_a_rare_point_stops_the_run():
    with pytest.raises(ConfigError, match=r"eta is 1.5 at x1 = 0.3\d*, x2 = 0.[67]"):
        run(SMALL | {"eta": "where(abs(x1 - 0.35) < 1e-3 and abs(x2 - 0.7) < 1e-3, 1.5, 0.3)", "m": 10**6})


@pytest.mark.parametrize("shapes", [(0.7173, 1.044), (1.01, 0.3), (1.001, 0.9), (0.1, 1e4), (80, 20)])
def test_beta_quantiles_reach_the_last_tail(shapes):
    v = np.geomspace(1e-15, 0.3, 50)
    assert stats.beta(*shapes).cdf(Beta(*shapes).at_quantile(v)) == pytest.approx(v, rel=1e-6, abs=0)
