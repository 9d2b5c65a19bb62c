"""A curve's outlook as a phrase, for the terminal and the report."""

from consist.analysis.rows import Row, named
from consist.analysis.verdicts import columns
from consist.messages import Note, note

__all__ = ["columns", "in_words"]


def in_words(rate: Row) -> Note | None:
    """Return the outlook of a row of rates.csv, with its level if it has one."""
    outlook = named(rate["outlook"])
    return outlook if rate["level"] is None else note("outlook.at_level", outlook=outlook, level=f"{rate['level']:.3g}")
