"""Configs as they are typed on a Chinese keyboard, or pasted from a textbook or a chat window."""

import random
import re
from pathlib import Path

import pytest
from helpers import ROOT, invoke

from consist import ConfigError
from consist.config.source import assignment
from consist.experiment import planning

NEEDED = {"eta": "eta: 0.2 + 0.6*x1", "d": "d: 2", "m": "m: [100, 1000]"}


def load(text, *changes):
    Path("c.yaml").write_bytes(text.encode())
    return planning.load("c.yaml", map(assignment, changes)).plan


def rest(clean):
    """The required keys that a fragment lacks."""
    given = set(re.findall(r"^\w+", clean.replace("problem:", "eta:"), re.MULTILINE))
    return "".join(f"{line}\n" for key, line in NEEDED.items() if key not in given)


# As typed, and clean.
SAME = [
    ("d：3", "d: 3"), ("d： 3", "d: 3"), ("d ：3", "d: 3"), ("d:3", "d: 3"), ("d:\xa03", "d: 3"), ("d:\t3", "d: 3"),
    ("d:　3　", "d: 3"), ("ｄ：３", "d: 3"), ("d：3。", "d: 3"), ("d：3；", "d: 3"), ("\u200bd: 3\u200b", "d: 3"),
    ("d：3＃维数", "d: 3"), ("d: 3　# 维数：三", "d: 3"), ("d: 3#维数", "d: 3"), ("＃ 实验：一致性\nd: 3", "d: 3"),
    ("d: 3\n　　\nk：4", "d: 3\nk: 4"), ("d：3\r\nk：4\r", "d: 3\nk: 4"), ("d: 3\t# 维数", "d: 3"),
    ("m：【100，200】", "m: [100, 200]"), ("m: [100，200，400]", "m: [100, 200, 400]"),
    ("m: [100、200]", "m: [100, 200]"), ("m: ［１００，２００］", "m: [100, 200]"), ("m: [100，200】", "m: [100, 200]"),
    ("m: [100，500, 1000]", "m: [100, 500, 1000]"), ("m: [100；200]", "m: [100, 200]"),
    ("m∶〔100，200〕", "m: [100, 200]"), ("k︰mˆ2", "k: m^2"),
    ("m：【100，200】。", "m: [100, 200]"), ("m：【100，\n　　200，】", "m: [100, 200]"),
    ("m: [10²，10³，2×10⁴]", "m: [100, 1000, 20000]"), ("m: １ｅ３", "m: 1000"), ("m: 2·10³", "m: 2000"),
    ("m: [1千, 1万, 1.5万, 10万]", "m: [1000, 10000, 15000, 1e5]"), ("m：\n－ 100\n－ 200", "m: [100, 200]"),
    ("m：｛from：100，to：1e4，points：3｝", "m: [100, 1000, 10000]"),
    ("m：「from：100、to：1万、points：3」", "m: [100, 1000, 10000]"),
    ("η(x): 0.3", "eta: 0.3"), ("η（x）：0．3", "eta: 0.3"), ("eta(x): 0。3", "eta: 0.3"), ("𝜂(𝑥): 𝑥₁", "eta: x1"),
    ("η(x₁，x₂)：x₁", "eta: x1"), ("eta (x): x1", "eta: x1"),
    ("η：（1＋x₂−x₁²）÷2", "eta: (1 + x2 - x1^2)/2"), ("eta: ０．２＋０．６＊ｘ１", "eta: 0.2 + 0.6*x1"),
    ("eta: 0.5 – 0.4×sin（2π·x₁）", "eta: 0.5 - 0.4*sin(2*pi*x1)"), ("eta: sin(πx₁)", "eta: sin(pi*x1)"),
    ("eta: where（x₁≤0.5，0.2，0.8）", "eta: where(x1 <= 0.5, 0.2, 0.8)"), ("eta: x1 ≥ x2", "eta: x1 >= x2"),
    ("eta: 0.1+0.8*（x1》0.5）", "eta: 0.1 + 0.8*(x1 > 0.5)"), ("eta: x1 ≠ x2", "eta: x1 != x2"),
    ("eta: √（x₁²＋x₂²）/2", "eta: sqrt(x1^2 + x2^2)/2"), ("eta: ½ + x1/4", "eta: 1/2 + x1/4"),
    ("eta: “0.2 + 0.6*x1”", "eta: 0.2 + 0.6*x1"), ("eta：‘x1’", "eta: x1"), ("eta: ”x1“", "eta: x1"),
    ("eta:\xa00.2\xa0+\xa00.6*x1", "eta: 0.2 + 0.6*x1"), ("eta：0.2\n　　＋0.6×x1", "eta: 0.2 + 0.6*x1"),
    ("eta：>\n　0.2 ＋\n　0.6×x1", "eta: 0.2 + 0.6*x1"), ("eta：－x1＋1", "eta: -x1 + 1"),
    ("k: √m", "k: sqrt(m)"), ("k: 2√m", "k: 2*sqrt(m)"), ("k: √m/2", "k: sqrt(m)/2"), ("k: √√m", "k: sqrt(sqrt(m))"),
    ("k: m²", "k: m^2"), ("k: ㎡", "k: m^2"), ("k: m……0.5", "k: m^0.5"), ("k: m＾（２／３）", "k: m^(2/3)"),
    ("k: √(+m)", "k: sqrt(m)"), ("k: √+m", "k: sqrt(m)"), ("k: ∛+m", "k: m^(1/3)"),
    ("k: m⁰·⁶", "k: m^0.6"), ("k: m²ᐟ³", "k: m^(2/3)"), ("k: ∛m", "k: m^(1/3)"), ("k: m²÷3", "k: (m^2)/3"),
    ("k: ⌊m÷log₂（m）⌋", "k: floor(m/log2(m))"), ("k: m/1百", "k: m/100"),
    ("k：【4，√m，min（m，50）】", 'k: [4, sqrt(m), "min(m, 50)"]'), ("k: [“min(m, 50)”，4]", 'k: ["min(m, 50)", 4]'),
    ("n——trees：５", "n_trees: 5"), ("n－trees: 5", "n_trees: 5"), ("diagnostics：ｆａｌｓｅ", "diagnostics: false"),
    ("engine：“cells”", "engine: cells"), ("precision：0．05", "precision: 0.05"),
    ("rules：【partition、random——tree】", "rules: [partition, random_tree]"), ("rules: [‘knn’]", "rules: [knn]"),
    ("rules：\n　-　knn\n  - cart ＃ 贪心", "rules: [knn, cart]"), ("rules:\n\xa0\xa0- knn", "rules: [knn]"),
    ("rules：\n  —knn\n  –\xa0cart", "rules: [knn, cart]"),
    ("rules:\n  - knn\n  - random_forest:\n　　　n_trees: 7", "rules: [knn, random_forest: {n_trees: 7}]"),
    ("rules：\n- random_forest：｛n_trees：7，bootstrap：true｝", "rules: [random_forest: {n: 7, bootstrap: true}]"),
    ("rules: [knn：{neighbors:3}]", "rules: [knn: {neighbors: 3}]"),
    ("rules：\n- knn：{label：近邻（三个，k：3），neighbors：3}",
     "rules: [knn: {label: 近邻（三个，k：3）, neighbors: 3}]"),
    ("rules:\n- knn: {label: 近邻，少，neighbors: 3｝", "rules: [knn: {label: 近邻，少, neighbors: 3}]"),
    ("rules：\n- knn：\n　　label：【１】号、近邻\n　　neighbors：3",
     "rules: [knn: {label: 【１】号、近邻, neighbors: 3}]"),
    (
        "rules: [sklearn: {estimator: MLPClassifier, params: {hidden_layer_sizes: [4，4], alpha: ０．５}}]",
        "rules: [sklearn: {estimator: MLPClassifier, params: {hidden_layer_sizes: [4, 4], alpha: 0.5}}]",
    ),
    ("marginal：｛beta：【2，5】｝", "marginal: {beta: [2, 5]}"), ("marginal: {normal: [−1, 1]}\neta: 0.3",
    "marginal: {normal: [-1, 1]}\neta: 0.3"),
    ("problem：｛mease_wyner：｛q：0．2｝｝", "problem: {mease_wyner: {q: 0.2}}"),
    ("params：｛α：【0.5，1】，a₁：2｝\neta：α×x₁÷a₁", "params: {α: [0.5, 1], a1: 2}\neta: α*x1/a1"),
    ("title：定理６．５：k＝√m（d＝2），“森林”", "title: 定理６．５：k＝√m（d＝2），“森林”"),
    ("title：实验 ＃1　＃ 标题", "title: 实验 ＃1"), ("title：Theorem 6.5: trees", "title: 'Theorem 6.5: trees'"),
    ("title：|\n  甲：１\n  －乙\nd：3", "title: |\n  甲：１\n  －乙\nd: 3"), ("name：实验（一）", "name: 实验（一）"),
    ("guides：｛斜率：−½：m⁻¹，下界（一，二）：1÷m｝", "guides: {斜率：−½: m^-1, 下界（一，二）: 1/m}"),
    ("guides：\n　【甲】：1/√m　＃ 注：平方根", "guides: {【甲】: 1/sqrt(m)}"),
    ("baseline：“partition”", "baseline: partition"),
    ("m:\n  -100\n  -1e3", "m: [100, 1000]"), ("k：\n　－４\n\n　－√m", "k: [4, sqrt(m)]"),
]  # fmt: skip


