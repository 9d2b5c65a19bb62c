"""Commands and calls speak the language that they are asked for, and only that one."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
from helpers import SMALL, SMALL_YAML, finish, invoke, run, start, stored_replicates
from matplotlib.text import Text

import consist
from consist.cli import main
from consist.commands import verification
from consist.commands.catalogue import examples
from consist.experiment import planning
from consist.messages import mistake, speaking
from consist.output.figures import fonts

_COMMON = "the a an is are was of to in on at for with from by no it its each every has have be this that than"
_COMMON += " error warning hint usage options curve slope met flat holds interval replicate theorem show missing"
TINY = SMALL_YAML + "diagnostics: false\nrules: [partition]\n"


def english(text):
    """The common English words in a text, outside code."""
    prose = re.sub(r"可选的有.*|`.*?`|\{.*?\}|--[\w-]+|[A-Z]{3,}|<.*?>|\S*[=^/_]\S*|\ba\b(?! [a-z])", "", text)
    return set(re.findall(r"[A-Za-z.]+", prose.lower())) & set(_COMMON.split())


def assert_chinese(text):
    assert re.search("[一-鿿]", text), text
    assert not english(text), text


@pytest.mark.parametrize(
    "words",
    [
        *(f"{name} --help" for name in ["", *main.commands]),
        "", "init", "init nothing", "simulat", "simulate", "simulate c.yaml --dry-run", "simulate none.yaml",
        "simulate c.yaml --job 1", "simulate c.yaml --jobs 0", "simulate c.yaml --jobs x", "list extra",
        "simulate c.yaml --dry-run --set k=m^2/3", "simulate c.yaml --set m=1e15", "simulate c.yaml --set k",
        "simulate c.yaml --set k=(m", "simulate c.yaml --set k=[m", "simulate c.yaml --set eta=2",
        "simulate c.yaml --plugin none.py", "simulate c.yaml --out c.yaml", "report .", "report . --format gif",
    ],
)  # fmt: skip
def test_a_command_speaks_chinese_wherever_the_flag_stands(words):
    Path("c.yaml").write_text(TINY)
    first = invoke("--lang", "zh", *words.split())
    assert_chinese(first.output)
    Path("config.yaml").unlink(missing_ok=True)
    last = invoke(*words.split(), "--lang=zh")
    assert (last.exit_code, re.sub(r"[\d.]+", "", last.output)) == (
        first.exit_code,
        re.sub(r"[\d.]+", "", first.output),
    )
    Path("config.yaml").unlink(missing_ok=True)
    plain = invoke(*words.split())
    assert english(plain.output)
    assert plain.exit_code == first.exit_code


def test_an_unknown_language_is_refused():
    assert "choose from en, zh" in invoke("list", "--lang", "fr").stderr
    with pytest.raises(consist.ConfigError, match="choose from en, zh"):
        run(SMALL, lang="fr")
    with pytest.raises(consist.ConfigError, match="choose from en, zh"):
        run(SMALL | {"lang": "fr"})


@pytest.mark.parametrize("name", examples())
def test_an_example_is_the_same_experiment_in_chinese(name):
    assert invoke("init", name, "--lang", "zh").exit_code == 0
    text = Path(f"{name}.yaml").read_text("utf-8")
    Path("en.yaml").write_text(examples()[name], "utf-8")
    chinese, plain = planning.load(f"{name}.yaml").plan, planning.load("en.yaml").plan
    assert_chinese(chinese.title)
    assert_chinese("\n".join(re.findall("# (?!.*: )(.*)", text)))
    assert chinese.lang == "zh"
    assert [curve.points for curve in chinese.curves] == [curve.points for curve in plain.curves]


@pytest.mark.parametrize(
    "text",
    [
        (TINY + "lang: zh\nk: lg(m)\n").encode(), ("k: [1\n" + TINY + "lang：中文\n").encode(),
        (TINY + "lang: zh-CN # 中文\n").encode("gbk"), (TINY + "lang: zh\nkk: 1\n").encode("utf-16"),
        b'{"eta": 2, "d": 1, "m": 10, "lang": "zh"}',
    ],
    ids=["value", "syntax", "encoding", "utf-16", "json"],
)  # fmt: skip
def test_a_configs_language_governs_its_own_errors_unless_the_flag_differs(text):
    Path("c.yaml").write_bytes(text)
    assert_chinese(invoke("simulate", "c.yaml").stderr)
    assert invoke("simulate", "c.yaml", "--lang", "en").stderr.startswith("error: c.yaml:")


def test_a_run_keeps_its_language_and_its_tables_keep_their_bytes(no_figures):
    Path("c.yaml").write_text(TINY)
    Path("zh.yaml").write_text(TINY + "lang: zh\n")
    assert english(invoke("simulate", "c.yaml", "--jobs", 1, "--out", "o").output)
    tables, count = {path: path.read_bytes() for path in Path("o").glob("*.csv")}, stored_replicates(Path("o"))
    assert b"unreliable" in tables[Path("o/summary.csv")]
    for words in ["simulate", "zh.yaml", "--jobs", 1, "--out", "o"], ["report", "o"]:
        assert_chinese(invoke(*words).output)
        assert {path: path.read_bytes() for path in Path("o").glob("*.csv")} == tables
    assert stored_replicates(Path("o")) == count
    assert english(invoke("report", "o", "--lang", "en").output)
    assert_chinese(repr(consist.report("o")))


def test_a_result_keeps_its_language_and_its_rows_stay_english():
    chinese, plain = run(SMALL, lang="zh"), run(SMALL)
    assert_chinese(repr(chinese) + "".join(chinese.warnings))
    assert english(repr(plain))
    assert (chinese.summary, chinese.rates) == (plain.summary, plain.rates)


def test_a_failing_replicate_is_told_in_chinese_and_listed_in_english(capsys):
    @consist.partition_rule
    def broken(X, y, rng):
        return lambda X: np.zeros(1)

    result = run(SMALL | {"rules": [broken]}, lang="zh")
    assert_chinese(capsys.readouterr().err)
    assert "must return one number" in result.failures[0]["error"]


def test_verify_speaks_chinese_and_writes_the_same_table(monkeypatch):
    monkeypatch.setattr(verification, "EXPERIMENTS", verification.EXPERIMENTS[4:5])
    assert_chinese(invoke("verify", "--jobs", 1, "--out", "zh", "--lang", "zh").stdout)
    rows = consist.verify(out="en", jobs=1, quiet=True)
    assert Path("zh/verify.csv").read_bytes() == Path("en/verify.csv").read_bytes()
    assert (rows[0]["statement"][:9], rows[0]["verdict"]) == ("Lemma 6.4", "holds")


def test_two_threads_keep_their_languages():
    both_inside = Barrier(2)

    def eta(X):
        raise ValueError

    class Waiting(list):
        def __iter__(self):
            both_inside.wait(30)
            return super().__iter__()

    def message(lang):
        with pytest.raises(consist.ConfigError) as caught:
            run(SMALL | {"eta": eta, "m": Waiting([20])}, lang=lang)
        return caught.value

    with ThreadPoolExecutor(2) as pool:
        chinese, plain = pool.map(message, ["zh", None])
    assert not both_inside.broken
    assert "提示" in str(chinese)
    assert chinese.args == (str(chinese),)
    assert "hint" in str(plain)


def test_an_error_crosses_from_a_worker_unworded_and_users_can_make_their_own():
    error = pickle.loads(pickle.dumps(mistake("workers.jobs", jobs=0)))
    with speaking("zh"):
        assert_chinese(str(error))
    assert str(error).startswith("jobs is 0")
    own = pickle.loads(pickle.dumps(consist.ConfigError("my {own} text")))
    assert isinstance(own, ValueError)
    assert (str(own), own.args, str(own.note)) == ("my {own} text", ("my {own} text",), "my {own} text")


@pytest.mark.parametrize(("encoding", "read_as"), [("gbk", "gbk"), ("cp1252", "utf-8"), ("ascii", "utf-8")])
def test_chinese_reaches_a_stream_of_any_code_page(encoding, read_as):
    process = start("--help", "--lang", "zh", env={"PYTHONIOENCODING": encoding})
    process.stdout.reconfigure(encoding=read_as)
    assert "用法" in finish(process)[1]


def test_a_figure_names_a_rule_in_chinese_and_leaves_the_users_text_alone():
    if not fonts.covering(frozenset("随机树")):
        pytest.skip("no Chinese font")
    rules = ["random_tree", "partition", {"knn": {"label": "my partition"}}]
    figure = run(SMALL | {"rules": rules}, lang="zh").figures["excess_risk"]
    assert {"随机树", "partition", "my partition"} <= {text.get_text() for text in figure.findobj(Text)}
