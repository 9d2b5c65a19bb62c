"""`consist verify`: measure each statement of the theory, with the trees and engines of `simulate`."""

from contextlib import closing
from pathlib import Path

from consist.analysis.rows import Row, worded
from consist.analysis.tables import as_csv
from consist.commands.verification.statements import EXPERIMENTS
from consist.commands.verification.verdicts import Check, passed, table, verdict_rows
from consist.experiment import driver, folder, measures, planning, workers
from consist.experiment.progress import Progress
from consist.experiment.store import Store
from consist.messages import RunError, mistake
from consist.output import terminal
from consist.output.figures import backend  # noqa: F401

__all__ = ["passed", "table", "verify"]


def verify(out: Path | None, seed: int, jobs: int | None, quiet: bool) -> list[Row]:
    """Return a row for each case of each statement, with its verdict. With `out`, write the table and figure there."""
    if out:
        _claim(out)
    checks: list[Check] = []
    with workers.local(jobs) as pool:
        for source, read in EXPERIMENTS:
            experiment = planning.load(source | {"seed": seed})
            # The store is new and in memory, since a stored result would hide a new bug.
            with closing(Store(None)) as store, closing(Progress(quiet)) as progress:
                stored = driver.read(experiment.plan, store)
                driver.Driver(experiment, stored, store, pool, progress).run()
            if stored.failures:
                raise RunError(terminal.failures(measures.tables(stored).failures))
            checks += read(stored)
    rows = verdict_rows(checks)
    if out:
        from consist.commands.verification.figure import png

        folder.write_whole(out / "verify.csv", as_csv(worded(rows)))
        folder.write_whole(out / "verify.png", png(rows))
    return rows


def _claim(out: Path) -> None:
    """Make the folder, and refuse it if it has a verify.csv or verify.png that consist did not write."""
    folder.make(out)
    table_file, figure = out / "verify.csv", out / "verify.png"
    ours = table_file.is_file() and table_file.read_bytes().startswith(b"curve,rule,d,statement,")
    if not ours and (table_file.exists() or figure.exists()):
        raise mistake("verify.not_ours", path=str(out))
