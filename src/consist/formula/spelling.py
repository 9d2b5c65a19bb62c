"""The characters of Chinese input methods and of print, and the ASCII that they stand for.

Unicode's NFKC form already narrows full-width characters, subscripts and odd spaces. The tables hold the rest. They
are plain data, so that the explorer's page reads a formula as Python does.
"""

import re
import unicodedata
from decimal import Decimal

CHARACTERS = {
    **dict.fromkeys("−–—‐‑﹣", "-"),
    **dict.fromkeys("×✕✖·⋅∙•∗", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("≤≦⩽", "<="),
    **dict.fromkeys("≥≧⩾", ">="),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", ""),  # invisible
    "≠": "!=", "、": ",", "。": ".", "【": "[", "】": "]", "〔": "[", "〕": "]", "〖": "[", "〗": "]",
    "∶": ":", "︰": ":", "ˆ": "^",
    "⌊": "floor(", "⌋": ")", "⌈": "ceil(", "⌉": ")", "㎡": "m^(2)",
    "½": "(1/2)", "⅓": "(1/3)", "⅔": "(2/3)", "¼": "(1/4)", "¾": "(3/4)",
    # What the keys ^ _ < > { } type while an input method is on.
    "……": "^", "…": "^", "——": "_", "《": "<", "》": ">", "「": "{", "」": "}",
}  # fmt: skip
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾", "0123456789+-()", strict=True))
WITHIN_SUPERSCRIPTS = dict.fromkeys("·˙⋅.", ".") | dict.fromkeys("ᐟ⁄/", "/")  # m⁰·⁵ and m²ᐟ³
POWERS_OF_TEN = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}

_CHARACTER = re.compile("|".join(sorted(CHARACTERS, key=len, reverse=True)))
_RAISED = "".join(SUPERSCRIPTS)
_EXPONENT = re.compile(f"[{_RAISED}]+(?:[{''.join(WITHIN_SUPERSCRIPTS)}][{_RAISED}]+)*")
_LOWERED = str.maketrans(SUPERSCRIPTS | WITHIN_SUPERSCRIPTS)
_LARGE_NUMBER = re.compile(rf"(?<![\w.])([0-9]+\.?[0-9]*) ?([{''.join(POWERS_OF_TEN)}]{{1,3}})(?![\w.])")
# 2√m, 2π and πx1 are products. After / or ^ they are left to be refused, since 1/2π can be read in two ways.
_FACTOR_START = r"(?:^|[(,<>=]|(?<![/^*])(?<![/^*] )[-+]|(?<!\*)\*) ?"
PRODUCTS = (rf"({_FACTOR_START}[0-9.]+) ?(?=[√∛π])", rf"({_FACTOR_START}π) ?(?=x[0-9]*\b)")


def plain(text: str) -> str:
    """Return the text with ASCII for each character that stands for some. Chinese and Greek letters stay."""
    text = _EXPONENT.sub(lambda match: f"^({match[0].translate(_LOWERED)})", text)
    return unicodedata.normalize("NFKC", _CHARACTER.sub(lambda match: CHARACTERS[match[0]], text))


def unquoted(text: str) -> str:
    """Return the text without the quotes around it. YAML takes curly quotes for part of the value."""
    return re.sub(r"""^(["']) ?(.*?) ?\1$""", r"\2", text)


def plain_formula(text: str) -> str:
    """Return the formula in the parser's alphabet, which beyond ASCII has only letters, √ and ∛."""
    text = unquoted(" ".join(plain(text.strip().rstrip("。；")).split()))
    text = _LARGE_NUMBER.sub(_in_digits, text)
    for product in PRODUCTS:
        text = re.sub(product, r"\1*", text)
    return text


def _in_digits(match: re.Match[str]) -> str:
    """Return the digits of a number that ends in Chinese powers of ten, such as 15000 for 1.5万."""
    return f"{Decimal(f'{match[1]}e{sum(POWERS_OF_TEN[word] for word in match[2])}'):f}"
