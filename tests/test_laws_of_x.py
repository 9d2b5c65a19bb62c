"""Laws of X with dependent coordinates or atoms, against exact sums."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import agrees, run
from scipy import stats

import consist
from consist import formula
from consist.experiment import planning
from consist.problems.extremes import extremes

pytestmark = pytest.mark.usefixtures("no_figures")
CIRCLE = {"x1": "cos(2*pi*u1)", "x2": "sin(2*pi*u1)"}


def problem_of(marginal, d=2, eta=0.3, **more):
    return planning.load({"eta": eta, "d": d, "m": 10, "marginal": marginal} | more).problems[0]


def chance_of_plus(m, mass, mean):
    """That a cell of this mass and η̄ votes +1."""
    n = np.arange(m + 1)
    return stats.binom.pmf(n, m, mass) @ stats.binom.sf(np.ceil(n / 2) - 1, n, mean)


def exact_excess(m, cell, mass, eta):
    """Of a fixed partition, for a law with these atoms."""
    total = 0
    for own in (np.asarray(cell) == name for name in set(cell)):
        plus = chance_of_plus(m, mass[own].sum(), np.average(eta[own], weights=mass[own]))
        total += mass[own] @ (np.abs(2 * eta[own] - 1) * np.where(eta[own] >= 0.5, 1 - plus, plus))
    return total


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("4*u1*(1 - u1)", (0, 1)),
        ("floor(3*u1)", (0, 2)),
        ("ceil(5 + 3*u1)", (6, 8)),
        ("cos(2*pi*u1)*sqrt(u2)", (-1, 1)),
        ("2*u1^0.1", (0, 2)),
        ("3*u1/(u1 + u2)", (0, 3)),
        ("-u1*log(u1)", (0, np.exp(-1))),
        ("+".join(f"u{i}" for i in range(1, 13)), (0, 12)),
        ("where(u1 < 0.001, 100, u2)", (0, 100)),
        ("-log(u1)", None),
        ("-log(u1)*(u2 > 0.5)", None),
        ("tan(pi*(u1 - 0.5))", None),
        ("1/(u1 - 0.3)", None),
        ("log(abs(u1 - 0.3))", None),
        ("sqrt(-2*log(u1))*cos(2*pi*u2)", None),
    ],
)
def test_the_ends_of_a_formula(text, ends):
    found = extremes(formula.bind(formula.parse(text, [f"u{i}" for i in range(1, 13)]), {}))
    assert found == (ends and pytest.approx(ends, abs=1e-9))


def test_each_coordinate_has_its_law_and_its_map_to_the_cube():
    marginal = {"x1": "2 + 3*u1", "x2": "u1/2", "x3": {"normal": [1, 2]}, "x4": {"beta": [2, 5]}, "x5": 7}
    problem = problem_of(marginal | {"x6": "-log(u2)"}, d=7)
    laws = stats.uniform(2, 3), stats.uniform(0, 0.5), stats.norm(1, 2), stats.beta(2, 5), None, stats.expon()
    rng = np.random.default_rng(0)
    for x in problem.draw(rng, 4096)[0], problem.sobol_points(rng, 4096):
        assert all(stats.kstest(row, law.cdf).pvalue > 1e-5 for row, law in zip(x, laws, strict=False) if law)
        assert np.abs(np.corrcoef(x[[0, 2, 3, 5, 6]]) - np.eye(5)).max() < 4.5 / 64
        squashed = 0.5 + np.arctan(x) / np.pi
        expected = [2 * x[1], x[1], squashed[2], x[3], np.full(4096, 0.5), squashed[5], x[6]]
        assert problem.cube(x) == pytest.approx(np.array(expected), abs=1e-12)


def test_a_law_that_all_coordinates_share_keeps_its_key_and_its_engine():
    beta = {"beta": [2, 3]}
    assert problem_of({"x1": beta, "X2": beta}).key == problem_of(beta).key
    assert problem_of({"x1": "u2", "x2": "uniform"}).key == problem_of("uniform").key


def test_a_grid_on_the_diagonal_is_a_grid_on_a_line():
    t = (np.arange(7000) + 0.5) / 7000
    expected = exact_excess(200, np.floor(7 * t), np.full(7000, 1 / 7000), 0.2 + 0.75 * t)
    source = {"eta": "0.2 + 0.25*(x1 + x2 + x3)", "d": 3, "marginal": dict.fromkeys(["x1", "x2", "x3"], "u1")}
    (row,) = run(
        source | {"m": 200, "rules": {"partition": {"bins": 7}}, "replicates": 600, "test_points": 512}
    ).summary
    assert agrees(row, expected)
    assert row["bayes_risk"] == pytest.approx(0.4 * 0.35 + 0.6 * 0.275, abs=1e-6)


@pytest.mark.parametrize(("steps", "low", "width"), [(100, 0, 1), (49, 0, 1), (30, -1.7, 4.1), (10, 1000, 3)])
def test_an_atom_on_a_face_is_in_the_upper_cell_and_one_at_the_top_in_the_last(steps, low, width):
    problem = problem_of({"x1": f"{low} + {width}*floor({steps + 1}*u1)/{steps}"}, d=1)
    x = np.unique(problem.sobol_points(np.random.default_rng(0), 1024))[None]
    (rule,) = planning.load({"eta": 0.3, "d": 1, "m": 9, "rules": {"partition": {"bins": steps}}}).rules.values()
    assert rule.learner.partitioner.law(1).names(problem.cube(x))[0].tolist() == [*range(steps), steps - 1]


ATOMS = {"eta": "0.25 + 0.6*((5*x1 + 0.5) % 2 > 1)", "d": 2, "marginal": {"x1": "floor(6*u1)/5", "x2": 1}}
ATOMS |= {"m": 12, "replicates": 500, "test_points": 256}
MASS, ETA = np.full(6, 1 / 6), np.array([0.25, 0.85] * 3)


def test_a_grid_on_atoms_with_its_cell_means():
    result = run(ATOMS | {"rules": {"partition": {"bins": 5}}})
    assert agrees(result.summary[0], exact_excess(12, [min(int(Fraction(i, 5) * 5), 4) for i in range(6)], MASS, ETA))
    result = run(ATOMS | {"rules": {"partition": {"bins": 5}}, "replicates": 16, "diagnostics": True})
    (row,) = (row for row in result.diagnostics if row["quantity"] == "approximation_error")
    assert agrees(row, 0.3 / 3, name="value")  # only the last cell holds two atoms


def test_a_tree_with_one_cut_on_atoms():
    """Half of the cuts fall on the constant coordinate, and part nothing."""
    parted = np.mean([exact_excess(12, np.arange(6) > gap, MASS, ETA) for gap in range(5)])
    (row,) = run(ATOMS | {"rules": {"random_tree": {"k": 1}}}).summary
    assert agrees(row, (parted + exact_excess(12, np.zeros(6), MASS, ETA)) / 2)


@pytest.mark.parametrize(
    "rule",
    [{"random_tree": {"k": 1e12}}, {"centered_forest": {"k": 1e12}}, {"mondrian_forest": {"lifetime": 300}}],
    ids=lambda rule: next(iter(rule)),
)
def test_deep_trees_part_all_atoms_and_never_split_one(rule):
    source = ATOMS | {"d": 1, "marginal": {"x1": "floor(6*u1)/5"}, "n_trees": 3, "rules": rule}
    assert agrees(run(source).summary[0], exact_excess(12, range(6), MASS, ETA))


def circle(rng, n):
    angle = np.sort(rng.uniform(0, 2 * np.pi, n))
    return np.column_stack([np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize("marginal", [CIRCLE, {"sampler": circle, "bounds": [-1, 1]}], ids=["formulas", "sampler"])
def test_a_circle_is_scaled_to_the_cube_and_eta_sees_it_as_it_is(marginal):
    angle = 2 * np.pi * (np.arange(12000) + 0.5) / 12000
    x = np.array([np.cos(angle), np.sin(angle)])
    eta = 0.5 + (x[0] + x[1]) / 3  # no probability at the square's corners
    expected = exact_excess(40, np.floor(1.5 * (x + 1)).T @ [1, 3], np.full(12000, 1 / 12000), eta)
    source = {"eta": "0.5 + (x1 + x2)/3", "d": 2, "marginal": marginal, "m": 40, "test_points": 512}
    (row,) = run(source | {"rules": {"partition": {"bins": 3}}, "replicates": 300}).summary
    assert agrees(row, expected)
    assert row["bayes_risk"] == pytest.approx(0.5 - 2**1.5 / (3 * np.pi), abs=4 * 0.15 / 2**10)


def test_cell_means_are_left_out_where_they_cannot_be_had():
    source = {"eta": "x1", "d": 2, "marginal": {"x1": "u1", "x2": "u1"}, "m": 50, "replicates": 2, "diagnostics": True}
    rows = run(source | {"rules": {"partition": {"bins": [8, 10**7]}}, "test_points": 16}).diagnostics
    (row,) = (row for row in rows if row["quantity"] == "approximation_error")
    assert row["value"] == pytest.approx(1 / 32, rel=0.02)  # Sobol points, 16 to a cell


def test_a_param_sweeps_the_law_and_the_written_config_gives_the_same():
    source = {"eta": "x2", "d": 2, "m": 30, "replicates": 2, "rules": "partition", "params": {"a": [1, 3], "u2": 0.5}}
    source["marginal"] = {"x2": "u1^a*u2", "x1": {"beta": ["a", "d"]}}
    rows = run(source).summary
    assert [row["bayes_risk"] for row in rows] == pytest.approx([1 / 4, 1 / 8], abs=1e-6)
    assert run(yaml.safe_load(planning.load(source).plan.config)).summary == rows


@pytest.mark.parametrize(
    ("law", "said"),
    [
        ("log(u1 - 0.5)", "x2 is NaN at u1 = "),
        ("1/(u1 > 0.0001)", "x2 is inf at u1 = "),
        ("exp(1000*u1)", "not a finite number"),
        ("1/0", "not a finite number"),
        ("v1", "unknown name 'v1'"),
        ("u0", "unknown name 'u0'"),
        ("m*u1", "unknown name 'm'"),
        ("x1^2", "cannot use x1"),
        ("normal(0, 1)", "normal is a law"),
        ("{gamma: [1, 2]}", "unknown marginal"),
        ("{beta: [0, 2]}", "between 0.1 and"),
        (".nan", "not a finite number"),
        ("{uniform: [2, 5]}", "takes no parameters"),
        ("{normal: [u1, 1]}", "cannot be random"),
        ("[0, 1]", "cannot be a list"),
    ],
)
def test_a_bad_law_is_refused_with_its_line(law, said):
    Path("c.yaml").write_text(f"eta: 0.3\nd: 2\nm: 10\nmarginal:\n  x1: u1\n  x2: {law}\n")
    with pytest.raises(consist.ConfigError, match=f"^c.yaml:6: marginal: .*{said}"):
        planning.load("c.yaml")


SHARED = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("marginal", "said"),
    [
        ({"x3": 1}, "but d is 2"),
        ({"x1": 1, "y": 1}, "not a coordinate"),
        ("u1^2", "names of its coordinates"),
        (stats.norm(), "a sampler is a Python function"),
        (lambda n: n, "your sampler raised TypeError"),
        (lambda rng, n: rng.random((2, n)), "returned shape"),
        (lambda rng, n: np.full((n, 2), np.nan), "not a finite number"),
        (lambda rng, n: SHARED.random((n, 2)), "different points from the same rng"),
        (lambda rng, n: np.random.default_rng(1).random((n, 2)), "same points from different rngs"),
        ({"sampler": circle, "bounds": [0, 1]}, "outside its bounds"),
    ],
)
def test_other_mistakes_are_named(marginal, said):
    with pytest.raises(consist.ConfigError, match=said):
        problem_of(marginal)


def test_a_value_that_only_a_worker_meets_stops_the_run():
    marginal = {"x1": "sqrt(abs(u1 - 0.3) - 3e-6)"}
    with pytest.raises(consist.ConfigError, match=r"\['x1'\]: marginal: x1 is NaN"):
        run({"eta": 0.3, "d": 1, "m": 10**6, "marginal": marginal, "rules": "partition"})


def test_cells_refuses_with_the_reason():
    with pytest.raises(consist.ConfigError, match="independent coordinates that are each uniform, beta or normal"):
        problem_of(CIRCLE, engine="cells")


def test_an_edited_sampler_has_another_key():
    samplers = lambda rng, n: rng.random((n, 2)), lambda rng, n: rng.random((n, 2)) ** 2
    first, second = (planning.load({"eta": 0.3, "d": 2, "m": 9, "marginal": s}).rules.keys() for s in samplers)
    assert not first & second


@pytest.mark.parametrize(("law", "verdict"), [("u1*(u2 > 0.01)", "unknown"), ("7", "unknown"), ("u1^2", "met")])
def test_theorems_on_ranks_are_not_claimed_for_atoms_and_an_atom_needs_no_standardising(law, verdict):
    rules = ["median_forest", "scale_invariant_forest", "random_forest"]
    plan = planning.load({"eta": 0.3, "d": 2, "m": 10, "marginal": {"x1": "u1", "x2": law}, "rules": rules}).plan
    assert [curve.conditions for curve in plan.curves] == ["unknown", verdict, "met"]  # none has a density
    assert not plan.warnings


def test_rules_that_follow_the_data_on_atoms():
    """With 200 points every atom has 3, but for a chance of 1e-12. Grown trees then vote by atom, and 3-NN by three."""
    eta = np.array([0.44, 0.6] * 3)
    source = ATOMS | {"eta": "0.44 + 0.16*((5*x1 + 0.5) % 2 > 1)", "m": 200, "n_trees": 1, "outlook": False}
    grown = [{"cart": {"k": None}}, {"median_forest": {"depth": None}}, {"scale_invariant_forest": {"k": 1e12}}]
    near = [{"knn": {"neighbors": 3}}, {"bagged_nn": {"subsample": 150}}]
    *trees, three, one = run(source | {"rules": grown + near, "replicates": 200, "test_points": 64}).summary
    assert all(agrees(row, exact_excess(200, range(6), MASS, eta)) for row in trees)
    cost, wrong = np.abs(2 * eta - 1), np.minimum(eta, 1 - eta)
    assert agrees(three, np.mean(cost * stats.binom.sf(1, 3, wrong)))
    assert agrees(one, np.mean(cost * wrong))
