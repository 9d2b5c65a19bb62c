"""YAML as it comes from a Chinese keyboard, retyped as YAML that PyYAML reads.

Only the structure is retyped: colons, commas, brackets, dashes, quotes, comments and spaces. The values between them
are copied, so a title keeps its characters, and a formula is left to its own parser. Every line keeps its number.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from consist.common import limits
from consist.config.nodes import normal
from consist.formula.spelling import plain

TEXT_KEYS = ("title", "name", "label", "baseline")
_OWN_NAMES = ("params", "guides")  # below these, a key called `title` is no title

# These patterns are matched against the shadow of a line, which has one plain character for each typed one.
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"""
_KEY = rf"""(?:{_QUOTED}|(?:\([x\d, ]*+\)|[^:#,\[\]{{}}'"])++)(?= *:)"""
_GUIDE = r"(?![{},])(?:(?! #).)+?(?= *:[^:]*?(?:[,}#]|$))"  # to its last colon, since a formula has none
_DASH = r"-(?= |$|[A-Za-z_]{3,}+(?![\w(]))"
_BRACKETED = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_VALUE, _ITEM = r"[^#]*[^# ]", rf"(?:{_BRACKETED}|[^#,;\[\]{{}}])+"

# And these against the line itself, because in a text a full-width character differs from YAML's own.
_ANCHOR = r"[&*!][^\s,\]}]+"
_WORD = r"[0-9０-９A-ZＡ-Ｚa-zａ-ｚ_＿—.．。+＋−－-]+\s*"
_NO_COMMENT = r"(?!\s*$|\s+#|(?:\s+|(?<=\s))＃(?!\d))"
_TEXT = rf"(?![#|>\[{{])(?:{_NO_COMMENT}.)+"
_NO_NEXT_KEY = r"(?![，、；]\s*(?:[A-Za-zＡ-ｚ][\w＿－—-]*\s*[:：]|[}｝」]|$))"
_TEXT_ITEM = rf"(?![#\[{{])(?:（[^（）]*）|“[^“”]*”|｛[^｛｝]*｝|「[^「」]*」|{_NO_COMMENT}{_NO_NEXT_KEY}[^,}}｝」])+"


class _Key(NamedTuple):
    """A key that has been seen, and how deeply it is nested."""

    name: str
    level: tuple[int, int]  # the brackets that are open around it, and outside brackets its column


def retyped(text: str, under: Sequence[str] = ()) -> str:
    """Return a config's text with the punctuation of a Chinese keyboard, such as ： and ，, replaced by YAML's own.

    Titles, labels and formulas keep their characters. For a value of --set, `under` is the path of its key, such as
    ["params", "s"].
    """
    retyper = _Retyper(under)
    lines = re.split(r"\r\n?|\n", text)
    return "\n".join(retyper.line(line) if len(line) <= limits.FORMULA_LENGTH else line for line in lines)


def _shadow(character: str) -> str:
    """Return the ASCII twin of one typed character, such as : for ：, or the character itself if it has none."""
    narrow = " " if character == "\t" else plain(character) or " "
    return narrow if len(narrow) == 1 else character


def _quoted(text: str) -> str:
    """Return the text in YAML's single quotes."""
    return "'" + text.replace("'", "''") + "'"


