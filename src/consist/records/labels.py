"""A curve's label names whatever sets it apart from its namesakes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple


class Unlabelled(NamedTuple):
    """A curve before it has a label: its rule's name or the user's label, and its settings as text."""

    base: str
    settings: Mapping[str, str]
    told: Collection[str] = ()  # settings to name in any case


def distinct(curves: Sequence[Unlabelled]) -> list[tuple[str, str]]:
    """Return each curve's label, with and without d, as in ("knn k=5 d=2", "knn k=5").

    A label names the settings that differ among the curves of its base. Labels that are still equal are numbered.
    """
    seen: dict[tuple[str, str], set[str]] = {}
    for base, own, _ in curves:
        for name, text in own.items():
            seen.setdefault((base, name), set()).add(text)
    namesakes = Counter(curve.base for curve in curves)
    users = Counter((curve.base, name) for curve in curves for name in curve.settings)
    taken: set[str] = set()
    named = []
    for base, own, told in curves:
        differing = [n for n in own if len(seen[base, n]) > 1 or users[base, n] < namesakes[base] or n in told]
        series = stem = " ".join([base, *(f"{name}={own[name]}" for name in differing if name != "d")])
        suffix, copy = f" d={own['d']}" if "d" in differing else "", 1
        while series + suffix in taken:
            series = f"{stem} #{(copy := copy + 1)}"
        taken.add(series + suffix)
        named.append((series + suffix, series))
    return named
