"""What stands in figures for a part of a label. Tables keep the label as it is."""

import re
from itertools import count

from consist.messages import Note, catalogue, note
from consist.records.plan import Plan


def stand_ins(plan: Plan) -> dict[str, Note]:
    """Without any for what also stands in the user's own text, which must keep its characters."""
    rules = {c.rule for c in plan.curves if c.base == c.rule and f"rule_{c.rule}" in catalogue("figures")}
    own = [plan.title, *plan.params, *(g.label for g in plan.guides), *({c.base for c in plan.curves} - rules)]
    found = {rule: note(f"figures.rule_{rule}") for rule in sorted(rules)} | _shortened(plan)
    return {part: words for part, words in found.items() if not any(part in text for text in own)}


def _shortened(plan: Plan) -> dict[str, Note]:
    """A swept real number, to as few digits from three on as tell all such numbers apart."""
    texts = {text for curve in plan.curves for text in curve.settings.values()}
    reals = {text: float(text) for text in texts if re.fullmatch(r"-?\d+(\.\d+)?([eE]-\d+)?", text)}
    apart = len(set(reals.values()))
    digits = next(n for n in count(3) if len({f"{value:.{n}g}" for value in reals.values()}) == apart)
    long = sorted((text for text in reals if re.search(r"\.\d{8}", text)), key=lambda text: (-len(text), text))
    return {text: note("common.verbatim", text=repr(float(f"{reals[text]:.{digits}g}"))) for text in long}
