import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, SMALL_YAML, invoke

import consist
from consist.commands import catalogue
from consist.config.registry import RULES
from consist.config.settings import KEYS
from consist.experiment import planning
from consist.problems.named import PROBLEMS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(language):
    found = ((page, re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)) for page in PAGES)
    return {f"{page.stem}-{i}": code for page, codes in found for i, code in enumerate(codes)}


YAML = blocks("yaml")
PYTHON = {name: code for name, code in blocks("python").items() if "consist.simulate" in code and "SLURM" not in code}


@pytest.mark.parametrize("name", YAML)
def test_a_config_in_the_docs_runs(name):
    Path("c.yaml").write_text(YAML[name], "utf-8")
    result = consist.simulate("c.yaml", overrides={"replicates": 2, "test_points": 256, "outlook": False}, jobs=1)
    assert not result.failures
    assert not planning.load("c.yaml").plan.warnings
    for row in result.summary:  # it ran, and beats a coin, whose risk is ½
        assert row["replicates"] >= 2
        assert row["bayes_risk"] < row["risk"] < 0.5


@pytest.mark.parametrize("name", PYTHON)
def test_a_script_in_the_docs_runs(name):
    Path("example.py").write_text(PYTHON[name], "utf-8")
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "failed" not in done.stderr
    alone, in_a_table = r"^(0\.\d+)$", r" \d+ +\d+ +(0\.\d+) +\["
    excesses = [float(text) for form in (alone, in_a_table) for text in re.findall(form, done.stdout, re.M)]
    assert excesses
    assert all(0 < excess < 0.5 for excess in excesses)
    assert excesses[1:] == [] or excesses[1] < excesses[0]  # the first curve falls


@pytest.mark.usefixtures("no_figures")
def test_the_partition_example_is_short_and_works_as_a_plugin():
    (code,) = (code for code in PYTHON.values() if "partition_rule" in code)
    assert code.count("\n") < 30
    Path("voronoi.py").write_text(code)
    Path("c.yaml").write_text(SMALL_YAML + "rules: [voronoi]\n")
    assert invoke("simulate", "c.yaml", "--plugin", "voronoi.py", "--jobs", 1).exit_code == 0


def test_contributing_lists_the_layers_that_are_checked():
    (contract,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    rows = re.findall(r"^\| (`[a-z_/]+`(?:, `[a-z_/]+`)*) \|", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.M)
    assert [" | ".join(re.findall(r"\w+", row)) for row in rows] == contract["layers"][1:]


def test_the_tables_follow_the_declarations():
    page = "".join(page.read_text("utf-8") for page in PAGES if page.stem in ("rules", "problems"))
    page = page.replace("&#124;", "|")
    for *names, meaning in catalogue.parameters([*RULES.values(), *PROBLEMS.values()]):
        assert f"| {' | '.join(name and f'`{name}`' for name in names)} | {meaning} |" in page
    keys, api = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("config", "extending"))
    assert all(f"`{key}`" in keys for key in KEYS)
    assert all(re.search(rf"^\|[^|]*`{name}[`(]", api, re.M) for name in consist.__all__)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "results/gallery/README.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
