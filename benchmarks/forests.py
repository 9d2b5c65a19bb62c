"""The cells engine on forests that nobody chose: against `sample` where that can run, and against itself beyond."""

from typing import Any
from unittest import mock

import numpy as np

import consist
from benchmarks.common import run_sections, show
from consist.engines.cells.forest import zero_one

ETAS = (
    "0.2 + 0.75*x1", "0.45 + 0.4*cos(pi*x1)", "0.15 + 0.7*(x1 + x{d} > 0.9)", "0.35", "x{d} > 0.37",
    "0.5 + 0.45*sin(7*x1)*cos(4*x{d})", "0.6 + 0.3*x{d}",
)  # fmt: skip
MARGINALS = "uniform", "uniform", {"beta": [2, 5]}, {"beta": [0.5, 0.5]}, {"normal": [0.5, 0.2]}


def case(seed: int, decades: tuple[float, float]) -> dict[str, Any]:
    """A config of one point. Its cells expect from about a tenth of a point to all of them."""
    rng = np.random.default_rng(seed)

    def any_of(*choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    d, m, loss = any_of(1, 2, 2, 3, 5), int(10 ** rng.uniform(*decades)), any_of("zero_one", "squared")
    leaves = (10 * m) ** rng.uniform(0, 1)
    rule, size = any_of(
        ("random_forest", {"k": int(leaves) - 1}),
        ("random_forest", {"k": int(leaves)}),
        ("centered_forest", {"k": int(leaves)}),
        ("centered_forest", {"depth": round(np.log2(leaves))}),
        ("mondrian_forest", {"lifetime": float(f"{leaves ** (1 / d) - 0.9:.3g}")}),
    )
    resampler = any_of({}, {}, {"bootstrap": True}, {"subsample": int(m ** rng.uniform(0.5, 1))})
    forest = {"n_trees": any_of(1, 2, 3, 4, 9, 25), "combine": any_of("vote", "average")}
    eta, marginal = any_of(*ETAS).format(d=d), any_of(*MARGINALS)
    if "normal" in marginal and "0.45" not in eta:  # the others would leave [0, 1]
        marginal = "uniform"
    problem = {"eta": eta, "marginal": marginal, "d": d, "m": m, "loss": loss}
    return problem | {"rules": {rule: size | resampler | forest}, "seed": seed, "diagnostics": False, "outlook": False}


def measure(source: dict[str, Any], **settings: Any) -> dict[str, Any]:
    return consist.simulate(source | settings, jobs=1, quiet=True).summary[0]


def compared(source: dict[str, Any], row: dict[str, Any], truth: dict[str, Any]) -> float:
    """Their gap in standard errors."""
    error = np.hypot(row["std_error"], truth["std_error"]) + 1e-9 * truth["excess_risk"] + 1e-300
    z, scale = (row["excess_risk"] - truth["excess_risk"]) / error, truth["excess_risk"] or 1
    figure = f"{truth['excess_risk']:.3g}, cells {z * error / scale:+.1%} ± {error / scale:.1%}, z = {z:+.1f}"
    show(str(source), f"{figure}; {row['note']}")
    return float(z)


def verdict(name: str, gaps: list[float]) -> bool:
    z = np.abs(gaps)
    figure = f"{len(z)} cases, {np.mean(z < 2):.1%} within two standard errors, the worst at {z.max(initial=0):.1f}"
    return show(name, figure, "none beyond 4.5", z.max(initial=0) <= 4.5)


def trusted(row: dict[str, Any]) -> bool:
    return row["excess_risk"] > 0 and "unreliable" not in (row["note"] or "")


def sampled(seeds: range = range(80)) -> bool:
    """A row that rests on the Gaussian step is counted apart."""
    gaps: dict[bool, list[float]] = {False: [], True: []}
    for source in (case(seed, (0.7, 3.5)) for seed in seeds):
        truth = measure(source, test_points=128, replicates=256, precision=0.01, max_replicates=1024)
        if trusted(truth):  # otherwise errors are too rare for `sample` to measure
            row = measure(source, engine="cells", test_points=1024)
            gaps["Gaussian" in (row["note"] or "")].append(compared(source, row, truth))
    return verdict("exact rows", gaps[False]) & verdict("rows with the Gaussian step", gaps[True])


def beyond(seeds: range = range(50)) -> bool:
    """A short run against one with eight times the points, which shows if its interval misses a heavy tail."""
    gaps = []
    for source in (case(seed, (5, 18)) | {"engine": "cells"} for seed in seeds):
        row, truth = measure(source, test_points=512), measure(source, test_points=4096, seed=10**6)
        z = compared(source, row, truth)
        gaps += [z] * trusted(row)
    return verdict("rows with no warning on their interval", gaps)


def gaussian(seeds: range = range(40)) -> bool:
    """The Gaussian step against drawing every training point, in the same cells. `sample` cannot see these tails."""
    met = True
    for seed in seeds:
        source = case(seed, (3, 4)) | {"loss": "zero_one", "engine": "cells", "replicates": 32, "test_points": 64}
        (parameters,) = source["rules"].values()
        if parameters["n_trees"] == 1:
            continue
        # Fewer cuts make fuller cells.
        parameters |= {name: int(parameters[name] ** 0.5) + 1 for name in parameters.keys() & {"k", "lifetime"}}
        ours = consist.simulate(source, jobs=1, quiet=True)
        (row,) = ours.summary
        if "Gaussian" not in (row["note"] or ""):
            continue
        with mock.patch.multiple(zero_one, AFFORDABLE=np.inf, _AFFORDABLE_IF_STRAINED=np.inf):
            exact = consist.simulate(source, jobs=1, quiet=True)
        values, truths = (np.array([one["excess_risk"] for one in run.replicates]) for run in (ours, exact))
        gaps = (values - truths) / truths.mean()
        gap, error, warned = gaps.mean(), gaps.std(ddof=1) / len(gaps) ** 0.5, "tails" in row["note"]
        figure = f"{truths.mean():.3g}, the step {gap:+.1%} ± {error:.1%}" + ", warned" * warned
        met &= show(str(source), figure, "within 5%, or warned", warned or abs(gap) <= 0.05 + 3 * error)
    return met


if __name__ == "__main__":
    run_sections({f.__name__: f for f in (sampled, beyond, gaussian)})