@pytest.mark.parametrize(("typed", "clean"), SAME, ids=range(len(SAME)))
def test_a_typed_config_gives_the_plan_of_the_clean_one(typed, clean):
    assert load(f"{rest(clean)}{typed}\n") == load(f"{rest(clean)}{clean}\n")


_WIDE = {":": "：", ",": "，、", "[": "【［", "]": "】］", "{": "｛", "}": "｝", "*": "×＊", "/": "÷／", ".": "．。"}
_WIDE |= {c: chr(ord(c) + 0xFEE0) for c in "()+^<>0123456789abcdefghijklmnopqrstuvwxyz_"} | {"-": "−－", " ": "\xa0"}


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_survives_a_random_mix_of_both_keyboards(path):
    rng = random.Random(0)
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    clean = load("\n".join(lines))
    texts = [clean.title, *(curve.base for curve in clean.curves), *(g.label.split(":")[0] for g in clean.guides)]
    kept = re.compile("(" + "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) + '|#.*|".*?")')
    for share in 0.1, 0.5, 1:
        typed = "".join(
            rng.choice(_WIDE.get(c, c)) if i % 2 == 0 and rng.random() < share else c
            for i, part in enumerate(kept.split("\n".join(lines)))
            for c in part
        )
        assert load(typed) == clean, typed


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("k: lg(m)", "log10(…) or log2(…)"), ("k：lg m", "log10(…) or log2(…)"), ("k: ln m", "ln(…)"),
        ("k: 1，000", "1000"), ("k：【1，000，10，000】", "two values"), ("k: [1，500, 2，500]", "two values"),
        ("k: 一万", "digits"), ("k: 1万5", "digits"), ("k: 10w", "1e4"), ("k: m^0·5", "0.5"), ("k: 1/2√m", "*"),
        ("k：4、8", "list in [ ]"), ("k: ｜m｜", "abs("), ("k＝4", "colon"), ("η(x) = 0.3", "colon"),
        ("rules：knn、cart", "[knn,cart]"), ("k：min（m，x₁）", "belong in eta"), ("k：（m", "never closed"),
        ("k: m/lnm", "ln(…)"), ("k: mᵈ", "m^d"), ("k: x₁x₂", "x1*x2"),
        ("k：10次", "leave out units"), ("k：4 // 划分次数", "comment with #"), ("k：根号m", "sqrt(…)"),
        ("k：4～64", "from: 100"), ("k：【2，4，……，64】", "from: 100"), ("k: [2, 4, ..., 64]", "from: 100"),
        ("precision：5％", "0.05 for 5%"), ("k: m^{2/3}", "m^(2/3)"), ("k：k＝√m", "right-hand side"),
        ("k：‖m‖", "norm(x)"), ("k：⁴√m", "m^(1/4)"), ("k：log²（m）", "sin(x1)^2"), ("k: log(m, 2)", "log2(m)"),
        ("k：𝟙（m＞9）", "already 0 or 1"), ("k：0.5（m＋1）", "side by side"), ("k: (m+1)(m-1)", "side by side"),
        ("rules：【随机森林】", "mean random_forest"), ("rules：K 近邻", "mean knn"), ("标题：实验", "mean title"),
        ("marginal：正态分布", "mean normal"), ("marginal：Beta（2，5）", "{beta: [2, 5]}"),
        ("loss：0－1", "mean zero_one"), ("k: 20% + m/2", "0.05 for 5%"), ("k: m - m*50% - 1", "0.05 for 5%"),
        ("k: |m - 5|", "abs("), ("k: int(m/3)", "mean floor"), ("k: 2x10^3", "2e3"),
    ],
)  # fmt: skip
def test_what_is_ambiguous_or_wrong_is_named_with_its_line_and_fix(typed, fix):
    with pytest.raises(ConfigError, match=r"^c\.yaml:4: ") as caught:
        load(f"{rest('')}{typed}\n")
    assert fix in str(caught.value)


