"""The steps of a command, in order: config, store, workers, tables, figures."""

import json
import platform
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from consist import __version__
from consist.analysis import tables
from consist.analysis.tables import Tables
from consist.common import console
from consist.config.nodes import Node
from consist.config.source import Override, Source
from consist.experiment import driver, limits, measures, memory, pilots, planning, replay, stopping, store, workers
from consist.experiment.cluster import connect
from consist.experiment.folder import Folder
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.experiment.progress import Progress
from consist.experiment.serialization import by_value
from consist.experiment.store_format import FORMAT
from consist.messages import Note, language, mistake, note, speaking
from consist.output import terminal
from consist.plugins import loading
from consist.records.measurements import Risks, as_json
from consist.records.plan import Plan
from consist.records.stored import StoredRun

if TYPE_CHECKING:  # matplotlib is slow to import, and a dry run draws nothing
    from consist.output.figures.styles import Style

# A folder where a user's file has one of these names is refused. Any other figure gives way to such a file, since
# that folder worked before the figure was added.
_FIRST_FIGURES = (
    "excess_risk", "conditions", "error_split", "excess_by_ratio", "excess_by_k", "excess_by_d",
    "excess_by_n_trees", "excess_by_param", "differences", "cells",
)  # fmt: skip
_OUTPUTS = (*(f"{name}.png" for name in _FIRST_FIGURES), "report.html", "manifest.json")
_MOST_SENT = 50_000  # records; each figure's worker gets them all, and to send more takes longer than to draw


def warn(messages: Iterable[Note]) -> None:
    """Print each of these warnings on standard error."""
    for message in messages:
        console.warn(message)


def prepare(
    source: Source, overrides: Iterable[Override], extras: Iterable[Any], lang: str | None = None
) -> Experiment:
    """Return the checked experiment of a config, and print its warnings.

    `extras` are plugins, and `lang` overrides the config's language.
    """
    asked = [] if lang is None else [("lang", Node(language(lang), "lang"))]
    experiment = planning.load(source, [*overrides, *asked], loading.load(extras))
    with speaking(experiment.plan.lang):
        warn(experiment.plan.warnings)
    return experiment


def preview(experiment: Experiment) -> str:
    """Return the text of --dry-run: each point's parameters, replicates and memory, and each curve's conditions."""
    return terminal.preview(experiment.plan, lambda *at: memory.readable(memory.needed(experiment, *at)))


def debug(experiment: Experiment, which: Any) -> Tables:
    """Return the tables of one replicate, computed in this thread with no exception caught.

    `which` is a curve's label, m and a replicate's number, or a row that has them.
    """
    try:
        curve, m, number = (which[name] for name in ("curve", "m", "replicate")) if hasattr(which, "keys") else which
    except (KeyError, TypeError, ValueError):
        raise mistake("replay.shape") from None
    with closing(store.Store(None)) as kept, workers.local(1) as pool:
        experiment = pilots.chosen_again(experiment, str(curve), m, kept, pool)
    return measures.tables(replay.replay(experiment, str(curve), m, number))


def simulate(
    experiment: Experiment, out: Path | None, source: Path | None, local: Workers, scheduler: str | None, quiet: bool,
    show: Callable[[StoredRun], None] = lambda stored: None, drawers: Workers | None = None,
) -> Tables:  # fmt: skip
    """Run the experiment and return its tables. With a folder `out`, resume from it and write all results there.

    `source` is the config's file, which is never replaced. `show` is called as soon as the excess risks are known.
    With `drawers`, those workers help to draw the figures.
    """
    started = time.perf_counter()
    with ExitStack() as held:
        pool = held.enter_context(connect(scheduler)) if scheduler else local
        held.enter_context(by_value(experiment.plan.own_code))
        memory.check(experiment, pool.largest)
        outputs = (*(tables.FILES if experiment.plan.at else tables.USUAL_FILES), *_OUTPUTS)
        folder = Folder(out, outputs, source) if out else None
        kept = held.enter_context(closing(folder.store if folder else store.Store(None)))
        experiment = limits.derived(pilots.run_pilots(experiment, kept, pool, quiet))
        stored = driver.read(experiment.plan, kept)
        if folder:
            _begin(folder, experiment.plan)
        with closing(Progress(quiet)) as progress:
            driver.Driver(experiment, stored, kept, pool, progress).run(show)
        drawers = drawers if sum(map(len, stored.records.values())) <= _MOST_SENT else None
        if drawers:
            drawers.warm_up("consist.output.figures")
        simulated, result = time.perf_counter(), measures.tables(stored)
        _tell_of_problems(result)
        if folder:
            kept.set("failures", [[*at, error] for at, error in stored.failures.items()])
            publish(folder, result, map=drawers.map if drawers else map)
            seconds = {"simulation": simulated - started, "report": time.perf_counter() - simulated}
            folder.write("manifest.json", _manifest(folder, result, progress.replicates, seconds))
    return result


