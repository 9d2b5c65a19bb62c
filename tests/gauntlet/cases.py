"""Case number n: a config for `cells`, and how to find its value without that engine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

import consist
from gauntlet import exact, responses
from gauntlet.profiles import PROFILES, decades, number


@dataclass
class Case:
    kind: str
    config: dict
    expected: Callable  # gives the value and its standard error


def run(config):
    result = consist.simulate({"diagnostics": False, "outlook": False} | config, jobs=1, quiet=True)
    assert not result.failures, result.failures
    return result.summary[0]


def _marginal(rng):
    return [
        "uniform",
        {"beta": [decades(rng, -0.4, 1), decades(rng, -0.1, 1)]},
        {"beta": [decades(rng, 1, 3), decades(rng, 1, 3)]},
        {"normal": [number(rng, -1, 1), decades(rng, -2.5, 0.5)]},
    ][rng.choice(4, p=[0.45, 0.25, 0.05, 0.25])]


def _laws(rng, d):
    """The config's `marginal`, and each coordinate's law."""
    if d > 1 and rng.random() < 0.25:
        each = [_marginal(rng) for _ in range(d)]
        return {f"x{j + 1}": law for j, law in enumerate(each)}, [exact.Law(law) for law in each]
    written = _marginal(rng)
    return written, [exact.Law(written)] * d


def _on_axis(rng, law, axis):
    """A profile laid over the bulk of one coordinate: its name, its text, and η, marks and knots in x."""
    start, stop = (0, 1) if law.written == "uniform" else (float(f"{x:.6g}") for x in law.x.interval(0.99))
    length, shape = float(f"{stop - start:.6g}"), PROFILES[rng.integers(len(PROFILES))]
    profile = shape(rng, (np.array([law.knots.min(), law.knots.max()]) - start) / length)
    t = f"x{axis + 1}" if law.written == "uniform" else f"((x{axis + 1} - {start})/{length})"
    places = (start + length * np.asarray(t) for t in (profile.marks, profile.knots))
    return shape.__name__, profile.text.replace("T", t), (lambda x: profile.eta((x - start) / length), *places)


def _grid(rng, d, response):
    """From cells that hold nearly all points to cells that hold hardly one."""
    m = int(decades(rng, np.log10(response.least_m), 18))
    return m, max(int(min(m ** (rng.uniform(0.15, 1.05) / d), 1e9)), 2)


def _summed(kind, config, m, bins, response, cells, other_laws):
    def expected():
        others = [exact.merged(exact.along(law, bins)) for law in other_laws]
        found = cells()
        if others:
            found = exact.times(exact.merged(found), reduce(lambda a, b: exact.merged(exact.times(a, b)), others))
        return response.losses(found, m).sum(), 0.0

    return Case(kind, config | {"m": m, "rules": {"partition": {"bins": bins}}}, expected)


def one_axis(rng, d, response):
    (marginal, laws), axis, (m, bins) = _laws(rng, d), rng.integers(d), _grid(rng, d, response)
    kind, text, shape = _on_axis(rng, laws[axis], axis)
    config, others = response.keys(text) | {"marginal": marginal}, laws[:axis] + laws[axis + 1 :]
    return _summed(kind, config, m, bins, response, lambda: exact.along(laws[axis], bins, *shape), others)


def off_axis(rng, d, response):
    axes, shape, (m, bins) = int(rng.integers(2, d + 1)), PROFILES[rng.integers(len(PROFILES))], _grid(rng, d, response)
    profile = shape(rng, (0, 1))
    terms = [f"x{j + 1}" if rng.random() < 0.6 else f"(1 - x{j + 1})" for j in rng.permutation(d)[:axes]]
    t = "mean(x)" if axes == d and rng.random() < 0.5 else f"(({' + '.join(terms)})/{axes})"

    def cells():
        return exact.diagonal(axes, bins, profile.eta, profile.marks, profile.knots)

    config, others = response.keys(profile.text.replace("T", t)), [exact.Law("uniform")] * (d - axes)
    return _summed(f"off-axis {shape.__name__}", config, m, bins, response, cells, others)


def chequered(rng, d, response):
    axes, squares, q, (m, bins) = (
        int(rng.integers(2, min(d, 3) + 1)),
        int(decades(rng, 0.4, 2.1)),
        0.15,
        _grid(rng, d, response),
    )
    uniform = exact.Law("uniform")

    def cells():
        side = exact.merged(
            exact.along(uniform, bins, lambda x: np.floor(x * squares) % 2, np.arange(squares) / squares)
        )
        if bins % squares == 0:  # every jump is on a face, whatever rounding says
            side = side._replace(plus=side.plus.round(), minus=side.minus.round())
        board = reduce(exact.times, [side] * axes)
        g = 1 - 2 * q
        plus, minus = (board.plus, board.minus)[:: 1 if axes % 2 else -1]
        return board._replace(plus=g * plus, minus=g * minus, square=g * g * board.square)

    config = {"problem": {"checkerboard": {"squares": squares, "J": axes, "q": q}}}
    if response.name != "binary":
        steps = " + ".join(f"floor({squares}*x{j + 1})" for j in range(axes))
        config = response.keys(f"where(({steps}) % 2, {1 - q}, {q})")
    return _summed("chequered", config, m, bins, response, cells, [uniform] * (d - axes))


def island(rng, d, response):
    """A small box, on a background that may be so near ½ that the box decides its cell's vote."""
    (marginal, laws), axes, (m, bins) = _laws(rng, d), int(rng.integers(2, min(d, 3) + 1)), _grid(rng, d, response)
    size = decades(rng, -5, -1.5)
    sides = [law.x.ppf(rng.uniform(0.1, 0.9) + np.array([0, size])) for law in laws[:axes]]
    out = -0.5 if rng.random() < 0.6 else -max(min((size * bins) ** axes * decades(rng, -1, 1), 0.5), 1e-11)

    def cells():
        def inside(law, ends):
            return exact.merged(exact.along(law, bins, lambda x: 0.5 + (ends[0] < x) * (x < ends[1]) / 2, ends))

        found = reduce(lambda a, b: exact.merged(exact.times(a, b)), map(inside, laws, sides))
        share = found.plus
        return found._replace(plus=0.8 * share, minus=-out * (1 - share), square=0.64 * share + out**2 * (1 - share))

    tests = " and ".join(f"{low} < x{j + 1} < {high}" for j, (low, high) in enumerate(sides))
    config = response.keys(f"where({tests}, 0.9, {(1 + out) / 2})") | {"marginal": marginal}
    return _summed("island", config, m, bins, response, cells, laws[axes:])