def test_a_params_own_name_is_not_taken_for_a_slip():
    with pytest.raises(ConfigError, match="unknown name 'n'"):
        load(rest("") + "params: {斜率: 2}\nk: 斜率*n\n")


@pytest.mark.parametrize(("k", "warned"), [("10-100", True), ("１０—1e3", True), ("100-10", False), ("m-1", False)])
def test_a_range_with_a_dash_gets_a_warning(k, warned):
    assert any(warning.code == "typing.span" for warning in load(f"{rest('')}k: {k}\n").warnings) == warned


@pytest.mark.parametrize(
    ("typed", "fix"), [("params:\n  s:\n    -0.5\n    -1", "- -0.5"), ("k:\n  - 1000\n   - 100", "line up the dashes")]
)
def test_a_list_is_never_taken_for_a_subtraction(typed, fix):
    with pytest.raises(ConfigError, match=fix):
        load(f"{rest('')}{typed}\n")


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("k:\n  - m^0.6\n   - m^0.5", "joined_lines"), ("k: m^0.6\n  + 1", None), ("k: 10% m", "percent"),
        ("k: 1007 % m", None), ("eta: 60%x1", "percent"), ("eta: x1*10%1", None),
        ("eta:\n  -0.2*x1\n  -(-0.5)", None), ("title: 实验\n  k：4", "line_in_text"), ("title: 实验\n  第二行", None),
        ("title: 实验 #1", "text_in_comment"), ("title: 实验 # 第 1 次", None), ("title: '实验 #1'", None),
    ],
)  # fmt: skip
def test_what_yaml_or_the_parser_may_misread_gets_a_warning(typed, code):
    codes = [warning.code for warning in load(f"{rest(typed)}{typed}\n").warnings]
    assert codes == [f"typing.{code}"] * bool(code)


