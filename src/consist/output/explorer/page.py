"""An offer as one HTML file, with its scripts, its words in every language, and the tables of the formulas."""

import base64
import hashlib
import json
import re
from dataclasses import asdict

import jinja2

from consist import __version__
from consist.common import limits
from consist.formula import parser, slips, spelling, tree
from consist.messages import LANGUAGES, Note, catalogue, language, mistake, note
from consist.output.explorer import modules, offer
from consist.output.explorer.offer import Offer

SIGNATURE = '<meta name="generator" content="consist explore'  # not shown
_MOST_BYTES = 2_000_000


def html(own: Offer) -> str:
    """It starts in the language now spoken."""
    style = "\n".join(modules.source(f"style/{name}.css") for name in ("page", "figures", "controls", "screens"))
    script, worker = modules.linked("view/main.js"), modules.linked("model/worker.js")
    # Only this script and this style may run, no text can become code, and nothing can be fetched.
    allowed = f"script-src {_hash(script)}; style-src {_hash(style)}; worker-src blob:; img-src data:"
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.from_string(modules.source("page.html")).render(
        lang=language(),
        title=own.title or str(note("explorer.title")),
        needs_scripts="\n".join(_wording(note("explorer.needs_scripts")).values()),
        version=__version__,
        policy=f"default-src 'none'; {allowed}",
        rules=offer.RULES,
        functions=list(tree.FUNCTIONS),
        offer=data(own),
        style=style,
        script=script,
        worker=worker,
    )
    if len(page.encode()) > _MOST_BYTES:
        raise mistake("explorer.page_too_large")
    return page


def grammar() -> dict[str, object]:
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


def data(own: Offer) -> dict[str, object]:
    problems = [*own.problems, *offer.examples()]
    laws = list(dict.fromkeys(problem.law for problem in problems))
    tables = list(dict.fromkeys(table for law in laws for table in law.quantiles))
    scripts = modules.linked("view/main.js", "model/worker.js")
    borrowed = sorted(set(re.findall(r'"(common|formula|problems|typing)\.(\w+)"', scripts + json.dumps(slips.SLIPS))))
    return {
        "lang": language(),
        "title": own.title,
        "seed": own.seed,
        "words": {f"explorer.{name}": entry for name, entry in catalogue("explorer").items()}
        | {f"{area}.{name}": catalogue(area)[name] for area, name in borrowed},
        "grammar": grammar(),
        "limits": {
            "m": offer.MOST_M,
            "size": offer.MOST_SIZE,
            "trees": offer.MOST_TREES,
            "forestCuts": offer.MOST_FOREST_CUTS,
        },
        "tables": [table and asdict(table) for table in tables],
        "laws": [
            vars(law) | {"quantiles": [*map(tables.index, law.quantiles)], "components": [*map(asdict, law.components)]}
            for law in laws
        ],
        "problems": [
            {
                "id": problem.id,
                "name": _wording(problem.name),
                "lawName": _wording(problem.law_name),
                "d": len(problem.law.window),
                "law": laws.index(problem.law),
                "eta": problem.eta,
                "sizes": problem.sizes,
            }
            for problem in problems
        ],
        "curves": [{"label": label, "state": state} for label, state in own.curves.items()],
        "omissions": [_wording(omission) for omission in (*own.warnings, *own.omissions)],
    }


def _wording(text: Note) -> dict[str, str]:
    return {lang: text.words(lang) for lang in LANGUAGES}


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
