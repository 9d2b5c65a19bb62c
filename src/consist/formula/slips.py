"""Habits from textbooks and other programs that no formula allows, each with a message that gives the fix.

Most are looked for only in a formula that cannot be read. The patterns suit Python and JavaScript alike, since the
explorer's page uses them too.
"""

import re
from collections.abc import Collection

from consist.formula.spelling import plain_formula
from consist.messages import ConfigError, mistake

# 20% + x1 would parse, as 20 % (+x1). Nobody signs a modulus so.
PERCENT = r"(?<![A-Za-z0-9_.])[0-9.]+(?: ?%(?= ?\+)|%(?= ?- ))"
# Matched against the plain formula, in this order.
SLIPS = {
    "formula.words": "[一-鿿]*(?![零一二两三四五六七八九十百千万亿])[一-鿿]+",
    "formula.span": r"^(?:\^|\.{3,})$|[0-9] ?(?:~|〜|\.{2,}) ?[0-9]",
    "formula.percent": r"[0-9.]+ ?%(?= ?(?:$|[-+*/,)]))",
    "formula.letter_x": r"(?<![A-Za-z0-9_.])[0-9.]+ ?[xX] ?10\^",
    "formula.latex": r"[\\$]|[_^]\{",
    "formula.equals": "(?<![<>=!])=(?!=)",
    "formula.norm": r"‖|∥|\|\|x",
    "formula.root": r"∜|(?:^|[-+*/(,] ?)\^\([0-9]+\)√",
    "formula.power_of_function": r"\b(?:sin|cos|tan|tanh|log|ln)\^",
    "formula.log_base": r"\blog\([^()]*,",
    "formula.indicator": r"(?<![A-Za-z0-9_.])[1I][({][^()]*[<>]",
    "formula.side_by_side": r"(?:\)|(?<![A-Za-z0-9_.])[0-9.]+) ?\(|\) ?x",
}


def slip(text: str, names: Collection[str]) -> ConfigError | None:
    """Return an error that gives the fix for the first common mistake in this formula, such as LaTeX, or else None.

    `names` are the formula's own variables, which are never taken for mistakes.
    """
    source = re.sub(r"\w+", lambda word: "x" if word[0] in names else word[0], plain_formula(text))
    for code, pattern in SLIPS.items():
        if found := re.search(pattern, source):
            return mistake(code, text=found[0])
    return None
