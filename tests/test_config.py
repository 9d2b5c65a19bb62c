import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import ROOT, SMALL, invoke
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consist import ConfigError, classifier_rule, formula
from consist.config.settings import KEYS
from consist.config.source import assignment
from consist.experiment import planning

CLEAN = """\
eta: 0.5 + 0.4*sin(pi*x1)
d: 2
m: [100, 10000]
k: m^0.5
n_trees: 10
rules:
  - random_tree: {bootstrap: true}
  - random_forest: {bootstrap: true}
"""


def load(text):
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return planning.load("c.yaml").plan


SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "chinese": "# 注意：一致性\t实验\n" + CLEAN.replace("d: 2", "d: 2  # 维数，二"),
    "case": CLEAN.replace("n_trees", "N-Trees").replace("random_tree", "Random-Tree").replace("true", "Yes"),
    "aliases": CLEAN.replace("eta", "η").replace("n_trees", "n"),
    **{number: CLEAN.replace("10000", number) for number in ("1e4", "1.0e+4", "10_000", "10^4", '"10000"', "1E4")},
    "modules": CLEAN.replace("sin(pi", "np.sin(math.pi").replace("^", " ** "),
    "unsorted": CLEAN.replace("[100, 10000]", "[10000, 100, 1e4]"),
    "range": CLEAN.replace("[100, 10000]", "{from: 100, to: 1e4, points: 2}"),
    "anchor": CLEAN.replace("tree: {", "tree: &b {").replace("forest: {bootstrap: true}", "forest: *b"),
    "merge": CLEAN.replace("tree: {", "tree: &b {").replace("forest: {bootstrap: true}", "forest: {<<: *b}"),
    "markers": "---\n" + CLEAN + "...\n",
}


@pytest.mark.parametrize("name", SAME)
def test_same_plan_as_the_clean_file(name):
    assert load(SAME[name]) == load(CLEAN)


def with_line(number, line):
    lines = CLEAN.splitlines()
    lines[number - 1] = line
    return "\n".join(lines), number


MISTAKES = [
    (*with_line(4, "d: 3"), "repeated"),
    (*with_line(4, "η: 0.5"), "repeated"),
    (*with_line(5, "n_tres: 10"), "did you mean n_trees"),
    (*with_line(7, "  - random_tre"), "did you mean random_tree"),
    (*with_line(7, "  - random_tree: {bootsrap: true}"), "did you mean bootstrap"),
    (*with_line(7, "\t- random_tree"), "tab"),
    (*with_line(7, "  - knn, cart"), "in brackets"),
    ("```yaml\n" + CLEAN + "```\n", 1, "code fence"),
    ((CLEAN + "# 中文\n").encode("gbk"), 9, "UTF-8"),
    ("", 1, "empty"),
    ("# nothing\n", 1, "empty"),
    ("- a\n- b\n", 1, "expected keys"),
    (*with_line(3, "m: [1,000, 10,000]"), "two values"),
    (*with_line(3, "m: [1,500, 2,500]"), "two values"),
    (*with_line(3, "m: 10,000"), "comma"),
    (*with_line(3, "m: 1.5"), "whole number"),
    (*with_line(3, "m: 0"), "out of range"),
    (*with_line(3, "m: []"), "0 values"),
    (*with_line(3, "m: [100, 1000"), "not valid YAML"),
    (*with_line(3, "m: 1e12"), "engine: cells"),
    (*with_line(3, "m: {from: 1, to: 10, points: 1e9}"), "out of range"),
    (*with_line(4, "k: [m^0.5, min(m, 1000)]"), "quote it"),
    (*with_line(4, "k: 9^9^9^9"), "out of range"),
    (*with_line(4, "k: log(100 - m)"), "m = 100"),
    (*with_line(4, "k: x1"), "coordinates belong in eta"),
    (*with_line(4, "k:"), "no value"),
    (*with_line(4, "test_points: 1e9"), "out of range"),
    (*with_line(4, "name: ../x"), "one folder"),
    (*with_line(4, "marginal: {beta: [2]}"), "wrong parameters"),
    (*with_line(4, "params: {pi: 3}"), "taken"),
    (*with_line(4, "baseline: tree"), "unknown curve"),
    (*with_line(4, "k: !!python/object/apply:os.mkdir [hacked]"), "never runs code"),
    (*with_line(4, "k: " + "[" * 500 + "]" * 500), "nested"),
    (*with_line(4, "k: &a [*a]"), "too deep"),
    (*with_line(7, "  - partition: {bins: 2, k: 3}"), "both"),
    (*with_line(7, "  - knn: {neighbors: 500}"), "more than m"),
    (*with_line(7, "  - cart: {engine: cells}"), "depend on the data"),
    (*with_line(7, "  - random_forest: {n_trees: inf}"), "engine: cells"),
    (*with_line(7, "  - random_tree: {k: m^4}"), "engine: cells"),
    (*with_line(7, "  - sklearn: {estimator: os.system}"), "unknown scikit-learn classifier"),
    (*with_line(7, "  - sklearn: {estimator: SVC, params: {c: 1}}"), "refuses its params"),
    *[
        (*with_line(1, f"eta: {eta}"), cause)
        for eta, cause in {
            "2x1": "2*x1", "x0": "count from 1", "x[1]": "x1, x2", "x²": "bare x", "x": "bare x", "x3": "d = 2",
            "sinn(x1)": "did you mean sin", "1.2*x1": "not a probability", "sqrt(x1 - 0.5)": "NaN", "1/m": "on m",
            "9^9^9^9": "not a probability",
        }.items()
    ],
]  # fmt: skip


