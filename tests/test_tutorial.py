from pathlib import Path

import pytest
import tutorial
import yaml
from helpers import ROOT, invoke


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("lang", tutorial.PAGES)
def test_the_commands_print_what_the_tutorial_quotes(lang):
    steps = tutorial.steps(lang)
    assert sum(bool(quoted) for _, quoted in steps) == 3
    for words, quoted in steps:
        result = invoke(*words, *(["--jobs", 1] if words[0] == "simulate" else []))
        assert result.exit_code == 0
        for line in quoted:
            assert " ".join(line.split()) in " ".join(result.stdout.split())
        if words == ["simulate", "config.yaml"]:  # the README quotes this one
            readme = (ROOT / tutorial.PAGES[lang].name.replace("tutorial", "README")).read_text("utf-8")
            assert all(line in result.stdout for line in readme.split("```text\n")[1].split("```")[0].splitlines())
    shown = yaml.safe_load(tutorial.PAGES[lang].read_text("utf-8").split("```yaml")[1].split("```")[0])
    assert shown.items() <= yaml.safe_load(Path("config.yaml").read_text("utf-8")).items()
    assert all(Path("results", run, "summary.csv").exists() for run, _ in tutorial.pictures(lang))
