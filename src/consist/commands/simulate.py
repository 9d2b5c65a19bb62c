"""`consist simulate`: check every config, run each in turn, and print its numbers before its figures are drawn."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path
from typing import Any

import click

from consist.analysis.tables import Tables
from consist.commands import batch, localized_click, steps
from consist.common.interrupts import unwinding
from consist.config.source import assignment
from consist.experiment import memory
from consist.experiment.pool import Workers
from consist.messages import mistake, note
from consist.output import terminal
from consist.plugins import loading

_MOST_SENT = 50_000  # records; each figure's worker gets them all, and to send more takes longer than to draw


def simulate(
    paths: Sequence[Path], local: Workers, *, out: Path | None, changes: Sequence[str], dry_run: bool, quiet: bool,
    scheduler: str | None, plugins: Sequence[str], debug: Sequence[str] | None,
) -> bool:  # fmt: skip
    """Run the configs in these files and folders, and return whether every replicate succeeded.

    The keywords are the options of the command line, where `changes` are the values of --set.
    """

    def before_drawing(tables: Tables) -> Any:
        """Print the numbers, and return the `map` that spreads the figures over the idle workers."""
        spread = not scheduler and sum(map(len, tables.stored.records.values())) <= _MOST_SENT
        if spread:
            local.warm_up("consist.output.figures")
        if not quiet:
            with suppress(OSError):  # the files are wanted even if nobody reads on, as with `| head`
                click.echo(f"{terminal.numbers(tables)}\n\n{note('progress.drawing')}")
        return local.map if spread else map

    configs, several, succeeded = batch.configs(paths), len(paths) > 1 or paths[0].is_dir(), True
    if debug and len(configs) > 1:
        raise mistake("replay.one_config")
    copies = tee(loading.load(plugins), len(configs))  # the files run once, when the first config needs them
    experiments = {
        config: steps.prepare(config, map(assignment, changes), extras, localized_click.asked())
        for config, extras in zip(configs, copies, strict=True)
    }
    folders = batch.folders({config: each.plan.name for config, each in experiments.items()}, out, several)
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
                folder = folders[config]
                with unwinding(note("progress.resume")):
                    tables = steps.simulate(experiment, folder, config, local, scheduler, quiet, before_drawing)
                succeeded &= not tables.failures
                if not quiet:
                    click.echo(note("commands.simulated", folder=str(folder), page=str(folder / "report.html")))
                    click.echo(f"\n{terminal.verdicts(tables)}")
    return succeeded