def _cuts(rng, d, most):
    """A rule, and the parameter that gives it at most about `most` cells."""
    rule, name = CUTS[rng.integers(len(CUTS))]
    cells = most ** rng.uniform(0.3, 1)
    return rule, {
        name: {"k": int(cells), "depth": int(np.log2(cells)) + 1, "lifetime": round(cells ** (1 / d) - 1, 2)}[name]
    }


def tree(rng, d, response):
    """Against whole trees, grown here, whose cells are summed exactly."""
    (marginal, laws), axis, m = _laws(rng, d), rng.integers(d), int(decades(rng, np.log10(response.least_m), 18))
    (kind, text, shape), (rule, size) = _on_axis(rng, laws[axis], axis), _cuts(rng, d, 60)
    seen = (
        max(int(m ** rng.uniform(0.4, 0.95)), response.least_m * (not response.forests)) if rng.random() < 0.25 else m
    )

    def expected():
        return exact.over_trees(laws, axis, *exact.grown(rule, size, d, 2000, rng), *shape, seen, response)

    options = size | {"n_trees": 1} | ({"subsample": seen} if seen < m else {})
    config = response.keys(text) | {"marginal": marginal, "m": m, "rules": {rule: options}}
    return Case(f"tree, {kind}", config, expected)


def _visible(rng, law, axis, unwanted):
    while (drawn := _on_axis(rng, law, axis))[0] in unwanted:
        pass
    return drawn


