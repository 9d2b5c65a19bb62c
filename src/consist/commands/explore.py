"""`consist explore`: read a config, if there is one, and write the interactive page."""

from pathlib import Path

from consist.commands.steps import prepare, warn
from consist.config.source import Override
from consist.experiment import folder
from consist.experiment.planning import Experiment
from consist.messages import foreign, mistake
from consist.output.explorer import page
from consist.output.explorer.content import PageContent
from consist.output.explorer.from_config import content_of


def read(source: Path | None, overrides: list[Override], lang: str | None) -> Experiment | None:
    """Return the checked experiment of a config, or None if no config is given."""
    if overrides and not source:
        raise mistake("explorer.set_needs_config")
    return prepare(source, overrides, (), lang) if source else None


def write(experiment: Experiment | None, out: Path) -> None:
    """Write the page to `out`, and warn of each part of the config that the page leaves out."""
    content = content_of(experiment) if experiment else PageContent()
    text = page.html(content)
    _check_replaceable(out)
    folder.make(out.parent)
    folder.write_whole(out, text)
    warn(content.omissions)


def _check_replaceable(out: Path) -> None:
    """Refuse to overwrite `out` unless it is an earlier explorer or an empty file."""
    try:
        with out.open("rb") as file:
            head = file.read(1000)
    except FileNotFoundError:
        return
    except OSError as error:
        raise mistake("folder.cannot_write", path=str(out), cause=foreign(error.strerror)) from None
    if head and page.SIGNATURE.encode() not in head:
        raise mistake("explorer.not_ours", path=str(out))
