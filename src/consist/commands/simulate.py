"""`consist simulate`: check every config, run each in turn, and print its numbers before its figures are drawn."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import click

from consist.analysis.tables import Tables
from consist.commands import batch, localized_click, steps
from consist.common.interrupts import unwinding
from consist.config.source import assignment
from consist.experiment import memory, workers
from consist.experiment.planning import Experiment
from consist.experiment.pool import Workers
from consist.messages import mistake, note
from consist.output import terminal
from consist.plugins import loading


class Flags(NamedTuple):
    """The options of the command line. `changes` are the values of --set."""

    out: Path | None
    jobs: int | None
    changes: tuple[str, ...]
    dry_run: bool
    quiet: bool
    scheduler: str | None
    plugins: tuple[str, ...]
    debug: tuple[str, str, str] | None


def simulate(paths: Sequence[Path], flags: Flags) -> bool:
    """Run the configs in these files and folders, and return whether every replicate succeeded."""
    configs, several, succeeded = batch.configs(paths), len(paths) > 1 or paths[0].is_dir(), True
    if flags.debug and len(configs) > 1:
        raise mistake("replay.one_config")
    with workers.local(flags.jobs) as local:
        # A plugin may change the environment, which the workers must inherit, so they wait for it.
        if not (flags.dry_run or flags.debug or flags.scheduler or flags.plugins):
            local.warm_up("consist.experiment.serialization", "consist.common.jit")
        copies = tee(loading.load(flags.plugins), len(configs))  # the files run once, when the first config needs them
        experiments = {
            config: steps.prepare(config, map(assignment, flags.changes), extras, localized_click.asked())
            for config, extras in zip(configs, copies, strict=True)
        }
        folders = batch.folders({config: each.plan.name for config, each in experiments.items()}, flags.out, several)
        for number, (config, experiment) in enumerate(experiments.items(), 1):
            with localized_click.spoken(experiment.plan.lang):
                if several and (flags.dry_run or not flags.quiet):
                    heading = note("batch.heading", config=str(config), number=number, count=len(configs))
                    click.echo("\n" * (number > 1) + str(heading))
                if flags.dry_run:
                    click.echo(steps.preview(experiment))
                    if not flags.scheduler:
                        memory.check(experiment, local.largest)
                elif flags.debug:
                    for row in steps.debug(experiment, flags.debug).replicates:
                        click.echo(note("replay.value", **row))
                else:
                    succeeded &= _run(experiment, config, folders[config], local, flags)
    return succeeded


def _run(experiment: Experiment, config: Path, folder: Path, local: Workers, flags: Flags) -> bool:
    """Run one experiment into its folder, print its results, and return whether every replicate succeeded."""

    def before_drawing(tables: Tables) -> Any:
        """Print the numbers, and return the `map` that spreads the figures over the idle workers."""
        local.warm_up("consist.output.figures")
        if not flags.quiet:
            with suppress(OSError):  # the files are wanted even if nobody reads on, as with `| head`
                click.echo(f"{terminal.numbers(tables)}\n\n{note('progress.drawing')}")
        return local.map

    with unwinding(note("progress.resume")):
        tables = steps.simulate(experiment, folder, config, local, flags.scheduler, flags.quiet, before_drawing)
    if not flags.quiet:
        click.echo(note("commands.simulated", folder=str(folder), page=str(folder / "report.html")))
        click.echo(f"\n{terminal.verdicts(tables)}")
    return not tables.failures