def forest(rng, d, response):
    """Against `sample`, where that can see the errors."""
    (marginal, laws), axis, m = _laws(rng, d), rng.integers(d), int(decades(rng, 1, 3.3))
    (kind, text, _), (rule, size) = _visible(rng, laws[axis], axis, ("spiked", "banded", "striped")), _cuts(rng, d, m)
    resample = [{}, {}, {"bootstrap": True}, {"subsample": int(m ** rng.uniform(0.5, 0.95))}][rng.integers(4)]
    options = {"n_trees": int(rng.choice([2, 3, 8, 25])), "combine": str(rng.choice(["vote", "average"]))}
    options |= {} if response.votes else {"combine": "average"}
    options |= {} if response.forests else {"n_trees": 1}
    config = response.keys(text) | {"marginal": marginal, "m": m, "rules": {rule: size | options | resample}}

    def expected():
        row = run(config | {"d": d, "replicates": 300, "test_points": 512, "loss": response.loss})
        return row["excess_risk"], row["std_error"]

    return Case(f"forest, {kind}", config, expected)


def sure_forest(rng, d, response):
    """On a line, against whole forests, with so many points that each cell knows its mean."""
    law, n = exact.Law("uniform"), int(rng.choice([2, 3, 8, 25]))
    (kind, text, shape), (rule, size) = _visible(rng, law, 0, ("flat", "touching", "spiked")), _cuts(rng, 1, 60)
    combine = str(rng.choice(["vote", "average"])) if response.votes else "average"
    n = n if response.forests else 1

    def expected():
        trees = exact.grown(rule, size, 1, 400 * n, rng)
        return response.factor * np.array(exact.over_forests(law, *trees, n, *shape, combine, response.loss))

    config = response.keys(text) | {"m": 10**18, "rules": {rule: size | {"n_trees": n, "combine": combine}}}
    return Case(f"sure forest, {kind}", config, expected)


def infinite_forest(rng, d, response):
    """On a line, with so many points that only its bias is left. That hides at the ends, at kinks and at jumps."""
    (kind, text, shape), lifetime = (
        _visible(rng, exact.Law("uniform"), 0, ("striped", "spiked")),
        decades(rng, 1.5, 3.5),
    )
    config = response.keys(text) | {"m": 10**18, "rules": {"mondrian_forest": {"lifetime": lifetime, "n_trees": "inf"}}}
    return Case(f"infinite, {kind}", config, lambda: (response.factor * exact.infinite_mondrian(lifetime, *shape), 0))


CUTS = [("random_forest", "k")] * 2 + [
    ("centered_forest", "k"),
    ("centered_forest", "depth"),
    ("mondrian_forest", "lifetime"),
]
FAMILIES = {one_axis: 0.22, off_axis: 0.16, chequered: 0.04, island: 0.08, tree: 0.19}
FAMILIES |= {forest: 0.16, sure_forest: 0.09, infinite_forest: 0.06}
DIMENSIONS = dict.fromkeys((off_axis, chequered, island), (2, 2, 3, 3, 4, 5)) | {
    sure_forest: (1,),
    infinite_forest: (1,),
}


def case(n):
    rng, choosing = np.random.default_rng(n), np.random.default_rng([n, 1])
    family = rng.choice(list(FAMILIES), p=list(FAMILIES.values()))
    d = int(rng.choice(DIMENSIONS.get(family, (1, 1, 1, 2, 2, 3, 4, 5))))
    loss = "squared" if rng.random() < 0.3 or family is infinite_forest else "zero_one"
    summed = family not in (forest, sure_forest, infinite_forest)
    while (response := responses.draw(choosing, loss, summed)).loss != "squared" and family is infinite_forest:
        pass
    found = family(rng, d, response)
    config = {"d": d, "engine": "cells", "seed": n, "loss": response.loss} | found.config
    return Case(f"{response.name}, {found.kind}", config, found.expected)