class _Retyper:
    """Rewrites a config line by line, and tracks the keys and brackets that are open, as a YAML scanner does.

    `text` is the unread rest of the current line, `shadow` is the same with each character replaced by its ASCII twin,
    and `out` is the output so far.
    """

    def __init__(self, under: Sequence[str]) -> None:
        """Start as if below the keys in `under`, with no bracket open."""
        self.keys = [_Key(name, (0, -1)) for name in ("", *under)]  # the latest, after those that it stands under
        self.brackets = 0  # that are open
        self.has_value = False  # whether the latest key has one, which a deeper line would then continue
        self.text = self.shadow = self.out = ""  # what is left of the line, and what was made of its start

    def line(self, text: str) -> str:
        """Return the config's next line, `text`, with YAML's own punctuation. Lines must be given in order."""
        self.text, self.shadow, self.out = text, "".join(map(_shadow, text)), ""
        self._spaces()
        continues = self._level() > self.keys[-1].level and not self.brackets
        if re.match(r"[a-z_]+ *:", self.shadow) and not self.brackets:
            continues = False  # a key that is indented too far is for YAML to refuse, and must not join a title
        if continues and self._wants_text() and self.has_value and not self.text.startswith("＃"):
            return self.out + self.text
        if self.shadow[:1] not in ("", "#") and not (continues and (self.has_value or self._wants_text())):
            self._dashes_and_key()
        while self.text:
            self._token()
            self._spaces()
        return self.out

    def _take(self, pattern: str, within: str | None = None) -> str:
        """Consume what the pattern matches at the start of the unread line, and return it as typed, or "" if nothing.

        The pattern is matched against the line's ASCII form, or against `within` if that is given.
        """
        match = re.match(pattern, self.shadow if within is None else within)
        end = match.end() if match else 0
        taken, self.text, self.shadow = self.text[:end], self.text[end:], self.shadow[end:]
        return taken

    def _spaces(self) -> None:
        """Copy the next spaces to the output. A full-width one becomes two. A tab that indents stays, to be refused."""
        spaces = plain(self._take(" *").replace("\u3000", "  "))
        self.out += spaces.replace("\t", " ") if self.out else spaces

    def _mark(self, mark: str) -> None:
        """Write a dash or a colon to the output, with the space that YAML needs after it."""
        self.out += mark if self.text[:1] in ("", " ") else mark + " " * (not plain(self.text[0]).isspace())
        self._spaces()

    def _level(self) -> tuple[int, int]:
        """Return (number of open brackets, column) at the present position. Inside brackets the column counts as 0."""
        return self.brackets, 0 if self.brackets else len(self.out)

    def _wants_text(self) -> bool:
        """Return True if the latest key takes free text, as `title` does, whose characters must be kept."""
        return self.keys[-1].name in TEXT_KEYS and not any(key.name in _OWN_NAMES for key in self.keys)

    def _leave_deeper_keys(self) -> None:
        """Forget the keys that the present position is no longer below."""
        self.keys, self.has_value = [key for key in self.keys if key.level < self._level()], False

    def _dashes_and_key(self) -> None:
        """Rewrite the dashes of list items and the `key:` that start the rest of the line, if there are any."""
        self._leave_deeper_keys()
        while not self.brackets and self._take(_DASH):
            self.keys.append(_Key("", self._level()))
            self._mark("-")
        is_label = self.keys[-1].name == "guides"
        level, key = self._level(), self._take(_GUIDE if is_label else _KEY)
        if key:
            self.keys.append(_Key("" if is_label else normal(key), level))
            self.out += self._as_text(key) if is_label else plain(key)
            self._take(" *:")
            self._mark(":")

    def _token(self) -> None:
        """Rewrite the line's next piece into the output: an anchor, text, comment, bracket, comma or value."""
        if anchor := self._take(_ANCHOR, self.text):
            self.out += anchor
        elif quoted := self._take(_QUOTED, self.text):
            self.out, self.has_value = self.out + quoted, True
        elif self._wants_text() and self.text[0] not in "\"'" and (text := self._text()):
            self.out, self.has_value = self.out + self._as_text(text), True
        elif comment := self._take("#.*"):
            self.out += ("#" if self.out[-1:] in ("", " ") else " #") + comment[1:]
        elif mark := self._take(r"[\[{\]},;]" if self.brackets else r"[\[{]"):
            self._punctuate(plain(mark).replace(";", ","))
        elif curly := self._take(_QUOTED):
            self.out, self.has_value = self.out + _quoted(curly[1:-1]), True
        else:
            value = self._take(_ITEM if self.brackets else _VALUE)
            is_word = re.fullmatch(_WORD, value)  # such as ｔｒｕｅ or −０．５, which scikit-learn gets unread
            self.out, self.has_value = self.out + (plain(value) if is_word else value), True

    def _text(self) -> str:
        """Consume the free text, such as a title, that comes next, and return it. It is "" if the key has a value."""
        return "" if self.has_value else self._take(_TEXT_ITEM if self.brackets else _TEXT, self.text)

    def _as_text(self, text: str) -> str:
        """Return the text, in quotes if YAML would otherwise take some of it for punctuation."""
        is_special = re.search(r"[,\[\]{}:?]" if self.brackets else r":(\s|$)|\t", text)
        return _quoted(text) if is_special and not re.fullmatch(_QUOTED, text) else text

    def _punctuate(self, mark: str) -> None:
        """Write a bracket or a comma, and update the nesting.

        After `[`, `{` or `,`, also read the spaces, dashes and key that follow. After a closing bracket, forget the
        keys inside it, and at the top level skip one trailing `.`, `,` or `;`.
        """
        self.out += mark
        self.brackets += (mark in "[{") - (mark in "]}")
        if mark in "[{,":
            self._spaces()
            self._dashes_and_key()
            return
        self.keys, self.has_value = [key for key in self.keys if key.level[0] <= self.brackets], True
        if not self.brackets:
            self._take("[.,;]")  # the end of a sentence
