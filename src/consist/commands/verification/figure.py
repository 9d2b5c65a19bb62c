"""verify.png: every case of every statement, against its bound and its exact value."""

import numpy as np
from matplotlib.lines import Line2D

from consist.analysis.rows import Row, named
from consist.commands.verification.verdicts import AGAINST_THE_THEORY, Finding, by_statement
from consist.output.figures import canvas
from consist.output.figures.sheet import render
from consist.output.figures.styles import COLOURS, PLAIN, styled
from consist.output.figures.text_layout import fonts_for, say

_LOOKS = {Finding.HOLDS: (COLOURS[0], "o"), Finding.REFUTED: (COLOURS[4], "D"), Finding.FAILED: (COLOURS[1], "X")}
_WIDEST = 1.6  # a larger ratio is drawn here


def png(rows: list[Row]) -> bytes:
    """Return the figure as PNG bytes, from the rows of verify.csv."""
    groups = by_statement(rows)
    with styled(PLAIN), fonts_for(map(str, groups)):
        figure = canvas.sheet(say("verify.title"), 10.5, 0.3 * len(groups) + 1.1)
        ratios, errors = figure.subplots(1, 2, sharey=True)
        for height, group in enumerate(groups.values()):
            for row, offset in zip(group, np.linspace(-0.3, 0.3, len(group) + 2)[1:-1], strict=True):
                finding = Finding.FAILED if row["verdict"] in AGAINST_THE_THEORY else row["verdict"]
                colour, marker = _LOOKS.get(finding, _LOOKS[Finding.HOLDS])
                y, look = height + offset, {"color": colour, "marker": marker, "markersize": 3.5 + 3 * (marker != "o")}
                if row["bound"] is not None:
                    ratio = row["measured"] / row["bound"] if row["bound"] else np.inf
                    is_lower_bound = row["statement"].code == "verify.theorem65_depth"
                    ratios.plot(min(1 / ratio if is_lower_bound else ratio, _WIDEST), y, **look)
                if row["exact"] is not None and row["std_error"] > 1e-12:
                    errors.plot(np.clip((row["measured"] - row["exact"]) / row["std_error"], -7.5, 7.5), y, **look)
        ratios.axvline(1, color="0.2", linewidth=0.9)
        ratios.set_yticks(range(len(groups)), list(map(str, groups)), fontsize=8.5)
        ratios.set(xlim=(-0.05, _WIDEST + 0.05), ylim=(len(groups) - 0.4, -0.6))
        ratios.set_xlabel(say("verify.ratio", cut=_WIDEST))
        errors.axvline(0, color="0.2", linewidth=0.9)
        errors.set(xlim=(-8, 8), xlabel=say("verify.error"))
        keys = {
            str(named(finding)): Line2D([], [], color=colour, marker=marker, linestyle="")
            for finding, (colour, marker) in _LOOKS.items()
        }
        canvas.legend(figure, keys)
    return render(figure, "png")
