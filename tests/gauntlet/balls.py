"""The gauntlet of neighbours and kernels under `cells`. `python -m gauntlet.balls [FIRST] [STOP]` runs its cases."""

import sys

import numpy as np

from gauntlet import exact, exact_balls
from gauntlet.cases import Case, _laws, _on_axis, _visible, run
from gauntlet.profiles import PROFILES, decades, number

CASES = 400
SHAPES = "window", "epanechnikov", "gaussian"
UNSEEN_BY_SAMPLE = "spiked", "banded", "striped"
CROWD = 7  # with 10 to this power of points in a ball, the estimate is normal far into its tails


def _case(kind, text, marginal, m, rule, expected):
    return Case(kind, {"eta": text, "marginal": marginal, "m": m, "rules": rule}, expected)


def nearest(rng, d, loss):
    """On a line, from one neighbour to all of them."""
    (marginal, (law,)), m = _laws(rng, 1), int(decades(rng, 1, 18))
    (kind, text, shape), k = _on_axis(rng, law, 0), min(int(m ** rng.uniform(0, 1.03)), m)
    rule = {"knn": {"neighbors": k}}
    return _case(f"knn, {kind}", text, marginal, m, rule, lambda: (exact_balls.nearest(law, *shape, m, k, loss), 0))


def window(rng, d, loss):
    """In the maximum norm, from windows that hold nearly all points to windows that hold hardly one."""
    (marginal, laws), axis, m = _laws(rng, d), rng.integers(d), int(decades(rng, 1, 18))
    kind, text, shape = _on_axis(rng, laws[axis], axis)
    h = float(f"{max(m ** -(rng.uniform(0.1, 1.05) / d), 1e-9) * laws[axis].x.std() * 2:.3g}")
    rule = {"kernel": {"bandwidth": h, "norm": "max"}}
    return _case(
        f"window, {kind}", text, marginal, m, rule, lambda: (exact_balls.window(laws, axis, *shape, m, h, loss), 0)
    )


def smoothed(rng, d, loss):
    """Euclidean kernels and k-NN far out, with balls so small that the faces of the other axes hardly matter."""
    law, axis, h = exact.Law("uniform"), rng.integers(d), decades(rng, -min(10 / d, 6), -1.5 if d == 1 else -3)
    # Where a wrong vote is rare, most of them are in the half-empty windows at those faces after all.
    unfit = ("flat", "touching") if d > 1 and loss == "zero_one" else ()
    (kind, text, shape), name = _visible(rng, law, axis, unfit), str(rng.choice([*SHAPES, "knn"]))
    m = int(decades(rng, CROWD - d * np.log10(h), 18))
    rule, weights = {"kernel": {"bandwidth": h, "shape": name}}, exact_balls.slices_of(name, d, h)

    def reach(x):
        return np.full(len(x), 7 * h if name == "gaussian" else h)

    if name == "knn":
        rule = {"knn": {"neighbors": int(m * exact_balls.ball_volume(d) * h**d)}}

        def reach(x):
            """A face cuts a cap off the ball, which grows until it has its mass again."""
            gap, beta = np.minimum(x, 1 - x), exact_balls.special.betainc
            return exact_balls.radius(
                lambda r: r**d * beta((d + 1) / 2, (d + 1) / 2, np.minimum(1 + gap / r, 2) / 2), h**d, len(x)
            )

        def weights(x, t):
            centres, back = np.unique(x, return_inverse=True)
            return exact_balls.slices_of("window", d, reach(centres)[back].reshape(x.shape))(x, t)

    def expected():
        value = exact_balls.crowded(law, *shape, m, reach, weights, loss)
        return value, 2 * (d - 1) * h * value

    return _case(f"{name} far out, {kind}", text, "uniform", m, rule, expected)


def ranked(rng, d, loss):
    """Samworth's weights and bagging on a line, far out. There a weight is a function of the mass that lies nearer."""
    (marginal, (law,)), share = _laws(rng, 1), decades(rng, -6, -1.5)
    (kind, text, shape), m = _on_axis(rng, law, 0), int(decades(rng, CROWD - np.log10(share), 18))
    if rng.random() < 0.5:
        a = int(1 / share)
        rule, last, weight = (
            {"bagged_nn": {"subsample": a, "n_trees": "inf"}},
            min(18 / a, 1),
            lambda p: (1 - p) ** (a - 1),
        )
    else:
        rule = {"knn": {"neighbors": int(m * share), "weights": "optimal"}}
        last, weight = share, lambda p: np.maximum(1 - (p / share) ** 2, 0)

    def reach(x):
        return exact_balls.radius(lambda r: exact_balls.mass(law, x, r), last, len(x))

    def weights(x, t):
        return (own := weight(exact_balls.mass(law, x, np.abs(t)))), own**2

    def expected():
        return exact_balls.crowded(law, *shape, m, reach, weights, loss), 0

    return _case(f"{next(iter(rule))} by rank, {kind}", text, marginal, m, rule, expected)


