"""`consist explore`: what it admits, what it refuses, and the file that it writes. No browser is needed."""

import json
import re
from pathlib import Path

import pytest
from helpers import ROOT, invoke

from consist.experiment import planning
from consist.messages import catalogue
from consist.output.explorer import modules

PLAIN = "eta: 0.2 + 0.75*x1\nd: 2\nm: [100, 1000, 1e4]\n"


def explore(text, *options):
    Path("c.yaml").write_text(text, "utf-8")
    return invoke("explore", "c.yaml", "--out", "page.html", *options)


def content(path="page.html"):
    return json.loads(re.search(r'id="content"[^>]*>(.*?)</script>', Path(path).read_text("utf-8"), re.S)[1])


def test_without_a_config_it_writes_one_small_file_with_several_problems():
    assert "explorer.html" in invoke("explore").output
    assert [path.name for path in Path().iterdir()] == ["explorer.html"]
    assert Path("explorer.html").stat().st_size < 2_000_000
    assert not re.search(r"https?:|//\w+\.\w+/", Path("explorer.html").read_text("utf-8"))
    assert {len(problem["law"]["window"]) for problem in content("explorer.html")["problems"]} == {1, 2}


def test_a_config_carries_over():
    rules = "rules: [random_forest: {bootstrap: true}, knn]\n"
    text = "title: 课堂\nlang: zh\nseed: 4\neta: x1^p\nparams: {p: [1, 3], a: 0.4}\nk: m^a\nn_trees: 7\n" + rules
    assert "已生成" in explore(text + "d: 1\nm: [50, 500, 5000]\nmarginal: {beta: [2, 5]}").output
    found = content()
    assert (found["title"], found["lang"], found["seed"], found["omissions"]) == ("课堂", "zh", 4, [])
    assert [(p["eta"], p["sizes"]) for p in found["problems"][:2]] == [(f"x1^{p}", [50, 500, 5000]) for p in (1, 3)]
    forest, neighbors = (curve["state"] for curve in found["curves"][:2])
    assert forest.items() >= {"rule": "random_forest", "k": "m^0.4", "trees": "7", "bootstrap": True}.items()
    assert neighbors["neighbors"] == "m^(4/(d + 4))"
    assert "Wrote" in invoke("explore", "c.yaml", "--out", "page.html", "--lang", "en", "--set", "seed=5").output
    assert (content()["lang"], content()["seed"]) == ("en", 5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("d=3", "d = 3"),
        ("rules=[cart]", "cart: the page has only"),
        ("rules=[centered_forest]", "centered_forest: the page has only"),
        ("loss=squared", "loss: squared"),
        ("rules=[random_forest: {n_trees: 501}]", "at most 500"),
        ("rules=[random_forest: {n_trees: m^0.5}]", "one number of trees"),
        ("m=[1e7, 1e9]", "every m is over 1,000,000"),
        ("marginal={x1: u1, x2: u1^2}", "uniform, beta and normal"),
        ("k=1e9", "more cuts"),
        ("k=best", "k: best"),
        ("rules=[random_forest: {subsample: m/2}]", "subsample: m/2"),
        ("rules=[random_forest: {combine: average}]", "combine: average"),
        ("rules=[knn: {weights: optimal}]", "weights: optimal"),
        ("rules=[knn: {neighbors: cv}]", "neighbors: cv"),
        ("rules=[partition: {bins: {cv: [2, 4]}}]", "bins: {cv: [2, 4]"),
        ("rules=[knn: {norm: max}]", "norm: max"),
        ("rules=[kernel]", "kernel: the page has only"),
        ("rules=[scale_invariant_forest]", "scale_invariant_forest: the page has only"),
    ],
)
def test_what_it_cannot_show_is_refused_with_the_reason(change, reason):
    result = explore(PLAIN, "--set", change)
    assert (result.exit_code, Path("page.html").exists()) == (2, False)
    assert reason in result.stderr


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("f", "f: sin(x1)\nnoise: 0.1\nd: 2"),
        ("classes", "classes: [x1, x2, 1]\nd: 2"),
        ("classes", "classes: [x1, 1 - x1]\nd: 2"),
        ("costs", "eta: x1\ncosts: {false_positive: 1, false_negative: 4}\nd: 2"),
        ("problem", "problem: doppler"),
    ],
)
def test_it_stays_binary_and_says_so(key, text):
    result = explore(f"{text}\nm: 100\nrules: partition")
    assert (result.exit_code, Path("page.html").exists()) == (2, False)
    assert "the explorer is binary" in result.stderr
    assert f"`{key}`" in result.stderr


