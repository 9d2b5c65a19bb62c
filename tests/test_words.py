"""Every sentence is in the catalogue, in both languages, and the source holds none of its own."""

import ast
import re
from functools import cache
from string import Formatter

import pytest
from helpers import ROOT

from consist.analysis.rows import named
from consist.analysis.slopes import Trend
from consist.commands.verification.verdicts import Finding
from consist.messages import LANGUAGES, catalogue
from consist.records.plan import Conditions

SOURCE = ROOT / "src" / "consist"
AREAS = sorted(path.stem for path in (SOURCE / "messages" / "words").glob("*.toml"))
ENTRIES = {f"{area}.{name}": entry for area in AREAS for name, entry in catalogue(area).items()}
FOUND_BY_THEIR_ENGLISH = ("foreign", "examples", "stored")
IN_OLD_PLANS = {"outlook.no_noise", "laws.needs_no_atoms"}  # a stored plan that cannot be derived again may hold them
FILE = re.compile(r".*\.(csv|png|pdf|svg|html|json|yaml|toml|sqlite|py|js|css|md|resolved|decorators)")
# Text that only a program or a maintainer reads. A line can also say so itself, with the comment `# not shown`.
NOT_SHOWN = re.compile(r"\s*(BEGIN|CREATE|SELECT|INSERT|PRAGMA)\b|simple key|what this code reads cannot be seen")


def fields(template):
    return {re.split(r"[.\[]", name)[0] for _, name, _, _ in Formatter().parse(template) if name is not None}


def all_fields(entry, lang):
    return fields(entry[lang] + entry.get(f"{lang}_hint", ""))


def prose(text):
    """Two English words in a row, or a word of prose that stands beside a value."""
    return re.search(r"(?<![\w./{-])[A-Za-z][a-z]+[,:;]? [a-z]{2,}(?![\w(=./])| (at|of|is|in|the|with) ", text)


@cache
def modules():
    return {str(path.relative_to(SOURCE)): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}


def strings(tree):
    """Each string but docstrings, types, assertions, the values of enums, and the names of keys and random streams."""
    silent = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    silent += [n for n in ast.walk(tree) if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("stream", "digest")):
            silent.append(node)
        silent += filter(None, [getattr(node, "annotation", None), getattr(node, "returns", None)])
        if isinstance(node, ast.ClassDef) and any("Enum" in ast.unparse(base) for base in node.bases):
            silent += [statement for statement in node.body if isinstance(statement, ast.Assign)]
    skipped = {id(inner) for node in silent for inner in ast.walk(node)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in skipped)
    return [node for node in constants if isinstance(node.value, str)]


def calls(*names):
    for path, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names and node.args:
                yield f"{path}:{node.lineno}", node


def test_every_entry_has_both_languages_with_the_same_placeholders():
    headings = {getattr(call.args[0], "value", None) for _, call in calls("headings")}

    def sound(code, entry):
        hints = {f"{lang}_hint" for lang in LANGUAGES}
        if entry.keys() not in ({*LANGUAGES}, {*LANGUAGES, *hints}):
            return False
        chinese = [entry["zh"], entry.get("zh_hint", "")]
        translated = all(
            re.search("[一-鿿]", zh) or not re.search(r"[a-z]{4}\b(?!：)", re.sub("{.*?}", "", zh)) for zh in chinese
        )
        same_columns = code not in headings or entry["en"].count("|") == entry["zh"].count("|")
        return translated and same_columns and all_fields(entry, "en") == all_fields(entry, "zh")

    assert [code for code, entry in ENTRIES.items() if not sound(code, entry)] == []


def test_every_code_in_use_is_worded():
    literal = {node.value for tree in modules().values() for node in strings(tree)}
    codes = {text for text in literal if re.fullmatch(rf"({'|'.join(AREAS)})\.\w+", text) and not FILE.fullmatch(text)}
    codes -= {path.removesuffix(".py").replace("\\", ".").replace("/", ".") for path in modules()} - ENTRIES.keys()
    for _, call in calls("note", "mistake", "unknown", "joined", "headings"):
        if isinstance(call.args[0], ast.Constant):
            codes.add(call.args[0].value)
    codes |= {named(member).code for enum in (Trend, Conditions, Finding) for member in enum}
    starts = {code for code in codes if code.endswith("_") and any(entry.startswith(code) for entry in ENTRIES)}
    assert codes - starts - ENTRIES.keys() == set()


def test_every_entry_is_in_use():
    """By its code, by the start of a code that an f-string completes, or by its name in a page that has its area."""
    literal = {node.value for tree in modules().values() for node in strings(tree)}
    joins = (node for tree in modules().values() for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
    first = [node.values[0].value for node in joins if node.values and isinstance(node.values[0], ast.Constant)]
    starts = (*(text for text in first if re.fullmatch(r"\w+\.\w*", text)), *(f"{a}." for a in FOUND_BY_THEIR_ENGLISH))
    pages = "".join(path.read_text("utf-8") for kind in ("html", "js") for path in SOURCE.rglob(f"*.{kind}"))
    in_pages = set(re.findall(r"""["'`]([\w.]+)["'`$]""", pages))

    def in_use(code):
        names = {code, code.partition(".")[2]}
        stems = {name[: match.end()] for name in names for match in re.finditer("[_.]", name)}
        return code in literal or code in IN_OLD_PLANS or code.startswith(starts) or (names | stems) & in_pages

    assert [code for code in ENTRIES if not in_use(code)] == []


def test_every_note_is_given_the_values_that_its_words_need():
    lacking = {}
    for place, call in calls("note", "mistake"):
        given = {keyword.arg for keyword in call.keywords}
        for code in (node.value for node in ast.walk(call.args[0]) if isinstance(node, ast.Constant)):
            if code in ENTRIES and None not in given and (names := all_fields(ENTRIES[code], "en") - given):
                lacking[place] = names
    assert lacking == {}


def test_the_source_has_no_english_of_its_own():
    found = [
        f"{path}:{node.lineno}: {node.value!r}"
        for path, tree in modules().items()
        for node in strings(tree)
        if prose(node.value) and not NOT_SHOWN.match(node.value)
        if "# not shown" not in (SOURCE / path).read_text("utf-8").splitlines()[node.lineno - 1]
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("source", "caught"),
    [('print(f"{a} is {b}")', True), ('x = "no such rule"', True), ('"""Some words."""\nx = "a.b", "k={k} m"', False)],
)
def test_the_scan_tells_prose_from_code(source, caught):
    assert any(prose(node.value) for node in strings(ast.parse(source))) == caught