def bagged(rng, d, loss):
    """Against brute force, since `sample` cannot grow infinitely many trees."""
    (marginal, laws), axis, m = _laws(rng, d), rng.integers(d), int(decades(rng, 0.7, 2.3))
    (kind, text, (eta, *_)), a = _visible(rng, laws[axis], axis, UNSEEN_BY_SAMPLE), int(m ** rng.uniform(0, 1))
    rule = {"bagged_nn": {"subsample": a, "n_trees": "inf"}}
    return _case(
        f"bagged, {kind}", text, marginal, m, rule, lambda: exact_balls.bagged(laws, axis, eta, m, a, loss, rng)
    )


def sampled(rng, d, loss):
    """Any rule, norm, law and response against `sample`, along an axis or across several."""
    (marginal, laws), axis, m = _laws(rng, d), rng.integers(d), int(decades(rng, 0.7, 3.3))
    kind, text, _ = _visible(rng, laws[axis], axis, UNSEEN_BY_SAMPLE)
    if rng.random() < 0.3:
        while (shape := PROFILES[rng.integers(len(PROFILES))]).__name__ in UNSEEN_BY_SAMPLE:
            pass
        kind, text = f"off-axis {shape.__name__}", shape(rng, (0, 1)).text.replace("T", "mean(x)")
        marginal, laws = "uniform", [exact.Law("uniform")] * d
    count, options = m ** rng.uniform(0, 1), {"norm": str(rng.choice(["euclidean", "max"], p=[0.7, 0.3]))}
    if rng.random() < 0.45:
        rule = {"knn": options | {"neighbors": int(count), "weights": str(rng.choice(["uniform", "optimal"]))}}
    else:
        shape, spread = str(rng.choice(SHAPES)), max(law.x.std() for law in laws)
        h = 2 * spread * (count / m / 2) ** (1 / d) / (3 if shape == "gaussian" else 1)
        rule = {"kernel": options | {"bandwidth": float(f"{h:.3g}"), "shape": shape}}
    config = {"eta": text, "marginal": marginal, "m": m, "rules": rule}
    if rng.random() < 0.4 and loss == "squared":
        noise = [0, number(rng, 0.1, 2), f"0.1 + abs(x{rng.integers(d) + 1})"][rng.integers(3)]
        config |= {"f": f"{number(rng, -3, 3)} + 5*({config.pop('eta')})", "noise": noise}
    elif rng.random() < 0.3 and loss == "zero_one":
        config["costs"] = {"false_positive": int(rng.integers(1, 4)), "false_negative": int(rng.integers(1, 4))}

    def expected():
        row = run(config | {"d": d, "replicates": 500, "test_points": 512, "loss": loss})
        return row["excess_risk"], row["std_error"]

    return Case(f"sampled, {kind}", config, expected)


# Each family has its share of the cases, and its dimensions.
FAMILIES = {
    nearest: (0.17, [1]),
    window: (0.17, [1, 1, 2, 2, 3, 5]),
    smoothed: (0.15, [1, 2, 2, 3]),
    ranked: (0.08, [1]),
    bagged: (0.08, [1, 2, 3, 4, 5]),
    sampled: (0.35, [1, 2, 2, 3, 4, 5]),
}


def case(n):
    rng = np.random.default_rng([n, 22])
    family = rng.choice(list(FAMILIES), p=[share for share, _ in FAMILIES.values()])
    d, loss = int(rng.choice(FAMILIES[family][1])), "squared" if rng.random() < 0.4 else "zero_one"
    found = family(rng, d, loss)
    found.config = {"d": d, "engine": "cells", "seed": n, "loss": loss} | found.config
    return found


if __name__ == "__main__":
    from gauntlet.verdicts import judged, passes

    first, stop = (*map(int, sys.argv[1:]), CASES)[:2] if sys.argv[1:] else (0, CASES)
    sys.exit(0 if passes(list(judged(range(first, stop), case))) else 1)
