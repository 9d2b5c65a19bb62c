"""The `consist` command. Each `help=` is the code of a sentence in `messages/words/`, and click shows no docstring."""

import sys
from pathlib import Path
from typing import Any

import click

from consist import __version__
from consist.commands import localized_click
from consist.common.interrupts import unwinding
from consist.messages import note

_FOLDER = click.Path(file_okay=False, path_type=Path)
_FORMATS = click.Choice(["png", "pdf", "svg", "tex", "xlsx"], case_sensitive=False)
_JOBS = click.option("--jobs", type=click.IntRange(1), metavar="N", help="help.jobs")
_QUIET = click.option("--quiet", is_flag=True, help="help.quiet")


@click.group(cls=localized_click.Group, help="help.main", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="consist", help="help.version")
def main() -> None:
    """Do nothing itself: each subcommand imports what it needs, so that `--help` is quick."""


@main.command(help="help.simulate")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="CONFIG...")
@click.option("--out", type=_FOLDER, metavar="DIR", help="help.out")
@_JOBS
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="help.set")
@click.option("--dry-run", is_flag=True, help="help.dry_run")
@_QUIET
@click.option("--scheduler", metavar="ADDRESS", help="help.scheduler")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE", help="help.plugin")
@click.option("--debug", nargs=3, metavar="CURVE M REPLICATE", help="help.debug")
def simulate(paths: tuple[Path, ...], jobs: int | None, **options: Any) -> None:
    """Check all the configs, and then run each in turn. Exit with status 1 if any replicate failed."""
    from consist.experiment import workers

    with workers.local(jobs) as local:
        # The workers start while this process imports. But they must inherit any environment that a plugin sets.
        if not any(options[name] for name in ("dry_run", "debug", "scheduler", "plugins")):
            local.warm_up("consist.experiment.tasks", "scipy.special", "consist.common.jit")
        from consist.commands import simulate as command

        sys.exit(0 if command.simulate(paths, local, **options) else 1)


@main.command(help="help.report")
@click.argument("folders", nargs=-1, required=True, type=_FOLDER, metavar="DIR...")
@click.option("--out", type=_FOLDER, metavar="DIR", help="help.report_out")
@click.option("--format", "kinds", type=_FORMATS, multiple=True, help="help.format")
@click.option("--style", "sheets", multiple=True, metavar="NAME|FILE", help="help.style")
@click.option("--width", type=float, metavar="INCHES", help="help.width")
@click.option("--no-title", is_flag=True, help="help.no_title")
@click.option("--math", is_flag=True, help="help.math")
def report(
    folders: tuple[Path, ...], out: Path | None, kinds: tuple[str, ...], sheets: tuple[str, ...], width: float | None,
    no_title: bool, math: bool,
) -> None:  # fmt: skip
    """Write the tables, figures and page again from the stores in `folders`, without simulating.

    `kinds` are further formats, such as pdf, and `sheets` are matplotlib styles.
    """
    from consist.commands import report as command
    from consist.output.figures.styles import Style

    paths, out = [folder.expanduser() for folder in folders], out and out.expanduser()
    with unwinding(note("progress.interrupted")):
        tables = command.report(paths, out, kinds, Style(sheets, width, not no_title, math), localized_click.asked())
    folder, kind = out or paths[0], ", ".join(dict.fromkeys(kinds or ["png"])).upper()
    with localized_click.spoken(localized_click.asked() or tables.plan.lang):
        click.echo(note("commands.reported", kind=kind, folder=str(folder), page=str(folder / "report.html")))


@main.command(help="explorer.command")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default="explorer.html", metavar="FILE", help="explorer.out")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="help.set")
def explore(config: Path | None, out: Path, changes: tuple[str, ...]) -> None:
    """Write the interactive page to `out`, starting from a config if one is given.

    `changes` are the KEY=VALUE texts of --set.
    """
    from consist.commands import explore as command
    from consist.config.source import assignment

    experiment = command.read(config, [*map(assignment, changes)], localized_click.asked())
    with localized_click.spoken(experiment.plan.lang if experiment else None):
        command.write(experiment, out.expanduser())
        click.echo(note("explorer.wrote", path=str(out)))


@main.command(help="help.verify")
@click.option("--out", type=_FOLDER, default=Path("results", "verify"), metavar="DIR", help="help.verify_out")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="help.seed")
@_JOBS
@_QUIET
def verify(out: Path, seed: int, jobs: int | None, quiet: bool) -> None:
    """Measure each statement of the theory. Exit with status 1 if a measurement contradicts one."""
    from consist.commands import verification

    with unwinding(note("progress.interrupted")):
        rows = verification.verify(out, seed, jobs, quiet)
    if not quiet:
        click.echo(f"{verification.table(rows)}\n{note('commands.verified', folder=str(out))}")
    sys.exit(0 if verification.passed(rows) else 1)


@main.command(help="help.init")
@click.argument("example", required=False)
def init(example: str | None) -> None:
    """Write an example config into the current folder."""
    from consist.commands import catalogue

    path = catalogue.write_example(example)
    click.echo(note("commands.wrote", path=str(path)))


@main.command("list", help="help.list")
def list_choices() -> None:
    """Print the rules, problems, formula functions and examples that there are."""
    from consist.commands import catalogue

    click.echo(catalogue.listing())
