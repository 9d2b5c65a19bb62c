"""`consist report`: tables, figures and the page from one store or several, in place or in another folder."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from consist.analysis.merging import merged
from consist.analysis.tables import Tables
from consist.commands import steps
from consist.experiment import measures, store
from consist.experiment.folder import Folder
from consist.messages import mistake, note, speaking, unknown
from consist.output import report as page
from consist.output.exports import writers
from consist.output.figures.styles import Style


def report(paths: Sequence[Path], out: Path | None, kinds: Iterable[str], style: Style, lang: str | None) -> Tables:
    """Write the tables, figures and page of these runs, and return the tables. `kinds` are further formats.

    The files are in the first run's own language, unless `lang` gives another.
    """
    for kind in (formats := set(kinds)) - writers.FORMATS.keys():
        raise unknown("kinds.format", kind, writers.FORMATS)
    runs = _named(paths)
    if len(runs) == 1 and (out is None or os.path.realpath(out) == os.path.realpath(paths[0])):
        steps.find_store(paths[0])
        folder = Folder(paths[0])
        with closing(folder.store) as kept:
            result = steps.last_run(paths[0], kept)
            with speaking(lang or result.plan.lang):
                steps.warn(result.warnings())
                steps.publish(folder, result, formats, style)
        return result
    if out is None:
        raise mistake("papers.needs_out")
    result = load(paths)
    with speaking(lang or result.plan.lang):
        steps.warn(result.plan.warnings * (len(runs) > 1) + result.warnings())
        _export(out, list(runs.values()), result, formats, style)
    return result


def load(paths: Sequence[Path]) -> Tables:
    """Return the tables of one run, or of several as one. Nothing is written in the folders, and no lock is taken."""
    runs = {}
    for name, path in _named(paths).items():
        with closing(store.Store(steps.find_store(path), read_only=True)) as kept:
            runs[name] = steps.last_run(path, kept)
    if len(runs) == 1:
        return runs.popitem()[1]
    return measures.tables(merged({name: tables.stored for name, tables in runs.items()}))


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """Return each distinct folder by a name: as few of the last parts of its path as tell the folders apart."""
    if not (real := {Path(os.path.realpath(path)): path for path in paths}):
        raise mistake("papers.no_runs")
    parts = 1
    while len(named := {Path(*whole.parts[-parts:]).as_posix(): path for whole, path in real.items()}) < len(real):
        parts += 1
    return named


def _export(out: Path, paths: list[Path], result: Tables, formats: Collection[str], style: Style) -> None:
    """Write the tables, figures and page of `result`, the runs in `paths`, into `out`, a folder that holds no run.

    `formats` are further formats, such as pdf. Nothing changes until all figures are drawn.
    """

    def drawn(formats: set[str]) -> dict[str, bytes | str]:
        """Return the content of every file of the report by its name, in these formats."""
        files = dict(page.files(result, formats & writers.OF_FIGURES, "config.yaml", style))
        return files | result.files() | dict(writers.files(result, formats, style.math))

    first = {} if (out / store.NAME).exists() else drawn(set(formats))  # so that a refusal leaves no store behind
    with closing((folder := Folder(out, first)).store) as kept:
        if kept.get("plan") or "manifest.json" in folder.files:
            raise mistake("papers.out_is_a_run", path=str(out))
        files = first or drawn({*formats, *steps.exported(folder)})
        folder.claim(files)
        folder.clear()
        runs, before = [os.path.realpath(path) for path in paths], kept.get("runs", [])
        kept.set("runs", runs)
        for name, content in files.items():
            folder.write(name, content)
    if gone := [run for run in before if run not in runs]:
        steps.warn([note("papers.other_runs", path=str(out), runs=", ".join(gone))])
