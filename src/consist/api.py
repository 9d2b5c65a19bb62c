"""The library: `simulate`, `load`, `report` and `verify` as functions. Slow imports wait until they are needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from consist.messages import language, mistake, speaking

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from consist.analysis.rows import Row
    from consist.analysis.tables import Tables
    from consist.output.figures.styles import Style


class Result:
    """A run's tables and figures. A table is a list of dicts, ready for `pandas.DataFrame`.

    The tables are in English. The warnings, the figures and the repr are in the language of the call or the run.
    """

    def __init__(
        self, tables: Tables, folder: Path | None, lang: str | None = None, style: Style | None = None
    ) -> None:
        """Put the tables into words. `folder` is where the run is stored, if it is stored."""
        from consist.analysis.rows import worded

        self._tables, self._lang, self._style = tables, language(lang or tables.plan.lang), style
        self.folder = folder
        self.summary: list[Row] = worded(tables.summary)
        self.rates: list[Row] = worded(tables.rates)
        self.diagnostics: list[Row] = worded(tables.diagnostics)
        self.differences: list[Row] = worded(tables.differences)
        self.points: list[Row] = worded(tables.points)
        self.failures: list[Row] = tables.failures
        self.warnings: list[str] = [warning.words(self._lang) for warning in tables.plan.warnings + tables.warnings()]

    @property
    def replicates(self) -> list[Row]:
        """Return the rows of replicates.csv: the excess risk of each replicate."""
        return self._tables.replicates

    @property
    def estimates(self) -> list[Row]:
        """Return the rows of estimates.csv: each replicate's estimate at each point that `at` names."""
        return self._tables.estimates

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Return the matplotlib figures, by the names of their files."""
        from consist.output.figures import draw
        from consist.output.figures.styles import PLAIN

        with speaking(self._lang):
            return {name: drawing.figure for name, drawing in draw(self._tables, self._style or PLAIN).items()}

    def __repr__(self) -> str:
        """Return the tables that the command prints."""
        from consist.common.console import legible
        from consist.output import terminal

        with speaking(self._lang):
            return legible(terminal.outcome(self._tables), sys.stdout)

    def _repr_html_(self) -> str:
        """Return the tables and the main figure as HTML, which a notebook shows."""
        from consist.output.report import notebook

        with speaking(self._lang):
            return notebook.html(self._tables, self.figures.get("excess_risk"), self.warnings)


def simulate(
    config: str | Path | Mapping[Any, Any],
    *,
    out: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Any] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    debug: tuple[str, float, int] | Mapping[str, Any] | None = None,
    lang: str | None = None,
) -> Result:
    """Run the experiment in a YAML file, or in a mapping with the same keys.

    Nothing is written unless `out` names a folder; a run there resumes. `overrides` replaces keys of the
    config. `plugins` holds plugin files or decorated functions, which the config can then name.
    Raises ConfigError for bad input. A replicate that raises is listed in `Result.failures`.
    `lang` is "en" or "zh", and overrides the config's. It holds for this call and its result alone.

    `debug` is `(curve, m, replicate)`, or a row of `failures` or `replicates`. Only that replicate runs, in this
    process and thread. Nothing is written, and whatever it raises comes through.
    """
    from consist.commands import steps
    from consist.config.nodes import from_python
    from consist.experiment import workers

    source = None if isinstance(config, Mapping) else Path(config).expanduser()
    with speaking(lang):
        if overrides and not hasattr(overrides, "items"):
            raise mistake("commands.overrides")
        changes = [(key, from_python(value, f"overrides[{key!r}]")) for key, value in (overrides or {}).items()]
        experiment = steps.prepare(source or config, changes, plugins, lang)
    with speaking(experiment.plan.lang):
        if debug is not None:
            return Result(steps.debug(experiment, debug), None)
        folder = None if out is None else Path(out).expanduser()
        with workers.local(jobs) as local:
            return Result(steps.simulate(experiment, folder, source, local, scheduler, quiet), folder)


def _listed(given: Any) -> list[Any]:
    """Return the given items as a list. A single string, path or mapping counts as one item."""
    return [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)


def _folders(given: Any) -> list[Path]:
    """Return the folder of each given run, which is a path or a `Result`. Refuse a run that has none."""
    runs = [given] if given is None or isinstance(given, Result) else _listed(given)
    folders: list[Any] = [run.folder if isinstance(run, Result) else run for run in runs]
    if None in folders:
        raise mistake("papers.no_folder")
    return [Path(folder).expanduser() for folder in folders]


def load(folder: str | Path | Iterable[str | Path], *, lang: str | None = None) -> Result:
    """Return the run in a folder, as far as it has come, or several runs as one.

    Nothing is written, so a folder may be read-only or in use.
    """
    from consist.commands import report as command

    with speaking(lang):
        paths = _folders(folder)
        return Result(command.load(paths), paths[0] if len(paths) == 1 else None, lang)


def report(
    folder: str | Path | Result | Iterable[str | Path | Result],
    *,
    out: str | Path | None = None,
    format: str | Iterable[str] = "png",
    style: str | Path | Mapping[str, Any] | Iterable[str | Path | Mapping[str, Any]] = (),
    width: float | None = None,
    title: bool = True,
    math: bool = False,
    lang: str | None = None,
) -> Result:
    """Redraw a run's tables, figures and page from its store, in its folder or in `out`. Several runs need `out`.

    `format` adds pdf or svg figures, and tex or xlsx tables. `style` is "column", "slides", one of matplotlib's, a
    file or a mapping of settings. `width` is in inches. With `math`, $...$ in titles and labels is a formula.
    """
    from consist.commands import report as command
    from consist.output.figures.styles import Style

    target = None if out is None else Path(out).expanduser()
    with speaking(lang):
        paths, look = _folders(folder), Style(tuple(_listed(style)), width, title, math)
        return Result(command.report(paths, target, _listed(format), look, lang), target or paths[0], lang, look)


def verify(
    *,
    out: str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    quiet: bool = False,
    lang: str | None = None,
) -> list[Row]:
    """Check each bound and identity of the theory by simulation, and return the rows of verify.csv, one for each case.

    Nothing is written unless `out` names a folder. `jobs` is the number of worker processes.
    """
    from consist.analysis.rows import worded
    from consist.commands import verification

    with speaking(lang):
        return worded(verification.verify(None if out is None else Path(out).expanduser(), seed, jobs, quiet))