def _tell_of_problems(result: Tables) -> None:
    """Print the warnings about the results, and any replicates that failed, with the way to debug the first."""
    warn(result.warnings())
    if result.failures:
        console.say(terminal.failures(result.failures))
        first = result.failures[0]
        console.say(note("replay.offer", curve=first["curve"], m=first["m"] or 0, replicate=first["replicate"]))


def _begin(folder: Folder, plan: Plan) -> None:
    """Store the plan and its config in the folder. Delete earlier outputs if their plan differs or had failures."""
    described = json.loads(json.dumps(asdict(plan)))
    if folder.store.get("plan") != described or folder.store.get("failures"):
        folder.clear()
        folder.store.set("failures", [])
        folder.store.set("plan", described)
    folder.store.set("config", folder.write_config(plan.config))


def find_store(path: Path) -> Path:
    """Return the path of the store in a run's folder, or raise a `ConfigError` if there is none."""
    if not (path / store.NAME).is_file():
        raise mistake("commands.not_a_run", path=str(path), store=store.NAME)
    return path / store.NAME


def last_run(path: Path, kept: store.Store) -> Tables:
    """Return the tables of the plan that was last run in the folder `path`, whose open store is `kept`."""
    if (described := kept.get("plan")) is None:
        raise mistake("papers.only_a_report" if kept.get("files") else "commands.no_run", path=str(path))
    stored = stopping.decide(driver.read(limits.rederived(Plan.from_json(described)), kept))
    stored.failures = {(key, replicate): error for key, replicate, error in kept.get("failures", [])}
    return measures.tables(stored)


def exported(folder: Folder) -> set[str]:
    """Return the further formats, such as pdf, that the folder has files of and that must be kept up to date."""
    from consist.output.exports import writers

    return {kind for kind, name in writers.FORMATS.items() if name in folder.files}


def publish(
    folder: Folder, result: Tables, formats: Iterable[str] = (), style: "Style | None" = None, map: Any = map
) -> None:
    """Write the tables, figures and page into the folder, as CSV and PNG and in these further formats.

    `map` works like the builtin, and may spread the drawing over workers.
    """
    from consist.output import report
    from consist.output.exports import writers
    from consist.output.figures.styles import PLAIN

    formats, style, config = {*formats, *exported(folder)}, style or PLAIN, folder.store.get("config", "config.yaml")
    for name, text in result.files().items():
        folder.write(name, text)
    drawn = report.files(result, formats & writers.OF_FIGURES, config, style, map)  # a bad formula stops here
    for name, content in writers.files(result, formats, style.math):
        folder.write(name, content)
    for name, content in drawn:
        if folder.free(name) or Path(name).stem in (*_FIRST_FIGURES, "report"):
            folder.write(name, content)
        else:
            warn([note("papers.gave_way", path=str(folder.path / name))])


def _manifest(folder: Folder, result: Tables, computed: int, seconds: dict[str, float]) -> str:
    """Return the text of manifest.json: versions, problems, timings, failures and files of the run.

    `computed` counts the replicates that were not already stored, and `seconds` has the time of each stage.
    """
    plan, risks = result.plan, [result.stored.single(Risks, problem.key) for problem in result.plan.problems]
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "scikit-learn", "matplotlib")}
    manifest = {
        "program": "consist",
        "format": FORMAT,
        "versions": {"consist": __version__, "python": platform.python_version()} | libraries,
        "platform": platform.platform(),
        "unlike_workers": result.stored.unlike,
        "seed": plan.seed,
        "problems": [
            {"problem": info.text.words("en"), "d": info.d, "params": info.swept} | (as_json(own) if own else {})
            for info, own in zip(plan.problems, risks, strict=True)
        ],
        "replicates_computed": computed,
        "seconds": {name: round(value, 2) for name, value in seconds.items()},
        "failures": result.failures,
        "files": sorted({*folder.files, "manifest.json"}),
    }
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