def test_params_may_have_the_names_of_other_responses():
    assert explore("eta: f*x1 + costs\nparams: {f: 0.5, costs: 0.1}\nd: 1\nm: 100").exit_code == 0
    assert content()["problems"][0]["eta"] == "0.5*x1 + 0.1"


def test_a_part_that_it_cannot_show_is_named_in_the_terminal_and_on_the_page():
    result = explore("eta: x1\nd: [2, 5]\nm: [10, 100, 1000, 1e9]\nrules: [partition, cart]")
    assert [curve["state"]["rule"] for curve in content()["curves"]] == ["partition"]
    assert len(content()["omissions"]) == 3
    assert all(omission["en"] in result.stderr for omission in content()["omissions"])


def test_every_curve_that_is_left_out_is_named():
    others = "knn: {norm: max, label: 方形}, knn: {neighbors: cv}, kernel, cart, random_forest: {subsample: m/2}"
    result = explore(f"eta: x1\nd: [2, 5]\nm: 100\nrules: [knn, {others}]")
    shown, *_ = planned = planning.load("c.yaml").plan.curves
    assert [curve["state"]["neighbors"] for curve in content()["curves"]] == [shown.settings["neighbors"]]
    for text in result.stderr, " ".join(omission["en"] for omission in content()["omissions"]):
        assert [curve.label for curve in planned if curve.label not in text] == [shown.label]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_each_example_is_shown_or_refused(path):
    result = invoke("explore", path, "--out", "page.html")
    assert content()["curves"] if result.exit_code == 0 else "explorer" in result.stderr
    assert result.exit_code == 0 or path.stem not in ("main", "theorem_6_4", "theorem_6_5", "nearest_neighbors")


def test_a_large_sweep_still_makes_a_small_page():
    sweep = "problem: {gaussian_mixture: {positive: {means: [[0, 0]]}, negative: {means: [[1, 1]]}, prior: "
    assert "takes 60 curves" in explore(sweep + "{from: 0.1, to: 0.9, points: 100}}}\nm: 10\nrules: knn").stderr
    assert Path("page.html").stat().st_size < 500_000


def test_it_replaces_only_its_own_pages():
    assert explore(PLAIN).exit_code == explore(PLAIN).exit_code == 0
    result = invoke("explore", "--out", "c.yaml")
    assert (result.exit_code, Path("c.yaml").read_text()) == (2, PLAIN)
    assert invoke("explore", "--out", "c.yaml/page.html").exit_code == 2
    assert invoke("explore", "--out", "new/folder/page.html").exit_code == 0


def test_the_page_asks_only_for_words_that_it_has():
    invoke("explore")
    scripts = modules.linked("view/main.js", "model/worker.js") + modules.source("page.html")
    codes = set(re.findall(r'"((?:explorer|formula|problems|common)\.\w+)"', scripts))
    assert len(codes) > 100
    assert codes <= content("explorer.html")["words"].keys()
    # The page fills in {name} and {name!r}, and knows none of Python's formats.
    for area, name in (code.split(".") for code in codes - {"formula.span"}):  # for which it has its own words
        assert not re.search(r"\{\w+:|\{\{", " ".join(catalogue(area)[name].values())), name