def test_a_folder_names_the_config_that_notepad_saved():
    for name in "a.yaml", "b.yaml.txt":
        Path(name).write_text(rest(""))
    assert "b.yaml.txt is left out" in invoke("simulate", ".", "--dry-run").stderr


def test_what_yaml_could_read_keeps_its_meaning():
    plan = load(
        "eta: π*x1/lg/万\nparams: {π: 1, lg: 2, 万: 1}\nd: 1\nm: 9\ntitle: “甲”：１ ＃ 乙\nguides: {一：二，三: 1/m}\n"
        "rules:\n- sklearn: {label: 甲，k：3, estimator: DummyClassifier, params: {constant: 【丙】，丁:戊}}\n"
    )
    assert (plan.title, plan.guides[0].label, plan.curves[0].label) == ("“甲”：１ ＃ 乙", "一：二，三: 1/m", "甲，k：3")
    assert plan.curves[0].points[0].values["params"] == {"constant": "【丙】，丁:戊"}
    assert "eta: π*x1/lg/万" in plan.config
    assert [warning.code for warning in plan.warnings[:2]] == ["typing.comment_in_text", "typing.setting_in_label"]


def test_a_key_that_is_indented_too_far_does_not_join_a_title():
    with pytest.raises(ConfigError, match=r"c\.yaml:5: .*not valid YAML"):
        load(rest("") + "title：实验\n　seed：3\n")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("m＝【10，20】", "m=[10, 20]"), ("ｋ=√m", "k=sqrt(m)"), ("η（x）=x₁²", "eta=x1^2"),
        ("params．ｐ＝３", "params.p=3"),
        ("rules=【knn：｛neighbors：3｝】", "rules=[knn: {neighbors: 3}]"), ("m=[10，20】", "m=[10, 20]"),
        ("title＝甲：【乙】，a=1", "title='甲：【乙】，a=1'"), ("guides.甲（１）＝1÷m", "guides={甲（１）: 1/m}"),
    ],
)  # fmt: skip
def test_set_is_read_like_a_file(typed, clean):
    for text in rest(""), rest("").replace(": ", "："):
        assert load(text, typed) == load(rest(""), clean)


