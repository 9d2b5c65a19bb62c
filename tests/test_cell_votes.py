"""Given the cells of a point: the counts, the votes and the covariance, against whole training sets."""

import math

import naive_forests as naive
import numpy as np
import pytest
from helpers import mean_agrees
from scipy import special, stats

from consist import formula
from consist.engines.cells.forest import counts, plurality, squared, tallies, zero_one
from consist.engines.cells.forest.resampling import Bootstrapped, Subsampled, WholeSample
from consist.engines.cells.forest.trees import CellsAround, Trees
from consist.engines.cells.threshold import EQUAL_COSTS, Threshold
from consist.problems.marginals import Marginal
from consist.problems.product import from_formula
from consist.rules.random_trees.uniform import UniformCutsLaw

RAMP = from_formula(formula.parse("0.1 + 0.8*x1", point=True), "", 2, Marginal())
POINT = np.array([0.45, 0.6])
# Five cells of POINT, from 0.3% to 60% of the cube. Two are equal, which makes the covariance singular.
LOW = np.array([[0.42, 0.3, 0.3, 0.1, 0.4], [0.57, 0.5, 0.5, 0.2, 0.1]])
HIGH = np.array([[0.47, 0.55, 0.55, 0.85, 0.75], [0.63, 0.8, 0.8, 1.0, 0.65]])
MEANS = 0.1 + 0.4 * (LOW[0] + HIGH[0])
RESAMPLES = [None, "bootstrap", 12]
THRESHOLDS = pytest.mark.parametrize(
    "threshold", [EQUAL_COSTS, Threshold(1, 5), Threshold(7, 10)], ids=["1/2", "1/5", "7/10"]
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sample_of(m, resample):
    return Bootstrapped(m) if resample == "bootstrap" else Subsampled(m, resample) if resample else WholeSample(m)


def sites(n):
    below, above = (np.repeat(face[:, None], n, axis=1) for face in (POINT[:, None] - LOW, HIGH - POINT[:, None]))
    return CellsAround(np.tile(POINT[:, None], n), below, above, (below + above).prod(axis=0))


def brute_force(rng, m, resample, repeats):
    return naive.tallies(rng, lambda x: 0.1 + 0.8 * x[0], m, LOW, HIGH, resample, repeats)


def lead(threshold, count, sums):
    """A whole number with the sign of the share of +1 labels less the threshold, from a sum of ±1 labels."""
    return threshold.denominator * (count + sums) / 2 - threshold.numerator * count


def upset_by_sum(m, p, eta, threshold):
    n = np.arange(m + 1)
    most = (n * int(threshold.numerator) - 1) // int(threshold.denominator)  # +1 labels, in a vote for −1
    return stats.binom.pmf(n, m, p) @ (stats.binom.cdf if eta >= threshold.tau else stats.binom.sf)(most, n, eta)


def close(ours, theirs):
    """In their means over the first axis."""
    error = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    return bool(np.all(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error))


@pytest.mark.parametrize("resample", RESAMPLES)
@pytest.mark.parametrize(("m", "affordable"), [(30, 256), (200, 0)], ids=["exact", "partly Gaussian"])
def test_pushed_tallies_have_the_moments_of_whole_training_sets(rng, m, affordable, resample):
    def moments(count, sums):
        return np.hstack([count == 0, sums, (sums[:, :, None] * sums[:, None]).reshape(len(sums), -1)])

    n, trees = 10_000, Trees(UniformCutsLaw(2, 5), sample_of(m, resample), 5, average=True)
    at = sites(n)
    tilt = tallies.LabelTilt.none(at)._replace(direction=np.ones((n, 5)), distance=np.full(n, 5.0))
    found = tallies.tally(
        trees, RAMP, at, np.tile(2 * MEANS - 1, (n, 1)), tilt._replace(affordable=np.full(n, affordable)), 4, rng
    )
    assert found.gaussian.any() == (affordable == 0)
    count = np.broadcast_to(found.count, found.sums.shape)
    ours = np.mean([moments(count[..., r], found.sums[..., r]) * found.weight[:, r, None] for r in range(4)], axis=0)
    assert close(ours, moments(*brute_force(rng, m, resample, 5000)))


@pytest.mark.parametrize(
    ("resample", "threshold"),
    [*((r, EQUAL_COSTS) for r in RESAMPLES), (None, Threshold(1, 5)), ("bootstrap", Threshold(2, 3))],
)
@pytest.mark.parametrize("average", [False, True])
def test_a_forests_verdict_matches_whole_training_sets(rng, resample, average, threshold):
    n, trees = 4000, Trees(UniformCutsLaw(2, 5), sample_of(30, resample), 5, average, threshold)
    found = zero_one.error_chance(trees, RAMP, sites(n), np.tile(MEANS, (n, 1)), np.full(n, -0.08), np.ones(n), rng)
    count, sums = brute_force(rng, 30, resample, 20_000)
    sums = lead(threshold, count, sums)
    plus = np.sum(sums / np.maximum(count, 1), axis=1) > -1e-9 if average else np.sum(sums >= 0, axis=1) >= 3
    assert close(found.chance, plus)
    assert not found.gaussian.any()


@pytest.mark.parametrize("resample", RESAMPLES)
def test_the_covariance_of_two_trees_matches_whole_training_sets(rng, resample):
    n, trees = 5000, Trees(UniformCutsLaw(2, 5), sample_of(20, resample), 5, average=True)
    ours = squared.covariance(trees, RAMP, sites(n), np.ones((n, 5)), True, rng)
    count, sums = brute_force(rng, 20, resample, 30_000)
    estimate = sums / np.maximum(count, 1) / 2
    estimate -= estimate.mean(axis=0)
    assert close(ours, (estimate.sum(axis=1) ** 2 - np.sum(estimate**2, axis=1)) / 20)


@pytest.mark.parametrize("resample", RESAMPLES)
def test_one_trees_vote_and_noise_match_whole_training_sets(rng, resample):
    sample, p = sample_of(25, resample), np.full(20_000, 0.1)
    for eta in 0.2, 0.7, 1.0:
        box = np.zeros((1, 1)), np.full((1, 1), 0.1)
        count, sums = (part[:, 0] for part in naive.tallies(rng, lambda x, e=eta: e, 25, *box, resample, 20_000))
        for threshold in EQUAL_COSTS, Threshold(1, 3), Threshold(9, 10):
            upset = (lead(threshold, count, sums) >= 0) != (eta >= threshold.tau)
            assert close(sample.upset_chance(p, np.full(len(p), eta), threshold, rng), upset)
        assert close(sample.empty_chance(p, rng), count == 0)
        deviation = (count > 0) * (sums / np.maximum(count, 1) + 1 - 2 * eta) / 2
        assert close(sample.variance_factor(p, rng) * eta * (1 - eta), deviation**2)


@pytest.mark.parametrize(
    ("m", "p", "eta"), [(9, 0.5, 0.3), (200, 0.2, 0.9), (60, 0.5, 1.0), (60, 0.5, 0.0), (7, 1, 0.5)]
)
@THRESHOLDS
def test_the_vote_in_one_cell_matches_a_finite_sum(rng, m, p, eta, threshold):
    expected = upset_by_sum(m, p, eta, threshold)
    found = WholeSample(m).upset_chance(np.full(20_000, float(p)), np.full(20_000, eta), threshold, rng)
    assert abs(found.mean() - expected) <= 4 * found.std() / 20_000**0.5 + 1e-12 * expected


@pytest.mark.parametrize(("m", "p", "eta"), [(1000, 0.3, 0.3), (1000, 1, 0.3), (1001, 1, 0.3), (500, 0.1, 0.9)])
@THRESHOLDS
def test_a_gaussian_cells_own_vote_is_right_far_in_its_tail(m, p, eta, threshold):
    """The saddlepoint's relative error is of order one over the count of the rarer label at the threshold.

    A plain normal law is off by factors of 1.5 to 10⁴.
    """
    (z,) = tallies.sign_score(m, np.array([float(p)]), threshold.margin(np.array([eta])), threshold)
    assert stats.norm.sf(abs(z)) / upset_by_sum(m, p, eta, threshold) == pytest.approx(
        1, rel=threshold.rarity / (m * p)
    )


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize("eta", [(0.3, 0.4, 0.3), (0.9, 0.08, 0.02), (0.6, 0.4, 0)])
def test_the_vote_among_classes_matches_a_finite_sum(rng, eta, bootstrap):
    """The sum is over the counts of three classes and of the points outside the cell, and over their resamples."""
    m, p, n, costs = 12, 0.4, 20_000, np.array([0, 1, 10.0])
    ways = np.array([(*way, m - sum(way)) for way in np.ndindex(m + 1, m + 1, m + 1) if sum(way) <= m])
    orders = special.factorial(m) / special.factorial(ways).prod(axis=1)
    chances = orders * np.prod(np.r_[p * np.array(eta), 1 - p] ** ways, axis=1)
    if bootstrap:
        chances = chances @ np.prod((ways[:, None] / m) ** ways, axis=2) * orders
    expected = chances @ costs[2 - ways[:, 2::-1].argmax(axis=1)]
    sample, each = sample_of(m, "bootstrap" * bootstrap), np.ones(n)
    assert mean_agrees(
        plurality.expected_cost(sample, p * each, np.outer(eta, each), np.outer(costs, each), rng), expected
    )


def test_counts_beyond_numpys_samplers(rng):
    assert mean_agrees(counts.binomial(1e18, np.full(20_000, 2e-18), rng) == 0, math.exp(-2))
    assert mean_agrees(counts.hypergeometric(1e18, np.full(20_000, 3.0), 6e17, rng) == 3, 0.6**3)
    assert mean_agrees(counts.hypergeometric(1e12, np.full(20_000, 9e11), 5, rng) == 5, 0.9**5)
    overlap = counts.hypergeometric(1e12, np.full(20_000, 7e11), 6e11, rng)
    assert mean_agrees((overlap - 4.2e11) ** 2, 1e12 * 0.7 * 0.3 * 0.6 * 0.4)


@pytest.mark.parametrize(("m", "size"), [(30, 12), (30, 30), (10**6, 10**5), (10**6, 3)])
def test_the_chance_that_a_subsample_meets_a_cell(m, size):
    count = np.array([0, 1, 2, 19, 30, m // 2, m])
    expected = [1 - np.prod(np.maximum(1 - size / (m - np.arange(n)), 0)) for n in count]
    assert Subsampled(m, size).occupied_chance(count.astype(float)) == pytest.approx(expected, rel=1e-6, abs=1e-9)
