"""Pack a page into one HTML file: its content, scripts and styles, its words in every language, and the grammar."""

import base64
import hashlib
import json
import re

import jinja2

from consist import __version__
from consist.common import limits
from consist.formula import parser, slips, spelling, tree
from consist.messages import LANGUAGES, Note, catalogue, language, mistake, note, speaking
from consist.output.display_names import with_names
from consist.output.explorer import content, modules
from consist.output.explorer.content import LIMITS, PageContent
from consist.output.explorer.laws import REACH

SIGNATURE = '<meta name="generator" content="consist explore'  # not shown
_MOST_BYTES = 2_000_000  # so that the file can be sent to a class by mail


def html(own: PageContent) -> str:
    """Return the explorer as one HTML file, which opens in the current language. `own` is what a config adds to it."""
    style = "\n".join(modules.source(f"style/{name}.css") for name in ("page", "figures", "controls", "screens"))
    script, worker = modules.linked("view/main.js"), modules.linked("model/worker.js")
    # Only this script and this style may run, no text can become code, and nothing can be fetched.
    allowed = f"script-src {_hash(script)}; style-src {_hash(style)}; worker-src blob:; img-src data:"
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "default": _as_json}
    page = environment.from_string(modules.source("page.html")).render(
        title=own.title or str(note("explorer.title")),
        needs_scripts="\n".join(map(note("explorer.needs_scripts").words, LANGUAGES)),
        policy=f"default-src 'none'; {allowed}",
        content=_data(own),
        style=style,
        script=script,
        worker=worker,
    )
    if len(page.encode()) > _MOST_BYTES:
        raise mistake("explorer.page_too_large")
    return page


def grammar() -> dict[str, object]:
    """Return the tables of `consist.formula`, from which the page's parser reads a formula as Python's does."""
    return {
        "functions": tree.FUNCTIONS,
        "reductions": tree.REDUCTIONS,
        "synonyms": parser.SYNONYMS,
        "constants": {name: float(value) for name, value in (tree.CONSTANTS | {"π": tree.CONSTANTS["pi"]}).items()},
        "slips": list(slips.SLIPS.items()),
        "depth": limits.FORMULA_DEPTH,
        "spelling": {
            "length": limits.FORMULA_LENGTH,
            "characters": spelling.CHARACTERS,
            "superscripts": spelling.SUPERSCRIPTS,
            "withinSuperscripts": spelling.WITHIN_SUPERSCRIPTS,
            "powersOfTen": spelling.POWERS_OF_TEN,
            "products": spelling.PRODUCTS,
            "percent": slips.PERCENT,
        },
    }


def _data(own: PageContent) -> dict[str, object]:
    """Return the data that the explorer's scripts read: its problems, curves, messages, formula grammar and limits.

    `own` is what a config adds to the built-in problems. view/content.js describes each entry.
    """
    problems = [*own.problems, *content.built_in_problems()]
    # A table of quantiles is large, and many problems share one, so each law only gives the place of its own.
    tables = list(dict.fromkeys(table for problem in problems for table in problem.law.quantiles))
    scripts = modules.linked("view/main.js", "model/worker.js")
    # The words of other areas that the scripts name, such as the messages about a formula.
    borrowed = sorted(set(re.findall(r'"(common|formula|problems|typing)\.(\w+)"', scripts + json.dumps(slips.SLIPS))))
    return {
        "version": __version__,
        "lang": language(),
        "title": own.title,
        "seed": own.seed,
        "words": {f"explorer.{name}": entry for name, entry in catalogue("explorer").items()}
        | {f"{area}.{name}": catalogue(area)[name] for area, name in borrowed},
        "grammar": grammar(),
        "limits": LIMITS,
        "tables": [table and {"reach": REACH, "values": table} for table in tables],
        "problems": [
            vars(problem) | {"law": vars(problem.law) | {"quantiles": [*map(tables.index, problem.law.quantiles)]}}
            for problem in problems
        ],
        "curves": own.curves,
        "omissions": [{lang: _named(text, own, lang) for lang in LANGUAGES} for text in own.warnings + own.omissions],
    }


def _named(text: Note, own: PageContent, lang: str) -> str:
    """Return a note as text in the language `lang`, with each rule's name replaced by its name in `own.names`."""
    with speaking(lang):
        return str(with_names(text, own.names))


def _as_json(value: object) -> dict[str, object]:
    """Return a note as its text in each language, and any other dataclass as its fields."""
    return {lang: value.words(lang) for lang in LANGUAGES} if isinstance(value, Note) else vars(value)


def _hash(text: str) -> str:
    """Return the SHA-256 hash by which a content security policy allows exactly this script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
