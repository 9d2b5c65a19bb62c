"""The steps of `consist explore`."""

from pathlib import Path

from consist.commands.steps import prepare, warn
from consist.config.source import Override
from consist.experiment import folder
from consist.experiment.planning import Experiment
from consist.messages import foreign, mistake
from consist.output.explorer import page
from consist.output.explorer.admission import admit
from consist.output.explorer.offer import Offer


def read(source: Path | None, overrides: list[Override], lang: str | None) -> Experiment | None:
    if overrides and not source:
        raise mistake("explorer.set_needs_config")
    return prepare(source, overrides, (), lang) if source else None


def write(experiment: Experiment | None, out: Path) -> None:
    offer = admit(experiment) if experiment else Offer()
    text = page.html(offer)
    _check_free(out)
    folder.make(out.parent)
    folder.write_whole(out, text)
    warn(offer.omissions)


def _check_free(out: Path) -> None:
    """Only an earlier explorer, or an empty file, is replaced."""
    try:
        with out.open("rb") as file:
            head = file.read(1000)
    except FileNotFoundError:
        return
    except OSError as error:
        raise mistake("folder.cannot_write", path=str(out), cause=foreign(error.strerror)) from None
    if head and page.SIGNATURE.encode() not in head:
        raise mistake("explorer.not_ours", path=str(out))