def test_a_mapping_is_read_like_a_file():
    typed = {"η（x）": "x₁²", "ｄ": "２", "m": ["1万"], "k": "“√m”", "engine": "ｃｅｌｌｓ", "diagnostics": "ｎｏ"}
    clean = {"eta": "x1^2", "d": 2, "m": 10000, "k": "sqrt(m)", "engine": "cells", "diagnostics": False}
    assert planning.load(typed | {"rules": "random——tree"}).plan == planning.load(clean | {"rules": "random_tree"}).plan


@pytest.mark.parametrize("twin", ["c.yaml.txt", "c.yaml.yaml", "c.yml", "c.txt"])
def test_a_missing_file_names_its_twin(twin):
    assert twin not in invoke("simulate", "c.yaml").stderr
    Path(twin).write_text(rest(""))
    assert twin in invoke("simulate", "c.yaml").stderr


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("k: m^2/3", "m^(2/3)"), ("k: [4, m^1/2]", "m^(1/2)"), ("k: 2*m**1/d", "m^(1/d)"), ("k：m＾２／３", "m^(2/3)"),
        ("guides: {g: m^-1/2}", "m^(-1/2)"), ("k: m^d/(d + 2)", "m^(d/(d + 2))"), ("n_trees: m ^ 1 / 2", "m^(1/2)"),
        ("rules: [knn: {neighbors: ceil(m^1/3)}]", "m^(1/3)"), ("k: (m/log(m))^1/3", "(m/log(m))^(1/3)"),
        ("guides: {g: 1/m^1/2}", "m^(1/2)"), ("params: {α: 1}\nk: α*m^α/(2*α + d)", "m^(α/(2*α + d))"),
    ],
)  # fmt: skip
def test_a_fraction_that_falls_out_of_an_exponent_warns(line, meant):
    plan = load(rest("") + line)
    assert [meant in str(warning) for warning in plan.warnings if "^" in str(warning)] == [True]
    assert not any("^" in str(warning) for warning in load(plan.config).warnings)


@pytest.mark.parametrize(
    "line",
    [
        "eta: x1^2/2", "k: (m^2)/3", "k: m^0.5/2", "k: m^(2/3)", "k: m²/3", "k: m^2/log(m)", "k: m^2/2", "k: m^2/1000",
        "k: m*d^2/3", "params: {a: 0.5}\nk: m^a/2", "title: m^2/3", "rules: [knn: {label: m^2/3}]",
    ],
)  # fmt: skip
def test_a_quotient_that_is_surely_meant_does_not_warn(line):
    assert not any("^(" in str(warning) for warning in load(rest(line) + line).warnings)