@pytest.mark.parametrize(("text", "line", "cause"), MISTAKES, ids=[cause for *_, cause in MISTAKES])
def test_a_mistake_names_its_line_and_cause_before_any_work(text, line, cause):
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    done = invoke("simulate", "c.yaml", "--jobs", 1)
    assert done.exit_code == 2
    assert f"c.yaml:{line}:" in done.stderr
    assert cause in done.stderr
    assert "hint:" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["c.yaml"]


def test_several_mistakes_are_reported_together():
    with pytest.raises(ConfigError) as caught:
        load("eta: x3\nd: 2\nm: 1.5\nkk: 3\nrules: [knnn]\n")
    assert [line.split(":")[1] for line in str(caught.value).splitlines() if "hint" not in line] == list("1345")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9)), "aliases"),
        (CLEAN + "#" * 300_000, "too large"),
        (CLEAN.replace("m^0.5", "{from: 1, to: 1e6, points: 999}").replace("d: 2", "d: [1, 2, 3]"), "curves"),
    ],
    ids=["aliases", "file", "sweep"],
)
def test_limits(text, cause):
    with pytest.raises(ConfigError, match=cause):
        load(text)


def test_a_tight_list_is_still_a_list():
    assert load(CLEAN.replace("[100, 10000]", "[100,200,400]")).m == [100, 200, 400]


def test_a_rule_runs_once_for_a_sweep_that_it_does_not_use():
    rules = ["partition", {"knn": {"neighbors": "a"}}, "random_forest", "partition"]
    plan = planning.load(SMALL | {"params": {"a": [1, 2]}, "n_trees": [3, 5], "rules": rules}).plan
    assert [curve.label for curve in plan.curves] == [
        "partition", "knn a=1", "knn a=2", "random_forest n_trees=3", "random_forest n_trees=5", "partition #2",
    ]  # fmt: skip


def test_params_keep_their_case():
    plan = planning.load(SMALL | {"eta": "A*x1 + a", "params": {"A": 0.5, "a": 0.25}}).plan
    assert plan.problems[0].key == planning.load(SMALL | {"eta": "1/2*x1 + 1/4"}).plan.problems[0].key


def test_dry_run_with_overrides():
    Path("c.yaml").write_text(CLEAN + "params: {p: 1}\n")
    changes = ["--set", "M=[1e3]", "--set", "k=m^p", "--set", "params.p=0.9", "--set", "rules=[partition]"]
    done = invoke("simulate", "c.yaml", "--dry-run", *changes)
    assert done.exit_code == 0
    assert "k=501 bins=22" in done.stdout
    assert " MB" in done.stdout
    assert "partition  met" in done.stdout
    assert not Path("results").exists()
    assert "--set kk" in invoke("simulate", "c.yaml", "--set", "kk=1").stderr


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_and_its_resolved_config_give_one_plan(path):
    plan = planning.load(path).plan
    assert not plan.warnings
    assert dataclasses.asdict(load(plan.config)) == dataclasses.asdict(plan)


def test_bins_stuck_at_one_warns():
    assert "bins is 1" in str(planning.load(SMALL | {"d": 20}).plan.warnings[0])


def warnings_for(config, overrides=()):
    return "\n".join(map(str, planning.load(config, overrides).plan.warnings))


