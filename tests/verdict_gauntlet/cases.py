"""Random problems and schedules. Most schedules lie on the edge between two regimes, or a logarithm away from it."""

from dataclasses import dataclass

import numpy as np

# Each function of x1 as a formula and in NumPy.
SHAPES = {
    "0.2 + 0.75*x1": lambda x: 0.2 + 0.75 * x,
    "where(x1 > 0.37, 0.85, 0.25)": lambda x: np.where(x > 0.37, 0.85, 0.25),
    "0.45 + 0.4*sin(7*x1)": lambda x: 0.45 + 0.4 * np.sin(7 * x),
    "x1 > 0.37": lambda x: 1.0 * (x > 0.37),
    "x1 > 0.5": lambda x: 1.0 * (x > 0.5),
    "0.6 + 0.3*x1": lambda x: 0.6 + 0.3 * x,
    "0.3": lambda x: np.full_like(x, 0.3),
    "1": np.ones_like,
}
# By name: the marginal, the quantile function of x1, and its density if consist is to know it.
LAWS = {
    "uniform": (None, lambda v: v, np.ones_like),
    "beta": ({"x1": {"beta": [2, 1]}}, np.sqrt, lambda x: 2 * x),
    "formula": ({"x1": "u1^2"}, np.square, lambda x: 0.5 / np.sqrt(x)),
    "discrete": ({"x1": "(floor(4*u1) + 0.2)/4"}, lambda v: (np.floor(4 * v) + 0.2) / 4, None),
    "atom": ({"x1": "max(u1, 0.3)"}, lambda v: np.maximum(v, 0.3), None),
    "line": ({"x1": "u1", "x2": "u1"}, lambda v: v, None),
}
RESPONSES = {"binary": 0.55, "costs": 0.15, "real": 0.15, "classes": 0.15}
DISGUISES = ["m", "m", "e^log(m)", "2^(log(m)*log2(e))", "10^log10(m)", "(m + 7)", "sqrt(m)^2", "(m - floor(m^0.1))"]
FACTORS = ["1"] * 7 + ["log(m)", "1/log(m)", "m^0.01", "m^-0.01", "m^-0.4", "exp(sqrt(log(m)))", "exp(-sqrt(log(m))/2)"]
BLIND = ("partition", "random_tree", "random_forest", "centered_forest", "mondrian_forest")
NEIGHBORS = ("knn", "kernel", "bagged_nn")


@dataclass
class Case:
    rule: str
    values: dict
    d: int
    law: str
    shape: str
    response: str
    loss: str
    noise: float
    costs: tuple

    @property
    def config(self):
        problem = {"eta": self.shape}
        if self.response == "real":
            problem = {"f": f"3*({self.shape}) - 1", "noise": self.noise}
        elif self.response == "classes":
            problem = {"classes": [f"0.6*(1 - ({self.shape}))", f"0.4*(1 - ({self.shape}))", self.shape]}
        elif self.response == "costs":
            problem["costs"] = dict(zip(("false_positive", "false_negative"), self.costs, strict=True))
        law = {"marginal": LAWS[self.law][0]} if self.law != "uniform" else {}
        return problem | law | {"d": self.d, "loss": self.loss, "m": [200], "rules": [{self.rule: self.values}]}


def case(number, responses=RESPONSES):
    rng = np.random.default_rng([19, number])

    def pick(*options):
        return options[rng.integers(len(options))]

    def constant(value):
        return pick(value, value, f"min(m, {value})", f"{value} + 1/m")

    def near(edge, root=1):
        return f"(({edge})*{pick(*FACTORS)})^(1/{root})"

    response = str(rng.choice(list(responses), p=np.array(list(responses.values())) / sum(responses.values())))
    loss = {"real": "squared", "costs": "zero_one"}.get(response, pick("zero_one", "squared"))
    law = str(rng.choice(list(LAWS), p=[0.55, 0.25, 0.05, 0.05, 0.05, 0.05]))
    d = {"discrete": 1, "atom": 1, "line": 2}.get(law, pick(1, 1, 2, 2, 3, 5))
    rule = pick(*BLIND, *BLIND, *NEIGHBORS, *NEIGHBORS, "median_forest", "breiman_forest", "scale_invariant_forest")
    m, values = pick(*DISGUISES), {}
    if rule not in ("partition", "knn", "kernel") and (rule == "bagged_nn" or rng.random() < 0.35):
        values["subsample"] = pick(f"{m}/2", f"0.8*{m}", f"{m}/10", f"{m}^0.7", f"{m}/log(m)", constant(30))
    elif rule in BLIND[1:] and rng.random() < 0.15:
        values["bootstrap"] = True
    if rule not in ("partition", "random_tree", "knn", "kernel"):
        values["n_trees"] = pick(1, 1, 2, 3, 6, constant(5), "log(m)")
        values |= {} if response == "real" else pick({}, {}, {"combine": "vote"}, {"combine": "average"})
    a, fixed = f"({values.get('subsample', m)})", rng.random() < 0.2
    cells = f"{a}/{pick(0.5, 1, 2, 5)}"
    if rule == "partition":
        values |= (
            pick({"bins": constant(pick(2, 3, 7))}, {"k": 40})
            if fixed
            else pick({"bins": near(cells, d)}, {"k": near(cells)})
        )
    elif rule == "mondrian_forest":
        values["lifetime"] = constant(pick(1, 4)) if fixed else near(cells, d)
    elif rule == "centered_forest" and rng.random() < 0.5:
        values["depth"] = constant(pick(1, 3)) if fixed else pick("", "floor", "ceil") + f"(log2({near(cells)}))"
    elif rule in BLIND:
        edge = "1/log(2)" if rule == "centered_forest" else "2"
        values["k"] = constant(pick(1, 4, 9)) if fixed else near(f"{a}^({pick(edge, edge, edge, 1, 2.2)})")
    elif rule == "knn":
        values["neighbors"] = pick(constant(1), constant(2), constant(5), "m", "m/3", "log(m)", "m/log(m)")
        values["weights"] = pick("uniform", "uniform", "optimal")
        d = 1 + (law == "line") if values["neighbors"] == "m/3" else d  # a large ball is integrated on a line
    elif rule == "kernel":
        d = 1 + (law == "line") if fixed else min(d, 2)
        values["bandwidth"] = constant(pick(0.1, 0.3)) if fixed else f"1/{near(f'{pick(1, 2, 5)}*{m}', d)}"
        values |= {"shape": pick("window", "epanechnikov", "gaussian"), "norm": pick("euclidean", "max")}
    elif rule == "scale_invariant_forest":
        values["k"] = near(a)
    elif rule == "median_forest":
        values["depth"] = pick(None, None, f"log2({near(cells)})")
    elif rule == "breiman_forest":
        values["k"], d = None, 2 if law == "line" else pick(1, 1, 1, d)
    return Case(rule, values, d, law, pick(*SHAPES), response, loss, pick(0, 0.5, 2), pick((1, 3), (2, 1)))
