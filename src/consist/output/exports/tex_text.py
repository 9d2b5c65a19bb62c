"""Turns any text into LaTeX that prints it, and never runs it. The result needs no package, unless it is Chinese."""

import re
import unicodedata
from itertools import pairwise

CHINESE = re.compile("[\u3001\u3002\u3007-\u3011\u4e00-\u9fff]")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]")
_FORMULA = re.compile(r"((?<!\\)\$.+?(?<!\\)\$)")
_SPECIAL = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}",
    "[": "{[}", "*": "{*}",  # the end of the row above would take them for its own
    "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "–": "{--}", "—": "{---}", "…": r"\dots{}", "ß": r"\ss{}",
    "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "œ": r"\oe{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
}  # fmt: skip
_SYMBOLS = {
    "−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "÷": r"\div", "√": r"\surd", "∞": r"\infty", "≤": r"\leq",
    "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∼": r"\sim", "∝": r"\propto", "→": r"\to", "←": r"\gets",
    "∈": r"\in", "∑": r"\sum", "∏": r"\prod", "ℓ": r"\ell", "‖": r"\|", "⌊": r"\lfloor", "⌋": r"\rfloor",
    "⌈": r"\lceil", "⌉": r"\rceil", "⁄": "/", "°": r"{}^\circ", "′": "{}'", "ε": r"\varepsilon", "φ": r"\varphi",
    "λ": r"\lambda", "Λ": r"\Lambda", "ο": "o",
} | {
    letter: "\\" + getattr(unicodedata.name(letter).split()[-1], "title" if letter.isupper() else "lower")()
    for letter in "αβγδζηθικμνξπρστυχψωΓΔΘΞΠΣΥΦΨΩ"
}  # fmt: skip
# A combining mark's command in text, and in mathematics.
_ACCENTS = {
    "\u0300": ("`", "grave"), "\u0301": ("'", "acute"), "\u0302": ("^", "hat"), "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"), "\u0306": ("u", "breve"), "\u0307": (".", "dot"), "\u0308": ('"', "ddot"),
    "\u030a": ("r", "mathring"), "\u030b": ("H", ""), "\u030c": ("v", "check"), "\u0327": ("c", ""),
}  # fmt: skip
# By the way in which Unicode decomposes a character. 1½ must not become 11/2.
_FORMS = {
    "<super>": r"\textsuperscript{{{}}}", "<sub>": r"\textsubscript{{{}}}", "<fraction>": r"$\frac{{{}}}{{{}}}$",
    "<circle>": r"\textcircled{{\scriptsize {}}}",
}  # fmt: skip


class Escaper:
    """A function from text to LaTeX, which remembers the characters that it could not print."""

    def __init__(self, math: bool) -> None:
        """With `math`, text between dollars is a formula and stands as it was typed."""
        self._math = math
        self.lost: set[str] = set()  # characters that were written as their code points

    def __call__(self, text: str) -> str:
        """Return LaTeX that prints the text on one line."""
        text = " ".join(text.split())
        paired = len(re.findall(r"(?<!\\)\$", text)) % 2 == 0  # matplotlib's test for a formula
        parts = _FORMULA.split(text) if self._math and paired else [text]
        return "".join(self._formula(part) if i % 2 else self._text(part) for i, part in enumerate(parts))

    def _text(self, text: str) -> str:
        """Return LaTeX for text that holds no formula."""
        text = unicodedata.normalize("NFC", text.replace(r"\$", "$") if self._math else text)
        letters = re.findall(".[\u0300-\u036f]*", text)
        pairs = pairwise([*letters, ""])  # two hyphens would join into a dash
        wide = _FULL_WIDTH.findall(text) if CHINESE.search(text) else []  # ctex is there to print them
        return "".join(c if c in wide else self._letter(c) + r"\/" * (c == then and c in "-',") for c, then in pairs)

    def _formula(self, text: str) -> str:
        """Return a `$…$` formula as typed, but with %, & and # escaped and each non-ASCII character set as text."""
        text = re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", text)  # they would end the cell or the line
        return re.sub("[^ -~][\u0300-\u036f]*", lambda found: rf"\mbox{{{self._letter(found[0])}}}", text)

    def _letter(self, letter: str) -> str:
        """Return LaTeX for one character with its accents.

        If LaTeX has no command for it, the result is its code point in brackets, and it is added to `lost`.
        """
        if letter in _SPECIAL:
            return _SPECIAL[letter]
        if " " <= letter[-1] <= "~" or CHINESE.match(letter):
            return letter
        base, *marks = list(letter if letter in _SYMBOLS else unicodedata.normalize("NFD", letter))
        if base in _SYMBOLS and all(_ACCENTS.get(mark, ("", ""))[1] for mark in marks):
            accents = "".join(rf"\{_ACCENTS[mark][1]}{{" for mark in marks)
            return f"${{{accents}{_SYMBOLS[base]}{'}' * len(marks)}}}$"
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
            return rf"\{_ACCENTS[marks[0]][0]}{{{base}}}"
        if (simple := unicodedata.normalize("NFKC", letter)) != letter:  # ², ₘ, ½, a full-width bracket
            form = _FORMS.get(unicodedata.decomposition(letter[0]).partition(" ")[0], "{{{}}}")
            return form.format(*map(self._text, simple.split("⁄")))
        self.lost.add(letter)
        return "".join(f"{{[}}U+{ord(c):04X}]" for c in letter)
