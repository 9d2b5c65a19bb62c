"""JavaScript modules as one classic script, since a page that is opened as a file may not import.

Each module becomes a function that returns its exports. Only named imports, and `export` before a declaration, are
understood; eslint refuses the other forms.
"""

import posixpath
import re
from importlib import resources

_IMPORT = re.compile(r'^import \{([^}]*)\} from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)  # not shown
_SCRIPT = '(() => {{\n"use strict";\nconst modules = {{}};\n{}return modules;\n}})()'  # not shown


def source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def linked(*entries: str) -> str:
    """An expression that runs these modules and all that they import. Its value has their exports, by file."""
    definitions: dict[str, str] = {}

    def define(name: str) -> None:
        def imported(match: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
            define(other)
            return f'const {{{match[1]}}} = modules["{other}"];'

        if name not in definitions:
            text = _IMPORT.sub(imported, source(name))
            body, exports = _EXPORT.sub("", text), ", ".join(_EXPORT.findall(text))
            definitions[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'

    for entry in entries:
        define(entry)
    return _SCRIPT.format("".join(definitions.values()))
