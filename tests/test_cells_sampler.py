"""Each part of the sampler of `cells` by itself. Above all, its weights must be unbiased whatever steers it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from helpers import mean_agrees
from scipy import integrate, stats

from consist import formula
from consist.common.sampling import systematic_sample
from consist.engines import ENGINES
from consist.engines.cells import points
from consist.engines.cells.forest import pairs, zero_one
from consist.engines.cells.forest.resampling import WholeSample
from consist.engines.cells.forest.trees import Trees
from consist.engines.cells.heuristics import allocation
from consist.engines.cells.heuristics.scales import CellScales
from consist.engines.cells.heuristics.squared import SquaredBounder
from consist.engines.cells.heuristics.zero_one import ZeroOneBounder
from consist.engines.cells.means import USUAL, CellMeans
from consist.engines.cells.strata import Boxes, Strata, SummedBounder
from consist.engines.cells.tails import Tails
from consist.engines.cells.tolerances import Votes
from consist.experiment import planning
from consist.problems import splitting
from consist.problems.integration import Means
from consist.problems.losses import Squared
from consist.problems.marginals import Marginal
from consist.problems.product import from_formula
from consist.rules.random_trees.mondrian import MondrianLaw

OBLIQUE = "0.2 + 0.6*(x1 + x2 > 0.9)"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def problem_of(eta, d=2):
    return from_formula(formula.parse(eta, point=True), eta, d, Marginal())


def scales_of(problem, lifetime=1e4, m=1e14):
    return CellScales(problem, Trees(MondrianLaw(problem.d, lifetime), WholeSample(m)), np.random.default_rng(1))


@dataclass
class Misleading:
    """A bounder whose findings are random, but for its sense that the loss lies at small x1."""

    scales: CellScales

    def bound(self, boxes, rng):
        n, width = len(boxes.weight), boxes.high - boxes.low
        guesses = rng.random((6, n)) * np.exp(-5 * boxes.low[0])
        guesses[1] = 0  # nothing is ever certain, so it halves until the boxes are small
        gain = width * (width > 2**-7) * ((rng.random(n) < 0.9) | (width.max(axis=0) > 0.1))
        return Boxes(*boxes[:3], *guesses, boxes.axis), gain


def both_losses(scales):
    return SummedBounder([ZeroOneBounder(scales), SquaredBounder(scales)])


def features(v):
    """Functions of uniform quantiles, each scaled to have the mean 1."""
    return np.array([v[0] ** 0, 3 * v[0] ** 2, 4 * v[0] * v[-1], (v[0] > 0.8) / 0.2, (v[0] + v[-1] < 0.5) * 8])


def all_near_one(estimates):
    return all(mean_agrees(column, 1) or np.allclose(column, 1) for column in np.transpose(estimates))


def test_a_systematic_sample_keeps_each_item_with_its_chance(rng):
    chance = np.array([0.1, 1, 0.35, 0, 0.9, 0.02])
    kept = np.array([systematic_sample(chance, rng) for _ in range(4000)])
    assert np.all(np.abs(kept.mean(axis=0) - chance) <= 4 * np.sqrt(chance * (1 - chance) / len(kept)))
    assert set(kept.sum(axis=1)) == {2, 3}


def test_strata_that_drop_nothing_tile_the_cube(rng):
    strata = Strata.start(ZeroOneBounder(scales_of(problem_of(OBLIQUE))), rng).refined(500, rng)
    boxes, v = allocation.Cover.of(strata).boxes, rng.random((2, 1, 300))
    holders = ((boxes.low[..., None] <= v) & (v < boxes.high[..., None])).all(axis=0).sum(axis=0)
    assert len(boxes.weight) > 500
    assert (holders == 1).all()
    assert (boxes.weight == 1).all()


def test_thinned_strata_cover_the_cube_once_in_expectation(rng):
    start, covers = Strata.start(Misleading(scales_of(problem_of(OBLIQUE))), rng), []
    for _ in range(150):
        boxes = allocation.Cover.of(start.completed(64, rng)).boxes
        assert boxes.weight.max() > 1
        covers.append(features(boxes.low + (boxes.high - boxes.low) * rng.random(boxes.low.shape)) @ boxes.mass)
    assert all_near_one(covers)


@pytest.mark.parametrize("bounder", [ZeroOneBounder, SquaredBounder, Misleading, both_losses])
@pytest.mark.parametrize("marginal", ["uniform", {"normal": [0.5, 0.3]}], ids=str)
def test_the_weights_of_test_points_are_unbiased(rng, monkeypatch, bounder, marginal):
    """η does not read x3, whose tails are stretched. The small budgets make each replicate thin its boxes."""
    monkeypatch.setattr(points, "_SHARED_BOXES", 16)
    monkeypatch.setattr(points, "_FEWEST_BOXES", 32)
    (problem,) = planning.load({"eta": OBLIQUE, "d": 3, "marginal": marginal, "m": 10, "rules": "partition"}).problems
    proposal = points.Proposal(bounder(scales_of(problem, lifetime=300)))
    assert not proposal.shared.finished
    assert all_near_one([features(v) @ weight / 256 for v, weight, *_ in (proposal.draw(256, rng) for _ in range(40))])


@pytest.mark.parametrize("name", allocation.COMPONENTS)
def test_each_component_with_the_defensive_one_is_a_proposal(rng, monkeypatch, name):
    kept = {own: allocation.COMPONENTS[own] for own in (name, "defensive")}
    monkeypatch.setattr(allocation, "COMPONENTS", kept)
    proposal = points.Proposal(ZeroOneBounder(scales_of(problem_of(OBLIQUE), lifetime=30, m=1e5)))
    cover = allocation.Cover.of(proposal.shared)
    amounts, defensive = kept[name].amounts(cover), kept["defensive"].share / sum(c.share for c in kept.values())
    assert amounts.min() >= 0 < amounts.sum()
    assert (allocation.allocate(cover) >= defensive * cover.mass * (1 - 1e-9)).all()
    assert all_near_one([features(v) @ weight / 256 for v, weight, *_ in (proposal.draw(256, rng) for _ in range(30))])


def test_the_components_shares_sum_to_one():
    assert sum(component.share for component in allocation.COMPONENTS.values()) == pytest.approx(1)


@pytest.mark.parametrize("bounder", [ZeroOneBounder, SquaredBounder])
def test_most_points_go_to_a_jump_that_the_law_of_x_would_never_meet(rng, bounder):
    scales = scales_of(problem_of("0.2 + 0.6*(x1 > 0.37)", d=1), lifetime=1e6, m=1e18)
    drawn = points.Proposal(bounder(scales)).draw(1024, rng)
    assert np.mean(np.abs(drawn.v[0] - 0.37) < 2e-5) > 0.5


def test_stretched_tails_have_unbiased_weights(rng):
    v = rng.random((3, 200_000))
    weight = Tails(np.array([True, False, True]), 1e12).stretch(v, rng)
    assert weight.max() <= 2
    assert all_near_one((np.array([*features(v), (v[0] < 1e-9) * 1e9, (v[2] > 1 - 1e-6) * 1e6]) * weight).T)


def test_the_scales_of_mondrian_cells_follow_their_gamma_law():
    """A side is Gamma(2)/λ. The tolerances are 4 standard errors for the quarter of the cells that are untilted."""
    scales = scales_of(problem_of("x1", d=1), lifetime=1e4)
    assert scales.side * 1e4 == pytest.approx(stats.gamma(2).median(), rel=0.17)
    assert scales.rms_side * 1e4 == pytest.approx(6**0.5, rel=0.14)
    assert scales.reaching(np.array([1e-4])) == pytest.approx(np.exp(-1), abs=0.07)


def test_the_weights_of_a_points_visits_sum_to_one(rng):
    score = np.array([1e-2, 0.1, 0.5, 1, 9, 0.3])
    assert all_near_one([np.bincount(*zero_one._visits(score, rng), len(score)) for _ in range(6000)])


def test_chosen_pairs_stand_for_all_pairs(rng):
    below, above = np.repeat(rng.random((2, 2, 1, 6)) / 2, 5000, axis=2)
    weight, value = np.tile(rng.random(6), (5000, 1)), rng.random(6)
    a, b, chosen = pairs.choose_pairs(below, above, weight, 50.0, 3, rng)
    products = np.outer(weight[0] * value, weight[0] * value)[np.triu_indices(6, 1)]
    assert mean_agrees(np.sum(chosen * value[a] * value[b], axis=1), products.mean())


@pytest.mark.parametrize("d", [1, 2])
def test_halving_finds_a_spike_without_bias(rng, d):
    problem, box = problem_of("0.1 + 0.8*exp(-((mean(x) - 0.3)/1e-5)^2)", d), (np.zeros((d, 40)), np.ones((d, 40)))
    means, errors = splitting.split_means(problem, *box, lambda mean, error: error > 1e-8, 512, rng)
    area = 0.8e-5 * np.pi**0.5 * (1 if d == 1 else 4 * 0.3)  # times the density of mean(x) there
    assert mean_agrees(means - 0.1, area)
    assert means.std() < min(area / 2, 2 * np.sqrt(np.mean(errors**2)))


def test_a_cells_mean_is_exact_only_where_its_vote_is_close(rng):
    def eta(t):
        return 0.5 + 0.4 * np.sin(9 * t)

    width, problem = 0.2, problem_of("0.5 + 0.4*sin(9*x1)", d=1)
    low = np.array([[np.pi / 9 - 0.1 + 1e-6, 0.075]])  # one cell across the boundary, and one around a peak
    votes = Votes(np.full(2, 1e-5), np.ones((2, 2)), np.full((2, 2), 0.5))
    found, unresolved = CellMeans(problem, low, np.full((1, 2), width), None, rng).refined(votes, USUAL)
    errors = np.abs(found.mean - [integrate.quad(eta, start, start + width)[0] / width for start in low[0]])
    assert errors[0] < 1e-6 < found.error[1]
    assert (errors <= 4 * found.error).all()
    assert not unresolved.any()


@pytest.mark.parametrize("z", [0.3, 1, 3])
def test_a_tolerated_error_changes_the_chance_of_a_wrong_vote_by_little(z):
    """A normal error e turns the chance Φ(−z) into Φ(−z/√(1 + e²))."""
    errors, noise = np.geomspace(1e-3, 3, 60), 1e-4
    votes = Votes(np.full(1, noise), np.array([[1.0], [0.0]]), np.full((2, 1), 0.5))
    found = [Means(np.array([0.5 + z * noise]), np.array([e * noise]), np.zeros(1)) for e in errors]
    largest = errors[[bool(votes.tolerance(means)(means, np.arange(1))[0]) for means in found]].max()
    bias = stats.norm.sf(z / np.hypot(1, largest)) / stats.norm.sf(z) - 1
    assert votes.bias / 30 < bias < 2 * votes.bias


def test_a_loss_that_the_engine_lacks_is_refused_by_name():
    class Hinge(Squared):
        name = "hinge"

    experiment = planning.load({"eta": "x1", "d": 1, "m": 10, "rules": "partition"})
    rule = replace(experiment.drafts[0].rules[0], loss=Hinge())
    assert "loss: hinge" in ENGINES["cells"].refusal(rule, experiment.problems[0]).words("en")
