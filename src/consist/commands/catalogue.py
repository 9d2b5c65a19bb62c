"""What there is to choose from: rules, problems, formula functions and example configs."""

import re
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from consist import formula
from consist.analysis.tables import aligned, brief, headings
from consist.config.nodes import normal
from consist.config.registry import RULES
from consist.messages import catalogue, described, foreign, language, mistake, note, unknown
from consist.problems.named import PROBLEMS


def examples() -> dict[str, str]:
    """Return the text of each example config by its name, in the current language."""
    files = sorted(resources.files("consist.examples").iterdir(), key=lambda file: file.name)
    texts = {file.name.removesuffix(".yaml"): file.read_text("utf-8") for file in files if file.name.endswith(".yaml")}
    return texts if language() == "en" else {name: _translated(text, language()) for name, text in texts.items()}


def _translated(config: str, lang: str) -> str:
    """Return an example config with its comments, title and labels translated, and with `lang` set."""
    for entry in sorted(catalogue("examples").values(), key=lambda entry: -len(entry["en"])):
        english = r"(?: |\n *# )".join(map(re.escape, entry["en"].split()))
        end = " ?" if entry["en"].endswith(":") else r'(?=["}]*$)'
        start = r'((^ *)?(?:# |title: "?|label: ))'
        config = re.sub(start + english + end, r"\g<1>" + entry[lang].replace("\n", r"\n\2# "), config, flags=re.M)
    return re.sub("^title: .*", rf"\g<0>\nlang: {lang}", config, count=1, flags=re.M)


def write_example(name: str | None) -> Path:
    """Write an example, by default the main one, into the current folder, and return its path. Replace no file."""
    known, chosen = examples(), normal(name or "main").removesuffix(".yaml")
    if chosen not in known:
        raise unknown("kinds.example", chosen, known)
    path = Path(f"{chosen}.yaml" if name else "config.yaml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(known[chosen])
    except OSError as error:
        raise mistake("commands.cannot_init", path=str(path), cause=foreign(error.strerror)) from None
    return path


def parameters(things: Iterable[Any]) -> list[list[str]]:
    """Return rows of name, parameter, default and meaning for these rules or problems."""
    rows = []
    for thing in things:
        rows.append([thing.name, "", "", str(described(thing.doc))])
        for p in thing.parameters:
            default = note("commands.inherited", name=p.name) if p.inherited and not p.optional else p.default
            rows.append(["", p.name, brief(default), str(described(p.doc))])
    return rows


def listing() -> str:
    """Return the text that `consist list` prints."""
    questions = [[name, text.partition("\n")[0].lstrip("# ")] for name, text in examples().items()]
    return "\n\n".join(
        [
            aligned(headings("commands.rules"), parameters(RULES.values())),
            aligned(headings("commands.problems"), parameters(PROBLEMS.values())),
            str(note("commands.formulas", functions=" ".join(formula.FUNCTIONS))),
            aligned(headings("commands.examples"), questions),
        ]
    )
