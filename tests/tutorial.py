"""The commands of the tutorial, for its test and for the script that makes its pictures."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = {"en": DOCS / "tutorial.md", "zh": DOCS / "tutorial.zh-CN.md"}


def steps(lang):
    """Each command's words after `consist`, with the lines that the page quotes from its output."""
    found = []
    for kind, block in re.findall(r"```(sh|text)\n(.*?)```", PAGES[lang].read_text("utf-8"), re.S):
        if kind == "sh":
            found += [(shlex.split(line)[1:], []) for line in block.splitlines()]
        else:
            found[-1][1].extend(block.splitlines())
    return found


def pictures(lang):
    """The (run, figure) of each picture on the page."""
    return re.findall(rf'src="tutorial/{lang}/(\w+)\.(\w+)\.png"', PAGES[lang].read_text("utf-8"))