@pytest.mark.parametrize(("name", "whole"), [("subsample", "m"), ("max_features", "d")])
def test_a_count_of_one_point_zero_warns_and_names_the_whole(name, whole):
    def cart(value, **params):
        return SMALL | {"rules": [{"cart": {name: value}}], "params": params}

    advice = f"for all, write {name}: {whole};"
    for value in 1.0, np.float32(1), "1.", "１．００", "2/2", [2, 1.0], np.array([1.0, 2.0]):
        assert advice in warnings_for(cart(value)), value
    for value, f in ("f", 1.0), ("f", [2, 1.0]), ("2*f", 0.5):
        assert advice in warnings_for(cart(value, f=f)), f
    assert advice in warnings_for(SMALL, [assignment(f"rules=[cart: {{{name}: 1.0}}]")])
    assert advice in str(load(f"eta: x1\nd: 2\nm: 50\nrules:\n- cart：｛{name}：1.0｝").warnings[0])
    for config in cart(1), cart(2.0), cart([1, 2]), cart(f"1.0*{whole}"), cart("f", f=[1, 2]):
        assert "is a count" not in warnings_for(config), config
    assert planning.load(cart(1.0)).plan.curves == planning.load(cart(1)).plan.curves


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("mtry", "max_features"), ("nodesize", "min_leaf"), ("nTree", "n_trees"), ("num.trees", "n_trees"),
        ("n_estimators", "n_trees"), ("min.node.size", "min_leaf"), ("min_samples_leaf", "min_leaf"),
        ("max_samples", "subsample"), ("max_leaf_nodes", "k"), ("n_neighbors", "neighbors"),
    ],
)  # fmt: skip
def test_another_librarys_name_gets_ours_and_an_example_that_runs(theirs, ours):
    for change in {theirs: 2}, {"rules": [{"breiman_forest": {theirs: 2}}]}, {"rules": [{"knn": {theirs: 2}}]}:
        with pytest.raises(ConfigError) as caught:
            planning.load(SMALL | change)
        example = re.search(rf"\w+: {{{ours}: .*?}}", str(caught.value))[0]
    assert planning.load(SMALL | {"rules": [yaml.safe_load(example)]}).plan.curves


@pytest.mark.parametrize(("word", "count"), [("sqrt", 4), ("log2", 4), (None, 20)])
def test_a_word_for_max_features_gets_its_formula(word, count):
    with pytest.raises(ConfigError, match="scikit-learn") as caught:
        planning.load(SMALL | {"rules": [{"cart": {"max_features": word}}]})
    rules = [{"cart": {"max_features": str(caught.value).rpartition("write ")[2]}}]
    assert planning.load(SMALL | {"d": 20, "rules": rules}).drafts[0].rules[0].values["max_features"] == count


def test_a_users_own_names_come_before_those_of_other_libraries():
    @classifier_rule(mtry=1, nodesize=5)
    def own(mtry, nodesize):
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(max_features=mtry, min_samples_leaf=nodesize)

    rules = [{own: {"mtry": 2, "nodesize": "ntree"}}]
    (draft,) = planning.load(SMALL | {"params": {"ntree": 7}, "rules": rules}).drafts
    assert draft.rules[0].values == {"mtry": 2, "nodesize": 7}


def test_an_exact_schedule_does_no_arithmetic():
    rules = [{"knn": {"neighbors": "log2(e)*m^(a*b/d)"}}]
    (draft,) = planning.load(SMALL | {"d": 2, "params": {"a": "1/7", "b": "sqrt(2)"}, "rules": rules}).drafts
    assert draft.exact_schedule()["neighbors"] == formula.parse("log2(e)*m^(1/7*sqrt(2)/2)", ["m"])


def test_help_and_errors_load_no_heavy_library():
    Path("c.yaml").write_text(CLEAN.replace("x1", "x3"))
    for words in ["--help"], ["simulate", "c.yaml"]:
        done = subprocess.run([sys.executable, "-X", "importtime", "-m", "consist", *words], capture_output=True)
        assert b"click" in done.stderr
        assert b" numba" not in done.stderr
        assert b"matplotlib" not in done.stderr


_WORDS = "partition knn cart random_forest mondrian_forest twonorm ripley margin gaussian_mixture bins k label from to"
_WORDS += " points beta normal means positive negative cells m d x1 m^2 1/0 p true max_m lifetime"
_SCALARS = st.sampled_from([None, -1, 0, 0.3, 1, 2, 7, 1e40, float("nan"), "", *_WORDS.split()]) | st.text(max_size=4)
_VALUES = st.recursive(
    _SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(_SCALARS, v, max_size=3), max_leaves=6
)
_CHANGES = st.dictionaries(st.sampled_from(KEYS), _VALUES, max_size=2)
_TEXTS = _CHANGES.map(lambda changes: yaml.safe_dump(SMALL | {"eta": None if "problem" in changes else 0.3} | changes))
_EDITS = st.builds(
    lambda i, n, text: CLEAN[:i] + text + CLEAN[i + n :], st.integers(0, 140), st.integers(0, 4), st.text(max_size=3)
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(_TEXTS | _EDITS | st.binary(max_size=20))
def test_any_file_gives_a_plan_or_a_located_error(text):
    try:
        assert load(text).curves
    except ConfigError as error:
        assert str(error).startswith("c.yaml:")
