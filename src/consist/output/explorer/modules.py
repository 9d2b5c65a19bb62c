"""Join JavaScript modules into one classic script, since a page that is opened as a file may not import.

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
    """Return the text of one of the page's files, given its path within this package."""
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def linked(*entries: str) -> str:
    """Return a JavaScript expression that runs these modules and all that they import.

    Its value holds the exports of each module, under the name of its file.
    """
    definitions: dict[str, str] = {}

    def define(name: str) -> None:
        """Add the definition of a module, after those of the modules that it imports."""

        def imported(match: re.Match[str]) -> str:
            """Return the statement that stands in for one import, once the imported module is defined."""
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
