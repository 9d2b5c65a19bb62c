"""`consist simulate`: check every config, run each in turn, and print its numbers before its figures are drawn."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path

import click

from consist.commands import localized_click, steps
from consist.common.interrupts import unwinding
from consist.config.source import assignment
from consist.experiment import measures, memory
from consist.experiment.pool import Workers
from consist.messages import mistake, note
from consist.output import terminal
from consist.plugins import loading
from consist.records.stored import StoredRun


def simulate(
    paths: Sequence[Path], local: Workers, *, out: Path | None, changes: Sequence[str], dry_run: bool, quiet: bool,
    scheduler: str | None, plugins: Sequence[str], debug: Sequence[str] | None,
) -> bool:  # fmt: skip
    """Run the configs in these files and folders, and return whether every replicate succeeded.

    The keywords are the options of the command line, where `changes` are the values of --set.
    """

    def show(stored: StoredRun) -> None:
        """Print the numbers. The files are written even if nobody reads on, as with `| head`."""
        if not quiet:
            with suppress(OSError):
                click.echo(f"{terminal.numbers(measures.tables(stored))}\n\n{note('progress.drawing')}")

    configs, several, succeeded = _configs(paths), len(paths) > 1 or paths[0].is_dir(), True
    if debug and len(configs) > 1:
        raise mistake("replay.one_config")
    copies = tee(loading.load(plugins), len(configs))  # the files run once, when the first config needs them
    experiments = {
        config: steps.prepare(config, map(assignment, changes), extras, localized_click.asked())
        for config, extras in zip(configs, copies, strict=True)
    }
    folders = _folders({config: each.plan.name for config, each in experiments.items()}, out, several)
    for number, (config, experiment) in enumerate(experiments.items(), 1):
        with localized_click.spoken(experiment.plan.lang):
            if several and (dry_run or not quiet):
                heading = note("batch.heading", config=str(config), number=number, count=len(configs))
                click.echo("\n" * (number > 1) + str(heading))
            if dry_run:
                click.echo(steps.preview(experiment))
                if not scheduler:
                    memory.check(experiment, local.largest)
            elif debug:
                for row in steps.debug(experiment, debug).replicates:
                    click.echo(note("replay.value", **row))
            else:
                folder, drawers = folders[config], None if scheduler else local
                with unwinding(note("progress.resume")):
                    tables = steps.simulate(experiment, folder, config, local, scheduler, quiet, show, drawers)
                succeeded &= not tables.failures
                if not quiet:
                    click.echo(note("commands.simulated", folder=str(folder), page=str(folder / "report.html")))
                    click.echo(f"\n{terminal.verdicts(tables)}")
    return succeeded


def _configs(paths: Sequence[Path]) -> list[Path]:
    """Return the config files that these paths name, each once. A folder stands for the YAML files directly in it."""
    found: dict[str, Path] = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            # macOS leaves a ._ file beside each one that it copies to a USB stick or a zip.
            files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml"))
            twins = sorted(path.glob("[!.]*.y*ml.txt"))  # as Notepad saves them
            steps.warn(note("batch.twin", path=str(twin)) for twin in twins)
            if not files:
                raise mistake("batch.no_configs", folder=str(path))
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _folders(names: dict[Path, str], out: Path | None, several: bool) -> dict[Path, Path]:
    """Return each config file's output folder, where `names` maps the file to the name of its run.

    It is `out` itself, unless there are `several` configs or `out` is None. Then it is out/name, or results/name.
    """
    if out and not several:
        return dict.fromkeys(names, out.expanduser())
    taken: dict[str, Path] = {}
    for config, name in names.items():
        if (other := taken.setdefault(name.casefold(), config)) != config:  # as Windows and macOS compare them
            raise mistake("batch.same_name", first=str(other), second=str(config), name=name)
    parent = out.expanduser() if out else Path("results")
    return {config: parent / os.fsdecode(name.encode()) for config, name in names.items()}
