"""Workers whose libraries differed from those of the process that ran the experiment."""

from consist.messages import Note, note

Versions = dict[str, str]  # by library
Unlike = dict[str, Versions]  # by worker, only the versions that differ


def warnings(unlike: Unlike) -> list[Note]:
    """Return warnings that name the workers whose library versions differ from ours, one for each set of versions."""
    groups: dict[str, list[str]] = {}
    for worker, theirs in unlike.items():
        groups.setdefault(", ".join(f"{name} {version}" for name, version in theirs.items()), []).append(worker)
    return [
        note("workers.other_versions", theirs=theirs, workers=", ".join(workers[:4] + ["…"] * (len(workers) > 4)))
        for theirs, workers in groups.items()
    ]
